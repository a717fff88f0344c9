from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.datasets import NAMES


def data(
    name: Annotated[str, typer.Argument(metavar="|".join(NAMES))],
    source: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="DIR", help="Take the original files from this folder, or from a mirror."
        ),
    ] = None,
    organism: Annotated[
        str | None, typer.Option(metavar="human|mouse|rat", help="For omnipath [default: human].")
    ] = None,
    license: Annotated[
        str | None,
        typer.Option(
            "--license",
            "--licence",
            metavar="academic|commercial",
            help="For omnipath: only the databases that allow this use [default: academic].",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also save the tables here.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Download a public data set from its origin, check it and convert it."""
    own = {key: value for key, value in (("organism", organism), ("license", license)) if value is not None}
    saved = sbmlkit.data(name, source=source, out=out, overwrite=overwrite, **own)
    for title, table in saved.tables.items():
        print(f"Saved {saved.folder / title}.tsv ({len(table):,} rows)")
    print(saved.credit)
