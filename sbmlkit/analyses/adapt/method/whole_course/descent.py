"""Damped Gauss-Newton steps for a batch of members, each corrected for the model's curvature."""

import numpy as np

from sbmlkit.analyses.adapt.method.whole_course.draws import Draws, Rows

_FIRST_DAMPING = 0.3  # per squared change in ln p
_MOST_DAMPING = 1e5  # where a kink or the integrator's own error stops progress
_CORRECTIONS, _ENOUGH = 3, 0.8  # the share of the promised gain that needs no further correction
_MEMORY = 0.7
_EASING, _AFTER_FAILURE = 1 / 3, 1.0  # less damping than the latter hardly shortens a step that failed
_GOOD_SHARE, _POOR_SHARE = 0.75, 0.25  # of the predicted gain


def descend(draws: Draws, rows: Rows, looseness: float, most_steps: int) -> np.ndarray:
    """Move these members until a step promises less than `looseness` times the posterior's tolerance.

    Return each one's cost, which is infinite where the model cannot be run.
    """
    tolerance = looseness * draws.posterior.tolerance
    costs, damping = np.full(len(draws.x), np.inf), np.full(len(draws.x), _FIRST_DAMPING)
    costs[rows] = _costs(draws, draws.x[rows], rows, draws.residuals(draws.predicted[rows], rows)[0])
    failures = np.zeros(len(draws.x))  # steps to where the model does not run, the recent ones counting most
    lately = np.full(len(draws.x), np.nan)  # the gains of the last few steps, which end a mere creeping
    # Derivatives that are one small step old serve for the first step.
    stale = np.array([row not in draws.jacobians for row in draws.all])
    inherited, active = ~stale, rows[np.isfinite(costs[rows])]
    for _ in range(most_steps):
        if not len(active):
            break
        if stale[active].any():
            draws.differentiate(active[stale[active]])
        promised, gained, failed = _step(draws, active, costs[active], damping[active])
        failures[active] = failures[active] * _MEMORY + failed
        costs[active] -= gained
        done = ~inherited[active] & (
            np.fmax(promised, gained) * (1 + np.minimum(damping[active], 30)) < tolerance
        )
        lately[active] = np.where(np.isnan(lately[active]), promised, lately[active]) / 2 + gained
        done |= ~inherited[active] & (lately[active] < tolerance)
        stale[active] = (gained > 0) | inherited[active]
        share = gained / promised
        factors = np.select([share > _GOOD_SHARE, share > _POOR_SHARE, gained > 0], [_EASING, 1.0, 2.0], 6.0)
        updated = np.maximum(damping[active] * factors, np.where(gained > 0, 0, _AFTER_FAILURE))
        damping[active] = np.where(inherited[active], damping[active], updated)
        inherited[active] = False
        active = active[~done & (damping[active] < _MOST_DAMPING)]
    draws.converged[rows] = np.isfinite(costs[rows]) & ~np.isin(rows, active)
    draws.blocked[rows] = failures[rows] > 1
    return costs[rows]


def _costs(draws: Draws, x: np.ndarray, rows: Rows, residuals: np.ndarray) -> np.ndarray:
    costs = (residuals**2).sum(axis=1) + ((x - draws.centre[rows]) ** 2).sum(axis=1)
    return np.where(np.isnan(costs), np.inf, costs)


def _step(draws: Draws, rows: Rows, costs: np.ndarray, damping: np.ndarray) -> tuple[np.ndarray, ...]:
    """Step where that lowers the cost. Return the gains promised and made, and who could not be run."""
    residuals, weights = draws.residuals(draws.predicted[rows], rows)
    shrink = (1 + damping[:, None] * draws.reach[rows] ** 2) ** -0.5
    # Damping narrows the prior, and moves its centre toward the member.
    away = (draws.x[rows] - draws.centre[rows]) * shrink**2
    trials, expected = draws.x[rows] - away, np.empty_like(residuals)
    linears, free = [], [draws.free(row) for row in rows]
    for k, row in enumerate(rows):
        linears.append(linear := draws.linearise(row, weights[k], shrink[k]))
        target = draws.effect(row, weights[k], away[k]) - residuals[k]
        step, explained = linear.solve(target)
        trials[k, free[k]] += step * shrink[k, free[k]]
        expected[k] = explained - target
    promised = costs - _costs(draws, trials, rows, expected)
    best, last, going = costs.copy(), np.full(len(rows), np.inf), np.flatnonzero(np.isfinite(promised))
    failed = np.zeros(len(rows), dtype=bool)
    for correction in range(_CORRECTIONS + 1):
        if not len(going):
            break
        predicted = draws.predict(trials[going], rows[going])
        found = draws.residuals(predicted, rows[going])[0]
        reached = _costs(draws, trials[going], rows[going], found)
        better = reached < best[going]
        if not correction:
            failed[going] = np.isinf(reached)
        draws.x[rows[going[better]]] = trials[going[better]]
        draws.predicted[rows[going[better]]] = predicted[better]
        best[going[better]] = reached[better]
        more = (reached < last[going]) & (costs[going] - reached < _ENOUGH * promised[going])
        last[going] = reached
        going = going[more & (correction < _CORRECTIONS)]
        # The same factorisation takes back what the model did beyond its linear part.
        for k, own in zip(going, found[more], strict=False):
            change, explained = linears[k].solve(expected[k] - own)
            trials[k, free[k]] += change * shrink[k, free[k]]
            expected[k] = own + explained
    return promised, costs - best, failed
