"""One experiment, prepared for ADAPT: its outputs, its time grid, and which parameters drift."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sbmlkit.analyses.adapt.method.outputs import Output
from sbmlkit.analyses.adapt.method.series import Series
from sbmlkit.engines.choice import stepper_for
from sbmlkit.engines.protocol import Accuracy, Batch
from sbmlkit.engines.stepper import Stepper
from sbmlkit.errors import Faults, InputError, did_you_mean
from sbmlkit.estimation.conditions import Changes, InitialValues
from sbmlkit.estimation.formulas import Formulas
from sbmlkit.estimation.space import Space
from sbmlkit.problem.expression import Expr, resolve, symbols
from sbmlkit.problem.problem import Period, Problem, start_of
from sbmlkit.problem.schedule import Schedule, schedules

_ATTEMPTS = 10


@dataclass(frozen=True, eq=False)
class ConditionStudy:
    problem: Problem
    experiment: str
    engine: str
    outputs: Sequence[Output]
    grid: np.ndarray  # the start, then the end of each segment
    drifting: dict[str, str]  # a constant of the model: the estimated parameter that gives its baseline
    left_out: Sequence[float] = ()  # sampling times whose data are withheld. They still shape the prior

    @property
    def stepper(self) -> Stepper:
        return stepper_for(self.problem.model, self.engine)

    @property
    def periods(self) -> tuple[Period, ...]:
        return self.problem.experiments[self.experiment]

    @property
    def equilibrates(self) -> bool:
        return self.periods[0].start == -np.inf

    @property
    def series(self) -> list[Series]:
        return [output.series for output in self.outputs]

    @cached_property
    def sampling_times(self) -> np.ndarray:
        """The start, and each time with a measurement."""
        return np.unique([self.grid[0], *(time for output in self.outputs for time in output.rows["time"])])

    @cached_property
    def weights(self) -> np.ndarray:
        """1 / SD by time and output; zero where there are no data."""
        return np.column_stack([series.weights(self.grid) for series in self.series])

    @cached_property
    def unfollowed_points(self) -> int:
        """How many later measurements the drifting parameters are too few to follow."""
        times, counts = np.unique(
            np.concatenate([series.times for series in self.series]), return_counts=True
        )
        return int(np.maximum(counts[times > self.grid[0]] - len(self.drifting), 0).sum())

    @cached_property
    def columns(self) -> np.ndarray:
        """Where the drifting parameters are among the model's variables."""
        return np.array([self.problem.model.index[name] for name in self.drifting], dtype=int)

    @cached_property
    def changing(self) -> np.ndarray:
        """The variables that do not keep their baseline value."""
        model = self.problem.model
        names = {*model.states, *self.drifting, *reassigned(self.problem, self.experiment)}
        return np.array([k for k, name in enumerate(model.variables) if name in names], dtype=int)

    @cached_property
    def bounds(self) -> np.ndarray:
        """The lower and the upper bounds of the drifting parameters."""
        rows = [self.problem.parameters[name] for name in self.drifting.values()]
        return np.array([[row.lower for row in rows], [row.upper for row in rows]])

    @cached_property
    def signed(self) -> np.ndarray:
        """Which drifting parameters may be negative."""
        return self.bounds[0] < 0

    @cached_property
    def space(self) -> Space:
        """The estimated parameters that matter here. One with a prior starts from that prior."""
        model = self.problem.model
        formulas = [*model.rates, *model.initial.values(), *(output.formula for output in self.outputs)]
        formulas += [value for period in self.periods for value in period.changes.values()]
        formulas += [
            value for event in model.events for value in (event.trigger, *event.assignments.values())
        ]
        used = set(symbols(formulas))
        rows = [self.problem.parameters[name] for name in self.problem.estimated if name in used]
        return Space([replace(row, start_prior=None) if row.prior else row for row in rows])

    def table_at(self, x: np.ndarray) -> np.ndarray:
        """The values of the whole parameter table at points of `space`."""
        table = np.tile(self.problem.nominal, (len(x), 1))
        table[:, self.table_columns] = self.space.to_linear(x)
        return table

    def seeds_at(self, table: np.ndarray) -> np.ndarray:
        """The tangents of the table's values by the points of `space`."""
        seeds = np.zeros((*table.shape, len(self.table_columns)))
        seeds[:, self.table_columns, np.arange(len(self.table_columns))] = self.space.derivatives(
            table[:, self.table_columns]
        )
        return seeds

    def begin(
        self, table: np.ndarray, seeds: np.ndarray, accuracy: Accuracy, settled_within: float | None = None
    ) -> Batch:
        """Members at the start of the experiment."""
        batch = self.stepper.start(*self._initial(table, seeds))
        if self.equilibrates:
            self.stepper.settle(batch, accuracy, tolerance=settled_within)
        self._arrive(batch, table, seeds, self.grid[0])
        return batch

    def begin_trial(self, table: np.ndarray, seeds: np.ndarray) -> Batch:
        """As `begin`, for a search: a trial that oscillates is given up early."""
        # A steady state is the same however roughly the way to it is followed.
        return self.begin(table, seeds, Accuracy(1e-3, sensitivity_factor=100, max_steps=2000), 1e-5)

    def advance(
        self, batch: Batch, table: np.ndarray, seeds: np.ndarray, start: float, end: float, accuracy: Accuracy
    ) -> None:
        """Run one segment in place. No period may start inside it."""
        self.stepper.advance(batch, start, end, accuracy)
        self._arrive(batch, table, seeds, end)

    @cached_property
    def observe(self) -> Formulas:
        return Formulas(self.problem, [output.formula for output in self.outputs])

    def _arrive(self, batch: Batch, table: np.ndarray, seeds: np.ndarray, time: float) -> None:
        for which, period in enumerate(self.periods[1:]):
            if period.start == time and period.changes:
                self._changes.apply(batch, np.full(len(batch), which), table, seeds, time)
        self.stepper.arrive(batch, time)

    @cached_property
    def table_columns(self) -> list[int]:
        """Where the parameters of `space` are in the parameter table."""
        position = {name: row for row, name in enumerate(self.problem.parameters)}
        return [position[name] for name in self.space.ids]

    @cached_property
    def _initial(self) -> InitialValues:
        return InitialValues(self.problem, self.periods[:1])

    @cached_property
    def _changes(self) -> Changes:
        return Changes(self.problem, [period.changes for period in self.periods[1:]])


def runnable_point(study: ConditionStudy) -> np.ndarray:
    """The nominal values, or else a random start, at which the model can be run. Raises if there is none."""
    space = study.space
    points = space.starts_at(np.random.default_rng(0).random((_ATTEMPTS, len(space))))
    nominal = space.to_scale(np.array([parameter.nominal for parameter in space.parameters]))
    failures = []
    for point in [*([nominal] if np.isfinite(nominal).all() else []), *points]:
        table = study.table_at(point[None])
        failures.append(study.begin(table, no_seeds(table), Accuracy(1e-6, max_steps=5000)).failures[0])
        if not failures[-1]:
            return point
    raise InputError(
        f"Experiment {study.experiment!r} has no baseline at the nominal values or at {_ATTEMPTS} random "
        f"ones: {failures[0]}. Correct the model, or remove the pre-equilibration to start from its initial "
        "values."
    )


def no_seeds(table: np.ndarray) -> np.ndarray:
    """The tangents of a simulation without sensitivities."""
    return np.zeros((*table.shape, 0))


def condition_names(problem: Problem) -> dict[str, str]:
    """The experiments that the condition table calls by a name of their own."""
    table = problem.tables.get("conditions", {})
    pairs = (
        dict(zip(table["conditionId"], table["conditionName"], strict=True))
        if "conditionName" in table
        else {}
    )
    taken = [*problem.experiments, *pairs.values()]
    return {
        key: name
        for key, name in pairs.items()
        if key in problem.experiments and name and taken.count(name) == 1
    }


def make_grid(anchors: np.ndarray, segments: int) -> np.ndarray:
    """Nearly equal segments that end at every one of the sorted `anchors`, so at least one between two."""
    lengths = np.diff(anchors)
    counts = np.maximum(np.floor(lengths / lengths.sum() * (segments - len(lengths))), 1).astype(int)
    while counts.sum() < segments:
        counts[np.argmax(lengths / counts)] += 1
    parts = (
        np.linspace(start, end, count + 1)[1:]
        for start, end, count in zip(anchors, anchors[1:], counts, strict=False)
    )
    return np.concatenate([anchors[:1], *parts])


def scheduled_inputs(problem: Problem) -> list[Schedule]:
    return [one for one in schedules(problem.model.sbml) if one.targets[0] in problem.model.index]


def reassigned(problem: Problem, experiment: str) -> set[str]:
    """The variables that events, inputs or later periods can change."""
    periods, model = problem.experiments[experiment], problem.model
    names = {name for event in model.events for name in event.assignments}
    if names.intersection(symbols(model.volumes.values())):
        names |= set(model.volumes)
    names |= {target for schedule in scheduled_inputs(problem) for target in schedule.targets}
    return names | {name for period in periods if period.start > start_of(periods) for name in period.changes}


def changes_at_start(periods: Sequence[Period]) -> dict[str, Expr]:
    return {name: value for p in periods if p.start <= start_of(periods) for name, value in p.changes.items()}


def origins(problem: Problem, experiment: str) -> dict[str, str]:
    """For each constant of the model, the id whose value it has at the start, or "" if it has a formula's."""
    model, changes = problem.model, changes_at_start(problem.experiments[experiment])
    own = {name: value for name, value in model.initial.items() if name not in problem.parameters}
    values = resolve(own | {name: value for name, value in changes.items() if value.name})
    source = {
        name: values[name].name if name in values else name for name in model.variables[len(model.rates) :]
    }
    return source | {name: "" for name, value in changes.items() if not value.name}


def choose_drifting(
    problem: Problem, experiment: str, outputs: Sequence[Output], vary: Sequence[str] | None
) -> dict[str, str]:
    """By default, every constant that an estimated parameter sets and that the rates or outputs use."""
    model, changes = problem.model, changes_at_start(problem.experiments[experiment])
    source, estimated = origins(problem, experiment), set(problem.estimated)
    felt = set(symbols([*model.rates, *(output.formula for output in outputs)])) - reassigned(
        problem, experiment
    )
    # A copy that an initial assignment makes of a parameter is a reference value, and stays.
    copies = {
        name for name, origin in source.items() if origin != name and origin in felt and name not in changes
    }
    able = {
        name: origin
        for name, origin in source.items()
        if origin in estimated and name in felt and name not in copies
    }
    return {name: origin for name, origin in able.items() if vary is None or name in vary or origin in vary}


def check_vary(problem: Problem, vary: Sequence[str], drifting: Sequence[dict[str, str]]) -> None:
    able = {name for choice in drifting for pair in choice.items() for name in pair}
    faults = Faults()
    for name in (name for name in vary if name not in able):
        if name in problem.estimated:
            why = "is not a constant that the model's rates or outputs use after the start"
        elif name in problem.parameters or name in problem.model.quantities:
            why = "is not an estimated parameter. Give it estimate = 1 in the parameter table"
        else:
            why = "is not a parameter of the problem"
        faults.append(
            f"{name!r} cannot drift: it {why}.{did_you_mean(name, set(problem.estimated) - {name})}"
        )
    faults.raise_any()
