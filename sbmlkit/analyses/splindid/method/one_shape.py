"""The penalised fit of one shape to one gene.

A measurement has the variance sd^2 (M^2 + knee^2), so data and model are compared as asinh(M / knee), where
it is constant. A curve is the coefficients of log(R / k), followed by the logarithm of the first mRNA level.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.splindid.method.evidence import Scales, weigh
from sbmlkit.analyses.splindid.method.kinetics import EXTRAS, LOG_DECAY, START, integrate
from sbmlkit.analyses.splindid.method.samples import LEAST_SD, Floats, Integers
from sbmlkit.jit import inner_kernel, kernel, lean_inner_kernel

_MOST_ITERATIONS = 25
_TOLERANCE = 0.02  # of the log likelihood
_LONGEST_STEP = 4.0  # in log R
_SHORTEST_SHARE, _ROUNDING = 1e-3, 1e-12  # of a step; of a sum of squares
_STALLED = 0.1  # in the log SD of the residuals
_WIDEST_START, _LOG_RANGE = 15.0, 60.0  # of log(R / k), relative to the highest mRNA


class Gene(NamedTuple):
    """What a fit needs of a gene, besides its `Data`."""

    from_zero: bool
    log_decay: float
    knee: float
    scatter: float  # of the replicates around their means, on the scale of constant variance
    freedom: float  # the measurements, less one for the level
    log_jacobian: float  # of that scale


Data = tuple[Floats, Floats, Floats]  # the times; the knots; the weight and the asinh of each time's mean
# A curve, what the weighted responses to it must add up to if the model is linear around it, their
# derivatives by the curve, and the sum of squares there.
Linearisation = tuple[Floats, Floats, Floats, float]


@kernel
def linearise(gene: Gene, data: Data, curve: Floats) -> Linearisation:
    time, knots, samples = data
    size, times = len(curve) - 1, len(time)
    x = np.empty(size + EXTRAS)
    for a in range(size):
        x[a] = min(max(curve[a], -_LOG_RANGE), _LOG_RANGE) + gene.log_decay
    x[START], x[LOG_DECAY] = 0.0 if gene.from_zero else math.exp(min(curve[size], _LOG_RANGE)), gene.log_decay
    mrna, derivatives = np.empty(times), np.empty((times, size + 2))
    # A literal False would make Numba compile `integrate` a second time.
    integrate(time, knots, x, 0.0, bool(0), mrna, derivatives)
    wanted, jacobian, squares = np.empty(times), np.empty((times, size + 1)), gene.scatter
    for j in range(times):
        residual = samples[0, j] * (samples[1, j] - math.asinh(mrna[j] / gene.knee))
        gain = samples[0, j] / math.sqrt(mrna[j] ** 2 + gene.knee**2)
        for a in range(size + 1):
            jacobian[j, a] = gain * derivatives[j, a]
        jacobian[j, size] *= x[START]
        wanted[j] = residual + _dot(jacobian[j], curve)
        squares += residual**2
    return curve, wanted, jacobian, squares


@kernel
def weigh_shapes(
    gene: Gene,
    at: Linearisation,
    features: Floats,
    starts: Integers,
    log_prior: Floats,
    scales: Scales,
    found: Floats,
) -> None:
    """Put in `found` the `Evidence` of each shape that has a prior, as if the model were linear."""
    _, wanted, jacobian, _ = at
    moves, level = np.dot(features, jacobian.T), np.empty(len(wanted))
    for j in range(len(level)):
        level[j] = moves[0, j]
    information = _dot(level, level)
    for shape in range(len(log_prior)):
        if log_prior[shape] == -np.inf:
            continue
        own = moves[starts[shape] : starts[shape + 1]]
        for j in range(len(level)):
            own[0, j] = wanted[j]
        for row in range(len(own)):
            along = _dot(own[row], level) / information
            for j in range(len(level)):
                own[row, j] -= along * level[j]
        products = np.dot(own, own.T)
        products[0, 0] += gene.scatter
        found[shape, 0], found[shape, 1], found[shape, 2] = weigh(products, gene.freedom, scales)
        found[shape, 0] += gene.log_jacobian - 0.5 * math.log(information)


@kernel
def fit_shape(
    gene: Gene, data: Data, near: Linearisation, features: Floats, scales: Scales, found: Floats
) -> tuple[Linearisation, Floats, float]:
    """Fit by Gauss-Newton steps, from the solution of the model as linearised at `near`.

    The penalty follows the evidence in `found`, which is that of Laplace's method once the steps have ended.
    Returns the mode, the Cholesky factor of the weights' precision for a noise of 1, and the penalty.
    """
    whole, log_prior = np.empty(2, np.int64), np.empty(1)
    whole[0], whole[1], log_prior[0] = 0, len(features), 0.0
    penalty = math.exp(-2 * found[0, 1])
    weights, root = _solve(near, features, penalty)
    # Where R is near zero the linear model sees no cost in huge changes, so the start is held in range.
    far, widest = _combine(weights, features), _WIDEST_START
    for a in range(len(far)):
        widest = max(widest, abs(far[a]))
    for m in range(len(weights)):
        weights[m] *= _WIDEST_START / widest
    at = linearise(gene, data, _combine(weights, features))
    for iteration in range(_MOST_ITERATIONS):
        weigh_shapes(gene, at, features, whole, log_prior, scales, found)
        penalty = math.exp(-2 * found[0, 1]) if iteration < _MOST_ITERATIONS // 2 else penalty
        goal, root = _solve(at, features, penalty)
        cost = at[3] + penalty * _dot(weights[1:], weights[1:])
        far, longest = _combine(goal, features), _LONGEST_STEP
        for a in range(len(far)):
            longest = max(longest, abs(far[a] - at[0][a]))
        share, gained, trial = _LONGEST_STEP / longest, -np.inf, np.empty(len(weights))
        while share > _SHORTEST_SHARE and not gained > -_ROUNDING:
            for m in range(len(trial)):
                trial[m] = weights[m] + share * (goal[m] - weights[m])
            there = linearise(gene, data, _combine(trial, features))
            gained, share = cost - there[3] - penalty * _dot(trial[1:], trial[1:]), share / 3
            if gained > 0:
                weights, at = trial, there
        if not gained > 2 * _TOLERANCE * (cost / gene.freedom + LEAST_SD**2):
            break

    # Where the steps stalled short of the linear model's best, only what they reached counts.
    reached = (at[3] + penalty * _dot(weights[1:], weights[1:])) / gene.freedom + LEAST_SD**2
    shortfall = max(0.5 * math.log(reached) - found[0, 2] - _STALLED, 0.0)
    found[0, 0] -= gene.freedom * shortfall
    found[0, 2] += shortfall
    return at, root, penalty


@kernel
def _solve(at: Linearisation, features: Floats, penalty: float) -> tuple[Floats, Floats]:
    """Return the best weights of the linear model, and the Cholesky factor of their precision."""
    _, wanted, jacobian, _ = at
    moves, size = np.dot(features, jacobian.T), len(features)
    root, weights = np.dot(moves, moves.T), np.empty(size)
    for i in range(size):
        least = penalty if i else 1e-200  # the level has no penalty
        for j in range(i):
            root[i, j] = (root[i, j] - _dot(root[i, :j], root[j, :j])) / root[j, j]
        root[i, i] = math.sqrt(max(root[i, i] - _dot(root[i, :i], root[i, :i]), 0.0) + least)
        weights[i] = (_dot(moves[i], wanted) - _dot(root[i, :i], weights[:i])) / root[i, i]
    for i in range(size - 1, -1, -1):
        weights[i] /= root[i, i]
        for j in range(i):
            weights[j] -= root[i, j] * weights[i]
    return weights, root


@inner_kernel
def _combine(weights: Floats, features: Floats) -> Floats:
    curve = np.zeros(features.shape[1])
    for m in range(len(weights)):
        for a in range(len(curve)):
            curve[a] += weights[m] * features[m, a]
    return curve


@lean_inner_kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@inner_kernel
def add_covariance(features: Floats, root: Floats, penalty: float, log_noise: float, bands: Floats) -> float:
    """Add the covariance of neighbouring coefficients to `bands`; return the effective parameters."""
    size, width = features.shape
    # Forward substitution, on the features and on an identity matrix beside them.
    spread = np.zeros((size, width + size))
    effective, variance = float(size), math.exp(2 * log_noise)
    for i in range(size):
        row = spread[i]
        for a in range(width):
            row[a] = features[i, a]
        row[width + i] = 1.0
        for j in range(i):
            factor, earlier = root[i, j], spread[j]
            for a in range(width + i):
                row[a] -= factor * earlier[a]
        for a in range(len(row)):
            row[a] /= root[i, i]
        effective -= penalty * _dot(row[width + 1 :], row[width + 1 :])
        for lag in range(4):
            for a in range(width - 1 - lag):
                bands[lag, a] += variance * row[a] * row[a + lag]
    return effective
