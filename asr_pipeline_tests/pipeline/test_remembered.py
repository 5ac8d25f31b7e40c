"""An edit costs only what it changed, and what is remembered never changes a figure."""

import pickle
import random
import shutil

import polars as pl
import pytest

from asr_pipeline.helpers import Helpers
from asr_pipeline.scoring import batches
from asr_pipeline.scoring.batches import Batches
from asr_pipeline.study import build
from asr_pipeline.study.purge import Purge
from asr_pipeline.study.remembered import RememberedBatches
from asr_pipeline.study.stored import StoredOutput
from asr_pipeline_tests.pipeline.project import Project

PHRASES = [
    *("it costs $25", "it costs twenty five dollars", "call 415-555-2671", "um I I think so"),
    *("Dr. Okoro came on March 3rd", "the colour is red", "we're at gate B12", "thank you"),
]
CLIPS = 6


def turns(draw):
    return [(draw.choice(["Ann", "Bob"]), draw.choice(PHRASES)) for _ in range(draw.randint(2, 5))]


def write(project, side, clip, said):
    rows = [f"{word}|{speaker}" for speaker, text in said for word in text.split()]
    (project.folder / side).mkdir(exist_ok=True)
    (project.folder / side / f"c{clip}.nlp").write_text("\n".join(["token|speaker", *rows]))


def add_engine(project, name, draw):
    for clip in range(CLIPS):
        write(
            project, name, clip, [*turns(random.Random(clip))[1:], *turns(draw)[:1], ("Cy", name)]
        )
    project.config["engines"][name] = {"kind": "stored", "batch": name}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("remembered"))
    for clip in range(CLIPS):
        write(project, "said", clip, turns(random.Random(clip)))
    project.config["datasets"]["calls"] = {"path": "said"}
    for name in "ab":
        add_engine(project, name, random.Random(name))
    project.build()
    return project


@pytest.fixture
def project(built, tmp_path):
    shutil.copytree(built.folder, tmp_path / "copy")
    project = Project(tmp_path / "copy")
    project.config = {key: dict(section) for key, section in built.config.items()}
    return project


@pytest.fixture
def computed(monkeypatch):
    """How many rows each kind of work was done for."""
    counts, start = {}, Batches.start

    def counting(self, label, function, rows, *arguments):
        counts[label] = counts.get(label, 0) + rows.height
        return start(self, label, function, rows, *arguments)

    monkeypatch.setattr(Batches, "start", counting)
    return counts


def tables(project):
    files = (project.data / "results" / "calls").glob("*.parquet")
    return {file.stem: pl.read_parquet(file).rows() for file in files}


def remembered(project):
    return sorted(project.study().results.remembered_folder("calls").iterdir())


def plainly(project, monkeypatch):
    """The tables as one process computes them from nothing, and without remembering."""
    shutil.rmtree(project.data)
    monkeypatch.setattr(RememberedBatches, "start", Batches.start)
    project.build()
    return tables(project)


def test_a_corrected_reference_costs_its_own_pairs_alone(project, computed, monkeypatch):
    before = tables(project)
    write(project, "said", 0, [("Ann", "it costs $26"), ("Bob", "thank you")])
    with monkeypatch.context() as patch:
        patch.setattr(StoredOutput, "read", lambda *_: pytest.fail("the files were read again"))
        project.build()
    assert computed["WER under fair"] == computed["cpWER under fair"] == computed["key terms"] == 2
    assert before != tables(project) == plainly(project, monkeypatch)


def test_a_new_engine_costs_its_own_pairs_alone(project, computed, monkeypatch):
    add_engine(project, "c", random.Random(3))
    project.build()
    assert computed["WER under basic"] == computed["key terms"] == CLIPS
    assert tables(project) == plainly(project, monkeypatch)


def test_the_page_aligns_nothing_again(project, computed):
    build.write_report(project.study())
    assert "WER under fair" not in computed


@pytest.mark.parametrize(
    ("scoring", "dataset"),
    [
        ({"rules_off": ["fillers"], "equivalences": {"thank you": "a"}}, {}),
        ({}, {"terms": {"colors": ["red"]}, "normalizer": "whisper"}),
    ],
)
def test_changed_settings_use_and_keep_no_old_result(project, monkeypatch, scoring, dataset):
    before = tables(project)
    project.config["scoring"] = scoring
    project.config["datasets"]["calls"] = {"path": "said", **dataset}
    project.build()
    after, files = tables(project), [path.name for path in remembered(project)]
    shutil.rmtree(project.data)
    project.build()
    assert files == [path.name for path in remembered(project)]
    assert before != after == tables(project)


def test_damaged_or_swapped_files_change_no_figure(project):
    before, draw = tables(project), random.Random(0)
    files = remembered(project)
    contents = [path.read_bytes() for path in files]
    for number, (path, whole) in enumerate(zip(files, contents, strict=True)):
        flipped = bytearray(whole)
        flipped[draw.randrange(len(whole) // 2)] ^= 1
        path.write_bytes([flipped, whole[:-20], b"", contents[number - 1]][number % 4])
    for name in ("clip_scores", "clip_terms"):
        (project.data / "results" / "calls" / f"{name}.parquet").unlink()
    project.build()
    assert tables(project) == before


def test_words_that_leave_the_files_are_not_kept(project):
    def quotes(word):
        return any(word in pl.read_parquet(path).write_ndjson() for path in remembered(project))

    for word in ("swordfish", "nothing"):
        write(project, "said", 0, [("Ann", f"the password is {word} 25"), ("Bob", "thanks")])
        study = project.build()
        assert quotes("swordfish") == (word == "swordfish")
    Purge(study, "calls").run()
    assert not (project.data / "results" / "calls").exists()


def test_references_that_become_an_engines_text_are_still_refused(project):
    for clip in range(CLIPS):
        (project.folder / "said" / f"c{clip}.nlp").unlink()
        (project.folder / "said" / f"c{clip}.nlp").hardlink_to(
            project.folder / "a" / f"c{clip}.nlp"
        )
    project.build(engines=True)
    assert {row[1] for row in tables(project)["clip_scores"]} == {"b"}


def test_a_batch_for_each_pair_gives_the_same_tables(project, monkeypatch):
    before = tables(project)
    monkeypatch.setattr(batches, "_MOST_BYTES", 1)

    def sent(value):
        return pickle.loads(pickle.dumps(value))

    # Each job and result travels as it would to a helper, which small jobs would never reach.
    monkeypatch.setattr(
        Helpers, "start", lambda _, jobs, *most: lambda _: [sent(sent(j)()) for j in jobs]
    )
    assert plainly(project, monkeypatch) == before


def test_a_first_reference_leaves_the_votes_on_other_clips_alone(project, computed, monkeypatch):
    project.add_dataset("audio", clips=CLIPS, seconds=0.1, reference="")
    project.config["datasets"] = {"calls": project.config["datasets"]["audio"]}
    project.config["datasets"]["calls"]["blank_references"] = "untranscribed"
    project.config["engines"] = {}
    for name in "abc":
        draw = random.Random(name)
        project.add_stored(name, {f"c{n:03}": draw.choice(PHRASES) for n in range(CLIPS)})
    project.build()
    computed.clear()
    project.write_manifest("audio", ["thank you", *[""] * (CLIPS - 1)])
    project.build()
    assert computed["votes"] == 1
    assert "disagreement" not in computed
    after = tables(project)
    assert after["item_scores"]
    assert after == plainly(project, monkeypatch)


def _described(rows):
    return pl.DataFrame({"row": list(map(repr, rows.rows()))})


def test_rows_that_are_nearly_alike_are_told_apart(tmp_path):
    texts, one, other = [None, "", "a"], {"x": "a", "y": None}, {"x": None, "y": "a"}
    lists = [
        None,
        [],
        [None],
        [{"x": None, "y": None}],
        [one],
        [one, other],
        [other, one],
        [one] * 2,
    ]
    rows = [(first, second, own) for first in texts for second in texts for own in lists]
    schema = {"a": str, "b": str, "c": pl.List(pl.Struct({"x": pl.String, "y": pl.String}))}
    frame = pl.DataFrame(rows, schema, orient="row")
    for seed in range(3):
        some = frame.sample(80, seed=seed, with_replacement=True, shuffle=True)
        own = RememberedBatches(tmp_path, "test", Helpers(0), lambda *_: None)
        assert own.apply("rows", _described, some).equals(_described(some))
