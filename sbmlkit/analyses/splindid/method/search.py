"""Find the shapes that a gene's data support, and fit them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.splindid.method.evidence import RatePrior, Scales
from sbmlkit.analyses.splindid.method.one_shape import (
    Gene,
    add_covariance,
    fit_shape,
    linearise,
    weigh_shapes,
)
from sbmlkit.analyses.splindid.method.samples import Floats, Integers, Samples
from sbmlkit.analyses.splindid.method.shapes import ShapeSet
from sbmlkit.jit import kernel

_NEGLIGIBLE = 4.0  # a shape whose log evidence is this far below the best is not fitted
_STILL_LINEAR = 1.0  # the range of a change in log R up to which one linearisation serves to rank the shapes


class ShapeFits(NamedTuple):
    """What the search found for each gene. Its fits are in the order in which they were made."""

    evidence: Floats  # gene, shape, field of `Evidence`
    shape: Integers  # gene, fit
    score: Floats  # gene, fit: the log of evidence times prior; -inf where there is no fit
    curve: Floats  # gene, fit, coefficient
    covariance: Floats  # gene, fit, lag from 0 to 3, coefficient
    effective_parameters: Floats  # gene, fit


def search(
    shapes: ShapeSet,
    samples: Samples,
    decay: Floats,
    knee: Floats,
    start: Floats,
    prior: RatePrior,
    log_prior: Floats,
    most: int,
) -> ShapeFits:
    """Fit up to `most` shapes to each gene, from its curve `start`. `log_prior` is by gene and shape."""
    # asinh is scaled so that the noise is relative to the gene's usual level. A start at zero is no datum.
    count = samples.count * (np.arange(shapes.time.shape[1]) >= shapes.from_zero)
    unit = np.hypot(knee / samples.usual_level, 1)[:, None]
    gain = unit / np.hypot(knee[:, None], samples.mean)
    by_time = np.stack([unit * np.sqrt(count), np.arcsinh(samples.mean / knee[:, None])], axis=1)
    scatter, log_jacobian = (samples.scatter * gain**2 * (count > 0)).sum(1), (count * np.log(gain)).sum(1)
    by_gene = np.column_stack([np.log(decay), knee, scatter, count.sum(axis=1) - 1, log_jacobian])

    genes, width = start.shape
    found = ShapeFits(
        np.full((genes, len(shapes.kind), 3), -np.inf),
        np.zeros((genes, most), int),
        np.full((genes, most), -np.inf),
        np.zeros((genes, most, width)),
        np.zeros((genes, most, 4, width - 1)),
        np.zeros((genes, most)),
    )
    spline = shapes.pattern, shapes.time, shapes.knots, shapes.from_zero, shapes.features, shapes.starts
    arguments = *spline, by_time, by_gene, start, prior.scales, log_prior, *found
    _best_first(*arguments)
    return found


@kernel
def _best_first(
    pattern: Integers,
    time: Floats,
    knots: Floats,
    from_zero: bool,
    all_features: Floats,
    starts: Integers,
    by_time: Floats,
    by_gene: Floats,
    start: Floats,
    scales: Scales,
    log_prior: Floats,
    evidence: Floats,
    fitted: Integers,
    scores: Floats,
    curves: Floats,
    covariances: Floats,
    effective: Floats,
) -> None:
    """Fit shapes in the order of their evidence in the model as linearised at the best fit so far.

    The arrays come singly, since Numba is slow to compile a loop over tuples of them.
    """
    count = len(starts) - 1
    waiting = np.empty(count)  # each shape's log prior, or -inf once it is fitted
    for g in range(len(start)):
        gene = Gene(from_zero, by_gene[g, 0], by_gene[g, 1], by_gene[g, 2], by_gene[g, 3], by_gene[g, 4])
        data, features = (time[pattern[g]], knots[pattern[g]], by_time[g]), all_features[pattern[g]]
        found = evidence[g]
        for shape in range(count):
            waiting[shape] = log_prior[g, shape]
        near, best, stale = linearise(gene, data, start[g]), -np.inf, True
        for n in range(fitted.shape[1]):
            if stale:
                weigh_shapes(gene, near, features, starts, waiting, scales, found)
            shape, promise, stale = 0, -np.inf, False
            for other in range(count):
                if found[other, 0] + waiting[other] > promise:
                    shape, promise = other, found[other, 0] + waiting[other]
            if not promise > best - _NEGLIGIBLE:
                break
            own = features[starts[shape] : starts[shape + 1]]
            at, root, penalty = fit_shape(gene, data, near, own, scales, found[shape : shape + 1])
            score, waiting[shape] = found[shape, 0] + waiting[shape], -np.inf
            if not score > -np.inf:
                continue
            fitted[g, n], scores[g, n] = shape, score
            effective[g, n] = add_covariance(own, root, penalty, found[shape, 2], covariances[g, n])
            low, high = np.inf, -np.inf
            for a in range(start.shape[1]):
                curves[g, n, a] = at[0][a]
                low, high = min(low, at[0][a] - near[0][a]), max(high, at[0][a] - near[0][a])
            if score > best:
                best, stale = score, high - low > _STILL_LINEAR
                near = at if stale else near
