"""The arrays of a finished expansion as labelled tables."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.core import Core
from sbmlkit.analyses.expansion.method.data import LogData
from sbmlkit.analyses.expansion.method.kinetics.log_cost import point_weights
from sbmlkit.analyses.expansion.method.kinetics.motifs import (
    MAX_CONSTANTS,
    NAMES,
    SECOND_SIGNS,
    SIGNS,
    SIZES,
    new_fits,
)
from sbmlkit.analyses.expansion.method.pairs import DATA_DRIVEN, PHASES, pair_keys
from sbmlkit.analyses.expansion.method.paper.data import LinearData
from sbmlkit.analyses.expansion.method.setup import BYPASS, ExpansionSetup
from sbmlkit.runs.runner import Arrays

CREDIBLE_WEIGHT = 0.9
# What a parent is to its site.
SUBSTRATE = "substrate"
INTERACTION = "interaction"
FOLLOWS = "follows"
BYPASSED = "bypass"
CONSTANTS = [f"k{j + 1}" for j in range(MAX_CONSTANTS)]


def expansion_tables(setup: ExpansionSetup, grown: Arrays) -> dict[str, pd.DataFrame]:
    """Return `sites, parents, flat_sites, unexplained_sites, time_courses, genes`, and by default `edges`."""
    data, nodes, model = setup.data, setup.nodes, grown["model"]
    parents = _describe(grown["fits"], nodes, grown["pairs"])
    parents.insert(5, "weight", grown["weights"])
    if isinstance(data, LogData):
        parents = parents.assign(
            stability=grown["stability"], stands_for=grown["stands_for"], **_relations(grown, nodes)
        )
    parents = parents[np.isin(grown["fits"]["site"], model["site"])]
    parents = parents.sort_values(["site", "weight"], ascending=[True, False], ignore_index=True)

    sites = _describe(model, nodes, grown["pairs"])
    sites.insert(1, "layer", grown["layer"])
    likely = credible_parents(parents).groupby("site")["parent"].size()
    sites = sites.assign(
        limit=data.threshold[model["site"]],
        phase=np.take(PHASES, grown["phase"]),
        confidence_level=np.where(grown["level"] == DATA_DRIVEN, np.nan, grown["level"]),
        flat=data.flat[model["site"]],
        likely_parents=likely[sites["site"]].to_numpy(),
    )
    outside = ~data.is_core & ~nodes.index.isin(model["site"])
    labels = nodes[["site", "gene"]]
    reason = np.where(
        grown["tried"],
        "no parent and motif that were tried pass",
        "the prior gives it no parent in the model",
    )
    unexplained = [labels.assign(reason=reason)[outside & ~data.flat], setup.excluded]
    flat = labels.assign(cost=data.flat_cost, limit=data.threshold)
    tables = {
        "sites": sites,
        "parents": parents.drop(columns="gene"),
        "flat_sites": flat[data.flat].reset_index(drop=True),
        "unexplained_sites": pd.concat(unexplained, ignore_index=True),
        "time_courses": (_log_courses if isinstance(data, LogData) else _linear_courses)(setup, grown),
        "genes": sites.drop_duplicates("gene")[["gene", "layer"]].reset_index(drop=True),
    }
    if isinstance(data, LogData):
        tables["edges"] = edges = edge_table(parents, sites)
        first = edges.rename(columns={"parent": "input1"})[
            ["site", "input1", "relation", "weight", "stability"]
        ]
        tables["sites"] = sites.merge(first, "left").assign(q=data.response.q[model["site"]])
        tables["flat_sites"]["q"] = data.response.q[data.flat]
    return tables


def edge_table(parents: pd.DataFrame, sites: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each site and single parent, with the weight of all the fits that have it.

    A parent that stands for several curves like it gets only its own part.
    """
    motif = pd.Index(NAMES).get_indexer(parents["motif"])
    parents = parents.assign(weight=parents["weight"] / parents.get("stands_for", 1))
    first = parents.assign(parent=parents["input1"], sign=SIGNS[motif])
    second = parents.assign(parent=parents["input2"], sign=SECOND_SIGNS[motif], confidence=np.nan)
    if "relation2" in parents:
        second["relation"] = parents["relation2"]
    rows = pd.concat([first, second[parents["input2"] != ""]]).sort_values("weight", ascending=False)
    totals = {"sign": "first", "relation": "first", "weight": "sum", "stability": "sum", "confidence": "max"}
    edges = rows.groupby(["site", "parent"], as_index=False).agg(
        {k: v for k, v in totals.items() if k in rows}
    )
    chosen = sites.set_index("site").loc[edges["site"], ["input1", "input2"]].to_numpy()
    edges["in_model"] = (chosen == edges[["parent"]].to_numpy()).any(axis=1)
    return edges.sort_values(["site", "weight"], ascending=[True, False], ignore_index=True)


def credible_parents(parents: pd.DataFrame) -> pd.DataFrame:
    """Return `site, parent, weight` for the smallest set that holds 90% of each site's weight.

    `parents` has `site, input1, input2, weight`. The two inputs of one fit share its weight.
    """
    double = parents["input2"] != ""
    shared = parents.assign(weight=parents["weight"] / (1 + double))
    rows = pd.concat([shared.assign(parent=shared["input1"]), shared.assign(parent=shared["input2"])[double]])
    ranked = rows.groupby(["site", "parent"], as_index=False)["weight"].sum()
    ranked = ranked.sort_values(["site", "weight"], ascending=[True, False])
    return ranked[ranked.groupby("site")["weight"].cumsum() - ranked["weight"] < CREDIBLE_WEIGHT]


def core_tables(core: Core, setup: ExpansionSetup) -> dict[str, pd.DataFrame]:
    """Return the core's inputs, its PEtab conditions, and its curves in the layout of `inputs`: in each
    condition at the measured times, and in the fitted ones at the nodes of the integration."""

    def curves(conditions: Sequence[str], times: np.ndarray) -> pd.DataFrame:
        points = core.inputs[["site", "gene"]].merge(pd.DataFrame({"time": times}), how="cross")
        parts = [points.assign(condition=name, value=core.curves(name, times).ravel()) for name in conditions]
        return pd.concat(parts, ignore_index=True)

    return {
        "core_inputs": core.inputs,
        "core_conditions": core.starts,
        "core_curves": curves(core.conditions, np.append(0.0, setup.data.grid.times)),
        "core_nodes": curves(setup.conditions, setup.data.grid.nodes),
    }


def control_table(done: Mapping[int | str, Arrays]) -> pd.DataFrame:
    """Return what the search found in the data, and in each control but the rewired priors."""
    columns = ["responding", "explained", "rms_model", "rms_no_change", "rms_other_replicates"]
    rows = [
        {"run": task or "data", **{name: arrays[name].item() for name in columns if name in arrays}}
        for task, arrays in done.items()
        if task == 0 or isinstance(task, str)
    ]
    return pd.DataFrame(rows, columns=["run", *columns])


def prior_counts(setup: ExpansionSetup, runs: list[Arrays]) -> pd.DataFrame:
    """Return how many responding sites the true prior and each rewired one explain, how many surely, and
    the share of sites whose parent each seems to name."""
    names = ["true", *(f"rewired_{index}" for index in range(1, len(runs)))]
    table = pd.DataFrame({"prior": names, "pairs": [len(run["pairs"]) for run in runs]})
    if isinstance(setup.data, LogData):
        return table.assign(
            explained=[int(run["through_prior"]) for run in runs],
            sure=[int(run["sure"]) for run in runs],
            named_share=[float(run["named_share"]) for run in runs],
        )
    flat = setup.data.flat
    return table.assign(
        explained=[int(((run["level"] != DATA_DRIVEN) & ~flat[run["model"]["site"]]).sum()) for run in runs]
    )


def fits_of(table: pd.DataFrame, names: pd.Index) -> np.ndarray:
    """Return the rows of a table of sites or parents as `FIT` records, with nodes numbered as in `names`."""
    site, first, second = (names.get_indexer(table[column]) for column in ("site", "input1", "input2"))
    fits = new_fits(site, pd.Index(NAMES).get_indexer(table["motif"]), first, second)
    fits["k"] = table[CONSTANTS].fillna(1.0)
    return fits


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


def _linear_courses(setup: ExpansionSetup[LinearData], grown: Arrays) -> pd.DataFrame:
    """Each point that was fitted, with its error as used, and the model's fold change if it has the site."""
    data = setup.data
    folds = np.full(data.mean.shape, np.nan)
    folds[grown["model"]["site"]] = grown["values"][:, 1:] / grown["values"][:, :1]
    node, column = np.nonzero(data.weight)
    return pd.DataFrame(
        {
            "site": setup.nodes["site"].to_numpy()[node],
            "time": data.grid.times[column],
            "mean": data.mean[node, column],
            "error": 1 / data.weight[node, column],
            "fit": folds[node, column],
        }
    )


def _log_courses(setup: ExpansionSetup[LogData], grown: Arrays) -> pd.DataFrame:
    """The same, from time 0. A ratio to control is multiplied by the fitted control, to join its scale."""
    data, columns, model = setup.data, setup.data.points.columns, grown["model"]["site"]
    is_ratio = data.points.is_ratio
    fitted, level, control = np.full((3, *data.mean.shape), np.nan)
    fitted[model], level[model], control[model] = grown["fitted"], grown["values"], grown["control"]
    baseline = data.mean[:, data.starts]
    baseline[:, is_ratio] += -fitted[:, :1] - np.log(control / level[:, :1])[:, is_ratio]
    weight = point_weights(data.residuals(np.arange(len(fitted)), fitted))
    node, column = np.nonzero((data.precision > 0) & ~np.isnan(baseline))
    mean = np.exp(data.mean - baseline)[node, column]
    return pd.DataFrame(
        {
            "site": setup.nodes["site"].to_numpy()[node],
            "time": columns["time"].to_numpy()[column],
            "mean": mean,
            "error": mean / np.sqrt(data.precision[node, column]),
            "fit": np.exp(fitted - baseline)[node, column],
            "condition": np.take(setup.conditions, columns["condition"].to_numpy()[column]),
            "from_ratio": is_ratio[column],
            "weight": weight[node, column],
            "p": level[node, column],
            "scale": np.take(setup.conditions, np.maximum(columns["group"].to_numpy(), 0)[column]),
        }
    )


def _relations(grown: Arrays, nodes: pd.DataFrame) -> dict[str, np.ndarray]:
    """What each fit's first and second parent is to its site."""
    parents = np.column_stack([grown["fits"]["input1"], grown["fits"]["input2"]])
    kinds = np.select(
        [
            parents < 0,
            (nodes["gene"] == BYPASS).to_numpy()[parents],
            ~grown["named"],
            grown["enzyme"][parents],
        ],
        ["", BYPASSED, FOLLOWS, SUBSTRATE],
        INTERACTION,
    )
    return {"relation": kinds[:, 0], "relation2": kinds[:, 1]}
