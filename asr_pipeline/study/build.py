"""Computes the figures and the page, each only when what it is made from has changed."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import polars as pl

from asr_pipeline import report
from asr_pipeline.derived.figure import Figure, Inputs
from asr_pipeline.scoring.batches import Batches
from asr_pipeline.store.catalogue import refresh_catalogue
from asr_pipeline.store.files import read_json, remove_drafts_of, remove_unfinished, write_json
from asr_pipeline.store.schema import Table
from asr_pipeline.study.progress import once_slow
from asr_pipeline.study.reading import unread
from asr_pipeline.study.recipe import Recipe, content_of
from asr_pipeline.study.remembered import RememberedBatches
from asr_pipeline.study.study import Study
from asr_pipeline.study.views import VIEWS

Computed = tuple[list[pl.DataFrame], str]
"""A figure's tables, and their version."""


def _inputs(
    study: Study, dataset: str, reads: Collection[Table], recipe: Recipe, batches: Batches
) -> Inputs:
    def scan(table: Table) -> pl.LazyFrame:
        if table not in reads:
            raise LookupError(f"{table.name} is read without being declared")
        return study.results.scan(dataset, table)

    return Inputs(scan, recipe.config.datasets[dataset], recipe.config.scoring, batches)


def contents(study: Study, dataset: str, tables: Collection[Table]) -> list[str | None]:
    return [content_of(study.results.version(dataset, table)) for table in tables]


def _recipe(figure: Figure, study: Study, dataset: str) -> Recipe:
    module = getattr(figure.compute, "func", figure.compute).__module__
    read = [
        contents(study, name, figure.reads) for name in (dataset, *_parent(figure, study, dataset))
    ]
    return Recipe(study.config, module, *read)


def _parent(figure: Figure, study: Study, dataset: str) -> list[str]:
    return study.config.ancestors_of(dataset)[:1] if figure.reads_parent else []


def is_built(figure: Figure, study: Study, *datasets: str) -> bool:
    """Whether the figure is current for these datasets, by default all that have been read."""
    for dataset in datasets or study.ingested():
        held = {study.results.version(dataset, table) for table in figure.tables}
        if len(held) > 1 or not _recipe(figure, study, dataset).made(held.pop()):
            return False
    return True


def build(figure: Figure, study: Study, *datasets: str, early: Computed | None = None) -> None:
    """A result that was computed `early` is used if nothing has changed since."""
    for dataset in datasets or study.ingested():
        with study.dataset_lock(dataset):
            if is_built(figure, study, dataset):
                continue
            remove_unfinished(study.results.folder / dataset)
            usable = early if early and _recipe(figure, study, dataset).made(early[1]) else None
            frames, version = usable or _remembering(figure, study, dataset)
            for table, frame in zip(figure.tables, frames, strict=True):
                study.results.write(dataset, table, frame, version)


def _remembering(figure: Figure, study: Study, dataset: str) -> Computed:
    name, folder = figure.tables[0].name, study.results.remembered_folder(dataset)
    with study.helpers() as helpers, once_slow(study.report, f"{dataset} / {name}") as progress:
        batches = RememberedBatches(folder, name, helpers, progress)
        computed = compute(figure, study, dataset, batches)
    batches.forget_unused()
    return computed


def compute(figure: Figure, study: Study, dataset: str, batches: Batches) -> Computed:
    recipe = _recipe(figure, study, dataset)
    inputs = _inputs(study, dataset, figure.reads, recipe, batches)
    for parent in _parent(figure, study, dataset):
        inputs = replace(inputs, parent=_inputs(study, parent, figure.reads, recipe, Batches()))
    return figure.frames(inputs), recipe.version()


def report_path(study: Study) -> Path:
    return study.config.data_folder / "report.html"


def catalogue_path(study: Study) -> Path:
    return study.config.data_folder / "results.duckdb"


def _report_recipe(study: Study) -> Recipe:
    tables = [(name, contents(study, name, report.READS)) for name in study.ingested()]
    return Recipe(study.config, "asr_pipeline.report.page", tables, unread(study))


def report_version(study: Study) -> str | None:
    stamp = read_json(study.results.report_stamp) if report_path(study).exists() else {}
    return stamp.get("version")


def is_reported(study: Study) -> bool:
    return _report_recipe(study).made(report_version(study))


def write_report(study: Study) -> None:
    with study.results.lock("report"):
        if is_reported(study):
            return
        recipe = _report_recipe(study)
        study.results.report_stamp.unlink(missing_ok=True)
        remove_drafts_of(report_path(study))
        with study.helpers() as helpers, once_slow(study.report, "report") as progress:
            studies = {}
            for name in study.ingested():
                folder = study.results.remembered_folder(name)
                batches = RememberedBatches(folder, None, helpers, progress)
                studies[name] = _inputs(study, name, report.READS, recipe, batches)
            report.write_report(report_path(study), studies, recipe.config.report, unread(study))
        write_json(study.results.report_stamp, {"version": recipe.version()})


def publish(study: Study) -> str | None:
    """Makes the views show the config's datasets and no others. Returns any warning."""
    for dataset in set(study.results.datasets()) - set(study.config.datasets):
        study.results.forget_derived(dataset)
    return refresh_catalogue(study.results, VIEWS, catalogue_path(study))
