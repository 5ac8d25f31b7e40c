"""The real Dagster UI, in a browser."""

import os
import shutil
import signal
import sys

import dagster as dg
import pytest

from asr_pipeline.orchestration.liveness import backfills_under_way
from asr_pipeline_tests.engines.fakes import Script
from asr_pipeline_tests.pipeline.processes import (
    PATIENCE_S,
    alive_in,
    answers,
    free_port,
    kill_all,
    quick_dagster,
    wait_until,
)

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]
playwright = pytest.importorskip("playwright.sync_api")

DIALOG = "[role=dialog][aria-modal=true]"  # menus have that role too
BATCH_WER = "SELECT engine, wer FROM wer WHERE headline AND mode = 'batch' ORDER BY engine"


@pytest.fixture
def page(tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 1600, "height": 1000}
        )
        page.set_default_timeout(PATIENCE_S * 1000)
        page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
        yield page
        page.screenshot(path=tmp_path / "last.png")


def backfill(page, origin, engine):
    page.goto(f"{origin}/locations/asr_pipeline.definitions/jobs/transcribe")
    page.get_by_role("button", name="Materialize all").click()
    dialog = page.locator(DIALOG)
    unchosen = dialog.get_by_text("Select a partition or create one")
    unchosen.nth(1).wait_for()

    def all_datasets_chosen():
        dialog.get_by_role("button", name="All", exact=True).first.click()
        return unchosen.count() == 1

    # The dialog opens before it has the partitions, and until then "All" chooses none.
    wait_until(all_datasets_chosen, every_s=0.5)
    unchosen.click()
    page.get_by_text(engine, exact=True).filter(visible=True).last.click()
    unchosen.wait_for(state="detached")
    dialog.get_by_text("Launch runs to materialize").click()
    dialog.get_by_role("button", name="Launch").click()
    dialog.wait_for(state="hidden")
    page.goto("about:blank")  # an open page polls, and takes a core from the runs


def test_materialize_all_then_backfill_one_engine_then_terminate(project, vendor, page):
    deepgram, soniox = vendor("deepgram"), vendor("soniox")
    for name in ("calls", "meetings"):
        project.add_dataset(name, clips=2)
    project.add_engine("deepgram", deepgram)
    project.add_engine("soniox", soniox)
    project.config["engines"]["keyless"] = {"kind": "gladia", "base_url": "http://127.0.0.1:9"}
    project.variables = quick_dagster()
    origin = f"http://127.0.0.1:{(port := free_port())}"
    ui = project.start("ui", "--port", str(port), start_new_session=True)

    def eventually(condition):
        wait_until(condition, every_s=1)

    def latest(asset):
        return instance.get_latest_storage_id_by_partition(
            dg.AssetKey(asset), dg.DagsterEventType.ASSET_MATERIALIZATION
        )

    def idle():
        return all(run.is_finished for run in instance.get_runs())

    try:
        eventually(lambda: answers(f"{origin}/server_info"))
        instance = project.dagster()
        page.goto(f"{origin}/asset-groups")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("button", name="All", exact=True).click()
        page.get_by_role("button", name="Launch backfill").click()
        page.locator(DIALOG).wait_for(state="hidden")
        page.goto("about:blank")
        report = project.data / "report.html"
        whole = [("deepgram", 0)] * 2 + [("keyless", None)] * 2 + [("soniox", 0)] * 2
        eventually(
            lambda: len(latest("batch_transcripts")) == 4 and not backfills_under_way(instance)
        )
        eventually(lambda: report.exists() and project.sql(BATCH_WER) == whole and idle())
        failed = instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE]))
        assert {run.tags["dagster/partition/engine"] for run in failed} == {"keyless"}
        page.goto(f"{origin}/assets/batch_transcripts?view=checks")
        page.get_by_text("GLADIA_API_KEY").first.wait_for()
        sent, written = len(soniox.log.requests), report.read_bytes()

        # Both engines' settings change, so anything that ran Soniox would call it again.
        deepgram.script = Script(batch_text="good morning")
        project.config["engines"]["deepgram"]["model"] = "nova-2"
        project.config["engines"]["soniox"]["keyterms"] = ["morning"]
        project.save()
        eventually(lambda: not latest("batch_transcripts") and idle())
        backfill(page, origin, "deepgram")
        eventually(lambda: project.sql(BATCH_WER)[:2] == [("deepgram", 0.5)] * 2)
        eventually(lambda: report.read_bytes() != written and idle())
        assert set(latest("batch_transcripts")) == {"calls|deepgram", "meetings|deepgram"}
        assert len(soniox.log.requests) == sent
        page.goto(f"{origin}/assets/matched_wer")
        page.get_by_role("cell", name="50.00%").first.wait_for()
        page.get_by_text("Show Markdown").first.click()
        chart = page.get_by_alt_text("matched_wer")
        assert chart.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0

        for name in ("calls", "meetings"):
            project.write_audio(name, 0, seconds=300, seed=7)
        opened = len(deepgram.log.sessions)
        backfill(page, origin, "deepgram")
        eventually(lambda: len(deepgram.log.sessions) > opened)
        started, engine = [dg.DagsterRunStatus.STARTED], {"dagster/partition/engine": "deepgram"}
        [running] = instance.get_runs(dg.RunsFilter(statuses=started, tags=engine))
        page.goto(f"{origin}/runs/{running.run_id}")
        page.get_by_role("button", name="Terminate").click()
        page.locator(DIALOG).get_by_role("button", name="Terminate").click()
        wait_until(lambda: deepgram.log.sessions[opened].ended, seconds=150)  # half the clip

        eventually(lambda: len(deepgram.log.sessions) > opened + 1)
        os.killpg(ui.pid, signal.SIGINT)
        wait_until(lambda: not alive_in(ui.pid), seconds=150, every_s=0.2)
        assert deepgram.log.sessions[-1].ended
    finally:
        kill_all(ui)
