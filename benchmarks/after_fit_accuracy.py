"""Are `sample`, `predict` and `design` right on synthetic studies whose truth is known?

python benchmarks/after_fit_accuracy.py [STUDY [REPEATS]]
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats
from scipy.integrate import solve_ivp

import sbmlkit

MODEL = """
uptake: -> A; k
conversion: A -> B; V * A / (K + A)
loss: B -> ; d * B
A = 2; B = 0; k = 1; V = 1; K = 1; d = 1
"""
CENTRES, WIDTH = {"k": 0.5, "V": 1.0, "K": 1.0, "d": 0.3}, 0.25  # the priors' medians, and their SD in log10
TIMES, NOISE = np.array([0.5, 1, 2, 3, 5, 8]), 0.1
FIRST_SEED = 1000
SAMPLING = {"chains": 1, "draws": 500, "warmup": 150, "workers": 1}


def truth_of(values, times, *, slowed_from=np.inf, start=(2.0, 0.0), uptake=lambda time: 1.0):
    """A and B by SciPy, which shares no code with sbmlkit."""
    k, top, half, d = (values[name] for name in CENTRES)

    def rates(time, x):
        conversion = top * (0.5 if time >= slowed_from else 1) * x[0] / (half + x[0])
        return k * uptake(time) - conversion, conversion - d * x[1]

    return solve_ivp(rates, (0, max(times)), start, t_eval=times, rtol=1e-8, atol=1e-10, max_step=0.1).y


def draw_values(rng):
    return {name: centre * 10 ** rng.normal(0, WIDTH) for name, centre in CENTRES.items()}


def measured(name, times, values, rng, sd=NOISE, condition="c"):
    noisy = values + sd * rng.normal(size=len(times))
    columns = {"observableId": f"y{name}", "simulationConditionId": condition, "time": times}
    return pd.DataFrame({**columns, "measurement": noisy, "noiseParameters": sd})


def problem_of(rows, centres=CENTRES, conditions=None):
    parameters = pd.DataFrame({"parameterId": list(centres), "nominalValue": list(centres.values())}).assign(
        parameterScale="log10", lowerBound=1e-3, upperBound=1e3, estimate=1,
        objectivePriorType="parameterScaleNormal",
        objectivePriorParameters=[f"{np.log10(centre)};{WIDTH}" for centre in centres.values()],
    )  # fmt: skip
    names = ["A", "B", "conversion", "loss"]
    observables = [(f"y{name}", name, f"noiseParameter1_y{name}") for name in names]
    return sbmlkit.make_problem(
        MODEL,
        parameters=parameters,
        observables=pd.DataFrame(observables, columns=["observableId", "observableFormula", "noiseFormula"]),
        conditions=pd.DataFrame(conditions or {"conditionId": ["c"]}),
        measurements=pd.concat(rows),
    )


def sampled(problem, seed):
    return sbmlkit.sample(
        sbmlkit.fit(problem, starts=1, optimizer="lm", seed=seed, workers=1), seed=seed, **SAMPLING
    )


def effect_is_covered(result, ratios, times):
    found = sbmlkit.predict(
        result, changes="slow:V=V/2@3", outputs=["A", "B"], times=times, workers=1
    ).contrasts
    return np.mean((found["lower"] <= ratios.ravel()) & (ratios.ravel() <= found["upper"]))


def excludes_one(result):
    found = sbmlkit.predict(result, outputs=["A", "B", "conversion"], times=TIMES, workers=1).contrasts
    return np.mean((found["lower"] > 1) | (found["upper"] < 1))


def calibration(seed):
    """Simulation-based calibration: a truth drawn from the prior has a uniform rank among the draws."""
    rng, later = np.random.default_rng(seed), [4, 6, 8]
    values = draw_values(rng)
    result = sampled(problem_of([measured("B", TIMES, truth_of(values, TIMES)[1], rng)]), seed)
    ranks = {f"rank of {name}": np.mean(result.draws[name] < value) for name, value in values.items()}
    ratios = truth_of(values, later, slowed_from=3) / truth_of(values, later)
    return ranks | {"effect covered": effect_is_covered(result, ratios, later)}


def equal_groups(seed):
    """Each group has its own V and d, and in truth they are the same."""
    rng = np.random.default_rng(seed)
    course = truth_of(draw_values(rng), TIMES)[1]
    own = {f"{name}_{group}": CENTRES[name] for name in "Vd" for group in "ab"}
    conditions = {"conditionId": ["a", "b"], "V": ["V_a", "V_b"], "d": ["d_a", "d_b"]}
    rows = [measured("B", TIMES, course, rng, condition=group) for group in "ab"]
    return {
        "contrasts that exclude 1": excludes_one(
            sampled(problem_of(rows, {"k": 0.5, "K": 1.0, **own}, conditions), seed)
        )
    }


def _drifting(rng, groups):
    """Uptake rises or falls along a sigmoid, which is not how `adapt` draws a drift."""
    values, fold, middle = draw_values(rng), 2 ** rng.uniform(-1.5, 1.5), rng.uniform(2, 5)

    def uptake(time):
        return fold ** (time**4 / (time**4 + middle**4))

    course = truth_of(values, TIMES, uptake=uptake)
    rows = [
        measured(name, TIMES, own, rng, condition=group)
        for group in groups
        for name, own in zip("AB", course, strict=True)
    ]
    return values, uptake, rows


def drifting_effect(seed):
    rng, later = np.random.default_rng(seed), [4, 6, 8]
    values, uptake, rows = _drifting(rng, "c")
    result = sbmlkit.adapt(problem_of(rows), samples=200, seed=seed, workers=1)
    ratios = truth_of(values, later, slowed_from=3, uptake=uptake) / truth_of(values, later, uptake=uptake)
    return {"effect covered": effect_is_covered(result, ratios, later)}


def drifting_equal_groups(seed):
    problem = problem_of(
        _drifting(np.random.default_rng(seed), "ab")[2], conditions={"conditionId": ["a", "b"]}
    )
    return {
        "contrasts that exclude 1": excludes_one(sbmlkit.adapt(problem, samples=200, seed=seed, workers=1))
    }


def _advice(seed, rng, rows, truth, estimate, target):
    """Add the first candidate, or a random one, with its true value and noise, and estimate again."""
    names, times = ["A", "B", "conversion", "loss"], [0.25, 1, 2, 4, 6, 8]
    candidates = pd.DataFrame(
        [(f"y{n}", time, 0.05) for n in names for time in times], columns=["observable", "time", "sd"]
    )
    advice = sbmlkit.design(estimate(problem_of(rows), seed), target, candidates=candidates, workers=1)
    ranking, before = advice.ranking, advice.targets["sd"][0] ** 2

    def left_after(row):
        name = row["observable"][1:]
        more = measured(name, [row["time"]], truth(row["time"])[name], rng, row["sd"])
        again = sbmlkit.design(
            estimate(problem_of([*rows, more]), seed), target, candidates=candidates, workers=1
        )
        return again.targets["sd"][0] ** 2 / before

    return {
        "fall promised": ranking["variance_reduction"][0],
        "fall with the first": 1 - left_after(ranking.iloc[0]),
        "fall with a random one": 1 - left_after(ranking.iloc[rng.integers(len(ranking))]),
    }


def _quantities(values, time, **options):
    a, b = truth_of(values, [time], **options)[:, 0]
    return {"A": a, "B": b, "conversion": values["V"] * a / (values["K"] + a), "loss": values["d"] * b}


def advice(seed):
    rng = np.random.default_rng(seed)
    values = draw_values(rng)
    rows = [measured("B", TIMES, truth_of(values, TIMES)[1], rng)]
    target = ["log(k)", "log(d)", "log(K)"][seed % 3]
    return _advice(seed, rng, rows, lambda time: _quantities(values, time), sampled, target)


def drifting_advice(seed):
    rng = np.random.default_rng(seed)
    values, uptake, rows = _drifting(rng, "c")

    def adapted(problem, seed):
        return sbmlkit.adapt(problem, samples=500, seed=seed, workers=1)

    return _advice(
        seed, rng, rows, lambda time: _quantities(values, time, uptake=uptake), adapted, "log(d)@6"
    )


STUDIES = {
    calibration: 200, equal_groups: 40, advice: 30,
    drifting_effect: 40, drifting_equal_groups: 30,
    drifting_advice: 20,
}  # fmt: skip

if __name__ == "__main__":
    for study, repeats in STUDIES.items():
        if sys.argv[1:2] in ([], [study.__name__]):
            count = int(sys.argv[2]) if sys.argv[2:] else repeats
            table = pd.DataFrame([study(FIRST_SEED + k) for k in range(count)])
            for name, column in table.items():
                found = f"{column.mean():.3f} ± {column.sem():.3f}"
                if name.startswith("rank"):
                    covered, uniform = (
                        column.between(0.025, 0.975).mean(),
                        stats.kstest(column, "uniform").pvalue,
                    )
                    found = f"uniform with p = {uniform:.2f}; the band covers {covered:.0%}"
                print(f"{study.__name__} ({len(table)} studies), {name}: {found}", flush=True)
