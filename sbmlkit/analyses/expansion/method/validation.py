"""Predictions of a finished expansion, and their score on the perturbation data that no fit saw."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method import scoring
from sbmlkit.analyses.expansion.method.core import Core, with_bypasses
from sbmlkit.analyses.expansion.method.data import LogData
from sbmlkit.analyses.expansion.method.folds import is_regulated
from sbmlkit.analyses.expansion.method.prediction import Networks
from sbmlkit.analyses.expansion.method.remainder import carried_over, remainder_table
from sbmlkit.analyses.expansion.method.setup import ExpansionSetup
from sbmlkit.errors import Faults, did_you_mean, require
from sbmlkit.runs.runner import Arrays, member_generator

MODEL = "model"
REWIRED = "rewired_prior"
_GENE_DRAWS = 2  # a stream of random numbers


def check_perturbations(measured: pd.DataFrame, core: Core, sites: pd.Series, last: float) -> None:
    """Refuse conditions that the core lacks, times after the sites' `last`, and unknown `sites` alone."""
    conditions = core.conditions[1:]
    faults = Faults(
        f"The perturbations have the condition {name!r}, which the core does not predict "
        f"({', '.join(conditions) or 'it predicts none'}).{did_you_mean(name, conditions)}"
        for name in measured["condition"].unique()
        if name not in conditions
    )
    if not measured["time"].between(0, last).all():
        faults.append(f"The perturbations' times must lie within those of the sites, 0 to {last:g}.")
    faults.raise_any()
    known = measured["site"].isin(sites) & ~measured["site"].isin(core.inputs["site"])
    require(
        known.any(), "No site of the perturbations is among the measured sites. Use the same ids in both."
    )


def usable_perturbations(measured: pd.DataFrame, setup: ExpansionSetup) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows that can be scored, with their direction, and notes on the others."""
    node = pd.Index(setup.nodes["site"]).get_indexer(measured["site"])
    known = node >= setup.nodes["is_core"].sum()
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


def prediction_tables(
    setup: ExpansionSetup, core: Core, runs: list[Arrays], measured: pd.DataFrame | None, seed: int
) -> dict[str, pd.DataFrame]:
    """Return the `predictions` of the first run, and the scores of all runs on what was `measured`."""
    if len(core.conditions) < 2 or not len(runs[0]["model"]):
        return {}
    data, names = setup.data, setup.nodes["site"].to_numpy()
    of_core = cache(lambda condition: core.curves(condition, data.grid.nodes))

    def cores(conditions: Sequence[str]) -> dict[str, np.ndarray]:
        conditions = [core.conditions[0], *conditions]
        curves = np.stack([of_core(name) for name in conditions])
        return dict(
            zip(conditions, with_bypasses(curves) if len(setup.conditions) > 1 else curves, strict=True)
        )

    def predicted(run: Arrays, conditions: Sequence[str], times: np.ndarray) -> dict[str, pd.DataFrame]:
        paper = not isinstance(data, LogData)
        networks = Networks(run["model"], run["fits"], run["weights"], names, data.grid, seed, paper)
        tables, added = {}, None
        if isinstance(data, LogData) and data.points.is_ratio.any():
            fitted = cores(setup.conditions[1:])
            tables["remainders"] = remainder_table(data, setup.conditions, networks, fitted)
            added = carried_over(tables["remainders"], networks, fitted, cores(conditions), times)
        table = networks.predict(cores(conditions), times, remainders=added)
        table["flat"] = data.flat[pd.Index(names).get_indexer(table["site"])]
        if not paper:
            table["in_model"] = table["model_log2_ratio"].notna()
            table.loc[table["flat"], ["share_down", "share_up"]] = 0.0  # their fits follow only noise
        return tables | {"predictions": table}

    times = np.append(0.0, data.grid.times)
    scored_times = np.empty(0) if measured is None else np.unique(measured["time"])
    tables = predicted(runs[0], core.conditions[1:], np.union1d(times, scored_times))
    own = tables["predictions"]
    tables["predictions"] = own[own["time"].isin(times)].reset_index(drop=True)
    if measured is None:
        return tables
    by_run: dict[str, pd.DataFrame | None] = {MODEL: own}
    for index, run in enumerate(runs[1:], start=1):
        by_run[f"{REWIRED}_{index}"] = (
            predicted(run, measured["condition"].unique(), scored_times)["predictions"]
            if len(run["fits"])
            else None
        )
    return tables | _scores(measured, setup, runs[0], by_run, seed)


def _scores(
    measured: pd.DataFrame,
    setup: ExpansionSetup,
    grown: Arrays,
    predicted: Mapping[str, pd.DataFrame | None],
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Return `effects` (each measurement beside its predictions), `validation` and `accuracy_by_layer`."""
    data, node, point = setup.data, measured["node"].to_numpy(), ["site", "condition", "time"]
    layer = pd.Series(grown["layer"], index=grown["model"]["site"])
    own = [
        np.interp(time, np.append(0, setup.times[folds > 0]), np.append(1, folds[folds > 0]))
        for time, folds in zip(measured["time"], setup.folds[node], strict=True)
    ]
    effects = measured.drop(columns="node").assign(
        gene=setup.nodes["gene"].to_numpy()[node], layer=layer.reindex(node).to_numpy(float), own_fold=own
    )
    for name, table in predicted.items():
        effects[name] = np.nan if table is None else effects[point].merge(table, "left")["log2_ratio"]
    effects, predictors = scoring.with_baselines(effects), [*predicted, *scoring.BASELINES]
    sized, unseen = [], ~effects["condition"].isin(setup.conditions)
    if isinstance(data, LogData):
        copies = {
            scoring.COPY + name: np.log2(effects[["site", "time"]].merge(rows, "left")["ratio"])
            for name, rows in effects.loc[~unseen, [*point, "ratio"]].groupby("condition")
        }
        effects = effects.assign(fitted=~unseen, **copies, **{scoring.NO_EFFECT: 0.0})
        predictors += [*copies, scoring.NO_EFFECT]
        sized = [name for name in predictors if name != scoring.ALWAYS_DOWN]
    rng = member_generator(seed, 0, _GENE_DRAWS)
    # All three sets are fixed by the time courses alone, before any fit.
    sets = {"regulated": is_regulated(effects["own_fold"]), "responding": ~data.flat[node], "all": node >= 0}
    scores = []
    for name, chosen in sets.items():
        table = scoring.score(effects[chosen & unseen], predictors, rng).assign(sites=name)
        if sized and len(table):
            table = table.merge(scoring.rms_errors(effects[chosen & unseen], sized), "left")
        scores.append(table)
    validation = pd.concat(scores, ignore_index=True)
    return {
        "effects": effects,
        "validation": validation[["sites", *validation.columns.drop("sites")]],
        "accuracy_by_layer": scoring.accuracy_by_layer(effects[unseen], predictors),
    }
