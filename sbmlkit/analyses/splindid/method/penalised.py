"""The default estimate: one penalised spline for each gene, which gives both the rate and its bands."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, stdtrit

from sbmlkit.analyses.splindid.method.batch import DeconvolutionSettings
from sbmlkit.analyses.splindid.method.curves import Curves, spline_variance
from sbmlkit.analyses.splindid.method.evidence import Prior, Scales
from sbmlkit.analyses.splindid.method.samples import Floats, Integers, Noise, Samples
from sbmlkit.analyses.splindid.method.search import search
from sbmlkit.analyses.splindid.method.shapes import KINDS, LEAST_CYCLES, Design, make_design

LEVEL = 0.95
# The covariance takes each shape's penalty as known, and no true rate is quite of any shape. On synthetic
# rates of other forms, bands need about this factor to cover as they should.
_ALLOWANCE = 1.12
VAGUE_PRIOR = Prior(np.log([kind.weight for kind in KINDS]), Scales(np.log(0.15), 0.8, np.log(0.6), 1.0))

# The levels, relative to a gene's highest, below which its noise may stop shrinking with the signal.
_KNEES = np.array([0.005, 0.03, 0.15, 0.7, 3.0])
_CONSTANT_NOISE_KNEE = 1e3
_WIDE_RANGE = 3.0  # over a narrower range of levels, all knees fit alike
_LOOSE_FIT = 0.5  # the relative SD of the noise
_PILOT_SHAPES, _MOST_SHAPES = 2, 10
_IMPOSSIBLE = -500.0  # a log weight whose exponential is still above zero


@dataclass(frozen=True)
class Posterior:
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
    samples: Samples, decay: Floats, from_zero: bool, settings: DeconvolutionSettings, prior: Prior
) -> Iterator[tuple[Integers, Posterior]]:
    """Yield the rows of `samples` that have the same number of times, with their posterior."""
    for length in np.unique(samples.length):
        rows = np.flatnonzero(samples.length == length)
        yield rows, _fit(samples[rows], decay[rows], from_zero, settings, prior)


class _Average(NamedTuple):
    """The average over the shapes, for each of some genes."""

    knots: Floats
    curve: Floats
    covariance: Floats
    knee: Floats
    effective_parameters: Floats
    log_evidence: Floats
    kind_probability: Floats
    weight_at_rest: Floats
    log_noise: Floats
    log_amplitude: Floats
    cycles: Floats


def _fit(
    samples: Samples, decay: Floats, from_zero: bool, settings: DeconvolutionSettings, prior: Prior
) -> Posterior:
    size = settings.knots if isinstance(settings.knots, int) else None
    initial = "zero" if from_zero else None if settings.initial == "auto" else settings.initial
    knees = _knees(samples, settings.noise, from_zero)
    patterns, pattern, counts = np.unique(samples.time, axis=0, return_inverse=True, return_counts=True)
    order, parts = np.argsort(pattern.ravel(), kind="stable"), []
    for time, rows in zip(patterns, np.split(order, np.cumsum(counts)[:-1]), strict=True):
        design = make_design(tuple(time), size, initial, settings.period)
        parts.append(
            _average(design, samples[rows], decay[rows], knees[rows], prior, settings.knots == "best")
        )
    found = _Average(*(np.concatenate(part)[np.argsort(order)] for part in zip(*parts, strict=True)))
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
    return Posterior(
        _with_the_mean(curves),
        found.covariance,
        found.log_evidence,
        found.kind_probability,
        found.log_noise,
        found.log_amplitude,
        found.cycles,
    )


def _average(
    design: Design, samples: Samples, decay: Floats, knees: Floats, prior: Prior, best_only: bool
) -> _Average:
    """The covariance holds that within each shape, and that between them."""
    genes = np.arange(len(samples))
    log_prior = np.tile(prior.log_weights[design.kind] + design.log_share, (len(genes), 1))
    start = np.log(samples.usual_level)[:, None].repeat(design.features.shape[1], axis=1)
    knee = knees[:, 0].copy()
    if len(rows := np.flatnonzero(knees[:, 1] > 0)):
        own = samples[rows], decay[rows], knees[rows], start[rows]
        knee[rows], start[rows] = _choose_knees(design, *own, prior, log_prior[rows])
    found = search(design, samples, decay, knee, start, prior, log_prior, _MOST_SHAPES)

    top = np.nan_to_num(found.score.max(axis=1, keepdims=True))
    weight = _normalised(found.score - top) * (found.score > -np.inf)
    curve = np.einsum("gn,gna->ga", weight, found.curve)
    curve = found.curve[genes, weight.argmax(axis=1)] if best_only else curve
    curve[~weight.any(axis=1)] = np.nan
    covariance = np.einsum("gn,gnla->gla", weight, found.covariance)
    apart = (found.curve - curve[:, None])[..., :-1] * np.sqrt(weight)[..., None]
    for lag in range(4):
        covariance[:, lag, : -lag or None] += (apart[..., lag:] * apart[..., : -lag or None]).sum(axis=1)

    # Shapes that were not fitted count here with their linearised evidence, which may promise too much.
    # So it is held to that of the middle fit, if there was no room for more.
    score, log_ratio, log_noise = np.moveaxis(found.evidence, -1, 0)
    middle = np.sort(found.score, axis=1)[:, _MOST_SHAPES // 2, None]
    score = np.minimum(score + log_prior, np.where(found.score[:, -1:] > -np.inf, middle, top))
    gene, fit = np.nonzero(found.score > -np.inf)
    score[gene, found.shape[gene, fit]] = found.score[gene, fit]
    relative = np.fmax(score - top, _IMPOSSIBLE)
    log_ratio, log_noise = (np.where(relative > _IMPOSSIBLE, values, 0) for values in (log_ratio, log_noise))
    by_kind = np.zeros((len(genes), len(KINDS)))
    np.add.at(by_kind.T, design.kind, np.exp(relative).T)
    of_shapes, of_changing = _normalised(relative), _normalised(relative[:, 1:])
    with np.errstate(divide="ignore"):
        log_evidence = np.log(by_kind) + top - prior.log_weights
    return _Average(
        np.tile(design.knots, (len(genes), 1)),
        curve,
        covariance,
        knee,
        (weight * found.effective_parameters).sum(axis=1),
        log_evidence,
        by_kind / by_kind.sum(axis=1, keepdims=True),
        (of_shapes * design.at_rest).sum(axis=1),
        (of_shapes * log_noise).sum(axis=1),
        (of_changing * (log_noise + log_ratio)[:, 1:]).sum(axis=1),
        (_normalised(np.where(design.cycles >= LEAST_CYCLES, relative, -np.inf)) * design.cycles).sum(axis=1),
    )


def _normalised(log_weights: Floats) -> Floats:
    weights = np.exp(np.maximum(log_weights, _IMPOSSIBLE))
    return weights / weights.sum(axis=1, keepdims=True)


def _choose_knees(
    design: Design,
    samples: Samples,
    decay: Floats,
    knees: Floats,
    start: Floats,
    prior: Prior,
    log_prior: Floats,
) -> tuple[Floats, Floats]:
    """Return the knee under which a pilot fit has the most evidence, and the curve of that fit."""
    pilot = search(design, samples, decay, knees[:, 0], start, prior, log_prior, _PILOT_SHAPES)
    best = np.arange(len(samples)), pilot.score.argmax(axis=1)
    # Where the pilot fits loosely, its shape may be an artefact of the first knee.
    loose = pilot.evidence[best[0], pilot.shape[best], 2] > np.log(_LOOSE_FIT)
    tried = (np.arange(len(design.kind)) == pilot.shape[best][:, None]) | loose[:, None]
    gene, step = np.nonzero(knees[:, 1:] > 0)
    own = samples[gene], decay[gene], knees[gene, step + 1], pilot.curve[best][gene]
    scores = np.full(knees.shape, -np.inf)
    scores[:, 0] = pilot.score[best]
    scores[gene, step + 1] = search(design, *own, prior, np.where(tried, log_prior, -np.inf)[gene], 1).score[
        :, 0
    ]
    return knees[best[0], scores.argmax(axis=1)], pilot.curve[best]


def total_evidence(posterior: Posterior, prior: Prior) -> Floats:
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
