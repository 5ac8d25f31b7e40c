"""The one list of steps. The commands, the Dagster assets and the tests all build from it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, partial
from itertools import product, takewhile
from typing import NamedTuple

import polars as pl

from asr_pipeline import report
from asr_pipeline.config import Config
from asr_pipeline.decision.scope import READS as DECISION_READS
from asr_pipeline.derived.catalog import FIGURES
from asr_pipeline.derived.figure import Figure
from asr_pipeline.errors import InputError
from asr_pipeline.store.schema import Table
from asr_pipeline.store.tables.clips import CLIPS, DATASET_TABLES, SAMPLES
from asr_pipeline.store.tables.decision import DECISION, DECISION_TABLES
from asr_pipeline.store.tables.key_terms import CLIP_TERMS
from asr_pipeline.store.tables.records import EVENTS, SELECTED_TABLES
from asr_pipeline.study import (
    build,
    conditions,
    deciding,
    importing,
    reading,
    selection,
    side_by_side,
)
from asr_pipeline.study.study import Study
from asr_pipeline.values import MODES, Mode

# The user's files, under the names by which steps read them.
CONFIG_FILE, DATASET_FILES = "benchmark_toml", "dataset_files"
STORED_FILES, TERM_FILES = "stored_files", "term_files"
ENGINE_OUTPUTS: dict[Mode, str] = {mode: f"{mode}_transcripts" for mode in MODES}

Part = tuple[str, ...]
"""What a step is run for: (dataset, engine), (dataset,), or () for the whole study."""


class Scope(IntEnum):
    """How many names a step's parts have."""

    STUDY = 0
    DATASET = 1
    PAIR = 2

    def parts(self, config: Config) -> list[Part]:
        return list(product(*(config.datasets, config.engines)[: self.value]))


def overlap(part: Part, other: Part) -> bool:
    """For example, ("calls",) overlaps ("calls", "whisper") and (), but not ("meetings",)."""
    return all(mine == theirs for mine, theirs in zip(part, other, strict=False))


@dataclass(frozen=True, eq=False)
class Step:
    """`is_current` and `build` take the study, followed by the names of a part.

    `is_current` compares the version of what is stored with today's inputs, settings and code.
    `build` does nothing if they agree, and never calls an engine.
    """

    name: str
    group: str
    scope: Scope
    makes: tuple[str, ...]
    reads: tuple[str, ...]
    is_current: Callable[..., bool]
    build: Callable[..., None]


def _names(*tables: Table) -> tuple[str, ...]:
    return tuple(table.name for table in tables)


def _figure_step(figure: Figure) -> Step:
    return Step(
        f"compute_{figure.tables[0].name}",
        figure.group,
        Scope.DATASET if figure.per_clip else Scope.STUDY,
        _names(*figure.tables),
        _names(*figure.reads) + ((TERM_FILES,) if CLIP_TERMS in figure.tables else ()),
        partial(build.is_built, figure),
        partial(build.build, figure),
    )


def _take_in(study: Study, dataset: str, engine: str) -> None:
    """Reads a stored engine's files, or checks that a live engine's records are whole."""
    study.records(dataset, engine).verify()
    importing.import_files(study, dataset, engine)


READ = Step(
    "read_clips",
    "data",
    Scope.DATASET,
    makes=_names(*DATASET_TABLES),
    reads=(CONFIG_FILE, DATASET_FILES),
    is_current=reading.is_read,
    build=reading.read,
)
# It reads the clips of the dataset's parent too.
CONDITION = Step(
    "make_condition",
    "data",
    Scope.DATASET,
    makes=("condition_audio",),
    reads=_names(CLIPS),
    is_current=conditions.has_audio,
    build=conditions.make_audio,
)
# Building it sends no audio. Only the function `transcribe` does that.
TRANSCRIBE = Step(
    "call_engine",
    "engines",
    Scope.PAIR,
    makes=tuple(ENGINE_OUTPUTS.values()),
    reads=(*_names(CLIPS, SAMPLES), *CONDITION.makes, STORED_FILES),
    is_current=importing.is_imported,
    build=_take_in,
)
SELECT = Step(
    "select_records",
    "records",
    Scope.DATASET,
    makes=_names(*SELECTED_TABLES, EVENTS),
    reads=(*_names(CLIPS, SAMPLES), *TRANSCRIBE.makes),
    is_current=selection.is_selected,
    build=selection.select,
)
DECIDE = Step(
    "decide",
    "report",
    Scope.STUDY,
    makes=_names(*DECISION_TABLES),
    reads=_names(*DECISION_READS),
    is_current=deciding.is_decided,
    build=deciding.decide,
)
SUMMARY = Step(
    "summary",
    "report",
    Scope.STUDY,
    makes=("summary",),
    reads=_names(DECISION, *deciding.SUMMARY_READS),
    is_current=deciding.is_summarized,
    build=deciding.summarize,
)
REPORT = Step(
    "report",
    "report",
    Scope.STUDY,
    makes=("report",),
    reads=_names(*report.READS),
    is_current=build.is_reported,
    build=build.write_report,
)
STEPS = (READ, CONDITION, TRANSCRIBE, SELECT, *map(_figure_step, FIGURES), DECIDE, SUMMARY, REPORT)


@cache
def upstream_of(step: Step) -> frozenset[Step]:
    """The steps that make what this one reads, however indirectly."""
    direct = [other for other in STEPS if set(other.makes) & set(step.reads)]
    return frozenset(direct).union(*map(upstream_of, direct))


class StepPart(NamedTuple):
    """One step for one part."""

    step: Step
    part: Part


@dataclass
class Builder:
    """Brings a study's tasks up to date, each at most once, and each after all that it reads.

    The datasets in `left_out` are not read, and so have no figures.
    """

    study: Study
    left_out: Collection[str] = ()
    steps: Sequence[Step] = STEPS
    # Each task that was tried, with the error that it, or one that it needs, ended in.
    errors: dict[StepPart, BaseException | None] = field(default_factory=dict)
    _head_start: side_by_side.HeadStart | None = None

    def tasks(self) -> list[StepPart]:
        config = self.study.config
        return [StepPart(step, part) for step in self.steps for part in step.scope.parts(config)]

    def out_of_date(self) -> Iterator[StepPart]:
        """The first of them is exact. Building it can put later tasks out of date as well."""
        ingested = self.study.ingested()
        for task in self.tasks():
            step, part = task
            if part and part[0] in self.left_out:
                stale = part[0] in ingested
            else:
                blocked = part and step is not READ and part[0] not in ingested
                stale = not blocked and not step.is_current(self.study, *part)
            if stale:
                yield task

    def begin(self) -> side_by_side.HeadStart | None:
        """Selects the records, and has other processes start on the figures. `build_all` goes on.

        Call both within one block of `study.helpers()`. It does nothing if `steps` lacks any step.
        """
        study = self.study
        if self._head_start is None and set(self.steps) == set(STEPS):
            for task in takewhile(lambda task: task.step is not SELECT, self.tasks()):
                self.attempt(task)
            ready = [d for d in study.config.datasets if not self.attempt(StepPart(SELECT, (d,)))]
            with study.helpers() as helpers:
                self._head_start = side_by_side.HeadStart(study, helpers, ready)
        return self._head_start

    def build_all(self) -> list[BaseException]:
        """Goes on after an error with whatever does not depend on it. Returns the errors."""
        with self.study.helpers():
            if head_start := self.begin():
                head_start.finish()
                if not any(self._blocker(StepPart(step, ())) for step in (DECIDE, REPORT)):
                    with side_by_side.deciding_meanwhile(self.study):
                        self.attempt(StepPart(REPORT, ()))
            errors = [error for task in self.tasks() if (error := self.attempt(task))]
        return list(dict.fromkeys(errors))

    def build(self, task: StepPart) -> None:
        if error := self.attempt(task):
            raise error

    def attempt(self, task: StepPart) -> BaseException | None:
        if task not in self.errors:
            self.errors[task] = self._blocker(task) or self._try(task)
        return self.errors[task]

    def note_blocked(self) -> None:
        """Passes the errors that are known on to the tasks that they block, and builds nothing."""
        for task in self.tasks():
            self.errors.setdefault(task, self._blocker(task))

    def could_not_start(self, task: StepPart) -> bool:
        """Whether the task's error is not its own, because it was left out or is blocked."""
        left_out = bool(task.part) and task.part[0] in self.left_out
        return left_out or self._blocker(task) is not None

    def _blocker(self, task: StepPart) -> BaseException | None:
        for step in filter(upstream_of(task.step).__contains__, STEPS):
            for part in step.scope.parts(self.study.config):
                error = self.attempt(StepPart(step, part)) if overlap(part, task.part) else None
                # The summaries and the report go on without a dataset that cannot be read.
                unusable = part and isinstance(
                    self.errors.get(StepPart(READ, part[:1])), InputError
                )
                if error and (task.part or not unusable):
                    return error
        return None

    def _try(self, task: StepPart) -> BaseException | None:
        try:
            if task.step is READ and task.part[0] in self.left_out:
                with self.study.dataset_lock(task.part[0]):
                    self.study.results.forget_derived(task.part[0])
                raise InputError(reading.NOT_READ)
            task.step.build(self.study, *task.part)
        except (Exception, pl.exceptions.PanicException) as error:
            return error
        return None


def why_stale(study: Study, tables: Collection[str]) -> str | None:
    """Why these tables are not what a run would make of today's files, if they are not."""
    makers = [step for step in STEPS if set(step.makes) & set(tables)]
    needed = set(makers).union(*map(upstream_of, makers))
    if not needed:
        return None
    builder = Builder(study, steps=[step for step in STEPS if step in needed])
    try:
        for step, part in builder.out_of_date():
            what = f"`{step.makes[0]}` of {' / '.join(part) or 'the study'}"
            return f"{what} is out of date; use `asr-pipeline run`"
    except (InputError, OSError) as error:
        return str(error)
    gone = [name for name in study.results.datasets() if name not in study.config.datasets]
    for name in (name for name in gone if study.results.version(name, CLIPS)):
        return f"{name} has left the config; use `asr-pipeline run`"
    return " ".join(f"{name} is missing: {why}" for name, why in reading.unread(study).items())
