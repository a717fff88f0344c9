"""Order a finished network in the paper's layers of confidence."""

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.pairs import DATA_DRIVEN, PHASES, confidence_levels, pair_keys


def layers_of(
    model: np.ndarray, named: np.ndarray, pairs: np.ndarray, regulated: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the layer, the phase and the confidence level at which each site of `model` is reached.

    Regulated sites come first, then the others, each from the highest confidence down; last come the sites
    that need an edge that is not `named` by the prior. A site comes after its parents.
    """
    levels = confidence_levels(pairs)
    parents = np.column_stack([model["input1"], model["input2"]])
    known = pd.Series(pairs["confidence"], pair_keys(pairs["parent"], pairs["site"]))
    confidence = known.reindex(pair_keys(parents, model["site"][:, None]).ravel()).to_numpy().reshape(-1, 2)
    lowest = np.where(named, confidence, np.inf).min(axis=1)
    supported = (named | (parents < 0)).all(axis=1)
    rank = np.searchsorted(-levels, -lowest)
    stages = np.where(supported, rank + len(levels) * ~regulated[model["site"]], 2 * len(levels))
    places: dict[int, tuple[int, int]] = {}
    for site, stage, own in zip(model["site"].tolist(), stages.tolist(), parents.tolist(), strict=True):
        latest, step = max(places.get(parent, (0, 0)) for parent in own)
        places[site] = max((stage, 1), (latest, step + 1))
    reached = np.array(list(places.values()), int).reshape(-1, 2)
    layer = np.unique(reached, axis=0, return_inverse=True)[1].ravel() + 1
    phase = np.repeat(np.arange(len(PHASES)), [len(levels), len(levels), 1])[reached[:, 0]]
    return layer, phase, np.concatenate([levels, levels, [DATA_DRIVEN]])[reached[:, 0]]
