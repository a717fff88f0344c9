"""Synthetic studies with a known drift, and the scores of an ADAPT result against it.

The truths are not draws of the estimator's prior: they are fixed shapes in real time, sudden steps among
them, with log-normal or heavy-tailed noise. RoadRunner simulates them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from drifting_pathways import chain_problem

import sbmlkit
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.loading import load_model

SHAPES = ("rise", "sigmoid", "pulse", "step", "line")
FINE = 168  # steps of the grid on which a truth is known
DIET = """
intake: => G; food * a
burning: G => ; k_burn * G * (1 + I) / (2 + I)
storing: G => F; V_store * G * I / (2 + G)
lipolysis: F => A; k_lip * F / (1 + I)
oxidation: A => ; V_ox * A / (1 + A)
liver_uptake: A => L; k_liver * A
export: L => ; V_exp * L / (3 + L)
secretion: => I; V_ins * G^2 / (4 + G^2)
clearance: I => ; k_ins * I
G = 2; F = 10; A = 1; L = 2; I = 1; food = 3
a = 2; k_burn = 3; V_store = 3; k_lip = 0.4; V_ox = 5; k_liver = 0.6; V_exp = 2.5; V_ins = 8; k_ins = 4
"""
DIET_TRUTH = {
    "k_burn": 3,
    "V_store": 3,
    "k_lip": 0.4,
    "V_ox": 5,
    "k_liver": 0.6,
    "V_exp": 2.5,
    "V_ins": 8,
    "k_ins": 4,
}


@dataclass(frozen=True)
class Truth:
    """`courses` are by condition: frames by time, with parameters, states and outputs."""

    problem: sbmlkit.Problem
    courses: dict[str, pd.DataFrame]
    parameters: list[str]
    hidden: list[str]
    outputs: list[str]
    times: np.ndarray

    def changes(self, condition):
        own = self.courses[condition][self.parameters]
        return np.log(own / own.iloc[0])

    def genes(self, seed, *, wrong=False, times=None):
        """Genes that follow half of the parameters with 15% noise; if `wrong`, coupled to others."""
        random = np.random.default_rng(seed)
        followed = random.permutation(self.parameters)[: len(self.parameters) // 2]
        rows = [
            {"gene": f"g_{name}", "condition": condition, "time": time, "mean": mean, "sd": 0.15 * mean}
            for condition in self.courses
            for name in followed
            for time in (self.times if times is None else times)
            for mean in [np.exp(self.changes(condition)[name][time] + 0.15 * random.normal())]
        ]
        couples = {"parameter": followed, "gene": [f"g_{name}" for name in np.roll(followed, int(wrong))]}
        return {"genes": pd.DataFrame(rows), "couples": pd.DataFrame(couples)}


def shape(random, span, kind=None):
    """A formula of time that starts at 0 and reaches about 1."""
    kind, at, width = (
        kind or random.choice(SHAPES),
        span * random.uniform(0.15, 0.6),
        span * random.uniform(0.05, 0.15),
    )
    first = 1 / (1 + np.exp(at / width))
    return {
        "rise": f"(1 - exp(-time / {at / 2}))",
        "sigmoid": f"(1 / (1 + exp(({at} - time) / {width})) - {first}) / {1 - first}",
        "pulse": f"(time / {at / 2})^2 * exp(2 - 2 * time / {at / 2})",
        "step": f"piecewise(1, time > {at}, 0)",
        "line": f"time / {span}",
    }[kind]


def early_or_wave(random, span):
    quick, period = span * 10 ** random.uniform(-1.7, -0.7), span * random.uniform(0.6, 2.5)
    early, transient = f"(1 - exp(-time / {quick}))", f"2 * (exp(-time / {4 * quick}) - exp(-time / {quick}))"
    return random.choice([early, transient, f"sin({2 * np.pi / period} * time)"])


def drifts(random, names, span, how, largest=4.0):
    """Formulas of ln p(t)/p(0). In `few`, three change 2- to 4-fold; in `many`, all do, with SD 0.6.

    In `mixed`, two to ten make early transients and waves, of widely different sizes.
    """
    if how == "mixed":
        chosen = random.permutation(names)[: random.integers(2, 11)]
        return {name: f"{0.6 * random.standard_t(4)} * {early_or_wave(random, span)}" for name in chosen}
    if how == "many":
        return {name: f"{0.6 * random.normal()} * {shape(random, span)}" for name in names}
    chosen = random.permutation(names)[: {"none": 0, "one": 1, "few": 3}[how]]
    return {
        n: f"{random.choice([-1, 1]) * np.log(random.uniform(2, largest))} * {shape(random, span)}"
        for n in chosen
    }


def simulated(model, baseline, changes, grid, rules=None):
    """Every id over time, from the steady state at `baseline`."""
    model = load_model(model)
    builder, rest = SbmlBuilder(model.sbml), sbmlkit.timecourse(model, [1e5], values=baseline).iloc[0]
    for name, value in (baseline | rest[list(model.states)].to_dict()).items():
        builder.set_initial(name, value)
    for name, text in ({n: f"{baseline[n]} * exp({c})" for n, c in changes.items()} | (rules or {})).items():
        builder.set_rule(name, parse_formula(text))
    return sbmlkit.timecourse(builder.to_sbml(), grid, "roadrunner", tolerance=1e-8)


def noisy(random, values, noise):
    """The logarithm of half the errors is normal, and that of the others has heavy tails."""
    errors = np.where(
        random.random(len(values)) < 0.5,
        random.normal(size=len(values)),
        random.laplace(0, 0.5**0.5, len(values)),
    )
    return values * np.exp(noise * errors - noise**2 / 2)


def _remeasured(problem, course, random, noise):
    """The problem's design, with data of the course. Each point's noise is given."""
    table = problem.tables["measurements"].copy()
    formulas = problem.tables["observables"].set_index("observableId")["observableFormula"]
    true = np.array(
        [
            course[formulas[name]][float(t)]
            for name, t in zip(table["observableId"], table["time"], strict=True)
        ]
    )
    table["measurement"], table["noiseParameters"] = noisy(random, true, noise), noise * true
    tables = {**problem.tables, "measurements": table}
    return sbmlkit.make_problem(problem.model, name="synthetic", **tables), list(formulas)


def hepalip2_truth(seed, how):
    """HepaLip2's own design of 73 points with 10% noise, about a baseline near the bundled one."""
    random, problem = np.random.default_rng([seed, 1]), sbmlkit.load("hepalip2")
    names, grid = problem.estimated, np.linspace(0, 504, FINE + 1)
    baseline = {name: problem.parameters[name].nominal * np.exp(0.5 * random.normal()) for name in names}
    course = simulated(problem.model, baseline, drifts(random, names, 504, how), grid)
    problem, outputs = _remeasured(problem, course, random, 0.1)
    hidden = [f"x{k}" for k in range(2, 10)]
    return Truth(
        problem, {"T0901317": course}, names, hidden, outputs[:-1], np.array([0.0, 24, 48, 96, 168, 336, 504])
    )


def chain_truth(seed, how, length=32):
    """Every second pool and the outflow of a saturating chain, with 5% noise."""
    random, problem = np.random.default_rng([seed, 2]), chain_problem(length)
    names, grid = problem.estimated, np.linspace(0, 100, 101)
    baseline = {name: problem.parameters[name].nominal * (0.5 if name == "k_in" else 1) for name in names}
    changes = drifts(random, names, 100, how, largest=2.5)
    builder = SbmlBuilder(problem.model.sbml)
    builder.add_parameter("outflow", rule=problem.model.definitions[f"v{length}"])
    changes = {
        name: f"max(min({text}, 0.5), -9)" if name == "k_in" else f"max({text}, -0.8)"
        for name, text in changes.items()
    }
    course = simulated(builder.to_sbml(), baseline, changes, grid).rename(columns={"outflow": f"v{length}"})
    problem, outputs = _remeasured(problem, course, random, 0.05)
    hidden = [f"S{k}" for k in range(2, length + 1, 2)]
    return Truth(
        problem, {"treated": course}, names, hidden, outputs, np.array([0.0, 10, 20, 30, 45, 60, 80, 100])
    )


def diet_truth(
    seed, how, groups=("chow", "fat", "fat_and_drug"), times=(0, 7, 14, 28, 42, 56, 84), animals=6
):
    """Groups from one baseline, each with a measured food intake. The first group does not drift.

    Single animals vary by 15%, and each output's noise level is to be estimated.
    """
    random, names, grid = np.random.default_rng([seed, 3]), list(DIET_TRUTH), np.linspace(0, 84, FINE + 1)
    baseline = {name: value * np.exp(0.3 * random.normal()) for name, value in DIET_TRUTH.items()}
    weeks, outputs, courses, rows, inputs = np.arange(0, 85, 7), ["G", "F", "L", "I", "oxidised"], {}, [], []
    model = f"{DIET}oxidised := V_ox * A / (1 + A)"
    for k, group in enumerate(groups):
        food = np.append(3, 3 * (1 + 0.15 * (k > 0)) * np.exp(0.05 * random.normal(size=len(weeks) - 1)))
        lines = [
            f"{a} + {(b - a) / 7} * (time - {t}), time < {t + 7}"
            for a, b, t in zip(food, food[1:], weeks, strict=False)
        ]
        changes = drifts(random, names, 84, how if k else "none", largest=2.5)
        courses[group] = simulated(
            model, baseline, changes, grid, {"food": f"piecewise({', '.join(lines)}, {food[-1]})"}
        )
        inputs += [("food", time, value, group, "lines") for time, value in zip(weeks, food, strict=True)]
        rows += [
            (f"obs_{name}", "rest", group, time, value)
            for name in outputs
            for time in times
            for value in noisy(random, np.full(animals, courses[group][name][time]), 0.15)
        ]
    values = pd.Series(DIET_TRUTH | {f"sd_{name}": 1.0 for name in outputs})
    problem = sbmlkit.make_problem(
        model,
        name="synthetic diet study",
        parameters=pd.DataFrame(
            {"parameterId": values.index, "parameterScale": "log10", "lowerBound": values.to_numpy() / 100}
            | {"upperBound": values.to_numpy() * 100, "nominalValue": values.to_numpy(), "estimate": 1}
        ),
        observables=pd.DataFrame(
            [(f"obs_{name}", name, f"sd_{name} * {name}") for name in outputs],
            columns=["observableId", "observableFormula", "noiseFormula"],
        ),
        conditions=pd.DataFrame({"conditionId": ["rest", *groups]}),
        measurements=pd.DataFrame(
            rows,
            columns=[
                "observableId",
                "preequilibrationConditionId",
                "simulationConditionId",
                "time",
                "measurement",
            ],
        ),
        inputs=pd.DataFrame(inputs, columns=["input", "time", "value", "condition", "interpolation"]),
    )
    return Truth(problem, courses, names, ["A"], outputs, np.array(times, dtype=float))


def scores(truth, result, only=None):
    """Over all conditions, for ln p(t)/p(0) at the sampling times. `only` restricts the errors."""
    rows, names = [], only or truth.parameters
    for condition, course in truth.courses.items():

        def bands(table, ids, times, condition=condition):
            own = table[table["condition"] == condition].pivot(index="time", columns="id")
            return [own[end].loc[times, ids].to_numpy(dtype=float) for end in ("lower", "median", "upper")]

        def covered(ids, labels, times, course=course, bands=bands):
            lower, _, upper = bands(result.trajectories, labels, times)
            true = np.transpose([np.interp(times, course.index, course[name]) for name in ids])
            return ((lower <= true) & (true <= upper)).mean()

        true = truth.changes(condition).loc[truth.times[1:], names].to_numpy()
        lower, median, upper = np.log(bands(result.changes, names, truth.times[1:]))
        inside, moved = (lower <= true) & (true <= upper), np.abs(true) > np.log(1.5)
        grid, observables = result.data["time"].to_numpy(), truth.problem.tables["observables"]
        ids = observables.set_index("observableFormula")["observableId"][truth.outputs].tolist()
        drift = result.drift[(result.drift["condition"] == condition) & (result.drift["verdict"] == "drifts")]
        rows.append(
            {
                "squared_error": ((median - true) ** 2).mean(),
                "nothing_changes": (true**2).mean(),
                "parameters_covered": inside.mean(),
                "moved": moved.sum(),
                "moved_covered": inside[moved].sum(),
                "interval_score": (
                    upper - lower + 40 * np.maximum(np.maximum(lower - true, true - upper), 0)
                ).mean(),
                "hidden_covered": covered(truth.hidden, truth.hidden, grid),
                "outputs_covered": covered(truth.outputs, ids, np.setdiff1d(grid, truth.times)),
                "named": len(drift),
                "wrongly_named": (truth.changes(condition)[drift["id"]].abs().max() < 1e-9).sum(),
                "suspected": (result.drift["verdict"] == "may drift").sum(),
                "fits": result.fits_data,
                "usable": result.summary["accepted"] / result.summary["samples"],
            }
        )
    table = pd.DataFrame(rows)
    return table.mean().where(~table.columns.str.endswith("named"), table.sum())
