"""Everything that has a trajectory: parameters, states, fluxes, rules, outputs and the user's formulas."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sbmlkit.analyses.adapt.method.outputs import Output
from sbmlkit.analyses.adapt.method.study import ConditionStudy, scheduled_inputs
from sbmlkit.estimation.formulas import Formulas
from sbmlkit.estimation.quantities import Quantities, Quantity
from sbmlkit.problem.expression import substitute
from sbmlkit.problem.problem import Problem
from sbmlkit.runs.runner import Arrays

_ROWS_AT_ONCE = 2000  # members times steps: enough to hide NumPy's overhead, and few enough for the cache
KINDS = {
    "parameter": "parameters",
    "state": "states",
    "flux": "fluxes",
    "rule": "rules",
    "output": "outputs",
    "formula": "formulas",
}


def list_quantities(studies: Sequence[ConditionStudy], formulas: Mapping[str, str]) -> dict[str, Quantity]:
    """With formulas on the model's variables. A constant that is neither fitted nor changed is left out."""
    problem = studies[0].problem
    model, catalogue = problem.model, Quantities(problem, studies[0].experiment, formulas)
    followed = {model.variables[column] for study in studies for column in study.changing}
    followed -= {target for schedule in scheduled_inputs(problem) for target in schedule.targets}
    followed |= {name for study in studies for name in study.space.ids}
    names = [n for n in catalogue if catalogue[n].kind in ("state", "flux", "rule") or n in followed]
    chosen = {name: catalogue[name] for name in names}
    for output in (output for study in studies for output in study.outputs):
        name = output.observable.name
        unit = output.observable.unit
        read = chosen.get(output.linear_formula.name)
        if name == output.series.name and read and read.name != output.linear_formula.name:
            name, unit = read.name, unit or read.unit  # a nameless output takes the name of what it reads
        chosen.setdefault(output_id(output, problem), Quantity("output", name, unit, output.linear_formula))
    chosen |= {name: catalogue[name] for name in formulas}
    expanded = substitute([quantity.formula for quantity in chosen.values()], model.definitions)
    return {
        name: replace(chosen[name], formula=formula) for name, formula in zip(chosen, expanded, strict=True)
    }


def output_id(output: Output, problem: Problem) -> str:
    name = output.series.name
    return f"{name} (output)" if name in problem.model.quantities else name


class Trajectories:
    """Evaluates quantities along the members of one study."""

    def __init__(self, study: ConditionStudy, quantities: Mapping[str, Quantity]) -> None:
        own = {output_id(output, study.problem): output.linear_formula for output in study.outputs}
        self._study, self._count = study, len(quantities)
        self.at = Formulas(study.problem, [own.get(name, q.formula) for name, q in quantities.items()])

    def of(self, members: Arrays, steps: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Quantities (member, time, quantity), at these steps of the grid."""
        study, count = self._study, len(members["table"])
        times, changing = study.grid[steps], members["changing"][:, steps]
        found = np.empty((count, len(times), self._count), dtype=np.float32)
        together = max(_ROWS_AT_ONCE // len(times), 1)
        for first in range(0, count, together):
            own = slice(first, first + together)
            values, tables = (members[key][own].repeat(len(times), axis=0) for key in ("initial", "table"))
            values[:, study.changing] = changing[own].reshape(len(values), -1)
            with np.errstate(over="ignore"):
                at = self.at(values, tables, np.resize(times, len(values)))
                found[own] = at.reshape(-1, len(times), self._count)
        return found
