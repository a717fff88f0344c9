"""Fitted splines, read out at any times."""

from __future__ import annotations

import math

import numpy as np

from sbmlkit.analyses.splindid.method.kinetics import basis, find_piece, integrate, spline
from sbmlkit.analyses.splindid.method.samples import Floats
from sbmlkit.jit import kernel


@kernel
def rate_and_mrna(
    times: Floats, knots: Floats, x: Floats, offset: Floats, at_rest: bool
) -> tuple[Floats, Floats]:
    """Return R and M of each gene at its row of `times`, which rises from its first knot."""
    rate, mrna = np.empty_like(times), np.empty_like(times)
    jacobian = np.empty((times.shape[1], x.shape[1] - 2))
    for i in range(len(x)):
        integrate(times[i], knots[i], x[i], offset[i], at_rest, mrna[i], jacobian)
        piece = 0
        for j, time in enumerate(times[i]):
            piece = find_piece(knots[i], time, piece)
            rate[i, j] = math.exp(spline(knots[i], x[i], piece, time)) - offset[i]
    return rate, mrna


@kernel
def spline_and_variance(
    times: Floats, knots: Floats, x: Floats, covariance: np.ndarray
) -> tuple[Floats, Floats]:
    """Return S and its variance at each gene's `times`, given the covariance of the parameters."""
    value, variance = np.empty_like(times), np.zeros_like(times)
    for i in range(len(x)):
        piece = 0
        for j, time in enumerate(times[i]):
            piece = find_piece(knots[i], time, piece)
            value[i, j] = spline(knots[i], x[i], piece, time)
            weights = basis(knots[i], piece, time)
            for a in range(4):
                for b in range(4):
                    variance[i, j] += weights[a] * weights[b] * covariance[i, piece + a, piece + b]
    return value, variance
