"""ADAPT's figures, drawn from the result's tables."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from sbmlkit.reporting.bands import Bands
from sbmlkit.reporting.figures import draw_band, new_figure, with_unit

_MOST_ROWS = 72


def band_figure(bands: Bands) -> Figure:
    figure, panels = new_figure(len(bands.panels))
    for axes, panel in zip(panels, bands.panels, strict=True):
        for colour, values in panel.curves:
            draw_band(axes, *values, colour=colour)
        for colour, (time, lower, mean, upper) in panel.points:
            errors = [mean - lower, upper - mean]
            axes.errorbar(time, mean, errors, fmt="o", color=colour, markersize=3, linewidth=0.8)
        if bands.fold:
            axes.axhline(1, color="grey", linewidth=0.6)
        axes.set(title=panel.title, xlabel=bands.x_label, ylabel=panel.y_label)
        if panel.y.log:
            axes.set_yscale("log")
        axes.set_ylim(panel.y.low, panel.y.high)
    if bands.legend:
        # Explicit labels, since Matplotlib would hide a name that begins with an underscore.
        handles = [Line2D([], [], color=colour) for colour in bands.legend.values()]
        panels[0].legend(handles, list(bands.legend), fontsize=7, frameon=False)
    return figure


def variance_map(
    reduction: pd.DataFrame, kinds: Mapping[str, Sequence[str]], coupled: Sequence[str], time_unit: str
) -> Figure:
    rows = min(max(map(len, kinds.values())), _MOST_ROWS)
    figure, panels = new_figure(len(kinds), size=(3.8, 1.2 + 0.16 * rows))
    table = reduction.pivot(index="id", columns="time", values="reduction")
    for axes, (kind, names) in zip(panels, kinds.items(), strict=True):
        shown = table.loc[list(names)[:rows]]
        image = axes.pcolormesh(
            table.columns, np.arange(len(shown)), shown.clip(0, 1), cmap="Greys", vmin=0, vmax=1
        )
        axes.set_yticks(
            np.arange(len(shown)), [name + " *" * (name in coupled) for name in shown.index], fontsize=7
        )
        axes.set(title=kind, xlabel=with_unit("time", time_unit))
        axes.invert_yaxis()
    figure.colorbar(image, ax=panels[-1], label="variance reduction (fraction)")
    return figure


def weight_scan(scan: pd.DataFrame) -> Figure:
    titles = {
        "accepted": "share accepted",
        "data_error": "data error (Eq. 7)",
        "correlation_error": "Eq. 8",
        "fluctuation_error": "Eq. 11",
    }
    figure, panels = new_figure(len(titles), columns=2, size=(4.2, 3.2))
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        table = scan.pivot_table(column, "fluctuation_weight", "correlation_weight")
        image = axes.imshow(
            table, origin="lower", aspect="auto", norm=None if column == "accepted" else LogNorm()
        )
        axes.set_xticks(range(table.shape[1]), [f"{weight:g}" for weight in table.columns])
        axes.set_yticks(range(table.shape[0]), [f"{weight:g}" for weight in table.index])
        axes.set(
            title=title, xlabel="correlation weight (decade from)", ylabel="fluctuation weight (decade from)"
        )
        figure.colorbar(image, ax=axes)
    return figure
