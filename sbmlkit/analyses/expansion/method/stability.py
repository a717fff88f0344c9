"""How the weights of a site's parents hold up when its replicates are drawn again."""

import numpy as np

from sbmlkit.analyses.expansion.method.fitting import LogFitter
from sbmlkit.analyses.expansion.method.kinetics.log_cost import point_costs, point_weights
from sbmlkit.analyses.expansion.method.weights import normalised, relative_likelihood

RESAMPLES = 32
_BATCH_CELLS = 1_000_000


def resampled_weights(
    candidates: np.ndarray, prior: np.ndarray, fitter: LogFitter, rng: np.random.Generator
) -> np.ndarray:
    """Return each candidate's mean weight over resamples of its site's replicates.

    Each fit follows the resampled data by one Gauss-Newton step. The parents' curves stay as they are.
    """
    data = fitter.data
    sites, row = np.unique(candidates["site"], return_inverse=True)
    moves = data.points.resampled(sites, RESAMPLES, rng)
    evidence = np.empty((RESAMPLES, len(candidates)))
    batches = len(candidates) * moves[:1].size // _BATCH_CELLS + 1
    for part in np.array_split(np.arange(len(candidates)), batches):
        own, move = candidates[part], moves[row[part]]
        fitted, sensitivities, curvature = fitter.linearised(own)
        residuals, precision = data.residuals(own["site"], fitted), data.precision[own["site"]]
        weights = (precision * point_weights(residuals))[:, :, None]
        totals = np.maximum(data.groups.T @ weights, np.finfo(float).tiny)
        move = move - data.groups @ (data.groups.T @ (weights * move) / totals)
        step = np.linalg.inv(curvature) @ ((weights * sensitivities).mT @ move)
        after = residuals[:, :, None] + np.sqrt(precision)[:, :, None] * (sensitivities @ step - move)
        before = point_costs(residuals).sum(axis=1) + (own["z"] ** 2).sum(axis=1)
        cost = point_costs(after).sum(axis=1) + ((own["z"][:, :, None] + step) ** 2).sum(axis=1)
        evidence[:, part] = cost.T + (own["evidence"] - before)
    weights = (normalised(prior * relative_likelihood(resample, row), row) for resample in evidence)
    return np.asarray(sum(weights) / RESAMPLES)
