"""Sets each transcript that `score` has read beside its reference, and counts its errors."""

from collections.abc import Mapping

import polars as pl

from asr_pipeline.api.sources import Hypothesis
from asr_pipeline.formats import TranscriptFile
from asr_pipeline.metrics.cpwer import turns_of
from asr_pipeline.scoring.batches import Batches
from asr_pipeline.scoring.nist import Settled, TranscriptKey, settle, with_settled
from asr_pipeline.scoring.rules import Rules
from asr_pipeline.scoring.speakers import SIDES, Turns, counted_with_speakers
from asr_pipeline.scoring.texts import counted_texts, texts_of
from asr_pipeline.values import Transcript

_MAY_BE_ABSENT = (
    *("cp_words", "cp_errors", "joined_cp_words", "joined_cp_errors"),
    *("characters", "character_errors"),
)


def clips_and_pairs(
    truth: TranscriptFile, paired: list[Hypothesis], languages: Mapping[str, str], rules: Rules
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The references, and a row for each transcript. Those of a clip are together.

    If the references tell speakers apart, the rows also have both sides' turns.
    """
    clips = _texts(truth.transcripts, "reference").with_columns(
        language=pl.Series(list(languages.values()), dtype=pl.String)
    )
    texts = pl.concat(_texts(one.transcripts, "text") for one in paired).with_columns(
        engine=pl.Series([one.name for one in paired for _ in one.transcripts], dtype=pl.String),
        mode=pl.lit("batch"),
    )
    pairs = clips.join(texts, on="clip_id", maintain_order="left_right")
    settled = _settled(truth, paired, languages, rules)
    if not (said := _turns(truth.transcripts)).is_empty():
        written = {(one.name, "batch"): _turns(one.transcripts) for one in paired}
        pairs = pairs.hstack(Turns(pairs, said, written).as_settled(settled).select(SIDES))
    return clips, with_settled(pairs, settled)


def scores_of(pairs: pl.DataFrame, rules: Rules, batches: Batches) -> pl.DataFrame:
    """The rows that the pipeline's `clip_scores` would have, with the normalized texts."""
    if SIDES[0] in pairs:
        rows = texts_of(pairs).hstack(pairs.select(SIDES))
        counts = batches.apply("WER and cpWER", counted_with_speakers, rows, rules)
    else:
        counts = batches.apply("WER", counted_texts, texts_of(pairs), rules)
    return (
        pairs.select("clip_id", "engine", "mode")
        .hstack(counts)
        .with_columns(
            *(pl.lit(None, pl.Int64).alias(name) for name in _MAY_BE_ABSENT if name not in counts),
            normalizer=pl.lit(rules.name),
            normalizer_version=pl.lit(""),
            counted=True,
            empty=False,
        )
    )


def _texts(transcripts: Mapping[str, Transcript], column: str) -> pl.DataFrame:
    columns = {"clip_id": list(transcripts), column: [t.text for t in transcripts.values()]}
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))


def _turns(transcripts: Mapping[str, Transcript]) -> pl.DataFrame:
    return turns_of({clip_id: t.words for clip_id, t in transcripts.items() if t.words})


def _settled(
    truth: TranscriptFile, paired: list[Hypothesis], languages: Mapping[str, str], rules: Rules
) -> dict[TranscriptKey, Settled]:
    formats = ", ".join([truth.format, *(one.file.format for one in paired)]).split(", ")
    if {"stm", "ctm", "trn"}.isdisjoint(formats):
        return {}
    transcripts = {
        (one.name, "batch", clip_id): transcript
        for one in paired
        for clip_id, transcript in one.transcripts.items()
    }
    return settle(truth.transcripts, transcripts, languages, rules)
