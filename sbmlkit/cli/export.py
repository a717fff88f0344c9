from pathlib import Path
from typing import Annotated

import typer

import sbmlkit


def export(
    source: Annotated[
        str, typer.Argument(metavar="PROBLEM|DIR", help="A problem, or the folder of a result.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.omex", help="The archive to write.")],
    member: Annotated[int | None, typer.Option(help="Of an ADAPT ensemble [default: the best].")] = None,
    condition: Annotated[str | None, typer.Option(help="Of that ensemble [default: the first].")] = None,
    site: Annotated[
        list[str] | None,
        typer.Option(metavar="SITE|GENE", help="Of an expansion [default: the whole model]."),
    ] = None,
    gene: Annotated[str | None, typer.Option(help="Of a deconvolution.")] = None,
    half_life: Annotated[float | None, typer.Option(help="If that gene was fitted with several.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a file of that name.")] = False,
) -> None:
    """Write a COMBINE archive (SBML, SED-ML, PEtab) for COPASI and tellurium."""
    path = sbmlkit.export(
        source,
        out,
        member=member,
        condition=condition,
        sites=site or None,
        gene=gene,
        half_life=half_life,
        overwrite=overwrite,
    )
    print(f"Saved {path}")
