"""95% intervals for rates and for paired differences between rates.

A unit is what gets resampled: a clip, or all the clips of a speaker or recording. Give units in
the order of their sorted ids, which the seeded draws refer to. Pass everything in one call:
all counts over the same number of units share one matrix of draws.

The draws decide only the intervals. A verdict comes from the test in `permutation`.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from asr_pipeline.metrics.permutation import swap_test

Floats = NDArray[np.float64]
Method = Literal["bootstrap", "jackknife", "bootstrap t", "no variation", "estimated"]
Verdict = Literal["worse", "better", "tie", "too few"]

ALPHA = 0.05
MIN_UNITS = 5
MIN_BOOTSTRAP_UNITS = 30
MIN_EXACT_UNITS = 100
BLOCK_CELLS = 1 << 20
# Small blocks reuse their memory, which is nearly twice as fast as asking the system for more.
_BLOCK_DRAWS = 32
# Draws of up to this many blocks are kept, since rates and their differences share them.
_KEPT_BLOCKS = 4
# A true gap is found four times in five at (1.96 + 0.84) / 1.96 times the interval's half-width.
_POWER = 1.43
# A gap under this is the rounding of floats, and no evidence for either side.
_ROUNDING = 1e-12


class Counts(NamedTuple):
    """A rate's two parts, unit by unit: errors and reference words, or hits and terms."""

    part: Floats
    whole: Floats

    @property
    def rate(self) -> float | None:
        whole = self.whole.sum()
        return float(self.part.sum() / whole) if whole else None

    def pooled(self, clusters: NDArray[np.intp]) -> "Counts":
        """Adds the counts up by cluster, given each unit's cluster as a number from 0."""
        return Counts(*(np.bincount(clusters, side).astype(np.float64) for side in self))


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure, with its interval if it has five units. `value` is None without reference words."""

    value: float | None
    units: int
    low: float | None = None
    high: float | None = None
    method: Method | None = None
    # For a difference: its two-sided p, and the units on which the first side is lower or higher.
    p_value: float | None = None
    lower: int = 0
    higher: int = 0

    @property
    def approximate(self) -> bool | None:
        return None if self.method is None else self.units < MIN_EXACT_UNITS

    def verdict(self, p_holm: float | None = None) -> Verdict:
        """Judges the first side of a difference, where less is better.

        Give Holm's adjusted p-value where this comparison is one of several.
        """
        if self.value is None or self.p_value is None:
            return "too few"
        if (p_holm or self.p_value) > ALPHA or abs(self.value) < _ROUNDING:
            return "tie"
        return "worse" if self.value > 0 else "better"

    def borderline(self, p_holm: float | None = None) -> bool | None:
        """Whether the test is a close call, or the interval alone would suggest another verdict."""
        if self.low is None or self.high is None or self.p_value is None:
            return None
        if ALPHA / 2 < (p_holm or self.p_value) <= 2 * ALPHA:
            return True
        if self.low > _ROUNDING or self.high < -_ROUNDING:
            return self.verdict() == "tie"
        return self.verdict(p_holm) != "tie"

    @property
    def resolvable(self) -> float | None:
        """The smallest true gap that such a sample would show; None if its units never vary."""
        if self.low is None or self.high is None or self.method == "no variation":
            return None
        return _POWER * (self.high - self.low) / 2

    def with_interval(self, low: float, high: float, method: Method, least: float) -> "Estimate":
        """Adds the interval. Where all the units agree it has no width, and a bound replaces it.

        Five clips that agree don't show that all clips would: up to 52% of the rest could differ
        (Clopper and Pearson's bound). Those are taken to go as far the other way, and to differ
        by no less than `least`, which is one error in each unit, or a millisecond.
        """
        if self.value is not None and high - low < _ROUNDING:
            unseen = 1 - (ALPHA / 2) ** (1 / self.units)
            margin = unseen * max(2 * abs(self.value), least)
            low, high, method = self.value - margin, self.value + margin, "no variation"
        return replace(self, low=low, high=high, method=method)

    def reversed(self) -> "Estimate":
        """The same difference, with its sides swapped."""
        value, low, high = (
            None if x is None else 0.0 - x for x in (self.value, self.high, self.low)
        )
        return replace(self, value=value, low=low, high=high, lower=self.higher, higher=self.lower)


def estimate_rates(rates: Sequence[Counts], resamples: int = 1000, seed: int = 0) -> list[Estimate]:
    """Returns each rate with its interval."""
    return _estimate([(counts,) for counts in rates], resamples, seed)


def estimate_differences(
    pairs: Sequence[tuple[Counts, Counts]], resamples: int = 1000, seed: int = 0
) -> list[Estimate]:
    """First rate minus second, over the same units and with the same draws for both."""
    return _estimate(pairs, resamples, seed)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p-values. A comparison without a p-value is no part of the family."""
    tested = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for done, (p, place) in enumerate(tested):
        adjusted[place] = highest = min(1.0, max(highest, p * (len(tested) - done)))
    return adjusted


def draw_counts(units: int, draws: int, seed: int) -> Iterator[NDArray[np.uint8]]:
    """How often each resample of `default_rng(seed).integers(0, n, (draws, n))` has each unit.

    The rows come in blocks, so that memory does not grow with the number of units.
    """
    if units * draws <= BLOCK_CELLS:
        return iter([_kept_block(units, draws, seed)])
    if units * draws <= _KEPT_BLOCKS * BLOCK_CELLS:
        return iter(np.vsplit(_kept_block(units, draws, seed), range(0, draws, _BLOCK_DRAWS)[1:]))
    return _blocks(units, draws, seed)


@lru_cache(maxsize=8)
def _kept_block(units: int, draws: int, seed: int) -> NDArray[np.uint8]:
    return np.vstack(list(_blocks(units, draws, seed)))


def _blocks(units: int, draws: int, seed: int) -> Iterator[NDArray[np.uint8]]:
    generator = np.random.default_rng(seed)
    step = min(max(1, BLOCK_CELLS // units), _BLOCK_DRAWS)
    for done in range(0, draws, step):
        drawn = generator.integers(0, units, (min(step, draws - done), units))
        # Row by row, the counters stay in the processor's cache. The chance that a unit is drawn
        # more often than a byte can count is under one in 10^500.
        counts = np.empty(drawn.shape, np.uint8)
        for row, chosen in zip(counts, drawn, strict=True):
            row[:] = np.bincount(chosen, minlength=units)
        yield counts


_thread_pools = cache(ThreadpoolController)


def _resampled_sums(rows: Floats, draws: int, seed: int) -> Floats:
    # After each product BLAS's threads spin for longer than it took, on cores that pace streams.
    with _thread_pools().limit(limits=1, user_api="blas"):
        return np.hstack([rows @ block.T for block in draw_counts(rows.shape[1], draws, seed)])


def percentile_interval(replicates: Floats) -> Floats:
    """The low ends and the high ends, from one row of resampled values for each statistic.

    NaN marks a resample without words.
    """
    percentile = np.nanpercentile if np.isnan(replicates).any() else np.percentile
    ends: Floats = percentile(replicates, [2.5, 97.5], axis=1)
    return ends


def t_interval(values: Floats, standard_error: Floats, units: int) -> Floats:
    """The low ends and the high ends of Student's interval around each value."""
    from scipy.special import stdtrit

    margin = stdtrit(units - 1, 1 - ALPHA / 2) * standard_error
    return np.array([values - margin, values + margin])


def _estimate(problems: Sequence[tuple[Counts, ...]], resamples: int, seed: int) -> list[Estimate]:
    by_units: defaultdict[int, list[int]] = defaultdict(list)
    for place, sides in enumerate(problems):
        by_units[len(sides[0].part)].append(place)
    found: dict[int, Estimate] = {}
    for places in by_units.values():
        alike = _estimate_alike([problems[place] for place in places], resamples, seed)
        found.update(zip(places, alike, strict=True))
    return [found[place] for place in range(len(problems))]


def _estimate_alike(
    problems: Sequence[tuple[Counts, ...]], resamples: int, seed: int
) -> Iterator[Estimate]:
    """Estimates single rates, or differences, that all have the same number of units."""
    systems = {id(counts): counts for sides in problems for counts in sides}
    row_of = {key: row for row, key in enumerate(systems)}
    rows = np.array([[row_of[id(counts)] for counts in sides] for sides in problems])
    stacked = np.array([*zip(*systems.values(), strict=True)], np.float64)
    part, whole = stacked
    units, paired = part.shape[1], rows.shape[1] == 2

    def statistic(parts: Floats, wholes: Floats, chosen: NDArray[np.intp]) -> Floats:
        rates = np.divide(parts, wholes, out=np.full(parts.shape, np.nan), where=wholes > 0)
        first: Floats = rates[chosen[:, 0]]
        return first - rates[chosen[:, 1]] if paired else first

    values = statistic(part.sum(1), whole.sum(1), rows)
    enough = (np.count_nonzero(whole, axis=1) >= MIN_UNITS)[rows].all(1)
    method: Method = "bootstrap" if units >= MIN_BOOTSTRAP_UNITS else "jackknife"
    intervals: Iterator[list[float]] = iter(())
    if enough.any():
        if method == "bootstrap":
            sums = _resampled_sums(stacked.reshape(-1, units), resamples, seed)
            replicates = statistic(sums[: len(part)], sums[len(part) :], rows[enough])
            ends = percentile_interval(replicates)
        else:
            left_out = stacked.sum(2, keepdims=True) - stacked
            variance = (units - 1) * statistic(left_out[0], left_out[1], rows[enough]).var(1)
            ends = t_interval(values[enough], np.sqrt(variance), units)
        intervals = iter(ends.T.tolist())

    for sides, value, tested in zip(rows.tolist(), values.tolist(), enough, strict=True):
        estimate = Estimate(None if np.isnan(value) else value, units)
        if paired:
            gaps = _gaps(part[sides], whole[sides])
            p_value = swap_test(_excess(part[sides], whole[sides])) if tested else None
            lower, higher = int(np.count_nonzero(gaps < 0)), int(np.count_nonzero(gaps > 0))
            estimate = replace(estimate, p_value=p_value, lower=lower, higher=higher)
        if tested:
            low, high = next(intervals)
            estimate = estimate.with_interval(
                low, high, method, units / whole[sides[0]].sum().item()
            )
            if not paired and (estimate.low or 0) < 0:
                estimate = replace(estimate, low=0.0)
        yield estimate


def _excess(parts: Floats, wholes: Floats) -> Floats:
    """The first side's extra errors on each unit, less what any extra words of its own explain."""
    excess: Floats = parts[0] - parts[1] - parts.sum() / wholes.sum() * (wholes[0] - wholes[1])
    return excess


def _gaps(parts: Floats, wholes: Floats) -> Floats:
    """Returns numbers with the sign of each unit's gap in rate, or in errors if it has no words."""
    wholes = np.maximum(wholes, 1)
    gaps: Floats = parts[0] * wholes[1] - parts[1] * wholes[0]
    return gaps
