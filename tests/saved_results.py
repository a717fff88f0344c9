"""A small saved result of each kind, with names that a careless report would run or typeset."""

import functools

import numpy as np
import pandas as pd
import pytest

import sbmlkit

MARKUP, FORMULA, MATHS = "<b>x</b></script>", "=SUM(A1)", "$x^$"
TIMES = np.array([0.0, 1, 2, 4, 6, 10, 15, 20, 30, 40])
SERIAL = {"seed": 0, "workers": 1}


def init(saved, out):
    model = "-> A; v * dose\nA -> B; k * A\nB -> ; 0.3 * B\nv = 1; k = 0.4; dose = 1\n"
    model += f'k is "{MARKUP}"\nv is "{FORMULA}"\nunit time_unit = 60 second'
    rows = []
    for condition, dose in ((FORMULA, 2), (MARKUP, 3)):
        level = 2 * dose + (2 - 2 * dose) * np.exp(-0.5 * TIMES)
        noisy = level + np.random.default_rng(dose).normal(0, 0.1, len(TIMES))
        rows.append(pd.DataFrame({"condition": condition, "time": TIMES, f"{MATHS} (mM)": noisy, "sd": 0.1}))
    conditions = {FORMULA: {"dose": 2}, MARKUP: {"dose": 3}}
    return sbmlkit.init(
        model, pd.concat(rows), match={MATHS: "A"}, conditions=conditions, preequilibrate=True, out=out
    )


def expand(saved, out):
    dense = np.linspace(0, 40, 81)
    u = 5 - 4 * np.exp(-0.2 * TIMES[1:])
    folds = {MARKUP: 11 * u / (10 + u), FORMULA: 2 / (1 + u)}
    sites = [
        pd.DataFrame({"site": name, "gene": name, "time": TIMES[1:], "mean": y, "sem": 0.03 * y})
        for name, y in folds.items()
    ]
    return sbmlkit.expand(
        sites=pd.concat(sites),
        prior=pd.DataFrame({"source": "Kin", "target": list(folds)}),
        inputs=pd.DataFrame(
            {"site": MATHS, "gene": "Kin", "time": dense, "value": 5 - 4 * np.exp(-0.2 * dense)}
        ),
        time_unit="min",
        rewirings=0,
        out=out,
        **SERIAL,
    )


def deconvolve(saved, out):
    pulse = 1 + 4 * np.exp(-(((TIMES - 12) / 8) ** 2)) + np.random.default_rng(0).normal(0, 0.05, len(TIMES))
    table = pd.DataFrame({"time (min)": TIMES, MARKUP: pulse, FORMULA: 2 * pulse, MATHS: 6 - pulse})
    return sbmlkit.deconvolve(table, half_life=5, out=out, workers=1)


def lipoprotein(saved, out):
    study = sbmlkit.synthetic_lipids(1, lipids=15, subjects=5)
    names = {"L001": MARKUP, "L002": FORMULA, "L003": MATHS}
    table = study.table.replace(names).rename(columns={study.table.columns[-1]: MATHS})
    clusters = dict.fromkeys(table["lipid"], MARKUP)
    return sbmlkit.lipoprotein(table, clusters, chains=2, draws=100, folds=0, out=out, **SERIAL)


def own_cost(saved):
    problem = saved("fit")[0].problem
    data = problem.measurements["value"].to_numpy()
    return problem, lambda y: sbmlkit.Residuals((y - data) / 0.2, outputs={MARKUP: y[1], MATHS: y[2]})


MAKERS = {
    "init": init,
    "simulate": lambda saved, out: sbmlkit.simulate(saved("init")[0], out=out),
    "check": lambda saved, out: sbmlkit.check(saved("init")[0], out=out),
    "fit": lambda saved, out: sbmlkit.fit(saved("init")[0], starts=2, optimizer="lm", out=out, **SERIAL),
    "bounds": lambda saved, out: sbmlkit.bounds(saved("fit")[0], out=out, **SERIAL),
    "adapt": lambda saved, out: sbmlkit.adapt(saved("init")[0], samples=8, segments=20, out=out, **SERIAL),
    "compare": lambda saved, out: sbmlkit.compare(saved("fit")[0], saved("fit")[0], out=out),
    "sample": lambda saved, out: sbmlkit.sample(saved("fit")[0], draws=100, chains=2, out=out, **SERIAL),
    "predict": lambda saved, out: sbmlkit.predict(
        saved("adapt")[0], changes=["more:v=2*v@10"], until=50, out=out, **SERIAL
    ),
    "sensitivity": lambda saved, out: sbmlkit.sensitivity(saved("adapt")[0], out=out, **SERIAL),
    "design": lambda saved, out: sbmlkit.design(saved("sample")[0], targets=["k"], out=out, **SERIAL),
    "fit_residuals": lambda saved, out: sbmlkit.fit_residuals(*own_cost(saved), out=out, **SERIAL),
    "bound_residuals": lambda saved, out: sbmlkit.bound_residuals(*own_cost(saved), out=out, workers=1),
    "expand": expand,
    "deconvolve": deconvolve,
    "lipoprotein": lipoprotein,
}


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """`saved(kind)` gives the result and its folder. Each is made once."""

    @functools.cache
    def make(kind):
        folder = tmp_path_factory.mktemp(kind)
        return MAKERS[kind](make, folder), folder

    return make


@pytest.fixture(params=MAKERS)
def kind(request):
    return request.param
