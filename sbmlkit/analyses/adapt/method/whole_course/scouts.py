"""A few members that go first: they find where the posterior lies, and the others start beside them."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri

from sbmlkit.analyses.adapt.method.whole_course.descent import descend
from sbmlkit.analyses.adapt.method.whole_course.draws import Draws, Rows
from sbmlkit.analyses.adapt.method.whole_course.posterior import Group, Posterior
from sbmlkit.analyses.adapt.method.whole_course.simulation import EngineSearch, KernelSearch, Search
from sbmlkit.analyses.adapt.method.whole_course.updates import (
    draw_correlation,
    draw_kinds,
    draw_noise,
    log_evidence,
)
from sbmlkit.analyses.adapt.method.whole_course.walls import runnable_ends
from sbmlkit.errors import InputError, RunError
from sbmlkit.estimation.space import typical_sizes
from sbmlkit.runs.runner import Arrays

BY_ENGINE = 0.0  # in place of the kernels' tolerance
_ROUNDS, _WAVES = 6, 3
_LOOSENESS, _FIRST_STEPS, _STEPS = 4.0, 40, 10
_TOLERANCE_PER_ERROR, _USUAL_TOLERANCE = 0.15, 1e-6  # the kernels' share, and the engine's that it goes with
_FINEST, _ROUGHEST = 1e-7, 0.02  # of the kernels' tolerances
_ALLOWED_DIFFERENCE = 0.1  # between the kernels and the engine, in standard errors
_SAME_MODEL = 0.05  # the relative difference beyond which a script does not describe the model
_NO_STEADY_FIT = (
    "The model fits the data only with parameters at which it cannot be simulated, as where its steady "
    "state is unstable. Narrow the bounds to where it runs, or check the pre-equilibration."
)
_POORER = 8.0  # in log evidence; one more is allowed for each drifting parameter, whose kind is a draw
_RARE = 1e-4  # the chance that a true draw counts as not fitting


def searches_of(posterior: Posterior, kernel_tolerance: float, tolerance: float) -> list[Search]:
    if kernel_tolerance == BY_ENGINE:
        return [EngineSearch(group.readings, group.prior, 10 * tolerance) for group in posterior.groups]
    return [KernelSearch(group.readings, kernel_tolerance) for group in posterior.groups]


def scout(
    posterior: Posterior, generators: Sequence[np.random.Generator], tolerance: float, drifts: bool
) -> Arrays:
    """The scouts that fit, the largest chi-square that counts as fitting, and the kernels' tolerance."""
    points, noise = posterior.points, posterior.noise
    table = noise.first_guess(posterior.table, generators[0]) if len(noise.columns) else posterior.table
    means, errors = noise.means(table[None], points.typical[None])
    kernel_tolerance = _kernel_tolerance(posterior, errors[0], tolerance)
    exact = searches_of(posterior, BY_ENGINE, tolerance)
    draws = Draws(posterior, searches_of(posterior, kernel_tolerance, tolerance), generators, drifts)
    draws.tables[:], draws.means[:], draws.errors[:] = table, means, errors
    centres = draws.centre.copy()
    rows = _first_fits(draws)
    runnable = _cut_at_walls(draws, rows, exact)
    draws.centre = centres
    rows = rows[np.isfinite(descend(draws, rows, _LOOSENESS, _STEPS))]
    for turn in range(_ROUNDS):
        while turn in (0, _ROUNDS - 1) and _difference(draws, rows, exact) > _ALLOWED_DIFFERENCE:
            kernel_tolerance = kernel_tolerance / 10 if kernel_tolerance > 10 * _FINEST else BY_ENGINE
            draws.searches = searches_of(posterior, kernel_tolerance, tolerance)
            draws.predicted[rows] = draws.predict(draws.x[rows], rows)
        draws.in_logs = turn < _ROUNDS // 2
        draw_correlation(draws, rows)
        draw_noise(draws, rows)
        draw_kinds(draws, rows)
        descend(draws, rows, _LOOSENESS, _STEPS)
    rows, ceiling = _fitting(draws, rows, exact)
    found = {"ceiling": np.array(ceiling), "runnable": runnable, "tolerance": np.array(kernel_tolerance)}
    return draws.state(rows) | found


def _kernel_tolerance(posterior: Posterior, errors: np.ndarray, tolerance: float) -> float:
    """A share of the more precise points' relative error, or `BY_ENGINE` if the kernels cannot serve."""
    if not all(_has_script(group, errors[group.points]) for group in posterior.groups):
        return BY_ENGINE
    points = posterior.points
    with np.errstate(divide="ignore"):
        relative = errors * np.where(points.log_factor > 0, points.log_factor, 1 / np.abs(points.typical))
    finest = min(np.quantile(relative[~points.is_limit].clip(max=1), 0.1), 0.1)
    return float(np.clip(_TOLERANCE_PER_ERROR * finest * tolerance / _USUAL_TOLERANCE, _FINEST, _ROUGHEST))


def _cut_at_walls(draws: Draws, rows: Rows, engine: Sequence[Search]) -> np.ndarray:
    """End the baseline's prior where the model stops running, and move the scouts well inside it."""
    runnable = runnable_ends(draws, rows, engine)
    if len(walled := np.flatnonzero(np.isfinite(runnable).any(axis=0))):
        values = draws.baseline(draws.x[:, : runnable.shape[1]])[0]
        draws.baseline = draws.baseline.within(runnable)
        draws.x[:, walled] = [draws.baseline.coordinates_of(own, most=1.0)[walled] for own in values]
        draws.begin(rows)
    return runnable


def _fitting(draws: Draws, rows: Rows, engine: Sequence[Search]) -> tuple[Rows, float]:
    """The scouts that fit, and the largest chi-square that counts as fitting."""
    chi2 = draws.chi2(draws.predict(draws.x[rows], rows, engine), rows)
    known, count = chi2[np.isfinite(chi2)], (~draws.posterior.points.is_limit).sum()
    if not len(known):
        raise RunError(_NO_STEADY_FIT)
    ceiling = chdtri(count, _RARE) * max(np.quantile(known, 0.25) / count, 1.0)
    # A scout can settle in a far poorer optimum, where wild drift fits as well as a simple explanation does.
    rows = rows[chi2 <= ceiling]
    evidence = np.array([log_evidence(draws, row) for row in rows])
    least = evidence.max() - _POORER - sum(group.shape[0] for group in draws.posterior.groups)
    return rows[evidence >= least], ceiling


def _first_fits(draws: Draws) -> Rows:
    """Half start from the nominal values and half from random ones, and each is drawn toward its start.

    Return those that found a fit, the best first.
    """
    posterior, size, count = draws.posterior, len(draws.posterior.columns), len(draws.posterior.points)
    nominal = posterior.baseline.coordinates_of(posterior.table[posterior.columns])

    def fit(rows: Rows, baselines: np.ndarray) -> np.ndarray:
        draws.x[rows], draws.x[rows, :size] = 0, baselines
        draws.centre[rows] = draws.x[rows]
        draws.begin(rows)
        return descend(draws, rows, _LOOSENESS, _FIRST_STEPS)

    costs = fit(draws.all, np.where(draws.all[:, None] % 2, draws.centre[:, :size], nominal))
    # With the drawn errors added, a good fit costs at most twice the number of points, with this SD.
    spread = np.sqrt(8 * count)
    for _ in range(_WAVES):
        if costs.min() > 2 * count + 3 * spread:
            rows = np.argsort(costs)[len(costs) // 4 :]
            costs[rows] = fit(rows, np.array([draws.generators[row].normal(size=size) for row in rows]))
    if np.isinf(costs.min()):
        undefined = posterior.points.names[~np.isfinite(draws.predict(draws.x[:1] * 0, draws.all[:1])[0])]
        what = (
            f"{undefined[0]} is not a finite number"
            if 0 < len(undefined) < count
            else "the model cannot be run"
        )
        raise RunError(
            f"At the nominal values and at every random start, {what} over the whole course. Check it with "
            "`sbmlkit simulate`, and give nominal values at which it runs."
        )
    if len(rows := np.flatnonzero(costs > 1.5 * costs.min() + 4 * spread)):
        costs[rows] = fit(rows, draws.x[costs.argmin(), :size].copy())
    return np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]


def _has_script(group: Group, errors: np.ndarray) -> bool:
    """Do the kernels give the engine's points, and its derivatives along a random direction?"""
    readings, random = group.readings, np.random.default_rng(0)
    if group.study.stepper.name != "compiled":
        return False
    try:
        kernel, engine = KernelSearch(readings, 1e-4), EngineSearch(readings, group.prior, 1e-6)
    except InputError:  # too dense for the kernels' factorisation
        return False
    table, parameters = readings.table[None], list(group.study.problem.parameters.values())
    ramps = np.linspace(0, 1, group.shape[1]) * random.normal(size=(group.shape[0], 1))
    baselines = table[:, readings.by[group.baselines]]
    levels, seeds = group.prior.levels(baselines, 0.01 * ramps[None])[0], np.zeros((*table.shape, 1))
    sizes = typical_sizes([parameters[column] for column in readings.by], table[0, readings.by])
    seeds[0, readings.by, 0] = along = sizes * random.normal(size=len(sizes))
    # The first knot is the baseline, so the two move together.
    first = along[group.baselines] / np.where(group.prior.signed, 1.0, baselines[0])
    of_levels = first[:, None] + ramps * group.prior.units[:, None]
    by_table, by_levels = next(kernel.jacobians(table, levels))
    own = np.array([kernel(table, levels)[0], along @ by_table + np.tensordot(of_levels, by_levels)])
    true = np.array(
        [engine(table, levels)[0], engine.along(table, levels, seeds, of_levels[..., None])[0, 0]]
    )
    known, peaks = np.isfinite(true[0]), np.zeros(len(readings.formulas))
    np.maximum.at(peaks, readings.formula_of_row[known], (np.abs(true).sum(axis=0) + errors)[known])
    return bool((np.abs(own - true) <= _SAME_MODEL * peaks[readings.formula_of_row])[:, known].all())


def _difference(draws: Draws, rows: Rows, exact: Sequence[Search]) -> float:
    """The largest difference between the search and the engine, in standard errors, for a typical member."""
    if isinstance(draws.searches[0], EngineSearch):
        return 0.0
    differences = (draws.predict(draws.x[rows], rows, exact) - draws.predicted[rows]) / draws.errors[rows]
    draws.decorrelate(differences, rows)
    largest = np.abs(differences[:, draws.posterior.points.exact]).max(axis=1, initial=0)
    return float(np.median(largest[~np.isnan(largest)])) if not np.isnan(largest).all() else np.inf
