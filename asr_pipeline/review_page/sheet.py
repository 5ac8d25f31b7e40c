"""The rows of a spreadsheet for outside transcribers, as it comes back from them."""

import hashlib
import re
from collections.abc import Collection
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from asr_pipeline import formats
from asr_pipeline.datasets import paths
from asr_pipeline.errors import InputError
from asr_pipeline.formats.residue import without_controls
from asr_pipeline.review_page.drafts import has_words
from asr_pipeline.tables import cells, columns, delimited, workbook
from asr_pipeline.tables.rivals import rivals
from asr_pipeline.tables.table import UserTable

_NUMBER = re.compile(r"[+-]?\d{1,40}(?:[.,]\d{0,40})?(?:[Ee][+-]?\d{1,3})?")
# What is left of an id that a spreadsheet took for a number, a date or a time, as in "2-Jan".
_RETYPED = re.compile(r"[\d\W]+(?:E\+\d+|[AP]M)?|\d*\W*[^\W\d]{3,4}\W+\d+|\d+\W+[^\W\d]{3,4}\.?")
_PLAIN_NAME = re.compile(r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)\b)[A-Za-z0-9][\w@.-]{0,99}", re.A)
# Saving in a code page turns each letter that it lacks into a question mark.
_LOST_LETTERS = re.compile(r"(?<![\w?])\?\?|\?[a-z]|\ufffd")


# The column that says what was off the record when the sheet was exported, if anything was.
MUTED = "muted"


class SheetRow(NamedTuple):
    number: int
    item_id: str
    text: str
    muted: str


def audio_names(ids: Collection[str]) -> dict[str, str]:
    """A file name for each id, which every system allows and which no spreadsheet changes."""
    last = {item_id.lower(): item_id for item_id in sorted(ids)}
    return {
        item_id: f"{item_id}.wav"
        if _PLAIN_NAME.fullmatch(item_id) and last[item_id.lower()] == item_id
        else _coded_name(item_id)
        for item_id in ids
    }


def _coded_name(item_id: str) -> str:
    readable = re.sub(r"[^A-Za-z0-9]+", "_", item_id).strip("_")[-60:] or "clip"
    return f"{readable}~{hashlib.sha256(item_id.encode()).hexdigest()[:10]}.wav"


def read_sheet(path: Path, ids: Collection[str]) -> list[SheetRow]:
    """One row for each id that the file has. All of its problems are raised together."""
    table = _table(path)
    at = {role: at[0] for role, at in columns.candidates(table.names, {}, "reference").items()}
    if "text" not in at or at.keys().isdisjoint(("id", "audio")):
        raise InputError(
            f"{path}: needs the columns id and text, and has {table.listed_names}. Keep the "
            "header that --export wrote."
        )
    if others := rivals(table, at["text"], at.values(), "reference"):
        names = " and ".join(table.names[position][:40] for position in (at["text"], *others))
        raise InputError(
            f"{path}: the columns {names} could each hold the transcripts. Name the right one "
            "text, and delete the other."
        )
    finder = _IdFinder(ids)
    rows: dict[str, SheetRow] = {}
    at_muted = next((n for n, name in enumerate(table.names) if columns.key(name) == MUTED), None)
    given = map(table.column, (at.get("id"), at.get("audio"), at["text"], at_muted))
    for (number, _), written_id, audio, cell, muted in zip(table.rows, *given, strict=True):
        try:
            item_id = finder.find(_unescaped(cells.text(written_id)), cells.text(audio))
            row = SheetRow(number, item_id, _speech(cell), cells.text(muted))
            if (earlier := rows.setdefault(item_id, row)).text != row.text:
                raise ValueError(f"has the same id as row {earlier.number}. Keep one of the two")
        except ValueError as error:
            table.problems.append(f"{table.where(number)}: {error}.")
    if problems := table.problems:
        more = [f"{path}: and {len(problems) - 20:,} more."] if len(problems) > 20 else []
        raise InputError(*problems[:20], *more)
    return list(rows.values())


def _table(path: Path) -> UserTable:
    if path.suffix.lower() in workbook.SUFFIXES:
        return workbook.read(path, {}, "reference", None)
    text = without_controls(formats.read_text(path)).replace("\ufeff", "").rstrip("\x1a")
    return delimited.read(path, text, {}, "reference")


def _unescaped(cell: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running the cell as a formula."""
    return cell[1:] if cell[:1] == "'" and re.match(cells.FORMULA, cell[1:]) else cell


def _speech(cell: object) -> str:
    try:
        text = " ".join(_unescaped(cells.speech(cell) or "").split())
    except ValueError as error:
        raise ValueError(f"the text {error}") from None
    if _LOST_LETTERS.search(text) and "{" not in text:
        raise ValueError(
            "the text has question marks in place of letters. Save the sheet as CSV UTF-8 or as "
            ".xlsx. For a word that cannot be made out, write [inaudible]"
        )
    if text and not has_words(text):
        raise ValueError(
            "the text has no words. Write [no speech] or [unintelligible], or leave it empty"
        )
    return text


class _IdFinder:
    """A spreadsheet saves the id 007 as 7 and 1-2 as a date, but leaves the audio's name alone."""

    def __init__(self, ids: Collection[str]) -> None:
        self._ids = set(ids)
        self._by_audio = {name: item_id for item_id, name in audio_names(ids).items()}
        self._by_number: dict[Decimal, list[str]] = {}
        for item_id in filter(_NUMBER.fullmatch, ids):
            self._by_number.setdefault(_number(item_id), []).append(item_id)

    def find(self, written: str, audio: str) -> str:
        if heard := self._by_audio.get(paths.as_path(audio).rpartition("/")[2]):
            if written in self._ids and written != heard and not _RETYPED.fullmatch(written):
                raise ValueError(
                    "the id and the audio belong to different clips, as when one column is sorted "
                    "alone. Put the rows back together"
                )
            return heard
        fits = self._by_number.get(_number(written), []) if _NUMBER.fullmatch(written) else []
        if written in self._ids and (len(fits) < 2 or re.match(r"0\d", written)):
            return written
        # Excel rounds a long number to 1.23457E+15, which could equal another clip's id.
        if len(fits) == 1 and "E+" not in written:
            return fits[0]
        if _RETYPED.fullmatch(written):
            raise ValueError(
                "the id fits no single clip, and a spreadsheet may have changed it. Copy the id "
                "and audio columns from the exported file again, formatted as text"
            )
        raise ValueError("the id is not one of this dataset's. Check it, and --dataset")


def _number(written: str) -> Decimal:
    return Decimal(written.replace(",", "."))
