"""The Dagster instance that `run` records in and `ui` shows."""

import contextlib
import errno
import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from functools import cache, partial
from importlib import resources
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy
from sqlalchemy.exc import OperationalError

from asr_pipeline.orchestration.liveness import fail_dead_runs
from asr_pipeline.store.files import digest, replacing, sync_file
from asr_pipeline.study.study import Study
from asr_pipeline.user_cache import user_cache

_SETTINGS = "dagster.yaml"
# As long as Dagster itself waits for another process to finish writing.
_BUSY_S = 30
# Release 0.1.0 named storage classes of its own. Dagster's read the same files.
_OLD_STORAGE = re.compile(
    r"^(run|event_log)_storage:\s*module: asr_pipeline\.dagster_storage\s.*\n(?:[ \t]+.*\n?)*\n?",
    re.MULTILINE,
)


@contextlib.contextmanager
def disk_errors() -> Iterator[None]:
    """Dagster's database reports a full or read-only disk in its own way."""
    try:
        yield
    except OperationalError as error:
        # SQLite says only "disk I/O error" when its log's index has no room to grow.
        no_room = getattr(error.orig, "sqlite_errorname", None) == "SQLITE_IOERR_SHMSIZE"
        cause = os.strerror(errno.ENOSPC) if no_room else error.orig
        raise OSError(f"Dagster's database: {cause}") from None


@disk_errors()
def open_instance(study: Study) -> dg.DagsterInstance:
    """Opens DAGSTER_HOME if the user has set it, as on a cluster, and else the project's own."""
    config = study.config
    home = own_home(config.data_folder)
    if given := config.environment.get("DAGSTER_HOME"):
        home = config.path.parent / Path(given).expanduser()
    # Two processes that create Dagster's databases at once can corrupt them.
    with study.results.lock("dagster"):
        if not given and not home.exists():
            _create_home(home)
        _upgrade_settings(home / _SETTINGS)
        instance = _instance_at(home)
        fail_dead_runs(instance, study.results)
        return instance


@contextlib.contextmanager
def keeping_log_open(instance: dg.DagsterInstance) -> Iterator[None]:
    """Makes a burst of events several times quicker to record, if the log is in SQLite.

    For each query Dagster connects anew and compiles its SQL again, and SQLite rewrites its file
    whenever the last connection closes. The UI follows that file, so this is not for long work.
    """
    storage: Any = instance.event_log_storage
    if not hasattr(storage, "get_db_path"):
        yield
        return
    address = sqlalchemy.URL.create("sqlite", database=storage.get_db_path())
    engine = sqlalchemy.create_engine(address, connect_args={"timeout": _BUSY_S})
    # A power cut can then lose the last events, which the next run records again.
    sqlalchemy.event.listen(engine, "connect", partial(_set_syncing, "NORMAL"))
    storage.run_connection, storage.index_connection = lambda _: engine.begin(), engine.begin
    storage.has_table = cache(storage.has_table)
    try:
        yield
    finally:
        del storage.run_connection, storage.index_connection, storage.has_table
        engine.dispose()


def _set_syncing(level: str, connection: object, record: object) -> None:
    if isinstance(connection, sqlite3.Connection):
        connection.execute(f"PRAGMA synchronous = {level}")


def own_home(data_folder: Path) -> Path:
    # Dagster reads its home as a glob and as a URL. Under "study [2027]" it would silently miss
    # dagster.yaml, and so turn telemetry on. Its records hold no text, so they can live elsewhere.
    if set(str(data_folder)) & set("[?%"):
        return user_cache() / "dagster" / digest(data_folder)
    return data_folder / "dagster"


def _instance_at(home: Path) -> dg.DagsterInstance:
    os.environ["DAGSTER_HOME"] = str(home)
    return dg.DagsterInstance.from_config(str(home))


def _settings() -> str:
    return (resources.files(__package__) / _SETTINGS).read_text(encoding="utf-8")


def _create_home(home: Path) -> None:
    """It is made aside, since Dagster never mends a database that a kill left half made."""
    draft = home.with_name(f".{home.name}")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    (draft / _SETTINGS).write_text(_settings(), encoding="utf-8")
    # One sync for each file at the end is enough. SQLite would make several for each table.
    never_syncing = (sqlalchemy.Engine, "connect", partial(_set_syncing, "OFF"))
    sqlalchemy.event.listen(*never_syncing)
    try:
        with _instance_at(draft) as instance:
            instance.get_run_ids()  # storage is created on first use
    finally:
        sqlalchemy.event.remove(*never_syncing)
    for file in draft.rglob("*.db"):
        sync_file(file)
    draft.rename(home)


def _upgrade_settings(file: Path) -> None:
    """Replaces the storage sections of release 0.1.0, and keeps the user's own edits."""
    text = file.read_text(encoding="utf-8") if file.is_file() else ""
    if _OLD_STORAGE.search(text):
        *_, queue, storage = _settings().split("\n\n")
        added = (
            [storage] if re.search("^run_(queue|coordinator):", text, re.M) else [queue, storage]
        )
        with replacing(file) as draft:
            draft.write_text("\n\n".join([_OLD_STORAGE.sub("", text).rstrip(), *added]), "utf-8")
