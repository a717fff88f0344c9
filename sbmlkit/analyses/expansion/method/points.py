"""The measurements on the log scale: a mean and its variance for each site, condition and time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import fdtri

from sbmlkit.analyses.expansion.method.kinetics.log_cost import RATIO
from sbmlkit.analyses.expansion.method.noise import clearly_most, moderated_variances
from sbmlkit.analyses.expansion.readers.phosphosites import Phosphosites

# The replicates behind a mean whose table does not say.
_ASSUMED_REPLICATES = 3.0
# How many degrees of freedom the site's variance counts for beside that of one of its points.
_SITE_DEGREES = 8.0


@dataclass(frozen=True, eq=False)
class LogPoints:
    """Natural logarithms, with a row for each node and a column for each row of `columns`.

    Attributes
    ----------
    columns
        `condition` (its number; 0 is the control), `time` and `group`. The time courses of one group are on
        one scale. Ratios to control come last, in the group `RATIO`.
    mean, variance
        Both NaN where nothing was measured. The variance is that of the mean.
    n
        The number of replicates.
    site_variance, degrees
        The moderated variance of one replicate of each time course, and its degrees of freedom.
    replicates, column_of
        The time courses' single replicates (node, sample), if the table has them, and each one's column.
    """

    columns: pd.DataFrame
    mean: np.ndarray
    variance: np.ndarray
    n: np.ndarray
    site_variance: np.ndarray
    degrees: np.ndarray
    replicates: np.ndarray
    column_of: np.ndarray

    @property
    def is_ratio(self) -> np.ndarray:
        """Whether each column is a ratio to control."""
        return np.asarray(self.columns["group"] == RATIO)

    @property
    def has_replicates(self) -> bool:
        """Whether a single replicate can be held out."""
        return len(np.unique(self.column_of)) < len(self.column_of)

    @property
    def courses(self) -> list[np.ndarray]:
        """The columns of each condition's time course, the control first."""
        return [np.asarray(own.index) for _, own in self.columns[~self.is_ratio].groupby("condition")]

    def shuffled(self, rng: np.random.Generator) -> "LogPoints":
        """Return the points with each time course in a random order. Replicates stay together."""
        order = np.tile(np.arange(len(self.columns)), (len(self.mean), 1))
        for course in self.courses:
            # A gap stays where it is.
            missing = np.isnan(self.mean[:, course])
            places = np.argsort(missing, axis=1, kind="stable")
            drawn = np.argsort(np.where(missing, 2.0, rng.random(missing.shape)), axis=1, kind="stable")
            np.put_along_axis(order, course[places], course[drawn], axis=1)
        moved = {
            name: np.take_along_axis(getattr(self, name), order, 1) for name in ("mean", "variance", "n")
        }
        return replace(self, **moved)

    def held_out(self) -> tuple["LogPoints", np.ndarray]:
        """Return the points without the first replicate of each that has several, and those replicates."""
        left = np.full(self.mean.shape, np.nan)
        for sample in reversed(range(len(self.column_of))):
            values, column = self.replicates[:, sample], self.column_of[sample]
            left[:, column] = np.where(np.isnan(values), left[:, column], values)
        left[(self.n < 2) | np.isnan(self.mean)] = np.nan
        n = self.n - ~np.isnan(left)
        with np.errstate(invalid="ignore"):
            mean, variance = (self.n * self.mean - np.nan_to_num(left)) / n, self.variance * self.n / n
        return replace(self, mean=mean, variance=variance, n=n), left

    def resampled(self, nodes: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        """Return how the means (node, column, draw) move when replicates are drawn with replacement.

        A point without replicates of its own moves by normal noise of its variance.
        """
        moves = rng.standard_normal((len(nodes), len(self.columns), draws))
        moves *= np.sqrt(np.nan_to_num(self.variance[nodes]))[:, :, None]
        for column in np.unique(self.column_of):
            own = np.sort(self.replicates[nodes][:, self.column_of == column], axis=1)
            n = (~np.isnan(own)).sum(axis=1)
            own, rows, n = own[n > 1] - self.mean[nodes[n > 1], column, None], n > 1, n[n > 1, None]
            total = np.zeros((len(own), draws))
            for count in range(own.shape[1]):
                total += (count < n) * np.take_along_axis(own, rng.integers(n, size=total.shape), axis=1)
            # A bootstrap of n values understates their variance by (n - 1) / n.
            moves[rows, column] = np.nan_to_num(total) / np.sqrt(n * (n - 1))
        return moves


def log_points(
    measured: Phosphosites,
    rows: np.ndarray,
    numbers: Mapping[str, int],
    *,
    moderated: bool,
    relative_error: float | None,
) -> LogPoints:
    """Summarise the time courses. `rows` has each node's row of `measured`, or -1; `numbers` the conditions'.

    Fold changes have no time 0 of their own, though they all share its error. They get one at 1, as
    uncertain as their other points.
    """

    def by_node(values: np.ndarray) -> np.ndarray:
        return np.where(rows[:, None] >= 0, values[rows], np.nan)

    logs = np.log(by_node(measured.values))
    samples = measured.samples.assign(condition=measured.samples["condition"].map(numbers))
    columns, relative = _columns(samples, logs)
    point = ["condition", "time"]
    column_of = pd.MultiIndex.from_frame(columns[point]).get_indexer(pd.MultiIndex.from_frame(samples[point]))
    n, mean, squares = _summarise(logs, column_of, len(columns))
    lost = np.zeros(len(logs))  # degrees of freedom, to the levels of replicates
    if measured.sem is not None and measured.n is not None:
        relative_sem = np.nan_to_num(by_node(measured.sem / measured.values))
        counts = np.nan_to_num(by_node(measured.n), nan=_ASSUMED_REPLICATES)
        counts = np.where(relative_sem > 0, np.maximum(counts, 2), counts)
        n[:, column_of] *= counts
        squares[:, column_of] = relative_sem**2 * counts * (counts - 1)
        logs, column_of = logs[:, :0], column_of[:0]
    elif moderated and (paired := _without_replicate_levels(logs, column_of, columns, relative)):
        logs, column_of, lost = paired
        relative = []
        n, mean, squares = _summarise(logs, column_of, len(columns))
    degrees = np.where(squares > 0, n - 1, 0.0)
    for condition in relative:
        start, *later = np.flatnonzero(columns["condition"] == condition)
        usual = n[:, later].sum(axis=1) / np.maximum((n[:, later] > 0).sum(axis=1), 1)
        mean[usual > 0, start] = 0.0
        n[:, start] = np.where(degrees[:, start] > 0, n[:, start], usual)
        logs, column_of = logs[:, column_of != start], column_of[column_of != start]
    degrees *= np.maximum(1 - lost / np.maximum(degrees.sum(axis=1), 1), 0.0)[:, None]
    typical = None if relative_error is None else relative_error**2 * np.median(n[n > 0])
    site_variance, site_degrees = moderated_variances(squares.sum(axis=1), degrees.sum(axis=1), typical)
    with np.errstate(divide="ignore", invalid="ignore"):
        if moderated:
            variance = (_SITE_DEGREES * site_variance[:, None] + squares) / (_SITE_DEGREES + degrees)
        else:
            # A time 0 without an error of its own is as uncertain as the site's other points.
            pooled = squares.sum(axis=1, keepdims=True) / degrees.sum(axis=1, keepdims=True)
            variance = np.where((columns["time"] == 0).to_numpy() & (degrees == 0), pooled, squares / degrees)
        variance = np.where(np.isnan(mean), np.nan, variance / n)
    mean[np.isnan(variance)] = np.nan
    return LogPoints(columns, mean, variance, n, site_variance, site_degrees, logs, column_of)


def with_ratios(points: LogPoints, ratios: pd.DataFrame) -> LogPoints:
    """Add ratios to control: `node, condition` (its number), `time, log_mean, log_sem, n`."""
    by_column = ratios.groupby(["condition", "time"])
    cells = ratios["node"].to_numpy(), by_column.ngroup().to_numpy()
    replicated = (ratios["log_sem"] > 0).to_numpy()
    n = ratios["n"].fillna(_ASSUMED_REPLICATES).where(ratios["log_sem"].notna(), 1.0).to_numpy()
    degrees = np.where(replicated, np.maximum(n - 1, 1), 0.0)
    # A ratio of two samples has twice the variance of one.
    variance = 2 * points.site_variance[cells[0]]
    if replicated.any():
        variance, _ = moderated_variances(
            ratios["log_sem"].fillna(0.0).to_numpy() ** 2 * n * degrees, degrees
        )
    added = {}
    for name, values in (("mean", ratios["log_mean"]), ("variance", variance / n), ("n", n)):
        matrix = np.full((len(points.mean), by_column.ngroups), np.nan)
        matrix[cells] = values
        added[name] = np.hstack([getattr(points, name), matrix])
    columns = by_column.size().reset_index()[["condition", "time"]].assign(group=RATIO)
    return replace(points, columns=pd.concat([points.columns, columns], ignore_index=True), **added)


def _summarise(logs: np.ndarray, group_of: np.ndarray, groups: int) -> tuple[np.ndarray, ...]:
    """The count, mean and sum of squared deviations of each group of samples."""
    member = np.eye(groups)[group_of]
    n = ~np.isnan(logs) @ member
    mean = np.nan_to_num(logs) @ member / np.where(n > 0, n, np.nan)
    squares = np.nan_to_num(logs - mean[:, group_of]) ** 2 @ member
    return n, mean, np.where(squares > np.finfo(float).eps, squares, 0.0)


def _without_replicate_levels(
    logs: np.ndarray, column_of: np.ndarray, columns: pd.DataFrame, relative: list[int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Take away what a replicate has at all its times, as from a batch or its own time 0, if that is much.

    Returns the samples, each one's column, and the degrees of freedom that each node loses.
    """
    conditions = columns["condition"].to_numpy()

    def levels(logs: np.ndarray, column_of: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each sample's deviation from its point and its replicate's level; the degrees lost and left."""
        replicate = pd.Series(column_of).groupby(column_of).cumcount().to_numpy()
        courses, course_of = np.unique([conditions[column_of], replicate], axis=1, return_inverse=True)
        n, mean, _ = _summarise(logs, column_of, len(columns))
        deviations = np.where(n[:, column_of] > 1, logs - mean[:, column_of], np.nan)
        counts, level, _ = _summarise(deviations, course_of.ravel(), courses.shape[1])
        by_condition = (counts > 0) @ np.eye(conditions.max() + 1)[courses[0]]
        lost = np.maximum(by_condition - 1, 0).sum(axis=1)
        shift, left = np.nan_to_num(level)[:, course_of.ravel()], np.maximum(n - 1, 0).sum(axis=1) - lost
        return deviations, shift, lost, left

    starts = np.flatnonzero(np.isin(conditions, relative) & (columns["time"] == 0))
    later = ~np.isin(column_of, starts)
    logs, column_of = logs[:, later], column_of[later]
    deviations, shift, lost, left = levels(logs, column_of)
    between = (shift**2 * ~np.isnan(deviations)).sum(axis=1)
    within = np.nansum((deviations - shift) ** 2, axis=1)
    usable = (lost > 0) & (left > 0) & (within > 0)
    above = (between * left > within * lost * fdtri(lost, left, 0.5))[usable]
    if not clearly_most(above):
        return None
    # Each replicate of fold changes gets its time 0 back, so that this moves with the replicate's level.
    for start in starts:
        own = conditions[column_of] == conditions[start]
        replicate = pd.Series(column_of[own]).groupby(column_of[own]).cumcount().to_numpy()
        counts = _summarise(logs[:, own], replicate, replicate.max() + 1)[0]
        logs = np.hstack([logs, np.where(counts > 0, 0.0, np.nan)])
        column_of = np.append(column_of, np.full(counts.shape[1], start))
    _, shift, lost, _ = levels(logs, column_of)
    return logs - shift, column_of, lost


def _columns(samples: pd.DataFrame, logs: np.ndarray) -> tuple[pd.DataFrame, list[int]]:
    """The columns, and the conditions whose values are fold changes over their own time 0."""
    relative: list[int] = []
    for condition in np.unique(samples["condition"]):
        basal = logs[:, ((samples["condition"] == condition) & (samples["time"] == 0)).to_numpy()]
        basal = basal[~np.isnan(basal)]
        # A condition without a time 0 shares the control's, if that was measured.
        if np.allclose(basal, 0, atol=1e-5) if len(basal) else condition == 0 or 0 in relative:
            relative.append(condition)
    starts = pd.DataFrame({"condition": np.array(relative, int), "time": 0.0})
    columns = pd.concat([samples[["condition", "time"]], starts]).drop_duplicates()
    columns["group"] = columns["condition"].where(columns["condition"].isin(relative), 0)
    return columns.sort_values(["group", "condition", "time"], ignore_index=True), relative
