"""Figures of a deconvolution: single genes, and a heat map of many."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sbmlkit.reporting.figures import COLOURS, draw_band, new_figure, with_unit

_HEAT_MAP_COLUMNS, _HEAT_MAP_ROWS = 200, 1000
_MOST_NAMED_ROWS = 40


def gene_figure(
    genes: Sequence[str], rates: pd.DataFrame, fits: pd.DataFrame, measurements: pd.DataFrame, time_unit: str
) -> Figure:
    """A row for each gene: its mRNA with the data, its rate, and the two on one scale."""
    figure, panels = new_figure(3 * len(genes), columns=3, size=(3.4, 2.3))
    rates, fits, measurements = (table[table["gene"].isin(genes)] for table in (rates, fits, measurements))
    for row, gene in enumerate(genes):
        mrna, rate, both = panels[3 * row : 3 * row + 3]
        points, own = measurements[measurements["gene"] == gene], fits[fits["gene"] == gene]
        mrna.plot(points["time"], points["value"], "o", color="black", markersize=2.5, zorder=3)
        for index, fit in enumerate(own.itertuples()):
            curve = rates[(rates["gene"] == gene) & (rates["half_life"] == fit.half_life)]
            colour = COLOURS[index % len(COLOURS)]
            if len(own) == 1:
                _draw_with_band(rate, curve, "rate", None)
                _draw_with_band(both, curve, "rate_over_km", "R / kM")
                mrna.plot(curve["time"], curve["mrna"], color=COLOURS[1])
                both.plot(curve["time"], curve["mrna"], color=COLOURS[1], label="mRNA")
                continue
            style = "-" if fit.half_life <= fit.longest_half_life else ":"
            for axes, column in ((mrna, "mrna"), (rate, "rate"), (both, "rate_over_km")):
                axes.plot(curve["time"], curve[column], style, color=colour, label=f"{fit.half_life:g}")

        poor = "fits_data" in own and not own["fits_data"].any()
        name = gene if len(gene) <= 24 else f"{gene[:23]}…"
        mrna.set(title=f"{name}: mRNA{' (poor fit)' * poor}", ylabel="mRNA (data units)")
        rate.set(title="Transcription rate R", ylabel=f"R (mRNA per {time_unit or 'unit of time'})")
        both.set(title="Normalised rate R / kM", ylabel="R / kM (data units)")
        title = None if len(own) == 1 else with_unit("Assumed half-life", time_unit)
        both.legend(title=title, ncols=len(own) + 1, fontsize=7, title_fontsize=7, loc="upper center",
                    handlelength=1.2, columnspacing=0.8)  # fmt: skip
        for axes, headroom in ((mrna, 1.0), (rate, 1.0), (both, 1.2 if title is None else 1.4)):
            low, high = axes.get_ylim()
            axes.set(xlabel=with_unit("Time", time_unit), ylim=(min(low, 0), high * headroom))
    return figure


def _draw_with_band(axes: Axes, curve: pd.DataFrame, column: str, label: str | None) -> None:
    middle = curve[column]
    lower, upper = curve.get(f"{column}_lower", middle), curve.get(f"{column}_upper", middle)
    draw_band(axes, curve["time"], lower, middle, upper, label=label)
    # A band can be huge at an end of the series, and would flatten the curve.
    top = max(middle.max(), curve["mrna"].max() if label else 0)
    if upper.max() > 2 * top > 0:
        axes.set_ylim(0, 2 * top)


def heat_map(fits: pd.DataFrame, rates: pd.DataFrame, time_unit: str) -> Figure:
    """The rate and mRNA of each row of `fits`, relative to their means, ordered by the rate's peak."""
    order = fits.sort_values(["rate_peak_time", "mrna_peak_time"], kind="stable")
    grid = np.linspace(rates["time"].min(), rates["time"].max(), _HEAT_MAP_COLUMNS)
    # A genome has more genes than the picture has rows of pixels, so evenly spaced ones stand for the rest.
    shown = order.iloc[:: -(-len(order) // _HEAT_MAP_ROWS)]
    rates = rates[rates["gene"].isin(shown["gene"])]
    time, rows = rates["time"].to_numpy(), rates.groupby(["gene", "half_life"], sort=False).indices
    curves = [rows.get(key, []) for key in zip(shown["gene"], shown["half_life"], strict=True)]

    figure, panels = new_figure(2, size=(4.8, 5.5))
    limit = None
    for axes, column, title in zip(panels, ("rate", "mrna"), ("Transcription rate", "mRNA"), strict=True):
        values = rates[column].to_numpy()
        change = np.full((len(curves), len(grid)), np.nan)
        for row, own in zip(change, curves, strict=True):
            if len(own):
                relative = values[own] / np.abs(values[own]).mean()
                row[:] = np.log2(np.interp(grid, time[own], np.maximum(relative, 1e-3), np.nan, np.nan))
        limit = limit or float(np.clip(np.nanquantile(np.abs(change), 0.97), 0.25, 3))
        extent = (grid[0], grid[-1], len(order) + 0.5, 0.5)
        image = axes.imshow(change, aspect="auto", cmap="RdBu_r", vmin=-limit, vmax=limit, extent=extent,
                            interpolation="nearest" if len(curves) < 400 else "auto")  # fmt: skip
        axes.set(title=title, xlabel=with_unit("Time", time_unit), facecolor="0.75")
    panels[0].set_ylabel("Genes, by the time of their highest rate")
    panels[1].set_yticks([])
    if len(order) <= _MOST_NAMED_ROWS:
        panels[0].set_yticks(np.arange(len(order)) + 1, [gene[:24] for gene in order["gene"]], fontsize=7)
    figure.colorbar(image, ax=panels, label="log2 of the ratio to the gene's mean", shrink=0.6, extend="both")
    return figure
