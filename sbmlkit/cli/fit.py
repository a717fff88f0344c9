from typing import Annotated

import typer

import sbmlkit
from sbmlkit.cli.options import (
    Engine,
    Out,
    Overwrite,
    ProblemName,
    Scheduler,
    Seed,
    Tolerance,
    Workers,
    run_command,
)


def fit(
    problem: ProblemName,
    starts: Annotated[
        int | None,
        typer.Option(help="Number of searches; more extend a run [default: 50, or 4 for scatter]."),
    ] = None,
    optimizer: Annotated[
        str, typer.Option(metavar="fides|scatter|lm", help="What runs each start.")
    ] = "fides",
    nominal: Annotated[bool, typer.Option(help="Begin the first start at the nominal values.")] = True,
    closed_form: Annotated[
        bool, typer.Option(help="Solve for scale, offset and noise parameters where possible.")
    ] = True,
    max_iterations: Annotated[int, typer.Option(help="Of one local search.")] = 1000,
    engine: Engine = "auto",
    tolerance: Tolerance = 1e-8,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Estimate a problem's parameters from many starts."""
    run_command(sbmlkit.fit, progress=True, **locals())
