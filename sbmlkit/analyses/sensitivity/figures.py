"""Heat maps of sensitivities and of Sobol indices."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sbmlkit.reporting.figures import new_figure, with_unit

MOST_ROWS = 12
_LONGEST_LABEL, _MOST_TICKS = 34, 5

Panel = tuple[str, pd.DataFrame, Sequence[str]]  # a title, its rows, and its parameters from first to last


def heat_maps(panels: Sequence[Panel], names: Mapping[str, str], time_unit: str) -> Figure:
    """Parameters by time. A dot marks a sensitivity whose band holds both signs."""
    height = min(max(len(order) for _, _, order in panels), MOST_ROWS)
    figure, grid = new_figure(len(panels), columns=2, size=(5.6, 1.1 + 0.17 * height), fit_labels=True)
    for axes, (title, rows, order) in zip(grid, panels, strict=True):
        shown, signed = list(order[:MOST_ROWS]), "median" in rows
        table = rows.pivot(index="parameter", columns="time").loc[shown]
        values = table["median" if signed else "total"].astype(float)
        sizes = np.abs(values.to_numpy())
        limit = (
            max(np.quantile(sizes[np.isfinite(sizes)], 0.98), 1e-3)
            if signed and np.isfinite(sizes).any()
            else 1
        )
        image = axes.imshow(
            values, aspect="auto", interpolation="none", cmap="RdBu_r" if signed else "Purples",
            vmin=-limit * signed, vmax=limit,
        )  # fmt: skip
        if signed:
            unsure = (table["lower"] < 0) & (table["upper"] > 0) & (sizes > limit / 20)
            axes.plot(*np.nonzero(unsure.to_numpy())[::-1], ".", color="black", markersize=1.5)
        ticks = np.unique(np.linspace(0, values.shape[1] - 1, _MOST_TICKS).round().astype(int))
        axes.set_xticks(
            ticks, [f"{time:g}" if time < np.inf else "steady state" for time in values.columns[ticks]]
        )
        axes.set_yticks(range(len(shown)), [names[name][:_LONGEST_LABEL] for name in shown], fontsize=7)
        axes.set(title=title, xlabel=with_unit("time", time_unit), facecolor="lightgrey")
        figure.colorbar(image, ax=axes, label="% per %" if signed else "share of variance")
    return figure
