"""Starts the job `refresh` whenever the UI would otherwise show something that is not so."""

import json
import time
from collections.abc import Callable
from typing import Any

import dagster as dg

from asr_pipeline.errors import InputError
from asr_pipeline.orchestration.assets.checks import CONFIG_LOADS
from asr_pipeline.orchestration.assets.graph import ENGINE_TAG
from asr_pipeline.orchestration.assets.guard import guarded
from asr_pipeline.orchestration.assets.outputs import sources
from asr_pipeline.orchestration.instance import keeping_log_open
from asr_pipeline.orchestration.ledger import Ledger, edited_files
from asr_pipeline.orchestration.liveness import backfills_under_way, runs_under_way
from asr_pipeline.orchestration.refresh import refresh
from asr_pipeline.store.files import digest
from asr_pipeline.study import reading
from asr_pipeline.study.masking import masked
from asr_pipeline.study.steps import READ, Builder, StepPart
from asr_pipeline.study.study import Study
from asr_pipeline.study.watching import results_state

# How soon work that has failed is tried again although nothing has changed, as on a full disk.
_RETRY_S = 300


def refresh_sensor(open_study: Callable[[], Study]) -> dg.SensorDefinition:
    @dg.sensor(
        job=refresh,
        default_status=dg.DefaultSensorStatus.RUNNING,
        minimum_interval_seconds=3,
        description="Watches your files and rebuilds what is out of date. It calls no engine.",
    )
    def refresh_figures(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        # Release 0.1.0 left a cursor of another form under this name.
        memory = json.loads(cursor) if (cursor := context.cursor or "").startswith('{"_') else {}
        try:
            study = open_study()
        except InputError as error:
            reason = masked(error)
            news = [] if memory.get("_broken") == reason else [CONFIG_LOADS.evaluation([reason])]
            return dg.SensorResult(None, reason, json.dumps({"_broken": reason}), None, news)
        with guarded(study):
            waiting = _why_not_now(context.instance, study, memory)
        requests = [] if waiting else [dg.RunRequest()]
        return dg.SensorResult(requests, waiting, json.dumps({"_broken": None} | memory))

    return refresh_figures


def _why_not_now(instance: dg.DagsterInstance, study: Study, memory: dict[str, Any]) -> str | None:
    """None means that a refresh should start. `memory` is kept from one tick to the next."""
    memory.pop("_broken", None)
    runs = runs_under_way(instance, study.results)
    if any(ENGINE_TAG not in run.tags for run in runs):
        return "Another run is building the figures."
    files = digest([source.version for source in sources(study)])
    backfills = backfills_under_way(instance)
    if any(each.is_asset_backfill for each in backfills) and not edited_files(instance, study):
        return "A backfill is under way. The figures follow when it ends, or when a file changes."
    # Nothing below needs to be worked out again until one of these has changed.
    last_runs = [(run.run_id, run.status.value) for run in (*runs, *instance.get_runs(limit=1))]
    period = time.time() // _RETRY_S
    seen = digest(files, results_state(study.results), last_runs, len(backfills), period)
    if seen == memory.get("seen"):
        return "Nothing has changed."
    try:
        due = _due(instance, study)
    except Exception as error:  # such as damaged records; the refresh shows which assets suffer
        due = [type(error).__name__]
    records = [study.records(*pair).version() for pair in study.results.recorded_pairs()]
    work = due and digest(files, records, due, period, _last_other_run(instance))
    tried, memory["work"] = memory.get("work"), work
    memory["seen"] = seen
    if not due:
        return "Everything is up to date."
    return "The last refresh failed; it is tried again in a few minutes." if work == tried else None


def _due(instance: dg.DagsterInstance, study: Study) -> list[str]:
    """The names of the first step that is out of date, or else of the assets that look wrong."""
    builder = Builder(study, reading.read_only_when_asked(study))
    for step, part in builder.out_of_date():
        return [step.name, *part]
    for dataset in reading.unread(study):
        builder.errors[StepPart(READ, (dataset,))] = InputError(reading.NOT_READ)
    builder.note_blocked()
    with keeping_log_open(instance):
        corrections = Ledger(instance, builder).corrections()
    if not (names := corrections.names()):
        # Runs side by side leave their checks out of order, which is not worth another run.
        for check in corrections.checks:
            instance.report_runless_asset_event(check)
    return names


def _last_other_run(instance: dg.DagsterInstance) -> str | None:
    """The newest run that the user or a schedule started, which may have left something to mend."""
    launched = (run for run in instance.get_runs(limit=50) if run.remote_job_origin)
    return next((run.run_id for run in launched if run.job_name != refresh.name), None)
