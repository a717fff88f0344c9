from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.options import named_values, repeated, run_command


def predict(
    result: Annotated[str, typer.Argument(metavar="RESULT", help="The folder of a fit, sample or adapt.")],
    changes: Annotated[
        list[str] | None,
        repeated("--change", "NAME:ID=FORMULA[@TIME]", "A change, such as 'more:k=1.2*k@56'."),
    ] = None,
    until: Annotated[
        float | None, typer.Option(metavar="TIME", help="The last time [default: the last measurement's].")
    ] = None,
    formulas: Annotated[
        list[str] | None, repeated("--formula", "NAME=FORMULA", "A further quantity to follow.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Measurements that the fit did not see, to score.")
    ] = None,
    outputs: Annotated[
        list[str] | None, repeated("--output", "ID", "A quantity to follow [default: all].")
    ] = None,
    conditions: Annotated[
        list[str] | None, repeated("--condition", "ID", "A condition to run [default: all].")
    ] = None,
    times: Annotated[
        list[float] | None, repeated("--time", "TIME", "When to predict [default: a fine grid].")
    ] = None,
    members: Annotated[int | None, typer.Option(help="Use at most this many members [default: all].")] = None,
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
    """Predict what would happen, and whether scenarios or groups differ."""
    run_command(sbmlkit.predict, locals(), formulas=named_values(formulas, "--formula"))
