from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.options import named_values, repeated, run_command


def design(
    result: Annotated[str, typer.Argument(metavar="RESULT", help="The folder of a fit, sample or adapt.")],
    targets: Annotated[
        list[str] | None, repeated("--target", "FORMULA[@CONDITION@TIME]", "What should become known.")
    ] = None,
    candidates: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE", help="observable, condition, time, sd [default: all outputs, states, fluxes]."
        ),
    ] = None,
    formulas: Annotated[
        list[str] | None,
        repeated("--formula", "NAME=FORMULA", "A further quantity for targets and candidates."),
    ] = None,
    precision: Annotated[float, typer.Option(help="Relative error of a measurement with no other.")] = 0.1,
    choose: Annotated[int, typer.Option(help="The most measurements to choose for each target.")] = 5,
    members: Annotated[int, typer.Option(help="Use at most this many members.")] = 4000,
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
    """Rank what to measure next, by how much it would settle."""
    run_command(sbmlkit.design, locals(), targets=targets or [], formulas=named_values(formulas, "--formula"))
