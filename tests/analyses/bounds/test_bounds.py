from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import sbmlkit
from sbmlkit import Traced
from sbmlkit.estimation.box import Box
from sbmlkit.estimation.constrained.one_end import EndSearch
from sbmlkit.estimation.constrained.point import Point
from sbmlkit.estimation.constrained.walk import Walk

bounds = partial(sbmlkit.bounds, starts=2, seed=0, workers=1)
THRESHOLD = stats.chi2(1).ppf(0.95)
TIMES = np.arange(1.0, 7)
WIDE = ("log10", 1e-3, 1e3, 1)
ENDS = ["lower", "upper"]


def assert_interval(row, lower, upper):
    np.testing.assert_allclose(row[ENDS].astype(float), [lower, upper], atol=1e-3 * (upper - lower))


def rate_interval(values, sigma):
    """For x = exp(-k t), by root finding."""

    def chi2(k):
        return np.sum((np.exp(-k * TIMES) - values) ** 2) / sigma**2

    best = optimize.minimize_scalar(chi2, bounds=(0, 2), options={"xatol": 1e-9})
    return [optimize.brentq(lambda k: chi2(k) - best.fun - THRESHOLD, best.x, far) for far in (0, 5)]


@given(st.integers(0, 10_000), st.integers(1, 6), st.floats(-6, 6))
def test_a_linear_quantity_on_an_ellipsoid_has_its_known_extreme(seed, size, decades):
    random = np.random.default_rng(seed)
    root = random.normal(size=(size + 2, size)) * 10 ** random.uniform(-1, 2, size)
    direction = random.normal(size=size) * 10**decades

    def evaluate(x, derivatives):
        residuals = Traced(root @ x, root)
        return Point(x, 7 + x @ root.T @ root @ x, residuals, residuals[:0], Traced(direction @ x, direction))

    box = Box(np.full(size, -1e5), np.full(size, 1e5), np.ones(size), np.full(size, 500))
    found = Walk(evaluate, box, 7, 11, 1000).to_extreme(np.zeros(size))

    exact = -2 * np.sqrt(direction @ np.linalg.solve(root.T @ root, direction))
    assert found.value == pytest.approx(exact, rel=1e-3)
    assert found.at_limit and not found.unfinished and found.cost <= 11


@pytest.mark.parametrize(("level", "engine"), [(0.95, "compiled"), (0.6, "roadrunner")])
def test_a_line_gets_the_regression_intervals_though_its_nominal_values_are_far_off(line, level, engine):
    result = bounds(line(), predictions=[("y", "c", [2.5, 20]), ("x - a", "", 4)], level=level, engine=engine)

    rows = {"a": (1, 0), "b": (0, 1), "y@c@2.5": (1, 2.5), "y@c@20": (1, 20), "x - a@c@4": (0, 4)}
    assert list(result.table.index) == list(rows)
    for name, weights in rows.items():
        best = np.dot(weights, line.estimates)
        half = stats.norm.ppf((1 + level) / 2) * 0.5 * np.sqrt(weights @ line.inverse @ weights)
        assert_interval(result.table.loc[name], best - half, best + half)
        assert result.table["best"][name] == pytest.approx(best, abs=1e-3)


def test_estimated_noise_gives_students_interval_whatever_else_is_estimated(line):
    result = bounds(line(noise="s", s=WIDE, unseen=WIDE), parameters=["b"])

    half = stats.t(6).ppf(0.975) * np.sqrt(line.squares / 6 * line.inverse[1, 1])
    assert_interval(result.table.loc["b"], line.estimates[1] - half, line.estimates[1] + half)
    assert "F test" in result.report().to_text()


def test_the_asymptotic_threshold_can_be_asked_for(line):
    result = bounds(line(noise="s", s=WIDE), parameters=["b"], asymptotic=True)

    # The profile is 8 ln(squares / least squares).
    half = np.sqrt(line.squares * np.expm1(THRESHOLD / 8) * line.inverse[1, 1])
    assert_interval(result.table.loc["b"], line.estimates[1] - half, line.estimates[1] + half)


def test_a_normal_prior_gives_the_interval_of_ridge_regression(line):
    prior = {"objectivePriorType": "normal", "objectivePriorParameters": "0;0.1"}

    result = bounds(line(b=("lin", -50, 50, 0, prior)))

    covariance = np.linalg.inv(line.design.T @ line.design / 0.25 + np.diag([0, 100]))
    best, half = covariance @ line.design.T @ line.values / 0.25, np.sqrt(THRESHOLD * np.diag(covariance))
    np.testing.assert_allclose(result.table[ENDS], np.column_stack([best - half, best + half]), atol=1e-3)


def test_an_end_that_runs_out_of_iterations_is_infinite_and_not_called_open(line):
    result = bounds(line(), parameters=["b"], max_iterations=1)

    row, text = result.table.loc["b"], result.report().to_text()
    assert row[[*ENDS, "upper_stopped_by"]].tolist() == [-np.inf, np.inf, "failure"]
    assert row["lower_reached"] < row["best"] < row["upper_reached"]
    assert "Not finished: b" in text and "Open" not in text


def test_laplace_noise_gets_the_fit_and_intervals_of_linear_programming(make):
    times, slack = np.linspace(0, 3, 15), np.eye(15)
    design = np.column_stack([times**0, times, np.sin(3 * times)])
    values = design @ [1, 2, 1] + np.random.default_rng(0).laplace(0, 1, 15)
    parameters, formula = dict.fromkeys("abc", ("lin", -50, 50, 3)), "a + b * time + c * sin(3 * time)"

    result = bounds(make("x' = 0; x = 0", parameters, formula, times, values, noiseDistribution="laplace"))

    rows, sides = np.block([[design, -slack], [-design, -slack]]), np.r_[values, -values]
    cost, solve = np.r_[np.zeros(3), np.ones(15)], partial(optimize.linprog, bounds=(None, None))
    least = solve(cost, rows, sides).fun
    assert -result.llh == pytest.approx(least + 15 * np.log(2), abs=3e-3)
    for name, direction in zip("abc", np.eye(18), strict=False):
        within = np.vstack([rows, cost]), np.r_[sides, least + THRESHOLD / 2]
        assert_interval(
            result.table.loc[name], *(sign * solve(sign * direction, *within).fun for sign in (1, -1))
        )


def test_a_product_is_bounded_though_its_factors_are_open(make):
    values = np.exp(-0.4 * TIMES)
    parameters = {"p": WIDE, "q": ("log10", 0.1, 10, 1), "unseen": WIDE}
    model = "x' = -p * q * x; x = 1; z' = unseen; z = 0; p = 1; q = 1; unseen = 1"
    wanted = [("p * q", "c", 0), ("x", "c", 30), ("z", "c", 2), ("x", "c", 0)]

    result = bounds(make(model, parameters, "x", TIMES, values, noise=0.05), predictions=wanted)

    table, (slow, fast) = result.table, rate_interval(values, 0.05)
    assert (table.loc[["p", "q", "unseen"], ENDS] == [-np.inf, np.inf]).all(axis=None)
    assert table.loc["p", ["lower_reached", "upper_reached"]].tolist() == pytest.approx(
        [slow / 10, fast * 10], rel=1e-3
    )
    assert_interval(table.loc["p * q@c@0"], slow, fast)
    assert table.loc["x@c@30", ENDS].tolist() == pytest.approx(np.exp([-30 * fast, -30 * slow]), rel=5e-3)
    assert table.loc["z@c@2", ["upper", "upper_reached"]].tolist() == pytest.approx([np.inf, 2000])
    assert table.loc["x@c@0", ENDS].tolist() == [1, 1]
    assert "Open on both sides: p, q, unseen." in result.report().to_text()


@pytest.mark.parametrize(("scale", "bound"), [("log10", 1e3), ("log10", 1e5), ("log", 1e12), ("lin", 1e2)])
@pytest.mark.parametrize("rate", ["kon / koff", "kon / koff^2", "kon * koff"])
def test_no_end_is_closed_by_the_bound_of_another_parameter(make, scale, bound, rate):
    parameters = dict.fromkeys(["kon", "koff"], (scale, 1 / bound, bound, 1))
    model = f"x' = -({rate}) * x; x = 1; kon = 1; koff = 1"

    table = bounds(
        make(model, parameters, "x", TIMES, np.exp(-1.7 * TIMES), noise=0.01), predictions=[("koff", "c", 0)]
    ).table

    assert "data" not in table[["lower_stopped_by", "upper_stopped_by"]].to_numpy()
    assert (table[ENDS][:2] == [-np.inf, np.inf]).all(axis=None)


def test_a_bound_that_holds_back_the_best_fit_hides_no_open_end(make):
    parameters = {"kon": WIDE, "koff": WIDE, "start": ("log10", 0.1, 0.9, 0.5)}
    model = "x' = -kon / koff * x; x = start; kon = 1; koff = 1; start = 1"

    table = bounds(make(model, parameters, "x", TIMES, np.exp(-0.4 * TIMES), noise=0.01)).table

    assert (table.loc[["kon", "koff"], ENDS] == [-np.inf, np.inf]).all(axis=None)
    assert table.loc["start", "lower_stopped_by"] == "data"


def test_a_rate_too_fast_to_see_is_open_above_only(make):
    problem = make("x' = -k * x; x = 1; k = 1", {"k": WIDE}, "x", TIMES, np.zeros(6), noise=0.05)

    row = bounds(problem).table.loc["k"]

    slowest = optimize.brentq(lambda k: np.sum(np.exp(-2 * k * TIMES)) / 0.05**2 - THRESHOLD, 0.1, 10)
    assert row[ENDS].tolist() == pytest.approx([slowest, np.inf], rel=1e-3)


def test_a_rate_that_the_best_fit_switches_off_comes_back_where_it_helps(make):
    """The data fall a little, so the best rise is none. A low start is then made up for by a rise."""
    values, design = 1 - 0.01 * TIMES, np.column_stack([TIMES**0, TIMES])
    parameters = {"a": ("lin", -9, 9, 1), "k": ("log10", 1e-12, 10, 1e-12)}
    problem = make("x' = k; x = a; a = 0; k = 0", parameters, "x", TIMES, values, noise=0.1)

    row = bounds(problem, parameters=["a"], starts=0).table.loc["a"]

    room = THRESHOLD + np.sum((values - values.mean()) ** 2) / 0.01
    lowest = 1 - 0.1 * np.sqrt(room * np.linalg.inv(design.T @ design)[0, 0])
    assert_interval(row, lowest, values.mean() + 0.1 * np.sqrt(THRESHOLD / 6))


def test_a_bound_of_zero_closes_the_other_term_of_a_sum(make):
    values, parameters = np.exp(-0.4 * TIMES), {"p": ("lin", 0, 9, 1), "q": ("lin", 0, 9, 1)}
    problem = make("x' = -(p + q) * x; x = 1; p = 1; q = 1", parameters, "x", TIMES, values, noise=0.05)

    row = bounds(problem, parameters=["p"]).table.loc["p"]

    assert row[ENDS].tolist() == pytest.approx([-np.inf, rate_interval(values, 0.05)[1]], rel=1e-3)
    assert (row["lower_reached"], row["upper_note"]) == (0, "depends on the bounds of q")


def test_a_prediction_that_peaks_inside_the_interval_ends_at_its_peak(line):
    peak = float(line.estimates[1] + 0.05)

    row = bounds(line(), parameters=[], predictions=[(f"-(b - {peak})^2", "c", 0)]).table.iloc[0]

    assert (row["upper"], row["upper_stopped_by"]) == (pytest.approx(0, abs=1e-6), "model")


def test_a_conserved_total_has_no_width_though_its_parts_are_open(make):
    model = "x' = -p * q * x + r * z; z' = p * q * x - r * z; x = 0.3; z = 0.4; p = 1; q = 1; r = 1"
    problem = make(model, {"p": WIDE, "q": WIDE, "r": WIDE}, "x", [5, 6], [0.2, 0.2], noise=0.05)

    row = bounds(problem, parameters=[], predictions=[("x + z", "c", 3)]).table.iloc[0]

    assert row[ENDS].tolist() == pytest.approx([0.7, 0.7])


def test_an_interval_spans_separate_optima(make):
    problem = make("x' = k^2; x = 0; k = 1", {"k": ("lin", -5, 5, 1)}, "x", [1.0], [4.0], noise=0.1)

    furthest = np.sqrt(4 + 0.1 * np.sqrt(THRESHOLD))
    assert_interval(bounds(problem, starts=8).table.loc["k"], -furthest, furthest)


def test_a_better_optimum_on_a_profile_becomes_the_best_fit(make):
    """The start at the nominal value ends near 1, where the cost is a shallow dip."""
    formula = "sqrt((x^2 - 1)^2 + 0.3 * x + 1)"
    problem = make("x' = 0; x = k; k = 1", {"k": ("lin", -3, 3, 1)}, formula, [0.0], [0.0])

    result = bounds(problem, starts=0)

    chi2 = np.polynomial.Polynomial([2, 0.3, -2, 0, 1])
    best = chi2.deriv().roots().min()
    ends = [root.real for root in (chi2 - chi2(best) - THRESHOLD).roots() if not root.imag]
    assert result.table["best"]["k"] == pytest.approx(best, abs=2e-3)
    assert_interval(result.table.loc["k"], *ends)


def test_a_prediction_that_blows_up_is_open_and_narrows_no_other_interval(make):
    values, model = np.exp(-0.4 * TIMES), "x' = -k * x; x = 1; k = 1; z' = on * k * z^2; z = 1; on = 0"
    conditions = {"conditionId": ["c", "on"], "on": [0, 1]}
    problem = make(model, {"k": WIDE}, "x", TIMES, values, noise=0.05, conditions=conditions)

    table = bounds(problem, predictions=[("z", "on", 2.4)]).table

    slow, fast = rate_interval(values, 0.05)
    assert fast > 1 / 2.4 > 0.4
    assert_interval(table.loc["k"], slow, fast)
    assert table.loc["z@on@2.4", ENDS].tolist() == pytest.approx([1 / (1 - 2.4 * slow), np.inf], rel=2e-3)


@pytest.fixture
def dosed(make):
    """x rests at 1 / k under dose 1. Only dose 0 is measured, through a scale."""
    return make(
        "x' = dose - k * x; x = 0; k = 1; dose = 0",
        {"k": WIDE},
        "observableParameter1_y * x",
        TIMES,
        5 * np.exp(-0.4 * TIMES),
        noise=0.1,
        conditions={"conditionId": ["rest", "c", "high"], "dose": [1, 0, 3]},
        rows={"preequilibrationConditionId": "rest", "observableParameters": 2},
    )


def test_an_unmeasured_condition_takes_the_usual_preequilibration_and_scale(dosed):
    wanted = [("y", "high", [1, np.inf]), ("x", ":high", 1), ("x", "high:c", 0)]

    table = bounds(dosed, predictions=wanted).table

    k = table.loc["k", ["upper", "lower"]].to_numpy(dtype=float)
    expected = [2 * (3 - 2 * np.exp(-k)) / k, 6 / k, 3 * (1 - np.exp(-k)) / k, 3 / k]
    np.testing.assert_allclose(table[ENDS].iloc[1:], expected, rtol=2e-4)


def test_all_faults_in_the_request_are_reported_at_once(dosed):
    wanted = [("yy", "c", 1), ("y", "hihg", 1), ("y", "c", -1), ("y", "c", "soon"), ("x", "c", [1, 1])]

    with pytest.raises(sbmlkit.InputError) as caught:
        bounds(dosed, parameters=["kk"], predictions=wanted, level=95)

    for fault in ("mean 'k'", "level", "mean 'y'", "mean 'high'", "before its experiment", "'soon'", "twice"):
        assert fault in str(caught.value)


def test_an_interrupted_run_resumes_with_the_result_of_an_unbroken_one(line, tmp_path, monkeypatch):
    whole, search, ran = bounds(line()), EndSearch.run, []

    def stopping_once(self):
        ran.append(self.request)
        if len(ran) == 3:
            raise KeyboardInterrupt
        return search(self)

    monkeypatch.setattr(EndSearch, "run", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        bounds(line(), out=tmp_path)
    resumed = bounds(line(), seed=None, out=tmp_path)

    assert len(ran) == 5
    pd.testing.assert_frame_equal(resumed.table, whole.table, check_exact=True)
    pd.testing.assert_frame_equal(sbmlkit.open(tmp_path).table, whole.table)


def test_the_command_goes_on_from_a_fit(line, command, tmp_path):
    sbmlkit.fit(line(), starts=2, optimizer="lm", workers=1, out=tmp_path / "fit")
    options = ["--parameter", "b", "--predict", "y@c@0,9", "--workers", 2, "--out", tmp_path / "out"]

    status, printed = command("bounds", tmp_path / "fit", *options)

    table = pd.read_csv(tmp_path / "out" / "bounds.tsv", sep="\t")
    assert (status, "bound 2 of 2 predictions" in printed) == (0, True)
    assert list(table.columns[:4]) == ["id", "lower", "best", "upper"]
    assert table["best"].tolist() == pytest.approx(
        np.array([[0, 1], [1, 0], [1, 9]]) @ line.estimates, abs=1e-3
    )
