"""What the default search works on: the core in each fitted condition, and the sites' weighted logarithms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sbmlkit.analyses.expansion.method.kinetics.grid import Grid
from sbmlkit.analyses.expansion.method.kinetics.log_cost import COLUMN, RATIO, point_costs, point_weights
from sbmlkit.analyses.expansion.method.noise import chi_square_limit
from sbmlkit.analyses.expansion.method.points import LogPoints
from sbmlkit.analyses.expansion.method.response import Response

# A motif is a simplification, so it may miss a site by this share of the SD of its trend.
_TOLERANCE = 0.05
# What a fit must gain over a flat line to explain anything.
_LEAST_GAIN = 1.0
# In a time course of this many points, the worst after time 0 counts for no more than this.
_OUTLIER_POINTS, _OUTLIER_COST = 6, 7.0
_LEVEL_ITERATIONS = 8


@dataclass(frozen=True, eq=False)
class LogData:
    """Nodes are numbered with the core's inputs first, then their bypasses, then the measured sites.

    Attributes
    ----------
    core
        The curves of the inputs and bypasses on the fine grid: (condition, node, time), the control first.
    twin
        For each node, the first one that has the same curves.
    inputs
        The number of inputs. With several conditions, node `inputs + i` is the bypass of input `i`: a route
        with its time course that no perturbation reaches.
    remainder
        The SD of the part of a log ratio to control that does not pass through the network.
    """

    grid: Grid
    core: np.ndarray
    twin: np.ndarray
    inputs: int
    points: LogPoints
    response: Response
    remainder: float = 0.0

    @cached_property
    def is_core(self) -> np.ndarray:
        return np.arange(len(self.twin)) < self.core.shape[1]

    @cached_property
    def flat(self) -> np.ndarray:
        """Whether each node is a site that does not respond."""
        return np.asarray(~self.response.responds & ~self.is_core)

    @cached_property
    def columns(self) -> np.ndarray:
        """The points' columns, as the kernels read them."""
        table, columns = self.points.columns, np.empty(len(self.points.columns), COLUMN)
        columns["condition"], columns["group"] = table["condition"], table["group"]
        columns["edge"] = np.searchsorted(self.grid.edges, table["time"])
        return columns

    @cached_property
    def time_index(self) -> np.ndarray:
        """The position of each column's time among time 0 and the grid's measured times."""
        return np.searchsorted(np.append(0.0, self.grid.times), self.points.columns["time"])

    @cached_property
    def mean(self) -> np.ndarray:
        return np.ascontiguousarray(np.nan_to_num(self.points.mean))

    @cached_property
    def precision(self) -> np.ndarray:
        """One over each point's whole variance, and 0 where nothing was measured."""
        beyond = self.response.scatter**2 + (_TOLERANCE * self.response.amplitude[:, None]) ** 2
        variance = self.points.variance + beyond + self.points.is_ratio * self.remainder**2
        return np.ascontiguousarray(np.nan_to_num(1 / variance))

    @cached_property
    def groups(self) -> np.ndarray:
        """Whether each column (rows) is in each group that has a level (columns)."""
        group = self.columns["group"]
        return np.asarray(group[:, None] == np.unique(group[group != RATIO]), float)

    @cached_property
    def starts(self) -> np.ndarray:
        """For each column, that of its group's time 0; for a ratio, the control's."""
        return np.asarray(self.groups.argmax(axis=0)[self.groups.argmax(axis=1)])

    @cached_property
    def threshold(self) -> np.ndarray:
        """The cost below which a fit to each site is accepted."""
        measured = self.precision > 0
        return chi_square_limit(measured.sum(axis=1) - (measured @ self.groups > 0).sum(axis=1))

    @cached_property
    def flat_cost(self) -> np.ndarray:
        """The cost of a site that does not move."""
        sites = np.arange(len(self.mean))
        return self.misfit(sites, self.levelled(sites, np.zeros_like(self.mean)))

    def residuals(self, sites: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """Return `fitted` (fit, column) minus the data, in units of their errors."""
        return np.asarray(np.sqrt(self.precision[sites]) * (fitted - self.mean[sites]))

    def cost(self, sites: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return np.asarray(point_costs(self.residuals(sites, fitted)).sum(axis=1))

    def misfit(self, sites: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """Return the cost that is held against the limit, in which one wild time is forgiven."""
        costs = point_costs(self.residuals(sites, fitted))
        later = ~self.points.is_ratio & (self.columns["edge"] > 0)
        forgiven = (self.precision[:, later] > 0).sum(axis=1)[sites] >= _OUTLIER_POINTS - 1
        return np.asarray(
            costs.sum(axis=1) - forgiven * np.maximum(costs[:, later].max(axis=1) - _OUTLIER_COST, 0)
        )

    def levelled(self, sites: np.ndarray, logs: np.ndarray) -> np.ndarray:
        """Return `logs` (fit, column), with each group moved to the level that fits best."""
        weights = self.precision[sites]
        for _ in range(_LEVEL_ITERATIONS):
            totals = np.maximum(weights @ self.groups, np.finfo(float).tiny)
            logs = logs + ((weights * (self.mean[sites] - logs)) @ self.groups / totals) @ self.groups.T
            weights = self.precision[sites] * point_weights(self.residuals(sites, logs))
        return logs

    def logs_of(self, values: np.ndarray) -> np.ndarray:
        """Return the columns, before levelling, of p (condition, fit, time 0 and the measured times)."""
        own, control = values[self.columns["condition"], :, self.time_index], values[0, :, self.time_index]
        return np.asarray((np.log(own) - self.points.is_ratio[:, None] * np.log(control)).T)

    def follows(self, sites: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """Return whether each fit leaves time 0 the way its site does.

        A robust cost alone could write time 0 off as an outlier, and so call a rise a fall.
        """
        courses = ~self.points.is_ratio
        fit, data = (values - values[:, self.starts] for values in (fitted, self.mean[sites]))
        return np.asarray((self.precision[sites] * fit * data)[:, courses].sum(axis=1) > 0)

    def explains(self, sites: np.ndarray, cost: np.ndarray) -> np.ndarray:
        """Return whether each cost passes the site's limit, and is clearly below that of a flat line."""
        return np.asarray(cost < np.minimum(self.threshold, self.flat_cost - _LEAST_GAIN)[sites])
