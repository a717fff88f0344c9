"""From a model, a table and the user's choices to PEtab tables."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real

import pandas as pd

from sbmlkit.analyses.init.draft import parameters
from sbmlkit.analyses.init.draft.conditions import REST, Conditions, draft_conditions
from sbmlkit.analyses.init.draft.conversions import in_model_time, in_model_units
from sbmlkit.analyses.init.draft.matching import Matcher
from sbmlkit.analyses.init.draft.noise import NOISE_MODELS, check_positive, choose_noises
from sbmlkit.analyses.init.draft.parameters import ParameterRow, search_row
from sbmlkit.analyses.init.draft.points import read_points
from sbmlkit.analyses.init.draft.remarks import Remarks
from sbmlkit.analyses.init.draft.source import estimable_model
from sbmlkit.errors import Faults, did_you_mean, first_few, require
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.expression import symbols
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.loading import ModelSource
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.problem import Problem
from sbmlkit.tables.table import TableSource

BEFORE = "before time 0"
_CENSORED = {-1: "left-censored", 1: "right-censored"}


@dataclass(frozen=True)
class Choices:
    """The options of `sbmlkit.init`, which describes them."""

    match: Mapping[str, str]
    estimate: Sequence[str] | None
    fix: Sequence[str]
    initial: Sequence[str]
    separate: Sequence[str]
    relative: Sequence[str]
    conditions: Mapping[str, Mapping[str, float]]
    preequilibrate: bool
    noise: str
    keep_times: bool
    keep_units: bool
    columns: Mapping[str, str]
    time_zero: str


class Draft:
    """Reads and checks the inputs. `problem` then writes the tables."""

    def __init__(
        self, model: ModelSource, table: TableSource, sample_sheet: TableSource | None, choices: Choices
    ) -> None:
        noise = choices.noise
        require(noise in NOISE_MODELS, f"There is no noise model {noise!r}, only {', '.join(NOISE_MODELS)}.")
        self.remarks, self._choices = Remarks(), choices
        self.model = estimable_model(model, self.remarks)
        self._matcher = Matcher(self.model, choices.match)
        points = read_points(
            table,
            self.model,
            self._matcher,
            self.remarks,
            sample_sheet=sample_sheet,
            roles=choices.columns,
            time_zero=choices.time_zero,
        )
        if noise == "proportional":
            check_positive(points.rows, points.source)
        if not choices.keep_units:
            points = in_model_units(points, self.model, choices.relative, self.remarks)
        self.points = in_model_time(points, self.model, not choices.keep_times, self.remarks)
        self._named = {match.name: match for match in points.matches.values()}
        self._settings = {
            name: {
                **{match.formula: value for match, value in points.settings.values[name].items()},
                **choices.conditions.get(name, {}),
            }
            for name in points.rows["condition"].unique()
        }
        self._inputs = {match.formula: course for match, course in self.points.settings.inputs.items()}
        self._check_choices()
        self._place_baselines()
        self._new_id = SbmlBuilder(self.model.sbml).new_id
        self._rows: list[ParameterRow] = []
        self.observables: dict[str, str] = {}  # the id of each measured name
        self.noises: dict[str, str] = {}  # and how it got its errors
        self.scales: dict[str, str] = {}  # the scale parameter of each relative observable

    def problem(self, name: str) -> Problem:
        conditions = self._conditions()
        observables, measurements = self._observables(conditions)
        require(
            bool(self._rows),
            "The model has no parameter to estimate. Name a start with --initial SPECIES.",
        )
        return make_problem(
            self.model,
            name=name,
            parameters=pd.DataFrame(self._rows),
            observables=observables,
            conditions=conditions.table,
            measurements=measurements,
            inputs=self._input_table(conditions),
        )

    def _input_table(self, conditions: Conditions) -> pd.DataFrame | None:
        courses = [
            course.assign(input=name, condition=course["condition"].map(conditions.during)).dropna()
            for name, course in self._inputs.items()
        ]
        return pd.concat(courses, ignore_index=True) if courses else None

    def _place_baselines(self) -> None:
        """Until time 0 nothing happens, so what was measured earlier is the state at the start."""
        rows = self.points.rows
        if not (early := rows["time"] < 0).any():
            return
        self.remarks.warnings.append(
            f"The model starts at time 0, so {early.sum()} values from before then count as its state at "
            f"the start. If the experiment began earlier, say when with --time-zero."
        )
        observed = set(symbols(self.model.expand(parse_formula(m.formula)) for m in self._named.values()))
        jumps = rows["condition"].map(
            {name: not observed.isdisjoint(own) for name, own in self._settings.items()}
        )
        if (early & jumps).any():  # as when a dose is a species' initial value
            self._settings[BEFORE] = dict(self._choices.conditions.get(REST, {}))
        placed = rows.assign(
            time=rows["time"].clip(lower=0), condition=rows["condition"].mask(early & jumps, BEFORE)
        )
        self.points = replace(self.points, rows=placed)

    def _check_choices(self) -> None:
        model, choices = self.model, self._choices
        conditions = [*self._settings, *[REST] * choices.preequilibrate]
        set_ids = {name for values in choices.conditions.values() for name in values}
        settable = "a species or parameter that the model leaves free"
        wanted: list[tuple[str, Collection[str], Collection[str], str]] = [
            ("--match", choices.match, self._matcher.used, "in the table"),
            ("--relative", choices.relative, self._named, "among the matched names"),
            ("--set", choices.conditions, conditions, f"a condition ({first_few(conditions)})"),
            ("--set", set_ids, model.index, settable),
            ("--estimate", choices.estimate or (), model.index, settable),
            ("--initial", choices.initial, model.index, settable),
            ("--separate", choices.separate, model.index, settable),
            ("--fix", choices.fix, model.index, settable),
        ]
        faults = Faults(
            f"{option}: {name!r} is not {what}.{did_you_mean(name, known)}"
            for option, names, known, what in wanted
            for name in names
            if name not in known
        )
        faults += [
            f"--set: {name} must be a finite number; got {value!r}."
            for values in choices.conditions.values()
            for name, value in values.items()
            if not (isinstance(value, Real) and math.isfinite(value))
        ]
        set_ids |= {name for values in self._settings.values() for name in values}
        faults += [f"--set: {name} is an input over time." for name in sorted(set_ids & self._inputs.keys())]
        set_ids |= self._inputs.keys()
        estimated = dict.fromkeys([*(choices.estimate or ()), *choices.initial, *choices.separate])
        faults += [
            f"{name!r} cannot be estimated and also fixed or set by a condition."
            for name in estimated
            if name in choices.fix or name in set_ids
        ]
        faults.raise_any()

    def _conditions(self) -> Conditions:
        model, choices = self.model, self._choices
        rest = dict(choices.conditions.get(REST, {})) if choices.preequilibrate else None
        taken = {name for values in (*self._settings.values(), self._inputs, rest or {}) for name in values}
        plain = [name for name in parameters.constants(model) if name not in {*taken, *choices.separate}]
        self._add_constants(plain)
        starts = {
            name: self._add_stand_in(name, f"init_{name}")
            for name in dict.fromkeys([*(choices.estimate or ()), *choices.initial])
            if name not in plain and name not in choices.separate
        }
        lasting = {
            condition: {
                name: self._add_stand_in(name, f"{name}_{condition}")
                for name in dict.fromkeys(choices.separate)
            }
            for condition in self._settings
            if condition != BEFORE
        }
        alike = defaultdict(list)
        for condition, own in lasting.items():
            courses = (
                c.loc[c["condition"] == condition, ["time", "value"]].to_numpy().tobytes()
                for c in self._inputs.values()
            )
            alike[frozenset({**self._settings[condition], **own}.items()), *courses].append(condition)
        lasting[BEFORE] = next(iter(lasting.values()))
        for names in alike.values():
            if len(names) > 1:
                self.remarks.warnings.append(
                    f"The conditions {first_few(names)} are simulated alike. Say how they differ "
                    f"with --set '{names[-1]}:ID=VALUE', or estimate a value for each with --separate ID."
                )
        self.remarks.assumed.append(
            "Each experiment starts from the model's steady state."
            if choices.preequilibrate
            else "Each experiment starts from the model's initial values; --preequilibrate starts it at rest."
        )
        return draft_conditions(model, self._settings, lasting, starts, rest, self._new_id)

    def _add_constants(self, names: list[str]) -> None:
        model, choices = self.model, self._choices
        observed = [model.expand(parse_formula(match.formula)) for match in self._named.values()]
        reasons = parameters.reasons_to_fix(model, names, observed) if choices.estimate is None else {}
        chosen = set(names if choices.estimate is None else choices.estimate) - {*reasons, *choices.fix}
        narrow = parameters.exponents(model)
        for name in names:
            value = model.initial[name].value
            if math.isnan(value) and name in chosen:
                self.remarks.warnings.append(f"{name} has no value in the model, so its search starts at 1.")
                value = 1.0
            if math.isfinite(value):
                label = model.quantities[name].name
                self._rows.append(
                    search_row(name, label, value, estimate=name in chosen, narrow=name in narrow)
                )
        for reason in dict.fromkeys(reasons.values()):
            fixed = first_few(name for name in reasons if reasons[name] == reason)
            self.remarks.assumed.append(f"These stay fixed, as {reason}: {fixed}.")

    def _add_stand_in(self, target: str, wish: str) -> str:
        """A new parameter, to which the condition table sets an id of the model."""
        key, value = self._new_id(wish), float(self.model.initial_values[self.model.index[target]])
        row = search_row(
            key, wish, 1.0 if math.isnan(value) else value, narrow=target in parameters.exponents(self.model)
        )
        if value == 0:
            row = row._replace(upperBound=10 * float(self.points.rows["value"].abs().max()) or 1.0)
        self._rows.append(row)
        return key

    def _observables(self, conditions: Conditions) -> tuple[pd.DataFrame, pd.DataFrame]:
        rows = self.points.rows
        noises, errors = choose_noises(rows, self._choices.noise, self.remarks)
        observables, estimated = [], {}
        for name, noise in noises.items():
            match = self._named[name]
            formula = match.formula
            stem = formula if formula in self.model.quantities else name
            key = self.observables[name] = self._new_id(f"obs_{stem}")
            if name in self._choices.relative:
                self.scales[key] = self._new_id(f"scale_{stem}")
                self._rows.append(search_row(self.scales[key], f"scale of {name}", 1.0))
                formula = f"{self.scales[key]} * ({formula})"
            self.noises[name] = noise.described
            if noise.search:
                estimated[name] = self._new_id(f"sd_{stem}")
                self._rows.append(
                    ParameterRow(estimated[name], f"noise of {name}", "log10", *noise.search, 1)
                )
            observables.append(
                {
                    "observableId": key,
                    "observableName": name,
                    "observableFormula": formula,
                    "noiseFormula": f"noiseParameter1_{key}",
                    "observableTransformation": "log" if noise.on_log_scale else "lin",
                    "observableUnit": match.unit,
                }
            )
        columns = {
            "observableId": rows["name"].map(self.observables),
            "preequilibrationConditionId": rows["condition"].map(conditions.before),
            "simulationConditionId": rows["condition"].map(conditions.during),
            "time": rows["time"],
            "measurement": rows["value"],
            "noiseParameters": errors.astype(object).mask(
                errors.isna(), rows["name"].map(estimated).astype(object)
            ),
            "replicateId": rows["subject"].mask(rows["subject"] == ""),
            "measurementType": rows["side"].map(_CENSORED),
            "censoringBounds": rows["value"].where(rows["side"] != 0),
        }
        by_name = pd.factorize(rows["name"])[0].argsort(kind="stable")
        measurements = pd.DataFrame(columns).iloc[by_name].reset_index(drop=True)
        return pd.DataFrame(observables), measurements.dropna(axis=1, how="all")
