"""A fitted gene as an SBML model, with its rate as splines in time, and as a PEtab problem."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline, PPoly

from sbmlkit.analyses.splindid.method.fit import GREATEST_SD, LEAST_SD
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.expression import TIME, ZERO, Expr, apply, number, piecewise, symbol
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.problem import Problem

_COEFFICIENT_RANGE = 10.0  # e-folds of the rate, either way, that a refit may explore


def gene_problem(
    fit: pd.Series, splines: pd.DataFrame, measurements: pd.DataFrame, *, noise: str, time_unit: str
) -> Problem:
    """Return the problem whose nominal values give the fitted curve.

    The spline of most weight and the noise are estimated. Other splines, which the data could not tell
    from it, and kM, which they cannot determine, are fixed.
    """
    first, last = measurements["time"].min(), measurements["time"].max()
    shift = min(first, 0.0)  # SBML models start at time 0
    model = SbmlBuilder(name=f"Transcription of {fit['gene']}", time_unit=time_unit)
    model.add_note(
        f"dM/dt = R - kM M, fitted to the mRNA of {fit['gene']} by SPLINDID. The half-life is "
        f"{fit['half_life']:g} ({fit['half_life_source']}). R is held after the last sample."
        + f" Time 0 is time {first:g} of the data." * bool(first < 0)
        + f" M is held until the first sample, at {first:g}." * bool(first > 0)
    )
    cell = model.add_compartment("cell")
    decay = symbol(model.add_parameter("kM", math.log(2) / fit["half_life"], name="mRNA decay constant"))
    within = piecewise(
        first, apply("lt", TIME + shift, first), TIME + shift, apply("lt", TIME + shift, last), last
    )
    clock = symbol(
        model.add_parameter("spline_time", rule=within, name="time of the data, within their range")
    )

    scale = measurements.groupby("time")["value"].mean().max()
    rate, start, parameters = ZERO, ZERO, []
    for rank, spline in enumerate(splines.sort_values("weight", ascending=False).itertuples(), start=1):
        own_rate, own_start, own_parameters = _add_spline(model, rank, spline, clock, decay, scale)
        weight = symbol(model.add_parameter(f"weight_{rank}", spline.weight))
        rate, start = rate + weight * own_rate, start + weight * own_start
        parameters += own_parameters if rank == 1 else []

    rate = symbol(model.add_parameter("R", rule=rate, name="transcription rate"))
    mrna = model.add_species("M", cell, start, name=f"{fit['gene']} mRNA")
    volume = symbol(cell) * (piecewise(0, apply("lt", TIME, first), 1) if first > 0 else 1)
    model.add_reaction("transcription", {}, {mrna: 1}, volume * rate)
    model.add_reaction("decay", {mrna: 1}, {}, volume * decay * symbol(mrna))

    for name, unit, fixed_by in (("sd_intercept", scale, "proportional"), ("sd_slope", 1.0, "constant")):
        bounds = min(LEAST_SD * unit, fit[name]), max(GREATEST_SD * unit, fit[name])
        free = noise != fixed_by
        parameters.append((name, "log10" if free else "lin", *bounds, fit[name], int(free)))
    columns = ["parameterId", "parameterScale", "lowerBound", "upperBound", "nominalValue", "estimate"]
    observable = {
        "observableId": "mrna",
        "observableFormula": mrna,
        "noiseFormula": f"sqrt((sd_intercept^2 + (sd_slope * {mrna})^2) / noiseParameter1_mrna)",
    }
    rows = {
        "observableId": "mrna",
        "simulationConditionId": "series",
        "time": measurements["time"] - shift,
        "measurement": measurements["value"],
        "noiseParameters": measurements["n"],  # the replicates behind the value
    }
    return make_problem(
        model.to_sbml(),
        name=fit["gene"],
        parameters=pd.DataFrame(parameters, columns=columns),
        observables=pd.DataFrame([observable]),
        conditions=pd.DataFrame({"conditionId": ["series"], "conditionName": ["the measured series"]}),
        measurements=pd.DataFrame(rows),
    )


def _add_spline(
    model: SbmlBuilder, rank: int, spline: Any, clock: Expr, decay: Expr, scale: float
) -> tuple[Expr, Expr, list[tuple[Any, ...]]]:
    """Return one spline's rate, its initial mRNA, and its rows for the parameter table."""
    knots, values = (np.array(text.split(";"), float) for text in (spline.knots, spline.coefficients))
    names = [model.add_parameter(f"c_{rank}_{index}", value) for index, value in enumerate(values, start=1)]
    rows: list[tuple[Any, ...]] = [
        (name, "lin", value - _COEFFICIENT_RANGE, value + _COEFFICIENT_RANGE, value, 1)
        for name, value in zip(names, values, strict=True)
    ]
    exponent = model.add_parameter(f"S_{rank}", rule=_cubic_pieces(knots, names, clock))
    if spline.initial == "free":
        level = model.add_parameter(f"M0_{rank}", spline.initial_mrna)
        rows.append((level, "lin", 0.0, 10 * max(scale, spline.initial_mrna), spline.initial_mrna, 1))
        start = symbol(level)
    elif spline.initial == "rest":
        start = (apply("exp", symbol(names[0])) - spline.offset) / decay
    else:
        start = ZERO
        rows = rows[bool(spline.offset) :]  # the paper's form pins R(0) to zero
    return apply("exp", symbol(exponent)) - spline.offset, start, rows


def _cubic_pieces(knots: np.ndarray, coefficients: list[str], clock: Expr) -> Expr:
    """A B-spline as a piecewise polynomial that stays linear in its named coefficients."""
    bases = [PPoly.from_spline(BSpline(knots, unit, 3)).c for unit in np.eye(len(coefficients))]
    pieces = []
    for piece in range(3, len(coefficients)):
        elapsed, polynomial = clock - knots[piece], ZERO
        for power in range(4):  # Horner's rule, from the cubic term down
            terms = (
                number(bases[i][power, piece]) * symbol(coefficients[i]) for i in range(piece - 3, piece + 1)
            )
            polynomial = polynomial * elapsed + sum(terms, ZERO)
        pieces += [polynomial, apply("lt", clock, knots[piece + 1])]
    return piecewise(*pieces[:-1])
