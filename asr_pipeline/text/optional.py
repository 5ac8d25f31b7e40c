"""Steps for every language that make a word optional, or make it count again."""

import re
from collections import Counter

import polars as pl

from asr_pipeline.text.columns import rewrite, where
from asr_pipeline.text.steps import (
    LEADING,
    MARK,
    OPTIONAL,
    Step,
    any_of,
    replace_marks,
    replace_words,
)

# A person says a word up to six times in a stutter. An engine that loops goes far beyond that.
MOST_REPEATS = 5
_NUMBER = r"[0-9][0-9.,]*"
_CODES = "usd|eur|gbp|chf|cad|aud|mxn|brl|jpy|cny|rmb|inr|rs|rp"
HAS_SIGN = rf"[%\p{{Sc}}]|(?i: (?:{_CODES})[ {MARK}])"
_MARKS = "-/_#*."


def _unless_loop(run: str) -> str:
    counts = Counter(run.lower().split())
    loop = {
        word for word, count in counts.items() if count > MOST_REPEATS and word[0] not in _MARKS
    }
    return re.sub(r"\S+", lambda word: word[0][:-1] if word[0].lower() in loop else word[0], run)


def loops(texts: pl.Series, cased: bool) -> pl.Series:
    """Scores the fillers and stutters of a run that is too long to be a person's."""
    return rewrite(texts, rf"(?: [^ {OPTIONAL}]+{OPTIONAL} ){{{MOST_REPEATS + 1},}}", _unless_loop)


# In "5 mm" the sound is a unit.
millimeters = replace_marks(f"([0-9]  (?:mm|мм)){OPTIONAL}", "${1}")


def code_letters(texts: pl.Series, cased: bool) -> pl.Series:
    """Flags the letters of "AA 45" or "EH 12", so that they are not taken for a hesitation."""
    flag = replace_marks(r"\b([AEUHM]{2,3})([ -][0-9])", f"${{1}}{MARK}${{2}}")
    return where(texts, r"\p{Ll}.* [AEUHM]{2,3}[ -][0-9]", lambda rows: flag(rows, False))


def lone_answers(sounds: str) -> Step:
    """Scores a sound such as 嗯 where it is all that was said, since there it means yes."""
    answer = replace_marks(f" ({sounds}){OPTIONAL}", " ${1}")
    alone = f"^(?: [^ ]*{OPTIONAL} )+$"
    return lambda texts, cased: where(texts, alone, lambda rows: answer(rows, cased))


def sign_after_amount(scales: list[str], currencies: list[str]) -> Step:
    """Puts "$5 million" in the order in which it is said. In "$5 dollars" the sign is optional."""

    def reordered(phrase: str) -> str:
        sign, *words = phrase.replace(LEADING, "").split()
        if words[-1] in currencies:
            return " ".join([*words[:-1], sign + OPTIONAL, words[-1]])
        return " ".join([*words, sign])

    sign = rf"(?:\S+{LEADING}|(?:{_CODES}){MARK}*)"
    named = f"(?: {any_of(currencies)})?" if currencies else ""
    return replace_words(f"{sign}(?: -)? {_NUMBER}(?: {any_of(scales)})*{named}", reordered)


def sign_once(links: list[str], scales: list[str]) -> Step:
    """Speakers say "five to ten dollars" for "$5 to $10", so the first sign is optional."""

    def flagged(phrase: str) -> str:
        amount, sign, *rest = phrase.split()
        return " ".join([amount, sign + OPTIONAL * (sign == rest[-1]), *rest])

    link = any_of([*links, "-" + OPTIONAL])
    pattern = rf"{_NUMBER} [%\p{{Sc}}] {link} {_NUMBER}(?: {any_of(scales)})* [%\p{{Sc}}]"
    return replace_words(pattern, flagged)


# Before the text is cut: in "R$ 5" the sign belongs to the number after it.
spaced_signs = replace_marks(r"((?:^|[^\d ] ?)\p{Sc}) (-?\.?\d)", "${1}${2}")
