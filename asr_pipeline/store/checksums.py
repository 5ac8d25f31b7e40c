"""Notices a file of results that has changed since it was written, even by one bit.

A derived file carries its checksum inside itself, so that the two are replaced together. Records
have theirs in a file beside them, which also shows when a part has gone missing.
"""

import functools
import hashlib
import mmap
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

_Fact = TypeVar("_Fact")
_MARK = b"asr-pipeline-crc32:"
_DIGITS = 8
# A file that is to be sealed holds this text, whose zeros `seal` fills in.
BLANK_SEAL = _MARK.decode() + "0" * _DIGITS


def once_per_write(examine: Callable[[Path], _Fact]) -> Callable[[Path], _Fact]:
    """A run asks about the same file many times, and reads it again only if it was written to."""

    @functools.lru_cache(maxsize=10_000)
    def last_seen(path: Path) -> list[Any]:
        return [None]

    @functools.wraps(examine)
    def examined(path: Path) -> _Fact:
        stat, kept = path.stat(), last_seen(path)
        identity = stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
        if not (seen := kept[0]) or seen[0] != identity:
            kept[0] = seen = identity, examine(path)
        return cast(_Fact, seen[1])

    return examined


def seal(path: Path) -> None:
    """Writes the checksum of the rest of the file into its last `BLANK_SEAL`."""
    with path.open("rb+") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            at = content.rfind(_MARK) + len(_MARK)
            checksum = _checksum_around(content, at)
        file.seek(at)
        file.write(checksum)


@once_per_write
def seal_holds(path: Path) -> bool | None:
    """Whether the file is as it was when it was sealed. None means that it has no seal."""
    if not path.stat().st_size:
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if (found := content.rfind(_MARK)) < 0:
            return None
        at = found + len(_MARK)
        return content[at : at + _DIGITS] == _checksum_around(content, at)


def _checksum_around(content: mmap.mmap, at: int) -> bytes:
    with memoryview(content) as view:
        return b"%08x" % zlib.crc32(view[at + _DIGITS :], zlib.crc32(view[:at]))


@once_per_write
def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
