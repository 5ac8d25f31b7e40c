"""Helper processes give the results and errors that this process would, and never outlive it."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from functools import partial

import psutil
import pytest

from asr_pipeline import helpers
from asr_pipeline.helpers import Helpers
from asr_pipeline.study import progress
from asr_pipeline.study.progress import Progress, once_slow


def job(number, parent, marker, in_helper=lambda: None):
    """In the parent it waits until a helper has begun a job, so that both take part."""
    if os.getpid() == parent:
        deadline = time.monotonic() + 120
        while not marker.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
    else:
        marker.write_text(str(os.getpid()))
        print("a library's noise")
        in_helper()
    return number, os.getpid()


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    monkeypatch.setattr(helpers, "_START_AFTER_S", 0)
    return lambda *more: [partial(job, n, os.getpid(), tmp_path / "pid", *more) for n in range(6)]


def test_results_come_in_order_and_the_helper_ends(jobs):
    done = []
    with Helpers(1) as pool:
        numbers, pids = zip(*pool.run(jobs(), done.append), strict=True)
    assert list(numbers) == sorted(done) == list(range(6))
    [helper] = set(pids) - {os.getpid()}
    assert not psutil.pid_exists(helper)


def test_the_job_of_a_helper_that_dies_is_done_here(jobs):
    with Helpers(1) as pool:
        assert pool.run(jobs(partial(os._exit, 1))) == [(n, os.getpid()) for n in range(6)]


def test_a_jobs_error_is_raised_as_it_is(jobs):
    with Helpers(1) as pool, pytest.raises(ValueError, match="invalid literal"):
        pool.run([jobs()[0], jobs()[1], partial(int, "x")])


def test_started_jobs_go_on_while_others_are_run(jobs, tmp_path):
    with Helpers(1) as pool:
        pool.expect(job)
        first = pool.start(jobs()[:1])
        # Each of these waits here until a helper has begun a job, and it takes the earlier first.
        second = pool.run(jobs()[1:])
        assert first(None) == [(0, int((tmp_path / "pid").read_text()))]
    assert [number for number, _ in second] == [1, 2, 3, 4, 5]


def test_the_jobs_are_done_here_if_no_helper_can_start(monkeypatch):
    monkeypatch.setattr(sys, "executable", "")
    with Helpers(1) as pool:
        pool.expect(int)
        assert pool.run([partial(int, "1"), partial(int, "2")]) == [1, 2]


def test_a_helper_does_not_finish_its_job_for_a_killed_parent(tmp_path):
    marker = tmp_path / "pid"
    work = f"import os, time; open({str(marker)!r}, 'w').write(str(os.getpid())); time.sleep(600)"
    script = (
        "import functools, time; from asr_pipeline.helpers import Helpers; pool = Helpers(1); "
        f"pool.expect(int); pool.start([functools.partial(exec, {work!r}, {{}})]); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as parent:
        deadline = time.monotonic() + 120
        while not (marker.exists() and marker.read_text()) and time.monotonic() < deadline:
            time.sleep(0.01)
        parent.kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        helper = psutil.Process(int(marker.read_text()))
        while helper.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_only_a_slow_step_shows_progress(monkeypatch):
    seen, shown = [], threading.Event()

    def report(news):
        seen.append(news)
        shown.set()

    monkeypatch.setattr(progress, "_SLOW_S", 600)
    with once_slow(report, "quick") as update:
        update("part", 1, 4)
    monkeypatch.setattr(progress, "_SLOW_S", 0)
    with once_slow(report, "slow") as update:
        shown.wait(120)
        update("part", 1, 4)
    assert seen == [
        Progress("slow", 0, 1, "working"),
        Progress("slow / part", 25, 100),
        Progress("slow", 1, 1, "done"),
    ]
