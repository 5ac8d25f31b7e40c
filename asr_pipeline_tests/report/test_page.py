import io
import re
import subprocess
import sys
from base64 import b64decode
from xml.etree import ElementTree

import altair as alt
import numpy as np
import polars as pl
import pytest
import soundfile

from asr_pipeline import report
from asr_pipeline.report import charts, explorer, page, wording
from asr_pipeline.report.dataset_tables import DatasetTables
from asr_pipeline.report.palette import colors_of
from asr_pipeline.report.sections import diagnosis
from asr_pipeline.report.sections.extremes import worst_cases
from asr_pipeline.report.settings import ReportSettings
from asr_pipeline_tests.report.studies import (
    HOSTILE,
    WORDS,
    Page,
    clip_data,
    figures,
    inputs,
    records,
    shown,
    study,
    written,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory, tables):
    return written(tmp_path_factory.mktemp("page"), tables, title=HOSTILE)


def explored(tables, **settings):
    return explorer.explorer(DatasetTables("d", inputs(tables), ReportSettings(**settings)), 1)


def test_the_page_reads_without_scripts_and_loads_nothing(path):
    read = Page(path)
    assert read.sections()[:6] == [
        *("streaming", "ranking", "latency", "tradeoffs", "reliability", "cost")
    ]
    assert ["flaky", "streaming", "dropped", "20", "20", "20"] in read.rows
    assert ("tr", {"class": "incomplete"}) in read.tags
    assert sum(tag == "svg" for tag, _ in read.tags) > 10
    links = [attrs[key] for _, attrs in read.tags for key in ("src", "href") if key in attrs]
    ids = {"#" + attrs.get("id", "") for _, attrs in read.tags}
    assert {link for link in links if not link.startswith("#clip=")} - ids == {"data:,"}


def test_hostile_text_stays_text(path):
    read = Page(path)
    assert HOSTILE in read.text
    assert [tag for tag, _ in read.tags if tag in ("img", "script")] == ["script", "script"]


def test_every_chart_is_valid_vega_lite(tables):
    colors = colors_of(tables["setups"]["engine"])
    sections = page._sections(study(True, **tables))
    every = [chart for section in sections for chart in section.charts]
    for chart in {chart.kind: chart for chart in every}.values():
        alt.LayerChart.validate(charts.specification(chart, colors))


def test_the_marked_words_are_the_counted_errors(path):
    clips = clip_data(path)["datasets"][0]["clips"]
    assert len(clips) == 40
    assert all(len(r["edits"]) == r["errors"] for clip in clips for r in clip["results"])
    means = [np.mean([r["errors"] for r in clip["results"]]) for clip in clips]
    assert means == sorted(means, reverse=True)


def test_without_text_nothing_said_or_written_is_in_the_file(tmp_path, tables):
    setups = tables["setups"].with_columns(options=pl.lit('{"prompt": "walnut"}'))
    path = written(tmp_path, tables | {"setups": setups}, text=False, audio=True)
    everything = Page(path).text + str(clip_data(path)) + str(Page(path).tags)
    assert not [word for word in (*WORDS, "zebra", "quince", "onerror") if word in everything]
    assert len(clip_data(path)["datasets"][0]["clips"]) == 40


def test_a_batch_only_study_is_ranked_in_full(tmp_path):
    read = Page(written(tmp_path, figures(records({"a": 0.02, "b": 0.3}, modes=["batch"]))))
    assert "a is the most accurate." in read.text
    assert read.sections()[:2] == ["ranking", "tradeoffs"]
    assert "If you show" not in read.text


def test_a_study_without_results_still_has_a_page(tmp_path):
    read = Page(written(tmp_path, {}))
    assert "No engine has been run" in read.text
    assert read.sections() == []


def test_the_explorer_says_what_it_leaves_out(tables, monkeypatch):
    assert explored(tables, clips=3).note.startswith("the 3 with the most errors of 40")
    assert explored(tables, clips=0).clips == []
    monkeypatch.setattr(explorer, "_TEXT_BYTES", 20_000)
    monkeypatch.setattr(explorer, "_REPLAY_BYTES", 1_000)
    clips, note = explored(tables)
    assert 3 < len(clips) < 40
    assert "because of its size" in note
    assert f"no room to replay {sum(not clip['replay'] for clip in clips)} of them" in note


def test_audio_only_on_request_and_silent_off_the_record(tmp_path, tables):
    soundfile.write(tmp_path / "a.wav", np.sin(np.arange(32_000) / 5) / 2, 16_000)
    samples = tables["samples"].with_columns(
        audio_path=pl.when(pl.col("clip_id") == "c001")
        .then(pl.lit(str(tmp_path / "a.wav")))
        .otherwise(pl.lit(str(tmp_path / "gone.wav"))),
        off_record=pl.lit([{"start_s": 1.0, "end_s": 2.0}]),
    )
    given = tables | {"samples": samples}
    assert not any(clip["audio"] for clip in explored(given).clips)
    (url,) = filter(None, (clip["audio"] for clip in explored(given, audio=True).clips))
    heard, _ = soundfile.read(io.BytesIO(b64decode(url.partition(",")[2])))
    assert abs(heard[4_000:12_000]).max() > 0.3
    assert abs(heard[22_000:]).max() < 0.01


def test_headline_tables_are_text_under_the_headline_normalizer(tables):
    for name in ("matched_wer", "ranking", "wer", "latency", "reliability", "cost", "ladder"):
        both = pl.concat([tables[name], tables[name].with_columns(dataset=pl.lit("other"))])
        table = report.headline_table(name, both)
        assert set(table.dtypes) == {pl.String}
        assert table.height == (6 if name in ("matched_wer", "latency") else 12)
        assert report.headline_table(name, both.clear()) is None
    assert report.headline_table("confusions", tables["confusions"]) is None


def test_charts_for_dagster(tables):
    drawn = ElementTree.fromstring(report.chart_svg("matched_wer", tables["matched_wer"]))
    assert {"good", "poor"} <= set(drawn.itertext())
    assert report.chart_svg("sample_bias", tables["sample_bias"]) is None


def test_rounding_never_misleads():
    assert [wording.share(rate) for rate in (0.99999, 1, 0.00001)] == ["99.9%", "100.0%", "0.1%"]
    assert [wording.dollars(usd) for usd in (None, 0.00042, 0.258)] == [
        *("unknown", "$0.00042", "$0.258")
    ]


def test_settings_and_headlines_import_nothing_heavy():
    code = (
        "import sys, asr_pipeline.report.settings; assert 'polars' not in sys.modules;"
        "from asr_pipeline.report import READS, headline_table; assert 'altair' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def _silent(given):
    given["samples"] = [clip | {"reference": ""} for clip in given["samples"]]
    given["transcripts"] = [row | {"text": ""} for row in given["transcripts"]]
    given["events"] = [row | {"text": "", "end_of_turn": False} for row in given["events"]]


def _all_failed(given):
    failed = {"outcome": "failed", "error_class": "authentication"}
    given |= {"attempts": [row | failed for row in given["attempts"]], "transcripts": []}


def _all_unpaced(given):
    given["attempts"] = [row | {"paced": False} for row in given["attempts"]]


def _two_hosts(given):
    given["attempts"] = [row | {"host": f"h{n % 2}"} for n, row in enumerate(given["attempts"])]


@pytest.mark.slow
@pytest.mark.parametrize("clips", [1, 6])
@pytest.mark.parametrize("mishap", [_silent, _all_failed, _all_unpaced, _two_hosts])
def test_a_study_that_went_wrong_has_a_page_without_holes(tmp_path, mishap, clips):
    given = records({"a": 0.0, "b": 0.0}, clips=clips)
    mishap(given)
    text = Page(written(tmp_path, figures(given))).text
    assert "The answer" in text
    assert not re.search(r"\b(None|nan|NaN|inf|null|undefined)\b|most accurate", text)


def test_people_within_a_clip_are_a_slice(tables):
    person = {"engine": "good", "mode": "batch", "clip_id": "c1", "speaker": "Q", "wer": 0.25}
    given = inputs(tables | {"speaker_wer": [person | {"words": 8}]})
    grids = diagnosis.slices(DatasetTables("d", given, ReportSettings())).grids
    (grid,) = (grid for grid in grids if grid.title == "WER by person within a clip")
    assert {f.label: f.show(grid.rows[0]) for f in grid.filled}["Q in c1"] == "25.0%"


def test_a_cost_that_lacks_an_add_on_says_so_wherever_it_is_shown(tmp_path):
    given = records({"a": 0.02, "b": 0.3}, clips=6, modes=["batch"])
    for charge in given["charges"]:
        charge["unpriced"] = ["key terms"] if charge["engine"] == "b" else []
    tables = figures(given)
    text = Page(written(tmp_path, tables)).text
    assert "Left out, for want of a price: b's key terms." in text
    assert text.count("$0.250") == text.count("at least $0.250") > 2
    brief = report.headline_table("cost", tables["cost"])
    assert brief.select("Per audio hour", "No price for").rows() == [
        ("at least $0.250", "key terms"),
        ("$0.500", "–"),
    ]


def test_the_worst_clips_are_set_against_the_rest():
    given = records({"a": 0.0}, clips=20, modes=["batch"])
    said = "harbor " * 16
    texts = [""] * 5 + [said + "zebra"] + [said] * 14
    for clip, row, text in zip(given["samples"], given["transcripts"], texts, strict=True):
        clip["reference"], row["text"] = said, text
    _, together, clips = worst_cases(study(**figures(given)))
    [row] = shown(together)
    assert (row["Share of its errors"], row["Share of the words"]) == ("98.8%", "25.0%")
    assert (row["WER"], row["WER without them"]) == ("25.31%", "0.42%")
    assert [row["Clip"] for row in shown(clips)] == [f"c00{n}" for n in range(5)]


@pytest.mark.parametrize("text", [True, False])
def test_the_worst_heard_person_has_said_enough_and_is_named_only_with_text(tables, text):
    people = [("Ann", 400, 0.05), ("Bo", 300, 0.3), ("Cy", 100, 0.1), ("Di", 3, 1), (None, 500, 1)]
    rows = [
        {"engine": "good", "mode": "batch", "clip_id": "c1", "speaker": who, "words": n, "wer": wer}
        for who, n, wer in people
    ]
    [row] = shown(worst_cases(study(text, **tables | {"speaker_wer": rows}))[0])
    figures = [row[label] for label in ("People", "Best", "Median", "Worst")]
    assert (figures, row.get("Who")) == (["3", "5.00%", "10.00%", "30.00%"], "Bo" if text else None)
