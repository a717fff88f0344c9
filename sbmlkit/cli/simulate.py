from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit.cli.options import Engine, Out, Overwrite, ProblemName, Tolerance, run_command


def simulate(
    problem: ProblemName,
    parameters: Annotated[
        Path | None, typer.Option(metavar="TSV", help="Values to use, such as those of a fit.")
    ] = None,
    engine: Engine = "roadrunner",
    tolerance: Tolerance = 1e-10,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Simulate a problem's measurements and score them."""
    run_command(
        sbmlkit.simulate,
        problem,
        parameters=parameters,
        engine=engine,
        tolerance=tolerance,
        out=out,
        overwrite=overwrite,
    )
