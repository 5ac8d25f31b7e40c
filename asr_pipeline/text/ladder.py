"""The rungs `basic`, `numbers` and `fair`: their rules, and the order in which they act.

These steps rewrite each text alone, and only where it has one reading. Whatever has several, such
as a number, is left as it is for `text.aloud`, which sees both sides.
"""

import hashlib
import json
from collections.abc import Mapping
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING

import polars as pl

from asr_pipeline.errors import InputError
from asr_pipeline.text import marks, optional
from asr_pipeline.text.columns import where
from asr_pipeline.text.english import capitals, contractions, fillers, hesitations, signs, stutters
from asr_pipeline.text.equivalences import equate, resolved
from asr_pipeline.text.language_data import language_data
from asr_pipeline.text.normalizer import Normalizer
from asr_pipeline.text.steps import LEADING, MARK, Step, chain, without_optional
from asr_pipeline.text.words import Words

if TYPE_CHECKING:
    from asr_pipeline.text.aloud.stretches import Reconciler

# Raise this with any change to a rule or a language's file. A test holds it to the rules' output.
REVISION = 5

_BASIC = ("case", "annotations", "punctuation")
_NUMBERS = ("digits", "numbers", "dates", "times", "money", "signs", "fractions", "units")
_FAIR = ("titles", "abbreviations", "acronyms", "spelling", "accents", "compounds", "contractions")
_SPEECH = ("answers", "fillers", "acknowledgments", "stutters")
RUNGS = {
    "basic": _BASIC,
    "numbers": (*_BASIC, *_NUMBERS, "identifiers"),
    "fair": (*_BASIC, *_NUMBERS, "identifiers", *_FAIR, *_SPEECH),
}
RULES = RUNGS["fair"]
_ENGLISH_ONLY = frozenset(("accents", "contractions", "acknowledgments", "stutters"))

Steps = tuple[tuple[str, Step], ...]
# English, before the capitals go.
_ON_CAPITALS: Steps = (
    ("acronyms", capitals.repeated_letters),
    ("fillers", capitals.not_fillers),
    ("stutters", capitals.not_stutters),
)
_ON_OTHER_CAPITALS: Steps = (("fillers", optional.code_letters),)
# On the text as written, while its punctuation is there to read.
_ON_TEXT: Steps = (
    ("annotations", marks.drop_annotations),
    ("punctuation", marks.spoken_signs),
    ("money", optional.spaced_signs),
)
_ON_ENGLISH_TEXT: Steps = (
    ("punctuation", signs.spoken_marks),
    ("contractions", contractions.written_contractions),
    ("answers", fillers.written_answers),
    ("stutters", stutters.cut_offs),
    ("stutters", stutters.meant_twice),
    ("acknowledgments", fillers.written_acknowledgments),
)
# On its words. Hesitations go early, since they interrupt stutters.
_ON_ENGLISH_WORDS: Steps = (
    ("answers", fillers.answers),
    ("fillers", hesitations.hesitations),
    ("contractions", contractions.is_or_has),
    ("acknowledgments", fillers.acknowledgments),
    ("stutters", stutters.false_starts),
    ("stutters", stutters.repeats),
)


def check_rule_names(names: frozenset[str]) -> None:
    if unknown := sorted(names - set(RULES)):
        raise InputError(
            *(f"Unknown rule {name!r} in rules_off. Use: {', '.join(RULES)}." for name in unknown)
        )


def rung_normalizer(
    name: str, language: str, off: frozenset[str], equivalences: Mapping[str, str]
) -> Normalizer:
    if "answers" in off:
        # Unless it is first recognized as an answer, "uh-uh" is two fillers.
        off |= {"fillers"}
    applicable = frozenset(RUNGS[name]) - (set() if language == "en" else _ENGLISH_ONLY)
    rules = applicable - off
    words = partial(_words, rules, language)
    version = "".join([f"{REVISION}-{language}", *(f"-no-{r}" for r in sorted(applicable & off))])
    last = chain()
    table: dict[str, str] = {}
    if name == "fair" and equivalences:

        def phrases(texts: list[str]) -> list[str]:
            return without_optional(_finished(words(pl.Series(texts, dtype=pl.String)))).to_list()

        table = resolved(phrases(list(equivalences)), phrases(list(equivalences.values())))
        last = equate(table)
        version += "-" + hashlib.sha256(json.dumps(sorted(table.items())).encode()).hexdigest()[:8]
    if name == "basic":
        return Normalizer(
            name,
            version,
            language,
            lambda texts: without_optional(_finished(words(texts))),
            cuts_characters=True,
        )
    return Normalizer(
        name,
        version,
        language,
        lambda texts: _finished(last(words(texts), False)),
        reconciler=partial(_reconciler, language, rules, tuple(sorted(table.items()))),
        cuts_characters=True,
    )


@lru_cache(maxsize=16)
def _reconciler(
    language: str, rules: frozenset[str], equivalences: tuple[tuple[str, str], ...]
) -> "Reconciler":
    # Imported on use, since the locale libraries take a tenth of a second to load.
    from asr_pipeline.text.aloud.reader import Reader
    from asr_pipeline.text.aloud.stretches import Reconciler

    sources: dict[str, list[str]] = {}
    for old, new in equivalences:
        if new and old != new:
            sources.setdefault(new, []).append(old)
    return Reconciler(Reader(language, rules, sources))


_word_table = lru_cache(maxsize=8)(Words)


def _words(rules: frozenset[str], language: str, texts: pl.Series) -> pl.Series:
    def act(steps: Steps, texts: pl.Series) -> pl.Series:
        return chain(*(step for rule, step in steps if rule in rules))(texts, "case" not in rules)

    english = language == "en"
    texts = act(_ON_CAPITALS if english else _ON_OTHER_CAPITALS, marks.tidy(texts))
    if "case" in rules:
        texts = marks.lowercase(texts, language)
    texts = act(_ON_TEXT + (_ON_ENGLISH_TEXT if english else ()), texts)
    texts = _word_table(language, rules).apply(texts)
    texts = act(_ON_ENGLISH_WORDS if english else _other_fillers(language), texts)
    if "money" in rules:
        texts = where(texts, optional.HAS_SIGN, lambda rows: act(_amounts(language), rows))
    if not rules.isdisjoint(_SPEECH):
        texts = optional.loops(texts, False)
    return texts.str.replace_many([MARK, LEADING], [""])


@cache
def _other_fillers(language: str) -> Steps:
    sounds = language_data(language).get("answers")
    return ("fillers", optional.millimeters), ("fillers", optional.lone_answers(sounds))


@cache
def _amounts(language: str) -> Steps:
    from asr_pipeline.text.aloud.spellout import spellout_of

    spellout = spellout_of(language)
    nouns = list(spellout.locale.phrases("after_price"))
    scales, links = list(spellout.scale_of), list(spellout.locale.phrases("between_amounts"))
    return ("money", optional.sign_after_amount(scales, nouns)), (
        "money",
        optional.sign_once(links, scales),
    )


def _finished(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all("  ", " ", literal=True).str.strip_chars(" ")
