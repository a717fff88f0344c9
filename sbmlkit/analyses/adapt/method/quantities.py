"""Everything that has a trajectory: parameters, states, fluxes, rules, outputs and the user's formulas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sbmlkit.analyses.adapt.method.study import Study
from sbmlkit.errors import Faults, require
from sbmlkit.estimation.conditions import Formulas
from sbmlkit.problem.expression import Expr, resolve, symbol, symbols
from sbmlkit.problem.formula import IDENTIFIER, parse_formula
from sbmlkit.runs.runner import Arrays

KINDS = {
    "parameter": "parameters",
    "state": "states",
    "flux": "fluxes",
    "rule": "rules",
    "output": "outputs",
    "formula": "formulas",
}


@dataclass(frozen=True)
class Quantity:
    kind: str
    name: str
    unit: str
    formula: Expr


def list_quantities(studies: Sequence[Study], formulas: Mapping[str, str]) -> dict[str, Quantity]:
    """A user's formula may use the model's ids, the outputs, and the user's other formulas."""
    problem = studies[0].problem
    model = problem.model
    moving = {model.variables[column] for study in studies for column in study.changing}
    fitted = {name for study in studies for name in study.space.ids}
    quantities = {}
    for name, described in model.quantities.items():
        if name in model.definitions:
            kind = "flux" if described.kind == "reaction" else "rule"
        elif name in moving or name in fitted or described.kind == "species":
            kind = "state" if name in model.states or described.kind == "species" else "parameter"
        else:
            continue
        label = (
            problem.parameters[name].name
            if described.name == name and name in problem.parameters
            else described.name
        )
        quantities[name] = Quantity(kind, label, described.unit, model.value_of(name))
    for name in (name for name in problem.parameters if name in fitted and name not in quantities):
        quantities[name] = Quantity("parameter", problem.parameters[name].name, "", symbol(name))
    for output in (output for study in studies for output in study.outputs):
        name, observable = output.series.name, output.observable
        if name not in quantities or quantities[name].kind != "output":
            quantities[output_id(name, model.quantities)] = Quantity(
                "output", observable.name, observable.unit, output.linear_formula
            )
    return quantities | _user_formulas(studies[0], formulas, quantities)


def output_id(name: str, taken: Mapping[str, object]) -> str:
    return f"{name} (output)" if name in taken else name


def _user_formulas(
    study: Study, formulas: Mapping[str, str], quantities: Mapping[str, Quantity]
) -> dict[str, Quantity]:
    model, faults, parsed = study.problem.model, Faults(), {}
    outputs = {name: quantity.formula for name, quantity in quantities.items() if quantity.kind == "output"}
    for name, text in formulas.items():
        with faults.gather(f"Formula {name!r}"):
            require(bool(IDENTIFIER.fullmatch(name)), "its name may have letters, digits and _ only.")
            require(
                name not in quantities and name not in model.quantities, "the problem already uses that name."
            )
            parsed[name] = model.expand(
                parse_formula(str(text)), {*formulas, *outputs, *study.problem.parameters}
            )
    faults.raise_any()
    resolved = resolve(outputs | parsed)
    units = {name: quantity.unit for name, quantity in quantities.items()}
    for name in parsed:
        units[name] = _unit(parse_formula(str(formulas[name])), units)
    return {name: Quantity("formula", name, units[name], resolved[name]) for name in parsed}


def _unit(formula: Expr, units: Mapping[str, str]) -> str:
    """The unit of a sum is that of any plain term of it. Other units are left unsaid."""
    terms = [formula]
    for term in terms:
        terms.extend(term.args if term.op in ("add", "sub") else ())
    return next((units[name] for name in symbols(t for t in terms if t.name) if units.get(name)), "")


class Trajectories:
    """Evaluates quantities along the members of one study."""

    def __init__(self, study: Study, quantities: Mapping[str, Quantity]) -> None:
        taken = study.problem.model.quantities
        own = {output_id(output.series.name, taken): output.linear_formula for output in study.outputs}
        self._study = study
        self._formulas = Formulas(study.problem, [own.get(name, q.formula) for name, q in quantities.items()])

    def at(self, values: np.ndarray, baseline: np.ndarray, times: np.ndarray | float) -> np.ndarray:
        """Quantities (row, quantity) from the model's variables and the fitted baseline of each row."""
        return self._formulas(values, self._study.table_at(baseline), times)

    def of(self, members: Arrays) -> np.ndarray:
        """Quantities (member, time, quantity)."""
        study, table = self._study, self._study.table_at(members["baseline"])
        values, found = members["initial"].copy(), []
        for step, time in enumerate(study.grid):
            values[:, study.changing] = members["changing"][:, step]
            with np.errstate(over="ignore"):
                found.append(self._formulas(values, table, time).astype(np.float32))
        return np.stack(found, axis=1)
