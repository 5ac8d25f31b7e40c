"""A transcript's words with their speakers and times, and what two transcripts' words share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from asr_pipeline.metrics.clip_set import Mask, Places
from asr_pipeline.metrics.coverage import WORD
from asr_pipeline.metrics.diarization import Attribution, attributions
from asr_pipeline.metrics.intervals import Floats
from asr_pipeline.text.edits import DISTANCE_HINT
from asr_pipeline.values import SpeakerTurn

# A few words may lack a time, as those with a malformed one do.
_LEAST_TIMED = 0.9


def spellings(text: pl.Expr) -> pl.Expr:
    """A text's words without case and punctuation, or its characters if it has no spaces."""
    return text.str.to_lowercase().str.replace_all(r"[^\w\s]", "").str.extract_all(WORD)


class SpelledWords(NamedTuple):
    """`pieces` numbers a transcript's `spellings`, and `owners` has the word that each is from."""

    pieces: NDArray[np.uint64]
    owners: Places


@dataclass(frozen=True, eq=False)
class TimedWords:
    """One transcript. A word without a speaker has "", and one without a time has NaN.

    `speakers` has each word's place among the sorted `names`. `spelled` is called only where words
    are matched, since most engines have nothing to be compared by.
    """

    names: NDArray[np.object_]
    speakers: Places
    starts: Floats
    ends: Floats
    spelled: Callable[[], SpelledWords]

    @cached_property
    def labels(self) -> set[str]:
        return set(self.names[np.unique(self.speakers)]) - {""}

    @cached_property
    def own_times(self) -> Mask:
        """The words that are timed by themselves, and not just with their caption or turn."""
        same = (np.diff(self.starts) == 0) & (np.diff(self.ends) == 0)
        timed = self.ends >= self.starts
        own: Mask = timed & ~np.append(same, False) & ~np.append(False, same)
        return own if 2 * own.sum() > timed.sum() else np.zeros_like(own)

    def turns(self, pause_s: float) -> list[SpeakerTurn] | None:
        """Who spoke when, or None if the times do not say when the turns end.

        Segments are taken as they are. Timed words are joined across pauses of up to `pause_s`.
        """
        timed = self.ends >= self.starts
        if timed.mean() < _LEAST_TIMED or (np.isnan(self.ends[-1]) and self.starts[-1] >= 0):
            return None
        order = np.lexsort((self.ends, self.starts, self.speakers))
        order = order[timed[order]]
        speakers, starts, ends = self.speakers[order], self.starts[order], self.ends[order]
        if self.own_times.any():
            changes = np.flatnonzero(np.diff(speakers)) + 1
            ends = np.concatenate([np.maximum.accumulate(own) for own in np.split(ends, changes)])
            is_first = np.append(True, (starts[1:] - ends[:-1]).round(6) > pause_s)
            is_first[changes] = True
            speakers, starts, ends = (
                speakers[is_first],
                starts[is_first],
                ends[np.roll(is_first, -1)],
            )
        columns = (column.tolist() for column in (self.names[speakers], starts, ends))
        return list(dict.fromkeys(map(SpeakerTurn, *columns)))


def timed_words(rows: pl.LazyFrame, column: str) -> dict[str, TimedWords]:
    """The words in a table's `column` by `clip_id`, for the rows that have any."""
    listed = rows.select("clip_id", column).filter(pl.col(column).list.len() > 0).collect()
    words = listed[column].explode().struct.unnest()
    names = (labels := words["speaker"].fill_null("")).unique().sort()
    speakers = names.search_sorted(labels).to_numpy().astype(np.intp)
    starts, ends = words["start_s"].to_numpy(), words["end_s"].to_numpy()
    bounds = np.append(0, listed[column].list.len().cum_sum().to_numpy()).astype(np.intp)
    texts = words.select("text")

    @cache
    def pieces() -> tuple[SpelledWords, Places]:
        """Those of all the rows together, and where each row's begin."""
        each = texts.select(spellings(pl.col("text"))).with_row_index().explode("text").drop_nulls()
        owners = each["index"].cast(pl.Int64).to_numpy()
        return SpelledWords(each["text"].hash().to_numpy(), owners), np.searchsorted(owners, bounds)

    def spelled(at: int) -> SpelledWords:
        (codes, owners), cuts = pieces()
        cut = slice(*cuts[at : at + 2])
        return SpelledWords(codes[cut], owners[cut] - bounds[at])

    found, every_name = {}, names.to_numpy()
    for at, clip_id in enumerate(listed["clip_id"]):
        own = slice(*bounds[at : at + 2])
        found[clip_id] = TimedWords(
            every_name, speakers[own], starts[own], ends[own], partial(spelled, at)
        )
    return found


class MatchedWords:
    """The words that a reference and a transcript spell alike, in the same place.

    They are matched as written, since a normalizer's words no longer have speakers or times.
    """

    def __init__(self, said: TimedWords, written: TimedWords) -> None:
        self._said, self._written = said, written
        first, second = self._spelled = said.spelled(), written.spelled()
        codes = np.unique(np.append(first.pieces, second.pieces), return_inverse=True)[1].tolist()
        sides = codes[: len(first.pieces)], codes[len(first.pieces) :]
        steps = Levenshtein.editops(*sides, score_hint=DISTANCE_HINT)
        *starts, sizes = np.array([tuple(run) for run in steps.as_matching_blocks()], np.intp).T
        within = np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
        self._pieces = [np.repeat(start, sizes) + within for start in starts]
        self._words = first.owners[self._pieces[0]], second.owners[self._pieces[1]]

    def attributions(self) -> list[Attribution]:
        """How many of each person's matched words got each label."""
        (speakers, rows), (labels, columns) = (
            np.unique(side.speakers[words], return_inverse=True)
            for side, words in zip((self._said, self._written), self._words, strict=True)
        )
        together = np.zeros((len(speakers), len(labels)))
        np.add.at(together, (rows, columns), 1)
        names = self._said.names[speakers].tolist(), self._written.names[labels].tolist()
        return attributions(*names, together)

    def time_errors(self) -> tuple[Floats, Floats]:
        """The transcript's starts and ends minus the reference's, where both time the word."""
        said, written = self._said, self._written
        true, found = self._words
        timed = said.own_times[true] & written.own_times[found]
        # Without spaces, two writers may group the same characters into different words.
        opens, closes = (
            timed
            & (np.diff(self._spelled[0].owners, **edge) != 0)[self._pieces[0]]
            & (np.diff(self._spelled[1].owners, **edge) != 0)[self._pieces[1]]
            for edge in ({"prepend": -1}, {"append": -1})
        )
        starts, ends = (
            written.starts[found] - said.starts[true],
            written.ends[found] - said.ends[true],
        )
        return starts[opens].round(6), ends[closes].round(6)
