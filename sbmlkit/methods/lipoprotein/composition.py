"""What a lipid's spread over the fractions says about its cluster.

Serum alone barely links lipids that sit in different fractions, so it cannot tell which of them
belong together. The paper also gives each cluster a normal distribution of abundances. Zeros rule
that out on the log scale; here it is put on each lipid's mean square-root shares.
"""

import numpy as np

from sbmlkit.methods.lipoprotein.model import Cells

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


def profile_log_density(
    profile: np.ndarray, labels: np.ndarray, clusters: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw each cluster's mean and variances given `labels`; score every lipid in every cluster."""
    member = np.eye(clusters)[labels].T
    count = member.sum(axis=1, keepdims=True)
    mean = member @ profile / (count + 1)
    squares = _PRIOR_LIPIDS + member @ profile**2 - (count + 1) * mean**2
    variance = squares / rng.chisquare(_PRIOR_LIPIDS + count, mean.shape)
    mean = rng.normal(mean, np.sqrt(variance / (count + 1)))
    return -0.5 * ((profile[:, None] - mean) ** 2 / variance + np.log(variance)).sum(axis=-1)
