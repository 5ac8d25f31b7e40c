"""The ways in which a rule of the ladder rewrites text.

Between words stand two spaces, and one at each end, so that every word owns the space on either
side. A pattern for whole words then needs no look-around, which Polars lacks. Word patterns are
written with single spaces, and `spaced` converts them.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import polars as pl

from asr_pipeline.text.columns import CUT, mend_matches, rewrite

# The flag says that the text keeps its capitals, which patterns must then see through.
Step = Callable[[pl.Series, bool], pl.Series]

NUMBER = r"[0-9]+(?:\.[0-9]+)*"
# Ends a word that an early step has noted for a later one, which then removes it.
MARK = "\x07"
# Ends a word that is not scored, such as a filler. It stays in the text until a pair is reconciled,
# since the other side may have the same word where no rule made it optional.
OPTIONAL = "\x08"
# Stands before a sign that its neighbors show to be spoken: the "<" of "< 5", the "-" of "A-".
SPOKEN = "\x06"
# Follows a sign that is written before its amount and said after it: "$5", and Turkish "%5".
LEADING = "\x05"
_CONTEXT_CHARS = 160
_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")


class MatchContext(NamedTuple):
    """A match, as words, with some twenty words before it and a few after."""

    words: list[str]
    before: list[str]
    after: list[str]

    @property
    def previous(self) -> str:
        return self.before[-1] if self.before else ""

    @property
    def following(self) -> str:
        return self.after[0] if self.after else ""


def spaced(words: str) -> str:
    return f" {words.replace(' ', '  ')} " if words else ""


def optional(words: Iterable[str]) -> list[str]:
    return [word.removesuffix(MARK) + OPTIONAL for word in words]


def without_optional(texts: pl.Series) -> pl.Series:
    """From single-spaced words."""
    return texts.str.replace_all(f"[^ ]*{OPTIONAL} ?", "").str.strip_chars_end(" ")


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of these words or phrases, preferring the longest."""
    ordered = sorted(words, key=lambda word: (-len(word), word))
    return f"(?:{'|'.join(_SPECIAL.sub(_escaped, word) for word in ordered)})"


def _escaped(character: re.Match[str]) -> str:
    return "\\" + character[0]


def pairs(table: str) -> dict[str, str]:
    """Reads "old/older=new, …"."""
    entries = (" ".join(entry.split()).split("=") for entry in table.split(","))
    return {old.strip(): new.strip() for olds, new in entries for old in olds.split("/")}


def chain(*steps: Step) -> Step:
    def apply(texts: pl.Series, cased: bool) -> pl.Series:
        for step in steps:
            texts = step(texts, cased)
        return texts

    return apply


def _whole_words(pattern: str) -> str:
    return f" (?:{pattern.replace(' ', '  ')}) "


def _flagged(pattern: str, cased: bool) -> str:
    return f"(?i){pattern}" if cased else pattern


def replace_marks(pattern: str, new: str | Callable[[str], str]) -> Step:
    """Replaces characters, in text that is not yet cut into words."""
    if isinstance(new, str):
        return lambda texts, cased: texts.str.replace_all(_flagged(pattern, cased), new)
    return lambda texts, cased: rewrite(texts, _flagged(pattern, cased), new)


def replace_words(pattern: str, new: str | Callable[[str], str]) -> Step:
    """Replaces whole words, with a template or with what a function makes of them."""
    if isinstance(new, str):
        return replace_marks(_whole_words(pattern), spaced(new))

    def convert(match: str) -> str:
        old = " ".join(match.lower().split())
        words = new(old)
        return match if words == old else spaced(words)

    return replace_marks(_whole_words(pattern), convert)


def look_up(table: Mapping[str, str]) -> Step:
    return replace_words(any_of(table), lambda words: table.get(words, words))


def _scored(text: str) -> list[str]:
    words = text.lower().split()
    return [word for word in words if word[-1] != OPTIONAL] if OPTIONAL in text else words


def in_context(pattern: str, decide: Callable[[MatchContext], list[str]]) -> Step:
    """Replaces whole words with what a function makes of them and their neighbors."""

    def mend(marked: str) -> str:
        pieces = marked.split(CUT)
        text = "".join(pieces)
        end = 0
        for index in range(1, len(pieces), 2):
            start = end + len(pieces[index - 1])
            end = start + len(pieces[index])
            old = pieces[index].lower().split()
            before = _scored(text[max(0, start - _CONTEXT_CHARS) : start])
            words = decide(MatchContext(old, before, _scored(text[end : end + 80])))
            if words != old:
                pieces[index] = spaced(" ".join(words))
        return "".join(pieces)

    whole = _whole_words(pattern)
    return lambda texts, cased: mend_matches(texts, _flagged(whole, cased), mend)
