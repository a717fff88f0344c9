"""What the published procedure works on: core curves, measured sites and their errors, as arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sbmlkit.analyses.expansion.method.kinetics.grid import Grid
from sbmlkit.analyses.expansion.method.kinetics.linear_cost import BASAL_FLOOR
from sbmlkit.analyses.expansion.method.noise import chi_square_limit


@dataclass(frozen=True, eq=False)
class LinearData:
    """Nodes are numbered with the core's inputs first and the measured sites after them.

    `mean` and `weight` (one over the error) have a row for each node and a column for each of
    `grid.times`. The weight is 0 where nothing was measured, which is everywhere for the core.
    """

    grid: Grid
    core: np.ndarray  # the inputs' curves on the fine grid
    mean: np.ndarray
    weight: np.ndarray
    first_phase: np.ndarray

    @cached_property
    def is_core(self) -> np.ndarray:
        """Whether each node is an input of the core."""
        return np.arange(len(self.mean)) < len(self.core)

    @cached_property
    def threshold(self) -> np.ndarray:
        """The cost below which a fit to each site is accepted."""
        return chi_square_limit((self.weight > 0).sum(axis=1))

    @cached_property
    def flat_cost(self) -> np.ndarray:
        """The cost of a site that does not respond."""
        return np.asarray(((self.weight * (1 - self.mean)) ** 2).sum(axis=1))

    @cached_property
    def flat(self) -> np.ndarray:
        """Whether no response at all is an accepted fit."""
        return np.asarray((self.flat_cost < self.threshold) & ~self.is_core)

    @cached_property
    def twin(self) -> np.ndarray:
        """For each node, the first one with the same curve. Only core inputs have twins."""
        _, first, group = np.unique(self.core, axis=0, return_index=True, return_inverse=True)
        return np.concatenate([first[group], np.arange(len(self.core), len(self.mean))])

    def cost(self, sites: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return the published cost of p, given at time 0 and at each measured time."""
        basal = values[:, :1]
        residuals = self.weight[sites] * (values[:, 1:] / basal - self.mean[sites])
        penalty = np.where(basal[:, 0] < BASAL_FLOOR, 1 / basal[:, 0], 0.0)
        return np.asarray((residuals**2).sum(axis=1) + penalty)


def typical_error(mean: np.ndarray, sem: np.ndarray) -> float:
    """Return the median over sites of a site's median relative error."""
    relative = _relative_errors(mean, sem)
    return float(np.median(relative[relative > 0]))


def moderate(mean: np.ndarray, sem: np.ndarray, typical: float) -> np.ndarray:
    """Average each variance with that of the site's usual relative error, or `typical` if larger.

    An error from two or three replicates is often far too small by chance, and then rejects the
    true curve. A point with no error of its own (NaN) gets the usual one.
    """
    usual = np.maximum(_relative_errors(mean, sem), typical)[:, None] * mean
    return np.asarray(np.where(np.isnan(sem), usual, np.sqrt((sem**2 + usual**2) / 2)))


def _relative_errors(mean: np.ndarray, sem: np.ndarray) -> np.ndarray:
    return np.asarray(np.ma.median(np.ma.masked_invalid(sem / mean), axis=1).filled(0.0))
