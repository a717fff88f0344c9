"""The likelihood of a cell whose fractions are partly imputed, or whose serum is below a limit.

The variance of the imputed sum adds to the square of the error's scale.
"""

import math
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.likelihood import by_cluster, digamma, student_constant
from sbmlkit.analyses.lipoprotein.method.model import Cells
from sbmlkit.jit import inner_kernel, kernel

_FAR_TAIL = -30.0  # beyond it, the normal distribution function is near underflow


class UncertainCells(NamedTuple):
    """Those cells, by cluster."""

    starts: np.ndarray  # where each cluster begins, then the end
    block: np.ndarray  # flat index into (cluster, subject)
    lipid: np.ndarray
    ratios: np.ndarray  # cell, fraction
    variance: np.ndarray
    censored: np.ndarray


def sort_uncertain(cells: Cells, labels: np.ndarray, clusters: int) -> UncertainCells:
    """Arrange the uncertain cells for `add_uncertain_errors`."""
    starts, subject, lipid = by_cluster(cells.uncertain, labels, clusters)
    own = (values[subject, lipid] for values in (cells.ratios, cells.added_variance, cells.serum_censored))
    return UncertainCells(starts, labels[lipid] * len(cells.serum) + subject, lipid, *own)


@kernel
def uncertain_term(
    error: float, variance: float, censored: bool, scale: float, dof: float
) -> tuple[float, float, float, float]:
    """Return the log likelihood and its derivatives by `error`, log `scale` and `dof`.

    `error` is ln(fitted / serum). Unless `censored`, the constant of a standard Student-t is left out.
    """
    width = scale * scale + variance
    q = max(error * error / (dof * width), 1e-200)
    log, tail, own = math.log1p(q), q / (1 + q), scale * scale / width
    if not censored:
        return (
            -0.5 * (math.log(width) + (dof + 1) * log),
            -(dof + 1) * error / (dof * width * (1 + q)),
            ((dof + 1) * tail - 1) * own,
            0.5 * ((dof + 1) / dof * tail - log),
        )
    # Wallace's normal deviate of a Student-t. Its probability is within 0.01 of the true one.
    per_error = -(8 * dof + 1) / (8 * dof + 3) * math.sqrt(log / (q * width))
    z, elasticity = per_error * error, tail / log
    log_density = -0.5 * z * z - 0.5 * math.log(2 * math.pi)
    value = math.log(0.5 * math.erfc(-z / math.sqrt(2))) if z > _FAR_TAIL else log_density - math.log(-z)
    by_z = math.exp(log_density - value)
    by_dof = 8 / (8 * dof + 1) - 8 / (8 * dof + 3) + (1 - elasticity) / (2 * dof)
    return value, by_z * elasticity * per_error, -by_z * z * elasticity * own, by_z * z * by_dof


@inner_kernel
def add_uncertain_errors(
    cells: UncertainCells,
    coefficients: np.ndarray,
    b: np.ndarray,
    scale: np.ndarray,
    dof: np.ndarray,
    d_terms: np.ndarray,
    d_b: np.ndarray,
    d_log_scale: np.ndarray,
    d_dof: np.ndarray,
) -> float:
    """Return the log likelihood, and add its gradients. `coefficients` are exp(a + h)."""
    total, size = 0.0, coefficients.shape[1]
    for g in range(len(cells.starts) - 1):
        measured = 0
        for n in range(cells.starts[g], cells.starts[g + 1]):
            block, lipid, fitted = cells.block[n], cells.lipid[n], 0.0
            for k in range(size):
                fitted += coefficients[block, k] * cells.ratios[n, k]
            value, by_error, by_log_scale, by_dof = uncertain_term(
                math.log(fitted) + b[lipid], cells.variance[n], cells.censored[n], scale[g], dof[g]
            )
            total, measured = total + value, measured + (not cells.censored[n])
            d_b[lipid] += by_error
            d_log_scale[g] += by_log_scale
            d_dof[g] += by_dof
            by_fitted = by_error / fitted
            for k in range(size):
                d_terms[block, k] += by_fitted * coefficients[block, k] * cells.ratios[n, k]
        if measured:
            total += measured * student_constant(1.0, dof[g])
            d_dof[g] += 0.5 * measured * (digamma(0.5 * (dof[g] + 1)) - digamma(0.5 * dof[g]) - 1 / dof[g])
    return total
