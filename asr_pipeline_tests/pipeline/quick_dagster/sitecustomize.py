"""Spares Dagster's own processes some waiting and some work, and leaves every other one alone.

Python imports this as it starts if the folder is on PYTHONPATH, where `processes.quick_dagster`
puts it. The tests of the installed package and of the schedule run Dagster without it.
"""

import gc
import os
import sys

_ARGUMENTS = set(sys.orig_argv)
_DAGSTER = {"dagster", "dagster._daemon", "dagster_webserver"}
_RUNS = {"--multiprocessing-fork", "asr_pipeline.orchestration.cluster.run_process"}

if _ARGUMENTS & (_DAGSTER | _RUNS):
    gc.set_threshold(100_000, 20, 100)  # scanning what is imported takes a tenth of a start

if "dagster._daemon" in _ARGUMENTS:
    from dagster._daemon import controller

    # How long a backfill waits for each of its steps. It is 30, and Dagster has no setting for it.
    controller.DEFAULT_DAEMON_INTERVAL_SECONDS = 5

if {"dagster", "grpc"} <= _ARGUMENTS and "ASR_PIPELINE_TEST_FORK_RUNS" in os.environ:
    import multiprocessing

    # Each run still has a process of its own, but is spared importing the libraries again.
    _forking = multiprocessing.get_context("forkserver")
    _forking.set_forkserver_preload(
        ["asr_pipeline.definitions", "dagster._cli", "dagster._grpc.server", "altair", "duckdb"]
    )
    multiprocessing.get_context = lambda method=None: _forking
