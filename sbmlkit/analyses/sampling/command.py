from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.options import run_command


def sample(
    problem: Annotated[
        str, typer.Argument(metavar="PROBLEM|RESULT", help="A problem, or the folder of its fit.")
    ],
    draws: Annotated[
        int | None,
        typer.Option(help="Draws in each chain [default: 1000, or 3000 if that may be enough to converge]."),
    ] = None,
    chains: Annotated[
        int | None, typer.Option(help="More extend a run [default: 4 to 8, by the optima].")
    ] = None,
    warmup: Annotated[
        int, typer.Option(help="Steps in which each chain learns the posterior's shape.")
    ] = 400,
    target_accept: Annotated[float, typer.Option(help="Nearer to 1 costs more and diverges less.")] = 0.85,
    engine: options.Engine = "auto",
    tolerance: options.Tolerance = 1e-6,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Draw parameter values from the posterior."""
    run_command(sbmlkit.sample, locals())
