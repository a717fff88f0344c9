"""The figures of `sample`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from sbmlkit.analyses.sampling.tables import variable_name
from sbmlkit.reporting.figures import new_figure, with_unit
from sbmlkit.reporting.style import COLOURS

_BINS, _MOST_POINTS = 30, 400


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


def predictive_figure(rows: pd.DataFrame, summary: Mapping[str, Any]) -> Figure:
    """By time where an observable has several times, and else by condition."""
    groups = list(rows.groupby("observable", sort=False))
    figure, panels = new_figure(len(groups))
    for axes, (name, own) in zip(panels, groups, strict=True):
        timed = own["time"].nunique() > 1 and np.isfinite(own["time"]).all()
        dots = {}
        for number, (condition, part) in enumerate(own.sort_values("time").groupby("condition", sort=False)):
            x, colour = (
                part["time"] if timed else np.full(len(part), number + 1),
                COLOURS[number * timed % len(COLOURS)],
            )
            if part["time"].nunique() > 1 and timed:
                axes.fill_between(x, part["lower"], part["upper"], color=colour, alpha=0.25, linewidth=0)
            else:
                axes.vlines(x, part["lower"], part["upper"], color=colour, alpha=0.4, linewidth=4)
            (dots[condition],) = axes.plot(x, part["value"], "o", color=colour, markersize=2.5)
        if timed and 1 < len(dots) <= len(COLOURS):
            names = summary["condition_names"]
            axes.legend(dots.values(), [f" {names.get(key, key)}" for key in dots], fontsize=6, frameon=False)
        axes.set(
            title=summary["names"].get(name, name),
            xlabel=with_unit("time", summary["time_unit"]) if timed else "condition",
            ylabel=summary["units"].get(name, ""),
        )
    return figure
