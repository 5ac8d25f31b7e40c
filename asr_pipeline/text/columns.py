"""Rewriting a whole column of texts, with Python called only where a pattern matches."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import polars as pl

Transform = Callable[[pl.Series], pl.Series]

# Put around matches. Callers keep this control character out of their texts.
CUT = "\x1f"
# With less, compiling the patterns once more costs what the thread saves.
_BYTES_PER_THREAD = 400_000


def in_python(function: Callable[[str], str]) -> Transform:
    return lambda texts: pl.Series([function(text) for text in texts.to_list()], dtype=pl.String)


def once_each(texts: pl.Series, transform: Transform) -> pl.Series:
    """Transforms each distinct text once."""
    distinct = texts.drop_nulls().unique()
    if distinct.is_empty():
        return texts
    places = texts.replace_strict(
        distinct, pl.int_range(len(distinct), dtype=pl.UInt32, eager=True)
    )
    return transform(distinct).gather(places).alias(texts.name)


def across_cores(texts: pl.Series, transform: Transform) -> pl.Series:
    """Polars matches a column on one core, but lets other threads run meanwhile."""
    threads = min(pl.thread_pool_size(), int(texts.estimated_size()) // _BYTES_PER_THREAD)
    if threads < 2:
        return transform(texts)
    rows = -(-len(texts) // threads)
    with ThreadPoolExecutor(threads) as pool:
        parts = (texts.slice(start, rows) for start in range(0, len(texts), rows))
        return pl.concat(pool.map(transform, parts), rechunk=True)


def where(texts: pl.Series, chosen: pl.Series | str, transform: Transform) -> pl.Series:
    """Transforms the rows that a mask picks or a pattern is found in, and keeps the rest."""
    rows = (texts.str.contains(chosen) if isinstance(chosen, str) else chosen).arg_true()
    if rows.is_empty():
        return texts
    return texts.clone().scatter(rows, transform(texts.gather(rows)))


def cut_at(texts: pl.Series, pattern: str) -> pl.Series:
    """Texts in which, once split at CUT, every second piece is a match."""
    return texts.str.replace_all(pattern, f"{CUT}${{0}}{CUT}")


def mend_matches(texts: pl.Series, pattern: str, mend: Callable[[str], str]) -> pl.Series:
    """`mend` gets each text that has a match, as `cut_at` leaves it."""
    cut = cut_at(texts, pattern)
    return where(cut, cut.str.len_bytes() != texts.str.len_bytes(), in_python(mend))


def rewrite(texts: pl.Series, pattern: str, function: Callable[[str], str]) -> pl.Series:
    """Like `re.sub` with a function, which is called once for each distinct match."""
    known: dict[str, str] = {}

    def mend(text: str) -> str:
        pieces = text.split(CUT)
        for index in range(1, len(pieces), 2):
            match = pieces[index]
            if match not in known:
                known[match] = function(match)
            pieces[index] = known[match]
        return "".join(pieces)

    return mend_matches(texts, pattern, mend)


def single_spaced(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars(" ")
