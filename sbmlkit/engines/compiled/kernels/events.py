"""Firing the events that are due at one moment, by SBML's rules of delay, priority and persistence."""

import numpy as np

from sbmlkit.engines.compiled.kernels import changes, records, stretch
from sbmlkit.engines.compiled.kernels.records import DONE, FIRST_EVENT, Job, Workspace
from sbmlkit.jit import lean_called_kernel, lean_inner_kernel
from sbmlkit.jit.pointers import clear, copy, offset, run

MAX_CASCADE = 1000  # beyond one firing of each event


@lean_called_kernel
def fire(work: Workspace, job: Job) -> int:
    """Queue the events whose triggers have turned true, and execute those that are due. Return a status."""
    events, progress = work.system.events, work.progress
    clear(work.shift, work.directions)
    for turn in range(MAX_CASCADE + events.size + progress.queued):
        run(events.triggers, work.point)
        for event in range(events.size):
            is_true, was_true = work.truths[event] != 0, work.were_true[event] != 0
            work.were_true[event] = is_true
            if is_true and not was_true:
                status = _enqueue(work, event)
                if status != DONE:
                    return status
            elif was_true and not is_true and not events.persistent[event]:
                for place in range(progress.queued - 1, -1, -1):
                    if int(work.queue[place * work.entry_size]) == event:
                        _remove(work, place)
        clear(work.moved, work.system.switches.size)
        place = _choose(work, turn)
        if place < 0:
            return DONE
        entry = offset(work.queue, place * work.entry_size)
        event = int(entry[0])
        stretch.trace(work, job, -1.0 - event, 0.0, work.time[0], work.system.point_size)
        copy(offset(entry, 2 + work.directions), work.shift, work.directions)
        changes.begin_change(work, work.shift)
        if not events.uses_trigger_time[event]:
            changes.evaluate_group(work, FIRST_EVENT + event, work.shift, entry)
        changes.assign_group(work, FIRST_EVENT + event, work.shift, entry)
        changes.finish_change(work, work.shift)
        _remove(work, place)
        progress.fired = 1
    return records.ENDLESS_CASCADE


@lean_inner_kernel
def _enqueue(work: Workspace, event: int) -> int:
    events, progress, shift = work.system.events, work.progress, work.shift
    if progress.queued == work.capacity:
        return records.QUEUE_FULL
    if work.directions:
        changes.measure_velocity(work)
        # Its time moves as that of the switch that set it off does, or else as that of the event before.
        for k in range(events.first_switch[event], events.first_switch[event + 1]):
            if work.moved[events.switches[k]]:
                shift = offset(work.shifts, events.switches[k] * work.directions)
    entry = offset(work.queue, progress.queued * work.entry_size)
    changes.evaluate_group(work, FIRST_EVENT + event, shift, entry)
    due = offset(entry, 1 + work.directions)
    if not due[0] >= 0:
        return records.BAD_DELAY
    # Half marks an event that was triggered just after a time, and so is due just after one.
    entry[0], due[0] = event + 0.5 * progress.leaving, due[0] + work.time[0]
    progress.queued += 1
    for k in range(work.directions):
        due[1 + k] += shift[k]
    return DONE


@lean_called_kernel
def _remove(work: Workspace, place: int) -> None:
    work.progress.queued -= 1
    entry = offset(work.queue, place * work.entry_size)
    copy(offset(entry, work.entry_size), entry, (work.progress.queued - place) * work.entry_size)


@lean_inner_kernel
def _choose(work: Workspace, turn: int) -> int:
    """The place in the queue of the event to execute next, or -1."""
    system, chosen, highest, luckiest = work.system, -1, 0.0, np.uint64(0)
    for place in range(work.progress.queued):
        entry = offset(work.queue, place * work.entry_size)
        is_ready = work.progress.leaving or entry[0] == int(entry[0])
        if is_ready and entry[1 + work.directions] <= work.time[0] + 2 * work.progress.near:
            group, priority, luck = FIRST_EVENT + int(entry[0]), 0.0, np.uint64(0)
            if system.events.has_priority[group - FIRST_EVENT]:
                run(system.formulas.routines[group], work.point)
                priority = work.results[system.formulas.first_output[group] + 1]
                # SBML breaks ties of priority at random. Seeding by the time keeps a run repeatable.
                luck = _scrambled(np.float64(work.time[0]).view(np.uint64) + np.uint64(turn << 40))
                luck = _scrambled(luck + np.uint64(place))
            if chosen < 0 or priority > highest or (priority == highest and luck > luckiest):
                chosen, highest, luckiest = place, priority, luck
    return chosen


@lean_called_kernel
def _scrambled(bits: np.uint64) -> np.uint64:
    """The output function of SplitMix64."""
    bits += np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@lean_called_kernel
def follow_inputs(work: Workspace) -> None:
    """Set the constants that the inputs' schedules set, and note when they next change."""
    system, inputs, progress = work.system, work.system.inputs, work.progress
    progress.next_input = np.inf
    for k in range(inputs.size):
        selected, course = work.point[system.registers[inputs.selectors[k]]], inputs.first_course[k]
        if 0 <= selected < inputs.first_course[k + 1] - course and selected == np.floor(selected):
            course += int(selected)
        entry, after = inputs.first_entry[course], inputs.first_entry[course + 1]
        while after - entry > 1:
            middle = (entry + after) // 2
            if inputs.times[middle] <= work.time[0] + progress.near:
                entry = middle
            else:
                after = middle
        if after < inputs.first_entry[course + 1]:
            progress.next_input = min(progress.next_input, inputs.times[after])
        for column in range(3):
            row = inputs.targets[3 * k + column]
            if row >= 0:
                work.point[system.registers[row]] = inputs.values[3 * entry + column]
