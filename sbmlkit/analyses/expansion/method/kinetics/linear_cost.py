"""The published cost of a motif on a site, and the library of curves that supplies starting points."""

import numpy as np

from sbmlkit.analyses.expansion.method.kinetics.integration import (
    TINY,
    fill_rates,
    integrate,
    integrate_sensitivities,
)
from sbmlkit.analyses.expansion.method.kinetics.motifs import (
    FIRST,
    HALF,
    MAX_CONSTANTS,
    NOTHING,
    OFF,
    ON,
    TOTAL,
    UNUSED,
)
from sbmlkit.jit import kernel, lean_inner_kernel

# The published cost rejects a site that starts below this. The search meets a smooth wall instead.
BASAL_FLOOR = 0.01
WALL, WALL_STEEPNESS = 1.02 * BASAL_FLOOR, 30.0
_MOST_OCCUPIED = 0.998
# Starts of one fit lie at least this far apart in the library's unit cube.
_START_DISTANCE = 0.3


@kernel
def evaluate(
    roles: np.ndarray,
    inputs: np.ndarray,
    sizes: np.ndarray,
    fits: np.ndarray,
    members: np.ndarray,
    log_k: np.ndarray,
    curves: np.ndarray,
    steps: np.ndarray,
    observed: np.ndarray,
    mean: np.ndarray,
    weight: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the cost of `fits[members]` at `log_k`, its gradient and its Gauss-Newton matrix."""
    count, width = log_k.shape
    cost, gradient = np.zeros(count), np.zeros((count, width))
    hessian = np.zeros((count, width, width))
    rates, partials = np.empty((2, curves.shape[1])), np.zeros((MAX_CONSTANTS, curves.shape[1]))
    path = np.empty((len(steps) + 2, MAX_CONSTANTS + 1))
    k, row = np.ones(MAX_CONSTANTS), np.empty(MAX_CONSTANTS)
    for n in range(count):
        fit = fits[members[n]]
        size, role = sizes[fit.motif], roles[fit.motif]
        for j in range(size):
            k[j] = np.exp(log_k[n, j])
        to_pool, from_pool = fill_rates(
            role, inputs[fit.motif], k, curves[fit.input1], curves[fit.input2], rates, partials
        )
        integrate_sensitivities(role, size, rates, partials, to_pool, from_pool, steps, path)
        basal = path[0, 0]
        for t in range(len(observed) + 1):
            if t < len(observed):
                edge, scale = observed[t] // 2, weight[fit.site, t]
                fold = path[edge, 0] / basal
                residual = scale * (fold - mean[fit.site, t])
                for j in range(size):
                    row[j] = scale * (path[edge, j + 1] - fold * path[0, j + 1]) / basal
            elif basal < WALL:
                residual = WALL_STEEPNESS * np.log(WALL / basal)
                for j in range(size):
                    row[j] = -WALL_STEEPNESS * path[0, j + 1] / basal
            else:
                break
            cost[n] += residual * residual
            for i in range(size):
                gradient[n, i] += 2.0 * residual * row[i]
                for j in range(size):
                    hessian[n, i, j] += 2.0 * row[i] * row[j]
        for j in range(size, width):
            hessian[n, j, j] = 1.0
    return cost, gradient, hessian


@kernel
def library_starts(
    roles: np.ndarray,
    inputs: np.ndarray,
    fits: np.ndarray,
    points: np.ndarray,
    point_counts: np.ndarray,
    log_bound: float,
    curves: np.ndarray,
    steps: np.ndarray,
    observed: np.ndarray,
    rate_range: tuple[float, float],
    mean: np.ndarray,
    weight: np.ndarray,
    starts: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return for each fit the best distinct points of its library, as log k, and their costs.

    A library belongs to a motif and its parents, so neighbours in `fits` that share those share it.
    """
    nodes, times = curves.shape[1], len(observed)
    rates, partials, curve = np.empty((2, nodes)), np.empty((MAX_CONSTANTS, nodes)), np.empty(nodes)
    most = points.shape[1]
    constants, folds, costs = np.ones((most, MAX_CONSTANTS)), np.empty((times, most)), np.empty(most)
    best, best_costs = np.empty((len(fits), starts, MAX_CONSTANTS)), np.empty((len(fits), starts))
    built, least, greatest = (-1, -1, -1), np.exp(-log_bound), np.exp(log_bound)
    for n in range(len(fits)):
        fit = fits[n]
        cube, count = points[fit.motif], point_counts[fit.motif]
        if built != (fit.motif, fit.input1, fit.input2):
            built = (fit.motif, fit.input1, fit.input2)
            role, which = roles[fit.motif], inputs[fit.motif]
            first, second = curves[fit.input1], curves[fit.input2]
            levels = (first[0], first.mean(), second[0], second.mean())
            for m in range(count):
                k = constants[m]
                _constants_at(role, which, cube[m], levels, rate_range, k)
                for j in range(MAX_CONSTANTS):
                    k[j] = min(max(k[j], least), greatest)
                to_pool, from_pool = fill_rates(role, which, k, first, second, rates, partials)
                integrate(rates, to_pool, from_pool, steps, -1.0, 0.0, curve)
                for t in range(times):
                    folds[t, m] = curve[observed[t]] / curve[0]
        costs[:count] = 0.0
        for t in range(times):
            scale, target = weight[fit.site, t], mean[fit.site, t]
            for m in range(count):
                costs[m] += (scale * (folds[t, m] - target)) ** 2
        for start in range(starts):
            chosen = np.argmin(costs[:count])
            best_costs[n, start] = costs[chosen]
            for j in range(MAX_CONSTANTS):
                best[n, start, j] = np.log(constants[chosen, j])
            for m in range(count if start + 1 < starts else 0):
                distance = 0.0
                for j in range(MAX_CONSTANTS):
                    distance += (cube[m, j] - cube[chosen, j]) ** 2
                if distance < _START_DISTANCE**2:
                    costs[m] = np.inf
    return best, best_costs


@lean_inner_kernel
def _constants_at(
    roles: np.ndarray,
    inputs: np.ndarray,
    point: np.ndarray,
    levels: tuple[float, float, float, float],
    rate_range: tuple[float, float],
    k: np.ndarray,
) -> None:
    """Fill `k` from a point of the unit cube: speed, basal occupancy, then one axis for each extra.

    Curves differ along these axes, where most of the box of k gives the same few.
    """
    slow, span = rate_range[0], np.log(rate_range[1] / rate_range[0])
    half, pool_loss = 0.0, 0.0
    for j in range(2, MAX_CONSTANTS):
        if roles[j] == HALF:
            half = k[j] = levels[1] * np.exp(9.0 * point[j] - 6.0) + TINY
        elif roles[j] > HALF:
            k[j] = slow * np.exp(0.75 * span * point[j])
            pool_loss = k[j] if pool_loss == 0.0 else pool_loss
    basal_on, basal_off, typical_on, typical_off = TINY, TINY, 0.0, 0.0
    for j in range(MAX_CONSTANTS):
        if roles[j] != ON and roles[j] != OFF:
            continue
        basal, typical = (levels[0], levels[1]) if inputs[j] == FIRST else (levels[2], levels[3])
        if inputs[j] == NOTHING:
            basal, typical = 1.0, 1.0
        elif half > 0.0:
            basal, typical = basal / (half + basal), typical / (half + typical)
        share = 1.0 if j < 2 else np.exp(8.0 * point[j] - 4.0)
        k[j] = share / (typical + TINY)
        if roles[j] == ON:
            basal_on, typical_on = basal_on + k[j] * basal, typical_on + share
        else:
            basal_off, typical_off = basal_off + k[j] * basal, typical_off + share
    # The odds of being phosphorylated at the start, denser in the middle where curves differ most.
    axis = 2.0 * point[1] - 1.0
    limit = (TOTAL - WALL) / WALL if axis < 0 else _MOST_OCCUPIED / (1.0 - _MOST_OCCUPIED)
    odds = np.exp(np.log(limit) * axis * (0.4 + 0.6 * axis * axis))
    speed = slow * np.exp(span * point[0])
    on = odds * basal_off / basal_on
    off = speed / (on * typical_on + typical_off)
    on *= off + pool_loss / basal_off
    for j in range(MAX_CONSTANTS):
        if roles[j] == ON:
            k[j] *= on
        elif roles[j] == OFF:
            k[j] *= off
        elif roles[j] == UNUSED:
            k[j] = 1.0
