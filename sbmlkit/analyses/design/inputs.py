"""What `design` is asked: the targets, and the measurements that could be made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults, require
from sbmlkit.estimation.origin import Origin
from sbmlkit.estimation.places import ALIASES, Places
from sbmlkit.estimation.quantities import Quantities, Quantity
from sbmlkit.problem.changes import read_time
from sbmlkit.problem.expression import symbols
from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.table import TableSource, read_table
from sbmlkit.tables.time_units import time_unit_in

MOST_CANDIDATES = 500_000
_INTERVALS = 8  # the least number of steps between the default candidates' times
_COLUMNS = ["observable", "condition", "time", "sd"]


@dataclass(frozen=True)
class Target:
    text: str
    quantity: Quantity
    condition: str
    time: float
    is_constant: bool  # the same in every condition and at every time


def read_targets(texts: Sequence[str], origin: Origin, catalogues: Mapping[str, Quantities]) -> list[Target]:
    """Each is FORMULA[@CONDITION][@TIME]. The time is by default that of the condition's last measurement."""
    require(bool(texts), "Name at least one target: a parameter, or FORMULA@CONDITION@TIME.")
    places, faults, targets = Places(origin.ensemble.problem, catalogues), Faults(), []
    for text in dict.fromkeys(texts):
        with faults.gather(f"The target {text[:100]!r}"):
            formula, *rest = (part.strip() for part in text.split("@"))
            require(len(rest) <= 2, "write it as FORMULA or FORMULA@CONDITION@TIME.")
            names_condition = len(rest) == 2 or (
                bool(rest) and (rest[0] in catalogues or rest[0][:1].isalpha())
            )
            named = rest.pop(0) if names_condition and rest != ["inf"] else ""
            first = places.condition(named) if named else next(iter(catalogues))
            quantity = catalogues[first].read(formula)
            constant = _is_constant(quantity, origin)
            condition = first if constant else places.condition(named)
            last = origin.measured_times(condition)[-1:]
            time = read_time(rest[0]) if rest else float(last[0]) if len(last) else origin.last_measured
            targets.append(Target(text, quantity, condition, places.time(time, condition), constant))
    faults.raise_any()
    return targets


def _is_constant(quantity: Quantity, origin: Origin) -> bool:
    problem, groups = origin.ensemble.problem, list(origin.ensemble.conditions.values())
    changed = {
        name for periods in problem.experiments.values() for period in periods for name in period.changes
    }
    changed |= {name for event in problem.model.events for name in event.assignments}
    changed |= {*problem.model.states, *(name for own in groups if own.drift for name in own.drift.ids)}
    shared = all(np.array_equal(own.parameters, groups[0].parameters) for own in groups)
    used = symbols([problem.model.expand(quantity.formula, problem.parameters)])
    return shared and all(name in problem.parameters and name not in changed for name in used)


def read_candidates(
    source: TableSource, origin: Origin, catalogues: Mapping[str, Quantities]
) -> tuple[pd.DataFrame, list[str]]:
    """With how the table was read. An empty `sd` is left for the default."""
    table = read_table(source, _COLUMNS, aliases=ALIASES | {"sd": ["noiseParameters"]}, name="candidates")
    table.require("observable", "time")
    require(0 < len(table) <= MOST_CANDIDATES, f"{table.name} must have from 1 to {MOST_CANDIDATES:,} rows.")
    places, rows = Places(origin.ensemble.problem, catalogues), []
    to_model = places.time_factor(time_unit_in(split_unit(table.spellings["time"])[1]))
    sd_unit = split_unit(table.spellings.get("sd", ""))[1]
    columns = table.text("observable"), table.text("condition", optional=True)
    numbers = table.numbers("time", infinite=True) * to_model, table.numbers("sd", optional=True)
    table.faults.raise_any()
    for line, header, named, time, sd in zip(table.lines, *columns, *numbers, strict=True):
        with table.faults.gather(table.where(line)):
            condition = places.condition(named)
            name, factor = places.quantity(header, condition, sd_unit)
            require(not sd <= 0, f"sd must be positive; got {sd:g}.")
            rows.append((name, condition, places.time(time, condition), sd * factor))
    table.faults.raise_any()
    return pd.DataFrame(rows, columns=_COLUMNS), table.reading()


def default_candidates(origin: Origin, catalogues: Mapping[str, Quantities]) -> pd.DataFrame:
    """Every output, state and flux, in each condition, at round times and those of the measurements."""
    problem = origin.ensemble.problem
    grid, parts = origin.grid(origin.last_measured, _INTERVALS), []
    for condition, own in catalogues.items():
        distinct: dict[object, str] = {}
        for name in own.of_kind("output", "state", "flux"):
            distinct.setdefault(problem.model.expand(own[name].formula, problem.parameters), name)
        axes = [list(distinct.values()), [condition], origin.times_in(condition, grid), [np.nan]]
        parts.append(pd.MultiIndex.from_product(axes, names=_COLUMNS).to_frame(index=False))
    candidates = pd.concat(parts, ignore_index=True)
    require(
        len(candidates) <= MOST_CANDIDATES,
        f"That makes more than the limit of {MOST_CANDIDATES:,} candidates. List some with --candidates.",
    )
    return candidates
