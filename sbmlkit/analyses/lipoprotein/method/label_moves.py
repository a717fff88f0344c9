"""Moves of one lipid to another cluster, with the subject and lipid terms integrated out approximately.

Given h and b, a lipid is stuck: they have adapted to it. So a new cluster is proposed from how well
the *other* lipids there predict it, and an accepted move carries its b and the h of both clusters
from their old approximate Gaussian posterior to the new one.
"""

import math
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.blocks import (
    Blocks,
    from_white,
    make_blocks,
    predictive,
    shift,
    to_white,
)
from sbmlkit.analyses.lipoprotein.method.composition import Membership, affinity, count_lipid
from sbmlkit.analyses.lipoprotein.method.likelihood import student_constant
from sbmlkit.analyses.lipoprotein.method.model import SUBJECT_TERM, Cells, Parameters
from sbmlkit.analyses.lipoprotein.method.uncertain import uncertain_term
from sbmlkit.analyses.lipoprotein.method.whitening import LARGE_PRODUCT, Linearisation
from sbmlkit.jit import kernel

# Below 1, so that a cluster which the approximation undervalues is still proposed.
_PROPOSAL_POWER = 0.8


class Observations(NamedTuple):
    """What the exact likelihood needs of `Cells`."""

    ratios: np.ndarray
    added_variance: np.ndarray
    serum_censored: np.ndarray

    @classmethod
    def of(cls, cells: Cells) -> "Observations":
        return cls(cells.ratios, cells.added_variance, cells.serum_censored)


class _Proposal(NamedTuple):
    cluster: int
    b: float
    log_ratio: float  # of the reverse proposal to this one, with the Jacobian and the prior of b


@kernel
def approximate_sweep(
    linear: Linearisation, state: Parameters, members: Membership, gumbel: np.ndarray
) -> None:
    """Redraw every label from the approximation alone; `members` and `state.b` change."""
    labels, b = members.labels, state.b
    blocks = make_blocks(linear, labels, state)
    for i in range(len(labels)):
        if members.sizes[labels[i]] > members.min_size:
            shift(blocks, linear, state, labels[i], i, b[i], -1.0)
            count_lipid(members, i, -1.0)
            labels[i], b[i], _ = _propose(blocks, linear, state, members, i, gumbel[i], 1.0)
            shift(blocks, linear, state, labels[i], i, b[i], 1.0)
            count_lipid(members, i, 1.0)


@kernel
def exact_sweep(
    data: Observations,
    linear: Linearisation,
    state: Parameters,
    members: Membership,
    gumbel: np.ndarray,
    log_uniform: np.ndarray,
) -> None:
    """Make one Metropolis-Hastings move for each lipid; `members`, `state.b` and `state.h` change."""
    labels, a, h, b = members.labels, state.a, state.h, state.b
    blocks = make_blocks(linear, labels, state)
    current = np.array([_exact(data, labels, state, h[g], g) for g in range(len(a))])
    for i in range(len(labels)):
        old, old_b = labels[i], b[i]
        if members.sizes[old] <= members.min_size:
            continue
        shift(blocks, linear, state, old, i, old_b, -1.0)
        count_lipid(members, i, -1.0)
        new, new_b, log_ratio = _propose(blocks, linear, state, members, i, gumbel[i], _PROPOSAL_POWER)
        shift(blocks, linear, state, old, i, old_b, 1.0)
        if new != old:
            labels[i], b[i] = new, new_b
            moved = []
            for g, term, sign in ((old, old_b, -1.0), (new, new_b, 1.0)):
                white, there = to_white(blocks, a[g], h[g], g)
                shift(blocks, linear, state, g, i, term, sign)
                terms, back = from_white(blocks, a[g], white, g)
                density = _exact(data, labels, state, terms, g)
                log_ratio += there + back + density - current[g]
                moved.append((g, term, sign, terms, density))
            for g, term, sign, terms, density in moved:
                if log_uniform[i] < log_ratio:
                    current[g] = density
                    for j, k in np.ndindex(terms.shape):
                        h[g, j, k] = terms[j, k]
                else:
                    labels[i], b[i] = old, old_b
                    shift(blocks, linear, state, g, i, term, -sign)
        count_lipid(members, i, 1.0)


@kernel
def _propose(
    blocks: Blocks,
    linear: Linearisation,
    state: Parameters,
    members: Membership,
    i: int,
    gumbel: np.ndarray,
    power: float,
) -> _Proposal:
    """Draw a cluster for lipid i, which must be in none. Its composition enters exactly, and so cancels."""
    scores, means, widths = np.empty(len(gumbel)), np.empty(len(gumbel)), np.empty(len(gumbel))
    new, highest = 0, -math.inf
    for g in range(len(gumbel)):
        scores[g], means[g], widths[g] = predictive(blocks, linear, state, g, i)
        drawn = power * scores[g] + affinity(members, g, i) + gumbel[g]
        if drawn > highest:
            new, highest = g, drawn
    old = members.labels[i]
    b = means[new] + (state.b[i] - means[old]) * widths[new] / widths[old]
    log_ratio = power * (scores[old] - scores[new]) + math.log(widths[new] / widths[old])
    if state.b_scale > 0:
        log_ratio += 0.5 * (state.b[i] ** 2 - b**2) / state.b_scale**2
    return _Proposal(new, b, log_ratio)


@kernel
def _exact(data: Observations, labels: np.ndarray, state: Parameters, h: np.ndarray, g: int) -> float:
    """Return the log likelihood of cluster g with subject terms h, plus their log prior."""
    members = np.flatnonzero(labels == g)
    subjects, size = h.shape
    scale, dof = state.scale[g], state.dof[g]
    h_scale, h_dof = state.scale[SUBJECT_TERM], state.dof[SUBJECT_TERM]
    inverse_width = 1 / (dof * scale * scale)
    coefficients = np.empty(size)
    prior, logs, product, count = 0.0, 0.0, 1.0, 0
    uncertain, constant = 0.0, student_constant(1.0, dof)
    for j in range(subjects):
        for k in range(size):
            coefficients[k] = math.exp(state.a[g, k] + h[j, k])
            prior += math.log1p((h[j, k] / h_scale) ** 2 / h_dof)
        for i in members:
            fitted = 0.0
            for k in range(size):
                fitted += coefficients[k] * data.ratios[j, i, k]
            variance, censored = data.added_variance[j, i], data.serum_censored[j, i]
            if variance > 0 or censored:
                uncertain += uncertain_term(math.log(fitted) + state.b[i], variance, censored, scale, dof)[0]
                uncertain += 0.0 if censored else constant
            elif fitted > 0:
                count += 1
                product *= 1 + (math.log(fitted) + state.b[i]) ** 2 * inverse_width
                if product > LARGE_PRODUCT:
                    logs, product = logs + math.log(product), 1.0
    tails = (dof + 1) * (logs + math.log(product)) + (h_dof + 1) * prior
    return count * student_constant(scale, dof) - 0.5 * tails + uncertain
