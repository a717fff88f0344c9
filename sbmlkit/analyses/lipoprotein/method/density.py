"""The log posterior for given cluster labels, and its gradient.

The sampler's position is (u_h, u_a, u_b, log b_scale, log spread, log(dof - 2)), where each u is in the
whitened coordinates of `whitening.py` or `lipid_terms.py`. Without lipid terms, u_b and b_scale are left
out. The change of variables is exact: its Jacobian is included.
"""

import math
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.likelihood import (
    SortedCells,
    add_errors,
    add_prior,
    digamma,
    sort_cells,
    student_constant,
)
from sbmlkit.analyses.lipoprotein.method.lipid_terms import (
    LipidFrame,
    colour_lipids,
    lipid_frame,
    lipid_gradient,
    whiten_lipids,
)
from sbmlkit.analyses.lipoprotein.method.model import CLUSTER_TERM, SUBJECT_TERM, Cells, Parameters
from sbmlkit.analyses.lipoprotein.method.uncertain import UncertainCells, add_uncertain_errors, sort_uncertain
from sbmlkit.analyses.lipoprotein.method.whitening import (
    BlockFrame,
    Linearisation,
    block_sums,
    colour,
    colour_gradient,
    frames,
)
from sbmlkit.jit import inner_kernel, kernel

# Beyond this, rounding swamps the difference of log Gamma terms. The prior puts 2e-9 there.
_MAX_DOF = 1e9
_LEAST_LOG_SCALE = -350.0  # a wild step of the warm-up can go where the square of a scale is zero


class WhitenedModel(NamedTuple):
    """Everything that the log posterior needs besides a position."""

    cells: SortedCells
    uncertain: UncertainCells
    h_frame: BlockFrame
    a_frame: BlockFrame
    b_frame: LipidFrame
    lipid_terms: bool


def make_target(
    cells: Cells, labels: np.ndarray, linear: Linearisation, reference: Parameters
) -> WhitenedModel:
    """Set up the log posterior for these labels, whitened around `linear` and `reference`."""
    information, score = block_sums(linear, labels, reference.b)
    h_frame, a_frame = frames(information, score, reference.spread)
    a, h = _cluster_and_subject_terms(
        0 * h_frame.score, 0 * a_frame.score, h_frame, a_frame, reference.spread
    )
    b_frame = lipid_frame(linear, labels, reference, a[:, None] + h, information)
    sorted_cells = sort_cells(cells, labels, len(a)), sort_uncertain(cells, labels, len(a))
    return WhitenedModel(*sorted_cells, h_frame, a_frame, b_frame, cells.lipid_terms)


def position_of(parameters: Parameters, target: WhitenedModel) -> np.ndarray:
    """Return the position at which `parameters_at` gives these parameters."""
    a, spread, of_lipids = parameters.a, parameters.spread, []
    if target.lipid_terms:
        u_b, a = whiten_lipids(parameters, target.b_frame)
        of_lipids = [u_b, [np.log(parameters.b_scale)]]
    levels = (
        (parameters.h, target.h_frame, a, spread[:-2] ** -2, spread[SUBJECT_TERM] ** -2),
        (a, target.a_frame, np.zeros_like(a), np.ones(len(a)), spread[CLUSTER_TERM] ** -2),
    )
    parts = []
    for values, frame, offset, gain, prior in levels:
        _, mean, sd, _ = colour(np.zeros_like(frame.score), frame, offset, gain, prior)
        along = np.einsum("bke,bk->be", frame.axes, values.reshape(mean.shape))
        parts.append(((along - mean) / sd).ravel())
    return np.concatenate([*parts, *of_lipids, np.log(spread), np.log(parameters.dof - 2)])


def whitened_size(target: WhitenedModel) -> int:
    """Return how many entries of a position are whitened terms. Scales and degrees of freedom follow."""
    return (
        target.h_frame.score.size
        + target.a_frame.score.size
        + target.lipid_terms * len(target.b_frame.labels)
    )


@kernel
def _split(position: np.ndarray, target: WhitenedModel) -> tuple[np.ndarray, ...]:
    """Return u_h, u_a, u_b with log b_scale at its end, log spread and log(dof - 2)."""
    h_end = target.h_frame.score.size
    a_end = h_end + target.a_frame.score.size
    families = len(target.a_frame.score) + 2
    return (
        position[:h_end].reshape(target.h_frame.score.shape),
        position[h_end:a_end].reshape(target.a_frame.score.shape),
        position[a_end : -2 * families],
        position[-2 * families : -families],
        position[-families:],
    )


def parameters_at(position: np.ndarray, target: WhitenedModel) -> Parameters:
    """Return the parameters at a position. Unobserved coefficients hold their stand-ins."""
    u_h, u_a, u_b, log_spread, log_dof = _split(position, target)
    spread, dof = np.exp(log_spread), 2 + np.exp(log_dof)
    a, h = _cluster_and_subject_terms(u_h, u_a, target.h_frame, target.a_frame, spread)
    b, b_scale = np.zeros(len(target.b_frame.labels)), np.float64(0)
    if target.lipid_terms:
        b_scale = np.exp(u_b[-1])
        b = colour_lipids(u_b[:-1], target.b_frame, spread**-2, b_scale, a).b
    return Parameters(a, h, spread / (1 + 1 / dof), dof, b, b_scale)


def _cluster_and_subject_terms(
    u_h: np.ndarray, u_a: np.ndarray, h_frame: BlockFrame, a_frame: BlockFrame, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    precision = spread**-2
    a = colour(u_a, a_frame, np.zeros_like(u_a), np.ones(len(u_a)), precision[CLUSTER_TERM])[0]
    h = colour(u_h, h_frame, a, precision[:-2], precision[SUBJECT_TERM])[0]
    return a, h.reshape(len(a), -1, a.shape[1])


@kernel
def log_density(position: np.ndarray, target: WhitenedModel) -> tuple[float, np.ndarray]:
    """Return the log posterior, up to a constant, and its gradient."""
    u_h, u_a, u_b, log_spread, log_dof = _split(position, target)
    gradient = np.zeros(len(position))
    d_u_h, d_u_a, d_u_b, d_log_spread, d_log_dof = _split(gradient, target)
    clusters, size = u_a.shape
    subjects = len(u_h) // clusters
    h_frame, a_frame, b_frame = target.h_frame, target.a_frame, target.b_frame
    scale, dof, precision = np.empty((3, clusters + 2))
    for n in range(clusters + 2):
        spread, dof[n] = math.exp(log_spread[n]), 2 + math.exp(log_dof[n])
        if dof[n] > _MAX_DOF or log_spread[n] < _LEAST_LOG_SCALE:
            return -math.inf, gradient
        scale[n], precision[n] = spread / (1 + 1 / dof[n]), spread**-2
    ones, gain = np.ones(clusters), precision[:clusters]
    a_prior, h_prior = precision[CLUSTER_TERM], precision[SUBJECT_TERM]
    a, a_mean, a_sd, a_jacobian = colour(u_a, a_frame, np.zeros(u_a.shape), ones, a_prior)
    h, h_mean, h_sd, h_jacobian = colour(u_h, h_frame, a, gain, h_prior)
    total = a_jacobian + h_jacobian
    b, d_b = np.zeros(len(b_frame.labels)), np.zeros(len(b_frame.labels))
    if target.lipid_terms:
        if u_b[-1] < _LEAST_LOG_SCALE:
            return -math.inf, gradient
        b_scale = math.exp(u_b[-1])
        lipids = colour_lipids(u_b[:-1], b_frame, precision, b_scale, a)
        b = lipids.b
        part, d_u_b[-1] = _half_cauchy(b_scale)
        total += lipids.log_density + part

    sums = np.zeros((clusters + 2, 3))
    d_a, d_h = np.zeros(a.shape), np.zeros(h.shape)
    terms, coefficients = np.empty(h.shape), np.empty(h.shape)
    for n in range(len(h)):
        for k in range(size):
            terms[n, k] = a[n // subjects, k] + h[n, k]
            coefficients[n, k] = math.exp(terms[n, k])
    add_errors(target.cells, terms, coefficients, b, scale, dof, d_h, d_b, sums)
    d_dofs = np.zeros(clusters + 2)
    total += add_uncertain_errors(
        target.uncertain, coefficients, b, scale, dof, d_h, d_b, d_log_spread, d_dofs
    )
    for n in range(len(h)):
        for k in range(size):
            d_a[n // subjects, k] += d_h[n, k]

    for n, values, frame, d_values in (
        (CLUSTER_TERM, a, a_frame, d_a),
        (SUBJECT_TERM, h, h_frame, d_h),
    ):
        part, d_log_spread[n] = add_prior(values, frame.observed, scale[n], dof[n], d_values, sums[n])
        total += part

    for n in range(clusters + 2):
        count, logs, tails = sums[n]
        s, v = scale[n], dof[n]
        total += count * student_constant(s, v) - 0.5 * (v + 1) * logs
        prior, d_prior = _half_cauchy(s)
        total += prior + log_dof[n] - 2 * math.log(v)  # density proportional to dof^-2
        d_log_spread[n] += (v + 1) * tails - count + d_prior
        d_constant = digamma(0.5 * (v + 1)) - digamma(0.5 * v) - 1 / v
        d_dof = 0.5 * (count * d_constant - logs + (v + 1) / v * tails) - 2 / v + d_dofs[n]
        d_log_dof[n] = (d_dof + d_log_spread[n] / (v * (v + 1))) * (v - 2) + 1

    if target.lipid_terms:
        d_u_b[-1] += lipid_gradient(d_b, d_a, lipids, b_frame, b_scale, d_u_b, d_log_spread)
    d_log_spread[SUBJECT_TERM] += colour_gradient(
        d_h, u_h, h_mean, h_sd, h_frame, gain, h_prior, d_u_h, d_a, d_log_spread
    )
    unused = np.zeros(a.shape), np.zeros(clusters)
    d_log_spread[CLUSTER_TERM] += colour_gradient(
        d_a, u_a, a_mean, a_sd, a_frame, ones, a_prior, d_u_a, *unused
    )
    return total, gradient


@inner_kernel
def _half_cauchy(scale: float) -> tuple[float, float]:
    """Return the log prior density of log `scale`, up to a constant, and its derivative."""
    return math.log(scale / (1 + scale**2)), (1 - scale**2) / (1 + scale**2)
