from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.options import repeated, run_command


def deconvolve(
    table: Annotated[
        str,
        typer.Argument(metavar="TSV", help="mRNA time courses (gene, time, value, or wide), or cdc5-slt2."),
    ],
    half_life: Annotated[
        str | None,
        typer.Option(
            metavar="NUMBER|TSV",
            help="A number, with or without a unit (90, 1.5h); a table (gene, half_life); or cdc5-slt2.",
        ),
    ] = None,
    sample_sheet: Annotated[
        str | None, typer.Option(metavar="TABLE", help="The time and condition of each column of the data.")
    ] = None,
    half_life_cv: Annotated[float, typer.Option(help="Relative SD of the half-lives, such as 0.3.")] = 0.0,
    default_half_life: Annotated[float | None, typer.Option(help="For genes that the table omits.")] = None,
    assume: Annotated[
        list[float] | None, repeated("--assume", "NUMBER", "A half-life to try where none is known.")
    ] = None,
    log2: Annotated[
        bool | None,
        typer.Option("--log2/--linear", help="The scale of the values [default: as the header says]."),
    ] = None,
    genes: Annotated[list[str] | None, repeated("--gene", "GENE", "Fit only this gene.")] = None,
    period: Annotated[
        float | None, typer.Option(help="Of a rhythm, in the unit of the times [default: try all].")
    ] = None,
    share: Annotated[
        bool | None,
        typer.Option(help="Learn smoothness and noise across genes [default: from 100 genes on]."),
    ] = None,
    knots: Annotated[
        str,
        typer.Option(
            metavar="average|best|N", help="Average the shapes, take the best, or limit the detail."
        ),
    ] = "average",
    initial: Annotated[
        str, typer.Option(metavar="auto|free|rest|zero", help="The first mRNA level.")
    ] = "auto",
    noise: Annotated[
        str, typer.Option(metavar="mixed|proportional|constant", help="How the noise grows with the level.")
    ] = "mixed",
    paper: Annotated[bool, typer.Option("--paper", help="Follow the published recipe.")] = False,
    bands: Annotated[bool, typer.Option(help="Add 95% bands.")] = True,
    time_unit: Annotated[
        str, typer.Option(help="Of times, half-lives and period, such as min [default: as the header says].")
    ] = "",
    export: Annotated[
        list[str] | None, repeated("--export", "GENE", "Save this gene as SBML and PEtab.")
    ] = None,
    seed: options.UnusedSeed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Recover transcription rates from mRNA time courses (SPLINDID)."""
    run_command(
        sbmlkit.deconvolve,
        locals(),
        half_life=_number_or_name(half_life),
        knots=int(knots) if knots.isdecimal() else knots,
    )


def _number_or_name(text: str | None) -> float | str | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return text
