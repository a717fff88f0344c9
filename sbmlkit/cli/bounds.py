from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit.cli.options import Engine, Out, Overwrite, Scheduler, Seed, Tolerance, Workers, run_command
from sbmlkit.errors import require


def bounds(
    problem: Annotated[str, typer.Argument(metavar="PROBLEM", help="A problem, or the folder of a fit.")],
    parameter: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A parameter to bound; repeatable [default: all].")
    ] = None,
    no_parameters: Annotated[bool, typer.Option("--no-parameters", help="Bound only predictions.")] = False,
    predict: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OBSERVABLE@CONDITION@TIME[,TIME]...", help="A prediction to bound; repeatable."
        ),
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="TSV", help="Predictions as a table: observable, condition, time.")
    ] = None,
    level: Annotated[float, typer.Option(help="Confidence level of each interval.")] = 0.95,
    starts: Annotated[
        int | None, typer.Option(help="Random starts to find the best fit [default: 20, or 0 after a fit].")
    ] = None,
    engine: Engine = "auto",
    tolerance: Tolerance = 1e-8,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Find how far the data allow parameters and predictions to go."""
    require(not (predict and predictions), "Give --predict or --predictions, not both.")
    require(not (parameter and no_parameters), "Give --parameter or --no-parameters, not both.")
    run_command(
        sbmlkit.bounds,
        problem,
        parameters=[] if no_parameters else parameter or None,
        predictions=predictions or [_prediction(text) for text in predict or []],
        level=level,
        starts=starts,
        engine=engine,
        tolerance=tolerance,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        progress=True,
        out=out,
        overwrite=overwrite,
    )


def _prediction(text: str) -> tuple[str, str, list[str]]:
    parts = text.split("@")
    require(
        len(parts) in (2, 3),
        f"--predict takes OBSERVABLE@CONDITION@TIME, such as 'A@control@10'; got {text!r}.",
    )
    return parts[0], "".join(parts[1:-1]), parts[-1].split(",")
