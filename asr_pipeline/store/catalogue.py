"""results.duckdb: nothing but commented views over the Parquet files."""

import glob
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from asr_pipeline.store.files import digest, remove_drafts_of, replacing
from asr_pipeline.store.parts import RECORD_TABLES
from asr_pipeline.store.results import EMPTY, Results, version_of, write_table
from asr_pipeline.store.schema import Table
from asr_pipeline.store.tables.records import EVENTS

if TYPE_CHECKING:
    import duckdb

_FURTHER = "A further column of the dataset's manifest."


def _literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def files_pattern(table: Table) -> str:
    if table in RECORD_TABLES:
        return f"*/records/*/{table.name}/*.parquet"
    return f"*/{table.name}.parquet"


def view_sql(results: Results, table: Table, *, comments: bool = True) -> str:
    """Also puts in place the file without rows that keeps the view's pattern from matching none."""
    columns = {column.name: column.comment for column in table.columns}
    if table is EVENTS:
        chosen = ", ".join(f"{'a' if name == 'clip_id' else 'e'}.{name}" for name in columns)
        select = (
            f"SELECT {chosen} FROM recorded_events e "
            "JOIN attempts a USING (dataset, engine, attempt_id)"
        )
    else:
        empty = results.folder / files_pattern(table).replace("*", EMPTY)
        if version_of(empty) != (shape := digest(str(table.schema))):
            write_table(empty, table, table.empty(), shape)
        for path in results.folder.glob(files_pattern(table)) if table.extensible else ():
            if version_of(path) is not None:
                with path.open("rb") as file:
                    names = pl.read_parquet_schema(file)
                columns |= dict.fromkeys(table.further_columns(names), _FURTHER)
        files = _literal(f"{glob.escape(results.folder.as_posix())}/{files_pattern(table)}")
        select = (
            f"SELECT {', '.join(map(_identifier, columns))} "
            f"FROM read_parquet({files}, union_by_name = true, hive_partitioning = false)"
        )
    view = _identifier(table.name)
    statements = [f"CREATE OR REPLACE VIEW {view} AS {select}"]
    if comments:
        statements.append(f"COMMENT ON VIEW {view} IS {_literal(table.description)}")
        statements += [
            f"COMMENT ON COLUMN {view}.{_identifier(name)} IS {_literal(comment)}"
            for name, comment in columns.items()
        ]
    return ";\n".join(statements) + ";\n"


def connect() -> "duckdb.DuckDBPyConnection":
    import duckdb

    # Spilled pages would hold transcripts, in a folder that `purge` knows nothing of.
    return duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})


def refresh_catalogue(results: Results, tables: Sequence[Table], path: Path) -> str | None:
    """Brings the views up to date. Returns why it could not, which never fails a run."""
    with results.lock("catalogue"):
        sql = "".join(view_sql(results, table) for table in tables)
        stamp = results.folder / EMPTY / "catalogue.sql"
        if path.exists() and stamp.exists() and stamp.read_text(encoding="utf-8") == sql:
            return None
        import duckdb

        try:
            if path.exists():
                # In place, so that the user's own tables and views survive.
                _write_views(path, sql)
            else:
                remove_drafts_of(path)
                # Made elsewhere, since DuckDB cannot write under a folder with "?" in its name.
                with tempfile.TemporaryDirectory() as folder, replacing(path) as temporary:
                    _write_views(Path(folder) / path.name, sql)
                    shutil.copyfile(Path(folder) / path.name, temporary)
        except duckdb.Error as error:
            return f"{path} keeps its present views until the next run: {error}".splitlines()[0]
        with replacing(stamp) as temporary:
            temporary.write_text(sql, encoding="utf-8")
    return None


def _write_views(path: Path, sql: str) -> None:
    older_clients = "" if path.exists() else ", STORAGE_VERSION 'v1.0.0'"
    with connect() as connection:
        connection.execute(
            f"ATTACH {_literal(path)} AS results (TYPE duckdb{older_clients}); USE results; "
            f"BEGIN; {sql} COMMIT; CHECKPOINT results;"
        )
