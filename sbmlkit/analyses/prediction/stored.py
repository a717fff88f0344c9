"""The members of a prediction as arrays, so that any of them can be exported later."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from sbmlkit.estimation.ensemble import Drift, Ensemble, Members
from sbmlkit.problem.problem import Problem


def to_arrays(ensemble: Ensemble) -> tuple[xr.Dataset, dict[str, Any]]:
    """The arrays, and by condition how to read them. Conditions that share members share arrays."""
    places = {own: place for place, own in enumerate(dict.fromkeys(ensemble.conditions.values()))}
    arrays: dict[str, Any] = {"parameter": list(ensemble.problem.parameters)}
    for own, k in places.items():
        arrays |= {
            f"member_{k}": own.numbers,
            f"parameters_{k}": ((f"member_{k}", "parameter"), own.parameters),
        }
        if drift := own.drift:
            arrays |= {f"knot_{k}": drift.times, f"id_{k}": drift.ids}
            arrays[f"drift_{k}"] = (f"member_{k}", f"knot_{k}", f"id_{k}"), drift.values
    layout = {
        name: {"arrays": places[own], "drift": own.drift and _described(own.drift)}
        for name, own in ensemble.conditions.items()
    }
    return xr.Dataset(arrays), layout


def from_arrays(problem: Problem, data: xr.Dataset, layout: Mapping[str, Any]) -> Ensemble:
    def members(k: int, described: Mapping[str, Any] | None) -> Members:
        drift = None
        if described:
            times, values = data[f"knot_{k}"].to_numpy(), data[f"drift_{k}"].to_numpy()
            drift = Drift(
                described["baselines"], times, values, described["stepwise"], frozenset(described["signed"])
            )
        return Members(data[f"parameters_{k}"].to_numpy(), data[f"member_{k}"].to_numpy(), drift)

    return Ensemble(problem, {name: members(own["arrays"], own["drift"]) for name, own in layout.items()})


def _described(drift: Drift) -> dict[str, Any]:
    return {"baselines": dict(drift.baselines), "stepwise": drift.stepwise, "signed": sorted(drift.signed)}
