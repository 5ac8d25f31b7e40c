"""Aligns the words of two texts, for counting errors and for forgiving them alike."""

from collections.abc import Hashable, Sequence

from rapidfuzz.distance import Editops, Levenshtein

# Told to expect this distance, rapidfuzz searches a band that it doubles until the result is
# exact. On hours of speech that is several times faster than the full matrix.
DISTANCE_HINT = 256


def edits_between(said: Sequence[Hashable], written: Sequence[Hashable]) -> Editops:
    """The fewest edits. Few transcripts have more than one word in six wrong."""
    return Levenshtein.editops(said, written, score_hint=max(DISTANCE_HINT, len(said) // 6))
