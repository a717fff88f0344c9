from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.options import run_command


def fit(
    problem: options.Problem,
    starts: Annotated[
        int | None,
        typer.Option(help="Run this many independent starts in place of the default search."),
    ] = None,
    optimizer: Annotated[
        str,
        typer.Option(
            metavar="auto|fides|scatter|lm|lbfgs",
            help="What runs each start; one by name implies 50 starts, or 4 for scatter.",
        ),
    ] = "auto",
    budget: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="Work, in CPU seconds, that ends the default search [default: 120]."
        ),
    ] = None,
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
    """Estimate a problem's parameters, with standard errors."""
    run_command(sbmlkit.fit, locals())
