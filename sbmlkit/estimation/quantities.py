"""What can be followed in a condition, by id: outputs, states, fluxes, rules, parameters and formulas."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults, InputError, did_you_mean, require
from sbmlkit.problem.expression import Expr, number, resolve, substitute, symbol
from sbmlkit.problem.formula import IDENTIFIER, parse_formula
from sbmlkit.problem.problem import LOG_FACTORS, Observable, Problem


@dataclass(frozen=True)
class Quantity:
    """`formula` is on the ids of the model and the parameter table, so it holds in a changed model too."""

    kind: str  # output, formula, state, flux, rule or parameter
    name: str
    unit: str
    formula: Expr


@dataclass(frozen=True)
class Noise:
    """The SD of a measurement: of its value, or, if `logarithmic`, of the value's natural logarithm."""

    sd: Expr
    logarithmic: bool


class Quantities(dict[str, Quantity]):
    """Those of one condition, outputs and the user's `formulas` first.

    An output that is measured with several sets of scale parameters has an id for each, as in "y(scale_2)".
    """

    def __init__(self, problem: Problem, condition: str, formulas: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._problem, self._condition, self._measurements = problem, condition, problem.measurements
        self._rows: dict[str, pd.DataFrame] = {}
        self._add_outputs()
        self._add_formulas(formulas or {})
        model = problem.model
        for name, described in model.quantities.items():
            if name in model.definitions:
                kind = "flux" if described.kind == "reaction" else "rule"
            else:
                kind = "state" if name in model.states or described.kind == "species" else "parameter"
            in_table = described.name == name and name in problem.parameters
            label = plain_label(problem.parameters[name].name, name) if in_table else described.name
            self.setdefault(name, Quantity(kind, label, described.unit, symbol(name)))
        for name, parameter in problem.parameters.items():
            self.setdefault(name, Quantity("parameter", plain_label(parameter.name, name), "", symbol(name)))

    def of_kind(self, *kinds: str) -> list[str]:
        return [name for kind in kinds for name, quantity in self.items() if quantity.kind == kind]

    def read(self, text: str) -> Quantity:
        """The quantity with this id, or a formula on such ids."""
        if text in self:
            return self[text]
        formula = parse_formula(text)
        self._problem.model.expand(formula, self)
        named = {name: quantity.formula for name, quantity in self.items()}
        unit = _unit(formula, {name: quantity.unit for name, quantity in self.items()})
        return Quantity("formula", text, unit, substitute([formula], named)[0])

    def measured(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The times at which a quantity was measured in this condition, and the mean at each."""
        rows = self._rows_of(name)
        values = rows["value"].to_numpy(dtype=float)
        own = (rows["experiment"].to_numpy() == self._condition) & ~np.isnan(values)
        times, places = np.unique(rows["time"].to_numpy(dtype=float)[own], return_inverse=True)
        return times, np.bincount(places, values[own]) / np.bincount(places)

    def noise(self, name: str, time: float) -> Noise | None:
        """That of the output's measurement nearest in time, in this condition or else in another."""
        if not len(rows := self._rows_of(name)):
            return None
        times = rows["time"].to_numpy()
        with np.errstate(invalid="ignore"):
            row = rows.iloc[np.argmin(np.where(times == time, 0, np.abs(times - time)))]
        return self.stated_noise(row["observable"], (*row["overrides"], *row["noise_overrides"]))

    def stated_noise(self, name: str, overrides: Sequence[float | str]) -> Noise:
        """That of an observable, with the values of its own placeholders and then of its noise's."""
        observable = self._observable(name)
        sd, factor = (
            self._filled(observable, observable.noise, overrides),
            LOG_FACTORS[observable.transformation],
        )
        return Noise(
            sd * ((factor or 1) * (np.sqrt(2) if observable.distribution == "laplace" else 1)), factor > 0
        )

    def variant(self, name: str, overrides: Sequence[float | str]) -> str:
        """The id of an observable with these values of its placeholders. It is added if it is new."""
        observable = self._observable(name)
        formula = self._filled(observable, observable.written or observable.formula, overrides)
        if name in self and self[name].formula is formula:
            return name
        label = _label(name, overrides)
        self.setdefault(
            label, Quantity("output", plain_label(observable.name, name), observable.unit, formula)
        )
        return label

    def _observable(self, name: str) -> Observable:
        known = self._problem.observables
        if name not in known:
            raise InputError(f"there is no observable {name!r}.{did_you_mean(name, known)}")
        return known[name]

    def _filled(self, observable: Observable, formula: Expr, overrides: Sequence[float | str]) -> Expr:
        filled = with_overrides(observable, formula, overrides)
        self._problem.model.expand(filled, self._problem.parameters)
        return filled

    def _rows_of(self, name: str) -> pd.DataFrame:
        """Those of an output, or of an output that is just this quantity."""
        same = (
            key
            for key in (name, *self._rows)
            if key in self._rows and self[key].formula is self[name].formula
        )
        return next((self._rows[key] for key in same), self._measurements.iloc[:0])

    def _add_outputs(self) -> None:
        problem, table = self._problem, self._measurements
        places = table.groupby("observable", sort=False).indices
        here = (table["experiment"] == self._condition).to_numpy()
        for name, observable in problem.observables.items():
            rows = places.get(name, np.zeros(0, dtype=int))
            own = table.iloc[rows[here[rows]] if here[rows].any() else rows]
            variants = list(dict.fromkeys(own["overrides"])) or [()]
            if len(variants[0]) < len(observable.placeholders) or (
                len(variants) > 1 and not here[rows].any()
            ):
                continue  # nothing says which scale parameters it would have here
            for overrides in variants:
                formula = with_overrides(observable, observable.written or observable.formula, overrides)
                label = name if len(variants) == 1 else _label(name, overrides)
                if label in problem.model.quantities and formula is not symbol(label):
                    label = f"{label} (output)"
                self[label] = Quantity("output", plain_label(observable.name, name), observable.unit, formula)
                self._rows[label] = (
                    own if len(variants) == 1 else own[[o == overrides for o in own["overrides"]]]
                )

    def _add_formulas(self, formulas: Mapping[str, str]) -> None:
        problem, faults, parsed = self._problem, Faults(), {}
        taken = {*self, *problem.model.quantities, *problem.parameters}
        for name, text in formulas.items():
            with faults.gather(f"Formula {name!r}"):
                require(bool(IDENTIFIER.fullmatch(name)), "its name may have letters, digits and _ only.")
                require(name not in taken, "the problem already uses that name.")
                parsed[name] = parse_formula(str(text))
                problem.model.expand(parsed[name], {*taken, *formulas})
        faults.raise_any()
        outputs = {name: quantity.formula for name, quantity in self.items()}
        resolved = resolve(dict(zip(parsed, substitute(list(parsed.values()), outputs), strict=True)))
        units = {name: q.unit for source in (problem.model.quantities, self) for name, q in source.items()}
        for name, formula in parsed.items():
            units[name] = _unit(formula, units)
            self[name] = Quantity("formula", name, units[name], resolved[name])


def chosen(
    catalogues: Mapping[str, Quantities], texts: Sequence[str], what: str
) -> dict[str, dict[str, Quantity]]:
    """By condition, the quantities that these ids or formulas name. Each must exist in some condition."""
    found: dict[str, dict[str, Quantity]] = {condition: {} for condition in catalogues}
    faults = Faults()
    for text in texts:
        own = Faults()
        for condition, quantities in catalogues.items():
            with own.gather(f"The {what} {text[:100]!r}"):
                found[condition][text] = quantities.read(text)
        if not any(text in quantities for quantities in found.values()):
            faults.extend(own)
    faults.raise_any()
    return found


def described(quantities: Iterable[Mapping[str, Quantity]]) -> pd.DataFrame:
    """A row for each id, with its kind, name and unit, and whether it only `repeats` an output."""
    distinct = {name: q for some in quantities for name, q in some.items()}
    outputs = {q.formula for q in distinct.values() if q.kind == "output"}
    rows = [
        (name, q.kind, q.name, q.unit, q.kind != "output" and q.formula in outputs)
        for name, q in distinct.items()
    ]
    return pd.DataFrame(rows, columns=["id", "kind", "name", "unit", "repeats"])


def condition_names(problem: Problem) -> dict[str, str]:
    """What to call each experiment: the name in the condition table, if no other condition is called that."""
    table = problem.tables.get("conditions", pd.DataFrame()).reindex(
        columns=["conditionId", "conditionName"], fill_value=""
    )
    stated = {key: plain_label(name, key) for key, name in table.itertuples(index=False)}
    names = {key: stated.get(key, key) for key in problem.experiments}
    uses = Counter([*names.values(), *(key for key, name in names.items() if key != name)])
    return {key: name if uses[name] == 1 else key for key, name in names.items()}


def figure_labels(problem: Problem) -> dict[str, str | dict[str, str]]:
    """What a summary keeps to label a figure of the measurements without the problem."""
    return {
        "time_unit": problem.model.time_unit,
        "units": {name: observable.unit for name, observable in problem.observables.items()},
        "names": {name: o.name for name, o in problem.observables.items() if o.name not in ("", name)},
        "condition_names": {key: name for key, name in condition_names(problem).items() if key != name},
    }


def _label(name: str, overrides: Sequence[float | str]) -> str:
    return f"{name}({';'.join(map(str, overrides))})"


def plain_label(label: str, name: str) -> str:
    """The names in PEtab's tables are often TeX, which is not shown."""
    return name if not label or {*label} & {*"\\{$"} else label


def with_overrides(observable: Observable, formula: Expr, overrides: Sequence[float | str]) -> Expr:
    values = (symbol(item) if isinstance(item, str) else number(item) for item in overrides)
    placeholders = (*observable.placeholders, *observable.noise_placeholders)
    return substitute([formula], dict(zip(placeholders, values, strict=False)))[0]


def _unit(formula: Expr, units: Mapping[str, str]) -> str:
    """The unit of a sum is that of any plain term of it. Other units are left unsaid."""
    terms = [formula]
    for term in terms:
        terms.extend(term.args if term.op in ("add", "sub") else ())
    return next((units[term.name] for term in terms if units.get(term.name)), "")
