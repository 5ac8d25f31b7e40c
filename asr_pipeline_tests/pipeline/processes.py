"""Watching the real process and all that it starts."""

import contextlib
import os
import re
import signal
import socket
import threading
import time
from pathlib import Path

import httpx

# Only there to end a test that hangs, so far above what the busiest machine needs.
PATIENCE_S = 600


def quick_dagster():
    """The variables with which Dagster's processes load quick_dagster/sitecustomize.py."""
    folders = [str(Path(__file__).with_name("quick_dagster")), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, folders))}


def answers(url):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, seconds=PATIENCE_S, every_s=0.002):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(every_s)


def alive_in(session):
    """The processes of a session, as /proc lists them, without the zombies."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, _, its_session, *_ = path.read_text().rpartition(")")[2].split()
            if int(its_session) == session and state != "Z":
                found.append(path.parent.name)
    return found


@contextlib.contextmanager
def peak_memory(process):
    """Yields the most bytes that each process of its session has held, by pid."""
    peaks, done = {}, threading.Event()

    def watch():
        while not done.wait(0.1):
            for pid in alive_in(process.pid):
                with contextlib.suppress(OSError):
                    status = Path(f"/proc/{pid}/status").read_text()
                    for kb in re.findall(r"VmHWM:\s*(\d+)", status):
                        peaks[pid] = 1024 * int(kb)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


def kill_all(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    wait_until(lambda: not alive_in(process.pid))
