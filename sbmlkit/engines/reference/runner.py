"""RoadRunner over stretches of time that have no switch in them.

Every variable is set before each stretch, so nothing carries over from one call to the next.
"""

import threading
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import libsbml
import numpy as np
import roadrunner

from sbmlkit.engines.protocol import Accuracy, Batch, Probes, Readings
from sbmlkit.engines.reference import quiet
from sbmlkit.engines.scales import rising_sizes, smallest_scale
from sbmlkit.engines.switches import Switches
from sbmlkit.errors import InputError
from sbmlkit.problem.document import simulated_document
from sbmlkit.problem.expression import TIME, apply, substitute, symbol
from sbmlkit.problem.mathml import to_ast
from sbmlkit.problem.model import Model

_CLOCK = ("sbmlkit_start", "sbmlkit_earliest", "sbmlkit_latest")


class Stretch(NamedTuple):
    """For each member, where to integrate. The model sees time held within `earliest` and `latest`, which lie
    just inside the stretch, so that a switch at either end cannot leak into it."""

    start: np.ndarray
    end: np.ndarray
    earliest: np.ndarray
    latest: np.ndarray


class Runner:
    _runner: Any

    def __init__(self, model: Model, switches: Switches) -> None:
        self.model, self._switches = model, switches
        self._lock = threading.Lock()
        self._clock = [
            name + "_" * max((len(i) for i in model.quantities if name in i), default=0) for name in _CLOCK
        ]
        try:
            # It warns of ids that hide its own attributes, which are not used here.
            with quiet(), warnings.catch_warnings(action="ignore", category=UserWarning):
                self._runner = roadrunner.RoadRunner(_prepared(model, self._clock, switches.exist))
        except RuntimeError as error:
            raise InputError(f"RoadRunner cannot load the model: {error}") from None
        self._selections = [f"[{name}]" if name in model.volumes else name for name in model.variables]
        # Concentrations go last, as RoadRunner stores them as amounts.
        self._order = sorted(range(len(model.variables)), key=lambda k: model.variables[k] in model.volumes)
        assigned = {name for event in model.events for name in event.assignments}
        self._changing = [
            k
            for k, name in enumerate(model.variables)
            if k < len(model.rates) or name in assigned or name in model.volumes
        ]
        size = len(self._runner.integrator.getAbsoluteToleranceVector())
        integrated = list(map(self._runner.model.getStateVectorId, range(size)))
        rising = dict(zip(model.states, rising_sizes(model), strict=True))
        self._rising = np.array([rising.get(name, np.inf) for name in integrated])
        sizes = {name: volume.name for name, volume in model.volumes.items()}
        self._size_columns = np.array(
            [model.index.get(sizes.get(name, ""), -1) for name in integrated], dtype=int
        )

    def integrate(self, batch: Batch, stretch: Stretch, probes: Probes, accuracy: Accuracy) -> Readings:
        readings = Readings.blank(probes, batch)
        scales = smallest_scale(self.model, batch.values)
        first_probe = np.searchsorted(probes.members, np.arange(len(batch) + 1))
        with self._lock, quiet():
            for member in np.flatnonzero(batch.alive):
                rows, values = slice(first_probe[member], first_probe[member + 1]), batch.values[member]
                start, end, reached = stretch.start[member], stretch.end[member], stretch.start[member]
                try:
                    clock = start, stretch.earliest[member], stretch.latest[member]
                    self._restart(values, clock, scales[member], accuracy)
                    for position, time in enumerate(self._visit(values, start, [*probes.times[rows], end])):
                        # A state that is below zero by no more than its tolerance is zero.
                        tiny, states = (
                            100 * accuracy.relative * accuracy.floor,
                            values[: len(self.model.rates)],
                        )
                        states[(states < 0) & (states > -tiny * scales[member])] = 0.0
                        readings.values[rows][position : position + 1], reached = values, time
                except RuntimeError as error:
                    reason = str(error).split(";")[0].removeprefix("CVODE Error: ")
                    batch.fail(member, f"RoadRunner stopped after time {reached:.6g} ({reason})")
        return readings

    def _visit(self, values: np.ndarray, start: float, times: list[float]) -> Iterator[float]:
        """Integrate to each time in turn, and yield it with `values` as they are there."""
        integrator, elapsed = self._runner.integrator, 0.0
        stop = 0.0 if self.model.has_delays and self._switches.exist else np.inf
        for time in times:
            while time - start > elapsed * (1 + 1e-14):
                if stop <= elapsed * (1 + 1e-14):
                    stop = self._hold_time(values, start + elapsed, times[-1]) - start
                    if elapsed:
                        self._restart_at(start, elapsed)
                reached = min(time - start, stop)
                integrator.integrate(elapsed, reached - elapsed)
                elapsed = reached
            self._read(values)
            yield time

    def _restart_at(self, start: float, elapsed: float) -> None:
        # A restart compares the triggers now and at RoadRunner's time zero, so both are made the same moment.
        self._runner.model.setTime(0.0)
        self._runner.model.setValue(self._clock[0], start + elapsed)
        self._runner.integrator.restart(elapsed)
        self._runner.model.setValue(self._clock[0], start)

    def _hold_time(self, values: np.ndarray, now: float, end: float) -> float:
        """Let the rates see time only between the switches around `now`. Return when to do so again.

        Delayed events wait inside RoadRunner, so the stepper cannot stop at the switches of such a model.
        The stop comes just before a switch: a trigger that turned at the very restart would be missed.
        """
        self._read(values)
        member = Batch(values[None], np.zeros((1, len(values), 0)), np.zeros((1, 0)), np.array([""]))
        earliest = now + 3e-13 * max(abs(now), min(end - now, 1))
        switch = self._switches.next(member, np.array([earliest]), np.array([end]))[0]
        latest = switch - 1e-13 * abs(switch)
        self._runner.model.setValue(self._clock[1], min(earliest, latest))
        self._runner.model.setValue(self._clock[2], latest)
        return latest if switch < end else np.inf

    def _restart(
        self, values: np.ndarray, clock: tuple[float, ...], scale: float, accuracy: Accuracy
    ) -> None:
        state, integrator = self._runner.model, self._runner.integrator
        if self.model.events:
            state.reset()  # forgets events that are still to come
        state.setTime(0.0)
        for name, value in zip(self._clock, clock, strict=True):
            state.setValue(name, float(value))
        numbers = values.tolist()
        for column in self._order:
            state.setValue(self._selections[column], numbers[column])
        integrator.setValue("relative_tolerance", accuracy.relative)
        integrator.setValue("maximum_num_steps", accuracy.max_steps)
        integrator.setValue("maximum_bdf_order", accuracy.max_order)
        if len(self._size_columns):
            sizes = np.where(self._size_columns < 0, 1.0, np.abs(values[self._size_columns]))
            absolute = accuracy.relative * accuracy.floor * np.minimum(scale, self._rising) * sizes
            integrator.setValue("absolute_tolerance", absolute.tolist())
        integrator.restart(0.0)

    def _read(self, values: np.ndarray) -> None:
        get = self._runner.model.getValue
        values[self._changing] = [get(self._selections[column]) for column in self._changing]
        if not np.isfinite(values[: len(self.model.rates)]).all():
            raise RuntimeError("a value became infinite or undefined")


def _prepared(model: Model, clock: list[str], has_switches: bool) -> str:
    """The model's SBML, with its initial values left to the caller and its clock starting at zero."""
    document = simulated_document(model.sbml)
    sbml = document.getModel()
    sbml.getListOfInitialAssignments().clear()
    start, earliest, latest = clock
    now = f"({start} + time)"
    held = f"piecewise({earliest}, {now} < {earliest}, {latest}, {now} > {latest}, {now})"
    replacement = libsbml.parseL3Formula(held if has_switches else now)
    for element in _with_mathematics(sbml):
        if "symbols/time" in libsbml.writeMathMLToString(element.getMath()):
            element.setMath(_with_time_replaced(element.getMath().deepCopy(), replacement))
    if has_switches and model.has_delays:
        # RoadRunner fires these events itself, and would miss a trigger that turned while time was held.
        triggers = [event.getTrigger() for event in sbml.getListOfEvents() if event.isSetTrigger()]
        for trigger, event in zip((t for t in triggers if t.isSetMath()), model.events, strict=True):
            if (test := event.trigger).op == "eq" and TIME in test.args and event.persistent:
                test = apply("le", test.args[test.args[0] is TIME], TIME)  # no step lands on a moment
            if test.args:
                trigger.setMath(to_ast(substitute([test], {TIME.name: symbol(start) + TIME})[0]))
    for name in clock:
        parameter = sbml.createParameter()
        parameter.setId(name)
        parameter.setConstant(True)
    for parameter in sbml.getListOfParameters():
        if not parameter.isSetValue():
            parameter.setValue(0.0)
    for event in sbml.getListOfEvents():
        if event.isSetTrigger():
            event.getTrigger().setInitialValue(True)  # the stepper fires those that are due at a start
    return libsbml.writeSBMLToString(document)


def _with_mathematics(sbml: libsbml.Model) -> Iterator[Any]:
    elements = [*sbml.getListOfRules(), *(reaction.getKineticLaw() for reaction in sbml.getListOfReactions())]
    elements += sbml.getListOfFunctionDefinitions()
    for event in sbml.getListOfEvents():
        elements += [
            event.getTrigger(),
            event.getDelay(),
            event.getPriority(),
            *event.getListOfEventAssignments(),
        ]
    return (element for element in elements if element is not None and element.isSetMath())


def _with_time_replaced(root: libsbml.ASTNode, replacement: libsbml.ASTNode) -> libsbml.ASTNode:
    if root.getType() == libsbml.AST_NAME_TIME:
        return replacement
    stack = [root]
    while stack:
        node = stack.pop()
        for position in range(node.getNumChildren()):
            if node.getChild(position).getType() == libsbml.AST_NAME_TIME:
                node.replaceChild(position, replacement.deepCopy(), True)
            else:
                stack.append(node.getChild(position))
    return root
