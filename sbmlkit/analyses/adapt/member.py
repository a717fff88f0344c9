"""One member of an ensemble as a problem of its own, for export."""

from collections.abc import Mapping

import pandas as pd

from sbmlkit.errors import require
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.problem import Problem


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
    builder = SbmlBuilder(sbml)  # it holds the observables, which PEtab defines itself
    for name in sorted(set(problem.observables) - set(problem.model.quantities)):
        builder.remove_parameter(name)
    return make_problem(
        builder.to_sbml(),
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
