"""The entry for formulas that are evaluated on each row of a matrix."""

import numpy as np

from sbmlkit.jit import lean_kernel
from sbmlkit.jit.pointers import run


@lean_kernel
def for_each_row(
    routine: int,
    registers: np.ndarray,
    inputs: int,
    outputs: np.ndarray,
    times: np.ndarray,
    rows: np.ndarray,
    results: np.ndarray,
) -> None:
    """The routine finds its `inputs` in the first registers, and time after them. `outputs` are registers."""
    for row in range(len(rows)):
        for k in range(inputs):
            registers[k] = rows[row, k]
        registers[inputs] = times[row]
        run(routine, registers.ctypes)
        for k in range(len(outputs)):
            results[row, k] = registers[outputs[k]]
