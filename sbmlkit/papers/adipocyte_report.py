"""The figures and tables of `reproduce adipocyte`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from sbmlkit.analyses.own_cost.report import HOLLOW, as_profiled
from sbmlkit.reporting.bounds_figures import relative_figure
from sbmlkit.reporting.figures import COLOURS, new_figure
from sbmlkit.reporting.report import Section

_COLOURS = {"normal": COLOURS[0], "diabetic": COLOURS[1]}
_LINES: dict[str, Any] = {"refit": "-", "published": ":"}
_MODULES = {
    "glucose": "Insulin signalling and glucose uptake (the paper's Figure 3)",
    "lipolysis": "Lipolysis (Figure 4)",
    "adiponectin": "Adiponectin release (Figure 5)",
}
_BOUND_COLUMNS = [
    *("id", "dataset", "published_lower", "published_upper", "lower_reached", "best", "upper_reached"),
    *("status_at_lower", "status_at_upper", "widening"),
]


def adipocyte_sections(tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    simulations, bounds = tables["simulations"], as_profiled(tables["bounds"])
    drawn = simulations.query("transform != 'ec50' and dataset != 'vivo_epi_clamp_b'")
    costs = simulations.pivot_table("cost", "dataset", "vector", "sum", sort=False).reset_index()
    return [
        *(
            Section(
                title,
                "Points are means, with the standard errors that the cost uses.",
                partial(_fits, drawn[drawn["module"] == module]),
                name=module,
            )
            for module, title in _MODULES.items()
        ),
        Section(
            "Isoprenaline and glucose uptake (Figure 6)",
            "A prediction: no data were measured.",
            partial(_uptake, tables["uptake"]),
            name="uptake",
        ),
        Section(
            "Prediction bounds",
            f"The extremes found at a cost of at most 656.00, with every check met. {HOLLOW}",
            partial(_bounds, bounds),
            bounds[_BOUND_COLUMNS],
            name="bounds",
        ),
        Section("Checks", "A check is met if its value is not negative.", table=tables["checks"]),
        Section("Cost of each data set", table=costs),
    ]


def _fits(rows: pd.DataFrame) -> Figure:
    datasets = list(rows.groupby("dataset", sort=False))
    figure, panels = new_figure(len(datasets) + 1, columns=3 if len(datasets) < 9 else 4)
    for axes, (name, part) in zip(panels, datasets, strict=False):
        by_dose = part["experiment"].nunique() > part["group"].nunique()
        for group, curve in part.groupby("group"):
            (_dose_response if by_dose else _time_course)(axes, curve, _COLOURS[group])
        costs = part.groupby("vector")["cost"].sum()
        test = ", test data" if (part["split"] == "test").any() else ""
        axes.set(
            title=f"{name}{test}\ncost {costs['published']:.1f}, refit {costs['refit']:.1f}",
            ylabel=part["unit"].iloc[0],
        )
    keys = [
        Line2D([], [], color=_COLOURS[group], marker="o", label=group) for group in rows["group"].unique()
    ]
    keys += [Line2D([], [], color="k", linestyle=style, label=vector) for vector, style in _LINES.items()]
    if rows["experiment"].str.contains("noiso").any():
        keys.append(Line2D([], [], color="k", marker="x", linestyle="", label="refit, no isoprenaline"))
    panels[-1].axis("off")
    panels[-1].legend(handles=keys, loc="center")
    return figure


def _time_course(axes: Axes, rows: pd.DataFrame, colour: str) -> None:
    _draw(axes, rows, "minute", colour)
    axes.set_xlabel("time (min)")


def _dose_response(axes: Axes, rows: pd.DataFrame, colour: str) -> None:
    """No insulin is drawn a decade below the lowest dose, and no isoprenaline a decade below that."""
    zero = 1e-6 if rows["experiment"].str.startswith("vitro").all() else 1e-4
    untreated = rows["experiment"].str.contains("noiso")
    rows = rows.assign(insulin=rows["insulin"].clip(lower=zero).mask(untreated, zero / 10))
    _draw(axes, rows[~untreated], "insulin", colour)
    _draw(axes, rows[untreated], "insulin", colour)
    axes.plot("insulin", "simulated", "kx", data=rows[untreated & (rows["vector"] == "refit")])
    axes.set(xscale="log", xlabel="insulin (nM)")
    ticks = [zero, 0.001, 1, 1000] if zero < 1e-4 else [zero, 0.01, 1, 100]
    axes.set_xticks(ticks, ["0", *(f"{dose:g}" for dose in ticks[1:])])
    axes.minorticks_off()


def _draw(axes: Axes, rows: pd.DataFrame, x: str, colour: str) -> None:
    for vector, curve in rows.sort_values(x).groupby("vector"):
        axes.plot(curve[x], curve["simulated"], _LINES[vector], color=colour, linewidth=1.2)
    data = rows.query("vector == 'refit' and split != 'unused'")
    axes.errorbar(data[x], data["mean"], data["sem"], fmt="o", color=colour, markersize=2.5, linewidth=0.7)


def _uptake(rows: pd.DataFrame) -> Figure:
    figure, panels = new_figure(2, size=(4, 3))
    for axes, (vector, part) in zip(panels, rows.groupby("vector"), strict=True):
        for (group, dose), curve in part.groupby(["group", "isoprenaline"], sort=False):
            label = f"{group}, 10 nM isoprenaline" if dose else group
            axes.plot(
                curve["insulin"], curve["uptake"], "--" if dose else "-", color=_COLOURS[group], label=label
            )
        axes.set(
            title=f"{vector} vector",
            xscale="log",
            xlabel="insulin (nM)",
            ylabel="glucose uptake (% of maximum)",
        )
        axes.set_ylim(0, 105)
    panels[0].legend(loc="lower right", fontsize=7)
    return figure


def _bounds(rows: pd.DataFrame) -> Figure:
    figure = relative_figure(rows.assign(id=rows["dataset"] + " (" + rows["id"] + ")"))
    lower, upper = (100 * (rows[f"published_{side}"] / rows["best"] - 1) for side in ("lower", "upper"))
    figure.axes[0].hlines(np.arange(len(rows)), lower, upper, "0.6", linewidth=7, zorder=0, label="published")
    figure.legend(loc="outside upper center")
    return figure
