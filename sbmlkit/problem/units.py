"""SBML units as short labels for axes."""

import math

import libsbml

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
_TIMES = {60.0: "min", 3600.0: "h", 86400.0: "d", 604800.0: "weeks"}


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


def _part(part: libsbml.Unit) -> str:
    kind = libsbml.UnitKind_toString(part.getKind())
    factor = part.getMultiplier() * 10.0 ** min(part.getScale(), 300)
    if kind == "second" and factor in _TIMES:
        return _TIMES[factor]
    if kind == "dimensionless":
        return "%" if factor == 0.01 else ""
    prefixes = (prefix for power, prefix in _PREFIXES.items() if math.isclose(factor, 10.0**power))
    return next(prefixes, f"{factor:g} ") + _SYMBOLS.get(kind, kind)
