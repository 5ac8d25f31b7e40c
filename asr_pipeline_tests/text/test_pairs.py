"""Model-labelled pairs that `fair` must merge or keep apart."""

import hashlib
from pathlib import Path

import polars as pl
import pytest

from asr_pipeline.text import LADDER, get_normalizer
from asr_pipeline.text.ladder import REVISION


def read(name):
    return pl.read_csv(Path(__file__).with_name(name), separator="\t", quote_char=None).fill_null(
        ""
    )


PAIRS = pl.concat(
    read(name).select("kind", "reference", "hypothesis", "expect")
    for name in ("fair-scoring.tsv", "more-pairs.tsv")
)
# Those whose `fair` is "wrong" are the known limits, which docs/normalizers.md counts.
HARD = read("hard-pairs.tsv")


def merged(name, pairs):
    normalizer = get_normalizer(name)
    found = normalizer.same_speech(pairs["reference"], pairs["hypothesis"])
    assert found.equals(normalizer.same_speech(pairs["hypothesis"], pairs["reference"]))
    return found


@pytest.mark.parametrize("name", LADDER)
def test_no_rung_hides_a_real_error(name):
    different = PAIRS.filter(expect="different")
    assert different.filter(merged(name, different)).rows() == []


def test_fair_counts_no_formatting():
    same = PAIRS.filter(expect="same")
    assert same.filter(~merged("fair", same)).rows() == []


def test_fair_is_wrong_on_no_hard_pairs_but_the_known_ones():
    right = merged("fair", HARD) == (HARD["expect"] == "same")
    assert HARD.filter(right != (HARD["fair"] == "right")).rows() == []


def test_what_capitals_tell_holds_when_case_is_scored():
    texts = pl.Series(["Um, ask Mr. Um about the PR process.", "It fell to BBB- at HM Treasury."])
    assert get_normalizer("fair", rules_off=["case"]).normalize(texts).to_list() == [
        "ask mister Um about the PR process",
        "It fell to BBB - at HM Treasury",
    ]


def test_numbers_counts_no_formatting_of_numbers():
    kinds = ["date", "time", "money", "number", "signed-decimal", "identifier"]
    same = PAIRS.filter(pl.col("kind").is_in(kinds), expect="same")
    # Letters spelled one by one are joined only on the next rung.
    assert same.filter(~merged("numbers", same))["reference"].to_list() == [
        "The plate was 7XK 422."
    ]


def test_a_change_of_output_comes_with_a_new_revision():
    sides = [pl.concat([PAIRS[side], HARD[side]]) for side in ("reference", "hypothesis")]
    scored = (side for name in LADDER for side in get_normalizer(name).normalize_pairs(*sides))
    output = "\n".join(text for side in scored for text in side)
    assert (REVISION, hashlib.sha256(output.encode()).hexdigest()[:12]) == (5, "0593b8159ab2")


def test_signs_that_look_like_punctuation_are_words_on_every_rung():
    pairs = pl.DataFrame(
        {"reference": ["It is <5.", "Type O- too.", "Use C#."]}
        | {"hypothesis": ["It is >5.", "Type O too.", "Use C."]}
    )
    assert not any(merged(name, pairs).any() for name in LADDER)
