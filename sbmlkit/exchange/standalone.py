"""Each experiment of a problem as one SBML model, which any simulator runs without knowing PEtab."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import libsbml
import numpy as np
import pandas as pd

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import InputError
from sbmlkit.estimation.simulator import Simulator
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.document import read_document
from sbmlkit.problem.expression import TIME, Expr, apply, in_order, number, substitute, symbol
from sbmlkit.problem.problem import Period, Problem

_RESTING_TIME = 1000.0  # how long to show an experiment that is measured at steady state only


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
    running = _already_running(problem.model.sbml) if rested else ""
    for name, rows in problem.measurements.groupby("experiment", sort=False):
        first, *later = _timed(problem.experiments[name])
        builder = _with_values(running if name in rested else problem.model.sbml, problem)
        write = _Formulas(problem, builder)
        if name in rested:
            builder.add_note("The initial values are the steady state at these parameter values.")
            for target, value in zip(problem.model.variables, rested[name], strict=True):
                if not math.isnan(value):
                    builder.set_initial(target, value)
        else:
            for target, formula in first.changes.items():
                builder.set_initial(target, formula.value if formula.op == "number" else write(formula))
        for period in later:
            changes = {
                target: write(value) for target, value in _keeping_concentrations(problem, period).items()
            }
            if changes:
                builder.add_event("period", apply("le", period.start, TIME), changes)
        outputs = _add_observables(problem, rows, builder, write)
        times = rows["time"][np.isfinite(rows["time"]) & (rows["time"] > first.start)]
        end = times.max() if len(times) else first.start + _RESTING_TIME
        yield Standalone(name, builder.to_sbml(), first.start, float(end), outputs)


class _Formulas:
    """Rewrites a problem's formulas for one model, adding the parameters that only the tables have."""

    def __init__(self, problem: Problem, builder: SbmlBuilder) -> None:
        self._problem, self._builder = problem, builder
        self._named = {value: symbol(name) for name, value in problem.model.definitions.items() if value.args}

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
    simulator = Simulator(replace(problem, measurements=rows), "roadrunner", Accuracy(1e-10))
    readings = simulator.read(problem.nominal, np.zeros((len(problem.parameters), 0)))
    return dict(zip(rows["experiment"], readings.values, strict=True))


def _already_running(sbml: str) -> str:
    """Rested values include what events do at the start, so those events must not fire again."""
    document = read_document(sbml)
    for event in document.getModel().getListOfEvents():
        if event.isSetTrigger():
            event.getTrigger().setInitialValue(True)
    return libsbml.writeSBMLToString(document)


def _keeping_concentrations(problem: Problem, period: Period) -> dict[str, Expr]:
    """When a size changes, PEtab keeps or sets concentrations. An SBML event assigns them at the old size."""
    resized = {
        name: period.changes.get(name, symbol(name)) * period.changes[size.name] / size
        for name, size in problem.model.volumes.items()
        if size.name in period.changes
    }
    return {**period.changes, **resized}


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
