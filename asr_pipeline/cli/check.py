"""`asr-pipeline check`."""

from pathlib import Path
from typing import Annotated

import typer

from asr_pipeline.cli.options import ConfigOption, DatasetsOption, EnginesOption, open_request
from asr_pipeline.cli.output import plain, print_table

SaveOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Send the demo's audio, and write each engine's exchange to this file, without keys.",
    ),
]


def check(
    config: ConfigOption = None,
    dataset: DatasetsOption = None,
    engine: EnginesOption = None,
    save: SaveOption = None,
) -> None:
    """Validate the config, show what was read, and try each engine on a few seconds of audio."""
    import polars as pl

    from asr_pipeline.cli.bars import showing_progress
    from asr_pipeline.runner.saved_exchange import check_destination, write_exchanges
    from asr_pipeline.store.tables.clips import SAMPLES
    from asr_pipeline.study.engine_check import Exchanges
    from asr_pipeline.study.inventory import inventories
    from asr_pipeline.study.mixing import mixing_notice
    from asr_pipeline.study.probe import probe

    exchanges: Exchanges = []
    if save:
        check_destination(save)
    with showing_progress() as report:
        request = open_request(config, dataset, engine, report)
        findings = list(
            probe(request.study, request.datasets, request.pairs, exchanges if save else None)
        )
    for inventory in inventories(request.study, request.datasets, request.pairs):
        print(*(plain(line.replace("\n", " ")) for line in inventory.lines()), "", sep="\n")
    table = pl.DataFrame(findings, ["what", "ok", "detail"], orient="row")
    status = pl.when("ok").then(pl.lit("ok")).otherwise(pl.lit("FAILED"))
    print_table(table.select("what", status.alias("status"), "detail"))
    for name in request.datasets:
        if notice := mixing_notice(name, request.study.read_dataset(name)[SAMPLES][0]):
            print("", plain(notice), sep="\n")
    if save and exchanges:
        write_exchanges(save, exchanges)
        print(
            plain(f"Wrote {save}. It holds your engines' options, so read it before you share it.")
        )
    elif save:
        print(plain(f"No engine was tried, so {save} was not written."))
    raise typer.Exit(0 if table["ok"].all() else 1)
