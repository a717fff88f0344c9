from pathlib import Path
from typing import Annotated, Any

import typer

import sbmlkit
from sbmlkit.cli.options import Out, Overwrite, named_values, run_command
from sbmlkit.errors import InputError


def _repeated(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


def init(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="SBML, Antimony or a COMBINE archive.")],
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="Time courses as TSV, CSV or Excel.")],
    match: Annotated[
        list[str] | None, _repeated("NAME=FORMULA", "What a name in the table measures.")
    ] = None,
    estimate: Annotated[
        list[str] | None, _repeated("ID", "Estimate only these [default: all that matter to the data].")
    ] = None,
    fix: Annotated[list[str] | None, _repeated("ID", "Do not estimate this parameter.")] = None,
    initial: Annotated[
        list[str] | None, _repeated("ID", "Also estimate this species' initial value.")
    ] = None,
    separate: Annotated[list[str] | None, _repeated("ID", "Estimate this once for each condition.")] = None,
    relative: Annotated[list[str] | None, _repeated("NAME", "This is measured in arbitrary units.")] = None,
    settings: Annotated[
        list[str] | None, _repeated("CONDITION:ID=VALUE", "What a condition sets at time 0.", "--set")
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
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Make a PEtab problem from a model and a table of time courses."""
    run_command(
        sbmlkit.init,
        model,
        table,
        match=named_values(match, "--match"),
        estimate=estimate or None,
        fix=fix or (),
        initial=initial or (),
        separate=separate or (),
        relative=relative or (),
        conditions=_by_condition(settings or []),
        preequilibrate=preequilibrate,
        noise=noise,
        keep_times=keep_times,
        out=out,
        overwrite=overwrite,
    )
    print(f"Next: sbmlkit fit {(out or Path('results', 'init')) / 'problem.yaml'}")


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
