from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.options import run_command


def reproduce(
    study: Annotated[str, typer.Argument(metavar="adapt|adipocyte|expansion|splindid|lipoprotein")],
    seed: Annotated[int, typer.Option(help="Seed of the random numbers.")] = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Recompute a paper's findings, with a verdict on each."""
    result = run_command(sbmlkit.reproduce, locals())
    for row in result.findings.itertuples():
        print(f"- {row.finding}: {row.verdict} (published: {row.published}; measured: {row.measured})")
