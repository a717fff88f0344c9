"""The arrays of a finished expansion as labelled tables."""

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.core import Core
from sbmlkit.analyses.expansion.method.growth import PHASES
from sbmlkit.analyses.expansion.method.motifs import MAX_CONSTANTS, NAMES, SIZES
from sbmlkit.analyses.expansion.method.pairs import DATA_DRIVEN, pair_keys
from sbmlkit.analyses.expansion.method.parents import credible_parents
from sbmlkit.analyses.expansion.method.setup import Setup
from sbmlkit.runs.runner import Arrays

CONSTANTS = [f"k{j + 1}" for j in range(MAX_CONSTANTS)]


def expansion_tables(setup: Setup, grown: Arrays) -> dict[str, pd.DataFrame]:
    """Return `sites, parents, flat_sites, unexplained_sites, time_courses` and `genes`."""
    study, nodes, model = setup.study, setup.nodes, grown["model"]
    responding = ~study.flat[grown["fits"]["site"]] | np.isin(grown["fits"]["site"], model["site"])
    parents = _describe(grown["fits"], nodes, grown["pairs"])
    parents.insert(5, "weight", grown["weights"])
    parents = parents[responding].sort_values(["site", "weight"], ascending=[True, False], ignore_index=True)

    sites = _describe(model, nodes, grown["pairs"])
    sites.insert(1, "layer", grown["layer"])
    likely = credible_parents(parents).groupby("site")["parent"].size()
    sites = sites.assign(
        limit=study.threshold[model["site"]],
        phase=np.take(PHASES, grown["phase"]),
        confidence_level=np.where(grown["level"] == DATA_DRIVEN, np.nan, grown["level"]),
        flat=study.flat[model["site"]],
        likely_parents=likely[sites["site"]].to_numpy(),
    )
    outside = ~study.is_core & ~nodes.index.isin(model["site"])
    labels = nodes[["site", "gene"]]
    reason = np.where(
        grown["tried"],
        "no parent and motif that were tried pass",
        "the prior gives it no parent in the model",
    )
    unexplained = [labels.assign(reason=reason)[outside & ~study.flat], setup.excluded]
    return {
        "sites": sites,
        "parents": parents.drop(columns="gene"),
        "flat_sites": labels.assign(cost=study.flat_cost, limit=study.threshold)[study.flat].reset_index(
            drop=True
        ),
        "unexplained_sites": pd.concat(unexplained, ignore_index=True),
        "time_courses": _time_courses(setup, grown),
        "genes": sites.drop_duplicates("gene")[["gene", "layer"]].reset_index(drop=True),
    }


def core_tables(core: Core, times: np.ndarray) -> dict[str, pd.DataFrame]:
    """Return the core's inputs, its PEtab conditions, and its curves at `times` in the layout of `inputs`."""
    points = core.inputs[["site", "gene"]].merge(pd.DataFrame({"time": times}), how="cross")
    curves = [
        points.assign(condition=name, value=core.curves(name, times).ravel()) for name in core.conditions
    ]
    return {
        "core_inputs": core.inputs,
        "core_conditions": core.starts,
        "core_curves": pd.concat(curves, ignore_index=True),
    }


def prior_counts(setup: Setup, runs: list[Arrays]) -> pd.DataFrame:
    """Return how many responding sites the true prior and each rewired one explain."""
    counts = [
        int(((run["level"] != DATA_DRIVEN) & ~setup.study.flat[run["model"]["site"]]).sum()) for run in runs
    ]
    names = ["true", *(f"rewired_{index}" for index in range(1, len(runs)))]
    return pd.DataFrame({"prior": names, "pairs": [len(run["pairs"]) for run in runs], "explained": counts})


def _describe(fits: np.ndarray, nodes: pd.DataFrame, pairs: np.ndarray) -> pd.DataFrame:
    """`confidence` is the prior's in the edge from `input1`, and empty if the prior has no such edge."""
    names = np.append(nodes["site"].to_numpy(), "")
    confidence = pd.Series(pairs["confidence"], index=pair_keys(pairs["parent"], pairs["site"]))
    constants = np.where(np.arange(MAX_CONSTANTS) < SIZES[fits["motif"], None], fits["k"], np.nan)
    return pd.DataFrame(
        {
            "site": pd.array(names[fits["site"]], dtype=str),
            "motif": np.take(NAMES, fits["motif"]),
            "input1": pd.array(names[fits["input1"]], dtype=str),
            "input2": pd.array(names[fits["input2"]], dtype=str),
            "cost": fits["cost"],
            "gene": nodes["gene"].to_numpy()[fits["site"]],
            "confidence": confidence.reindex(pair_keys(fits["input1"], fits["site"])).to_numpy(),
            **dict(zip(CONSTANTS, constants.T, strict=True)),
        }
    )


def _time_courses(setup: Setup, grown: Arrays) -> pd.DataFrame:
    """Each point that was fitted, with its error as used, and the model's fold change if it has the site."""
    study = setup.study
    folds = np.full(study.mean.shape, np.nan)
    folds[grown["model"]["site"]] = grown["values"][:, 1:] / grown["values"][:, :1]
    node, column = np.nonzero(study.weight)
    return pd.DataFrame(
        {
            "site": setup.nodes["site"].to_numpy()[node],
            "time": study.grid.times[column],
            "mean": study.mean[node, column],
            "error": 1 / study.weight[node, column],
            "fit": folds[node, column],
        }
    )
