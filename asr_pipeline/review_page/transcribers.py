"""Hands clips out to transcribers as a spreadsheet and a folder of audio, and takes them back."""

import csv
import re
from dataclasses import dataclass, field
from pathlib import Path

from asr_pipeline.errors import InputError
from asr_pipeline.formats.files import read_bytes
from asr_pipeline.review_page import drafts
from asr_pipeline.review_page.recording import wav_bytes
from asr_pipeline.review_page.sheet import MUTED, SheetRow, audio_names, read_sheet
from asr_pipeline.store.files import digest, replacing, write_json
from asr_pipeline.study.review import Item, Mark, Review
from asr_pipeline.tables.cells import FORMULA

# A draft on which all engines agree may well be right. Without this mark to delete, a row that was
# checked and found right would look like one that nobody read. Leaving both out would keep only
# the clips with errors, and so raise every WER.
UNCHECKED = "{check}"
_GUIDE_NAME = "how-to-transcribe.txt"
_GUIDE = f"""\
Each row of the spreadsheet names a recording in this folder. Listen to it, and make the row's
text say exactly what was said. Work from the top down, and leave the other columns alone.

- Machines wrote any text that is already there. Correct it wherever it is wrong.
- {{their | there}} is a place where the machines disagree. Replace all of it, braces included, with
  what you hear. That may be one of the choices, something else, or nothing.
- {UNCHECKED} opens a text on which the machines agree. Delete it once you have listened.
- A row that still has braces, or is empty, counts as not done.
- If nobody speaks, write [no speech] as the whole text.
- If you cannot make the recording out, write [unintelligible] as the whole text.

Save the spreadsheet as CSV UTF-8 or as .xlsx.
"""


@dataclass
class Imported:
    """What became of a sheet's rows, by row number. `replaced` is a part of `taken`."""

    taken: list[int] = field(default_factory=list)
    replaced: list[int] = field(default_factory=list)
    known: list[int] = field(default_factory=list)
    untouched: list[int] = field(default_factory=list)
    unfinished: list[int] = field(default_factory=list)
    outdated: list[int] = field(default_factory=list)


def audio_folder(sheet: Path) -> Path:
    return sheet.with_name(f"{sheet.stem}-audio")


def export_sheet(review: Review, path: Path, count: int, notes: Path, *, blind: bool) -> list[Item]:
    """Writes the next items. The audio is cut and muted, so the folder can be sent as it is.

    `notes` is a folder for the checksum of each export, which shows later that nobody edited it.
    """
    folder = audio_folder(path)
    _check_nothing_is_lost(review, path, folder, notes)
    if not (items := review.next(count)):
        return []
    names = audio_names(review.ids())
    for earlier in folder.glob("*.wav"):
        earlier.unlink()
    if any(item.audio for item in items):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _GUIDE_NAME).write_text(_GUIDE, encoding="utf-8")
    rows = [["id", "audio", "text", MUTED]]
    for item in items:
        if item.audio:
            (folder / names[item.id]).write_bytes(wav_bytes(item.audio))
        audio = f"{folder.name}/{names[item.id]}" if item.audio else ""
        rows.append([item.id, audio, "" if blind else _draft(item), _muted(review, item.id)])
    if not any(row[-1] for row in rows[1:]):
        rows = [row[:-1] for row in rows]
    # Without a byte order mark, Excel reads the file in the machine's code page.
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([re.sub(FORMULA, r"'\g<0>", c) for c in row] for row in rows)
    write_json(_note_of(path, notes), {})
    return items


def import_sheet(review: Review, path: Path, who: str) -> Imported:
    """Records every finished row, or none if any row is wrong."""
    imported, answers = _sorted_rows(review, read_sheet(path, review.ids()))
    if answers:
        review.record(answers, who=who)
    return imported


def _draft(item: Item) -> str:
    text = drafts.draft_text(item)
    return text if drafts.is_unfinished(text) else f"{UNCHECKED} {text}".strip()


def _muted(review: Review, item_id: str) -> str:
    """The unit keeps a spreadsheet from taking the range for a date."""
    ranges = review.muted(item_id)
    return f"{ranges} s" if ranges else ""


def _sorted_rows(
    review: Review, rows: list[SheetRow]
) -> tuple[Imported, list[tuple[str, str, Mark | None]]]:
    imported, answers, earlier = Imported(), [], review.answers()
    for number, item_id, written, muted in rows:
        mark = drafts.mark_in(written)
        text = "" if mark else written
        given = earlier.get(item_id)
        if not written or drafts.is_unfinished(written):
            is_untouched = written in ("", " ".join(_draft(review.item(item_id)).split()))
            (imported.untouched if is_untouched else imported.unfinished).append(number)
        elif muted != _muted(review, item_id):
            # The transcriber heard other audio, and may have written what is now off the record.
            imported.outdated.append(number)
        elif given and (mark == "skipped" or (given.text or "", given.mark) == (text, mark)):
            imported.known.append(number)
        else:
            imported.taken.append(number)
            imported.replaced += [number] if given and given.mark != "skipped" else []
            answers.append((item_id, text, mark))
    return imported, answers


def _note_of(sheet: Path, notes: Path) -> Path:
    return notes / f"{digest(read_bytes(sheet).hex())}.json"


def _check_nothing_is_lost(review: Review, path: Path, folder: Path, notes: Path) -> None:
    """An earlier export may be written over, unless someone has worked in it since."""
    if folder.exists() and any(folder.iterdir()) and not (folder / _GUIDE_NAME).exists():
        raise InputError(f"{folder} holds files that no export wrote. Export under another name.")
    if path.exists() and path.stat().st_size and not _note_of(path, notes).exists():
        try:
            imported, _ = _sorted_rows(review, read_sheet(path, review.ids()))
        except InputError:
            imported = None
        if not imported or imported.taken or imported.unfinished or imported.outdated:
            raise InputError(
                f"{path} exists, and may hold work that has not been imported. Import it, delete "
                "it, or export under another name."
            )
