"""The shapes that a rate may take. Each is a Gaussian prior on the spline of log R.

A shape is a set of features: log R is a level plus the features, each times a normal weight. A feature
is a row of spline coefficients, followed by its effect on the logarithm of the first mRNA level.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.splindid.method.samples import Floats, Initial, Integers

MOST_COEFFICIENTS = 131
_MOST_STEPS, _MOST_HARMONICS = 40, 4
_MOST_FEATURES = 80
_SHORTEST_LENGTH = 0.75  # of a smooth shape, in intervals between samples
LEAST_CYCLES = 1.7  # with fewer, a wave is not called a rhythm
_LEAST_SAMPLES_IN_A_CYCLE, _LEAST_SAMPLES_IN_AN_OVERTONE = 2.8, 2.3
_NEGLECTED_VARIANCE = 2e-4  # of a smooth shape, in the features that it leaves out
_EARLY_STRETCH = 8.0  # an early response is this much quicker at the first sample than at the last
_OFF_REST, _FAR_OFF_REST = 2.0, 6.0
# Each overtone beside the one before, and the drift beside the wave.
_RHYTHMS = np.array([(0.25, 0.25), (0.5, 0.15)])
_RHYTHMS_OF_KNOWN_PERIOD = np.array([(0.15, 0.03), (0.5, 0.03), (0.35, 0.3)])
_BATCH_CELLS = 100_000  # sets of sampling times, times the square of their coefficients
_GRID = np.linspace(0, 1, 193)


class Kind(NamedTuple):
    """Shapes that share a prior probability, which `sharing` learns."""

    name: str
    weight: float
    size: float = 0.0  # the correlation length as a share of the series, or the number of cycles in it
    off_rest: float = 0.0  # how far the first mRNA level lies from its steady state, beside the later changes


_CYCLE_STEP = 0.25
_CYCLES = np.append(np.arange(1.25, 6, _CYCLE_STEP), 6 * 1.05 ** np.arange(25))
KINDS = (
    Kind("constant", 0.35),
    Kind("switch", 0.01, off_rest=_OFF_REST),
    *(Kind("trend", 0.02, off_rest=off) for off in (0.0, _FAR_OFF_REST)),
    Kind("step", 0.04),
    *(Kind("early", 0.05, length, off) for length in (1.0, 0.3) for off in (0.0, _OFF_REST)),
    *(Kind("smooth", 0.04, length, off) for length in (0.5, 0.2) for off in (0.0, _OFF_REST)),
    *(Kind("smooth", 0.03, length, _OFF_REST) for length in (0.08, 0.032, 0.013)),
    Kind("early", 0.03, 0.3, _FAR_OFF_REST),
    Kind("smooth", 0.04, 0.15, _FAR_OFF_REST),
    Kind("rough", 0.02),
    *(
        Kind("rhythm", 0.2 * gap / c**2, c, _OFF_REST)
        for c, gap in zip(_CYCLES, np.diff(_CYCLES), strict=False)
    ),
    Kind("period", 1.6, off_rest=1.0),
    Kind("period", 0.2, off_rest=_FAR_OFF_REST),
)


class ShapeSet(NamedTuple):
    """The splines and the shapes of some genes. Those with the same sampling times share a pattern."""

    pattern: Integers  # of each gene
    time: Floats  # pattern, sample
    knots: Floats  # pattern, knot
    from_zero: bool  # whether there is no mRNA at first
    features: Floats  # pattern, feature, coefficient: of all shapes in turn; the first of each is the level
    starts: Integers  # where each shape's features begin, then the end
    kind: Integers  # of each shape, in KINDS
    log_share: Floats  # of each shape in the weight of its kind
    at_rest: Floats  # 1 for each shape that starts from a steady state
    cycles: Floats  # pattern, shape: in the series; 0 unless it is a rhythm

    def of_genes(self, rows: Integers) -> ShapeSet:
        return self._replace(pattern=self.pattern[rows])


def shape_sets(
    times: Floats, size: int | None, initial: Initial | None, period: float | None
) -> Iterator[tuple[Integers, ShapeSet]]:
    """Yield the rows of `times`, a batch at a time, with their shapes.

    Without a `size`, each interval between samples has two pieces. Without `initial`, shapes differ in it.
    """
    count = times.shape[1]
    size = size or min(2 * count + 1, MOST_COEFFICIENTS)
    patterns, pattern = np.unique(times, axis=0, return_inverse=True)
    pattern, given = pattern.ravel(), np.ptp(patterns, axis=1) / (period or np.nan)
    harmonics = np.zeros(len(patterns)) if period is None else _harmonics(given, count)
    for number in np.unique(harmonics):
        alike = np.flatnonzero(harmonics == number)
        for batch in np.array_split(alike, -(-len(alike) * size**2 // _BATCH_CELLS)):
            rows, cycles = np.flatnonzero(np.isin(pattern, batch)), None if period is None else given[batch]
            yield (
                rows,
                _shape_set(np.searchsorted(batch, pattern[rows]), patterns[batch], size, initial, cycles),
            )


def _shape_set(
    pattern: Integers, time: Floats, size: int, initial: Initial | None, given_cycles: Floats | None
) -> ShapeSet:
    patterns, times = time.shape
    ranks, joints = np.linspace(0, 1, times), np.pad(np.linspace(0, 1, size - 2), 3, "edge")
    knots = np.array([np.interp(joints, ranks, own) for own in time])
    centres = (knots[:, 1:-3] + knots[:, 2:-2] + knots[:, 3:-1]) / 3
    clock = (centres - time[:, :1]) / (time[:, -1:] - time[:, :1])
    rank = np.array([np.interp(*own, ranks) for own in zip(centres, time, strict=True)])

    blocks, kinds, at_rest, all_cycles = [], [], [], []
    for index, kind in enumerate(KINDS):
        cycles = _cycles(kind, times, given_cycles)
        features = _features(kind, clock[:, None, None], rank[:, None, None], times, cycles)
        if features is not None:
            resting, (shapes, own) = (
                kind.off_rest == 0 if initial is None else initial != "free",
                features.shape[1:3],
            )
            block = np.zeros((patterns, shapes, own + 2 - resting, size + 1))
            block[:, :, 0], block[:, :, 1 : own + 1, :-1] = 1, features
            block[..., -1] = block[..., 0]
            if not resting:
                block[:, :, -1, -1] = kind.off_rest or _OFF_REST
            blocks.append(block)
            kinds.append(index)
            all_cycles.append(np.broadcast_to(0.0 if cycles is None else cycles, (patterns, shapes)))
            at_rest.append(float(resting and initial != "zero"))
    counts, sizes = np.array([block.shape[1:3] for block in blocks]).T
    return ShapeSet(
        pattern,
        time,
        knots,
        initial == "zero",
        np.hstack([block.reshape(patterns, -1, size + 1) for block in blocks]),
        np.append(0, np.repeat(sizes, counts).cumsum()),
        np.repeat(kinds, counts),
        np.repeat(-np.log(counts), counts),
        np.repeat(at_rest, counts),
        np.hstack(all_cycles),
    )


def _cycles(kind: Kind, times: int, given: Floats | None) -> Floats | None:
    """Return the number of cycles of each of this kind's rhythms, if it has any; by pattern if `given`."""
    if given is not None:
        return given[:, None].repeat(len(_RHYTHMS_OF_KNOWN_PERIOD), axis=1) if kind.name == "period" else None
    if kind.name != "rhythm" or kind.size * _LEAST_SAMPLES_IN_A_CYCLE > times - 1:
        return None
    # Strong overtones need the exact period, and experiments tend to have a whole number of samples in one.
    whole = (times - 1) / round((times - 1) / kind.size)
    return np.array([kind.size, whole if abs(whole - kind.size) <= _CYCLE_STEP / 2 else kind.size])


def _features(kind: Kind, clock: Floats, rank: Floats, times: int, cycles: Floats | None) -> Floats | None:
    """Return this kind's features by pattern, shape, feature and coefficient; None if it could not show.

    `clock` and `rank`, with the same axes, place each coefficient from 0 to 1: by time, and by the samples
    before it.
    """
    if kind.name in ("rhythm", "period"):
        forms = _RHYTHMS if kind.name == "rhythm" else _RHYTHMS_OF_KNOWN_PERIOD
        return None if cycles is None else _rhythms(clock, cycles, times, forms)
    trend, size = 3.0 * (clock - 0.5), clock.shape[-1]
    # Samples lie close where the experimenter expected change, so smoothness goes partly by sample.
    paced = 0.25 * clock + 0.75 * rank
    match kind.name:
        case "trend":
            return trend
        case "step":
            last_before = np.unique(np.linspace(1, size - 3, _MOST_STEPS).round())
            steps = 2.0 * (np.arange(size) > last_before[:, None, None])
            return np.concatenate(np.broadcast_arrays(steps, 0.2 * trend), axis=2)
        case "early":
            warped = np.log1p((_EARLY_STRETCH - 1) * rank) / np.log(_EARLY_STRETCH)
            return np.concatenate([_smooth_features(warped, kind.size, times), trend], axis=2)
        case "smooth":
            if kind.size * (times - 1) < _SHORTEST_LENGTH:
                return None
            return np.concatenate([_smooth_features(paced, kind.size, times), 0.5 * trend], axis=2)
        case "rough":
            waves = np.arange(1, min(3 * times // 2, _MOST_FEATURES))[:, None]
            return np.cos(np.pi * waves * paced) / waves
    return trend[:, :, :0]


def _harmonics(cycles: Floats | float, times: int) -> Integers:
    """A faster overtone would take an error that alternates between samples for a rhythm."""
    return np.clip((times - 1) / (cycles * _LEAST_SAMPLES_IN_AN_OVERTONE), 1, _MOST_HARMONICS).astype(int)


def _rhythms(clock: Floats, cycles: Floats, times: int, forms: Floats) -> Floats:
    """A wave and its overtones, in each of `forms`. Its level, height and phase may drift."""
    overtones, drift = forms.T[..., None, None]
    waves = [np.exp(2j * np.pi * cycles[..., None, None] * clock)]
    for _ in range(1, _harmonics(cycles.max(), times)):
        waves.append(overtones * waves[0] * waves[-1])
    trend = 3.0 * drift * (clock - 0.5)
    waves.append(trend * waves[0])
    return np.concatenate([*(wave.real for wave in waves), *(wave.imag for wave in waves), trend], axis=2)


def _smooth_features(place: Floats, length: float, times: int) -> Floats:
    table = _matern_features(length)[: 3 * times // 2]
    whole, share = np.divmod(np.clip(place, 0, 1 - 1e-12) * (len(_GRID) - 1), 1)
    feature, left = np.arange(len(table))[:, None], whole.astype(int)
    return table[feature, left] * (1 - share) + table[feature, left + 1] * share


@cache
def _matern_features(length: float) -> Floats:
    """The leading eigenfunctions of a Matern 5/2 process around its mean, scaled to a variance of 1."""
    distance = np.sqrt(5) * np.abs(_GRID[:, None] - _GRID) / length
    centring = np.eye(len(_GRID)) - 1 / len(_GRID)
    covariance = centring @ ((1 + distance + distance**2 / 3) * np.exp(-distance)) @ centring
    values, vectors = np.linalg.eigh(covariance)
    shares = values[::-1] / values.sum()
    count = min(np.searchsorted(np.cumsum(shares), 1 - _NEGLECTED_VARIANCE) + 1, _MOST_FEATURES)
    return (vectors[:, ::-1][:, :count] * np.sqrt(len(_GRID) * shares[:count])).T
