"""The times at which curves are computed and reported."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.splindid.method.samples import Floats

MOST_CURVES_IN_DETAIL = 1000
_MOST_SAMPLING_TIMES = 250


class Times(NamedTuple):
    """Where the curves are computed and searched for peaks, and where they are reported."""

    fine: Floats  # from the first sample of any gene to the last
    reported: Floats


def fine_times(sampling_times: Floats) -> Floats:
    """Return the sampling times with even steps between them: about 120, and at least four to an interval."""
    return _subdivide(sampling_times, steps=120, least_parts=4)


def reporting_times(sampling_times: Floats, curves: int) -> Floats:
    """Return the fine times, or about 50 where so many curves would make the table unwieldy."""
    if curves <= MOST_CURVES_IN_DETAIL:
        return fine_times(sampling_times)
    return _subdivide(sampling_times, steps=50, least_parts=2)


def _subdivide(sampling_times: Floats, steps: int, least_parts: int) -> Floats:
    times = np.unique(sampling_times)
    if len(times) > _MOST_SAMPLING_TIMES:
        times = times[np.linspace(0, len(times) - 1, _MOST_SAMPLING_TIMES).round().astype(int)]
    parts = max(round(steps / (len(times) - 1)), least_parts)
    between = times[:-1, None] + np.diff(times)[:, None] * np.arange(parts) / parts
    return np.append(between, times[-1])
