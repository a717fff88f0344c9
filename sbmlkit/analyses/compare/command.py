from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.options import run_command


def compare(
    results: Annotated[list[Path], typer.Argument(metavar="RESULT RESULT...", help="The folders of fits.")],
    seed: Annotated[int | None, typer.Option(help="Without effect, as nothing here is random.")] = None,
    workers: Annotated[int | None, typer.Option(help="Without effect, as nothing is simulated.")] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Rank fits of the same data by AIC and BIC."""
    run_command(sbmlkit.compare, locals())
