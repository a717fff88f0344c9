"""The log posterior for given cluster labels, and its gradient.

The sampler's position is (u_h, u_a, log spread, log(dof - 2)), where u_h and u_a are h and a in the
whitened coordinates of `whitening.py`. The change of variables is exact: its Jacobian is included.
"""

import math
from typing import NamedTuple

import numpy as np

from sbmlkit.jit import kernel
from sbmlkit.methods.lipoprotein.likelihood import (
    SortedCells,
    add_errors,
    add_prior,
    digamma,
    sort_cells,
    student_constant,
)
from sbmlkit.methods.lipoprotein.model import CLUSTER_TERM, SUBJECT_TERM, Cells, Parameters
from sbmlkit.methods.lipoprotein.whitening import (
    Frame,
    Linearisation,
    colour,
    colour_gradient,
    frames,
)

# Beyond this, rounding swamps the difference of log Gamma terms. The prior puts 2e-9 there.
_MAX_DOF = 1e9


class Target(NamedTuple):
    """Everything that the log posterior needs besides a position."""

    cells: SortedCells
    h_frame: Frame
    a_frame: Frame


def make_target(cells: Cells, labels: np.ndarray, linear: Linearisation, spread: np.ndarray) -> Target:
    """Set up the log posterior for these labels, whitened around `linear` and `spread`."""
    return Target(sort_cells(cells, labels, len(linear.shares)), *frames(linear, labels, spread))


def position_of(parameters: Parameters, target: Target) -> np.ndarray:
    """Return the position at which `parameters_at` gives these parameters."""
    a, h, _, dof = parameters
    spread = parameters.spread
    levels = (
        (h, target.h_frame, a, spread[:-2] ** -2, spread[SUBJECT_TERM] ** -2),
        (a, target.a_frame, np.zeros_like(a), np.ones(len(a)), spread[CLUSTER_TERM] ** -2),
    )
    parts = []
    for values, frame, offset, gain, prior in levels:
        _, mean, sd, _ = colour(np.zeros_like(frame.pull), frame, offset, gain, prior)
        along = np.einsum("bke,bk->be", frame.axes, values.reshape(mean.shape))
        parts.append(((along - mean) / sd).ravel())
    return np.concatenate([*parts, np.log(spread), np.log(dof - 2)])


@kernel
def _split(position: np.ndarray, target: Target) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    h_end = target.h_frame.pull.size
    a_end = h_end + target.a_frame.pull.size
    scale_end = (a_end + len(position)) // 2
    return (
        position[:h_end].reshape(target.h_frame.pull.shape),
        position[h_end:a_end].reshape(target.a_frame.pull.shape),
        position[a_end:scale_end],
        position[scale_end:],
    )


def parameters_at(position: np.ndarray, target: Target) -> Parameters:
    """Return the parameters at a position. Unobserved coefficients hold their stand-ins."""
    u_h, u_a, log_spread, log_dof = _split(position, target)
    precision = np.exp(-2 * log_spread)
    a = colour(u_a, target.a_frame, np.zeros_like(u_a), np.ones(len(u_a)), precision[CLUSTER_TERM])
    h = colour(u_h, target.h_frame, a[0], precision[:-2], precision[SUBJECT_TERM])[0]
    shape = len(u_a), -1, u_a.shape[1]
    dof = 2 + np.exp(log_dof)
    return Parameters(a[0], h.reshape(shape), np.exp(log_spread) / (1 + 1 / dof), dof)


@kernel
def log_density(position: np.ndarray, target: Target) -> tuple[float, np.ndarray]:
    """Return the log posterior, up to a constant, and its gradient."""
    u_h, u_a, log_spread, log_dof = _split(position, target)
    gradient = np.zeros(len(position))
    d_u_h, d_u_a, d_log_spread, d_log_dof = _split(gradient, target)
    clusters, size = u_a.shape
    subjects = len(u_h) // clusters
    h_frame, a_frame = target.h_frame, target.a_frame
    scale, dof, precision = np.empty((3, clusters + 2))
    for n in range(clusters + 2):
        spread, dof[n] = math.exp(log_spread[n]), 2 + math.exp(log_dof[n])
        if dof[n] > _MAX_DOF:
            return -math.inf, gradient
        scale[n], precision[n] = spread / (1 + 1 / dof[n]), spread**-2
    ones, gain = np.ones(clusters), precision[:clusters]
    a_prior, h_prior = precision[CLUSTER_TERM], precision[SUBJECT_TERM]
    a, a_mean, a_sd, a_jacobian = colour(u_a, a_frame, np.zeros(u_a.shape), ones, a_prior)
    h, h_mean, h_sd, h_jacobian = colour(u_h, h_frame, a, gain, h_prior)
    total = a_jacobian + h_jacobian

    sums = np.zeros((clusters + 2, 3))
    d_a, d_h, terms = np.zeros(a.shape), np.zeros(h.shape), np.empty(h.shape)
    for b in range(len(h)):
        for k in range(size):
            terms[b, k] = a[b // subjects, k] + h[b, k]
    add_errors(target.cells, terms, scale, dof, d_h, sums)
    for b in range(len(h)):
        for k in range(size):
            d_a[b // subjects, k] += d_h[b, k]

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
        total += math.log(s / (1 + s * s))  # half-Cauchy(1)
        total += log_dof[n] - 2 * math.log(v)  # density proportional to dof^-2
        d_log_spread[n] += (v + 1) * tails - count + (1 - s * s) / (1 + s * s)
        d_constant = digamma(0.5 * (v + 1)) - digamma(0.5 * v) - 1 / v
        d_dof = 0.5 * (count * d_constant - logs + (v + 1) / v * tails) - 2 / v
        d_log_dof[n] = (d_dof + d_log_spread[n] / (v * (v + 1))) * (v - 2) + 1

    d_log_spread[SUBJECT_TERM] += colour_gradient(
        d_h, u_h, h_mean, h_sd, h_frame, gain, h_prior, d_u_h, d_a, d_log_spread
    )
    unused = np.zeros(a.shape), np.zeros(clusters)
    d_log_spread[CLUSTER_TERM] += colour_gradient(
        d_a, u_a, a_mean, a_sd, a_frame, ones, a_prior, d_u_a, *unused
    )
    return total, gradient
