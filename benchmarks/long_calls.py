"""`score` and `run` on forty long calls with default settings, and what an edit costs after."""

import json
import shutil
import sys
from operator import itemgetter

from asr_pipeline_tests.pipeline.project import Project
from benchmarks.calls import write_calls
from benchmarks.clocks import best_of, output_of, timed_process
from benchmarks.tables import faster, within

FIGURES = "SELECT engine, n, words, errors, cpwer FROM wer WHERE headline ORDER BY engine"


def run(options):
    project = Project(options.folder)
    calls = project.folder / "calls"
    *systems, seventh = write_calls(options.data, calls)
    folders = [calls / name for name in ("references", *systems)]
    project.config["datasets"]["calls"] = {"path": "calls/references"}
    for name in systems:
        project.config["engines"][name] = {"kind": "stored", "batch": f"calls/{name}"}

    def script():
        return timed_process(output_of, sys.executable, "-m", "benchmarks.peer", *folders)

    def score():
        return timed_process(_scored, project, folders)

    def like_the_script():
        return timed_process(_scored, project, [*folders, "--normalizer", "whisper", "--no-terms"])

    def from_nothing():
        shutil.rmtree(project.data, ignore_errors=True)
        return _run(project)

    sides = score, like_the_script, from_nothing, script
    scored, alike, cold, peer = best_of(options.repeats, *sides)
    work, beside = f"40 long calls, {len(systems)} systems", "Whisper's normalizer and jiwer"
    same = cold.result == scored.result
    yield faster(f"`score` on {work}", scored, beside, peer, 4, same)
    theirs = {name: sum(counts[1:]) for name, counts in json.loads(peer.result)[2].items()}
    as_theirs = theirs == {name: errors for name, _, _, errors, _ in alike.result}
    yield faster(
        "The same, `whisper` and `--no-terms`", alike, "That script", peer, None, as_theirs
    )
    yield within("`run` on them, with the page", cold, "That script", peer, 1, same)

    reference = min(folders[0].iterdir())
    reference.write_text(reference.read_text("utf-8").replace("\nthe|", "\nthis|", 1), "utf-8")
    edited = _run(project)
    project.config["engines"][seventh] = {"kind": "stored", "batch": f"calls/{seventh}"}
    added = _run(project)
    project.config["scoring"] = {"seed": 1}
    seeded = _run(project)
    # `score` remembers nothing, so it shows whether what `run` remembered was right.
    right = _scored(project, [*folders, calls / seventh])
    same = cold.result != edited.result == [row for row in right if row[0] != seventh]
    yield within("`run` after one corrected word", edited, "The first run", cold, 0.25, same)
    for what, again in {"a seventh engine": added, "a new `seed`": seeded}.items():
        same = again.result == right
        yield within(f"`run` after {what}", again, "The first run", cold, 0.25, same)


def _run(project):
    return timed_process(project.cli, "run")._replace(result=project.sql(FIGURES))


def _scored(project, arguments):
    rows = json.loads(project.cli("score", *arguments, "--format", "json").stdout)
    return sorted(map(itemgetter("system", "n", "words", "errors", "cpwer"), rows))
