"""Takes a stored engine's files into the results, matched to the dataset's clips."""

from asr_pipeline.errors import InputError
from asr_pipeline.metrics.coverage import coverage_of
from asr_pipeline.store.files import digest
from asr_pipeline.store.results import scan_files, version_of, write_table
from asr_pipeline.store.tables.clips import CLIPS, SAMPLES
from asr_pipeline.store.tables.records import STORED_TIMINGS, TRANSCRIPTS
from asr_pipeline.study.outcome import Outcome
from asr_pipeline.study.stops import Stopped
from asr_pipeline.study.stored import StoredOutput, stored_outputs
from asr_pipeline.study.study import Study
from asr_pipeline.study.versions import code_version


def _outputs(study: Study, dataset: str, engine: str) -> list[StoredOutput]:
    return [] if study.config.is_live(engine) else stored_outputs(study.config, dataset, engine)


def _versions(study: Study, output: StoredOutput, *, usable: bool = True) -> list[str]:
    """Those of its transcripts and its timings.

    The files are checked against the references. The small table alone carries a mark of that, so
    that a corrected reference leaves the transcripts, and all that is made from them, as they are.
    """
    checked_against = digest(study.version(output.dataset, CLIPS), code_version(__name__))
    read = study.output_version(output)
    checked = f"{read}+{checked_against}"
    return [read, checked] if usable else [f"{checked}-unreadable"] * 2


def _is_current(study: Study, output: StoredOutput) -> bool:
    wanted = _versions(study, output, usable=not stop_of(study, output))
    return list(map(version_of, study.imported_paths(output).values())) == wanted


def is_imported(study: Study, dataset: str, engine: str) -> bool:
    return all(_is_current(study, output) for output in _outputs(study, dataset, engine))


def stop_of(study: Study, output: StoredOutput) -> Stopped | None:
    """Why the files could not be read when they were last taken in."""
    held = version_of(study.imported_paths(output)[TRANSCRIPTS]) or ""
    return study.stops(output.dataset, output.engine).of(output.mode, held)


def import_files(study: Study, dataset: str, engine: str) -> None:
    """Files that cannot be read leave the engine without transcripts, and hold up no other."""
    for output in _outputs(study, dataset, engine):
        if _is_current(study, output):
            continue
        # Taken first: if a file is edited meanwhile, the next run must see a difference.
        versions, unusable = (_versions(study, output, usable=usable) for usable in (True, False))
        try:
            frames, stop = study.read_output(output, keep=False), None
        except InputError:
            # The error may quote ids that are in no dataset, so it is for the terminal alone.
            reason = f"{output.path} cannot be used; `asr-pipeline check` says why"
            frames, versions = (TRANSCRIPTS.empty().lazy(), STORED_TIMINGS.empty().lazy()), unusable
            stop = Stopped(versions[0], "unreadable", reason)
        study.results.create()
        with study.dataset_lock(dataset):
            study.stops(dataset, engine).save({output.mode: stop})
            paths = study.imported_paths(output).items()
            for (table, path), frame, version in zip(paths, frames, versions, strict=True):
                if version_of(path) != version:
                    write_table(path, table, frame.collect(), version)


def stored_outcomes(study: Study, dataset: str, engine: str) -> list[Outcome]:
    outcomes = []
    for output in _outputs(study, dataset, engine):
        version = version_of(study.imported_paths(output)[TRANSCRIPTS])
        key = (output.name, version, stop_of(study, output), study.version(dataset, SAMPLES))
        if key not in study.stored_outcomes:
            study.stored_outcomes[key] = _outcome(study, output, *key[1:3])
        outcomes.append(study.stored_outcomes[key])
    return outcomes


def _outcome(
    study: Study, output: StoredOutput, version: str | None, stop: Stopped | None
) -> Outcome:
    sample = study.scan(output.dataset, SAMPLES).select("clip_id", "reference").collect()
    if version is None:
        return Outcome(output.mode, "", sample.height, 0, waiting=sample.height)
    path = study.imported_paths(output)[TRANSCRIPTS]
    rows = scan_files(TRANSCRIPTS, [path]).select("clip_id", "key", "model").collect()
    coverage = coverage_of(rows["clip_id"], sample)
    return Outcome(
        output.mode,
        version,
        sample.height,
        int(sample["clip_id"].is_in(rows["clip_id"].implode()).sum()),
        coverage.words,
        # What a stored engine lacks can't be fetched, so only the gate counts against it.
        failed=not coverage.passes(study.config.scoring.min_coverage),
        stopped=stop.reason if stop else None,
        notes=output.notes(rows),
        private_notes=output.private_notes(rows),
    )
