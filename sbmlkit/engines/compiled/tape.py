"""A program's expressions as machine code, for programs that are evaluated very many times."""

from collections.abc import Mapping, Sequence

import numpy as np

from sbmlkit.engines.compiled.machine_code import MachineCode
from sbmlkit.jit import lean_kernel
from sbmlkit.jit.pointers import call_model, floats
from sbmlkit.problem.expression import Expr


class CompiledTape:
    def __init__(self, outputs: Sequence[Expr], columns: Mapping[str, int]) -> None:
        self._code, self._size = MachineCode([outputs], columns), len(outputs)
        self._inputs = max(columns.values(), default=-1) + 1

    def run(self, values: np.ndarray, time: np.ndarray | float) -> np.ndarray:
        if values.ndim != 2 or values.shape[1] < self._inputs:
            raise ValueError(
                f"The program needs {self._inputs} inputs in each row; got the shape {values.shape}."
            )
        times, results = np.full(len(values), time, dtype=float), np.empty((len(values), self._size))
        _for_each_row(self._code.addresses[0], times, floats(values), results)
        return results


@lean_kernel
def _for_each_row(function: int, times: np.ndarray, rows: np.ndarray, results: np.ndarray) -> None:
    for row in range(len(rows)):
        call_model(function, times[row], rows[row].ctypes, results[row].ctypes)
