"""The two sides of a pair as lists of words, and the runs of errors between them."""

from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import accumulate
from operator import sub
from typing import NamedTuple

from asr_pipeline.text.aloud.reader import Facts
from asr_pipeline.text.edits import edits_between
from asr_pipeline.text.steps import OPTIONAL

# The start and end in the reference, and the start and end in the transcript.
Span = tuple[int, int, int, int]
Words = tuple[str, ...]

# A run of errors with more words on either side holds a passage that the other side lacks.
_PASSAGE_WORDS = 24
# Unrelated texts agree in single words, but in fewer than one of this many.
_WORDS_PER_ACCIDENT = 4
# A form can reach this far into such a run from its ends, or from a number within it.
_REACH = 4
# If all but one of this many words in a row could be parts of a form, they may well be one.
_FORM_WORDS = 12
# Stands before each word of a folded passage.
_FOLD = "\x02"


class Side(NamedTuple):
    """One text's scored `words`. `full` has each together with the optional ones before it."""

    words: list[str]
    full: list[str]

    @classmethod
    def of(cls, prepared: str, normalized: str) -> "Side":
        words = normalized.split()
        if OPTIONAL not in prepared:
            return cls(words, words)
        return cls(words, prepared.replace(OPTIONAL + " ", OPTIONAL).split())

    def optional(self, start: int, end: int) -> list[str]:
        """The optional words in and beside this range."""
        near = self.full[start - 1 if start else 0 : end + 2]
        if OPTIONAL not in "".join(near):
            return []
        return [word for text in near for word in text.split(OPTIONAL)[:-1] if word]

    def stretch(self, start: int, end: int) -> Words:
        after = self.full[end][: self.full[end].rfind(OPTIONAL) + 1] if end < len(self.full) else ""
        return (*self.full[start:end], after)

    def folded(self, ranges: list[range]) -> "Side":
        """This side with each of these ranges as one word."""
        words, full = self.words.copy(), self.full.copy()
        for part in reversed(ranges):
            place = slice(part.start, part.stop)
            words[place] = full[place] = [_FOLD + _FOLD.join(words[place])]
        return Side(words, full)


def unfolded(text: str) -> str:
    return " ".join(text.replace(_FOLD, " ").split()) if _FOLD in text else text


def aligned(
    said: Side, written: Side, facts: Callable[[str], Facts]
) -> tuple[Side, Side, list[Span]]:
    """Both sides, and the runs of words that the alignment does not find equal.

    Suppose that an engine drops a hundred words, or gives them to another speaker. Nothing on the
    other side can be those words in another form, so they are folded into one, which is quick to
    search past. `unfolded` brings them back.
    """
    errors = _errors(said.words, written.words)
    said_folds: list[range] = []
    written_folds: list[range] = []
    for first, last in reversed(list(_disagreements(errors))):
        (start, _, to, _), (_, end, _, to_end) = errors[first], errors[last]
        lost, heard = (
            list(map(facts, said.words[start:end])),
            list(map(facts, written.words[to:to_end])),
        )
        if not (_has_long_form(lost) or _has_long_form(heard)):
            said_folds[:0] = _passages(lost, heard, start)
            written_folds[:0] = _passages(heard, lost, to)
            errors[first : last + 1] = [(start, end, to, to_end)]
    if not (said_folds or written_folds):
        return said, written, errors
    ours, theirs = _once_folded(said_folds), _once_folded(written_folds)
    errors = [
        (ours(start), ours(end), theirs(to), theirs(to_end)) for start, end, to, to_end in errors
    ]
    return said.folded(said_folds), written.folded(written_folds), errors


def _errors(said: list[str], written: list[str]) -> list[Span]:
    spans, at, to = [], 0, 0
    for start, target, size in edits_between(said, written).as_matching_blocks():
        if start > at or target > to:
            spans.append((at, start, to, target))
        at, to = start + size, target + size
    return spans


def _disagreements(errors: list[Span]) -> Iterator[tuple[int, int]]:
    """The first and last run of each long stretch in which only a few single words are equal."""
    first = 0
    for last, (_, end, _, to_end) in enumerate(errors):
        if last + 1 < len(errors) and errors[last + 1][0] == end + 1:
            continue
        words = max(end - errors[first][0], to_end - errors[first][2])
        if words > _PASSAGE_WORDS and words > _WORDS_PER_ACCIDENT * (last + 1 - first):
            yield first, last
        first = last + 1


def _has_long_form(words: list[Facts]) -> bool:
    """Whether numbers or letters crowd anywhere, as they do in an address that is spelled out."""
    counts = [0, *accumulate(word.in_forms or bool(word.value) for word in words)]
    if max(map(sub, counts[_FORM_WORDS:], counts), default=0) >= _FORM_WORDS - 1:
        return True
    # A few words such as "of the" could be parts of forms too, but a few numerals surely are.
    is_long = len(words) > 2 * _REACH or sum(word.numeral for word in words) > 1
    return is_long and 2 * counts[-1] >= len(words)


def _once_folded(folds: list[range]) -> Callable[[int], int]:
    """Gives the new place of a word that is in none of these folds."""
    ends, saved = [part.stop for part in folds], [0, *accumulate(len(part) - 1 for part in folds)]
    return lambda at: at - saved[bisect(ends, at)]


def _passages(words: list[Facts], facing: list[Facts], offset: int) -> list[range]:
    """The ranges of ordinary speech in words that start at `offset` and hardly agree with `facing`.

    A number stays out of them if the other side has one at about the same place.
    """
    others, scale = _numbers(facing), len(facing) / max(len(words), 1)
    numbers = (
        at
        for at in (_numbers(words) if others else ())
        if bisect(others, at * scale - 2 * _REACH) < bisect(others, at * scale + 2 * _REACH)
    )
    passages, start = [], _REACH
    for at in (*numbers, len(words)):
        end = at - _REACH
        if end - start > 1:
            passages.append(range(offset + start, offset + end))
        start = at + 1 + _REACH
    return passages


def _numbers(words: list[Facts]) -> list[int]:
    return [at for at, word in enumerate(words) if word.numeral or word.value]
