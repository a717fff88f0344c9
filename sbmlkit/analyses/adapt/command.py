from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.errors import require
from sbmlkit.options import named_values, repeated, run_command

_WEIGHT = "NUMBER|LOW:HIGH"


def adapt(
    problem: options.Problem,
    vary: Annotated[
        list[str] | None, repeated("--vary", "ID", "A parameter that may drift [default: all].")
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
    conditions: Annotated[
        list[str] | None, repeated("--condition", "ID", "A condition to run [default: all].")
    ] = None,
    formulas: Annotated[
        list[str] | None, repeated("--formula", "NAME=FORMULA", "A further quantity to follow.")
    ] = None,
    group_sizes: Annotated[
        int | None,
        typer.Option("--group-size", help="Samples behind each mean and SD, for the test of drift."),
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
    engine: options.Engine = "auto",
    optimizer: Annotated[
        str, typer.Option(metavar="batched|pypesto", help="pypesto is a slow cross-check.")
    ] = "batched",
    tolerance: options.Tolerance = 1e-6,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find which parameters drift over time (ADAPT)."""
    require(not (no_genes and genes), "Give --genes or --no-genes, not both.")
    run_command(
        sbmlkit.adapt,
        locals(),
        genes=False if no_genes else genes,
        no_genes=None,
        formulas=named_values(formulas, "--formula"),
    )
