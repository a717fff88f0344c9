"""Which of a model's quantities a name in a table means."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from sbmlkit.errors import Faults, InputError, did_you_mean, first_few, require
from sbmlkit.problem.expression import symbols
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.model import Model
from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.units import is_unit


@dataclass(frozen=True)
class Match:
    name: str  # without its unit
    formula: str
    how: str
    unit: str = ""


class Matcher:
    """Never guesses beyond spelling: a name that is only similar gets a suggestion, not a match."""

    def __init__(self, model: Model, given: Mapping[str, str]) -> None:
        self._model, self._given, self.used = model, dict(given), set[str]()
        self._found: dict[str, Match | None] = {}
        self._changing = {*model.states, *(name for event in model.events for name in event.assignments)}
        faults = Faults()
        for name, formula in given.items():
            with faults.gather(f"--match {name}"):
                model.expand(parse_formula(formula))
        faults.raise_any()
        self._by_name, self._by_spelling = defaultdict(set), defaultdict(set)
        for key, quantity in model.quantities.items():
            self._by_name[quantity.name].add(key)
            for spelling in (key, quantity.name):
                self._by_spelling[_loose(spelling)].add(key)

    def find(self, label: str) -> Match | None:
        if label not in self._found:
            readings = ((label, ""), split_unit(label))
            found = (Match(name, *meant, unit) for name, unit in readings if (meant := self._look_up(name)))
            self._found[label] = next(found, None)
        return self._found[label]

    def is_start(self, header: str) -> bool:
        bare = split_unit(header)[0]
        return split_unit(bare if split_unit(bare)[1] else header)[1].lower() in ("0", "initial")

    def setting(self, header: str, wide: bool) -> Match | None:
        """The value that a column such as "dose" sets. Beside measured columns, a start is headed "A(0)"."""
        bare, unit = split_unit(header)
        if self.is_start(header):
            start, unit = (bare, unit) if split_unit(bare)[1] else (header, "")
            match = self.find(start)
            return replace(match, unit=unit) if match and match.formula in self._model.index else None
        match = self.find(header) if header else None
        settable = match is not None and match.formula in self._model.index
        return match if match and settable and not (wide and match.formula in self._changing) else None

    def find_all(self, labels: list[str]) -> dict[str, Match]:
        found = {label: match for label in labels if (match := self.find(label))}
        units = defaultdict(set)
        for match in found.values():
            units[match.name].add(match.unit)
        for name, stated in units.items():
            labelled = [f"{name} ({unit})" for unit in sorted(stated) if unit and not is_unit(unit)]
            require(
                len(labelled) < 2,
                f"{first_few(map(repr, labelled))} may be conditions, or ways to measure {name}. Describe "
                f"them with --sample-sheet, or give each its own --match NAME=FORMULA.",
            )
        # "A (mM)" and "A (a.u.)" are two measurements, not replicates.
        return found | {label: replace(m, name=label) for label, m in found.items() if len(units[m.name]) > 1}

    def suggestion(self, label: str) -> str:
        name = split_unit(label)[0]
        if name == "value":
            return " The table does not say what it measures, so add --match value=FORMULA."
        if re.search(r"(?i)(?<![a-z])err(or)?s?$", name):
            return (
                f" If it holds the errors of the column before it, add --column '{name}=sd' or '{name}=sem'."
            )
        if len(equal := self._by_spelling.get(_loose(name), ())) > 1:
            return f" It could be any of {', '.join(sorted(equal))}."
        ids = {quantity.name: key for key, quantity in self._model.quantities.items()}
        return did_you_mean(name, [*self._model.quantities, *ids])

    def _look_up(self, name: str) -> tuple[str, str] | None:
        if name in self._given:
            self.used.add(name)
            return self._given[name], "given"
        if name in self._model.quantities:
            return name, "id"
        if name[:1] + name[-1:] == "[]" and name[1:-1] in self._model.volumes:
            return name[1:-1], "id"
        if len(named := self._by_name.get(name, ())) == 1:
            return next(iter(named)), "name"
        if self._is_formula(name):
            return name, "formula"
        if len(alike := self._by_spelling.get(_loose(name), ())) == 1:
            return next(iter(alike)), "spelling"
        return None

    def _is_formula(self, name: str) -> bool:
        """Ras-GTP is a name, and Ras - GTP a difference."""
        try:
            used = symbols([parse_formula(name)])
        except InputError:
            return False
        return bool(used) and not re.search(r"\w-\w", name) and set(used) <= self._model.quantities.keys()


def _loose(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", name).casefold()
