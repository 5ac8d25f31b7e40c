"""Runs independent jobs on every core: in this process, and in helper processes beside it.

The standard pools would import the user's script again, or outlive a parent that is killed. A
helper ends with its parent. If one fails in any way, this process does that job itself, so a job's
errors are raised just as they would be without helpers.
"""

import contextlib
import gc
import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import polars as pl

_Result = TypeVar("_Result")
Job = Callable[[], Any]
# Work that ends sooner is not worth the start of a process.
_START_AFTER_S = 0.5
# Each helper holds about 0.2 GB.
_MOST_HELPERS = 15
_WATCH_EVERY_S = 0.1


def usable_cores() -> int:
    """Polars counts within a container's limit, and obeys POLARS_MAX_THREADS."""
    return min(pl.thread_pool_size(), _MOST_HELPERS + 1)


class _Helper:
    def __init__(self) -> None:
        paths = os.pathsep.join(str(Path(path).absolute()) for path in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": paths, "POLARS_MAX_THREADS": "1"},
        )
        self.lock = threading.Lock()

    def run(self, job: Callable[[], _Result]) -> _Result:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        pickle.dump(job, requests)
        requests.flush()
        result: _Result = pickle.load(replies)
        return result

    def kill(self) -> None:
        self._process.kill()
        with self.lock, contextlib.suppress(OSError), self._process:
            pass


class Helpers:
    """A context within which `run` may use `count` more processes. They start when needed."""

    def __init__(self, count: int | None = None) -> None:
        self.count = usable_cores() - 1 if count is None else count
        self._started: dict[int, _Helper] = {}
        self._lock, self._closed = threading.Lock(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._closed = True
        for helper in self._started.values():
            helper.kill()

    def run(
        self, jobs: Sequence[Callable[[], _Result]], on_done: Callable[[int], None] | None = None
    ) -> list[_Result]:
        """Each job's result, in order. Jobs must pickle, and should come largest first.

        `on_done` is given the index of each job that has ended, in the calling thread.
        """
        return self.start(jobs)(on_done)

    def start(
        self, jobs: Sequence[Callable[[], _Result]], most: int = _MOST_HELPERS
    ) -> Callable[[Callable[[int], None] | None], list[_Result]]:
        """The first half of `run`: the helpers begin, while this process does something else.

        It returns the second half, which takes `on_done` and does the jobs that are left.
        No more than `most` helpers take part.
        """
        board = _Board(jobs)
        # A lone job is worth no new process.
        useful = max(len(jobs) - 1, min(len(jobs), len(self._started)))
        for number in range(min(self.count, useful, most)):
            threading.Thread(target=self._lend, args=(number, board), daemon=True).start()
        return board.results_of_all

    def expect(self, function: Callable[..., object]) -> None:
        """Starts a helper at once, so that it is ready when there are jobs for this function."""
        if self.count:
            with contextlib.suppress(OSError):
                self._helper(0)
                self.start([_Import(function)])

    def _helper(self, number: int) -> _Helper:
        with self._lock:
            if self._closed:
                raise RuntimeError("The helpers have been closed.")
            return self._started.get(number) or self._started.setdefault(number, _Helper())

    def _lend(self, number: int, board: "_Board") -> None:
        if number not in self._started and (board.over.wait(_START_AFTER_S) or not board.waiting):
            return
        index = None
        try:
            helper = self._helper(number)
            with helper.lock:
                # It takes a job only once it is ready, so that nobody waits for it to start.
                if board.waiting:
                    helper.run(_Import(board.jobs[0]))
                while (index := board.take()) is not None:
                    board.finish(index, helper.run(board.jobs[index]))
        except Exception:
            board.give_back(index)


class _Import:
    """A job that does nothing but load the code of another."""

    def __init__(self, job: Callable[..., object]) -> None:
        self._code = getattr(job, "func", job), *filter(callable, getattr(job, "args", ()))

    def __call__(self) -> None:
        pass


class _Board:
    """The jobs of one call: which still wait, and the results of those that are done."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.jobs, self.waiting = jobs, deque(range(len(jobs)))
        self.results: dict[int, Any] = {}
        self.over, self._changed = threading.Event(), threading.Condition()
        self._failed: list[int] = []

    def results_of_all(self, on_done: Callable[[int], None] | None) -> list[Any]:
        """Does jobs in this thread until none is left, and waits for those of the helpers."""
        told: set[int] = set()
        try:
            while len(told) < len(self.jobs):
                if (index := self.take(unless_more_done_than=len(told))) is not None:
                    self.finish(index, self.jobs[index]())
                for index in self.results.copy().keys() - told:
                    told.add(index)
                    if on_done:
                        on_done(index)
        finally:
            self.over.set()
        return [self.results[index] for index in range(len(self.jobs))]

    def take(self, unless_more_done_than: int | None = None) -> int | None:
        """The next job. The caller of `run` passes its count of results, and so waits for news."""
        with self._changed:
            if (known := unless_more_done_than) is not None:
                self._changed.wait_for(
                    lambda: self.waiting or self._failed or len(self.results) > known
                )
                if self._failed:
                    return self._failed.pop()
            return self.waiting.popleft() if self.waiting and not self.over.is_set() else None

    def finish(self, index: int, result: object) -> None:
        with self._changed:
            self.results[index] = result
            self._changed.notify()

    def give_back(self, index: int | None) -> None:
        with self._changed:
            self._failed += [] if index is None else [index]
            self._changed.notify()


def _end_with(parent: int) -> None:
    """A job can take long and write files, so it must not go on until it meets the closed pipe."""
    while os.getppid() == parent:
        time.sleep(_WATCH_EVERY_S)
    os._exit(1)


def _serve() -> None:
    gc.set_threshold(1_000_000, 20, 100)
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    # Whatever a library prints must not get among the replies.
    with os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)
        while True:
            pickle.dump(pickle.load(sys.stdin.buffer)(), replies)
            replies.flush()


if __name__ == "__main__":
    _serve()
