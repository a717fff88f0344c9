"""Predictions of a finished expansion, and their score. Perturbation data enter here and nowhere else."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method import scoring
from sbmlkit.analyses.expansion.method.core import Core
from sbmlkit.analyses.expansion.method.prediction import predict
from sbmlkit.analyses.expansion.method.setup import Setup
from sbmlkit.analyses.expansion.method.study import is_regulated
from sbmlkit.errors import Faults, did_you_mean, require
from sbmlkit.runs.runner import Arrays, member_generator

MODEL, REWIRED = "model", "rewired_prior"
# Streams of random numbers.
_NETWORK_DRAWS, _GENE_DRAWS = 1, 2


def usable_perturbations(measured: pd.DataFrame, setup: Setup, core: Core) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows that can be scored, with their direction, and notes on the others."""
    conditions, last = core.conditions[1:], setup.study.grid.times[-1]
    faults = Faults(
        f"The perturbations have the condition {name!r}, which the core does not predict "
        f"({', '.join(conditions) or 'it predicts none'}).{did_you_mean(name, conditions)}"
        for name in measured["condition"].unique()
        if name not in conditions
    )
    if not measured["time"].between(0, last).all():
        faults.append(f"The perturbations' times must lie within those of the sites, 0 to {last:g}.")
    faults.raise_any()
    node = pd.Index(setup.nodes["site"]).get_indexer(measured["site"])
    known = node >= len(core.inputs)
    require(
        known.any(), "No site of the perturbations is among the measured sites. Use the same ids in both."
    )
    notes = (
        [] if known.all() else [f"{(~known).sum():,} perturbation values are of sites that were not fitted."]
    )
    rows = measured[["site", "condition", "time", "mean", "sem"]].assign(node=node)[known]
    unreplicated = rows["sem"].isna().groupby(rows["condition"]).transform("all")
    if unreplicated.any():
        notes.append(
            "Perturbations without replicates were given the typical relative error of the time courses."
        )
    rows = rows.assign(sem=rows["sem"].mask(unreplicated, setup.typical_error * rows["mean"]))
    if single := int(rows["sem"].isna().sum()):
        notes.append(f"{single:,} perturbation values have one replicate and were not scored.")
    rows = rows.dropna(subset="sem").rename(columns={"mean": "ratio"})
    return rows.assign(direction=scoring.directions(rows["ratio"], rows["sem"])).reset_index(drop=True), notes


def _predictions(
    setup: Setup, core: Core, grown: Arrays, conditions: Sequence[str], times: np.ndarray, seed: int
) -> pd.DataFrame:
    """Return the effect of `conditions` on the model's sites and on the flat ones."""
    grid = setup.study.grid
    cores = {
        name: np.ascontiguousarray(core.curves(name, grid.nodes))
        for name in (core.conditions[0], *conditions)
    }
    rng = member_generator(seed, 0, _NETWORK_DRAWS)
    table = predict(grown["model"], grown["fits"], grown["weights"], cores, grid, times, rng)
    node = table["site"].to_numpy()
    return table.assign(site=setup.nodes["site"].to_numpy()[node], flat=setup.study.flat[node])


def prediction_tables(
    setup: Setup, core: Core, runs: list[Arrays], measured: pd.DataFrame | None, seed: int
) -> dict[str, pd.DataFrame]:
    """Return the `predictions` of the first run, and the scores of all runs on what was `measured`."""
    if len(core.conditions) < 2:
        return {}
    times = np.append(0.0, setup.study.grid.times)
    scored_times = np.empty(0) if measured is None else np.unique(measured["time"])
    own = _predictions(setup, core, runs[0], core.conditions[1:], np.union1d(times, scored_times), seed)
    tables = {"predictions": own[own["time"].isin(times)].reset_index(drop=True)}
    if measured is None:
        return tables
    predicted: dict[str, pd.DataFrame | None] = {MODEL: own}
    for index, run in enumerate(runs[1:], start=1):
        predicted[f"{REWIRED}_{index}"] = (
            _predictions(setup, core, run, measured["condition"].unique(), scored_times, seed)
            if len(run["fits"])
            else None
        )
    return tables | _scores(measured, setup, runs[0], predicted, seed)


def _scores(
    measured: pd.DataFrame,
    setup: Setup,
    grown: Arrays,
    predicted: Mapping[str, pd.DataFrame | None],
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Return `effects` (each measurement beside its predictions), `validation` and `accuracy_by_layer`."""
    study, node, point = setup.study, measured["node"].to_numpy(), ["site", "condition", "time"]
    layer = pd.Series(grown["layer"], index=grown["model"]["site"])
    own = [
        np.interp(time, np.append(0, study.grid.times[weight > 0]), np.append(1, mean[weight > 0]))
        for time, mean, weight in zip(measured["time"], study.mean[node], study.weight[node], strict=True)
    ]
    effects = measured.drop(columns="node").assign(
        gene=setup.nodes["gene"].to_numpy()[node], layer=layer.reindex(node).to_numpy(float), own_fold=own
    )
    for name, table in predicted.items():
        effects[name] = np.nan if table is None else effects[point].merge(table, "left")["log2_ratio"]
    effects, predictors = scoring.with_baselines(effects), [*predicted, *scoring.BASELINES]
    rng = member_generator(seed, 0, _GENE_DRAWS)
    # All three sets are fixed by the time courses alone, before any fit.
    sets = {"regulated": is_regulated(effects["own_fold"]), "responding": ~study.flat[node], "all": node >= 0}
    scores = [
        scoring.score(effects[chosen], predictors, rng).assign(sites=name) for name, chosen in sets.items()
    ]
    validation = pd.concat(scores, ignore_index=True)
    return {
        "effects": effects,
        "validation": validation[["sites", *validation.columns.drop("sites")]],
        "accuracy_by_layer": scoring.accuracy_by_layer(effects, predictors),
    }
