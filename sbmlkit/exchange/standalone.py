"""Each experiment of a problem as one SBML model, which any simulator runs without knowing PEtab."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import InputError
from sbmlkit.estimation.simulator import Simulator
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.expression import TIME, Expr, apply, in_order, number, substitute, symbol
from sbmlkit.problem.problem import Period, Problem
from sbmlkit.problem.schedule import schedules, with_courses_only

_RESTING_TIME = 1000.0  # how long to show an experiment that is measured at steady state only
# A period begins this share of the experiment early if an event may be due with it, which must come second.
_HEAD_START = 1e-10


@dataclass(frozen=True)
class Standalone:
    """`outputs` are the ids that hold the observables."""

    experiment: str
    sbml: str
    start: float
    end: float
    outputs: list[str]


def with_nominal_values(problem: Problem) -> SbmlBuilder:
    return _with_values(problem.model.sbml, problem)


def standalone_models(problem: Problem) -> Iterator[Standalone]:
    """At the nominal values. Periods become events, and a pre-equilibration becomes the initial values."""
    if unset := [name for name, parameter in problem.parameters.items() if math.isnan(parameter.nominal)]:
        raise InputError(
            *(f"{name} has no nominalValue to export. Give one, or export a fit." for name in unset)
        )
    rested = _rested_values(problem)
    selectors = [schedule.selector for schedule in schedules(problem.model.sbml)]
    for name, rows in problem.measurements.groupby("experiment", sort=False):
        first, *later = _timed(problem.experiments[name])
        times = rows["time"][np.isfinite(rows["time"]) & (rows["time"] > first.start)]
        end = float(times.max()) if len(times) else first.start + _RESTING_TIME
        used = {
            selector: [
                period.changes[selector].value for period in (first, *later) if selector in period.changes
            ]
            for selector in selectors
            if selector in first.changes
        }
        builder = _with_values(with_courses_only(problem.model.sbml, used), problem)
        write = _Formulas(problem, builder)
        if name in rested:
            builder.keep_past_events()  # the rested values include what they did
            builder.add_note("The initial values are the steady state at these parameter values.")
            for target, value in zip(problem.model.variables, rested[name], strict=True):
                if not math.isnan(value) and target not in write.scheduled:
                    builder.set_initial(target, value)
        else:
            for target, formula in first.changes.items():
                builder.set_initial(target, formula.value if formula.op == "number" else write(formula))
        if first.start:
            builder.start_at(first.start)
        early = _HEAD_START * max(abs(first.start), abs(end)) if problem.model.events or first.start else 0.0
        for period in later:
            changes = {
                target: write(value) for target, value in _keeping_concentrations(problem, period).items()
            }
            if changes:
                builder.add_event("period", apply("le", period.start - early, TIME), changes)
        outputs = _add_observables(problem, rows, builder, write)
        yield Standalone(name, builder.to_sbml(), first.start, end, outputs)


class _Formulas:
    """Rewrites a problem's formulas for one model, adding the parameters that only the tables have."""

    def __init__(self, problem: Problem, builder: SbmlBuilder) -> None:
        self._problem, self._builder = problem, builder
        self.scheduled = {name for schedule in schedules(problem.model.sbml) for name in schedule.targets}
        self._named = {
            value: symbol(name)
            for name, value in problem.model.definitions.items()
            if value.args or value.name in self.scheduled
        }

    def __call__(self, formula: Expr) -> Expr:
        new: dict[Expr, Expr] = {}
        for node in in_order([formula], known=self._named):
            parameter = self._problem.parameters.get(node.name)
            if parameter and node.name not in self._problem.model.index:
                self._named[node] = symbol(self._builder.add_parameter(node.name, parameter.nominal))
            else:
                args = [self._named.get(arg) or new[arg] for arg in node.args]
                new[node] = apply(node.op, *args) if args else node
        return self._named.get(formula) or new[formula]


def _with_values(sbml: str, problem: Problem) -> SbmlBuilder:
    builder = SbmlBuilder(sbml)
    for name, parameter in problem.parameters.items():
        if name in problem.model.index and not math.isnan(parameter.nominal):
            builder.set_initial(name, parameter.nominal)
    return builder


def _timed(periods: tuple[Period, ...]) -> list[Period]:
    return [period for period in periods if period.start > -math.inf]


def _rested_values(problem: Problem) -> dict[str, np.ndarray]:
    """The model's variables as each pre-equilibrated experiment begins."""
    rows = problem.measurements.drop_duplicates("experiment")
    rows = rows[[problem.experiments[name][0].start == -math.inf for name in rows["experiment"]]]
    if rows.empty:
        return {}
    rows = rows.assign(time=[_timed(problem.experiments[name])[0].start for name in rows["experiment"]])
    simulator = Simulator(replace(problem, measurements=rows), "auto", Accuracy(1e-10))
    readings = simulator.read(problem.nominal, np.zeros((len(problem.parameters), 0)))
    return dict(zip(rows["experiment"], readings.values, strict=True))


def _keeping_concentrations(problem: Problem, period: Period) -> dict[str, Expr]:
    """When a size changes, PEtab keeps or sets concentrations. An SBML event assigns them at the old size."""
    sizes = problem.model.volumes
    resized = {
        name: period.changes.get(name, symbol(name)) * new / old
        for (name, old), new in zip(sizes.items(), substitute([*sizes.values()], period.changes), strict=True)
        if new is not old
    }
    return {**resized, **period.changes, **resized}  # RoadRunner needs the species before the size


def _add_observables(
    problem: Problem, rows: pd.DataFrame, builder: SbmlBuilder, write: _Formulas
) -> list[str]:
    """An observable that is measured with several sets of scale parameters gets a curve for each."""
    outputs = []
    for name, overrides in dict.fromkeys(zip(rows["observable"], rows["overrides"], strict=True)):
        observable = problem.observables[name]
        values = (symbol(item) if isinstance(item, str) else number(item) for item in overrides)
        formula = substitute([observable.formula], dict(zip(observable.placeholders, values, strict=True)))[0]
        outputs.append(builder.add_parameter(name, rule=write(formula)))
    return outputs
