"""Word alignments and error counts for normalized text, whose tokens are separated by spaces."""

import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from rapidfuzz.distance import Editops, Levenshtein

from asr_pipeline.metrics.live_text import UNSPACED
from asr_pipeline.text.columns import once_each, where
from asr_pipeline.text.edits import DISTANCE_HINT, edits_between

Kind = Literal["hit", "substitution", "deletion", "insertion"]
_KINDS: dict[str, Kind] = {
    "equal": "hit",
    "replace": "substitution",
    "delete": "deletion",
    "insert": "insertion",
}

# Stands between the parts of a pair that are each aligned alone, such as the channels of a call.
PART_BREAK = "\n"
# A wrong word seldom has more wrong characters than this, on average over a recording.
_CHARACTERS_PER_ERROR = 4
# With more errors than this, a closer guess saves more time than it takes.
_MANY_ERRORS = 300
_ANCHOR_WORDS = 3
_OTHER_SPACES = list(filter(str.isspace, map(chr, range(0x3001))))
_OTHER_SPACES.remove(" ")
_ANY_OTHER_SPACE = f"[{''.join(_OTHER_SPACES)}]"
_MISTAKE = pl.Schema(
    {"pair": pl.UInt32, "position": pl.Int64}
    | dict.fromkeys(("kind", "said", "written"), pl.String)
)


class AlignedWord(NamedTuple):
    """`reference` is None for an insertion, and `transcript` for a deletion."""

    kind: Kind
    reference: str | None
    transcript: str | None


def align(reference: str, transcript: str) -> list[AlignedWord]:
    """Every word of one pair, in order, with the errors that `count_errors` counts."""
    if PART_BREAK in reference and reference.count(PART_BREAK) == transcript.count(PART_BREAK):
        parts = map(align, reference.split(PART_BREAK), transcript.split(PART_BREAK))
        return [word for part in parts for word in part]
    said, written = reference.split(), transcript.split()
    steps = edits_between(said, written).as_opcodes()
    return [
        AlignedWord(
            _KINDS[tag],
            None if tag == "insert" else said[said_from + step],
            None if tag == "delete" else written[written_from + step],
        )
        for tag, said_from, said_to, written_from, written_to in steps.as_list()
        for step in range(max(said_to - said_from, written_to - written_from))
    ]


def count_errors(references: pl.Series, transcripts: pl.Series) -> pl.DataFrame:
    """`words`, `substitutions`, `deletions`, `insertions` and `errors`, row for row."""
    return Alignments(references, transcripts).counts()


def count_character_errors(
    references: pl.Series,
    transcripts: pl.Series,
    by_character: pl.Series | None = None,
    expected: pl.Series | None = None,
) -> pl.DataFrame:
    """`characters` and `character_errors`, row for row. Spaces count, as they do in jiwer.

    Those that only the normalizer wrote do not: all in a row that is scored `by_character`, and
    elsewhere those beside a character of a script without spaces.

    `expected` changes no count. A guess that is a little too high tells how wide a band to search,
    which halves the time that a long pair takes.
    """
    references, transcripts = (_unspaced(side, by_character) for side in (references, transcripts))
    differ = references != transcripts
    hints = np.full(len(references), DISTANCE_HINT) if expected is None else expected.to_numpy()
    rows = differ.to_numpy()
    sides = (side.filter(differ).to_list() for side in (references, transcripts))
    errors = np.zeros(len(references), np.int64)
    errors[rows] = [
        Levenshtein.distance(said, written, score_hint=hint)
        for said, written, hint in zip(*sides, hints[rows].tolist(), strict=True)
    ]
    return pl.DataFrame(
        {"characters": references.str.len_chars().cast(pl.Int64), "character_errors": errors}
    )


def _unspaced(texts: pl.Series, by_character: pl.Series | None) -> pl.Series:
    if by_character is not None:
        texts = where(texts, by_character, lambda rows: rows.str.replace_all(" ", "", literal=True))
    # No such script lies below U+0E00, and a range is far quicker to look for.
    return where(
        texts, r"[\x{e00}-\x{10ffff}]", lambda rows: rows.str.replace_all(f" ?({UNSPACED}) ?", "$1")
    )


class Alignments:
    """Many pairs, aligned in bulk: equal pairs are skipped, and a repeated pair is aligned once."""

    def __init__(self, references: pl.Series, transcripts: pl.Series) -> None:
        self._pairs = pl.DataFrame({"reference": references, "transcript": transcripts})
        self._distinct = self._pairs.filter(references != transcripts).unique()
        said, written = (side.to_list() for side in self._distinct)
        texts = list(dict.fromkeys([*said, *written]))
        coded = dict(zip(texts, code_words(texts), strict=True))
        self._edits = [
            edits_between(coded[reference], coded[transcript])
            for reference, transcript in zip(said, written, strict=True)
        ]

    def counts(self) -> pl.DataFrame:
        """`words`, `substitutions`, `deletions`, `insertions` and `errors`, row for row."""
        deletions = [[edit[0] for edit in edits.as_list()].count("delete") for edits in self._edits]
        counted = self._distinct.with_columns(
            errors=pl.Series([len(edits) for edits in self._edits], dtype=pl.Int64),
            deletions=pl.Series(deletions, dtype=pl.Int64),
            growth=pl.Series([e.dest_len - e.src_len for e in self._edits], dtype=pl.Int64),
        )
        insertions = pl.col("deletions") + pl.col("growth")
        return (
            self._pairs.join(counted, on=self._pairs.columns, how="left", maintain_order="left")
            .select(
                words=count_words(self._pairs["reference"]),
                substitutions=pl.col("errors") - pl.col("deletions") - insertions,
                deletions="deletions",
                insertions=insertions,
                errors="errors",
            )
            .fill_null(0)
        )

    def expected_character_errors(self) -> pl.Series:
        """A guess for `count_character_errors`, row for row."""
        guesses = [len(edits) * _CHARACTERS_PER_ERROR for edits in self._edits]
        for pair, edits in enumerate(self._edits):
            if len(edits) > _MANY_ERRORS:
                said, written = map(str.split, self._distinct.row(pair))
                guesses[pair] = _most_character_errors(said, written, edits)
        found = self._distinct.with_columns(guess=pl.Series(guesses, dtype=pl.Int64))
        rows = self._pairs.join(found, on=self._pairs.columns, how="left", maintain_order="left")
        return rows["guess"].fill_null(0)

    def mistakes(self, rows: pl.Series) -> pl.DataFrame:
        """Each error where `rows` is true: `row`, `position`, `kind`, `said` and `written`."""
        wanted = (
            self._pairs.with_row_index("row")
            .filter(rows)
            .join(self._distinct.with_row_index("pair"), on=self._pairs.columns)
        )
        distinct = wanted.select("pair", "reference", "transcript").unique("pair")
        found = pl.DataFrame(list(self._mistakes(distinct)), schema=_MISTAKE, orient="row")
        return wanted.select("row", "pair").join(found, on="pair").drop("pair")

    def _mistakes(self, pairs: pl.DataFrame) -> Iterator[tuple[object, ...]]:
        for pair, reference, transcript in pairs.iter_rows():
            said, written = reference.split(), transcript.split()
            for tag, at, to in self._edits[pair].as_list():
                yield (
                    pair,
                    at,
                    _KINDS[tag],
                    None if tag == "insert" else said[at],
                    None if tag == "delete" else written[to],
                )


def _most_character_errors(said: list[str], written: list[str], edits: Editops) -> int:
    """A close upper bound: the errors between one run of several equal words and the next."""
    errors = at = to = 0
    for start, target, size in edits.as_matching_blocks():
        if not 0 < size < _ANCHOR_WORDS:
            errors += Levenshtein.distance(
                " ".join(said[at : start + 1]), " ".join(written[to : target + 1])
            )
            at, to = start + size, target + size
    return errors + 1


def code_words(texts: Sequence[str]) -> Sequence[Sequence[object]]:
    """Each text with one character for each word, which is what rapidfuzz compares fastest."""
    words = _split(pl.Series(texts, dtype=pl.String))
    numbered = words.explode(empty_as_null=False).cast(pl.Categorical(pl.Categories.random()))
    numbers = numbered.to_physical().to_numpy()
    # The commonest words get the first 256 codes, which rapidfuzz looks up without hashing.
    codes = np.argsort(np.argsort(-np.bincount(numbers))).astype("<u4")[numbers]
    joined: Sequence[object]
    if codes.max(initial=0) <= sys.maxunicode:
        joined = codes.tobytes().decode("utf-32-le", "surrogatepass")
    else:
        joined = codes.tolist()
    return [joined[start:end] for start, end in pairwise([0, *words.list.len().cum_sum()])]


def count_words(texts: pl.Series) -> pl.Series:
    return once_each(texts, lambda distinct: _split(distinct).list.len()).cast(pl.Int64)


def _split(texts: pl.Series) -> pl.Series:
    """As `str.split` does."""
    spaced = where(
        texts, _ANY_OTHER_SPACE, lambda rows: rows.str.replace_many(_OTHER_SPACES, [" "])
    )
    return spaced.str.split(" ").list.filter(pl.element() != "")
