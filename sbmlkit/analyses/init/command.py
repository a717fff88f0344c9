from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.errors import InputError
from sbmlkit.options import default_folder, named_values, repeated, run_command


def init(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="SBML, Antimony or a COMBINE archive.")],
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="Time courses as TSV, CSV or Excel.")],
    sample_sheet: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="What each column or well holds.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        repeated(
            "--column", "NAME=ROLE", "What a column holds, such as condition, subject, input or ignore."
        ),
    ] = None,
    time_zero: Annotated[
        str | None, typer.Option(metavar="TIME", help="When the experiment starts, as the table writes it.")
    ] = None,
    match: Annotated[
        list[str] | None, repeated("--match", "NAME=FORMULA", "What a name in the table measures.")
    ] = None,
    estimate: Annotated[
        list[str] | None,
        repeated("--estimate", "ID", "Estimate only these [default: all that matter to the data]."),
    ] = None,
    fix: Annotated[list[str] | None, repeated("--fix", "ID", "Do not estimate this parameter.")] = None,
    initial: Annotated[
        list[str] | None, repeated("--initial", "ID", "Also estimate this species' initial value.")
    ] = None,
    separate: Annotated[
        list[str] | None, repeated("--separate", "ID", "Estimate this once for each condition.")
    ] = None,
    relative: Annotated[
        list[str] | None, repeated("--relative", "NAME", "This is measured in arbitrary units.")
    ] = None,
    conditions: Annotated[
        list[str] | None, repeated("--set", "CONDITION:ID=VALUE", "What a condition sets at time 0.")
    ] = None,
    preequilibrate: Annotated[
        bool, typer.Option("--preequilibrate", help="Start from steady state, as the condition 'rest'.")
    ] = False,
    noise: Annotated[
        str, typer.Option(metavar="auto|sd|constant|proportional", help="Where the errors come from.")
    ] = "auto",
    keep_times: Annotated[
        bool, typer.Option("--keep-times", help="Do not convert times to the model's unit.")
    ] = False,
    keep_units: Annotated[
        bool, typer.Option("--keep-units", help="Do not convert values to the model's units.")
    ] = False,
    seed: options.UnusedSeed = None,
    workers: options.UnusedWorkers = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make a PEtab problem from a model and a table of time courses."""
    run_command(
        sbmlkit.init,
        locals(),
        match=named_values(match, "--match"),
        columns=named_values(columns, "--column"),
        conditions=_by_condition(conditions or []),
    )
    print(f"Next: sbmlkit fit {(out or default_folder('init')) / 'problem.yaml'}")


def _by_condition(settings: list[str]) -> dict[str, dict[str, float]]:
    conditions: dict[str, dict[str, float]] = {}
    for setting in settings:
        try:
            condition, assignment = setting.rsplit(":", 1)
            name, value = assignment.split("=")
            conditions.setdefault(condition.strip(), {})[name.strip()] = float(value)
        except ValueError:
            raise InputError(f"--set takes CONDITION:ID=NUMBER; got {setting!r}.") from None
    return conditions
