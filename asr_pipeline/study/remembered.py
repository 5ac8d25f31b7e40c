"""Keeps each clip's results by their content, so that an edit costs only what it changed.

A row's result is filed under a hash of all that its function was given: the row, the arguments,
our code and the installed libraries. So nothing ever has to be marked as out of date. A file whose
checksum fails is not read.
"""

import contextlib
import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from asr_pipeline.helpers import Helpers
from asr_pipeline.scoring.batches import Batches, OnProgress, RowFunction
from asr_pipeline.store.files import digest, remove_unfinished
from asr_pipeline.store.results import version_of, write_sealed
from asr_pipeline.store.rows import take
from asr_pipeline.study.versions import code_version

_KEY = ("_key_0", "_key_1")


class RememberedBatches(Batches):
    """Reads any step's results in `folder`, and saves its own under the name `owner`, if given.

    The owner must hold the dataset's lock.
    """

    def __init__(
        self, folder: Path, owner: str | None, helpers: Helpers, progress: OnProgress
    ) -> None:
        super().__init__(helpers, progress)
        self._folder, self._owner = folder, owner
        self._used: set[Path] = set()

    def start(
        self, label: str, function: RowFunction, rows: pl.DataFrame, *arguments: Any
    ) -> Callable[[], pl.DataFrame]:
        return functools.partial(self._recalled_or_computed, label, function, rows, *arguments)

    def _recalled_or_computed(
        self, label: str, function: RowFunction, rows: pl.DataFrame, *arguments: Any
    ) -> pl.DataFrame:
        if rows.is_empty():
            return function(rows, *arguments)
        code = code_version(function.__module__), function.__qualname__, _libraries()
        version = digest(code, repr(arguments), str(rows.schema))
        keys, held = _keys(rows), self._read(version)
        new = keys.with_row_index().unique(_KEY, keep="first", maintain_order=True)
        found = [] if held is None else [held]
        if held is not None:
            new = new.join(held.select(_KEY), _KEY, "anti", maintain_order="left")
        if new.height:
            computed = super().start(label, function, take(rows, new["index"]), *arguments)()
            found.append(new.select(_KEY).hstack(computed))
        known = pl.concat(found)
        # Only the keys are joined, since a join would copy every result's lists.
        numbered = known.select(_KEY).with_row_index()
        places = keys.join(numbered, _KEY, "left", maintain_order="left")["index"]
        if self._owner:
            self._used.add(path := self._folder / f"{self._owner}.{version}.parquet")
            # Results that are not in use go, since they may quote what is now off the record.
            in_use = places.unique(maintain_order=True)
            if new.height or len(in_use) < known.height:
                write_sealed(path, take(known, in_use), version)
        return take(known.drop(_KEY), places)

    def forget_unused(self) -> None:
        """Removes what the owner saved under other settings, or with other code."""
        remove_unfinished(self._folder)
        for path in set(self._folder.glob(f"{self._owner}.*")) - self._used:
            path.unlink(missing_ok=True)

    def _read(self, version: str) -> pl.DataFrame | None:
        own = f"{self._owner}.{version}.parquet"
        for path in sorted(self._folder.glob(f"*.{version}.parquet"), key=lambda p: p.name != own):
            with contextlib.suppress(OSError, pl.exceptions.PolarsError):
                if version_of(path) == version:
                    with path.open("rb") as file:
                        return pl.read_parquet(file)
        return None


def _keys(rows: pl.DataFrame) -> pl.DataFrame:
    """A hash of 128 bits for each row."""
    return rows.select(
        pl.struct(pl.all().hash(seed), pl.all().is_null().name.suffix("?")).hash(seed).alias(name)
        for seed, name in enumerate(_KEY)
    )


@functools.cache
def _libraries() -> str:
    """Changes with the version of Python or of any installed package, which its folder names."""
    names: set[str] = set()
    for folder in sys.path:
        with contextlib.suppress(OSError):
            found = os.listdir(folder)  # noqa: PTH208 (names are quicker than paths)
            names.update(name for name in found if name.endswith(".dist-info"))
    return digest(sys.version, sorted(names))
