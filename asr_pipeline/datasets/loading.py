"""A dataset's settings to its checked tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from asr_pipeline.datasets.blanks import listen_to_blanks, mark_blanks
from asr_pipeline.datasets.calls import check_sides_differ, ids_of, split_calls
from asr_pipeline.datasets.checked import ReviewFiles, apply_answers
from asr_pipeline.datasets.inspection import inspecting
from asr_pipeline.datasets.listing import Entry, Listing, Progress
from asr_pipeline.datasets.recognition import read_path
from asr_pipeline.datasets.sampling import sample_positions
from asr_pipeline.datasets.settings import DatasetSettings
from asr_pipeline.datasets.speaker_turns import turns_of_clips
from asr_pipeline.errors import InputError
from asr_pipeline.formats.ranges import records_a_break, reference_without_ranges
from asr_pipeline.store.schema import lists_of
from asr_pipeline.store.tables.checking import DRAWS
from asr_pipeline.store.tables.clips import CLIPS, LEFT_OUT
from asr_pipeline.text.wrong_language import check_language
from asr_pipeline.values import AudioSpan


@dataclass(frozen=True, eq=False)
class Dataset:
    """`clips` is sorted by id, and `sample` holds some of its rows.

    A clip without a reference has a null one. `checked` and `draws` are what `review` recorded.
    """

    clips: pl.DataFrame
    sample: pl.DataFrame
    left_out: pl.DataFrame
    format: str
    checked: pl.DataFrame
    draws: pl.DataFrame


def load_dataset(
    name: str,
    settings: DatasetSettings,
    cache_dir: Path,
    *,
    send_audio: bool,
    progress: Progress | None = None,
    files_used: list[Path | str] | None = None,
    review: ReviewFiles | None = None,
) -> Dataset:
    """Reads and checks a dataset. One InputError lists all that is wrong with it.

    With `send_audio`, the clips that can be sent are decoded for their hash and speech.
    `cache_dir` is the dataset's own, and takes everything that is derived from its files.
    `files_used` is filled with what was read or looked for, even if that ends in an error.
    The answers in `review` fill in the references that are missing, and correct suspect ones.
    """
    if review and settings.references and settings.references.resolve() == review[0].resolve():
        settings = settings.model_copy(update={"references": None})
    listing = Listing(settings, cache_dir, progress or (lambda *_: None))
    answers, draws = {}, DRAWS.empty()
    if review:
        listing.files += review
        with listing.collecting():
            answers, draws = review.answers(), review.draws()
    with listing.collecting():
        _read(name, listing)
    split_calls(listing)
    listing.files += [settings.rttm] if settings.rttm else []
    if files_used is not None:
        files_used += [*listing.files, *(e.audio_path for e in listing.entries if e.audio_path)]
    if not listing.entries and not listing.problems:
        raise InputError(f"{settings.path}: holds no clips. Add some, or correct the path.")
    listing.check_ids()
    _check_languages(name, listing)
    mark_blanks(listing)
    _go_off_record(name, listing)
    entries = sorted(listing.entries, key=lambda entry: entry.clip_id)
    with inspecting(listing) as inspection:
        inspection.check_headers()
        listen_to_blanks(entries, listing, inspection)
        scored = _to_score(entries, settings, bool(review and review.draws_path.exists()))
        positions = _sample_of(entries, scored, settings)
        if send_audio:
            whole = settings.batch_scope == "all"
            inspection.measure([entries[i] for i in (scored if whole else positions)])
            check_sides_differ(entries, listing)
    if not scored and not listing.problems:
        raise InputError(
            f"{settings.path}: none of its clips has a reference. Remove `blank_references = "
            '"unscored"`, so that `asr-pipeline review` can have them checked.'
        )
    if listing.problems:
        raise InputError(*dict.fromkeys(listing.problems))
    checked = apply_answers(entries, answers.values(), settings)
    clips = _clips(name, entries)
    if settings.rttm:
        clips = clips.with_columns(
            reference_turns=turns_of_clips(settings.rttm, clips, settings.aliases)
        )
    left_out = [(name, entry.clip_id, *line) for entry in entries for line in entry.left_out]
    unspoken = pl.DataFrame(left_out, LEFT_OUT.schema, orient="row")
    formats = ", ".join(sorted({entry.format for entry in entries} - {""})) or "audio"
    return Dataset(clips, clips[positions], unspoken, formats, checked, draws)


def span_of(row: Mapping[str, Any]) -> AudioSpan:
    """The audio of a row of `clips` or `samples`."""
    if row["audio_path"] is None:
        raise InputError(
            f"The clip {row['clip_id']!r} has a reference but no audio, so only stored engines "
            "can be scored on it. Add its audio to the dataset."
        )
    muted = tuple((part["start_s"], part["end_s"]) for part in row["off_record"] or ())
    return AudioSpan(Path(row["audio_path"]), row["channel"], row["start_s"], row["end_s"], muted)


def _sample_of(entries: Sequence[Entry], scored: list[int], settings: DatasetSettings) -> list[int]:
    """With `channels`, the sample is one of calls, and takes all the sides of each."""
    if not settings.channels:
        return _sample(len(entries), scored, settings.sample)
    numbers = {call: n for n, call in enumerate(sorted({e.recording or "" for e in entries}))}
    calls = {position: numbers[entries[position].recording or ""] for position in scored}
    picked = set(_sample(len(numbers), sorted(set(calls.values())), settings.sample))
    return [position for position, call in calls.items() if call in picked]


def _to_score(entries: Sequence[Entry], settings: DatasetSettings, is_reviewed: bool) -> list[int]:
    """The positions of the clips that have a reference, or that a person can give one.

    Beside clips with references, one with neither a reference nor audio counts nowhere until
    `review` has been opened.
    """
    is_blank = [entry.blank == "untranscribed" for entry in entries]
    is_wanted, all_blank = settings.blank_references != "unscored", all(is_blank)
    return [
        index
        for index, (entry, blank) in enumerate(zip(entries, is_blank, strict=True))
        if not blank or (is_wanted and (entry.audio_path or all_blank or is_reviewed))
    ]


def _sample(total: int, scored: list[int], size: int | None) -> list[int]:
    """The sample of all clips, with other clips in place of those that can't be scored.

    Most of the sample, and so of what was paid for, then stays as more clips are transcribed.
    """
    picks = sample_positions(total, size)
    kept = set(picks).intersection(scored)
    rest = [position for position in scored if position not in kept]
    more = sample_positions(len(rest), len(picks) - len(kept)) if len(kept) < len(picks) else []
    return sorted([*kept, *(rest[index] for index in more)])


def _read(name: str, listing: Listing) -> None:
    path, source = listing.settings.path, listing.settings.source
    try:
        if path and not source:
            read_path(path, listing)
        elif source and not path:
            from asr_pipeline.datasets.sources import read_source

            read_source(source, listing)
        else:
            raise InputError(f"[datasets.{name}] needs either a path or a source. Give it one.")
    except OSError as error:
        raise InputError(
            f"{error.filename or path or source}: {error.strerror or error}. Check its permissions "
            "and the free space."
        ) from None


def _check_languages(name: str, listing: Listing) -> None:
    references: dict[str | None, list[str]] = {}
    for entry in listing.entries:
        references.setdefault(entry.language, []).append(entry.reference.text)
    for own, texts in references.items():
        mend = f'Give [datasets.{name}] its language, as in language = "{{code}}".'
        if own:
            mend = f"Correct the language of the clips that are marked as {own}."
        with listing.collecting(str(listing.settings.path or listing.settings.source)):
            check_language(texts, own or listing.settings.language, mend)


def _go_off_record(name: str, listing: Listing) -> None:
    configured = listing.settings.off_record
    unknown = configured.keys() - {i for e in listing.entries for i in ids_of(e)}
    if listing.entries:
        listing.problems += [
            f"[datasets.{name}] off_record names {clip_id!r}, which is no clip's id. Ids look "
            f"like {listing.entries[0].clip_id!r}."
            for clip_id in sorted(unknown)
        ]
    for entry in listing.entries:
        ranges = sum((configured.get(key, ()) for key in ids_of(entry)), entry.off_record)
        if ranges and entry.blank != "untranscribed":
            texts = [entry.reference.text, *(text for _, _, text in entry.left_out)]
            omitted = listing.settings.reference_omits_off_record
            with listing.collecting(f"{entry.where}, clip {entry.clip_id[:80]!r}"):
                entry.reference = reference_without_ranges(
                    entry.reference,
                    ranges,
                    omitted=omitted or records_a_break(entry.format, texts),
                    mend="set `reference_omits_off_record = true`",
                )
        if entry.unscored:
            entry.reference = reference_without_ranges(
                entry.reference, entry.unscored, omitted=True, mend=""
            )
        entry.off_record = tuple(sorted({*ranges, *entry.unscored}))


def _clips(name: str, entries: Sequence[Entry]) -> pl.DataFrame:
    special = {
        "dataset": pl.Series([name] * len(entries)),
        "reference": pl.Series(
            [None if e.blank == "untranscribed" else e.reference.text for e in entries],
            dtype=pl.String,
        ),
    }
    lists: dict[str, Sequence[Sequence[tuple[Any, ...]]]] = {
        "reference_words": [entry.reference.words for entry in entries],
        "reference_segments": [entry.reference.segments for entry in entries],
        "reference_turns": [()] * len(entries),
        "off_record": [entry.off_record for entry in entries],
        "handovers": [entry.handovers for entry in entries],
    }
    special |= {column: lists_of(rows, CLIPS.schema[column]) for column, rows in lists.items()}
    columns = {
        column: special[column]
        if column in special
        else pl.Series([getattr(entry, column) for entry in entries], dtype=dtype)
        for column, dtype in CLIPS.schema.items()
    }
    for column in dict.fromkeys(key for entry in entries for key in entry.further or ()):
        values = [(entry.further or {}).get(column) for entry in entries]
        columns[column] = pl.Series(values, dtype=pl.String)
    return pl.DataFrame(columns)
