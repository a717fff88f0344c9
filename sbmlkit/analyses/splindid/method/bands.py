"""How far an estimated rate may be from the true one.

The curvature of a few-knot fit knows nothing of the detail that such a spline cannot follow, so
bands drawn from it are too narrow. These come from a second model that has a knot at every sample
and a prior on roughness (a P-spline), with the strength of that prior integrated out.
"""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri, softmax, stdtrit

from sbmlkit.analyses.splindid.method.average import Average, Knots, average_splines
from sbmlkit.analyses.splindid.method.batch import Batch
from sbmlkit.analyses.splindid.method.curves import spline_and_variance
from sbmlkit.analyses.splindid.method.fit import Form, Splines
from sbmlkit.analyses.splindid.method.kinetics import FLOOR
from sbmlkit.analyses.splindid.method.knots import even_knots
from sbmlkit.analyses.splindid.method.samples import Floats

LEVEL = 0.95
# Prior SDs of a second difference of log R: from an almost straight line to almost no constraint.
_ROUGHNESS = 0.025 * 2.0 ** np.arange(9)
_VAGUE_SD = 30.0  # of each coefficient; it keeps the posterior proper where the data say nothing
_MOST_COEFFICIENTS = 100


def limits(
    batch: Batch, average: Average, forms: list[Form], knots: Knots, grid: Floats, rate: Floats
) -> dict[str, Floats]:
    """Return the bands of R and R / k.

    An uncertain half-life is not optimised, since the data cannot choose it. The gene is fitted
    again at both ends of its interval, and the shifts add to the noise in quadrature.
    """
    noise = _half_width(average, forms[-1], grid, rate)
    decay = np.log(2) / batch.half_life[:, None]
    refits, decays = np.array([rate, rate]), np.array([decay, decay])
    rows = np.flatnonzero(batch.spread > 0)
    if len(rows):
        for end, quantile in enumerate(ndtri([0.5 - LEVEL / 2, 0.5 + LEVEL / 2])):
            decays[end, rows, 0] *= np.exp(quantile * batch.spread[rows])
            refit = average_splines(batch.samples[rows], forms, decays[end, rows, 0], knots)
            refits[end, rows] = refit.curves(grid[rows])[0]

    columns = {}
    for name, centre, width, ends in (
        ("rate", rate, noise, refits),
        ("rate_over_km", rate / decay, noise / decay, refits / decays),
    ):
        down, up = np.maximum(centre - ends.min(axis=0), 0), np.maximum(ends.max(axis=0) - centre, 0)
        columns[f"{name}_lower"] = np.maximum(centre - np.hypot(width, down), 0)
        columns[f"{name}_upper"] = centre + np.hypot(width, up)
    return columns


def _half_width(average: Average, form: Form, times: Floats, rate: Floats) -> Floats:
    """Return the half width of the pointwise band around `rate`, in the same unit.

    It is Student's t times the posterior root mean square error of `rate`, which holds both the
    posterior's spread and its distance from `rate`.
    """
    samples = average.samples
    freedom = average.residual_freedom()
    variance = average.variance() * (samples.size / freedom)[:, None]
    decay = average.decay()
    sizes = np.minimum(samples.length + 2, _MOST_COEFFICIENTS)
    error = np.empty_like(rate)
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes == size)
        own = samples[rows]
        splines = Splines.guess(own, form, even_knots(own, size), decay[rows])
        splines.x[:, FLOOR:] = variance[rows]
        error[rows] = _posterior_error(splines, times[rows], rate[rows])
    return stdtrit(freedom, 0.5 + LEVEL / 2)[:, None] * error


def _posterior_error(splines: Splines, times: Floats, rate: Floats) -> Floats:
    size = splines.size
    free = splines.form.shaping(size)
    differences = np.diff(np.eye(size), 2, axis=0)
    evidence, squared_error = [], []
    for roughness in _ROUGHNESS:
        precision = differences.T @ differences / roughness**2 + np.eye(size) / _VAGUE_SD**2
        splines = splines.optimized(free, precision, tolerance=1e-4)
        cost, _, fisher = splines.score(free, precision)
        # Laplace's approximation to the marginal likelihood of this roughness.
        volume = np.linalg.slogdet(precision)[1] - np.linalg.slogdet(fisher)[1]
        evidence.append(0.5 * volume - cost)
        log_rate, variance = spline_and_variance(times, splines.knots, splines.x, np.linalg.inv(fisher))
        # The data are linear in R, so its error is closer to normal than that of log R.
        own_rate = np.exp(log_rate)
        squared_error.append(own_rate**2 * variance + (own_rate - rate) ** 2)
    return np.sqrt(np.einsum("rg,rgt->gt", softmax(evidence, axis=0), np.array(squared_error)))
