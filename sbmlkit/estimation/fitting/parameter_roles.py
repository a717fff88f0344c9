"""Which estimated parameters are only scales, offsets or noise levels, read from the formulas."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from sbmlkit.problem.expression import (
    ONE,
    ZERO,
    Expr,
    gradients,
    in_order,
    number,
    substitute,
    symbol,
    symbols,
)
from sbmlkit.problem.problem import Observable, Problem


@dataclass(frozen=True)
class Roles:
    """Each measured row's scale, offset and noise level, as positions among the estimated, or -1."""

    scale: np.ndarray
    offset: np.ndarray
    noise: np.ndarray
    blocks: list[np.ndarray]  # scales and offsets that share rows


@dataclass(frozen=True)
class _Kind:
    """Rows whose formulas have the same parameters in the same places."""

    observable: Observable
    formula: Expr
    noise: Expr
    rows: list[int]


def find_roles(problem: Problem, rows: np.ndarray, wanted: bool = True) -> Roles:
    """The roles in these rows of the measurement table. Unless they are `wanted`, nothing has one."""
    kinds = _kinds(problem, rows) if wanted else []
    inner = {
        name
        for name in set(problem.estimated) - _used_by_the_model(problem)
        if (parameter := problem.parameters[name]).prior is None and parameter.lower < parameter.upper
    }
    censored = rows[problem.measurements["value"].isna().to_numpy()[rows]]
    inner -= {*symbols(part for kind in _kinds(problem, censored) for part in (kind.formula, kind.noise))}
    estimated = problem.estimated
    position = {name: column for column, name in enumerate(estimated)}
    while True:
        columns, refused = np.full((3, len(rows)), -1), set()
        uses = defaultdict(set)
        for kind in kinds:
            found, misused = _roles_in(kind, inner, problem)
            refused |= misused
            columns[:, kind.rows] = [[position.get(name, -1)] for name in found]
            for role, name in enumerate(found):
                observable = kind.observable
                uses[name].add(
                    (role, observable.distribution, role == 0 and observable.transformation != "lin")
                )
        refused |= {name for name, ways in uses.items() if name and len(ways) > 1}
        blocks = [] if refused else _blocks(columns[0], columns[1])
        # A block is solved before its noise is known, so all its rows need the same noise level.
        levels = defaultdict(set)
        for scale, offset, level in np.unique(columns.T, axis=0).tolist():
            levels[scale].add(level)
            levels[offset].add(level)
        for block in blocks:
            if len(own := set().union(*(levels[column] for column in block))) > 1:
                refused |= {estimated[column] for column in own if column >= 0}
        if not refused:
            return Roles(columns[0], columns[1], columns[2], blocks)
        inner -= refused


def noise_is_estimated(problem: Problem, rows: np.ndarray) -> np.ndarray:
    """For these rows of the measurement table: can the noise change with the estimated parameters?"""
    fixed = problem.parameters.keys() - set(problem.estimated)
    moving = ({*problem.model.variables} - fixed) | set(problem.estimated)
    estimated = np.zeros(len(rows), dtype=bool)
    for kind in _kinds(problem, rows):
        estimated[kind.rows] = not moving.isdisjoint(symbols([kind.noise]))
    return estimated


def noise_parameters(problem: Problem, rows: np.ndarray) -> set[str]:
    """The estimated parameters that set nothing but the noise in these rows."""
    kinds, changes = _kinds(problem, rows), _changes(problem)
    for_noise, for_values = (
        {*symbols(kind.noise for kind in kinds)},
        {*symbols([*(kind.formula for kind in kinds), *problem.model.rates]), *problem.model.states},
    )
    for names in (for_noise, for_values):  # a condition may pass a parameter on under another name
        names |= {
            *symbols(value for change in changes for target, value in change.items() if target in names)
        }
        names |= {*symbols(problem.model.initial[name] for name in names & problem.model.initial.keys())}
    return (for_noise - for_values) & set(problem.estimated)


def _changes(problem: Problem) -> list[Mapping[str, Expr]]:
    changes = [period.changes for periods in problem.experiments.values() for period in periods]
    return changes + [event.assignments for event in problem.model.events]


def _used_by_the_model(problem: Problem) -> set[str]:
    model, changes = problem.model, _changes(problem)
    formulas = [*model.rates, *model.initial.values(), *model.volumes.values()]
    formulas += [part for event in model.events for part in (event.trigger, event.priority or ZERO)]
    formulas += [value for change in changes for value in change.values()]
    # RoadRunner evaluates the delays, so their parameters are not seen here.
    in_delays = model.variables if any(event.delayed for event in model.events) else ()
    return {*symbols(formulas), *model.states, *in_delays, *(name for change in changes for name in change)}


def _kinds(problem: Problem, rows: np.ndarray) -> list[_Kind]:
    table, members = problem.measurements.iloc[rows], defaultdict(list)
    for row, (name, own, for_noise) in enumerate(
        zip(*(table[name].tolist() for name in ("observable", "overrides", "noise_overrides")), strict=True)
    ):
        # Of numbers only zero changes a formula's form.
        members[name, *(item if isinstance(item, str) else item == 0 for item in (*own, *for_noise))].append(
            row
        )
    kinds = []
    for (name, *items), own_rows in members.items():
        observable = problem.observables[name]
        placeholders = (*observable.placeholders, *observable.noise_placeholders)
        given = {
            placeholder: symbol(item) if isinstance(item, str) else number(0) if item else symbol("<number>")
            for placeholder, item in zip(placeholders, items, strict=True)
        }
        formula, noise = substitute([observable.formula, observable.noise], given)
        kinds.append(_Kind(observable, formula, noise, own_rows))
    return kinds


def _roles_in(kind: _Kind, inner: Collection[str], problem: Problem) -> tuple[tuple[str, str, str], set[str]]:
    """The scale, offset and noise level ("" for none), and the candidates that occur in another way."""
    in_formula, in_noise = (
        [name for name in symbols([f]) if name in inner] for f in (kind.formula, kind.noise)
    )
    normal, linear = kind.observable.distribution == "normal", kind.observable.transformation == "lin"
    derivatives = gradients([kind.formula], in_formula)[0]
    offset = next((n for n in in_formula if normal and linear and _is_term(n, kind.formula, derivatives)), "")
    rest = substitute([kind.formula], {offset: ZERO})[0] if offset else kind.formula
    positive = {name for name in (*in_formula, *in_noise) if problem.parameters[name].lower > 0}
    scale = next((n for n in in_formula if normal and (linear or n in positive) and _is_factor(n, rest)), "")
    level = next((n for n in in_noise if problem.parameters[n].lower >= 0 and _is_factor(n, kind.noise)), "")
    return (scale, offset, level), (set(in_formula) - {scale, offset}) | (set(in_noise) - {level})


def _is_term(name: str, formula: Expr, derivatives: dict[str, Expr]) -> bool:
    """A derivative of one is not enough, as the name could also move a step."""
    found = {symbol(name)}
    for node in in_order([formula]):
        if not found.isdisjoint(node.args):
            if node.op not in ("add", "sub", "neg"):
                return False
            found.add(node)
    return derivatives.get(name) is ONE


def _is_factor(name: str, formula: Expr) -> bool:
    """Whether the formula is proportional to this symbol."""
    degree: dict[Expr, float] = {}
    for node in in_order([formula]):
        inner = [degree[arg] for arg in node.args]
        if not any(inner):
            degree[node] = node.name == name
        elif node.op in ("mul", "div"):
            degree[node] = inner[0] + (inner[1] if node.op == "mul" else np.nan if inner[1] else 0)
        else:
            degree[node] = inner[0] if node.op in ("add", "sub", "neg") and inner[0] == inner[-1] else np.nan
    return degree[formula] == 1


def _blocks(scale: np.ndarray, offset: np.ndarray) -> list[np.ndarray]:
    groups: list[set[int]] = []
    for pair in dict.fromkeys(zip(scale.tolist(), offset.tolist(), strict=True)):
        if joined := set(pair) - {-1}:
            touching = [group for group in groups if group & joined]
            groups = [group for group in groups if not group & joined] + [joined.union(*touching)]
    return [np.array(sorted(group)) for group in groups]
