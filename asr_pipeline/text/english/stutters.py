"""Words and short phrases said twice by accident: "I, I", "in the, in the", "th- the"."""

from itertools import compress, count
from operator import eq

import numpy as np
import polars as pl

from asr_pipeline.text.english.lexicon import (
    AUXILIARIES,
    CONJUNCTIONS,
    FUNCTION_WORDS,
    LABELS,
    SUBJECTS,
    TITLES,
)
from asr_pipeline.text.language import vocabulary
from asr_pipeline.text.steps import (
    MARK,
    OPTIONAL,
    MatchContext,
    any_of,
    chain,
    in_context,
    replace_marks,
    spaced,
)

# A stutter is judged by this many words before it, and lies within twice as many after its start.
_MARGIN = 5
# Other words are repeated for emphasis ("very very", "no no"), and that is kept.
_STUTTERED = FUNCTION_WORDS - {"had"} | vocabulary("just let it's that's i'm we're")
# These also end a clause ("Pay it. It is due"), so they stutter only where one begins.
_OBJECTS = vocabulary("it you that her there this")
_BEFORE_CLAUSE = CONJUNCTIONS | vocabulary("that think mean know guess well yes no yeah okay now")
_BEFORE_LETTER = LABELS | vocabulary("plan vitamin grade class type series schedule appendix")
_BEFORE_NOUN = vocabulary("a the my your his her our their")
# "12A, a letter", "9 a.m. Am I right?"
_AFTER_NUMBER = vocabulary("a am")
_ASKED_OF = SUBJECTS - {"it"}
# After these a word's double is grammar: "checked in in March".
_GRAMMATICAL_AFTER = {
    "in": vocabulary(
        "check checked came come log logged sign signed turned walk walked went moved"
    ),
    "on": vocabulary("going went go goes put turned moved carry carried later"),
    "do": vocabulary("i we you they"),
    "for": vocabulary("asked paid"),
    "i": vocabulary("war part type class count section schedule elizabeth charles james than"),
    "a": _BEFORE_LETTER,
    # "it was so-so", "I think so, so we left"
    "so": vocabulary(
        """am is are was were been be a just only pretty feel feels felt feeling think thought hope
        believe guess say said do did doing or"""
    ),
    # Nouns and acronyms: "the will will be read", "the OR or the ICU".
    "will": _BEFORE_NOUN,
    "can": _BEFORE_NOUN | vocabulary("trash gas"),
    "or": vocabulary("the an"),
    "who": vocabulary("the"),
    "may": vocabulary("in of since until last"),
}


def _ends_clause(verb: str, before: list[str], following: str) -> bool:
    """Whether the first of two like auxiliaries says something of its own."""
    if not before or before[-1] not in SUBJECTS:
        return False
    # "He did. Did you?", "It is. Is that all?", "What he did did not help."
    asks = following in _ASKED_OF or (verb in ("is", "was") and following in ("it", "that"))
    return asks or before[-2:-1] in (["what"], ["all"])


def _is_spelled(letter: str, *neighbors: str) -> bool:
    """Whether a doubled "a" or "i" stands among the letters or digits of a code: A-A-R-O-N."""
    return len(letter) == 1 and any(
        len(word) == 1 and word not in "ai" and word.isalnum() for word in neighbors
    )


def _is_stutter(phrase: list[str], before: list[str], following: str) -> bool:
    first, last, previous = phrase[0], phrase[-1], before[-1] if before else ""
    if last in ("is", "was") and "what" in before[-3:]:
        return False
    if len(phrase) > 1:
        pronoun = first in SUBJECTS and not any(word[0].isdigit() for word in phrase)
        return pronoun or (_STUTTERED.issuperset(phrase) and last != "on")
    if (
        previous in TITLES
        or _is_spelled(first, *before[-2:], following)
        or (first in AUXILIARIES and _ends_clause(first, before, following))
    ):
        return False
    if first in _OBJECTS:
        begins = not previous or (previous in _BEFORE_CLAUSE and first != "that")
        begins = begins or previous in CONJUNCTIONS
        return begins or first in (previous, following) or (first, following) == ("you", "know")
    if (first in _AFTER_NUMBER and previous.isdigit()) or (first == "so" and not following):
        return False
    return first in _STUTTERED and previous not in _GRAMMATICAL_AFTER.get(first, ())


def _said_once(written: list[str]) -> list[str]:
    places = [at for at, word in enumerate(written) if word[-1] != OPTIONAL]
    words = [written[at].lower() for at in places]
    for size in (1, 2, 3):
        dropped: set[int] = set()
        for at in compress(count(), map(eq, words, words[size:])):
            phrase = words[at : at + size]
            if at in dropped or phrase != words[at + size : at + 2 * size]:
                continue
            following = "".join(words[at + 2 * size : at + 2 * size + 1])
            if _is_stutter(phrase, words[max(at - 3, 0) : at], following):
                dropped.update(range(at, at + size))
        for at in dropped:
            written[places[at]] += OPTIONAL
        if dropped:
            kept = [at not in dropped for at in range(len(words))]
            words, places = list(compress(words, kept)), list(compress(places, kept))
    return written


def repeats(texts: pl.Series, cased: bool) -> pl.Series:
    """Python reads only around the places where a word, or a pair of words, comes straight back."""
    listed = texts.str.strip_chars(" ").str.split("  ")
    written = listed.explode()
    # Where each word and each text begins, were the texts joined. A word has a space on each side.
    starts = np.r_[0, np.cumsum(written.str.len_chars().to_numpy() + 2, dtype=np.int64)]
    text_starts = starts[np.r_[0, np.cumsum(listed.list.len().to_numpy(), dtype=np.int64)]]
    is_scored = ~written.str.ends_with(OPTIONAL)
    words = (written.str.to_lowercase() if cased else written).filter(is_scored)
    one, two, three = (words == words.shift(-size) for size in (1, 2, 3))
    places = (one | (two & two.shift(-1)) | (three & three.shift(-1))).arg_true()
    found = places.filter(words.gather(places).is_in(_STUTTERED | SUBJECTS)).to_numpy()
    # The margins count scored words, and end where the text does.
    edges = np.r_[[0] * _MARGIN, starts[:-1][is_scored.to_numpy()], starts[[-1] * 2 * _MARGIN]]
    rows = np.searchsorted(text_starts, edges[found + _MARGIN], "right") - 1
    firsts = np.maximum(edges[found] - text_starts[rows], 0)
    lasts = edges[found + 3 * _MARGIN] - text_starts[rows]
    ranges: dict[int, list[list[int]]] = {}
    for row, start, end in zip(rows.tolist(), firsts.tolist(), lasts.tolist(), strict=True):
        own = ranges.setdefault(row, [])
        if not own or start >= own[-1][1]:
            own.append([start, end])
        own[-1][1] = end
    mended = map(_mended, texts.gather(list(ranges)).to_list(), ranges.values())
    return texts.clone().scatter(list(ranges), pl.Series(mended, dtype=pl.String))


def _mended(text: str, ranges: list[list[int]]) -> str:
    """Looks for stutters in these ranges of characters."""
    pieces: list[str] = []
    done = 0
    for start, end in ranges:
        pieces += text[done:start], spaced(" ".join(_said_once(text[start:end].split())))
        done = end
    return "".join(pieces) + text[done:]


def _unless_restarted(place: MatchContext) -> list[str]:
    """A fragment goes if the next word begins with it, and it is no word or label itself."""
    fragment = place.words[-1]
    restarted = len(place.following) > 1 and place.following.startswith(fragment)
    labeled = place.previous in _BEFORE_LETTER or place.previous[-1:].isdigit()
    spelled = len(place.previous) == 1 and place.previous not in ("a", "i")
    if not restarted or (len(fragment) == 1 and (labeled or spelled or place.previous == "and")):
        return place.words
    return [word + OPTIONAL * place.following.startswith(word) for word in place.words]


def _without_cut_offs(text: str) -> str:
    *fragments, word = text.split()
    stems = [fragment.lower().rstrip("-") for fragment in fragments]
    restarted = [stem not in FUNCTION_WORDS and word.lower().startswith(stem) for stem in stems]
    flagged = zip(fragments, restarted, strict=True)
    return " ".join([*(part[:-1] + OPTIONAL if gone else part for part, gone in flagged), word])


# The hyphen of "s- saw" is how a transcriber spells an unfinished word.
cut_offs = replace_marks(r"\b(?:[a-z]+- +)+[a-z]+", _without_cut_offs)
_SUBJECT, _AUXILIARY = any_of(SUBJECTS), any_of(AUXILIARIES)
_MARKED = f"${{1}}{MARK}${{2}}"
meant_twice = chain(
    # Where a clause ends with it, this is the adjective. Elsewhere a hyphen also joins stutters.
    replace_marks(r"\b(so-so)([.?!]|, but)", _MARKED),
    # "I did. I did not." is two answers, and "I did, I didn't" one restart.
    replace_marks(
        rf"(\b{_SUBJECT} {_AUXILIARY})([.!] +{_SUBJECT} (?:[a-z]+ ?not|[a-z]+n't)\b)", _MARKED
    ),
)
# Sounds that are neither words nor usual initials, with or without the hyphen that marks them.
_FRAGMENT = "(?:[tswc]h|[bcfgpt]r|[bcfgps]l|s[cpt]r|sp|w|y)"
false_starts = in_context(f"{_FRAGMENT}(?: {_FRAGMENT})*", _unless_restarted)
