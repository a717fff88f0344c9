"""ADAPT's figures, drawn from the result's tables."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from sbmlkit.reporting.figures import new_figure, with_unit

_MOST_ROWS = 72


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
        "data_error": "misfit to the data",
        "correlation_error": "disagreement with the genes",
        "fluctuation_error": "change beyond that of the genes",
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
