"""Lines up the two sides of one stretch so that the fewest errors are left."""

from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Levenshtein

from asr_pipeline.text.aloud.numbers import Numbers
from asr_pipeline.text.aloud.place import Place
from asr_pipeline.text.aloud.reader import Facts, Reader
from asr_pipeline.text.aloud.speech import ANY_BEGINNING, Speech, SpokenWord, is_unaccented

# How many words of the reference, and of the transcript, have been passed.
Point = tuple[int, int]
# Following only this many points keeps the time linear in a stretch's length.
_BEAM = 12
_SAID_DIGITS, _WRITTEN_DIGITS, _VALUE = 1, 2, 4


def scored(words: Sequence[SpokenWord]) -> list[str]:
    return [word.text for word in words if not word.optional]


class Search:
    """An edit distance in which a form and its reading, or a split word, cost nothing."""

    def __init__(
        self,
        reader: Reader,
        said: Sequence[SpokenWord],
        written: Sequence[SpokenWord],
        equate: bool = True,
    ) -> None:
        self.reader = reader
        self._said_facts = [reader.facts(word.text) for word in said]
        self._written_facts = [reader.facts(word.text) for word in written]
        self.said = Speech(said, [facts.spelled for facts in self._said_facts])
        self.written = Speech(written, [facts.spelled for facts in self._written_facts])
        self._in_said = Numbers(reader.spellout, self.said)
        self._in_written = Numbers(reader.spellout, self.written)
        self._equate = equate and bool(reader.sources)
        # For each point reached: the point before it, and whether the step was an error.
        self._steps: dict[Point, tuple[Point, bool]] = {(0, 0): ((0, 0), False)}
        self._end = len(said), len(written)
        self._has_accents = not (self.said.text.isascii() and self.written.text.isascii())

    def is_same(self) -> bool:
        """Whether no error is left."""
        self._for_free([(0, 0)])
        return self._end in self._steps

    def reconciled(self) -> list[str]:
        """The transcript's words, with the reference's where they are the same speech."""
        points = [(0, 0)]
        plain = scored(self.written.words)
        said = self._cues(self.said, self._said_facts, _SAID_DIGITS, _WRITTEN_DIGITS)
        written = self._cues(self.written, self._written_facts, _WRITTEN_DIGITS, _SAID_DIGITS)
        for _ in range(Levenshtein.distance(scored(self.said.words), plain)):
            if hopeful := [(i, j) for i, j in points if said[i] & written[j]]:
                points += self._for_free(hopeful)
            if self._end in self._steps:
                return self._along_path()
            points = self._with_one_error(self._most_hopeful(points))
        return plain

    def _most_hopeful(self, points: list[Point]) -> list[Point]:
        """Those that would end with the fewest errors if nothing more were forgiven.

        Of two such points, the one with more words left can forgive more. After a dropped passage,
        that is the one which has not yet spent the other side's words on it.
        """
        if len(points) <= _BEAM:
            return sorted(points, key=sum, reverse=True)
        said, written = self._end
        return sorted(points, key=lambda p: (max(said - p[0], written - p[1]), sum(p)))[:_BEAM]

    def _cues(self, side: Speech, facts: list[Facts], digits: int, reading: int) -> list[int]:
        """Bits for each word and for the end. A free step starts only where both sides share one.

        That rules out most points. One side's bit for `digits` is the other's for their `reading`.
        """
        return [
            ANY_BEGINNING
            if self._equate or word.optional or word.mark
            else own.beginnings << 3
            | (digits if _has_digits(own, side, index) else 0)
            | (reading if own.opens_number else 0)
            | (_VALUE if own.value else 0)
            for index, (word, own) in enumerate(zip(side.words, facts, strict=True))
        ] + [_VALUE]

    def _for_free(self, points: list[Point]) -> list[Point]:
        """The new points that these lead to without an error.

        It goes depth first, since the first way that fits mostly leads to the end.
        """
        reached, steps = [], self._steps
        stack = [(point, self._free_steps(*point)) for point in reversed(points)]
        while stack and self._end not in steps:
            origin, onward = stack[-1]
            for point in onward:
                if point not in steps:
                    steps[point] = origin, False
                    reached.append(point)
                    stack.append((point, self._free_steps(*point)))
                    break
            else:
                stack.pop()
        return reached

    def _with_one_error(self, points: list[Point]) -> list[Point]:
        reached, steps, (last_said, last_written) = [], self._steps, self._end
        for origin in points:
            i, j = origin
            for point in ((i + 1, j + 1), (i + 1, j), (i, j + 1)):
                if point not in steps and point[0] <= last_said and point[1] <= last_written:
                    steps[point] = origin, True
                    reached.append(point)
        return reached

    def _free_steps(self, i: int, j: int) -> Iterator[Point]:
        said = self.said.words[i] if i < self._end[0] else None
        written = self.written.words[j] if j < self._end[1] else None
        if said and written and (said.text == written.text or self._same_in_address(i, j)):
            yield i + 1, j + 1
        if said and said.optional:
            yield i + 1, j
        if written and written.optional:
            yield i, j + 1
        if not (said and written):
            return
        first, second = self._said_facts[i], self._written_facts[j]
        # Where both sides go on alike, no form that begins here has anything to forgive.
        alike = first is second and self.said.spelled[i : i + 2] == self.written.spelled[j : j + 2]
        if (first.value and second.value) or (
            not alike
            and (
                (first is not second and _one_begins_other(first.spelled, second.spelled))
                or (second.opens_number and _has_digits(first, self.said, i))
                or (first.opens_number and _has_digits(second, self.written, j))
                or self.written.text.startswith(first.readings, self.written.starts[j])
                or self.said.text.startswith(second.readings, self.said.starts[i])
            )
        ):
            yield from self._same_speech(i, j)
        if said.mark:
            yield from ((i, to) for to in self._after_mark(said, self.written, j))
        if written.mark:
            yield from ((to, j) for to in self._after_mark(written, self.said, i))
        if self._equate:
            yield from self._equated(self.said, i, self.written, j)
            yield from (point[::-1] for point in self._equated(self.written, j, self.said, i))

    def _same_in_address(self, i: int, j: int) -> bool:
        """An address has no accents, though the name in it is often written with them."""
        return (
            self._has_accents
            and is_unaccented(self.said.spelled[i], self.written.spelled[j])
            and "identifiers" in self.reader.rules
            and self._in_address(i, j, i + 1, j + 1)
        )

    def _after_mark(self, word: SpokenWord, heard: Speech, index: int) -> list[int]:
        ends = heard.says(self.reader.mark_names(word.mark, word.text), heard.starts[index])
        return [heard.index_at[end] for end in sorted(ends) if end in heard.index_at]

    def _equated(self, side: Speech, i: int, heard: Speech, j: int) -> Iterator[Point]:
        """Reads a phrase of the user's as each phrase that it replaces, in whatever form."""
        for phrase, sources in self.reader.sources.items():
            size = phrase.count(" ") + 1
            if " ".join(word.text for word in side.words[i : i + size]) == phrase:
                for words in (list(map(SpokenWord, source.split())) for source in sources):
                    inner = Search(self.reader, words, heard.words[j : j + 8 * len(words)], False)
                    ends = (to for at, to in inner._for_free([(0, 0)]) if at == len(words))
                    yield from ((i + size, j + to) for to in ends)

    def _same_speech(self, i: int, j: int) -> Iterator[Point]:
        """Follows both texts until they next end a word together."""
        said, written = self.said, self.written
        first = said.starts[i], written.starts[j], False
        stack, seen = [first], {first}
        while stack:
            for state in self._advance(*stack.pop()):
                if state in seen:
                    continue
                seen.add(state)
                at, to, was_read = state
                if at not in said.index_at or to not in written.index_at:
                    stack.append(state)
                    continue
                end = said.index_at[at], written.index_at[to]
                cuts = said.spelled[i : end[0]], written.spelled[j : end[1]]
                if was_read or self.reader.may_join(*cuts, self._in_address(i, j, *end)):
                    yield end

    def _in_address(self, i: int, j: int, end: int, to_end: int) -> bool:
        """Whether the words touch a mark of an e-mail or web address, which has no spaces."""
        said, written = self.said.spelled, self.written.spelled
        near = {*said[max(i - 1, 0) : end + 2], *written[max(j - 1, 0) : to_end + 2]}
        return "punctuation" in self.reader.rules and not near.isdisjoint("@._/")

    def _advance(self, at: int, to: int, was_read: bool) -> Iterator[tuple[int, int, bool]]:
        said, written = self.said, self.written
        if at == len(said.text) or to == len(written.text):
            return
        if size := _shared_letters(said, at, written, to):
            yield at + size, to + size, was_read
        if (index := said.index_at.get(at)) is not None:
            for past, end in self._read(said, index, self._in_written, to):
                yield past, end, True
        if (index := written.index_at.get(to)) is not None:
            for past, end in self._read(written, index, self._in_said, at):
                yield end, past, True

    def _read(self, side: Speech, index: int, numbers: Numbers, to: int) -> Iterator[Point]:
        """Where a form that begins with this word ends, and where its reading does."""
        for size, ends in self.reader.readings(Place(side, index, numbers, to)):
            for end in sorted(ends, reverse=True) if ends else ():
                if end > to:
                    yield side.starts[index + size], end

    def _along_path(self) -> list[str]:
        parts, point = [], self._end
        while point != (0, 0):
            before, wrong = self._steps[point]
            side, axis = (self.written, 1) if wrong else (self.said, 0)
            parts.append(scored(side.words[before[axis] : point[axis]]))
            point = before
        return [word for part in reversed(parts) for word in part]


def _one_begins_other(first: str, second: str) -> bool:
    return first.startswith(second) or second.startswith(first)


def _has_digits(word: Facts, side: Speech, index: int) -> bool:
    """Whether a form with digits, such as "25" or "the 3rd of March", can begin with this word."""
    return word.numeral or (word.opens_date and side.digits_follow(index))


def _shared_letters(first: Speech, at: int, second: Speech, to: int) -> int:
    """How far both texts agree before a word of either ends, or 0 if they part before that."""
    size = 0
    while first.text[at + size] == second.text[to + size] and not first.text[at + size].isdigit():
        size += 1
        if at + size in first.index_at or to + size in second.index_at:
            return size
    return 0
