"""A config together with its results, and the user's files as one run has read them."""

import contextlib
import itertools
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import polars as pl
from filelock import BaseFileLock, Timeout

from asr_pipeline.config import Config, load_config
from asr_pipeline.datasets import load_dataset
from asr_pipeline.datasets.checked import ReviewFiles
from asr_pipeline.datasets.conditions.planning import Mix, derive
from asr_pipeline.errors import InputError
from asr_pipeline.helpers import Helpers
from asr_pipeline.runner.job import Cut, cut_here
from asr_pipeline.scoring.batches import OnProgress
from asr_pipeline.scoring.copies import are_the_references
from asr_pipeline.store.journal import compact
from asr_pipeline.store.records import Records
from asr_pipeline.store.results import Results, scan_files, version_of
from asr_pipeline.store.schema import Table
from asr_pipeline.store.tables.checking import CHECKED_REFERENCES, DRAWS
from asr_pipeline.store.tables.clips import CLIPS, LEFT_OUT, SAMPLES
from asr_pipeline.store.tables.records import STORED_TIMINGS, TRANSCRIPTS
from asr_pipeline.study.defaults import plan_as_paid
from asr_pipeline.study.outcome import Outcome
from asr_pipeline.study.plan import ModePlan
from asr_pipeline.study.progress import Progress, Report, silent
from asr_pipeline.study.stops import Stops
from asr_pipeline.study.stored import (
    LAYOUT,
    Frames,
    StoredOutput,
    read_if_sound,
)
from asr_pipeline.study.stored_conditions import refuse_unheard
from asr_pipeline.study.versions import frame_version, reading_version
from asr_pipeline.variants import section_of


@dataclass
class Study:
    """Lives for one run, in which each of the user's files is read at most once."""

    config: Config
    report: Report = silent
    # By dataset and engine, as their steps end.
    outcomes: dict[tuple[str, str], list[Outcome]] = field(default_factory=dict)
    # By dataset: when reading it began, and the files that it used or looked for.
    files_used: dict[str, tuple[int, list[Path | str]]] = field(default_factory=dict)
    # What another process of this run has read. The saved tables serve until a file changes.
    read_elsewhere: frozenset[str] = frozenset()
    cut: Cut = cut_here
    # How each stored engine stands, by all that this depends on. Every check asks for it.
    stored_outcomes: dict[tuple[object, ...], Outcome] = field(default_factory=dict)
    _datasets: dict[str, dict[Table, tuple[pl.DataFrame, str]]] = field(default_factory=dict)
    _layouts: dict[tuple[str, str], tuple[pl.DataFrame, str]] = field(default_factory=dict)
    _outputs: dict[str, Frames] = field(default_factory=dict)
    _mixes: dict[str, dict[Path, Mix]] = field(default_factory=dict)
    _plans: dict[tuple[str, ...], list[ModePlan]] = field(default_factory=dict)
    _helpers: Helpers | None = None

    def __post_init__(self) -> None:
        self.results = Results(self.config.data_folder / "results")

    @classmethod
    def open(cls, path: Path) -> "Study":
        return cls(load_config(path))

    @contextlib.contextmanager
    def helpers(self) -> Iterator[Helpers]:
        """Further processes to work in. They last until the outermost such block has ended."""
        if self._helpers:
            yield self._helpers
            return
        try:
            with Helpers() as self._helpers:
                yield self._helpers
        finally:
            self._helpers = None

    def ingested(self) -> list[str]:
        """The config's datasets that have been read."""
        return [name for name in self.config.datasets if self.results.version(name, SAMPLES)]

    def with_changed_settings(self) -> list[str]:
        """The datasets whose clips were read with settings that have since changed."""
        return [
            name
            for name in self.config.datasets
            if (version := self.results.version(name, SAMPLES))
            and not version.startswith(reading_version(self.config, name))
        ]

    def dataset_lock(self, dataset: str) -> BaseFileLock:
        return self.results.lock(f"dataset-{dataset}")

    def engine_lock(self, engine: str) -> BaseFileLock:
        return self.results.lock(f"engine-{engine}")

    def sending_locks(self, engine: str) -> list[BaseFileLock]:
        """What sending audio takes, in this order. All of an engine's variants share the first."""
        return [self.results.lock(f"section-{section_of(engine)}"), self.engine_lock(engine)]

    def sends_audio(self, dataset: str) -> bool:
        """Whether its audio is needed, by a live engine or to make a condition from."""
        config = self.config
        is_parent = any(settings.parent == dataset for settings in config.datasets.values())
        return is_parent or any(map(config.is_live, config.engines_of(dataset)))

    def review_files(self, dataset: str) -> ReviewFiles:
        return ReviewFiles.of(self.config.path.parent, dataset)

    def has_read(self, dataset: str) -> bool:
        return dataset in self._datasets

    def read_in_this_run(self, dataset: str) -> bool:
        return self.has_read(dataset) or dataset in self.read_elsewhere

    def read_dataset(self, name: str) -> dict[Table, tuple[pl.DataFrame, str]]:
        """The dataset's tables as the user's files have them now, each with its version."""
        if name not in self._datasets and (parent := self.config.datasets[name].parent):
            self._datasets[name] = self._read_condition(name, parent)
        if name not in self._datasets:
            used: list[Path | str] = []
            self.files_used[name] = (time.time_ns(), used)
            dataset = load_dataset(
                name,
                self.config.datasets[name],
                self.results.cache_folder(name),
                send_audio=self.sends_audio(name),
                files_used=used,
                review=self.review_files(name),
                progress=lambda what, done, total: self.report(
                    Progress(f"{name} / {what}", done, total)
                ),
            )
            clips = frame_version(dataset.clips)
            picks = frame_version(dataset.sample.select("clip_id"))
            self._datasets[name] = {
                CLIPS: (dataset.clips, clips),
                SAMPLES: (dataset.sample, reading_version(self.config, name) + clips + picks),
                LEFT_OUT: (dataset.left_out, frame_version(dataset.left_out)),
                CHECKED_REFERENCES: (dataset.checked, frame_version(dataset.checked)),
                DRAWS: (dataset.draws, frame_version(dataset.draws)),
            }
        return self._datasets[name]

    def _read_condition(self, name: str, parent: str) -> dict[Table, tuple[pl.DataFrame, str]]:
        """The parent's tables with other audio, which the step `make_condition` then writes."""
        settings, ancestors = self.config.datasets[name], self.config.ancestors_of(name)
        noise = settings.condition and settings.condition.noise
        try:
            tables = self.read_dataset(parent)
        finally:
            began_ns, used = self.files_used[parent]
            self.files_used[name] = (began_ns, [*used, noise] if isinstance(noise, Path) else used)
        # `purge` goes by these, since the config may no longer say where a dataset came from.
        (lineage := self.results.lineage_folder(name)).mkdir(parents=True, exist_ok=True)
        for ancestor in (each for each in ancestors if not (lineage / each).exists()):
            (lineage / ancestor).touch()
        made = derive(
            name,
            settings,
            (tables[CLIPS][0], tables[SAMPLES][0]),
            self.read_dataset(ancestors[-1])[CLIPS][0],
            self.results.condition_folder(name),
            self.results.cache_folder(ancestors[-1]),
        )
        self._mixes[name], clips = made.mixes, frame_version(made.clips)
        return tables | {
            CLIPS: (made.clips, clips),
            SAMPLES: (made.sample, reading_version(self.config, name) + clips),
        }

    def mixes(self, dataset: str) -> dict[Path, Mix]:
        """How each audio file of a condition is made. Any other dataset has none."""
        if self.config.datasets[dataset].parent:
            self.read_dataset(dataset)
        return self._mixes.get(dataset, {})

    def version(self, dataset: str, table: Table) -> str:
        """The version of what `scan` gives."""
        held = None if self.has_read(dataset) else self.results.version(dataset, table)
        return held or self.read_dataset(dataset)[table][1]

    def scan(self, dataset: str, table: Table) -> pl.LazyFrame:
        """The dataset's `clips` or `samples` as this run has read them, or else as last saved."""
        if not self.has_read(dataset) and self.results.version(dataset, table):
            return self.results.scan(dataset, table)
        return self.read_dataset(dataset)[table][0].lazy()

    def stops(self, dataset: str, engine: str) -> Stops:
        return Stops(self.results, dataset, engine)

    def records(self, dataset: str, engine: str) -> Records:
        return Records(self.results.records_folder(dataset, engine))

    def recover(self, dataset: str, engine: str) -> None:
        """Takes in what a killed run had committed, unless the engine is running."""
        records = self.records(dataset, engine)
        if records.needs_recovery():
            try:
                with self.engine_lock(engine).acquire(blocking=False):
                    compact(records.folder)
            except Timeout:
                return

    def plans(self, dataset: str, engine: str) -> list[ModePlan]:
        """What the live engine is asked for, with the defaults under which it was paid for.

        Call `read_dataset` first if audio is to be sent, or it could go under an old key.
        """

        def paid() -> list[Records]:
            """The pair's own records or, if it has none, those that it could take over."""
            pairs = [(dataset, engine)]
            if not self.records(dataset, engine).folder.exists():
                pairs = self.former_pairs()
            for pair in pairs:
                self.recover(*pair)
            return [self.records(*pair) for pair in pairs]

        records = self.records(dataset, engine).version()
        key = (dataset, engine, self.version(dataset, SAMPLES), records)
        if key not in self._plans:
            clips, sample = self.scan(dataset, CLIPS), self.scan(dataset, SAMPLES)
            self._plans[key] = plan_as_paid(self.config, dataset, engine, clips, sample, paid)
        return self._plans[key]

    def former_pairs(self) -> list[tuple[str, str]]:
        """The datasets and engines that have records under a name that the config has no more."""
        return [
            (dataset, engine)
            for dataset, engine in self.results.recorded_pairs()
            if dataset not in self.config.datasets or engine not in self.config.engines
        ]

    def imported_paths(self, output: StoredOutput) -> dict[Table, Path]:
        path, tables = self.results.stored_path, (TRANSCRIPTS, STORED_TIMINGS)
        return {table: path(output.dataset, output.engine, table, output.mode) for table in tables}

    def output_version(self, output: StoredOutput) -> str:
        return output.version(self._layout(output.dataset)[1])

    def _layout(self, dataset: str) -> tuple[pl.DataFrame, str]:
        """What a stored engine's files are matched to, with its version."""
        if (key := (dataset, self.version(dataset, CLIPS))) not in self._layouts:
            layout = self.scan(dataset, CLIPS).select(LAYOUT).collect()
            self._layouts[key] = layout, frame_version(layout)
        return self._layouts[key]

    def was_imported(self, output: StoredOutput) -> bool:
        """Whether an earlier run took in the same files, for clips that differ at most in text."""
        wanted = self.output_version(output)
        held = (version_of(path) or "" for path in self.imported_paths(output).values())
        return all(re.fullmatch(rf"{wanted}(\+\w+)?", version) for version in held)

    def read_ahead(self, outputs: Sequence[StoredOutput], progress: OnProgress) -> None:
        """Reads several engines' files side by side. `read_output` then checks them."""
        unread = [output for output in outputs if not self.was_imported(output)]
        jobs = [partial(read_if_sound, one, self._layout(one.dataset)[0]) for one in unread]
        done = itertools.count(1)
        with self.helpers() as helpers:
            read = helpers.run(jobs, lambda _: progress("stored engines", next(done), len(jobs)))
        self._outputs |= {one.name: own for one, own in zip(unread, read, strict=True) if own}

    def read_output(
        self, output: StoredOutput, *, keep: bool = True
    ) -> tuple[pl.LazyFrame, pl.LazyFrame]:
        """A stored engine's transcripts and timings. The last reader passes `keep=False`."""
        if self.was_imported(output):
            paths = self.imported_paths(output).items()
            transcripts, timings = (scan_files(table, [path]) for table, path in paths)
        else:
            frames = self._outputs.pop(output.name, None)
            frames = frames or output.read(self._layout(output.dataset)[0])
            self._outputs |= {output.name: frames} if keep else {}
            transcripts, timings = (frame.lazy() for frame in frames)
        references = self.scan(output.dataset, CLIPS).select("clip_id", "reference").collect()
        self._refuse_as_references(
            output, transcripts.select("clip_id", "text").collect(), references
        )
        refuse_unheard(self.config, self.results, output, self.scan(output.dataset, CLIPS))
        return transcripts, timings

    def _refuse_as_references(
        self, output: StoredOutput, transcripts: pl.DataFrame, clips: pl.DataFrame
    ) -> None:
        checked = self.scan(output.dataset, CHECKED_REFERENCES).select("clip_id").collect()
        own = clips.drop_nulls("reference").join(checked, on="clip_id", how="anti")
        said = dict(own.select("clip_id", "reference").iter_rows())
        scored = transcripts.join(own, on="clip_id", how="semi")
        written = dict(scored.select("clip_id", "text").drop_nulls().iter_rows())
        dataset = self.config.datasets[output.dataset]
        sources = [path for path in (dataset.path, dataset.references) if path]
        if are_the_references(written, said, output.path, sources):
            raise InputError(
                f"{output.path}: the references of {output.dataset} are {output.engine}'s own "
                "transcripts, so it would score 0%, and the other engines would be charged for "
                "differing from it. Give the dataset references that people wrote or corrected."
            )
