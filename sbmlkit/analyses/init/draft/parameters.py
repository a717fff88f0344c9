"""Which of a model's values to estimate, and within what bounds."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from sbmlkit.problem.expression import COMPARISONS, TIME, Expr, depending_on, in_order, symbols
from sbmlkit.problem.model import Model

BOUND_FACTOR = 1000.0
NARROW_FACTOR = 4.0  # for exponents, where a thousandfold change overflows


class ParameterRow(NamedTuple):
    parameterId: str
    parameterName: str
    parameterScale: str
    lowerBound: float
    upperBound: float
    nominalValue: float
    estimate: int


def constants(model: Model) -> list[str]:
    """The parameters that are plain numbers throughout a simulation."""
    changing = {*model.states, *(name for event in model.events for name in event.assignments)}
    return [
        name
        for name in model.ids("parameter")
        if name in model.initial and name not in changing and model.initial[name].op == "number"
    ]


def reasons_to_fix(model: Model, names: Iterable[str], observed: Sequence[Expr]) -> dict[str, str]:
    """Why each of these parameters is not estimated by default, if it is not."""
    influential, in_equations = _influences(model, observed, events=True), _influences(model, observed, False)
    timed = depending_on(model.rates, {TIME.name})
    switches = [node for node in timed if node.op in COMPARISONS or node.op == "floor"]
    schedule = {*symbols(switches), *(influential - in_equations)}
    reasons = {}
    for name in names:
        if name not in influential:
            reasons[name] = "no measurement depends on them"
        elif name in schedule:
            reasons[name] = "they time or size an input"
        elif model.initial[name].value == 0 or math.isinf(model.initial[name].value):
            reasons[name] = "they are 0 or infinite"
    return reasons


def exponents(model: Model) -> set[str]:
    return set(symbols(node.args[1] for node in in_order(model.rates) if node.op == "pow"))


def search_row(
    key: str, name: str, value: float, *, estimate: bool = True, narrow: bool = False
) -> ParameterRow:
    """Bounds keep the value's sign. A value of 0 says nothing of its size, so it may rise to 1."""
    factor = NARROW_FACTOR if narrow or value < 0 else BOUND_FACTOR
    lower, upper = sorted((value / factor, value * factor)) if value else (0.0, 1.0)
    scale = "log10" if value > 0 else "lin"
    return ParameterRow(
        key, name, scale, float(f"{lower:.12g}"), float(f"{upper:.12g}"), value, int(estimate)
    )


def _influences(model: Model, observed: Sequence[Expr], events: bool) -> set[str]:
    """The variables that the observed formulas depend on, however indirectly."""
    causes = {name: [value] for name, value in model.initial.items()}
    for name, rate in zip(model.states, model.rates, strict=True):
        causes[name].append(rate)
    for event in model.events if events else ():
        for name, value in event.assignments.items():
            causes[name] += [value, event.trigger]
    found: set[str] = set()
    newest: Collection[str] = symbols(observed)
    while newest:
        found.update(newest)
        newest = set(symbols(formula for name in newest for formula in causes.get(name, ()))) - found
    return found
