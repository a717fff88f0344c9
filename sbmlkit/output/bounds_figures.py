"""Intervals and profiles. An open end is always an arrow."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from sbmlkit.output.figures import COLOURS, new_figure, with_unit

MOST_PANELS = 36


def interval_figure(parameters: pd.DataFrame) -> Figure:
    """Parameters on log scale share one axis, and those on linear scale another."""
    groups = list(parameters.groupby(parameters["scale"] != "lin", sort=False))
    height = 0.9 + 0.2 * max(len(rows) for _, rows in groups)
    figure, panels = new_figure(len(groups), size=(7.5 if len(groups) == 1 else 5.3, min(height, 60)))
    for axes, (logarithmic, rows) in zip(panels, groups, strict=True):
        _draw_intervals(axes, np.arange(len(rows)), rows, COLOURS[0], upright=False)
        axes.set_yticks(range(len(rows)), [name[-40:] for name in rows["id"]])
        axes.set(xlabel="value, in the model's units", ylim=(len(rows) - 0.4, -0.6))
        if logarithmic:
            axes.set_xscale("log")
    return figure


def prediction_figure(predictions: pd.DataFrame, time_unit: str) -> Figure:
    """A panel for each observable: over time if any condition has several times, and else by condition."""
    groups = list(predictions.groupby("observable", sort=False))
    figure, panels = _panels(len(groups), "observables", columns=3, size=(3.7, 2.8))
    for axes, (name, rows) in zip(panels, groups, strict=False):
        if rows["condition"].duplicated().any() and np.isfinite(rows["time"]).all():
            for k, (condition, own) in enumerate(rows.sort_values("time").groupby("condition", sort=False)):
                colour, times = COLOURS[k % len(COLOURS)], own["time"].to_numpy()
                axes.fill_between(
                    times, own["lower_reached"], own["upper_reached"], color=colour, alpha=0.15, lw=0
                )
                axes.plot(times, own["best"], color=colour, linewidth=1, label=condition)
                _draw_intervals(axes, times, own, colour, upright=True)
            axes.set_xlabel(with_unit("time", time_unit))
            axes.legend(fontsize=7, frameon=False)
        else:
            _draw_intervals(axes, np.arange(len(rows)), rows, COLOURS[0], upright=True)
            times = ["steady state" if np.isinf(t) else f"time {t:g} {time_unit}" for t in rows["time"]]
            labels = [
                f"{condition[-20:]}\n{time}" for condition, time in zip(rows["condition"], times, strict=True)
            ]
            axes.set_xticks(range(len(rows)), labels, fontsize=7, rotation=90 if len(rows) > 3 else 0)
            axes.set_xlim(-0.6, len(rows) - 0.4)
        axes.set_title(str(name)[:45], fontsize=9)
        axes.set_ylabel(rows["unit"].iloc[0] or "value")
    return figure


def profile_figure(table: pd.DataFrame, profiles: pd.DataFrame, threshold: float) -> Figure:
    figure, panels = _panels(len(table), "profiles", columns=4, size=(2.8, 2.1))
    for axes, row in zip(panels, table.to_dict("records"), strict=False):
        points = profiles[profiles["id"] == row["id"]]
        for _, path in points.groupby(["side", "search"]):
            _draw_profile(axes, path, logarithmic=row["scale"] != "lin")
        axes.axhline(threshold, color="grey", linestyle="--", linewidth=0.8)
        axes.plot(row["best"], 0, "o", color="black", markersize=4)
        for side, arrow in (("lower", "<"), ("upper", ">")):
            marker, colour = (arrow, COLOURS[1]) if row[f"{side}_open"] else ("|", "black")
            axes.plot(row[f"{side}_reached"], threshold, marker, color=colour, markersize=7)
        if row["scale"] != "lin" and row["upper_reached"] > 10 * row["lower_reached"]:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(numticks=4))
        axes.set(ylim=(-0.08 * threshold, 1.5 * threshold), ylabel="rise in -2 log posterior")
        axes.set_xlabel(with_unit(row["id"][-36:], row["unit"]))
    return figure


def _draw_profile(axes: Axes, path: pd.DataFrame, *, logarithmic: bool) -> None:
    """The few points are joined by parabolas, which is what a profile is near its least value."""
    values = np.log(path["value"]) if logarithmic else path["value"]
    between, places = np.linspace(0, len(path) - 1, 8 * len(path) - 7), np.arange(len(path))
    x, root = (np.interp(between, places, part) for part in (values, np.sqrt(path["rise"].clip(lower=0))))
    axes.plot(
        np.exp(x) if logarithmic else x, root**2, ".-", color=COLOURS[0], lw=1, markersize=4, markevery=8
    )


def _panels(count: int, what: str, *, columns: int, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    figure, panels = new_figure(min(count, MOST_PANELS), columns=columns, size=size)
    if count > MOST_PANELS:
        figure.suptitle(f"The first {MOST_PANELS} of {count} {what}", y=1, fontsize=8)
    return figure, panels


def _draw_intervals(
    axes: Axes, places: np.ndarray, rows: pd.DataFrame, colour: str, *, upright: bool
) -> None:
    def mark(at: np.ndarray, values: pd.Series, marker: str, shade: str, size: float) -> None:
        axes.plot(*((at, values) if upright else (values, at)), marker, color=shade, markersize=size)

    (axes.vlines if upright else axes.hlines)(places, rows["lower_reached"], rows["upper_reached"], colour)
    for side, arrow in zip(("lower", "upper"), "v^" if upright else "<>", strict=True):
        is_open = rows[f"{side}_open"].to_numpy()
        mark(places[is_open], rows[f"{side}_reached"][is_open], arrow, COLOURS[1], 7)
        mark(places[~is_open], rows[f"{side}_reached"][~is_open], "_" if upright else "|", colour, 7)
    mark(places, rows["best"], "o", colour, 3.5)
