"""Every parent that fits a site, and how much weight each deserves."""

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.candidates import first_of_each
from sbmlkit.analyses.expansion.method.growth import Growth
from sbmlkit.analyses.expansion.method.motifs import information
from sbmlkit.analyses.expansion.method.pairs import is_among, pair_keys

# Prior odds of a parent that only the data propose, against one that the prior names.
UNSUPPORTED_ODDS = 0.1
# A parent's curve was itself fitted to data as noisy as the site's, which doubles the variance.
VARIANCE_INFLATION = 2.0
CREDIBLE_WEIGHT = 0.9


def weigh_parents(growth: Growth, pairs: np.ndarray, *, data_driven: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the fits that pass for each site, one for each set of parents, and their weights.

    Growth stops trying parents once a site is in. Here the prior's other parents, and the core, are tried
    against the finished model, for flat sites too. Weights are tempered Akaike weights times the prior's
    odds.
    """
    study, model = growth.study, growth.fits
    explained = growth.inside & ~study.is_core
    covered = explained | study.flat
    named = pairs[growth.inside[pairs["parent"]] & covered[pairs["site"]]]
    rest = np.concatenate([named, growth.core_pairs(np.flatnonzero(covered & data_driven))])
    growth.fit_singles(growth.untried(rest[first_of_each(pair_keys(rest["parent"], rest["site"]))]))
    fits = np.concatenate(growth.passed)
    alone = fits[fits["input2"] < 0]
    growth.fit_fallbacks(named[explained[named["site"]] & ~is_among(named, alone["input1"], alone["site"])])

    fits = np.concatenate([model, *growth.passed])
    fits = fits[covered[fits["site"]]]
    inputs = np.sort([fits["input1"], fits["input2"]], axis=0)
    order = np.lexsort((information(fits), *inputs, fits["site"]))
    keys = np.vstack([fits["site"], inputs])[:, order]
    fits = fits[order][np.diff(keys, prepend=-2).any(axis=0)]

    weights = np.exp(-information(fits) / (2 * VARIANCE_INFLATION))
    known = pair_keys(pairs["parent"], pairs["site"])
    for parent in (fits["input1"], fits["input2"]):
        weights[(parent >= 0) & ~np.isin(pair_keys(parent, fits["site"]), known)] *= UNSUPPORTED_ODDS
    return fits, weights / np.bincount(fits["site"], weights)[fits["site"]]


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
