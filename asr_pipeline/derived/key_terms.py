"""Recall and precision of key terms, and every miss."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import polars as pl

from asr_pipeline.derived.figure import Figure, Inputs, stack
from asr_pipeline.derived.nist import NistClips
from asr_pipeline.derived.normalizers import rules_for, scored_names
from asr_pipeline.derived.scoring import language_of_clip, pairs_of, with_counted
from asr_pipeline.formats import read_terms
from asr_pipeline.metrics.word_runs import entity_runs, runs_in
from asr_pipeline.scoring.nist import with_settled
from asr_pipeline.scoring.rules import Rules
from asr_pipeline.scoring.terms import BOOST_CLASS, TERM_INPUTS, TermPairs, TermTexts, term_list
from asr_pipeline.store.schema import Table
from asr_pipeline.store.tables.clips import CLIPS, SAMPLES
from asr_pipeline.store.tables.key_terms import ALL_CLASSES, CLIP_TERMS, KEY_TERMS, TERM_MISSES
from asr_pipeline.store.tables.records import SETUPS, TRANSCRIPTS

_CONTEXT_WORDS = 5
_SYSTEM = ("engine", "mode")
_KIND = ("normalizer", "term_class", "boosted")
_COUNTS = ("terms", "hits", "found", "correct")
_MISS = (*_KIND, "start", "term", "expected", "written")
_HAS_MISSES = pl.col("misses").is_not_null()


def _user_lists(inputs: Inputs) -> dict[str, tuple[str, ...]]:
    return {
        name: read_terms(terms) if isinstance(terms, Path) else terms
        for name, terms in inputs.dataset.terms.items()
    }


def _with_tags(inputs: Inputs, clips: pl.DataFrame) -> pl.DataFrame:
    """Adds `tagged`: the reference as runs of words of one entity, or null if it has no tags."""
    words = pl.col("reference_words")
    has_tags = words.list.eval(pl.element().struct["entity"].is_not_null()).list.any()
    runs = runs_in(inputs.scan(CLIPS).filter(has_tags), "reference_words", "entity", "entity_id")
    return clips.join(entity_runs(runs), on="clip_id", how="left")


def _sent(own: list[str], shared: list[str], most: int) -> tuple[list[str], list[str]]:
    """Kept as two lists, since the shared one is mostly the same and is prepared once."""
    sent = set(list(dict.fromkeys([*own, *shared]))[:most])
    return [term for term in own if term in sent], [term for term in shared if term in sent]


def _with_boosts(block: pl.DataFrame, side: TermTexts, column: str) -> pl.DataFrame:
    """One row per transcript and term of this side, with whether the engine was told of it."""
    ranges = [
        (transcript, *found)
        for transcript, row, own, shared, most in block.filter(pl.col("max_keyterms") > 0)
        .select("transcript", column, "keyterms", "boost_list", "max_keyterms")
        .iter_rows()
        for entries in _sent(own or [], shared or [], most)
        if entries and side.found[row].terms
        for found in term_list(tuple(entries)).find(side.found[row].text)
    ]
    terms = block.select("transcript", "pair", row=column).join(side.terms, on="row")
    schema = {"transcript": pl.UInt32, "start": pl.Int64, "last": pl.Int64}
    # The last boosted stretch to begin before a term ends is the one that may overlap it.
    boosts = pl.DataFrame(ranges, schema, orient="row").sort("start")
    boosts = boosts.select(
        "transcript", end=pl.col("start") + 1, last=pl.col("last").cum_max().over("transcript")
    )
    return (
        terms.sort("end")
        .join_asof(boosts, on="end", by="transcript", check_sortedness=False)
        .with_columns(boosted=(pl.col("last") > pl.col("start")).fill_null(False))
    )


def _judged(
    pairs: pl.DataFrame, lists: Mapping[str, tuple[str, ...]], normalizers: Sequence[Rules]
) -> pl.DataFrame:
    """For each pair, lists of its `counts` and `misses`, and the text that they were `found_in`."""
    pairs = pairs.with_row_index("transcript")
    counts, misses, texts = [], [], []
    for (language,), block in pairs.group_by("language"):
        found_terms = TermPairs(block, language, lists)
        rows, said = found_terms.rows, found_terms.said
        wanted = _with_boosts(rows, said, "said")
        found = _with_boosts(rows, found_terms.wrote, "wrote")
        for rules in normalizers:
            recalled, confirmed = (
                terms.join(
                    found_terms.judged(rules, of_transcripts=terms is found), on=["pair", "term_id"]
                ).with_columns(normalizer=pl.lit(rules.name))
                for terms in (wanted, found)
            )
            counts.append(_counted(recalled, confirmed))
            misses.append(recalled.filter(~pl.col("right")).select("transcript", *_MISS))
        as_found = pl.Series([one.text for one in said.found], dtype=pl.String)
        texts.append(rows.select("transcript", found_in=as_found.gather(rows["said"])))
    results = pl.concat(texts).sort("transcript")
    for name, frames in {"counts": counts, "misses": misses}.items():
        listed = pl.concat(frames).group_by("transcript").agg(pl.struct(pl.all()).alias(name))
        results = results.join(listed, on="transcript", how="left", maintain_order="left")
    return results.select("counts", "misses", found_in=pl.when(_HAS_MISSES).then("found_in"))


def _placed(references: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """For each reference's `places`, their `position` and `context` once it is normalized.

    It is normalized from one place to the next. Each has its `start` and its `size` in words.
    """
    rows = references.select("found_in", pl.col("places").list.eval(pl.element().struct["start"]))
    pieces = [
        text[start:end] for text, own in rows.rows() for start, end in pairwise([0, *own, None])
    ]
    lengths = references["places"].list.len()
    languages = references["language"].repeat_by(lengths + 1).explode()
    normalized = iter(
        rules.normalize(pl.Series(pieces, dtype=pl.String), languages, references=True).to_list()
    )
    sizes = iter(references["places"].explode().struct["size"].to_list())
    placed: list[tuple[list[int], list[str]]] = []
    for length in lengths:
        parts = [next(normalized).split() for _ in range(length + 1)]
        words = [word for part in parts for word in part]
        positions = list(accumulate(map(len, parts[:-1])))
        ranges = ((max(at - _CONTEXT_WORDS, 0), at + next(sizes)) for at in positions)
        placed.append((positions, [" ".join(words[a : b + _CONTEXT_WORDS]) for a, b in ranges]))
    schema = {"position": pl.List(pl.Int64), "context": pl.List(pl.String)}
    return pl.DataFrame(placed, schema, orient="row")


def _with_places(inputs: Inputs, judged: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each normalizer's misses, with their `position` and `context`."""
    with_misses = judged.filter(_HAS_MISSES).with_columns(
        said=pl.struct("clip_id", "reference").rank("dense")
    )
    references = with_misses.select("said", "language", "found_in").unique("said")
    every = with_misses.select(*_SYSTEM, "clip_id", "said", "misses").explode("misses")
    keys = ("said", "start", "expected")
    for (name,), misses in every.unnest("misses").group_by("normalizer"):
        places = misses.select(keys).unique().sort(keys)
        size = pl.col("expected").str.count_matches(r"\S+")
        listed = places.group_by("said").agg(places=pl.struct("start", size=size))
        rows = references.join(listed, on="said").sort("said").drop("said")
        found = inputs.batches.apply("missed terms", _placed, rows, rules_for(inputs, name))
        yield misses.join(places.hstack(found.explode("position", "context")), on=keys)


def _counted(wanted: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    keys = ("transcript", *_KIND)
    terms = pl.concat(
        [
            wanted.select(*keys, "once", terms=True, hits="right", found=False, correct=False),
            found.select(*keys, "once", terms=False, hits=False, found=True, correct="right"),
        ]
    )
    each_once = terms.filter("once").with_columns(term_class=pl.lit(ALL_CLASSES))
    return pl.concat([terms, each_once]).group_by(keys).agg(pl.sum(*_COUNTS))


def _stacked(table: Table, frames: Sequence[pl.DataFrame], *order: str) -> pl.DataFrame:
    return stack(table, frames).sort(*_SYSTEM, *order)


def _clip_terms(inputs: Inputs) -> list[pl.DataFrame]:
    setups = inputs.read(SETUPS).select(*_SYSTEM, "max_keyterms", boost_list="keyterms")
    scored = _user_lists(inputs)
    boosts = (*inputs.dataset.keyterms, *setups["boost_list"].explode().drop_nulls())
    scored[BOOST_CLASS] = tuple(dict.fromkeys((*scored.get(BOOST_CLASS, ()), *boosts)))
    language = language_of_clip(inputs)
    clips = inputs.scan(CLIPS).select("clip_id", "reference", "keyterms", language).collect()
    transcripts = inputs.scan(TRANSCRIPTS).select(*_SYSTEM, "clip_id", "text").collect()
    settled = NistClips(inputs).settled(inputs.dataset.headline)
    pairs = with_settled(pairs_of(transcripts, _with_tags(inputs, clips)), settled)
    pairs = pairs.join(setups, on=_SYSTEM, maintain_order="left")
    if pairs.is_empty():
        return [stack(CLIP_TERMS, []), stack(TERM_MISSES, [])]
    normalizers = [rules_for(inputs, name) for name in scored_names(inputs)]
    rows = pairs.select(*TERM_INPUTS, "boost_list", "max_keyterms")
    judged = pairs.hstack(inputs.batches.apply("key terms", _judged, rows, scored, normalizers))
    listed = judged.select(*_SYSTEM, "clip_id", "counts").drop_nulls("counts")
    counts, misses = [listed.explode("counts").unnest("counts")], list(_with_places(inputs, judged))
    return [
        _stacked(CLIP_TERMS, counts, "clip_id", *_KIND),
        _stacked(TERM_MISSES, misses, "clip_id", "normalizer", "position", "term_class", "term"),
    ]


def _key_terms(inputs: Inputs) -> list[pl.DataFrame]:
    totals = (
        with_counted(inputs, inputs.scan(CLIP_TERMS))
        .filter("counted")
        .group_by(*_SYSTEM, *_KIND)
        .agg(pl.sum(*_COUNTS), n=pl.len())
        .with_columns(
            recall=pl.when(pl.col("terms") > 0).then(pl.col("hits") / pl.col("terms")),
            precision=pl.when(pl.col("found") > 0).then(pl.col("correct") / pl.col("found")),
        )
    )
    return [_stacked(KEY_TERMS, [totals.collect()], *_KIND)]


KEY_TERM_FIGURES: tuple[Figure, ...] = (
    Figure(
        (CLIP_TERMS, TERM_MISSES),
        (CLIPS, SAMPLES, SETUPS, TRANSCRIPTS),
        _clip_terms,
        group="accuracy",
        per_clip=True,
    ),
    Figure((KEY_TERMS,), (SAMPLES, SETUPS, CLIP_TERMS), _key_terms, group="accuracy"),
)
