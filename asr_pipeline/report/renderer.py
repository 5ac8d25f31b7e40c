"""Turns Vega-Lite into SVG in a process of its own, because a crash there is no exception.

The renderer embeds a JavaScript engine. Where that cannot reserve its address space, as under
`ulimit -v`, it kills the process that it runs in, which must not be the one that builds the tables.
This file is also the program that the other process runs, so it imports nothing of ours.
"""

import atexit
import contextlib
import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

_NO_SYSTEM_FONTS = Path(__file__).parent / "templates" / "no_system_fonts.conf"
_ID = re.compile(r' id="|="url\(#')
_BEYOND_OWN_FONT = re.compile("[^ -~\xa0-\u017f\u2013\u2014\u2018\u2019\u2212…→≤≥]")


class ChartError(ChildProcessError):
    """The process that draws charts has died."""

    def __init__(self) -> None:
        super().__init__(
            "The charts could not be drawn, because their renderer crashed. It cannot start under "
            "a limit on virtual memory (ulimit -v). The tables and the rest of the report are whole"
        )


class Renderer:
    """Starts its process with the first chart, and again with the first after a crash."""

    def __init__(self, *, system_fonts: bool) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._fonts = {} if system_fonts else {"FONTCONFIG_FILE": str(_NO_SYSTEM_FONTS)}
        self._lock = threading.RLock()
        atexit.register(self.close)

    def start(self) -> subprocess.Popen[bytes]:
        """Returns at once. The process takes a third of a second to get ready."""
        with self._lock:
            if self._process and self._process.poll() is not None:
                self.close()
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | self._fonts,
            )
            return self._process

    def svg(self, request: str) -> str:
        with self._lock:
            process = self.start()
            assert process.stdin
            assert process.stdout
            try:
                process.stdin.write(request.encode() + b"\n")
                process.stdin.flush()
                return str(json.loads(process.stdout.readline()))
            except BaseException as error:
                self.close()  # or the next chart could be given this one's reply
                if isinstance(error, OSError | ValueError):
                    raise ChartError from None
                raise

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with contextlib.suppress(BrokenPipeError), process:
                process.kill()


_LATIN, _ANY_SCRIPT = Renderer(system_fonts=False), Renderer(system_fonts=True)


def warm_up() -> None:
    """Call it well before the first chart, which then need not wait for the process to start."""
    with contextlib.suppress(OSError):  # drawing will try again
        _LATIN.start()


def render(specification: dict[str, Any]) -> str:
    """Returns the chart as SVG, or raises ChartError.

    The renderer opens a system font anew for each letter that it measures, which doubles its time.
    So the system's fonts are hidden from it wherever its own font has all the letters.
    """
    request = json.dumps(specification)
    if not _BEYOND_OWN_FONT.search(json.dumps(specification, ensure_ascii=False)):
        return _LATIN.svg(request)
    # Each process numbers its clipping paths from 1, and one page may have charts from both.
    return re.sub("<[^>]*>", lambda tag: _ID.sub(r"\g<0>any-", tag[0]), _ANY_SCRIPT.svg(request))


def _serve() -> None:
    import vl_convert

    vl_convert.vegalite_to_svg({"mark": "point"})  # loads the JavaScript
    for line in sys.stdin.buffer:
        svg = vl_convert.vegalite_to_svg(json.loads(line), allowed_base_urls=[])
        print(json.dumps(svg), flush=True)


if __name__ == "__main__":
    _serve()
