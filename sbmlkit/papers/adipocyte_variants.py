"""The adipocyte core under protocols that its PEtab problem does not hold."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import sbmlkit
from sbmlkit.papers.adipocyte_cost import PaperCost, read_side_table

SETTLED = 300_000  # minutes: many times the slowest relaxation of the signalling


def cost_read_on_time(paper: PaperCost) -> float:
    """The published vector's cost with the double step read when it was sampled, not one output earlier."""
    return _cost(PaperCost(rows=paper.rows.assign(minute=paper.rows["minute_sampled"])))


def cost_from_steady_state(paper: PaperCost) -> float:
    """The published vector's cost if the signalling experiments begin at a true steady state."""
    conditions = read_side_table(paper.problem, "conditions")
    signalling = conditions["rest"] <= 1000
    conditions.loc[signalling, "rest"] *= SETTLED // 500
    conditions.loc[conditions["t2d_onset"] == 500, "t2d_onset"] = SETTLED
    return _cost(PaperCost(problem=_with_conditions(paper.problem, conditions), rows=paper.rows))


def uptake_with_isoprenaline(
    problem: sbmlkit.Problem, parameters: Any = None, engine: str = "auto"
) -> pd.DataFrame:
    """The paper's Figure 6: 30 min of glucose uptake, as percent of normal cells at the highest doses."""
    grid = pd.DataFrame(
        product(("normal", "diabetic"), (0, 0.01), np.logspace(-3, 2, 21)),
        columns=["group", "isoprenaline", "insulin"],
    )
    like = grid["group"].map({"normal": "uptake_0_normal", "diabetic": "uptake_0_t2d"})
    conditions = read_side_table(problem, "conditions").set_index("conditionId").loc[like].reset_index()
    conditions = conditions.assign(
        conditionId=[f"dose_{k}" for k in grid.index],
        ins_time=0,
        ins_dose=grid["insulin"],
        agonist_time=0,
        iso_dose=grid["isoprenaline"],
    )
    readings = conditions[["conditionId"]].assign(formula="GLUCOSE", time=conditions["rest"] + 30)
    predictor = sbmlkit.Predictor(_with_conditions(problem, conditions), readings, engine=engine)
    uptake = predictor(parameters, slopes=False).value
    return grid.assign(uptake=100 * uptake / uptake[grid["group"] == "normal"][-1])


def time_courses(paper: PaperCost, parameters: Any = None) -> pd.DataFrame:
    """The paper's points and a fine grid between them, all on the scales of the data."""
    courses = paper.rows.query("split != 'unused' and transform != 'ec50'").groupby(["dataset", "group"])
    between = [
        rows.iloc[[0] * 120].assign(minute=rows["minute"].max() * np.linspace(0, 1, 120) ** 1.5)
        for _, rows in courses
        if rows["experiment"].nunique() == 1
    ]
    grid = pd.concat(between).assign(id="", split="unused", mean=0.0, sem=np.nan)
    fine = PaperCost(rows=pd.concat([paper.rows, grid], ignore_index=True))
    return fine.table(fine.predictor()(parameters, slopes=False))


def with_petab_scales(paper: PaperCost, parameters: pd.Series) -> pd.Series:
    """These values, with the PEtab form's scales, offsets and basal levels as the paper sets them."""
    predicted = paper.predictor()(parameters, slopes=False)
    points = paper.table(predicted).assign(raw=predicted.value[: len(paper.rows)])
    named = read_side_table(paper.problem, "measurements")[["id", "observableParameters"]]
    values = parameters.copy()
    for names, rows in (
        points.merge(named).query("transform != 'reesterification'").groupby("observableParameters")
    ):
        scale, offset = np.polyfit(rows["raw"], rows["simulated"], 1)
        for name in names.split(";"):
            values[name] = {"scale": scale, "offset": offset, "basal": -offset / scale}[
                name.partition("_")[0]
            ]
    return values


def _with_conditions(problem: sbmlkit.Problem, conditions: pd.DataFrame) -> sbmlkit.Problem:
    """In PEtab v1 a condition is an experiment once a measurement names it."""
    names = conditions["conditionId"].rename("simulationConditionId").to_frame()
    rows = names.assign(observableId="IR_int", time=0, measurement=np.nan, noiseParameters=1)
    tables: dict[str, Any] = {**problem.tables, "conditions": conditions, "measurements": rows}
    return sbmlkit.make_problem(problem.model.sbml, **tables)


def _cost(paper: PaperCost) -> float:
    return paper(paper.predictor()(slopes=False)).cost
