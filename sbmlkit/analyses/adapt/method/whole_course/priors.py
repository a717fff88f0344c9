"""What is believed before the data: of the baseline, of each parameter's drift, and of its genes' hold on it.

ln p(t) = baseline + drift(t) + coupling * genes(t). Every unknown is held as a standard normal coordinate.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from sbmlkit.analyses.adapt.method.study import ConditionStudy
from sbmlkit.analyses.adapt.method.whole_course.kernels.sweeps import Choices
from sbmlkit.estimation.ensemble import Drift, Members
from sbmlkit.estimation.space import Space
from sbmlkit.jit.lanes import aligned_zeros
from sbmlkit.problem.problem import Parameter

# The SD of the change in ln p at the end.
SIZES = np.array([0.01, 0.15, 0.4, 1.0, 2.0])
# The shares of parameters with each size are learnt. Either some parameters drift or nearly all do, and each
# regime has Dirichlet counts. They are high, since the data show only the drift that they can feel: shares
# that followed those few would leave every other parameter a band that says it is constant.
SIZE_COUNTS = np.array([[20.0, 0.5, 2.0, 17.0, 0.6], [0.5, 1.0, 5.0, 4.0, 0.3]])
REGIME_SHARES = np.array([2, 1]) / 3
# A kind of drift is a size and a shape. Kind 0 counts as constant.
_SMOOTH, _ROUGH, _LATE = range(3)
KIND_SIZES = np.array([0, 1, 2, 2, 3, 3, 3, 4])
_KIND_SHAPES = np.array([_SMOOTH, _SMOOTH, _SMOOTH, _ROUGH, _SMOOTH, _ROUGH, _LATE, _ROUGH])
KIND_SHARES = 1 / np.bincount(KIND_SIZES)[KIND_SIZES]
KIND_ODDS = KIND_SHARES * (REGIME_SHARES @ (SIZE_COUNTS / SIZE_COUNTS.sum(axis=1, keepdims=True)))[KIND_SIZES]
OPEN_KIND = 4  # what every parameter starts with
SMOOTH_LENGTH, ROUGH_LENGTH = 0.7, 0.5  # of the course
# A parameter ignores its genes, follows them in part, or follows them fully. These shares are learnt too.
COUPLING_MEANS, COUPLING_SDS = np.array([0.0, 0.5, 1.0]), np.array([0.01, 0.2, 0.2])
# With half of the prior on "ignores", a parameter that no measurement feels would never follow its genes.
COUPLING_COUNTS = np.array([0.4, 0.8, 0.8])

_OFF_THE_LINE = 1e-3  # of its size: how far a constant parameter leaves a straight line
_MOST_INTERVALS = 16  # between sampling times, that each get their own knots
_BOUND_MARGIN = 0.1  # in ln p: from here on, drift toward a bound slows down
_COORDINATES = np.linspace(-6, 6, 2401)


class BaselinePrior:
    """Maps standard normal coordinates to each parameter's prior within its bounds, or else to the bounds.

    An initialization prior is only a hint: it becomes a normal distribution that the data can leave.
    """

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.space = space = Space([replace(p, start_prior=None) if p.prior else p for p in parameters])
        quantiles = ndtr(_COORDINATES)
        self._scaled = space.starts_at(np.tile(quantiles[:, None], len(space)))
        weights = np.gradient(quantiles)
        means = weights @ self._scaled
        self.spreads = np.sqrt(weights @ (self._scaled - means) ** 2)
        least = np.minimum((space.upper - space.lower) / np.sqrt(12), space.sizes(means))
        for k in (k for k, parameter in enumerate(space.parameters) if parameter.start_prior):
            self.spreads[k] = sd = max(self.spreads[k], least[k], 1e-300)
            first, last = ndtr((np.array([space.lower[k], space.upper[k]]) - means[k]) / sd)
            self._scaled[:, k] = means[k] + sd * ndtri(first + quantiles * (last - first))
        # How far a unit of each coordinate moves the parameter, in ln p.
        self.reach = np.where(space.logarithmic, self.spreads * space.derivatives(np.ones(len(space))), 1.0)

    def __call__(self, coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The linear values, and their derivatives."""
        space, width = self.space, _COORDINATES[1] - _COORDINATES[0]
        places = (np.nan_to_num(coordinates) - _COORDINATES[0]) / width
        cells, columns = np.clip(places, 0, len(_COORDINATES) - 2).astype(int), np.arange(len(space))
        low = self._scaled[cells, columns]
        rise = self._scaled[cells + 1, columns] - low
        values = space.to_linear(np.clip(low + (places - cells) * rise, space.lower, space.upper))
        return values, space.derivatives(values) * rise / width

    def within(self, ends: np.ndarray) -> "BaselinePrior":
        """The same prior, cut at these lower and upper coordinates."""
        cut, (first, last) = copy(self), ndtr(ends)
        cut._scaled = self._scaled.copy()
        for k in np.flatnonzero(np.isfinite(ends).any(axis=0)):
            places = ndtri(first[k] + ndtr(_COORDINATES) * (last[k] - first[k]))
            cut._scaled[:, k] = np.interp(places, _COORDINATES, self._scaled[:, k])
        return cut

    def coordinates_of(self, values: np.ndarray, most: float = 5.0) -> np.ndarray:
        """Of one point. A value on a bound is moved just inside it, where the search can feel it."""
        pairs = zip(self.space.to_scale(values), self._scaled.T, strict=True)
        return np.clip([np.interp(x, scaled, _COORDINATES) for x, scaled in pairs], -most, most)


class DriftPrior:
    """The knots of one condition, and the Gaussian processes on them.

    Time is warped so that the sampling times are evenly spaced: a study samples densely where it expects
    quick change. One shape is warped only half as much, for change that comes later than expected.
    A block of unknowns has a parameter's coupling, then its drift at each knot after the first.
    """

    def __init__(self, study: ConditionStudy, density: int, baseline: BaselinePrior) -> None:
        self.knots, places = knot_places(study, density)
        half_warped = (places + (self.knots - self.knots[0]) / np.ptp(self.knots)) / 2
        shapes = np.array(
            [_covariance(places, False), _covariance(places, True), _covariance(half_warped, False)]
        )
        self.covariances = SIZES[KIND_SIZES, None, None] ** 2 * shapes[_KIND_SHAPES]
        # A constant's slight drift is nearly a line, so one unknown serves for it.
        line = np.outer(places[1:], places[1:]) + np.diag(_OFF_THE_LINE**2 * (np.arange(len(places) - 1) > 0))
        self.covariances[0] = SIZES[0] ** 2 * line
        kinds, size = len(KIND_SIZES), len(self.knots)
        self.factors, self.inverse_factors = np.zeros((2, kinds, size, size))
        self.factors[:, 1:, 1:] = np.linalg.cholesky(self.covariances)
        self.inverse_factors[:, 1:, 1:] = np.linalg.inv(self.factors[:, 1:, 1:])
        self._precisions = (self.inverse_factors.transpose(0, 2, 1) @ self.inverse_factors)[:, 1:, 1:]
        self.signed, self._drifting = study.signed, study.drifting
        # A parameter that may be negative drifts on its own scale.
        spreads = dict(zip(baseline.space.ids, baseline.spreads, strict=True))
        rows = [study.problem.parameters[name] for name in study.drifting.values()]
        own = [np.fmax(abs(row.nominal), min(spreads[row.id], 1.0)) for row in rows]
        self.units = np.where(self.signed, own, 1.0)
        with np.errstate(divide="ignore"):
            low, high = self.levels_of(study.bounds)
        self._margin = np.minimum(_BOUND_MARGIN * self.units, (high - low) / 10)[:, None] + 1e-300
        self._low, self._high = low[:, None] + self._margin, high[:, None] - self._margin

    def choices(self) -> Choices:
        """As the sweeps take them. Alignment does not survive a pickle, so they are made on the spot."""
        precisions = aligned_zeros(1, self.factors.size).reshape(self.factors.T.shape)
        precisions[1:, 1:] = self._precisions.T
        diagonals = np.log(self._precisions.diagonal(axis1=1, axis2=2)).sum(axis=1)
        determinants = np.linalg.slogdet(self._precisions)[1] - diagonals
        return Choices(
            precisions,
            determinants,
            KIND_SIZES,
            KIND_SHARES,
            SIZE_COUNTS,
            REGIME_SHARES,
            COUPLING_MEANS,
            COUPLING_SDS**-2,
        )

    def levels_of(self, values: np.ndarray) -> np.ndarray:
        """What runs straight between knots: ln p, or a signed p itself. Parameters are on the last axis."""
        return np.where(self.signed, values, np.log(np.where(self.signed, 1.0, values)))

    def values_of(self, levels: np.ndarray) -> np.ndarray:
        """From levels by member, parameter and knot, the values by member, knot and parameter."""
        levels = levels.transpose(0, 2, 1)
        return np.where(self.signed, levels, np.exp(np.where(self.signed, 0.0, levels)))

    def members(self, tables: np.ndarray, levels: np.ndarray) -> Members:
        """With these levels, as the engines run them."""
        values = self.values_of(levels)
        signed = frozenset(np.array(list(self._drifting))[self.signed].tolist())
        return Members(
            tables, np.arange(len(tables)), Drift(self._drifting, self.knots, values, signed=signed)
        )

    def levels(self, baselines: np.ndarray, changes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The levels (member, parameter, knot), kept within the bounds; their derivatives by the changes;
        and the factor that turns those into derivatives by the baseline's linear value."""
        start, margin = self.levels_of(baselines)[:, :, None], self._margin
        inner = np.clip(start, self._low, self._high)
        slowing = np.maximum(1 - np.abs(start - inner) / margin, 1e-6)
        free = inner + (start - inner) / slowing + self.units[:, None] * changes
        inner = np.clip(free, self._low, self._high)
        share = 1 / (1 + np.abs(free - inner) / margin)
        by_baseline = np.where(self.signed, 1 / self.units, 1 / baselines) / slowing[:, :, 0] ** 2
        return inner + (free - inner) * share, self.units[:, None] * share**2, by_baseline


def knot_places(study: ConditionStudy, density: int) -> tuple[np.ndarray, np.ndarray]:
    """The knots in time, and in warped time from 0 to 1."""
    first, last = study.grid[0], study.sampling_times[-1]
    switches = [p.start for p in study.periods if first < p.start < last]
    anchors = np.union1d(study.sampling_times, [*switches, *study.left_out])
    intervals, most = len(anchors) - 1, _MOST_INTERVALS * density
    if intervals <= most:
        places = np.linspace(0, intervals, intervals * min(density, most // intervals) + 1)
    else:
        places = np.round(np.linspace(0, intervals, most + 1))
    return np.interp(places, np.arange(len(anchors)), anchors), places / intervals


def _covariance(places: np.ndarray, rough: bool) -> np.ndarray:
    """A Matern process of order 1/2 or 3/2, less its value at the start, with variance 1 at the end."""
    distances = np.abs(places[:, None] - places) * (1 / ROUGH_LENGTH if rough else np.sqrt(3) / SMOOTH_LENGTH)
    stationary = np.exp(-distances) * (1 if rough else 1 + distances)
    pinned = (stationary - stationary[:1] - stationary[:, :1] + 1)[1:, 1:]
    return pinned / pinned[-1, -1]
