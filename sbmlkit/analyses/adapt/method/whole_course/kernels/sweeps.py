"""Gibbs sweeps over each parameter's kind of drift and gene coupling, in a linearised model.

The baseline and the drift itself are integrated out. A parameter has a block of unknowns: its coupling, then
its drift at each knot. Its prior adds a term of low rank to the data's covariance, so each choice is scored,
and made, on matrices of the block's size.
"""

import math
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.adapt.method.whole_course.kernels.products import (
    PLAIN,
    STORE,
    SUBTRACT,
    TRANSPOSED,
    multiply,
)
from sbmlkit.jit import lean_called_kernel, lean_kernel
from sbmlkit.jit.lanes import LANES, aligned_zeros, all_lanes, in_lanes


class Choices(NamedTuple):
    """The priors to choose from. There are as many kinds as lanes; kind 0 is the constant one."""

    precisions: np.ndarray  # block, block, kind; aligned, and zero where the coupling is
    determinants: np.ndarray  # kind: the logarithm of that of its precision, scaled to a unit diagonal
    sizes: np.ndarray  # kind: which size it has
    shares: np.ndarray  # kind: its share among those of its size
    size_priors: np.ndarray  # regime, size: Dirichlet counts
    regime_shares: np.ndarray
    coupling_means: np.ndarray
    coupling_precisions: np.ndarray


class Marginal(NamedTuple):
    """The data under the present choices. The sweeps keep it up to date."""

    columns: np.ndarray  # parameter, block, row
    precision: np.ndarray  # row, row
    weighted: np.ndarray  # precision @ (data - their prior mean)
    responses: np.ndarray  # parameter, point: to a lasting change. They only say which parameters are alike


class Chosen(NamedTuple):
    """Parameters that follow their genes have shares of their own, as they may need less further drift."""

    kinds: np.ndarray
    couplings: np.ndarray
    has_genes: np.ndarray
    size_counts: np.ndarray  # whether they follow genes, size
    coupling_counts: np.ndarray  # with the Dirichlet prior's
    gains: np.ndarray  # by parameter: the fall in chi-square that its drift can buy, as last seen


class _Work(NamedTuple):
    """Each change takes projected.T @ core @ projected from the precision. The last few are kept."""

    small: np.ndarray  # matrices of a block's size
    gradients: np.ndarray  # of the log likelihood by a block: with its own prior in the data's, and without
    wide: np.ndarray  # block, row
    grams: np.ndarray  # by parameter
    seen: np.ndarray  # by parameter: how many changes its gram has taken in
    changes: np.ndarray  # how many there were, as its one element
    projected: np.ndarray
    cores: np.ndarray
    lanes: np.ndarray  # for `_eliminate_drift`
    scores: np.ndarray  # coupling and kind, flat
    shares: np.ndarray  # whether a parameter follows genes, size
    odds: np.ndarray  # of the parameters in an exchange


_REMOVAL, _RESTORING, _ALONE, _PRODUCT, _CROSS = range(5)
_RUN = 8  # parameters among which a drift may be exchanged


def sweep(
    marginal: Marginal, choices: Choices, chosen: Chosen, sweeps: int, generator: np.random.Generator
) -> None:
    """Visit all parameters this often, in random orders."""
    count, size, rows = marginal.columns.shape
    kept = rows // (2 * size) + 1  # catching up on more changes costs more than starting afresh
    work = _Work(
        small=np.empty((5, size, size)),
        gradients=np.empty((2, size)),
        wide=np.empty((size, rows)),
        grams=np.empty((count, size, size)),
        seen=np.full(count, -kept - 1),
        changes=np.zeros(1, dtype=np.int64),
        projected=np.empty((kept, size, rows)),
        cores=np.empty((kept, size, size)),
        lanes=aligned_zeros(1, (size * size + size + 2) * LANES)[0],
        scores=np.empty(len(choices.coupling_means) * LANES),
        shares=np.empty(chosen.size_counts.shape),
        odds=np.empty(_RUN),
    )
    for _ in range(sweeps):
        order = _alike_together(marginal.responses, generator)
        _sweep(marginal, choices, chosen, order, generator.random((count, 3)), work)


def _alike_together(responses: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """The parameters in runs, each of a random one and those whose responses are most like its own."""
    units = responses / (np.linalg.norm(responses, axis=1, keepdims=True) + 1e-300)
    order = generator.permutation(len(units))
    for first in range(0, len(order) - _RUN, _RUN):
        left = order[first:]
        left[:] = left[np.argsort(-np.abs(units @ units[left[0]])[left], kind="stable")]
        generator.shuffle(left[_RUN:])
    return order


@lean_kernel
def _sweep(
    marginal: Marginal, choices: Choices, chosen: Chosen, order: np.ndarray, uniforms: np.ndarray, work: _Work
) -> None:
    for k in range(len(order)):
        j = order[k]
        if k % _RUN == 0:
            _exchange(marginal, choices, chosen, order[k : k + _RUN], uniforms[k], work)
        if _score(marginal, choices, chosen, j, work):
            coupling, kind = divmod(_choose(choices, chosen, j, work, uniforms[k, 2]), LANES)
            if kind != chosen.kinds[j] or coupling != chosen.couplings[j]:
                _change(marginal, choices, chosen, j, kind, coupling, work)


@lean_called_kernel
def _exchange(
    marginal: Marginal, choices: Choices, chosen: Chosen, run: np.ndarray, uniforms: np.ndarray, work: _Work
) -> None:
    """Take the drift of one parameter away, and give it to whichever constant one suits it.

    Parameters that stand in for each other would seldom trade places one at a time.
    """
    kinds, couplings, odds, constants = chosen.kinds, chosen.couplings, work.odds[: len(run)], 0
    for k in range(len(run)):
        odds[k] = 0.0 if choices.sizes[kinds[run[k]]] > 1 else -np.inf
        constants += kinds[run[k]] == 0
    giver = run[_draw(odds, uniforms[0])]
    kind = kinds[giver]
    if not (constants and choices.sizes[kind] > 1 and _score(marginal, choices, chosen, giver, work)):
        return
    _change(marginal, choices, chosen, giver, kind - kind, couplings[giver], work)  # a 0 would compile anew
    for k in range(len(run)):
        j, odds[k] = run[k], -np.inf
        alike = kinds[j] == 0 and (couplings[j] > 0) == (couplings[giver] > 0)
        if alike and _score(marginal, choices, chosen, j, work):
            odds[k] = work.scores[couplings[j] * LANES + kind] - work.scores[couplings[j] * LANES]
    taker = run[_draw(odds, uniforms[1])]
    if not _score(marginal, choices, chosen, taker, work):
        taker = giver
        _score(marginal, choices, chosen, taker, work)
    _change(marginal, choices, chosen, taker, kind, couplings[taker], work)


@lean_called_kernel
def _choose(choices: Choices, chosen: Chosen, j: int, work: _Work, uniform: float) -> int:
    """Draw one of the scores, weighted by the shares that the other parameters suggest, and count it."""
    counts, has_genes = chosen.size_counts, chosen.has_genes[j]
    counts[min(chosen.couplings[j], 1), choices.sizes[chosen.kinds[j]]] -= 1
    chosen.coupling_counts[chosen.couplings[j]] -= has_genes
    for follows in range(1 + has_genes):
        _expect_shares(choices, counts[follows], work.shares[follows])
    for choice in range(len(work.scores)):
        coupling, kind = divmod(choice, LANES)
        if coupling and not has_genes:
            work.scores[choice] = -np.inf
        else:
            share = work.shares[min(coupling, 1), choices.sizes[kind]] * choices.shares[kind]
            work.scores[choice] += np.log(share * chosen.coupling_counts[coupling])
    choice = _draw(work.scores, uniform)
    counts[min(choice // LANES, 1), choices.sizes[choice % LANES]] += 1
    chosen.coupling_counts[choice // LANES] += has_genes
    return choice


@lean_called_kernel
def _expect_shares(choices: Choices, counts: np.ndarray, shares: np.ndarray) -> None:
    """The probability of each size for one more parameter, given the `counts` of the others."""
    total = first = 0.0
    for regime in range(len(choices.regime_shares)):
        priors, evidence, before, after = choices.size_priors[regime], 0.0, 0.0, 0.0
        for size in range(len(counts)):
            evidence += math.lgamma(priors[size] + counts[size]) - math.lgamma(priors[size])
            before, after = before + priors[size], after + priors[size] + counts[size]
        evidence += math.lgamma(before) - math.lgamma(after)
        first = first if regime else evidence
        weight = choices.regime_shares[regime] * np.exp(evidence - first)
        total += weight
        for size in range(len(counts)):
            mean = shares[size] if regime else 0.0
            shares[size] = mean + weight / total * ((priors[size] + counts[size]) / after - mean)


@lean_called_kernel
def _draw(scores: np.ndarray, uniform: float) -> int:
    """An index, in proportion to exp(scores), which this overwrites."""
    top, total = -np.inf, 0.0
    for k in range(len(scores)):
        top = max(top, scores[k])
    for k in range(len(scores)):
        scores[k] = total = total + np.exp(scores[k] - top)
    for k in range(len(scores)):
        if scores[k] > uniform * total:
            return k
    return 0


@lean_called_kernel
def _symmetrise(matrix: np.ndarray) -> None:
    """Each change would amplify what rounding has left unsymmetric."""
    for a in range(len(matrix)):
        for b in range(a):
            matrix[a, b] = matrix[b, a] = (matrix[a, b] + matrix[b, a]) / 2


@lean_called_kernel
def _update_gram(marginal: Marginal, j: int, work: _Work) -> None:
    """columns @ precision @ columns.T. Where few choices change, it is brought up to date from those."""
    columns, gram, kept = marginal.columns[j], work.grams[j], len(work.cores)
    if work.changes[0] - work.seen[j] > kept:
        multiply(columns, PLAIN, marginal.precision, PLAIN, work.wide, STORE)
        multiply(work.wide, PLAIN, columns, TRANSPOSED, gram, STORE)
    else:
        cross, product = work.small[_CROSS], work.small[_PRODUCT]
        for change in range(work.seen[j], work.changes[0]):
            multiply(columns, PLAIN, work.projected[change % kept], TRANSPOSED, cross, STORE)
            multiply(cross, PLAIN, work.cores[change % kept], PLAIN, product, STORE)
            multiply(product, PLAIN, cross, TRANSPOSED, gram, SUBTRACT)
    work.seen[j] = work.changes[0]
    _symmetrise(gram)


@lean_called_kernel
def _score(marginal: Marginal, choices: Choices, chosen: Chosen, j: int, work: _Work) -> bool:
    """Fill work.scores with log marginal likelihoods. False if rounding defeats that."""
    _update_gram(marginal, j, work)
    scores, room = work.scores, work.lanes
    small, gradients, columns, gram = work.small, work.gradients, marginal.columns[j], work.grams[j]
    size, removal, restoring, alone = len(gram), small[_REMOVAL], small[_RESTORING], small[_ALONE]
    # `alone` and gradients[1] are what the data say of the block, once its own prior is taken out of them.
    if not _invert_with_prior(choices, chosen.kinds[j], chosen.couplings[j], -1.0, gram, removal):
        return False
    multiply(gram, PLAIN, removal, PLAIN, restoring, STORE)
    for a in range(size):
        restoring[a, a] += 1.0
        total = 0.0
        for row in range(columns.shape[1]):
            total += columns[a, row] * marginal.weighted[row]
        gradients[0, a] = total
    multiply(restoring, PLAIN, gram, PLAIN, alone, STORE)
    for a in range(size):
        gradients[1, a] = alone[a, 0] * choices.coupling_means[chosen.couplings[j]]
        for b in range(size):
            gradients[1, a] += restoring[a, b] * gradients[0, b]
    _eliminate_drift(choices.precisions, alone, gradients[1], room)
    right = size * size * LANES
    explained, pivots = right + size * LANES, right + (size + 1) * LANES
    chosen.gains[j] = total = 0.0
    for kind in range(LANES):
        drift = room[explained + kind] + choices.determinants[kind] - np.log(room[pivots + kind])
        chosen.gains[j] = max(chosen.gains[j], room[explained + kind])
        for coupling in range(len(choices.coupling_means)):
            mean, own = choices.coupling_means[coupling], choices.coupling_precisions[coupling]
            gradient, precision = room[right + kind] + own * mean, room[kind] + own
            score = (
                drift + gradient * gradient / precision - own * mean * mean - np.log(precision / own)
            ) / 2
            scores[coupling * LANES + kind], total = score, total + score
    return total - total == 0


@lean_called_kernel
def _eliminate_drift(
    precisions: np.ndarray, gram: np.ndarray, gradient: np.ndarray, room: np.ndarray
) -> None:
    """Gaussian elimination of all but the coupling, with a kind in each lane.

    `room` gets the matrix, the right side, the sum of squares explained, and the product of the pivots over
    the prior's diagonal, which keeps it within range.
    """
    size, prior, lanes = len(gram), in_lanes(precisions.ctypes), in_lanes(room.ctypes)
    right = size * size
    for a in range(size):
        lanes[right + a] = all_lanes(gradient[a])
        for b in range(a + 1):
            lanes[a * size + b] = prior[a * size + b] + gram[a, b]
    explained, pivots = all_lanes(0.0), all_lanes(1.0)
    for last in range(size - 1, 0, -1):
        inverse = 1.0 / lanes[last * size + last]
        pivots *= lanes[last * size + last] / prior[last * size + last]
        explained += lanes[right + last] * lanes[right + last] * inverse
        for a in range(last):
            factor = lanes[last * size + a] * inverse
            lanes[right + a] -= factor * lanes[right + last]
            for b in range(a + 1):
                lanes[a * size + b] -= factor * lanes[last * size + b]
    lanes[right + size], lanes[right + size + 1] = explained, pivots


@lean_called_kernel
def _change(
    marginal: Marginal, choices: Choices, chosen: Chosen, j: int, kind: int, coupling: int, work: _Work
) -> None:
    """Make a choice for the parameter that was scored last."""
    small, gradients, place = work.small, work.gradients, work.changes[0] % len(work.cores)
    projected, core = work.projected[place], work.cores[place]
    size, rows = projected.shape
    multiply(marginal.columns[j], PLAIN, marginal.precision, PLAIN, projected, STORE)
    work.changes[0] += 1
    _invert_with_prior(choices, kind, coupling, 1.0, small[_ALONE], core)
    multiply(core, PLAIN, small[_RESTORING], PLAIN, small[_PRODUCT], STORE)
    multiply(small[_RESTORING], TRANSPOSED, small[_PRODUCT], PLAIN, core, STORE)
    shift = choices.coupling_means[coupling] - choices.coupling_means[chosen.couplings[j]]
    for a in range(size):
        move = shift if a == 0 else 0.0
        for b in range(size):
            core[a, b] -= small[_REMOVAL, a, b]
            move += core[a, b] * (gradients[0, b] - work.grams[j, b, 0] * shift)
        for row in range(rows):
            marginal.weighted[row] -= move * projected[a, row]
    _symmetrise(core)
    multiply(core, PLAIN, projected, PLAIN, work.wide, STORE)
    multiply(projected, TRANSPOSED, work.wide, PLAIN, marginal.precision, SUBTRACT)
    chosen.kinds[j], chosen.couplings[j] = kind, coupling


@lean_called_kernel
def _invert_with_prior(
    choices: Choices, kind: int, coupling: int, sign: float, gram: np.ndarray, inverse: np.ndarray
) -> bool:
    """(prior precision + sign * gram)^-1, by Gauss-Jordan. False if that is not positive definite."""
    size = len(gram)
    for a in range(size):
        for b in range(size):
            inverse[a, b] = choices.precisions[a, b, kind] + sign * gram[a, b]
    inverse[0, 0] += choices.coupling_precisions[coupling]
    for pivot in range(size):
        if not inverse[pivot, pivot] > 0:
            return False
        scale, inverse[pivot, pivot] = 1 / inverse[pivot, pivot], 1.0
        for b in range(size):
            inverse[pivot, b] *= scale
        for a in range(size):
            if a != pivot:
                factor, inverse[a, pivot] = inverse[a, pivot], 0.0
                for b in range(size):
                    inverse[a, b] -= factor * inverse[pivot, b]
    return True
