"""The average over the shapes that were fitted."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.splindid.method.evidence import RatePrior
from sbmlkit.analyses.splindid.method.samples import Floats, Samples
from sbmlkit.analyses.splindid.method.search import search
from sbmlkit.analyses.splindid.method.shapes import KINDS, LEAST_CYCLES, ShapeSet

_LOOSE_FIT = 0.5  # the relative SD of the noise
_PILOT_SHAPES, _MOST_SHAPES = 2, 10
_IMPOSSIBLE = -500.0  # a log weight whose exponential is still above zero


class ShapeAverage(NamedTuple):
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


def average_shapes(
    shapes: ShapeSet, samples: Samples, decay: Floats, knees: Floats, prior: RatePrior, best_only: bool
) -> ShapeAverage:
    """The covariance holds that within each shape, and that between them."""
    genes = np.arange(len(samples))
    log_prior = np.tile(prior.log_weights[shapes.kind] + shapes.log_share, (len(genes), 1))
    start = np.log(samples.usual_level)[:, None].repeat(shapes.features.shape[2], axis=1)
    knee = knees[:, 0].copy()
    if len(rows := np.flatnonzero(knees[:, 1] > 0)):
        own = samples[rows], decay[rows], knees[rows], start[rows]
        knee[rows], start[rows] = _choose_knees(shapes.of_genes(rows), *own, prior, log_prior[rows])
    found = search(shapes, samples, decay, knee, start, prior, log_prior, _MOST_SHAPES)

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
    np.add.at(by_kind.T, shapes.kind, np.exp(relative).T)
    of_shapes, of_changing = _normalised(relative), _normalised(relative[:, 1:])
    cycles = shapes.cycles[shapes.pattern]
    with np.errstate(divide="ignore"):
        log_evidence = np.log(by_kind) + top - prior.log_weights
    return ShapeAverage(
        shapes.knots[shapes.pattern],
        curve,
        covariance,
        knee,
        (weight * found.effective_parameters).sum(axis=1),
        log_evidence,
        by_kind / by_kind.sum(axis=1, keepdims=True),
        (of_shapes * shapes.at_rest).sum(axis=1),
        (of_shapes * log_noise).sum(axis=1),
        (of_changing * (log_noise + log_ratio)[:, 1:]).sum(axis=1),
        (_normalised(np.where(cycles >= LEAST_CYCLES, relative, -np.inf)) * cycles).sum(axis=1),
    )


def _normalised(log_weights: Floats) -> Floats:
    weights = np.exp(np.maximum(log_weights, _IMPOSSIBLE))
    return weights / weights.sum(axis=1, keepdims=True)


def _choose_knees(
    shapes: ShapeSet,
    samples: Samples,
    decay: Floats,
    knees: Floats,
    start: Floats,
    prior: RatePrior,
    log_prior: Floats,
) -> tuple[Floats, Floats]:
    """Return the knee under which a pilot fit has the most evidence, and the curve of that fit."""
    pilot = search(shapes, samples, decay, knees[:, 0], start, prior, log_prior, _PILOT_SHAPES)
    best = np.arange(len(samples)), pilot.score.argmax(axis=1)
    # Where the pilot fits loosely, its shape may be an artefact of the first knee.
    loose = pilot.evidence[best[0], pilot.shape[best], 2] > np.log(_LOOSE_FIT)
    tried = (np.arange(len(shapes.kind)) == pilot.shape[best][:, None]) | loose[:, None]
    gene, step = np.nonzero(knees[:, 1:] > 0)
    own = samples[gene], decay[gene], knees[gene, step + 1], pilot.curve[best][gene]
    scores = np.full(knees.shape, -np.inf)
    scores[:, 0] = pilot.score[best]
    others = search(shapes.of_genes(gene), *own, prior, np.where(tried, log_prior, -np.inf)[gene], 1)
    scores[gene, step + 1] = others.score[:, 0]
    return knees[best[0], scores.argmax(axis=1)], pilot.curve[best]
