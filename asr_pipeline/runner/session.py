"""Takes one engine through its clips in one mode, with retries, recording every try."""

import asyncio
import contextlib
import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

import httpx
import tenacity

from asr_pipeline.audio import blocks
from asr_pipeline.engines import JOB, Capabilities, Engine, ErrorClass, Failure
from asr_pipeline.engines.local import LocalEngine
from asr_pipeline.runner.attempt import Attempt
from asr_pipeline.runner.http import Http
from asr_pipeline.runner.job import Cut, Job
from asr_pipeline.runner.limits import Breaker, Budget, Gate, Stop
from asr_pipeline.runner.load import Load
from asr_pipeline.runner.local import turn
from asr_pipeline.runner.memory import release_memory
from asr_pipeline.runner.rates import rate_of
from asr_pipeline.runner.receipts import SavedReceipts
from asr_pipeline.runner.recorder import Recorder
from asr_pipeline.runner.sound import Sound
from asr_pipeline.runner.trial import delete_at_vendor, try_once
from asr_pipeline.values import AudioSpan, Mode, Transcript

MAX_BACKOFF_S = 60
# Bounds the temporary files, and the memory of engines that take audio inside JSON.
MAX_AUDIO_IN_FLIGHT_S = 2 * 3600
# Any other failure of a poll is about the network or the account, and says nothing of the job.
_OF_THE_JOB = (
    ErrorClass.NEVER_FINISHED,
    ErrorClass.PROTOCOL_ERROR,
    ErrorClass.REJECTED,
    ErrorClass.SERVER_ERROR,
)


def concurrency(engine: Engine, mode: Mode, jobs: Sequence[Job]) -> int:
    settings = engine.settings
    if mode == "streaming":
        return settings.streams
    wanted = settings.batch_concurrency or (engine.capabilities(mode) or Capabilities()).concurrency
    longest_s = max((job.longest_piece_s for job in jobs), default=1)
    return max(1, min(wanted, int(MAX_AUDIO_IN_FLIGHT_S // max(longest_s, 1))))


class Session:
    def __init__(
        self,
        engine: Engine,
        mode: Mode,
        client: httpx.AsyncClient,
        recorder: Recorder,
        budget: Budget,
        cut: Cut,
        in_turn: Callable[[], contextlib.AbstractContextManager[object]],
    ) -> None:
        """`in_turn` gives a lock that all engines share, for work that needs much memory."""
        self._cut, self._in_turn = cut, in_turn
        self._engine = engine
        self._mode = mode
        self._client = client
        self._recorder = recorder
        self._budget = budget
        capabilities = engine.capabilities(mode) or Capabilities()
        self._gate = Gate(engine.settings.opens_per_minute or capabilities.opens_per_minute)
        self._breaker = Breaker()
        self._at_once = 1
        self._load: Load | None = None
        self._stop: Stop | None = None

    async def run(self, jobs: Sequence[Job], on_clip: Callable[[Job, bool], None]) -> Stop | None:
        """Calls `on_clip` with each clip and whether it finished. Returns why it stopped early."""
        self._at_once = concurrency(self._engine, self._mode, jobs)
        # Untried clips go first, so that a few hopeless ones can't trip the breaker in every run.
        failures = self._recorder.failures_by_key()
        waiting = sorted(jobs, key=lambda job: failures[job.key])
        # A bad key should cost one call, not one per worker. A model on this machine has no key.
        if self._mode == "batch" and not isinstance(self._engine, LocalEngine):
            await self._work(iter(waiting[:1]), on_clip)
            waiting = waiting[1:]
        elif self._mode == "streaming" and self._engine.settings.holds_load and self._at_once > 1:
            shared = (self._engine, self._client, self._recorder, self._budget, self._gate)
            self._load = Load(*shared, jobs)
        queue = iter(waiting)
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(1 if self._load else self._at_once):
                    workers.create_task(self._work(queue, on_clip))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            if self._load:
                await self._load.close()
        return self._stop

    async def _work(self, queue: Iterator[Job], on_clip: Callable[[Job, bool], None]) -> None:
        """After a stop, clips that are under way still finish, since they are paid for."""
        try:
            while self._stop is None and (job := next(queue, None)):
                try:
                    await self._clip(job)
                except Failure as failure:
                    on_clip(job, False)
                    self._breaker.failed(failure)
                else:
                    on_clip(job, True)
                    self._breaker.succeeded()
        except Stop as stop:
            self._stop = self._stop or stop

    async def _clip(self, job: Job) -> None:
        if job.cutting is None:
            await self._piece(job, 0, job.key, job.span, 0.0)
            return
        from asr_pipeline.audio.cutting import piece_span
        from asr_pipeline.audio.voices import SAME_VOICE, Embedder
        from asr_pipeline.runner.stitching import stitch

        settings, cutting = self._engine.settings, job.cutting
        embed = None
        if job.task.speaker_labels and settings.speaker_matching == "voice":
            assert settings.voice_model
            embed = await asyncio.to_thread(Embedder, settings.voice_model, job.span)
        pieces = await asyncio.to_thread(self._cut, job.span, job.duration_s, cutting)
        # Pickled, since hours of words take five times the room as objects.
        packed = []
        for index, piece in enumerate(pieces):
            key = f"{job.key}/{piece.start_s:.3f}-{piece.end_s:.3f}"
            finished = await asyncio.to_thread(self._recorder.finished_piece, key)
            span = piece_span(job.span, piece)
            finished = finished or await self._piece(job, index, key, span, piece.start_s)
            packed.append(await asyncio.to_thread(pickle.dumps, finished))
            del finished
            if self._mode == "batch":
                release_memory()
        same_voice = embed.same_voice if embed else SAME_VOICE

        def join() -> None:
            # Matching voices is slow, so no other engine is made to wait for it.
            with contextlib.nullcontext() if embed else self._in_turn():
                parts = map(pickle.loads, packed)
                self._recorder.stitched(
                    job, stitch(pieces, parts, embed=embed, same_voice=same_voice)
                )
                if self._mode == "batch":
                    release_memory()

        await asyncio.to_thread(join)

    async def _piece(
        self, job: Job, index: int, key: str, span: AudioSpan, offset_s: float
    ) -> Transcript:
        # Beside the results, since the system's own folder may be small, or in memory.
        (folder := self._recorder.records.folder).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as wav:
            decoded = blocks(span, job.task.sample_rate)
            sound = await asyncio.to_thread(Sound.written, wav, decoded, self._engine, job.task)
            return await self._tries(job, index, key, sound, offset_s)

    async def _tries(
        self, job: Job, index: int, key: str, sound: Sound, offset_s: float
    ) -> Transcript:
        engine, recorder, audio_s = self._engine, self._recorder, sound.audio_s
        receipts = SavedReceipts.of_piece(recorder.records, engine, recorder.measurement_id, key)
        http = Http(engine, self._client, receipts.save)
        rate = rate_of(engine, job.task)
        expected_usd = rate.guarded_usd(rate.billed_s(audio_s + job.tail_silence_s))
        inherited, failed_before = receipts.ids.get(JOB), recorder.failures(job, index)
        last_failed: datetime | None = None

        def is_stuck(failure: Failure | None) -> bool:
            """A job that has outlasted two runs' tries is not going to end."""
            tries = recorder.failures(job, index) - failed_before + 1
            return (
                inherited is not None
                and receipts.ids.get(JOB) == inherited
                and min(failed_before, tries) >= engine.settings.attempts
                and failure is not None
                and failure.error_class in _OF_THE_JOB
            )

        async def one_try() -> Transcript:
            nonlocal last_failed
            if self._stop:
                raise self._stop
            if self._load:
                await self._load.hold(audio_s + job.tail_silence_s)
            reserved_usd = 0 if JOB in receipts.ids else expected_usd
            self._budget.reserve(reserved_usd)
            await self._gate.enter()
            attempt, started_at = Attempt(audio_s), None
            try:
                async with turn(engine, self._mode, attempt) as ready:
                    started_at = datetime.now(UTC)
                    await try_once(
                        ready, http, job.task, sound, job.tail_silence_s, receipts.ids, attempt
                    )
                if stuck := is_stuck(attempt.failure):
                    attempt.measured["sent_s"] = sound.file_s
            finally:
                self._budget.spent_usd += rate.spent_usd(attempt.measured) - reserved_usd
                if started_at:
                    columns = {
                        "started_at": started_at,
                        "offset_s": offset_s,
                        "streams": self._at_once,
                        "backoff_s": last_failed and (started_at - last_failed).total_seconds(),
                    }
                    commit = asyncio.to_thread(recorder.attempt, job, index, key, attempt, columns)
                    await asyncio.shield(commit)
            last_failed = datetime.now(UTC)
            if receipts.ids and (attempt.transcript or JOB not in receipts.ids or stuck):
                deleted = await delete_at_vendor(engine, Http(engine, self._client), receipts.ids)
                await asyncio.to_thread(receipts.discard, deleted=deleted)
            if attempt.transcript:
                return attempt.transcript
            assert attempt.failure
            self._gate.hold(attempt.failure.retry_after_s or 0)
            raise attempt.failure

        backoff_s = engine.settings.backoff_s
        retrying = tenacity.AsyncRetrying(
            stop=tenacity.stop_after_attempt(engine.settings.attempts),
            wait=tenacity.wait_exponential(multiplier=backoff_s, max=MAX_BACKOFF_S)
            + tenacity.wait_random(0, backoff_s),
            retry=tenacity.retry_if_exception(lambda e: isinstance(e, Failure) and e.retry),
            reraise=True,
        )
        return await retrying(one_try)
