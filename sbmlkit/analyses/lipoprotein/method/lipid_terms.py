"""Whitened coordinates for b, the term of each lipid.

If all the lipids that sit in one fraction rise together, their cluster's a can fall to match, so the
data hardly see it. Those few directions are stretched, and a is carried along with them.
"""

import math
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.model import CLUSTER_TERM, Parameters
from sbmlkit.analyses.lipoprotein.method.whitening import BlockFrame, Linearisation, colour, colour_gradient
from sbmlkit.jit import inner_kernel, kernel


class LipidFrame(NamedTuple):
    """How b is whitened. The stretch is I + U U' within each cluster, with U as `directions`."""

    labels: np.ndarray
    alone: BlockFrame  # each lipid as a block of its own, given a and h
    reference: np.ndarray  # the b at which the frames of a and h were made
    carry: np.ndarray  # lipid, fraction: how far a falls as b rises from there
    directions: np.ndarray  # lipid, axis
    stretch: np.ndarray  # cluster, axis: the factor along each direction


def lipid_frame(
    linear: Linearisation,
    labels: np.ndarray,
    reference: Parameters,
    terms: np.ndarray,
    information: np.ndarray,
) -> LipidFrame:
    """Return the frame, given the best a + h as `terms` and each block's `information`."""
    curvature, score, overlap = _lipid_sums(linear, labels, terms)
    precision, size = reference.spread**-2, overlap.shape[1]
    gain, b_variance = precision[labels], reference.b_scale**2
    of_a = information.sum(axis=1) * precision[:-2, None, None] + precision[CLUSTER_TERM] * np.eye(size)
    root = np.linalg.inv(np.linalg.cholesky(of_a))[labels]
    coupling = np.einsum("iek,ik->ie", root, gain[:, None] * overlap)
    hidden = coupling * np.sqrt(b_variance / (1 + b_variance * gain * curvature))[:, None]
    members = labels == np.arange(len(terms))[:, None]
    share, axes = np.linalg.eigh((members[:, None] * hidden.T) @ hidden)
    stretch = (1 - share) ** -0.5
    return LipidFrame(
        labels,
        BlockFrame(np.ones((len(score), 1, 1)), curvature.reshape(-1, 1), score.reshape(-1, 1), overlap > 0),
        reference.b,
        np.einsum("iek,ie->ik", root, coupling, order="C"),
        np.einsum(
            "ik,ike->ie", hidden, (axes * (stretch / np.sqrt(stretch + 1))[:, None])[labels], order="C"
        ),
        stretch,
    )


@kernel
def _lipid_sums(
    linear: Linearisation, labels: np.ndarray, terms: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each lipid's information and score for errors of spread 1, and its overlap with each a."""
    _, subjects, lipids, size = linear.shares.shape
    curvature, score, overlap = np.zeros(lipids), np.zeros(lipids), np.zeros((lipids, size))
    for j in range(subjects):
        for i in range(lipids):
            g = labels[i]
            weight, residual = linear.weight[g, j, i], linear.target[g, j, i]
            for k in range(size):
                residual -= linear.shares[g, j, i, k] * terms[g, j, k]
                overlap[i, k] += weight * linear.shares[g, j, i, k]
            curvature[i] += weight
            score[i] += weight * residual
    return curvature, score, overlap


class LipidTerms(NamedTuple):
    """The b at a position, with what its gradient needs."""

    b: np.ndarray
    log_density: float  # of the prior, with the Jacobian
    white: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    gain: np.ndarray


@kernel
def colour_lipids(
    white: np.ndarray, frame: LipidFrame, precision: np.ndarray, scale: float, a: np.ndarray
) -> LipidTerms:
    """Map whitened values to b, and carry `a` along in place. `precision` is that of the errors."""
    lipids = len(white)
    stretched, gain = _stretched(white, frame).reshape(lipids, 1), np.empty(lipids)
    for i in range(lipids):
        gain[i] = precision[frame.labels[i]]
    b, mean, sd, total = colour(stretched, frame.alone, np.zeros((lipids, 1)), gain, scale**-2)
    for i in range(lipids):
        total -= 0.5 * (b[i, 0] / scale) ** 2
        for k in range(a.shape[1]):
            a[frame.labels[i], k] -= frame.carry[i, k] * (b[i, 0] - frame.reference[i])
    for factor in frame.stretch.flat:
        total += math.log(factor)
    total -= lipids * math.log(scale * math.sqrt(2 * math.pi))
    return LipidTerms(b.reshape(lipids), total, stretched, mean, sd, gain)


@inner_kernel
def lipid_gradient(
    d_b: np.ndarray,
    d_a: np.ndarray,
    terms: LipidTerms,
    frame: LipidFrame,
    scale: float,
    d_white: np.ndarray,
    d_log_noise: np.ndarray,
) -> float:
    """Carry a gradient back through `colour_lipids`, adding the prior's; return the part for log `scale`."""
    lipids, prior = len(d_b), scale**-2
    d_log_scale = -float(lipids)
    for i in range(lipids):
        d_b[i] -= terms.b[i] * prior
        d_log_scale += terms.b[i] ** 2 * prior
        for k in range(d_a.shape[1]):
            d_b[i] -= frame.carry[i, k] * d_a[frame.labels[i], k]
    d_stretched, unused, d_noise = np.empty((lipids, 1)), np.zeros((lipids, 1)), np.zeros(lipids)
    d_log_scale += colour_gradient(
        d_b.reshape(lipids, 1), terms.white, terms.mean, terms.sd, frame.alone, terms.gain, prior,
        d_stretched, unused, d_noise,
    )  # fmt: skip
    back = _stretched(d_stretched.reshape(lipids), frame)
    for i in range(lipids):
        d_white[i] = back[i]
        d_log_noise[frame.labels[i]] += d_noise[i]
    return d_log_scale


def whiten_lipids(parameters: Parameters, frame: LipidFrame) -> tuple[np.ndarray, np.ndarray]:
    """Invert `colour_lipids`: return the whitened b, and a as it was before it was carried."""
    a, labels, directions = parameters.a.copy(), frame.labels, frame.directions
    np.add.at(a, labels, frame.carry * (parameters.b - frame.reference)[:, None])
    scale = float(parameters.b_scale)
    centre = colour_lipids(np.zeros(len(labels)), frame, parameters.spread**-2, scale, a.copy())
    stretched, along = (parameters.b - centre.b) / centre.sd[:, 0], np.zeros_like(a)
    np.add.at(along, labels, directions * stretched[:, None])
    return stretched - (directions * (along / frame.stretch)[labels]).sum(axis=1), a


@inner_kernel
def _stretched(values: np.ndarray, frame: LipidFrame) -> np.ndarray:
    along, result = np.zeros(frame.stretch.shape), values.copy()
    size = frame.stretch.shape[1]
    for i in range(len(values)):
        for e in range(size):
            along[frame.labels[i], e] += frame.directions[i, e] * values[i]
    for i in range(len(values)):
        for e in range(size):
            result[i] += frame.directions[i, e] * along[frame.labels[i], e]
    return result
