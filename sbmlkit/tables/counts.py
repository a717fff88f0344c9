"""A matrix of read counts, at one sequencing depth."""

import numpy as np
import pandas as pd

from sbmlkit.tables.series import Tidy

_LEAST_GENES = 100  # fewer are a panel, of which most may respond
_LEAST_SHARE_EXPRESSED = 0.05


def at_equal_depth(tidy: Tidy) -> pd.DataFrame:
    """The points; if they are whole numbers with a column for each sample, divided by each one's size factor.

    That is the median ratio to each gene's geometric mean (Anders and Huber 2010), which takes most genes
    to stay as they are.
    """
    points = tidy.points
    values, column = points["value"].to_numpy(), points["column"].to_numpy()
    gene = points[tidy.key].cat
    shape = len(gene.categories), column.max(initial=0) + 1
    is_matrix = shape[1] > 1 and shape[0] * shape[1] <= 2 * len(points) and not tidy.has_errors
    if shape[0] < _LEAST_GENES or not is_matrix or (values % 1 > 0).any() or (values < 0).any():
        return points
    if points.groupby("column")["time"].nunique().max() > 1:
        return points
    logs = np.full(shape, np.nan)
    logs[gene.codes, column] = np.log(np.where(values > 0, values, np.nan))
    sequenced = ~np.isnan(logs).all(axis=0)
    logs = logs[~np.isnan(logs[:, sequenced]).any(axis=1)]
    if len(logs) < _LEAST_SHARE_EXPRESSED * shape[0]:
        tidy.account.note(
            "The values look like counts, but too few genes are in every sample to even out depths."
        )
        return points
    depth = np.exp(np.median(logs - np.nanmean(logs, axis=1, keepdims=True), axis=0))
    tidy.account.note(
        f"The values are counts, so each sample was divided by its depth ({np.nanmin(depth):.2g} to "
        f"{np.nanmax(depth):.2g}). If most genes change together, normalise them yourself, and add --linear."
    )
    return points.assign(value=values / depth[column])
