"""Reads a number in words as its other names: "a hundred five" as "one hundred and five".

An engine that writes "105" matches both, so one that writes words must not pay for its choice.
This holds only where a language's file sets `numbers_by_value`. Elsewhere two names of one number
can differ in gender or case, and that is a real error.
"""

from collections.abc import Iterator
from functools import cache, lru_cache

from asr_pipeline.text.aloud.numbers import Numbers
from asr_pipeline.text.aloud.place import Found, Place
from asr_pipeline.text.aloud.speech import Speech
from asr_pipeline.text.aloud.spellout import Spellout

_MOST_WORDS = 20
# These are also said in pairs, as "twenty nineteen" is.
_YEARS = range(1901, 2100)


def spoken_number(place: Place) -> Found:
    """A whole number of a hundred or more. A part of one is never read alone."""
    spellout, written, heard = place.numbers.spellout, place.written, place.heard
    first = heard.index_at.get(place.start)
    if first is None or place.start in heard.numerals:
        return
    if _follows_number(spellout, written, place.index) or _follows_number(spellout, heard, first):
        return
    own = Numbers(spellout, written)
    for size, value in _values(place):
        # The sum is only a guess, since "five five hundred" has one too, so it is read back.
        if written.starts[place.index + size] in own.whole(value, written.starts[place.index]):
            reading = place.numbers.loosely if value in _YEARS else place.numbers.whole
            ends = heard.in_words(place.start, reading(value, place.start))
            yield size, [end for end in ends if end in heard.index_at]


def _follows_number(spellout: Spellout, side: Speech, index: int) -> bool:
    word = side.spelled[index - 1] if index else ""
    is_link = word in spellout.locale.phrases("one") or not spellout.values.get(word)
    return word[:1].isdigit() or not is_link


@lru_cache(maxsize=10_000)
def _first_part(spellout: Spellout, text: str) -> str:
    """The longest number word that the text begins with."""
    return max(filter(text.startswith, spellout.values), key=len, default="")


@cache
def _beginnings(spellout: Spellout) -> frozenset[str]:
    return frozenset(name[: end + 1] for name in spellout.values for end in range(len(name)))


def _values(place: Place) -> Iterator[tuple[int, int]]:
    """The values of a hundred or more that the next words add up to, with how many words."""
    values = place.numbers.spellout.values
    beginnings = _beginnings(place.numbers.spellout)
    terms: list[int] = []
    text = ""
    for size in range(1, _MOST_WORDS):
        text += place.word(size - 1)
        # One word can hold many parts, as "zweihundertfünf" does, and one part several words.
        while part := _first_part(place.numbers.spellout, text):
            text, value, count = text[len(part) :], values[part], 0
            while value >= 100 and terms and terms[-1] < value:
                count += terms.pop()
            terms += [value * (count or 1)] if value else []
        if not place.word(size - 1) or (text and text not in beginnings):
            return
        if not text and sum(terms) >= 100:
            yield size, sum(terms)
