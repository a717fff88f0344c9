from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options


def check(
    problem: options.Problem,
    engine: options.Engine = "auto",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also save the findings there.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """List every fault in a problem, and say which engine will run it."""
    result = sbmlkit.check(problem, engine=engine, out=out, overwrite=overwrite)
    print(result.report().to_text())
    raise typer.Exit(0 if result.valid else 2)
