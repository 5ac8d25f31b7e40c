"""Whole entities, through `score` and the pipeline's figures."""

import json
import random
from pathlib import Path

import polars as pl
import pytest
from rapidfuzz.distance import Levenshtein

from asr_pipeline import score
from asr_pipeline.api import TermRecall
from asr_pipeline.metrics.key_terms.places import equal_runs
from asr_pipeline_tests.cases.test_files import run
from asr_pipeline_tests.key_terms.study import EARNINGS21_SYSTEMS, compute, earnings21

CASE = Path(__file__).parents[1] / "cases/studies/spoken-entities"
CLASSES = {"all": 12, "emails": 2, "identifiers": 5, "phone_numbers": 4, "urls": 1}
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def texts(name):
    return json.loads((CASE / f"{name}.json").read_text())


def recall(system):
    return {name: (own.terms, own.hits) for name, own in system.key_terms.items()}


def test_each_entity_counts_once_whether_the_reference_is_written_or_spoken():
    for reference, other in (("ref", "same"), ("same", "ref")):
        same, wrong = score(texts(reference), texts(other), texts("wrong")).systems
        assert recall(same) == {name: (count, count) for name, count in CLASSES.items()}
        assert recall(wrong) == {name: (count, 0) for name, count in CLASSES.items()}
        assert (same.term_recall, wrong.term_recall) == (1, 0)


def test_the_pipeline_gives_full_recall_and_precision_or_none():
    clips = [{"clip_id": key, "reference": text} for key, text in texts("ref").items()]
    tables = compute(clips, {name: texts(name) for name in ("same", "wrong")})
    rows = tables["key_terms"].filter(normalizer="fair", term_class="all")
    assert rows.select("engine", "terms", "recall", "precision").rows() == [
        ("same", 12, 1, 1),
        ("wrong", 12, 0, 0),
    ]


def test_one_digit_changed_added_or_lost_is_a_miss_whatever_happens_around_it():
    draw, said, right, wrong = random.Random(0), {}, {}, {}
    for clip in map(str, range(150)):
        digits = [draw.randint(2, 9), *draw.choices(range(10), k=9)]
        number = "".join(map(str, digits))
        said[clip] = f"Please try {number[:3]}-{number[3:6]}-{number[6:]} after lunch."
        changed, at = list(digits), draw.randrange(10)
        changed[at : at + 1] = draw.choice([[], [(digits[at] + 1) % 10], [digits[at], 7]])
        for heard, own in ((right, digits), (wrong, changed)):
            before = draw.choice(["please try", "please fry", "", "please try uh", "police"])
            after = draw.choice(["after lunch", "laughter lunch", "", "and after lunch"])
            heard[clip] = f"{before} {' '.join(DIGITS[digit] for digit in own)} {after}"
    systems = score(said, right, wrong).systems
    assert [recall(one)["phone_numbers"] for one in systems] == [(150, 150), (150, 0)]


def test_terms_that_an_engine_says_in_one_breath_are_each_right():
    said = {"a": "Sales rose in Q3 2019 at 5 stores, and M&A and debt fell."}
    heard = {"a": "sails rose and q three twenty nineteen at five stores and m and a and debt fell"}
    assert score(said, heard).systems[0].key_terms["all"] == TermRecall(4, 4)


def test_part_of_a_spoken_number_is_no_hit_in_other_languages():
    for language, said, right, wrong in [
        ("es", "Tengo 5 gatos.", "tengo cinco gatos", "tengo treinta y cinco gatos"),
        ("de", "Es sind 25 € mehr.", "es sind fünfundzwanzig Euro mehr", "es sind 25 Prozent mehr"),
        ("zh", "增长了5点", "增长了五点", "增长了百分之五点"),
    ]:
        systems = score({"a": said}, {"a": right}, {"a": wrong}, language=language).systems
        assert [system.term_recall for system in systems] == [1, 0], language


def test_the_command_prints_recall_and_takes_lists(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ref.txt").write_text("Give her 5 mg of warfarin.")
    Path("hyp.txt").write_text("give her five milligrams of war fairing")
    Path("drugs.txt").write_text("warfarin\n")
    command = "asr-pipeline score ref.txt hyp.txt --terms drugs.txt"
    assert run(command)[1].split()[-2:] == ["2", "50.00%"]
    assert "term_recall" not in run(f"{command} --no-terms")[1]
    [row] = json.loads(run(f"{command} --format json")[1])
    assert (row["terms"], row["term_recall"]) == (2, 0.5)
    assert {"term_class": "drugs", "terms": 1, "hits": 0, "recall": 0} in row["key_terms"]


def test_score_and_the_pipeline_agree_on_earnings21(shared_data):
    folder = shared_data / "earnings21"
    clips, outputs = earnings21(shared_data)
    tables = compute(clips, {"microsoft": outputs["microsoft"]})
    rows = tables["key_terms"].filter(pl.col("terms") > 0, normalizer="fair")
    heard = folder / "output" / EARNINGS21_SYSTEMS["microsoft"]
    [system] = score(folder / "transcripts/nlp_references", heard).systems
    assert recall(system) == {
        name: (n, hits) for name, n, hits in rows["term_class", "terms", "hits"].rows()
    }


def test_aligning_in_pieces_finds_what_one_alignment_finds_even_across_a_long_gap():
    draw = random.Random(0)
    letters = [chr(0x4E00 + at) for at in range(500)]
    source = "".join(draw.choices(letters, k=12_000))
    noisy = "".join(draw.choice(letters) if draw.random() < 0.1 else unit for unit in source)
    for target in (noisy, noisy[:3000] + noisy[5500:], noisy[:100], "", source[::-1]):
        runs = equal_runs(source, target)
        assert all(source[at : at + size] == target[to : to + size] for at, to, size in runs)
        whole = Levenshtein.editops(source, target).as_matching_blocks()
        assert sum(size for *_, size in runs) >= 0.999 * sum(block.size for block in whole)


@pytest.mark.parametrize(
    ("language", "term_class", "written", "spoken"),
    [
        ("en", "emails", "jo@acme.co.uk", "jo at acme dot co dot u k"),
        ("es", "urls", "www.banco.es", "uve doble uve doble uve doble punto banco punto es"),
        ("it", "urls", "www.poste.it", "vu vu vu punto poste punto it"),
        ("nl", "emails", "jan.devries@ziggo.nl", "jan punt de vries apenstaartje ziggo punt n l"),
        ("tr", "emails", "ali.yilmaz@gmail.com", "ali nokta yılmaz et gmail nokta kom"),
        ("vi", "emails", "nam.tran@gmail.com", "nam chấm trần a còng gmail chấm com"),
    ],
)
def test_an_address_as_each_language_says_it_is_one_term(language, term_class, written, spoken):
    said, heard = {"1": written, "2": spoken}, {"1": spoken, "2": written}
    wrong = {clip: text.replace("o", "u", 1).replace("l", "r", 1) for clip, text in heard.items()}
    systems = score(said, heard, wrong, language=language).systems
    assert [recall(one) for one in systems] == [
        {"all": (2, hits), term_class: (2, hits)} for hits in (2, 0)
    ]
