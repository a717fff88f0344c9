"""The arguments and options that commands share, and how a command ends."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from sbmlkit.errors import InputError

ProblemName = Annotated[
    str, typer.Argument(metavar="PROBLEM", help="A PEtab YAML file, a COMBINE archive or a bundled name.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Folder for the results [default: results/COMMAND].")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace another run in that folder.")]
Seed = Annotated[int | None, typer.Option(help="Seed of the random numbers [default: drawn and recorded].")]
Workers = Annotated[int | None, typer.Option(help="Number of processes [default: all cores].")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
Tolerance = Annotated[float, typer.Option(help="Relative error allowed in one integration step.")]
Engine = Annotated[str, typer.Option(metavar="auto|compiled|roadrunner", help="What simulates the model.")]


def run_command(function: Callable[..., Any], *arguments: Any, out: Path | None, **options: Any) -> Any:
    """Call an analysis, saving its result, and print its conclusions."""
    out = out or Path("results", function.__name__)
    result = function(*arguments, out=out, **options)
    print(result.report().to_text())
    print(f"Saved in {out}" + (f"; open {out / 'report.html'}" if result.has_report else ""))
    return result


def named_values(pairs: list[str] | None, option: str) -> dict[str, str]:
    """Read a repeated NAME=VALUE option."""
    for pair in pairs or []:
        if "=" not in pair:
            raise InputError(f"{option} takes NAME=VALUE; got {pair!r}.")
    return {name.strip(): value.strip() for name, value in (pair.split("=", 1) for pair in pairs or [])}
