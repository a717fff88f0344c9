"""The entry for models with switches, events or narrow inputs: stretches, and the moments between them."""

import numpy as np
from numba import njit

from sbmlkit.engines.compiled.kernels import changes, events, records, search, stretch, switching
from sbmlkit.engines.compiled.kernels.records import DONE, Job, Workspace
from sbmlkit.engines.compiled.kernels.smooth import job_at, workspace_at
from sbmlkit.jit import lean_kernel
from sbmlkit.jit.pointers import clear, copy, offset, run

# These are copied into their caller before LLVM sees them, as it would optimise all below them once more.
_part = njit(inline="always")

_SAME_TIME = 1e-12  # relative; a clock state or a sum of intervals is a few digits off the time that it means
_TIMED_STOPS_PER_STEP = 10  # that are allowed, for each step that is


@lean_kernel
def advance(workspace: int, job_address: int, members: np.ndarray, budget: int) -> int:
    """Integrate these of the job's members in place, within a budget of steps. Return the steps taken."""
    work, job = workspace_at(workspace), job_at(job_address)
    system, progress = work.system, work.progress
    size, queue_size = system.variables * work.directions, work.capacity * work.entry_size
    progress.steps, progress.budget = 0, budget
    for position in range(len(members)):
        member = members[position]
        tangents, triggers = (
            offset(job.tangents, member * size),
            offset(job.triggers, member * system.events.size),
        )
        waiting = offset(job.waiting, member * queue_size)
        stretch.load(work, job, member)
        copy(tangents, work.tangents, size)
        copy(triggers, work.were_true, system.events.size)
        clear(work.velocity, system.states)
        progress.queued = progress.fired = 0
        while (
            job.has_delays
            and progress.queued < work.capacity
            and waiting[progress.queued * work.entry_size] >= 0
        ):
            progress.queued += 1
        copy(waiting, work.queue, progress.queued * work.entry_size)
        status = _advance_member(work, job, job.start[member], job.end[member])
        stretch.store(work, job, status, work.time[0])
        if status == DONE and not job.peek:
            copy(work.tangents, tangents, size)
            copy(work.were_true, triggers, system.events.size)
            for place in range(progress.queued, work.capacity if job.has_delays else 0):
                work.queue[place * work.entry_size] = -1.0
            copy(work.queue, waiting, queue_size if job.has_delays else 0)
    return progress.steps


@_part
def _advance_member(work: Workspace, job: Job, now: float, end: float) -> int:
    """Return a status, with the time that was reached in work.time."""
    system, progress = work.system, work.progress
    last_probe = job.first_probe[progress.member + 1]
    is_read_at_end = progress.probe < last_probe and job.probe_times[last_probe - 1] >= end
    work.time[0], progress.near, stops = now, _SAME_TIME * abs(now), 0
    events.follow_inputs(work)
    switching.start(work)
    while True:
        progress.leaving = 0
        probe, status = progress.probe, events.fire(work, job) if now < end or is_read_at_end else DONE
        if status != DONE:
            return status
        stretch.read_until(work, job, work.tangents, now, now > end)
        if now >= end:
            return DONE
        status = _leave(work, job)
        if status != DONE:
            return status
        switching.set_limits(work, job)
        run(system.prepare, work.point)
        stop = min(end, progress.next_input)
        for place in range(progress.queued):
            stop = min(stop, work.queue[place * work.entry_size + 1 + work.directions])
        if system.switches.timed_count:
            stop = min(stop, search.first_move(work, now < end, now, stop))
        if job.peek:
            work.time[0] = now if progress.fired else stop
            return DONE
        status = _integrate(work, job, now, stop, end)
        if status != DONE:
            work.time[0] = now + progress.elapsed
            return status
        now, stops = work.time[0], stops + 1 if probe == progress.probe else 0
        if stops > _TIMED_STOPS_PER_STEP * job.max_steps:
            return records.TOO_MANY_SWITCHES
        switching.arrive(work)
        if system.inputs.size:
            changes.begin_change(work, work.no_shift)
            events.follow_inputs(work)
            changes.finish_change(work, work.no_shift)


@_part
def _leave(work: Workspace, job: Job) -> int:
    work.progress.leaving = 1
    for turn in range(events.MAX_CASCADE):
        outcome = switching.leave(work)
        if outcome == switching.CANNOT_SLIDE:
            return records.SLIDES
        if outcome == switching.NONE_LEFT and (turn or not work.progress.queued):
            return DONE
        status = events.fire(work, job)
        if status != DONE:
            return status
    return records.ENDLESS_CASCADE


@_part
def _integrate(work: Workspace, job: Job, start: float, stop: float, end: float) -> int:
    """Up to `stop`, or until a state moves a switch. Leave the time, the states and their slopes there."""
    system, progress = work.system, work.progress
    watches = system.switches.timed_count < system.switches.size
    stretch.begin(work, job, work.tangents, start, stop)
    stretch.trace(work, job, 0.0, float(system.switches.slider_count), start, system.point_size)
    stretch.choose_first_step(
        work, job, search.resolving_step(work, np.inf), job.end_only > 0 and not watches
    )
    elapsed, time, is_last = 0.0, start, False
    while not is_last:
        progress.step = search.resolving_step(work, progress.step)
        status = stretch.take_step(work, job)
        if status != DONE:
            return status
        moves_at = search.first_move(work, not watches, elapsed, progress.elapsed) if watches else np.inf
        elapsed = min(moves_at, progress.elapsed)
        is_last, time = (
            moves_at < np.inf or elapsed >= progress.span,
            stop if elapsed >= progress.span else start + elapsed,
        )
        progress.near = _SAME_TIME * max(abs(time), elapsed)
        stretch.read_until(work, job, work.tangents, np.nextafter(time - progress.near, -np.inf), start < end)
    if elapsed >= progress.span:
        progress.unread_steps = 0
    stretch.finish(work, job, work.tangents, elapsed)
    for i in range(system.states):
        value = slope = 0.0
        for j in range(progress.used_order, -1, -1):
            distance = elapsed - work.times[j]
            value, slope = work.differences[j][i] + distance * value, value + distance * slope
        work.velocity[i] = slope
    is_read = progress.probe < job.first_probe[progress.member + 1]
    if is_read and job.probe_times[progress.probe] <= time + progress.near:
        time = job.probe_times[progress.probe]
    work.time[0] = end if time >= end - progress.near else time
    return DONE
