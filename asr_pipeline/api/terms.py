"""Term recall for `score`."""

from collections.abc import Callable, Mapping, Sequence

import polars as pl

from asr_pipeline.api.results import TermRecall
from asr_pipeline.errors import InputError
from asr_pipeline.formats import TranscriptFile
from asr_pipeline.metrics.word_runs import entity_runs, runs_of
from asr_pipeline.scoring.batches import Batches
from asr_pipeline.scoring.rules import Rules
from asr_pipeline.scoring.terms import TERM_INPUTS, recalled
from asr_pipeline.store.tables.key_terms import ALL_CLASSES


def start_term_recall(
    pairs: pl.DataFrame,
    truth: TranscriptFile,
    lists: Mapping[str, Sequence[str]],
    rules: Rules,
    batches: Batches,
) -> Callable[[], dict[str, dict[str, TermRecall]]]:
    """Begins to judge each pair's terms. What it returns gives the recall by engine and class."""
    if ALL_CLASSES in lists or any(isinstance(entries, str) for entries in lists.values()):
        raise InputError(
            f"Give each list of terms as a list, under another name than {ALL_CLASSES}."
        )
    own = pl.DataFrame(
        list(truth.keyterms.items()), {"clip_id": pl.String, "keyterms": pl.List(str)}, orient="row"
    )
    words = {clip_id: said.words for clip_id, said in truth.transcripts.items() if said.words}
    for by_clip in (own, entity_runs(runs_of(words, "entity", "entity_id"))):
        pairs = pairs.join(by_clip, "clip_id", "left", maintain_order="left")
    named = {name: tuple(entries) for name, entries in lists.items()}
    judged = batches.start("key terms", recalled, pairs.select(TERM_INPUTS), named, rules)
    return lambda: _totals(judged().with_columns(pairs["engine"]))


def _totals(judged: pl.DataFrame) -> dict[str, dict[str, TermRecall]]:
    terms = judged.drop_nulls().explode("terms").unnest("terms")
    each_once = terms.filter("once").with_columns(term_class=pl.lit(ALL_CLASSES))
    totals = pl.concat([each_once, terms]).group_by("engine", "term_class")
    recall: dict[str, dict[str, TermRecall]] = {}
    for engine, name, *counts in totals.agg(pl.len(), pl.sum("right")).sort("term_class").rows():
        recall.setdefault(engine, {})[name] = TermRecall(*counts)
    return recall
