"""Which parameters must drift? The fewest that explain the measured means, by forward selection.

An ensemble cannot answer this: its penalty spreads every change over all parameters that can carry it.
Here the whole course is fitted at once, baseline included, with drift allowed in a few parameters only.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.runner import Arrays
from sbmlkit.estimation.solver import least_squares_terms, minimize_batch
from sbmlkit.estimation.space import typical_sizes
from sbmlkit.methods.adapt.baseline import Baseline
from sbmlkit.methods.adapt.study import Study, make_grid

FALSE_ALARM_RATE = 0.01  # of naming any parameter when none drifts
EQUIVALENT = 6.0  # a chi-square difference that leaves two explanations open (likelihood ratio 20)
_MOST_KNOTS, _SEGMENTS, _MOST_SELECTED = 8, 40, 12
_REFITTED = 4  # of the candidates that a linear estimate ranks first
_SEARCHED_WELL = 2  # sets up to this size have few rivals, so being needed within the set is enough
_DRIFT_SD = 3.0  # natural logarithms; it only keeps undetermined drift finite
_ACCURACY = Accuracy(1e-5, sensitivity_factor=300, max_steps=3000, end_only=True)

Chosen = tuple[int, ...]


@dataclass(frozen=True)
class _Fit:
    chosen: Chosen
    x: np.ndarray
    cost: float


def weigh_evidence(study: Study, baselines: np.ndarray) -> Arrays:
    """Start from some members' baselines. Return, for each drifting parameter:

    gain: the fall in chi-square when it was selected, or if it were added last.
    order: when it was selected.
    needed: does the explanation fail without it?
    substitutes (parameter, parameter): which others explain the data as well in its place?
    """
    model = _SparseDrift(study, baselines[0])
    count, threshold = len(study.drifting), float(chdtri(model.knots, FALSE_ALARM_RATE / len(study.drifting)))
    fresh = [model.point(baseline) for baseline in baselines]
    best = min(model.fit([()] * len(fresh), fresh), key=lambda fit: fit.cost)
    constant_cost, gain = best.cost, np.zeros(count)
    while others := [k for k in range(count) if k not in best.chosen]:
        gain[others] = best.cost - model.linear_costs(best, [(*best.chosen, k) for k in others])
        leading = sorted(others, key=lambda k: -gain[k])[: _REFITTED if best.chosen else 2 * _REFITTED]
        # The constant fit may have bent the baseline, so the first round also starts afresh.
        starts = [best.x] if best.chosen else [best.x, fresh[0]]
        fits = model.fit(
            [(*best.chosen, k) for _ in starts for k in leading], [x for x in starts for _ in leading]
        )
        gain[leading] = best.cost - np.reshape([fit.cost for fit in fits], (len(starts), -1)).min(axis=0)
        gain[others] = np.clip(gain[others], 0, max(gain[leading].max(), 0))
        if gain[leading].max() < threshold or len(best.chosen) == _MOST_SELECTED:
            break
        best = min(fits, key=lambda fit: fit.cost)
    substitutes = np.zeros((count, count), dtype=bool)
    needed = np.zeros(count, dtype=bool)
    if len(best.chosen) > _SEARCHED_WELL:
        # Other sets may do as well, so a parameter counts only if all the others together cannot replace it.
        sets = [tuple(other for other in range(count) if other != k) for k in (-1, *best.chosen)]
        everything, *without_each = model.fit(sets, [best.x] * len(sets))
        needed[list(best.chosen)] = [fit.cost - everything.cost >= threshold for fit in without_each]
    for k in best.chosen:
        rest = tuple(other for other in best.chosen if other != k)
        swaps = [(*rest, other) for other in others]
        nearest = np.argsort(model.linear_costs(best, swaps))
        if len(best.chosen) > _SEARCHED_WELL:
            trials = [swaps[position] for position in nearest[:1] if not needed[k]]
        else:
            trials = [rest, *(swaps[position] for position in nearest[: 2 * _REFITTED])]
        for fit in model.fit(trials, [best.x] * len(trials)) if trials else ():
            if fit.chosen == rest:
                needed[k] = fit.cost - best.cost >= threshold
            elif fit.cost - best.cost < EQUIVALENT:
                substitutes[k, fit.chosen[-1]] = True
    return {
        "gain": gain,
        "order": np.array([best.chosen.index(k) if k in best.chosen else count for k in range(count)]),
        "needed": needed,
        "substitutes": substitutes,
        "costs": np.array([constant_cost, best.cost, threshold]),
        "times": model.grid,
        "baseline": model.baseline_of(best.x[None]),
        "values": np.concatenate(model.simulate(best.x[None], np.zeros((1, len(best.x)), dtype=bool))[2]),
    }


class _SparseDrift:
    """A point holds the baseline, then each parameter's drift at a few knots, linear between them."""

    def __init__(self, study: Study, anchor: np.ndarray) -> None:
        self._study, self._spread = study, Baseline(study, _ACCURACY).spread
        self._anchor = anchor / self._spread
        times = np.unique([study.grid[0], *(time for series in study.series for time in series.times)])
        starts = [period.start for period in study.periods if study.grid[0] < period.start < times[-1]]
        self.grid = make_grid(np.unique([*times, *starts]), _SEGMENTS)
        knots = times[np.unique(np.round(np.linspace(0, len(times) - 1, _MOST_KNOTS + 1)).astype(int))]
        self.knots = len(knots) - 1
        self._basis = np.column_stack([np.interp(self.grid, knots, row) for row in np.eye(len(knots))[1:]])
        self._steps = np.concatenate([np.searchsorted(self.grid, series.times) for series in study.series])
        self._outputs = np.concatenate(
            [np.full(len(series.times), k) for k, series in enumerate(study.series)]
        )
        self._mean = np.concatenate([series.mean for series in study.series])
        self._error = np.concatenate([output.error for output in study.outputs])

    def point(self, baseline: np.ndarray) -> np.ndarray:
        return np.concatenate([baseline / self._spread, np.zeros(len(self._study.drifting) * self.knots)])

    def baseline_of(self, x: np.ndarray) -> np.ndarray:
        return x[:, : len(self._spread)] * self._spread

    def fit(self, choices: Sequence[Chosen], starts: Sequence[np.ndarray]) -> list[_Fit]:
        free, space = np.array([self._free(chosen) for chosen in choices]), self._study.space
        drift = np.full(free.shape[1] - len(space), 4 * _DRIFT_SD)
        lower, upper = (
            np.where(free, np.concatenate([bound / self._spread, sign * drift]), 0)
            for bound, sign in ((space.lower, -1), (space.upper, 1))
        )
        found = minimize_batch(
            lambda x, members: self._terms(x, free[members]), np.array(starts), lower, upper,
            tolerance=1e-3, max_iterations=40, max_step=1.0, damping=1e-5, scale_damping=False,
        )  # fmt: skip
        return [_Fit(*fit) for fit in zip(choices, found.x, found.cost, strict=True)]

    def linear_costs(self, fit: _Fit, choices: Sequence[Chosen]) -> np.ndarray:
        """The least cost of each choice, by the quadratic model at `fit`."""
        _, gradient, hessian = (
            part[0] for part in self._terms(fit.x[None], np.ones((1, len(fit.x)), dtype=bool))
        )
        costs = np.full(len(choices), fit.cost)
        for position, chosen in enumerate(choices if np.isfinite(hessian).all() else ()):
            free = self._free(chosen)
            step = np.where(free, 0, -fit.x)
            step[free] = -np.linalg.solve(hessian[free][:, free], (gradient + hessian @ step)[free])
            costs[position] += step @ (gradient + hessian @ step / 2)
        return costs

    def simulate(self, x: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        """The outputs at the measured points, their slopes by what is `free`, and the variables at each time."""
        study, size, count = self._study, len(self._spread), len(self._study.drifting)
        baseline = self.baseline_of(x)
        table, seeds = study.table_at(baseline)
        # Directions must be of the parameters' own size. Each member's free ones are packed to the front.
        sizes = np.where(study.space.logarithmic, 1.0, typical_sizes(study.space.parameters, baseline))
        packed = np.argsort(~free, axis=1, kind="stable")[:, : free.sum(axis=1).max()]
        members = np.arange(len(x))[:, None]
        directions = (packed[:, None, :] == np.arange(x.shape[1])[:, None]) & free[:, :, None]
        seeds = (seeds * sizes[:, None]) @ directions[:, :size]
        batch = study.begin(table, seeds, Accuracy(1e-6, sensitivity_factor=300), settled_within=1e-5)
        first, first_tangents = batch.values[:, study.columns], batch.tangents[:, study.columns]
        unit = typical_sizes([study.problem.parameters[name] for name in study.drifting.values()], first)
        multiplies = (first > 0) & (study.limits[0] >= 0)
        drift = x[:, size:].reshape(len(x), count, self.knots)
        drift_directions = directions[:, size:].reshape(len(x), count, self.knots, -1) * 1.0
        outputs, slopes = (
            np.empty((len(x), len(self._steps))),
            np.zeros((len(x), len(self._steps), x.shape[1])),
        )
        values = []
        for step, time in enumerate(self.grid):
            if step:
                change = drift @ self._basis[step]
                factor = np.where(multiplies, np.exp(change), 1.0)
                batch.values[:, study.columns] = np.where(multiplies, first * factor, first + unit * change)
                by_drift = np.where(multiplies, first * factor, unit)[:, :, None] * (
                    self._basis[step] @ drift_directions
                )
                batch.tangents[:, study.columns] = first_tangents * factor[:, :, None] + by_drift
                study.advance(batch, table, seeds, self.grid[step - 1], time, _ACCURACY)
            values.append(batch.values.copy())
            if len(rows := np.flatnonzero(self._steps == step)):
                observed, tangents = study.observe.push(batch, table, seeds, time)
                outputs[:, rows] = observed[:, self._outputs[rows]]
                slopes[members[:, :, None], rows[:, None], packed[:, None]] = tangents[:, self._outputs[rows]]
        outputs[~batch.alive] = np.nan
        slopes[:, :, :size] *= (self._spread / sizes)[:, None]
        return outputs, slopes, values

    def _free(self, chosen: Chosen) -> np.ndarray:
        drifts = np.isin(np.arange(len(self._study.drifting)), chosen)
        return np.concatenate([np.ones(len(self._spread), dtype=bool), np.repeat(drifts, self.knots)])

    def _terms(self, x: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, ...]:
        outputs, slopes, _ = self.simulate(x, free)
        cost, gradient, hessian = least_squares_terms(
            (outputs - self._mean) / self._error, slopes / self._error[:, None]
        )
        size = len(self._spread)
        precision = np.concatenate([np.full(size, 0.01), np.full(x.shape[1] - size, _DRIFT_SD**-2)])
        away = x - np.concatenate([self._anchor, np.zeros(x.shape[1] - size)])
        prior, slope, curvature = self._study.space.prior_terms(self.baseline_of(x))
        diagonal = np.einsum("kii->ki", hessian)
        diagonal += 2 * precision
        diagonal[:, :size] += 2 * curvature * self._spread**2
        gradient += 2 * precision * away
        gradient[:, :size] += 2 * slope * self._spread
        least_prior = self._study.space.prior_terms(self.baseline_of(self._anchor[None]))[0].sum()
        return (
            cost + (precision * away**2).sum(axis=1) + 2 * (prior.sum(axis=1) - least_prior),
            gradient,
            hessian,
        )
