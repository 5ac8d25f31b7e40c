"""Files that are either whole or absent, whenever the process dies."""

import contextlib
import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_UNFINISHED = ".unfinished"


def digest(*parts: object) -> str:
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@contextlib.contextmanager
def replacing(path: Path, *, sync: bool = True) -> Iterator[Path]:
    """Yields a temporary path, which becomes `path` once it is written and on disk.

    Without `sync`, a power cut may leave the file damaged, so its reader must be able to tell.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{_tag(path)}{uuid.uuid4().hex}{_UNFINISHED}")
    try:
        yield temporary
        if sync:
            sync_file(temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _tag(path: Path) -> str:
    return digest(path.name)[:8]


def sync_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Makes new names survive a power cut. Windows can't open a folder, and needs no such step."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_json(path: Path, value: object) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(value), encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    """For notes that can be made again: a file that is missing or damaged reads as empty."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def unfinished(folder: Path) -> list[Path]:
    return sorted(folder.glob(f".*{_UNFINISHED}"))


def remove_unfinished(folder: Path) -> None:
    """Clears what a killed process left. The caller holds the lock that writers here take."""
    for path in unfinished(folder):
        path.unlink(missing_ok=True)


def remove_drafts_of(path: Path) -> None:
    """Does what `remove_unfinished` does for one file, whose neighbors have other writers."""
    for draft in path.parent.glob(f".{_tag(path)}*{_UNFINISHED}"):
        draft.unlink(missing_ok=True)
