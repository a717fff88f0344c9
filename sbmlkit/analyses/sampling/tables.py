"""What is kept of the chains: every draw, and tables that sum them up."""

import numpy as np
import pandas as pd
import xarray as xr

from sbmlkit.analyses.sampling.method.density import ONE_SD, Density
from sbmlkit.analyses.sampling.method.procedure import Sampled
from sbmlkit.estimation.contrasts import band
from sbmlkit.estimation.space import Space
from sbmlkit.reporting.best_fit import parameter_labels
from sbmlkit.runs.runner import member_generator

# No id has a hyphen in it.
LOG_DENSITY, DIVERGING, MODE = "log-density", "is-diverging", "mode-of-chain"
STRONG_CORRELATION = 0.9
_PREDICTIVE_MEMBERS, _NOISY_DRAWS, _NOISE_STREAM = 200, 5, 8
_NEAR_BOUND, _SHARE_AT_BOUND = 0.1, 0.01  # of the posterior's width, and of its draws


def variable_name(parameter: str) -> str:
    return f"{parameter} (parameter)" if parameter in ("chain", "draw") else parameter


def dataset(sampled: Sampled, space: Space, values: np.ndarray) -> xr.Dataset:
    axes = "chain", "draw"
    coordinates = {
        "chain": np.arange(values.shape[0]),
        "draw": np.arange(values.shape[1]),
        LOG_DENSITY: (axes, [chain.log_density for chain in sampled.chains]),
        DIVERGING: (axes, [chain.diverging for chain in sampled.chains]),
        MODE: ("chain", sampled.mode_numbers),
    }
    return xr.Dataset(
        {variable_name(name): (axes, values[:, :, k]) for k, name in enumerate(space.ids)}, coordinates
    )


def posterior_table(sampled: Sampled, density: Density, values: np.ndarray) -> pd.DataFrame:
    """`narrowing` is the posterior's width over the prior's. `at_bound` names a bound that it reaches."""
    space, (low, high) = density.space, density.prior_range
    flat = np.array([row.prior is None or row.prior.family == "uniform" for row in space.parameters])
    labels, parts = parameter_labels(density.objective.problem, space.ids), []
    for number, mode in enumerate(sampled.modes, start=1):
        own = values[mode.chains].reshape(-1, len(space))
        found, (rhat, ess), scaled = band(own.T), sampled.diagnostics(mode.chains), space.to_scale(own)
        first, last = np.quantile(scaled, ONE_SD, axis=0)
        margin = _NEAR_BOUND * (last - first)
        reaches = [
            flat & (np.mean(gap < margin, axis=0) > _SHARE_AT_BOUND)
            for gap in (scaled - space.lower, space.upper - scaled)
        ]
        columns = {
            "id": space.ids,
            **found._asdict(),
            "rhat": rhat,
            "ess": ess,
            "mode": number,
            "name": labels["name"],
            "unit": labels["unit"],
            "scale": [row.scale for row in space.parameters],
            "narrowing": (last - first) / np.where(high > low, high - low, 1),
            "at_bound": np.select([reaches[0] & reaches[1], *reaches], ["both", "lower", "upper"], ""),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def mode_table(sampled: Sampled) -> pd.DataFrame:
    rows = [(number, mode.weight, len(mode.chains)) for number, mode in enumerate(sampled.modes, start=1)]
    return pd.DataFrame(rows, columns=["mode", "weight", "chains"])


def correlation_table(sampled: Sampled, space: Space, values: np.ndarray) -> pd.DataFrame:
    """The pairs that move together in the main mode, on their scales."""
    scaled = space.to_scale(values[sampled.modes[0].chains].reshape(-1, len(space)))
    with np.errstate(all="ignore"):
        matrix = np.atleast_2d(np.corrcoef(scaled.T))
    first, second = np.nonzero(np.triu(np.abs(matrix) >= STRONG_CORRELATION, 1))
    ids = np.array(space.ids, dtype=object)
    table = pd.DataFrame({"a": ids[first], "b": ids[second], "correlation": matrix[first, second]})
    return table.sort_values("correlation", key=np.abs, ascending=False, ignore_index=True)


def weighted_rows(modes: np.ndarray, weights: np.ndarray, draws: int) -> np.ndarray:
    """Rows of the chains laid end to end, as many as possible, in which each mode has its share.

    `modes` has each chain's, numbered from 1.
    """
    rows = [np.flatnonzero(np.repeat(modes, draws) == number) for number in range(1, len(weights) + 1)]
    total = min(len(own) / weight for own, weight in zip(rows, weights, strict=True) if weight > 0)
    counts = np.rint(total * weights).astype(int)
    kept = np.concatenate(
        [own[np.arange(count) * len(own) // max(count, 1)] for own, count in zip(rows, counts, strict=True)]
    )
    return np.sort(kept)


def predictive_table(sampled: Sampled, density: Density, values: np.ndarray, seed: int) -> pd.DataFrame:
    """Each measurement beside the band of the model, and whether it lies in the band with noise."""
    objective = density.objective
    rows = weighted_rows(
        sampled.mode_numbers, np.array([mode.weight for mode in sampled.modes]), values.shape[1]
    )
    chosen = values.reshape(-1, values.shape[2])[rows[:: max(len(rows) // _PREDICTIVE_MEMBERS, 1)]]
    size, likelihood = objective.simulator.batch_size(), objective.likelihood
    found = [
        objective.predict_linear(chosen[k : k + size], derivatives=False) for k in range(0, len(chosen), size)
    ]
    simulation, sigma = (
        np.concatenate([getattr(part, name)[:, likelihood.rows] for part in found])
        for name in ("simulation", "sigma")
    )
    rng, shape = member_generator(seed, _NOISE_STREAM), (_NOISY_DRAWS, *sigma.shape)
    noise = np.where(likelihood.laplace, rng.laplace(size=shape), rng.standard_normal(shape)) * sigma
    _, lower, upper = band((likelihood.transform(simulation)[0] + noise).reshape(-1, shape[2]).T)
    table = likelihood.measurements.iloc[likelihood.rows][["observable", "experiment", "time", "value"]]
    covered = (lower <= likelihood.measured) & (likelihood.measured <= upper)
    table = table.rename(columns={"experiment": "condition"}).assign(
        **band(simulation.T)._asdict(), covered=covered
    )
    return table[~likelihood.censored].reset_index(drop=True)
