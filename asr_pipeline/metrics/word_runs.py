"""Joins the neighboring words of a clip that share a speaker, or an entity.

The result has `clip_id`, the `fields` that the words of a run share, and their joined `text`.
"""

from collections.abc import Mapping, Sequence

import polars as pl

from asr_pipeline.tables.word_table import WORD_COLUMNS, flattened
from asr_pipeline.values import Word


def runs_of(words: Mapping[str, Sequence[Word]], *fields: str) -> pl.DataFrame:
    """The runs in each clip's words, by clip id."""
    flat = flattened(list(words.values()), WORD_COLUMNS, *fields, "text")
    return _runs(flat, pl.Series(list(words), dtype=pl.String), fields)


def runs_in(clips: pl.LazyFrame, column: str, *fields: str) -> pl.DataFrame:
    """The runs in a table whose `column` lists each clip's words."""
    flat = (
        clips.select("clip_id", column)
        .explode(column)
        .select("clip_id", pl.col(column).struct.field(*fields, "text"))
        .drop_nulls("text")
        .with_columns(row=pl.col("clip_id").rle_id())
        .collect()
    )
    return _runs(flat, flat["clip_id"].rle().struct["value"], fields)


def entity_runs(runs: pl.DataFrame) -> pl.DataFrame:
    """Lists the runs of one entity as `tagged`, for each `clip_id` that has any entity."""
    with_tags = runs.filter(pl.col("entity").is_not_null().any().over("clip_id"))
    return with_tags.group_by("clip_id").agg(tagged=pl.struct("text", "entity", "entity_id"))


def _runs(words: pl.DataFrame, clip_ids: pl.Series, fields: Sequence[str]) -> pl.DataFrame:
    """The `row` of each word is the place of its clip among `clip_ids`."""
    keys = pl.col("row", *fields)
    opens = words.select(pl.any_horizontal(keys.ne_missing(keys.shift()))).to_series()
    by_run = words.select("text", run=opens.cum_sum().set_sorted()).group_by(
        "run", maintain_order=True
    )
    firsts = words.filter(opens)
    return firsts.select(
        clip_ids.gather(firsts["row"]).alias("clip_id"),
        *fields,
        by_run.agg(pl.col("text").str.join(" "))["text"],
    )
