"""The figures of `sample`."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from sbmlkit.analyses.sampling.tables import variable_name
from sbmlkit.reporting.bands import Labels
from sbmlkit.reporting.figures import new_figure
from sbmlkit.reporting.style import COLOURS

_BINS, _MOST_POINTS, _MOST_TICKS = 30, 400, 12


def marginal_figure(rows: pd.DataFrame, data: xr.Dataset) -> Figure:
    """A histogram for each chain, so that chains that disagree show."""
    figure, panels = new_figure(len(rows), size=(2.6, 1.7))
    for axes, row in zip(panels, rows.itertuples(), strict=True):
        draws = data[variable_name(row.id)].to_numpy()
        low, high = np.quantile(draws, [0.001, 0.999])
        logarithmic = row.scale != "lin" and high > 3 * low
        edges = (np.geomspace if logarithmic else np.linspace)(low, high + 1e-9 * (abs(high) or 1), _BINS + 1)
        for number, chain in enumerate(draws):
            axes.stairs(
                np.histogram(chain, edges)[0], edges, color=COLOURS[number % len(COLOURS)], linewidth=0.9
            )
        axes.set(title=row.name, yticks=[], ylabel="draws")
        if logarithmic:
            axes.set_xscale("log")
    return figure


def pair_figure(pairs: pd.DataFrame, posterior: pd.DataFrame, data: xr.Dataset) -> Figure:
    figure, panels = new_figure(len(pairs), size=(2.8, 2.4))
    described = posterior.drop_duplicates("id").set_index("id")
    for axes, pair in zip(panels, pairs.itertuples(), strict=True):
        draws = [data[variable_name(name)].to_numpy().ravel() for name in (pair.a, pair.b)]
        axes.plot(*(own[:: max(len(own) // _MOST_POINTS, 1)] for own in draws), ".", markersize=2, alpha=0.6)
        axes.set(xlabel=described["name"][pair.a], ylabel=described["name"][pair.b])
        for name, own, set_scale in zip(
            (pair.a, pair.b), draws, (axes.set_xscale, axes.set_yscale), strict=True
        ):
            if described["scale"][name] != "lin" and own.max() > 3 * own.min():
                set_scale("log")
    return figure


def condition_figure(rows: pd.DataFrame, labels: Labels) -> Figure:
    """For observables that have no course over time, as in a dose response: each measurement on its band."""
    figure, panels = new_figure(len(labels), fit_labels=True)
    for axes, (name, (title, unit)) in zip(panels, labels.items(), strict=True):
        own = rows[rows["id"] == name]
        x, conditions = own["condition"].factorize()
        axes.vlines(x, own["lower"], own["upper"], color=COLOURS[0], alpha=0.4, linewidth=4)
        axes.plot(x, own["value"], "o", color="black", markersize=2.5)
        ticks = range(0, len(conditions), -(-len(conditions) // _MOST_TICKS))
        axes.set_xticks(ticks, conditions[ticks], rotation=45, ha="right", fontsize=6)
        axes.set(title=title, ylabel=unit)
    return figure
