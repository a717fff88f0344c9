from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.options import run_command


def compare(
    results: Annotated[list[Path], typer.Argument(metavar="RESULT RESULT...", help="The folders of fits.")],
    seed: options.UnusedSeed = None,
    workers: options.UnusedWorkers = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Rank fits of the same data by AIC and BIC."""
    run_command(sbmlkit.compare, locals())
