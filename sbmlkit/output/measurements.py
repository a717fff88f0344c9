"""Simulated against measured values, a panel for each observable."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sbmlkit.output.figures import COLOURS, new_figure, with_unit

MOST_PANELS = 48


def measurement_figure(table: pd.DataFrame, time_unit: str, units: Mapping[str, str]) -> Figure:
    """`table` has PEtab's measurement columns and `simulation`. Points are data and lines the model."""
    keys = (
        ["experimentId"]
        if "simulationConditionId" not in table
        else ["preequilibrationConditionId", "simulationConditionId"]
    )
    names = table.reindex(columns=keys).fillna("").astype(str).agg(" ".join, axis=1).str.strip()
    observables = list(table.assign(experiment=names).groupby("observableId", sort=False))
    figure, panels = new_figure(min(len(observables), MOST_PANELS))
    for axes, (name, rows) in zip(panels, observables, strict=False):
        # Steady states and dose responses have no time course, so they are drawn by experiment.
        by_time = rows["time"].nunique() > 1 and np.isfinite(rows["time"]).all()
        if by_time:
            for k, (experiment, part) in enumerate(
                rows.sort_values("time").groupby("experiment", sort=False)
            ):
                colour = COLOURS[k % len(COLOURS)]
                axes.plot(part["time"], part["measurement"], "o", color=colour, markersize=3)
                axes.plot(part["time"], part["simulation"], "_-", color=colour, label=experiment)
            if 1 < rows["experiment"].nunique() <= 5:
                axes.legend(fontsize=6)
        else:
            position = rows["experiment"].factorize()[0] + 1
            axes.plot(position, rows["measurement"], "o", markersize=3)
            axes.plot(position, rows["simulation"], "_", color=COLOURS[0], markersize=12)
        axes.set(
            title=name, xlabel=with_unit("time", time_unit) if by_time else "experiment, in the table's order"
        )
        axes.set_ylabel(units.get(name) or "value")
    if len(observables) > MOST_PANELS:
        figure.suptitle(f"The first {MOST_PANELS} of {len(observables)} observables", y=1, fontsize=8)
    return figure
