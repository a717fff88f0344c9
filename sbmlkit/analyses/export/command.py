from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit.options import repeated


def export(
    source: Annotated[
        str, typer.Argument(metavar="PROBLEM|DIR", help="A problem, or the folder of a result.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.omex", help="The archive to write.")],
    member: Annotated[int | None, typer.Option(help="Of an ADAPT ensemble [default: the best].")] = None,
    condition: Annotated[str | None, typer.Option(help="Of that ensemble [default: the first].")] = None,
    sites: Annotated[
        list[str] | None, repeated("--site", "SITE|GENE", "Of an expansion [default: the whole model].")
    ] = None,
    gene: Annotated[str | None, typer.Option(help="Of a deconvolution.")] = None,
    half_life: Annotated[float | None, typer.Option(help="If that gene was fitted with several.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier export.")] = False,
) -> None:
    """Write a COMBINE archive (SBML, SED-ML, PEtab) for COPASI and tellurium."""
    path = sbmlkit.export(**locals())
    print(f"Saved {path}")
