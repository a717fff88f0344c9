"""Predict serum from the fractions."""

import numpy as np

from sbmlkit.methods.lipoprotein.model import SUBJECT_TERM, Cells, Chain, Parameters

# Lower end, median and upper end of a 90% predictive interval.
PREDICTIVE_QUANTILES = (0.05, 0.5, 0.95)


def new_subject_terms(parameters: Parameters, rng: np.random.Generator) -> np.ndarray:
    """Draw h for a subject that the fit has not seen, once for each posterior draw."""
    scale, dof = (values[:, SUBJECT_TERM, None, None] for values in parameters[2:])
    return scale * rng.standard_t(dof, parameters.a.shape)


def coefficients(parameters: Parameters, h: np.ndarray) -> np.ndarray:
    """Return exp(a + h) by draw, cluster and fraction."""
    # Far tails of a Student-t would overflow; no quantile that is reported depends on them.
    return np.exp((parameters.a + h).clip(-100, 100))


def predict_serum(cells: Cells, draws: Chain, rng: np.random.Generator, *, new_subjects: bool) -> np.ndarray:
    """Return predictive quantiles of serum by subject, lipid and quantile; NaN if not kept.

    With `new_subjects` the subject terms come from their prior. Otherwise `cells` must hold the
    subjects that were fitted, in their order.
    """
    parameters, labels = draws.parameters, draws.labels
    draw = np.arange(len(labels))[:, None]
    errors = parameters.scale[draw, labels] * rng.standard_t(parameters.dof[draw, labels])
    predicted = np.full((*cells.serum.shape, len(PREDICTIVE_QUANTILES)), np.nan)
    for j, kept in enumerate(cells.kept):
        h = new_subject_terms(parameters, rng) if new_subjects else parameters.h[:, :, j]
        of_lipids = coefficients(parameters, h)[draw, labels[:, kept]]
        fitted = np.einsum("dik,ik->id", of_lipids, cells.amounts[j, kept], order="C")
        simulated = np.sort(np.log(fitted) + errors.T[kept])
        ranks = (np.array(PREDICTIVE_QUANTILES) * len(labels)).astype(int)
        predicted[j, kept] = np.exp(simulated[:, ranks])
    return predicted
