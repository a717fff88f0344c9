"""Matrix products in kernels. Numba's `np.dot` cannot subtract in place, and takes seconds to compile."""

from typing import Any

import numpy as np
from numba import types

from sbmlkit.jit import lean_called_kernel

PLAIN, TRANSPOSED, _DOUBLE = (np.int8(ord(letter)) for letter in "ntd")
STORE, SUBTRACT = np.array([1.0, 0.0]), np.array([-1.0, 1.0])  # the factors of the product, and of `out`

_DOUBLES, _SIZE = types.CPointer(types.float64), types.intp
_gemm: Any = types.ExternalFunction(  # SciPy's BLAS, as `np.dot` reaches it
    "numba_xxgemm",
    types.intc(*[types.int8] * 3, *[_SIZE] * 3, _DOUBLES, *[_DOUBLES, _SIZE] * 2, _DOUBLES, _DOUBLES, _SIZE),
)


@lean_called_kernel
def multiply(
    left: np.ndarray,
    left_form: np.int8,
    right: np.ndarray,
    right_form: np.int8,
    out: np.ndarray,
    how: np.ndarray,
) -> None:
    """All are contiguous. BLAS reads them by columns, so it is given the transposed product."""
    (rows, columns), inner = out.shape, left.shape[1] if left_form == PLAIN else left.shape[0]
    _gemm(
        _DOUBLE, right_form, left_form, columns, rows, inner,
        how.ctypes, right.ctypes, right.shape[1], left.ctypes, left.shape[1],
        how[1:].ctypes, out.ctypes, columns,
    )  # fmt: skip
