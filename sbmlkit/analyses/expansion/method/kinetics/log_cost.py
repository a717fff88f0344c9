"""The robust cost of a motif on a site's logarithms, in several conditions at once.

A fit is searched in units of its prior: log k = centre + spread z, where z is standard normal. Each column of
the data has a condition, a step edge and a group. The columns of one group share an unknown level, which is
fitted in passing. Those of the group `RATIO` are ratios to condition 0, and have none.
"""

import numpy as np

from sbmlkit.analyses.expansion.method.kinetics.integration import (
    TINY,
    fill_rates,
    integrate,
    integrate_sensitivities,
)
from sbmlkit.analyses.expansion.method.kinetics.motifs import MAX_CONSTANTS
from sbmlkit.jit import kernel, lean_inner_kernel

COLUMN = np.dtype([("condition", np.int64), ("edge", np.int64), ("group", np.int64)])
RATIO = -1
# The degrees of freedom of Student's t. A point 10 errors off costs as much as a normal one 4 errors off.
TAILS = 4.0
_LEVEL_ITERATIONS = 3


def point_costs(residuals: np.ndarray) -> np.ndarray:
    """Return the cost of residuals in units of their errors. For normal noise it is close to their square."""
    return np.asarray((TAILS + 1) * np.log1p(residuals**2 / TAILS))


def point_weights(residuals: np.ndarray) -> np.ndarray:
    """Return the factor on a point's precision with which least squares has the robust fit's optimum."""
    return np.asarray((TAILS + 1) / (TAILS + residuals**2))


@kernel
def evaluate(
    roles: np.ndarray,
    inputs: np.ndarray,
    sizes: np.ndarray,
    spreads: np.ndarray,
    fits: np.ndarray,
    centres: np.ndarray,
    members: np.ndarray,
    z: np.ndarray,
    curves: np.ndarray,
    steps: np.ndarray,
    columns: np.ndarray,
    mean: np.ndarray,
    precision: np.ndarray,
    linearised: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the cost of `fits[members]` at `z` with its prior, the gradient and the Gauss-Newton matrix.

    `curves` is (condition, node, time). Unless it is empty, `linearised` (member, column, 1 + constant) is
    filled with each fitted value and its sensitivities to z.
    """
    count, width = z.shape
    cost, gradient, hessian = np.zeros(count), np.zeros((count, width)), np.zeros((count, width, width))
    rates, partials = np.empty((2, curves.shape[2])), np.zeros((MAX_CONSTANTS, curves.shape[2]))
    path = np.empty((len(steps) + 2, MAX_CONSTANTS + 1))
    values, weights = np.empty((len(columns), MAX_CONSTANTS + 1)), np.empty(len(columns))
    k, row = np.ones(MAX_CONSTANTS), np.empty(MAX_CONSTANTS)
    for n in range(count):
        fit = fits[members[n]]
        size, role, spread = sizes[fit.motif], roles[fit.motif], spreads[fit.motif]
        _constants(centres[members[n]], spread, z[n], size, k)
        values[:] = 0.0
        for condition in range(len(curves)):
            first, second = curves[condition, fit.input1], curves[condition, fit.input2]
            to_pool, from_pool = fill_rates(role, inputs[fit.motif], k, first, second, rates, partials)
            integrate_sensitivities(role, size, rates, partials, to_pool, from_pool, steps, path)
            for t in range(len(columns)):
                sign = _sign(columns[t].condition, columns[t].group, condition)
                if sign != 0.0:
                    edge = columns[t].edge
                    p = max(path[edge, 0], TINY)
                    values[t, 0] += sign * np.log(p)
                    for j in range(size):
                        values[t, j + 1] += sign * path[edge, j + 1] / p
        _level(columns, mean[fit.site], precision[fit.site], size, values, weights)
        for t in range(len(columns)):
            residual = values[t, 0] - mean[fit.site, t]
            cost[n] += (TAILS + 1) * np.log1p(precision[fit.site, t] * residual * residual / TAILS)
            for i in range(size):
                row[i] = 0.0
                for j in range(size):
                    row[i] += values[t, j + 1] * spread[j, i]
            for i in range(size):
                gradient[n, i] += 2.0 * weights[t] * residual * row[i]
                for j in range(size):
                    hessian[n, i, j] += 2.0 * weights[t] * row[i] * row[j]
            if len(linearised):
                linearised[n, t, 0] = values[t, 0]
                for i in range(size):
                    linearised[n, t, i + 1] = row[i]
        for i in range(width):
            cost[n] += z[n, i] * z[n, i]
            gradient[n, i] += 2.0 * z[n, i]
            hessian[n, i, i] += 2.0
    return cost, gradient, hessian


@kernel
def library_starts(
    roles: np.ndarray,
    inputs: np.ndarray,
    sizes: np.ndarray,
    spreads: np.ndarray,
    fits: np.ndarray,
    centres: np.ndarray,
    points: np.ndarray,
    point_counts: np.ndarray,
    curves: np.ndarray,
    steps: np.ndarray,
    columns: np.ndarray,
    mean: np.ndarray,
    precision: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return for each fit which of its motif's `points` is best by least squares, and that sum of squares.

    A library belongs to a motif and its parents, so neighbours in `fits` that share those share it.
    """
    nodes, most = curves.shape[2], points.shape[1]
    rates, partials, curve = np.empty((2, nodes)), np.empty((MAX_CONSTANTS, nodes)), np.empty(nodes)
    k, logs = np.ones(MAX_CONSTANTS), np.empty((len(columns), most))
    costs, sums = np.empty(most), np.zeros(most)
    best, best_costs = np.zeros(len(fits), np.int64), np.full(len(fits), np.inf)
    built = (-1, -1, -1)
    for n in range(len(fits)):
        fit = fits[n]
        count = point_counts[fit.motif]
        if built != (fit.motif, fit.input1, fit.input2):
            built = (fit.motif, fit.input1, fit.input2)
            logs[:] = 0.0
            for m in range(count):
                _constants(centres[n], spreads[fit.motif], points[fit.motif, m], sizes[fit.motif], k)
                for condition in range(len(curves)):
                    first, second = curves[condition, fit.input1], curves[condition, fit.input2]
                    to_pool, from_pool = fill_rates(
                        roles[fit.motif], inputs[fit.motif], k, first, second, rates, partials
                    )
                    integrate(rates, to_pool, from_pool, steps, -1.0, 0.0, curve)
                    for t in range(len(columns)):
                        sign = _sign(columns[t].condition, columns[t].group, condition)
                        if sign != 0.0:
                            logs[t, m] += sign * np.log(max(curve[2 * columns[t].edge], TINY))
        total = TINY
        for m in range(count):
            costs[m] = sums[m] = 0.0
        for t in range(len(columns)):
            weight, target = precision[fit.site, t], mean[fit.site, t]
            total += weight
            for m in range(count):
                difference = logs[t, m] - target
                costs[m] += weight * difference * difference
                sums[m] += weight * difference
            if columns[t].group != RATIO and (
                t + 1 == len(columns) or columns[t + 1].group != columns[t].group
            ):
                for m in range(count):
                    costs[m] -= sums[m] * sums[m] / total
                    sums[m] = 0.0
                total = TINY
        for m in range(count):
            if costs[m] < best_costs[n]:
                best[n], best_costs[n] = m, costs[m]
    return best, best_costs


@lean_inner_kernel
def _constants(centre: np.ndarray, spread: np.ndarray, z: np.ndarray, size: int, k: np.ndarray) -> None:
    for j in range(size):
        log_k = centre[j]
        for i in range(size):
            log_k += spread[j, i] * z[i]
        k[j] = np.exp(log_k)


@lean_inner_kernel
def _sign(own_condition: int, group: int, condition: int) -> float:
    """How the logarithm of p in `condition` enters a column."""
    if own_condition == condition:
        return 1.0
    return -1.0 if group == RATIO and condition == 0 else 0.0


@lean_inner_kernel
def _level(
    columns: np.ndarray,
    mean: np.ndarray,
    precision: np.ndarray,
    size: int,
    values: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Move each group of `values` to its robust level, with their sensitivities, and fill `weights`."""
    first = 0
    while first < len(columns):
        last, has_level = first, columns[first].group != RATIO
        while last < len(columns) and columns[last].group == columns[first].group:
            weights[last] = precision[last]
            last += 1
        level, total = 0.0, TINY
        for iteration in range(_LEVEL_ITERATIONS + 1):
            level, total = 0.0, TINY
            for t in range(first, last if has_level else first):
                level, total = level + weights[t] * (mean[t] - values[t, 0]), total + weights[t]
            level /= total
            for t in range(first, last if iteration < _LEVEL_ITERATIONS else first):
                residual = values[t, 0] + level - mean[t]
                weights[t] = precision[t] * (TAILS + 1) / (TAILS + precision[t] * residual * residual)
        for t in range(first, last):
            values[t, 0] += level
        for j in range(1, size + 1 if has_level else 0):
            average = 0.0
            for t in range(first, last):
                average += weights[t] * values[t, j]
            for t in range(first, last):
                values[t, j] -= average / total
        first = last
