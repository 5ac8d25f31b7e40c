"""Aligns two sequences: exactly where errors are counted, and quickly where they are only found."""

from collections.abc import Hashable, Sequence

from rapidfuzz.distance import Editops, Levenshtein

# A run of equal items: its start in the source, its start in the target, and its length.
Run = tuple[int, int, int]

# Told to expect this distance, rapidfuzz searches a band that it doubles until the result is
# exact. On hours of speech that is several times faster than the full matrix.
DISTANCE_HINT = 256
_PIECE_ITEMS, _ANCHOR_ITEMS = 1000, 8


def edits_between(said: Sequence[Hashable], written: Sequence[Hashable]) -> Editops:
    """The fewest edits. Few transcripts have more than one word in six wrong."""
    return Levenshtein.editops(said, written, score_hint=max(DISTANCE_HINT, len(said) // 6))


def equal_runs(source: Sequence[Hashable], target: Sequence[Hashable]) -> list[Run]:
    """Aligns a long pair piece by piece, each up to its last long run, to keep the time linear."""
    runs: list[Run] = []
    at, to, size = 0, 0, _PIECE_ITEMS
    while True:
        steps = Levenshtein.editops(source[at : at + size], target[to : to + size])
        found = [(at + b.a, to + b.b, b.size) for b in steps.as_matching_blocks()[:-1]]
        if at + size >= len(source) and to + size >= len(target):
            return runs + found
        while found and found[-1][2] < _ANCHOR_ITEMS:
            found.pop()
        # Where little agrees, one side may have skipped more than a piece.
        if (
            4 * sum(length for _, _, length in found) < min(steps.src_len, steps.dest_len)
            or not found
        ):
            size *= 2
            continue
        runs += found
        at, to, size = found[-1][0] + found[-1][2], found[-1][1] + found[-1][2], _PIECE_ITEMS
