"""Moves of one lipid to another cluster, with the subject terms integrated out approximately.

Given h, a lipid is stuck: its cluster's h has adapted to it. So a new cluster is proposed from how
well the *other* lipids there predict it, and an accepted move carries the h of both clusters from
their old approximate Gaussian posterior to the new one.
"""

import math
from typing import NamedTuple

import numpy as np

from sbmlkit.jit import inner_kernel, kernel
from sbmlkit.methods.lipoprotein.likelihood import student_constant
from sbmlkit.methods.lipoprotein.model import SUBJECT_TERM, Parameters
from sbmlkit.methods.lipoprotein.whitening import LARGE_PRODUCT, Linearisation, add_cell, block_sums

# Below 1, so that a cluster which the approximation undervalues is still proposed.
_PROPOSAL_POWER = 0.8


class _Blocks(NamedTuple):
    """The approximate posterior of a + h in each cluster and subject."""

    information: np.ndarray
    pull: np.ndarray
    mean: np.ndarray
    root: np.ndarray  # lower triangular; the covariance is root' root


@kernel
def _solve(blocks: _Blocks, state: Parameters, g: int) -> None:
    """Recompute the means and roots of cluster g from its information and pull."""
    information, pull, mean, root = blocks
    subjects, size = pull.shape[1:]
    gain = (state.scale[g] * (1 + 1 / state.dof[g])) ** -2
    prior = (state.scale[SUBJECT_TERM] * (1 + 1 / state.dof[SUBJECT_TERM])) ** -2
    factor = np.empty((size, size))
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
                white += root[g, j, k, m] * (pull[g, j, m] * gain + state.a[g, m] * prior)
            for m in range(k + 1):
                mean[g, j, m] += root[g, j, k, m] * white


@kernel
def _shift(blocks: _Blocks, linear: Linearisation, state: Parameters, g: int, i: int, sign: float) -> None:
    """Add lipid i to cluster g's blocks, or take it out."""
    for j in range(blocks.pull.shape[1]):
        add_cell(linear, (g, j, i), sign, blocks.information, blocks.pull)
    _solve(blocks, state, g)


@inner_kernel
def _predictive(blocks: _Blocks, linear: Linearisation, state: Parameters, g: int, i: int) -> float:
    """Return the approximate log density of lipid i's data in cluster g, which must not hold it."""
    shares, target, weight = linear
    mean, root = blocks.mean, blocks.root
    subjects, size = mean.shape[1:]
    scale, dof = state.scale[g], state.dof[g]
    noise = (scale * (1 + 1 / dof)) ** 2
    total, widths, tails, count = 0.0, 1.0, 1.0, 0
    for j in range(subjects):
        if weight[g, j, i] > 0:
            error, variance = target[g, j, i], 0.0
            for k in range(size):
                error -= shares[g, j, i, k] * mean[g, j, k]
                white = 0.0
                for m in range(k + 1):
                    white += root[g, j, k, m] * shares[g, j, i, m]
                variance += white * white
            widening = 1 + variance / noise
            count += 1
            widths *= widening
            tails *= 1 + error * error / (dof * scale * scale * widening)
        if j == subjects - 1 or max(widths, tails) > LARGE_PRODUCT:
            total -= 0.5 * (math.log(widths) + (dof + 1) * math.log(tails))
            widths, tails = 1.0, 1.0
    return total + count * student_constant(scale, dof)


@inner_kernel
def _to_white(blocks: _Blocks, a: np.ndarray, h: np.ndarray, g: int) -> tuple[np.ndarray, float]:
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
def _from_white(blocks: _Blocks, a: np.ndarray, white: np.ndarray, g: int) -> tuple[np.ndarray, float]:
    """Invert `_to_white`."""
    mean, root = blocks.mean, blocks.root
    h, jacobian = np.empty(white.shape), 0.0
    for j in range(len(h)):
        for k in range(len(a)):
            h[j, k] = mean[g, j, k] - a[k]
            for m in range(k, len(a)):
                h[j, k] += root[g, j, m, k] * white[j, m]
            jacobian += math.log(root[g, j, k, k])
    return h, jacobian


@kernel
def _exact(ratios: np.ndarray, labels: np.ndarray, state: Parameters, h: np.ndarray, g: int) -> float:
    """Return the log likelihood of cluster g with subject terms h, plus their log prior."""
    members = np.flatnonzero(labels == g)
    subjects, size = h.shape
    scale, dof = state.scale[g], state.dof[g]
    h_scale, h_dof = state.scale[SUBJECT_TERM], state.dof[SUBJECT_TERM]
    inverse_width = 1 / (dof * scale * scale)
    coefficients = np.empty(size)
    prior, logs, product, count = 0.0, 0.0, 1.0, 0
    for j in range(subjects):
        for k in range(size):
            coefficients[k] = math.exp(state.a[g, k] + h[j, k])
            prior += math.log1p((h[j, k] / h_scale) ** 2 / h_dof)
        for i in members:
            fitted = 0.0
            for k in range(size):
                fitted += coefficients[k] * ratios[j, i, k]
            if fitted > 0:
                count += 1
                product *= 1 + math.log(fitted) ** 2 * inverse_width
                if product > LARGE_PRODUCT:
                    logs, product = logs + math.log(product), 1.0
    tails = (dof + 1) * (logs + math.log(product)) + (h_dof + 1) * prior
    return count * student_constant(scale, dof) - 0.5 * tails


@kernel
def _blocks(linear: Linearisation, labels: np.ndarray, state: Parameters) -> _Blocks:
    information, pull = block_sums(linear, labels)
    blocks = _Blocks(information, pull, np.zeros(pull.shape), np.zeros(information.shape))
    for g in range(len(pull)):
        _solve(blocks, state, g)
    return blocks


@kernel
def _propose(
    blocks: _Blocks, linear: Linearisation, state: Parameters, i: int, gumbel: np.ndarray, power: float
) -> tuple[int, np.ndarray]:
    """Draw a cluster for lipid i, which no block may hold; also return the log weights."""
    scores, best = np.empty(len(gumbel)), 0
    for g in range(len(gumbel)):
        scores[g] = power * _predictive(blocks, linear, state, g, i)
        if scores[g] + gumbel[g] > scores[best] + gumbel[best]:
            best = g
    return best, scores


@kernel
def approximate_sweep(
    linear: Linearisation,
    state: Parameters,
    labels: np.ndarray,
    sizes: np.ndarray,
    min_size: int,
    gumbel: np.ndarray,
) -> None:
    """Redraw every label in place from the approximation alone. `sizes` is kept up to date."""
    blocks = _blocks(linear, labels, state)
    for i in range(len(labels)):
        if sizes[labels[i]] > min_size:
            sizes[labels[i]] -= 1
            _shift(blocks, linear, state, labels[i], i, -1.0)
            labels[i] = _propose(blocks, linear, state, i, gumbel[i], 1.0)[0]
            _shift(blocks, linear, state, labels[i], i, 1.0)
            sizes[labels[i]] += 1


@kernel
def exact_sweep(
    ratios: np.ndarray,
    linear: Linearisation,
    state: Parameters,
    labels: np.ndarray,
    sizes: np.ndarray,
    min_size: int,
    gumbel: np.ndarray,
    log_uniform: np.ndarray,
) -> None:
    """Make one Metropolis-Hastings move for each lipid; `labels`, `sizes` and `state.h` change."""
    blocks = _blocks(linear, labels, state)
    a, h = state.a, state.h
    current = np.array([_exact(ratios, labels, state, h[g], g) for g in range(len(a))])
    for i in range(len(labels)):
        old = labels[i]
        if sizes[old] <= min_size:
            continue
        _shift(blocks, linear, state, old, i, -1.0)
        new, scores = _propose(blocks, linear, state, i, gumbel[i], _PROPOSAL_POWER)
        _shift(blocks, linear, state, old, i, 1.0)
        if new == old:
            continue
        labels[i] = new
        log_ratio = scores[old] - scores[new] - current[old] - current[new]
        moved = []
        for g, sign in ((old, -1.0), (new, 1.0)):
            white, there = _to_white(blocks, a[g], h[g], g)
            _shift(blocks, linear, state, g, i, sign)
            terms, back = _from_white(blocks, a[g], white, g)
            density = _exact(ratios, labels, state, terms, g)
            log_ratio += there + back + density
            moved.append((g, sign, terms, density))
        accepted = log_uniform[i] < log_ratio
        for g, sign, terms, density in moved:
            if accepted:
                current[g] = density
                sizes[g] += int(sign)
                for j, k in np.ndindex(terms.shape):
                    h[g, j, k] = terms[j, k]
            else:
                _shift(blocks, linear, state, g, i, -sign)
        labels[i] = new if accepted else old
