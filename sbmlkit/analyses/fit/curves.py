"""The fitted model between the measurements."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.simulator import Simulator
from sbmlkit.problem.problem import start_of

_POINTS, _FEWEST_POINTS, _MOST_ROWS = 120, 30, 100_000
_BETWEEN_NEIGHBOURS = 6  # more points where the measurements are dense, as the experimenter expected change


def smooth_curves(objective: Objective, x: np.ndarray) -> pd.DataFrame:
    """A curve for each time course: the rows of one observable and experiment that share their overrides.

    `row` is the first of them in the measurement table. Where the model has no value, there is no point.
    """
    problem, simulator = objective.problem, objective.simulator
    table = problem.measurements
    timed = table[np.isfinite(table["time"])].assign(row=np.flatnonzero(np.isfinite(table["time"])))
    series = timed.groupby(["observable", "experiment", "overrides"], sort=False)["time"]
    firsts = timed.assign(last=series.transform("max"))[series.cumcount() == 0][
        series.nunique().to_numpy() > 1
    ]
    firsts = firsts.head(_MOST_ROWS // (2 * _FEWEST_POINTS))  # far more than a report draws
    points = min(_POINTS, _MOST_ROWS // max(2 * len(firsts), 1))
    grids = {
        name: _grid(start_of(problem.experiments[name]), rows.to_numpy(), points)
        for name, rows in timed.groupby("experiment", sort=False)["time"]
    }
    times = [
        grids[name][grids[name] <= last]
        for name, last in zip(firsts["experiment"], firsts["last"], strict=True)
    ]
    rows = firsts.iloc[np.repeat(np.arange(len(firsts)), list(map(len, times)))]
    rows, simulation = rows.assign(time=np.concatenate([[], *times])), np.zeros(0)
    if len(rows):
        dense = Simulator(replace(problem, measurements=rows), simulator.stepper.name, simulator.accuracy)
        simulation = dense.predict_many(objective.parameters(x[None])).simulation[0]
    curves = rows[["observable", "experiment", "row", "time"]].assign(simulation=simulation)
    return curves[np.isfinite(simulation)].rename(columns={"experiment": "condition"}).reset_index(drop=True)


def _grid(start: float, times: np.ndarray, points: int) -> np.ndarray:
    known = np.union1d(times, start)
    if len(known) > points:
        return np.union1d(np.linspace(start, known[-1], points), known[:: len(known) // points + 1])
    places = np.linspace(
        0, len(known) - 1, (len(known) - 1) * min(_BETWEEN_NEIGHBOURS, points // len(known)) + 1
    )
    return np.unique(
        [*known, *np.interp(places, np.arange(len(known)), known), *np.linspace(start, known[-1], points)]
    )
