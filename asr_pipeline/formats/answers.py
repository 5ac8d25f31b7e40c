"""The file in which `review` keeps a person's answers, one JSON object to a line.

    {"checked_by": "ann", "when": "2027-01-04T15:00:00+00:00", "id": "call-7", "text": "Hello."}

Lines are only ever added. An item's last answer counts, unless a later line undoes it.
"""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, get_args

from asr_pipeline.errors import InputError
from asr_pipeline.formats.reading import UNTRANSCRIBED, LeftOut, TranscriptFile, numbered_lines
from asr_pipeline.values import Transcript

FORMAT = "checked"
Mark = Literal["unintelligible", "no_speech", "skipped"]
_OPENING = re.compile(r'\s*\{[^\n]*"checked_by"\s*:')
_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("checked_by", "when", "id", "text", "mark", "original", "muted"), (str,)),
    **dict.fromkeys(("start_s", "end_s", "clip_s", "spent_s"), (int, float)),
    **dict.fromkeys(("blind", "undo"), (bool,)),
}


class Answer(NamedTuple):
    """What a person made of a clip, or of its stretch from `start_s` to `end_s`.

    `clip_s` is the whole clip's length, and `original` the reference that the answer corrects.
    `muted` lists the seconds that were off the record when the person listened, as in "3.00-8.50".
    """

    clip_id: str
    who: str
    when: datetime
    text: str | None = None
    mark: Mark | None = None
    start_s: float | None = None
    end_s: float | None = None
    clip_s: float | None = None
    original: str | None = None
    blind: bool | None = None
    spent_s: float | None = None
    muted: str | None = None

    @property
    def item_id(self) -> str:
        return item_id(self.clip_id, self.start_s, self.end_s)

    def line(self, *, undo: bool = False) -> dict[str, Any]:
        """The answer as the file has it, or the line that takes it back."""
        fields = self._asdict()
        who, when, clip_id = (fields.pop(key) for key in ("who", "when", "clip_id"))
        if undo:
            fields = {"start_s": self.start_s, "end_s": self.end_s, "undo": True}
        opening = {"checked_by": who, "when": when.isoformat("T", "seconds"), "id": clip_id}
        return opening | {key: value for key, value in fields.items() if value is not None}


def item_id(clip_id: str, start_s: float | None, end_s: float | None) -> str:
    """A whole clip goes by its own id.

    >>> item_id("call-7", 12.5, 27.0)
    'call-7@12.50-27.00'
    """
    return clip_id if start_s is None else f"{clip_id}@{start_s:.2f}-{end_s:.2f}"


def json_lines(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and object. A last line that a crash cut short was never confirmed."""
    text = re.sub(r"\r\n?", "\n", text)
    unfinished = text.count("\n") + 1
    for number, line in numbered_lines(text):
        try:
            found = json.loads(line.strip("\0"))
        except (ValueError, RecursionError):
            if number == unfinished and not line.endswith("}"):
                return
            found = None
        if not isinstance(found, dict):
            raise InputError(f"line {number} is not a JSON object. Mend or remove it.")
        yield number, found


def read_answers(text: str) -> dict[str, Answer]:
    """The answers in force, by item id and oldest first."""
    history: dict[str, list[tuple[int, Answer]]] = {}
    for number, fields in json_lines(text):
        try:
            answer = _answer(fields)
        except ValueError as error:
            raise InputError(f"line {number}: {error}. Mend or remove it.") from None
        earlier = history.setdefault(answer.item_id, [])
        if fields.get("undo"):
            del earlier[-1:]
        else:
            earlier.append((number, answer))
    latest = sorted(answers[-1] for answers in history.values() if answers)
    return {answer.item_id: answer for _, answer in latest}


def _answer(given: dict[str, Any]) -> Answer:
    fields = {key: given[key] for key in _TYPES if given.get(key) is not None}
    for key in ("id", "checked_by", "when", *fields):
        if not isinstance(fields.get(key), _TYPES[key]):
            raise ValueError(f'"{key}" is missing or of the wrong type')
    if fields.get("mark") not in (None, *get_args(Mark)):
        raise ValueError(f'"mark" must be one of {", ".join(get_args(Mark))}')
    is_undo, has_text = fields.pop("undo", False), bool(fields.get("text", "").strip())
    if not is_undo and has_text == ("mark" in fields):
        raise ValueError('give either a "text" or a "mark"')
    if ("start_s" in fields) != ("end_s" in fields):
        raise ValueError('give both "start_s" and "end_s", or neither')
    try:
        when = datetime.fromisoformat(fields.pop("when")).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError('"when" must be a time such as 2027-01-04T15:00:00Z') from None
    return Answer(fields.pop("id"), fields.pop("checked_by"), when, **fields)


def said_in(answer: Answer) -> str | None:
    """The words, which are none in a clip without speech, and unknown under another mark."""
    return "" if answer.mark == "no_speech" else None if answer.mark else answer.text


def whole_references(answers: Iterable[Answer]) -> dict[str, str]:
    """The references of the clips that have been written down from start to end."""
    by_clip: dict[str, list[Answer]] = {}
    for answer in answers:
        if said_in(answer) is not None:
            by_clip.setdefault(answer.clip_id, []).append(answer)
    references = {}
    for clip_id, parts in by_clip.items():
        whole = [part for part in parts if part.start_s is None]
        parts.sort(key=lambda part: part.start_s or 0)
        starts = [*(part.start_s for part in parts), parts[-1].clip_s]
        if whole or starts == [0, *(part.end_s for part in parts)]:
            references[clip_id] = " ".join(filter(None, map(said_in, whole or parts)))
    return references


def recognizes(text: str) -> bool:
    return '"checked_by"' in text and bool(_OPENING.match(text))


def read(text: str) -> TranscriptFile:
    """The file as references. A clip that is answered only in part has none yet."""
    answers = read_answers(text).values()
    references = whole_references(answers)
    unfinished = sorted({answer.clip_id for answer in answers} - references.keys())
    return TranscriptFile(
        {clip_id: Transcript(said) for clip_id, said in references.items()},
        FORMAT,
        tuple(LeftOut(clip_id, 0, UNTRANSCRIBED, "") for clip_id in unfinished),
    )
