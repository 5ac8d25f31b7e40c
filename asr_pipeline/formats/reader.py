"""Reading a transcript file or a folder of them, in whichever format they are."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from asr_pipeline.errors import InputError
from asr_pipeline.formats import answers, failures, json_files, limits, residue, rows
from asr_pipeline.formats.files import decode, read_bytes
from asr_pipeline.formats.reading import LeftOut, Request, TranscriptFile
from asr_pipeline.formats.text import docx, labels, prose
from asr_pipeline.tables.cells import MEDIA_SUFFIXES, check_not_printed
from asr_pipeline.tables.columns import Named, Side
from asr_pipeline.values import Transcript

# Named here so that reading JSON need not import `text_files`, whose patterns are slow to compile.
_STRICT = ("vtt", "srt", "nlp", "csv", "ctm", "stm", "trn", "textgrid")
FORMATS = (*_STRICT, "deposition", "id-text", "speakers", "text", *json_files.FORMATS)

_NOT_TRANSCRIPTS = re.compile(
    r"[.~].*|__MACOSX|(readme|licen[cs]e)(\.\w+)?|thumbs\.db|desktop\.ini|.*\.(wer_tag|norm)\.json|"
    r"meeting_saved_(new_)?chat\.txt|GMT.*Chat\.txt|Icon\r|.*~|.*\.(bak|tmp|orig|rttm)|"
    r"(?-i:(BOOKS|CHAPTERS|SPEAKERS)\.TXT)",
    re.IGNORECASE,
)


def read_transcripts(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    role: Side = "hypothesis",
    aliases: Mapping[str, str] | None = None,
    columns: Named | None = None,
    sheet: str | None = None,
    files: Sequence[Path] | None = None,
) -> TranscriptFile:
    """The transcripts in a file, or in all the files under a folder.

    `format` is one of `FORMATS`; by default it is recognized from each file. `role` picks the
    column where a file has both references and hypotheses. `aliases` renames speakers.
    `columns` gives a table's headers for some roles, and `sheet` picks one of a workbook's.
    `files` are those of a folder's files that are to be read, if not all are.
    """
    if format is not None and format not in FORMATS:
        import difflib

        nearest = difflib.get_close_matches(format.lower(), FORMATS, 1)
        hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Use one of {', '.join(FORMATS)}."
        raise InputError(f"{format!r} is not a transcript format. {hint}")
    keyed = {labels.key(label): name for label, name in (aliases or {}).items()}
    request = Request(Path(path), role, keyed, columns or {}, sheet)
    read = partial(_read_folder, paths=files) if request.path.is_dir() else _read_file
    found = read(request, format)
    joined = partial(read, replace(request, joined=True), format)
    return replace(found, joined=_Once(joined)) if found.parts else found


@dataclass
class _Once:
    """Reads on the first call alone. Unlike `functools.cache`, it can go to another process."""

    read: Callable[[], TranscriptFile]
    found: TranscriptFile | None = None

    def __call__(self) -> TranscriptFile:
        self.found = self.found or self.read()
        return self.found


def _read_file(request: Request, format: str | None) -> TranscriptFile:
    if request.suffix in MEDIA_SUFFIXES:
        raise InputError(f"{request.path}: this is audio or video. Give its transcript instead.")
    is_table = request.suffix in rows.BINARY_SUFFIXES and request.path.is_file()
    data = b"" if is_table else read_bytes(request.path)
    is_pdf = data.startswith(b"%PDF-")
    text = None if is_pdf or data.startswith(b"PK\x03\x04") else decode(data, request.path)
    try:
        if is_pdf:
            from asr_pipeline.formats.court import pdf

            text, format = pdf.read(data, request, format), format or "deposition"
        text, margins = docx.read(data) if text is None else (text, [])
        limits.check_items(text)
        found = rows.read_binary(request) if is_table else _read_text(text, request, format)
        if request.role == "hypothesis":
            found = failures.without_messages(found)
        _check_transcripts(found)
    except InputError as error:
        # In place, so that an UnfinishedJobError stays one.
        error.args = error.problems = error.within(request.path)
        raise
    headers = tuple(LeftOut(request.stem, 0, "header", line) for line in margins)
    if request.aliases:
        renamed = {key: _renamed(t, request.aliases) for key, t in found.transcripts.items()}
        found = replace(found, transcripts=renamed)
    return replace(found, left_out=headers + found.left_out)


def _check_transcripts(file: TranscriptFile) -> None:
    for clip_id, transcript in file.transcripts.items():
        limits.check_length(transcript.text)
        try:
            check_not_printed(transcript.text)
        except ValueError as error:
            raise InputError(f"the transcript of {clip_id[:80]!r} {error}.") from None


def _read_text(text: str, request: Request, format: str | None) -> TranscriptFile:
    text = residue.without_controls(text)
    if format is None:
        if answers.recognizes(text):
            return answers.read(text)
        signs = request.suffix in json_files.SUFFIXES, json_files.looks_like_json(text)
        if not all(signs):
            prose.refuse_other_formats(text, request)
        is_json = any(signs)
    else:
        is_json = format in json_files.FORMATS
    if is_json:
        return json_files.read(text, request, format)
    from asr_pipeline.formats import text_files

    return text_files.read(text, request, format)


def _renamed(transcript: Transcript, aliases: Mapping[str, str]) -> Transcript:
    present = {word.speaker for word in transcript.words if word.speaker}
    # An alias can name a speaker of the file in another spelling.
    spelling = {labels.key(name): name for name in (*aliases.values(), *present)}
    names = {
        speaker: spelling[labels.key(aliases.get(labels.key(speaker), speaker))]
        for speaker in present
    }
    words = (word._replace(speaker=names.get(word.speaker or "")) for word in transcript.words)
    return replace(transcript, words=tuple(words))


def files_under(folder: Path) -> Iterator[Path]:
    """The files that may hold transcripts: not audio, hidden files or a corpus's notes."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror}).")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not _NOT_TRANSCRIPTS.fullmatch(name))
        for name in sorted(names):
            path = Path(parent, name)
            if not _NOT_TRANSCRIPTS.fullmatch(name) and path.suffix.lower() not in MEDIA_SUFFIXES:
                yield path


def _has_counts_as_ids(file: TranscriptFile) -> bool:
    counts = (re.fullmatch(r"[1-9]\d*(st|nd|rd|th)?", key) for key in file.transcripts)
    return file.format == "id-text" and all(counts)


def _without_lone_label(request: Request, file: TranscriptFile) -> TranscriptFile:
    """`file` as plain text, if all that made it labeled is one name before a colon."""
    words = file.transcripts[request.stem].words if file.format == "speakers" else ()
    name = words[0].speaker if words else None
    if not name or " " in name or labels.is_certain(name, request.aliases):
        return file
    plain = _read_file(request, "text")
    said = file.transcripts[request.stem].text
    return plain if plain.transcripts[request.stem].text == f"{name}: {said}" else file


def _read_folder(
    request: Request, format: str | None, paths: Sequence[Path] | None
) -> TranscriptFile:
    folder = request.path
    requests = [replace(request, path=path) for path in paths or files_under(folder)]
    if format:
        from asr_pipeline.formats.text_files import READERS

        suffixes = READERS[format].SUFFIXES if format in READERS else json_files.SUFFIXES
        requests = [file for file in requests if file.suffix in suffixes] or requests
    if not requests:
        raise InputError(f"{folder}: this folder has no transcript files. Check the path.")
    files = []
    problems: list[str] = []
    for file in requests:
        try:
            files.append((file, _read_file(file, format)))
        except InputError as error:
            problems += error.problems
    labeled = sum(found.format == "speakers" for _, found in files)
    if format is None and 10 * labeled < len(files):
        # Among plain texts, an engine's "Matt: That will do" has no label.
        files = [(f, _without_lone_label(f, r)) for f, r in files]
    if 2 * labeled > len(files):
        # Among conversations, a lone "Okoro: Hello" has a label too.
        files = [(f, _read_file(f, "speakers") if r.format == "text" else r) for f, r in files]
    if format is None and 2 * sum(found.single for _, found in files) >= len(files):
        # Among files of one clip each, the "1" of "1 tablet daily" is no id.
        files = [(f, _read_file(f, "text") if _has_counts_as_ids(r) else r) for f, r in files]
    transcripts: dict[str, Transcript] = {}
    sources: dict[str, Path] = {}
    left_out: list[LeftOut] = []
    unscored: dict[str, list[tuple[float, float]]] = {}
    for file, found in files:
        within = file.path.parent.relative_to(folder).parts if found.single else ()
        prefix = "".join(f"{part}/" for part in within)
        for key, transcript in found.transcripts.items():
            if (first := sources.setdefault(prefix + key, file.path)) != file.path:
                problems.append(
                    f"{file.path}: has the duplicate id {prefix + key!r}, as {first} does. "
                    "Keep one of the files, or name the format to read."
                )
            transcripts[prefix + key] = transcript
        left_out += [item._replace(clip_id=prefix + item.clip_id) for item in found.left_out]
        unscored.update(found.unscored)
    if problems:
        more = [f"{folder}: {len(problems) - 10:,} more problems."] if len(problems) > 10 else []
        raise InputError(*problems[:10], *more)
    formats = ", ".join(sorted({found.format for _, found in files}))
    return TranscriptFile(
        transcripts,
        formats,
        tuple(left_out),
        unscored=unscored,
        parts={key: start for _, found in files for key, start in found.parts.items()},
        sides={key: side for _, found in files for key, side in found.sides.items()},
        off_record={key: spans for _, found in files for key, spans in found.off_record.items()},
        languages={key: code for _, found in files for key, code in found.languages.items()},
        keyterms={key: terms for _, found in files for key, terms in found.keyterms.items()},
    )
