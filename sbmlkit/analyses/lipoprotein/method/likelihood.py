"""Student-t terms of the log posterior: the errors, and the priors of a and h.

Each family of terms is reduced to three sums, with q = x^2 / (dof scale^2): the number of terms,
the sum of log(1 + q) and the sum of q / (1 + q).
"""

import math
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.model import Cells
from sbmlkit.analyses.lipoprotein.method.whitening import LARGE_PRODUCT
from sbmlkit.jit import inner_kernel, kernel


class SortedCells(NamedTuple):
    """Cells by cluster. Most hold one fraction ("lone") and need neither exp nor log."""

    lone_starts: np.ndarray  # where each cluster begins, then the end
    lone_term: np.ndarray  # flat index into (cluster, subject, fraction)
    lone_lipid: np.ndarray
    lone_log_ratio: np.ndarray
    mixed_starts: np.ndarray
    mixed_block: np.ndarray  # flat index into (cluster, subject)
    mixed_lipid: np.ndarray
    mixed_ratios: np.ndarray  # cell, fraction


def by_cluster(chosen: np.ndarray, labels: np.ndarray, clusters: int) -> tuple[np.ndarray, ...]:
    """Sort the `chosen` cells: return where each cluster begins, and each cell's subject and lipid."""
    order = np.argsort(labels, kind="stable")
    place, subject = np.nonzero(chosen[:, order].T)
    return np.searchsorted(labels[order[place]], np.arange(clusters + 1)), subject, order[place]


def sort_cells(cells: Cells, labels: np.ndarray, clusters: int) -> SortedCells:
    """Arrange the kept cells for `add_errors`, but for the uncertain ones."""
    subjects, _, size = cells.ratios.shape
    detected = cells.detected * ~cells.uncertain

    def pick(chosen: np.ndarray) -> tuple[np.ndarray, ...]:
        starts, subject, lipid = by_cluster(chosen, labels, clusters)
        return starts, labels[lipid] * subjects + subject, lipid, cells.ratios[subject, lipid]

    starts, block, lipid, ratios = pick(detected == 1)
    cell, fraction = np.nonzero(ratios)
    lone = starts, block * size + fraction, lipid, np.log(ratios[cell, fraction])
    return SortedCells(*lone, *pick(detected > 1))


@inner_kernel
def add_errors(
    cells: SortedCells,
    terms: np.ndarray,
    coefficients: np.ndarray,
    b: np.ndarray,
    scale: np.ndarray,
    dof: np.ndarray,
    d_terms: np.ndarray,
    d_b: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Set each cluster's `sums`, and add the gradients with respect to `terms`, which are a + h, and b.

    `coefficients` are exp(terms).
    """
    size = terms.shape[1]
    flat_terms, flat_gradient = terms.reshape(-1), d_terms.reshape(-1)
    for g in range(len(cells.lone_starts) - 1):
        inverse_width = 1.0 / (dof[g] * scale[g] ** 2)
        score_factor = -(dof[g] + 1) * inverse_width
        logs, tails, product = 0.0, 0.0, 1.0
        lone = range(cells.lone_starts[g], cells.lone_starts[g + 1])
        for n in lone:
            error = cells.lone_log_ratio[n] + flat_terms[cells.lone_term[n]] + b[cells.lone_lipid[n]]
            square = error * error * inverse_width
            inverse = 1.0 / (1.0 + square)
            flat_gradient[cells.lone_term[n]] += score_factor * error * inverse
            d_b[cells.lone_lipid[n]] += score_factor * error * inverse
            tails += square * inverse
            product *= 1.0 + square
            if product > LARGE_PRODUCT:
                logs, product = logs + math.log(product), 1.0

        # Three short loops run faster than one long chain of dependent operations.
        mixed = slice(cells.mixed_starts[g], cells.mixed_starts[g + 1])
        ratios, block, lipid = cells.mixed_ratios[mixed], cells.mixed_block[mixed], cells.mixed_lipid[mixed]
        fitted, weight = np.empty(len(block)), np.empty(len(block))
        for n in range(len(block)):
            total = 0.0
            for k in range(size):
                total += coefficients[block[n], k] * ratios[n, k]
            fitted[n] = total
        for n in range(len(block)):
            error = math.log(fitted[n]) + b[lipid[n]]
            square = error * error * inverse_width
            inverse = 1.0 / ((1.0 + square) * fitted[n])
            weight[n] = score_factor * error * inverse
            d_b[lipid[n]] += weight[n] * fitted[n]
            tails += square * inverse * fitted[n]
            product *= 1.0 + square
            if product > LARGE_PRODUCT:
                logs, product = logs + math.log(product), 1.0
        for n in range(len(block)):
            for k in range(size):
                d_terms[block[n], k] += weight[n] * coefficients[block[n], k] * ratios[n, k]
        sums[g, 0], sums[g, 1], sums[g, 2] = len(lone) + len(block), logs + math.log(product), tails


@inner_kernel
def digamma(x: float) -> float:
    """Return the derivative of log Gamma, to about 1e-12."""
    shift = 0.0
    while x < 8.0:
        shift -= 1.0 / x
        x += 1.0
    y = 1.0 / (x * x)
    series = y * (1 / 12 - y * (1 / 120 - y * (1 / 252 - y * (1 / 240 - y / 132))))
    return shift + math.log(x) - 0.5 / x - series


@kernel
def student_constant(scale: float, dof: float) -> float:
    """Return the log density of a Student-t distribution at its centre."""
    gammas = math.lgamma(0.5 * (dof + 1)) - math.lgamma(0.5 * dof)
    return gammas - 0.5 * math.log(dof * math.pi) - math.log(scale)


@inner_kernel
def add_prior(
    values: np.ndarray,
    observed: np.ndarray,
    scale: float,
    dof: float,
    d_values: np.ndarray,
    sums: np.ndarray,
) -> tuple[float, float]:
    """Add the Student-t terms to `sums`; return the stand-ins' log density and its scale gradient.

    A coefficient that no measurement involves integrates out. A normal stand-in holds its place,
    which spares the sampler its heavy tails; it is drawn from its true prior afterwards.
    """
    width = dof * scale * scale
    product, squares, stand_ins = 1.0, 0.0, 0
    for b in range(values.shape[0]):
        for k in range(values.shape[1]):
            value = values[b, k]
            if observed[b, k]:
                inverse = 1.0 / (width + value * value)
                d_values[b, k] -= (dof + 1) * value * inverse
                sums[0] += 1
                sums[2] += value * value * inverse
                product *= 1 + value * value / width
                if product > LARGE_PRODUCT:
                    sums[1] += math.log(product)
                    product = 1.0
            else:
                d_values[b, k] -= value / (scale * scale)
                squares += (value / scale) ** 2
                stand_ins += 1
    sums[1] += math.log(product)
    constant = math.log(scale * math.sqrt(2 * math.pi))
    return -0.5 * squares - stand_ins * constant, squares - stand_ins
