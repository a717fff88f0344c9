"""The table's times and values in the model's units, wherever both state theirs."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from sbmlkit.analyses.init.draft.matching import Match
from sbmlkit.analyses.init.draft.points import Points
from sbmlkit.analyses.init.draft.remarks import Remarks
from sbmlkit.analyses.init.draft.settings import TableSettings
from sbmlkit.errors import Faults, InputError, first_few
from sbmlkit.problem.expression import in_order, symbols
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.model import Model
from sbmlkit.tables.units import conversion_factor


def in_model_time(points: Points, model: Model, convert: bool, remarks: Remarks) -> Points:
    theirs, ours = points.time_unit, model.time_unit
    if not (convert and theirs and ours):
        unit = f" ({ours})" if ours else ""
        remarks.assumed.append(
            f"The model states no unit of time, so it is taken to run in {theirs}, like the table."
            if theirs and not ours
            else f"The table's times are in the model's unit{unit}."
        )
        return points
    factor = conversion_factor(theirs, ours)
    if factor is None:
        raise InputError(
            f"{points.source}: times in {theirs} cannot be converted to the model's {ours}. Convert them, or "
            "add --keep-times if the two mean the same."
        )
    if factor == 1:
        return points
    remarks.warnings.append(
        f"Times were converted from {theirs} to {ours}, the model's unit. If it really runs in {theirs}, "
        "add --keep-times."
    )

    def converted(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(time=rows["time"] * float(factor.numerator) / float(factor.denominator))

    inputs = {match: converted(course) for match, course in points.settings.inputs.items()}
    return replace(points, rows=converted(points.rows), settings=replace(points.settings, inputs=inputs))


def in_model_units(points: Points, model: Model, relative: Collection[str], remarks: Remarks) -> Points:
    """Convert the measurements with their errors, and the values that columns set."""
    faults, factors = Faults(), dict[Match, float]()
    values, inputs = points.settings.values, points.settings.inputs
    setting = {*inputs, *(match for own in values.values() for match in own)}
    for match in (*points.matches.values(), *sorted(setting, key=str)):
        if match.name not in relative:
            with faults.gather(points.source):
                factors[match] = _factor(match, model, is_input=match in setting)
    faults.raise_any()
    converted = {match: _unit_of(match, model) for match, factor in factors.items() if factor != 1}
    if not converted:
        return points
    changes = dict.fromkeys(f"{match.name} from {match.unit} to {unit}" for match, unit in converted.items())
    remarks.warnings.append(
        f"Values were converted to the model's units: {first_few(changes)}. If the model really is in the "
        "table's units, add --keep-units."
    )
    by_row = points.rows["label"].map({label: factors.get(m, 1.0) for label, m in points.matches.items()})
    return replace(
        points,
        rows=points.rows.assign(**{part: points.rows[part] * by_row for part in ("value", "sd", "sem")}),
        matches={label: replace(m, unit=converted.get(m, m.unit)) for label, m in points.matches.items()},
        settings=TableSettings(
            {
                name: {m: value * factors.get(m, 1.0) for m, value in own.items()}
                for name, own in values.items()
            },
            {m: course.assign(value=course["value"] * factors.get(m, 1.0)) for m, course in inputs.items()},
        ),
    )


def _factor(match: Match, model: Model, is_input: bool) -> float:
    unit = _unit_of(match, model)
    factor = conversion_factor(match.unit, unit) if match.unit and unit else 1
    if factor is None:
        fix = (
            f"Give the factor with --match '{match.name}=FACTOR * ({match.formula})', or add --relative "
            f"'{match.name}' for arbitrary units, or"
        )
        raise InputError(
            f"{match.name} is in {match.unit}, which cannot be converted to the model's {unit}. "
            f"{'Convert the column, or add' if is_input else fix} --keep-units if the two mean the same."
        )
    return float(factor)


def _unit_of(match: Match, model: Model) -> str:
    """The unit of an id, or of a sum of ids that share it. Any other formula is the user's own conversion."""
    formula = parse_formula(match.formula)
    units = {_stated_unit(name, model) for name in symbols([formula])}
    is_sum = all(node.op in ("symbol", "add", "sub") for node in in_order([formula]))
    return units.pop() if is_sum and len(units) == 1 else ""


def _stated_unit(name: str, model: Model) -> str:
    """Of a concentration or a flux, a model may state the amount's unit alone, which is not enough."""
    quantity = model.quantities.get(name)
    if quantity is None:
        return ""
    is_ratio = name in model.volumes or quantity.kind == "reaction"
    return "" if is_ratio and "/" not in quantity.unit else quantity.unit
