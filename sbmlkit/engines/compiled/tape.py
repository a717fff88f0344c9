"""A program's expressions as a routine, for programs that are evaluated very many times."""

from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np

from sbmlkit.engines.compiled.kernels.rows import for_each_row
from sbmlkit.engines.compiled.routines import RUNS_BEFORE_COMPILING, Assembler
from sbmlkit.jit.pointers import writable
from sbmlkit.problem.expression import TIME, Expr


class CompiledTape:
    def __init__(self, outputs: Sequence[Expr], columns: Mapping[str, int]) -> None:
        assembler = self._assembler = Assembler()
        self._inputs, self._rows = max(columns.values(), default=-1) + 1, 0
        assembler.reserve(self._inputs + 1)
        assembler.symbols = {**columns, TIME.name: self._inputs}
        computed = list(dict.fromkeys(node for node in outputs if node.args))
        places = dict(zip(computed, count(assembler.reserve(len(computed)))))
        self._routine = assembler.write(computed, places.values())
        self._outputs = np.array(
            [places[node] if node.args else assembler.leaf(node) for node in outputs], dtype=np.uint64
        )
        self._registers = assembler.new_registers()

    def run(self, values: np.ndarray, time: np.ndarray | float, out: np.ndarray | None = None) -> np.ndarray:
        shape = len(values), len(self._outputs)
        times, results = np.empty(len(values)), np.empty(shape) if out is None else out
        if values.ndim != 2 or values.shape[1] < self._inputs or results.shape != shape:
            raise ValueError(f"The program needs {self._inputs} inputs in each row; got {values.shape}.")
        times[:], self._rows = time, self._rows + len(values)
        if self._rows > 2 * RUNS_BEFORE_COMPILING:  # a row is less work than a step
            self._assembler.compile([self._routine])
        routine, registers = self._routine.address, self._registers.copy()
        for_each_row(routine, registers, self._inputs, self._outputs, times, writable(values), results)
        return results
