from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.options import run_command


def simulate(
    problem: options.Problem,
    parameters: Annotated[
        Path | None, typer.Option(metavar="TSV", help="Values to use, such as those of a fit.")
    ] = None,
    engine: options.Engine = "auto",
    tolerance: options.Tolerance = 1e-10,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Simulate a problem's measurements and score them."""
    run_command(sbmlkit.simulate, locals())
