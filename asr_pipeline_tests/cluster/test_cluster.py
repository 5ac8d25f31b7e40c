"""One cluster serves every test here. It first loses a machine in the middle of a backfill."""

import base64
import itertools
import os
import re
import signal
import subprocess
from collections import Counter
from types import SimpleNamespace

import pytest

from asr_pipeline.orchestration.assets.engines import run_config
from asr_pipeline.study.build import report_path
from asr_pipeline.study.steps import Builder
from asr_pipeline.study.study import Study
from asr_pipeline_tests.cluster.cluster import CLUSTER, Cluster, can_name_hosts
from asr_pipeline_tests.cluster.servers import PASSWORD, PATIENCE_S, program, wait_for
from asr_pipeline_tests.engines.fakes import KEY, Fault, Script, fake_for
from asr_pipeline_tests.pipeline.processes import quick_dagster
from asr_pipeline_tests.pipeline.project import SAID, Project
from asr_pipeline_tests.pipeline.written import layers

for module in ("dagster_celery", "dagster_postgres", "redis"):
    pytest.importorskip(module)

pytestmark = pytest.mark.slow

CLIPS = 5
DATASETS = ("calls", "notes")
PAIRS = ["calls|first", "notes|first", "calls|second", "notes|second", "calls|local"]
ENGINE, QUEUE = "dagster/partition/engine", "dagster-celery/queue"


def stalling(after):
    """Holds one stream open halfway, for as long as a test needs to get at its process."""
    return fake_for("deepgram")(Script(), [*[None] * after, Fault.STALL])


def mid_stream(fake):
    def stalled():
        return any(s.fault and s.audio_s >= fake.script.fault_at_s for s in fake.log.sessions)

    wait_for(stalled, "the stream that stalls", 0.1)


def process_of(cluster, run):
    return int(re.search(r"run \(pid: (\d+)\)", cluster.messages(run["id"]))[1])


def times_heard(fake):
    """How often each clip was streamed to its end."""
    return list(Counter(bytes(s.audio) for s in fake.log.sessions if s.ended).values())


def one_at_a_time(fake):
    sessions = [session for session in fake.log.sessions if session.chunks]
    return all(a.chunks[-1][0] < b.opened_t for a, b in itertools.pairwise(sessions))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shared"))
    project.variables = quick_dagster()
    with Cluster(project, tmp_path_factory.mktemp("cluster")) as cluster:
        for place, dataset in enumerate(DATASETS):
            project.add_dataset(dataset, CLIPS)
            for number in range(CLIPS):
                project.write_audio(dataset, number, seconds=2, seed=CLIPS * place + number)
        cluster.fakes = {
            "first": cluster.enter_context(stalling(after=1)),
            "second": cluster.enter_context(fake_for("soniox")()),
        }
        for name, fake in cluster.fakes.items():
            project.add_engine(name, fake, finish_timeout_s=PATIENCE_S)
        project.config["engines"]["local"] = {"kind": "pocketsphinx", "datasets": ["calls"]}
        # Only the workers have the keys.
        keys, project.keys = project.keys, {}
        cluster.start_servers()
        cluster.start_ui()
        for host in ("ash", "birch"):
            cluster.start_worker(host, "--concurrency=3", **keys)
        yield cluster


@pytest.fixture(scope="module")
def loss(cluster):
    """Kills a worker with all of its processes while it streams, and then only waits."""
    backfill, fake = cluster.backfill(PAIRS), cluster.fakes["first"]
    mid_stream(fake)
    [run] = cluster.runs(status="STARTED", **{ENGINE: "first"})
    group = os.getpgid(process_of(cluster, run))
    assert group in [worker.pid for worker in cluster.workers.values()]
    os.killpg(group, signal.SIGKILL)
    status = wait_for(lambda: cluster.backfill_end(backfill), "the backfill", 2)
    wait_for(cluster.is_up_to_date, "the figures and the report", 2)
    # Read now, since later tests add to them.
    project = cluster.project
    return SimpleNamespace(
        run=run,
        status=status,
        page=(project.data / "report.html").read_text(),
        reliability=project.sql("select dataset, engine, mode, completed from reliability"),
        wer=project.sql("select distinct n, wer from wer where engine != 'local'"),
    )


@pytest.fixture(scope="module")
def added(cluster, loss):
    """Engines that the config gains while the cluster runs, with their key in .env."""
    fakes = {}
    settings = {"datasets": ["calls"], "modes": ["streaming"], "api_key_env": "ADDED_KEY"}
    for name, after in {"stopped": 0, "weekly": 1, "late": 0}.items():
        fakes[name] = cluster.enter_context(stalling(after))
        cluster.project.add_engine(name, fakes[name], finish_timeout_s=PATIENCE_S, **settings)
    cluster.project.keys = {"ADDED_KEY": KEY}
    cluster.reload()
    return fakes


def test_the_results_end_complete_by_themselves(cluster, loss):
    assert loss.status == "COMPLETED_SUCCESS"
    # Whichever comes first: the lease ends, or the sensor finds the run's lock free.
    assert re.search("silent for 20 seconds|Its process died", cluster.messages(loss.run["id"]))
    assert [run["status"] for run in cluster.runs(parentRunId=loss.run["id"])] == ["SUCCESS"]
    assert sorted(loss.reliability) == sorted(
        (*pair.split("|"), mode, CLIPS) for pair in PAIRS for mode in ("streaming", "batch")
    )
    assert loss.wer == [(CLIPS, 0)]
    assert all(name in loss.page for name in ("first", "second", "local", *DATASETS))


def test_no_finished_clip_was_sent_twice(cluster, loss):
    first = cluster.fakes["first"]
    assert times_heard(first) == [1] * 2 * CLIPS
    assert len(first.log.sessions) == 2 * CLIPS + 1  # and the one that was cut
    assert len(first.log.jobs) == 2 * CLIPS
    # The kill may have caught the other engine anywhere, even between a reply and its record.
    assert sorted(times_heard(cluster.fakes["second"]))[:-1] == [1] * (2 * CLIPS - 1)


def test_each_engine_had_one_stream_at_a_time(cluster, loss):
    assert all(one_at_a_time(fake) and not fake.log.violations for fake in cluster.fakes.values())
    # The queue held the other dataset back, so it took up no worker in waiting for the lock.
    for run in cluster.runs(parentRunId=None, **{ENGINE: "first"}):
        assert "waiting for another run" not in cluster.messages(run["id"])


def test_latency_from_two_hosts_is_not_pooled_and_the_report_says_so(cluster, loss):
    if not can_name_hosts():
        pytest.skip("`unshare --uts` is not permitted, so the workers share a host name")
    ours = f"engine = 'first' and dataset = '{loss.run['dagster/partition/dataset']}'"
    timed = cluster.project.sql(
        f"""select host, count(*) filter (paced), true from attempts
        where {ours} and mode = 'streaming' and outcome = 'ok' group by host order by host"""
    )
    assert [host for host, *_ in timed] == ["ash", "birch"]
    rows = f"select host, n, mixed_hosts from latency where {ours} order by host"
    assert cluster.project.sql(rows) == timed
    assert "Timings come from different machines (ash and birch)" in loss.page


def test_a_new_engine_runs_on_an_old_worker_and_stops_for_good_when_terminated(cluster, added):
    fake = added["stopped"]
    run_id = cluster.launch("calls|stopped")
    mid_stream(fake)
    cluster.terminate(run_id)
    run = cluster.end_of(run_id)
    assert (run["status"], run.get("dagster/will_retry")) == ("CANCELED", None)
    assert len(fake.log.sessions) == 1


@pytest.fixture(scope="module")
def pinned(cluster, added):
    """A fresh run, tied to a third host, whose process is killed as if for memory."""
    fake = added["weekly"]
    cluster.start_worker("pine", "--concurrency=3", "--queue=timing")
    run_id = cluster.launch("calls|weekly", {QUEUE: "timing"}, run_config(fresh=True))
    mid_stream(fake)
    os.kill(process_of(cluster, {"id": run_id}), signal.SIGKILL)
    [retry] = wait_for(lambda: cluster.runs(parentRunId=run_id), "the retry", 1)
    return cluster.end_of(retry["id"])


def test_a_retry_resumes_the_fresh_measurement_on_the_chosen_host(cluster, added, pinned):
    assert (pinned["status"], pinned[QUEUE]) == ("SUCCESS", "timing")
    assert "process died" in cluster.messages(pinned["parentRunId"])
    assert times_heard(added["weekly"]) == [1] * CLIPS


def test_engines_timed_on_different_hosts_are_not_ranked_without_saying_so(cluster, pinned):
    # Quicker than waiting for the daemon.
    study = Study.open(cluster.project.folder / "benchmark.toml")
    assert Builder(study).build_all() == []
    whole = f"select distinct host from latency where dataset = 'calls' and n = {CLIPS}"
    if len(cluster.project.sql(whole)) < 2:
        pytest.skip("the workers share a host name, or the machine was too busy to pace them")
    assert " from one machine" in report_path(study).read_text()


def test_a_run_outlives_a_death_at_its_start_ignores_its_copy_and_ends_with_its_worker(
    cluster, added
):
    fake = added["late"]
    cluster.start_worker("cedar", "--concurrency=2", "--queue=late")
    # A run's process reads this file first, and now waits there for as long as the kill takes.
    (settings := cluster.folder / "cedar" / "dagster.yaml").unlink()
    os.mkfifo(settings)
    run_id = cluster.launch("calls|late", {QUEUE: "late"})
    wait_for(lambda: "Taken by the worker" in cluster.messages(run_id), "a worker", 0.1)
    os.killpg(cluster.workers["cedar"].pid, signal.SIGKILL)
    assert cluster.runs(id=run_id, status="STARTING")

    cluster.start_worker("elm", "--concurrency=4", "--queue=late")
    cluster.redeliver()
    mid_stream(fake)

    cluster.redeliver()
    [run] = cluster.runs(id=run_id)
    dropped = f"[{run['dagster-celery/task_id']}] succeeded"
    wait_for(lambda: dropped in (cluster.folder / "elm.log").read_text(), "the copy's end", 0.1)
    assert cluster.messages(run_id).count("Started process") == 1
    assert cluster.runs(id=run_id, status="STARTED")

    cluster.workers["elm"].kill()
    wait_for(lambda: cluster.runs(parentRunId=run_id), "the retry", 1)
    assert "interrupted unexpectedly" in cluster.messages(run_id)
    assert len(fake.log.sessions) == 1


def test_a_run_is_healthy_only_while_its_lease_lasts(cluster):
    from asr_pipeline.orchestration.cluster.launcher import Lease, LeasedCeleryRunLauncher

    url = cluster.environment["ASR_PIPELINE_REDIS_URL"]
    launcher = LeasedCeleryRunLauncher(PATIENCE_S, broker=url, default_queue="dagster")
    run = SimpleNamespace(run_id="leased", remote_job_origin="the daemon")
    lease = launcher.lease(run.run_id)
    assert lease.take()
    assert not lease.take()
    assert launcher.check_run_worker_health(run).status.name == "RUNNING"
    Lease(launcher.redis, run.run_id, seconds=1).renew()
    wait_for(lambda: launcher.check_run_worker_health(run).status.name == "FAILED", "its end")
    launcher.dispose()


def test_no_key_password_or_transcript_reaches_the_servers_or_the_logs(cluster, loss):
    url = cluster.environment["ASR_PIPELINE_POSTGRES_URL"].replace("+psycopg2", "")
    dump = subprocess.run([program("pg_dump"), url], capture_output=True, check=True).stdout
    # Dagster compresses its snapshots, and a dump has those in hexadecimal.
    blobs = [bytes.fromhex(blob.decode()) for blob in re.findall(rb"\\\\x([0-9a-f]+)", dump)]
    assert b"dagster_type_namespace_snapshot" not in dump
    dump = b"\n".join(layer for part in (dump, *blobs) for layer in layers(part))
    assert b"dagster_type_namespace_snapshot" in dump
    # Messages are base64 inside JSON.
    written = b"".join(path.read_bytes() for path in cluster.folder.rglob("*.aof"))
    bodies = b"".join(map(base64.b64decode, re.findall(rb'"body": "([^"]+)"', written)))
    logs = b"".join(path.read_bytes() for path in cluster.folder.glob("*.log"))
    for kept in (dump, bodies, logs):
        assert loss.run["id"].encode() in kept
    for secret in (KEY, PASSWORD, SAID, "good morning"):
        for kept in (dump, written, bodies, logs):
            assert secret.encode() not in kept


@pytest.mark.parametrize("server", ["POSTGRES", "REDIS"])
def test_a_wrong_password_is_named_without_being_shown(cluster, server):
    name = f"ASR_PIPELINE_{server}_URL"
    wrong = {name: cluster.environment[name].replace(PASSWORD, "mistyped")}
    done = subprocess.run(
        [*CLUSTER, "init"], env=cluster.environment | wrong, capture_output=True, text=True
    )
    assert done.returncode == 2
    assert name in done.stderr
    assert "mistyped" not in done.stderr
