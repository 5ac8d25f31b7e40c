"""What happens to the real process, and what is left afterwards."""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter

import dagster as dg
import polars as pl
import pytest

from asr_pipeline.study.views import VIEWS
from asr_pipeline_tests.engines.fakes import Script, guess, lock
from asr_pipeline_tests.pipeline.processes import alive_in, kill_all, wait_until
from asr_pipeline_tests.pipeline.project import SAID, Project

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

FIGURES = (
    "SELECT engine, mode, clip_id, text FROM transcripts ORDER BY ALL",
    "SELECT * FROM clip_scores ORDER BY ALL",
    "SELECT * FROM wer ORDER BY ALL",
    "SELECT * FROM matched_wer ORDER BY ALL",
    "SELECT * FROM ranking ORDER BY ALL",
    "SELECT engine, clip_id, revisions FROM clip_timings ORDER BY ALL",
    "SELECT engine, mode, planned, completed, first_try_rate FROM reliability ORDER BY ALL",
)


def committed(project):
    """Each finished clip on disk, in Parquet or still in a journal, with its attempt's id."""
    rows = []
    records = project.data / "results" / "calls" / "records"
    for part in records.glob("*/recorded_attempts/*.parquet"):
        rows += pl.read_parquet(part.read_bytes()).to_dicts()
    for journal in records.glob("*/*.journal"):
        for line in journal.read_bytes().split(b"\n")[:-1]:
            rows += json.loads(line.partition(b"\t")[0])["recorded_attempts"]
    return {
        (r["engine"], r["mode"], r["clip_id"], r["attempt_id"])
        for r in rows
        if r["outcome"] == "ok"
    }


def set_up(project, vendor, clips):
    script = Script((guess(0.1, "good"), lock(0.2, SAID)))
    fakes = {kind: vendor(kind, script) for kind in ("deepgram", "soniox")}
    project.add_dataset(clips=clips, seconds=0.2)
    project.write_manifest("calls", [SAID + " now" * (n % 3) for n in range(clips)])
    for kind, fake in fakes.items():
        project.add_engine(kind, fake, batch_concurrency=2)
    return fakes


def test_sigkill_at_fifty_moments_loses_and_repeats_nothing(project, vendor, tmp_path):
    calm = Project(tmp_path / "calm")
    set_up(calm, vendor, clips=60)
    calm.cli("run")
    fakes = set_up(project, vendor, clips=60)
    chance, finished, during_writes = random.Random(0), set(), 0

    def requests():
        return sum(len(fake.log.requests) for fake in fakes.values())

    def writing():
        return any((project.data / "results").rglob("*.unfinished"))

    def pause(process, share):
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(chance.uniform(0, share * run_s))

    kills, run_s = 0, 5
    for turn in range(300):
        if kills >= 50 and during_writes >= 3:  # on a busy machine, a kill more often misses one
            break
        # Most of a run is start-up, so two kills in three wait for traffic or for a write.
        if turn >= 10:
            project.config["scoring"] = {"seed": turn}
        for leftover in project.data.rglob("*.unfinished"):
            leftover.unlink()
        before, began = requests(), time.monotonic()
        process = project.start("run", start_new_session=True)
        if kills < 50 and turn % 3 == 0:
            pause(process, 0.8)
        elif kills < 50 and turn % 3 == 1:
            wait_until(lambda: requests() > before or writing() or process.poll() is not None)  # noqa: B023
            pause(process, 0.6)
        else:
            pause(process, 1)
            wait_until(lambda: writing() or process.poll() is not None)  # noqa: B023
        # A run that has ended by itself counts as no kill, and shows how long one takes.
        if process.poll() is None:
            kills += 1
        elif turn >= 10:
            run_s = time.monotonic() - began
        kill_all(process)
        during_writes += writing()
        assert finished <= (finished := committed(project)), turn
        if (project.data / "results.duckdb").exists():
            project.sql("; ".join(f"SELECT count(*) FROM {view.name}" for view in VIEWS))

    del project.config["scoring"]
    project.cli("run")
    assert kills >= 50 and during_writes >= 3
    with project.dagster() as instance:  # a run left open would block its engine in the UI's queue
        assert not instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))
    assert finished <= committed(project)
    assert set(Counter(row[:3] for row in committed(project)).values()) == {1}
    for query in FIGURES:
        assert project.sql(query) == calm.sql(query), query


@pytest.mark.parametrize(
    ("how", "stop"),
    [
        ("ctrl-c", lambda process: os.killpg(process.pid, signal.SIGINT)),
        ("terminate", lambda process: process.terminate()),
        ("kill the parent alone", lambda process: process.kill()),
    ],
)
def test_stopping_closes_the_streams_and_leaves_no_process(project, vendor, how, stop):
    fake = vendor("assemblyai")
    project.add_dataset(clips=2, seconds=1, modes=["streaming"])
    project.write_audio("calls", 1, seconds=120, seed=1)
    project.add_engine("aai", fake)
    project.config["engines"]["sphinx"] = {"kind": "pocketsphinx"}
    process = project.start(
        "run",
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),  # as `&` in a script does
    )
    try:
        wait_until(lambda: len(fake.log.sessions) == 2 and fake.log.sessions[1].audio_s > 5)
        stop(process)
        wait_until(lambda: not alive_in(process.pid), seconds=60, every_s=0.1)  # half the clip
        _, stderr = process.communicate()
    finally:
        kill_all(process)
    assert "Traceback" not in stderr
    assert process.returncode == (-9 if "kill" in how else 130)
    wait_until(lambda: fake.log.sessions[1].closed_t)
    assert fake.log.sessions[1].ended
    project.build(engines=False)
    outcomes = "SELECT outcome FROM attempts WHERE engine = 'aai' ORDER BY clip_id"
    assert project.sql(outcomes) == [("ok",), ("cancelled",)]


def test_two_runs_at_once_send_each_clip_once(project, vendor):
    fake = vendor()
    project.add_dataset(clips=6)
    project.add_engine("dg", fake)
    runs = [project.start("run") for _ in range(2)]
    for run in runs:
        project.finish(run)
    assert (len(fake.log.sessions), len(fake.log.jobs)) == (6, 6)
    assert project.one("SELECT sum(completed) FROM reliability") == 12


@contextlib.contextmanager
def small_disk(folder):
    folder.mkdir()
    mounted = subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder], check=False
    )
    if mounted.returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill_at_the_fourth_stream(path):
    """As a fake's faults, so that the stream waits until the disk is full."""
    yield from [None] * 3
    with contextlib.suppress(OSError), path.open("wb", 0) as file:
        while True:
            file.write(bytes(4096))


def test_a_full_or_read_only_disk_stops_the_run_and_loses_nothing(project, vendor):
    fake = vendor("deepgram", Script(), fill_at_the_fourth_stream(project.data / "ballast"))
    project.add_dataset(clips=12, modes=["streaming"])
    project.add_engine("dg", fake)
    with small_disk(project.data):
        stderr = project.cli("run", code=1).stderr
        assert "No space left" in stderr or "disk is full" in stderr
        finished, sent = committed(project), len(fake.log.sessions)
        assert 3 <= len(finished) >= sent - 1
        assert sent < 12

        (project.data / "ballast").unlink()
        subprocess.run(["mount", "-o", "remount,ro", project.data], check=True)
        assert "Read-only" in project.cli("run", code=1).stderr
        assert len(fake.log.sessions) == sent

        subprocess.run(["mount", "-o", "remount,rw", project.data], check=True)
        project.cli("run")
        assert finished < committed(project)
        assert len(fake.log.sessions) == sent + 12 - len(finished)
