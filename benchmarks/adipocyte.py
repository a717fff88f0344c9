"""The adipocyte core's cost with its gradient, beside finite differences on RoadRunner with shared rests."""

import time

import libsbml
import numpy as np
import pandas as pd
import roadrunner
from harness import Case, Row, cpu_seconds

import sbmlkit
from sbmlkit.papers.adipocyte_cost import PaperCost, read_side_table

TOLERANCE = 1e-6
INPUTS = ["ins", "gluc", "iso", "epi", "CL", "phe", "pip", "t2d", "in_vivo"]
DIABETIC = {"IR": 55, "GLUT4": 50, "FOXO": 55, "AS160": 45, "S6": 48}


class ByHand:
    """What a careful RoadRunner user would write: no events, index-based calls, and each rest run once.

    It only simulates. The transforms and the checks, which our time includes, are left out.
    """

    def __init__(self, paper):
        document = libsbml.readSBMLFromString(paper.problem.model.sbml)
        document.getModel().getListOfEvents().clear()
        self.runner = roadrunner.RoadRunner(libsbml.writeSBMLToString(document))
        self.runner.integrator.relative_tolerance, self.runner.integrator.absolute_tolerance = TOLERANCE, 1e-8
        self.model = self.runner.model
        self.species = self.model.getFloatingSpeciesIds()
        self.initial = self.model.getFloatingSpeciesAmounts()
        self.conditions = read_side_table(paper.problem, "conditions").set_index("conditionId")
        self._inputs = self.positions(INPUTS)
        self.segments = {
            name: self._segments(paper.problem, name, rows["minute"].dropna().unique())
            for name, rows in paper.rows.groupby("experiment")
        }

    def positions(self, names):
        return np.array([self.model.getGlobalParameterIds().index(name) for name in names], dtype=np.int32)

    def __call__(self):
        """The species at the end of each experiment."""
        rests, ends = {}, {}
        for name, (rest, changes, segments) in self.segments.items():
            state = self._rested(rest, rests).copy()
            state[list(changes)] = list(changes.values())
            for inputs, times in segments:
                state = self._run(state, inputs, times)
            ends[name] = state
        return ends

    def _rested(self, rest, rests):
        length, insulin, t2d, in_vivo = rest
        if rest not in rests:
            state = self.initial
            if length == 1000:
                state, length, t2d = self._rested((500, 0, 0, 0), rests).copy(), 500, 1
                state[[self.species.index(name) for name in DIABETIC]] = list(DIABETIC.values())
            rests[rest] = self._run(
                state, np.array([insulin, 0, 0, 0, 0, 0, 0, t2d, in_vivo], float), [length]
            )
        return rests[rest]

    def _run(self, state, inputs, times):
        self.model.setFloatingSpeciesAmounts(state)
        self.model.setGlobalParameterValues(self._inputs, inputs)
        self.model.setTime(0)
        self.runner.integrator.restart(0)
        for before, after in zip([0, *times], times, strict=False):
            self.runner.integrator.integrate(before, after - before)
            state = self.model.getFloatingSpeciesAmounts()
        return state

    def _segments(self, problem, name, minutes):
        row = self.conditions.loc[name]
        switches = [*row.filter(like="_time"), *(row["infusion_time"] + np.array([30, 60, 180, 210, 240]))]
        starts = sorted({0, *(switch for switch in switches if switch < minutes.max())})
        readings = pd.DataFrame(
            [(formula, name, row["rest"] + start) for start in starts for formula in INPUTS],
            columns=["formula", "experiment", "time"],
        )
        inputs = sbmlkit.Predictor(problem, readings)(slopes=False).value.reshape(len(starts), -1)
        changes = {f"pip{load}": row[f"{load}_load"] for load in ("Ca", "ATP", "cAMP")} | {"Adiponectin": 0}
        changes |= {} if row["in_vivo"] else {"Gly": 0, "FA": 0}
        segments = [
            (values, sorted({end - start, *(minutes[(start < minutes) & (minutes < end)] - start)}))
            for values, start, end in zip(inputs, starts, [*starts[1:], minutes.max()], strict=True)
        ]
        rest = tuple(row[["rest", "ins_start", "t2d_start", "in_vivo"]])
        return rest, {self.species.index(key): value for key, value in changes.items()}, segments


def run():
    paper = PaperCost()
    predictor, by_hand = paper.predictor("compiled", TOLERANCE), ByHand(paper)
    _require_same_job(paper, by_hand)

    def cost_and_gradient():
        residuals = paper(predictor()).residuals
        return residuals @ residuals

    ours = cpu_seconds(cost_and_gradient, at_least=3)
    start = time.process_time()
    by_hand()
    for position in by_hand.positions(predictor.ids)[:, None]:
        value = by_hand.model.getGlobalParameterValues(position)
        by_hand.model.setGlobalParameterValues(position, value * 1.001)
        by_hand()
        by_hand.model.setGlobalParameterValues(position, value)
    theirs = time.process_time() - start
    note = "104 parameters, 59 experiments, tolerance 1e-6; both share rests; theirs are forward differences"
    return [
        Row("Adipocyte core, cost and gradient", ours, "RoadRunner, finite differences", theirs, 20, note)
    ]


def _require_same_job(paper, by_hand):
    last = (paper.rows.groupby("experiment")["minute"].max() + by_hand.conditions["rest"]).rename("time")
    readings = (
        last.rename_axis("experiment")
        .reset_index()
        .merge(pd.Series(by_hand.species, name="formula"), "cross")
    )
    ours = sbmlkit.Predictor(paper.problem, readings)(slopes=False).value
    np.testing.assert_allclose(np.concatenate(list(by_hand().values())), ours, rtol=1e-3, atol=1e-6)


CASES = [
    Case(
        "simulate",
        "adipocyte core: 59 experiments",
        lambda _: (["simulate", "adipocyte-core"], "sbmlkit.simulate('adipocyte-core')"),
    )
]

if __name__ == "__main__":
    print(*run(), sep="\n")
