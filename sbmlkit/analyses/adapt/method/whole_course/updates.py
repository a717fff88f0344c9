"""Gibbs steps for what optimisation cannot draw: the kinds of drift, the couplings, and the noise.

Each is made in the model linearised about the member, where the baseline and the drift integrate out.
"""

import numpy as np

from sbmlkit.analyses.adapt.method.whole_course.draws import Draws, Rows
from sbmlkit.analyses.adapt.method.whole_course.kernels.sweeps import Chosen, Marginal, sweep
from sbmlkit.analyses.adapt.method.whole_course.linear import Linear
from sbmlkit.analyses.adapt.method.whole_course.priors import COUPLING_COUNTS, KIND_SIZES, SIZES

CORRELATIONS = (0.0, 0.7, 0.9, 0.99)  # that the errors of outputs from one sample may have
_NOISE_TURNS, _NOISE_STEPS = 3, 4
_VISITS, _SWEEPS = 150, (2, 4)  # with many parameters the shares settle within fewer sweeps


def linearised(draws: Draws, row: int) -> tuple[Linear, np.ndarray]:
    """A member's linear model, and the data as that model must explain them."""
    [residuals], [weights] = draws.residuals(draws.predicted[[row]], np.array([row]), drawn=False)
    return draws.linearise(row, weights), draws.effect(row, weights, draws.x[row]) - residuals


def draw_kinds(draws: Draws, rows: Rows) -> None:
    """Each condition learns its own shares of the sizes. Those of the couplings are common to all."""
    groups = draws.posterior.groups
    if not draws.drifts:
        return
    choices = [group.prior.choices() for group in groups]
    all_residuals, all_weights = draws.residuals(draws.predicted[rows], rows, drawn=False)
    for row, residuals, weights in zip(rows, all_residuals, all_weights, strict=True):
        member, blocks = np.array([row]), list(draws.linearise(row, weights).blocks)
        for which, group in enumerate(groups):
            if which:  # the condition before has new kinds
                blocks[which - 1] = draws.block(which - 1, row, weights)
            target = draws.effect(row, weights, draws.x[row]) - residuals
            own, before = draws.by_blocks(which, row, weights), draws.blocks(which, draws.x[member], member)
            flat, responses = own.reshape(-1, own.shape[2]), own[:, 1:].sum(axis=1)
            columns, precision, weighted = Linear(blocks).marginal(which, target, flat)
            marginal = Marginal(columns.reshape(*group.shape, -1), precision, weighted, responses)
            sweeps = int(np.clip(_VISITS // group.shape[0], *_SWEEPS))
            sweep(marginal, choices[which], _chosen(draws, which, row), sweeps, draws.generators[row])
            draws.place(which, member, before)


def _chosen(draws: Draws, which: int, row: int) -> Chosen:
    """The sweeps write to the member's own kinds, couplings and gains."""
    kinds, couplings = draws.kinds[which][row], draws.couplings[which][row]
    size_counts, coupling_counts = np.zeros((2, len(SIZES))), COUPLING_COUNTS.copy()
    np.add.at(size_counts, (np.minimum(couplings, 1), KIND_SIZES[kinds]), 1)
    has_genes = [group.gene_curves.coupled for group in draws.posterior.groups]
    for own, coupled in zip(draws.couplings, has_genes, strict=True):
        np.add.at(coupling_counts, own[row, coupled], 1)
    return Chosen(kinds, couplings, has_genes[which], size_counts, coupling_counts, draws.gains[which][row])


def draw_noise(draws: Draws, rows: Rows) -> None:
    """In turn, the points given the noise, and the noise given the points."""
    posterior, generators = draws.posterior, [draws.generators[row] for row in rows]
    noise, exact, drawn = posterior.noise, posterior.points.exact, draws.predicted[rows]
    tables = draws.table_at(draws.x[rows], rows)[0]
    for _ in range(_NOISE_TURNS if noise.is_drawn else 1):
        if noise.is_drawn:
            residuals = np.empty_like(drawn)
            for k, (row, generator) in enumerate(zip(rows, generators, strict=True)):
                linear, target = linearised(draws, row)
                rest = target - linear.prior_draw(generator)
                residuals[k] = linear.solve(rest + generator.normal(size=len(target)))[1] - rest
            draws.decorrelate(residuals, rows, power=0.5)
            usable = exact & np.isfinite(residuals)
            drawn = np.where(
                usable, draws.means[rows] + draws.errors[rows] * residuals, draws.predicted[rows]
            )
            tables = noise.draw_parameters(tables, drawn, generators, _NOISE_STEPS)
        draws.tables[rows] = tables
        draws.means[rows], draws.errors[rows] = noise.means(tables, drawn, generators)


def log_evidence(draws: Draws, row: int) -> float:
    """Of the data, given a member's kinds and noise, in the model linearised about it."""
    (linear, target), points = linearised(draws, row), draws.posterior.points
    found = linear.log_evidence(target) - np.log(draws.errors[row, points.exact]).sum()
    correlation = draws.correlation[row]
    for count, size in (places.shape for places in points.all_clusters):
        found -= count / 2 * np.log((1 - correlation) ** (size - 1) * (1 + (size - 1) * correlation))
    return float(found) if np.isfinite(found) else -np.inf


def draw_correlation(draws: Draws, rows: Rows) -> None:
    """How strongly the errors of outputs from one sample go together."""
    for row in rows if draws.posterior.points.all_clusters else ():
        scores = draws.generators[row].gumbel(size=len(CORRELATIONS))
        for k, correlation in enumerate(CORRELATIONS):
            draws.correlation[row] = correlation
            scores[k] += log_evidence(draws, row)
        draws.correlation[row] = CORRELATIONS[scores.argmax()]
