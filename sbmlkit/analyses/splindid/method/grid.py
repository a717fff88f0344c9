"""The times at which curves are computed and reported."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.splindid.method.samples import Floats

_MOST_CURVES_IN_DETAIL = 1000
_SAMPLING_TIMES_KEPT = (60, 250)  # at least, and at most


class Times(NamedTuple):
    """Where the curves are computed and searched for peaks, and where they are reported."""

    fine: Floats  # from the first sample of any gene to the last
    reported: Floats


def usual_times(sampling_times: Floats, longest_series: int, curves: int) -> Times:
    """Return the sampling times with even steps between them: about 120, and at least four to an interval.

    About 50 are reported where so many `curves` would make the table unwieldy. Where the genes have times
    of their own, a few stand for all.
    """
    times, kept = np.unique(sampling_times), int(np.clip(2 * longest_series, *_SAMPLING_TIMES_KEPT))
    if len(times) > kept:
        times = times[np.linspace(0, len(times) - 1, kept).round().astype(int)]
    fine = _subdivided(times, steps=120, least_parts=4)
    return Times(
        fine, fine if curves <= _MOST_CURVES_IN_DETAIL else _subdivided(times, steps=50, least_parts=2)
    )


def _subdivided(times: Floats, steps: int, least_parts: int) -> Floats:
    parts = max(round(steps / (len(times) - 1)), least_parts)
    between = times[:-1, None] + np.diff(times)[:, None] * np.arange(parts) / parts
    return np.append(between, times[-1])
