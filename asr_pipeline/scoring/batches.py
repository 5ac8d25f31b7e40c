"""Work in which each row's result depends on that row alone, so that rows can be shared out."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from asr_pipeline.helpers import Helpers

RowFunction = Callable[..., pl.DataFrame]
"""Takes rows and further arguments, and returns one row for each, in the same order."""
OnProgress = Callable[[str, float, float], None]
"""Takes what is being done, how much of it is done, and how much there is."""

# Each call of a normalizer has a fixed cost, and a large batch needs much memory.
_FEWEST_BYTES, _MOST_BYTES = 700_000, 6_000_000
_ROW_BYTES = 40
# Rows of less are quick for their size, since many of their texts come twice.
_LONG_ROW_BYTES = 2000


class Batches:
    """Without `helpers`, all the work is done in this process."""

    def __init__(self, helpers: Helpers | None = None, progress: OnProgress | None = None) -> None:
        self._helpers, self._progress = helpers or Helpers(0), progress

    def apply(
        self, label: str, function: RowFunction, rows: pl.DataFrame, *arguments: Any
    ) -> pl.DataFrame:
        """The same as `function(rows, *arguments)`, which must read nothing but what it is given.

        Keep the rows of a clip together, since equal texts in one batch share their work.
        """
        return self.start(label, function, rows, *arguments)()

    def start(
        self, label: str, function: RowFunction, rows: pl.DataFrame, *arguments: Any
    ) -> Callable[[], pl.DataFrame]:
        """Sets the helpers to work as `apply` does. Call what it returns for the result."""
        sizes = _as_text(rows).select(pl.sum_horizontal(pl.col(pl.String).str.len_bytes(), 0))
        ends = np.cumsum(sizes.to_series().to_numpy() + _ROW_BYTES, dtype=np.int64)
        ranges = list(_ranges(ends, self._helpers.count + 1))
        done = 0

        def on_done(index: int) -> None:
            nonlocal done
            done += ranges[index][2]
            if self._progress:
                self._progress(label, done, int(ends[-1]))

        def result() -> pl.DataFrame:
            if self._progress:
                self._progress(label, 0, int(ends[-1]))
            return pl.concat(finish(on_done))

        if not ranges:
            return partial(function, rows, *arguments)
        jobs = [partial(function, rows[start:end], *arguments) for start, end, _ in ranges]
        finish = self._helpers.start(jobs)
        return result


def _as_text(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with JSON in place of their lists."""
    nested = (name for name, dtype in rows.schema.items() if dtype.is_nested())
    return rows.with_columns(pl.struct(name).struct.json_encode() for name in nested)


def _ranges(ends: np.ndarray, cores: int) -> Iterator[tuple[int, int, int]]:
    """Each batch's first row, end and size. They shrink, so that all cores finish together."""
    start = taken = 0
    while start < len(ends):
        left = int(ends[-1]) - taken
        fewest = _FEWEST_BYTES if left > _LONG_ROW_BYTES * (len(ends) - start) else _MOST_BYTES
        wanted = min(max(left // (2 * cores - 1), fewest), _MOST_BYTES)
        wanted = left if 2 * left < 3 * wanted else wanted
        end = min(int(np.searchsorted(ends, taken + wanted)) + 1, len(ends))
        yield start, end, int(ends[end - 1]) - taken
        start, taken = end, int(ends[end - 1])
