import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sbmlkit
from sbmlkit.estimation.fitting.multistart import LocalSearch

fit = partial(sbmlkit.fit, starts=3, seed=0, workers=1)
DECAY = "x' = -k * x; x = 1; k = 1"
TIMES = np.arange(1.0, 7)


@pytest.mark.parametrize(
    ("optimizer", "engine"),
    [
        ("fides", "compiled"),
        ("fides", "roadrunner"),
        ("lm", "compiled"),
        ("lbfgs", "compiled"),
        ("scatter", "compiled"),
    ],
)
def test_a_line_gets_the_regression_estimates_and_chi_square_test(line, optimizer, engine):
    result = fit(line(), optimizer=optimizer, engine=engine, starts=1, nominal=False)

    np.testing.assert_allclose(result.parameters[["a", "b"]], line.estimates, atol=1e-4)
    assert result.llh == pytest.approx(
        stats.norm(line.design @ line.estimates, 0.5).logpdf(line.values).sum()
    )
    assert result.summary["p_value"] == pytest.approx(stats.chi2(6).sf(line.squares / 0.25))
    assert result.summary["engine"] == engine


def test_parameters_that_can_fit_nothing_use_no_degree_of_freedom(line, make):
    parameters = {"a": ("lin", -50, 50, 0), **dict.fromkeys(["p", "q", "unseen"], ("log10", 0.01, 100, 1))}
    problem = make(
        "x' = p * q; x = a; a = 0; p = 1; q = 1", parameters, "x", line.times, line.values, noise=0.5
    )

    assert fit(problem).summary["p_value"] == pytest.approx(stats.chi2(6).sf(line.squares / 0.25))


def test_estimated_noise_leaves_no_chi_square_test(line):
    result = fit(line(noise="s", s=("log10", 1e-3, 1e3, 1)))

    assert result.parameters["s"] == pytest.approx(np.sqrt(line.squares / 8), rel=1e-5)
    assert result.summary["p_value"] is None
    assert "noise levels were estimated" in result.report().to_text()


def test_a_normal_prior_gives_the_ridge_estimate(line):
    prior = {"objectivePriorType": "normal", "objectivePriorParameters": "0;0.1"}
    result = fit(line(b=("lin", -50, 50, 0, prior)))

    precision = line.design.T @ line.design / 0.25 + np.diag([0, 100])
    expected = np.linalg.solve(precision, line.design.T @ line.values / 0.25)
    np.testing.assert_allclose(result.parameters[["a", "b"]], expected, atol=1e-4)


@pytest.mark.parametrize("optimizer", ["fides", "lm"])
def test_a_strong_laplace_prior_holds_its_parameter_and_no_other(line, optimizer):
    prior = {"objectivePriorType": "laplace", "objectivePriorParameters": "1.5;0.001"}

    result = fit(line(b=("lin", -50, 50, 0, prior)), optimizer=optimizer)

    np.testing.assert_allclose(
        result.parameters[["a", "b"]], [np.mean(line.values - 1.5 * line.times), 1.5], atol=1e-4
    )
    assert result.summary["at_best"] == 3


def test_a_parameter_at_its_bound_is_named_and_stays_within_it(line):
    result = fit(line(b=("log10", 0.01, 1.7, 1)))

    assert result.summary["at_bounds"] == {"b": "upper"}
    assert 1.699 < result.parameters["b"] <= 1.7
    assert "b (upper)" in result.report().to_text()


def test_equal_bounds_hold_a_parameter(line):
    result = fit(line(b=("lin", 2, 2, 2)))

    assert result.parameters["a"] == pytest.approx(np.mean(line.values - 2 * line.times), abs=1e-4)


@pytest.mark.parametrize("optimizer", ["fides", "lm"])
@pytest.mark.parametrize("size", [1e-9, 1e9])
def test_the_units_of_a_linear_parameter_do_not_matter(make, size, optimizer):
    parameters = {"k": ("lin", 0, 5 * size, size)}
    problem = make(f"x' = -k / {size} * x; x = 1; k = 1", parameters, "x", TIMES, np.exp(-0.3 * TIMES))

    assert fit(problem, optimizer=optimizer).parameters["k"] / size == pytest.approx(0.3, rel=2e-3)


def test_a_model_with_a_state_event_is_fitted_on_the_compiled_engine(make):
    model = "x' = k; x = 0; k = 1; z' = 0.1 * on; z = 0; on = 0; at (x > 1): on = 1"
    problem = make(model, {"k": ("log10", 0.3, 10, 1)}, "z", TIMES + 3, 0.1 * (TIMES + 1), noise=0.01)

    result = fit(problem, starts=1)

    assert result.summary["engine"] == "compiled"
    assert result.parameters["k"] == pytest.approx(0.5, rel=1e-4)


def blowing_up(make, lower):
    """x = 1 / (1 - k t) is infinite before the last time unless k < 1 / 6."""
    parameters = {"k": ("log10", lower, 10, 5)}
    return make("x' = k * x^2; x = 1; k = 1", parameters, "x", TIMES, 1 / (1 - 0.1 * TIMES), noise=0.1)


def test_a_failed_integration_is_a_failed_start_with_its_reason(make):
    result = fit(blowing_up(make, 1e-3), starts=6)

    failed = result.starts[result.starts["status"] == "failed"].set_index("start")
    assert result.parameters["k"] == pytest.approx(0.1, rel=1e-4)
    assert result.summary["failed"] == len(failed)
    assert "cannot be simulated" in failed["message"][0]
    assert "at time 0.2" in failed["message"][0]


@pytest.mark.parametrize("optimizer", ["fides", "scatter"])
def test_a_run_whose_starts_all_fail_ends_with_the_reason(make, written, command, tmp_path, optimizer):
    options = ["--starts", 1, "--workers", 1, "--optimizer", optimizer, "--tolerance", 1e-3]

    status, printed = command("fit", written(blowing_up(make, 1)), *options, "--out", tmp_path / "out")

    assert status == 1
    assert "cannot be simulated" in printed


def test_more_starts_extend_a_run_without_repeating_any(line, tmp_path, monkeypatch):
    whole = fit(line(), starts=5)
    fit(line(), starts=3, out=tmp_path)
    ran, run_start = [], LocalSearch.__call__
    monkeypatch.setattr(
        LocalSearch, "__call__", lambda self, task: ran.append(task[0]) or run_start(self, task)
    )

    extended = fit(line(), starts=5, seed=None, out=tmp_path)

    assert ran == [3, 4]
    for name, table in whole.tables.items():
        pd.testing.assert_frame_equal(extended.tables[name], table, check_exact=True)


def test_workers_do_not_change_the_result(line):
    alone, together = (fit(line(), optimizer="lm", workers=workers) for workers in (1, 2))

    pd.testing.assert_frame_equal(alone.tables["optima"], together.tables["optima"], check_exact=True)


def test_scatter_search_repeats_and_leaves_the_global_generator_alone(make):
    problem = make(DECAY, {"k": ("log10", 1e-3, 10, 1)}, "x", TIMES, np.exp(-0.3 * TIMES), noise=0.1)
    before = np.random.get_state()[1].copy()  # noqa: NPY002

    first, second = (fit(problem, optimizer="scatter", starts=1) for _ in range(2))

    pd.testing.assert_frame_equal(first.starts, second.starts, check_exact=True)
    np.testing.assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002


def test_the_command_saves_a_fit_that_can_be_simulated_and_opened(line, written, command, tmp_path):
    file, out = written(line()), tmp_path / "out"
    file.with_name("map.tsv").write_text("site\tgene\tformula\n")
    file.with_name("sbmlkit.yaml").write_text("sites: map.tsv")

    status, printed = command("fit", file, "--starts", 2, "--workers", 1, "--out", out)

    assert (status, "2 of 2 starts" in printed) == (0, True)
    llh, fitted = json.loads((out / "summary.json").read_text())["llh"], sbmlkit.open(out).problem
    assert sbmlkit.simulate(file, parameters=out / "parameters.tsv").llh == pytest.approx(llh)
    assert sbmlkit.simulate(fitted).llh == pytest.approx(llh)
    assert fitted.settings.keys() == sbmlkit.load(out).settings.keys() == {"sites"}
    assert (out / "petab" / sbmlkit.load(out).settings["sites"]).read_text().startswith("site")
    assert (out / "report.html").read_text().count("<img") == 3


def test_a_fitted_v2_problem_stays_valid(reference):
    result = fit(reference / "petab-cases/test-suite/v2.0.0/0009/_0009.yaml", starts=1)

    assert result.problem.version == 2
    assert sbmlkit.simulate(result.problem).llh == pytest.approx(result.llh, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"starts": 0}, "at least 1"),
        ({"starts": 10**9}, "at most 100,000"),
        ({"budget": 5}, "for the default search"),
        ({"starts": None, "budget": float("nan")}, "budget must"),
        ({"optimizer": "bfgs"}, "no optimizer 'bfgs'"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_refused(line, options, message):
    with pytest.raises(sbmlkit.InputError, match=message):
        fit(line(), **options)
