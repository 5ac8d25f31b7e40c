"""Where a pattern matches in a column of texts."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import polars as pl

from asr_pipeline.text.columns import CUT, cut_at

# Thai, Lao, Tibetan, Burmese, Khmer, kana and Chinese characters, as ranges for `re`.
UNSPACED = r"\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# Letters, roughly: Unicode's own class is so large that it makes a pattern slow.
_REST_OF_WORD = r"[A-Za-z[^\x00-\xbf×÷\x{2000}-\x{2bff}]]*"

Range = tuple[int, int]
Matches = tuple[int, str, list[Range]]


class Term(NamedTuple):
    """A range of characters in a text, and the class of the key term that stands there."""

    start: int
    end: int
    term_class: str


def with_boundaries(pattern: str) -> str:
    """Writes out "<" and ">" as word boundaries, and "~" as the lack of one.

    They are ASCII's, which Polars matches many times faster than Unicode's.
    """
    return re.sub("[<>]", r"(?-u:\\b)", pattern).replace("~", r"(?-u:\B)")


def matches(texts: pl.Series, pattern: str) -> Iterator[Matches]:
    """Each row that has a match, with its text and the range of every match.

    Unicode's word boundary makes Polars hundreds of times slower on text that is not ASCII. A
    pattern that has one is therefore tried only on the phrases that match it without.
    """
    if r"\b" not in pattern:
        yield from _in_whole_texts(texts, pattern)
        return
    loosely = _in_whole_texts(texts, pattern.replace(r"\b", _REST_OF_WORD))
    rows = [(row, text, _phrases(text, ranges)) for row, text, ranges in loosely]
    distinct = {text[start:end] for _, text, phrases in rows for start, end in phrases}
    exactly = _in_whole_texts(pl.Series(list(distinct), dtype=pl.String), pattern)
    within = {phrase: ranges for _, phrase, ranges in exactly}
    for row, text, phrases in rows:
        ranges = [(at + a, at + b) for at, end in phrases for a, b in within.get(text[at:end], ())]
        if ranges:
            yield row, text, ranges


def _in_whole_texts(texts: pl.Series, pattern: str) -> Iterator[Matches]:
    cut = cut_at(texts, with_boundaries(pattern))
    rows = (cut.str.len_bytes() != texts.str.len_bytes()).arg_true()
    for row, text in zip(rows.to_list(), cut.gather(rows).to_list(), strict=True):
        pieces = text.split(CUT)
        ends = list(accumulate(map(len, pieces)))
        yield row, "".join(pieces), list(zip(ends[::2], ends[1::2], strict=False))


def _phrases(text: str, ranges: list[Range]) -> list[Range]:
    """The ranges, each widened to the nearest spaces and joined with any that it then touches."""
    phrases: list[Range] = []
    done = 0
    for start, end in ranges:
        if end > done:
            start = text.rfind(" ", done, start) + 1
            if phrases and start <= done + 1:
                start = phrases.pop()[0]
            done = text.find(" ", end)
            done = len(text) if done < 0 else done
            phrases.append((start, done))
    return phrases


def is_inside_word(text: str, start: int, end: int) -> bool:
    """ASCII's boundary sees one between the "ten" and the "é" of "Tené"."""
    joined = (text[start - 1 : start + 1], text[end - 1 : end + 1])
    # From U+0E00 on, a word may follow without a space.
    return any(len(pair) == 2 and pair.isalpha() and max(pair) < "\u0e00" for pair in joined)
