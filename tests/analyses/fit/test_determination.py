"""What a fit says that it has determined, and whether it says that the model fits."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

import sbmlkit
from sbmlkit.estimation.fitting import goodness
from sbmlkit.estimation.fitting.freedom import Influence
from sbmlkit.estimation.objective import Objective

fit = partial(sbmlkit.fit, starts=1, optimizer="lm", seed=0, workers=1)
TIMES = np.arange(1.0, 7)
WIDE = ("log10", 1e-6, 1e3, 1)
RATE_ERROR = 0.01 / np.linalg.norm(TIMES * np.exp(-0.4 * TIMES))


def decay(make, rate, parameters):
    model = f"x' = -({rate}) * x; x = 1; " + "; ".join(f"{name} = 1" for name in parameters)
    return make(model, parameters, "x", TIMES, np.exp(-0.4 * TIMES), noise=0.01)


def test_known_noise_gives_the_standard_errors_and_criteria_of_a_regression(line):
    result = fit(line())

    errors = 0.5 * np.sqrt(np.diag(line.inverse))
    np.testing.assert_allclose(result.estimates["standard_error"], errors, rtol=1e-4)
    np.testing.assert_allclose(result.estimates["upper"], line.estimates + 1.959964 * errors, rtol=1e-4)
    assert (result.aic, result.bic) == pytest.approx((4 - 2 * result.llh, 2 * np.log(8) - 2 * result.llh))


def test_estimated_noise_gives_students_intervals(line):
    table = fit(line(noise="s", s=WIDE)).estimates.loc[["a", "b"]]

    errors = np.sqrt(line.squares / 6 * np.diag(line.inverse))
    np.testing.assert_allclose(table["standard_error"], errors, rtol=1e-4)
    np.testing.assert_allclose(table["lower"], line.estimates - stats.t(6).ppf(0.975) * errors, rtol=1e-3)


@pytest.mark.parametrize("engine", ["compiled", "roadrunner"])
@pytest.mark.parametrize(
    ("rate", "parameters"),
    [
        ("kon / koff", {"kon": WIDE, "koff": WIDE}),
        ("a * b", {"a": WIDE, "b": WIDE}),  # equal at the best fit, where a sum would look the same
        ("a + b", {"a": WIDE, "b": WIDE}),
        ("a + b", {"a": WIDE, "b": ("log10", 1e-6, 1, 1e-5)}),
        ("a - b", {"a": ("lin", 0, 9, 3), "b": ("lin", 0, 9, 1)}),
        ("a * b / c^2", {"a": WIDE, "b": ("lin", 0, 9, 2), "c": ("log", 1e-3, 1e3, 3)}),
        ("kon / koff", {"kon": ("log10", 1, 400, 400), "koff": ("log10", 1, 1e3, 1e3)}),  # at their bounds
    ],
)
def test_only_the_combination_in_the_rate_is_determined(make, rate, parameters, engine):
    result = fit(decay(make, rate, parameters), engine=engine)

    assert list(result.combinations.index) == [rate]
    assert result.combinations.iloc[0, :2].tolist() == pytest.approx([0.4, RATE_ERROR], rel=2e-3)
    assert set(result.estimates["status"]) == {"only in a combination"}
    assert np.isinf(result.estimates[["standard_error", "lower", "upper"]]).all(axis=None)
    assert f"only {rate} = 0.4" in result.report().to_text()


def test_a_ridge_that_only_begins_as_a_ratio_is_not_called_one(make):
    """The rate a / (b + 5) is 0.4 wherever a = 0.4 b + 2, so a / b is anything above 0.4."""
    result = fit(decay(make, "a / (b + 5)", {"a": ("log10", 1e-3, 1e5, 4e3), "b": ("log10", 1e-3, 1e5, 1e4)}))

    assert result.combinations.empty
    assert "Not separable: a, b" in result.report().to_text()


def test_a_parameter_that_moves_further_along_a_ridge_is_not_called_determined(make):
    """Only a + 1 / (1 + b^20) is measured. Where the fit ends, b is far too large to matter."""
    parameters = {"a": ("log10", 1e-3, 10, 1), "b": ("log10", 0.1, 1e3, 100)}
    problem = make("x' = 0; x = a + 1 / (1 + b^20); a = 1; b = 1", parameters, "x", [1.0], [1.1], noise=0.01)

    assert "determined" not in set(fit(problem).estimates["status"])


def test_a_parameter_with_a_mirror_image_is_not_called_determined(make):
    problem = make("x' = k^2; x = 0; k = 1", {"k": ("lin", -5, 5, 1)}, "x", [1.0], [4.0], noise=0.1)

    result = fit(problem, starts=None, optimizer="auto")

    assert result.estimates["status"]["k"] == "poorly determined"
    assert result.summary["rival_values"] == pytest.approx({"k": -result.parameters["k"]}, rel=1e-2)
    assert "Another optimum fits as well" in result.report().to_text()


def test_idle_and_fixed_parameters_leave_the_others_errors_alone(make):
    result = fit(decay(make, "k * held", {"k": WIDE, "held": ("lin", 1, 1, 1), "unseen": WIDE}))

    assert result.estimates["status"].tolist() == ["determined", "fixed", "no effect"]
    assert result.estimates["standard_error"]["k"] == pytest.approx(RATE_ERROR, rel=1e-3)
    assert result.combinations.empty


def test_a_rate_too_fast_to_see_is_not_called_determined(make):
    problem = make("x' = -k * x; x = 1; k = 1", {"k": WIDE}, "x", TIMES, np.zeros(6), noise=0.05)

    assert fit(problem).estimates["status"]["k"] != "determined"


@pytest.mark.parametrize("parameter", [WIDE, ("lin", 0, 1e6, 1)])
def test_a_rate_that_the_data_cannot_tell_from_zero_is_not_called_determined(make, parameter):
    problem = make(
        "x' = -k * x; x = 1; k = 1", {"k": parameter}, "x", TIMES, np.exp(-0.01 * TIMES), noise=0.1
    )

    assert fit(problem).estimates["status"]["k"] == "poorly determined"


def test_curvature_that_only_the_residuals_give_is_counted(make):
    """The model cannot fall below 0, so the best fit has no sensitivity. Chi-square is (k^2 + 1)^2 / 0.01."""
    problem = make("x' = 0; x = k^2; k = 1", {"k": ("lin", -9, 9, 1)}, "x", [1.0], [-1.0], noise=0.1)

    result = fit(problem, optimizer="fides")

    assert result.estimates["standard_error"]["k"] == pytest.approx(200**-0.5, rel=1e-2)


def test_curves_follow_the_model_between_the_measurements(make):
    result = fit(decay(make, "k", {"k": WIDE}))

    curves, drawn = result.tables["curves"], result.plot("fit").axes[0].collections[0].get_segments()
    assert (curves["time"].min(), curves["time"].max(), len(drawn[0]) > 100) == (0, 6, True)
    np.testing.assert_allclose(curves["simulation"], np.exp(-0.4 * curves["time"]), rtol=1e-4)
    assert len(result.ensemble) == 1


@pytest.mark.parametrize(
    ("truth", "fits", "flat"),
    [
        (lambda t: 1 + t, True, False),
        (lambda t: (t - 3) ** 2, False, False),
        (lambda t: 1 + 0 * t, True, True),
    ],
)
def test_a_misfit_and_pure_noise_are_named_though_the_noise_is_estimated(make, truth, fits, flat):
    times = np.linspace(0, 10, 40)
    values = truth(times) + np.random.default_rng(0).normal(0, 0.3, 40)
    parameters = {"a": ("lin", -50, 50, 0), "b": ("lin", -50, 50, 0), "s": WIDE}

    summary = fit(make("x' = b; x = a; a = 0; b = 0", parameters, "x", times, values, noise="s")).summary

    assert (summary["fits_data"], summary["no_better_than_constant"]) == (fits, flat)


def test_few_points_with_estimated_noise_cannot_show_that_a_model_fits(line):
    result = fit(line(noise="s", s=WIDE))

    assert result.summary["fits_data"] is None
    assert "cannot tell whether the model fits" in result.report().to_text()


def test_the_fit_itself_does_not_bias_the_test_of_a_trend(make):
    """Each pair of points has a level of its own, so its two residuals always disagree."""
    names, values = [f"b{k}" for k in range(8)], np.random.default_rng(0).normal(size=16)
    rows = {"observableParameters": np.repeat(names, 2), "simulationConditionId": np.repeat(names, 2)}
    problem = make(
        "x' = 0; x = 0", dict.fromkeys(names, ("lin", -9, 9, 0)), "observableParameter1_y", [0, 1] * 8,
        values, rows=rows, conditions={"conditionId": names},
    )  # fmt: skip
    objective, x = Objective(problem), values.reshape(8, 2).mean(axis=1)

    products = goodness._neighbour_products(objective(x).score, Influence(objective, x))

    assert not len(products)


@pytest.mark.parametrize("zigzag", [0.0, 1.0])
def test_replicates_show_a_misfit_that_estimated_noise_absorbs(make, zigzag):
    times = np.repeat(np.arange(4.0), 3)
    values = times + zigzag * (-1) ** times + np.random.default_rng(0).normal(0, 0.1, 12)
    parameters = {"a": ("lin", -50, 50, 0), "b": ("lin", -50, 50, 0), "s": WIDE}

    summary = fit(make("x' = b; x = a; a = 0; b = 0", parameters, "x", times, values, noise="s")).summary

    total, scatter = np.polyfit(times, values, 1, full=True)[1][0], 3 * values.reshape(4, 3).var(axis=1).sum()
    expected = stats.f(2, 8).sf((total - scatter) / 2 / (scatter / 8))
    assert summary["lack_of_fit_p_value"] == pytest.approx(expected, rel=1e-3)
    assert summary["fits_data"] == (zigzag == 0)
