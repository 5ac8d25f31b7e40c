"""Concatenated minimum-permutation WER: each speaker's words against the best-matching label's.

A `turns` table has `clip_id`, `speaker` and `text`, one row per turn, in the order spoken.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice, product

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from asr_pipeline.metrics.alignment import code_words
from asr_pipeline.metrics.word_runs import runs_in, runs_of
from asr_pipeline.text.steps import without_optional
from asr_pipeline.values import Word

_ERRORS = pl.Schema({"clip_id": pl.String, "cp_words": pl.Int64, "cp_errors": pl.Int64})
# Pairs of words. Fewer are compared in less time than threads take to start.
_CELLS_FOR_THREADS = 10_000_000
_FEW_WORDS, _MOST_BRIEF_PAIRS = 40, 100
# Takes prepared references and transcripts with their clip ids, and returns them as scored.
Reconcile = Callable[[pl.Series, pl.Series, pl.Series], Sequence[pl.Series]]


def turns_of(words: Mapping[str, Sequence[Word]]) -> pl.DataFrame:
    """The turns of each clip's words, by clip id."""
    return _labeled(runs_of(words, "speaker"))


def turns_in(clips: pl.LazyFrame, column: str) -> pl.DataFrame:
    """The turns in a table whose `column` lists each clip's words."""
    return _labeled(runs_in(clips, column, "speaker"))


def _labeled(turns: pl.DataFrame) -> pl.DataFrame:
    """The clips that have speaker labels, or none if no clip tells two speakers apart.

    That is judged over all clips. An engine that can tell speakers apart, yet gave one clip a
    single label, made a mistake there; leaving the clip out would reward it.
    """
    labels = pl.col("speaker").filter(pl.col("speaker") != "").n_unique().over("clip_id")
    counted = turns.with_columns(pl.col("speaker").fill_null(""), labels=labels)
    real = (pl.col("labels") > 0) & (pl.col("labels").max() > 1)
    return counted.filter(real).drop("labels")


def count_cp_errors(
    references: pl.DataFrame, transcripts: pl.DataFrame, reconcile: Reconcile | None = None
) -> pl.DataFrame:
    """`clip_id`, `cp_words` and `cp_errors` for each clip that has turns on both sides.

    The turns' text is normalized already, or prepared for `reconcile`.
    """
    if references.is_empty() or transcripts.is_empty():
        return pl.DataFrame(schema=_ERRORS)
    clip_ids = set(transcripts["clip_id"]).intersection(references["clip_id"])
    speakers = (
        pl.concat([references.with_columns(side=0), transcripts.with_columns(side=1)])
        .filter(pl.col("clip_id").is_in(clip_ids), pl.col("text") != "")
        .group_by("clip_id", "side", "speaker", maintain_order=True)
        .agg(pl.col("text").str.join(" "))
    )
    texts = speakers["text"]
    coded = code_words((without_optional(texts) if reconcile else texts).to_list())
    sides: dict[str, tuple[list[int], list[int]]] = {key: ([], []) for key in sorted(clip_ids)}
    for row, (clip_id, side) in enumerate(speakers.select("clip_id", "side").iter_rows()):
        sides[clip_id][side].append(row)
    clips = {clip_id: _Matching(coded, *rows) for clip_id, rows in sides.items()}
    if reconcile:
        _forgive(clips, texts, reconcile)
    rows = [(clip_id, int(clip.said_words.sum()), clip.errors()) for clip_id, clip in clips.items()]
    return pl.DataFrame(rows, schema=_ERRORS, orient="row")


class _Matching:
    """The ways to match one clip's speakers with its labels. `said` and `written` are their rows.

    Unmatched, all of a speaker's words are errors. Minimizing what a match changes in that total
    needs no square matrix, so thousands of labels on one side cost little.
    """

    def __init__(
        self, coded: Sequence[Sequence[object]], said: list[int], written: list[int]
    ) -> None:
        self.said, self.written = said, written
        first, second = ([coded[row] for row in rows] for rows in (said, written))
        self.said_words = np.array([len(words) for words in first], np.int64)
        self.written_words = np.array([len(words) for words in second], np.int64)
        cells = self.said_words.sum() * self.written_words.sum()
        workers = -1 if cells > _CELLS_FOR_THREADS else 1
        self.distances = cdist(
            first, second, scorer=Levenshtein.distance, dtype=np.int64, workers=workers
        )

    def best(self) -> list[tuple[int, int]]:
        from scipy.optimize import linear_sum_assignment

        return list(zip(*linear_sum_assignment(self._changes()), strict=True))

    def _changes(self) -> np.ndarray:
        return np.asarray(self.distances - self.said_words[:, None] - self.written_words)

    def errors(self) -> int:
        changes = self._changes()
        total = self.said_words.sum() + self.written_words.sum()
        return int(total + sum(changes[pair] for pair in self.best()))

    def likely(self) -> list[tuple[int, int]]:
        """The matches that could be best once formatting is forgiven.

        Among those who say much, that changes nothing. A speaker who says only "4567" has no word
        in common with the label that says it in words.
        """
        rows, columns = (
            np.flatnonzero(words <= _FEW_WORDS).tolist()
            for words in (self.said_words, self.written_words)
        )
        return sorted({*self.best(), *islice(product(rows, columns), _MOST_BRIEF_PAIRS)})


def _forgive(clips: Mapping[str, _Matching], texts: pl.Series, reconcile: Reconcile) -> None:
    """Counts the likely matches again, without the errors that are only formatting."""
    pairs = [(clip_id, clip, pair) for clip_id, clip in clips.items() for pair in clip.likely()]
    if not pairs:
        return
    said = texts.gather([clip.said[row] for _, clip, (row, _) in pairs])
    written = texts.gather([clip.written[column] for _, clip, (_, column) in pairs])
    clip_ids = pl.Series([clip_id for clip_id, _, _ in pairs])
    coded = code_words(pl.concat(reconcile(said, written, clip_ids)).to_list())
    for (_, clip, pair), first, second in zip(pairs, coded, coded[len(pairs) :], strict=False):
        # Forgiving adds no error, so the distance so far tells how wide a band to search.
        hint = int(clip.distances[pair])
        clip.distances[pair] = Levenshtein.distance(first, second, score_hint=hint)
