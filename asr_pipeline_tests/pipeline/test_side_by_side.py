"""Work that other processes do early never changes a table."""

import pickle
import random
import shutil

import polars as pl
import pytest

from asr_pipeline.helpers import Helpers
from asr_pipeline.store import rows
from asr_pipeline.study import side_by_side
from asr_pipeline.study.steps import Builder
from asr_pipeline_tests.pipeline.test_remembered import CLIPS, add_engine, turns, write


@pytest.fixture
def calls(project, monkeypatch):
    monkeypatch.setattr("asr_pipeline.report.charts.svg", lambda *_: "")
    for clip in range(CLIPS):
        write(project, "said", clip, turns(random.Random(clip)))
    project.config["datasets"] = {"calls": {"path": "said"}}
    add_engine(project, "a", random.Random(1))
    return project


@pytest.fixture
def elsewhere(monkeypatch):
    """Each job is done at once and travels as it would to a helper. Lists the jobs' results."""
    results = []

    def start(helpers, jobs, most=1):
        own = [pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(job))())) for job in jobs]
        results.extend(own)
        return lambda on_done: own

    monkeypatch.setattr("asr_pipeline.helpers.usable_cores", lambda: 2)
    monkeypatch.setattr(Helpers, "start", start)
    monkeypatch.setattr(side_by_side, "_WORTH_A_PROCESS", 1)
    return results


def tables(project):
    return {
        path.relative_to(project.data): pl.read_parquet(path).rows()
        for path in project.data.glob("results/*/*.parquet")
    }


def built_in_turn(project):
    shutil.rmtree(project.data)
    project.build()
    return tables(project)


def test_datasets_that_helpers_build_have_the_same_tables(calls, elsewhere):
    calls.config["datasets"]["few"] = {"path": "said", "sample": 3}
    calls.config["engines"]["a"]["datasets"] = ["calls", "few"]
    builder = Builder(calls.study())
    builder.begin()
    assert len(list(calls.data.glob("results/*/wer.parquet"))) == 2
    assert builder.build_all() == []
    assert not any(Builder(calls.study()).out_of_date())
    assert tables(calls) == built_in_turn(calls)


@pytest.mark.parametrize("edited", [False, True])
def test_a_figure_that_was_computed_early_is_used_only_if_it_is_current(calls, elsewhere, edited):
    head_start = Builder(calls.study()).begin()
    assert elsewhere[-1][0][0].height == CLIPS
    if edited:
        write(calls, "a", 0, [("Di", "thank"), ("Ed", "you"), ("Flo", "all"), ("Gus", "here")])
        Builder(calls.study()).begin()
    head_start.finish()
    early = tables(calls)
    assert early.items() <= built_in_turn(calls).items()
    assert any(path.stem == "clip_speakers" for path in early)


def test_a_figure_that_fails_early_fails_its_own_step(calls, elsewhere, monkeypatch):
    monkeypatch.setattr("asr_pipeline.derived.speakers.timed_words", lambda *_: 1 / 0)
    assert [type(error) for error in Builder(calls.study()).build_all()] == [ZeroDivisionError]


@pytest.mark.parametrize("height", [0, 1, 7, 2000])
def test_sorting_by_slices_gives_the_same_rows(height):
    keys = [random.Random(n).choice([None, *range(50)]) for n in range(height)]
    frame = pl.DataFrame({"key": keys, "words": [[str(n)] for n in range(height)]})
    frame = frame.cast({"key": pl.Int64, "words": pl.List(pl.String)})
    assert rows.sort(frame, ["key"]).equals(frame.sort("key", maintain_order=True))
