"""Keeps a recording's words as columns, since an object for each of millions of words is slow."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, groupby
from typing import Any, overload

import polars as pl

from asr_pipeline.values import Word

WORD_COLUMNS = pl.Schema(
    dict.fromkeys(Word._fields, pl.String)
    | {"start_s": pl.Float64, "end_s": pl.Float64, "channel": pl.Int64}
)


class WordTable(Sequence[Word]):
    """Acts as a tuple of words, and makes that tuple only if a caller asks for a word.

    `columns` has the `text` and any other fields of `Word`.

    >>> words = WordTable(pl.DataFrame({"text": ["Good", "day"], "speaker": "A"}))
    >>> words == (Word("Good", speaker="A"), Word("day", speaker="A"))
    True
    """

    def __init__(self, columns: pl.DataFrame) -> None:
        self.columns = columns

    @cached_property
    def _words(self) -> tuple[Word, ...]:
        return tuple(map(Word._make, flattened([self], WORD_COLUMNS).drop("row").iter_rows()))

    def __len__(self) -> int:
        return self.columns.height

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Word]: ...
    def __getitem__(self, index: int | slice) -> Word | Sequence[Word]:
        return self._words[index]

    def __iter__(self) -> Iterator[Word]:
        return iter(self._words)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | WordTable) and self._words == tuple(other)

    def __hash__(self) -> int:
        return hash(self._words)

    def __repr__(self) -> str:
        return repr(self._words)


def flattened(
    lists: Sequence[Sequence[tuple[Any, ...]]], schema: Mapping[str, Any], *wanted: str
) -> pl.DataFrame:
    """One row for each item of these lists, with the number of its list as `row`.

    `schema` describes the items' fields in order. All of them are columns unless some are `wanted`.
    """
    kept = {name: schema[name] for name in wanted or schema}
    places = {name: list(schema).index(name) for name in kept}
    frames = [pl.DataFrame(schema=kept)]
    for _, run in groupby(filter(None, lists), type):
        alike = list(run)
        if tables := [one.columns for one in alike if isinstance(one, WordTable)]:
            frames += [table[[name for name in kept if name in table]] for table in tables]
        else:
            items = list(chain.from_iterable(alike))
            cells = {name: [item[at] for item in items] for name, at in places.items()}
            frames.append(pl.DataFrame(cells, kept, strict=False))
    lengths = pl.Series([len(one) for one in lists], dtype=pl.UInt32)
    rows = pl.int_range(len(lists), dtype=pl.UInt32, eager=True).repeat_by(lengths)
    return pl.concat(frames, how="diagonal").with_columns(row=rows.explode(empty_as_null=False))
