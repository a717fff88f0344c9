"""The arguments and options that commands share, and how a command runs its function."""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

import typer

from sbmlkit.errors import require

Problem = Annotated[
    str, typer.Argument(metavar="PROBLEM", help="A PEtab YAML file, a COMBINE archive or a bundled name.")
]
Engine = Annotated[str, typer.Option(metavar="auto|compiled|roadrunner", help="What simulates the model.")]
Tolerance = Annotated[float, typer.Option(help="Relative error allowed in one integration step.")]
Seed = Annotated[int | None, typer.Option(help="Seed of the random numbers [default: drawn and recorded].")]
Workers = Annotated[int | None, typer.Option(help="Number of processes [default: all cores].")]
# A script may pass these to every analysis.
UnusedSeed = Annotated[int | None, typer.Option(help="Without effect, as nothing here is random.")]
UnusedWorkers = Annotated[int | None, typer.Option(help="Without effect, as one process does it all.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Folder for the results [default: results/COMMAND].")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace another run in that folder.")]


def repeated(name: str, metavar: str, help: str) -> Any:
    """An option that may be given several times."""
    return typer.Option(name, metavar=metavar, help=f"{help} Repeatable.")


def run_command(function: Callable[..., Any], given: dict[str, Any], **converted: Any) -> Any:
    """Call an analysis, save its result and print its conclusions.

    A command names its options as its function does, and passes them all as `given=locals()`. Those in
    `converted` replace them. None leaves an option to the function's default, or drops one that it lacks.
    """
    options = {name: value for name, value in (given | converted).items() if value is not None}
    out = options.setdefault("out", default_folder(function.__name__))
    if "progress" in signature(function).parameters:
        options["progress"] = True
    result = function(**options)
    print(result.report().to_text())
    print(f"Saved in {out}" + (f"; open {out / 'report.html'}" if result.has_report else ""))
    return result


def default_folder(command: str) -> Path:
    return Path("results", command)


def named_values(pairs: list[str] | None, option: str) -> dict[str, str]:
    """Read a repeated NAME=VALUE option."""
    values: dict[str, str] = {}
    for pair in pairs or []:
        require("=" in pair, f"{option} takes NAME=VALUE; got {pair!r}.")
        name, value = map(str.strip, pair.split("=", 1))
        require(values.setdefault(name, value) == value, f"{option} gives {name!r} two values. Keep one.")
    return values
