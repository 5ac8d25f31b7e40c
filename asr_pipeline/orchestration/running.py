"""What `asr-pipeline run` does. Dagster is started only if something is out of date."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from asr_pipeline.errors import InputError
from asr_pipeline.report.renderer import warm_up
from asr_pipeline.study.masking import describe_error
from asr_pipeline.study.progress import Progress
from asr_pipeline.study.side_by_side import expect_work
from asr_pipeline.study.steps import CONDITION, DECIDE, READ, REPORT, STEPS, SUMMARY, Builder, Step
from asr_pipeline.study.study import Study
from asr_pipeline.study.transcribe import is_due, outcomes_without_work

_DAY_S = 24 * 3600


class Built(NamedTuple):
    errors: list[str]
    has_tables: bool
    has_report: bool


def run_study(
    study: Study, datasets: list[str], pairs: list[tuple[str, str]], *, fresh: bool
) -> Built:
    """Calls the live engines among `pairs`, rebuilds the figures, and fills in `study.outcomes`.

    The figures of other datasets are rebuilt too, since a changed engine is in all of them.
    """
    others = [name for name in study.config.datasets if name not in datasets]
    changed, ingested = study.with_changed_settings(), study.ingested()
    left_out = [name for name in others if name in changed or name not in ingested]
    for name in filter(changed.__contains__, others):
        note = "its settings have changed, so it has no figures until you run it"
        study.report(Progress(name, 0, 0, note))
    datasets_of = defaultdict(list)
    for dataset, engine in pairs:
        if study.config.is_live(engine) and is_due(study, dataset, engine, fresh=fresh):
            datasets_of[engine].append(dataset)
    errors = []
    if datasets_of:
        from asr_pipeline.orchestration.workers import run_engines, worker_context

        worker_context()  # Its imports take as long as this first refresh does.
        if (built := _refresh(Builder(study, left_out, [READ, CONDITION]), others)).errors:
            return Built(built.errors, has_tables=False, has_report=False)
        errors = run_engines(study, datasets_of, fresh=fresh)
    built = _refresh(Builder(study, left_out, STEPS), others)
    for dataset, engine in pairs if built.has_tables else ():
        if dataset not in datasets_of.get(engine, ()):
            study.outcomes[dataset, engine] = outcomes_without_work(study, dataset, engine)
    return built._replace(errors=list(dict.fromkeys(errors + built.errors)))


def _may_have_died(study: Study) -> bool:
    """Whether a run of the last day has not ended. It may have built more than it recorded."""
    markers = (path for path in study.results.running_folder.glob("*") if not path.suffix)
    with contextlib.suppress(FileNotFoundError):  # it has just ended
        return any(time.time() - marker.stat().st_mtime < _DAY_S for marker in markers)
    return False


def _in_dagster(builder: Builder) -> str | None:
    from asr_pipeline.orchestration.instance import open_instance
    from asr_pipeline.orchestration.launcher import Launcher
    from asr_pipeline.orchestration.refresh import refresh

    launcher = Launcher(builder, open_instance(builder.study))
    return launcher.execute(refresh, {}, resources={"study": builder})


def _refresh(builder: Builder, others: Sequence[str]) -> Built:
    """A dataset among `others` that cannot be read is worth a note, but fails no run."""
    if not any(builder.out_of_date()) and not _may_have_died(builder.study):
        return Built([], has_tables=True, has_report=True)
    study = builder.study
    with study.helpers():
        if REPORT in builder.steps:
            # Other processes get ready, and start on the figures, while this one starts Dagster.
            expect_work(study)
            builder.begin()
            warm_up()
        crash = _in_dagster(builder)
    failed: dict[BaseException, set[Step]] = defaultdict(set)
    for (step, part), error in builder.errors.items():
        if isinstance(error, InputError) and part and part[0] in set(others) - {*study.ingested()}:
            if step is READ and part[0] not in builder.left_out:
                study.report(Progress(part[0], 0, 0, f"it has no figures, because: {error}"))
        elif error:
            failed[error].add(step)
    errors = [describe_error(error, study.results) for error in failed] + ([crash] if crash else [])
    steps = set().union(*failed.values())
    finished = len(builder.errors) == len(builder.tasks())
    has_tables = finished and steps <= {DECIDE, SUMMARY, REPORT}
    return Built(errors, has_tables, has_tables and REPORT not in steps)
