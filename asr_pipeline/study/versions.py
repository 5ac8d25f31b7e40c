"""Versions: short hashes by which a step knows that it has nothing to do."""

import functools
import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from asr_pipeline.config import Config
from asr_pipeline.store.checksums import sha256
from asr_pipeline.store.files import digest

# A dataset's settings that apply to its tables once they are read. Any other changes what is read.
AFTER_READING = {
    *("modes", "keyterms", "speaker_labels", "tail_silence_s", "chunk_ms", "wire"),
    *("normalizer", "terms", "synthetic"),
}

_SOURCES = Path(__file__).parents[2]
# Parsing the modules would take half a second at every command.
_IMPORT = re.compile(rb"(?:from|import) (asr_pipeline[\w.]*)(?: import (\([^)]*\)|.*))?")


@functools.cache
def code_version(module: str) -> str:
    """Changes with the module, and with any of our code or data files that it can reach."""
    return digest(sorted(map(_file_version, code_files(module))))


@functools.cache
def _file_version(path: Path) -> tuple[str, str]:
    return path.name, sha256(path)


def code_files(module: str) -> set[Path]:
    """The module's file, and all that it imports from this package, however indirectly."""
    found: set[Path] = set()
    waiting = list(_module_file(module))
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _used_by(path) if path.suffix == ".py" else ()
    return found


@functools.cache
def _module_file(module: str) -> tuple[Path, ...]:
    """No file means that the name is no module's, but that of a function or the like."""
    path = _SOURCES.joinpath(*module.split("."))
    return tuple(filter(Path.is_file, (path / "__init__.py", path.with_suffix(".py"))))


@functools.cache
def _used_by(path: Path) -> list[Path]:
    source = path.read_bytes()
    used: list[Path] = []
    for module, names in _IMPORT.findall(source):
        # The top package only offers `score` to Python programs.
        files = () if module == b"asr_pipeline" else _module_file(module.decode())
        if not files or files[0].name == "__init__.py":
            for name in re.findall(rb"\w+", names):
                files += _module_file(f"{module.decode()}.{name.decode()}")
        used += files
    if path.parent.name != "study" and (b"importlib.resources" in source or b"__file__" in source):
        package = _SOURCES.joinpath(*path.relative_to(_SOURCES).parts[:2])
        used += [f for f in package.rglob("*.*") if f.suffix not in (".py", ".pyc") and f.is_file()]
    return used


def files_version(paths: Iterable[Path]) -> str:
    """Changes with the names and the bytes of files, and of all the files in folders."""
    hashes = []
    for path in paths:
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        # Subfolders count, since they become part of a transcript's id.
        depth = len(path.parts) - (not path.is_dir())
        hashes.append([(file.parts[depth:], sha256(file)) for file in files if file.is_file()])
    return digest(hashes)


def portable(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Paths as the config in `folder` gives them, so that moving the project changes no version."""
    return {
        name: Path(os.path.relpath(value, folder)).as_posix()
        if isinstance(value, Path) and value.is_relative_to(folder)
        else value
        for name, value in values.items()
    }


def reading_version(config: Config, dataset: str) -> str:
    """Changes with the settings that decide which clips a dataset has, and what they say."""
    own = config.datasets[dataset]
    settings = own.model_dump(exclude=AFTER_READING, exclude_unset=True)
    if own.parent:
        settings["condition"] = portable(settings["condition"], config.path.parent)
        settings["parent"] = own.parent, reading_version(config, own.parent)
    return digest(portable(settings, config.path.parent))


def frame_version(frame: pl.DataFrame) -> str:
    rows = frame.select(pl.struct(pl.all()).struct.json_encode().hash()).to_series()
    return digest(frame.columns, hashlib.sha256(rows.to_numpy().tobytes()).hexdigest())
