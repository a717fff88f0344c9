"""Predict serum from the fractions."""

import numpy as np
from scipy.special import fdtrc

from sbmlkit.analyses.lipoprotein.method.model import SUBJECT_TERM, Cells, LipidChain, Parameters

# Lower end, median and upper end of a 90% predictive interval.
PREDICTIVE_QUANTILES = (0.05, 0.5, 0.95)


def new_subject_terms(parameters: Parameters, rng: np.random.Generator) -> np.ndarray:
    """Draw h for a subject that the fit has not seen, once for each posterior draw."""
    scale, dof = (values[:, SUBJECT_TERM, None, None] for values in (parameters.scale, parameters.dof))
    return scale * rng.standard_t(dof, parameters.a.shape)


def coefficients(parameters: Parameters, h: np.ndarray) -> np.ndarray:
    """Return exp(a + h) by draw, cluster and fraction."""
    # Far tails of a Student-t would overflow; no quantile that is reported depends on them.
    return np.exp((parameters.a + h).clip(-100, 100))


def predict_serum(
    cells: Cells, draws: LipidChain, rng: np.random.Generator, *, new_subjects: bool
) -> np.ndarray:
    """Return predictive quantiles of serum by subject, lipid and quantile; NaN if not kept.

    With `new_subjects` the subject terms come from their prior. Otherwise `cells` must hold the
    subjects that were fitted, in their order.
    """
    parameters, labels = draws.parameters, draws.labels
    draw = np.arange(len(labels))[:, None]
    errors = parameters.b + parameters.scale[draw, labels] * rng.standard_t(parameters.dof[draw, labels])
    predicted = np.full((*cells.serum.shape, len(PREDICTIVE_QUANTILES)), np.nan)
    for j, kept in enumerate(cells.kept):
        h = new_subject_terms(parameters, rng) if new_subjects else parameters.h[:, :, j]
        of_lipids = coefficients(parameters, h)[draw, labels[:, kept]]
        fitted = np.einsum("dik,ik->id", of_lipids, cells.amounts[j, kept], order="C")
        simulated = np.log(fitted) + errors.T[kept]
        if (variance := cells.added_variance[j, kept, None]).any():
            simulated += np.sqrt(variance) * rng.standard_normal(simulated.shape)
        simulated.sort()
        ranks = (np.array(PREDICTIVE_QUANTILES) * len(labels)).astype(int)
        predicted[j, kept] = np.exp(simulated[:, ranks])
    return predicted


def lipid_effect(residuals: np.ndarray) -> tuple[float, float]:
    """Return the share of residual variance that belongs to the lipid, and the p-value of there being none.

    This is a one-way analysis of variance of `residuals` (subject, lipid; NaN if not kept), with the most
    extreme clipped.
    """
    residuals = residuals.compress(np.isfinite(residuals).any(axis=0), axis=1)
    residuals = residuals.clip(*np.nanquantile(residuals, [0.025, 0.975]))
    counts, means = np.isfinite(residuals).sum(axis=0), np.nanmean(residuals, axis=0)
    between_dof, within_dof = len(counts) - 1, counts.sum() - len(counts)
    if min(between_dof, within_dof) < 1:
        return 0.0, 1.0
    between = counts @ (means - np.nanmean(residuals)) ** 2 / between_dof
    within = np.nansum((residuals - means) ** 2) / within_dof
    share = (between - within) / (between + (counts.mean() - 1) * within)
    return max(0.0, float(share)), float(fdtrc(between_dof, within_dof, between / within))
