"""A member's model, linearised: standard normal unknowns, and data with standard normal errors.

There are usually far fewer points than unknowns, so it is solved among the points. Conditions meet only in
the baseline, so each is factorised alone and the cost grows in proportion to their number.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.linalg.blas import dsyrk, dtrsm, dtrsv
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

_MOST_POINTS_PER_UNKNOWN = 1.5
_JITTER = 1e-13
_LEAST_BAND = 32  # points; narrower products are slow

Bands = Sequence[tuple[slice, int]]


def causal_bands(times: np.ndarray, knots: np.ndarray) -> Bands:
    """Runs of the points, whose `times` fall, each with how many knots it can feel: none that come later."""
    felt, starts = np.minimum(knots.searchsorted(times) + 1, len(knots)), [0]
    for start in np.flatnonzero(np.diff(felt)) + 1:
        if min(start - starts[-1], len(times) - start) >= _LEAST_BAND:
            starts.append(int(start))
    return [(slice(a, b), int(felt[a])) for a, b in pairwise([*starts, len(times)])]


class Block:
    """One condition's derivatives: `shared` (baseline, point) and `own` (parameter, block, point).

    Many points are replaced by as many combinations of them as there are unknowns, which lose nothing.
    `bands` are those of `causal_bands`.
    """

    def __init__(self, shared: np.ndarray, own: np.ndarray, bands: Bands = ()) -> None:
        self.points, self._bands = own.shape[2], bands
        self._basis: tuple[np.ndarray, np.ndarray] | None = None
        if self.points > _MOST_POINTS_PER_UNKNOWN * (len(shared) + own.shape[0] * own.shape[1]):
            every = np.vstack([shared, own.reshape(-1, self.points)])
            gram = dsyrk(1.0, every.T, trans=1, lower=1)
            root = _cholesky(gram, _JITTER * (gram.diagonal() + 1))
            self._basis, self._bands, combined = (every, root), (), np.ascontiguousarray(root)
            shared, own = combined[: len(shared)], combined[len(shared) :].reshape(*own.shape[:2], -1)
        self.shared, self.own = shared, own

    def factorise(self, factors: np.ndarray) -> "Block":
        """`factors` (parameter, block, block), lower triangular, lead from the unknowns to those of `own`."""
        count, size, points = self.own.shape
        columns, gram = np.empty((size, count, points)), np.zeros((points, points))
        np.matmul(factors.transpose(0, 2, 1), self.own, out=columns.transpose(1, 0, 2))
        self.columns = columns.reshape(-1, points)  # knot by knot, so that a band feels the first so many
        for band, knots in self._bands or [(slice(0, points), size)]:
            felt = self.columns[: knots * count]
            np.matmul(felt[:, : band.stop].T, felt[:, band], out=gram[: band.stop, band])
        self.root = _cholesky(gram.T, 1.0)
        self.whitened = dtrsm(1.0, self.root, self.shared.T, lower=1)
        self.information = self.whitened.T @ self.whitened
        return self

    def effect(self, unknowns: np.ndarray) -> np.ndarray:
        """Of its own unknowns, on the combinations."""
        return unknowns.reshape(len(self.own), -1).T.ravel() @ self.columns

    def pull(self, misfit: np.ndarray) -> np.ndarray:
        """The transpose of `effect`."""
        return (self.columns @ misfit).reshape(-1, len(self.own)).T.ravel()

    def combine(self, values: np.ndarray) -> np.ndarray:
        return values if self._basis is None else dtrsv(self._basis[1], self._basis[0] @ values, lower=1)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Combinations back on the points."""
        return (
            values
            if self._basis is None
            else dtrsv(self._basis[1], values, lower=1, trans=1) @ self._basis[0]
        )


class Linear:
    """Unknowns are the baseline's and then each block's. Points are each block's in turn."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks, self._parts = blocks, []
        information = unknown = point = 0
        for block in blocks:
            information, unknown = information + block.information, unknown or len(block.shared)
            own = slice(unknown, unknown := unknown + len(block.columns))
            self._parts.append((block, own, slice(point, point := point + block.points)))
        self._root, self._unknowns, self._points = _cholesky(np.asarray(information), 1.0), unknown, point

    def __call__(self, unknowns: np.ndarray) -> np.ndarray:
        shared, points = unknowns[: len(self._root)], np.empty(self._points)
        for block, own, rows in self._parts:
            points[rows] = block.spread(shared @ block.shared + block.effect(unknowns[own]))
        return points

    def solve(self, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The unknowns that minimise |self(unknowns) - target|^2 + |unknowns|^2, and self(unknowns)."""
        unknowns, points = np.empty(self._unknowns), np.empty(self._points)
        unknowns[: len(self._root)], misfits = self._misfits(target)
        for (block, own, rows), misfit in zip(self._parts, misfits, strict=True):
            unknowns[own], points[rows] = (
                block.pull(misfit),
                block.spread(block.combine(target[rows]) - misfit),
            )
        return unknowns, points

    def marginal(self, which: int, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The precision of one block's data given all the others, and its product with their surprise."""
        block = self.blocks[which]
        inverse = dtrtri(block.root, lower=1)[0]
        through = dtrsm(1.0, self._root, block.whitened.T @ inverse, lower=1)
        return np.ascontiguousarray(inverse.T @ inverse - through.T @ through), self._misfits(target)[1][
            which
        ]

    def baseline_variances(self) -> np.ndarray:
        """Given the data. The prior's are 1."""
        return (dtrtri(self._root, lower=1)[0] ** 2).sum(axis=0)

    def log_evidence(self, target: np.ndarray) -> float:
        """The log density of the data with all unknowns integrated out, apart from a constant."""
        roots = [self._root, *(block.root for block in self.blocks)]
        misfit = target @ (target - self.solve(target)[1])
        return float(-misfit / 2 - sum(np.log(root.diagonal()).sum() for root in roots))

    def _misfits(self, target: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """At the solution: the baseline's unknowns, and what is left of each block's target."""
        left, pull = [], 0
        for block, _, rows in self._parts:
            left.append(dtrsv(block.root, block.combine(target[rows]), lower=1))
            pull = pull + left[-1] @ block.whitened
        shared = dpotrs(self._root, pull, lower=1)[0]
        for k, block in enumerate(self.blocks):
            left[k] = dtrsv(block.root, left[k] - block.whitened @ shared, lower=1, trans=1)
        return shared, left


def _cholesky(matrix: np.ndarray, diagonal: np.ndarray | float) -> np.ndarray:
    """Of `matrix` with more on its diagonal. NaN if there is none, which fails the step that needs it."""
    matrix.flat[:: len(matrix) + 1] += diagonal
    root, failed = dpotrf(matrix, lower=1, overwrite_a=1)
    return root * np.nan if failed else root
