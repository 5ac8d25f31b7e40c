"""Batch takes idle cores, and gives way to streams and to other engines."""

import asyncio
import threading
import time

import pytest
from filelock import FileLock

from asr_pipeline.engines.own_models import PythonFunction
from asr_pipeline.runner import cores as machine
from asr_pipeline.runner.attempt import Attempt
from asr_pipeline.runner.cores import Cores
from asr_pipeline.runner.local import serving, turn
from asr_pipeline_tests.engines.trying import offline
from asr_pipeline_tests.own_models.test_function import calls, use


@pytest.fixture(autouse=True)
def two_idle_cores(monkeypatch):
    monkeypatch.setattr(machine, "core_count", lambda: 2)
    monkeypatch.setattr(machine, "idle_cores", lambda: 1)
    monkeypatch.setattr(machine, "free_memory_bytes", lambda: 2**40)
    monkeypatch.setattr(PythonFunction, "fills_idle_cores", True)


@pytest.fixture
def locks(tmp_path):
    return lambda name: FileLock(tmp_path / f"{name}.lock", thread_local=False)


def test_a_core_is_lent_only_while_nobody_streams_or_holds_it(locks):
    ours, theirs = Cores(locks), Cores(locks)
    with ours.reserve(1):
        with theirs.reserve(1):
            assert ours.borrow(1) is None
        with theirs.mark_stream():
            theirs.mark_stream().close()
            assert ours.borrow(1) is None
        assert ours.borrow(2) is None
        assert not theirs.any_borrowed()
        with ours.borrow(1):
            assert theirs.any_borrowed()


def test_an_engine_that_waits_gets_a_core_back_after_one_clip(locks):
    ours, got = Cores(locks), []
    waiting = threading.Thread(target=lambda: got.append(Cores(locks).reserve(1)))
    with ours.reserve(1):
        with ours.borrow(1):
            waiting.start()
            time.sleep(0.3)
            assert not got
        waiting.join()
        assert ours.borrow(1) is None


def test_a_vendors_stream_waits_for_a_loan_to_end_and_then_keeps_the_cores_free(locks):
    local = Cores(locks)

    async def attempt(engine, mode):
        async with turn(engine, mode, Attempt(1)):
            pass

    async def scenario(engine):
        with local.borrow(1):
            stream = asyncio.create_task(attempt(engine, "streaming"))
            await asyncio.sleep(0.3)
            assert not stream.done()
        await stream
        assert local.borrow(1) is None  # also between two streams
        await attempt(engine, "batch")
        local.borrow(1).close()

    with serving(offline("deepgram"), locks) as (engine, _):
        asyncio.run(scenario(engine))


# The first call ends only once another copy has taken a clip, in whichever order the clips come.
MEETING = """
def hear(path):
    note(f"{(clip := tenths(path))} {os.getpid()}")
    while open("calls.log").read().count(" ") < 2: time.sleep(0.02)
    return f"clip {clip}"
"""


def test_copies_work_side_by_side_and_no_call_is_timed_with_a_wait(project):
    use(project, MEETING, clips=3, threads=1)
    project.build()
    assert len({line.split()[1] for line in calls(project) if line != "load"}) == 2
    texts = project.sql("select text from transcripts order by clip_id")
    assert texts == [("clip 1",), ("clip 2",), ("clip 3",)]
    first, second, _ = project.sql("select elapsed_s, started_at from attempts order by started_at")
    waited_s = (second[1] - first[1]).total_seconds()  # for its copy to load
    assert second[0] < waited_s


@pytest.mark.parametrize("lacking", ["idle_cores", "free_memory_bytes"])
def test_no_copy_is_loaded_on_a_busy_or_full_machine(project, monkeypatch, lacking):
    asked = []
    monkeypatch.setattr(machine, lacking, lambda: asked.append(True) or 0)
    use(project, "def hear(path):\n time.sleep(0.2)\n return 'one'", clips=3, threads=1)
    project.build()
    assert asked
    assert calls(project) == ["load"]
    assert project.one("select count(*) from transcripts") == 3
