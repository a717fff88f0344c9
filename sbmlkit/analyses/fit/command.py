from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.options import run_command


def fit(
    problem: options.Problem,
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
    engine: options.Engine = "auto",
    tolerance: options.Tolerance = 1e-8,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Estimate a problem's parameters from many starts."""
    run_command(sbmlkit.fit, locals())
