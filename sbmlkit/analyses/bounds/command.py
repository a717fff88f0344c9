from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.errors import require
from sbmlkit.options import repeated, run_command


def bounds(
    problem: Annotated[str, typer.Argument(metavar="PROBLEM", help="A problem, or the folder of a fit.")],
    parameters: Annotated[
        list[str] | None, repeated("--parameter", "ID", "A parameter to bound [default: all].")
    ] = None,
    no_parameters: Annotated[bool, typer.Option("--no-parameters", help="Bound only predictions.")] = False,
    predict: Annotated[
        list[str] | None,
        repeated("--predict", "OBSERVABLE@CONDITION@TIME[,TIME]...", "A prediction to bound."),
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="TSV", help="Predictions as a table: observable, condition, time.")
    ] = None,
    level: Annotated[float, typer.Option(help="Confidence level of each interval.")] = 0.95,
    asymptotic: Annotated[
        bool, typer.Option("--asymptotic", help="Use the chi-square threshold even if noise is estimated.")
    ] = False,
    starts: Annotated[
        int | None, typer.Option(help="Random starts to find the best fit [default: the search of fit].")
    ] = None,
    max_iterations: Annotated[int, typer.Option(help="Of the search for one end.")] = 5000,
    engine: options.Engine = "auto",
    tolerance: options.Tolerance = 1e-8,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find how far the data allow parameters and predictions to go."""
    require(not (predict and predictions), "Give --predict or --predictions, not both.")
    require(not (parameters and no_parameters), "Give --parameter or --no-parameters, not both.")
    run_command(
        sbmlkit.bounds,
        locals(),
        parameters=[] if no_parameters else parameters,
        no_parameters=None,
        predictions=predictions or [_prediction(text) for text in predict or []],
        predict=None,
    )


def _prediction(text: str) -> tuple[str, str, list[str]]:
    parts = text.split("@")
    require(
        len(parts) in (2, 3),
        f"--predict takes OBSERVABLE@CONDITION@TIME, such as 'A@control@10'; got {text!r}.",
    )
    return parts[0], "".join(parts[1:-1]), parts[-1].split(",")
