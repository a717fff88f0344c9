"""The part of a fitted perturbation's effect on a site that its parents do not carry.

Inhibitors act through more than any core describes. The fit allows for that with a variance of its own, and
each site keeps what is left of its measured effect. A like perturbation should leave a like remainder.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.data import LogData
from sbmlkit.analyses.expansion.method.fitting import LogFitter
from sbmlkit.analyses.expansion.method.noise import LEAST_SITES
from sbmlkit.analyses.expansion.method.prediction import Networks
from sbmlkit.analyses.expansion.method.scoring import NEGLIGIBLE
from sbmlkit.analyses.expansion.method.search import EdgePrior, NetworkSearch

_SDS = (0.0, 0.1, 0.2, 0.3, 0.45, 0.7, 1.0, 1.5)
_PILOT_SITES = 200
# A larger SD must raise the log likelihood by this much for each site, as the pilot's parents are few.
_LEAST_GAIN = 0.03
# A ratio this many errors from its prediction has a remainder of its own, whatever the other sites have.
_OUTLYING = 3.0
_RIDGE = 0.05
# Inputs are compared above this share of their peak in the control.
_FLOOR = 1e-3


def with_remainder(data: LogData, prior: EdgePrior) -> LogData:
    """Return `data` with the SD of the remainders that is likeliest on a sample of the sites."""
    sites = np.flatnonzero(data.response.responds & (data.precision[:, data.points.is_ratio] > 0).any(axis=1))
    if len(sites) < LEAST_SITES:
        return data
    sites = sites[:: -(-len(sites) // _PILOT_SITES)]
    best, highest = data, -np.inf
    for sd in _SDS:
        trial = replace(data, remainder=sd)
        candidates, weights = NetworkSearch(LogFitter(trial), prior, data_driven=True).weighed(sites)
        likelihood = np.bincount(
            candidates["site"], weights.prior * np.exp(-candidates["evidence"] / 2), len(data.mean)
        )
        precision = trial.precision[sites]
        # A site that nothing fits counts as one at four times its limit, so that it cannot decide alone.
        total = np.log(likelihood + np.exp(-2 * data.threshold) + np.finfo(float).tiny)[sites].sum()
        total += np.log(precision[precision > 0]).sum() / 2
        if total < highest + _LEAST_GAIN * len(sites):
            break
        best, highest = trial, total
    return best


def remainder_table(
    data: LogData, conditions: Sequence[str], networks: Networks, cores: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """Return each fitted ratio in log2: as `measured`, as the `network` gives it, and the `remainder`, which
    is their difference less what is likely noise."""
    points = data.points
    node, column = np.nonzero((data.precision > 0) & points.is_ratio)
    table = pd.DataFrame(
        {
            "site": networks.names[node],
            "condition": np.take(conditions, points.columns["condition"].to_numpy()[column]),
            "time": points.columns["time"].to_numpy()[column],
            "measured": data.mean[node, column] / np.log(2),
            "noise": points.variance[node, column] / np.log(2) ** 2,
        }
    )
    effects = networks.predict(cores, np.unique(table["time"])).rename(columns={"log2_ratio": "network"})
    table = table.merge(effects[["site", "condition", "time", "network"]], "left").fillna({"network": 0.0})
    left, noise = table["measured"] - table["network"], table.pop("noise")
    variance = np.maximum((data.remainder / np.log(2)) ** 2, left**2 / _OUTLYING**2 - noise)
    return table.assign(remainder=left * variance / (variance + noise))


def carried_over(
    remainders: pd.DataFrame,
    networks: Networks,
    fitted: Mapping[str, np.ndarray],
    predicted: Mapping[str, np.ndarray],
    times: np.ndarray,
) -> np.ndarray:
    """Return the expected remainders (condition, node, time) in the `predicted` conditions after the control.

    Two conditions are alike as far as they change the core's inputs alike. A remainder shrinks with a weaker
    change, and never grows with a stronger one.
    """
    control, grid = next(iter(fitted.values())), networks.grid
    distinct = np.unique(control, axis=0, return_index=True)[1]
    floor = _FLOOR * control.max(axis=1, keepdims=True)

    def change(curves: np.ndarray, at: np.ndarray) -> np.ndarray:
        return grid.at(np.log((curves + floor) / (control + floor))[distinct], at)

    def size(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.linalg.norm(values, axis=0) + NEGLIGIBLE)

    names, own = [], []
    for name, rows in remainders.groupby("condition"):
        known = (
            rows.pivot(index="site", columns="time", values="remainder").reindex(networks.names).fillna(0.0)
        )
        at = known.columns.to_numpy(float)
        between = np.array([np.interp(times, at, unit) for unit in np.eye(len(at))])
        fading = np.minimum(size(change(fitted[name], times)) / (size(change(fitted[name], at)) @ between), 1)
        names.append(name)
        own.append(known.to_numpy() @ between * fading)
    whole = np.append(0.0, grid.times)
    basis = np.column_stack([change(fitted[name], whole).ravel() for name in names])
    unit, expected = basis / size(basis), []
    for curves in list(predicted.values())[1:]:
        new = change(curves, whole).ravel()
        shares = np.linalg.solve(unit.T @ unit + _RIDGE * np.eye(len(names)), unit.T @ new / size(new))
        shares *= np.minimum(size(new), size(basis)) / size(basis)
        same = np.isclose(basis, new[:, None], atol=NEGLIGIBLE).all(axis=0)
        expected.append(np.tensordot(same / same.sum() if same.any() else shares, own, 1))
    return np.array(expected)
