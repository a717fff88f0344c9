"""Many formulas at one point, with derivatives whose cost follows the size of the formulas.

A `Program` makes one NumPy call for each operation, and a dense matrix of derivatives. Here one call makes
all operations of a kind that are ready, and derivatives are carried through them, forwards or backwards.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from sbmlkit.engines.program import Program
from sbmlkit.problem.expression import OPERATIONS, TIME, Expr, apply, in_order, symbol


class Graph:
    """`outputs` as functions of time and of a vector with a value for each of `inputs`."""

    def __init__(self, outputs: Sequence[Expr], inputs: Sequence[str]) -> None:
        place = {symbol(name): position for position, name in enumerate(inputs)} | {TIME: len(inputs)}
        self._inputs, nodes = len(inputs), in_order(outputs, known=place)
        depths: dict[Expr, int] = {}
        groups = defaultdict(list)
        for position, node in enumerate(nodes, start=len(inputs) + 1):
            place[node] = position
            if node.args:
                depths[node] = 1 + max(depths.get(arg, 0) for arg in node.args)
                groups[depths[node], node.op].append([position, *(place[arg] for arg in node.args)])
        self._constants = np.array([node.value for node in nodes])
        self._groups = [(op, np.array(rows).T) for (_, op), rows in sorted(groups.items())]
        self._outputs = np.array([place[node] for node in outputs], dtype=int)

    def __call__(self, values: np.ndarray, time: float = 0.0) -> np.ndarray:
        return self._evaluate(values, time)[self._outputs]

    def push(
        self, values: np.ndarray, tangents: np.ndarray, time: float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The outputs, and their tangents given those of the inputs (input, direction)."""
        nodes = self._evaluate(values, time)
        moved = np.zeros((len(nodes), tangents.shape[1]))
        moved[: self._inputs] = tangents
        for op, places in self._groups if tangents.any() else ():
            moved[places[0]] = product(_partials(op, nodes[places[1:]])[:, :, None], moved[places[1:]]).sum(0)
        return nodes[self._outputs], moved[self._outputs]

    def pull(self, values: np.ndarray, weights: np.ndarray, time: float = 0.0) -> tuple[np.ndarray, float]:
        """The gradient of the weighted sum of the outputs: by the inputs, and by time."""
        nodes = self._evaluate(values, time)
        pulled = np.zeros(len(nodes))
        np.add.at(pulled, self._outputs, weights)
        for op, places in reversed(self._groups):
            np.add.at(pulled, places[1:], product(_partials(op, nodes[places[1:]]), pulled[places[0]]))
        return pulled[: self._inputs], float(pulled[self._inputs])

    def _evaluate(self, values: np.ndarray, time: float) -> np.ndarray:
        nodes = np.concatenate([values, [time], self._constants])
        with np.errstate(all="ignore"):
            for op, places in self._groups:
                nodes[places[0]] = OPERATIONS[op](*nodes[places[1:]])
        return nodes


def product(partials: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """An infinite or undefined factor does no harm beside zero, as in the branch that a choice leaves out."""
    with np.errstate(all="ignore"):
        return np.where((partials == 0) | (changes == 0), 0.0, partials * changes)


def _partials(op: str, arguments: np.ndarray) -> np.ndarray:
    """Of an operation by each argument, for arrays (argument, node)."""
    program, partials = _operation(op, len(arguments)), np.zeros(arguments.shape)
    partials[program.used] = program.derivatives(arguments.T, 0.0)[1][:, 0, :-1].T
    return partials


@cache
def _operation(op: str, count: int) -> Program:
    names = ["a", "b", "c"][:count]
    return Program([apply(op, *map(symbol, names))], names)
