"""The report: one file that loads nothing and runs only its own script."""

import base64
import gzip
import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from asr_pipeline.derived.figure import Inputs
from asr_pipeline.metrics.clip_set import FigureRow
from asr_pipeline.report import layout, method
from asr_pipeline.report.answer import ReportFinding, findings
from asr_pipeline.report.blocks import Grid, Section, incomplete
from asr_pipeline.report.dataset_tables import DatasetTables
from asr_pipeline.report.drawings import Drawings
from asr_pipeline.report.explorer import Explorer, explorer
from asr_pipeline.report.interfaces import Pick, picks
from asr_pipeline.report.palette import colors_of
from asr_pipeline.report.sections import (
    accuracy,
    breakdowns,
    checking,
    diagnosis,
    diarization,
    latency,
    operations,
    robustness,
    sides,
    sweeps,
    tradeoffs,
)
from asr_pipeline.report.settings import ReportSettings
from asr_pipeline.report.wording import counted
from asr_pipeline.store.files import replacing
from asr_pipeline.store.tables.accuracy import WER
from asr_pipeline.store.tables.records import SETUPS
from asr_pipeline.store.tables.timing import LATENCY

_SECTIONS = (
    accuracy.matched,
    accuracy.ranking,
    sides.sides,
    robustness.against_parent,
    robustness.under_conditions,
    checking.disagreement,
    latency.latency,
    sweeps.sweeps,
    sweeps.load,
    tradeoffs.tradeoffs,
    operations.reliability,
    operations.cost,
    accuracy.sample_bias,
    breakdowns.ladder,
    breakdowns.key_terms,
    breakdowns.speakers,
    diarization.diarization,
    diarization.word_times,
    diagnosis.slices,
    diagnosis.mistakes,
    accuracy.drift,
)
# Without speech there is no error rate, and no word to be timed.
_WITHOUT_SPEECH = (robustness.invented, operations.reliability, operations.cost, diagnosis.mistakes)
_SCRIPTS = ("elements.js", "spreadsheet.js", "export.js", "replay.js", "search.js", "explorer.js")


class _Part(NamedTuple):
    """All that the page says of one dataset."""

    name: str
    summary: str
    findings: list[ReportFinding]
    picks: list[Pick]
    sections: list[Section]
    explorer: Explorer
    caveats: list[str]
    provenance: list[Grid]


def write_report(
    path: Path,
    studies: Mapping[str, Inputs],
    settings: ReportSettings,
    unread: Mapping[str, str] | None = None,
) -> None:
    """`studies` has each dataset's tables, which must include `READS`.

    `unread` has the datasets without tables, each with the reason.

    If the charts cannot be drawn, the page is written without them and `ChartError` is raised, so
    that the next run tries again.
    """
    every = [DatasetTables(name, inputs, settings) for name, inputs in studies.items()]
    for tables in every:
        tables.conditions = [other for other in every if other.dataset.parent == tables.name]
    colors = colors_of(
        row["engine"]
        for tables in every
        for table in (SETUPS, WER, LATENCY)
        for row in tables.rows(table)
    )
    with Drawings(colors) as drawings:
        sections = [drawings.begin(_sections(tables)) for tables in every]
        parts = [_part(*each, 1 / len(every)) for each in zip(every, sections, strict=True)]
        page = _page(parts, drawings, settings, unread or {})
    with replacing(path) as temporary:
        temporary.write_bytes(page.strip().encode())
    if drawings.crash:
        raise drawings.crash


def _page(
    parts: list[_Part], drawings: Drawings, settings: ReportSettings, unread: Mapping[str, str]
) -> str:
    colors = drawings.colors
    style = _source("page.css") + "".join(
        f".e{place} {{ --engine: {color}; }}\n" for place, color in enumerate(colors.values())
    )
    script = "\n".join(map(_source, _SCRIPTS))
    clips = [{"name": p.name, "clips": p.explorer.clips} for p in parts if p.explorer.clips]
    openable = {(part.name, clip["id"]) for part in parts for clip in part.explorer.clips}

    def link(dataset: str, clip_id: str | None, row: FigureRow) -> str:
        """The address that opens a clip with the row's engine first, or "" if the page lacks it."""
        wanted = {"clip": clip_id, "dataset": dataset}
        wanted |= {key: row[key] for key in ("engine", "mode") if row.get(key)}
        return f"#{urlencode(wanted)}" if (dataset, clip_id) in openable else ""

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    return environment.from_string(_source("page.html")).render(
        settings=settings,
        parts=parts,
        unread=unread,
        classes={engine: f"e{place}" for place, engine in enumerate(colors)},
        draw=drawings.markup,
        link=link,
        layout=layout,
        counted=counted,
        incomplete=incomplete,
        today=datetime.now(UTC).date(),
        version=version("asr-pipeline"),
        style=Markup(style),
        script=Markup(script),
        policy=_policy(style, script),
        clip_data=_packed({"engines": list(colors), "datasets": clips}),
    )


def _sections(tables: DatasetTables) -> list[Section]:
    builders = _WITHOUT_SPEECH if tables.dataset.is_non_speech else _SECTIONS
    return [
        replace(
            section,
            grids=[checking.with_basis(grid) for grid in section.grids if grid.rows],
            charts=[chart for chart in section.charts if chart.marks],
        )
        for section in (build(tables) for build in builders)
    ]


def _part(tables: DatasetTables, sections: list[Section], room: float) -> _Part:
    named = {clip for section in sections for grid in section.grids for clip in grid.clips}
    return _Part(
        tables.name,
        method.summary(tables),
        findings(tables),
        [] if tables.dataset.is_non_speech else picks(tables),
        [section for section in sections if section.grids or section.charts],
        explorer(tables, room, named),
        method.caveats(tables),
        method.provenance(tables),
    )


def _source(name: str) -> str:
    return (files("asr_pipeline.report") / "templates" / name).read_text(encoding="utf-8")


def _policy(style: str, script: str) -> str:
    def allowed(source: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {allowed(style)}; script-src {allowed(script)}; "
        "img-src data:; media-src data:; base-uri 'none'; form-action 'none'"
    )


def _packed(data: object) -> str:
    """Compresses the clips' data, which shrinks well because engines mostly agree."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()
