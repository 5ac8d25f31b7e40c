"""What every layout's reader fills in: clips as their files describe them, and what is wrong."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from asr_pipeline.datasets.settings import DatasetSettings
from asr_pipeline.errors import InputError
from asr_pipeline.formats.sides import Sides
from asr_pipeline.values import AudioSpan, Transcript, Utterance

Blank = Literal["silence", "untranscribed", "unclear"]
Progress = Callable[[str, int, int], None]
"""Told what is being done, how much of it is done and how much there is in all (0 if unknown)."""


@dataclass(slots=True)
class Entry:
    """One clip. `where` is its place in the user's files: "calls.csv, row 7"."""

    where: str
    clip_id: str
    reference: Transcript = Transcript("")  # noqa: RUF009 (it is frozen)
    audio_path: str | None = None
    channel: int | None = None
    start_s: float | None = None
    end_s: float | None = None
    off_record: tuple[tuple[float, float], ...] = ()
    # The ranges that the reference's own file excludes from scoring.
    unscored: tuple[tuple[float, float], ...] = ()
    # What the reference means if it has no words, and the format that it was read from.
    blank: Blank | None = None
    format: str = ""
    speaker: str | None = None
    recording: str | None = None
    language: str | None = None
    keyterms: list[str] | None = None
    speaker_labels: bool | None = None
    further: dict[str, str | None] | None = None
    # The line, kind and text of whatever the reference's file holds that nobody spoke.
    left_out: tuple[tuple[int, str, str], ...] = ()
    # NeMo's `duration` without an offset, which may or may not be meant to cut the clip.
    stated_s: float | None = None
    # In a dataset with `channels`: which side this is, and the id that the user's files give the
    # whole. The entry of a whole call has its `sides`, which take its place once all is read.
    side: int | None = None
    whole_id: str | None = None
    sides: list["Entry"] | None = None

    # Stands in for the hash of audio that we make, whose last bits may differ between machines.
    recipe_hash: str | None = None

    duration_s: float | None = None
    audio_hash: str | None = None
    speech_s: float | None = None
    speech_end_s: float | None = None
    # Of a side: all that sounds like speech, and its pauses in which another side answers.
    utterances: Sequence[Utterance] | None = None
    handovers: tuple[tuple[float, float], ...] = ()

    @property
    def span(self) -> AudioSpan:
        assert self.audio_path
        path = Path(self.audio_path)
        return AudioSpan(path, self.channel, self.start_s, self.end_s, self.off_record)


@dataclass
class Listing:
    """The clips read so far. `cache_dir` is None where only their texts are wanted."""

    settings: DatasetSettings
    cache_dir: Path | None
    progress: Progress
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # The files and folders that were read or looked for. The UI watches them for edits.
    files: list[Path | str] = field(default_factory=list)
    # With `channels`: each side's whole transcript, and what gives the side its part. That waits
    # until all files are read, since only all of them show how they name their channels.
    unsplit: list[tuple[Entry, Transcript, Callable[[Sides], None]]] = field(default_factory=list)

    @contextmanager
    def collecting(self, where: str | None = None) -> Iterator[None]:
        """Notes an InputError and goes on, so that the user sees every problem at once."""
        try:
            yield
        except InputError as error:
            self.problems += [f"{where}: {p}" if where else p for p in error.problems]

    def check_ids(self) -> None:
        first: dict[str, Entry] = {}
        for entry in self.entries:
            earlier = first.setdefault(entry.clip_id, entry)
            if earlier is not entry and entry.clip_id:
                self.problems.append(
                    f"{entry.where}: the id {_shown(entry.clip_id)}is also that of "
                    f"{earlier.where}. Give each clip its own id."
                )
            if not (entry.clip_id + (entry.audio_path or "")).isprintable():
                try:
                    (entry.clip_id + (entry.audio_path or "")).encode()
                except UnicodeError:
                    self.problems.append(f"{entry.where!a}: the name is not valid text. Rename it.")


def _shown(clip_id: str) -> str:
    """In a manifest whose columns have slipped, an id can be somebody's sentence."""
    one_word = clip_id.isascii() and " " not in clip_id  # some scripts have no spaces
    return f"{clip_id!r} " if one_word and len(clip_id) <= 80 else ""
