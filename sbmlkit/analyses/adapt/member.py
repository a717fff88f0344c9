"""One member of an ensemble as a plain model, with its parameters as step functions of time."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sbmlkit.errors import require
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.expression import TIME, Expr, apply, number, piecewise, substitute
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.problem import Problem


def member_sbml(
    problem: Problem,
    experiment: str,
    times: np.ndarray,
    values: Mapping[str, float],
    drifting: Mapping[str, np.ndarray],
) -> str:
    """`values` has the model's variables at the start, and the parameter table's values."""
    model, builder = problem.model, SbmlBuilder(problem.model.sbml)
    for name in model.variables:
        builder.set_initial(name, values[name])
    # A segment includes its end, also for a reader whose output times are rounded.
    ends = times[:-1] + 1e-9 * np.diff(times)
    for name, trajectory in drifting.items():
        builder.set_rule(name, _steps(ends, trajectory))
    outside = {name: number(values[name]) for name in problem.parameters if name not in model.index}
    for period in problem.experiments[experiment]:
        if period.start > times[0] and period.changes:
            changes = dict(
                zip(period.changes, substitute(list(period.changes.values()), outside), strict=True)
            )
            builder.add_event("new_period", apply("le", period.start, TIME), changes)
    builder.add_note(
        f"One member of an ADAPT ensemble for {experiment}. It is valid from time {times[0]:g} to "
        f"{times[-1]:g}."
    )
    return builder.to_sbml()


def _steps(ends: np.ndarray, values: np.ndarray) -> Expr:
    """A tree of choices, as tools evaluate and nest a long list of them poorly."""
    if not len(ends):
        return number(values[0])
    middle = len(ends) // 2
    before, after = (
        _steps(ends[:middle], values[: middle + 1]),
        _steps(ends[middle + 1 :], values[middle + 1 :]),
    )
    return piecewise(before, apply("le", TIME, ends[middle]), after)


def member_problem(
    problem: Problem, experiment: str, sbml: str, values: Mapping[str, float], start: float
) -> Problem:
    """The member with its experiment's measurements. Nothing is left to estimate."""
    require(
        start == 0,
        f"Only an experiment that starts at time 0 can be exported; {experiment!r} starts at {start:g}.",
    )
    rows = problem.tables["measurements"][(problem.measurements["experiment"] == experiment).to_numpy()]
    outside = [name for name in problem.parameters if name not in problem.model.index]
    parameters = pd.DataFrame(
        {"parameterId": outside, "parameterScale": "lin", "nominalValue": [values[name] for name in outside]}
    )
    rows = rows.drop(columns=["preequilibrationConditionId", "experimentId"], errors="ignore")
    return make_problem(
        sbml,
        name=f"{problem.name} member",
        version=problem.version,
        parameters=parameters.assign(
            lowerBound="", upperBound="", estimate=0 if problem.version == 1 else "false"
        ),
        observables=problem.tables["observables"],
        measurements=rows.assign(
            **{"simulationConditionId": "member"} if problem.version == 1 else {"experimentId": ""}
        ),
        conditions=[pd.DataFrame({"conditionId": ["member"]})] if problem.version == 1 else [],
        mapping=[problem.tables["mapping"]] if "mapping" in problem.tables else [],
    )
