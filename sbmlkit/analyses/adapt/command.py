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
    paper: Annotated[
        bool, typer.Option("--paper", help="Step forward as the paper does, and do not fit the whole course.")
    ] = False,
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
    segments: Annotated[
        int, typer.Option(help="Steps of the time grid. With --paper, each is fitted.")
    ] = 200,
    knots: Annotated[
        int, typer.Option(help="Knots of the drift to each interval between sampling times.")
    ] = 2,
    least_change: Annotated[
        float, typer.Option(metavar="FOLD", help="The least change that counts as drift.")
    ] = 1.2,
    limits: Annotated[
        list[str] | None,
        repeated("--limit", "'FORMULA<=VALUE'", "What a formula cannot exceed or fall below."),
    ] = None,
    validate: Annotated[
        bool, typer.Option("--validate", help="Leave out each time in turn, and score its prediction.")
    ] = False,
    conditions: Annotated[
        list[str] | None, repeated("--condition", "ID", "A condition to run [default: all].")
    ] = None,
    formulas: Annotated[
        list[str] | None, repeated("--formula", "NAME=FORMULA", "A further quantity to follow.")
    ] = None,
    group_sizes: Annotated[
        int | None,
        typer.Option("--group-size", help="Animals or samples behind each mean and SD."),
    ] = None,
    smoothness: Annotated[
        str | None,
        typer.Option(
            metavar=_WEIGHT, help="Selects --paper: how much a change costs, without genes [default: 0.1]."
        ),
    ] = None,
    correlation_weight: Annotated[
        str | None,
        typer.Option(
            metavar=_WEIGHT, help="Selects --paper: how closely to follow the genes [default: 0.1]."
        ),
    ] = None,
    fluctuation_weight: Annotated[
        str | None,
        typer.Option(
            metavar=_WEIGHT, help="Selects --paper: the cost of changing while genes do not [default: 1e-4]."
        ),
    ] = None,
    scan: Annotated[
        bool, typer.Option("--scan", help="Selects --paper: draw both gene weights from wide ranges.")
    ] = False,
    baseline: Annotated[
        str, typer.Option(metavar="prior|scatter", help="Where baseline fits start. scatter selects --paper.")
    ] = "prior",
    engine: options.Engine = "auto",
    optimizer: Annotated[
        str,
        typer.Option(metavar="batched|pypesto", help="pypesto is a slow cross-check, and selects --paper."),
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
