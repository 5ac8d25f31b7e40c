"""Aligns two texts, and finds the stretches of one that may stand for a term of the other."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import ratio

from asr_pipeline.metrics.key_terms.matching import Term
from asr_pipeline.metrics.key_terms.units import Units

# A run of equal units: its start in the source, its start in the target, and its length.
Run = tuple[int, int, int]

# Alignments of equal cost put a word a little earlier or later among the errors around it.
_SLACK = 3
# A term is also tried with this many of its neighbors, as "Q3 2019" is said as one run of words.
_NEIGHBORS = 2
_LONGEST_GAP = 6
_LIKENESS = 60
_PIECE_UNITS, _ANCHOR_UNITS = 1000, 8


def equal_runs(source: str, target: str) -> list[Run]:
    """Aligns a long pair piece by piece, each up to its last long run, to keep the time linear."""
    runs: list[Run] = []
    at, to, size = 0, 0, _PIECE_UNITS
    while True:
        steps = Levenshtein.editops(source[at : at + size], target[to : to + size])
        found = [(at + a, to + b, length) for a, b, length in steps.as_matching_blocks() if length]
        if at + size >= len(source) and to + size >= len(target):
            return runs + found
        while found and found[-1][2] < _ANCHOR_UNITS:
            found.pop()
        # Where little agrees, one side may have skipped more than a piece.
        if (
            4 * sum(length for _, _, length in found) < min(steps.src_len, steps.dest_len)
            or not found
        ):
            size *= 2
            continue
        runs += found
        at, to, size = found[-1][0] + found[-1][2], found[-1][1] + found[-1][2], _PIECE_UNITS


class Places:
    def __init__(self, source: Units, target: Units, runs: list[Run]) -> None:
        self._source, self._target = source, target
        self._runs = [(0, 0, 0), *runs, (len(source.keys), len(target.keys), 0)]
        self._starts = [run[0] for run in self._runs]
        self._ends = [run[0] + run[2] for run in self._runs]

    def _from_left(self, start: int) -> tuple[int, int]:
        """Where the target is after the last equal unit before `start`, and how far that is."""
        at, to, size = self._runs[max(bisect_left(self._starts, start) - 1, 0)]
        used = min(size, start - at)
        return to + used, start - at - used

    def _from_right(self, end: int) -> tuple[int, int]:
        at, to, _ = self._runs[min(bisect_right(self._ends, end), len(self._runs) - 1)]
        return to + max(end - at, 0), max(at - end, 0)

    def _gap(self, term: Term) -> tuple[int, int, int, int, int, int]:
        first = bisect_right(self._source.ends, term.start)
        last = max(bisect_left(self._source.starts, term.end), first)
        return first, last, *self._from_left(first), *self._from_right(last)

    def counterpart(self, term: Term) -> str | None:
        """What most likely stands for the term, or None if that is the very same characters."""
        source, target = self._source, self._target
        first, last, low, lead, high, trail = self._gap(term)
        if lead or trail or high - low != last - first:
            start, end = _share(low, high, lead, trail, last - first)
            wholes = list(filter(target.is_whole, range(start, end)))
            if len(wholes) == 1 and last - first == 1 and source.is_whole(first):
                start, end = wholes[0], wholes[0] + 1
            low, high = start, end
        written = target.stretch(low, high)
        return None if written == source.stretch(first, last) else written

    def further_pairs(self, term: Term) -> set[tuple[str, str]]:
        """Other stretches of both sides. The term was heard if any pair is the same speech."""
        source, target = self._source, self._target
        first, last, low, lead, high, trail = self._gap(term)
        said, in_units = source.text[term.start : term.end], source.stretch(first, last)
        size, pairs = last - first, set()
        if max(lead + size + trail, high - low) <= _LONGEST_GAP:
            pairs.add((source.stretch(first - lead, last + trail), target.stretch(low, high)))
        is_number = any(map(source.is_whole, range(first, last)))
        for start, end in _spans(low, high, lead, trail, size + 2 + len(said) // 8):
            written = target.stretch(start, end)
            # Two spellings that are far apart are the same speech only if they hold a number.
            has_number = target.is_whole(start) or target.is_whole(end - 1)
            if (is_number and has_number) or ratio(said.lower(), written.lower()) >= _LIKENESS:
                pairs |= {(said, written), (in_units, written)}
            if has_number and end - start == 1:
                pairs.update(
                    (source.stretch(first - left, last + right), written)
                    for left in range(min(lead, _NEIGHBORS) + 1)
                    for right in range(min(trail, _NEIGHBORS) + 1)
                    if written.count(" ") >= left + right or left + right == 1
                )
        return pairs


def _spans(low: int, high: int, lead: int, trail: int, longest: int) -> Iterator[tuple[int, int]]:
    """The ranges between two equal runs that lie about as far from one of them as the term does."""
    for start in range(max(low + lead - _SLACK, low), min(low + lead + _SLACK + 1, high)):
        yield from ((start, end) for end in range(start + 1, min(start + longest, high) + 1))
    for end in range(max(high - trail - _SLACK, low + 1), min(high - trail + _SLACK, high) + 1):
        for start in range(max(end - longest, low), end):
            if abs(start - low - lead) > _SLACK:
                yield start, end


def _share(low: int, high: int, lead: int, trail: int, size: int) -> tuple[int, int]:
    """The target's units in place of a term. In a long stretch of errors, that is its share."""
    if lead + trail <= _SLACK:
        return low, min(high, low + lead + trail + 2 * size + _SLACK)
    scale = (high - low) / (lead + size + trail)
    return low + int(lead * scale), high - int(trail * scale)
