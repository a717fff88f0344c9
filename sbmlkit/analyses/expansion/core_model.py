"""From the user's problem or model, conditions and changes to the core of an expansion."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import pandas as pd

from sbmlkit.analyses.expansion.method.core import Core
from sbmlkit.analyses.expansion.method.model_core import Experiment, core_of_model
from sbmlkit.analyses.expansion.readers.core_inputs import CONTROL, read_site_map
from sbmlkit.errors import Faults, InputError, did_you_mean, require
from sbmlkit.exchange.petab import petab_files, problem_from_files
from sbmlkit.problem.expression import TIME, ZERO, Expr, number, resolve, substitute
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.loading import ModelSource, ProblemSource, load
from sbmlkit.problem.petab.columns import COLUMNS
from sbmlkit.problem.petab.experiments import read_conditions
from sbmlkit.problem.problem import Period, Problem, start_of
from sbmlkit.problem.sbml import read_model
from sbmlkit.tables.table import TableSource, read_table

_MODEL_SUFFIXES = (".xml", ".sbml", ".ant", ".txt", ".gz")
_FOLDER = "core"
# New conditions by name, each with the values that it changes.
Changes = Mapping[str, Mapping[str, float | str]]


@dataclass(frozen=True, eq=False)
class CoreModel:
    """A model as the core, with the condition in which the sites were measured and its time of the stimulus.

    `site_map` is what `read_site_map` gave.
    """

    problem: Problem
    site_map: pd.DataFrame
    condition: str
    start: float | str

    def has_condition(self, name: str) -> bool:
        return name in self.problem.experiments or name in _conditions(self.problem)

    def has_id(self, name: str) -> bool:
        return name in self.problem.model.index or name in self.problem.parameters

    def files(self) -> dict[str, str]:
        """The texts from which `stored_core_model` makes it again."""
        if self.problem.observables:
            return petab_files(self.problem, folder=_FOLDER)
        return {f"{_FOLDER}/model.xml": self.problem.model.sbml}

    def core(self, predict: Sequence[str], changes: Changes, engine: str) -> Core:
        """Return the core in its own condition, in those to `predict`, and under `changes`."""
        problem, unmeasured = self.problem, _conditions(self.problem)
        known = list({**problem.experiments, **unmeasured})
        named = dict.fromkeys([self.condition, *predict])
        faults = Faults(
            f"The core has no condition {name!r}.{did_you_mean(name, known)}"
            for name in named
            if name not in known
        )
        faults += [
            f"The change {name!r} has the name of a condition. Rename it."
            for name in changes
            if name in known
        ]
        faults.raise_any()
        # A condition that no measurement uses takes the place of the control's last period.
        *before, last = problem.experiments.get(self.condition, (Period(0.0, {}),))
        experiments = {}
        for name in named:
            periods = problem.experiments.get(name) or (*before, Period(last.start, unmeasured[name]))
            experiments[name] = _experiment(problem, periods, self.start)
        for name, values in changes.items():
            with faults.gather(f"The change {name!r}"):
                changed = _changed(problem, experiments[self.condition].periods, values)
                experiments[name] = _experiment(*changed, self.start)
        faults.raise_any()
        # The core is simulated some twenty times, which is too few to repay compiling it.
        return core_of_model(experiments, self.site_map, "roadrunner" if engine == "auto" else engine)


def read_core_model(
    source: ProblemSource | ModelSource,
    site_map: TableSource | None,
    condition: str | None,
    start: float | str | None,
) -> CoreModel:
    """What is not given comes from the problem's settings, or is its only condition."""
    problem = _problem(source)
    stated = problem.settings.get("sites")
    require(
        site_map is not None or isinstance(stated, str),
        "Give --map, a table (site, gene, formula) of the core's variables that can drive sites, "
        "or name it as 'sites' in the problem's sbmlkit.yaml.",
    )
    known = list({**problem.experiments, **_conditions(problem)})
    require(
        bool(condition) or len(known) == 1,
        f"Give --condition, the one in which the sites were measured: {', '.join(known[:20])}.",
    )
    return CoreModel(
        problem,
        read_site_map(
            Path(problem.folder or "", str(stated)) if site_map is None else site_map, problem.model
        ),
        condition or known[0],
        problem.settings.get("stimulus_time", 0.0) if start is None else start,
    )


def stored_core_model(
    files: Mapping[str, str], site_map: pd.DataFrame, condition: str, start: float | str
) -> CoreModel:
    is_problem = f"{_FOLDER}/problem.yaml" in files
    source = problem_from_files(files, folder=_FOLDER) if is_problem else files[f"{_FOLDER}/model.xml"]
    return read_core_model(source, site_map, condition, start)


def _problem(core: ProblemSource | ModelSource) -> Problem:
    """A bare model is a problem with one condition."""
    if isinstance(core, str | Path):
        is_model = "\n" in str(core) or str(core).lower().endswith(_MODEL_SUFFIXES)
    else:
        is_model = not (isinstance(core, Problem) or hasattr(core, "measurement_df"))
    if is_model:
        return Problem("core", read_model(core), {}, {}, {CONTROL: (Period(0.0, {}),)}, pd.DataFrame(), {})
    return load(cast(ProblemSource, core))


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
    first = start_of(periods)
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
