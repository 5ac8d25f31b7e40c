"""Term recall for `score`."""

from collections.abc import Mapping, Sequence

import polars as pl

from asr_pipeline.api.results import TermRecall
from asr_pipeline.errors import InputError
from asr_pipeline.formats import TranscriptFile
from asr_pipeline.metrics.word_runs import entity_runs, runs_of
from asr_pipeline.scoring.batches import Batches
from asr_pipeline.scoring.rules import Rules
from asr_pipeline.scoring.terms import TERM_INPUTS, TermPairs
from asr_pipeline.store.tables.key_terms import ALL_CLASSES

_JUDGED = pl.Schema(
    {"index": pl.UInt32, "term_class": pl.String, "once": pl.Boolean, "right": pl.Boolean}
)


def term_recall(
    pairs: pl.DataFrame,
    truth: TranscriptFile,
    lists: Mapping[str, Sequence[str]],
    rules: Rules,
    batches: Batches,
) -> dict[str, dict[str, TermRecall]]:
    """By `engine` and then by class, from each of its clips' `reference`, `text` and `language`."""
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
    judged = batches.apply("key terms", _recalled, pairs.select(TERM_INPUTS), named, rules)
    terms = judged.with_columns(pairs["engine"]).drop_nulls().explode("terms").unnest("terms")
    each_once = terms.filter("once").with_columns(term_class=pl.lit(ALL_CLASSES))
    totals = pl.concat([each_once, terms]).group_by("engine", "term_class")
    recall: dict[str, dict[str, TermRecall]] = {}
    for engine, name, *counts in totals.agg(pl.len(), pl.sum("right")).sort("term_class").rows():
        recall.setdefault(engine, {})[name] = TermRecall(*counts)
    return recall


def _recalled(
    pairs: pl.DataFrame, lists: Mapping[str, tuple[str, ...]], rules: Rules
) -> pl.DataFrame:
    """For each pair, the list of its reference's `terms`, each with whether it was `right`."""
    pairs = pairs.with_row_index()
    judged = [pl.DataFrame(schema=_JUDGED)]
    for (language,), block in pairs.group_by("language"):
        found = TermPairs(block, language, lists, recall_only=True)
        if not found.rows.is_empty():
            terms = found.rows.select("index", "pair").join(found.judged(rules), "pair")
            judged.append(terms.join(found.said.terms, "term_id").select(_JUDGED.names()))
    listed = pl.concat(judged).group_by("index").agg(terms=pl.struct(pl.all()))
    return pairs.select("index").join(listed, "index", "left", maintain_order="left").drop("index")
