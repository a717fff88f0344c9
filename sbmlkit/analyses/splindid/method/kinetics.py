"""The mRNA that a spline of transcription produces, by quadrature.

The model is dM/dt = R - k M with R = exp(S) - offset, where S is a cubic B-spline.
A parameter vector holds the coefficients of S, then the entries named below.
"""

from __future__ import annotations

import math

import numpy as np

from sbmlkit.analyses.splindid.method.samples import Floats
from sbmlkit.jit import lean_inner_kernel, lean_kernel

# Positions from the end of a parameter vector. The variance of a sample is FLOOR + PROPORTIONAL * M**2.
START, LOG_DECAY, FLOOR, PROPORTIONAL = -4, -3, -2, -1
EXTRAS = 4

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(5)
# Five nodes integrate an exponential that changes by this many e-folds to about 1e-7.
_E_FOLDS = 3.0


@lean_inner_kernel
def basis(knots: Floats, piece: int, time: float) -> tuple[float, float, float, float]:
    """Return the four B-splines that are not zero between knots `piece` + 3 and `piece` + 4."""
    k1, k2, k3 = knots[piece + 1], knots[piece + 2], knots[piece + 3]
    k4, k5, k6 = knots[piece + 4], knots[piece + 5], knots[piece + 6]
    width = 1 / (k4 - k3)
    falling = (k4 - time) * width * (1 / (k4 - k2))
    rising = (time - k3) * width * (1 / (k5 - k3))
    left = (k4 - time) * falling * (1 / (k4 - k1))
    middle = ((time - k2) * falling + (k5 - time) * rising) * (1 / (k5 - k2))
    right = (time - k3) * rising * (1 / (k6 - k3))
    return (
        (k4 - time) * left,
        (time - k1) * left + (k5 - time) * middle,
        (time - k2) * middle + (k6 - time) * right,
        (time - k3) * right,
    )


@lean_inner_kernel
def find_piece(knots: Floats, time: float, piece: int) -> int:
    """Return the piece of the spline that holds `time`, searching upwards from `piece`."""
    while piece < len(knots) - 8 and knots[piece + 4] <= time:
        piece += 1
    return piece


@lean_inner_kernel
def spline(knots: Floats, x: Floats, piece: int, time: float) -> float:
    """Return S at `time`, which lies in `piece`."""
    b0, b1, b2, b3 = basis(knots, piece, time)
    return b0 * x[piece] + b1 * x[piece + 1] + b2 * x[piece + 2] + b3 * x[piece + 3]


@lean_inner_kernel
def _panel_end(knots: Floats, piece: int, left: float, end: float, decay: float, swing: float) -> float:
    """Return how far from `left` one quadrature rule reaches; S varies by `swing` in the piece."""
    limit = min(end, knots[piece + 4]) if piece < len(knots) - 8 else end
    right = limit
    # What was made long before `end` has mostly decayed, so early panels can be wide.
    if decay * (end - left) > _E_FOLDS:
        right = min(right, 0.5 * (left + end))
    if swing > 2 * _E_FOLDS:
        right = min(right, left + (knots[piece + 4] - knots[piece + 3]) * 2 * _E_FOLDS / swing)
    return right if right > left else limit  # rounding can leave no room for a narrower panel


@lean_kernel
def integrate(
    times: Floats,
    knots: Floats,
    x: Floats,
    offset: float,
    at_rest: bool,
    mrna: Floats,
    jacobian: Floats,
) -> None:
    """Fill in M at `times`, and its derivatives by the coefficients, M(0) and log k.

    `times` rise from the first knot. M steps from each time to the next, so exp(+k t) is never
    formed and any half-life is safe.
    """
    size = len(knots) - 4
    decay = math.exp(x[size + 1])
    jacobian[0, :] = 0.0
    if at_rest:
        mrna[0] = (math.exp(x[0]) - offset) / decay
        jacobian[0, 0] = math.exp(x[0]) / decay
        jacobian[0, size + 1] = -mrna[0]
    else:
        mrna[0] = x[size]
        jacobian[0, size] = 1.0

    piece, kept, lost, last_folds = 0, 1.0, 0.0, 0.0
    for j in range(1, len(times)):
        left, end = times[j - 1], times[j]
        folds = decay * (end - left)
        if folds != last_folds:  # most series are evenly spaced
            kept, lost, last_folds = math.exp(-folds), -math.expm1(-folds), folds
        row = jacobian[j]
        for column in range(size + 2):
            row[column] = kept * jacobian[j - 1, column]
        removed = offset * lost / decay
        level = kept * mrna[j - 1] - removed
        by_decay = removed - folds * kept * (mrna[j - 1] + offset / decay)

        while left < end:
            piece = find_piece(knots, left, piece)
            c0, c1, c2, c3 = x[piece], x[piece + 1], x[piece + 2], x[piece + 3]
            swing = max(c0, c1, c2, c3) - min(c0, c1, c2, c3)
            right = _panel_end(knots, piece, left, end, decay, swing)
            half, centre = 0.5 * (right - left), 0.5 * (right + left)
            d0 = d1 = d2 = d3 = 0.0
            for node in range(5):
                time = centre + half * _NODES[node]
                b0, b1, b2, b3 = basis(knots, piece, time)
                age = decay * (end - time)
                made = half * _WEIGHTS[node] * math.exp(b0 * c0 + b1 * c1 + b2 * c2 + b3 * c3 - age)
                by_decay -= age * made
                d0, d1, d2, d3 = d0 + made * b0, d1 + made * b1, d2 + made * b2, d3 + made * b3
            level += d0 + d1 + d2 + d3
            row[piece] += d0
            row[piece + 1] += d1
            row[piece + 2] += d2
            row[piece + 3] += d3
            left = right
        mrna[j] = level
        row[size + 1] += by_decay
