from typing import Annotated

import typer

import sbmlkit
from sbmlkit.cli.options import Out, Overwrite, Workers, run_command


def reproduce(
    study: Annotated[str, typer.Argument(metavar="adapt|adipocyte|expansion|splindid|lipoprotein")],
    seed: Annotated[int, typer.Option(help="Seed of the random numbers.")] = 0,
    workers: Workers = None,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Recompute a paper's findings, with a verdict on each."""
    result = run_command(
        sbmlkit.reproduce, study, seed=seed, workers=workers, progress=True, out=out, overwrite=overwrite
    )
    for row in result.findings.itertuples():
        print(f"- {row.finding}: {row.verdict} (published: {row.published}; measured: {row.measured})")
