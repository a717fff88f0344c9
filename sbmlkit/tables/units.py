"""SBML units as short labels, and the factor between two labels."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from fractions import Fraction
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import libsbml

SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400, "weeks": 604800}

_SYMBOLS = {
    "mole": "mol",
    "litre": "L",
    "liter": "L",
    "second": "s",
    "metre": "m",
    "gram": "g",
    "kilogram": "kg",
}
_PREFIXES = {3: "k", 0: "", -1: "d", -2: "c", -3: "m", -6: "µ", -9: "n", -12: "p", -15: "f"}
_TIMES = {seconds: label for label, seconds in SECONDS.items()}
# Each spelling of a unit, as its size and the powers of the base units.
_MEANINGS: dict[str, tuple[Fraction, dict[str, int]]] = {
    **{
        prefix + unit: (Fraction(10) ** power, powers)
        for power, prefix in (_PREFIXES | {-6: "u"}).items()
        for unit, powers in (
            *((base, {base: 1}) for base in ("mol", "L", "g", "m", "s")),
            ("l", {"L": 1}),
            ("M", {"mol": 1, "L": -1}),
        )
    },
    **{label: (Fraction(seconds), {"s": 1}) for label, seconds in SECONDS.items()},
    "%": (Fraction(1, 100), {}),
}
_OTHER_UNITS = re.compile(
    r"(?i)a\.? ?u\.?|arb\S*( units?)?|r[fl]u|[tc]pm|[fr]pkm|i?u|[mnpu] ?m|\w*molar|°C|counts?|"
    r"fold( change)?|%(?! ?(cv|rsd)).*|"
    r"secs?|seconds?|mins|minutes?|hrs?|hours?|days?|wks?|week|h*:mm(:ss)?|mm?:ss|log ?(2|10)( \S+)?"
)
_LONGEST_UNIT = 40
_WORD = re.compile(r"[^\W\d_]+|%")
_NUMBER_AND_UNIT = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?) ?(.*)")


def unit_label(model: libsbml.Model, unit: str) -> str:
    """Such as "µmol/L/h"; empty if the unit is unset or dimensionless."""
    definition = model.getUnitDefinition(unit)
    if definition is None:
        return "" if unit == "dimensionless" else _SYMBOLS.get(unit, unit)
    parts = [(_part(part), part.getExponentAsDouble()) for part in definition.getListOfUnits()]
    above, below = (
        [
            label + (f"^{abs(power):g}" if abs(power) != 1 else "")
            for label, power in parts
            if label and power * sign > 0
        ]
        for sign in (1, -1)
    )
    return "/".join([" ".join(above) or ("1" if below else ""), *below])


def ratio_label(above: str, below: str) -> str:
    return f"{above}/{below}" if above and below else above


def conversion_factor(unit: str, to: str) -> Fraction | None:
    """What turns a value in `unit` into one in `to`, such as 1000 for mM to µmol/L; None if nothing does."""
    (size, powers), (other_size, other_powers) = _meaning(unit), _meaning(to)
    return size / other_size if powers == other_powers else None


def is_amount(label: str) -> bool:
    """Is this a unit of substance or mass, or of their concentration?"""
    return not {"mol", "g"}.isdisjoint(_meaning(label)[1])


def is_unit(text: str) -> bool:
    """Is this surely a unit, and no name or dose? "mM" and "cells/mL" are, "Drug" and "10 nM" are not."""
    text = text.strip("()[] ")
    if len(text) > _LONGEST_UNIT or not re.match(r"[^\W\d]|[%°]|1/|10\^", text):
        return False
    if _OTHER_UNITS.fullmatch(text):
        return True
    known = [_is_unit_word(word) for word in _WORD.findall(_plain(text))]
    if "/" not in text:
        return all(known) and not re.search(r"[^\W\d]\d", text)  # M1 and d3 are names
    above = text.partition("/")[0]
    names_a_dose = re.search(r"[(=]|\s[\d.,]+ ?[^\W\d]", above)  # "EGF 10 ng/mL", "EGF (ng/mL)"
    return any(known) and not (names_a_dose and not known[0])


def number_and_unit(text: str) -> tuple[str, str] | None:
    """Split "10 nM" or a bare "10"; None for any other text."""
    found = _NUMBER_AND_UNIT.fullmatch(text)
    return (found[1], found[2]) if found and (not found[2] or is_unit(found[2])) else None


def _is_unit_word(word: str) -> bool:
    return _SYMBOLS.get(word, word) in _MEANINGS or bool(_OTHER_UNITS.fullmatch(word))


def _plain(label: str) -> str:
    return unicodedata.normalize("NFKC", label).replace("−", "-").replace("\N{GREEK SMALL LETTER MU}", "u")


def _meaning(label: str) -> tuple[Fraction, Counter[str]]:
    """A word that is no known unit, as in "nmol/mg protein", is a base unit of its own."""
    size, powers = Fraction(1), Counter[str]()
    for position, part in enumerate(_plain(label).split("/")):
        for word in re.findall(r"[^\s*·]+", part):
            sign = -1 if position else 1
            if re.fullmatch(r"\d+(\.\d+)?(e[-+]?\d\d?)?", word) and float(word):
                size *= Fraction(word) ** sign
                continue
            name, exponent = re.findall(r"^(.+?)(?:\^?(-?\d))?$", word)[0]
            power = sign * int(exponent or 1)
            factor, bases = _MEANINGS.get(_SYMBOLS.get(name, name), (Fraction(1), {name.casefold(): 1}))
            size *= factor**power
            powers.update({base: count * power for base, count in bases.items()})
    return size, powers


def _part(part: libsbml.Unit) -> str:
    import libsbml  # slow, and tables need only the labels

    kind = libsbml.UnitKind_toString(part.getKind())
    factor = part.getMultiplier() * 10.0 ** min(part.getScale(), 300)
    if kind == "second" and factor in _TIMES:
        return _TIMES[factor]
    if kind == "dimensionless":
        return "%" if factor == 0.01 else ""
    prefixes = (prefix for power, prefix in _PREFIXES.items() if math.isclose(factor, 10.0**power))
    return next(prefixes, f"{factor:g} ") + _SYMBOLS.get(kind, kind)
