"""Seeded synthetic data with the shape and zero rate of the study by Sysi-Aho et al. (2007).

Every value here is invented. The forward model is exactly right for these data.
"""

from dataclasses import dataclass

import numpy as np

from sbmlkit.analyses.lipoprotein.method.model import Cells

FRACTIONS = ("VLDL", "IDL", "LDL", "HDL", "Resid")
ERROR_SCALES = np.array([0.15, 0.20, 0.25, 0.30, 0.20])
_SIZES = np.array([60, 50, 40, 35, 25])
_SHARES = np.array(
    [
        [0.10, 0.03, 0.30, 0.52, 0.05],
        [0.08, 0.04, 0.62, 0.24, 0.02],
        [0.62, 0.08, 0.18, 0.10, 0.02],
        [0.03, 0.01, 0.10, 0.21, 0.65],
        [0.30, 0.04, 0.26, 0.36, 0.04],
    ]
)
_CLUSTER_TERMS = np.array(
    [
        [-0.2, -0.5, 0.3, 0.5, 0.0],
        [0.2, -0.6, 0.7, -0.1, -0.3],
        [-0.4, -0.4, -0.1, 0.3, 0.2],
        [0.1, 0.0, -0.3, 0.2, 0.8],
        [0.5, -0.3, -0.4, -0.3, 0.1],
    ]
)
# Zeroing this share of the values other than each cell's largest gives 70% zeros overall.
_UNDETECTED = 0.875


@dataclass(frozen=True, eq=False)
class Synthetic:
    """Synthetic measurements, and the labels and coefficients that produced them."""

    cells: Cells
    labels: np.ndarray
    a: np.ndarray
    h: np.ndarray


def generate(seed: int, lipids: int = 210, subjects: int = 17) -> Synthetic:
    """Draw a study of five clusters and five fractions."""
    rng = np.random.default_rng(seed)
    labels = np.searchsorted(np.cumsum(_SIZES) * lipids, np.arange(lipids) * _SIZES.sum(), "right")
    clusters, fractions = _SHARES.shape
    amounts = _SHARES[labels][:, None] * np.exp(
        rng.normal(0, 1.2, (lipids, 1, 1))
        + rng.normal(0, 0.5, (lipids, 1, fractions))
        + rng.normal(0, 0.3, (subjects, fractions))
        + rng.normal(0, 0.4, (lipids, subjects, fractions))
    )
    h = 0.2 * rng.standard_t(5, (clusters, subjects, fractions))
    errors = ERROR_SCALES[labels, None] * rng.standard_t(4, (lipids, subjects))

    minor = amounts < amounts.max(axis=-1, keepdims=True)
    amounts[minor & (amounts <= np.quantile(amounts[minor], _UNDETECTED))] = 0
    serum = (np.exp(_CLUSTER_TERMS[:, None] + h)[labels] * amounts).sum(axis=-1) * np.exp(errors)
    return Synthetic(Cells(serum.T, amounts.swapaxes(0, 1)), labels, _CLUSTER_TERMS.copy(), h)
