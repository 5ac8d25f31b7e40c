import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# Idle threads of these libraries spin, on the cores that other tests are using.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# With the default, scanning everything that has been imported takes a tenth of the time.
gc.set_threshold(100_000, 20, 100)

# These take minutes, so they start first. Each spends much of that time waiting.
LONGEST = ("test_cluster.py", "test_daemon.py", "test_faults.py", "test_ui.py")


def pytest_xdist_auto_num_workers(config):
    """The whole suite runs in parallel, and tests that are named run in this process.

    Many tests wait for audio to play, so two workers keep one core busy.
    """
    if config.args_source is pytest.Config.ArgsSource.ARGS:
        return 0
    return min(2 * (os.cpu_count() or 1), 8)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Workers take whole files in this order, so that only short ones are left for the end."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: (item.path.name not in LONGEST, item.path not in slow))


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real recordings and published results; the test skips without it."""
    folder = os.environ.get("ASR_PIPELINE_TEST_DATA")
    if not folder:
        pytest.skip("ASR_PIPELINE_TEST_DATA is not set")
    return Path(folder).resolve()
