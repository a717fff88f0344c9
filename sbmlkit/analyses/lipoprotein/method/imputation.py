"""What the fractions that were not measured are likely to hold, judged from the other fractions alone.

The log amounts of a row are normal, with a mean for the lipid, a shift for the subject, and a covariance
between fractions. Unknown ones are drawn below their limits in a Gibbs sampler. Serum has no part in
this, so that the regression does not see it twice.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri_exp

from sbmlkit.analyses.lipoprotein.method.limits import log_limits
from sbmlkit.analyses.lipoprotein.method.model import Cells
from sbmlkit.analyses.lipoprotein.method.readings import (
    CENSORED,
    EMPTY,
    MEASURED,
    MISSING,
    ZERO,
    LipidReadings,
)

_WARMUP, _DRAWS = 80, 160
_SUBJECT_SD = 0.5
_PRIOR_ROWS, _PRIOR_LIPIDS = 3.0, 3.0  # the weights of the two guesses below
_USUAL_SD, _USUAL_SD_OF_LIPIDS = 0.4, 1.5
_LEAST_CHANCE_OF_MISSING = 0.01


class Completions(NamedTuple):
    """The same readings, with their zeros understood in either way."""

    zeros_censored: Cells
    zeros_absent: Cells


def complete(readings: LipidReadings, rng: np.random.Generator) -> Completions:
    """Fill in the unknown amounts with their expected values, and note how uncertain each row's sum is."""
    limits, status = log_limits(readings), readings.status[..., 1:]
    known, limit = status == MEASURED, limits[..., 1:]
    sums = np.zeros((2, *status.shape))
    moments, times_below, chance = np.zeros((2, 2, *status.shape[:2])), np.zeros(status.shape), 0.0
    sampler = _Sampler(readings.values[..., 1:], status, limit, rng)
    for sweep in range(_WARMUP + _DRAWS):
        logs = sampler.sweep()
        if sweep >= _WARMUP:
            drawn, below = np.exp(logs), logs < limit
            both = np.array([drawn, drawn * ~(below & ((status == ZERO) | (status == MISSING)))])
            log_total = np.log(both.sum(axis=-1).clip(min=1e-300))
            sums += both
            moments += log_total, log_total**2
            times_below += below
            chance += sampler.chance_of_missing / _DRAWS

    settled = readings.status.copy()
    settled[..., 1:][status == EMPTY] = np.where(times_below > _DRAWS / 2, CENSORED, MISSING)[status == EMPTY]
    log_totals = moments[0] / _DRAWS
    variances = np.where(known.all(axis=-1), 0.0, moments[1] / _DRAWS - log_totals**2).clip(min=0)
    completions = []
    for absent, expected, log_total, variance in zip((False, True), sums, log_totals, variances, strict=True):
        # Scaled so that the row's sum is right on the logarithmic scale, where the regression works.
        measured, unknown = readings.values[..., 1:], np.where(known, 0.0, expected)
        room = (np.exp(log_total) - measured.sum(axis=-1)).clip(min=0)
        amounts = measured + unknown * (room / unknown.sum(axis=-1).clip(min=1e-300))[..., None]
        own = np.where((settled == ZERO) & (not absent), CENSORED, settled).astype(np.int8)
        amounts *= known.any(axis=-1, keepdims=True)
        serum = _serum(readings.values[..., 0], own[..., 0], limits[..., 0], log_total, chance)
        completions.append(Cells(serum, amounts, status=own, variance=variance))
    return Completions(*completions)


def _serum(
    values: np.ndarray, status: np.ndarray, limit: np.ndarray, log_total: np.ndarray, chance_of_missing: float
) -> np.ndarray:
    """Return serum or its limit. `status` is settled for empty cells, by what the fractions suggest."""
    excess = np.log(values[values > 0]) - log_total[values > 0]
    lower, middle, upper = np.quantile(excess, [0.16, 0.5, 0.84])
    below = ndtr((limit - log_total - middle) / (0.5 * (upper - lower) + 1e-6))
    likely = below > max(chance_of_missing, _LEAST_CHANCE_OF_MISSING) * (1 - below)
    status[status == EMPTY] = np.where(likely, CENSORED, MISSING)[status == EMPTY]
    return np.where(status == CENSORED, np.exp(limit), values)


class _Sampler:
    """Draws of the log amounts. The two covariance matrices are set to their means (stochastic EM)."""

    def __init__(
        self, values: np.ndarray, status: np.ndarray, limit: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._status, self._limit, self._rng = status, limit, rng
        known = status == MEASURED
        logs = np.log(np.where(known, values, 1.0))
        count = known.sum(axis=0)
        usual = np.where(count > 0, logs.sum(axis=0) / count.clip(min=1), limit.mean(axis=0))
        self._logs = np.where(known, logs, np.where(status == MISSING, usual, limit - _USUAL_SD))
        self._lipids = self._logs.mean(axis=0)
        self._subjects = np.zeros((len(values), 1, values.shape[2]))
        self._unknown = [np.nonzero(~known[..., k]) for k in range(values.shape[2])]
        self.chance_of_missing = 0.05

    def sweep(self) -> np.ndarray:
        """Draw the means, then every unknown value."""
        logs = self._logs
        subjects, lipids, size = logs.shape
        errors = (logs - self._lipids - self._subjects).reshape(-1, size)
        within = _precision(errors, _PRIOR_ROWS, _USUAL_SD)
        centre = self._lipids.mean(axis=0)
        between = _precision(self._lipids - centre, _PRIOR_LIPIDS, _USUAL_SD_OF_LIPIDS)
        pull = (logs - self._subjects).sum(axis=0) @ within + centre @ between
        self._lipids = self._normal(pull, subjects * within + between)
        pull = (logs - self._lipids).sum(axis=1) @ within
        self._subjects = self._normal(pull, lipids * within + np.eye(size) / _SUBJECT_SD**2)[:, None]

        errors = logs - self._lipids - self._subjects
        for k, cells in enumerate(self._unknown):
            sd = within[k, k] ** -0.5
            mean = logs[..., k][cells] - errors[cells] @ within[k] * sd**2
            edge, status = (self._limit[..., k][cells] - mean) / sd, self._status[..., k][cells]
            log_below = log_ndtr(edge)
            # An empty cell is below its limit, or else was lost whatever its value.
            odds = self.chance_of_missing / ((1 - self.chance_of_missing) * np.exp(log_below) + 1e-300)
            lost = (status == MISSING) | (status == EMPTY) & (self._rng.random(len(edge)) * (1 + odds) > 1)
            drawn = mean + sd * ndtri_exp(log_below * ~lost - self._rng.exponential(size=len(edge)))
            errors[..., k][cells] += drawn - logs[..., k][cells]
            logs[..., k][cells] = drawn
        above = logs >= self._limit
        self.chance_of_missing = ((above & (self._status == EMPTY)).sum() + 1) / (above.sum() + 2)
        return logs

    def _normal(self, pull: np.ndarray, precision: np.ndarray) -> np.ndarray:
        covariance = np.linalg.inv(precision)
        return pull @ covariance + self._rng.standard_normal(pull.shape) @ np.linalg.cholesky(covariance).T


def _precision(deviations: np.ndarray, weight: float, usual_sd: float) -> np.ndarray:
    guess = weight * usual_sd**2 * np.eye(deviations.shape[1])
    return np.linalg.inv((deviations.T @ deviations + guess) / (len(deviations) + weight))
