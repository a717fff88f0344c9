"""The one simulator: all experiments of a problem for many parameter sets, each failing on its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sbmlkit.engines.choice import stepper_for
from sbmlkit.engines.protocol import Accuracy, Batch, Probes, Readings
from sbmlkit.errors import RunError, require
from sbmlkit.estimation.conditions import InitialValues
from sbmlkit.estimation.observation import Observation, Simulated
from sbmlkit.estimation.space import least_sizes
from sbmlkit.estimation.sparse.jacobian import Jacobian, Pattern
from sbmlkit.estimation.timetable import Stage, Timetable
from sbmlkit.problem.expression import symbols
from sbmlkit.problem.problem import Problem

_BATCH_NUMBERS = 4_000_000  # in the arrays of one call
_RESOLVED = 1000  # absolute tolerances: a state that is smaller has fewer than three right digits
_NO_TIMES = np.zeros(0)


@dataclass(frozen=True)
class Steps:
    """Constants of the model that change over time: each is set to `values[..., k, :]` at `times[k]`.

    A step comes before that moment's readings. The changes of a period that starts then see the new value,
    and cannot replace it. Steps before an experiment's start are made there, after any pre-equilibration.

    Attributes
    ----------
    times
        In ascending order.
    values
        By set, time and id. NaN leaves the constant as it is.
    tangents
        Of the values, with a last axis for the directions of `read_many`. By default they are zero.
    """

    ids: Sequence[str]
    times: np.ndarray
    values: np.ndarray
    tangents: np.ndarray | None = None


@dataclass(frozen=True)
class Course:
    """The model's variables at each probe, which is a distinct experiment and time."""

    values: np.ndarray  # set, probe, variable; NaN for a set that failed
    tangents: np.ndarray  # set, probe, watched variable, direction
    failures: np.ndarray  # set: why it could not be simulated, or ""


class Simulator:
    """Predicts every row of a problem's measurement table, whether or not it has a measured value.

    A parameter set has the linear values of all parameters. Its results do not depend on the other sets.
    With `zeroes_noise`, a state that has faded to where the compiled engine cannot resolve it reads as zero.
    """

    def __init__(
        self,
        problem: Problem,
        engine: str = "auto",
        accuracy: Accuracy | None = None,
        zeroes_noise: bool = False,
    ) -> None:
        self.problem, self.accuracy, self._zeroes_noise = problem, accuracy or Accuracy(), zeroes_noise
        self.stepper = stepper_for(problem.model, engine)
        table = problem.measurements
        require(len(table) > 0, f"{problem.name} has no measurements.")
        member_of_row, names = table["experiment"].factorize()
        self.experiments: list[str] = list(names)
        self._periods = [problem.experiments[name] for name in names]
        times, time_of_row = np.unique(table["time"].to_numpy(), return_inverse=True)
        points, self.probe_of_row = np.unique(member_of_row * len(times) + time_of_row, return_inverse=True)
        self.observation = Observation(problem, self.probe_of_row)
        self.probes = Probes(points // len(times), times[points % len(times)], self.observation.watched)
        self._initial = InitialValues(problem, [periods[0] for periods in self._periods])
        self._at_rest = np.flatnonzero(np.isinf(self.probes.times))
        self._least_sizes = least_sizes(list(problem.parameters.values()))
        self._timetables: dict[bytes, Timetable] = {}
        self._patterns: dict[bytes, tuple[Pattern, np.ndarray, int]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Simulator, (self.problem, self.stepper.name, self.accuracy, self._zeroes_noise)

    def with_accuracy(self, accuracy: Accuracy) -> "Simulator":
        other = object.__new__(Simulator)  # `copy` would go through `__reduce__`, and set everything up again
        vars(other).update(vars(self), accuracy=accuracy)
        return other

    def batch_size(self, by: Sequence[int] | np.ndarray = ()) -> int:
        """How many parameter sets one call should have at most, so that memory stays flat."""
        pattern, _, directions = self._pattern(np.asarray(by, dtype=int))
        variables, probes = len(self.problem.model.variables), self.probes
        numbers = len(self.experiments) * variables * (1 + directions)
        numbers += len(probes) * (variables + len(probes.watched) * directions)
        numbers += 2 * len(self.probe_of_row) * (4 + pattern.width) + pattern.size**2
        return max(1, _BATCH_NUMBERS // numbers)

    def directions(self, by: np.ndarray) -> int:
        """How many sensitivities of each state are integrated for the derivatives by these parameters."""
        return self._pattern(by)[2]

    def predict(self, parameters: np.ndarray, by: Sequence[int] | np.ndarray = ()) -> Simulated:
        """Simulate one parameter set, with derivatives by the parameters at positions `by`.

        Raises
        ------
        RunError
            If an experiment cannot be simulated, with its name and the reason.
        """
        predictions = self.predict_many(parameters[None], by)
        if predictions.failures[0]:
            raise RunError(predictions.failures[0])
        return predictions[0]

    def predict_many(
        self, parameters: np.ndarray, by: Sequence[int] | np.ndarray = (), steps: Steps | None = None
    ) -> Simulated:
        """As `predict` for each row of `parameters`, with the reasons for any failures in the result."""
        by = np.asarray(by, dtype=int)
        pattern, reach_model, directions = self._pattern(by)
        sizes = np.maximum(np.abs(parameters), self._least_sizes).take(by, axis=1)
        seeds = np.zeros((*parameters.shape, directions))
        seeds[:, by[reach_model], pattern.slots[reach_model]] = sizes.take(reach_model, axis=1)
        course = self.read_many(parameters, seeds, steps)
        if len(by):
            results, tangents = self.observation.derivatives(
                course.values, course.tangents, parameters, by, sizes, pattern
            )
        else:
            results = self.observation.values(course.values, parameters)
            tangents = np.zeros((*results.shape, 0))
        if any(course.failures):
            results[:, course.failures != ""] = np.nan
        simulation, sigma = (Jacobian(tangents[part], 1 / sizes, pattern) for part in (0, 1))
        return Simulated(results[0], results[1], simulation, sigma, course.failures)

    def read(self, parameters: np.ndarray, seeds: np.ndarray) -> Readings:
        """The model's variables at each probe, for one parameter set. Raises as `predict` does."""
        course = self.read_many(parameters[None], seeds[None])
        if course.failures[0]:
            raise RunError(course.failures[0])
        return Readings(course.values[0], course.tangents[0])

    def read_many(
        self, parameters: np.ndarray, seeds: np.ndarray | None = None, steps: Steps | None = None
    ) -> Course:
        """`seeds` (set, parameter, direction) are the tangents of the parameters."""
        count, experiments, probes = len(parameters), len(self.experiments), len(self.probes)
        seeds = np.zeros((*parameters.shape, 0)) if seeds is None else seeds
        timetable = self._timetable(_NO_TIMES if steps is None else np.asarray(steps.times, dtype=float))
        batch = self.stepper.start(*self._initial(parameters, seeds))
        pieces, floors = [], np.zeros((len(batch), len(self.problem.model.rates)))
        for stage in timetable.repeated(count):
            whole = len(stage.members) == len(batch)
            part = batch if whole else batch[stage.members]
            self._make_steps(part, stage, steps)
            if stage.changes:
                sets = stage.members // experiments
                stage.changes.apply(part, stage.which, parameters[sets], seeds[sets], stage.start)
                self._make_steps(part, stage, steps)
            read = self._run(part, stage)
            if self._zeroes_noise and read and read.floors is not None:
                self._zero_noise(read, stage, floors)
            if read and len(stage.probe_rows):
                pieces.append((stage.probe_rows, read))
            if not whole:
                batch[stage.members] = part
        if len(self._at_rest):
            first, own = np.arange(count)[:, None], self.probes.members[self._at_rest]
            members, rows = (first * experiments + own).ravel(), (first * probes + self._at_rest).ravel()
            batch[members] = settled = self._settled(batch[members], timetable.finish[members % experiments])
            pieces.append((rows, Readings(settled.values, settled.tangents[:, self.probes.watched])))
        read = _joined(pieces)
        values = read.values.reshape(count, probes, read.values.shape[1])
        failures = np.array([""] * count, dtype=object)
        for member in np.flatnonzero(~batch.alive)[::-1] if any(batch.failures) else ():
            name, values[member // experiments] = self.experiments[member % experiments], np.nan
            failures[member // experiments] = (
                f"Experiment {name!r} cannot be simulated: {batch.failures[member]}."
            )
        tangents = read.tangents.reshape(count, probes, *read.tangents.shape[1:])
        return Course(values, tangents, failures)

    def _run(self, batch: Batch, stage: Stage) -> Readings | None:
        if stage.is_idle:
            return None
        share = len(self.experiments) > 1
        if not len(stage.resting):
            return self.stepper.advance(
                batch, stage.start, stage.end, self.accuracy, stage.probes, share=share
            )
        if not len(stage.timed):
            self._settled(batch, 0.0)
            return None
        batch[stage.resting] = self._settled(batch[stage.resting], 0.0)
        timed, start, end = batch[stage.timed], stage.start[stage.timed], stage.end[stage.timed]
        read = self.stepper.advance(timed, start, end, self.accuracy, stage.probes, share=share)
        batch[stage.timed] = timed
        return read

    def _zero_noise(self, read: Readings, stage: Stage, floors: np.ndarray) -> None:
        """`floors` are each member's highest so far, as a later stage would take its noise for a value."""
        assert read.floors is not None
        members = stage.members[stage.timed]
        floors[members] = own = np.maximum(floors[members], read.floors)
        states, tolerances = read.values[:, : floors.shape[1]], self.accuracy.relative * own
        states[np.abs(states) < _RESOLVED * tolerances[stage.probes.members]] = 0.0

    def _settled(self, batch: Batch, start: np.ndarray | float) -> Batch:
        self.stepper.settle(batch, self.accuracy, start, share=len(self.experiments) > 1)
        return batch

    def _make_steps(self, batch: Batch, stage: Stage, steps: Steps | None) -> None:
        if steps is None:
            return
        first, last = stage.steps.T
        columns = np.array([self.problem.model.index[name] for name in steps.ids], dtype=int)
        sets = stage.members // len(self.experiments)
        for later in range((last - first).max()):
            due = np.flatnonzero((first + later < last) & batch.alive)
            place = sets[due], first[due] + later
            new = steps.values[place]
            rows, ids = np.nonzero(~np.isnan(new))
            batch.values[due[rows], columns[ids]] = new[rows, ids]
            moved = 0.0 if steps.tangents is None else steps.tangents[place][rows, ids]
            batch.tangents[due[rows], columns[ids]] = moved

    def _timetable(self, steps: np.ndarray) -> Timetable:
        if (key := steps.tobytes()) not in self._timetables:
            self._timetables[key] = Timetable(self.problem, self._periods, self.probes, steps)
        return self._timetables[key]

    def _pattern(self, by: np.ndarray) -> tuple[Pattern, np.ndarray, int]:
        """Also the positions in `by` of the parameters that reach the model, and how many slots they take."""
        if (key := by.tobytes()) not in self._patterns:
            reach = self._reach(by)
            kinds: dict[tuple[int, tuple[int, ...]], int] = {}
            kind_of_row = np.zeros(len(self.probe_of_row), dtype=np.int64)
            if len(by):
                members = self.probes.members[self.probe_of_row].tolist()
                rows = zip(members, self.observation.parameters_of_rows(), strict=True)
                kind_of_row[:] = [kinds.setdefault(kind, len(kinds)) for kind in rows]
            named = np.zeros((max(len(kinds), 1), len(self.problem.parameters)), dtype=bool)
            for (member, positions), kind in kinds.items():
                named[kind, by[reach[member]]] = named[kind, list(positions)] = True
            pattern = Pattern(named[:, by], kind_of_row, np.argsort(-reach.sum(axis=0), kind="stable"))
            reaching = np.flatnonzero(reach.any(axis=0))
            self._patterns[key] = pattern, reaching, int(pattern.slots[reaching].max(initial=-1)) + 1
        return self._patterns[key]

    def _reach(self, by: np.ndarray) -> np.ndarray:
        """(experiment, by): may the parameter change any variable of the model in that experiment?"""
        model, table = self.problem.model, list(self.problem.parameters)
        everywhere = {*model.variables, *symbols(model.initial.values())}
        reach = np.zeros((len(self._periods), len(by)), dtype=bool)
        reach[:] = [table[position] in everywhere for position in by]
        column = {table[position]: k for k, position in enumerate(by)}
        for row, periods in zip(reach, self._periods if len(by) else (), strict=False):
            named = symbols(value for period in periods for value in period.changes.values())
            row[[column[name] for name in named if name in column]] = True
        return reach


def _joined(pieces: Sequence[tuple[np.ndarray, Readings]]) -> Readings:
    """All readings, from those of each stage with their rows."""
    if len(pieces) == 1:
        return pieces[0][1]
    count, first = sum(len(rows) for rows, _ in pieces), pieces[0][1]
    whole = Readings(np.empty((count, *first.values.shape[1:])), np.empty((count, *first.tangents.shape[1:])))
    for rows, read in pieces:
        whole[rows] = read
    return whole
