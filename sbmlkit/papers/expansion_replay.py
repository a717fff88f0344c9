"""The published adipocyte network, simulated again from its stored constants."""

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.kinetics.grid import Grid
from sbmlkit.analyses.expansion.method.kinetics.network import rejoined, simulate_network
from sbmlkit.analyses.expansion.method.tables import fits_of

# The original splits each site evenly between its forms and lets it rest for this many minutes.
REST = 60_000.0


def replay_published(model: pd.DataFrame, core_curves: pd.DataFrame, time: float = 20.0) -> pd.DataFrame:
    """Return log2 of each condition's (columns) ratio to the first one, for each site (rows) at `time`.

    `core_curves` has `condition, site, time, value`, at time 0 and the measured times.
    """
    curves = core_curves.pivot(index=["condition", "site"], columns="time", values="value")
    grid = Grid.through(curves.columns.to_numpy(float)[1:]).fine
    conditions = core_curves["condition"].unique()
    names = pd.Index([*curves.loc[conditions[0]].index, *model["site"]])
    fits = fits_of(model, names)
    levels = {}
    for condition in conditions:
        core = rejoined(curves.loc[condition].to_numpy(), grid)
        network = simulate_network(fits, core, grid, len(names), settle=REST)
        levels[condition] = np.log2(grid.at(network[fits["site"]], np.array([time]))[:, 0])
    table = pd.DataFrame(levels, index=pd.Index(model["site"]))
    return table[conditions[1:]].sub(table[conditions[0]], axis=0)
