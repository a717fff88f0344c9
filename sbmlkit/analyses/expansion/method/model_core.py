"""A model as the core: its curves in each condition, and its SBML with the clock set to the stimulus."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import libsbml
import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.core import Core
from sbmlkit.engines.program import Program
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import Faults
from sbmlkit.estimation.simulator import Simulator
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.document import read_document
from sbmlkit.problem.expression import ONE, TIME, ZERO, Expr, apply, number, substitute
from sbmlkit.problem.problem import Observable, Period, Problem

# Sites respond to an input's fold change, so an input near zero needs as many digits as a large one.
_ACCURACY = Accuracy(relative=1e-10, max_steps=1_000_000)
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Experiment:
    """One condition of the core. `start` is the model's time of the stimulus."""

    problem: Problem
    periods: tuple[Period, ...]
    start: float

    def variables(self, times: np.ndarray, engine: str) -> np.ndarray:
        """Return the model's variables (columns) at rising times since the stimulus (rows)."""
        rows = {
            "observable": "none",
            "experiment": "core",
            "time": self.start + times,
            "value": 0.0,
            "source": "",
        }
        nothing = [()] * len(times)
        probe = replace(
            self.problem,
            observables={"none": Observable("none", "", ZERO, ONE, "lin", "normal", (), ())},
            experiments={"core": self.periods},
            measurements=pd.DataFrame({**rows, "overrides": nothing, "noise_overrides": nothing}),
        )
        values = (
            Simulator(probe, engine, _ACCURACY).read(probe.nominal, np.zeros((len(probe.nominal), 0))).values
        )
        return np.asarray(values[np.unique(self.start + times, return_inverse=True)[1]])

    def later_changes(self) -> dict[float, dict[str, Expr]]:
        """Return the changes that come after the stimulus, by the time since it."""
        nominal = {name: number(parameter.nominal) for name, parameter in self.problem.parameters.items()}
        return {
            period.start - self.start: dict(
                zip(changes, substitute([*changes.values()], nominal), strict=True)
            )
            for period in self.periods
            if period.start > self.start and (changes := period.changes)
        }


def core_of_model(experiments: Mapping[str, Experiment], site_map: pd.DataFrame, engine: str) -> Core:
    """Return the core of `experiments`, the control first, with the inputs that `read_site_map` gave."""
    model = next(iter(experiments.values())).problem.model
    program = Program([model.expand(formula) for formula in site_map["formula"]], model.variables)

    def curves(condition: str, times: np.ndarray) -> np.ndarray:
        experiment = experiments[condition]
        values = program(experiment.variables(times, engine), experiment.start + times).T
        usable = (values >= -_ROUNDING * np.abs(values).max(axis=1, keepdims=True)) & np.isfinite(values)
        Faults(
            f"The input {site!r} is negative or undefined in condition {condition!r}. Check its formula."
            for site in site_map["site"][~usable.all(axis=1)]
        ).raise_any()
        return np.asarray(np.maximum(values, 0.0))

    control = next(iter(experiments.values()))
    builder = SbmlBuilder(model.sbml)
    ids = [builder.add_parameter(row.site, name=row.site, rule=row.formula) for row in site_map.itertuples()]
    offset = builder.add_parameter(
        "stimulus_time", control.start, name="time of the stimulus on the core's clock"
    )
    for time, changes in control.later_changes().items():
        builder.add_event("next_period", apply("le", control.start + time, TIME), changes)
    # A condition is a set of initial values here, so it must share the control's later changes.
    start_ids = {
        name: builder.new_id(name)
        for name, experiment in experiments.items()
        if experiment.later_changes() == control.later_changes()
    }
    starts = pd.DataFrame(
        {
            start_id: [*experiments[name].variables(np.zeros(1), engine)[0], experiments[name].start]
            for name, start_id in start_ids.items()
        },
        index=[*model.variables, offset],
    ).T
    for name, value in starts.iloc[0].dropna().items():
        builder.set_initial(name, value)
    differing = starts.loc[:, starts.nunique() > 1].rename_axis("conditionId").reset_index()
    inputs = site_map[["site", "gene"]].assign(sbml_id=ids)
    return Core(inputs, tuple(experiments), curves, _resumed(builder.to_sbml(), offset), differing, start_ids)


def _resumed(sbml: str, offset: str) -> str:
    """The model with `offset` added to its time, and with no event firing again for what came before."""

    def shifted(node: Any) -> Any:
        if node.getType() == libsbml.AST_NAME_TIME:
            total = libsbml.ASTNode(libsbml.AST_PLUS)
            total.addChild(node.deepCopy())
            total.addChild(libsbml.parseL3Formula(offset))
            return total
        copy = node.deepCopy()
        for index in range(node.getNumChildren()):
            copy.replaceChild(index, shifted(node.getChild(index)), True)
        return copy

    document = read_document(sbml)
    for element in list(document.getListOfAllElements()):
        if hasattr(element, "getMath") and element.isSetMath() and "symbols/time" in element.toSBML():
            element.setMath(shifted(element.getMath()))
    for event in document.getModel().getListOfEvents():
        event.getTrigger().setInitialValue(True)
    return str(libsbml.writeSBMLToString(document))
