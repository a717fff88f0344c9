"""Which curves to estimate: one for a gene with a half-life, a range of them for a gene without."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

KNOWN, DEFAULT, ASSUMED, FITTED = "given", "default", "assumed", "fitted, not identifiable"


def plan_curves(
    half_lives: pd.DataFrame, *, default: float | None, cv: float, assumed: Sequence[float] | None
) -> pd.DataFrame:
    """Return a row for each curve: its gene's position `row`, half_life, half_life_source and `spread`.

    Parameters
    ----------
    half_lives
        half_life and half_life_sd of each gene, NaN where unknown.
    default, assumed
        A gene without a half-life gets `default`, or else a curve for each of `assumed`. If that is None
        too, its half-life is fitted.
    cv
        The coefficient of variation of a half-life that has no SD of its own.
    """
    given = half_lives["half_life"].to_numpy()
    variation = (half_lives["half_life_sd"] / half_lives["half_life"]).fillna(cv).to_numpy()
    genes = pd.DataFrame(
        {
            "row": np.arange(len(given)),
            "half_life": given,
            "half_life_source": KNOWN,
            "spread": np.sqrt(np.log1p(variation**2)),  # the SD of a log-normal's logarithm
        }
    )
    unknown = genes[np.isnan(given)]
    if default is not None:
        others = [unknown.assign(half_life=default, half_life_source=DEFAULT)]
    elif assumed is not None:
        others = [
            unknown.assign(half_life=value, half_life_source=ASSUMED, spread=0.0) for value in set(assumed)
        ]
    else:
        others = [unknown.assign(half_life_source=FITTED, spread=0.0)]
    curves = pd.concat([genes[~np.isnan(given)], *others]).astype({"half_life": float})
    return curves.sort_values(["row", "half_life"], ignore_index=True)
