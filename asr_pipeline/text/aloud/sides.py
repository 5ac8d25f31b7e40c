"""The two sides of a pair as lists of words, and the runs of errors between them."""

from bisect import bisect
from collections.abc import Callable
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
    errors: list[Span] = []
    said_folds: list[range] = []
    written_folds: list[range] = []
    # Where the last run of equal words ended, and how many words the folds so far have taken.
    at = to = said_lost = written_lost = 0
    # The same place for the last run that was no accident, with the number of errors before it.
    sure_at = sure_to = sure_errors = 0
    for start, target, size in edits_between(said.words, written.words).as_matching_blocks():
        if start > at or target > to:
            errors.append(
                (at - said_lost, start - said_lost, to - written_lost, target - written_lost)
            )
        at, to = start + size, target + size
        if size == 1:
            continue
        longer = max(start - sure_at, target - sure_to) if sure_errors < len(errors) else 0
        if longer > _PASSAGE_WORDS and longer > _WORDS_PER_ACCIDENT * (len(errors) - sure_errors):
            first = list(map(facts, said.words[sure_at:start]))
            second = list(map(facts, written.words[sure_to:target]))
            own, other = _passages(first, second, sure_at), _passages(second, first, sure_to)
            if own or other:
                begin, other_begin = sure_at - said_lost, sure_to - written_lost
                said_folds += own
                written_folds += other
                said_lost += sum(map(len, own)) - len(own)
                written_lost += sum(map(len, other)) - len(other)
                errors[sure_errors:] = [
                    (begin, start - said_lost, other_begin, target - written_lost)
                ]
        sure_at, sure_to, sure_errors = at, to, len(errors)
    if said_folds or written_folds:
        return said.folded(said_folds), written.folded(written_folds), errors
    return said, written, errors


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
        if end - start > 1 and 2 * sum(word.in_forms for word in words[start:end]) < end - start:
            passages.append(range(offset + start, offset + end))
        start = at + 1 + _REACH
    return passages


def _numbers(words: list[Facts]) -> list[int]:
    return [at for at, word in enumerate(words) if word.numeral or word.value]
