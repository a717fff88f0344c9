"""Gibbs steps for what optimisation cannot draw: the kinds of drift, the couplings, and the noise.

Each is made in the model linearised about the member, where the baseline and the drift integrate out.
"""

import numpy as np

from sbmlkit.analyses.adapt.method.whole_course.draws import Draws, Rows
from sbmlkit.analyses.adapt.method.whole_course.kernels.sweeps import Chosen, Marginal, sweep
from sbmlkit.analyses.adapt.method.whole_course.linear import Linear
from sbmlkit.analyses.adapt.method.whole_course.priors import COUPLING_COUNTS, KIND_SIZES, SIZE_COUNTS
from sbmlkit.jit.lanes import aligned_zeros

CORRELATIONS = (0.0, 0.7, 0.9, 0.99)  # that the errors of outputs from one sample may have
_NOISE_TURNS, _NOISE_STEPS = 3, 4


def linearised(draws: Draws, rows: Rows) -> list[tuple[Linear, np.ndarray]]:
    """For each member: the linear model, and the data as that model must explain them."""
    residuals, weights = draws.residuals(draws.predicted[rows], rows, drawn=False)
    linears = [draws.linearise(row, own) for row, own in zip(rows, weights, strict=True)]
    return [
        (linear, linear(x) - own) for linear, x, own in zip(linears, draws.x[rows], residuals, strict=True)
    ]


def draw_kinds(draws: Draws, rows: Rows, sweeps: int) -> None:
    """Each condition learns its own shares of the sizes. Those of the couplings are common to all."""
    groups = draws.posterior.groups
    if not draws.drifts:
        return
    choices = [group.prior.choices() for group in groups]
    spare = aligned_zeros(1, 2 * max(own.precisions.size for own in choices))[0]
    residuals, weights = draws.residuals(draws.predicted[rows], rows, drawn=False)
    for row, misfit, own_weights in zip(rows, residuals, weights, strict=True):
        generator, linear, member = draws.generators[row], draws.linearise(row, own_weights), np.array([row])
        couplings = [
            own[row, group.gene_curves.coupled] for own, group in zip(draws.couplings, groups, strict=True)
        ]
        coupling_counts = COUPLING_COUNTS + np.bincount(
            np.concatenate(couplings), minlength=len(COUPLING_COUNTS)
        )
        for which, group in enumerate(groups):
            if which:
                linear.blocks[which - 1].factorise(draws.factors[which - 1][row])
                linear = Linear(linear.blocks)
            kinds, blocks = draws.kinds[which][row], draws.blocks(which, draws.x[member], member)
            marginal = Marginal(
                linear.blocks[which].own, *linear.marginal(which, linear(draws.x[row]) - misfit)
            )
            size_counts = SIZE_COUNTS + np.bincount(KIND_SIZES[kinds], minlength=len(SIZE_COUNTS))
            chosen = Chosen(
                kinds,
                draws.couplings[which][row],
                group.gene_curves.coupled,
                size_counts,
                coupling_counts,
                draws.gains[which][row],
            )
            orders = generator.random((sweeps, len(kinds))).argsort(axis=1)
            sweep(marginal, choices[which], chosen, orders, generator.random((sweeps, len(kinds) + 2)), spare)
            draws.place(which, member, blocks)


def draw_noise(draws: Draws, rows: Rows) -> None:
    """In turn, the points given the noise, and the noise given the points."""
    posterior, generators = draws.posterior, [draws.generators[row] for row in rows]
    noise, exact, drawn = posterior.noise, posterior.points.exact, draws.predicted[rows]
    tables = draws.table_at(draws.x[rows], rows)[0]
    for _ in range(_NOISE_TURNS if noise.is_drawn else 1):
        if noise.is_drawn:
            residuals = np.empty_like(drawn)
            for k, (row, generator) in enumerate(zip(rows, generators, strict=True)):
                [(linear, target)] = linearised(draws, np.array([row]))
                rest = target - linear(generator.normal(size=posterior.size))
                residuals[k] = linear.solve(rest + generator.normal(size=len(target)))[1] - rest
            draws.decorrelate(residuals, rows, power=0.5)
            usable = exact & np.isfinite(residuals)
            drawn = np.where(
                usable, draws.means[rows] + draws.errors[rows] * residuals, draws.predicted[rows]
            )
            tables = noise.draw_parameters(tables, drawn, generators, _NOISE_STEPS)
        draws.tables[rows], (draws.means[rows], draws.errors[rows]) = (
            tables,
            noise.means(tables, drawn, generators),
        )


def log_evidence(draws: Draws, row: int) -> float:
    """Of the data, given a member's kinds and noise, in the model linearised about it."""
    [(linear, target)], points = linearised(draws, np.array([row])), draws.posterior.points
    found, correlation = (
        linear.log_evidence(target) - np.log(draws.errors[row, points.exact]).sum(),
        draws.correlation[row],
    )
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
