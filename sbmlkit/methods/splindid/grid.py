"""The times at which curves are reported."""

from __future__ import annotations

import numpy as np

from sbmlkit.methods.splindid.samples import Floats

_USUAL_STEPS = 120
_MOST_SAMPLING_TIMES = 250


def reporting_times(sampling_times: Floats) -> Floats:
    """Return the sampling times with even steps between them, at least four to an interval.

    Of very many sampling times, an evenly ranked selection is kept.
    """
    times = np.unique(sampling_times)
    if len(times) < 2:
        return times
    if len(times) > _MOST_SAMPLING_TIMES:
        times = times[np.linspace(0, len(times) - 1, _MOST_SAMPLING_TIMES).round().astype(int)]
    parts = max(round(_USUAL_STEPS / (len(times) - 1)), 4)
    between = times[:-1, None] + np.diff(times)[:, None] * np.arange(parts) / parts
    return np.append(between, times[-1])
