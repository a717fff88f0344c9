"""Expressions evaluated with NumPy for many members at once, with their derivatives."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sbmlkit.engines.taming import tamed
from sbmlkit.problem.expression import OPERATIONS, TIME, Expr, gradients, in_order, symbols


class _Tape:
    """A fixed order of NumPy calls."""

    def __init__(self, outputs: Sequence[Expr], columns: Mapping[str, int]) -> None:
        slot = {node: position for position, node in enumerate(in_order(outputs))}
        self._constants = [np.float64(node.value) for node in slot]
        inputs = [node for node in slot if node.op == "symbol" and node is not TIME]
        self._inputs = [slot[node] for node in inputs]
        self._columns = np.array([columns[node.name] for node in inputs], dtype=np.int64)
        self._time = slot.get(TIME, len(slot))
        self._steps = [(slot[n], OPERATIONS[n.op], [slot[arg] for arg in n.args]) for n in slot if n.args]
        self._outputs = [slot[node] for node in outputs]

    def run(self, values: np.ndarray, time: np.ndarray | float, out: np.ndarray | None = None) -> np.ndarray:
        slots: list[Any] = [*self._constants, None]
        slots[self._time] = time
        # Contiguous columns, so that NumPy rounds a member alike in a batch of any size.
        for position, column in zip(self._inputs, values.T[self._columns], strict=True):
            slots[position] = column
        with np.errstate(all="ignore"):
            for target, operation, args in self._steps:
                slots[target] = operation(*[slots[arg] for arg in args])
        results = np.empty((len(self._outputs), len(values))) if out is None else out.T
        for row, position in enumerate(self._outputs):
            results[row] = slots[position]
        return results.T


class Program:
    """`outputs` as functions of time and of the columns of a (member, input) array.

    `used` are the columns that they depend on. A `compiled` program takes longer to make and less to call.
    """

    def __init__(self, outputs: Sequence[Expr], inputs: Sequence[str], compiled: bool = False) -> None:
        self.outputs, self._inputs, self._compiled = list(outputs), inputs, compiled
        names = set(symbols(outputs))
        self._columns = {name: column for column, name in enumerate(inputs) if name in names}
        self._tamed = tamed(outputs)
        self._tape = self._new_tape(self._tamed)
        self.used = np.array(list(self._columns.values()), dtype=np.int64)

    def __call__(
        self, values: np.ndarray, time: np.ndarray | float = 0.0, out: np.ndarray | None = None
    ) -> np.ndarray:
        return self._tape.run(values, time, out)

    def push(
        self,
        values: np.ndarray,
        tangents: np.ndarray,
        time: np.ndarray | float = 0.0,
        time_tangents: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The outputs, and their tangents given those of all inputs (member, input, direction)."""
        count, _, directions = tangents.shape
        if not directions:
            return self(values, time), np.zeros((count, len(self.outputs), 0))
        outputs, derivatives = self.derivatives(values, time)
        pushed = chain(derivatives[:, :, :-1], tangents[:, self.used])
        if time_tangents is not None:
            pushed += chain(derivatives[:, :, -1:], time_tangents[:, None])
        return outputs, pushed

    def derivatives(self, values: np.ndarray, time: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """The outputs, and their derivatives (member, output, used column and then time)."""
        tape, rows, columns = self._with_derivatives
        results = tape.run(values, time)
        derivatives = np.zeros((len(values), len(self.outputs), len(self.used) + 1))
        derivatives[:, rows, columns] = results[:, len(self.outputs) :]
        return results[:, : len(self.outputs)], derivatives

    def _new_tape(self, outputs: Sequence[Expr]) -> Any:
        if not self._compiled:
            return _Tape(outputs, self._columns)
        from sbmlkit.engines.compiled.tape import CompiledTape

        return CompiledTape(outputs, self._columns)

    @cached_property
    def _with_derivatives(self) -> tuple[Any, np.ndarray, np.ndarray]:
        position = {name: column for column, name in enumerate([*self._columns, TIME.name])}
        entries = [
            (row, position[name], derivative)
            for row, derivatives in enumerate(gradients(self._tamed, position))
            for name, derivative in derivatives.items()
        ]
        rows, columns = (np.array([entry[part] for entry in entries], dtype=np.int64) for part in (0, 1))
        return self._new_tape([*self._tamed, *(derivative for _, _, derivative in entries)]), rows, columns

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.outputs, self._inputs, self._compiled)


def chain(derivatives: np.ndarray, tangents: np.ndarray) -> np.ndarray:
    """derivatives @ tangents, where an infinite derivative does no harm to an input that does not move."""
    finite = np.isfinite(derivatives)
    with np.errstate(all="ignore"):
        if finite.all():
            return derivatives @ tangents
        return np.where(~finite @ (tangents != 0), np.nan, np.where(finite, derivatives, 0) @ tangents)
