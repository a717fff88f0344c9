"""Sobol indices over the priors or bounds, by SciPy's estimator on Saltelli's design."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from sbmlkit.errors import require
from sbmlkit.estimation.batches import Spool
from sbmlkit.estimation.contrasts import TIE
from sbmlkit.estimation.ensemble import Ensemble, Members
from sbmlkit.estimation.space import Space
from sbmlkit.estimation.stacking import stacked
from sbmlkit.estimation.stated_priors import with_stated_priors

COLUMNS = ["output", "parameter", "condition", "time", "first", "total", "error", "ranked"]
MOST_SIMULATIONS = 5_000_000
_USUAL_SIMULATIONS, _LEAST_SAMPLES, _MOST_USUAL_SAMPLES = 50_000, 256, 8192
_PARTS = 4  # of the sample, whose indices give the error
# The relative error of a sample's variance is about the root of its kurtosis over its size.
_HEAVY_KURTOSIS, _LEAST_EFFECTIVE_SAMPLES = 20.0, 50


def sample_size(asked: int | None, parameters: int) -> int:
    if asked is None:
        fitting = 2 ** int(np.log2(max(_USUAL_SIMULATIONS / (parameters + 2), 1)))
        return int(np.clip(fitting, _LEAST_SAMPLES, _MOST_USUAL_SAMPLES))
    require(
        asked >= 16 and asked & (asked - 1) == 0, f"samples must be a power of 2, from 16 on; got {asked}."
    )
    require(
        asked * (parameters + 2) <= MOST_SIMULATIONS,
        f"{asked:,} samples would take more than the limit of {MOST_SIMULATIONS:,} simulations.",
    )
    return asked


def draw(ensemble: Ensemble, by: Sequence[str], count: int, seed: int) -> Ensemble:
    """The samples A and B, then A with each parameter in turn from B. The rest is as in the median member."""
    from scipy.stats import qmc

    problem = ensemble.problem
    stated = {row.id: row for row in with_stated_priors(problem)}
    space = Space([stated[name] for name in by])
    a, b = np.split(qmc.Sobol(2 * len(by), rng=seed).random(count), 2, axis=1)
    a, b = (space.to_linear(space.starts_at(quantiles)) for quantiles in (a, b))
    points = np.concatenate([a, b, *(np.where(np.arange(len(by)) == k, b, a) for k in range(len(by)))])
    column = {name: position for position, name in enumerate(problem.parameters)}

    @cache
    def around(members: Members) -> Members:
        table = np.tile(np.median(members.parameters, axis=0), (len(points), 1))
        table[:, [column[name] for name in by]] = points
        if (drift := members.drift) is None:
            return Members(table, np.arange(len(table)))
        baselines = [column[name] for name in drift.baselines.values()]
        old, new = members.parameters[:, None, baselines], table[:, None, baselines].astype(np.float32)
        with np.errstate(all="ignore"):
            change = np.median(np.where(drift.is_signed, drift.values - old, drift.values / old), axis=0)
        values = new * np.where(drift.is_signed, 1, change).astype(np.float32)
        values += np.where(drift.is_signed, change, 0)
        return Members(table, np.arange(len(table)), replace(drift, values=values))

    return Ensemble(problem, {name: around(members) for name, members in ensemble.conditions.items()})


def indices(
    spool: Spool,
    outputs: Mapping[str, Sequence[str]],
    times: Mapping[str, np.ndarray],
    by: Sequence[str],
    count: int,
) -> pd.DataFrame:
    """A sample is left out of an output's indices at a time if any of its simulations has no value there."""
    blocks = []
    for condition, names in outputs.items():
        for position, name in enumerate(names):
            values = spool.read((condition,), position).astype(float).reshape(-1, len(by) + 2, count)
            usable = np.isfinite(values).all(axis=1)
            for time in np.flatnonzero(~usable.all(axis=1) & usable.any(axis=1)):
                # SciPy takes only a power of 2, so the others stand in for them.
                values[time] = values[time][:, np.resize(np.flatnonzero(usable[time]), count)]
            ranked = _rank_heavy_tails(values)
            found = _estimate(values)
            parts = np.array([_estimate(part) for part in np.split(values, _PARTS, axis=2)])
            error = parts.std(axis=0, ddof=1).max(axis=0) / np.sqrt(_PARTS)
            columns = np.where(usable.any(axis=1)[:, None], np.array([*found, error]), np.nan)
            for k, parameter in enumerate(by):
                labels = {
                    "output": name,
                    "parameter": parameter,
                    "condition": condition,
                    "time": times[condition],
                    "ranked": ranked,
                }
                blocks.append(labels | dict(zip(("first", "total", "error"), columns[:, :, k], strict=True)))
    return stacked(blocks, COLUMNS)


def _rank_heavy_tails(values: np.ndarray) -> np.ndarray:
    """Put ranks in place of the values at the times when a few samples make the variance, and say when.

    Their indices would be noise, and could be far above 1.
    """
    from scipy.stats import rankdata

    with np.errstate(all="ignore"):
        squares = (values - values.mean(axis=(1, 2), keepdims=True)) ** 2
        kurtosis = ((squares / squares.mean(axis=(1, 2), keepdims=True)) ** 2).mean(axis=(1, 2))
    heavy = _varies(values) & (kurtosis > max(_HEAVY_KURTOSIS, values.shape[2] / _LEAST_EFFECTIVE_SAMPLES))
    for time in np.flatnonzero(heavy):
        values[time] = rankdata(values[time]).reshape(values.shape[1:])
    return heavy


def _varies(values: np.ndarray) -> np.ndarray:
    """By time. An output that only the integrator's error moves depends on nothing."""
    with np.errstate(all="ignore"):
        return np.ptp(values, axis=(1, 2)) > TIE * np.abs(values).max(axis=(1, 2))


def _estimate(values: np.ndarray) -> np.ndarray:
    """First and total indices by time and parameter, from values by time, part of the design and sample."""
    from scipy.stats import sobol_indices

    times, parts, count = values.shape
    values = np.where(_varies(values)[:, None, None], values, 0.0)
    # SciPy fails on one output with one parameter, so it gets the first time twice.
    twice = np.concatenate([values, values[:1]])
    design = {"f_A": twice[:, 0], "f_B": twice[:, 1], "f_AB": twice[:, 2:].transpose(1, 0, 2)}
    found = sobol_indices(func=design, n=count)
    return np.reshape([found.first_order, found.total_order], (2, -1, parts - 2))[:, :times]
