"""The approximate posterior of a + h in each cluster and subject, kept up to date as lipids move."""

import math
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.likelihood import student_constant
from sbmlkit.analyses.lipoprotein.method.model import SUBJECT_TERM, Parameters
from sbmlkit.analyses.lipoprotein.method.whitening import LARGE_PRODUCT, Linearisation, add_cell, block_sums
from sbmlkit.jit import inner_kernel, lean_kernel


class Blocks(NamedTuple):
    """A Gaussian for each cluster and subject."""

    information: np.ndarray
    score: np.ndarray
    mean: np.ndarray
    root: np.ndarray  # lower triangular; the covariance is root' root
    factor: np.ndarray  # scratch: fraction, fraction
    misfit: np.ndarray  # scratch: 2, subject


@inner_kernel
def make_blocks(linear: Linearisation, labels: np.ndarray, state: Parameters) -> Blocks:
    information, score = block_sums(linear, labels, state.b)
    scratch = np.empty(information.shape[2:]), np.empty((2, score.shape[1]))
    blocks = Blocks(information, score, np.zeros(score.shape), np.zeros(information.shape), *scratch)
    for g in range(len(score)):
        _solve(blocks, state, g)
    return blocks


@lean_kernel
def shift(
    blocks: Blocks, linear: Linearisation, state: Parameters, g: int, i: int, b: float, sign: float
) -> None:
    """Add lipid i, with the term b, to cluster g's blocks, or take it out."""
    for j in range(blocks.score.shape[1]):
        add_cell(linear, (g, j, i), b, sign, blocks.information, blocks.score)
    _solve(blocks, state, g)


@lean_kernel
def predictive(
    blocks: Blocks, linear: Linearisation, state: Parameters, g: int, i: int
) -> tuple[float, float, float]:
    """Return the approximate log density of lipid i's data in cluster g, which must not hold it.

    Its b is integrated out. The mean of that b follows, and its SD relative to the prior's.
    """
    shares, target, weight = linear
    mean, root = blocks.mean, blocks.root
    subjects, size = mean.shape[1:]
    scale, dof = state.scale[g], state.dof[g]
    noise = (scale * (1 + 1 / dof)) ** 2
    errors, widenings = blocks.misfit[0], blocks.misfit[1]
    curvature, score, count = 0.0, 0.0, 0
    for j in range(subjects):
        if weight[g, j, i] > 0:
            error, variance = target[g, j, i], 0.0
            for k in range(size):
                error -= shares[g, j, i, k] * mean[g, j, k]
                white = 0.0
                for m in range(k + 1):
                    white += root[g, j, k, m] * shares[g, j, i, m]
                variance += white * white
            errors[count], widenings[count] = error, 1 + variance / noise
            precision = 1 / (noise / weight[g, j, i] + variance)
            curvature, score, count = curvature + precision, score + precision * error, count + 1
    narrowing = 1 / math.sqrt(1 + curvature * state.b_scale**2)
    white_b = score * state.b_scale * narrowing**2
    b = white_b * state.b_scale
    total = count * student_constant(scale, dof) + math.log(narrowing) - 0.5 * white_b**2
    widths, tails = 1.0, 1.0
    for n in range(count):
        widths *= widenings[n]
        tails *= 1 + (errors[n] - b) ** 2 / (dof * scale * scale * widenings[n])
        if n == count - 1 or max(widths, tails) > LARGE_PRODUCT:
            total -= 0.5 * (math.log(widths) + (dof + 1) * math.log(tails))
            widths, tails = 1.0, 1.0
    return total, b, narrowing


@inner_kernel
def to_white(blocks: Blocks, a: np.ndarray, h: np.ndarray, g: int) -> tuple[np.ndarray, float]:
    """Standardise cluster g's subject terms; also return the log Jacobian."""
    mean, root = blocks.mean, blocks.root
    white, jacobian = np.empty(h.shape), 0.0
    for j in range(len(h)):
        for k in range(len(a) - 1, -1, -1):
            rest = a[k] + h[j, k] - mean[g, j, k]
            for m in range(k + 1, len(a)):
                rest -= root[g, j, m, k] * white[j, m]
            white[j, k] = rest / root[g, j, k, k]
            jacobian -= math.log(root[g, j, k, k])
    return white, jacobian


@inner_kernel
def from_white(blocks: Blocks, a: np.ndarray, white: np.ndarray, g: int) -> tuple[np.ndarray, float]:
    """Invert `to_white`."""
    mean, root = blocks.mean, blocks.root
    h, jacobian = np.empty(white.shape), 0.0
    for j in range(len(h)):
        for k in range(len(a)):
            h[j, k] = mean[g, j, k] - a[k]
            for m in range(k, len(a)):
                h[j, k] += root[g, j, m, k] * white[j, m]
            jacobian += math.log(root[g, j, k, k])
    return h, jacobian


@lean_kernel
def _solve(blocks: Blocks, state: Parameters, g: int) -> None:
    """Recompute the means and roots of cluster g from its information and score."""
    information, score, mean, root, factor, _ = blocks
    subjects, size = score.shape[1:]
    gain = (state.scale[g] * (1 + 1 / state.dof[g])) ** -2
    prior = (state.scale[SUBJECT_TERM] * (1 + 1 / state.dof[SUBJECT_TERM])) ** -2
    for j in range(subjects):
        # Cholesky factor and its inverse, row by row: a LAPACK call costs more than the work.
        for k in range(size):
            for m in range(k + 1):
                rest = information[g, j, k, m] * gain
                for n in range(m):
                    rest -= factor[k, n] * factor[m, n]
                if m < k:
                    factor[k, m] = rest * root[g, j, m, m]
                else:
                    root[g, j, k, k] = 1 / math.sqrt(rest + prior)
            for m in range(k):
                rest = 0.0
                for n in range(m, k):
                    rest -= factor[k, n] * root[g, j, n, m]
                root[g, j, k, m] = rest * root[g, j, k, k]
        for k in range(size):
            mean[g, j, k] = 0.0
            white = 0.0
            for m in range(k + 1):
                white += root[g, j, k, m] * (score[g, j, m] * gain + state.a[g, m] * prior)
            for m in range(k + 1):
                mean[g, j, m] += root[g, j, k, m] * white
