"""Coordinates in which the posterior is close to a standard normal.

The data fix a + h, which makes a ridge, and each scale makes a funnel. Both go away when a block of
coefficients is written as mean + SD * u, with the mean and SD that a Gaussian approximation to its
likelihood gives under the current a and scales. The approximation affects speed, never the result.
"""

import math
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.model import SUBJECT_TERM, Cells, Parameters
from sbmlkit.jit import inner_kernel, kernel, lean_inner_kernel

# Terms of a sum of logarithms are multiplied up to this size, to take few logarithms.
LARGE_PRODUCT = 1e100
_CENSORED_WEIGHT = 0.05  # a limit on serum says little about its value


class BlockFrame(NamedTuple):
    """A Gaussian approximation to the likelihood of each block of coefficients, on its own axes."""

    axes: np.ndarray  # block, fraction, axis
    curvature: np.ndarray  # block, axis: eigenvalues of the information matrix
    score: np.ndarray  # block, axis: information times the best-fitting value
    observed: np.ndarray  # block, fraction: whether any measurement involves the coefficient


class Linearisation(NamedTuple):
    """Each cell as a linear measurement, target = shares . (a + h) + b + error, in each cluster."""

    shares: np.ndarray  # cluster, subject, lipid, fraction
    target: np.ndarray  # cluster, subject, lipid
    weight: np.ndarray  # cluster, subject, lipid: small for outliers, zero for cells left out


def linearise(cells: Cells, reference: Parameters) -> Linearisation:
    """Expand the model around `reference`."""
    terms = reference.a[:, None] + reference.h
    shares = np.exp(terms)[:, :, None] * cells.ratios
    fitted = np.where(cells.kept, shares.sum(axis=-1), 1.0)
    shares /= fitted[..., None]
    error = -np.log(fitted)
    dof = reference.dof[:-2, None, None]
    variance = reference.scale[:-2, None, None] ** 2 + reference.scale[SUBJECT_TERM] ** 2
    weight = cells.kept * (1 + 1 / dof) ** 2 * (dof + 1) / (dof + 2.5 + (error - reference.b) ** 2 / variance)
    weight /= 1 + cells.added_variance / reference.spread[:-2, None, None] ** 2
    weight *= np.where(cells.serum_censored, _CENSORED_WEIGHT, 1.0)
    return Linearisation(shares, error + (shares @ terms[..., None])[..., 0], weight)


@lean_inner_kernel
def add_cell(
    linear: Linearisation,
    cell: tuple[int, int, int],
    b: float,
    factor: float,
    information: np.ndarray,
    score: np.ndarray,
) -> None:
    """Add `factor` times one (cluster, subject, lipid) cell to its block's information and score."""
    g, j, i = cell
    for k in range(score.shape[2]):
        weighted = factor * linear.weight[g, j, i] * linear.shares[g, j, i, k]
        if weighted != 0.0:
            score[g, j, k] += weighted * (linear.target[g, j, i] - b)
            for m in range(score.shape[2]):
                information[g, j, k, m] += weighted * linear.shares[g, j, i, m]


@kernel
def block_sums(linear: Linearisation, labels: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sum the information and score of each cluster and subject, for errors of spread 1."""
    clusters, subjects, lipids, size = linear.shares.shape
    information = np.zeros((clusters, subjects, size, size))
    score = np.zeros((clusters, subjects, size))
    for j in range(subjects):
        for i in range(lipids):
            add_cell(linear, (labels[i], j, i), b[i], 1.0, information, score)
    return information, score


def frames(information: np.ndarray, score: np.ndarray, spread: np.ndarray) -> tuple[BlockFrame, BlockFrame]:
    """Return the frame of h, and that of a with h integrated out at the given spreads."""
    observed = np.diagonal(information, axis1=-2, axis2=-1) > 0
    size = score.shape[-1]
    blur = spread[:-2, None, None, None] ** 2 * np.eye(size) + spread[SUBJECT_TERM] ** 2 * information
    pooled = np.linalg.solve(blur, np.concatenate([information, score[..., None]], -1)).sum(axis=1)
    return (
        _frame(information.reshape(-1, size, size), score.reshape(-1, size), observed),
        _frame(pooled[..., :-1], pooled[..., -1], observed.max(axis=1)),
    )


def _frame(information: np.ndarray, score: np.ndarray, observed: np.ndarray) -> BlockFrame:
    curvature, axes = np.linalg.eigh(information)
    along = np.einsum("bke,bk->be", axes, score)
    parts = axes, curvature.clip(min=0), along, observed.reshape(score.shape)
    return BlockFrame(*map(np.ascontiguousarray, parts))


@kernel
def colour(
    white: np.ndarray, frame: BlockFrame, offset: np.ndarray, gain: np.ndarray, prior: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Map whitened values to coefficients; also return their means, SDs and the log Jacobian.

    The data see coefficient + `offset`, with `gain` times the frame's information. Consecutive
    blocks share one row of `offset` and `gain`. `prior` is the prior's precision.
    """
    blocks, size = white.shape
    run = blocks // len(gain)
    values = np.zeros((blocks, size))
    mean = np.empty((blocks, size))
    sd = np.empty((blocks, size))
    jacobian, product = 0.0, 1.0
    for b in range(blocks):
        g = b // run
        for e in range(size):
            explained = 0.0
            for k in range(size):
                explained += frame.axes[b, k, e] * offset[g, k]
            variance = 1.0 / (frame.curvature[b, e] * gain[g] + prior)
            mean[b, e] = (frame.score[b, e] - frame.curvature[b, e] * explained) * gain[g] * variance
            sd[b, e] = math.sqrt(variance)
            along = mean[b, e] + sd[b, e] * white[b, e]
            for k in range(size):
                values[b, k] += frame.axes[b, k, e] * along
            product *= sd[b, e]
            if not 1 / LARGE_PRODUCT < product < LARGE_PRODUCT:
                jacobian += math.log(product)
                product = 1.0
    return values, mean, sd, jacobian + math.log(product)


@inner_kernel
def colour_gradient(
    d_values: np.ndarray,
    white: np.ndarray,
    mean: np.ndarray,
    sd: np.ndarray,
    frame: BlockFrame,
    gain: np.ndarray,
    prior: float,
    d_white: np.ndarray,
    d_offset: np.ndarray,
    d_log_noise: np.ndarray,
) -> float:
    """Carry a gradient back through `colour`; return the part for the prior's log scale."""
    blocks, size = white.shape
    run = blocks // len(gain)
    d_log_prior_scale = 0.0
    for b in range(blocks):
        g = b // run
        for e in range(size):
            d_along = 0.0
            for k in range(size):
                d_along += frame.axes[b, k, e] * d_values[b, k]
            d_white[b, e] = d_along * sd[b, e]
            from_prior = prior * sd[b, e] ** 2
            widening = d_white[b, e] * white[b, e] + 1.0
            shrinking = 2.0 * d_along * mean[b, e] * from_prior
            d_log_prior_scale += from_prior * widening + shrinking
            d_log_noise[g] += (1.0 - from_prior) * widening - shrinking
            for k in range(size):
                d_offset[g, k] -= frame.axes[b, k, e] * d_along * (1.0 - from_prior)
    return d_log_prior_scale
