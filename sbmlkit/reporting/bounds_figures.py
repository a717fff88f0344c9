"""Intervals and profiles. An open end is always an arrow, and an unfinished one a hollow arrow."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sbmlkit.estimation.constrained.walk import SIDES
from sbmlkit.reporting.figures import new_figure, with_unit
from sbmlkit.reporting.style import COLOURS, distinct_colours

_MOST_PANELS, _MOST_ROWS, _ROWS_IN_PANEL = 36, 60, 25
_ARROWS: dict[str, dict[str, Any]] = {
    "bounds": {"color": COLOURS[1]},
    "failure": {"color": COLOURS[1], "markerfacecolor": "white"},
}


def interval_figure(parameters: pd.DataFrame) -> Figure:
    """Parameters on log scale share one range, and those on linear scale another. No axis is far away."""
    parts = [
        (logarithmic, rows.iloc[first : first + _ROWS_IN_PANEL])
        for logarithmic, rows in parameters.groupby(parameters["scale"] != "lin", sort=False)
        for first in range(0, len(rows), _ROWS_IN_PANEL)
    ]
    longest = max(len(rows) for _, rows in parts)
    size = (7.5 if len(parts) == 1 else 5.3, 0.9 + 0.2 * longest)
    figure, panels = _panels(len(parts), "panels", columns=2, size=size, fit_labels=True)
    first_of_scale: dict[object, Axes] = {}
    for axes, (logarithmic, rows) in zip(panels, parts, strict=False):
        if logarithmic:
            axes.set_xscale("log")
        if first_of_scale.setdefault(logarithmic, axes) is not axes:
            axes.sharex(first_of_scale[logarithmic])
        _draw_intervals(axes, np.arange(len(rows)), rows, COLOURS[0], upright=False)
        axes.set_yticks(range(len(rows)), [name[-40:] for name in rows["id"]])
        axes.set(xlabel="value, in the model's units", ylim=(longest - 0.4, -0.6))
        axes.grid(axis="x", color="0.9")
    return figure


def relative_figure(table: pd.DataFrame) -> Figure:
    """Intervals of any sizes on one axis, as changes from the best fit."""
    rows, columns = table[:_MOST_ROWS].copy(), ["lower_reached", "best", "upper_reached"]
    sizes = rows["best"].abs().where(rows["best"] != 0, rows[columns].abs().max(axis=1))
    rows[columns] = 100 * rows[columns].sub(rows["best"], axis=0).div(sizes, axis=0)
    figure, (axes,) = new_figure(size=(7, 1.2 + 0.22 * len(rows)))
    _draw_intervals(axes, np.arange(len(rows)), rows, COLOURS[0], upright=False)
    axes.set_yticks(range(len(rows)), rows["id"])
    axes.set(xlabel="change from the best fit (%)", ylim=(len(rows), -1))
    if len(rows) < len(table):
        axes.set_title(f"The first {len(rows)} of {len(table)} outputs")
    return figure


def prediction_figure(predictions: pd.DataFrame, time_unit: str) -> Figure:
    """A panel for each observable: over time if any condition has several times, and else by condition."""
    groups = list(predictions.groupby("observable", sort=False))
    figure, panels = _panels(len(groups), "observables", columns=3, size=(3.7, 2.8))
    for axes, (name, rows) in zip(panels, groups, strict=False):
        if rows["condition"].duplicated().any() and np.isfinite(rows["time"]).all():
            courses = rows.sort_values("time").groupby("condition", sort=False)
            for colour, (condition, own) in zip(distinct_colours(len(courses)), courses, strict=True):
                times = own["time"].to_numpy()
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
        axes.set_ylabel(rows["unit"].iloc[0] or str(name)[:24])
    return figure


def profile_figure(table: pd.DataFrame, profiles: pd.DataFrame, threshold: float) -> Figure:
    figure, panels = _panels(len(table), "profiles", columns=4, size=(2.8, 2.1))
    for axes, row in zip(panels, table.to_dict("records"), strict=False):
        points = profiles[profiles["id"] == row["id"]]
        for _, path in points.groupby(["side", "search"]):
            _draw_profile(axes, path, logarithmic=row["scale"] != "lin")
        axes.axhline(threshold, color="grey", linestyle="--", linewidth=0.8)
        axes.plot(row["best"], 0, "o", color="black", markersize=4)
        for side, arrow in zip(SIDES, "<>", strict=True):
            style = _ARROWS.get(row[f"{side}_stopped_by"], {"color": "black"})
            marker = arrow if row[f"{side}_open"] else "|"
            axes.plot(row[f"{side}_reached"], threshold, marker, markersize=7, **style)
        if row["scale"] != "lin" and row["upper_reached"] > 10 * row["lower_reached"]:
            axes.set_xscale("log")
        axes.set(ylim=(-0.08 * threshold, 1.5 * threshold), ylabel="rise in twice the cost")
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


def _panels(count: int, what: str, **layout: Any) -> tuple[Figure, list[Axes]]:
    figure, panels = new_figure(min(count, _MOST_PANELS), **layout)
    if count > _MOST_PANELS:
        figure.suptitle(f"The first {_MOST_PANELS} of {count} {what}", y=1, fontsize=8)
    return figure, panels


def _draw_intervals(
    axes: Axes, places: np.ndarray, rows: pd.DataFrame, colour: str, *, upright: bool
) -> None:
    def mark(chosen: np.ndarray, column: str, marker: str, **style: Any) -> None:
        at, values = places[chosen], rows[column][chosen]
        axes.plot(*((at, values) if upright else (values, at)), marker, **style)

    (axes.vlines if upright else axes.hlines)(places, rows["lower_reached"], rows["upper_reached"], colour)
    for side, arrow in zip(SIDES, "v^" if upright else "<>", strict=True):
        stops = rows[f"{side}_stopped_by"].to_numpy()
        for stop in dict.fromkeys(stops):
            marker = arrow if stop in _ARROWS else "_" if upright else "|"
            mark(
                stops == stop, f"{side}_reached", marker, markersize=7, **_ARROWS.get(stop, {"color": colour})
            )
    mark(np.ones(len(rows), dtype=bool), "best", "o", color=colour, markersize=3.5)
