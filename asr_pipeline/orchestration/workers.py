"""Live engines side by side, each in a process of its own, so that none delays another's clock.

The variants of one engine share a process, and take turns in it. Whatever is the same for all
engines is done once, by the parent: it reads the datasets, and finds where to cut long clips.
"""

import contextlib
import functools
import multiprocessing
import pickle
import signal
import sys
import threading
import uuid
from collections.abc import Mapping
from itertools import product
from multiprocessing import forkserver
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple

from asr_pipeline.audio.cutting import Piece
from asr_pipeline.datasets.cache import identity
from asr_pipeline.errors import InputError, describe_os_error
from asr_pipeline.runner.job import Cutting, cut_here
from asr_pipeline.runner.memory import release_memory
from asr_pipeline.signals import stop_on_signals
from asr_pipeline.store.files import digest
from asr_pipeline.study.outcome import Outcome
from asr_pipeline.study.progress import Progress
from asr_pipeline.study.study import Study
from asr_pipeline.values import AudioSpan
from asr_pipeline.variants import section_of

_GRACE_S = 8


class _Finished(NamedTuple):
    pair: tuple[str, str]
    outcomes: list[Outcome]


class _ToCut(NamedTuple):
    span: AudioSpan
    duration_s: float
    cutting: Cutting


def worker_context() -> Any:
    """On Linux this starts the process that workers are forked from, and does not wait for it."""
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["asr_pipeline.orchestration.preload"])
    forkserver.ensure_running()
    return context


def run_engines(study: Study, datasets_of: Mapping[str, list[str]], *, fresh: bool) -> list[str]:
    """Fills in `study.outcomes`, and returns what went wrong other than at an engine."""
    context = worker_context()
    workers, pipes, errors = {}, [], []
    # Not its path: the file may have been edited since it was checked and asked for.
    config = pickle.dumps(study.config)
    read = frozenset(filter(study.has_read, study.config.datasets))
    cut = functools.cache(_cut_for_workers)
    try:
        for section in dict.fromkeys(map(section_of, datasets_of)):
            its_own = {e: each for e, each in datasets_of.items() if section_of(e) == section}
            (ours, theirs), (asked, asking) = context.Pipe(), context.Pipe()
            arguments = (theirs, asking, config, read, its_own, fresh)
            workers[section] = context.Process(target=_work, args=arguments)
            workers[section].start()
            theirs.close()
            asking.close()
            pipes += [ours, asked]
        release_memory()
        while pipes:
            for pipe in wait(pipes):
                assert isinstance(pipe, Connection)
                try:
                    message = pipe.recv()
                except (EOFError, ConnectionError):
                    pipes.remove(pipe)
                    continue
                if isinstance(message, Progress):
                    study.report(message)
                elif isinstance(message, _ToCut):
                    with contextlib.suppress(OSError):
                        pipe.send(cut(message, digest(identity(str(message.span.path)))))
                elif isinstance(message, _Finished):
                    study.outcomes[message.pair] = message.outcomes
                else:
                    errors.append(message)
    finally:
        for pipe in pipes:
            pipe.close()
        for worker in filter(lambda worker: worker.pid, workers.values()):
            worker.join(_GRACE_S)
            worker.kill()
            worker.join()
    unheard = [e for e, ds in datasets_of.items() if any((d, e) not in study.outcomes for d in ds)]
    return errors or [f"{engine}: its process died; run again to go on" for engine in unheard]


def _cut_for_workers(clip: _ToCut, file_state: str) -> list[Piece] | None:
    """After a failure the worker tries for itself, so that the error is its engine's."""
    with contextlib.suppress(Exception):
        return cut_here(*clip)
    return None


def _cut_by_parent(
    asking: Connection, lock: threading.Lock, span: AudioSpan, duration_s: float, cutting: Cutting
) -> list[Piece]:
    clip, pieces = _ToCut(span, duration_s, cutting), None
    with lock, contextlib.suppress(EOFError, OSError):
        asking.send(clip)
        pieces = asking.recv()
    return pieces or cut_here(*clip)


def _work(
    pipe: Connection,
    asking: Connection,
    config: bytes,
    read: frozenset[str],
    datasets_of: dict[str, list[str]],
    fresh: bool,
) -> None:
    from asr_pipeline.orchestration.assets.engines import run_config
    from asr_pipeline.orchestration.assets.graph import JobName
    from asr_pipeline.orchestration.instance import open_instance
    from asr_pipeline.orchestration.launcher import Launcher
    from asr_pipeline.study.steps import Builder
    from asr_pipeline.study.transcribe import open_measurements

    def send(message: object) -> None:
        with contextlib.suppress(OSError):
            pipe.send(message)

    def stop_with_parent() -> None:
        wait([pipe])  # the parent never writes, so this is the pipe closing
        signal.raise_signal(signal.SIGINT)

    stop_on_signals()
    try:
        threading.Thread(target=stop_with_parent, daemon=True).start()
        cut = functools.partial(_cut_by_parent, asking, threading.Lock())
        study = Study(pickle.loads(config), send, read_elsewhere=read, cut=cut)
        launcher = Launcher(Builder(study), open_instance(study))
        request = uuid.uuid4().hex
        opened = {
            (dataset, engine)
            for engine, datasets in (datasets_of.items() if fresh else ())
            for dataset in open_measurements(study, datasets, engine, request, resume=False)
        }
        # Dataset by dataset, so that the variants that are compared are measured close in time.
        pairs = product(study.config.datasets, datasets_of)
        for pair in ((d, engine) for d, engine in pairs if d in datasets_of[engine]):
            # Where none was opened, the run is refused, and records why.
            options = run_config(fresh=fresh and pair not in opened)
            failure = launcher.launch(JobName.TRANSCRIBE, pair, options)
            if pair in study.outcomes:
                send(_Finished(pair, study.outcomes[pair]))
            else:
                send(f"{' / '.join(pair)}: {failure}")
    except KeyboardInterrupt:
        pass
    except (OSError, InputError) as error:
        send(describe_os_error(error) if isinstance(error, OSError) else str(error))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
