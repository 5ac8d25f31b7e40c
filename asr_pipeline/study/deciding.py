"""Builds the view `decision` and the summary, each only when what it is made from has changed."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from asr_pipeline.decision import scope
from asr_pipeline.decision.choice import Decision
from asr_pipeline.decision.page import write_summary
from asr_pipeline.decision.rows import decision_tables
from asr_pipeline.derived.figure import Inputs
from asr_pipeline.gate import baseline
from asr_pipeline.store.files import read_json, remove_drafts_of, write_json
from asr_pipeline.store.results import WHOLE_STUDY
from asr_pipeline.store.schema import Table
from asr_pipeline.store.tables.decision import DECISION_TABLES
from asr_pipeline.study.build import contents
from asr_pipeline.study.reading import unread
from asr_pipeline.study.recipe import Recipe
from asr_pipeline.study.regressions import default_baseline, regressions
from asr_pipeline.study.study import Study
from asr_pipeline.study.versions import files_version

SUMMARY_READS = tuple(dict.fromkeys([*scope.READS, *baseline.READS]))


def inputs_of(
    study: Study, reads: Collection[Table], recipe: Recipe | None = None
) -> dict[str, Inputs]:
    """Every dataset that has been read. With a recipe, the settings that are used enter it."""
    config = recipe.config if recipe else study.config

    def of(dataset: str) -> Inputs:
        def scan(table: Table) -> pl.LazyFrame:
            if table not in reads:
                raise LookupError(f"{table.name} is read without being declared")
            return study.results.scan(dataset, table)

        parent = next(map(of, study.config.ancestors_of(dataset)), None)
        return Inputs(scan, config.datasets[dataset], config.scoring, parent=parent)

    return {dataset: of(dataset) for dataset in study.ingested()}


def _recipe(study: Study, module: str, reads: Collection[Table], *more: object) -> Recipe:
    tables = [(name, contents(study, name, reads)) for name in study.ingested()]
    return Recipe(study.config, module, tables, study.config.decision.model_dump(), *more)


def _decision_recipe(study: Study) -> Recipe:
    return _recipe(study, decision_tables.__module__, scope.READS)


def is_decided(study: Study) -> bool:
    held = {study.results.version(WHOLE_STUDY, table) for table in DECISION_TABLES}
    return len(held) == 1 and _decision_recipe(study).made(held.pop())


def decide(study: Study) -> None:
    with study.results.lock("decision"):
        if is_decided(study):
            return
        recipe = _decision_recipe(study)
        every = scope.without_speech(inputs_of(study, scope.READS, recipe))
        frames = decision_tables(Decision(every, study.config.decision))
        for table, frame in zip(DECISION_TABLES, frames, strict=True):
            study.results.write(WHOLE_STUDY, table, frame, recipe.version())


def summary_path(study: Study) -> Path:
    return study.config.data_folder / "summary.html"


def _summary_recipe(study: Study) -> Recipe:
    saved = default_baseline(study)
    more = list(unread(study)), saved and files_version([saved])
    return _recipe(study, __name__, SUMMARY_READS, *more)


def summary_version(study: Study) -> str | None:
    stamp = read_json(study.results.summary_stamp) if summary_path(study).exists() else {}
    return stamp.get("version")


def summary_sentences(study: Study) -> list[str]:
    """The sentences with which the page opens, as they were when it was written."""
    return list(read_json(study.results.summary_stamp).get("sentences", ()))


def is_summarized(study: Study) -> bool:
    return _summary_recipe(study).made(summary_version(study))


def summarize(study: Study) -> None:
    with study.results.lock("decision"):
        if is_summarized(study):
            return
        recipe = _summary_recipe(study)
        study.results.summary_stamp.unlink(missing_ok=True)
        remove_drafts_of(summary_path(study))
        studies = inputs_of(study, SUMMARY_READS, recipe)
        sentences = write_summary(
            summary_path(study),
            recipe.config.report.title,
            scope.without_speech(studies),
            study.config.decision,
            list(unread(study)),
            regressions(study, studies),
        )
        stamp = {"version": recipe.version(), "sentences": sentences}
        write_json(study.results.summary_stamp, stamp)


def forget_decision(study: Study) -> None:
    """Deletes the pick and the page, which have figures of every dataset."""
    tables = (study.results.path(WHOLE_STUDY, table) for table in DECISION_TABLES)
    for path in (summary_path(study), study.results.summary_stamp, *tables):
        path.unlink(missing_ok=True)
