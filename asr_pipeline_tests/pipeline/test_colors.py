"""Green means done and current. The jobs and the sensor run in this process, without a daemon."""

import contextlib
import itertools
import json
import os
from unittest import mock

import dagster as dg
import pytest
from dagster._core.remote_origin import InProcessCodeLocationOrigin
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import InProcessWorkspaceLoadTarget
from dagster_graphql.test.utils import execute_dagster_graphql

from asr_pipeline.orchestration.assets.engines import run_config
from asr_pipeline.orchestration.assets.graph import JobName, partition_key
from asr_pipeline.orchestration.definitions import build_definitions
from asr_pipeline.orchestration.instance import keeping_log_open, open_instance
from asr_pipeline.study.purge import Purge
from asr_pipeline.study.study import Study
from asr_pipeline_tests.engines.fakes import Fault, Script
from asr_pipeline_tests.pipeline.project import SAID
from asr_pipeline_tests.pipeline.shown import shown
from asr_pipeline_tests.pipeline.written import files_holding

pytestmark = pytest.mark.slow

WER = "SELECT engine, wer FROM wer WHERE headline AND mode = 'batch' AND dataset = 'calls'"
CARD = "4111-1111-1111-1111"


class Ui:
    def __init__(self, project, instance):
        self.project, self.instance, self.cursor = project, instance, None
        self.reload()

    def reload(self):
        path = self.project.save()
        self.definitions = build_definitions(Study.open(path).config, lambda: Study.open(path))

    def launch(self, job, *part, **options):
        return self.definitions.resolve_job_def(job).execute_in_process(
            instance=self.instance,
            partition_key=partition_key(part),
            raise_on_error=False,
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
            | options.pop("run_config", {}),
            **options,
        )

    def tick(self):
        """Returns whether the sensor asked for a run."""
        context = dg.build_sensor_context(self.instance, self.cursor, definitions=self.definitions)
        tick = self.definitions.resolve_sensor_def("refresh_figures").evaluate_tick(context)
        self.cursor = tick.cursor
        for event in tick.asset_events:
            self.instance.report_runless_asset_event(event)
        return bool(tick.run_requests)

    def follow(self):
        """One refresh must be enough."""
        assert self.tick()
        assert self.launch("refresh").success
        assert (self.tick(), json.loads(self.cursor)["work"]) == (False, [])
        return self.shown()

    def shown(self):
        target = LoadableTargetOrigin(module_name="asr_pipeline.definitions")
        origin = InProcessWorkspaceLoadTarget(InProcessCodeLocationOrigin(target))
        with (
            WorkspaceProcessContext(self.instance, origin) as workspace,
            keeping_log_open(self.instance),
        ):
            context = workspace.create_request_context()
            return shown(lambda *query: execute_dagster_graphql(context, *query).data)


@pytest.fixture
def ui(project, vendor):
    project.add_dataset(clips=3, seconds=0.2, modes=["batch"])
    project.add_stored("old", {f"c00{number}": SAID for number in range(3)}, datasets=["calls"])
    project.add_engine("dg", fake := vendor(), attempts=1, batch_concurrency=1)
    project.config["scoring"] = {"resamples": 100, "normalizers": ["fair"]}
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, ASR_PIPELINE_CONFIG=str(project.save())))
        # Drawing is tested elsewhere, and would take most of the time here.
        stack.enter_context(mock.patch("asr_pipeline.report.charts.svg", return_value=""))
        stack.enter_context(mock.patch("asr_pipeline.report.charts.stacked", return_value=""))
        ui = Ui(project, stack.enter_context(open_instance(project.study())))
        ui.fake = fake
        yield ui


def test_an_engine_that_fails_is_red_with_its_reason_and_a_retry_mends_it(project, ui):
    keys, project.keys = project.keys, {}
    project.save()
    assert not ui.launch(JobName.TRANSCRIBE, "calls", "dg").success
    seen = ui.follow()
    assert seen.not_green == {("batch_transcripts", "calls|dg"): "red"}
    [(check, reason)] = seen.failed_checks.items()
    assert (check, "calls / dg: 0 of 3" in reason) == (("batch_transcripts", "coverage"), True)
    kind, lost, why = project.one("SELECT error_class, clips_lost, reason FROM failures")
    assert (kind, lost, "DEEPGRAM_API_KEY" in why) == ("refused", 3, True)
    assert "DEEPGRAM_API_KEY" in (project.data / "report.html").read_text()
    assert dict(project.sql(WER)) == {"old": 0, "dg": None}

    project.keys = keys
    project.save()
    assert ui.launch(JobName.TRANSCRIBE, "calls", "dg").success
    seen = ui.follow()
    assert (seen.not_green, seen.failed_checks, project.sql("FROM failures")) == ({}, {}, [])


@pytest.mark.parametrize(
    ("fault", "settings", "kind", "reason"),
    [
        (Fault.BAD_KEY, {}, "authentication", "the key was refused"),
        (Fault.SERVER_ERROR, {}, "server_error", "3 clips in a row failed"),
        (Fault.HANG, {"finish_timeout_s": 0.05}, "never_finished", "3 clips in a row failed"),
        (None, {"budget_usd": 0}, "refused", "over budget_usd"),
    ],
)
def test_every_kind_of_failure_fails_the_run_and_has_a_row(
    project, ui, fault, settings, kind, reason
):
    ui.fake.faults = itertools.repeat(fault)
    project.config["engines"]["dg"] |= settings
    project.save()
    [failure] = ui.launch(JobName.TRANSCRIBE, "calls", "dg").get_step_failure_events()
    assert reason in failure.step_failure_data.user_failure_data.description
    project.build(engines=False)
    found = project.one("SELECT error_class, reason FROM failures")
    assert (found[0], reason in found[1]) == (kind, True)


def test_edits_are_followed_and_a_paid_partition_is_green_only_while_it_is_done(project, ui):
    ui.launch(JobName.TRANSCRIBE, "calls", "dg")
    assert ui.follow().not_green == {}
    project.write_manifest("calls", ["good morning"] * 3)
    assert (ui.follow().not_green, dict(project.sql(WER))) == ({}, {"old": 1, "dg": 1})

    project.config["engines"]["dg"]["model"] = "nova-2"
    project.save()
    assert ui.follow().not_green == {("batch_transcripts", "calls|dg"): "missing"}
    del project.config["engines"]["dg"]["model"]
    project.save()
    assert (ui.follow().not_green, len(ui.fake.log.jobs)) == ({}, 3)


def test_a_dataset_or_a_stored_file_that_cannot_be_read_is_red_and_names_no_id(project, ui):
    project.add_dataset("voicemail", clips=1, seconds=0.2)
    project.config["engines"]["dg"]["datasets"] = ["calls"]
    ui.reload()
    assert not {key for key in ui.shown().which("green") if "voicemail" in key[1]}
    ui.follow()
    manifest = project.folder / "voicemail/manifest.csv"
    manifest.write_text(f"id,audio,text\n{CARD},c000.wav,a\n{CARD},{CARD}.wav,b\n")
    (project.folder / "old-batch.json").write_text(f'{{"{CARD}": "a", "{CARD}": "b"}}')
    seen = ui.follow()
    assert {key for key in seen.colors if "voicemail" in key[1]} <= seen.which("red")
    assert seen.colors["batch_transcripts", "calls|old"] == "red"
    assert "voicemail" in seen.failed_checks["clips", "valid"]
    assert "This dataset has no figures" in (project.data / "report.html").read_text()
    assert project.one("SELECT engine, error_class FROM failures") == ("old", "unreadable")
    assert project.sql("SELECT DISTINCT dataset, wer FROM wer") == [("calls", None)]

    manifest.write_text("id,audio,text\nv,c000.wav,a\n")
    project.add_stored("old", {CARD: SAID} | {f"c00{number}": SAID for number in range(3)})
    assert ui.follow().not_green == {("batch_transcripts", "calls|dg"): "missing"}
    assert files_holding(CARD, project.data / "dagster") == set()


def test_no_route_makes_a_stale_figure_green(project, ui):
    ui.follow()
    (project.folder / "benchmark.toml").write_text("[datasets.calls")
    project.write_manifest("calls", ["good morning"] * 3)
    assert not ui.launch(JobName.SCORE, "calls").success
    assert not ui.tick()
    project.save()
    assert "not valid TOML" in ui.shown().failed_checks["benchmark_toml", "valid"]
    assert ui.launch(JobName.SUMMARIZE).success
    assert dict(project.sql(WER))["old"] == 1
    seen = ui.follow()
    assert (list(seen.not_green.values()), seen.failed_checks) == (["missing"], {})

    Purge(project.study(), "calls").run()
    assert not {key for key in ui.follow().which("green") if key[1]}
    assert files_holding("good morning", project.data / "results") == set()


def test_damaged_records_turn_their_figures_red(project, ui):
    ui.launch(JobName.TRANSCRIBE, "calls", "dg")
    ui.follow()
    [part] = project.data.glob("results/calls/records/dg/recorded_transcripts/*.parquet")
    part.write_bytes(part.read_bytes()[:-9])
    project.write_manifest("calls", ["good morning"] * 3)
    assert ui.tick()
    ui.launch("refresh")
    assert {("batch_transcripts", "calls|dg"), ("wer", "")} <= ui.shown().which("red")
    assert not ui.tick() or not ui.tick()  # it may try once more, but not for ever


def test_a_check_runs_without_a_partition_and_sends_nothing(project, ui):
    project.build(engines=False)
    job = ui.definitions.resolve_job_def(JobName.TRANSCRIBE)
    check = dg.AssetCheckKey(dg.AssetKey("batch_transcripts"), "coverage")
    result = job.get_subset(asset_selection=set(), asset_check_selection={check})
    [found] = result.execute_in_process().get_asset_check_evaluations()
    assert (found.passed, ui.fake.log.requests) == (True, [])


def test_the_ui_refuses_what_the_command_line_refuses(project, ui):
    project.config["engines"]["dg"]["language"] = "ja"
    project.save()
    [failure] = ui.launch(JobName.TRANSCRIBE, "calls", "dg").get_step_failure_events()
    assert "states no language" in failure.step_failure_data.user_failure_data.description
    assert not ui.fake.log.requests


def test_a_fresh_run_that_stopped_is_resumed_and_a_finished_one_is_measured_again(project, ui):
    def fresh():
        return ui.launch(
            JobName.TRANSCRIBE, "calls", "dg", run_config=run_config(fresh=True)
        ).success

    ui.fake.script, ui.fake.faults = Script(), iter([None, Fault.BAD_KEY])
    assert not fresh()
    assert (fresh(), len(ui.fake.log.jobs)) == (True, 3)
    assert (fresh(), len(ui.fake.log.jobs)) == (True, 6)
