"""A fitted gene as an SBML model, with its rate as splines in time, and as a PEtab problem."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline, PPoly

from sbmlkit.analyses.splindid.method.samples import GREATEST_SD, LEAST_SD
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.expression import TIME, ZERO, Expr, apply, number, piecewise, symbol
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.problem import Problem
from sbmlkit.problem.splines import cubic_pieces

_COEFFICIENT_RANGE = 10.0  # e-folds of the rate, either way, that a refit may explore
_Parameter = tuple[str, str, float, float, float, int]  # a row of the parameter table


def gene_problem(
    fit: pd.Series, splines: pd.DataFrame, measurements: pd.DataFrame, *, noise: str, time_unit: str
) -> Problem:
    """Return the problem whose nominal values give the fitted curve.

    The noise and the spline are estimated, and kM is fixed. A spline with more coefficients than there are
    times needs its penalty, so only its level is estimated. Earlier versions stored several splines for
    a gene; of those, the one of most weight is estimated.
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
    for rank, (_, spline) in enumerate(splines.sort_values("weight", ascending=False).iterrows(), start=1):
        own_rate, own_start, own_parameters = _add_spline(
            model, rank, spline, clock, decay, scale, measurements["time"].nunique()
        )
        weight = symbol(model.add_parameter(f"weight_{rank}", spline["weight"]))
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
    model: SbmlBuilder, rank: int, spline: pd.Series, clock: Expr, decay: Expr, scale: float, times: int
) -> tuple[Expr, Expr, list[_Parameter]]:
    """Return one spline's rate, its initial mRNA, and its rows for the parameter table."""
    knots, values = (np.array(spline[column].split(";"), float) for column in ("knots", "coefficients"))
    names = [model.add_parameter(f"c_{rank}_{index}", value) for index, value in enumerate(values, start=1)]
    exponent, first = _linear_in(names, knots, clock), symbol(names[0])
    estimated = dict(zip(names, values, strict=True))
    if len(values) > times:
        shift = model.add_parameter(f"log_level_{rank}", 0.0)
        exponent, first, estimated = exponent + symbol(shift), first + symbol(shift), {shift: 0.0}
    rows: list[_Parameter] = [
        (name, "lin", value - _COEFFICIENT_RANGE, value + _COEFFICIENT_RANGE, value, 1)
        for name, value in estimated.items()
    ]
    offset, level = spline["offset"], spline["initial_mrna"]
    rate = apply("exp", symbol(model.add_parameter(f"S_{rank}", rule=exponent))) - offset
    if spline["initial"] == "free":
        name = model.add_parameter(f"M0_{rank}", level)
        return rate, symbol(name), [*rows, (name, "lin", 0.0, 10 * max(scale, level), level, 1)]
    if spline["initial"] == "rest":
        return rate, (apply("exp", first) - offset) / decay, rows
    return rate, ZERO, rows[bool(offset) :]  # the paper's form pins R(0) to zero


def _linear_in(coefficients: list[str], knots: np.ndarray, clock: Expr) -> Expr:
    """A B-spline as a piecewise cubic that stays linear in its named coefficients."""
    bases = [PPoly.from_spline(BSpline(knots, unit, 3)).c for unit in np.eye(len(coefficients))]
    powers = [
        [
            sum(
                (
                    number(bases[i][power, piece]) * symbol(coefficients[i])
                    for i in range(piece - 3, piece + 1)
                ),
                ZERO,
            )
            for piece in range(3, len(coefficients))
        ]
        for power in range(4)
    ]
    return cubic_pieces(knots[3:-3], powers, clock)
