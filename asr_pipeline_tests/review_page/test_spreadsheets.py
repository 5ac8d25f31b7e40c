import csv
import json

import openpyxl
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from asr_pipeline.errors import InputError
from asr_pipeline.review_page.sheet import audio_names
from asr_pipeline.review_page.transcribers import export_sheet, import_sheet
from asr_pipeline.study.review import Review
from asr_pipeline_tests.review_page.conftest import HEARD, unreferenced

SAID = {clip_id: texts[0] for clip_id, texts in HEARD.items()}
AS_EXCEL_SAVES = {"007": "7", "1-2": "02-Jan", "1234567890123456789": "1.23457E+18"}


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["id"].removeprefix("'"): row for row in csv.DictReader(file)}


def write(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, **dialect).writerows([("id", "audio", "text"), *rows])
    return path


def texts(review):
    return {item_id: answer.mark or answer.text for item_id, answer in review.answers().items()}


@pytest.fixture
def todo(review, tmp_path):
    export_sheet(review, tmp_path / "todo.csv", 100, tmp_path / "notes", blind=False)
    return tmp_path / "todo.csv"


@pytest.fixture
def done(todo):
    return [
        (AS_EXCEL_SAVES.get(item_id, row["id"]), row["audio"], SAID[item_id])
        for item_id, row in read(todo).items()
    ]


def test_an_export_has_drafts_and_audio_and_no_formula(todo):
    rows = read(todo)
    assert todo.read_bytes().startswith(b"\xef\xbb\xbfid,audio,text\r\n")
    assert rows.keys() == HEARD.keys()
    assert rows["007"]["text"] in ("we saw {their | there} house", "we saw {there | their} house")
    assert rows["1-2"]["text"] == "{check} all of them agree"
    assert " " not in rows["zh"]["text"].replace(" | ", "")
    for row in rows.values():
        assert not any(cell.startswith(tuple("=+-@")) for cell in row.values())
        assert soundfile.info(todo.parent / row["audio"]).duration == 0.8


def test_an_untouched_draft_is_no_reference(review, todo):
    imported = import_sheet(review, todo, "bo")
    assert (len(imported.untouched), review.answers()) == (len(HEARD), {})
    rows = [
        ("1-2", "", "all of them agree"),
        ("plain", "", "a {plain old clip"),
        ("ar", "", ""),
        ("zh", "", "[No speech]"),
        ("'-minus", "", "'- yes"),
    ]
    imported = import_sheet(review, write(todo, rows), "bo")
    assert (imported.taken, imported.unfinished, imported.untouched) == ([2, 5, 6], [3], [4])
    assert texts(review) == {"1-2": "all of them agree", "zh": "no_speech", "-minus": "- yes"}
    assert import_sheet(review, todo, "bo").known == [2, 5, 6]
    assert import_sheet(review, write(todo, [("zh", "", "好")]), "bo").replaced == [2]


@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("utf-8", ","), ("utf-8-sig", ";"), ("utf-16", "\t")]
)
def test_a_sheet_comes_back_as_a_spreadsheet_saves_it(review, todo, done, encoding, delimiter):
    import_sheet(review, write(todo, [*done, ("", "", "")], encoding, delimiter=delimiter), "bo")
    assert texts(review) == SAID


def test_a_workbook_comes_back_too(review, todo, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["ID", "Audio", "Text", "Notes"])
    book.active.append([7, read(todo)["007"]["audio"], "we saw their house", "noisy"])
    book.save(tmp_path / "done.xlsx")
    import_sheet(review, tmp_path / "done.xlsx", "bo")
    assert texts(review) == {"007": "we saw their house"}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("7", "", "which of two"), "a spreadsheet may have changed it"),
        (("1.23457E+18", "", "rounded"), "a spreadsheet may have changed it"),
        (("other", "", "text"), "not one of this dataset's"),
        (("ar", "todo-audio/zh.wav", "text"), "different clips"),
        (("ar", "", "?"), "has no words"),
        (("ar", "", "#NAME?"), "spreadsheet's error"),
        (("zh", "", "我们今天去北京"), "CSV UTF-8"),
        (("plain", "", "another text"), "same id as row 2"),
    ],
)
def test_one_wrong_row_stops_the_import(review, tmp_path, row, cause):
    path = write(tmp_path / "done.csv", [("plain", "", "a plain old clip"), row], "cp1252")
    with pytest.raises(InputError, match=f"row 3: .*{cause}"):
        import_sheet(review, path, "bo")
    assert review.answers() == {}


def test_an_export_never_writes_over_work(review, todo, done, tmp_path):
    first = todo.read_bytes()
    export_sheet(review, todo, 100, tmp_path / "notes", blind=False)
    assert todo.read_bytes() == first
    write(todo, done[:2])
    with pytest.raises(InputError, match="has not been imported"):
        export_sheet(review, todo, 3, tmp_path / "notes", blind=True)
    import_sheet(review, todo, "bo")
    export_sheet(review, todo, 3, tmp_path / "notes", blind=True)
    assert [(row["audio"], row["text"]) for row in read(todo).values()] == [
        (audio, "") for _, audio, _ in done[2:5]
    ]
    assert len(list((tmp_path / "todo-audio").glob("*.wav"))) == 3

    (tmp_path / "mine-audio").mkdir()
    (tmp_path / "mine-audio/plain.wav").write_text("the user's own")
    with pytest.raises(InputError, match="no export wrote"):
        export_sheet(review, tmp_path / "mine.csv", 3, tmp_path / "notes", blind=False)


@given(st.sets(st.text("aA./\\ é:con", max_size=5), max_size=20))
def test_each_id_has_an_audio_name_of_its_own_on_any_system(ids):
    names = audio_names(ids).values()
    assert len({name.lower() for name in names}) == len(ids)
    for name in names:
        assert name[0].isalnum() and name.isascii() and not set(name) & set("/\\: ")
        assert name.lower().partition(".")[0] != "con"


@pytest.mark.slow
def test_the_command_from_export_to_figures(tmp_path):
    project = unreferenced(tmp_path)
    project.cli("review", "--next", "6", "--export", "todo.csv")
    rows = [(r["id"], r["audio"], SAID[key]) for key, r in read(tmp_path / "todo.csv").items()]
    write(tmp_path / "done.csv", rows)
    printed = project.cli("review", "--import", "done.csv", "--reviewer", "bo").stdout
    assert "Imported 6 answers" in printed
    assert "acme" not in printed
    lines = (tmp_path / "calls.checked.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["checked_by"] for line in lines] == ["bo"] * 6
    # A new engine changes the drafts, which must not make the first export look edited.
    project.add_stored("third", dict.fromkeys(HEARD, "other words"))
    project.cli("review", "--export", "todo.csv")
    assert len(read(tmp_path / "todo.csv")) == 2
    project.build()
    best = project.sql("SELECT engine FROM wer WHERE normalizer = 'fair' ORDER BY wer")
    assert best == [("acme",), ("zenith",), ("third",)]


def test_a_sheet_cannot_bring_back_what_has_gone_off_the_record(tmp_path):
    project = unreferenced(tmp_path)
    timed = [f"plain A 0.{n}0 0.1 {word}\n" for n, word in ((0, "a"), (3, "secret"), (6, "clip"))]
    (tmp_path / "timed.ctm").write_text("".join([*timed, "ar A 0.0 0.1 نعم\n"]), "utf-8")
    project.config["engines"] = {"timed": {"kind": "stored", "batch": "timed.ctm"}}

    def filled_in(name, off_record, text):
        project.config["datasets"]["calls"]["off_record"] = off_record
        review, path = Review(project.study(), "calls"), tmp_path / name
        export_sheet(review, path, 100, tmp_path / "notes", blind=True)
        rows = read(path)
        with path.open("w", encoding="utf-8", newline="") as file:
            sheet = csv.DictWriter(file, rows["plain"])
            sheet.writeheader()
            sheet.writerows([rows["plain"] | {"text": text}, rows["ar"] | {"text": "نعم"}])
        return review, path

    opened, before = filled_in("before.csv", {}, "a secret clip")
    review, after = filled_in("after.csv", {"plain": ["0.25-0.5"]}, "a clip")
    assert read(after)["plain"]["muted"] == "0.25-0.50 s"
    imported = import_sheet(review, before, "bo")
    assert (imported.outdated, imported.taken) == ([2], [3])
    assert "secret" not in review.path.read_text("utf-8")
    assert import_sheet(opened, after, "bo").outdated == [2]
    assert import_sheet(review, after, "bo").taken == [2]
    assert texts(review) == {"ar": "نعم", "plain": "a clip"}
