"""The figures that show whether a fit can be trusted."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from scipy.special import ndtri

from sbmlkit.reporting.figures import new_figure, with_unit
from sbmlkit.reporting.style import COLOURS, distinct_colours


def residual_figure(simulations: pd.DataFrame, time_unit: str, labels: Mapping[str, str]) -> Figure:
    rows = simulations[simulations["residual"].notna()]
    residuals, timed = rows["residual"].to_numpy(), np.isfinite(rows["time"].to_numpy())
    codes, names = rows["observableId"].factorize()
    figure, (by_time, by_observable, by_rank) = new_figure(3, size=(3.6, 2.9))
    style: dict[str, Any] = {"s": 12 if len(rows) < 1000 else 3, "alpha": 0.75, "linewidths": 0}
    colours = to_rgba_array(distinct_colours(len(names)))[codes]
    by_time.scatter(rows["time"][timed], residuals[timed], c=colours[timed], **style)
    by_time.set(xlabel=with_unit("time", time_unit), ylabel="residual (noise levels)")
    by_time.axhline(0, color="grey", linewidth=0.7)
    by_observable.scatter(residuals, codes + 1, c=colours, **style)
    by_observable.axvline(0, color="grey", linewidth=0.7)
    by_observable.set(xlabel="residual (noise levels)", ylim=(len(names) + 0.6, 0.4))
    if len(names) <= 16:
        by_observable.set_yticks(
            range(1, len(names) + 1), [labels.get(name, name)[-24:] for name in names], fontsize=7
        )
    else:
        by_observable.set_ylabel("observable, in the table's order")
    quantiles = ndtri((np.arange(len(rows)) + 0.5) / len(rows))
    by_rank.plot(quantiles, quantiles, color="grey", linewidth=0.7)
    by_rank.scatter(quantiles, np.sort(residuals), color=COLOURS[0], **style)
    by_rank.set(xlabel="normal quantile", ylabel="residual (noise levels)")
    return figure


def waterfall_figure(starts: pd.DataFrame) -> Figure:
    figure, (axes,) = new_figure(size=(6.5, 3))
    excess, rank = starts["cost"] - starts["cost"].min(), np.arange(1, len(starts) + 1)
    for status, marker, colour in (("converged", "o", COLOURS[0]), ("stopped", "x", COLOURS[1])):
        if (own := starts["status"] == status).any():
            axes.plot(rank[own], excess[own], marker, color=colour, markersize=4, label=status, clip_on=False)
    if (failed := starts["status"] == "failed").any():
        axes.axvspan(rank[failed][0] - 0.5, len(starts) + 0.5, color="0.9", label="failed")
    axes.set_yscale("symlog", linthresh=1)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    axes.set(xlabel="start, by rank", ylabel="cost above the best")
    axes.set_ylim(-0.1, max(2, 2 * excess[np.isfinite(excess)].max()))
    axes.legend(loc="upper left", frameon=False, fontsize=8)
    return figure


def own_residual_figure(residuals: pd.DataFrame) -> Figure:
    figure, (axes,) = new_figure(size=(7, 2.8))
    axes.axhspan(-1.96, 1.96, color="0.92", label="95% of standard normal errors")
    axes.plot("position", "residual", ".", data=residuals, label="residual")
    axes.set(xlabel="position among the residuals", ylabel="residual (standard errors)")
    figure.legend(loc="outside upper center", ncols=2)
    return figure
