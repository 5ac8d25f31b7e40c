"""Finds everything wrong with the config and the user's files, before any audio is sent."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from asr_pipeline.config import Config
from asr_pipeline.engines import EngineSettings
from asr_pipeline.errors import InputError
from asr_pipeline.formats import read_terms
from asr_pipeline.runner.secrecy import is_encrypted, is_loopback
from asr_pipeline.store.tables.clips import CLIPS
from asr_pipeline.store.tables.key_terms import ALL_CLASSES
from asr_pipeline.store.tables.records import TRANSCRIPTS
from asr_pipeline.study.importing import is_imported, stop_of
from asr_pipeline.study.plan import foreign_language
from asr_pipeline.study.progress import once_slow
from asr_pipeline.study.sending import sending_problems
from asr_pipeline.study.stored import missing_files, read_if_sound, stored_outputs
from asr_pipeline.study.study import Study
from asr_pipeline.study.watching import identities, watched
from asr_pipeline.text import get_normalizer

_WORTH_A_PROCESS_BYTES = 10_000_000


@contextlib.contextmanager
def _noting(problems: list[str], where: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems += [where + problem for problem in error.problems]


def config_problems(config: Config) -> list[str]:
    """The problems that show only when the config's sections are put together."""
    problems = [problem for name in config.datasets for problem in dataset_problems(config, name)]
    for name in config.engines:
        problems += (engine_problems if config.is_live(name) else missing_files)(config, name)
    return list(dict.fromkeys(problems))


def dataset_problems(config: Config, name: str) -> list[str]:
    """What is wrong with the normalizers and the terms that the dataset is to be scored with."""
    problems: list[str] = []
    scoring, dataset = config.scoring, config.datasets[name]
    for normalizer in dict.fromkeys([*scoring.normalizers, dataset.headline]):
        with _noting(problems, f"{config.path}: "):
            get_normalizer(normalizer, dataset.language, scoring.rules_off, scoring.equivalences)
    if ALL_CLASSES in dataset.terms:
        problems.append(f"{config.path}: datasets.{name}.terms: rename the list {ALL_CLASSES}")
    for terms in dataset.terms.values():
        if isinstance(terms, Path):
            with _noting(problems, f"{config.path}: datasets.{name}.terms: "):
                read_terms(terms)
    return problems


def engine_problems(config: Config, name: str) -> list[str]:
    """What is wrong with a live engine's settings."""
    return [f"{config.path}: engines.{name}: {problem}" for problem in _live(config, name)]


def _live(config: Config, name: str) -> Iterator[str]:
    engine = config.live_engine(name)
    settings, origin = engine.settings, engine.http_origin()
    for mode in settings.modes or ():
        if engine.capabilities(mode) is None:
            yield f"{settings.kind} has no {mode} mode with this model; take it out of modes"
    yield from dict.fromkeys(sending_problems(config, name))
    if origin and any(engine.secrets()) and not is_encrypted(origin) and not is_loopback(origin):
        yield "base_url would carry the key unencrypted to another host; use https, or a tunnel"
    if settings.speaker_matching == "voice" and not settings.voice_model:
        yield 'speaker_matching = "voice" needs voice_model, the path of a speaker model'
    elif settings.speaker_matching == "voice" and settings.voice_model:
        from asr_pipeline.audio.voices import voice_model

        try:
            voice_model(settings.voice_model)
        except InputError as error:
            yield str(error)


def unstated_language(config: Config, dataset: str) -> list[str]:
    """The problems if a clip states no language. English rules count Japanese as one word."""
    return [
        f"{config.path}: datasets.{dataset}: states no language and would be scored as "
        f"English, but engines.{name} has {language}; give the dataset its language"
        for name in config.engines_of(dataset)
        if isinstance(engine := config.engines[name], EngineSettings)
        and (language := foreign_language(config.datasets[dataset], engine))
    ]


def reading_problems(study: Study, dataset: str) -> list[str]:
    """Reads the dataset's files, and returns what is wrong with them."""
    try:
        clips, _ = study.read_dataset(dataset)[CLIPS]
    except InputError as error:
        return list(error.problems)
    return unstated_language(study.config, dataset) if clips["language"].has_nulls() else []


def _new_bytes(study: Study, dataset: str, stored: list[str]) -> int:
    """The size of the stored engines' files that have never been taken in."""
    outputs = (each for name in stored for each in stored_outputs(study.config, dataset, name))
    new = [each.path for each in outputs if not study.imported_paths(each)[TRANSCRIPTS].exists()]
    found = identities(study.config, map(watched, new)) if len(new) > 1 else []
    return sum(identity[0] for _, identity in found if identity)


def data_problems(study: Study, datasets: list[str], stored: list[str]) -> list[str]:
    """What is wrong with these datasets, these stored engines' files, and any records."""
    problems: list[str] = []
    for dataset in datasets:
        slow = once_slow(study.report, f"{dataset} / files")
        with study.helpers() as helpers, slow as progress:
            if _new_bytes(study, dataset, stored) > _WORTH_A_PROCESS_BYTES:
                helpers.expect(read_if_sound)  # It gets ready while the references are read.
            problems += reading_problems(study, dataset)
            outputs = [
                output
                for engine in (stored if study.has_read(dataset) else ())
                for output in stored_outputs(study.config, dataset, engine)
                if not is_imported(study, dataset, engine) or stop_of(study, output)
            ]
            study.read_ahead(outputs, progress)
            for output in outputs:
                with _noting(problems):
                    study.read_output(output)
    for dataset, engine in ((d, e) for d in study.config.datasets for e in study.config.engines):
        with _noting(problems):
            study.records(dataset, engine).verify()
    return list(dict.fromkeys(problems))
