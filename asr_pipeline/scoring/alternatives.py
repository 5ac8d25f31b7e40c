"""Picks, among the alternatives that NIST's formats allow, those with the fewest errors.

The reference `a { big / large } (uh) dog` and the transcript `a large dog` become `a large uh dog`
on both sides. An optional word that is missing counts as heard, as it does in sclite with `-D`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from asr_pipeline.formats.text.nist_markup import CLOSE, OPEN, OR, is_optional
from asr_pipeline.text.edits import DISTANCE_HINT
from asr_pipeline.values import Word

# Each written token's normalized words.
Forms = Mapping[str, Sequence[str]]

# An error outweighs all else. Among equal totals, sclite's own weights decide.
_ERROR = 1 << 20
_SUBSTITUTION, _GAP, _MISSING = _ERROR + 4, _ERROR + 3, 2
# The search is quadratic, so a text is cut in the middle of each run of this many words that
# both sides have. Where there is no such run, it is cut after the longest window.
_ANCHOR_WORDS = 8
_LONGEST_WINDOW = 150


class _Step(NamedTuple):
    """A way to reach a place in a text from the place `source`, by one normalized word or none.

    `word` is the written word that this step begins, and `missing` says that it was passed over.
    """

    source: int
    form: str | None = None
    word: Word | None = None
    missing: bool = False


def tokens_of(word: Word) -> list[str]:
    """The tokens that `Forms` needs for this word and its alternatives."""
    tokens = [word.text] if word.choices is None else word.choices.split()
    return [word.text, *(token[1:-1] if is_optional(token) else token for token in tokens)]


def choose(
    said: Sequence[Word], written: Sequence[Word], forms: Forms
) -> tuple[list[Word], list[Word]]:
    """The reference's and the transcript's words, with every choice made."""
    reference: list[Word] = []
    transcript: list[Word] = []
    first, second = ([word for word in side if word.choices != ""] for side in (said, written))
    for left, right in _windows(first, second, forms):
        if any(word.choices for word in (*left, *right)):
            left, right = _words_along(_best_path(_graph(left, forms), _graph(right, forms)))
        reference += left
        transcript += right
    return reference, transcript


def _windows(
    said: list[Word], written: list[Word], forms: Forms
) -> Iterator[tuple[list[Word], list[Word]]]:
    """Both texts, cut at the same places."""
    keys, other_keys = ([" ".join(forms[word.text]) for word in side] for side in (said, written))
    steps = Levenshtein.opcodes(keys, other_keys, score_hint=DISTANCE_HINT).as_list()
    start, other_start, size, run = 0, 0, 0, 0
    for tag, at, end, to, other_end in steps:
        while at < end or to < other_end:
            passed = said[at : min(at + 1, end)] + written[to : min(to + 1, other_end)]
            at, to = min(at + 1, end), min(to + 1, other_end)
            plain = tag == "equal" and not any(word.choices for word in passed)
            run = run + 1 if plain else 0
            size += max(len(tokens_of(word)) - 1 for word in passed)
            if run == _ANCHOR_WORDS or size >= _LONGEST_WINDOW:
                cut, other_cut = at - run // 2, to - run // 2
                yield said[start:cut], written[other_start:other_cut]
                start, other_start, size, run = cut, other_cut, 0, 0
    yield said[start:], written[other_start:]


def _graph(words: Sequence[Word], forms: Forms) -> list[list[_Step]]:
    """The steps that lead to each place. Places are in order, and the last is the text's end."""
    places: list[list[_Step]] = [[]]

    def add(*steps: _Step) -> int:
        places.append(list(steps))
        return len(places) - 1

    def spell(source: int, word: Word) -> int:
        own = forms[word.text]
        source = add(_Step(source, own[0] if own else None, word))
        for form in own[1:]:
            source = add(_Step(source, form))
        return source

    at = 0
    for word in words:
        if word.choices is None:
            at = spell(at, word)
            continue
        braces: list[tuple[int, list[int]]] = []  # where each opened, and its alternatives' ends
        for token in word.choices.split():
            if token == OPEN:
                braces.append((at, []))
            elif token == OR:
                braces[-1][1].append(at)
                at = braces[-1][0]
            elif token == CLOSE:
                at = add(*map(_Step, (*braces.pop()[1], at)))
            elif is_optional(token):
                bare = word._replace(text=token[1:-1], choices=None)
                at = add(_Step(spell(at, bare)), _Step(at, None, bare, missing=True))
            else:
                at = spell(at, word._replace(text=token, choices=None))
    return places


def _best_path(
    said: list[list[_Step]], written: list[list[_Step]]
) -> list[tuple[_Step | None, _Step | None]]:
    """The steps that both sides take, in order, in their cheapest alignment."""
    costs = [[0] * len(written) for _ in said]

    def moves(at: int, to: int) -> Iterator[tuple[int, _Step | None, _Step | None]]:
        for left in said[at]:
            for right in written[to] if left.form is not None else ():
                if right.form is not None:
                    cost = 0 if left.form == right.form else _SUBSTITUTION
                    yield costs[left.source][right.source] + cost, left, right
        for left in said[at]:
            yield costs[left.source][to] + _cost_alone(left), left, None
        for right in written[to]:
            yield costs[at][right.source] + _cost_alone(right), None, right

    for at, row in enumerate(costs):
        for to in range(len(row)):
            row[to] = min([move[0] for move in moves(at, to)], default=0)
    path = []
    at, to = len(said) - 1, len(written) - 1
    while at or to:
        _, left, right = next(move for move in moves(at, to) if move[0] == costs[at][to])
        path.append((left, right))
        at, to = left.source if left else at, right.source if right else to
    return path[::-1]


def _cost_alone(step: _Step) -> int:
    return _GAP if step.form is not None else _MISSING * step.missing


def _words_along(path: list[tuple[_Step | None, _Step | None]]) -> tuple[list[Word], list[Word]]:
    """Both sides' words. A missing optional word is given to both, with "" for its `choices`."""
    sides: tuple[list[Word], list[Word]] = ([], [])
    for steps in path:
        for side, step in enumerate(steps):
            if step and step.word and step.missing:
                for words in sides:
                    words.append(step.word._replace(choices=""))
            elif step and step.word:
                sides[side].append(step.word)
    return sides
