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

_MOST_PANELS, _MOST_ROWS, _MOST_STACKED = 11, 60, 8
_MOST_STRIPS = 30
_MOST_CLUSTERS_OF_SINGLE_LIPIDS = 5


def _largest_clusters(tables: Tables, most: int) -> list[str]:
    sizes = tables["errors"].iloc[1:].query("lipids > 0")
    return list(sizes.nlargest(most, "lipids").sort_index()["cluster"])


def _say_if_cut(figure: Figure, shown: int, total: int, what: str) -> None:
    if shown < total:
        place = {} if figure.get_constrained_layout() else {"y": 0.998}
        figure.suptitle(f"{shown} of {total} {what}", x=0.995, ha="right", fontsize=8, **place)


def _cluster_rows(tables: Tables, panels: int, rowed: int) -> tuple[Figure, list[Axes], list[str]]:
    """A figure whose first panels, so many as are `rowed`, have a row for each cluster."""
    clusters, columns = _largest_clusters(tables, _MOST_ROWS), min(panels, 5)
    size = (min(3.6, 11 / columns), max(1.2 + 0.22 * len(clusters), 2.6))
    figure, all_axes = new_figure(panels, columns=columns, size=size, fit_labels=True)
    _say_if_cut(figure, len(clusters), len(tables["errors"]) - 1, "clusters")
    for place, axes in enumerate(all_axes[:rowed]):
        _name_rows(axes, clusters)
        axes.tick_params(labelleft=place % columns == 0)
    return figure, all_axes, clusters


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [name[:16] for name in names], fontsize=8)
    axes.set_ylim(len(names) - 0.5, -0.5)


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
    figure, (*panels, by_cluster), clusters = _cluster_rows(tables, 3, rowed=2)
    table = tables["shares"]
    fractions = list(table["fraction"].unique())
    amounts, shares = (
        table.pivot(index="cluster", columns="fraction", values=name)[fractions]
        for name in ("abundance", "share")
    )
    for axes, values, title in zip(panels, (amounts, shares), ("As measured", "Of serum"), strict=True):
        _stacked_rows(axes, values.loc[clusters])
        axes.set_title(title)
    figure.legend(*panels[0].get_legend_handles_labels(), ncols=6, loc="outside lower left", frameon=False)
    largest = amounts.index.isin(amounts.sum(axis=1).nlargest(_MOST_STACKED).index)
    _stacked_rows(by_cluster, amounts.groupby(amounts.index.where(largest, "the others")).sum().T)
    _name_rows(by_cluster, fractions)
    by_cluster.set_title("Each fraction, by cluster")
    by_cluster.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8, frameon=False, handlelength=1)
    return figure


def _stacked_rows(axes: Axes, values: pd.DataFrame) -> None:
    percent = 100 * values.div(values.sum(axis=1), axis=0).fillna(0.0)
    left = percent.cumsum(axis=1) - percent
    for name, colour in zip(percent, distinct_colours(percent.shape[1]), strict=True):
        axes.barh(
            np.arange(len(percent)), percent[name], left=left[name], color=colour, label=f" {name[:12]}"
        )
    axes.set(xlim=(0, 100), xlabel="share (%)")


def draw_coefficients(tables: Tables) -> Figure:
    table = tables["coefficients"]
    fractions = list(table["fraction"].unique())
    figure, panels, clusters = _cluster_rows(tables, len(fractions), rowed=len(fractions))
    # The long tail of a coefficient with no data must not flatten the others.
    ends = table[["lower", "upper"]].to_numpy().clip(table["median"].min() - 1, table["median"].max() + 1)
    limits = np.exp([min(ends.min(), 0) - 0.1, max(ends.max(), 0) + 0.1])
    for axes, fraction in zip(panels, fractions, strict=True):
        rows = table[table["fraction"] == fraction].set_index("cluster").loc[clusters].reset_index()
        median, lower, upper = (np.exp(rows[name]) for name in ("median", "lower", "upper"))
        axes.axvline(1, color="0.4", linewidth=0.7)
        colours = np.where(rows["rests_on_prior"], "#999999", COLOURS[0]).tolist()
        axes.hlines(rows.index, lower, upper, colors=colours)
        faces = np.where(rows["rests_on_prior"], "#FFFFFF", colours)
        axes.scatter(median, rows.index, c=faces, edgecolors=colours, zorder=3)
        axes.set(title=fraction[:24], xscale="log", xlim=limits, xlabel="coefficient")
    return figure


def draw_serum(tables: Tables) -> Figure:
    clusters, serum = _largest_clusters(tables, _MOST_PANELS), tables["serum"]
    figure, (*panels, gain) = new_figure(
        len(clusters) + 1, columns=3 if len(clusters) < 6 else 4, size=(3.1, 2.5)
    )
    _say_if_cut(figure, len(clusters), len(tables["errors"]) - 1, "clusters: the largest")
    subject = pd.factorize(serum["subject"])[0]
    for axes, cluster in zip(panels, clusters, strict=True):
        chosen = (serum["cluster"] == cluster).to_numpy()
        colours = matplotlib.colormaps["tab20"](subject[chosen] % 20)
        axes.scatter(serum["serum"][chosen], serum["fitted"][chosen], s=5, c=colours, linewidths=0)
        axes.set_title(f"Cluster {cluster}"[:40])
        _against_measured(axes, "measured serum (unit of the data)", "predicted serum")
    errors, place = tables["errors"].set_index("cluster").loc[clusters], np.arange(len(clusters))
    fall = 100 * (1 - errors["fitted_error"] / errors["sum_error"])
    gain.barh(place - 0.2, fall, 0.4, color="0.7", label="fitted")
    if errors["held_out_error"].notna().any():
        fall = 100 * (1 - errors["held_out_error"] / errors["held_out_sum_error"])
        gain.barh(place + 0.2, fall, 0.4, color=COLOURS[0], label="held out")
    _name_rows(gain, [name[:8] for name in clusters])
    gain.set(title="Gain over the plain sum", xlabel="fall in error (%)")
    gain.set_xlim(right=135)
    gain.legend(fontsize=7, loc="upper right", borderaxespad=0, handlelength=0.8, frameon=False)
    return figure


def draw_lipids(tables: Tables) -> Figure:
    clusters = _largest_clusters(tables, _MOST_CLUSTERS_OF_SINGLE_LIPIDS)
    serum, chosen = tables["serum"], []
    for cluster in clusters:
        lipids = tables["clusters"]["lipid"][tables["clusters"]["cluster"] == cluster].to_numpy()
        chosen += list(lipids[np.unique(np.linspace(0, len(lipids) - 1, 3).astype(int))])
    groups = list(serum["group"].unique())
    figure, panels = new_figure(len(chosen), columns=5, size=(2.25, 2.0), fit_labels=len(groups) > 1)
    _say_if_cut(figure, len(clusters), len(tables["errors"]) - 1, "clusters")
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
        figure.legend(
            *panels[0].get_legend_handles_labels(), ncols=8, loc="outside lower center", frameon=False
        )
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
