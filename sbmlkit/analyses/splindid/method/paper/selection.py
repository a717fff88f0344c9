"""The published recipe: splines of several sizes for each gene, and the best of them by AIC."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from sbmlkit.analyses.splindid.method.batch import CurveBatch, DeconvolutionSettings, fewest_points
from sbmlkit.analyses.splindid.method.curves import Curves
from sbmlkit.analyses.splindid.method.kinetics import FLOOR, LOG_DECAY, START
from sbmlkit.analyses.splindid.method.paper.fit import Form, Splines, fit_splines
from sbmlkit.analyses.splindid.method.paper.knots import published_knots
from sbmlkit.analyses.splindid.method.samples import Floats, Integers, Samples

SIZES = (4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20, 24, 28, 32, 36, 40, 48, 56, 64)


def fit_as_published(
    batch: CurveBatch, from_zero: bool, settings: DeconvolutionSettings
) -> Iterator[tuple[Integers, Curves]]:
    """Yield the rows of `batch` that share a best size, with their curves. One with no fit is left out."""
    sizes = (settings.knots,) if isinstance(settings.knots, int) else SIZES
    for fit_decay in (False, True):
        rows = np.flatnonzero(np.isnan(batch.half_life) == fit_decay)
        samples, form = (
            batch.samples[rows],
            Form(settings.simplest_start(from_zero), settings.noise, fit_decay),
        )
        decay = 1 / samples.step if fit_decay else batch.decay[rows]
        criteria = np.full((len(sizes), len(rows)), np.inf)
        fits = []
        for index, size in enumerate(sizes):
            own = np.flatnonzero(_supports(samples, settings, form, size) | (index == 0))
            if len(own):
                splines = fit_splines(samples[own], form, published_knots(samples[own], size), decay[own])
                criterion = 2 * splines.cost() + 2 * len(form.free(size))
                criteria[index, own] = np.where(np.isfinite(criterion), criterion, np.inf)
                fits.append((index, own, splines))
        best = np.where(np.isfinite(criteria.min(axis=0)), criteria.argmin(axis=0), -1)
        for index, own, splines in fits:
            if len(chosen := np.flatnonzero(best[own] == index)):
                yield rows[own[chosen]], _curves(splines[chosen], decay[own[chosen]])


def _supports(samples: Samples, settings: DeconvolutionSettings, form: Form, size: int) -> np.ndarray:
    """Tell which genes have clearly more times than knots, and more values than parameters."""
    most = np.maximum(0.8 * samples.length, np.minimum(samples.length - 1, 6))
    determined = samples.length >= fewest_points(size, form.initial, settings.paper, form.fit_decay)[0]
    return (size <= most) & determined & (len(form.free(size)) <= 0.75 * samples.size)


def _curves(splines: Splines, given_decay: Floats) -> Curves:
    form, x, samples = splines.form, splines.x, splines.samples
    freedom = samples.size - len(form.shaping(splines.size))
    return Curves(
        samples,
        splines.knots,
        x[:, : splines.size],
        start=x[:, START],
        decay=np.exp(x[:, LOG_DECAY]) if form.fit_decay else given_decay,
        log_decay=x[:, LOG_DECAY],
        offset=splines.offset,
        initial=form.initial,
        weight_at_rest=np.full(len(x), float(form.initial == "rest")),
        variance=x[:, FLOOR:],
        variance_bias=samples.size / freedom,
        residual_freedom=freedom,
    )
