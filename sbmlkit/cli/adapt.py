from pathlib import Path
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
    named_values,
    run_command,
)

_WEIGHT = "NUMBER|LOW:HIGH"


def adapt(
    problem: ProblemName,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="A parameter that may drift; repeat it [default: all]."),
    ] = None,
    genes: Annotated[
        Path | None, typer.Option(metavar="TSV", help="Expression: gene, time, and mean with sd or value.")
    ] = None,
    couples: Annotated[
        Path | None, typer.Option(metavar="TSV", help="The genes of each parameter: parameter, gene.")
    ] = None,
    no_genes: Annotated[
        bool, typer.Option("--no-genes", help="Leave out the genes of sbmlkit.yaml.")
    ] = False,
    samples: Annotated[int, typer.Option(help="Members for each condition.")] = 1000,
    segments: Annotated[int, typer.Option(help="Time segments.")] = 200,
    condition: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A condition to run; repeat it [default: all].")
    ] = None,
    formula: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FORMULA", help="A further quantity to follow.")
    ] = None,
    group_size: Annotated[
        int | None, typer.Option(help="Samples behind each mean and SD, for the test of drift.")
    ] = None,
    smoothness: Annotated[
        str | None, typer.Option(metavar=_WEIGHT, help="Weight of Eq. 13 [default: 0.1].")
    ] = None,
    correlation_weight: Annotated[
        str | None, typer.Option(metavar=_WEIGHT, help="Weight of Eq. 8 [default: 0.1].")
    ] = None,
    fluctuation_weight: Annotated[
        str | None, typer.Option(metavar=_WEIGHT, help="Weight of Eq. 11 [default: 1e-4].")
    ] = None,
    scan: Annotated[bool, typer.Option("--scan", help="Draw both gene weights from wide ranges.")] = False,
    baseline: Annotated[
        str, typer.Option(metavar="prior|scatter", help="Where baseline fits start.")
    ] = "prior",
    engine: Engine = "auto",
    optimizer: Annotated[
        str, typer.Option(metavar="batched|pypesto", help="pypesto is a slow cross-check.")
    ] = "batched",
    tolerance: Tolerance = 1e-6,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Find which parameters drift over time (ADAPT)."""
    run_command(
        sbmlkit.adapt,
        problem,
        vary=vary or None,
        genes=False if no_genes else genes,
        couples=couples,
        samples=samples,
        segments=segments,
        conditions=condition,
        formulas=named_values(formula, "--formula"),
        smoothness=smoothness,
        correlation_weight=correlation_weight,
        fluctuation_weight=fluctuation_weight,
        scan=scan,
        baseline=baseline,
        group_sizes=group_size,
        engine=engine,
        optimizer=optimizer,
        tolerance=tolerance,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        progress=True,
        out=out,
        overwrite=overwrite,
    )
