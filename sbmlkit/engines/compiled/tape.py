"""A program's expressions as a routine, for programs that are evaluated very many times."""

from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np

from sbmlkit.engines.compiled.kernels.rows import for_each_row
from sbmlkit.engines.compiled.routines import RUNS_BEFORE_COMPILING, Assembler
from sbmlkit.problem.expression import TIME, Expr


class CompiledTape:
    def __init__(self, outputs: Sequence[Expr], columns: Mapping[str, int]) -> None:
        assembler = self._assembler = Assembler()
        self._inputs, self._outputs, self._rows = max(columns.values(), default=-1) + 1, len(outputs), 0
        assembler.reserve(self._inputs + 1)
        assembler.symbols = {**columns, TIME.name: self._inputs}
        self._results = assembler.reserve(len(outputs))
        self._routine = assembler.write(outputs, count(self._results))
        self._registers = assembler.new_registers()

    def run(self, values: np.ndarray, time: np.ndarray | float) -> np.ndarray:
        if values.ndim != 2 or values.shape[1] < self._inputs:
            raise ValueError(f"The program needs {self._inputs} inputs in each row; got {values.shape}.")
        times, results = np.empty(len(values)), np.empty((len(values), self._outputs))
        times[:], self._rows = time, self._rows + len(values)
        if self._rows > 10 * RUNS_BEFORE_COMPILING:  # copying a row takes as long as interpreting it
            self._assembler.compile([self._routine])
        places, rows = (self._inputs, self._results), np.require(values, float, ["C", "W"])
        for_each_row(self._routine.address, self._registers.copy(), *places, times, rows, results)
        return results
