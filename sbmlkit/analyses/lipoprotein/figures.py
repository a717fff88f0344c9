"""The figures of a lipoprotein fit: the kinds in Figures 4-7 of Sysi-Aho et al. (2007), and two more."""

from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sbmlkit.reporting.figures import COLOURS, new_figure
from sbmlkit.reporting.style import distinct_colours

Tables = Mapping[str, pd.DataFrame]

_MOST_PANELS = 20
_MOST_STRIPS = 30
_MOST_CLUSTERS_OF_SINGLE_LIPIDS = 5


def _largest_clusters(tables: Tables, most: int = _MOST_PANELS - 1) -> list[str]:
    sizes = tables["errors"].iloc[1:].query("lipids > 0")
    return list(sizes.nlargest(most, "lipids").sort_index()["cluster"])


def _say_if_cut(figure: Figure, shown: int, total: int, what: str) -> None:
    if shown < total:
        figure.text(0.995, 0.998, f"{shown} of {total} {what}", ha="right", va="top", fontsize=8)


def _cluster_panels(tables: Tables, extra: int = 0) -> tuple[Figure, list[Axes], list[str]]:
    clusters = _largest_clusters(tables)
    figure, panels = new_figure(len(clusters) + extra, columns=3 if len(clusters) < 6 else 4, size=(3.1, 2.5))
    _say_if_cut(figure, len(clusters), len(tables["errors"]) - 1, "clusters")
    for axes, cluster in zip(panels, clusters, strict=False):
        axes.set_title(f"Cluster {cluster}"[:40])
    return figure, panels, clusters


def _name_ticks(axes: Axes, names: Sequence[str]) -> None:
    crowded = len(names) * max(map(len, names)) > 30
    axes.set_xticks(
        range(len(names)), [name[:9] for name in names], rotation=45 * crowded, fontsize=7 if crowded else 8
    )


def _against_measured(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set(xscale="log", yscale="log", xlabel=x_label, ylabel=y_label)
    ends = min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])
    axes.plot(ends, ends, color="0.4", linewidth=0.7)


def draw_shares(tables: Tables) -> Figure:
    figure, panels, clusters = _cluster_panels(tables, extra=1)
    shares = tables["shares"]
    fractions = list(shares["fraction"].unique())
    place, bottom = np.arange(len(fractions)), np.zeros(len(fractions))
    totals = shares.groupby("fraction", sort=False)["abundance"].sum().replace(0, 1).to_numpy()
    for axes, cluster, colour in zip(panels, clusters, distinct_colours(len(clusters)), strict=False):
        rows = shares[shares["cluster"] == cluster]
        axes.bar(
            place - 0.2, 100 * rows["abundance"] / rows["abundance"].sum(), 0.4, color="0.7", label="measured"
        )
        axes.bar(place + 0.2, 100 * rows["share"], 0.4, color=COLOURS[0], label="explains serum")
        axes.set(ylabel="share (%)", ylim=(0, 115))
        _name_ticks(axes, fractions)
        heights = 100 * rows["abundance"].to_numpy() / totals
        panels[-1].bar(place, heights, bottom=bottom, color=colour, label=f" {cluster[:8]}")
        bottom += heights
    panels[0].legend(ncols=2, fontsize=8, loc="upper left", borderaxespad=0, frameon=False)
    panels[-1].set(
        title="Each fraction, by cluster", ylabel="share (%)", xlim=(-0.6, 1.4 * len(fractions) - 0.4)
    )
    panels[-1].legend(
        loc="right",
        fontsize=min(8, 65 / len(clusters)),
        handlelength=0.8,
        borderaxespad=0,
        frameon=False,
        reverse=True,
    )
    _name_ticks(panels[-1], fractions)
    return figure


def draw_coefficients(tables: Tables) -> Figure:
    figure, panels, clusters = _cluster_panels(tables)
    table = tables["coefficients"]
    # The long tail of a coefficient with no data must not flatten the others.
    ends = table[["lower", "upper"]].to_numpy().clip(table["median"].min() - 1, table["median"].max() + 1)
    for axes, cluster in zip(panels, clusters, strict=True):
        rows = table[table["cluster"] == cluster].reset_index()
        axes.axhline(0, color="0.4", linewidth=0.7)
        colours = np.where(rows["rests_on_prior"], "#999999", COLOURS[0]).tolist()
        axes.vlines(rows.index, rows["lower"], rows["upper"], colors=colours)
        faces = np.where(rows["rests_on_prior"], "#FFFFFF", colours)
        axes.scatter(rows.index, rows["median"], c=faces, edgecolors=colours, zorder=3)
        axes.set(
            ylabel="ln coefficient",
            ylim=(min(ends.min(), 0) - 0.1, max(ends.max(), 0) + 0.1),
        )
        _name_ticks(axes, list(rows["fraction"]))
    return figure


def draw_serum(tables: Tables) -> Figure:
    figure, panels, clusters = _cluster_panels(tables, extra=1)
    serum = tables["serum"]
    subject = pd.factorize(serum["subject"])[0]
    for axes, cluster in zip(panels, clusters, strict=False):
        chosen = (serum["cluster"] == cluster).to_numpy()
        colours = matplotlib.colormaps["tab20"](subject[chosen] % 20)
        axes.scatter(serum["serum"][chosen], serum["fitted"][chosen], s=5, c=colours, linewidths=0)
        _against_measured(axes, "measured serum (unit of the data)", "predicted serum")
    errors = tables["errors"].set_index("cluster").loc[clusters]
    place, axes = np.arange(len(clusters)), panels[-1]
    axes.bar(
        place - 0.2,
        100 * (1 - errors["fitted_error"] / errors["sum_error"]),
        0.4,
        color="0.7",
        label="fitted",
    )
    if errors["held_out_error"].notna().any():
        drop = 100 * (1 - errors["held_out_error"] / errors["held_out_sum_error"])
        axes.bar(place + 0.2, drop, 0.4, color=COLOURS[0], label="held out")
    axes.set(title="Gain over the plain sum", xlabel="cluster", ylabel="fall in error (%)")
    axes.set_ylim(top=110)
    axes.legend(ncols=2, fontsize=8, loc="upper left", borderaxespad=0, frameon=False)
    _name_ticks(axes, clusters)
    return figure


def draw_lipids(tables: Tables) -> Figure:
    clusters = _largest_clusters(tables, _MOST_CLUSTERS_OF_SINGLE_LIPIDS)
    serum, chosen = tables["serum"], []
    for cluster in clusters:
        lipids = tables["clusters"]["lipid"][tables["clusters"]["cluster"] == cluster].to_numpy()
        chosen += list(lipids[np.unique(np.linspace(0, len(lipids) - 1, 3).astype(int))])
    figure, panels = new_figure(len(chosen), columns=5, size=(2.25, 2.0))
    _say_if_cut(figure, len(clusters), len(tables["errors"]) - 1, "clusters")
    groups = list(serum["group"].unique())
    for axes, lipid in zip(panels, chosen, strict=True):
        rows = serum[serum["lipid"] == lipid]
        for group, colour in zip(groups, distinct_colours(len(groups)), strict=True):
            points = rows[rows["group"] == group]
            axes.plot(
                points["serum"], points["fitted"], "o", markersize=3, color=colour, label=f" {group[:20]}"
            )
        axes.axline((0, 0), slope=1, color="0.4", linewidth=0.7)
        axes.set(
            title=f"{lipid[:16]} ({rows['cluster'].iloc[0][:6]})",
            xlabel="measured serum",
            ylabel="predicted",
        )
    if len(groups) > 1:
        panels[0].legend(fontsize=7, handletextpad=0)
    return figure


def draw_residuals(tables: Tables) -> Figure:
    """A strip for each subject, all on one set of axes: a panel each would take a second to draw."""
    serum = tables["serum"]
    clusters = pd.Index(tables["errors"]["cluster"].iloc[1:])
    lipids = tables["clusters"].sort_values("cluster", key=clusters.get_indexer, kind="stable")
    residuals = np.log(serum["serum"] / serum["fitted"])
    typical = residuals.abs().groupby(serum["subject"], sort=False).median()
    subjects = typical.index[typical.rank(ascending=False, method="first") <= _MOST_STRIPS]
    reach = max(0.1, round(residuals.abs().quantile(0.99), 1))
    shown = serum["subject"].isin(subjects)
    points, beyond = serum[shown], (residuals[shown].abs() > reach).to_numpy()
    across = pd.Index(lipids["lipid"]).get_indexer(points["lipid"])
    up = 0.45 * (residuals[shown] / reach).clip(-1, 1).to_numpy() - subjects.get_indexer(points["subject"])

    figure, (axes,) = new_figure(size=(10, 1.2 + 0.45 * len(subjects)))
    _say_if_cut(figure, len(subjects), len(typical), "subjects: those fitted worst")
    rows = -np.arange(len(subjects))
    axes.hlines(rows, 0, len(lipids) - 1, color="0.4", linewidth=0.6)
    colours = matplotlib.colors.to_rgba_array(distinct_colours(len(clusters)))
    axes.scatter(across, up, s=5, c=colours[clusters.get_indexer(points["cluster"])], linewidths=0)
    axes.plot(across[beyond], up[beyond], "kx", markersize=4)
    axes.set_yticks(rows, [f"{subject[:16]} ({typical[subject]:.2f})" for subject in subjects])
    middles = pd.Series(np.arange(len(lipids))).groupby(lipids["cluster"].to_numpy()).mean()
    axes.set_xticks(middles, [name[:12] for name in middles.index], rotation=90 * (len(clusters) > 8))
    axes.set(
        title=f"ln(measured / fitted serum); each strip spans ±{reach:g}",
        xlabel="lipids, by cluster",
        ylabel="subject (median size)",
    )
    axes.margins(0.01)
    return figure


def draw_reverse(tables: Tables) -> Figure:
    table = tables["held_out_fractions"]
    scored = table[table["measured"] > 0].dropna(subset="median")
    figure, panels = new_figure(3, size=(3.2, 2.7))
    fractions = list(table["fraction"].unique())
    baseline = ("by_share", "Serum × mean share") if "by_share" in table else ("naive", "Mean amount")
    predictors = ((*baseline, "0.6", -0.2), ("median", "Model", COLOURS[0], 0.2))
    for axes, (column, name, colour, shift) in zip(panels, predictors, strict=False):
        axes.plot(scored["measured"], scored[column], ".", markersize=2, color=colour, alpha=0.5)
        axes.set_title(name)
        if len(scored):
            _against_measured(axes, "measured amount (unit of the data)", "predicted amount")
        errors = np.log(scored[column] / scored["measured"]).abs().groupby(scored["fraction"]).median()
        panels[-1].bar(
            np.arange(len(fractions)) + shift, errors.reindex(fractions), 0.4, color=colour, label=name
        )
    panels[-1].set(title="By fraction", ylabel="median absolute error of ln amount")
    panels[-1].margins(y=0.2)
    panels[-1].legend(ncols=2, fontsize=8, loc="upper left", borderaxespad=0, frameon=False)
    _name_ticks(panels[-1], fractions)
    return figure


FIGURES = {
    "shares": draw_shares,
    "coefficients": draw_coefficients,
    "serum": draw_serum,
    "lipids": draw_lipids,
    "residuals": draw_residuals,
    "reverse": draw_reverse,
}
