"""Toward standard normal errors and unknowns."""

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


@lean_kernel
def by_coordinates(
    derivatives: np.ndarray,
    factors: np.ndarray,
    chosen: np.ndarray,
    scales: np.ndarray,
    weights: np.ndarray,
    found: np.ndarray,
) -> None:
    """Add to `found` (chosen coordinate, point) the derivatives, times `scales` and the points' `weights`.

    `derivatives` are by parameter, place and point. `factors` (parameter, place, coordinate) are lower
    triangular. Coordinates are counted through all parameters.
    """
    _, size, points = derivatives.shape
    for row in range(len(chosen)):
        parameter, coordinate, total = chosen[row] // size, chosen[row] % size, found[row]
        for place in range(coordinate, size if coordinate else 1):
            factor, own = factors[parameter, place, coordinate], derivatives[parameter, place]
            for point in range(points):
                total[point] += factor * own[point]
        scale = scales[chosen[row]]
        for point in range(points):
            total[point] *= scale * weights[point]
