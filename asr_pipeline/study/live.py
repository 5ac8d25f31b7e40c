"""Sends a live engine the clips that it has not finished."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl
from filelock import BaseFileLock, Timeout

from asr_pipeline.engines import JOB, Engine
from asr_pipeline.errors import InputError
from asr_pipeline.runner.job import Job
from asr_pipeline.runner.limits import Budget, Stop
from asr_pipeline.runner.receipts import SavedReceipts
from asr_pipeline.runner.recorder import Recorder
from asr_pipeline.store.files import digest, read_json, write_json
from asr_pipeline.store.journal import compact
from asr_pipeline.store.tables.clips import SAMPLES
from asr_pipeline.store.tables.records import RECORDED_ATTEMPTS
from asr_pipeline.study.budget import shared_budget, work_of_other_variants
from asr_pipeline.study.estimate import Work, finished_keys, missing_work, refusal
from asr_pipeline.study.measurements import coverage_by, to_resume
from asr_pipeline.study.outcome import Outcome
from asr_pipeline.study.plan import ModePlan, planned_keys
from asr_pipeline.study.progress import Progress, Report
from asr_pipeline.study.renaming import take_over
from asr_pipeline.study.stops import Stopped
from asr_pipeline.study.study import Study
from asr_pipeline.study.validation import engine_problems
from asr_pipeline.study.variant_records import copy_from_other_variants
from asr_pipeline.values import MODES, Mode


@dataclass
class LiveStep:
    """The work of the live engine `name` on one dataset."""

    study: Study
    dataset: str
    name: str

    def __post_init__(self) -> None:
        self._records = self.study.records(self.dataset, self.name)
        self._plans = self.study.plans(self.dataset, self.name)
        self._stops = self.study.stops(self.dataset, self.name)
        self._former_name: str | None = None

    def run(self, modes: Collection[Mode] = MODES, fresh: str | None = None) -> list[Outcome]:
        """What goes wrong at the engine comes back as data. `fresh` names a new measurement."""
        with self._alone():
            plans = [plan for plan in self._plans if plan.mode in modes]
            if fresh and len(plans) < len(self._plans):
                raise InputError("a measurement covers both modes; select both assets to use fresh")
            # A refused fresh run must not open a measurement that every later run would resume.
            measurement_id = self._opened_by(fresh) if fresh else self._to_resume()
            work = missing_work(plans, self._records, measurement_id)
            self._stops.save({plan.mode: None for plan in plans})
            if reason := self._refusal(work, fresh=bool(fresh) and measurement_id is None):
                self._stop(work, "refused", reason)
            elif plans and (any(part.jobs for part in work) or self._records.receipt_files()):
                self.study.results.create()
                measurement_id = measurement_id or self._records.open_measurement(fresh)
                try:
                    pair = (self.study, self.dataset, self.name)
                    with shared_budget(*pair, fresh=bool(fresh)) as budget:
                        self._transcribe(work, measurement_id, budget)
                finally:
                    with self._in_turn():
                        compact(self._records.folder)
            return [self._outcome(part, measurement_id) for part in work]

    def _in_turn(self) -> BaseFileLock:
        """Engines that end together take turns, so that their peaks of memory do not add up."""
        return self.study.results.lock("compacting")

    def _refusal(self, work: list[Work], *, fresh: bool) -> str | None:
        problems = "; ".join(engine_problems(self.study.config, self.name))
        others = work_of_other_variants(self.study, self.dataset, self.name, fresh=fresh)
        return problems or refusal(work, others)

    def _stop(self, work: list[Work], kind: Literal["refused", "stopped"], reason: str) -> None:
        """Blames the modes that had clips to send, or all of them if none had."""
        plans = [part.plan for part in work if part.jobs] or [part.plan for part in work]
        self._stops.save({plan.mode: Stopped(plan.version, kind, reason) for plan in plans})

    def open_measurement(self, request: str, *, take_over_last: bool) -> bool:
        """Opens the request's measurement and sends nothing, unless the work would be refused."""
        with self._alone():
            work = missing_work(self._plans, self._records, None)
            if self._opened_by(request):
                return True
            has_jobs = any(part.jobs for part in work)
            if not take_over_last and (self._refusal(work, fresh=True) or not has_jobs):
                return False
            opened = (
                self._to_resume() if take_over_last else self._records.open_measurement(request)
            )
            note = {"request": request, "measurement_id": opened, "work": self._work_version()}
            write_json(self._request_path, note)
            return True

    def last_request(self) -> str | None:
        """The fresh request that opened the measurement in hand, if it asked for today's work."""
        note = read_json(self._request_path)
        same = note.get("work") == self._work_version()
        return note["request"] if same and note["measurement_id"] == self._to_resume() else None

    def is_partway(self) -> bool:
        return any(outcome.waiting for outcome in self.outcomes())

    @property
    def _request_path(self) -> Path:
        return self.study.results.cache_folder(self.dataset) / "requests" / f"{self.name}.json"

    def _work_version(self) -> str:
        return digest([plan.version for plan in self._plans])

    def _opened_by(self, request: str) -> str | None:
        taken_over = self.last_request() == request
        return self._to_resume() if taken_over else self._records.opened_by(request)

    def outcomes(self) -> list[Outcome]:
        """How the engine stands in each mode, going by its records. Nothing is sent."""
        measurement_id = self._to_resume()
        return [self._outcome(Work(plan, []), measurement_id) for plan in self._plans]

    def _to_resume(self) -> str | None:
        return to_resume(self._records, self._plans)

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        """Holds the engine's lock, and first takes in whatever a killed run had finished."""
        self._former_name = take_over(self.study, self.dataset, self.name, self._plans)
        with contextlib.ExitStack() as held:
            for lock in self.study.sending_locks(self.name):
                try:
                    held.enter_context(lock.acquire(blocking=False))
                except Timeout:
                    note = "waiting for another run of this engine"
                    self.study.report(Progress(self.name, 0, 0, note))
                    held.enter_context(lock.acquire())
            compact(self._records.folder)
            self._records.verify()
            copy_from_other_variants(self.study, self.dataset, self.name)
            yield

    def _transcribe(self, work: list[Work], measurement_id: str, budget: Budget) -> None:
        from asr_pipeline.runner.clock_thread import run_in_thread
        from asr_pipeline.runner.local import serving

        recorder = Recorder(self._records, self.dataset, self.name, measurement_id)
        try:
            with serving(work[0].plan.engine, self.study.results.lock) as (engine, load_s):
                recorder.load_s = load_s
                run_in_thread(
                    lambda report: self._sessions(engine, work, recorder, budget, report),
                    self.study.report,
                )
        except Stop as stop:
            self._stop(work, "stopped", str(stop))

    async def _sessions(
        self, engine: Engine, work: list[Work], recorder: Recorder, budget: Budget, report: Report
    ) -> None:
        """One mode after the other: batch calls beside a stream would add to its latency."""
        from asr_pipeline.runner.http import http_client
        from asr_pipeline.runner.session import Session
        from asr_pipeline.runner.trial import clean_up

        stop = None
        async with http_client(engine) as client:
            await clean_up(engine, client, self._abandoned(engine, recorder.measurement_id))
            for part in filter(lambda part: part.jobs, work):
                mode = part.plan.mode
                if not (stop and stop.whole_engine):
                    shared = (client, recorder, budget, self.study.cut, self._in_turn)
                    session = Session(engine, mode, *shared)
                    stop = await session.run(part.jobs, self._tally(part, report))
                if stop:
                    self._stop([part], "stopped", str(stop))

    def _abandoned(self, engine: Engine, measurement_id: str) -> list[SavedReceipts]:
        """All that earlier runs left at the vendor, except jobs whose result we still want."""
        done = set(finished_keys(self._records, measurement_id))
        planned = set(planned_keys(self._plans))
        return [
            receipts
            for receipts in SavedReceipts.left_over(self._records, engine)
            if receipts.measurement_id != measurement_id
            or JOB not in receipts.ids
            or receipts.key in done
            or receipts.key.partition("/")[0] not in planned
        ]

    def _tally(self, work: Work, report: Report) -> Callable[[Job, bool], None]:
        label, total_s = f"{self.dataset} / {self.name} / {work.plan.mode}", work.audio_s
        done_s, finished, failed = 0.0, 0, 0

        def on_clip(job: Job, succeeded: bool) -> None:
            nonlocal done_s, finished, failed
            done_s, finished, failed = (
                done_s + job.sent_s,
                finished + succeeded,
                failed + 1 - succeeded,
            )
            note = f"{finished}/{len(work.jobs)} clips" + (f", {failed} failed" if failed else "")
            last = finished + failed == len(work.jobs)
            report(Progress(label, total_s if last else done_s, total_s, note))

        report(Progress(label, 0, total_s, f"0/{len(work.jobs)} clips"))
        return on_clip

    def _outcome(self, work: Work, measurement_id: str | None) -> Outcome:
        plan, keys = work.plan, finished_keys(self._records, measurement_id)
        clips = plan.clips.select("key", "in_sample", done=pl.col("key").is_in(keys.implode()))
        attempts = (
            self._records.scan(RECORDED_ATTEMPTS)
            .filter(pl.col("measurement_id") == (measurement_id or ""))
            .join(clips.lazy(), on="key", how="semi")
            .select("key", "outcome", "error_class", "paced", "lateness_max_s")
            .collect()
        )
        succeeded, done = attempts.filter(outcome="ok"), set(keys)
        stop = self._stops.of(plan.mode, plan.version)
        failed_on = pl.col("key").is_in(attempts.filter(outcome="failed")["key"].implode())
        unfinished = clips.filter(done=False)
        waiting = unfinished.filter(~failed_on).height
        without_audio = plan.sample_size - clips.filter("in_sample").height
        return Outcome(
            plan.mode,
            version=digest(measurement_id, clips.filter("done")["key"].to_list()),
            planned=plan.sample_size,
            completed=clips.filter("in_sample", "done").height,
            word_coverage=coverage_by(keys, plan, self.study.scan(self.dataset, SAMPLES)).words,
            missing_beyond_sample=clips.filter(in_sample=False, done=False).height,
            waiting=waiting,
            failed=bool(stop or without_audio or unfinished.height > waiting),
            transcribed=sum(job.key in done for job in work.jobs),
            unpaced=succeeded.filter(paced=False)["key"].n_unique(),
            lateness_max_s=succeeded.select(pl.col("lateness_max_s").max()).item(),
            failures=dict(attempts["error_class"].drop_nulls().value_counts(sort=True).iter_rows()),
            measurement_id=measurement_id,
            stopped=stop.reason if stop else None,
            notes=self._notes(plan),
        )

    def _notes(self, plan: ModePlan) -> tuple[str, ...]:
        notes = [f"it has no {setting} in this mode" for setting in plan.ignored]
        notes += plan.notices
        if self._former_name:
            notes.append(f"it took over what {self._former_name} had finished under these settings")
        if plan.clips.is_empty():
            notes.append("the dataset has no audio to send")
        if left := len(self._records.receipt_files()):
            notes.append(
                f"{left} uploads or jobs are still at the vendor; the next run sees to them"
            )
        return tuple(notes)
