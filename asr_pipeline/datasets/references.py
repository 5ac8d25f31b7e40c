"""Transcript files as the references of clips."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from asr_pipeline import formats
from asr_pipeline.audio.header import END_TOLERANCE_S
from asr_pipeline.datasets import calls
from asr_pipeline.datasets.listing import Entry, Listing
from asr_pipeline.datasets.paths import shared_folder, stem
from asr_pipeline.errors import InputError
from asr_pipeline.formats import blanks
from asr_pipeline.formats.ranges import Range
from asr_pipeline.formats.reading import UNTRANSCRIBED
from asr_pipeline.formats.sides import Sides
from asr_pipeline.values import Transcript

_LIBRISPEECH_ID = re.compile(r"(\d{1,5})-\d{1,6}-\d{4}")


class References:
    """The transcripts of one file or folder."""

    def __init__(self, path: Path, listing: Listing) -> None:
        settings = listing.settings
        self.path = path
        listing.files.append(path)
        # The config's headers and sheet describe the dataset's own table, not the files it names.
        is_own = settings.path is not None and path.name == settings.path.name
        read = formats.read_transcripts(
            path,
            format=settings.format,
            role="reference",
            aliases=settings.labels,
            columns=settings.columns if is_own else None,
            sheet=settings.split if is_own else None,
        )
        self._listing = listing
        self._take(read)

    def _take(self, read: formats.TranscriptFile) -> None:
        self._file = read
        self.transcripts = dict(read.transcripts)
        settings = self._listing.settings
        self._sides = settings.channels and calls.sides_in(settings, ids=read.transcripts)
        self._unclear = set(blanks.unclear_ids(read))
        self._left_out: dict[str, list[tuple[int, str, str]]] = {}
        for clip_id, line, kind, text in read.left_out:
            if kind == UNTRANSCRIBED:
                self.transcripts[clip_id] = Transcript("")
            else:
                self._left_out.setdefault(clip_id, []).append((line, kind, text))

    @property
    def word_ids(self) -> tuple[str, ...]:
        return self._file.word_ids

    def give(self, entries: Sequence[Entry], *, named: bool) -> set[str]:
        """Finds each clip's transcript by its id, else by its recording or its audio's name.

        A file that was `named` for these clips, and holds one transcript, needs no matching id.
        Returns the ids of the transcripts that no clip took.
        """
        self._take_words_for_ids(entries)
        if self._file.joined:
            clips = {entry.clip_id: entry.start_s for entry in entries}
            if not formats.same_parts(self._file, clips):
                self._take(self._file.joined())
        if self._sides:
            entries = [side for entry in entries for side in calls.sides_of(entry, self._sides)]
        by_clip = calls.keys_by_id(self.transcripts, entries, self._sides or None)
        only = list(self.transcripts) if named and len(self.transcripts) == 1 else []
        keys: list[str | None] = []
        for entry in entries:
            audio = stem((entry.audio_path or "").replace("\\", "/"))
            own = by_clip.get(entry.clip_id) or by_clip.get(entry.whole_id or "")
            names = [own, entry.recording, audio, *only]
            keys.append(next((name for name in names if name in self.transcripts), None))
        sharing: dict[str | None, list[Entry]] = {}
        for entry, key in zip(entries, keys, strict=True):
            sharing.setdefault(key, []).append(entry)
        wholes = {key: len({e.whole_id or id(e) for e in same}) for key, same in sharing.items()}
        for key, same in sharing.items():
            if key is not None and len(same) > 1 and not self._sides:
                with self._listing.collecting(same[0].where):
                    self._check_sides(self.transcripts[key], same)
        # A transcript that no clip takes suggests misspelled ids, and not a missing reference.
        unused = self.transcripts.keys() - set(sharing)
        for entry, key in zip(entries, keys, strict=True):
            with self._listing.collecting(entry.where):
                if key is None and entry.audio_path and len(sharing) > 1 and not unused:
                    entry.blank = "untranscribed"
                    continue
                if key is None:
                    raise InputError(
                        f"{self.path}, read as {self._file.format}, has no transcript with this "
                        "clip's id. Add one, make the ids agree, or name another `format`."
                    )
                self.attach(entry, key, alone=wholes[key] == 1, shared=len(sharing[key]) > 1)
        return unused

    def _check_sides(self, transcript: Transcript, entries: Sequence[Entry]) -> None:
        """Refuses to score one side of a call against what was said on both."""
        channels = {entry.channel for entry in entries} - {None}
        if len(channels) > 1 and len(transcript.channels) < 2 and transcript.text:
            raise InputError(
                f"the clip is one channel of a call, but {self.path} does not tell the channels "
                "apart. Give each channel its own reference, or use STM with channels A and B."
            )
        files = {entry.audio_path for entry in entries}
        if (
            not channels
            and len(transcript.channels) > 1
            and len(files) > 1
            and all(entry.start_s is entry.end_s is None for entry in entries)
        ):
            raise InputError(
                f"{len(files)} audio files share a transcript in {self.path} that has several "
                "channels. Give each side its own reference, or list one file with its channels."
            )

    def _take_words_for_ids(self, entries: Sequence[Entry]) -> None:
        """The "ann" of "ann hello" is an id if the lines open with the names of the clips."""
        if self.word_ids and len(entries) > 1:
            matches = formats.match_ids(self.word_ids, (entry.clip_id for entry in entries))
            if 2 * len(matches) > len(self.word_ids):
                self._take(formats.read_transcripts(self.path, format="id-text", role="reference"))

    def attach(self, entry: Entry, key: str, *, alone: bool = True, shared: bool = False) -> None:
        """`alone` says that no other stretch uses the transcript, and `shared` that a clip does."""
        whole = self.transcripts[key]
        entry.format = self._file.format
        if key not in self._file.transcripts:
            entry.blank = "untranscribed"
        else:
            entry.blank = None if key in self._unclear else "silence"

        def give_side(sides: Sides) -> None:
            calls.give_side(whole, entry, sides, own=not shared)
            # One side may fall silent early, so it is the whole that must fit the clip's length.
            fits = alone and _stretch(whole, entry, alone=True)[0] is whole
            self._place(entry, key, entry.reference, entry.unscored, alone=fits)

        if self._sides and entry.side is not None:
            self._listing.unsplit.append((entry, whole, give_side))
        else:
            said = whole.on_channel(entry.channel)
            ignored = [(part.start_s, part.end_s) for part in said.segments if not part.scored]
            self._place(entry, key, said, ignored, alone=alone)

    def _place(
        self, entry: Entry, key: str, said: Transcript, ignored: Sequence[Range], *, alone: bool
    ) -> None:
        """Gives the clip the words and the ranges that fall within its own times."""
        entry.reference, shift_s = _stretch(said, entry, alone=alone)
        entry.off_record += tuple(self._file.off_record.get(key, ()))
        entry.left_out = tuple(self._left_out.get(key, ()))
        # Where an STM file says not to score, no engine should hear anything to write down.
        last_s = (entry.end_s or math.inf) - (entry.start_s or 0)
        is_heard = entry.audio_path or entry.side is not None
        unscored = ignored if is_heard and ignored else self._file.unscored.get(key, ())
        entry.unscored = tuple(
            (max(start_s - shift_s, 0), end_s - shift_s)
            for start_s, end_s in unscored
            if end_s > shift_s and start_s - shift_s < last_s
        )


def read_alone(path: Path, listing: Listing) -> None:
    """References without audio, which are enough to score stored output."""
    if path.is_dir():
        listing.files.append(path.parent / "wer_tags")  # Earnings-21 keeps its entities there.
    references = References(path, listing)
    if references.word_ids:
        raise InputError(
            f"{path}: the first word of each line could be a clip's id or speech. Say which with "
            '`format = "id-text"` or `format = "text"`.'
        )
    keys = list(references.transcripts)
    # A subfolder that holds every file says nothing about any of them.
    shared = shared_folder(keys) if path.is_dir() else ""
    entries = [Entry(str(path), key.removeprefix(shared)) for key in keys]
    for entry, key in zip(entries, keys, strict=True):
        references.attach(entry, key)
    name_librispeech_speakers(entries)
    listing.entries += entries


def name_librispeech_speakers(entries: Iterable[Entry]) -> None:
    """Only if all ids are speaker-chapter-number, and not dates such as 01-02-2024."""
    found = [(entry, _LIBRISPEECH_ID.fullmatch(entry.clip_id)) for entry in entries]
    if all(match and int(match[0][-4:]) < 1000 for _, match in found):
        for entry, match in found:
            entry.speaker = match and match[1]


def _stretch(transcript: Transcript, entry: Entry, *, alone: bool) -> tuple[Transcript, float]:
    """The clip's part of what may be its whole recording's transcript, and where that starts."""
    if (entry.start_s is None and entry.end_s is None) or not transcript.text:
        return transcript, 0
    start_s, end_s = entry.start_s or 0, entry.end_s or math.inf
    timed = [
        (w, w.start_s, w.end_s or w.start_s) for w in transcript.words if w.start_s is not None
    ]
    if len(timed) < max(len(transcript.words), 1):
        if alone:
            return transcript, 0
        raise InputError(
            "the clip is part of a recording whose transcript has no times. Give the clip its "
            "own reference."
        )
    last_s = max(last for _, _, last in timed)
    if alone and entry.end_s is not None and last_s <= end_s - start_s + END_TOLERANCE_S:
        return transcript, 0
    words = [
        word._replace(start_s=max(first - start_s, 0), end_s=min(last, end_s) - start_s)
        for word, first, last in timed
        if start_s <= (first + last) / 2 < end_s
    ]
    return Transcript.from_words(words), start_s
