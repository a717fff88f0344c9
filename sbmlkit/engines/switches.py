"""The times at which a model's inputs switch or its events may fire, found in NumPy.

The compiled engine finds its own. This serves RoadRunner, steady states and methods that plan their steps.
"""

from functools import lru_cache

import numpy as np

from sbmlkit.engines.intervals import jump_times
from sbmlkit.engines.program import Program
from sbmlkit.engines.protocol import Batch
from sbmlkit.problem.expression import (
    COMPARISONS,
    JUMPS,
    TIME,
    ZERO,
    Expr,
    apply,
    depending_on,
    in_order,
    substitute,
    symbols,
)
from sbmlkit.problem.model import Model

_SHARPENING = ("exp", "pow", "tanh", "div")


class Switches:
    """A switch that is linear in time has its time as a formula. Any other is searched for."""

    def __init__(self, model: Model) -> None:
        roots = [*model.rates, *model.volumes.values(), *(event.trigger for event in model.events)]
        nodes = in_order(roots)
        on_states = depending_on(roots, set(model.states))
        timed = depending_on(roots, {TIME.name}) - on_states
        self.fire_inside_stretches = [e for e in model.events if e.delayed or e.trigger in on_states]
        self.volumes_jump = any(
            node.op in JUMPS and node in timed for node in in_order(model.volumes.values())
        )
        slopes = _slopes_in_time(nodes, timed, on_states)
        sharpened = set(in_order(node.args[-(node.op == "div")] for node in nodes if node.op in _SHARPENING))
        lines: list[Expr] = []
        searched: list[Expr] = []
        for node in (node for node in nodes if node in timed and node not in slopes):
            if node.op in COMPARISONS or node.op in ("min", "max"):
                left, right = node.args
                if left in slopes and right in slopes:
                    slopes[left - right] = slopes[left] - slopes[right]
                    lines.append(left - right)
                else:
                    searched.append(node if node.op in COMPARISONS else apply("lt", left, right))
            elif node.op == "floor" or (node.op == "abs" and node.args[0] not in slopes):
                searched.append(node if node.op == "floor" else apply("lt", node.args[0], 0))
            elif node.op in ("sin", "cos") and node in sharpened:  # a pulse may sit on each crest or trough
                searched.append(apply("floor", node.args[0] / np.pi + 0.5 * (node.op == "sin")))
            else:  # a smooth pulse, such as exp(-(time - 5)^2 / 1e-6), peaks where its linear part is zero
                lines += [arg for arg in node.args if arg in timed and arg in slopes]
        at_zero = substitute(lines, {TIME.name: ZERO})
        times = [-offset / slopes[line] for line, offset in zip(lines, at_zero, strict=True)]
        self.exist = (
            bool(searched)
            or any(node.op in JUMPS and node in timed for node in nodes)
            or any(time is not ZERO for time in times)
        )
        self._times = Program(list(dict.fromkeys(times)), model.variables)
        self._last_input = max([0.0, *(schedule.times.max() for schedule in model.inputs)])
        self._searched = tuple(searched)
        self._searched_names = [name for name in symbols(searched) if name != TIME.name]
        self._searched_columns = [model.index[name] for name in self._searched_names]

    def latest(self, batch: Batch) -> np.ndarray:
        """For each member, the last switch whose time is known beforehand, or 0."""
        if not self._times.outputs:
            return np.full(len(batch), self._last_input)
        times = self._times(batch.values)
        return np.where(np.isfinite(times), times, 0).max(axis=1, initial=self._last_input)

    def next(self, batch: Batch, now: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Each member's next stop after `now`, at most `end`."""
        times = self._times(batch.values)
        times = np.where(times > now[:, None], times, np.inf)
        stop = np.minimum(times.min(axis=1, initial=np.inf), end)
        for member in np.flatnonzero(batch.alive & (now < end)) if self._searched else ():
            constants = tuple(
                zip(self._searched_names, batch.values[member, self._searched_columns], strict=True)
            )
            found = _search(self._searched, constants, min(now[member], 0.0), end[member])
            stop[member] = found[found > now[member]].min(initial=stop[member])
        return stop


@lru_cache(maxsize=1024)
def _search(
    jumps: tuple[Expr, ...], constants: tuple[tuple[str, float], ...], start: float, end: float
) -> np.ndarray:
    return jump_times(jumps, dict(constants), start, end)


def _slopes_in_time(nodes: list[Expr], timed: set[Expr], on_states: set[Expr]) -> dict[Expr, Expr]:
    """The slope of each node that is constant or linear in time."""
    slopes: dict[Expr, Expr] = {}
    for node in (node for node in nodes if node not in on_states):
        if node is TIME or node not in timed:
            slopes[node] = ZERO + (node is TIME)
        elif all(arg in slopes for arg in node.args):
            first, last = node.args[0], node.args[-1]
            if node.op in ("add", "sub", "neg"):
                slopes[node] = apply(node.op, *(slopes[arg] for arg in node.args))
            elif node.op in ("mul", "div") and last not in timed:
                slopes[node] = apply(node.op, slopes[first], last)
            elif node.op == "mul" and first not in timed:
                slopes[node] = first * slopes[last]
    return slopes
