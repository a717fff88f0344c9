"""Gibbs sweeps over each parameter's kind of drift and gene coupling, in a linearised model.

The baseline and the drift itself are integrated out. A parameter has a block of unknowns: its coupling, then
its drift at each knot. Its prior adds a term of low rank to the data's covariance, so each choice is scored,
and made, on matrices of the block's size.
"""

from typing import NamedTuple

import numpy as np

from sbmlkit.jit import inner_kernel, kernel
from sbmlkit.jit.lanes import LANES, all_lanes, in_lanes


class Choices(NamedTuple):
    """The priors to choose from. There are as many kinds as lanes; kind 0 is the constant one."""

    precisions: np.ndarray  # block, block, kind; aligned, and zero where the coupling is
    determinants: np.ndarray  # kind: the logarithm of that of its precision, scaled to a unit diagonal
    sizes: np.ndarray  # kind: which size it has
    shares: np.ndarray  # kind: its share among those of its size
    coupling_means: np.ndarray
    coupling_precisions: np.ndarray


class Marginal(NamedTuple):
    """The data under the present choices. The sweeps keep it up to date."""

    columns: np.ndarray  # parameter, block, row
    precision: np.ndarray  # row, row
    weighted: np.ndarray  # precision @ (data - their prior mean)


class Chosen(NamedTuple):
    """The counts include the Dirichlet priors of the shares."""

    kinds: np.ndarray
    couplings: np.ndarray
    has_genes: np.ndarray
    size_counts: np.ndarray
    coupling_counts: np.ndarray
    gains: np.ndarray  # by parameter: the fall in chi-square that its drift can buy, as last seen


class _Work(NamedTuple):
    """Each change takes projected.T @ core @ projected from the precision. The last few are kept."""

    small: np.ndarray
    pulls: np.ndarray
    update: np.ndarray
    grams: np.ndarray  # by parameter
    seen: np.ndarray  # by parameter: how many changes its gram has taken in
    changes: np.ndarray  # how many there were, as its one element
    projected: np.ndarray
    cores: np.ndarray


_REMOVAL, _RESTORING, _ALONE, _PRODUCT, _CROSS, _FALL = range(6)


@kernel
def sweep(
    marginal: Marginal,
    choices: Choices,
    chosen: Chosen,
    orders: np.ndarray,
    uniforms: np.ndarray,
    spare: np.ndarray,
) -> None:
    """A sweep in each of `orders` (sweep, parameter), each after an exchange.

    `uniforms` have two more columns than `orders`. `spare` is aligned, and has room for two `precisions`.
    """
    count, size, rows = marginal.columns.shape
    kept = rows // (2 * size) + 1  # catching up on more changes costs more than starting afresh
    work = _Work(
        np.empty((6, size, size)),
        np.empty((2, size)),
        np.empty((rows, rows)),
        np.empty((count, size, size)),
        np.full(count, -kept - 1),
        np.zeros(1, dtype=np.int64),
        np.empty((kept, size, rows)),
        np.empty((kept, size, size)),
    )
    scores, odds = np.empty((LANES, len(choices.coupling_means))), np.empty(count)
    kinds, couplings = chosen.kinds, chosen.couplings
    for turn in range(len(orders)):
        # Parameters that stand in for each other seldom trade places one at a time. So the drift of one is
        # taken away, and given to whichever constant parameter suits it.
        for j in range(count):
            odds[j] = 0.0 if choices.sizes[kinds[j]] > 1 else -np.inf
        giver = _draw(odds, uniforms[turn, count])
        kind = kinds[giver]
        if choices.sizes[kind] > 1 and _score(marginal, choices, chosen, giver, work, scores, spare):
            _change(marginal, choices, chosen, giver, kind - kind, couplings[giver], work)
            for j in range(count):
                free = kinds[j] == 0 and _score(marginal, choices, chosen, j, work, scores, spare)
                odds[j] = scores[kind, couplings[j]] - scores[0, couplings[j]] if free else -np.inf
            taker = _draw(odds, uniforms[turn, count + 1])
            _score(marginal, choices, chosen, taker, work, scores, spare)
            _change(marginal, choices, chosen, taker, kind, couplings[taker], work)
        for j in orders[turn]:
            if not _score(marginal, choices, chosen, j, work, scores, spare):
                continue
            chosen.size_counts[choices.sizes[kinds[j]]] -= 1
            chosen.coupling_counts[couplings[j]] -= chosen.has_genes[j]
            for kind in range(LANES):
                share = chosen.size_counts[choices.sizes[kind]] * choices.shares[kind]
                for coupling in range(scores.shape[1]):
                    weight = (
                        chosen.coupling_counts[coupling] if chosen.has_genes[j] else 1.0 * (coupling == 0)
                    )
                    scores[kind, coupling] += np.log(share * weight)
            kind, coupling = divmod(_draw(scores.ravel(), uniforms[turn, j]), scores.shape[1])
            chosen.size_counts[choices.sizes[kind]] += 1
            chosen.coupling_counts[coupling] += chosen.has_genes[j]
            if kind != kinds[j] or coupling != couplings[j]:
                _change(marginal, choices, chosen, j, kind, coupling, work)


@inner_kernel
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


@inner_kernel
def _symmetrise(matrix: np.ndarray) -> None:
    """Each change would amplify what rounding has left unsymmetric."""
    for a in range(len(matrix)):
        for b in range(a):
            matrix[a, b] = matrix[b, a] = (matrix[a, b] + matrix[b, a]) / 2


@inner_kernel
def _gram(marginal: Marginal, j: int, work: _Work) -> np.ndarray:
    """columns @ precision @ columns.T. Where few choices change, it is brought up to date from those."""
    columns, gram, kept = marginal.columns[j], work.grams[j], len(work.cores)
    if work.changes[0] - work.seen[j] > kept:
        np.dot(np.dot(columns, marginal.precision), columns.T, gram)
    else:
        cross, product, fall = work.small[_CROSS], work.small[_PRODUCT], work.small[_FALL]
        for change in range(work.seen[j], work.changes[0]):
            np.dot(columns, work.projected[change % kept].T, cross)
            np.dot(cross, work.cores[change % kept], product)
            np.dot(product, cross.T, fall)
            for a in range(len(gram)):
                for b in range(len(gram)):
                    gram[a, b] -= fall[a, b]
    work.seen[j] = work.changes[0]
    _symmetrise(gram)
    return gram


@kernel
def _score(
    marginal: Marginal,
    choices: Choices,
    chosen: Chosen,
    j: int,
    work: _Work,
    scores: np.ndarray,
    spare: np.ndarray,
) -> bool:
    """Fill `scores` (kind, coupling) with log marginal likelihoods. False if rounding defeats that."""
    small, pulls, columns, gram = work.small, work.pulls, marginal.columns[j], _gram(marginal, j, work)
    size, removal, restoring, alone = len(gram), small[_REMOVAL], small[_RESTORING], small[_ALONE]
    # `alone` and pulls[1] are what the data say of the block, once its own prior is taken out of them.
    if not _invert_with_prior(choices, chosen.kinds[j], chosen.couplings[j], -1.0, gram, removal):
        return False
    np.dot(gram, removal, restoring)
    for a in range(size):
        restoring[a, a] += 1.0
        total = 0.0
        for row in range(columns.shape[1]):
            total += columns[a, row] * marginal.weighted[row]
        pulls[0, a] = total
    np.dot(restoring, gram, alone)
    for a in range(size):
        pulls[1, a] = alone[a, 0] * choices.coupling_means[chosen.couplings[j]]
        for b in range(size):
            pulls[1, a] += restoring[a, b] * pulls[0, b]
    _eliminate_drift(choices.precisions, alone, pulls[1], spare)
    right = size * size * LANES
    explained, pivots = right + size * LANES, right + (size + 1) * LANES
    chosen.gains[j] = total = 0.0
    for kind in range(LANES):
        drift = spare[explained + kind] + choices.determinants[kind] - np.log(spare[pivots + kind])
        chosen.gains[j] = max(chosen.gains[j], spare[explained + kind])
        for coupling in range(scores.shape[1]):
            mean, own = choices.coupling_means[coupling], choices.coupling_precisions[coupling]
            pull, precision = spare[right + kind] + own * mean, spare[kind] + own
            scores[kind, coupling] = (
                drift + pull**2 / precision - own * mean**2 - np.log(precision / own)
            ) / 2
            total += scores[kind, coupling]
    return total - total == 0


@inner_kernel
def _eliminate_drift(precisions: np.ndarray, gram: np.ndarray, pull: np.ndarray, spare: np.ndarray) -> None:
    """Gaussian elimination of all but the coupling, with a kind in each lane.

    `spare` gets the matrix, the right side, the sum of squares explained, and the product of the pivots over
    the prior's diagonal, which keeps it within range.
    """
    size, prior, lanes = len(gram), in_lanes(precisions.ctypes), in_lanes(spare.ctypes)
    right = size * size
    for a in range(size):
        lanes[right + a] = all_lanes(pull[a])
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


@kernel
def _change(
    marginal: Marginal, choices: Choices, chosen: Chosen, j: int, kind: int, coupling: int, work: _Work
) -> None:
    """Make a choice for the parameter that was scored last."""
    small, pulls, update, place = work.small, work.pulls, work.update, work.changes[0] % len(work.cores)
    projected, core = work.projected[place], work.cores[place]
    size, rows = projected.shape
    np.dot(marginal.columns[j], marginal.precision, projected)
    work.changes[0] += 1
    _invert_with_prior(choices, kind, coupling, 1.0, small[_ALONE], core)
    np.dot(core, small[_RESTORING], small[_PRODUCT])
    np.dot(small[_RESTORING].T, small[_PRODUCT], core)
    shift = choices.coupling_means[coupling] - choices.coupling_means[chosen.couplings[j]]
    for a in range(size):
        move = shift if a == 0 else 0.0
        for b in range(size):
            core[a, b] -= small[_REMOVAL, a, b]
            move += core[a, b] * (pulls[0, b] - work.grams[j, b, 0] * shift)
        for row in range(rows):
            marginal.weighted[row] -= move * projected[a, row]
    _symmetrise(core)
    np.dot(projected.T, np.dot(core, projected), update)
    for row in range(rows):
        for other in range(rows):
            marginal.precision[row, other] -= update[row, other]
    chosen.kinds[j], chosen.couplings[j] = kind, coupling


@kernel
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
