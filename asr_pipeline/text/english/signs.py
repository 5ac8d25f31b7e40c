"""Marks that are spoken in English: the minus of "A-", the feet of 6'2", the star of "press *"."""

import re
from functools import partial

import polars as pl

from asr_pipeline.text.columns import in_python, where
from asr_pipeline.text.steps import OPTIONAL, SPOKEN, chain, replace_marks

_RATED = "aaa?|bbb?|ccc?|ab|rh|her2|er|pr|hr|hiv|o"
_BEFORE_LETTER = "an|type|group|rated|from"
# The hyphen cuts off a word in "a- Adam" and "o- uh", and is shared in "B- and T-cells".
_GRADE = re.compile(
    rf"(\b(?:(?:{_BEFORE_LETTER}) (?=a-)|(?:{_BEFORE_LETTER}|a|is|to) (?=[b-d]-)"
    rf"|(?=(?:{_RATED})-)))"
    r"((\w)\w*)-(?=[.,;?!)/]|$| \w)(?!,? (?:u[hm]\b|(?!and |by )\3|(?:and|or|to) \w+-[a-z]))",
    re.IGNORECASE,
)
# Elsewhere the mark after a number may close a quotation.
_DIMENSION = "long|wide|tall|high|deep|thick"
_beside_digits = chain(
    replace_marks(r"\b((?:press|dial)(?:ing)?) \*", f"${{1}} {SPOKEN}* "),
    replace_marks(r"""\b([0-9])' ?([0-9]{1,2})(?:["”]|''|\b)""", f"${{1}} ft ${{2}} in{OPTIONAL} "),
    replace_marks(rf"([0-9])' ({_DIMENSION})\b", "${1} ft ${2}"),
    replace_marks(rf"""([0-9])["”] ({_DIMENSION})\b""", "${1} in ${2}"),
)


def spoken_marks(texts: pl.Series, cased: bool) -> pl.Series:
    grades = in_python(partial(_GRADE.sub, rf"\1\2 {SPOKEN}- "))
    hint = rf"(?i)(?-u:\b)(?:{_RATED}|(?:{_BEFORE_LETTER}) a|[b-d])-(?:[ .,;?!)/]|$)"
    texts = where(texts, hint, grades)
    return where(texts, r"""[0-9]['"”]|\*""", lambda rows: _beside_digits(rows, cased))
