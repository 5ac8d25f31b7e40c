"""`asr-pipeline review`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asr_pipeline.cli.options import ConfigOption
from asr_pipeline.cli.output import plain, warn
from asr_pipeline.errors import InputError

if TYPE_CHECKING:
    from asr_pipeline.review_page.desk import Desk
    from asr_pipeline.study.review import Review
    from asr_pipeline.study.study import Study

_DEFAULT_COUNT = 150


def review(
    dataset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Needed if several datasets have clips to check."),
    ] = None,
    blind: Annotated[
        bool, typer.Option("--blind", help="Start each clip from an empty text.")
    ] = False,
    reviewer: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Saved with each answer. Default: your login."),
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Write the next clips for transcribers; open no page."),
    ] = None,
    count: Annotated[
        int | None,
        typer.Option(
            "--next", min=1, metavar="N", help=f"Clips to export. Default: {_DEFAULT_COUNT}."
        ),
    ] = None,
    done: Annotated[
        Path | None,
        typer.Option("--import", metavar="FILE", help="Take back a finished CSV or .xlsx file."),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, show_default=False, help="On 127.0.0.1. Default: any.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Check the few clips that decide between the engines, where references are missing."""
    from asr_pipeline.cli.bars import showing_progress
    from asr_pipeline.config import config_path, load_config
    from asr_pipeline.review_page.desk import Desk
    from asr_pipeline.study.review import Review
    from asr_pipeline.study.study import Study

    if count and not export:
        raise InputError("--next says how many clips to export; add --export todo.csv")
    with showing_progress() as report:
        study = Study(load_config(config_path(config)), report)
        dataset = _chosen_dataset(study, dataset)
        if export:
            _check_export_path(study, export)
        checking = Review(study, dataset)
    notes = study.results.cache_folder(dataset) / "review"
    if done:
        # Under a name of its own, so that the page's undo never takes back a transcriber's row.
        _import(checking, done, reviewer or f"{_login()}, from {done.name}")
    if export:
        _export(checking, dataset, export, count or _DEFAULT_COUNT, notes, blind=blind)
    if not (done or export):
        desk = Desk(checking, dataset, notes, reviewer or _login(), blind)
        _serve(desk, port, open_browser=not no_browser)


def _chosen_dataset(study: "Study", asked: str | None) -> str:
    """Without a name, the only dataset there is, or else the only one that lacks references."""
    import polars as pl

    from asr_pipeline.store.tables.clips import SAMPLES

    def lacks_references(name: str) -> bool:
        lacking = pl.col("reference").is_null().any()
        return bool(study.scan(name, SAMPLES).select(lacking).collect().item())

    known = [name for name in study.config.datasets if not study.config.ancestors_of(name)]
    fitting = [asked] if asked else known
    if len(fitting) > 1:
        fitting = [name for name in known if name in study.ingested() and lacks_references(name)]
    if len(fitting) != 1:
        raise InputError(f"choose a dataset with --dataset: {', '.join(known) or 'there is none'}")
    return fitting[0]


def _login() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (OSError, KeyError):  # a container's user may have no name
        return "unknown"


def _check_export_path(study: "Study", path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path}: --export writes CSV, so give it a name such as todo.csv")
    for name, settings in study.config.datasets.items():
        if settings.path and path.resolve().is_relative_to(settings.path.resolve()):
            raise InputError(
                f"{path} is inside the dataset {name}, whose next run would take the exported "
                "audio for more recordings. Export to another folder."
            )


def _export(
    checking: "Review", dataset: str, path: Path, count: int, notes: Path, *, blind: bool
) -> None:
    from asr_pipeline.report.wording import counted, duration
    from asr_pipeline.review_page.transcribers import UNCHECKED, audio_folder, export_sheet

    if not (items := export_sheet(checking, path, count, notes, blind=blind)):
        print(f"No clip of {dataset} is left to check, so nothing was written.")
        return
    lines = [f"Wrote {counted(len(items), 'clip')} to {path}."]
    if heard := [item.duration_s or 0 for item in items if item.audio]:
        lines.append(
            f"Send it with {audio_folder(path)}, which holds {duration(sum(heard))} of audio and "
            "instructions."
        )
    if not blind:
        lines.append(
            f"A row is done once no braces are left: settle each {{this | that}}, and delete "
            f"{UNCHECKED} from a draft once it is checked."
        )
    lines.append(f"Take it back with: asr-pipeline review --dataset {dataset} --import FILE")
    print(plain("\n".join(lines)))


def _import(checking: "Review", path: Path, who: str) -> None:
    from asr_pipeline.report.wording import counted
    from asr_pipeline.review_page.transcribers import import_sheet

    rows = import_sheet(checking, path, who)
    print(plain(f"Imported {counted(len(rows.taken), 'answer')} from {path}."))
    remarks = {
        "Replaced an earlier answer": rows.replaced,
        "Already imported": rows.known,
        "Left out as an untouched draft or empty": rows.untouched,
        "Left out because a {, | or } of the draft is still there": rows.unfinished,
        "Left out because `muted` differs from what is off the record now": rows.outdated,
    }
    for remark, numbers in remarks.items():
        if numbers:
            listed = ", ".join(map(str, numbers[:10])) + (", …" if len(numbers) > 10 else "")
            print(f"{remark}: {counted(len(numbers), 'row')} ({listed}).")
    if rows.outdated:
        print(
            "If the sheet has only lost its `muted` column, copy that back from the export. If the "
            "stretches have changed, export these clips under another name and have them done anew."
        )
    _print_standing(checking)


def _serve(desk: "Desk", port: int, *, open_browser: bool) -> None:
    import contextlib
    import threading
    import webbrowser

    from asr_pipeline.review_page.server import PageServer

    if not desk.review.next(1) and not desk.review.answers():
        print(f"{desk.dataset} has nothing to check: no reference is missing or suspect.")
        return
    server = PageServer(desk, port)
    print(f"Review {desk.dataset} at {server.url}", flush=True)
    warn(f"Each answer is saved at once, in {desk.review.path}. Ctrl-C stops the page.")
    # Without a display, Python would start a text browser in this very terminal.
    has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if open_browser and has_display and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.serve()
    _print_standing(desk.review)


def _print_standing(checking: "Review") -> None:
    from asr_pipeline.report.wording import sentences
    from asr_pipeline.review_page.standing import progress_text, standing_text

    status = checking.status()
    verdict, _, outlook = standing_text(status, named=False)
    progress = progress_text(status)
    print(sentences(progress and f"{progress}.", verdict, outlook))
    if checking.answers():
        print(plain(f"The answers are in {checking.path}. `asr-pipeline run` gives the figures."))
