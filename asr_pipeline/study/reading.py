"""The first step: checks a dataset, and saves it as `clips`, `samples` and `left_out`.

Reading can take minutes, so the step leaves a stamp that lists the files that it used. From that,
the UI and `sql` can tell whether the tables are current. Whatever sends audio reads the files anew.
"""

import time
from pathlib import Path
from typing import Any

from asr_pipeline.errors import InputError
from asr_pipeline.store.files import digest, read_json, write_json
from asr_pipeline.store.tables.clips import DATASET_TABLES
from asr_pipeline.study.masking import masked
from asr_pipeline.study.study import Study
from asr_pipeline.study.validation import dataset_problems, reading_problems, unstated_language
from asr_pipeline.study.versions import code_version, reading_version
from asr_pipeline.study.watching import identities, watched

NOT_READ = "It has not been read yet; use `asr-pipeline run`, or the job read_dataset in the UI."


def _stamp_path(study: Study, dataset: str) -> Path:
    return study.results.cache_folder(dataset) / "reading.json"


def _stamp(study: Study, dataset: str) -> dict[str, Any]:
    return read_json(_stamp_path(study, dataset))


def _settings_version(study: Study, dataset: str) -> str:
    config = study.config
    return digest(
        code_version("asr_pipeline.datasets.conditions.planning"),  # and `loading`, through it
        reading_version(config, dataset),
        study.sends_audio(dataset),
        dataset_problems(config, dataset),
        unstated_language(config, dataset),
    )


def _held(study: Study, dataset: str) -> list[str | None]:
    return [study.results.version(dataset, table) for table in DATASET_TABLES]


def dataset_files_state(study: Study, dataset: str) -> str:
    """Changes when any file changes that the dataset was last read from."""
    return digest(identities(study.config, _stamp(study, dataset).get("files", ())))


def is_read(study: Study, dataset: str) -> bool:
    """Whether reading the dataset again would give the same tables, or the same problems."""
    stamp, held = _stamp(study, dataset), _held(study, dataset)
    if stamp.get("settings") != _settings_version(study, dataset) or stamp.get("tables") != held:
        return False
    in_memory = study.has_read(dataset) and study.read_dataset(dataset).values()
    if in_memory and not stamp["problems"] and [version for _, version in in_memory] != held:
        return False
    return bool(stamp["state"] == dataset_files_state(study, dataset))


def read(study: Study, dataset: str, *, anew: bool = False) -> None:
    """Raises InputError for a dataset that cannot be used, which then has no figures."""
    if anew or not is_read(study, dataset):
        _read(study, dataset)
    if problems := problems_of(study, dataset):
        raise InputError(*problems)


def _read(study: Study, dataset: str) -> None:
    settings = _settings_version(study, dataset)
    problems = dataset_problems(study.config, dataset) + reading_problems(study, dataset)
    began_ns, used = study.files_used[dataset]
    if problems and (path := study.config.datasets[dataset].path):
        used = [*used, path.parent.as_posix()]  # the mend may be a new folder beside it
    files = [watched(file) if isinstance(file, Path) else file for file in dict.fromkeys(used)]
    found = identities(study.config, files)
    # The third number is the time of the last change, which may have come too late to be read.
    now_ns = time.time_ns()
    edited_meanwhile = any(each and began_ns < each[2] < now_ns for _, each in found)
    with study.dataset_lock(dataset):
        study.results.purged_marker(dataset).unlink(missing_ok=True)
        if problems:
            study.results.forget_derived(dataset)
        for table, (frame, version) in () if problems else study.read_dataset(dataset).items():
            if study.results.version(dataset, table) != version:
                study.results.write(dataset, table, frame, version)
        stamp = {"settings": settings, "tables": _held(study, dataset), "problems": problems}
        state = None if edited_meanwhile else digest(found)
        write_json(_stamp_path(study, dataset), stamp | {"files": files, "state": state})


def problems_of(study: Study, dataset: str) -> list[str]:
    """Why the dataset could not be used when it was last read."""
    return list(_stamp(study, dataset).get("problems", ()))


def unread(study: Study) -> dict[str, str]:
    """The config's datasets that have no tables, each with the reason."""
    ingested = study.ingested()
    return {
        dataset: masked(InputError(*problems_of(study, dataset) or [NOT_READ]))
        for dataset in study.config.datasets
        if dataset not in ingested
    }


def read_only_when_asked(study: Study) -> set[str]:
    """Datasets that the UI leaves alone, since reading would start a download or undo a purge."""
    have = set(study.ingested()) - set(study.with_changed_settings())
    config, purged = study.config, study.results.purged_marker

    def must_wait(name: str) -> bool:
        """Reading a condition reads its parent too."""
        settings = config.datasets[name]
        downloads = bool(settings.source) and not settings.is_non_speech
        reads_more = must_wait(settings.parent) if settings.parent else downloads
        return purged(name).exists() or (reads_more and name not in have)

    return set(filter(must_wait, config.datasets))
