"""What a constrained search is told of its problem: the cost and constraints at any point."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from sbmlkit.estimation.traced import Traced


@dataclass(frozen=True)
class Point:
    """The problem at `x`.

    Attributes
    ----------
    cost
        On the scale of chi-square. Near `x` it changes as the sum of the squared `residuals` does.
    slack
        Of all constraints. None may be negative.
    quantity
        The single value whose least is sought, if one is.
    """

    x: np.ndarray
    cost: float
    residuals: Traced
    slack: Traced
    quantity: Traced

    @property
    def value(self) -> float:
        return float(self.quantity.value)

    @cached_property
    def triangle(self) -> np.ndarray:
        """As few rows as variables, with the same squares as the residuals' Jacobian.

        Squaring the Jacobian itself would lose the flat directions, which an interval follows.
        """
        return np.asarray(np.linalg.qr(self.residuals.slopes, mode="r"))

    @property
    def meets_constraints(self) -> bool:
        return bool((self.slack.value >= 0).all())


class Evaluate(Protocol):
    def __call__(self, x: np.ndarray, *, derivatives: bool) -> Point:
        """All numbers are finite. Raises a `RunError` with the reason where they cannot be."""
