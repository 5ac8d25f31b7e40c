"""Words that are kept as columns act like any others."""

import pickle

import polars as pl

from asr_pipeline.metrics.word_runs import runs_in, runs_of
from asr_pipeline.store.schema import FILE_WORDS_DTYPE, lists_of
from asr_pipeline.tables.word_table import WordTable
from asr_pipeline.values import Transcript, Word

WORDS = (Word("Good", 0.5, None, "A"), Word("day", 1.0, None, "A"), Word("Hi", None, None, None))
COLUMNS = pl.DataFrame([word._asdict() for word in WORDS]).select("speaker", "text", "start_s")


def test_it_is_equal_to_the_tuple():
    table = pickle.loads(pickle.dumps(WordTable(COLUMNS)))
    assert Transcript("", table) == Transcript("", WORDS)
    assert (len(table), table[-1], table[:2], hash(table)) == (3, WORDS[2], WORDS[:2], hash(WORDS))
    assert table != WORDS[:2]


def test_both_kinds_can_be_mixed_in_one_column():
    other = (Word("No", speaker="A", channel=1),)
    mixed = [WordTable(COLUMNS), (), other, WordTable(COLUMNS.clear()), WordTable(COLUMNS), WORDS]
    column = lists_of(mixed, FILE_WORDS_DTYPE)
    assert column.to_list() == [[word._asdict() for word in words] or None for words in mixed]

    runs = runs_of(dict(zip("abcdef", mixed, strict=True)), "speaker")
    assert runs.rows()[:4] == [
        ("a", "A", "Good day"),
        ("a", None, "Hi"),
        ("c", "A", "No"),
        ("e", "A", "Good day"),
    ]
    clips = pl.LazyFrame({"clip_id": list("abcdef"), "words": column})
    assert runs_in(clips, "words", "speaker").equals(runs)
