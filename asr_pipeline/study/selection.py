"""Picks, from everything ever recorded, the rows that today's config and clips call for.

Figures read nothing else. That is why a removed engine, a changed setting, edited audio or a
smaller sample can never leave an old row in one.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl

from asr_pipeline.runner.rates import price_of
from asr_pipeline.store import rows
from asr_pipeline.store.files import read_json
from asr_pipeline.store.results import scan_files, version_of
from asr_pipeline.store.schema import Table
from asr_pipeline.store.tables.clips import CLIPS, SAMPLES
from asr_pipeline.store.tables.records import (
    ATTEMPTS,
    FILLER_STREAMS,
    OTHER_TRANSCRIPTS,
    RECORDED_ATTEMPTS,
    RECORDED_TRANSCRIPTS,
    SELECTED_TABLES,
    SETUPS,
    STOPS,
    STORED_TIMINGS,
    TRANSCRIPTS,
)
from asr_pipeline.store.tables.timing import CHARGES
from asr_pipeline.study.charges import charged_fillers, charges
from asr_pipeline.study.defaults import counts_fillers, drops_fillers
from asr_pipeline.study.importing import stop_of
from asr_pipeline.study.measurements import in_use
from asr_pipeline.study.plan import ModePlan
from asr_pipeline.study.progress import once_slow
from asr_pipeline.study.recipe import Recipe
from asr_pipeline.study.renaming import take_over
from asr_pipeline.study.stops import Stopped
from asr_pipeline.study.stored import stored_outputs
from asr_pipeline.study.study import Study
from asr_pipeline.values import MODES, Mode
from asr_pipeline.variants import section_of, swept_values

_SCORING_ONLY = {"normalizer", "terms", "synthetic"}
_ORDER = ("engine", "mode", "clip_id", "measurement_id", "piece", "started_at")

Parts = Iterator[tuple[Table, pl.DataFrame]]


def _recipe(study: Study, dataset: str) -> Recipe:
    config, results = study.config, study.results
    engines = {}
    for name in config.engines_of(dataset):
        if config.is_live(name):
            study.recover(dataset, name)
            # A user's own engine has its defaults and prices outside `code_version`.
            engine = config.live_engine(name)
            offers = [
                (engine.keyed_model(m), engine.options(m), engine.capabilities(m)) for m in MODES
            ]
            fillers = drops_fillers(engine) and counts_fillers(config, dataset)
            held: object = (study.records(dataset, name).version(), offers, fillers)
        else:
            paths = (results.stored_path(dataset, name, TRANSCRIPTS, mode) for mode in MODES)
            held = list(map(version_of, paths))
        stops = read_json(study.stops(dataset, name).path)
        engines[name] = (config.engines[name].model_dump(), held, stops)
    # A stored engine's transcripts have been matched to the clips already.
    has_live = any(map(config.is_live, engines))
    tables = [results.version(dataset, table) for table in (CLIPS, SAMPLES) if has_live]
    # The plans read these settings from the study's own config, where no recipe sees it.
    planned = config.datasets[dataset].model_dump(exclude_unset=True, exclude=_SCORING_ONLY)
    return Recipe(config, __name__, tables, planned, engines)


def is_selected(study: Study, dataset: str) -> bool:
    recipe = _recipe(study, dataset)
    return all(recipe.made(study.results.version(dataset, table)) for table in SELECTED_TABLES)


def select(study: Study, dataset: str) -> None:
    """A table whose rows come out as before keeps its content version, which spares its readers."""
    config, results = study.config, study.results
    for name in filter(config.is_live, config.engines_of(dataset)):
        study.recover(dataset, name)
        study.records(dataset, name).verify()
        if not study.records(dataset, name).folder.exists():
            take_over(study, dataset, name, study.plans(dataset, name))
    with study.dataset_lock(dataset), once_slow(study.report, f"{dataset} / transcripts"):
        if is_selected(study, dataset):
            return
        # Taken first: if an engine adds a part meanwhile, the next run must see a difference.
        recipe = _recipe(study, dataset)
        parts: dict[Table, list[pl.DataFrame]] = defaultdict(list)
        for name in config.engines_of(dataset):
            live = config.is_live(name)
            found = _live(study, dataset, name, recipe) if live else _stored(study, dataset, name)
            for table, frame in found:
                parts[table].append(table.conform(frame.with_columns(_named(dataset))))
        for table in SELECTED_TABLES:
            frame = pl.concat([table.empty(), *parts.pop(table, [])])
            ordered = rows.sort(frame, [column for column in _ORDER if column in frame.columns])
            held = results.version(dataset, table)
            same = held and _has_rows(results.scan(dataset, table), ordered)
            results.write(dataset, table, ordered, recipe.version(held if same else None))


def _has_rows(held: pl.LazyFrame, wanted: pl.DataFrame) -> bool:
    """Counting the rows reads none of them."""
    return held.select(pl.len()).collect().item() == wanted.height and held.collect().equals(wanted)


def _named(dataset: str) -> pl.Expr:
    return pl.repeat(dataset, pl.len(), dtype=pl.String).alias("dataset")


def _stop(name: str, mode: Mode, stop: Stopped | None) -> pl.DataFrame:
    row = stop and {"engine": name, "mode": mode, "kind": stop.kind, "reason": stop.reason}
    return STOPS.from_rows([row] if row else [])


def _live(study: Study, dataset: str, name: str, recipe: Recipe) -> Parts:
    plans, records = study.plans(dataset, name), study.records(dataset, name)
    sample = study.results.scan(dataset, SAMPLES)
    measurement_id = in_use(records, plans, sample, recipe.config.scoring.min_coverage)
    used = pl.col("measurement_id") == (measurement_id or "")
    for plan in plans:
        clips = plan.clips.lazy().select("key", "clip_id")
        recorded = records.scan(RECORDED_TRANSCRIPTS).drop("clip_id", "raw")
        found = recorded.join(clips, on="key").unique(["measurement_id", "clip_id"]).collect()
        found = found.with_columns(engine=pl.lit(name))
        yield TRANSCRIPTS, found.filter(used).with_columns(turns=None)
        yield OTHER_TRANSCRIPTS, found.filter(~used)
        attempts = records.scan(RECORDED_ATTEMPTS).filter(used).drop("clip_id")
        tries = attempts.join(clips, on="key").collect()
        yield ATTEMPTS, tries
        if plan.engine.settings.holds_load:
            yield FILLER_STREAMS, charged_fillers(plan, attempts)
        yield CHARGES, charges(plan, tries).with_columns(engine=pl.lit(name))
        yield STOPS, _stop(name, plan.mode, study.stops(dataset, name).of(plan.mode, plan.version))
        setup = _setup_of(plan) | {"engine": name, "measurement_id": measurement_id}
        setup["variant_of"] = section_of(name) if swept_values(name) else None
        yield SETUPS, SETUPS.from_rows([setup | _provenance(found.filter(used))])


def _setup_of(plan: ModePlan) -> dict[str, Any]:
    settings, task = plan.engine.settings, plan.default_task
    usd, read_on = price_of(settings, plan.mode, plan.capabilities.price)
    options = json.dumps(task.options)
    cut_clips, with_speakers = plan.cut_clips()
    return {
        "mode": plan.mode,
        "kind": settings.kind,
        "language": task.language,
        "options": options,
        "keyterms": list(task.keyterms),
        "max_keyterms": plan.capabilities.max_keyterms,
        "ignored": plan.ignored,
        # Matched at any depth, since vendors nest their options.
        "tuned": sorted(name for name in plan.engine.timing_options if f'"{name}":' in options),
        "tail_silence_s": plan.tail_silence_s,
        "chunk_ms": task.chunk_ms if plan.mode == "streaming" else None,
        "wire": f"{task.encoding}-{task.sample_rate}",
        "cut_clips": cut_clips,
        "speaker_matching": settings.speaker_matching if with_speakers else None,
        "usd_per_audio_hour": usd,
        "price_date": read_on,
        "usd_per_compute_hour": settings.usd_per_compute_hour,
    }


def _stored(study: Study, dataset: str, name: str) -> Parts:
    for output in stored_outputs(study.config, dataset, name):
        paths = study.imported_paths(output).items()
        frames = {table: scan_files(table, [path]).collect() for table, path in paths}
        yield STOPS, _stop(name, output.mode, stop_of(study, output))
        transcripts = frames[TRANSCRIPTS].drop_nulls("clip_id")
        yield TRANSCRIPTS, transcripts
        yield STORED_TIMINGS, frames[STORED_TIMINGS]
        setup = {
            "engine": name,
            "mode": output.mode,
            "kind": "stored",
            "keyterms": [],
            "max_keyterms": 0,
            "ignored": [],
            "tuned": [],
            "usd_per_audio_hour": price_of(output.settings, output.mode)[0],
            "unmatched_ids": frames[TRANSCRIPTS].height - transcripts.height,
        }
        yield SETUPS, SETUPS.from_rows([setup | _provenance(transcripts)])


def _provenance(transcripts: pl.DataFrame) -> dict[str, Any]:
    return {
        "models": transcripts["model"].drop_nulls().unique().sort().to_list(),
        "first_date": transcripts["created"].min(),
        "last_date": transcripts["created"].max(),
    }
