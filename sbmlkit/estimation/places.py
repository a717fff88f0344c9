"""The quantity, condition and time that a row of a user's table means."""

from collections.abc import Mapping

from sbmlkit.errors import InputError, did_you_mean, first_few, require
from sbmlkit.estimation.quantities import Quantities, condition_names
from sbmlkit.problem.problem import Problem, start_of
from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.time_units import time_unit_in
from sbmlkit.tables.units import SECONDS, conversion_factor

ALIASES = {
    "observable": ["observableId", "id", "output", "variable", "species"],
    "condition": ["simulationConditionId", "experimentId", "experiment", "conditionId", "group"],
}


class Places:
    """Each method raises an `InputError` that reads on from the row's file and line."""

    def __init__(self, problem: Problem, catalogues: Mapping[str, Quantities]) -> None:
        self._problem, self._catalogues = problem, catalogues
        self._ids = {name: key for key, name in condition_names(problem).items()}

    def condition(self, name: str) -> str:
        """The id that an id or a name means. It may be left empty if there is only one."""
        known, name = self._catalogues, self._ids.get(name, name)
        if not name and len(known) > 1:
            raise InputError(f"it needs a condition, as there are several: {first_few(known)}.")
        if name and name not in known:
            raise InputError(f"there is no condition {name!r}.{did_you_mean(name, known)}")
        return name or next(iter(known))

    def time(self, time: float, condition: str) -> float:
        start = start_of(self._problem.experiments[condition])
        require(time >= start, f"time {time:g} is before the start of {condition}, at {start:g}.")
        return float(time)

    def time_factor(self, unit: str) -> float:
        """What turns a time in this unit into one in the model's, if both are stated."""
        own = time_unit_in(self._problem.model.time_unit)
        return SECONDS[unit] / SECONDS[own] if unit and own else 1.0

    def quantity(self, header: str, condition: str, unit: str = "") -> tuple[str, float]:
        """The id that an id or a name means, and the factor from `unit`, or that in "TG (mM)", to its own."""
        known = self._catalogues[condition]
        name, stated = (header, "") if header in known else split_unit(header)
        if name not in known:
            named = [key for key, quantity in known.items() if quantity.name.lower() == name.lower()]
            named = [key for key in named if known[key].kind == "output"] or named
            require(len(named) < 2, f"{name!r} is the name of {first_few(named)}. Give the id.")
            if not named:
                raise InputError(f"there is no quantity {name!r}.{did_you_mean(name, known)}")
            name = named[0]
        name = output if (output := f"{name} (output)") in known else name
        unit, own = unit or stated, known[name].unit
        factor = conversion_factor(unit, own) if unit and (own or "%" in unit) else 1
        if factor is None:
            raise InputError(f"{unit} cannot be converted to the unit of {name}{f', {own}' if own else ''}.")
        return name, float(factor)
