"""A user's project folder, for tests to edit and run."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import dagster as dg
import duckdb
import numpy as np
import soundfile
import tomlkit

from asr_pipeline.orchestration.instance import own_home
from asr_pipeline.study.build import publish
from asr_pipeline.study.steps import REPORT, TRANSCRIBE, Builder
from asr_pipeline.study.study import Study
from asr_pipeline.study.transcribe import transcribe
from asr_pipeline_tests.engines.fakes import Script
from asr_pipeline_tests.pipeline.processes import PATIENCE_S

COMMAND = [sys.executable, "-m", "asr_pipeline.cli"]
REPOSITORY = Path(__file__).parents[2]
SAID = Script().text
QUICK_RETRIES = {"backoff_s": 0.01, "opens_per_minute": 60_000}


class Project:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config = {"datasets": {}, "engines": {}}
        self.keys = {}
        self.variables = {}
        self.command = COMMAND

    @property
    def data(self):
        return self.folder / "data"

    def add_dataset(self, name="calls", clips=3, seconds=0.8, reference=SAID, **settings):
        """Each clip is its own noise, so that each has its own key."""
        (self.folder / name).mkdir(exist_ok=True)
        for number in range(clips):
            self.write_audio(name, number, seconds, seed=number)
        self.write_manifest(name, [reference] * clips)
        self.config["datasets"][name] = {"path": f"{name}/manifest.csv", **settings}

    def write_audio(self, dataset, number, seconds=0.8, seed=0):
        noise = np.random.default_rng(seed).integers(-900, 900, int(16_000 * seconds), np.int16)
        soundfile.write(self.folder / dataset / f"c{number:03}.wav", noise, 16_000)

    def write_manifest(self, dataset, references):
        with (self.folder / dataset / "manifest.csv").open("w", newline="") as file:
            rows = [(f"c{n:03}", f"c{n:03}.wav", text) for n, text in enumerate(references)]
            csv.writer(file).writerows([("id", "audio", "text"), *rows])

    def add_engine(self, name, fake, **settings):
        self.config["engines"][name] = fake.settings | QUICK_RETRIES | settings
        self.keys |= fake.environment

    def add_stored(self, name, texts, mode="batch", **settings):
        (self.folder / f"{name}-{mode}.json").write_text(json.dumps(texts))
        engine = self.config["engines"].setdefault(name, {"kind": "stored"})
        engine |= {mode: f"{name}-{mode}.json", **settings}

    def save(self):
        """Each file at one stroke, since a process that is already running may be reading it."""
        keys = "".join(f"{name}={key}\n" for name, key in self.keys.items())
        for name, text in {".env": keys, "benchmark.toml": tomlkit.dumps(self.config)}.items():
            (draft := self.folder / f"{name}.draft").write_text(text)
            draft.replace(self.folder / name)
        return self.folder / "benchmark.toml"

    def study(self):
        return Study.open(self.save())

    def build(self, fresh=None, *, engines=True):
        """The steps of `run`, without Dagster and the report, which take most of a small run."""
        builder = Builder(study := self.study())
        for task in builder.tasks():
            if task.step is TRANSCRIBE and engines:
                transcribe(study, *task.part, fresh=fresh)
            elif task.step is not REPORT:
                builder.build(task)
        publish(study)
        return study

    @property
    def environment(self):
        """Without the developer's own keys, config or Dagster instance."""
        ours = ("DAGSTER_HOME", "ASR_PIPELINE_CONFIG", "AWS_ACCESS", "AWS_SECRET", "GOOGLE_")
        return {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(ours) and not name.endswith("_KEY")
        } | self.variables

    def start(self, *arguments, **options):
        self.save()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        return subprocess.Popen(
            [*self.command, *arguments],
            cwd=self.folder,
            env=self.environment,
            text=True,
            **pipes | options,
        )

    def cli(self, *arguments, code=0, answer=None, **options):
        return self.finish(self.start(*arguments, stdin=subprocess.PIPE, **options), code, answer)

    def finish(self, process, code=0, answer=None):
        stdout, stderr = process.communicate(answer, timeout=PATIENCE_S)
        assert "Traceback" not in stderr, stderr
        assert process.returncode == code, stdout + stderr
        return subprocess.CompletedProcess(process.args, code, stdout, stderr)

    def dagster(self):
        with mock.patch.dict(os.environ, DAGSTER_HOME=str(own_home(self.data))):
            instance = dg.DagsterInstance.from_config(os.environ["DAGSTER_HOME"])
            instance.get_run_ids()  # opens the storage
        return instance

    def sql(self, query):
        """As any DuckDB client would, from another folder."""
        with duckdb.connect(self.data / "results.duckdb", read_only=True) as connection:
            return connection.execute(query).fetchall()

    def one(self, query):
        [row] = self.sql(query)
        return row[0] if len(row) == 1 else row
