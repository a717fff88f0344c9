"""The evidence for a shape in a linearised fit, over all strengths of its penalty at once."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.splindid.method.samples import LEAST_SD, Floats
from sbmlkit.jit import inner_kernel, lean_inner_kernel

_LOG_RATIO_STEP = math.log(1.8)
# Of the SD of log R to the SD of the noise. The penalty on a feature's weight is this ratio to the power -2.
_LOG_RATIOS = math.log(0.25) + _LOG_RATIO_STEP * np.arange(17)
_PENALTIES = np.exp(-2 * _LOG_RATIOS)
_NEGLIGIBLE = 25.0  # in log likelihood: more than the priors below could make up for
_TAIL_DOF, _TAIL_CONSTANT = 4.0, 0.375  # of the Student-t priors below


class Scales(NamedTuple):
    """The logarithms of two SDs are Student-t, each with a centre and a width."""

    log_noise: float  # the SD of a measurement, relative to the gene's usual level
    noise_width: float
    log_amplitude: float  # the SD of log R over time
    amplitude_width: float


class RatePrior(NamedTuple):
    """What is expected of a gene."""

    log_weights: Floats  # of each of KINDS
    scales: Scales


class Evidence(NamedTuple):
    """A shape's log marginal likelihood, and posterior means."""

    score: float
    log_ratio: float
    log_noise: float


@inner_kernel
def weigh(products: Floats, freedom: float, prior: Scales) -> Evidence:
    """Integrate over the weights, the noise and the penalty. `products` is overwritten.

    It holds the inner products of the response and then of each feature, all freed of the level.
    """
    size = len(products)
    floor = freedom * LEAST_SD**2
    if size == 1:
        log_noise = 0.5 * math.log((products[0, 0] + floor) / freedom)
        density = _student(log_noise, prior.log_noise, prior.noise_width)
        return Evidence(math.log(density) - freedom * log_noise, 0.0, log_noise)

    # In tridiagonal form, each penalty costs one continued fraction instead of a factorisation.
    _tridiagonalise(products, np.empty((2, size)))
    count = len(_PENALTIES)
    work = np.zeros((4, count))
    explained, volume, scores, log_noises = work[0], work[1], work[2], work[3]
    volume[:] = 1.0
    for i in range(size - 1, 0, -1):
        diagonal, beside = products[i, i], products[i, i - 1] ** 2
        for k in range(count):
            inverse = 1 / max(diagonal + _PENALTIES[k] - explained[k], _PENALTIES[k])
            volume[k] *= _PENALTIES[k] * inverse
            explained[k] = beside * inverse
    best = -np.inf
    for k in range(count):
        log_noises[k] = 0.5 * math.log((max(products[0, 0] - explained[k], 0.0) + floor) / freedom)
        scores[k] = 0.5 * math.log(volume[k]) - freedom * log_noises[k]
        best = max(best, scores[k])
    total = log_ratio = log_noise = 0.0
    for k in range(count):
        if scores[k] < best - _NEGLIGIBLE:
            continue
        weight = math.exp(scores[k] - best) * _student(log_noises[k], prior.log_noise, prior.noise_width)
        weight *= _student(log_noises[k] + _LOG_RATIOS[k], prior.log_amplitude, prior.amplitude_width)
        total += weight
        log_ratio += weight * _LOG_RATIOS[k]
        log_noise += weight * log_noises[k]
    return Evidence(best + math.log(total * _LOG_RATIO_STEP), log_ratio / total, log_noise / total)


@lean_inner_kernel
def _student(value: float, centre: float, width: float) -> float:
    base = 1 + ((value - centre) / width) ** 2 / _TAIL_DOF
    return _TAIL_CONSTANT / (width * base * base * math.sqrt(base))


@lean_inner_kernel
def _tridiagonalise(matrix: Floats, scratch: Floats) -> None:
    """Householder's reduction, which leaves the first axis alone. Only the two diagonals are kept."""
    size = np.uint64(len(matrix))  # unsigned indices skip the wrap-around test
    v, w = scratch[0], scratch[1]
    for column in range(len(matrix) - 2):
        first, square = np.uint64(column + 1), 0.0
        for i in range(first, size):
            v[i], w[i] = matrix[column, i], 0.0
            square += v[i] * v[i]
        norm = math.copysign(math.sqrt(square), v[first])
        matrix[first, column] = norm
        if square < 1e-200:
            continue
        factor = 1 / (square + norm * v[first])
        v[first] += norm
        for i in range(first, size):
            along = factor * v[i]
            for j in range(first, size):
                w[j] += along * matrix[i, j]
        along = 0.0
        for i in range(first, size):
            along += 0.5 * factor * v[i] * w[i]
        for i in range(first, size):
            w[i] -= along * v[i]
        for i in range(first, size):
            vi, wi = v[i], w[i]
            for j in range(first, size):
                matrix[i, j] -= vi * w[j] + wi * v[j]
