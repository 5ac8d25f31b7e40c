"""Options that several commands take, and opening the study that they name."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from asr_pipeline.errors import InputError
from asr_pipeline.variants import section_of

if TYPE_CHECKING:
    from asr_pipeline.study.progress import Report
    from asr_pipeline.study.study import Study

ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        help="The study's config. The default is $ASR_PIPELINE_CONFIG, or else ./benchmark.toml.",
        metavar="FILE",
        show_default=False,
    ),
]
DatasetsOption = Annotated[
    list[str] | None,
    typer.Option("--dataset", metavar="NAME", help="Use only this dataset. Repeat it for more."),
]
EnginesOption = Annotated[
    list[str] | None,
    typer.Option("--engine", metavar="NAME", help="Use only this engine. Repeat it for more."),
]


class Chosen(NamedTuple):
    study: "Study"
    datasets: list[str]
    pairs: list[tuple[str, str]]


def open_request(
    config_file: Path | None,
    datasets: Sequence[str] | None,
    engines: Sequence[str] | None,
    report: "Report",
) -> Chosen:
    """Reads the config and all the files that are asked for, and lists every problem at once."""
    from asr_pipeline.config import config_path, load_config_leniently
    from asr_pipeline.config_hints import suggestion
    from asr_pipeline.study.study import Study
    from asr_pipeline.study.validation import config_problems, data_problems

    problems: list[str] = []
    config = load_config_leniently(config_path(config_file), problems)

    def chosen(option: str, asked: Sequence[str] | None, known: Collection[str]) -> list[str]:
        # With a broken config, a name may be unknown only because its section was left out.
        if unknown := [name for name in asked or () if name not in known and not problems]:
            raise InputError(*(f"no {option} {name}" + suggestion(name, known) for name in unknown))
        return [name for name in known if not asked or name in asked]

    datasets = chosen("dataset", datasets, config.datasets)
    asked_for = engines or ()
    # A section's name stands for all of its variants.
    named = chosen("engine", engines, {*config.engines, *map(section_of, config.engines)})
    engines = [name for name in config.engines if name in named or section_of(name) in named]
    study = Study(config, report)
    # Stored output costs nothing to read, and stands in the same tables as the chosen engines.
    stored = [name for name in config.engines if not config.is_live(name)]
    problems += config_problems(config) + data_problems(study, datasets, stored)
    if problems:
        raise InputError(*problems)
    pairs = [(d, engine) for d in datasets for engine in config.engines_of(d) if engine in engines]
    busy = {name for _, engine in pairs for name in (engine, section_of(engine))}
    if idle := [name for name in asked_for if name not in busy]:
        left_out = ", ".join(datasets)
        raise InputError(*(f"engines.{name}.datasets leaves out {left_out}" for name in idle))
    return Chosen(study, datasets, pairs)
