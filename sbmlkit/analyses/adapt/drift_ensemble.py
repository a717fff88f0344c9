"""Stored members as the `Members` that `predict`, `sensitivity`, `design` and the exports take."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from sbmlkit.analyses.adapt.method.study import origins
from sbmlkit.estimation.ensemble import Drift, Members
from sbmlkit.problem.problem import Problem
from sbmlkit.runs.runner import member_generator


@dataclass(frozen=True, eq=False)
class RandomWalk:
    """Past the last knot, each parameter wanders as far in one more course as its drift's size says."""

    last: np.ndarray  # member, id
    sizes: np.ndarray
    signed: np.ndarray
    bounds: np.ndarray
    times: np.ndarray  # of the knots
    numbers: np.ndarray  # of the members
    condition: int  # groups go on independently, as they drifted

    def __call__(self, later: np.ndarray, seed: int) -> np.ndarray:
        shares = np.diff(later, prepend=self.times[-1]) / (self.times[-1] - self.times[0])
        shape = len(later), self.last.shape[1]
        steps = np.array(
            [member_generator(seed, self.condition, k).normal(size=shape) for k in self.numbers.tolist()]
        )
        walks = (steps * np.sqrt(shares)[:, None]).cumsum(axis=1) * self.sizes[:, None]
        last = self.last[:, None]
        return np.clip(np.where(self.signed, last + walks, last * np.exp(walks * ~self.signed)), *self.bounds)


def stored_members(
    problem: Problem, data: xr.Dataset, condition: str, ids: Sequence[str], samples: np.ndarray
) -> Members:
    own, source = data.sel(condition=condition), origins(problem, condition)
    baselines = {name: source[name] for name in problem.model.variables if name in ids}
    ids, names = list(baselines), list(problem.parameters)
    # Before 0.3.0 the table was not stored, but each of its values is among those at the start.
    table = own["table"] if "table" in own else own["initial"].load().sel(variable=names)
    rows = [problem.parameters[name] for name in baselines.values()]
    bounds = np.array([[row.lower for row in rows], [row.upper for row in rows]])
    signed = frozenset(name for name, row in zip(ids, rows, strict=True) if row.lower < 0)
    if "knots" in own:
        known = ~np.isnan(times := own["knot_times"].to_numpy())
        values, sizes = (
            own[key].load().sel(drifting=ids).to_numpy()[samples] for key in ("knots", "drift_sizes")
        )
        place = data.indexes["condition"].get_loc(condition)
        walk = RandomWalk(values[:, known][:, -1], sizes, bounds[0] < 0, bounds, times[known], samples, place)
        drift = Drift(baselines, times[known], values[:, known], signed=signed, future=walk)
    else:
        values = np.stack([own["parameters"].sel(parameter=name).to_numpy()[samples] for name in ids], axis=2)
        known = ~np.isnan(values[0, :, 0])
        drift = Drift(
            baselines, own["time"].to_numpy()[known], values[:, known], stepwise=True, signed=signed
        )
    return Members(table.to_numpy()[samples], samples, drift)
