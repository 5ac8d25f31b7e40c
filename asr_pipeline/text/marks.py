"""Case and punctuation: from written text to words, in any language."""

import re

import polars as pl

from asr_pipeline.text.columns import where
from asr_pipeline.text.steps import SPOKEN, chain, replace_marks

_INVISIBLE = r"[\p{Cf}\x{fe00}-\x{fe0f}&&[^\x{200b}]]"


def tidy(texts: pl.Series) -> pl.Series:
    """One form for characters that look alike, and no control or invisible ones."""

    def plain(rows: pl.Series) -> pl.Series:
        return (
            rows.str.replace_all(r"[¼-¾⅐-⅞™]", " ${0}")
            .str.replace_all("[²³]", "^${0}")
            # Unlike its narrow form, this comma is never part of a number.
            .str.replace_all("([0-9])，", "${1}, ")
            .str.normalize("NFKC")
            .str.replace_all(_INVISIBLE, "")
            .str.replace_all(r"[\p{Cc}\s\x{200b}&&[^ ]]", " ")
            .str.replace_all(r"[‐‑‒–−]", "-")
            .str.replace_all("⁄", "/", literal=True)
        )

    # In most texts that are not plain, only the apostrophes are.
    return where(texts.str.replace_all("[’‘ʼ´`]", "'"), "[^ -~]", plain)


def lowercase(texts: pl.Series, language: str) -> pl.Series:
    if language in ("tr", "az"):
        texts = texts.str.replace_many({"I": "ı", "İ": "i"})
    # Capitals have no ß and no final sigma, so folding them makes both sides agree.
    return where(
        texts.str.to_lowercase(), "[ßς]", lambda rows: rows.str.replace_many({"ß": "ss", "ς": "σ"})
    )


_NOISES = (
    "inaudible|unintelligible|indiscernible|indistinct|crosstalk|cross talk|laugh(?:s|ter|ing)|"
    "cough(?:s|ing)?|sighs?|applause|music|noise|silence|pause|phonetic|ph|sic|"
    "(?:the )?witness (?:nod|shak|indicat|compl|review)[a-z ]{0,30}|indicating|nods|nodding"
)
# Round brackets hold spoken words too, so only the usual notes go. A length limit keeps a stray
# bracket from swallowing the speech that follows it.
_NOTE = rf"\[[^\[\]]{{0,80}}\]|<[^<>\s0-9][^<>@]{{0,40}}>|[(*{{](?:{_NOISES})\.?[)*}}]"
_notes = chain(
    # Switchboard writes a word said while laughing so, and numbers a few words' pronunciations.
    replace_marks(
        r"\[laughter-([a-z'-]+)\]|\b(about|because|depends|especially|okay|them)_1\b", "${1}${2}"
    ),
    replace_marks(rf"{_NOTE}|%(?:hesitation|bcack|bcnack)\b", " "),
)


def drop_annotations(texts: pl.Series, cased: bool) -> pl.Series:
    return where(texts, r"[\[<(*{_]|%[hHbB]", lambda rows: _notes(rows, cased))


def _spoken(text: str) -> str:
    return re.sub("[<>≤≥~≈≠=÷^*×]", lambda sign: f" {SPOKEN}{sign[0]} ", text)


_signs = chain(
    replace_marks(r"[<>]=", lambda sign: "≤" if sign == "<=" else "≥"),
    replace_marks(r"(?:^|[^-<>=~\d])[<>≤≥~≈≠] ?-?\p{Sc}?\d", _spoken),
    replace_marks(r"\d ?[÷*×<>] ?\d|[\p{L}\d] ?[=^] ?-?\p{Sc}?\d", _spoken),
)


def spoken_signs(texts: pl.Series, cased: bool) -> pl.Series:
    """Flags signs such as "<" and "=" where a number shows that they are no decoration."""
    return where(texts, "[<>≤≥~≈≠=÷^*×]", lambda rows: _signs(rows, cased))
