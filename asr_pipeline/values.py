"""The few value types that every layer shares."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple, get_args

Mode = Literal["streaming", "batch"]
MODES: tuple[Mode, ...] = get_args(Mode)
Encoding = Literal["pcm", "mulaw", "alaw"]
Wire = Literal["pcm-8000", "pcm-16000", "pcm-24000", "mulaw-8000", "alaw-8000"]
"""The encoding and the sample rate of a stream's audio."""
DEFAULT_CHUNK_MS = 100


class Word(NamedTuple):
    """A word as written, with the punctuation that clings to it.

    Where a format times only whole segments, every word carries its segment's times.
    `entity` is a class that the transcriber gave the word ("MONEY", "PERSON"); the words of one
    entity share an `entity_id`. `channel` counts from 0, where the format names one.

    `choices` is set where a NIST file accepts other words in this place, as "{ all right / ok }"
    or "(uh)" does. The first word of the first alternative holds them, and its other words hold "".
    """

    text: str
    start_s: float | None = None
    end_s: float | None = None
    speaker: str | None = None
    entity: str | None = None
    entity_id: str | None = None
    channel: int | None = None
    choices: str | None = None


Tracks = Mapping[int | str, Sequence[Word]]
"""The words of each channel, by its number from 0 or by the name that its file gives it."""


class SpeakerTurn(NamedTuple):
    """A stretch of time in which one person speaks."""

    speaker: str
    start_s: float
    end_s: float


class Utterance(NamedTuple):
    """A stretch of detected speech. `power` is the mean square of its samples."""

    start_s: float
    end_s: float
    power: float


class StmSegment(NamedTuple):
    """Where one line of an STM file lies. `scored` is false if the line says to ignore its time."""

    channel: int
    start_s: float
    end_s: float
    scored: bool


@dataclass(frozen=True, slots=True)
class Transcript:
    """What was said in one clip, by a person's account or an engine's.

    `words` is empty where the source has neither speakers, times nor entities. `tracks` has each
    channel's own words, where a vendor transcribed the channels apart or a file names them.
    `first_channel` is how an STM or CTM file that numbers its channels writes channel 0.
    """

    text: str
    words: Sequence[Word] = ()
    model: str | None = None
    created: date | None = None
    processing_s: float | None = None
    segments: tuple[StmSegment, ...] = ()
    tracks: Tracks = field(default_factory=dict, compare=False)
    first_channel: int | None = field(default=None, compare=False)

    @classmethod
    def from_words(
        cls, words: Iterable[Word], model: str | None = None, created: date | None = None
    ) -> "Transcript":
        kept = tuple(words)
        return cls(" ".join(word.text for word in kept), kept, model, created)

    def on_channel(self, channel: int | None) -> "Transcript":
        """One side of a call. A transcript that does not tell channels apart is returned whole."""
        if channel is not None and self.numbered_tracks:
            return self.from_words(self.tracks.get(channel, ()), self.model, self.created)
        if channel is None or len(self.channels) < 2:
            return self
        words = tuple(word for word in self.words if word.channel == channel)
        segments = tuple(segment for segment in self.segments if segment.channel == channel)
        return replace(self, text=" ".join(w.text for w in words), words=words, segments=segments)

    @property
    def numbered_tracks(self) -> bool:
        """Whether this is a vendor's transcript of several channels."""
        return sum(isinstance(key, int) for key in self.tracks) > 1

    @property
    def channels(self) -> set[int]:
        named = {word.channel for word in self.words} | {part.channel for part in self.segments}
        return {channel for channel in named if channel is not None}


@dataclass(frozen=True, slots=True)
class AudioSpan:
    """Where a clip's sound is: a file, or one channel (from 0) or stretch of it.

    `muted` ranges, in seconds from the clip's start, are off the record and decode as silence.
    """

    path: Path
    channel: int | None = None
    start_s: float | None = None
    end_s: float | None = None
    muted: tuple[tuple[float, float], ...] = ()
