"""The default search of `fit`."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sbmlkit
from sbmlkit.estimation import adjoint
from sbmlkit.estimation.fitting import effort, search
from sbmlkit.estimation.fitting.evolution import Evolution
from sbmlkit.estimation.fitting.exploration import Exploration
from sbmlkit.estimation.sparse.jacobian import Jacobian

fit = partial(sbmlkit.fit, seed=0, workers=1, nominal=False)
TIMES = np.linspace(0.2, 20, 60)
RATE = ("log10", 1e-3, 1e2, 1)


@pytest.fixture(scope="module")
def oscillator(make):
    """Its frequency has dozens of false optima."""
    model = "x' = w * z - d * x; z' = -w * x - d * z; x = 0; z = 1; w = 1; d = 1"
    values = np.exp(-0.05 * TIMES) * np.sin(3.3 * TIMES)
    return make(model, {"w": RATE, "d": RATE}, "x", TIMES, values, noise=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_the_frequency_of_an_oscillation_is_found_and_confirmed(oscillator, seed):
    result = fit(oscillator, seed=seed)

    assert result.parameters[["w", "d"]].tolist() == pytest.approx([3.3, 0.05], rel=1e-4)
    assert result.summary["confirmed"] and result.summary["converged"]
    assert not result.report().warnings


def test_slow_rates_are_found_within_wide_linear_bounds(make):
    model = "x' = -a * x; z' = a * x - b * z; x = 1; z = 0; a = 1; b = 1"
    values = 1.5 * (np.exp(-0.1 * TIMES) - np.exp(-0.3 * TIMES))

    result = fit(make(model, dict.fromkeys("ab", ("lin", 0, 1e6, 1)), "z", TIMES, values, noise=0.01))

    assert result.parameters[["a", "b"]].tolist() == pytest.approx([0.3, 0.1], rel=1e-4)
    assert result.estimates["status"].tolist() == ["determined"] * 2


def test_exact_data_with_estimated_noise_do_not_use_up_the_budget(make):
    parameters = {"k": RATE, "s": ("log10", 1e-12, 1, 1)}
    problem = make("x' = -k * x; x = 1; k = 1", parameters, "x", TIMES, np.exp(-0.3 * TIMES), noise="s")

    result = fit(problem, budget=5)

    assert result.summary["confirmed"] and result.parameters["k"] == pytest.approx(0.3, rel=1e-6)
    assert result.summary["fits_data"]


def test_mirror_images_are_both_among_the_optima(make):
    model = "x' = -a * x; z' = -b * z; x = 1; z = 1; a = 1; b = 1"
    values = np.exp(-0.1 * TIMES) + np.exp(-TIMES)

    result = fit(make(model, {"a": RATE, "b": RATE}, "x + z", TIMES, values, noise=0.01))

    best = result.starts["start"][result.starts["cost"] < result.summary["cost"] + 0.01]
    optima = result.tables["optima"].query("id == 'a'").set_index("start")["value"]
    assert set(optima[best].round(2)) == {0.1, 1.0}


def test_a_budget_ends_the_search_at_the_same_point_on_any_workers(oscillator, monkeypatch):
    monkeypatch.setattr(search, "_NEEDED", 1000)
    monkeypatch.setattr(search, "_SECONDS_BEFORE_WORKERS", -1)

    alone, together = (fit(oscillator, budget=1, workers=workers) for workers in (1, 2))

    assert alone.summary == together.summary
    pd.testing.assert_frame_equal(alone.tables["optima"], together.tables["optima"], check_exact=True)
    assert "The budget ended" in alone.report().warnings[0]


def test_an_interrupted_search_resumes_with_the_result_of_an_unbroken_one(line, tmp_path, monkeypatch):
    whole, run, ran = fit(line()), Exploration.run, []

    def stopping_once(self, *arguments):
        ran.append(self)
        if len(ran) == 2:
            raise KeyboardInterrupt
        return run(self, *arguments)

    monkeypatch.setattr(Exploration, "run", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        fit(line(), out=tmp_path)
    resumed = fit(line(), seed=None, out=tmp_path)

    assert len(ran) == whole.summary["explorations"] + 1
    pd.testing.assert_frame_equal(resumed.starts, whole.starts, check_exact=True)
    np.testing.assert_allclose(resumed.parameters[["a", "b"]], line.estimates, atol=1e-4)


def test_nominal_values_are_followed_where_no_random_start_can_be_simulated(make):
    """x = 1 / (1 - k t) is infinite before the last time unless k < 0.05."""
    values = 1 / (1 - 0.02 * TIMES)
    problem = make(
        "x' = k * x^2; x = 1; k = 1", {"k": ("lin", -1, 1e6, 0.01)}, "x", TIMES, values, noise=0.01
    )

    assert fit(problem, nominal=True, budget=1).parameters["k"] == pytest.approx(0.02, rel=1e-4)
    with pytest.raises(sbmlkit.RunError, match=r"(?s)starts failed.*cannot be simulated"):
        fit(problem)


def test_a_problem_with_only_closed_form_parameters_needs_no_search(make):
    problem = make("x' = -x; x = 1", {"s": ("lin", -9, 9, 0)}, "s * x", TIMES, -2 * np.exp(-TIMES))

    assert fit(problem).parameters["s"] == pytest.approx(-2)


@pytest.mark.parametrize("closed_form", [True, False])
def test_a_large_problem_is_fitted_by_adjoints_without_a_fisher_matrix(line, monkeypatch, closed_form):
    prior = {"objectivePriorType": "normal", "objectivePriorParameters": "0;0.1"}
    problem = line(noise="s", s=("log10", 0.5, 0.50001, 0.5), b=("log10", 0.01, 50, 1, prior))
    monkeypatch.setattr(adjoint, "is_large", lambda _: True)
    monkeypatch.delattr(Jacobian, "gram")

    result = fit(problem, closed_form=closed_form)

    precision = line.design.T @ line.design / 0.25 + np.diag([0, 100])
    expected = np.linalg.solve(precision, line.design.T @ line.values / 0.25)
    np.testing.assert_allclose(result.parameters[["a", "b"]], expected, atol=1e-3)
    assert "no standard errors" in result.report().to_text()


@pytest.mark.parametrize("large", [True, False])
def test_the_budget_cuts_costly_descents_short(oscillator, monkeypatch, large):
    monkeypatch.setattr(adjoint, "is_large", lambda _: large)
    monkeypatch.setattr(effort, "_CALL", 0.4)

    result = fit(oscillator, budget=1)

    assert result.starts["evaluations"].max() < 30 and not result.summary["converged"]
    assert "did not converge" in result.report().warnings[0]
    assert "To go on from these estimates" in result.report().advice[0]


@given(st.integers(0, 1000))
@settings(max_examples=5)
def test_evolution_descends_a_staircase_along_a_narrow_valley_to_a_bound(seed):
    random = np.random.default_rng(seed)
    axes = np.linalg.qr(random.normal(size=(4, 4)))[0] * [3, 10, 30, 100]
    lowest = np.array([1.0, -1, 0.5, 2])

    def costs(points):
        return np.floor(np.sum(((points - lowest) @ axes) ** 2, axis=1))

    found = Evolution(np.zeros(4), np.zeros((4, 4)), np.full(4, -2), np.full(4, 2), random).run(
        costs, lambda: False
    )

    assert costs(found)[0] == 0 and np.abs(found).max() <= 2


@pytest.mark.parametrize(
    "case", ["daily-smooth-pulse", "zero-order-until-empty", "picomolar-beside-fraction"]
)
def test_the_fit_is_right_where_plain_roadrunner_is_not(reference, case):
    folder = reference / "petab-cases/hard-to-integrate" / case

    result = fit(folder / "problem.yaml", nominal=True)

    expected = pd.read_csv(folder / "expected_objective.tsv", sep="\t", index_col="id")["best"]
    assert result.llh == pytest.approx(-expected["nllh"], abs=1e-3)
    assert not result.report().warnings


def test_boehm_reaches_its_best_known_value(reference):
    result = fit(reference / "petab-cases/benchmarks/Boehm_JProteomeRes2014")

    assert result.llh == pytest.approx(-138.222, abs=2e-3)
    assert not result.summary["unconfirmed"] and not result.summary["reference_differs"]
