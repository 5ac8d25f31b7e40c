"""The results folder: where each table lies, and reading and writing it.

_format.json
<dataset>/<table>.parquet                           derived: rebuilt whenever inputs change
<dataset>/records/<engine>/<table>/<part>.parquet   paid for: only ever added to
<dataset>/records/<engine>/checksums/<part>.sha256  shows a part that is damaged or lost
<dataset>/stored/<engine>/<mode>_<table>.parquet    read from a stored engine's files
<dataset>/cache/
_study/<table>.parquet                              derived, from all the datasets together
_empty/                                             no rows, so that every view always opens
"""

import contextlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl
from filelock import BaseFileLock, FileLock

from asr_pipeline.errors import InputError
from asr_pipeline.store.checksums import BLANK_SEAL, once_per_write, seal, seal_holds
from asr_pipeline.store.files import replacing, unfinished, write_json
from asr_pipeline.store.schema import Table
from asr_pipeline.store.tables.records import ATTEMPTS, EVENTS, RECORDED_EVENTS

FORMAT_VERSION = 1
EMPTY = "_empty"
# Stands in for a dataset's name, for the tables that span them all.
WHOLE_STUDY = "_study"
# Hours of timed words fit in a few rows. In small groups, one engine's can be read alone.
_GROUP_BYTES, _GROUP_ROWS = 4_000_000, 250_000
_SMALL_BYTES = 32_000
_VERSION_KEY = "asr_pipeline.version"


def write_table(path: Path, table: Table, frame: pl.DataFrame, version: str = "") -> None:
    write_sealed(path, table.conform(frame), version)


def write_sealed(path: Path, frame: pl.DataFrame, version: str) -> None:
    """`version` names what the rows were made from; it is replaced together with them.

    It does not wait for the disk. A file that a power cut damages fails its seal, and is rebuilt.
    """
    with replacing(path, sync=False) as temporary:
        with temporary.open("wb") as file:
            metadata = {_VERSION_KEY: version, "asr_pipeline.checksum": BLANK_SEAL}
            groups = int(frame.estimated_size()) // _GROUP_BYTES
            rows = min(-(-frame.height // groups), _GROUP_ROWS) if groups else None
            frame.write_parquet(file, metadata=metadata, row_group_size=rows)
        seal(temporary)


def version_of(path: Path) -> str | None:
    """What the file's rows were made from. None means that it is missing or damaged."""
    try:
        return _version_of(path)
    except OSError:
        return None


@once_per_write
def _version_of(path: Path) -> str | None:
    whole = seal_holds(path)
    version = None if whole is False else _written_version(path)
    # Release 0.1.0 wrote no checksums. Its files can be read, but never count as up to date.
    return f"{version}-unchecked" if version and not whole else version


def _written_version(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return pl.read_parquet_metadata(file).get(_VERSION_KEY)
    except (OSError, pl.exceptions.PolarsError):
        return None


def scan_files(table: Table, paths: Sequence[Path]) -> pl.LazyFrame:
    if not paths:
        return table.empty().lazy()
    with contextlib.suppress(OSError, pl.exceptions.PolarsError):  # the query will raise it again
        if len(paths) == 1 and (rows := _small_table(paths[0])) is not None:
            return rows.lazy()
    return _scan(paths)


def _scan(paths: Sequence[Path]) -> pl.LazyFrame:
    return pl.scan_parquet(list(paths), glob=False, hive_partitioning=False)


@once_per_write
def _small_table(path: Path) -> pl.DataFrame | None:
    """Most tables have a few rows and many readers. Opening them takes longer than the queries."""
    if path.stat().st_size > _SMALL_BYTES or not seal_holds(path):
        return None
    rows = _scan([path]).collect()
    return rows if rows.estimated_size() <= 4 * _SMALL_BYTES else None


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.error_log = folder / "_error.log"
        self.running_folder = folder / "_locks" / "running"
        self.report_stamp = folder / "_report.json"
        self.summary_stamp = folder / "_summary.json"
        self._marker = folder / "_format.json"
        if self._marker.exists() and (found := self._format_version()) > FORMAT_VERSION:
            raise InputError(
                f"{folder} was written in format {found} by a newer asr-pipeline; "
                f"this one reads up to format {FORMAT_VERSION}, so upgrade it"
            )

    def _format_version(self) -> int:
        try:
            return int(json.loads(self._marker.read_bytes())["format_version"])
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self._marker} is damaged; restore it from a backup") from None

    def create(self) -> None:
        if not self._marker.exists():
            write_json(self._marker, {"format_version": FORMAT_VERSION})

    def lock(self, name: str) -> BaseFileLock:
        """Held across processes, and released by the system if its holder dies."""
        path = self.folder / "_locks" / f"{name}.lock"
        path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(path, thread_local=False)

    def datasets(self) -> list[str]:
        """Every dataset that has anything here, in the config or not."""
        return sorted(p.name for p in self.folder.glob("[!_.]*") if self.own_files(p.name))

    def own_files(self, dataset: str, tables: Iterable[Table] = ()) -> list[Path]:
        """What we wrote, and never what users keep here. `tables` finds damaged files too."""
        folder = self.folder / dataset
        named = [folder / name for name in ("records", "stored", "cache")]
        named += [self.path(dataset, table) for table in tables]
        return sorted({*filter(Path.exists, named), *self._derived(dataset), *unfinished(folder)})

    def _derived(self, dataset: str) -> list[Path]:
        files = (self.folder / dataset).glob("*.parquet")
        return [path for path in files if seal_holds(path) is not None or _written_version(path)]

    def cache_folder(self, dataset: str) -> Path:
        return self.folder / dataset / "cache"

    def remembered_folder(self, dataset: str) -> Path:
        return self.cache_folder(dataset) / "clips"

    def condition_folder(self, dataset: str) -> Path:
        """Where the audio of a condition lies."""
        return self.cache_folder(dataset) / "condition"

    def lineage_folder(self, dataset: str) -> Path:
        """Has an empty file in the name of each dataset that this one was ever made from."""
        return self.cache_folder(dataset) / "made-from"

    def purged_marker(self, dataset: str) -> Path:
        return self.folder / "_purged" / dataset

    def records_folder(self, dataset: str, engine: str) -> Path:
        return self.folder / dataset / "records" / engine

    def recorded_pairs(self) -> list[tuple[str, str]]:
        """Every dataset and engine that has records, in the config or not."""
        folders = filter(Path.is_dir, self.folder.glob("[!_.]*/records/*"))
        return sorted((folder.parents[1].name, folder.name) for folder in folders)

    def stored_path(self, dataset: str, engine: str, table: Table, mode: str) -> Path:
        return self.folder / dataset / "stored" / engine / f"{mode}_{table.name}.parquet"

    def heard_path(self, dataset: str, engine: str, mode: str) -> Path:
        """Notes which audio a condition had when a stored engine's files were first read."""
        return self.folder / dataset / "stored" / engine / f"{mode}_heard.json"

    def path(self, dataset: str, table: Table) -> Path:
        return self.folder / dataset / f"{table.name}.parquet"

    def write(self, dataset: str, table: Table, frame: pl.DataFrame, version: str) -> None:
        self.create()
        if dataset != WHOLE_STUDY:
            frame = frame.with_columns(dataset=pl.repeat(dataset, pl.len(), dtype=pl.String))
        write_table(self.path(dataset, table), table, frame, version)

    def version(self, dataset: str, table: Table) -> str | None:
        return version_of(self.path(dataset, ATTEMPTS if table is EVENTS else table))

    def scan(self, dataset: str, table: Table) -> pl.LazyFrame:
        if table is EVENTS:
            return self._events(dataset)
        path = self.path(dataset, table)
        return scan_files(table, [path] if path.exists() else [])

    def read(self, datasets: Iterable[str], table: Table) -> pl.DataFrame:
        """The declared columns of several datasets together."""
        frames = [self.scan(dataset, table).select(table.schema.names()) for dataset in datasets]
        return pl.concat([table.empty().lazy(), *frames]).collect()

    def _events(self, dataset: str) -> pl.LazyFrame:
        """Events are too many to copy, so they are picked from the records by their attempt."""
        parts = sorted(self.folder.glob(f"{dataset}/records/*/{RECORDED_EVENTS.name}/*.parquet"))
        attempts = self.scan(dataset, ATTEMPTS).select("engine", "attempt_id", "clip_id")
        recorded = scan_files(RECORDED_EVENTS, parts).drop("clip_id")
        return recorded.join(attempts, on=["engine", "attempt_id"]).select(EVENTS.schema.names())

    def forget_derived(self, dataset: str) -> None:
        """Takes a dataset out of every current view, and keeps its records."""
        for path in self._derived(dataset):
            path.unlink(missing_ok=True)
