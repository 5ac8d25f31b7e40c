"""Removes a dataset's text and audio from all that the pipeline wrote.

Dagster's records and results.duckdb never held any, so they stay.
"""

import asyncio
import contextlib
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout

from asr_pipeline.engines import Engine
from asr_pipeline.errors import InputError
from asr_pipeline.runner.http import http_client
from asr_pipeline.runner.receipts import SavedReceipts
from asr_pipeline.runner.trial import clean_up
from asr_pipeline.store.catalogue import refresh_catalogue
from asr_pipeline.store.files import unfinished, write_json
from asr_pipeline.study.build import catalogue_path, report_path
from asr_pipeline.study.deciding import forget_decision
from asr_pipeline.study.study import Study
from asr_pipeline.study.views import VIEWS


@dataclass(frozen=True)
class Purge:
    study: Study
    dataset: str

    @property
    def _folder(self) -> Path:
        return self.study.results.folder / self.dataset

    def _shared_files(self) -> list[Path]:
        files = (report_path(self.study), self.study.results.error_log)
        return [*filter(Path.exists, files), *unfinished(self.study.config.data_folder)]

    def _engines(self) -> list[str]:
        return [
            name for dataset, name in self.study.results.recorded_pairs() if dataset == self.dataset
        ]

    def _conditions(self) -> list["Purge"]:
        """The datasets made from this one, which hold its references and its voices."""
        config, results = self.study.config, self.study.results
        return [
            Purge(self.study, name)
            for name in results.datasets()
            if name != self.dataset
            and (
                (results.lineage_folder(name) / self.dataset).exists()
                or (name in config.datasets and self.dataset in config.ancestors_of(name))
            )
        ]

    def describe(self) -> list[str]:
        own = [line for job in (self, *self._conditions()) for line in job._describe_own()]
        # Even with no results: a first run that broke off may have quoted it in the error log.
        shared = [f"{path}, which may quote it" for path in self._shared_files()]
        return own + shared

    def _describe_own(self) -> list[str]:
        if not (own := self.study.results.own_files(self.dataset, VIEWS)):
            return []
        files = filter(Path.is_file, (file for path in own for file in (path, *path.rglob("*"))))
        size_mb = sum(file.stat().st_size for file in files) / 1e6
        lines = [f"{self._folder} ({size_mb:.1f} MB): references, transcripts, figures and caches"]
        if engines := self._engines():
            lines.append(f"with it, all measurements of {', '.join(engines)}, paid for or not")
        return lines

    def review_files(self) -> list[Path]:
        """The user's answers and their draws, which `run` leaves alone."""
        files = self.study.review_files(self.dataset)
        return [
            path
            for path in files
            if path.is_file() and path.parent == self.study.config.path.parent
        ]

    def kept(self) -> list[str]:
        """Nothing tells which of the names that have left the config were this dataset's."""
        gone = set(self.study.results.datasets()) - {*self.study.config.datasets, self.dataset}
        return [
            f"{name} has left the config, and is still kept; if it is this dataset, purge it too."
            for name in sorted(gone)
        ]

    def run(self) -> list[str]:
        """Returns what could not be deleted."""
        return [line for job in (*self._conditions(), self) for line in job._delete()]

    def _delete(self) -> list[str]:
        study = self.study
        with contextlib.ExitStack() as locks:
            for engine in {*self._engines(), *study.config.engines_of(self.dataset)}:
                try:
                    locks.enter_context(study.engine_lock(engine).acquire(blocking=False))
                except Timeout:
                    raise InputError(f"{engine} is running; stop it, then purge") from None
            locks.enter_context(study.results.lock("report"))
            locks.enter_context(study.results.lock("decision"))
            locks.enter_context(study.dataset_lock(self.dataset))
            left = list(self._delete_at_vendors())
            # Without the marker, an open UI would read the dataset again at once.
            write_json(study.results.purged_marker(self.dataset), {})
            forget_decision(study)
            for path in self._shared_files():
                path.unlink(missing_ok=True)
            for path in study.results.own_files(self.dataset, VIEWS):
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)
            with contextlib.suppress(OSError):  # the user keeps files of their own there
                self._folder.rmdir()
        refresh_catalogue(study.results, VIEWS, catalogue_path(study))
        return left

    def _delete_at_vendors(self) -> Iterator[str]:
        config = self.study.config
        for name in self._engines():
            records = self.study.records(self.dataset, name)
            if name in config.engines and config.is_live(name):
                engine = config.live_engine(name)
                if (saved := SavedReceipts.left_over(records, engine)) and not engine.problems():
                    asyncio.run(_delete(engine, saved))
            for path in records.receipt_files():
                ids = json.loads(path.read_bytes())["ids"]
                yield f"{name} still holds this; delete it in the vendor's console: {ids}"


async def _delete(engine: Engine, saved: list[SavedReceipts]) -> None:
    async with http_client(engine) as client:
        await clean_up(engine, client, saved)
