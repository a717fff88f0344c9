"""Bands over the members of an ensemble, and contrasts between two sets of them, paired by member.

Members run along the last axis. NaN marks one that has no value there; the caller counts and reports those.
"""

from typing import NamedTuple

import numpy as np

TIE = 5e-5  # values this close, relative to their size, differ only by the integrator's error
_LEVELS = (0.5, 0.025, 0.975)


class Band(NamedTuple):
    """The median and the central 95%. One member alone has no band, so its ends are NaN."""

    median: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


class Contrast(NamedTuple):
    ratio: Band  # a / b
    difference: Band  # a - b
    probability: np.ndarray  # that a exceeds b, with ties counting half; NaN for one member alone


def band(values: np.ndarray) -> Band:
    # np.nanquantile loops in Python over rows, and interpolates between infinities.
    ordered = np.sort(values, axis=-1)
    last = np.maximum((~np.isnan(ordered)).sum(axis=-1, keepdims=True) - 1, 0)
    places = last * np.array(_LEVELS)
    below, above = (
        np.take_along_axis(ordered, to(places).astype(int), axis=-1) for to in (np.floor, np.ceil)
    )
    with np.errstate(invalid="ignore"):
        between = below + (places % 1) * (above - below)
    found = np.where(np.isfinite(between), between, np.where(places % 1 < 0.5, below, above))
    found[..., 1:] = np.where(last > 0, found[..., 1:], np.nan)
    return Band(*np.moveaxis(found, -1, 0))


def contrast(a: np.ndarray, b: np.ndarray) -> Contrast:
    """Members in the same place are a pair. Those of the longer set that have no partner are left out."""
    count = min(a.shape[-1], b.shape[-1])
    a, b = a[..., :count], b[..., :count]
    with np.errstate(all="ignore"):
        difference = a - b
        tied = np.abs(difference) <= TIE * np.abs(b)
        difference[tied] = 0
        pairs = (~np.isnan(difference)).sum(axis=-1)
        probability = ((difference > 0).sum(axis=-1) + tied.sum(axis=-1) / 2) / pairs
        return Contrast(
            band(np.where(tied, 1, a / b)), band(difference), np.where(pairs > 1, probability, np.nan)
        )
