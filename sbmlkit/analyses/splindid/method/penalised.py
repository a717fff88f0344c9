"""The default estimate: one penalised spline for each gene, which gives both the rate and its bands."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, stdtrit

from sbmlkit.analyses.splindid.method.averaging import ShapeAverage, average_shapes
from sbmlkit.analyses.splindid.method.batch import DeconvolutionSettings
from sbmlkit.analyses.splindid.method.curves import Curves, spline_variance
from sbmlkit.analyses.splindid.method.evidence import RatePrior, Scales
from sbmlkit.analyses.splindid.method.samples import Floats, Integers, Noise, Samples
from sbmlkit.analyses.splindid.method.shapes import KINDS, shape_sets

LEVEL = 0.95
# The covariance takes each shape's penalty as known, and no true rate is quite of any shape. On the paper's
# simulations, bands need about this factor to cover as they should.
_ALLOWANCE = 1.12
VAGUE_PRIOR = RatePrior(np.log([kind.weight for kind in KINDS]), Scales(np.log(0.15), 0.8, np.log(0.6), 1.0))

# The levels, relative to a gene's highest, below which its noise may stop shrinking with the signal.
_KNEES = np.array([0.005, 0.03, 0.15, 0.7, 3.0])
_CONSTANT_NOISE_KNEE = 1e3
_WIDE_RANGE = 3.0  # over a narrower range of levels, all knees fit alike


@dataclass(frozen=True)
class RatePosterior:
    """The posterior of some genes, whose splines have the same size."""

    curves: Curves
    covariance: Floats  # gene, lag from 0 to 3, coefficient
    log_evidence: Floats  # gene, kind: -inf for one that was not tried
    kind_probability: Floats  # gene, kind
    log_noise: Floats
    log_amplitude: Floats  # given that the rate changes
    cycles: Floats  # in the series, given that the rate is a rhythm

    def band(self, times: Floats, rate: Floats) -> tuple[Floats, Floats]:
        """Return the pointwise limits of `rate`.

        Where the data set little more than a ceiling on R, limits that are symmetric in log R would pass
        far above it, and would never admit that transcription has stopped. So the upper one is taken
        on the scale of the square root, and the lower one on that of R.
        """
        curves = self.curves
        quantile = stdtrit(curves.residual_freedom, 0.5 + LEVEL / 2)[:, None]
        margin = 0.5 * _ALLOWANCE * quantile * np.sqrt(spline_variance(times, curves.knots, self.covariance))
        return rate * np.maximum(1 - 2 * margin, 0), rate * (1 + margin) ** 2


def fit_penalised(
    samples: Samples, decay: Floats, from_zero: bool, settings: DeconvolutionSettings, prior: RatePrior
) -> Iterator[tuple[Integers, RatePosterior]]:
    """Yield the rows of `samples` that have the same number of times, with their posterior."""
    for length in np.unique(samples.length):
        rows = np.flatnonzero(samples.length == length)
        yield rows, _fit(samples[rows], decay[rows], from_zero, settings, prior)


def _fit(
    samples: Samples, decay: Floats, from_zero: bool, settings: DeconvolutionSettings, prior: RatePrior
) -> RatePosterior:
    size = settings.knots if isinstance(settings.knots, int) else None
    initial = "zero" if from_zero else None if settings.initial == "auto" else settings.initial
    knees = _knees(samples, settings.noise, from_zero)
    batches, parts = [], []
    for rows, shapes in shape_sets(samples.time, size, initial, settings.period):
        batches.append(rows)
        parts.append(
            average_shapes(shapes, samples[rows], decay[rows], knees[rows], prior, settings.knots == "best")
        )
    order = np.argsort(np.concatenate(batches))
    found = ShapeAverage(*(np.concatenate(part)[order] for part in zip(*parts, strict=True)))
    proportional = np.exp(2 * found.log_noise) / (1 + (found.knee / samples.usual_level) ** 2)
    values = samples.size - from_zero * samples.count[:, 0]
    curves = Curves(
        samples,
        found.knots,
        found.curve[:, :-1] + np.log(decay)[:, None],
        start=np.exp(found.curve[:, -1]) * (not from_zero),
        decay=decay,
        log_decay=np.log(decay),
        offset=np.zeros(len(samples)),
        initial=initial or "free",
        weight_at_rest=found.weight_at_rest,
        variance=np.column_stack([proportional * found.knee**2, proportional]),
        variance_bias=np.ones(len(samples)),
        residual_freedom=np.maximum(values - found.effective_parameters, 2.0),
    )
    return RatePosterior(
        _with_the_mean(curves),
        found.covariance,
        found.log_evidence,
        found.kind_probability,
        found.log_noise,
        found.log_amplitude,
        found.cycles,
    )


def total_evidence(posterior: RatePosterior, prior: RatePrior) -> Floats:
    return logsumexp(posterior.log_evidence + prior.log_weights, axis=1)


def _knees(samples: Samples, noise: Noise, from_zero: bool) -> Floats:
    """Zeros and negative values show that the noise does not vanish with the signal."""
    knees = np.full((len(samples), len(_KNEES)), np.nan)
    lowest = samples.mean[:, int(from_zero) :].min(axis=1)
    least = np.maximum(_KNEES[0], np.maximum(2 * samples.resolution, -2 * lowest))
    knees[:, 0] = _CONSTANT_NOISE_KNEE if noise == "constant" else least
    if noise == "mixed":
        wide = lowest < 1 / _WIDE_RANGE
        larger = np.where(_KNEES[1:] > 2 * np.maximum(least, lowest / 2)[:, None], _KNEES[1:], np.nan)
        knees[wide, 1:] = np.sort(larger, axis=1)[wide]
    return knees


def _with_the_mean(curves: Curves) -> Curves:
    """A fit on a logarithmic scale follows the median. Scale it, so that it has the mean of the data."""
    data = curves.samples
    measured, fitted = ((data.count * level).sum(axis=1) for level in (data.mean, curves.at(data.time)[1]))
    factor = np.where(measured > 0, measured / fitted, 1.0)
    return replace(
        curves, coefficients=curves.coefficients + np.log(factor)[:, None], start=curves.start * factor
    )
