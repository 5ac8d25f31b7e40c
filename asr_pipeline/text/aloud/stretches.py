"""Aligns a pair, and hands to the search those stretches of errors that could be the same speech.

Most errors are plain mishearings, which a quick test passes over. Most of the rest can be judged
without their neighbors, and so come again: "twenty" for "20" is searched only once.
"""

from collections.abc import Iterable, Iterator
from enum import IntEnum, auto
from functools import lru_cache
from operator import attrgetter

from asr_pipeline.text.aloud.reader import Facts, Reader
from asr_pipeline.text.aloud.restyle import restyled
from asr_pipeline.text.aloud.search import Search, scored
from asr_pipeline.text.aloud.sides import Side, Span, Words, aligned, unfolded
from asr_pipeline.text.aloud.speech import SpokenWord, is_unaccented
from asr_pipeline.text.steps import OPTIONAL

# How many equal words on either side of the errors can belong to a form.
_CONTEXT = 4
_STRETCHES_KEPT = 200_000
_LONGEST_RUN = 12
_value_of = attrgetter("value")
_plain_word = lru_cache(_STRETCHES_KEPT)(SpokenWord)


class Likeness(IntEnum):
    """What a run of errors shows by itself."""

    NONE = auto()
    # One word begins or ends another, so the aligner may have paired the rest next door.
    PART = auto()
    # Only one side has words, and they could belong to a number beside them.
    ADDED = auto()
    SOME = auto()


# An enum's members are slow to look up, and most runs of errors need only these two.
_NONE, _SOME = Likeness.NONE, Likeness.SOME


class Reconciler:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self._facts = reader.facts
        self._marks = reader.locale.table("marks")
        self._search = lru_cache(_STRETCHES_KEPT)(self._searched)
        self._is_same = lru_cache(_STRETCHES_KEPT)(self._found_same)
        self._likeness = lru_cache(_STRETCHES_KEPT)(self._likeness_of)
        self._can_match = lru_cache(_STRETCHES_KEPT)(self._could_match)

    def reconcile_all(self, pairs: Iterable[tuple[str, str, str, str]]) -> list[str]:
        """The transcripts, with their forgiven stretches worded as in the references.

        Each pair has its reference as prepared and as normalized, and then its transcript so.
        """
        side = lru_cache(maxsize=16)(Side.of)
        known: dict[tuple[str, str], str] = {}
        transcripts = []
        for reference, said, transcript, written in pairs:
            if (key := (reference, transcript)) not in known:
                sides = side(reference, said), Side.of(transcript, written)
                first, second, errors = aligned(*sides, self._facts)
                words, done = [], 0
                for (_, _, start, end), new in self._changes(first, second, errors):
                    words += second.words[done:start] + new
                    done = end
                changed = words or done
                known[key] = unfolded(" ".join(words + second.words[done:])) if changed else written
            transcripts.append(known[key])
        return transcripts

    def is_same(self, reference: str, said: str, transcript: str, written: str) -> bool:
        """Whether one short pair, given as to `reconcile_all`, is the same speech throughout."""
        first, second = Side.of(reference, said), Side.of(transcript, written)
        return self._is_same(
            first.stretch(0, len(first.words)), second.stretch(0, len(second.words))
        )

    def _changes(
        self, said: Side, written: Side, errors: list[Span]
    ) -> Iterator[tuple[Span, list[str]]]:
        """Each stretch that could be the same speech, with the transcript's new words for it."""
        # Each stretch, and whether it is known to be the same speech throughout.
        found: list[tuple[Span, bool]] = []
        covered = -1
        for index, span in enumerate(errors):
            if index <= covered or not self._worth_search(said, written, span):
                continue
            if self._same_by_itself(said, written, span):
                found.append((span, True))
                continue
            covered, span = self._widened(said, written, errors, index)
            while found and (span[0] < found[-1][0][1] or span[2] < found[-1][0][3]):
                earlier = found.pop()[0]
                span = min(earlier[0], span[0]), span[1], min(earlier[2], span[2]), span[3]
            found.append((span, False))
        for span, same in found:
            start, end, to, to_end = span
            if same:
                yield span, said.words[start:end]
            else:
                yield span, self._search(said.stretch(start, end), written.stretch(to, to_end))

    def _worth_search(self, said: Side, written: Side, span: Span) -> bool:
        start, end, to, to_end = span
        first, second = tuple(said.words[start:end]), tuple(written.words[to:to_end])
        likeness, are_numbers = self._likeness(first, second)
        if likeness is _SOME or (are_numbers and self._in_hundreds(said, written, span)):
            return True
        for side, begin, stop, other in ((said, start, end, second), (written, to, to_end, first)):
            if not other:
                continue
            if side.full is not side.words:
                for word in side.optional(begin, stop):
                    if self._can_match(word, other):
                        return True
            if likeness is not _NONE:
                near = side.words[begin - 1 if begin else 0 : stop + 1]
                if likeness is Likeness.PART:
                    joined, apart = "".join(near), " ".join(near)
                    if any(word in joined and word not in apart for word in other):
                        return True
                elif any(self._facts(word).numeral for word in (*near, *other)):
                    return any(self._facts(word).opens_number for word in near)
        return False

    def _in_hundreds(self, said: Side, written: Side, span: Span) -> bool:
        """Whether a word for a hundred or more stands among the errors or beside them."""
        start, end, to, to_end = span
        near = said.words[max(start - 2, 0) : end + 1] + written.words[to:to_end]
        return any((self._facts(word).value or 0) >= 100 for word in near)

    def _likeness_of(self, first: Words, second: Words) -> tuple[Likeness, bool]:
        """It also says whether each side that has words has one of a spoken number."""
        said, written = list(map(self._facts, first)), list(map(self._facts, second))
        are_numbers = _may_be_number(said) and _may_be_number(written)
        if not (first and second):
            added = said or written
            belongs = len(added) <= _CONTEXT and all(word.in_forms for word in added)
            return Likeness.ADDED if belongs else _NONE, are_numbers
        if len(first) == len(second) == 1 and first[0].isdigit() and second[0].isdigit():
            short, long = sorted((first[0], second[0]), key=len)
            return _SOME if short in long else _NONE, are_numbers
        return max(_likeness(said, written), _likeness(written, said)), are_numbers

    def _could_match(self, optional: str, words: Words) -> bool:
        """Whether an optional word could be one of these words, a part of one, or read as one."""
        spelled = [self._facts(word).spelled for word in words]
        own = self._facts(optional)
        readings = self.reader.mark_names(optional) if optional in self._marks else own.readings
        text = "".join(spelled)
        return (
            any(text.startswith(readings, text.find(word)) for word in spelled)
            or any(optional in word.split("-") for word in words)
            or (len(optional) == 1 and any(optional in word for word in words if len(word) < 5))
        )

    def _same_by_itself(self, said: Side, written: Side, span: Span) -> bool:
        """Searches the errors alone, or with the one neighbor that has a say in their reading."""
        start, end, to, to_end = span
        if start == end or to == to_end or end - start > _LONGEST_RUN:
            return False
        words = (*said.words[start:end], *written.words[to:to_end])
        # An abbreviation's reading can depend on any neighbor, and that of digits only on a few.
        wary = any(self._facts(word).readings and word.isalpha() for word in words)
        before = int(start > 0 and (wary or self._facts(said.words[start - 1]).decides))
        after = int(end < len(said.words) and (wary or self._facts(said.words[end]).decides))
        after += (
            wary
            and end + 1 < len(said.words)
            and to_end + 1 < len(written.words)
            and said.words[end + 1] == written.words[to_end + 1]
            and self._facts(said.words[end + 1]).decides
        )
        return self._is_same(
            tuple(said.full[start - before : end + after]),
            tuple(written.full[to - before : to_end + after]),
        )

    def _widened(
        self, said: Side, written: Side, errors: list[Span], index: int
    ) -> tuple[int, Span]:
        """Takes in the equal words that can be part of a form, and any errors that they lead to.

        It also returns the index of the last of those errors.
        """
        start, end, to, to_end = errors[index]
        wrong = tuple(said.words[start:end]), tuple(written.words[to:to_end])
        own, (_, are_numbers) = {*wrong[0], *wrong[1]}, self._likeness(*wrong)

        # A split word or a filler reaches no further than next door.
        reach = (
            _CONTEXT
            if any(facts.numeral or facts.readings for facts in map(self._facts, own))
            or (are_numbers and self._in_hundreds(said, written, errors[index]))
            else 1
        )

        def belongs(at: int, other: int, taken: int) -> bool:
            word = said.words[at]
            marked = OPTIONAL in said.full[at] or OPTIONAL in written.full[other]
            return taken < reach and (
                not taken or word in own or marked or self._facts(word).in_forms
            )

        first, taken = index, 0
        while start > 0 or to > 0:
            if first and errors[first - 1][1::2] == (start, to):
                if index - first == _CONTEXT:
                    break
                first -= 1
                start, to = errors[first][::2]
            elif belongs(start - 1, to - 1, taken):
                start, to, taken = start - 1, to - 1, taken + 1
            else:
                break
        last, taken = index, 0
        while end < len(said.words) or to_end < len(written.words):
            if last + 1 < len(errors) and errors[last + 1][::2] == (end, to_end):
                last += 1
                end, to_end = errors[last][1::2]
            elif belongs(end, to_end, taken):
                end, to_end, taken = end + 1, to_end + 1, taken + 1
            else:
                break
        return last, (start, end, to, to_end)

    def _found_same(self, said: Words, written: Words) -> bool:
        return Search(self.reader, self._words(said, written), self._words(written, said)).is_same()

    def _searched(self, said: Words, written: Words) -> list[str]:
        first, second = self._words(said, written), self._words(written, said)
        return restyled(self.reader, scored(first), Search(self.reader, first, second).reconciled())

    def _words(self, stretch: Words, other: Words) -> list[SpokenWord]:
        """Leaves out the optional words that cannot match, so that "twenty uh five" is a number."""
        if OPTIONAL not in "".join(stretch):
            return list(map(_plain_word, filter(None, stretch)))
        facing = filter(None, (word.rpartition(OPTIONAL)[2] for word in other))
        heard = tuple(facing) if len(other) < 100 else ()
        words, mark = [], ""
        for text in stretch:
            if OPTIONAL in text:
                *optional, text = text.split(OPTIONAL)
                for word in optional:
                    if word in self._marks:
                        mark = word
                    elif word and (not heard or self._can_match(word, heard)):
                        words.append(SpokenWord(word, "", True))
            if text:
                words.append(SpokenWord(text, mark) if mark else _plain_word(text))
                mark = ""
        return [*words, SpokenWord(mark, "", True)] if mark else words


def _may_be_number(words: list[Facts]) -> bool:
    return not words or set(map(_value_of, words)) != {None}


def _likeness(words: list[Facts], other: list[Facts]) -> Likeness:
    """Whether any of `words` could be read as, or be split into, some of the `other` words."""
    if len(words) * len(other) > _LONGEST_RUN**2:
        return Likeness.SOME
    text, likeness = "".join([word.spelled for word in other]), _NONE
    for word in words:
        start = 0
        for heard in other:
            if word.numeral and heard.opens_number:
                return Likeness.SOME
            if word.readings and text.startswith(word.readings, start):
                return Likeness.SOME
            if word.beginnings & heard.beginnings and is_unaccented(word.spelled, heard.spelled):
                return Likeness.SOME
            if heard.spelled in word.spelled and heard is not word:
                if text.startswith(word.spelled, start):
                    return Likeness.SOME
                if word.spelled.startswith(heard.spelled) or word.spelled.endswith(heard.spelled):
                    likeness = Likeness.PART
            start += len(heard.spelled)
    return likeness
