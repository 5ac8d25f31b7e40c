"""Says which key terms each transcript got right, for `score` and for the pipeline alike."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import polars as pl

from asr_pipeline.metrics.key_terms.finding import (
    Found,
    as_written,
    find_terms,
    find_wholes,
    listed,
    longest,
)
from asr_pipeline.metrics.key_terms.lists import TermList
from asr_pipeline.metrics.key_terms.matching import Term
from asr_pipeline.metrics.key_terms.places import Places, Run, equal_runs
from asr_pipeline.metrics.key_terms.units import Units, units_of
from asr_pipeline.scoring.rules import Rules
from asr_pipeline.scoring.texts import prepared
from asr_pipeline.text import language_code

# Whatever any engine was told to listen for is scored for all, so that they share their terms.
BOOST_CLASS = "keyterms"
TERM_INPUTS = ("clip_id", "language", "reference", "text", "keyterms", "tagged")
_TERMS = pl.Schema(
    {"row": pl.UInt32, "start": pl.Int64, "end": pl.Int64}
    | {"term_class": pl.String, "term": pl.String, "once": pl.Boolean}
)
_IDS = pl.Schema({"pair": pl.UInt32, "term_id": pl.UInt32})
_JUDGED = pl.Schema(
    {"index": pl.UInt32, "term_class": pl.String, "once": pl.Boolean, "right": pl.Boolean}
)
_MISSES = pl.Schema({"index": pl.UInt32, "expected": pl.String, "written": pl.String})
# Each call of a normalizer has a fixed cost, which this many terms' further tries do not reach.
_FEW_TERMS = 1500
_Texts = tuple[str, ...]


class _Facing(NamedTuple):
    """A term that the other side lacks letter for letter. `texts` has the reference's first."""

    term: Term
    places: Places
    texts: _Texts


@lru_cache(maxsize=256)
def term_list(entries: tuple[str, ...]) -> TermList:
    return TermList(as_written(pl.Series(entries, dtype=pl.String)))


class TermTexts:
    """References or transcripts, with their terms numbered throughout.

    `terms` has each one's `term_id`, `row`, `start`, `end`, `term_class` and `term`. Of the terms
    that overlap, `once` marks the one that counts in the total over all classes.
    """

    def __init__(self, found: list[Found], boost_lists: pl.Series) -> None:
        self.found = found
        for row in (boost_lists.list.len() > 0).arg_true():
            text, terms, _ = self.found[row]
            own = listed(text, {BOOST_CLASS: term_list(tuple(boost_lists[row]))})
            terms[:] = sorted({*terms, *own})
        self.first_ids: dict[int, int] = {}
        rows: list[tuple[object, ...]] = []
        for row, (text, terms, _) in enumerate(self.found):
            if terms:
                self.first_ids[row] = len(rows)
                once = set(longest(terms))
                for term in terms:
                    rows.append((row, *term, text[term.start : term.end], term in once))
                    once.discard(term)
        self.terms = pl.DataFrame(rows, _TERMS, orient="row").with_row_index("term_id")

    def units(self, rows: set[int]) -> dict[int, Units]:
        return dict(zip(rows, units_of([self.found[row] for row in rows]), strict=True))


class TermPairs:
    """Finds both sides' terms and aligns each pair once, whatever the number of normalizers.

    A term that the other side has letter for letter is right under all of them. For any other,
    only the few words at its place are normalized, and they are scored as a pair of their own.

    `pairs` needs `TERM_INPUTS`, all in one language. `keyterms` are the clip's own, and `tagged`
    lists the reference's `text`, `entity` and `entity_id`, or is null if it has no entities.
    `rows` gives them back with the numbers of their `pair`, and of their texts in `said` and
    `wrote`. With `recall_only`, it leaves out those whose reference has no term.
    """

    def __init__(
        self,
        pairs: pl.DataFrame,
        language: str,
        lists: Mapping[str, tuple[str, ...]],
        *,
        recall_only: bool = False,
    ) -> None:
        self._language, code = language, language_code(language)
        named = {name: term_list(entries) for name, entries in lists.items() if entries}
        clips = pairs.unique(["clip_id", "reference"]).with_row_index("said")
        with_tags = clips.select("said", "tagged").drop_nulls()
        tagged = {row: words.struct.unnest().rows() for row, words in zip(*with_tags, strict=True)}
        pairs = pairs.drop("tagged")
        self.said = TermTexts(
            find_terms(clips["reference"], code, named, tagged), clips["keyterms"]
        )
        pairs = pairs.join(clips.select("clip_id", "reference", "said"), ["clip_id", "reference"])
        if recall_only:
            pairs = pairs.filter(pl.col("said").is_in(list(self.said.first_ids)))
        # Engines often agree, and such a pair is judged once.
        distinct = pairs.unique(["said", "text"]).with_row_index("pair")
        texts = distinct["text"]
        found = find_wholes(texts, code) if recall_only else find_terms(texts, code, named)
        self.wrote = TermTexts(found, distinct["keyterms"])
        self.rows = pairs.join(
            distinct.select("said", "text", "pair", wrote="pair"), ["said", "text"]
        )

        self._said_rows: list[int] = distinct["said"].to_list()
        differ = [
            (pair, row)
            for pair, row in enumerate(self._said_rows)
            if (row in self.said.first_ids or pair in self.wrote.first_ids)
            and self.said.found[row].text != self.wrote.found[pair].text
        ]
        firsts = self.said.units({row for _, row in differ})
        seconds = self.wrote.units({pair for pair, _ in differ})
        self._aligned: dict[int, tuple[Units, Units, list[Run]]] = {
            pair: (firsts[row], seconds[pair], equal_runs(firsts[row].keys, seconds[pair].keys))
            for pair, row in differ
        }
        self._facing: dict[bool, tuple[pl.DataFrame, dict[int, _Facing]]] = {}
        # For each side, all the pairs of texts by which a term of `_facing` could be right.
        self._tries: dict[bool, dict[int, list[_Texts]]] = {False: {}, True: {}}
        self._scored: dict[str, dict[_Texts, tuple[str, str, bool]]] = {}

    def judged(self, rules: Rules, *, of_transcripts: bool = False) -> pl.DataFrame:
        """A row for each pair and each term of its reference, or else of its transcript.

        It has `pair`, `term_id` and `right`. For a term of a reference that was missed, `expected`
        is the term and `written` is what stands in its place, both normalized.
        """
        if of_transcripts not in self._facing:
            self._facing[of_transcripts] = self._terms_in_place(of_transcripts)
        terms, unsure = self._facing[of_transcripts]
        order = -1 if of_transcripts else 1
        if len(unsure) > _FEW_TERMS:
            # Most terms are settled by their counterpart, and only the rest are worth more tries.
            scored = self._score((one.texts for one in unsure.values()), rules)
            unsure = {at: one for at, one in unsure.items() if not scored[one.texts][2]}
        known = self._tries[of_transcripts]
        for at, one in unsure.items():
            if at not in known:
                others = one.places.further_pairs(one.term)
                known[at] = [one.texts, *(texts[::order] for texts in others)]
        further = {at: known[at] for at in unsure}
        scored = self._score(chain.from_iterable(further.values()), rules)
        misses = [
            (at, *scored[tries[0]][:2])
            for at, tries in further.items()
            if not any(scored[texts][2] for texts in tries)
        ]
        missed = pl.DataFrame(misses, _MISSES, orient="row")
        rows = terms.with_row_index().join(missed, "index", "left", maintain_order="left")
        return rows.drop("index").with_columns(right=pl.col("expected").is_null())

    def _score(self, pairs: Iterable[_Texts], rules: Rules) -> dict[_Texts, tuple[str, str, bool]]:
        """Adds these pairs of a reference's and a transcript's words to those already scored."""
        known = self._scored.setdefault(rules.name, {})
        if new := list(set(pairs) - known.keys()):
            texts = pl.DataFrame(new, {"reference": pl.String, "text": pl.String}, orient="row")
            sides = prepared(texts.with_columns(language=pl.lit(self._language)), rules)
            known.update(zip(new, rules.normalizer(self._language).compare(*sides), strict=True))
        return known

    def _terms_in_place(self, of_transcripts: bool) -> tuple[pl.DataFrame, dict[int, _Facing]]:
        """Each pair's terms on one side, and by their row those that are not plainly right."""
        side, order = (self.wrote, -1) if of_transcripts else (self.said, 1)
        ids: list[tuple[int, int]] = []
        unsure = {}
        for pair, said_row in enumerate(self._said_rows):
            row = pair if of_transcripts else said_row
            text, terms, _ = side.found[row]
            places = None
            if terms and pair in self._aligned:
                source, target, runs = self._aligned[pair]
                if of_transcripts:
                    source, target, runs = target, source, [(b, a, size) for a, b, size in runs]
                places = Places(source, target, runs)
            for term_id, term in enumerate(terms, side.first_ids.get(row, 0)):
                if places and (other := places.counterpart(term)) is not None:
                    texts = text[term.start : term.end], other
                    unsure[len(ids)] = _Facing(term, places, texts[::order])
                ids.append((pair, term_id))
        return pl.DataFrame(ids, _IDS, orient="row"), unsure


def recalled(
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
