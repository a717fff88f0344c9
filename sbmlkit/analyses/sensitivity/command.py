from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.options import named_values, repeated, run_command


def sensitivity(
    problem: Annotated[
        str,
        typer.Argument(metavar="PROBLEM|RESULT", help="A problem, or the folder of a fit, sample or adapt."),
    ],
    outputs: Annotated[
        list[str] | None,
        repeated("--output", "ID", "An output, state, flux or formula [default: the outputs]."),
    ] = None,
    global_: Annotated[
        bool, typer.Option("--global", help="Also give Sobol indices over the priors or bounds.")
    ] = False,
    parameters: Annotated[
        list[str] | None, repeated("--parameter", "ID", "A parameter or a reaction [default: the estimated].")
    ] = None,
    formulas: Annotated[list[str] | None, repeated("--formula", "NAME=FORMULA", "A further output.")] = None,
    conditions: Annotated[
        list[str] | None, repeated("--condition", "ID", "A condition to run [default: all].")
    ] = None,
    times: Annotated[
        list[float] | None, repeated("--time", "TIME", "When to look [default: a grid].")
    ] = None,
    members: Annotated[int, typer.Option(help="Use at most this many members.")] = 400,
    samples: Annotated[
        int | None, typer.Option(help="For --global, a power of 2 [default: 256 to 8192, by size].")
    ] = None,
    engine: options.Engine = "auto",
    tolerance: Annotated[
        float | None, typer.Option(help="Relative error of one step [default: 1e-6 or less].")
    ] = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find which parameters each output depends on, and when."""
    run_command(sbmlkit.sensitivity, locals(), formulas=named_values(formulas, "--formula"))
