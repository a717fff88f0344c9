"""`timecourse`: a bare model, simulated for one set of values or for many."""

import math
import os
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from sbmlkit.engines.choice import stepper_for
from sbmlkit.engines.program import Program
from sbmlkit.engines.protocol import Accuracy, Probes
from sbmlkit.errors import Faults, InputError, RunError, did_you_mean, first_few, require
from sbmlkit.problem.document import promote_local_parameters, read_document
from sbmlkit.problem.expression import TIME, ZERO, resolve, symbol, symbols
from sbmlkit.problem.inputs import with_inputs
from sbmlkit.problem.loading import ModelSource, load_model
from sbmlkit.problem.model import Model
from sbmlkit.problem.sbml import read_model
from sbmlkit.tables.table import TableSource

MAX_VALUES = 2**30  # in the table that is returned: 8 GB
_COARSEST_FILE_TIME = 2.0  # seconds; a file any younger could change again and keep its time
_MAX_STEPS = 2_000_000  # between two readings
_VALUES_PER_BATCH = 2**18  # so that a batch's readings stay in the processor's cache


def timecourse(
    model: ModelSource,
    times: Sequence[float] | np.ndarray,
    engine: str = "auto",
    *,
    values: Mapping[str, float] | pd.DataFrame | None = None,
    inputs: TableSource | None = None,
    rates: bool = False,
    tolerance: float = 1e-10,
) -> pd.DataFrame:
    """Simulate a model from time 0.

    Parameters
    ----------
    model
        An SBML or Antimony file or text, a RoadRunner or tellurium model, a problem, or a bundled name.
    times
        When to read it, in any order.
    engine
        "auto", "compiled" or "roadrunner".
    values
        Initial values and parameters that replace the model's own, by id. A data frame with a column for
        each id runs one member for each of its rows. A reaction's local parameter is REACTION_PARAMETER.
    inputs
        A table of inputs over time, with the columns input, time, value and, if wanted, interpolation
        ("steps" or "lines").
    rates
        Add a column for the rate of each reaction, in amount per time.
    tolerance
        The relative error allowed in one integration step.

    Returns
    -------
    pandas.DataFrame
        A row for each time, which is the index, and a column for each species, parameter, compartment and
        named stoichiometry. A species is a concentration unless it has only substance units, as in SBML's
        mathematics. `attrs["engine"]` names the engine that ran.

        With a frame of `values` the index is (member, time), where member is the label of the frame's row.
        A member that fails has NaN from then on, with a warning; `attrs["failures"]` has each one's reason.

    Raises
    ------
    RunError
        If the integration fails, for every member, with the time and the reason.

    Examples
    --------
    >>> import pandas as pd
    >>> import sbmlkit
    >>> model = "J: A -> B; k * A; A = 10; B = 0; k = 0.5"
    >>> sbmlkit.timecourse(model, [0, 2], rates=True)["J"].round(3).tolist()
    [5.0, 1.839]
    >>> scan = sbmlkit.timecourse(model, [0, 2], values=pd.DataFrame({"k": [0.5, 1.0]}))
    >>> scan["A"].xs(2, level="time").round(3).tolist()
    [3.679, 1.353]
    """
    require(isinstance(engine, str), "The third argument is the engine. Give values as values={...}.")
    parsed = _model(model) if inputs is None else with_inputs(_model(model), inputs)
    grid, (names, table) = _grid(_numbers(times, "The times").tobytes()), _given(values)
    course = _course(parsed, engine, names, rates)
    readings, failures = course.run(table, grid, _accuracy(tolerance))
    if len(failures) == len(table):
        raise RunError(f"The simulation failed{' for every row' * (len(table) > 1)}: {failures[0]}.")
    index, attrs = grid.index.view(), dict[str, object](engine=course.stepper.name)
    if isinstance(values, pd.DataFrame):
        members = values.index.to_flat_index()
        index = pd.MultiIndex.from_product([members, index], names=[values.index.name or "member", "time"])
        attrs["failures"] = {members[row]: reason for row, reason in failures.items()}
        for row, reason in list(failures.items())[:1]:
            message = (
                f"{len(failures)} of {len(table)} members failed; the first, {members[row]}, as {reason}."
            )
            warnings.warn(f'{message} See attrs["failures"].', RuntimeWarning, stacklevel=2)
    frame = pd.DataFrame(readings, index=index, columns=course.columns.view(), copy=False)
    frame.attrs.update(attrs)
    return frame


def _model(source: ModelSource) -> Model:
    """An SBML file that has not changed is not read again, which would take longer than simulating it."""
    status = None
    if isinstance(source, str | Path) and str(source).endswith((".xml", ".sbml")):
        with suppress(OSError, ValueError):
            status = os.stat(source)
    if status is None or time.time() - max(status.st_ctime, status.st_mtime) < _COARSEST_FILE_TIME:
        return load_model(source)
    return _unchanged_model(
        str(source), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    )


@lru_cache(maxsize=16)
def _unchanged_model(file: str, stamp: tuple[int, ...]) -> Model:
    return load_model(Path(file))


@lru_cache(maxsize=16)
def _accuracy(tolerance: float) -> Accuracy:
    return Accuracy(tolerance, max_steps=_MAX_STEPS, explicit=True)


class _Grid:
    """The times that are asked for. The engine reads the `distinct` ones, and `order` picks from those."""

    def __init__(self, packed: bytes) -> None:
        times = np.frombuffer(packed)
        require(
            len(times) > 0 and 0 <= times.min() <= times.max() < math.inf,
            "Give one or more finite times, none below 0.",
        )
        self.index, is_sorted = pd.Index(times, name="time"), (times[1:] > times[:-1]).all()
        self.order: np.ndarray | None
        self.distinct, self.order = (times, None) if is_sorted else np.unique(times, return_inverse=True)
        self._probes = Probes()

    def probes(self, members: int) -> Probes:
        if len(probes := self._probes) != members * len(self.distinct):
            times = self.distinct[None].repeat(members, axis=0).ravel()
            probes = self._probes = Probes(np.arange(members).repeat(len(self.distinct)), times)
        return probes


def _numbers(given: object, what: str) -> np.ndarray:
    try:
        if (numbers := np.asarray(given)).dtype.kind in "mM":
            raise TypeError("dates and durations would be read in a unit of their own")
        return numbers.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers: {error}.") from None


def _given(values: Mapping[str, float] | pd.DataFrame | None) -> tuple[tuple[str, ...], np.ndarray]:
    """The ids that are set, and their values for each member."""
    if values is None:
        return (), np.zeros((1, 0))
    if isinstance(values, pd.DataFrame):
        require(len(values) > 0, "The frame of values has no rows.")
        require(values.columns.is_unique, "The frame of values has two columns of one name.")
        require(
            values.index.is_unique, "The rows of the frame of values need distinct labels: use reset_index."
        )
        names, labels, table = tuple(values.columns), values.index, _numbers(values, "The values")
    else:
        require(hasattr(values, "keys"), "Give the values by id, as a dict or a data frame.")
        names, labels = tuple(dict(values)), None
        table = _numbers([[values[name] for name in names]], "The values")
        require(table.ndim == 2, "Give one value for each id, or a data frame with a row for each member.")
    if np.isnan(table).any():
        row, column = np.argwhere(np.isnan(table))[0]
        raise InputError(
            f"{names[column]!r} has no value{'' if labels is None else f' in row {labels[row]}'}."
        )
    return names, table


def _unusable(model: Model, names: Sequence[str]) -> Iterator[str]:
    """What cannot be set, and what needs a value but has none."""
    for name in (name for name in names if name not in model.index):
        if name in model.definitions:
            yield f"{name!r} is computed by the model, so it cannot be set."
        else:
            alike = [other for other in model.index if other.endswith(f"_{name}")]  # as a local parameter is
            hint = f" Did you mean {first_few(alike)}?" if alike else did_you_mean(str(name), model.index)
            yield f"The model has no value {name!r} to set.{hint}"
    if np.isnan(model.initial_values).any():
        assigned = {name for event in model.events for name in event.assignments}
        in_events = [formula for event in model.events for formula in (event.trigger, *event.formulas)]
        needed = {*model.states, *symbols(model.rates)} | {*symbols(in_events)} - assigned
        starts = resolve(
            {
                name: value
                for name, value in model.initial.items()
                if value.op != "number" and name not in names
            }
        )
        formulas = [starts.get(name, symbol(name)) for name in sorted(needed - {*names})]
        for name in (name for name in model.unset_in(formulas) if name not in names):
            yield f"The model's {name!r} has no value. Give it one."


class _Course:
    """What stays the same between calls for one model and the same ids to set."""

    def __init__(self, model: Model, engine: str, names: tuple[str, ...], rates: bool) -> None:
        ids = model.ids("species", "parameter", "compartment", "stoichiometry")
        if local := [name for name in names if name not in model.quantities]:
            document = read_document(model.sbml)
            model, ids = read_model(document) if promote_local_parameters(document) else model, ids + local
        ids += model.ids("reaction") * rates
        Faults(_unusable(model, names)).raise_any()
        self.stepper = stepper_for(model, engine)
        compiled = self.stepper.name == "compiled"
        self._own, self._initial = model.initial_values, None
        if names:
            initial = resolve({**{n: v for n, v in model.initial.items() if n not in names}, TIME.name: ZERO})
            self._initial = Program([initial.get(n) or symbol(n) for n in model.variables], names, compiled)
        self.columns = pd.Index(ids, dtype=object)
        self._outputs = Program([model.value_of(name) for name in ids], model.variables, compiled)

    def _start(self, table: np.ndarray) -> np.ndarray:
        return self._initial(table) if self._initial else self._own[None].repeat(len(table), axis=0)

    def run(self, table: np.ndarray, grid: _Grid, accuracy: Accuracy) -> tuple[np.ndarray, dict[int, str]]:
        """The columns for each member at each time, and why the members that failed did."""
        count, columns = len(grid.distinct), len(self.columns)
        if len(table) * len(grid.index) * columns > MAX_VALUES:
            raise InputError(f"That is over {MAX_VALUES:,} values. Ask for them in parts.")
        per_batch, failures = max(_VALUES_PER_BATCH // (count * max(columns, 1)), 1), {}
        results = np.empty((len(table) * count, columns))
        for first in range(0, len(table), per_batch):
            batch = self.stepper.start(self._start(table[first : first + per_batch]))
            probes = grid.probes(len(batch))
            read = self.stepper.advance(batch, 0.0, grid.distinct[-1], accuracy, probes).values
            part = self._outputs(read, probes.times, results[first * count : first * count + len(read)])
            for member in batch.failures.nonzero()[0].tolist():
                failures[first + member] = batch.failures[member]
                rows = slice(member * count, (member + 1) * count)
                part[rows][np.isnan(read[rows]).all(axis=1)] = np.nan
        if grid.order is not None:
            results = results[(np.arange(len(table))[:, None] * count + grid.order).ravel()]
        return results, failures


_course, _grid = lru_cache(maxsize=16)(_Course), lru_cache(maxsize=2)(_Grid)
