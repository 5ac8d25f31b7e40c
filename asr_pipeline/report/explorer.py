"""The clips that the page can show: those it names, and then the worst, within a size to mail."""

from collections.abc import Collection
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from asr_pipeline.derived.nist import NistClips
from asr_pipeline.derived.normalizers import rules_for
from asr_pipeline.metrics.clip_set import FigureRow
from asr_pipeline.report.dataset_tables import DatasetTables
from asr_pipeline.report.replay import replays
from asr_pipeline.report.sound import sounds
from asr_pipeline.report.wording import counted, sentences
from asr_pipeline.scoring.measures import measure
from asr_pipeline.scoring.nist import with_settled
from asr_pipeline.store.tables.accuracy import CLIP_SCORES
from asr_pipeline.store.tables.clips import CLIPS, SAMPLES
from asr_pipeline.store.tables.records import TRANSCRIPTS

# For the whole page, before compression. The clips that a table names may take more room.
_TEXT_BYTES, _NAMED_BYTES = 7_000_000, 16_000_000
_REPLAY_BYTES, _AUDIO_BYTES = 10_000_000, 10_000_000
_RESULT_BYTES, _EDIT_BYTES = 90, 16
_RESULT = ["engine", "mode", "clip_id"]


class Explorer(NamedTuple):
    clips: list[FigureRow]
    note: str


def explorer(tables: DatasetTables, room: float, named: Collection[str] = ()) -> Explorer:
    """`room` is this dataset's share of the page, and `named` has the clips that it links to.

    A clip's text is there whole or not at all. A named clip that does not fit keeps its counts.
    """
    is_named = pl.col("clip_id").is_in(list(named) if tables.settings.clips else [])
    scores = (
        tables.scan(CLIP_SCORES)
        .filter(pl.col("in_sample") | is_named, pl.col("normalizer") == tables.dataset.headline)
        .select(*_RESULT, "words", "errors", "in_sample", named=is_named)
        .collect()
    )
    shown = _fitting(_candidates(tables, scores), room)
    clips: dict[str, FigureRow] = {
        row["clip_id"]: {
            "id": row["clip_id"],
            "speaker": row["speaker"] if tables.settings.text else None,
            "duration_s": row["duration_s"],
            "results": [],
        }
        | ({} if row["in_sample"] else {"outside": True})
        | ({} if row["fits"] or not tables.settings.text else {"no_room": True})
        for row in shown.iter_rows(named=True)
    }
    note = _note(tables, scores.filter("in_sample")["clip_id"].n_unique(), shown)
    results = scores.filter(pl.col("clip_id").is_in(list(clips))).drop("in_sample", "named")
    with_text = shown.filter("fits") if tables.settings.text else shown.clear()
    has_text = pl.col("clip_id").is_in(with_text["clip_id"].implode())
    for row in results.filter(~has_text).sort(_RESULT).iter_rows(named=True):
        clips[row.pop("clip_id")]["results"].append(row)
    if with_text.is_empty():
        return Explorer(list(clips.values()), note)

    _add_text(tables, clips, results.filter(has_text), with_text)
    streams, missing = replays(tables, list(clips), int(_REPLAY_BYTES * room))
    note += f" There is no room to replay {missing:,} of them." if missing else ""
    audio = sounds(shown, int(_AUDIO_BYTES * room)) if tables.settings.audio else {}
    if tables.settings.audio:
        note += f" Audio is included for {len(audio):,}."
    for clip_id, clip in clips.items():
        clip |= {"replay": streams.get(clip_id), "audio": audio.get(clip_id)}
    return Explorer(list(clips.values()), note)


def _candidates(tables: DatasetTables, scores: pl.DataFrame) -> pl.DataFrame:
    """The named clips and the sample's worst, by errors per transcript, each with its `size`."""
    place = pl.col("in_sample").cum_sum()
    wanted = (
        scores.group_by("clip_id")
        .agg(
            pl.first("in_sample", "named"),
            mean=pl.mean("errors"),
            size=(pl.col("errors").cast(pl.Int64) * _EDIT_BYTES + _RESULT_BYTES).sum(),
        )
        .sort("mean", "clip_id", descending=[True, False])
        .with_columns(worst=pl.col("in_sample") & (place <= tables.settings.clips))
        .filter(pl.col("named") | pl.col("worst"))
    )
    is_wanted = pl.col("clip_id").is_in(wanted["clip_id"].implode())

    def size(text: str) -> pl.Expr:
        return pl.col(text).str.len_bytes().fill_null(0).cast(pl.Int64)

    written = tables.scan(TRANSCRIPTS).filter(is_wanted).group_by("clip_id").agg(size("text").sum())
    rows = [
        tables.scan(each).filter(is_wanted).drop("reference_words") for each in (SAMPLES, CLIPS)
    ]
    return (
        wanted.lazy()
        .join(written, on="clip_id", how="left")
        .join(pl.concat(rows, how="diagonal").unique("clip_id", keep="first"), on="clip_id")
        .with_columns(size=pl.col("size") + pl.col("text").fill_null(0) + 2 * size("reference"))
        .sort("mean", "clip_id", descending=[True, False])
        .collect()
    )


def _fitting(candidates: pl.DataFrame, room: float) -> pl.DataFrame:
    """Marks the clips whose text `fits`, and drops those that neither fit nor are named."""
    used, fitting = 0, []
    in_order = candidates.sort("named", descending=True, maintain_order=True)
    for clip_id, named, size in in_order.select("clip_id", "named", "size").iter_rows():
        if used + size <= (_NAMED_BYTES if named else _TEXT_BYTES) * room:
            used += size
            fitting.append(clip_id)
    fits = pl.col("clip_id").is_in(fitting)
    return candidates.with_columns(fits=fits).filter(fits | pl.col("named"))


def _note(tables: DatasetTables, total: int, shown: pl.DataFrame) -> str:
    sampled, outside = (shown.filter(in_sample=side).height for side in (True, False))
    scored = counted(total, "scored clip")
    note = f"all {scored} of the sample." if total else "no clip has been scored."
    if sampled < total:
        why = "its clips setting" if shown["worst"].sum() == tables.settings.clips else "its size"
        named = " or a link from a table," if shown["named"].any() else ""
        note = (
            f"the {sampled:,} with the most errors{named} of {scored}. The page leaves out the "
            f"rest because of {why}; the figures count them all."
        )
    bare = tables.settings.text and shown.filter(fits=False).height
    return sentences(
        note,
        outside and f"The tables also name {counted(outside, 'clip')} from outside the sample.",
        bare and f"There is no room for the text of {counted(bare, 'clip')}.",
    )


def _add_text(
    tables: DatasetTables, clips: dict[str, FigureRow], results: pl.DataFrame, shown: pl.DataFrame
) -> None:
    """Normalized and aligned as for the scores, so the marked words are the counted errors."""
    language = pl.col("language").fill_null(tables.dataset.language)
    block = (
        tables.scan(TRANSCRIPTS)
        .select(*_RESULT, "text")
        .join(results.lazy(), on=_RESULT)
        .join(shown.lazy().select("clip_id", "reference", language), on="clip_id")
        .with_columns(pl.col("text", "reference").fill_null(""))
        .sort(_RESULT)
        .collect()
    )
    headline = tables.dataset.headline
    pairs = with_settled(block, NistClips(tables.inputs).settled(headline))
    rules = rules_for(tables.inputs, headline)
    scored = measure(pairs, rules, tables.inputs.batches, headline=True)
    rows = block.drop("language").iter_rows(named=True)
    spaced = cache(lambda said: " ".join(said.split()))
    for row, said, edits in zip(rows, scored["said"], _edits(scored), strict=True):
        clip, reference = clips[row.pop("clip_id")], row.pop("reference")
        normalized = spaced(said)
        if not clip["results"]:
            clip |= {"reference": reference, "normalized": normalized}
        elif normalized != clip["normalized"]:
            row["normalized"] = normalized  # This engine took other alternatives.
        clip["results"].append(row | {"edits": edits})


def _edits(scored: pl.DataFrame) -> list[list[tuple[int, str, str]]]:
    """By row, each error's place in the reference, its kind's initial, and the word written."""
    every = scored.select("mistakes").with_row_index("row").explode("mistakes")
    shown = every.unnest("mistakes").drop_nulls("position")
    initial = pl.col("kind").cast(pl.String).str.head(1)
    columns = shown.select("position", initial, pl.col("written").fill_null(""))
    edits = list(zip(*(column.to_list() for column in columns), strict=True))
    starts = shown["row"].search_sorted(pl.int_range(scored.height + 1, eager=True))
    return [edits[start:end] for start, end in pairwise(starts)]
