from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.options import repeated, run_command


def lipoprotein(
    table: Annotated[
        str,
        typer.Argument(
            metavar="TSV", help="lipid, subject, serum and a column per fraction; or demo (synthetic)."
        ),
    ],
    clusters: Annotated[
        str,
        typer.Option(
            metavar="TSV|class|estimate|joint",
            help="A table (lipid, cluster), or how to find them. auto: class, or else estimate.",
        ),
    ] = "auto",
    sample_sheet: Annotated[
        str | None, typer.Option(metavar="TABLE", help="The subject and fraction of each column of the data.")
    ] = None,
    serum: Annotated[
        str | None, typer.Option(metavar="TSV", help="Serum of new subjects, whose fractions are predicted.")
    ] = None,
    fractions: Annotated[
        list[str] | None, repeated("--fraction", "NAME", "Use this fraction [default: all].")
    ] = None,
    n_clusters: Annotated[int, typer.Option(help="For estimate and joint.")] = 5,
    min_cluster_size: Annotated[
        int | None, typer.Option(help="For estimate and joint [default: a quarter of an equal share].")
    ] = None,
    composition: Annotated[
        bool, typer.Option(help="Let a lipid's spread over the fractions inform its label.")
    ] = True,
    paper: Annotated[bool, typer.Option("--paper", help="Fit the published model.")] = False,
    folds: Annotated[int, typer.Option(help="Refits for held-out validation; 0 skips it.")] = 4,
    hold_out: Annotated[
        list[str] | None, repeated("--hold-out", "SUBJECT", "Validate on this subject only.")
    ] = None,
    chains: Annotated[int, typer.Option(help="Number of chains.")] = 4,
    draws: Annotated[
        int | None, typer.Option(help="Draws per chain [default: 1000, and up to 3000 if needed].")
    ] = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Explain serum lipids by lipoprotein fractions, and predict fractions from serum."""
    run_command(sbmlkit.lipoprotein, locals())
