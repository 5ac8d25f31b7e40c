"""Trying a pattern only on likely phrases finds what trying it on the whole text finds."""

import random

import polars as pl
import pytest

from asr_pipeline.metrics.key_terms import addresses, codes, matching, rules
from asr_pipeline.metrics.key_terms.finding import find_terms
from asr_pipeline.metrics.key_terms.vocabulary import vocabulary_of

OTHERS = "5 12 4711 AB A7 x.de @ % € ( ) + punkt point prozent pour cent процентов für é и b www"


@pytest.mark.parametrize("language", ["de", "fr", "ru"])
def test_it_finds_the_same_terms(language, monkeypatch):
    draw, kinds = random.Random(0), (sorted(vocabulary_of(language).values), OTHERS.split())
    gaps = [*"     ", "", ", ", "-", ". ", "—", "«"]
    texts = pl.Series(
        "".join(draw.choice(draw.choice(kinds)) + draw.choice(gaps) for _ in range(size % 15))
        for size in range(600)
    )
    found = find_terms(texts, language, {})
    for module in (addresses, codes, rules):
        monkeypatch.setattr(module, "matches", matching._in_whole_texts)
    assert found == find_terms(texts, language, {})
    assert sum(len(one.terms) for one in found) > 200
