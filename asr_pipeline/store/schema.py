"""How a table is declared. Parquet, the views' comments, Dagster and the docs all read this."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from asr_pipeline.tables.word_table import flattened


class Column(NamedTuple):
    name: str
    dtype: pl.DataType | type[pl.DataType]
    comment: str
    # True for what was said or written: it is kept out of Dagster and of a report without text.
    confidential: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    description: str
    columns: tuple[Column, ...]
    # True where a manifest's further columns follow the declared ones, as text.
    extensible: bool = False

    @cached_property
    def schema(self) -> pl.Schema:
        return pl.Schema({column.name: column.dtype for column in self.columns})

    def empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema)

    def from_rows(self, rows: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
        """A missing key becomes null."""
        return pl.from_dicts(list(rows), schema=self.schema)

    def further_columns(self, names: Iterable[str]) -> list[str]:
        declared = self.schema
        return [name for name in names if self.extensible and name not in declared]

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The declared columns, in order and type. A missing one is an error."""
        if frame.schema == self.schema:
            return frame
        declared = [
            pl.col(column.name).cast(column.dtype, strict=column.dtype != FILE_WORDS_DTYPE)
            for column in self.columns
        ]
        return frame.select(*declared, *map(frame.get_column, self.further_columns(frame.columns)))


def lists_of(rows: Sequence[Sequence[tuple[Any, ...]]], dtype: pl.DataType) -> pl.Series:
    """Lists of structs, null where empty. Built flat, as Polars is slow on nested objects."""
    assert isinstance(dtype, pl.List)
    assert isinstance(dtype.inner, pl.Struct)
    fields = dtype.inner.to_schema()
    items = flattened(rows, fields).group_by("row").agg(item=pl.struct(*fields))
    every = pl.DataFrame({"row": pl.int_range(len(rows), dtype=pl.UInt32, eager=True)})
    return every.join(items, "row", "left", maintain_order="left")["item"]


DATASET = Column("dataset", pl.String, "The dataset's name in benchmark.toml.")
ENGINE = Column("engine", pl.String, "The engine's name in benchmark.toml.")
MODE = Column("mode", pl.String, "streaming or batch.")
CLIP_ID = Column("clip_id", pl.String, "The clip's id within its dataset.")
NORMALIZER = Column("normalizer", pl.String, "The normalizer applied to both sides.")
RESTS_ON = Column(
    "rests_on", pl.String, "Which clips it counts, if some of the sample have no reference."
)

_WORD = {
    "text": pl.String,
    "start_s": pl.Float64,
    "end_s": pl.Float64,
    "speaker": pl.String,
    "entity": pl.String,
    "entity_id": pl.String,
}
WORDS_DTYPE = pl.List(pl.Struct(_WORD))
TURNS_DTYPE = pl.List(pl.Struct({name: _WORD[name] for name in ("speaker", "start_s", "end_s")}))
# Users' files can also give channels and alternatives, which no live engine's record has.
FILE_WORDS_DTYPE = pl.List(pl.Struct(_WORD | {"channel": pl.Int64, "choices": pl.String}))
