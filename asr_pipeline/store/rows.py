"""Picking and sorting the rows of a table that may hold hours of timed words in one cell."""

from collections.abc import Sequence

import numpy as np
import polars as pl

_MOST_SLICES = 500


def take(frame: pl.DataFrame, places: pl.Series) -> pl.DataFrame:
    """The same as `frame[places]`, which would copy every word. A few long runs are sliced."""
    wanted = places.cast(pl.Int64).to_numpy()
    runs = np.flatnonzero(np.diff(wanted, prepend=-2) != 1)
    if not 0 < len(runs) <= _MOST_SLICES:
        return frame[places]
    lengths = np.diff(runs, append=len(wanted))
    slices = map(frame.slice, wanted[runs].tolist(), lengths.tolist())
    return pl.concat(slices, rechunk=False)


def sort(frame: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """Rows with equal keys keep their order."""
    return take(frame, frame.select(pl.arg_sort_by(by, maintain_order=True)).to_series())
