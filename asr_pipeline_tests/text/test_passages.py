"""Folding a passage that one side lacks saves time, and must cost no one a forgiven form."""

import random

import polars as pl
import pytest

from asr_pipeline.metrics.alignment import count_errors
from asr_pipeline.text import get_normalizer

SAID = "harbor lantern pepper window marble rabbit copper meadow pillow ginger".split()  # noqa: SIM905
HEARD = "velvet cactus jungle bucket violin walnut dragon kettle basket umbrella".split()  # noqa: SIM905
NAMES = ("Ann Lee", "Bo Chen", "Eva Diaz", "Raj Patel", "Kim Novak")
FORMS = [("25", "twenty five"), ("$1,200", "twelve hundred dollars"), ("overcooked", "over cooked")]


def scored(references, transcripts):
    said, written = get_normalizer("fair").normalize_pairs(
        *map(pl.Series, (references, transcripts))
    )
    return count_errors(said, written)["errors"].to_list(), written.to_list()


def words(vocabulary, count):
    return " ".join(vocabulary[at % len(vocabulary)] for at in range(count))


@pytest.mark.parametrize(("written", "spoken"), FORMS)
def test_a_form_beside_a_dropped_passage_is_forgiven(written, spoken):
    lost = words(SAID, 200)
    references = [f"we paid {written} {lost} last night", f"we paid {lost} {written} last night"]
    assert scored(references, [f"we paid {spoken} last night"] * 2)[0] == [200, 200]
    invented = [reference.replace(written, spoken) for reference in references]
    assert scored([f"we paid {written} last night"] * 2, invented)[0] == [200, 200]


def test_a_number_among_errors_is_forgiven():
    said, heard = words(SAID, 40), words(HEARD, 40)
    transcripts = ["twenty five", f"{heard} twenty five {heard}", f"{heard} 26 {heard}"]
    assert scored([f"{said} 25 {said}"] * 3, transcripts)[0] == [80, 80, 81]


def test_a_long_code_is_no_passage():
    letters = "qwrtzpsdfghjklxcvbnmqwrtzpsdfg"
    assert scored([f"code {letters.upper()}"], [f"code {' '.join(letters)}"])[0] == [0]


@pytest.mark.parametrize(("lost", "invented"), [(1, 0), (0, 1), (1, 1)])
def test_only_the_words_of_the_passages_are_errors(lost, invented):
    draw, references, transcripts, expected = random.Random(0), [], [], []
    for _ in range(60):
        lengths, parts = draw.choices((0, 1, 9, 25, 70, 400), k=draw.randint(1, 5)), []
        for length, name in zip(lengths, NAMES, strict=False):
            said, heard = (
                draw.choices(SAID, k=length * lost),
                draw.choices(HEARD, k=length * invented),
            )
            parts += [
                (" ".join(said), " ".join(heard)),
                draw.choice(FORMS),
                (f"um {name}", name),
            ]
        references.append(" ".join(said for said, _ in parts))
        transcripts.append(" ".join(heard for _, heard in parts))
        expected.append(sum(lengths))
    errors, written = scored(references, transcripts)
    assert errors == expected
    for before, after in zip(transcripts, written, strict=True):
        assert [w for w in after.split(" ") if w in HEARD] == [
            w for w in before.split() if w in HEARD
        ]
        assert after == " ".join(after.split())


@pytest.mark.parametrize("invented", [0, 60])
def test_addresses_that_are_spelled_out_are_no_passage(invented):
    addresses = "john.smith@acme.com, mary.jones@acme.com or peter.brown@acme.com"
    spelled = (
        "j o h n dot s m i t h at a c m e dot com m a r y dot j o n e s at a c m e dot com or "
        "p e t e r dot b r o w n at a c m e dot com"
    )
    transcript = f"write to {spelled} {words(HEARD, invented)} thank you"
    assert scored([f"write to {addresses} thank you"], [transcript])[0] == [invented]
