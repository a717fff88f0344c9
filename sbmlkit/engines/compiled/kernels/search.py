"""Looking inside a span of time by interval arithmetic, so that nothing in it is missed, however brief."""

import numpy as np

from sbmlkit.engines.compiled.kernels import stretch
from sbmlkit.engines.compiled.kernels.records import Workspace
from sbmlkit.jit import lean_called_kernel, lean_inner_kernel
from sbmlkit.jit.lanes import LANES, all_lanes, in_lanes, lower, upper
from sbmlkit.jit.pointers import run

# Bounds are too wide where terms cancel, as in x - y for equal states. After so many tries, a search
# trusts single points that are this share of its span apart.
_TIMED_TRIES, _TIMED_SPACING = 50_000, 1e-5
_STEP_TRIES, _STEP_SPACING = 200, 1 / 16
_STEPS_AHEAD = 8.0  # that one measure of features in time may serve


@lean_called_kernel
def _enclose_states(work: Workspace, order: int, begin: float, end: float) -> None:
    """Bound time and the polynomial through the last steps, between two elapsed times."""
    blocks, low, high = work.system.blocks, in_lanes(work.low), in_lanes(work.high)
    stretch.interpolate(work, order, begin, work.low)
    stretch.interpolate(work, order, end, work.high)
    for block in range(blocks):
        size = slope = curvature = all_lanes(0.0)
        for j in range(order, -1, -1):
            reach = max(abs(begin - work.times[j]), abs(end - work.times[j]))
            curvature, slope = curvature * reach + slope, slope * reach + size
            size = size * reach + abs(in_lanes(work.differences[j])[block])
        first, last = low[block], high[block]
        bulge = 0.25 * upper(curvature * (end - begin) ** 2 - abs(last - first), all_lanes(0.0))
        low[block], high[block] = lower(first, last) - bulge, upper(first, last) + bulge
    work.low[blocks * LANES], work.high[blocks * LANES] = (
        work.progress.start + begin,
        work.progress.start + end,
    )


@lean_inner_kernel
def _safe_share(work: Workspace, timed: bool, begin: float, end: float) -> float:
    """1 if no switch can move between these times. Otherwise about the share that passes before one does."""
    switches, time = work.system.switches, work.system.blocks * LANES
    if timed:
        work.low[time], work.high[time] = begin, end
    else:
        _enclose_states(work, work.progress.used_order, begin, end)
    run(switches.enclose_timed if timed else switches.enclose_others, work.point)
    share = 1.0
    for position in range(
        0 if timed else switches.timed_count, switches.timed_count if timed else switches.size
    ):
        k = switches.order[position]
        low, high, least, most = work.lowest[k], work.highest[k], work.lower_limits[k], work.upper_limits[k]
        stays_undefined = begin == end and least != least and low != low
        if not (least <= low and high <= most) and not stays_undefined:
            own = (most - low if high > most else high - least) / (high - low)
            share = min(share, min(own, 1 - 1e-9) if own > 0 else 0.0)
    return share


@lean_called_kernel
def first_move(work: Workspace, timed: bool, begin: float, end: float) -> float:
    """The first time at which a switch's argument is beyond its limits, or infinity.

    Timed switches are searched in time itself, the others in the elapsed time of the last step.
    """
    width, misses, tries = end - begin, 0, _TIMED_TRIES if timed else _STEP_TRIES
    finest, spacing = 1e-100 if timed else 1e-13 * width, width * (_TIMED_SPACING if timed else _STEP_SPACING)
    while begin < end:
        nearest = max(begin + finest, np.nextafter(begin, np.inf))
        reach, tries = min(max(begin + width, nearest), end), tries - 1
        by_point = reach <= nearest or (tries < 0 and reach - begin <= spacing)
        share = _safe_share(work, timed, reach if by_point else begin, reach)
        if share == 1:
            begin, width, misses = reach, 2 * (reach - begin), 0
        elif reach <= nearest:
            return reach
        else:
            share = min(share * (1 - 1e-9), 1.0 if misses == 0 else 0.9 if misses == 1 else 0.5)
            width, misses = min((reach - begin) * (share if share > 0 else 0.25), reach - nearest), misses + 1
            end = reach if by_point else end
    return np.inf


@lean_called_kernel
def resolving_step(work: Workspace, step: float) -> float:
    """The step, shortened until it spans no whole feature of an input."""
    progress, switches = work.progress, work.system.switches
    left = progress.span - progress.elapsed
    step = min(step, left)
    if not switches.measure_features or progress.elapsed + step <= progress.resolved:
        return step
    reach = min(_STEPS_AHEAD * step, left) if switches.features_follow_time else step
    while reach > max(1e-13 * abs(progress.start + progress.elapsed), 1e-24 * progress.span):
        _enclose_states(work, progress.order, progress.elapsed, progress.elapsed + reach)
        run(switches.measure_features, work.point)
        if not work.features[0] > 1:
            break
        reach *= min(max(0.9 / work.features[0], 0.2), 0.7)
    if switches.features_follow_time:
        progress.resolved = progress.elapsed + reach
    return min(step, reach)
