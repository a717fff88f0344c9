"""What an mRNA time course can say about its half-life: only that it is not longer than so much.

For any decay constant k, R = M' + k M gives the same M. But R cannot be negative, so between
two samples M falls by no more than exp(-k dt). Every fall beyond the noise is a floor under k.
No spline enters this argument, so one that follows the data poorly cannot bias the bound.
"""

from __future__ import annotations

import numpy as np
from scipy.special import stdtrit

from sbmlkit.analyses.splindid.method.samples import Floats, Samples

LEVEL = 0.95


def longest_half_life(samples: Samples, variance: Floats, freedom: Floats) -> Floats:
    """Return each gene's one-sided confidence bound; infinite where M never clearly falls.

    `variance` is that of a single measurement at each sampling time, estimated with `freedom`
    degrees of freedom. The bound holds over all pairs of times at once (Bonferroni).
    """
    pairs = samples.length * (samples.length - 1) / 2
    quantile = stdtrit(freedom, 1 - (1 - LEVEL) / pairs)[:, None]
    margin = quantile**2 * variance / np.maximum(samples.count, 1)
    level = np.maximum(samples.mean, 0)
    slowest = np.zeros(len(samples))
    for lag in range(1, samples.length.max()):
        clearance = level[:, :-lag] ** 2 - margin[:, :-lag]
        gene, before = np.nonzero((clearance > 0) & (samples.count[:, lag:] > 0))
        early, late, clearance = (gene, before), (gene, before + lag), clearance[gene, before]
        # Fieller's upper limit of the share of M that is left.
        root = np.sqrt(level[late] ** 2 * margin[early] + clearance * margin[late])
        left = (level[early] * level[late] + root) / clearance
        np.maximum.at(slowest, gene, -np.log(left) / (samples.time[late] - samples.time[early]))
    return np.divide(np.log(2), slowest, out=np.full_like(slowest, np.inf), where=slowest > 0)


def half_life_range(step: float) -> Floats:
    """Return five half-lives, doubling, around the time between samples.

    Below that range R / k is close to M itself; above it, R is close to the slope of M.
    """
    return 2.0 ** (np.round(np.log2(step)) + np.arange(-2, 3))
