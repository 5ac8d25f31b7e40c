"""Counts cpWER's errors, and finds each speaker's turns in a normalized reference.

Here a side's turns are one cell of its pair's row: a list of `speaker` and `text`.
"""

from collections.abc import Mapping
from itertools import groupby

import polars as pl

from asr_pipeline.metrics.cpwer import count_cp_errors
from asr_pipeline.metrics.live_text import has_word
from asr_pipeline.metrics.speakers import turn_spans
from asr_pipeline.scoring.batches import Batches
from asr_pipeline.scoring.nist import Settled, TranscriptKey
from asr_pipeline.scoring.rules import Rules
from asr_pipeline.scoring.texts import counted_texts
from asr_pipeline.values import Transcript

_KEYS = ("engine", "mode", "clip_id")
SIDES = ("said_turns", "written_turns")
_TURNS = pl.List(pl.Struct({"speaker": pl.String, "text": pl.String}))
# Where nothing was said there are no labels, but whatever the other side has there counts.
_SILENCE = pl.concat_list(pl.struct(speaker=pl.lit(""), text=pl.lit("")))


class Turns:
    """Who said what on both sides of `pairs`, which have their keys, `reference` and `text`.

    `said`, and each engine's and mode's table in `written`, come from `metrics.cpwer`. They are
    empty for a side that does not tell speakers apart.
    """

    def __init__(
        self,
        pairs: pl.DataFrame,
        said: pl.DataFrame,
        written: Mapping[tuple[str, str], pl.DataFrame],
    ) -> None:
        heard = [
            _listed(turns, "written_turns").with_columns(engine=pl.lit(engine), mode=pl.lit(mode))
            for (engine, mode), turns in written.items()
        ]
        none = pl.DataFrame(schema=dict.fromkeys(_KEYS, pl.String) | {"written_turns": _TURNS})
        silent = pl.when(~has_word(pl.col("reference")) & (not said.is_empty())).then(_SILENCE)
        self._pairs = (
            pairs.join(_listed(said, "said_turns"), "clip_id", "left", maintain_order="left")
            .join(pl.concat([none, *heard], how="diagonal"), _KEYS, "left", maintain_order="left")
            .select(
                *_KEYS,
                "language",
                pl.coalesce("said_turns", silent),
                "written_turns",
                unspoken=~has_word(pl.col("text"))
                & pl.col("written_turns").is_not_null().any().over("engine", "mode"),
            )
        )

    def as_settled(self, settled: Mapping[TranscriptKey, Settled]) -> pl.DataFrame:
        """For each pair, its `language`, `said_turns` and `written_turns`, null without labels."""
        pairs = self._pairs
        if settled:
            rows = [(*key, *map(_turns_of, sides)) for key, sides in settled.items()]
            new = pl.DataFrame(rows, pairs.select(*_KEYS, *SIDES).schema, orient="row")
            pairs = pairs.join(new, _KEYS, "left", maintain_order="left").with_columns(
                pl.when(pl.col(side).is_not_null())
                .then(pl.coalesce(f"{side}_right", side))
                .alias(side)
                for side in SIDES
            )
        written = pl.coalesce("written_turns", pl.when("unspoken").then(_SILENCE))
        return pairs.select("language", "said_turns", written)


def cp_counts(turns: pl.DataFrame, rules: Rules, batches: Batches) -> pl.DataFrame:
    """`cp_words` and `cp_errors` for each row of `Turns.as_settled`, null where a side has none."""
    rows = turns.with_row_index()
    labeled = rows.drop_nulls(SIDES)
    counts = batches.apply(f"cpWER under {rules.name}", _cp_counts, labeled.drop("index"), rules)
    counts = counts.with_columns(labeled["index"])
    return rows.select("index").join(counts, "index", "left", maintain_order="left").drop("index")


def counted_with_speakers(pairs: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """`counted_texts` and `cp_counts` in one process, where they share what they forgive."""
    turns = pairs.select("language", *SIDES)
    return counted_texts(pairs, rules).hstack(cp_counts(turns, rules, Batches()))


def _cp_counts(pairs: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    def reconcile(said: pl.Series, written: pl.Series, ids: pl.Series) -> tuple[pl.Series, ...]:
        return rules.reconcile(said, written, pairs["language"].gather(ids.cast(pl.UInt32)))

    forgives = any(rules.normalizer(code).reconciler for code in pairs["language"].unique())
    said, written = (_prepared(pairs, side, rules) for side in SIDES)
    counts = count_cp_errors(said, written, reconcile if forgives else None)
    return counts.sort(pl.col("clip_id").cast(pl.UInt32)).drop("clip_id")


def spans_of_turns(references: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """For each row's `said_turns`, their `spans` in `said`, the whole normalized reference."""
    ids = references.select("said", clip_id=pl.row_index().cast(pl.String))
    spans = turn_spans(_prepared(references, "said_turns", rules), ids)
    listed = spans.group_by("clip_id").agg(spans=pl.struct("speaker", "start", "words"))
    return ids.join(listed, "clip_id", "left", maintain_order="left").select("spans")


def _listed(turns: pl.DataFrame, name: str) -> pl.DataFrame:
    return turns.group_by("clip_id").agg(pl.struct("speaker", "text").alias(name))


def _turns_of(transcript: Transcript) -> list[dict[str, str]] | None:
    return [
        {"speaker": speaker or "", "text": " ".join(word.text for word in turn)}
        for speaker, turn in groupby(transcript.words, lambda word: word.speaker)
    ] or None


def _prepared(pairs: pl.DataFrame, side: str, rules: Rules) -> pl.DataFrame:
    """One side's turns as `metrics.cpwer` takes them, with the number of their row as the id."""
    rows = pairs.select("language", side, clip_id=pl.row_index().cast(pl.String))
    turns = rows.explode(side).unnest(side).drop_nulls("text")
    text = rules.prepare(turns["text"], turns["language"], references=side == "said_turns")
    return turns.select("clip_id", "speaker", text=text)
