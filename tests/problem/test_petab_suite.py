"""The PEtab test suite and the benchmark collection: answers that other people computed."""

import contextlib

import numpy as np
import pandas as pd
import pytest
import yaml

import sbmlkit
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.objective import Objective

SUITE = [f"v1.0.0/{n:04}" for n in range(1, 21)] + [f"v2.0.0/{n:04}" for n in range(1, 33) if n != 19]
BENCHMARKS = [
    *("Boehm_JProteomeRes2014", "Brannmark_JBC2010", "Crauste_CellSystems2017", "Elowitz_Nature2000"),
    *("Fujita_SciSignal2010", "Sneyd_PNAS2002", "Weber_BMC2015", "Zheng_PNAS2012"),
]
CLOSED_FORM = [
    *("amount-vs-concentration", "condition-order", "log-base", "preequilibration"),
    *("replicates-from-spreadsheet", "reset-between-conditions"),
]
both_engines = pytest.mark.parametrize("engine", ["roadrunner", "auto"])


@both_engines
@pytest.mark.parametrize("case", SUITE)
def test_suite_case(reference, case, engine):
    folder = reference / "petab-cases" / "test-suite" / case
    solution = yaml.safe_load((folder / f"_{folder.name}_solution.yaml").read_text())
    expected = pd.concat(pd.read_csv(folder / name, sep="\t") for name in solution["simulation_files"])

    result = sbmlkit.simulate(folder / f"_{folder.name}.yaml", engine=engine)

    assert result.llh == pytest.approx(solution["llh"], abs=solution["tol_llh"])
    assert result.chi2 == pytest.approx(solution["chi2"], abs=solution["tol_chi2"])
    np.testing.assert_allclose(
        result["simulation"], expected["simulation"], rtol=0, atol=solution["tol_simulations"]
    )
    if "log_prior" in solution:
        assert result.summary["log_prior"] == pytest.approx(sum(solution["log_prior"].values()), abs=1e-10)


@both_engines
@pytest.mark.parametrize("case", CLOSED_FORM)
def test_closed_form_case_twice_over(reference, case, engine):
    folder = reference / "petab-cases" / "closed-form" / case
    problem, expected = sbmlkit.load(folder), pd.read_csv(folder / "expected.tsv", sep="\t")["simulation"]

    for _ in range(2):
        np.testing.assert_allclose(
            sbmlkit.simulate(problem, engine=engine)["simulation"], expected, 1e-7, 1e-9
        )


@pytest.mark.parametrize("engine", ["roadrunner", "compiled"])
@pytest.mark.parametrize("name", BENCHMARKS)
def test_benchmark_likelihood(reference, name, engine):
    folder = reference / "petab-cases" / "benchmarks"
    expected = pd.read_csv(folder / "reference_llh.tsv", sep="\t", index_col="problem").loc[name]

    result = sbmlkit.simulate(folder / expected["yaml"], engine=engine)

    assert result.llh == pytest.approx(expected["llh_recomputed"], abs=2e-3)


def beside_the_optimum(objective):
    """At the optimum the gradient is rounding noise. Crauste's lies next to points where its model
    blows up."""
    random = np.random.default_rng(0)
    while True:
        x = objective.nominal * (1 + 0.01 * random.uniform(-1, 1, len(objective.space)))
        with contextlib.suppress(sbmlkit.RunError):
            objective(x, derivatives=False)
            return x


def central_differences(objective, x):
    steps = 1e-5 * np.where(objective.space.logarithmic, 1, np.maximum(np.abs(x), 1e-2))
    up, down = (
        [objective(x + sign * step, derivatives=False).value for step in np.diag(steps)] for sign in (1, -1)
    )
    return (np.array(up) - down) / (2 * steps)


@pytest.mark.parametrize("name", BENCHMARKS)
def test_benchmark_gradient_on_both_engines(reference, name):
    problem = sbmlkit.load(reference / "petab-cases" / "benchmarks" / name / f"{name}.yaml")
    tight = Objective(problem, "compiled", Accuracy(1e-12))
    x = beside_the_optimum(tight)
    expected = central_differences(tight, x)

    for engine in ("compiled", "roadrunner"):
        gradient = Objective(problem, engine)(x).gradient
        assert np.linalg.norm(gradient - expected) <= 1e-4 * np.linalg.norm(expected), engine
