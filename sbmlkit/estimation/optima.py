"""The separate optima of a fit that are good enough to matter."""

import numpy as np

from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.space import Space
from sbmlkit.runs.result import Result

COST_WINDOW = 12.0  # an optimum this much worse than the best would need 100,000 times its volume to matter
LEAST_WEIGHT = 0.005  # an optimum with a smaller share of the posterior lies outside every 95% band
_BARRIER = 2.0  # the rise in cost on the way between two optima that makes them distinct
_MOST_COMPARED, _POINTS_BETWEEN = 60, 7


def fitted_optima(source: object, space: Space) -> tuple[np.ndarray, np.ndarray] | None:
    """The points at which a fit's searches ended, with their costs. None for anything but a fit."""
    if not (isinstance(source, Result) and {"optima", "starts"} <= source.tables.keys()):
        return None
    points = source.tables["optima"].pivot(index="start", columns="id", values="value")[space.ids]
    costs = source.tables["starts"].set_index("start")["cost"][points.index]
    return space.to_scale(points.to_numpy()), costs.to_numpy()


def distinct_optima(objective: Objective, points: np.ndarray, costs: np.ndarray) -> list[np.ndarray]:
    """From best to worst, the good ones that have a ridge of cost between them and each better one."""
    order = np.argsort(costs, kind="stable")
    kept: list[int] = []
    shares = np.linspace(0, 1, _POINTS_BETWEEN + 2)[1:, None]
    for k in order[costs[order] <= np.nanmin(costs) + COST_WINDOW][:_MOST_COMPARED]:
        ways = (
            objective.many(points[j] + shares * (points[k] - points[j]), derivatives=False).value
            for j in kept
        )
        if all(way.max() > way[-1] + _BARRIER for way in ways):
            kept.append(k)
    return list(points[kept])
