"""Notices that an engine has got worse, for `run` and the summary, even without a baseline.

The records can't show it where a stored engine's files were replaced, or a model was changed. So
each engine's last good counts are kept, and stay until it recovers or the user accepts the change.
"""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from asr_pipeline.derived.figure import Inputs
from asr_pipeline.errors import InputError
from asr_pipeline.gate.baseline import (
    Baseline,
    DatasetCounts,
    Measured,
    is_baseline,
    read_baseline,
    write_baseline,
)
from asr_pipeline.gate.comparison import (
    ALL_DATASETS,
    DEFAULT_MARGIN,
    UNPROVEN,
    WORSE,
    Change,
    compare,
)
from asr_pipeline.gate.markdown import describe
from asr_pipeline.report.verdicts import far_less_accurate
from asr_pipeline.report.wording import percent
from asr_pipeline.store.tables.comparisons import DRIFT
from asr_pipeline.study.study import Study

BASELINE_FILE = "baseline.json"
# More clips would slow every run down, and show no regression that matters.
_MOST_KEPT = 3000

_Key = tuple[str, str, str]


def default_baseline(study: Study) -> Path | None:
    path = study.config.path.parent / BASELINE_FILE
    return path if is_baseline(path) else None


def _kept_path(study: Study, dataset: str, engine: str, mode: str) -> Path:
    return study.results.cache_folder(dataset) / "last_good" / f"{engine}.{mode}.json"


def _by_engine(datasets: Mapping[str, DatasetCounts]) -> dict[_Key, DatasetCounts]:
    return {
        (name, each.engine, each.mode): counts.model_copy(update={"engines": [each]})
        for name, counts in datasets.items()
        for each in counts.engines
    }


def _saved(path: Path | None) -> dict[_Key, DatasetCounts]:
    """A damaged file is for `gate` to complain of, and must not fail a run."""
    with contextlib.suppress(InputError):
        return _by_engine(read_baseline(path).datasets) if path else {}
    return {}


def _keep(study: Study, key: _Key, counts: DatasetCounts) -> None:
    write_baseline(_kept_path(study, *key), Baseline(datasets={key[0]: counts}))


def accept(study: Study, baseline: Baseline) -> None:
    """Makes these counts the ones that later runs are held to."""
    with study.results.lock("decision"):
        for key, counts in _by_engine(baseline.datasets).items():
            _keep(study, key, counts)
        study.results.summary_stamp.unlink(missing_ok=True)


def regressions(study: Study, studies: Mapping[str, Inputs]) -> list[str]:
    """Returns a sentence on each regression, and keeps the counts of the engines that have none."""
    today = {name: Measured(inputs) for name, inputs in studies.items()}
    now = _by_engine({name: each.counts(_MOST_KEPT) for name, each in today.items()})
    now = {
        key: counts for key, counts in now.items() if counts.engines[0].complete and counts.clips
    }
    kept = {key: c for key in now if (c := _saved(_kept_path(study, *key)).get(key))}
    committed = {key: c for key, c in _saved(default_baseline(study)).items() if key in now}
    before = [(key[0], counts) for key, counts in (kept | committed).items()]
    worse = {
        (change.dataset, change.engine, change.mode): describe(change)
        for change in compare(before, today, DEFAULT_MARGIN).changes
        if change.verdict == WORSE or _looks_far_worse(change)
    }
    named = {key for key in now if key in worse or (ALL_DATASETS, *key[1:]) in worse}
    for key, counts in now.items():
        if key not in named and counts != kept.get(key):
            _keep(study, key, counts)
    drifted = (said for key, said in _drifted(studies) if key not in {*named, *committed})
    return [*worse.values(), *drifted]


def _looks_far_worse(change: Change) -> bool:
    """A rise that too few clips leave unproven passes the gate, but a large one deserves a word."""
    before, now = change.rates
    if change.verdict != UNPROVEN or before is None or now is None:
        return False
    return far_less_accurate(now, before)


def _drifted(studies: Mapping[str, Inputs]) -> Iterator[tuple[_Key, str]]:
    """The regressions of `drift`, each against the measurement that was furthest ahead."""
    for name, inputs in studies.items():
        rows = inputs.read(DRIFT).filter(
            "regression", "headline", pl.col("change") > DEFAULT_MARGIN
        )
        worst = rows.sort("engine", "mode", "change").unique(
            ["engine", "mode"], keep="last", maintain_order=True
        )
        for row in worst.iter_rows(named=True):
            said = (
                f"{row['engine']} ({row['mode']}) got worse on {name}: its word error rate went "
                f"from {percent(row['earlier_wer'], 1)} in an earlier measurement to "
                f"{percent(row['wer'], 1)}."
            )
            yield (name, row["engine"], row["mode"]), said
