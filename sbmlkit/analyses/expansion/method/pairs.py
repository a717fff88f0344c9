"""Turn a prior between genes into the pairs of sites that may be tried."""

import numpy as np
import pandas as pd

# A parent that may drive a site. The sign is +1, -1, or 0 if the prior gives none.
PAIR = np.dtype([("parent", np.int64), ("site", np.int64), ("confidence", np.float64), ("sign", np.int64)])
DATA_DRIVEN = -1.0
PHASES = ("responders", "all_sites", "data_driven")
MAX_LEVELS = 40


def site_pairs(edges: pd.DataFrame, nodes: pd.DataFrame) -> np.ndarray:
    """Return each pair (node of the source, measured site of the target) that `edges` allow.

    `edges` has `source, target, confidence, sign, residue`, and an edge with a residue reaches
    that site alone. `nodes` has `gene, residue, is_core`, by node number. A repeated pair keeps
    its highest confidence, and a sign only if no edge gives the opposite.
    """
    nodes = nodes.assign(gene=nodes["gene"].str.casefold(), node=np.arange(len(nodes)))
    edges = edges.assign(**{end: edges[end].str.casefold() for end in ("source", "target")})
    edges = edges[edges["source"].isin(nodes["gene"])]
    sites = nodes.loc[~nodes["is_core"], ["gene", "residue", "node"]].set_axis(
        ["target", "residue", "site"], axis=1
    )
    anywhere = edges["residue"] == ""
    reached = pd.concat(
        [
            edges[anywhere].merge(sites[["target", "site"]], on="target"),
            edges[~anywhere].merge(sites[["target", "residue", "site"]], on=["target", "residue"]),
        ]
    )
    parents = nodes[["gene", "node"]].set_axis(["source", "parent"], axis=1)
    found = reached[["source", "site", "confidence", "sign"]].merge(parents, on="source")
    groups = found[found["parent"] != found["site"]].groupby(["site", "parent"])
    merged = groups[["confidence", "sign"]].max().reset_index()
    merged["sign"] = np.sign(merged["sign"] + groups["sign"].min().to_numpy())
    pairs = np.empty(len(merged), PAIR)
    for field in ("parent", "site", "confidence", "sign"):
        pairs[field] = merged[field]
    return pairs


def unsupported_pairs(parents: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """Return pairs that the data propose and the prior does not."""
    pairs = np.zeros(len(sites), PAIR)
    pairs["parent"], pairs["site"], pairs["confidence"] = parents, sites, DATA_DRIVEN
    return pairs


def pair_keys(parents: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """Return one integer for each pair, for set operations."""
    return np.asarray((sites.astype(np.int64) << 32) + parents)


def confidence_levels(pairs: np.ndarray) -> np.ndarray:
    """Return the levels to open, highest first. A continuous score is cut at its quantiles."""
    levels = np.unique(pairs["confidence"])
    if len(levels) > MAX_LEVELS:
        shares = np.arange(MAX_LEVELS) / MAX_LEVELS
        levels = np.unique(np.quantile(pairs["confidence"], shares, method="lower"))
    return levels[::-1]


def rewire(edges: pd.DataFrame, nodes: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Return the edges between genes of `nodes` with their targets permuted.

    Each gene keeps its number of usable edges. Permuting the whole prior would lose some to genes that were
    not measured, and flatter the true prior.
    """
    genes = nodes["gene"].str.casefold()
    source, target = (edges[end].str.casefold() for end in ("source", "target"))
    edges = edges[source.isin(genes) & target.isin(genes[~nodes["is_core"]])]
    order = rng.permutation(len(edges))
    return edges.assign(**{end: edges[end].array[order] for end in ("target", "residue")})


def first_of_each(keys: np.ndarray) -> np.ndarray:
    """Return the position of the first occurrence of each key, in their order."""
    return np.sort(np.unique(keys, return_index=True)[1])


def rank_within(groups: np.ndarray) -> np.ndarray:
    """Return each item's position in its group. `groups` is sorted."""
    return np.asarray(np.arange(len(groups)) - np.searchsorted(groups, groups))
