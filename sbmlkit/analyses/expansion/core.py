"""From the user's problem or model, conditions and changes to the core of an expansion."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sbmlkit.analyses.expansion.method.core import Core
from sbmlkit.analyses.expansion.method.model_core import Experiment, core_of_model
from sbmlkit.analyses.expansion.readers.core_inputs import CONTROL, read_site_map
from sbmlkit.errors import Faults, InputError, did_you_mean, require
from sbmlkit.problem.expression import TIME, ZERO, Expr, number, resolve, substitute
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.loading import load
from sbmlkit.problem.petab.columns import COLUMNS
from sbmlkit.problem.petab.experiments import read_conditions
from sbmlkit.problem.problem import Period, Problem
from sbmlkit.problem.sbml import read_model
from sbmlkit.tables.table import read_table

if TYPE_CHECKING:
    from sbmlkit.analyses.expansion.inputs import Sources

_MODEL_SUFFIXES = (".xml", ".sbml", ".ant", ".txt", ".gz")


def core_of_problem(given: "Sources", scored: Sequence[str], engine: str) -> tuple[Core, str]:
    """Return the core and its unit of time. Those of `scored` that the problem has are predicted too."""
    problem = _problem(given.core)
    stated = problem.settings.get("sites")
    require(
        given.map is not None or isinstance(stated, str),
        "Give --map, a table (site, gene, formula) of the core's variables that can drive sites, "
        "or name it as 'sites' in the problem's sbmlkit.yaml.",
    )
    unmeasured = _conditions(problem)
    known = list({**problem.experiments, **unmeasured})
    control = given.condition or (known[0] if len(known) == 1 else "")
    require(
        bool(control), f"Give --condition, the one in which the sites were measured: {', '.join(known[:20])}."
    )
    changes = given.changes or {}
    named = [control, *(given.predict or ()), *(name for name in scored if name in known)]
    faults = Faults(
        f"The core has no condition {name!r}.{did_you_mean(name, known)}"
        for name in named
        if name not in known
    )
    faults += [
        f"The change {name!r} has the name of a condition. Rename it." for name in changes if name in known
    ]
    with faults.gather():
        site_map = read_site_map(
            Path(problem.folder or "", str(stated)) if given.map is None else given.map, problem.model
        )
    faults.raise_any()

    # A condition that no measurement uses takes the place of the control's last period.
    *before, last = problem.experiments.get(control, (Period(0.0, {}),))
    start = problem.settings.get("stimulus_time", 0.0) if given.start is None else given.start
    experiments = {}
    for name in dict.fromkeys(named):
        periods = problem.experiments.get(name) or (*before, Period(last.start, unmeasured[name]))
        experiments[name] = _experiment(problem, periods, start)
    for name, values in changes.items():
        with faults.gather(f"The change {name!r}"):
            experiments[name] = _experiment(*_changed(problem, experiments[control].periods, values), start)
    faults.raise_any()
    # The core is simulated some twenty times, which is too few to repay compiling it.
    engine = "roadrunner" if engine == "auto" else engine
    return core_of_model(experiments, site_map, engine), problem.model.time_unit


def _problem(core: Any) -> Problem:
    """A bare model is a problem with one condition."""
    if isinstance(core, str | Path):
        is_model = "\n" in str(core) or str(core).lower().endswith(_MODEL_SUFFIXES)
    else:
        is_model = not (isinstance(core, Problem) or hasattr(core, "measurement_df"))
    if is_model:
        return Problem("core", read_model(core), {}, {}, {CONTROL: (Period(0.0, {}),)}, pd.DataFrame(), {})
    return load(core)


def _conditions(problem: Problem) -> dict[str, dict[str, Expr]]:
    if "conditions" not in problem.tables:
        return {}
    table = read_table(problem.tables["conditions"], COLUMNS["conditions"])
    return read_conditions([table], problem.model, problem.parameters, {})


def _experiment(problem: Problem, periods: tuple[Period, ...], start: float | str) -> Experiment:
    try:
        time = _evaluate(start, problem, periods[:1])
    except InputError as error:
        raise InputError(*(f"The time of the stimulus: {fault}" for fault in error.faults)) from None
    first = next(period.start for period in periods if period.start > -math.inf)
    require(
        time >= first,
        f"The stimulus at {time:g} comes before the experiment starts, at {first:g}. Give --start.",
    )
    return Experiment(problem, periods, time)


def _changed(
    problem: Problem, periods: tuple[Period, ...], values: Mapping[str, float | str]
) -> tuple[Problem, tuple[Period, ...]]:
    """A change holds from the very start, or wherever the condition itself sets that id."""
    nominal, edited = {}, list(periods)
    settable = {*problem.model.index}
    for target, value in values.items():
        require(
            target in settable or target in problem.parameters,
            f"{target!r} is no parameter or species of the core that can be "
            f"set.{did_you_mean(target, settable)}",
        )
        if target in problem.parameters:
            nominal[target] = _evaluate(value, problem, periods[:1])
            continue
        for index in [index for index, period in enumerate(periods) if target in period.changes] or [0]:
            new = number(_evaluate(value, problem, periods[: index + 1]))
            edited[index] = replace(edited[index], changes={**edited[index].changes, target: new})
    return problem.with_nominal(nominal) if nominal else problem, tuple(edited)


def _evaluate(value: float | str, problem: Problem, periods: Sequence[Period]) -> float:
    """A number, or a formula of the values that the model starts with and that `periods` set."""
    nominal = {name: number(parameter.nominal) for name, parameter in problem.parameters.items()}
    values = resolve({**problem.model.initial, **nominal, **periods[0].changes, TIME.name: ZERO})
    for period in periods[1:]:
        values |= dict(zip(period.changes, substitute([*period.changes.values()], values), strict=True))
    result = substitute([problem.model.expand(parse_formula(str(value)), nominal)], values)[0].value
    require(math.isfinite(result), f"{value!r} is not a finite number.")
    return result
