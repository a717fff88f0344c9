"""The forward model's data and parameters.

For lipid i of cluster g, subject j and fractions k::

    log serum[j, i] = log sum_k exp(a[g, k] + h[g, j, k]) * amounts[j, i, k] + b[i] + error[j, i]

The error, a and h follow Student-t distributions around zero, and b a normal one. The paper has no b.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.readings import CENSORED, MEASURED

# `scale` and `dof` hold one entry for each cluster's error, then these two.
CLUSTER_TERM = -2
SUBJECT_TERM = -1
_NEGLIGIBLE_VARIANCE = 1e-4  # of a log sum


@dataclass(frozen=True, eq=False)
class Cells:
    """Concentrations by subject and lipid. A cell that is left out has a serum value of zero."""

    serum: np.ndarray  # subject, lipid
    amounts: np.ndarray  # subject, lipid, fraction
    lipid_terms: bool = True  # whether the model gives each of these lipids a b
    # Where something was not measured, `serum` holds its limit and `amounts` the expected values.
    status: np.ndarray | None = None  # as in `LipidReadings`; None if all that is not zero was measured
    variance: np.ndarray | None = None  # subject, lipid: of the logarithm of the sum of the amounts

    @cached_property
    def kept(self) -> np.ndarray:
        """Whether each cell enters the likelihood."""
        return (self.serum > 0) & self.amounts.any(axis=-1)

    @cached_property
    def ratios(self) -> np.ndarray:
        """Amounts over serum, the only form in which the likelihood sees the data."""
        divisor = np.where(self.kept, self.serum, np.inf)
        return np.ascontiguousarray(self.amounts / divisor[..., None])

    @cached_property
    def detected(self) -> np.ndarray:
        """The number of non-zero fractions in each kept cell."""
        return (self.ratios > 0).sum(axis=-1)

    @cached_property
    def measured(self) -> np.ndarray:
        """Whether each amount of a kept cell was measured, and is not zero."""
        return (self.ratios > 0) & (True if self.status is None else self.status[..., 1:] == MEASURED)

    @cached_property
    def serum_censored(self) -> np.ndarray:
        """Whether each kept cell's serum is only known to lie below the value given."""
        return self.kept & (False if self.status is None else self.status[..., 0] == CENSORED)

    @cached_property
    def added_variance(self) -> np.ndarray:
        """What imputed amounts add to the variance of each kept cell's error."""
        variance = np.zeros(self.serum.shape) if self.variance is None else self.variance
        return np.where(self.kept & (variance > _NEGLIGIBLE_VARIANCE), variance, 0.0)

    @cached_property
    def uncertain(self) -> np.ndarray:
        """Whether each cell has censored serum or added variance."""
        return self.serum_censored | (self.added_variance > 0)

    def of_subjects(self, chosen: np.ndarray) -> "Cells":
        """Return the cells of some subjects."""
        status, variance = (None if part is None else part[chosen] for part in (self.status, self.variance))
        return Cells(self.serum[chosen], self.amounts[chosen], self.lipid_terms, status, variance)

    def counts(self, labels: np.ndarray, clusters: int) -> np.ndarray:
        """Count the measured values by cluster, subject and fraction."""
        return np.stack([self.measured[:, labels == g].sum(axis=1) for g in range(clusters)])


class Parameters(NamedTuple):
    """One set of parameter values, or many with leading axes for chain and draw."""

    a: np.ndarray  # cluster, fraction
    h: np.ndarray  # cluster, subject, fraction
    scale: np.ndarray  # cluster + 2
    dof: np.ndarray  # cluster + 2
    b: np.ndarray  # lipid
    b_scale: Any  # a number; without lipid terms, it and b are 0

    @property
    def spread(self) -> np.ndarray:
        """The measure of width whose estimate is uncorrelated with that of `dof`."""
        return self.scale * (1 + 1 / self.dof)


def rough_parameters(cells: Cells, clusters: int) -> Parameters:
    """Return a start in which all fractions are recovered alike, whatever the unit of serum."""
    subjects, lipids, fractions = cells.amounts.shape
    excess = -np.log(cells.ratios.sum(axis=-1)[cells.kept])
    level = np.median(excess)
    scale = np.full(clusters + 2, np.abs(excess - level).mean())
    scale[CLUSTER_TERM] += abs(level)
    return Parameters(
        a=np.full((clusters, fractions), level),
        h=np.zeros((clusters, subjects, fractions)),
        scale=scale,
        dof=np.full(clusters + 2, 4.0),
        b=np.zeros(lipids),
        b_scale=0.1 * scale[0] * cells.lipid_terms,
    )


class LipidChain(NamedTuple):
    """The draws of one Markov chain."""

    parameters: Parameters
    labels: np.ndarray  # draw, lipid
    divergences: int


def stack(many: Sequence[Parameters]) -> Parameters:
    """Join parameter sets along a new leading axis."""
    return Parameters(*map(np.stack, zip(*many, strict=True)))


def redraw_unobserved(
    state: Parameters, observed: np.ndarray, rng: np.random.Generator, *, normal: bool = False
) -> Parameters:
    """Draw the coefficients that no measurement involves from their prior, or its stand-in."""
    a, h = state.a.copy(), state.h.copy()
    for values, unseen, family in (
        (a, ~observed.any(axis=1), CLUSTER_TERM),
        (h, ~observed, SUBJECT_TERM),
    ):
        count = unseen.sum()
        noise = rng.standard_normal(count) if normal else rng.standard_t(state.dof[family], count)
        values[unseen] = state.scale[family] * noise
    return state._replace(a=a, h=h)
