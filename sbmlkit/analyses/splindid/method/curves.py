"""Fitted splines, read out at any times."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from sbmlkit.analyses.splindid.method.kinetics import (
    EXTRAS,
    LOG_DECAY,
    START,
    basis,
    find_piece,
    integrate,
    spline,
)
from sbmlkit.analyses.splindid.method.samples import Floats, Initial, Samples
from sbmlkit.jit import kernel


@dataclass(frozen=True)
class Curves:
    """A fitted spline of one size for each gene of `samples`, in units of the gene's scale."""

    samples: Samples
    knots: Floats
    coefficients: Floats  # of S, where R = exp(S) - offset
    start: Floats  # the first mRNA level, unless `initial` is "rest"
    decay: Floats
    log_decay: Floats  # as the fit used it, without a round trip through exp
    offset: Floats
    initial: Initial
    weight_at_rest: Floats
    variance: Floats  # gene, 2: that of a measurement is the first plus the second times M^2
    variance_bias: Floats  # the factor that makes that estimate unbiased
    residual_freedom: Floats

    def at(self, times: Floats) -> tuple[Floats, Floats]:
        """Return R and M at each gene's row of `times`, which starts at its first sample."""
        x = np.pad(self.coefficients, ((0, 0), (0, EXTRAS)))
        x[:, START], x[:, LOG_DECAY] = self.start, self.log_decay
        return rate_and_mrna(times, self.knots, x, self.offset, self.initial == "rest")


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
def spline_variance(times: Floats, knots: Floats, covariance: Floats) -> Floats:
    """Return the variance of S at each gene's `times`. `covariance` is by gene, lag and coefficient."""
    variance = np.empty_like(times)
    for i in range(len(times)):
        piece = 0
        for j, time in enumerate(times[i]):
            piece = find_piece(knots[i], time, piece)
            weights, total = basis(knots[i], piece, time), 0.0
            for a in range(4):
                for b in range(4):
                    total += weights[a] * weights[b] * covariance[i, abs(a - b), piece + min(a, b)]
            variance[i, j] = max(total, 0.0)
    return variance
