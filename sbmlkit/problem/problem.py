"""The one description of an estimation problem. Everything in it is matched by id."""

import hashlib
import math
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sbmlkit.errors import InputError, require
from sbmlkit.problem.document import restore_libsbml
from sbmlkit.problem.expression import Expr
from sbmlkit.problem.frozen import Copied, FrozenDict, FrozenFrames, frozen_frame, frozen_settings
from sbmlkit.problem.model import Model
from sbmlkit.problem.petab import edits
from sbmlkit.problem.petab.inputs import with_input_tables
from sbmlkit.problem.petab.writing import petab_texts
from sbmlkit.problem.priors import Prior
from sbmlkit.tables.files import recording_reads
from sbmlkit.tables.table import TableSource

if TYPE_CHECKING:
    import petab.v1
    import petab.v2

LOG_FACTORS = {"lin": 0.0, "log": 1.0, "log10": math.log(10)}  # ln(value) = factor * scaled value


@dataclass(frozen=True)
class Parameter:
    """A row of the parameter table. Bounds and the nominal value are on linear scale."""

    id: str
    name: str
    scale: str  # lin, log or log10
    lower: float
    upper: float
    nominal: float
    estimate: bool
    prior: Prior | None = None  # part of the objective
    start_prior: Prior | None = None  # where optimisers start


@dataclass(frozen=True)
class Observable:
    """`formula` and `noise` are on the model's variables, the parameter table and the placeholders."""

    id: str
    name: str
    formula: Expr
    noise: Expr
    transformation: str  # lin, log or log10
    distribution: str  # normal or laplace
    placeholders: tuple[str, ...]
    noise_placeholders: tuple[str, ...]
    unit: str = ""
    written: Expr | None = None  # `formula` on the model's ids, before their rules are put in


@dataclass(frozen=True)
class Period:
    """From `start` on, with `changes` made at once. A start of -inf runs to steady state first.

    The first period's changes edit the model's initial values; later ones change the running model.
    """

    start: float
    changes: Mapping[str, Expr]

    def __post_init__(self) -> None:
        object.__setattr__(self, "changes", FrozenDict(self.changes))


def start_of(periods: Sequence[Period]) -> float:
    """When an experiment begins, after any pre-equilibration."""
    return next(period.start for period in periods if period.start > -math.inf)


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """A model, the experiments done on it, their measurements, and the parameters to estimate.

    It cannot be edited. The model and the PEtab `tables` are its one source: each method `with_...` changes
    those, and returns the problem that they then describe.

    Attributes
    ----------
    experiments
        The periods of each experiment. In PEtab v1 its id is the simulation condition's, with
        "PREEQUILIBRATION:" before it if that condition occurs with several.
    measurements
        A row for each row of the measurement table, in its order: observable, experiment, time, value,
        overrides and noise_overrides (tuples of numbers and parameter ids), and source (file and line).
    tables
        The PEtab tables as they were read, as text.
    settings
        The content of sbmlkit.yaml. Its paths are relative to `folder`.
    files
        Those that it was read from. No result replaces them.
    reading
        What was left out of its files, and how any further table was read. Reports show it.
    """

    name: str
    model: Model
    parameters: Mapping[str, Parameter]
    observables: Mapping[str, Observable]
    experiments: Mapping[str, tuple[Period, ...]]
    measurements: Copied[pd.DataFrame] = Copied(frozen_frame)  # noqa: RUF009
    tables: Copied[Mapping[str, pd.DataFrame]] = Copied(FrozenFrames)  # noqa: RUF009
    version: int = 1
    settings: Copied[Mapping[str, Any]] = Copied(frozen_settings, frozen_settings({}))  # noqa: RUF009
    folder: Path | None = None
    files: frozenset[Path] = frozenset()
    reading: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("parameters", "observables", "experiments"):
            object.__setattr__(self, name, FrozenDict(getattr(self, name)))

    @property
    def estimated(self) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.estimate]

    @property
    def nominal(self) -> np.ndarray:
        """The nominal values of all parameters, in the table's order."""
        return np.array([parameter.nominal for parameter in self.parameters.values()], dtype=float)

    @cached_property
    def fingerprint(self) -> str:
        """It covers what is computed with as well as the tables, as analyses add to the former."""
        frames = [*self.tables.values(), self.measurements.drop(columns="source", errors="ignore")]
        formulas = [formula for o in self.observables.values() for formula in (o.formula, o.noise)]
        periods = [period for periods in self.experiments.values() for period in periods]
        formulas += [value for period in periods for value in period.changes.values()]
        texts = [
            self.model.sbml,
            *(frame.to_csv(index=False) for frame in frames),
            repr([self.parameters, [*self.experiments], [(p.start, *p.changes) for p in periods]]),
            *(formula.fingerprint if formula.args else repr(formula) for formula in formulas),
        ]
        return hashlib.sha256("\0".join(texts).encode()).hexdigest()

    def with_tables(self, **tables: TableSource | Sequence[TableSource]) -> "Problem":
        """A copy with other PEtab tables, named and given as for `make_problem`.

        Examples
        --------
        >>> import sbmlkit
        >>> problem = sbmlkit.load("toy")
        >>> noisier = problem.with_tables(observables=problem.tables["observables"].assign(noiseFormula=2))
        """
        return self._remade(self.model, {**self.tables, **tables})

    def with_measurements(self, measurements: TableSource) -> "Problem":
        """A copy with other measurements: an edited copy of `measurements`, or a PEtab measurement table.

        Examples
        --------
        >>> import sbmlkit
        >>> problem = sbmlkit.load("toy")
        >>> rows = problem.measurements.copy()
        >>> rows["value"] *= 2
        >>> len(problem.with_measurements(rows.drop(index=3)).measurements)
        19
        """
        if isinstance(measurements, pd.DataFrame) and "observable" in measurements:
            measurements = edits.measurement_table(
                measurements, self.measurements, self.tables["measurements"]
            )
        return self.with_tables(measurements=measurements)

    def with_parameters(self, changes: Mapping[str, edits.ParameterChange]) -> "Problem":
        """A copy in which these parameters have another `nominal`, `lower`, `upper`, `estimate` or `scale`.

        A parameter of the model that the table lacks is added to it, at the model's value.

        Examples
        --------
        >>> import sbmlkit
        >>> problem = sbmlkit.load("toy").with_parameters({"k1": {"nominal": 2, "estimate": False}})
        >>> "k1" in problem.estimated
        False
        """
        edits.require_known(changes, {*self.parameters, *self.model.ids("parameter")})
        table, model = self.tables["parameters"], self.model
        cells = {name: edits.parameter_cells(name, change, self.version) for name, change in changes.items()}
        for name in cells.keys() - self.parameters.keys():
            own = model.initial_values[model.index[name]] if name in model.index else math.nan
            usual = edits.parameter_cells(name, {"nominal": own, "estimate": False}, self.version)
            cells[name] = (
                usual | ({"parameterScale": "lin"} if "parameterScale" in table else {}) | cells[name]
            )
        if "parameterScale" not in table and any("scale" in change for change in changes.values()):
            table = table.assign(parameterScale=[parameter.scale for parameter in self.parameters.values()])
        return self.with_tables(parameters=edits.with_cells(table, cells))

    def with_priors(self, priors: Mapping[str, edits.PriorChange]) -> "Problem":
        """A copy with other priors. Each is PEtab's name for it and then its parameters, or None for none.

        Examples
        --------
        >>> import sbmlkit
        >>> sbmlkit.load("toy").with_priors({"k1": ("normal", 1, 0.2)}).parameters["k1"].prior.arguments
        (1.0, 0.2)
        """
        edits.require_known(priors, self.parameters)
        cells = {name: edits.prior_cells(name, prior, self.version) for name, prior in priors.items()}
        return self.with_tables(parameters=edits.with_cells(self.tables["parameters"], cells))

    def with_inputs(self, inputs: TableSource) -> "Problem":
        """A copy in which parameters or species of the model follow a table over time.

        Parameters
        ----------
        inputs
            The columns `input` (an id of the model), `time` and `value`, in the model's units. Rows with a
            `condition` hold in that one, and the others in all the rest. `interpolation` is "steps" (the
            default), which start from the model's own value, or "lines", which hold the first and the last
            value outside the table's times.

        Examples
        --------
        >>> import pandas as pd
        >>> import sbmlkit
        >>> pulse = pd.DataFrame({"input": "u2", "time": [1, 2], "value": [3, 1]})
        >>> problem = sbmlkit.load("toy").with_inputs(pulse)
        """
        with recording_reads() as read:
            sbml, tables, reading = with_input_tables(self.model, self.tables, self.version, inputs)
        return replace(self, files=self.files | read, reading=(*self.reading, *reading))._remade(sbml, tables)

    def with_settings(self, settings: Mapping[str, Any]) -> "Problem":
        """A copy with this in place of the content of sbmlkit.yaml.

        Examples
        --------
        >>> import sbmlkit
        >>> sbmlkit.load("toy").with_settings({"adapt": {"vary": ["k1"]}}).settings["adapt"]["vary"]
        ['k1']
        """
        require(isinstance(settings, Mapping), f"Settings are a dict; got {type(settings).__name__}.")
        return replace(self, settings=settings)

    def with_nominal(self, values: Mapping[str, float]) -> "Problem":
        """A copy with other nominal values, by id and on linear scale.

        Examples
        --------
        >>> import sbmlkit
        >>> sbmlkit.load("toy").with_nominal({"k1": 2}).parameters["k1"].nominal
        2.0
        """
        edits.require_known(values.keys(), self.parameters)
        parameters = dict(self.parameters)
        for name, value in values.items():
            try:
                parameters[name] = replace(parameters[name], nominal=float(value))
            except (TypeError, ValueError):
                raise InputError(f"The value of {name!r} must be a number; got {value!r}.") from None
        nominal = ["" if math.isnan(p.nominal) else repr(p.nominal) for p in parameters.values()]
        tables = {**self.tables, "parameters": self.tables["parameters"].assign(nominalValue=nominal)}
        return replace(self, parameters=parameters, tables=tables)

    def to_petab(self) -> "petab.v1.Problem | petab.v2.Problem":
        """This problem for the `petab` library, in the version of the format that was read.

        Examples
        --------
        >>> import sbmlkit
        >>> len(sbmlkit.load("toy").to_petab().measurement_df)
        20
        """
        import petab.v1
        import petab.v2

        restore_libsbml()
        with tempfile.TemporaryDirectory(prefix="sbmlkit-") as folder:
            for name, text in petab_texts(self.model.sbml, self.tables, version=self.version).items():
                Path(folder, name).write_text(text, encoding="utf-8")
            return (petab.v1 if self.version == 1 else petab.v2).Problem.from_yaml(
                Path(folder, "problem.yaml")
            )

    def simulation_table(self, simulation: np.ndarray) -> pd.DataFrame:
        """PEtab's measurement table, with times and measurements as numbers and a column `simulation`."""
        return self.tables["measurements"].assign(
            time=self.measurements["time"], measurement=self.measurements["value"], simulation=simulation
        )

    def _remade(self, model: Model | str, tables: Mapping[str, Any]) -> "Problem":
        from sbmlkit.problem.petab.assemble import make_problem  # which builds this class

        made = make_problem(model, name=self.name, version=self.version, **tables)
        return replace(
            made,
            settings=self.settings,
            folder=self.folder,
            files=self.files | made.files,
            reading=(*self.reading, *made.reading),
        )

    def __repr__(self) -> str:
        return (
            f"<Problem {self.name}: {len(self.model.rates)} states, "
            f"{len(self.estimated)} estimated parameters, {len(self.experiments)} experiments, "
            f"{len(self.measurements)} measurements>"
        )
