"""Splines of several sizes for each gene, weighed by an information criterion."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from sbmlkit.analyses.splindid.method.fit import Form, Splines, fit_splines
from sbmlkit.analyses.splindid.method.kinetics import FLOOR, LOG_DECAY
from sbmlkit.analyses.splindid.method.knots import published_knots, quantile_knots
from sbmlkit.analyses.splindid.method.samples import Floats, Integers, Samples

Knots = Literal["average", "best"] | int

SIZES = (4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20, 24, 28, 32, 36, 40, 48, 56, 64)
_LEAST_WEIGHT = 0.01  # relative to the best spline


@dataclass(frozen=True)
class Member:
    """The splines of one size that carry weight, and the rows of the genes they belong to."""

    rows: Integers
    weight: Floats
    splines: Splines


@dataclass(frozen=True)
class Average:
    """A weighted sum of splines for each gene. A gene that no spline fits has no member."""

    samples: Samples
    members: list[Member]
    criterion: Floats  # of each gene's best spline; infinite if none fits
    best_size: Integers

    def curves(self, times: Floats) -> tuple[Floats, Floats]:
        """Return R and M at each gene's row of `times`, in units of its scale."""
        rate, mrna = np.zeros_like(times), np.zeros_like(times)
        for member in self.members:
            own_rate, own_mrna = member.splines.curves(times[member.rows])
            rate[member.rows] += member.weight[:, None] * own_rate
            mrna[member.rows] += member.weight[:, None] * own_mrna
        return rate, mrna

    def decay(self) -> Floats:
        """Return k of each gene."""
        return np.exp(self._mean([member.splines.x[:, LOG_DECAY] for member in self.members]))

    def variance(self) -> Floats:
        """Return the maximum-likelihood floor and slope of the variance: shape (genes, 2)."""
        return np.column_stack(
            [self._mean([m.splines.x[:, FLOOR + part] for m in self.members]) for part in (0, 1)]
        )

    def weight_at_rest(self) -> Floats:
        """Return the weight of the splines that start from a steady state."""
        return self._mean([float(m.splines.form.initial == "rest") for m in self.members])

    def residual_freedom(self) -> Floats:
        """Return the number of measurements less the number of parameters that shape M."""
        used = [float(len(m.splines.form.shaping(m.splines.size))) for m in self.members]
        return self.samples.size - self._mean(used)

    def _mean(self, values: Sequence[Floats | float]) -> Floats:
        total = np.zeros(len(self.samples))
        for member, value in zip(self.members, values, strict=True):
            total[member.rows] += member.weight * value
        return total


def needed(form: Form, knots: Knots) -> tuple[int, int]:
    """Return the fewest distinct times, and the fewest measurements, that allow a fit."""
    parameters = len(form.shaping(knots if isinstance(knots, int) else SIZES[0]))
    return parameters + (form.initial == "zero"), parameters + 2


def average_splines(samples: Samples, forms: Sequence[Form], decay: Floats, knots: Knots) -> Average:
    """Fit every form and size that a gene's samples support, and weigh the fits.

    The criterion is AICc, or AIC for the published form. The first of `forms` is the simplest,
    and every gene must have what `needed` asks for it.
    """
    candidates = list(product((knots,) if isinstance(knots, int) else SIZES, forms))
    criteria = np.full((len(candidates), len(samples)), np.inf)
    fits = {}
    for index, (size, form) in enumerate(candidates):
        rows = np.flatnonzero(_supports(samples, form, size) | (index == 0))
        if len(rows):
            own = samples[rows]
            place = published_knots if form.published else quantile_knots
            splines = fit_splines(own, form, place(own, size), decay[rows])
            criteria[index, rows] = _criterion(splines)
            fits[index] = rows, splines

    best, least = criteria.argmin(axis=0), criteria.min(axis=0)
    fitted = np.isfinite(least)
    weights = np.zeros_like(criteria)
    if knots != "best":
        weights[:, fitted] = np.exp(-0.5 * (criteria[:, fitted] - least[fitted]))
        weights[weights < _LEAST_WEIGHT] = 0
        weights[:, fitted] /= weights[:, fitted].sum(axis=0)
    else:
        weights[best[fitted], fitted] = 1

    members = []
    for index, (rows, splines) in fits.items():
        kept = np.flatnonzero(weights[index, rows])
        if len(kept):
            members.append(Member(rows[kept], weights[index, rows[kept]], splines[kept]))
    return Average(samples, members, least, np.array([size for size, _ in candidates])[best])


def _supports(samples: Samples, form: Form, size: int) -> np.ndarray:
    """Tell which genes have clearly more times than knots, and more values than parameters."""
    most = np.maximum(0.8 * samples.length, np.minimum(samples.length - 1, 6))
    determined = samples.length >= needed(form, size)[0]
    return (size <= most) & determined & (len(form.free(size)) <= 0.75 * samples.size)


def _criterion(splines: Splines) -> Floats:
    parameters = len(splines.form.free(splines.size))
    values = splines.samples.size
    # Where AICc is undefined, only the smallest spline is fitted and the penalty does not matter.
    correction = 1.0 if splines.form.published else values / np.maximum(values - parameters - 1, 1)
    criterion = 2 * splines.cost() + 2 * parameters * correction
    return np.where(np.isfinite(criterion), criterion, np.inf)
