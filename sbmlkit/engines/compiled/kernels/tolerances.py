"""The tolerance of each state, in that state's own terms, so that no unit and no other state bears on it.

An error counts relative to the state, down to a floor. The floor is the largest of:
- a share of its peak so far, which is tiny if the state could grow back (see `compiled.depths`);
- while it rises from nothing, a share of the size that it is about to reach;
- what rounding in its rate allows.
"""

import numpy as np

from sbmlkit.engines.compiled.kernels import bdf, records
from sbmlkit.engines.compiled.kernels.records import Job, Workspace
from sbmlkit.jit import lean_called_kernel, lean_inner_kernel
from sbmlkit.jit.lanes import LANES, all_lanes, if_above, in_lanes, larger, largest, lower, upper
from sbmlkit.jit.pointers import clear, offset, run

TINIEST = 1e-290
_ROUNDING = 2.0**-53
_NOISE_MARGIN = 50.0  # error estimates are high differences, which magnify noise
_BLEND_NOISE = 0.1
_MOST_NOISE_AT_A_POLE = 1e-7  # of the state
_LEAST_AT_A_POLE = 1e-100  # a smaller state is leaving zero, as under the far tail of a logistic
_MOST_AMPLIFIED = 4.0
_MANYFOLD = 10.0
_FEWEST_HORIZONS = 8  # in the rest of a stretch
_INTO_HORIZON = 0.618  # where inputs are sampled: off any grid that a model's pulses may be on


@lean_called_kernel
def set_weights(work: Workspace, job: Job, step: float) -> None:
    """From the latest step. One that passes through zero is as large as a few steps make it."""
    blocks, progress = work.system.blocks, work.progress
    latest, slopes, weights = (
        in_lanes(work.differences[0]),
        in_lanes(work.differences[1]),
        in_lanes(work.weights),
    )
    least, early, slack = in_lanes(work.least), in_lanes(work.early), in_lanes(work.slack)
    for block in range(2 * blocks if progress.moving else blocks):
        size = abs(latest[block])
        least[block] = larger(least[block], in_lanes(work.depths)[block] * size)
        early[block] = if_above(early[block], size)
        floor = larger(least[block], early[block])
        tolerance = job.relative * larger(larger(size, floor), abs(4 * step * slopes[block]))
        if block < blocks:
            noise = in_lanes(work.noise)[block] + TINIEST
            slack[block] = job.relative * floor + noise
            weights[block] = 1.0 / (tolerance + noise)
        else:
            tolerance = larger(tolerance, 1.0 / weights[block - blocks]) + in_lanes(work.noise)[block]
            weights[block] = 1.0 / (job.sensitivity_factor * tolerance)
    if progress.unborn:
        # What is exactly zero has no size to measure its first step by. See `allow_births`.
        progress.unborn, length = 0, blocks * LANES
        for i in range(work.system.states):
            if job.relative * max(abs(work.differences[0][i]), max(work.least[i], work.early[i])) < TINIEST:
                work.weights[i], progress.unborn = 0.0, 1
                if work.differences[0][length + i] == 0 and work.early[length + i] == 0:
                    work.weights[length + i] = 0.0


@lean_inner_kernel
def allow_births(work: Workspace, job: Job, monitored: int, step: float) -> bool:
    """A state that leaves zero like a high power of time keeps an error as large as its first value, which
    becomes its tolerance. False if the step is too long for that to be negligible."""
    progress = work.progress
    for i in range(monitored * LANES):
        if work.weights[i] == 0 and work.trial_differences[0][i] != 0:
            if step > progress.birth_step and progress.elapsed == 0:
                return False
            work.early[i] = abs(work.trial_differences[0][i]) / job.relative
    return True


@lean_called_kernel
def look_ahead(work: Workspace, job: Job, horizon: float) -> None:
    """Give states that are about to grow manyfold a floor, from one long implicit Euler step.

    A floor above what the state really reaches would leave it without error control. So none is taken
    from a step across a pole, or from growth that would only come after the stretch has ended.
    """
    system, progress = work.system, work.progress
    latest, slopes, point = in_lanes(work.differences[0]), in_lanes(work.differences[1]), in_lanes(work.point)
    left = progress.span - progress.elapsed
    horizon = min(horizon, left / _FEWEST_HORIZONS)
    quick, ahead = all_lanes(0.0), _INTO_HORIZON * horizon
    for block in range(system.blocks):
        quick = larger(quick, if_above(abs(horizon * slopes[block]), abs(_MANYFOLD * latest[block])))
        point[block] = latest[block] + ahead * in_lanes(system.clocks)[block] * slopes[block]
    work.time[0] = progress.start + progress.elapsed + ahead
    if not (largest(quick) > 0 and bdf.evaluate(work)):
        return
    negative = _negative_denominators(work)
    bdf.factorise(work, horizon)
    for i in range(system.states):
        if not 0 < work.factors[system.plan.diagonal[i]] < _MOST_AMPLIFIED:
            return  # something grows by itself within the horizon, which such a step cannot follow
    correction, change, early = in_lanes(work.correction), in_lanes(work.target), in_lanes(work.early)
    too_late = in_lanes(work.scratch)  # above a state's change if that comes after the stretch, else zero
    clear(work.target, system.blocks * LANES)
    # Newton's second iteration takes back what the first overshot where a rate saturates. Each further one
    # reaches the next stage of a cascade whose rates begin flat, as Hill terms do.
    for iteration in range(_FEWEST_HORIZONS):
        for block in range(system.blocks):
            forcing = horizon * in_lanes(work.rates)[block] * (1.0 - in_lanes(system.clocks)[block])
            correction[block] = forcing - change[block]
        run(system.solve, work.point)
        rising = zero = all_lanes(0.0)
        for block in range(system.blocks):
            before, after = change[block], change[block] + correction[block]
            agreed = upper(lower(before, after), zero) - lower(upper(before, after), zero) + 0.0 * after
            if iteration > 1:
                agreed = if_above(agreed, abs(correction[block]))
            if iteration:
                floor = job.floor * if_above(agreed, too_late[block])
                early[block] = larger(early[block], if_above(floor, abs(latest[block])))
            known = larger(abs(before), abs(latest[block]))
            rising = larger(rising, if_above(abs(after), _MANYFOLD * known))
            change[block] = after
            point[block] += correction[block]
        if not largest(rising) > 0 or _negative_denominators(work) != negative:
            return
        if not iteration:
            # The step averages over all later times. A solve multiplies it by those, counted in horizons.
            run(system.solve, work.point)
            for block in range(system.blocks):
                too_late[block] = if_above(horizon / left * abs(correction[block]), abs(change[block]))


@lean_called_kernel
def _negative_denominators(work: Workspace) -> int:
    """Evaluate the rates at work.point. Where this count differs for two points, a pole lies between."""
    system, count = work.system, 0
    run(system.interpreted_rates, work.point)
    for k in range(system.operation_count):
        operation = offset(system.operations, 5 * k)
        count += operation[0] == records.DIV and work.point[operation[3]] < 0
    return count


@lean_inner_kernel
def measure_noise(work: Workspace, job: Job, step: float, is_stuck: bool) -> None:
    """Follow rounding errors through the rates at work.point: a difference of large terms is noisy.

    If the steps are stuck where a rate is undefined, the tolerances of the states are followed instead. A
    state that these could have taken below zero may then be put back.
    """
    system, value, error = work.system, work.point, work.rounding
    run(system.interpreted_rates, value)
    total = 0.0
    for i in range(system.states):
        total += work.rates[i]
    is_stuck &= total != total
    for i in range(system.states):
        error[i] = job.relative * abs(value[i]) + work.slack[i] if is_stuck else _ROUNDING * abs(value[i])
    error[system.registers[system.rows - 1]] = _ROUNDING * abs(work.time[0])
    for k in range(system.operation_count):
        operation = offset(system.operations, 5 * k)
        kind, result, a, b = operation[0], abs(value[operation[1]]), operation[2], operation[3]
        found = error[a]
        if kind <= records.SUB:
            found += error[b]
        elif kind <= records.ZERO_MUL:
            found = found * abs(value[b]) + error[b] * abs(value[a])
        elif kind == records.DIV:
            found = (found + error[b] * result) / abs(value[b])
        elif kind == records.SELECT:
            found = error[b if value[a] != 0 else operation[4]]
        elif kind <= records.SQRT:
            found *= 3 * result / abs(value[a])
        elif kind == records.EXP:
            found *= result
        elif kind == records.LOG:
            found /= abs(value[a])
        found += _ROUNDING * result
        error[operation[1]] = found if found < np.inf else 0.0
    length, elapsed = system.blocks * LANES, work.progress.elapsed
    # Time has a last digit too. That matters where a state leaves zero or ends there, but not at a pole.
    blur = 1000 * _ROUNDING * elapsed if step < 1e-10 * elapsed else 0.0
    for i in range(system.states):
        span = elapsed if is_stuck else step
        gathered = (
            span
            * error[system.point_size + i]
            / (1 + span * abs(work.rates[length + system.plan.diagonal[i]]))
        )
        if not is_stuck:
            size, blurred = abs(work.differences[0][i]), blur * abs(work.rates[i])
            is_at_pole = blur > 0 and size > _LEAST_AT_A_POLE
            noise = min(_NOISE_MARGIN * gathered, _MOST_NOISE_AT_A_POLE * size if is_at_pole else np.inf)
            work.noise[i] = noise if noise < np.inf else 0.0
            has_vanished = (size + blurred) * work.depths[i] < job.relative * work.least[i]
            if blurred < np.inf and (has_vanished or size < _LEAST_AT_A_POLE):
                work.early[i] = max(work.early[i], blurred / job.relative)
        elif value[i] < 0 and gathered < np.inf:
            work.early[i] = max(work.early[i], gathered / job.relative)
    # The sensitivities use a Jacobian that is only as exact as the states, so their terms are no more exact.
    of_blends, blends = offset(work.noise, length), offset(work.differences[0], length)
    for i in range(system.states):
        of_blends[i] = 1e300 if blur else 0.0  # their rates jump at a kink, which no step resolves
    for entry in range(system.jacobian_entries if work.progress.moving else 0):
        i, diagonal = system.jacobian_rows[entry], system.plan.diagonal[system.jacobian_rows[entry]]
        term = abs(work.rates[length + entry] * blends[system.jacobian_columns[entry]])
        share = _BLEND_NOISE * job.relative * step / (1 + step * abs(work.rates[length + diagonal]))
        of_blends[i] += share * term if term < np.inf else 0.0
