"""Whatever the page names can be found, and whatever it shows reads in one way only."""

import json
import random
import re
from itertools import combinations
from math import dist
from urllib.parse import parse_qs
from xml.etree import ElementTree

import polars as pl
import pytest

from asr_pipeline import report
from asr_pipeline.report import charts, explorer, method, page, renderer, scatter
from asr_pipeline.report.blocks import Chart, Mark
from asr_pipeline.report.sections import accuracy
from asr_pipeline_tests.report.studies import Page, clip_data, shown, study, written


def without_charts(monkeypatch):
    monkeypatch.setattr(charts, "svg", lambda chart, colors: "")


@pytest.fixture
def half_sampled(tables):
    """Only c000 to c019 are in the sample, although the tables name later clips too."""
    sampled = pl.col("clip_id") < "c020"
    return tables | {
        "clips": tables["samples"],
        "samples": tables["samples"].filter(sampled),
        "clip_scores": tables["clip_scores"].with_columns(in_sample=sampled),
    }


@pytest.mark.parametrize("settings", [{}, {"clips": 2}, {"text": False}])
def test_every_clip_that_a_table_names_is_a_link_to_it(
    tmp_path, half_sampled, settings, monkeypatch
):
    without_charts(monkeypatch)
    path = written(tmp_path, half_sampled, **settings)
    read, held = Page(path), {c["id"]: c for c in clip_data(path)["datasets"][0]["clips"]}
    named = [cell for row in read.rows for cell in row if re.fullmatch(r"c\d{3}", cell)]
    links = [attrs["href"] for _, attrs in read.tags if attrs.get("class") == "clip"]
    assert [parse_qs(link[1:])["clip"][0] for link in links] == named
    assert max(named) >= "c020"
    for clip_id in named:
        assert held[clip_id].get("outside", False) == (clip_id >= "c020")
        assert ("reference" in held[clip_id]) == settings.get("text", True)


def test_a_page_without_clips_has_no_links_to_them(tmp_path, tables, monkeypatch):
    without_charts(monkeypatch)
    path = written(tmp_path, tables, clips=0)
    assert clip_data(path)["datasets"] == []
    assert "#clip=" not in str(Page(path).tags)


def test_a_named_clip_that_does_not_fit_keeps_its_counts_and_says_so(tables, monkeypatch):
    monkeypatch.setattr(explorer, "_TEXT_BYTES", 0)
    monkeypatch.setattr(explorer, "_NAMED_BYTES", 2_500)
    clips, note = explorer.explorer(study(True, **tables), 1, {"c002", "c004"})
    assert sorted("reference" in clip for clip in clips) == [False, True]
    assert all(len(clip["results"]) == 6 for clip in clips)
    assert "There is no room for the text of 1 clip." in note


def dot(name, seconds, wer, front=False):
    more = {"wer": wer, "low": wer - 1, "high": wer + 1, "front": front}
    return Mark(name, name, seconds, more=more)


def drawn_dots(marks):
    drawn = charts.svg(Chart("front", "", "", marks), {mark.engine: "red" for mark in marks})
    dots = (each for each in ElementTree.fromstring(drawn).iter() if each.get("fill") == "red")
    return [tuple(map(float, re.findall(r"[\d.]+", each.get("transform")))) for each in dots]


def test_no_dot_hides_another():
    """The first three are the published study's, on Earnings-22."""
    published = [dot("assemblyai", 0.94, 11.23), dot("amazon", 0.92, 11.12, front=True)]
    published.append(dot("openai-gpt-4o-transcribe", 6.56, 17.16))
    assert [place["moved"] for place in scatter.laid_out(published)] == [True, False, False]
    chance = random.Random(0)
    crowd = [
        dot(f"{'W' * n}", chance.choice([0, 0.1, 5]), chance.gauss(9, 0.02)) for n in range(1, 13)
    ]
    alike = [dot(f"engine-{n}", 0, 5, front=True) for n in range(20)]
    for marks in (published, crowd, alike):
        places = drawn_dots(marks)
        assert len(places) == len(marks)
        assert min(dist(*pair) for pair in combinations(places, 2)) > 10


def test_ranks_are_listed_in_order_and_an_erratic_engine_is_explained(tables):
    """These are the published study's batch figures on Earnings-22."""
    ranked = [("assemblyai", 0.1025, 1), ("cartesia", 0.1105, 2), ("gladia", 0.1207, 1)]
    like = tables["ranking"].filter("headline", mode="batch", engine="poor").row(0, named=True)
    rows = [like | {"engine": name, "wer": wer, "rank": rank} for name, wer, rank in ranked]
    table = shown(accuracy.ranking_grid(rows))
    assert [(row["Engine"], row["Rank"]) for row in table] == [
        *(("assemblyai", "1"), ("gladia", "1"), ("cartesia", "2"))
    ]
    assert ["above cartesia" in row["Notes"] for row in table] == [False, True, False]


@pytest.mark.parametrize("text", [True, False])
def test_speakers_within_clips_are_not_said_to_be_unnamed(tables, text):
    nameless = tables | {
        "samples": tables["samples"].with_columns(speaker=pl.lit(None, pl.String)),
        "ranking": tables["ranking"].with_columns(cluster_by=pl.lit(None, pl.String)),
    }
    assert "No speakers are named" in " ".join(method.caveats(study(text, **nameless)))
    people = [{"clip_id": clip, "speaker": who} for clip in ("c001", "c002") for who in "QA"]
    of = study(text, **nameless | {"speaker_wer": people})
    assert "Speakers are labeled only within each clip." in " ".join(method.caveats(of))
    assert "4 speaker labels" in method.summary(of)


def test_every_signed_figure_in_a_table_has_a_unit(tables):
    for section in page._sections(study(True, **tables)):
        for grid in section.grids:
            for field in grid.filled:
                if any(re.fullmatch(r"[+-]\d+\.\d+", field.show(row)) for row in grid.rows):
                    assert re.search(r"\(.+\)$|points|seconds", field.label), field.label
    assert "Change (points)" in report.headline_table("matched_wer", tables["matched_wer"]).columns


def test_charts_in_any_script_are_drawn_as_with_the_systems_fonts_and_share_no_id(monkeypatch):
    for name, system_fonts in {"_LATIN": False, "_ANY_SCRIPT": True}.items():
        monkeypatch.setattr(renderer, name, renderer.Renderer(system_fonts=system_fonts))
    names = ["Łódź, Ærø → ‘é’ − 1 ≤ 2…", "Яндекс", "讯飞听见"]
    bars = [Chart("bars", "", "", [Mark(name, "a", 1, name)]) for name in names]
    wanted = [charts.specification(chart, {"a": "red"}) for chart in bars]
    drawn = "".join(map(renderer.render, wanted))
    plain = "".join(renderer._ANY_SCRIPT.svg(json.dumps(chart)) for chart in wanted)
    renderer._LATIN.close()
    renderer._ANY_SCRIPT.close()
    ids = re.findall(r' id="([^"]*)', drawn)
    assert len(set(ids)) == len(names)
    assert re.findall(r"url\(#([^)]*)", drawn) == ids
    assert re.sub(r"(any-)?clip\d+", "", drawn) == re.sub(r"clip\d+", "", plain)
