"""Finding every time at which a function of time jumps, however briefly, by interval arithmetic."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from sbmlkit.errors import RunError
from sbmlkit.problem.expression import OPERATIONS, TIME, Expr, in_order

Interval = tuple[Any, Any]

MAX_SWITCHES = 100_000
_PARTS = 8


def jump_times(jumps: Sequence[Expr], constants: Mapping[str, float], start: float, end: float) -> np.ndarray:
    """The first floating-point time after each change of any of `jumps`, which take whole values."""
    nodes, found = in_order(jumps), []
    low, high = np.array([start]), np.array([end])
    while len(low):
        bounds = _enclose(nodes, constants, (low, high))
        undecided = np.zeros(len(low), dtype=bool)
        for jump in jumps:
            undecided |= bounds[jump][0] < bounds[jump][1]
        finest = high - low <= np.spacing(np.maximum(np.maximum(-low, high), 1e-9 * (end - start)))
        found.append(high[undecided & finest])
        low, high = low[undecided & ~finest], high[undecided & ~finest]
        if len(low) > MAX_SWITCHES:
            raise RunError(f"The model switches more than {MAX_SWITCHES:,} times before time {end:g}.")
        edges = np.linspace(low, high, _PARTS + 1, axis=1)
        low, high = edges[:, :-1].ravel(), edges[:, 1:].ravel()
    return np.unique(np.concatenate(found))


def _enclose(nodes: Sequence[Expr], constants: Mapping[str, float], time: Interval) -> dict[Expr, Interval]:
    bounds: dict[Expr, Interval] = {}
    with np.errstate(all="ignore"):
        for node in nodes:
            if node is TIME:
                bounds[node] = time
            elif not node.args:
                bounds[node] = (np.float64(constants.get(node.name, node.value)),) * 2
            elif node.op in _RULES:
                bounds[node] = _RULES[node.op](*(bounds[arg] for arg in node.args))
            else:  # it rises with each of its arguments
                low, high = zip(*(bounds[arg] for arg in node.args), strict=True)
                bounds[node] = OPERATIONS[node.op](*low), OPERATIONS[node.op](*high)
    return bounds


def _corners(op: str, a: Interval, b: Interval) -> Interval:
    corners = np.broadcast_arrays(*(OPERATIONS[op](x, y) for x in a for y in b))
    return np.fmin.reduce(corners), np.fmax.reduce(corners)


def _has_zero(a: Interval) -> Any:
    return (a[0] <= 0) & (a[1] >= 0) & (a[0] < a[1])


def _unbounded_where(condition: Any, a: Interval) -> Interval:
    return np.where(condition, -np.inf, a[0]), np.where(condition, np.inf, a[1])


def _power(a: Interval, b: Interval) -> Interval:
    low, high = _corners("pow", a, b)
    through_zero = np.where(_has_zero(a), np.minimum(low, 0), low), high
    return _unbounded_where(_has_zero(a) & (b[0] < 0), through_zero)


def _wave(op: str, peak: float) -> Callable[[Interval], Interval]:
    def enclose(a: Interval) -> Interval:
        def passes(phase: float) -> Any:
            return np.floor((a[0] - phase) / (2 * np.pi)) < np.floor((a[1] - phase) / (2 * np.pi))

        ends = OPERATIONS[op](a[0]), OPERATIONS[op](a[1])
        return np.where(passes(peak + np.pi), -1, np.minimum(*ends)), np.where(
            passes(peak), 1, np.maximum(*ends)
        )

    return enclose


def _select(truth: Interval, yes: Interval, no: Interval) -> Interval:
    surely, maybe = truth[0] > 0, truth[1] > 0
    return (
        np.where(surely, yes[0], np.where(maybe, np.fmin(yes[0], no[0]), no[0])),
        np.where(surely, yes[1], np.where(maybe, np.fmax(yes[1], no[1]), no[1])),
    )


_RULES: dict[str, Callable[..., Interval]] = {
    "sub": lambda a, b: (a[0] - b[1], a[1] - b[0]),
    "neg": lambda a: (-a[1], -a[0]),
    "not": lambda a: (1 - a[1], 1 - a[0]),
    "mul": lambda a, b: _corners("zero_mul", a, b),
    "zero_mul": lambda a, b: _corners("zero_mul", a, b),
    "div": lambda a, b: _unbounded_where(_has_zero(b), _corners("div", a, b)),
    "pow": _power,
    "abs": lambda a: (np.maximum(np.maximum(a[0], -a[1]), 0), np.maximum(-a[0], a[1])),
    "sin": _wave("sin", np.pi / 2),
    "cos": _wave("cos", 0.0),
    "lt": lambda a, b: _corners("lt", a, b),
    "le": lambda a, b: _corners("le", a, b),
    "eq": lambda a, b: (1.0 * ((a[0] == b[1]) & (a[1] == b[0])), 1.0 * ((a[0] <= b[1]) & (b[0] <= a[1]))),
    "select": _select,
}
