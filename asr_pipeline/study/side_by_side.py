"""Has other processes build some tables before their steps come up.

Nothing here decides a result. Each step still runs in its turn, and finds its tables current. If
the early attempt has failed, the step fails in the same way, and its error is the one that counts.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl

from asr_pipeline.config import Config
from asr_pipeline.derived.catalog import FIGURES
from asr_pipeline.derived.figure import Figure
from asr_pipeline.derived.speakers import SPEAKER_FIGURE
from asr_pipeline.helpers import Helpers
from asr_pipeline.scoring.batches import Batches
from asr_pipeline.store.tables.clips import CLIPS
from asr_pipeline.study import build, deciding
from asr_pipeline.study.progress import once_slow
from asr_pipeline.study.study import Study

# Work is weighed in bytes of text to score, of which a million take about a second.
_ANY_DATASET = 300_000
_WORTH_A_PROCESS = 1_500_000
# A larger dataset is built sooner by sharing out its clips among all the cores.
_MOST_FOR_ONE_CORE = 4_000_000


def _weights(study: Study, datasets: Sequence[str]) -> dict[str, int]:
    def weight(dataset: str) -> int:
        size = pl.col("reference").str.len_bytes().cast(pl.Int64).sum()
        said: int = study.scan(dataset, CLIPS).select(size).collect().item()
        return _ANY_DATASET + said * len(study.config.engines_of(dataset))

    return {dataset: weight(dataset) for dataset in datasets}


def expect_work(study: Study) -> None:
    """Starts a helper process now if the datasets are large enough to have work for it."""
    known = [d for d in study.config.datasets if study.has_read(d) or d in study.ingested()]
    if sum(_weights(study, known).values()) >= _WORTH_A_PROCESS:
        with study.helpers() as helpers:
            helpers.expect(_attempt)


class HeadStart:
    """Sets the helpers to work on the figures of datasets whose records have been selected.

    A helper takes the whole of a small dataset. Of a large one it takes the figure on speakers,
    which is the one slow figure that does not share out its clips.
    """

    def __init__(self, study: Study, helpers: Helpers, datasets: Sequence[str]) -> None:
        stale = [d for d in datasets if not all(build.is_built(f, study, d) for f in FIGURES)]
        weights = _weights(study, stale)
        processes = min(helpers.count, sum(weights.values()) // _WORTH_A_PROCESS)
        in_order = sorted(weights, key=lambda d: -weights[d]) if processes else []
        small = [d for d in in_order if weights[d] <= _MOST_FOR_ONE_CORE and len(in_order) > 1]
        self._study, self._large = study, [d for d in in_order if d not in small]
        work = [*((_speakers, d) for d in self._large), *((_figures, d) for d in small)]
        self._jobs = [partial(_attempt, what, _Portable(study), d) for what, d in work]
        self._results = helpers.start(self._jobs, processes)

    def finish(self) -> None:
        """Takes this process's share of the work, and waits for the rest."""
        here, done = _Portable(self._study), itertools.count(1)
        for dataset in self._large:
            _attempt(partial(_figures, but=SPEAKER_FIGURE), here, dataset)
        with once_slow(self._study.report, "figures") as progress:
            results = self._results(lambda _: progress("datasets", next(done), len(self._jobs)))
        for dataset, early in zip(self._large, results, strict=False):
            _attempt(partial(build.build, SPEAKER_FIGURE, early=early), here, dataset)


@contextlib.contextmanager
def deciding_meanwhile(study: Study) -> Iterator[None]:
    """While the block runs, a helper that is idle writes the decision and the views."""
    with study.helpers() as helpers:
        finish = helpers.start([partial(_attempt, _decision_and_views, _Portable(study))])
        yield
        finish(None)


class _Portable:
    """The study in this process, and one that is opened from the same config in another."""

    def __init__(self, study: Study) -> None:
        self.study = study

    def __reduce__(self) -> Any:
        return _reopened, (self.study.config,)


def _reopened(config: Config) -> _Portable:
    return _Portable(Study(config))


def _attempt(work: Callable[..., Any], portable: _Portable, *dataset: str) -> Any:
    with contextlib.suppress(Exception, pl.exceptions.PanicException):
        return work(portable.study, *dataset)
    return None


def _figures(study: Study, dataset: str, but: Figure | None = None) -> None:
    has_parent = bool(study.config.datasets[dataset].parent)
    for figure in FIGURES:
        if figure is not but and not (figure.reads_parent and has_parent):
            build.build(figure, study, dataset)


def _speakers(study: Study, dataset: str) -> build.Computed | None:
    """It writes nothing, since the process that builds the other figures holds the lock."""
    if build.is_built(SPEAKER_FIGURE, study, dataset):
        return None
    return build.compute(SPEAKER_FIGURE, study, dataset, Batches())


def _decision_and_views(study: Study) -> None:
    deciding.decide(study)
    deciding.summarize(study)
    build.publish(study)
