"""`design` against linear regression and quadrature."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sbmlkit
from sbmlkit.analyses.design.method import information

design = partial(sbmlkit.design, seed=1, workers=1)
CANDIDATES = pd.DataFrame({"observable": "y", "time": [0, 3.5, 7, 20, 20.1], "sd": [0.1, 0.5, 0.2, 0.5, 0.6]})


def exact(covariance, target, rows):
    """The share of the variance of target . (a, b) that these measurements of a + b t remove."""
    readings = np.column_stack([np.ones(len(rows)), rows["time"]])
    shared = readings @ covariance @ target
    total = readings @ covariance @ readings.T + np.diag(rows["sd"] ** 2)
    return shared @ np.linalg.solve(total, shared) / (target @ covariance @ target)


@pytest.fixture(scope="module")
def posterior(line):
    draws = np.random.default_rng(0).multivariate_normal(line.estimates, 0.25 * line.inverse, 3000)
    return sbmlkit.Ensemble.constant(line(), draws)


@pytest.mark.parametrize("single", [False, True])
def test_a_linear_gaussian_problem_has_its_closed_form(line, posterior, single):
    source = line().with_nominal(dict(zip("ab", line.estimates, strict=True))) if single else posterior
    targets, within = {"b": [0, 1], "x@c@2": [1, 2]}, 1e-3 if single else 0.03

    result = design(source, list(targets), candidates=CANDIDATES)

    for name, target in targets.items():
        expected = partial(exact, 0.25 * line.inverse, np.array(target))
        ranking, plan = (table[table["target"] == name] for table in (result.ranking, result.plan))
        alone = [expected(ranking.iloc[[k]]) for k in range(len(ranking))]
        together = [expected(plan.iloc[: k + 1]) for k in range(len(plan))]
        np.testing.assert_allclose(ranking["variance_reduction"], alone, atol=within)
        np.testing.assert_allclose(plan["variance_reduction"], together, atol=within)
        assert ranking["rank"].tolist() == [1, 2, 3, 4, 5]


def test_the_plan_does_not_repeat_itself(posterior):
    candidates = pd.DataFrame({"observable": "y", "time": [0, 0.01, 0.02, 7], "sd": 0.01})

    result = design(posterior, "x@2", candidates=candidates)

    assert result.ranking["time"].iloc[-1] == 7
    assert (len(result.plan), result.plan["time"].iloc[1]) == (2, 7)


@pytest.mark.parametrize("count", [60, 1000])
def test_nothing_helps_a_target_that_no_measurement_sees(line, count):
    problem = line(hidden=("log10", 1e-3, 1e3, 1))
    draws = np.exp(np.random.default_rng(count).normal(0, 1, (count, 3)))

    result = design(sbmlkit.Ensemble.constant(problem, draws), ["hidden", "2"])

    assert result.plan.empty and result.summary["helps"] == {"hidden": False, "2": False}
    first, second = result.report().conclusions
    assert "Nothing on the list helps" in first and "no uncertainty" in second


def test_a_skewed_measurement_counts_for_what_it_tells():
    target = np.random.default_rng(0).normal(size=4000)
    grid = np.linspace(-5, 5, 1001)
    outcomes = np.exp(1.5 * target[:500]) + 0.5 * np.random.default_rng(1).normal(size=500)
    weights = np.exp(-(grid**2) / 2 - (outcomes[:, None] - np.exp(1.5 * grid)) ** 2 / 0.5)
    weights /= weights.sum(axis=1, keepdims=True)
    expected = 1 - np.mean(weights @ grid**2 - (weights @ grid) ** 2)

    features = information.features(np.exp(1.5 * target)[None], np.array([0.5]))
    found, _ = information.beyond_chance(information.gains(features, information.with_decoys(target)))

    assert found[0] == pytest.approx(expected, abs=0.06)
    assert np.corrcoef(target, np.exp(1.5 * target))[0, 1] ** 2 < expected - 0.3  # a straight line misses it


@given(st.integers(0, 2**32), st.floats(0.01, 10))
def test_choices_add_up_to_the_joint_regression(seed, sd):
    deviations = np.random.default_rng(seed).normal(size=(9, 4))
    features = information.linear_features(deviations[1:], np.full(8, sd))

    choices = information.choose(features, information.linear_target(deviations[0]), 5)

    taken = deviations[1:][[choice.candidate for choice in choices]]
    shared = taken @ deviations[0]
    joint = shared @ np.linalg.solve(taken @ taken.T + sd**2 * np.eye(len(taken)), shared)
    assert sum(choice.gain for choice in choices) == pytest.approx(
        joint / (deviations[0] ** 2).sum(), abs=1e-7
    )


def test_by_default_every_output_state_and_flux_is_tried(make, written, command, tmp_path):
    parameters = {"k": ("log10", 0.1, 10, 2), "d": ("log10", 0.1, 10, 0.5)}
    model = "inflow: -> x; k\noutflow: x -> ; d * x\nk = 1; d = 1; x = k / d"
    problem = make(model, parameters, "2 * x", [1, 2], [8, 8], noise=0.3)

    status, printed = command("design", written(problem), "--target", "k", "--out", tmp_path / "out")

    ranking = pd.read_csv(tmp_path / "out/design.tsv", sep="\t")
    assert status == 0 and "inflow" in printed
    assert ranking.columns[:6].tolist() == [
        "rank",
        "observable",
        "condition",
        "time",
        "sd",
        "variance_reduction",
    ]
    best = ranking.groupby("observable")[["sd", "variance_reduction"]].max()
    assert best["sd"].to_dict() == pytest.approx({"y": 0.3, "x": 0.4, "inflow": 0.2, "outflow": 0.2})
    assert best["variance_reduction"]["y"] < 0.01 < 0.9 < best["variance_reduction"]["inflow"]


@pytest.mark.parametrize(
    ("target", "row", "fault"),
    [
        ("q", {}, "'q' is not defined"),
        ("x@ko@1", {}, "no condition 'ko'"),
        ("x@c@-1", {}, "before the start"),
        ("b", {"observable": "yy"}, "line 2: there is no quantity 'yy'"),
        ("b", {"sd": 0}, "sd must be positive"),
        ("b", {"time": -2}, "before the start"),
    ],
)
def test_bad_input_is_named(posterior, target, row, fault):
    with pytest.raises(sbmlkit.InputError, match=fault):
        design(posterior, target, candidates=CANDIDATES.head(1).assign(**row))


def test_nothing_is_advised_below_the_detection_limit(make):
    times, values = [1, 2, 4, 8, 16], [6.7, 4.5, 2.0, "<0.5", "<0.5"]
    parameters = {"k": ("log10", 0.01, 10, 0.4)}
    problem = make(
        "x' = -k * x; x = 10; k = 1",
        parameters,
        "x",
        times,
        values,
        noise=0.1,
        observableTransformation="log",
    )

    plan = design(problem, "k").plan

    assert 0 < plan["time"].max() < np.log(10 / 0.5) / 0.4


def test_a_second_optimum_of_a_fit_counts_as_uncertainty(make):
    """Only the square of k has been seen, so k is 2 or -2, and z would tell which."""
    problem = make(
        "x' = k^2; x = 0; z' = k; z = 0; k = 1", {"k": ("lin", -5, 5, 1)}, "x", [1], [4], noise=0.1
    )
    candidates = pd.DataFrame({"observable": ["x", "z"], "time": 1, "sd": [0.001, 0.5]})

    result = design(
        sbmlkit.fit(problem, starts=20, optimizer="lm", seed=1, workers=1), "k", candidates=candidates
    )

    assert result.targets["sd"].item() == pytest.approx(2, rel=0.01)
    assert result.ranking["observable"].tolist() == ["z", "x"]
    assert result.ranking["variance_reduction"].tolist() == pytest.approx([1, 0], abs=0.05)
    assert "2 separate optima" in result.report().to_text()
