"""A matrix of read counts, at one sequencing depth."""

import numpy as np
import pandas as pd

from sbmlkit.tables.schema import CONDITIONS
from sbmlkit.tables.series import Tidy

_LEAST_GENES = 100  # fewer are a panel, of which most may respond
_LEAST_SHARE_EXPRESSED = 0.05
# Salmon and RSEM share out only ambiguous reads, so many counts stay whole.
# Of numbers with one decimal, a tenth are.
_LEAST_SHARE_WHOLE = 0.25
_UNEVEN = 1.5


def at_equal_depth(tidy: Tidy, points: pd.DataFrame) -> pd.DataFrame:
    """The points; if they are counts with a column for each sample, divided by each one's size factor.

    That is the median ratio to each gene's geometric mean (Anders and Huber 2010), which takes most genes
    to stay as they are.
    """
    values, column = points["value"].to_numpy(), points["column"].to_numpy()
    gene = points[tidy.key].cat
    shape = len(gene.categories), column.max(initial=0) + 1
    is_matrix = shape[1] > 1 and shape[0] * shape[1] <= 2 * len(points) and not tidy.has_errors
    if shape[0] < _LEAST_GENES or not is_matrix or (values < 0).any():
        return points
    times = points["time"].groupby(column)
    if (times.min() < times.max()).any():
        return points
    are_counts = (values[values > 0] % 1 == 0).mean() >= _LEAST_SHARE_WHOLE if (values > 0).any() else False
    logs = np.full(shape, np.nan)
    logs[gene.codes, column] = np.log(np.where(values > 0, values, np.nan))
    sequenced = ~np.isnan(logs).all(axis=0)
    logs = logs[~np.isnan(logs[:, sequenced]).any(axis=1)]
    if len(logs) < _LEAST_SHARE_EXPRESSED * shape[0]:
        if are_counts:
            tidy.account.note(
                "The values look like counts, but too few genes are in every sample to even out depths."
            )
        return points
    depth = np.exp(np.median(logs - np.nanmean(logs, axis=1, keepdims=True), axis=0))
    extent = f"{np.nanmin(depth):.2g} to {np.nanmax(depth):.2g}"
    samples = points[~pd.Series(column).duplicated().to_numpy()]
    replicates = pd.Series(depth[samples["column"]]).groupby(
        [samples[part].to_numpy() for part in samples if part in ("time", *CONDITIONS)]
    )
    if (
        not are_counts and not (replicates.max() > _UNEVEN * replicates.min()).any()
    ):  # which no biology explains
        if np.nanmax(depth) > _UNEVEN * np.nanmin(depth):
            tidy.account.note(
                f"The samples differ in their overall level ({extent}), and were taken as they are. If that "
                f"comes from their depth or loading, normalise them."
            )
        return points
    tidy.account.note(
        f"The values look like counts, so each sample was divided by its depth ({extent})."
        f" If most genes change together, normalise them yourself, and add --linear."
    )
    return points.assign(value=values / depth[column])
