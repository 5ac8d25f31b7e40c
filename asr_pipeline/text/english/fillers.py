"""The okay and yeah that a clean transcript leaves out, and the answers that look like fillers.

The neighboring words decide, so that text without punctuation is treated alike. Punctuation is
consulted only where ignoring it could hide an answer or invent one.
"""

import re
from itertools import pairwise

import polars as pl

from asr_pipeline.text.columns import where
from asr_pipeline.text.english.lexicon import AUXILIARIES, DETERMINERS, SUBJECTS
from asr_pipeline.text.language import vocabulary
from asr_pipeline.text.steps import (
    MARK,
    OPTIONAL,
    MatchContext,
    chain,
    in_context,
    look_up,
    pairs,
    replace_marks,
)

_YES = pairs(
    """uh huh/uhhuh/uh hum/ah huh=uh-huh,
    mm hmm/mm hm/mmm hmm/mmm hm/m hm/m hmm/mhm/mhmm/mmhm/mmhmm/um hum/um hmm/um hm/mm hum=mm-hmm"""
)
# In "um HM" the capitals were taken for an acronym's.
_YES |= {sounds + MARK: answer for sounds, answer in _YES.items() if sounds.endswith(" hm")}
_NO = pairs(
    """uhuh/unh unh/unh uh=uh-uh, huh uh=huh-uh, nuh uh=nuh-uh, uh oh=uh-oh,
    mm mm/mmm mmm/hm mm/hmm mm/mm mmm=mm-mm"""
)
_SAYING = vocabulary("say says said saying answer answered replied")
_QUESTION_WORDS = vocabulary("what where when who why how which whose")
_ASKED_OF = SUBJECTS | vocabulary("that this anyone anybody anything")


def _is_asked(before: list[str]) -> bool:
    """Whether the last words look like a question."""
    if before[-1:] in (["right"], ["correct"]):
        return True
    recent = before[-16:]
    if recent[:1] and recent[0] in AUXILIARIES | _QUESTION_WORDS and len(before) <= 16:
        return True
    return any(a in AUXILIARIES and b in _ASKED_OF for a, b in pairwise(recent))


def _opens_question(after: list[str]) -> bool:
    words = [word for word in after[:5] if word not in ("and", "so", "okay", "now")]
    return bool(words) and (
        words[0] in _QUESTION_WORDS
        or (words[0] in AUXILIARIES and not (_ASKED_OF | DETERMINERS).isdisjoint(words[1:2]))
    )


written_answers = chain(
    replace_marks(r"\buh-huh\b", "uhhuh"),
    replace_marks(r"\buh-uh\b", "uhuh"),
    replace_marks(r"([.?!] +)uh uh([.!])", "${1}uhuh${2}"),
    # "uh, uh, I think" is two hesitations, wherever it stands.
    replace_marks(r"\buh((?:[,.]+|-+| -+) +uh\W+\w)", f"uh{MARK}${{1}}"),
)


def _no_or_hesitation(place: MatchContext) -> list[str]:
    if not place.before and not place.after and set(place.words) == {"uh"}:
        return ["uh-uh"] * (len(place.words) // 2)
    at_edge = not place.before or not place.after
    replies = place.previous in _SAYING | {"no"} or _opens_question(place.after)
    is_no = place.words == ["uh", "uh"] and (at_edge or replies or _is_asked(place.before[-10:]))
    return ["uh-uh"] if is_no else [word.removesuffix(MARK) for word in place.words]


answers = chain(
    look_up(_YES), in_context(f"uh{MARK}?(?: uh{MARK}?)+", _no_or_hesitation), look_up(_NO)
)

_BEFORE_ADJECTIVE = (
    _SAYING
    | SUBJECTS - {"there"}
    | vocabulary(
        """am is are was were be been being not an the his her their my your that everything
        everyone everybody feel feels felt feeling look looks looked looking seem seems seemed
        sound sounds sounded appear appears appeared do does did doing done go goes went going work
        works worked working run runs ran running slept sleeping drove driving breathing eating
        tasted along out me him them pretty quite just totally perfectly mostly still really to
        probably otherwise than only"""
    )
)
_AFTER_ADJECTIVE = vocabulary("with to for by enough")
_REQUESTING = vocabulary("can could will would may shall")
_OKAY = "(?:okay|ok)"
_MOVING_ON = vocabulary("so and but let now then next anyway well thanks thank hi hello hey good")
_OPENING_ANSWER = SUBJECTS | {"that"}
_LEAD_INS = vocabulary("and so but well oh uh um yeah yes no okay ok then now like right alright")


def _mark_okay(text: str) -> str:
    return text if re.split(" +", text.lower())[0] in _LEAD_INS else text + MARK


_mark_meant = chain(
    replace_marks(rf"\w+ +{_OKAY}\b", _mark_okay),
    replace_marks(
        r"""(\?["”]? +(?:[a-z]\. +)?(?:(?:uh|um|oh|well),? +)?yeah)\b""", f"${{1}}{MARK}"
    ),
)


def written_acknowledgments(texts: pl.Series, cased: bool) -> pl.Series:
    """In punctuated text, marks an "okay" inside a clause and a "yeah" after a question mark."""
    return where(texts, r"[.,?!](?: |$)", lambda rows: _mark_meant(rows, cased))


def _acknowledgment(place: MatchContext) -> list[str]:
    # Where punctuation is scored, its marks are among the neighbors.
    place = MatchContext(*([word for word in part if word[0].isalnum()] for part in place))
    words = [word.removesuffix(MARK) for word in place.words]
    okay = words[0] != "yeah"
    if place.before:
        okay = okay and (place.words[0].endswith(MARK) or _okay_is_meant(place))
    elif not place.after:
        okay = set(words) != {"yeah"}
    else:
        okay = okay and words[-1] != "yeah" and place.following in ("with", "by")
    yeah = "yeah" + MARK in place.words or ("yeah" in words and _yeah_is_reply(place))
    # An answer counts once, however often it is said.
    wanted = {"yeah": yeah, "okay": okay}
    kinds = (word if word == "yeah" else "okay" for word in words)
    return [
        word if wanted.pop(kind, False) else word + OPTIONAL
        for word, kind in zip(words, kinds, strict=True)
    ]


def _okay_is_meant(place: MatchContext) -> bool:
    if place.following in ("next", "let"):
        return False
    if place.previous in _BEFORE_ADJECTIVE and place.before[-2:] != ["thank", "you"]:
        return True
    if _is_subject(place) or _grants_request(place):
        return True
    # "is your back okay", and an "okay" that answers the last question.
    inverted = place.before[-3:-2] and place.before[-3] in ("is", "are", "was", "were")
    return bool(
        (inverted and place.before[-2] in ("the", "your", "his", "her") and len(place.before) < 5)
        or place.following in _AFTER_ADJECTIVE
        or (not place.after and len(place.words) == 1 and _is_asked(place.before))
    )


def _is_subject(place: MatchContext) -> bool:
    """In "Tulsa, OK is home" no question follows, as it does in "okay, is that all"."""
    return place.following in ("is", "was") and not _opens_question(place.after)


def _grants_request(place: MatchContext) -> bool:
    return any(a in _REQUESTING and b in SUBJECTS for a, b in pairwise(place.before[-6:]))


def _yeah_is_reply(place: MatchContext) -> bool:
    """The yeah of "Yeah, I signed it" answers, and that of "Yeah, so we left" only leads in."""
    if not place.after or place.previous in _SAYING or _opens_question(place.after):
        return True
    if place.following in _MOVING_ON or " ".join(place.after[:2]) in ("i mean", "you know"):
        if not place.before:
            return False
    elif not place.before or place.following in _OPENING_ANSWER:
        return True
    recent = " ".join(place.before[-10:])
    addressed = re.search(r"(?<!thank )\byour?\b(?! know)", recent)
    return bool(addressed) or _is_asked(place.before)


_ACKNOWLEDGMENT = f"(?:{_OKAY}|yeah){MARK}?"
acknowledgments = in_context(f"{_ACKNOWLEDGMENT}(?: {_ACKNOWLEDGMENT})*", _acknowledgment)
