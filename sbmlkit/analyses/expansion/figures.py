"""Figures of an expansion."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sbmlkit.reporting.figures import COLOURS, new_figure, with_unit

PHASE_LABELS = {
    "responders": "prior, first phase",
    "all_sites": "prior, all sites",
    "data_driven": "below an edge that the prior lacks",
}
_MOST_PANELS = 12
_GREY = "#777777"


def network_figure(sites: pd.DataFrame, core: pd.DataFrame) -> Figure:
    """Each site in its layer, near its parent, and the number of sites that each layer adds."""
    figure, (graph, bars) = new_figure(2, columns=1, size=(10.5, 3.3))
    graph.get_gridspec().set_height_ratios([3, 1])  # type: ignore[union-attr]
    roots = core["site"][core["site"].isin([*sites["input1"], *sites["input2"]])]
    place = {site: (0.0, (rank + 0.5) / len(roots)) for rank, site in enumerate(roots)}
    for layer, added in sites.groupby("layer"):
        heights = np.array([place[parent][1] for parent in added["input1"]])
        spread = (heights.argsort(kind="stable").argsort() + 0.5) / len(added)
        # A small layer stays near its parents; a large one needs the whole height.
        share = min(1.0, 0.15 + len(added) / 30)
        place |= {
            site: (layer, y)
            for site, y in zip(added["site"], share * spread + (1 - share) * heights, strict=True)
        }
    edges = [
        (place[a], place[site])
        for site, *inputs in sites[["site", "input1", "input2"]].to_numpy()
        for a in inputs
        if a in place
    ]
    graph.add_collection(
        LineCollection(edges, colors=_GREY, linewidths=0.4, alpha=min(0.7, 9 / len(edges) ** 0.5))
    )
    for colour, (phase, label) in zip(COLOURS, PHASE_LABELS.items(), strict=False):
        added = sites[sites["phase"] == phase]
        if len(added):
            x, y = np.transpose([place[site] for site in added["site"]])
            graph.scatter(x, y, s=np.clip(3000 / len(sites), 3, 16), color=colour, linewidths=0, zorder=3)
            counts = added["layer"].value_counts()
            bars.bar(counts.index, counts, color=colour, label=f"{label} ({len(added):,})")
    graph.scatter(
        np.zeros(len(roots)), [place[site][1] for site in roots], s=14, color="black", marker="s", zorder=3
    )
    graph.set_yticks([place[site][1] for site in roots], roots, fontsize=7)
    graph.set(ylabel="Input of the core", ylim=(-0.02, 1.02))
    bars.sharex(graph)
    if sites["layer"].value_counts().max() > 100:
        bars.set(yscale="log", ylim=(0.7, None))
    bars.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    bars.set(xlabel="Layer (0 is the core)", ylabel="Sites added", xlim=(-0.6, sites["layer"].max() + 0.6))
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def validation_figure(scores: pd.DataFrame) -> Figure:
    """Accuracy with its interval for each predictor, a panel for each condition."""
    groups = list(scores.groupby("condition", sort=False))[:_MOST_PANELS]
    figure, panels = new_figure(len(groups), columns=3, size=(3.9, 2.5), fit_labels=True)
    for axes, (condition, rows) in zip(panels, groups, strict=True):
        y = np.arange(len(rows))[::-1]
        colours = [COLOURS[0] if name == "model" else _GREY for name in rows["predictor"]]
        axes.hlines(y, rows["accuracy_lower"], rows["accuracy_upper"], colors=colours)
        axes.scatter(rows["accuracy"], y, color=colours)
        errors = rows.reindex(columns=["rms_error"])["rms_error"].map(" ({:.2f})".format, na_action="ignore")
        axes.set_yticks(y, rows["predictor"].str.replace("_", " ") + errors.astype(object).fillna(""))
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.5, len(rows) - 0.5), xlabel="Share of directions right")
        axes.set_title(f"{condition}\n{rows['scored'].iloc[0]:,} values")
    return figure


def layer_accuracy_figure(table: pd.DataFrame, lines: Mapping[str, str]) -> Figure:
    """Cumulative accuracy by layer. `lines` gives the label of each column to draw."""
    groups = list(table.groupby("condition", sort=False))[:_MOST_PANELS]
    figure, panels = new_figure(len(groups), columns=3, size=(4.4, 3.0), fit_labels=True)
    for axes, (condition, rows) in zip(panels, groups, strict=True):
        for column, label in lines.items():
            axes.plot(rows["layer"], rows[column], ".-", markersize=3, linewidth=1, label=label)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.set(title=condition, xlabel="Up to layer", ylabel="Share of directions right", ylim=(0, 1.02))
    panels[0].legend(loc="lower left")
    return figure


def prediction_figure(predictions: pd.DataFrame, time_unit: str) -> Figure:
    """The spread of predicted effects over the sites at each time."""
    effects = predictions[~predictions["flat"]]
    return _spreads(
        effects["log2_ratio"], effects["condition"], effects["time"], "ratio to control", time_unit
    )


def response_figure(tables: Mapping[str, pd.DataFrame], time_unit: str) -> Figure:
    """The spread of the control's measured fold changes, for the sites that respond and for the others."""
    points = tables["time_courses"]
    if "condition" in points:
        points = points[points["condition"] == tables["core_curves"]["condition"].iloc[0]]
    flat = points["site"].isin(tables["flat_sites"]["site"])
    titles = {
        is_flat: f"{points['site'][flat == is_flat].nunique():,} sites {text}"
        for is_flat, text in ((False, "that respond"), (True, "without a response"))
    }
    return _spreads(np.log2(points["mean"]), flat.map(titles), points["time"], "fold change", time_unit)


def _spreads(log2: pd.Series, titles: pd.Series, times: pd.Series, quantity: str, time_unit: str) -> Figure:
    groups = list(pd.DataFrame({"log2": log2, "time": times}).groupby(titles, sort=False))[:_MOST_PANELS]
    figure, panels = new_figure(len(groups), columns=3, size=(3.6, 2.6), fit_labels=True)
    for axes, (title, rows) in zip(panels, groups, strict=True):
        levels = rows.groupby("time")["log2"].quantile(np.array([0.05, 0.25, 0.5, 0.75, 0.95])).unstack()
        x, values = np.arange(len(levels)), levels.to_numpy().T
        axes.axhline(0, color=_GREY, linewidth=0.8)
        axes.vlines(x, values[0], values[4], linewidth=1)
        axes.vlines(x, values[1], values[3], linewidth=5)
        axes.plot(x, values[2], "_", color="black", markersize=9)
        every = -(-len(x) // 9)
        axes.set_xticks(x[::every], [f"{time:g}" for time in levels.index[::every]])
        axes.set(title=title, xlabel=with_unit("Time", time_unit), ylabel=f"log2 of {quantity}")
    return figure


FIGURES: dict[str, Callable[..., Figure]] = {
    "layers": network_figure,
    "responses": response_figure,
    "validation": validation_figure,
    "accuracy": layer_accuracy_figure,
    "predictions": prediction_figure,
}
