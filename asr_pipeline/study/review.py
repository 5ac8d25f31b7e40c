"""One dataset under review: what to check next, a person's answers, and the standing so far."""

import threading
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from asr_pipeline.checking.drafts import Agreed, Disputed, draft
from asr_pipeline.checking.estimated import estimated_scores, with_doubt
from asr_pipeline.checking.items import KNOWN, as_draws, can_estimate, items_of
from asr_pipeline.checking.status import EngineSoFar, Outlook, outlook, pace
from asr_pipeline.datasets import span_of
from asr_pipeline.datasets.cache import identity
from asr_pipeline.datasets.checked import answers_table, in_force
from asr_pipeline.errors import InputError
from asr_pipeline.formats import limits
from asr_pipeline.formats.answers import Answer, Mark
from asr_pipeline.metrics.clip_set import Statistics
from asr_pipeline.store.appending import append_lines
from asr_pipeline.study.review_material import Material
from asr_pipeline.study.study import Study
from asr_pipeline.values import AudioSpan

__all__ = ["Agreed", "Answer", "Disputed", "EngineSoFar", "Item", "Mark", "Review", "ReviewStatus"]


class Item(NamedTuple):
    """A clip or a stretch to check. `original` and `reason` are set for a suspect reference."""

    id: str
    clip_id: str
    audio: AudioSpan | None
    start_s: float | None
    end_s: float | None
    duration_s: float | None
    language: str
    draft: tuple[Agreed | Disputed, ...]
    original: str | None
    reason: str | None


class ReviewStatus(NamedTuple):
    """The counts leave out the clips that came with a reference. `places` has the best first."""

    items: int
    checked: int
    skipped: int
    suspects_left: int
    checked_s: float
    mode: str | None
    places: tuple[EngineSoFar, ...]
    settled: bool
    items_left: int | None
    minutes_left: float | None


class _State(NamedTuple):
    """What the two files said when they were last read."""

    files: object
    answers: dict[str, Answer]
    draws: pl.DataFrame
    items: pl.DataFrame


class Review:
    """Opening one takes seconds. Several threads and processes may then use it at once."""

    def __init__(self, study: Study, dataset: str) -> None:
        self._study, self._dataset = study, dataset
        self._material = material = Material(study, dataset)
        self.path = material.files.answers_path
        self._threads, self._scoring = threading.RLock(), threading.Lock()
        self._writers = study.results.lock(f"review-{dataset}")
        self._held: _State | None = None
        self._drafts: dict[tuple[str, ...], tuple[Agreed | Disputed, ...]] = {}
        with self._writers:
            if line := material.new_draw(self._state().draws):
                append_lines(material.files.draws_path, [line])

    def _state(self) -> _State:
        material = self._material
        with self._threads:
            files = [identity(str(path)) for path in material.files]
            if self._held is None or self._held.files != files:
                kept = in_force(material.files.answers().values(), material.own, material.settings)
                draws = material.files.draws()
                items = items_of(material.sample, answers_table(kept), draws)
                self._held = _State(files, {each.item_id: each for each in kept}, draws, items)
            return self._held

    def ids(self) -> list[str]:
        """The id of every item that can be answered."""
        items = self._state().items.filter(pl.col("state") != "brought")
        return list(dict.fromkeys([*items["item_id"], *self._material.suspects]))

    def answers(self) -> dict[str, Answer]:
        """The answers in force, by item id and oldest first."""
        return dict(self._state().answers)

    def next(self, count: int = 1) -> list[Item]:
        """The first unanswered items: the drawn ones, then suspect references, then the skipped.

        They are recorded as handed out, which tells their answers from those that a person chose.
        """
        with self._threads, self._writers:
            state = self._state()
            latest = state.draws.filter(pl.col("draw") == pl.col("draw").max())
            unchecked = state.items.filter(state="unchecked")
            drawn = latest.join(unchecked, on="item_id", how="semi").sort("turn").head(count)
            if new := drawn.filter(~pl.col("handed_out"))["item_id"].to_list():
                line = {"draw": drawn["draw"][0], "handed_out": new}
                append_lines(self._material.files.draws_path, [line])
            ids = drawn["item_id"].to_list()
            if len(ids) < count:
                ids += [key for key in self._material.suspects if key not in state.answers]
                known = set(self.ids())
                ids += [k for k, a in state.answers.items() if a.mark == "skipped" and k in known]
        return [self._item(state, key) for key in ids[:count]]

    def item(self, item_id: str) -> Item:
        return self._item(self._state(), item_id)

    def muted(self, item_id: str) -> str | None:
        """The seconds of its clip that are off the record within an item, as in "3.00-8.50"."""
        clip_id, start_s, end_s = self._place(self._state(), item_id).values()
        return self._material.own[clip_id].muted(start_s, end_s)

    def _place(self, state: _State, item_id: str) -> dict[str, Any]:
        if item_id in self._material.suspects:
            return {"clip_id": item_id, "start_s": None, "end_s": None}
        rows = state.items.filter(pl.col("state") != "brought", item_id=item_id)
        if rows.is_empty():
            raise InputError(f"{self._dataset} has nothing to check with the id {item_id[:80]!r}.")
        return rows.select("clip_id", "start_s", "end_s").row(0, named=True)

    def _item(self, state: _State, item_id: str) -> Item:
        from asr_pipeline.audio.cutting import part_of

        material = self._material
        clip_id, start_s, end_s = self._place(state, item_id).values()
        clip = material.clips.row(by_predicate=pl.col("clip_id") == clip_id, named=True)
        audio, duration_s = clip["audio_path"] and span_of(clip), clip["duration_s"]
        if start_s is None:
            transcripts = material.texts.of_clip(clip_id)
        else:
            audio, duration_s = audio and part_of(audio, start_s, end_s), round(end_s - start_s, 2)
            transcripts = material.texts.of_stretches(clip_id, state.items)[item_id]

        def normalize(texts: list[str]) -> list[str]:
            languages = pl.Series([clip["language"]] * len(texts), dtype=pl.String)
            return material.rules.normalize(pl.Series(texts, dtype=pl.String), languages).to_list()

        if (key := (item_id, *(one.text() for one in transcripts))) not in self._drafts:
            seed = f"{self._study.config.scoring.seed} {item_id}"
            self._drafts[key] = draft(transcripts, normalize, seed, start_s or 0)
        place = (item_id, clip_id, audio, start_s, end_s, duration_s, clip["language"])
        return Item(*place, self._drafts[key], clip["reference"], material.suspects.get(item_id))

    def record(
        self,
        entries: Iterable[tuple[str, str | None, Mark | None]],
        who: str,
        *,
        blind: bool | None = None,
        spent_s: float | None = None,
    ) -> None:
        """Saves each item's text or mark, or raises InputError and saves none of them."""
        with self._threads, self._writers:
            state, lines, now = self._state(), [], datetime.now(UTC)
            for item_id, given, mark in entries:
                place, text = self._place(state, item_id), " ".join((given or "").split())
                if mark not in (None, "unintelligible", "no_speech", "skipped"):
                    raise InputError(f"{mark!r} is no mark that an item can have.")
                if not mark and not text:
                    raise InputError(f"{item_id}: give its words, or mark it as without speech.")
                limits.check_length(text)
                earlier = state.answers.get(item_id)
                # A second tab that skips an item must not wipe out its answer.
                if mark == "skipped" and earlier and earlier.mark != "skipped":
                    continue
                own = self._material.own[place["clip_id"]]
                answer = Answer(
                    **place,
                    who=who,
                    when=now,
                    text=None if mark else text,
                    mark=mark,
                    clip_s=own.duration_s and round(own.duration_s, 2),
                    original=own.reference,
                    blind=blind,
                    spent_s=spent_s,
                    muted=own.muted(place["start_s"], place["end_s"]),
                )
                lines.append(answer.line())
            if lines:
                append_lines(self.path, lines)

    def answer(self, item_id: str, text: str, who: str) -> None:
        self.record([(item_id, text, None)], who)

    def mark(self, item_id: str, mark: Mark, who: str) -> None:
        self.record([(item_id, None, mark)], who)

    def skip(self, item_id: str, who: str) -> None:
        self.mark(item_id, "skipped", who)

    def undo(self, item_id: str | None = None, *, who: str) -> Item | None:
        """Takes back an item's latest answer, by default the latest of all that `who` gave."""
        with self._threads, self._writers:
            answers, known = self._state().answers, set(self.ids())
            own = [key for key, answer in answers.items() if answer.who == who and key in known]
            item_id = item_id or (own[-1] if own else None)
            if item_id is None or item_id not in answers:
                return None
            undone = answers[item_id]._replace(who=who, when=datetime.now(UTC))
            append_lines(self.path, [undone.line(undo=True)])
        return self.item(item_id)

    def status(self) -> ReviewStatus:
        """The standing under the headline normalizer. It holds up no other method meanwhile."""
        state, material = self._state(), self._material
        with self._scoring:
            scores = material.scores(state.items)
        items, found = with_doubt(state.items, scores), Outlook()
        draws, is_open = as_draws(items, state.draws), ~items.select(KNOWN).to_series().to_numpy()
        if draws and can_estimate(items):
            statistics = Statistics.of(self._study.config.scoring)
            versions = {material.rules.name: None}
            clip_set, scored = estimated_scores(
                items,
                scores,
                versions,
                material.setups,
                statistics,
                are_sides=bool(material.settings.channels),
            )
            found = outlook(clip_set, scored, draws[-1], np.flatnonzero(is_open[draws[-1].places]))
        seconds = dict(items.select("item_id", "seconds").iter_rows())
        answers = [answer for answer in state.answers.values() if answer.mark != "skipped"]
        speed = pace(answers, np.array([seconds.get(answer.item_id, 0) for answer in answers]))
        left = None if found.to_check is None else items["seconds"].to_numpy()[found.to_check]
        drawn = items.filter(pl.col("state") != "brought")
        return ReviewStatus(
            items=drawn.height,
            checked=drawn.filter(KNOWN).height,
            skipped=drawn.filter(state="skipped").height,
            suspects_left=len(material.suspects.keys() - state.answers.keys()),
            checked_s=float(drawn.filter(KNOWN)["seconds"].sum()),
            mode=found.mode,
            places=found.places,
            settled=found.settled,
            items_left=None if left is None else len(left),
            minutes_left=None if left is None else float(left.sum()) * speed / 60,
        )
