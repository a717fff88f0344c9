"""A Jacobian in compressed columns (Curtis, Powell and Reid 1974), for one parameter set or many."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


class Pattern:
    """Gives each parameter a slot. Parameters share one if no row depends on both.

    `incidence` (kind, parameter) says what each kind of row depends on. Slots are dealt out in `order`.
    """

    def __init__(self, incidence: np.ndarray, kind_of_row: np.ndarray, order: np.ndarray | None = None):
        kinds, self.size = incidence.shape
        self.kind_of_row, self.slots = kind_of_row, np.zeros(self.size, dtype=np.int64)
        columns, width = np.full((kinds, self.size), -1, dtype=np.int64), 0
        for parameter in np.arange(self.size) if order is None else order:
            own = np.flatnonzero(incidence[:, parameter])
            slot = int((columns[own, : width + 1] < 0).all(axis=0).argmax())
            self.slots[parameter], columns[own, slot], width = slot, parameter, max(width, slot + 1)
        self.width = width
        self.columns = np.ascontiguousarray(columns[:, :width])  # kind, slot: its parameter, or -1
        self.rows_by_kind = np.argsort(kind_of_row, kind="stable")


@dataclass(frozen=True)
class Jacobian:
    """Derivatives (..., row, parameter), as `values` (..., row, slot) times `factors` (..., parameter)."""

    values: np.ndarray
    factors: np.ndarray
    pattern: Pattern

    def __getitem__(self, parameter_set: int) -> "Jacobian":
        return Jacobian(self.values[parameter_set], self.factors[parameter_set], self.pattern)

    def scaled(self, factors: np.ndarray) -> "Jacobian":
        return Jacobian(self.values, self.factors * factors, self.pattern)

    @cached_property
    def dense(self) -> np.ndarray:
        pattern = self.pattern
        own = pattern.columns[:, pattern.slots] == np.arange(pattern.size)
        with np.errstate(all="ignore"):
            spread = self.values[..., pattern.slots] * self.factors[..., None, :]
        return np.where(own[pattern.kind_of_row], spread, 0.0)

    def weighted_sum(self, weights: np.ndarray) -> np.ndarray:
        """weights @ J. A row of weight zero is not looked at."""
        from sbmlkit.estimation.sparse.kernels import add_weighted_rows

        total = np.zeros(self.factors.shape)
        if total.size:
            add_weighted_rows(*self._arguments(weights), total.reshape(-1, self.pattern.size))
        return total

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """A.T @ A, where A has the rows of J times their weights."""
        from sbmlkit.estimation.sparse.kernels import add_outer_products

        size, width = self.pattern.size, self.pattern.width
        total = np.zeros((*self.factors.shape, size))
        if total.size:
            add_outer_products(
                *self._arguments(weights), self.pattern.rows_by_kind, np.zeros((width + 1, width)),
                total.reshape(-1, size, size),
            )  # fmt: skip
        return total

    def _arguments(
        self, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        pattern, rows = self.pattern, len(self.pattern.kind_of_row)
        sets = self.factors.size // pattern.size
        return (
            np.ascontiguousarray(self.values).reshape(sets, rows, pattern.width),
            np.ascontiguousarray(self.factors).reshape(sets, pattern.size),
            np.ascontiguousarray(weights, dtype=float).reshape(sets, rows),
            pattern.kind_of_row,
            pattern.columns,
        )
