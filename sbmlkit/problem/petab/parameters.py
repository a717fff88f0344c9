"""The parameter table."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from sbmlkit.errors import InputError
from sbmlkit.problem.model import Model
from sbmlkit.problem.petab.columns import choices, ids, rows, split_list
from sbmlkit.problem.priors import Prior, make_prior
from sbmlkit.problem.problem import LOG_FACTORS, Parameter
from sbmlkit.tables.table import Table

_YES, _NO = ("1", "true", "1.0", "1,0"), ("0", "false", "0.0", "0,0")


def read_parameters(tables: Sequence[Table], model: Model, version: int) -> dict[str, Parameter]:
    parameters: dict[str, Parameter] = {}
    selectors = {schedule.selector for schedule in model.inputs}
    for table in tables:
        table.require("parameterId", "estimate")
        columns = (
            ids(table, "parameterId", parameters),
            choices(table, "parameterScale", list(LOG_FACTORS)),
            table.numbers("lowerBound", optional=True, infinite=True),
            table.numbers("upperBound", optional=True, infinite=True),
            table.numbers("nominalValue", optional=True),
            [cell.lower() for cell in table.text("estimate", optional=True)],
        )
        for (line, row), name, scale, lower, upper, nominal, estimate in zip(
            rows(table), *columns, strict=True
        ):
            if version == 2 and "parameterScale" not in table and 0 < 100 * lower <= upper:
                scale = "log10"  # v2 leaves the search scale to the tool
            values = float(lower), float(upper), float(nominal)
            parameter = Parameter(name, row.get("parameterName", name), scale, *values, estimate in _YES)
            with table.faults.gather(table.where(line)):
                objective = ("objectivePriorType", "objectivePriorParameters")
                prior = _prior(
                    table, row, *(objective if version == 1 else ("priorDistribution", "priorParameters"))
                )
                if prior is None and version == 1 and scale != "lin":
                    prior = _within_bounds(row.get("objectivePriorType", ""), parameter, ("uniform",))
                start_prior = _prior(table, row, "initializationPriorType", "initializationPriorParameters")
                start_prior = start_prior or _within_bounds(row.get("initializationPriorType", ""), parameter)
                parameter = replace(parameter, prior=prior, start_prior=start_prior)
            parameters[name] = parameter
            if estimate not in _YES + _NO:
                table.fault(line, f"estimate is {estimate!r}. Give 1 or 0.")
            if fault := _fault(parameters[name], model):
                table.fault(line, f"{name} {fault}")
            if name in selectors and parameter.estimate:
                table.fault(line, f"{name} selects the course of an input, so it cannot be estimated.")
    return parameters


def _prior(table: Table, row: Mapping[str, str], kind: str, arguments: str) -> Prior | None:
    family = row.get(kind, "parameterScaleUniform")
    if arguments not in row and family.lower().endswith("uniform"):
        return None
    try:
        values = tuple(map(float, split_list(table, row.get(arguments, ""))))
    except ValueError:
        raise InputError(f"{arguments} {row[arguments]!r} must be numbers separated by ';'.") from None
    return make_prior(family, values)


def _within_bounds(
    name: str, parameter: Parameter, kinds: Collection[str] = ("uniform", "parameterscaleuniform")
) -> Prior | None:
    """A uniform prior that is named without its parameters spans the bounds."""
    bounds = parameter.lower, parameter.upper
    if name.lower() not in kinds or not -math.inf < bounds[0] < bounds[1] < math.inf:
        return None
    if name.lower() == "uniform" or parameter.scale == "lin" or bounds[0] <= 0:
        return Prior("uniform", bounds)
    return Prior("uniform", tuple(math.log(b) / LOG_FACTORS[parameter.scale] for b in bounds), on_scale=True)


def _fault(parameter: Parameter, model: Model) -> str:
    if parameter.id in model.definitions:
        return "is computed by a rule of the model, so it cannot be set. Remove the row."
    if parameter.id in model.quantities and model.quantities[parameter.id].kind != "parameter":
        return (
            f"is a {model.quantities[parameter.id].kind}. Set it in the condition table, to a new parameter."
        )
    if not parameter.estimate:
        return "is not estimated, so it needs a nominalValue." if math.isnan(parameter.nominal) else ""
    if not parameter.lower <= parameter.upper:
        return f"needs a lowerBound below its upperBound; got {parameter.lower:g} and {parameter.upper:g}."
    if parameter.scale != "lin" and parameter.lower <= 0:
        return f"is on {parameter.scale} scale, so its lowerBound must be positive; got {parameter.lower:g}."
    return ""
