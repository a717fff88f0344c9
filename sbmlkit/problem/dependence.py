"""What can influence what in a problem, from its formulas alone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sbmlkit.problem.expression import Expr, in_order, symbol
from sbmlkit.problem.problem import Problem


def influenced_by(problem: Problem, names: Iterable[str]) -> set[str]:
    """The ids whose values may change with these ids."""
    effects = defaultdict(list)
    for node, causes in _causes(problem).items():
        for cause in causes:
            effects[cause].append(node)
    return {node.name for node in _reached(map(symbol, names), effects) if node.name}


def unobserved(problem: Problem) -> list[str]:
    """The estimated parameters on which no row of the measurement table can depend."""
    rows = problem.measurements
    observables = [problem.observables[name] for name in rows["observable"].unique()]
    formulas = [formula for observable in observables for formula in (observable.formula, observable.noise)]
    overrides = {item for items in {*rows["overrides"], *rows["noise_overrides"]} for item in items}
    seen = _reached(in_order(formulas), _causes(problem))
    return [name for name in problem.estimated if name not in overrides and symbol(name) not in seen]


def _causes(problem: Problem) -> dict[Expr, list[Expr]]:
    model = problem.model
    setters = [*zip(model.states, model.rates, strict=True), *model.volumes.items()]
    setters += [(name, value) for name, value in model.initial.items() if name not in problem.parameters]
    for event in model.events:
        timing = [part for part in (event.trigger, event.delay, event.priority) if part is not None]
        for name, value in event.assignments.items():
            setters += [(name, cause) for cause in (value, *timing)]
    for periods in problem.experiments.values():
        setters += [change for period in periods for change in period.changes.items()]
    formulas = [*(value for _, value in setters), *(event.trigger for event in model.events)]
    causes = {node: list(node.args) for node in in_order(formulas)}
    for name, value in setters:
        causes.setdefault(symbol(name), []).append(value)
    return causes


def _reached(starts: Iterable[Expr], following: Mapping[Expr, list[Expr]]) -> set[Expr]:
    found = set(starts)
    stack = list(found)
    while stack:
        for node in following.get(stack.pop(), ()):
            if node not in found:
                found.add(node)
                stack.append(node)
    return found
