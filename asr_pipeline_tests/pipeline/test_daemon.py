"""Seeded edits, failures and cancellations under `asr-pipeline ui`, with Dagster's own daemon."""

import itertools
import random
import shutil
import sys
import time

import httpx
import pytest
from polars.testing import assert_frame_equal

from asr_pipeline.orchestration.assets.engines import run_config
from asr_pipeline.study.steps import STEPS, Builder
from asr_pipeline_tests.engines.fakes import Fault
from asr_pipeline_tests.pipeline.processes import (
    answers,
    free_port,
    kill_all,
    quick_dagster,
    wait_until,
)
from asr_pipeline_tests.pipeline.project import SAID, Project
from asr_pipeline_tests.pipeline.shown import shown
from asr_pipeline_tests.pipeline.test_walk import CLOCKED, TEXTS, Listener, figures

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

REPOSITORY = {
    "repositoryLocationName": "asr_pipeline.definitions",
    "repositoryName": "__repository__",
}
TICKS = """query($sensor: SensorSelector!) { sensorOrError(sensorSelector: $sensor) {
  ... on Sensor { sensorState { ticks(limit: 2) { timestamp status skipReason } } } } }"""
AT_REST = ("Everything is up to date", "Nothing has changed", "not valid TOML")
PARTITION_SET = "transcribe_partition_set"
OF_TRIES = {"attempts", "failures", "reliability", "cost", "charges"}
PAID = ("batch_transcripts", "calls|dg")


class Ui:
    """The real UI, driven through the GraphQL API that its buttons use."""

    def __init__(self, project, port):
        self.project, self.origin = project, f"http://127.0.0.1:{port}"
        wait_until(lambda: answers(f"{self.origin}/server_info"), every_s=0.5)
        self.instance = project.dagster()

    def ask(self, query, variables):
        body = {"query": query, "variables": variables}
        reply = httpx.post(f"{self.origin}/graphql", json=body, timeout=300, trust_env=False).json()
        assert "errors" not in reply, reply
        return reply["data"]

    def launch(self, job, **part):
        tags = {f"dagster/partition/{name}": value for name, value in part.items()}
        tags |= {"dagster/partition": "|".join(part.values())} if part else {}
        run = {
            "selector": REPOSITORY | {"jobName": job},
            "executionMetadata": {"tags": [{"key": k, "value": v} for k, v in tags.items()]},
        }
        query = """mutation($run: ExecutionParams!) { launchRun(executionParams: $run) {
          ... on LaunchRunSuccess { run { id } } } }"""
        return self.ask(query, {"run": run})["launchRun"]["run"]["id"]

    def at_rest(self):
        """Waits until the sensor has looked, since the last run ended, and found nothing to do."""
        since = time.time()

        def rests():
            records = self.instance.get_run_records()
            if not all(record.dagster_run.is_finished for record in records):
                return False
            ended = max([since, *(record.end_time or 0 for record in records)])
            sensor = REPOSITORY | {"sensorName": "refresh_figures"}
            ticks = self.ask(TICKS, {"sensor": sensor})["sensorOrError"]["sensorState"]["ticks"]
            assert not any("refresh failed" in (tick["skipReason"] or "") for tick in ticks)
            return any(
                tick["timestamp"] > ended and words in (tick["skipReason"] or "")
                for tick in ticks
                for words in AT_REST
            )

        wait_until(rests, every_s=1)
        return shown(self.ask)


@pytest.fixture
def fake():
    with Listener() as fake:
        yield fake


@pytest.fixture
def start_ui(project, tmp_path):
    started = []
    project.variables = quick_dagster() | {"ASR_PIPELINE_TEST_FORK_RUNS": "1"}

    def start():
        options = {"stdout": log, "stderr": log, "start_new_session": True}
        started.append(project.start("ui", "--port", str(port := free_port()), **options))
        return Ui(project, port)

    with (tmp_path / "ui.log").open("w") as log:
        yield start
        for process in started:
            kill_all(process)


class User:
    """Knows which color the paid partition must have, and whether the dataset can be read."""

    def __init__(self, project, fake, seed):
        self.project, self.fake, self.random = project, fake, random.Random(seed)
        project.add_dataset(clips=3, seconds=0.2, modes=["batch"], terms={"names": "terms.txt"})
        project.add_engine("dg", fake, attempts=1, batch_concurrency=1, finish_timeout_s=3600)
        project.config["scoring"] = {"resamples": 100, "normalizers": ["fair"]}
        self.keyterms = (f"term{number}" for number in itertools.count())
        self.paid, self.readable = "green", True
        self.edit_stored_file()
        self.edit_terms()

    def texts(self):
        return self.random.choices([text for text in TEXTS if text], k=3)

    def edit_references(self):
        self.project.write_manifest("calls", self.texts())
        self.readable = True

    def edit_stored_file(self):
        self.project.add_stored("old", {f"c00{n}": text for n, text in enumerate(self.texts())})

    def edit_terms(self):
        (self.project.folder / "terms.txt").write_text(self.random.choice(SAID.split()))

    def edit_scoring(self):
        self.project.config["datasets"]["calls"]["normalizer"] = "whisper"
        self.project.config["scoring"]["seed"] = self.random.randrange(9)
        self.project.save()

    def change_the_engine(self, ui):
        self.project.config["engines"]["dg"]["keyterms"] = [next(self.keyterms)]
        self.project.save()
        self.paid = "missing" if self.paid == "green" else self.paid

    def fail_the_engine(self, ui):
        self.change_the_engine(ui)
        fault = self.random.choice([Fault.BAD_KEY, Fault.SERVER_ERROR])
        self.fake.faults = itertools.chain([None], itertools.repeat(fault))
        ui.launch("transcribe", dataset="calls", engine="dg")
        self.paid = "red"

    def cancel_the_engine(self, ui):
        self.change_the_engine(ui)
        self.fake.faults, hung = iter([None, None, Fault.HANG]), self.fake.log.faults.count
        before = hung(Fault.HANG)
        run = ui.launch("transcribe", dataset="calls", engine="dg")
        wait_until(lambda: hung(Fault.HANG) > before, every_s=0.1)
        ui.ask("mutation($id: String!) { terminateRun(runId: $id) { __typename } }", {"id": run})

    def finish_the_engine(self, ui):
        self.fake.faults = iter(())
        ui.launch("transcribe", dataset="calls", engine="dg")
        self.paid = "green"

    def break_the_dataset(self, ui):
        (self.project.folder / "calls/manifest.csv").write_text("id,audio,text\nc,gone.wav,a\n")
        self.readable = False

    def save_half_a_config(self, ui):
        (self.project.folder / "benchmark.toml").write_text("[datasets.calls")
        self.edit_references()
        ui.launch("score_clips", dataset="calls")
        assert ("benchmark_toml", "valid") in ui.at_rest().failed_checks
        self.project.save()


def new_project(project, number, *, with_records):
    """The user's files in another folder. An engine that is not finished brings its records."""
    new = Project(project.folder.with_name(f"new{number}"))
    new.config, new.keys = project.config, project.keys
    ignore = shutil.ignore_patterns("data")
    shutil.copytree(project.folder, new.folder, ignore=ignore, dirs_exist_ok=True)
    for kept in ("results/calls/records", "results/calls/cache/stops") if with_records else ():
        if (project.data / kept).exists():
            shutil.copytree(project.data / kept, new.data / kept)
    if with_records:
        Builder(new.study(), steps=STEPS[:-1]).build_all()
        return new.study()
    return new.build()


def check(user, seen, number):
    project, engines = user.project, ("batch_transcripts", "streaming_transcripts")
    if not user.readable:
        assert not {key for key in seen.which("green") if key[1]}
        assert ("clips", "valid") in seen.failed_checks
        assert "This dataset has no figures" in (project.data / "report.html").read_text()
    else:
        assert seen.colors[PAID] == user.paid
        assert set(seen.not_green) <= {PAID}
        assert {asset for asset, _ in seen.failed_checks} <= set(engines)
    # A new project has had no failed or cancelled tries, and so has paid less.
    finished = user.readable and user.paid == "green"
    left_out = CLOCKED | OF_TRIES if finished else CLOCKED
    found = figures(project.study(), left_out)
    expected = figures(new_project(project, number, with_records=not finished), left_out)
    for name in expected:
        assert_frame_equal(found[name], expected[name])


def test_after_any_history_green_is_what_a_new_project_gives(project, fake, start_ui):
    user = User(project, fake, seed=0)
    project.cli("run")
    user.edit_scoring()  # before the UI has ever been open
    ui = start_ui()
    check(user, ui.at_rest(), 0)
    events = [user.fail_the_engine, user.cancel_the_engine, user.change_the_engine]
    events += [user.break_the_dataset, user.save_half_a_config]
    edits = [user.edit_references, user.edit_stored_file, user.edit_terms]
    for number, event in enumerate(user.random.sample(events, len(events)), 1):
        user.random.choice(edits)()
        event(ui)
        check(user, ui.at_rest(), number)
        if event == user.cancel_the_engine:
            assert project.one("SELECT completed FROM reliability WHERE engine = 'dg'") == 2
        if not user.readable:
            user.edit_references()
            check(user, ui.at_rest(), "mended")
    user.finish_the_engine(ui)
    check(user, seen := ui.at_rest(), "last")
    assert (seen.not_green, seen.failed_checks) == ({}, {})


@pytest.mark.parametrize("again", ["executed", "launched"])
def test_a_fresh_backfill_that_was_cancelled_is_resumed(project, fake, start_ui, again):
    for name in ("calls", "voicemail"):
        project.add_dataset(name, clips=2, seconds=0.2, modes=["batch"])
    project.add_engine("dg", fake, batch_concurrency=1, finish_timeout_s=3600)
    project.build()
    ui = start_ui()

    def backfill():
        wanted = {
            "selector": {"repositorySelector": REPOSITORY, "partitionSetName": PARTITION_SET},
            "partitionNames": ["calls|dg", "voicemail|dg"],
            "runConfigData": run_config(fresh=True),
        }
        query = """mutation($wanted: LaunchBackfillParams!) { launchPartitionBackfill(
          backfillParams: $wanted) { ... on LaunchBackfillSuccess { backfillId } } }"""
        return ui.ask(query, {"wanted": wanted})["launchPartitionBackfill"]["backfillId"]

    def wait_for(name, status):
        wait_until(lambda: ui.instance.get_backfill(name).status.value == status, every_s=0.5)

    fake.faults = iter([None, Fault.HANG])
    first = backfill()
    wait_until(lambda: Fault.HANG in fake.log.faults, every_s=0.1)
    cancel = "mutation($id: String!) { cancelPartitionBackfill(backfillId: $id) { __typename } }"
    ui.ask(cancel, {"id": first})
    wait_for(first, "CANCELED")
    if again == "executed":
        query = """mutation($id: String!) { reexecutePartitionBackfill(reexecutionParams: {
          parentRunId: $id, strategy: ALL_STEPS }) {
          ... on LaunchBackfillSuccess { backfillId } } }"""
        second = ui.ask(query, {"id": first})["reexecutePartitionBackfill"]["backfillId"]
    else:
        second = backfill()
    wait_for(second, "COMPLETED_SUCCESS")
    assert ui.at_rest().not_green == {}
    counts = "SELECT dataset, count(*), count(DISTINCT measurement_id) FROM recorded_transcripts"
    assert project.sql(f"{counts} GROUP BY ALL ORDER BY ALL") == [
        ("calls", 4, 2),
        ("voicemail", 4, 2),
    ]
