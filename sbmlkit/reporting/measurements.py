"""Simulated against measured values, a panel for each observable or data set."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from sbmlkit.estimation.estimates import LIMITS
from sbmlkit.reporting.figures import new_figure, with_unit
from sbmlkit.reporting.style import COLOURS, distinct_colours

MOST_PANELS = 48
_MOST_LABELS, _MOST_IN_LEGEND = 8, 12
_IN_A_PART = 5  # time courses
_MANY_POINTS = 400  # in a panel: more are drawn smaller, and as pixels


def measurement_figure(
    table: pd.DataFrame,
    time_unit: str,
    units: Mapping[str, str],
    *,
    names: Mapping[str, str] | None = None,
    conditions: Mapping[str, str] | None = None,
    curves: pd.DataFrame | None = None,
) -> Figure:
    """`table` has PEtab's measurement columns and `simulation`. Points are data and lines the model.

    `curves` has `time` and `simulation` between the measurements, with the first `row` of each time course.
    """
    experiments = _experiment_names(table).map(lambda name: (conditions or {}).get(name, name))
    table = table.assign(experiment=experiments).reset_index(drop=True)
    lines = {} if curves is None else dict(iter(curves.groupby("row")[["time", "simulation"]]))
    key = "datasetId" if _has_fewer_data_sets(table) else "observableId"
    groups = list(table.groupby(key, sort=False))
    parts = [(name, part) for name, rows in groups for part in _legible_parts(rows)]
    groups = parts if len(parts) <= MOST_PANELS else groups
    listed: list[str] = []
    figure, panels = new_figure(
        min(len(groups), MOST_PANELS), size=(3.7, 2.8) if len(groups) <= 3 else (2.8, 2.2)
    )
    for axes, (name, rows) in zip(panels, groups, strict=False):
        if _are_time_courses(rows):
            _draw_by_time(axes, rows, lines)
            if (shown := list(rows["experiment"].unique())) != listed:  # else the last legend holds
                _add_legend(axes, listed := shown)
            axes.set_xlabel(with_unit("time", time_unit))
        else:
            _draw_by_experiment(axes, rows)
        label = str((names or {}).get(name, name))[-36:]
        axes.set_title(label, fontsize=9)
        own_units = {units.get(observable) for observable in rows["observableId"].unique()}
        axes.set_ylabel((own_units.pop() if len(own_units) == 1 else "") or label[-24:])
    if len(groups) > MOST_PANELS:
        figure.suptitle(f"The first {MOST_PANELS} of {len(groups)} panels", y=1, fontsize=8)
    return figure


def _are_time_courses(rows: pd.DataFrame) -> bool:
    """Steady states and dose responses are not, so they are drawn by experiment."""
    return bool(rows.groupby("experiment")["time"].nunique().median() > 1 and np.isfinite(rows["time"]).all())


def _legible_parts(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """More time courses than a legend holds are spread over several panels."""
    codes, names = rows["experiment"].factorize()
    if len(names) <= _MOST_IN_LEGEND or not _are_time_courses(rows):
        return [rows]
    return [part for _, part in rows.groupby(codes // _IN_A_PART)]


def _experiment_names(table: pd.DataFrame) -> pd.Series:
    keys = [key for key in ("experimentId", "simulationConditionId") if key in table]
    names = table[keys[-1]] if keys else pd.Series("", table.index)
    before = table.get("preequilibrationConditionId")
    return before + " " + names if before is not None and before.nunique() > 1 else names


def _has_fewer_data_sets(table: pd.DataFrame) -> bool:
    """Some problems have an observable for nearly each point, and say by data set what belongs together."""
    if "datasetId" not in table or (table["datasetId"] == "").any():
        return False
    observables = table["observableId"].nunique()
    return observables > MOST_PANELS and table["datasetId"].nunique() < observables


def _draw_by_time(axes: Axes, rows: pd.DataFrame, curves: Mapping[Any, pd.DataFrame]) -> None:
    """All experiments are one collection, as a line for each would take seconds in a large problem."""
    codes, names = rows["experiment"].factorize()
    time, measured, simulated = rows[["time", "measurement", "simulation"]].to_numpy(dtype=float).T
    order, counts = np.lexsort([time, codes]), np.bincount(codes)
    palette = to_rgba_array(distinct_colours(len(names)))
    colours, smooth = palette[codes], np.flatnonzero(rows.index.isin(list(curves)))
    joined = np.split(np.column_stack([time, simulated])[order], np.cumsum(counts)[:-1])
    plain = np.setdiff1d(np.arange(len(names)), codes[smooth])
    lines = [*(joined[code] for code in plain), *(curves[row].to_numpy() for row in rows.index[smooth])]
    short, many = np.isin(codes, plain) & (counts[codes] < 3), len(rows) > _MANY_POINTS
    axes.add_collection(LineCollection(lines, colors=palette[np.append(plain, codes[smooth])]))
    axes.scatter(time, measured, s=2 if many else 11, c=colours, linewidths=0, rasterized=many)
    _draw_limits(axes, time, rows, colours)
    if short.any():
        axes.scatter(time[short], simulated[short], c=colours[short], marker="_")


def _add_legend(axes: Axes, names: list[str]) -> None:
    if 1 < len(names) <= _MOST_IN_LEGEND:
        handles = [Line2D([], [], color=colour) for colour in distinct_colours(len(names))]
        labels, few = [f" {name[-28:]}" for name in names], len(names) <= 6
        axes.legend(
            handles, labels, fontsize=6 if few else 5, frameon=False, labelspacing=0.5 if few else 0.1
        )


def _draw_limits(axes: Axes, places: np.ndarray, rows: pd.DataFrame, colours: Any) -> None:
    """A censored value is a triangle at each of its limits, pointing to where it lies."""
    for column, marker in zip(LIMITS, "^v", strict=True):
        if column in rows and (own := np.isfinite(rows[column].to_numpy())).any():
            edges = np.broadcast_to(colours, (len(rows), 4))[own]
            axes.scatter(
                places[own], rows[column][own], s=18, marker=marker, facecolors="none", edgecolors=edges
            )


def _draw_by_experiment(axes: Axes, rows: pd.DataFrame) -> None:
    times = rows["time"].map("{:g}".format).replace("inf", "steady state")
    codes, names = (rows["experiment"] + ("" if times.nunique() == 1 else ", " + times)).factorize()
    axes.plot(codes + 1, rows["measurement"], "o", color=COLOURS[0], markersize=3)
    axes.plot(codes + 1, rows["simulation"], "_", color=COLOURS[0], markersize=12)
    _draw_limits(axes, codes + 1, rows, to_rgba_array(COLOURS[0]))
    axes.set_xlim(0.4, len(names) + 0.6)
    if len(names) <= _MOST_LABELS:
        labels = [name[-15:] for name in names]
        axes.set_xticks(range(1, len(names) + 1), labels, fontsize=6, rotation=35, ha="right")
    else:
        axes.set_xlabel("experiment, in the table's order")
