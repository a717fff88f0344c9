"""The gradient of a large problem by the adjoint method, one experiment at a time."""

import threading
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sbmlkit.engines.adjoint.graph import Graph, product
from sbmlkit.engines.adjoint.kernels import HEADER
from sbmlkit.engines.adjoint.reversal import Reversal, Sliding, Trace
from sbmlkit.engines.compiled.engine import CompiledEngine
from sbmlkit.engines.protocol import Accuracy, Probes, Readings
from sbmlkit.engines.stepper import Stepper
from sbmlkit.errors import RunError, first_few
from sbmlkit.estimation.conditions import InitialValues
from sbmlkit.estimation.likelihood import Likelihood
from sbmlkit.estimation.observation import Observation, Simulated
from sbmlkit.estimation.space import least_sizes
from sbmlkit.estimation.sparse.jacobian import Jacobian, Pattern
from sbmlkit.estimation.timetable import Timetable
from sbmlkit.problem.dependence import influenced_by
from sbmlkit.problem.problem import Problem

# Below this many states times parameters, forward sensitivities are worth their Gauss-Newton matrix.
_LEAST_SENSITIVITIES = 50_000
_LEAST_PARAMETERS = 100
_DIRECTIONS_AT_ONCE = 31  # with their blend, they fill whole blocks of lanes
# So many steps are mostly taken for tiny states, and every other one may do for the gradient. That is tried
# first, and kept only if it is within the tolerance.
_MANY_STEPS = 2000
_FIRST_TRACE_LENGTH = 2**22
# Between the two derivatives along the mixture, relative to their terms: in tolerances, and at least.
_MISMATCH, _LEAST_MISMATCH = 30.0, 1e-7
_NO_PATTERN = Pattern(np.zeros((1, 0), dtype=bool), np.zeros(0, dtype=np.int64))


def is_large(problem: Problem) -> bool:
    """Whether the sensitivities of all states cost far more time and memory than a gradient."""
    count = len(problem.estimated)
    return count >= _LEAST_PARAMETERS and count * len(problem.model.rates) >= _LEAST_SENSITIVITIES


@dataclass(frozen=True)
class _Leg:
    """One call of the stepper, after some changes. An infinite `end` runs to steady state."""

    start: float
    end: float
    changes: Graph | None
    targets: list[int]
    probes: slice


@dataclass(frozen=True)
class _Experiment:
    name: str
    times: np.ndarray
    legs: list[_Leg]
    observation: Observation
    likelihood: Likelihood


@dataclass(frozen=True)
class _Run:
    """For each leg: the variables before its changes, and where its part of the trace ends."""

    readings: Readings
    before: list[np.ndarray]
    ends: list[int]


class Adjoint:
    """The negative log-likelihood of a problem, and its gradient by the estimated parameters.

    Each experiment runs forwards once, with its sensitivity along one mixture of all parameters. That makes
    the steps short enough for the sensitivities too, and checks the gradient that running backwards gives.
    Where the two differ or the run cannot be reversed, as with delayed events or a state that slides along a
    switch, the experiment's gradient comes from forward sensitivities, a few parameters at a time.
    """

    def __init__(self, problem: Problem, stepper: Stepper, rounding: float = 0.0) -> None:
        self._problem, self._stepper, self._rounding = problem, stepper, rounding
        self.forward_gradients = 0  # of experiments, so far
        table, model = list(problem.parameters.values()), problem.model
        self._estimated = np.flatnonzero([parameter.estimate for parameter in table])
        self._least_sizes = least_sizes(table)[self._estimated]
        random = np.random.default_rng(0)
        self._mixture = random.uniform(0.5, 1, len(self._estimated)) * random.choice(
            [-1, 1], len(self._estimated)
        )
        self._inputs = [
            *model.variables,
            *("" if name in model.index else name for name in problem.parameters),
        ]
        groups = problem.measurements.groupby("experiment", sort=False)
        self._experiments = [self._experiment(str(name), rows) for name, rows in groups]
        self._initial = InitialValues(problem, [problem.experiments[e.name][0] for e in self._experiments])
        self._reversible = isinstance(stepper.engine, CompiledEngine) and not model.has_delays
        if isinstance(stepper.engine, CompiledEngine):
            self._reversal = Reversal(stepper.engine, influenced_by(problem, problem.estimated))
        self._long_trace = _MANY_STEPS * (HEADER + len(model.rates))
        self._buffer, self._lock = np.empty(_FIRST_TRACE_LENGTH), threading.Lock()

    def __call__(self, parameters: np.ndarray, accuracy: Accuracy) -> tuple[float, np.ndarray]:
        """At linear values of all parameters. Raises a `RunError` with the reason if there is no value."""
        value, gradient = 0.0, np.zeros(len(self._estimated))
        with self._lock, np.errstate(all="ignore"):
            for position in range(len(self._experiments)):
                own_value, own_gradient = self._of_experiment(position, parameters, accuracy)
                value, gradient = value + own_value, gradient + own_gradient
        if not np.isfinite(gradient).all():
            names = np.array(self._problem.estimated)[~np.isfinite(gradient)]
            raise RunError(f"The likelihood has no finite gradient by {first_few(names)}.")
        return value, gradient

    def _of_experiment(
        self, position: int, parameters: np.ndarray, accuracy: Accuracy
    ) -> tuple[float, np.ndarray]:
        experiment, estimated = self._experiments[position], self._estimated
        sizes = np.maximum(np.abs(parameters[estimated]), self._least_sizes)
        seeds = np.zeros((len(parameters), 1))
        seeds[estimated, 0] = sizes * self._mixture
        run = self._run(position, parameters, seeds, accuracy, traced=self._reversible)
        value, weights, direct = self._score(experiment, run.readings.values, parameters)
        watched = weights[:, experiment.observation.watched, None]
        forwards, is_long = product(watched, run.readings.tangents), run.ends[-1] > self._long_trace
        with suppress(Sliding):
            for halved in ((True, False) if is_long else (False,)) if self._reversible else ():
                gradient = self._reverse(position, parameters, run, weights, halved)[estimated]
                backwards = gradient * seeds[estimated, 0]
                allowed = accuracy.relative if halved else max(_LEAST_MISMATCH, _MISMATCH * accuracy.relative)
                if abs(backwards.sum() - forwards.sum()) <= allowed * (
                    abs(backwards).sum() + abs(forwards).sum()
                ):
                    return value, gradient + direct[estimated]
        self.forward_gradients += 1
        gradient = direct[estimated]
        for first in range(0, len(estimated), _DIRECTIONS_AT_ONCE):
            part = slice(first, first + _DIRECTIONS_AT_ONCE)
            seeds = np.zeros((len(parameters), len(estimated[part])))
            seeds[estimated[part]] = np.diag(sizes[part])
            tangents = self._run(position, parameters, seeds, accuracy, traced=False).readings.tangents
            gradient[part] += product(watched, tangents).sum(axis=(0, 1)) / sizes[part]
        return value, gradient

    def _score(
        self, experiment: _Experiment, readings: np.ndarray, parameters: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """Its value, and the gradient of that by the readings and, with those held, by the parameters."""
        simulation, sigma = experiment.observation.values(readings[None], parameters[None])[:, 0]
        none = Jacobian(np.zeros((len(sigma), 0)), np.zeros(0), _NO_PATTERN)
        score = experiment.likelihood(Simulated(simulation, sigma, none, none, np.array("")))
        weights = np.array([score.by_simulation, score.by_sigma])
        return -score.llh, *experiment.observation.pull_back(readings, parameters, weights)

    def _run(
        self, position: int, parameters: np.ndarray, seeds: np.ndarray, accuracy: Accuracy, traced: bool
    ) -> _Run:
        experiment, stepper = self._experiments[position], self._stepper
        batch, watched = (
            stepper.start(*self._initial.of_one(position, parameters, seeds)),
            experiment.observation.watched,
        )
        trace = Trace(self._buffer, np.zeros(1, dtype=np.int64))
        batch.trace = trace if traced else None
        values = np.empty((len(experiment.times), batch.values.shape[1]))
        run = _Run(Readings(values, np.empty((len(values), len(watched), seeds.shape[1]))), [], [])
        for leg in experiment.legs:
            run.before.append(np.concatenate([batch.values[0], parameters]))
            if leg.changes:
                changed = leg.changes.push(run.before[-1], np.vstack([batch.tangents[0], seeds]), leg.start)
                batch.values[0, leg.targets], batch.tangents[0, leg.targets] = changed
            if leg.end == np.inf:
                stepper.settle(batch, accuracy, leg.start)
                read = Readings(batch.values, batch.tangents[:, watched])
            else:
                times = experiment.times[leg.probes]
                probes = Probes(np.zeros(len(times), dtype=np.int64), times, watched)
                read = stepper.advance(batch, leg.start, leg.end, accuracy, probes)
            if not batch.alive[0]:
                raise RunError(f"Experiment {experiment.name!r} cannot be simulated: {batch.failures[0]}.")
            values[leg.probes], run.readings.tangents[leg.probes] = read.values, read.tangents
            run.ends.append(int(trace.length[0]))
        if run.ends[-1] > len(self._buffer):
            self._buffer = np.empty(2 * run.ends[-1])
            return self._run(position, parameters, seeds, accuracy, traced)
        return run

    def _reverse(
        self, position: int, parameters: np.ndarray, run: _Run, weights: np.ndarray, halved: bool
    ) -> np.ndarray:
        experiment, variables = self._experiments[position], weights.shape[1]
        adjoint, gradient = np.zeros(variables), np.zeros(len(parameters))
        legs = zip(experiment.legs, run.before, [0, *run.ends], run.ends, strict=False)
        for leg, before, first, last in reversed(list(legs)):
            probes = leg.probes
            if leg.end == np.inf:
                adjoint, probes = adjoint + weights[probes].sum(axis=0), slice(0)
            read = experiment.times[probes], run.readings.values[probes], weights[probes]
            self._reversal(self._buffer[first:last], adjoint, *read, halved)
            if leg.changes:
                pulled, adjoint[leg.targets] = (
                    leg.changes.pull(before, adjoint[leg.targets], leg.start)[0],
                    0.0,
                )
                adjoint, gradient = adjoint + pulled[:variables], gradient + pulled[variables:]
        return gradient + self._initial.pull_back(position, parameters, adjoint)

    def _experiment(self, name: str, rows: pd.DataFrame) -> _Experiment:
        problem, periods = replace(self._problem, measurements=rows), self._problem.experiments[name]
        times, probe_of_row = np.unique(rows["time"].to_numpy(), return_inverse=True)
        schedule = Timetable(
            problem, [periods], Probes(np.zeros(len(times), dtype=np.int64), times), np.zeros(0)
        )
        legs = []
        for depth, (period, stage) in enumerate(zip(periods, schedule.stages, strict=False)):
            changes = period.changes if depth else {}
            start, end = (0.0, np.inf) if period.start == -np.inf else (period.start, float(stage.end[0]))
            probes = (
                slice(stage.probe_rows[0], stage.probe_rows[-1] + 1) if len(stage.probe_rows) else slice(0)
            )
            graph = Graph(list(changes.values()), self._inputs) if changes else None
            legs.append(_Leg(start, end, graph, [problem.model.index[target] for target in changes], probes))
        if times[-1] == np.inf:
            legs.append(_Leg(float(schedule.finish[0]), np.inf, None, [], slice(-1, None)))
        return _Experiment(
            name, times, legs, Observation(problem, probe_of_row), Likelihood(problem, self._rounding)
        )
