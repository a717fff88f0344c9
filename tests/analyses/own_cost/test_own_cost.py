"""A straight line, x = start + rate * time, for which every answer has a closed form."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

import sbmlkit
from sbmlkit import InputError, Residuals, RunError

TIMES = np.arange(6.0)
DATA = np.array([1.2, 2.7, 5.4, 6.8, 9.3, 10.6])  # synthetic
DESIGN = np.column_stack([np.ones(6), TIMES])
SD = 0.5


@pytest.fixture(scope="module")
def problem():
    parameters = {"parameterId": ["start", "rate", "spare"], "parameterScale": ["lin", "log10", "log"]}
    return sbmlkit.make_problem(
        "x' = rate; x = start; start = 1; rate = 1; spare = 1",
        parameters=pd.DataFrame(parameters).assign(
            lowerBound=[-50, 1e-3, 0.1], upperBound=[50, 1e3, 10], nominalValue=[5, 0.1, 1], estimate=1
        ),
        observables=pd.DataFrame({"observableId": ["level"], "observableFormula": "x", "noiseFormula": SD}),
        measurements=pd.DataFrame({"observableId": "level", "time": TIMES, "measurement": DATA}),
    )


def misfit(y):
    return Residuals((y - DATA) / SD, outputs={"first": y[0], "last": y[-1]})


def capped(y):
    return Residuals((y - DATA) / SD, {"ends below 10": 10 - y[-1]}, {"first": y[0], "last": y[-1]})


@pytest.mark.parametrize("engine", ["compiled", "roadrunner"])
def test_readings_have_slopes_by_the_linear_values(problem, engine):
    readings = pd.DataFrame({"formula": ["x^2", "level", "rate * spare"], "time": [3, 1, 0]})
    predictor = sbmlkit.Predictor(problem, readings, vary=["rate", "start"], engine=engine)

    y = predictor({"rate": 2})

    assert predictor.ids == ["start", "rate"]
    np.testing.assert_allclose(y.value, [121, 7, 2], rtol=1e-7)
    np.testing.assert_allclose(y.slopes, [[22, 66], [1, 1], [0, 1]], rtol=1e-5)


def test_every_bad_reading_is_named_at_once(problem):
    readings = pd.DataFrame({"formula": ["z", "x", "x"], "experiment": ["", "other", ""], "time": [1, 1, -2]})
    with pytest.raises(InputError) as error:
        sbmlkit.Predictor(problem, readings)
    assert [word in str(error.value) for word in ("'z'", "'other'", "-2")] == [True] * 3


@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_the_fit_is_that_of_linear_regression(problem, seed):
    data = DATA + np.random.default_rng(seed).normal(0, SD, 6)
    expected, (squares,), *_ = np.linalg.lstsq(DESIGN, data)

    fit = sbmlkit.fit_residuals(problem, lambda y: (y - data) / SD)

    np.testing.assert_allclose(fit.parameters[["start", "rate"]], expected, atol=2e-3)
    assert fit.cost == pytest.approx(squares / SD**2, abs=1e-4)
    assert fit.summary["converged"]


def test_a_constraint_holds_from_a_start_that_breaks_it(problem):
    rate = np.linalg.lstsq((TIMES - 5)[:, None], DATA - 10)[0][0]  # the best line through (5, 10)

    fit = sbmlkit.fit_residuals(problem, capped, parameters={"rate": 30})

    assert fit.parameters["rate"] == pytest.approx(rate, abs=2e-3)
    assert 0 <= fit.tables["constraints"]["least"].item() < 2e-3


def test_a_constraint_holds_against_a_strong_pull_before_the_search_converges(problem):
    def precise(y):
        return Residuals((y - DATA) / 0.05, {"ends below 10": 10 - y[-1]}, {"last": y[-1]})

    fit = sbmlkit.fit_residuals(problem, precise, parameters={"start": 1, "rate": 1.5}, iterations=5)

    assert fit.tables["outputs"]["value"].item() == pytest.approx(10, abs=5e-3)


def test_constraints_that_conflict_are_named(problem):
    with pytest.raises(RunError, match="high"):
        sbmlkit.fit_residuals(problem, lambda y: Residuals(y - DATA, {"low": -y[0], "high": y[0] - 9}))


def test_points_that_the_function_refuses_are_avoided(problem):
    def refusing(y):
        if y[-1] > 9:
            raise RunError("Too high.")
        return (y - DATA) / SD

    fit = sbmlkit.fit_residuals(problem, refusing, iterations=100)

    assert 8.9 < fit.parameters["start"] + 5 * fit.parameters["rate"] <= 9
    assert not fit.summary["converged"]


def test_a_search_that_noise_stops_has_not_converged(problem):
    fit = sbmlkit.fit_residuals(problem, lambda y: (y - DATA) / SD + np.sin(1e9 * y.value))

    assert not fit.summary["converged"]
    assert "no step gains" in fit.report().warnings[0]


def test_default_bounds_are_the_confidence_band_of_a_regression(problem):
    ends = DESIGN[[0, -1]]
    best = ends @ np.linalg.lstsq(DESIGN, DATA)[0]
    half = 1.959964 * SD * np.sqrt(np.diag(ends @ np.linalg.inv(DESIGN.T @ DESIGN) @ ends.T))

    bounds = sbmlkit.bound_residuals(problem, misfit, workers=1)

    np.testing.assert_allclose(bounds.table["upper"] - best, half, rtol=3e-3)
    np.testing.assert_allclose(best - bounds.table["lower"], half, rtol=3e-3)
    assert set(bounds.table["status_at_upper"]) == {"converged"}
    vector = bounds.vector("last", "upper")
    assert vector["start"] + 5 * vector["rate"] == pytest.approx(bounds.table.loc["last", "upper"])
    assert sbmlkit.simulate(problem, parameters=vector).chi2 <= bounds.summary["limit"]


def test_bounds_respect_constraints_as_slsqp_does(problem):
    requirements = [lambda p: 12 - np.sum(((DESIGN @ p - DATA) / SD) ** 2), lambda p: 10 - DESIGN[-1] @ p]
    constraints = [{"type": "ineq", "fun": requirement} for requirement in requirements]
    expected = [minimize(lambda p, s=s: s * p[0], [1.5, 1.6], constraints=constraints).x[0] for s in (1, -1)]
    start = sbmlkit.fit_residuals(problem, capped).parameters

    table = sbmlkit.bound_residuals(problem, capped, parameters=start, limit=12, workers=1).table

    np.testing.assert_allclose(table.loc["first", ["lower", "upper"]].to_numpy(float), expected, atol=0.01)
    assert table.loc["last", "upper"] == pytest.approx(10, abs=2e-3)
    assert table.loc["last", "status_at_upper"] == "below the limit"


def test_an_output_that_the_data_do_not_fix_runs_to_its_bounds_and_says_so(problem):
    readings = pd.DataFrame({"formula": ["x"] * 6 + ["spare"], "time": [*TIMES, 0]})

    bounds = sbmlkit.bound_residuals(
        sbmlkit.Predictor(problem, readings),
        lambda y: Residuals((y[:6] - DATA) / SD, outputs={"spare": y[6]}),
        workers=1,
    )

    np.testing.assert_allclose(bounds.table[["lower", "upper"]], [[0.1, 10]], rtol=1e-6)
    assert "not by the cost" in bounds.report().warnings[0]


def test_an_end_that_follows_the_bound_of_another_parameter_is_not_set_by_the_cost(make):
    parameters = dict.fromkeys(["kon", "koff"], ("log10", 1e-3, 1e3, 1))
    problem = make("x' = kon / koff; x = 0; kon = 1; koff = 1", parameters, "x", [1.0], [2.0])
    predictor = sbmlkit.Predictor(problem, pd.DataFrame({"formula": ["x", "koff"], "time": 1}))

    table = sbmlkit.bound_residuals(
        predictor, lambda y: Residuals((y[:1] - 2) / 0.1, outputs={"koff": y[1]}), workers=1
    ).table

    assert table.loc["koff", "upper"] == pytest.approx(1e3 / (2 - 0.196), rel=2e-3)
    assert table.loc["koff", "status_at_upper"] == "below the limit"


def test_an_end_beyond_a_long_flat_stretch_is_found(problem):
    def flat_then_steep(y):
        return Residuals(np.stack([y[0], (y[1] - y[0]) ** 4]), outputs={"log rate": np.log10(y[1] - y[0])})

    table = sbmlkit.bound_residuals(
        problem, flat_then_steep, parameters={"start": 0, "rate": 1e-3}, limit=4, workers=1
    ).table

    assert table.loc["log rate", "upper"] == pytest.approx(np.log10(4) / 8, abs=1e-3)
    assert table.loc["log rate", "status_at_upper"] == "converged"


def test_an_end_that_runs_out_of_iterations_is_infinite_beside_what_was_reached(problem):
    start = sbmlkit.fit_residuals(problem, misfit).parameters

    bounds = sbmlkit.bound_residuals(problem, misfit, parameters=start, limit=9, iterations=1, workers=1)

    row = bounds.table.loc["last"]
    assert row[["lower", "upper", "status_at_upper"]].tolist() == [-np.inf, np.inf, "stopped"]
    assert row["lower_reached"] < row["best"] < row["upper_reached"]
    assert "4 of 4 ends were not finished" in bounds.report().warnings[0]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda p: sbmlkit.fit_residuals(p, lambda y: y.value - DATA), "no slopes"),
        (lambda p: sbmlkit.fit_residuals(p, lambda y: Residuals(y, outputs={"all": y})), "6 values"),
        (lambda p: sbmlkit.bound_residuals(p, misfit, outputs=["lost"]), "Did you mean 'last'"),
        (lambda p: sbmlkit.bound_residuals(p, misfit, limit=3), "above the cost"),
        (lambda p: sbmlkit.bound_residuals(p, lambda y: y - DATA), "nothing to bound"),
        (lambda p: sbmlkit.fit_residuals(p, misfit, parameters={"rate": -1}), "outside its bounds"),
        (lambda p: sbmlkit.Predictor(p, vary=["rat"]), "Did you mean 'rate'"),
    ],
)
def test_misuse_gets_a_message(problem, call, words):
    with pytest.raises(InputError, match=words):
        call(problem)


def test_a_residual_that_is_not_finite_is_named(problem):
    with pytest.raises(RunError, match="residual at position 0 is nan"):
        sbmlkit.fit_residuals(problem, lambda y: np.log(-y))


def test_results_are_saved_and_another_function_is_another_run(problem, tmp_path):
    fit = sbmlkit.fit_residuals(problem, capped, starts=3, seed=1, workers=1, out=tmp_path / "fit")
    bounds = sbmlkit.bound_residuals(problem, misfit, workers=1, out=tmp_path / "bounds")

    pd.testing.assert_series_equal(sbmlkit.open(tmp_path / "fit").parameters, fit.parameters)
    pd.testing.assert_frame_equal(sbmlkit.open(tmp_path / "bounds").table, bounds.table)
    with pytest.raises(InputError, match="overwrite"):
        sbmlkit.fit_residuals(problem, misfit, starts=3, seed=1, workers=1, out=tmp_path / "fit")


def test_workers_do_not_change_the_result(problem):
    data = DATA.copy()  # the function travels with what it closes over

    def function(y):
        return Residuals((y - data) / 0.5, outputs={"last": y[-1]})

    alone, shared = (sbmlkit.bound_residuals(problem, function, workers=count).table for count in (1, 2))

    pd.testing.assert_frame_equal(alone, shared)
