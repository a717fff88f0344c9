"""What a lipid's spread over the fractions says about its cluster.

Serum alone barely links lipids that sit in different fractions, so it cannot tell which of them
belong together. The paper also gives each cluster a normal distribution of abundances. Zeros rule
that out on the log scale; here it is put on each lipid's mean square-root shares. The means
and variances are integrated out: drawn, they would widen around an unusual lipid and then hold it.
"""

import math
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.model import Cells
from sbmlkit.jit import kernel, lean_inner_kernel

# The conjugate prior: a cluster is as varied as all lipids, with the weight of this many lipids.
_PRIOR_LIPIDS = 4.0
_SMALLEST_VARIANCE = 0.01


def profiles(cells: Cells) -> np.ndarray:
    """Return each lipid's square-root shares, averaged over subjects, in standard units."""
    kept = cells.kept
    totals = np.where(kept, cells.ratios.sum(axis=-1), 1.0)
    counts = kept.sum(axis=0)[:, None]
    means = np.sqrt(cells.ratios / totals[..., None]).sum(axis=0) / counts.clip(min=1)
    measured = means[counts[:, 0] > 0]
    standard = (means - measured.mean(axis=0)) / np.sqrt(measured.var(axis=0) + _SMALLEST_VARIANCE)
    return np.where(counts > 0, standard, 0.0)


class Membership(NamedTuple):
    """The labels, and sums over the profiles of each cluster's lipids."""

    labels: np.ndarray
    min_size: int
    profiles: np.ndarray  # lipid, feature
    sizes: np.ndarray
    sums: np.ndarray  # cluster, feature
    squares: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, clusters: int, min_size: int, profiles: np.ndarray) -> "Membership":
        """Start from a copy of `labels`."""
        member, profiles = np.eye(clusters)[labels].T, np.ascontiguousarray(profiles)
        return cls(
            labels.copy(), min_size, profiles, member.sum(axis=1), member @ profiles, member @ profiles**2
        )


@lean_inner_kernel
def count_lipid(members: Membership, i: int, sign: float) -> None:
    """Add lipid i to the sums of its cluster, or take it out."""
    g = members.labels[i]
    members.sizes[g] += sign
    for k, value in enumerate(members.profiles[i]):
        members.sums[g, k] += sign * value
        members.squares[g, k] += sign * value**2


@lean_inner_kernel
def affinity(members: Membership, g: int, i: int) -> float:
    """Return the log density of lipid i's profile in cluster g, which must not hold it, up to a constant."""
    return _log_evidence(members, g, i, 1.0) - _log_evidence(members, g, i, 0.0)


@kernel
def log_evidence(members: Membership) -> float:
    """Return the log density of all the profiles, up to a constant."""
    total = 0.0
    for g in range(len(members.sizes)):
        total += _log_evidence(members, g, 0, 0.0)
    return total


@lean_inner_kernel
def _log_evidence(members: Membership, g: int, i: int, copies: float) -> float:
    """Return that of cluster g, with `copies` of lipid i added."""
    size = members.sizes[g] + copies
    shape = 0.5 * (_PRIOR_LIPIDS + size)
    total = members.profiles.shape[1] * (math.lgamma(shape) - 0.5 * math.log(size + 1))
    for k, value in enumerate(members.profiles[i]):
        squares, summed = members.squares[g, k] + copies * value**2, members.sums[g, k] + copies * value
        total -= shape * math.log(_PRIOR_LIPIDS + squares - summed**2 / (size + 1))
    return total
