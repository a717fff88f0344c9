"""Errors that go together, as those of outputs from one sample do."""

import numpy as np

from sbmlkit.jit import lean_kernel


@lean_kernel
def decorrelate(values: np.ndarray, clusters: np.ndarray, correlation: float, power: float) -> None:
    """Multiply each row of `values`, in place, by a power of the errors' correlation matrix: -0.5 whitens.

    Errors are equally correlated within each row of `clusters`, which holds columns of `values`.
    """
    count, size = clusters.shape
    apart, together = (1 - correlation) ** power, (1 + (size - 1) * correlation) ** power
    for row in range(len(values)):
        for cluster in range(count):
            total = 0.0
            for k in range(size):
                total += values[row, clusters[cluster, k]]
            for k in range(size):
                column = clusters[cluster, k]
                values[row, column] = values[row, column] * apart + total / size * (together - apart)
