import subprocess
import sys

import pytest

from asr_pipeline_tests.pipeline.project import REPOSITORY

pytest.importorskip("psutil")
pytest.importorskip("cpuinfo")

from benchmarks.clocks import Timed, best_of
from benchmarks.tables import faster, within


@pytest.mark.parametrize(
    ("compare", "target", "equal", "verdict"),
    [
        (faster, 4, True, "met"),
        (faster, 5, True, "**missed**"),
        (faster, 2, False, "**results differ**"),
        (faster, None, True, ""),
        (within, 0.25, True, "met"),
        (within, 0.2, True, "**missed**"),
    ],
)
def test_a_target_is_met_only_with_equal_results(compare, target, equal, verdict):
    assert compare("work", Timed(1), "peer", Timed(4), target, equal).verdict == verdict


def test_the_sides_take_turns_and_each_keeps_its_best():
    times = iter([3, 10, 2, 20, 4, 30])
    ours, theirs = best_of(3, lambda: Timed(next(times)), lambda: Timed(next(times)))
    assert (ours.wall_s, theirs.wall_s) == (2, 10)


@pytest.mark.slow
@pytest.mark.usefixtures("shared_data")
def test_the_command_finds_the_same_results_as_the_peers():
    for module in ("jiwer", "meeteval", "agwer", "werx"):
        pytest.importorskip(module)
    command = [sys.executable, "-m", "benchmarks", "scoring", "cpwer", "--repeats", "1"]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("× as fast") == 8
