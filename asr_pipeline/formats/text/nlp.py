"""Reads Rev's .nlp, in which each line has a token with its speaker, times and entity tags."""

import re
from collections import Counter
from functools import cache

import polars as pl

from asr_pipeline.errors import InputError
from asr_pipeline.formats.files import read_text
from asr_pipeline.formats.reading import LeftOut, Request, TranscriptFile
from asr_pipeline.tables import json_rows
from asr_pipeline.tables.word_table import WordTable
from asr_pipeline.values import Transcript

SUFFIXES = (".nlp",)
_TAG = re.compile(r"(\d++)(?::(\w++))?")
_UNSPOKEN = "^(?:<[^<>]*>)?$"
_LINE = "line"
_TIMES = {"start_s": "ts", "end_s": "endts"}
_HEADERS = {"token", "speaker", "prepunctuation", "punctuation", "tags", "wer_tags", "ts", "endts"}
# Two classes only mark words that have other spoken forms.
_NOT_ENTITIES = ("CONTRACTION", "FALLBACK")


def recognizes(text: str, request: Request) -> bool:
    return text.lstrip()[:6].lower() == "token|"


def read(text: str, request: Request) -> TranscriptFile:
    """Works on whole columns, because an hour's call has ten thousand rows."""
    cells = _cells(text)
    rows = cells.select(_fields(tuple(cells.columns)))
    # The words are clear even if a time is not, so such a time is only listed as left out.
    left_out = [
        LeftOut(request.stem, line, "malformed time", cell)
        for field, name in _TIMES.items()
        if field in rows and rows[field].null_count() > (cells[name] == "").sum()
        for line, cell in cells.filter(rows[field].is_null()).select(_LINE, name).iter_rows()
        if cell.strip()
    ]
    if not (spoken := rows.drop_in_place("spoken")).all():
        rows = rows.filter(spoken)
    if "tags" in rows:
        known = _entity_classes(request) if "wer_tags" in cells else {}
        rows = rows.hstack(_entities(rows.drop_in_place("tags"), known))
    said = rows["text"].str.join(" ").item()
    if said.count(" ") >= rows.height or not said.isprintable():  # Some token may have a space.
        rows = rows.with_columns(pl.col("text").str.extract_all(r"\S+"))
        rows = rows.explode("text", empty_as_null=False)
        said = rows["text"].str.join(" ").item()
    return request.single(Transcript(said, WordTable(rows)), sorted(left_out))


def _cells(text: str) -> pl.DataFrame:
    """The line number of each row, and its cells under those of the headers that are known."""
    lines = pl.Series(_LINE, [text]).str.split("\n").explode().str.strip_chars()
    filled = lines != ""
    lines, numbers = lines.filter(filled), filled.arg_true() + 1
    header = lines[0].lower().split("|") if len(lines) else [""]
    if header[0] != "token":
        raise InputError(
            "an .nlp file starts with a header such as token|speaker|ts|endTs. Add it."
        )
    *fields, beyond = lines.str.split_exact("|", len(header)).struct.unnest()
    if fields[-1].has_nulls() or beyond.count():
        line = numbers.filter(fields[-1].is_null() | beyond.is_not_null())[0]
        raise InputError(f"line {line} needs the header's {len(header)} fields.")
    known = {name: cells for name, cells in zip(header, fields, strict=True) if name in _HEADERS}
    return pl.DataFrame({_LINE: numbers} | known)[1:]


@cache
def _fields(headers: tuple[str, ...]) -> list[pl.Expr]:
    """The fields of `Word` that these columns give, whether a row was `spoken`, and its `tags`."""
    token, speaker = pl.col("token"), pl.col("speaker")
    parts = (name for name in ("prepunctuation", "token", "punctuation") if name in headers)
    fields = [pl.concat_str(parts).alias("text"), ~token.str.contains(_UNSPOKEN).alias("spoken")]
    if "speaker" in headers:
        fields.append(pl.when(speaker != "", speaker != "UU").then(speaker))
    for field, name in _TIMES.items():
        if name in headers:
            number = pl.col(name).str.strip_chars().cast(pl.Float64, strict=False)
            fields.append(pl.when(number.is_finite()).then(number).alias(field))
    if tags := [name for name in ("wer_tags", "tags") if name in headers]:
        fields.append(pl.concat_str(tags, separator=" ").alias("tags"))
    return fields


def _entities(cells: pl.Series, known: dict[str, str]) -> list[pl.Series]:
    """The words' classes and their tags, from the cells that list each word's tags."""
    if (cells == "").all():
        return []
    classes = dict(known)
    found, lengths = {}, Counter[str]()
    for cell, words in zip(cells.unique(maintain_order=True), cells.unique_counts(), strict=True):
        listed = _TAG.findall(cell)
        for tag, kind in listed:
            if kind:
                classes.setdefault(tag, kind)
        found[cell] = [tag for tag in dict(listed) if tag in classes]
        for tag in found[cell]:
            lengths[tag] += words
    widest = {}
    for cell, tags in found.items():
        if entities := [tag for tag in tags if classes[tag] not in _NOT_ENTITIES]:
            # Tags nest, and the widest names the thing: "$5 million" is MONEY, not a CARDINAL.
            widest[cell] = max(entities, key=lambda tag: (lengths[tag], classes[tag] != "CARDINAL"))
    kinds = {cell: classes[tag] for cell, tag in widest.items()}
    return [
        cells.replace_strict(by_cell, default=None, return_dtype=pl.String).alias(name)
        for name, by_cell in (("entity", kinds), ("entity_id", widest))
    ]


def _entity_classes(request: Request) -> dict[str, str]:
    """The class of each tag, from the file beside this one or in Earnings-21's place for it."""
    folder = request.path.absolute().parent
    for place in (folder, folder / "wer_tags", folder.parent / "wer_tags"):
        if (path := place / f"{request.stem}.wer_tag.json").is_file():
            try:
                tags = json_rows.parse(read_text(path))[0][1]
                return {tag: str(entry["entity_type"]) for tag, entry in tags.items()}
            except (InputError, AttributeError, LookupError, TypeError):
                raise InputError(
                    f'{path} must be JSON that gives each tag an "entity_type". Mend or remove it.'
                ) from None
    return {}
