"""A member's model, linearised: standard normal unknowns, and data with standard normal errors.

Conditions meet only in the baseline, so each is factorised alone and the cost grows in proportion to their
number. Each is factorised among its points or among its unknowns, whichever are fewer.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.linalg.blas import dsyrk
from scipy.linalg.lapack import dpotrf, dpotri, dpotrs

_LEAST_BAND = 48  # points; narrower products are slow

Bands = Sequence[tuple[slice, int]]


def causal_bands(times: np.ndarray, knots: np.ndarray) -> Bands:
    """Runs of the points, whose `times` fall, each with how many knots it can feel: none that come later."""
    felt, starts = np.minimum(knots.searchsorted(times) + 1, len(knots)), [0]
    for start in np.flatnonzero(np.diff(felt)) + 1:
        if min(start - starts[-1], len(times) - start) >= _LEAST_BAND:
            starts.append(int(start))
    return [(slice(a, b), int(felt[a])) for a, b in pairwise([*starts, len(times)])]


class Block:
    """One condition's derivatives (unknown, point): by the `shared` unknowns, and by its `own`.

    `bands` are runs of the points, each with how many of the first own unknowns it depends on.
    """

    def __init__(self, shared: np.ndarray, own: np.ndarray, bands: Bands = ()) -> None:
        self.own, (unknowns, points) = own, own.shape
        self._among_points = points <= unknowns
        if self._among_points and len(bands) > 1:
            gram = np.zeros((points, points))
            for band, felt in bands:
                np.matmul(own[:felt, : band.stop].T, own[:felt, band], out=gram[: band.stop, band])
            self.root = _cholesky_plus_identity(gram.T)
        else:
            self.root = _cholesky_plus_identity(dsyrk(1.0, own.T, trans=not self._among_points, lower=1))
        self.shared, self.weighted_shared = shared, self.weigh(shared.T)
        self.information = shared @ self.weighted_shared

    def weigh(self, values: np.ndarray) -> np.ndarray:
        """Multiply by the precision of the points given the shared unknowns, (I + own.T @ own)^-1."""
        if self._among_points:
            return dpotrs(self.root, values, lower=1)[0]
        return values - self.own.T @ dpotrs(self.root, self.own @ values, lower=1)[0]

    def precision(self) -> np.ndarray:
        """The matrix of `weigh`."""
        return _inverse(self.root) if self._among_points else self.weigh(np.eye(self.own.shape[1]))


class Linear:
    """Unknowns are the shared ones and then each block's. Points are each block's in turn."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks, self._spans, first = blocks, [], 0
        for block in blocks:
            self._spans.append(slice(first, first := first + block.own.shape[1]))
        self._root = _cholesky_plus_identity(np.asarray(sum(block.information for block in blocks)))

    def solve(self, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The unknowns that minimise |effect - target|^2 + |unknowns|^2, and their effect on the points."""
        shared, misfits = self._misfits(target)
        own = (block.own @ misfit for block, misfit in zip(self.blocks, misfits, strict=True))
        return np.concatenate([shared, *own]), target - np.concatenate(misfits)

    def prior_draw(self, generator: np.random.Generator) -> np.ndarray:
        """The effect of random unknowns on the points."""
        shared = generator.normal(size=len(self._root))
        return np.concatenate(
            [
                shared @ block.shared + generator.normal(size=len(block.own)) @ block.own
                for block in self.blocks
            ]
        )

    def marginal(self, which: int, target: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, ...]:
        """What one block's data, given all the others, say of further `columns` (unknown, point).

        Return C, Q and w, such that C Q C.T is the information on those unknowns, and C w the gradient of
        the log likelihood at zero. Q is among the points or among the unknowns, whichever are fewer.
        """
        block, misfit = self.blocks[which], self._misfits(target)[1][which]
        if columns.shape[1] <= len(columns):
            precision, through = block.precision(), block.weighted_shared
        else:
            precision, through = columns @ block.weigh(columns.T), columns @ block.weighted_shared
            columns, misfit = np.eye(len(columns)), columns @ misfit
        precision = precision - through @ dpotrs(self._root, through.T, lower=1)[0]
        return columns, np.ascontiguousarray((precision + precision.T) / 2), misfit

    def shared_variances(self) -> np.ndarray:
        """Given the data. The prior's are 1."""
        return _inverse(self._root).diagonal()

    def log_evidence(self, target: np.ndarray) -> float:
        """The log density of the data with all unknowns integrated out, apart from a constant."""
        roots = [self._root, *(block.root for block in self.blocks)]
        misfit = target @ np.concatenate(self._misfits(target)[1])
        return float(-misfit / 2 - sum(np.log(root.diagonal()).sum() for root in roots))

    def _misfits(self, target: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """At the solution: the shared unknowns, and what is left of each block's target."""
        parts = [(block, target[span]) for block, span in zip(self.blocks, self._spans, strict=True)]
        shared = dpotrs(self._root, sum(own @ block.weighted_shared for block, own in parts), lower=1)[0]
        return shared, [block.weigh(own) - block.weighted_shared @ shared for block, own in parts]


def _cholesky_plus_identity(matrix: np.ndarray) -> np.ndarray:
    """It overwrites `matrix`. NaN if there is no factor, which fails the step that needs it."""
    matrix.flat[:: len(matrix) + 1] += 1.0
    root, failed = dpotrf(matrix, lower=1, overwrite_a=1)
    return root * np.nan if failed else root


def _inverse(root: np.ndarray) -> np.ndarray:
    lower = dpotri(root, lower=1)[0]
    return lower + np.tril(lower, -1).T
