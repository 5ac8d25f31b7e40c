"""Paired intervals for the difference between two medians, or two other quantiles."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from asr_pipeline.metrics.intervals import (
    BLOCK_CELLS,
    MIN_BOOTSTRAP_UNITS,
    MIN_UNITS,
    Estimate,
    Floats,
    Method,
    draw_counts,
    percentile_interval,
    t_interval,
)
from asr_pipeline.metrics.permutation import swap_test

Units = NDArray[np.intp]

_MILLISECOND = 0.001


def estimate_median_differences(
    pairs: Sequence[tuple[Floats, Floats, Units]],
    resamples: int = 1000,
    seed: int = 0,
    quantile: float = 0.5,
) -> list[Estimate]:
    """Each pair is two systems' values on the same clips, and each clip's unit, numbered from 0.

    The jackknife fails for a median, which leaving out one unit barely moves. So under 30 units
    this is Student's interval around the bootstrap's standard error. Another `quantile` needs
    as many units as put one beyond it, which is 20 for the 95th percentile.
    """
    known: dict[tuple[bytes, bytes], Floats] = {}
    found: dict[int, Estimate] = {}
    sizes = [int(units.max(initial=-1)) + 1 for _, _, units in pairs]

    def resampled(values: Floats, units: Units, size: int) -> Floats:
        # An engine is mostly compared with each of the others on the same clips.
        key = values.tobytes(), units.tobytes()
        if key not in known:
            order = np.argsort(values)
            blocks = draw_counts(size, resamples, seed)
            known[key] = np.hstack(
                [_quantiles(values[order], units[order], block, quantile) for block in blocks]
            )
        return known[key]

    # In order of size, so that the draws for one size are made once.
    for place in sorted(range(len(pairs)), key=sizes.__getitem__):
        (first, second, units), size = pairs[place], sizes[place]
        value = (
            float(np.quantile(first, quantile) - np.quantile(second, quantile)) if size else None
        )
        gaps = np.bincount(units, np.sign(first - second))
        lower, higher = int((gaps < 0).sum()), int((gaps > 0).sum())
        if value is None or size < max(MIN_UNITS, round(1 / (1 - quantile))):
            found[place] = Estimate(value, size, lower=lower, higher=higher)
            continue
        replicates = (resampled(first, units, size) - resampled(second, units, size))[None]
        method: Method = "bootstrap" if size >= MIN_BOOTSTRAP_UNITS else "bootstrap t"
        if method == "bootstrap":
            ends = percentile_interval(replicates)
        else:
            variance = replicates.var(1) * size / (size - 1)
            ends = t_interval(np.array([value]), np.sqrt(variance), size)
        low, high = ends[:, 0].tolist()
        near = _near(quantile, first, second, size)
        differences = np.bincount(units, near[0] - near[1]).astype(np.float64)
        # A lead among the middle values is no evidence for medians that point the other way.
        p_value = swap_test(differences) if differences.sum() * value > 0 else 1.0
        estimate = Estimate(value, size, p_value=p_value, lower=lower, higher=higher)
        found[place] = estimate.with_interval(low, high, method, _MILLISECOND)
    return [found[place] for place in range(len(pairs))]


def _near(quantile: float, first: Floats, second: Floats, units: int) -> Floats:
    """Both sides' values, clipped to the range in which another sample's quantile could fall.

    The test then asks about that quantile, and a few very slow clips can't decide it. The range
    comes from both sides together, so swapping the engines on a clip leaves it as it is.
    """
    both = np.array([first, second])
    reach = 2 * np.sqrt(quantile * (1 - quantile) / units)
    clipped: Floats = both.clip(
        *np.quantile(both, np.clip([quantile - reach, quantile + reach], 0, 1))
    )
    return clipped


def _quantiles(
    ascending: Floats, units: Units, counts: NDArray[np.uint8], quantile: float
) -> Floats:
    """The quantile of each resample, in which a value counts as often as its unit was drawn."""
    found = []
    clips = len(ascending)
    step = max(1, BLOCK_CELLS // clips)
    for start in range(0, len(counts), step):
        # One running total over all the rows lets one search find the place in each.
        running = counts[start : start + step].take(units, axis=1).cumsum(dtype=np.int32)
        ends = running[clips - 1 :: clips]
        sizes = np.diff(ends, prepend=np.int32(0))
        ranks = ends - sizes + 1 + (sizes - 1) * quantile
        around = np.array([np.floor(ranks), np.ceil(ranks)], np.int32)
        below, above = ascending[np.searchsorted(running, around) % clips]
        found.append(below + (above - below) * (ranks % 1))
    return np.hstack(found)
