"""Reads and names what `score` is given, and pairs each hypothesis's clips with the reference's."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from typing import NamedTuple, get_args

from asr_pipeline.datasets.texts import read_texts
from asr_pipeline.errors import InputError
from asr_pipeline.formats import (
    TranscriptFile,
    blanks,
    failures,
    fitted,
    from_cell,
    limits,
    match_ids,
    split_by_channel,
)
from asr_pipeline.formats.reader import files_under
from asr_pipeline.formats.reading import UNTRANSCRIBED, LeftOut, Request
from asr_pipeline.helpers import Helpers
from asr_pipeline.tables.columns import Named, Role, Side
from asr_pipeline.values import Transcript

Source = str | os.PathLike[str] | Mapping[str, str]
_LARGE_BYTES = 1_000_000


@dataclass(frozen=True)
class Hypothesis:
    """`transcripts` is keyed by the reference's ids; `unmatched` has the ids that fit none."""

    name: str
    file: TranscriptFile
    transcripts: dict[str, Transcript]
    unmatched: tuple[str, ...]


class ReadAs(NamedTuple):
    """How the user wants the files of one side to be read."""

    side: Side
    format: str | None = None
    columns: Named | None = None
    aliases: Mapping[str, str] | None = None


def read_all(
    reference: Source, hypotheses: Sequence[Source], said: ReadAs, written: ReadAs, helpers: Helpers
) -> tuple[TranscriptFile, list[TranscriptFile]]:
    """Both sides, each read in the way that the other side's ids call for."""
    jobs = [partial(_read, reference, said), *(partial(_read, one, written) for one in hypotheses)]
    # A file could be a pipe or /dev/stdin, which no other process can read.
    in_folders = all(
        isinstance(one, str | os.PathLike) and Path(one).is_dir()
        for one in (reference, *hypotheses)
    )
    truth, *files = helpers.run(jobs) if in_folders else (job() for job in jobs)
    files = [split_by_channel(file, truth) for file in files]
    truth = fitted(truth, files[0])
    files = [fitted(file, truth) for file in files]
    if said.format is None:
        truth = _with_ids_of(files[0], truth, reference, said.side)
    if said.format is None and written.format is None:
        truth = _as_id_lines(truth, files[0], reference, hypotheses[0])
    if written.format is None:
        both = zip(files, hypotheses, strict=True)
        files = [_with_ids_of(truth, file, source, written.side) for file, source in both]
    return truth, files


def are_large(hypotheses: Sequence[Source]) -> bool:
    """Whether scoring these files will take longer than it takes to start another process."""
    paths = [Path(source) for source in hypotheses if isinstance(source, str | os.PathLike)]
    files = chain.from_iterable(files_under(path) if path.is_dir() else [path] for path in paths)
    sizes = (file.stat().st_size for file in files if file.is_file())
    return any(total > _LARGE_BYTES for total in accumulate(sizes))


def with_blanks_settled(
    truth: TranscriptFile, source: Source, meaning: blanks.BlankMeaning | None
) -> TranscriptFile:
    """`truth` with its blank references as silence, or else among what was left out."""
    if meaning not in (None, *get_args(blanks.BlankMeaning)):
        raise InputError("blank_references can only be 'silence' or 'untranscribed'.")
    if not (blank := blanks.unclear_ids(truth)):
        return truth
    # A program that passes "" means it, and one blank file leaves nothing to score either way.
    if meaning is None and not isinstance(source, Mapping) and not truth.single:
        blanks.check_few(source, len(blank), len(truth.transcripts), "--blank-references {}")
    transcripts = truth.transcripts | dict.fromkeys(blank, Transcript(""))
    if meaning != "untranscribed":
        return replace(truth, transcripts=transcripts)
    for clip_id in blank:
        del transcripts[clip_id]
    left_out = tuple(LeftOut(clip_id, 0, UNTRANSCRIBED, "") for clip_id in blank)
    return replace(truth, transcripts=transcripts, left_out=truth.left_out + left_out)


def untranscribed(truth: TranscriptFile) -> list[str]:
    return [item.clip_id for item in truth.left_out if item.kind == UNTRANSCRIBED]


def _read(source: Source, how: ReadAs) -> TranscriptFile:
    if unknown := set(how.columns or ()) - set(get_args(Role)):
        raise InputError(
            f"{unknown.pop()!r} is not a column's role. Use one of {', '.join(get_args(Role))}."
        )
    if isinstance(source, str | os.PathLike):
        return read_texts(source, *how)
    if not isinstance(source, Mapping) or not all(
        isinstance(key, str) and isinstance(text, str) for key, text in source.items()
    ):
        raise InputError(
            f"A {how.side} must be a path, or a mapping of clip id to text (both str)."
        )
    for text in source.values():
        limits.check_length(text)
    file = TranscriptFile({key: from_cell(text) for key, text in source.items()}, "mapping")
    return failures.without_messages(file) if how.side == "hypothesis" else file


def _with_ids_of(
    other: TranscriptFile, file: TranscriptFile, source: Source, side: Side
) -> TranscriptFile:
    """`file` read again as "id text" lines, if what passed for words are the ids of `other`."""
    if file.format != "text" or not file.single or other.single:
        return file
    try:
        lines = _read(source, ReadAs(side, "id-text"))
    except InputError:
        return file
    matched = match_ids(lines.transcripts, other.transcripts)
    return lines if 2 * len(matched) > len(lines.transcripts) else file


def _as_id_lines(
    truth: TranscriptFile, file: TranscriptFile, reference: Source, source: Source
) -> TranscriptFile:
    """`truth` as "id text" lines, if its lines and `file`'s open with the same words, reordered."""
    if not all(one.format == "text" and one.single for one in (truth, file)):
        return truth
    try:
        said, written = (_read(one, ReadAs("reference", "id-text")) for one in (reference, source))
    except InputError:
        return truth
    ids, others = list(said.transcripts), list(written.transcripts)
    if ids != others and set(ids) == set(others):
        return said
    # A good engine gets the first word of each line right too, so this much proves nothing.
    if 2 * len(set(truth.word_ids) & set(file.word_ids)) > len(truth.word_ids):
        raise InputError(
            f"{reference}: the first word of each line could be a clip's id or speech. Say which "
            "with `--reference-format id-text` or `--reference-format text`."
        )
    return truth


def pair(name: str, file: TranscriptFile, reference: TranscriptFile) -> Hypothesis:
    matches = match_ids(file.transcripts, [*reference.transcripts, *untranscribed(reference)])
    one_each = len(file.transcripts) == len(reference.transcripts) == 1
    if one_each and (file.single or reference.single):
        matches = dict(zip(file.transcripts, reference.transcripts, strict=True))
    transcripts = {
        known: file.transcripts[supplied]
        for supplied, known in matches.items()
        if known in reference.transcripts
    }
    unmatched = tuple(key for key in file.transcripts if key not in matches)
    return Hypothesis(name, file, transcripts, unmatched)


def system_names(sources: Sequence[Source]) -> list[str]:
    """File names without their extension, and with as much of the path as tells them apart."""
    choices = [_spellings(source, number) for number, source in enumerate(sources, 1)]
    names = []
    for own in choices:
        taken = {name for other in choices if other != own for name in other}
        names.append(next((name for name in own if name not in taken), own[-1]))
    seen: Counter[str] = Counter()
    for index, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            names[index] = f"{name} ({seen[name]})"
    return names


def _spellings(source: Source, number: int) -> list[str]:
    """Ways to name a source, shortest first."""
    if isinstance(source, Mapping):
        return [f"hypothesis {number}"]
    path = Path(os.path.abspath(source))  # noqa: PTH100 (resolve would rename a link)
    folders = path.parent.parts[1:]
    stem = path.name if path.is_dir() else Request(path).stem
    return [
        # A file name that is not valid Unicode could not be printed.
        "/".join([*folders[len(folders) - depth :], last]).encode(errors="replace").decode()
        for depth in range(len(folders) + 1)
        for last in (stem, path.name)
    ]


def examples(ids: Sequence[str]) -> str:
    return ", ".join(repr(clip_id[:60]) for clip_id in ids[:3]) + (", …" if len(ids) > 3 else "")
