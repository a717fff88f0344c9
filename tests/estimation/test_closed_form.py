import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sbmlkit
from sbmlkit.estimation.fitting import closed_form
from sbmlkit.estimation.fitting.closed_form import Reduced
from sbmlkit.estimation.objective import Objective

DECAY = "x' = -k * x; x = 1; k = 1"
TIMES = np.arange(8.0)
VALUES = 3 * np.exp(-0.4 * TIMES) + 0.5 + np.random.default_rng(1).normal(0, 0.05, 8)
CURVE = np.exp(-0.3 * TIMES)


@pytest.fixture(scope="module")
def reduced(make):
    def reduce(formula, noise="n", changes=None, model=DECAY, **options):
        parameters = dict.fromkeys(("k", "s", "b", "n"), ("log10", 0.001, 1000.0, 1)) | (changes or {})
        return Reduced(Objective(make(model, parameters, formula, TIMES, VALUES, noise=noise, **options)))

    return reduce


def solved(reduced):
    """All parameters, with those that are searched for at 0.3."""
    x, _ = reduced.solve(np.full(len(reduced.outer), np.log10(0.3)))
    return dict(zip(reduced.objective.space.ids, reduced.objective.space.to_linear(x), strict=True))


def test_scale_offset_and_noise_are_those_of_a_regression(reduced):
    (scale, offset), (squares,), *_ = np.polyfit(CURVE, VALUES, 1, full=True)

    assert solved(reduced("s * x + b")) == pytest.approx(
        {"k": 0.3, "s": scale, "b": offset, "n": np.sqrt(squares / 8)}
    )


def test_an_offset_at_its_bound_leaves_the_scale_to_fit_the_rest(reduced):
    found = solved(reduced("s * x + b", changes={"b": ("lin", 1, 2, 1)}))

    assert (found["b"], found["s"]) == pytest.approx((1, CURVE @ (VALUES - 1) / (CURVE @ CURVE)))


def test_on_log_scale_the_scale_is_a_geometric_mean(reduced):
    found = solved(reduced("s * x", observableTransformation="log10"))

    ratios = np.log10(VALUES / CURVE)
    assert (found["s"], found["n"]) == pytest.approx((10 ** ratios.mean(), ratios.std()))


def test_laplace_noise_is_the_mean_absolute_residual(reduced):
    found = solved(reduced("x", noise="2 * n", noiseDistribution="laplace"))

    assert found["n"] == pytest.approx(np.abs(VALUES - CURVE).mean() / 2)


def test_each_override_gets_its_own_scale(reduced):
    found = solved(
        reduced("observableParameter1_y * x", rows={"observableParameters": ["s", "b"] * 4}, noise=1)
    )

    expected = [CURVE[k::2] @ VALUES[k::2] / (CURVE[k::2] @ CURVE[k::2]) for k in (0, 1)]
    assert [found["s"], found["b"]] == pytest.approx(expected)


PRIOR = {"objectivePriorType": "normal", "objectivePriorParameters": "1;1"}


@pytest.mark.parametrize(
    ("formula", "options", "inner"),
    [
        ("s * (x + b)", {}, "sn"),
        ("s^2 * x + 2 * b", {}, "n"),
        ("x / s - b", {}, "n"),
        ("s * x + 1", {}, "n"),
        ("s * x + b + piecewise(1, b > 1, 0)", {}, "n"),
        ("s * x", {"noise": "n * y"}, "n"),
        ("s * x", {"noise": "n + b * x"}, "s"),
        ("s * x + b", {"observableTransformation": "log"}, "n"),
        ("s * x + b", {"noiseDistribution": "laplace"}, "n"),
        ("s * x", {"changes": {"s": ("log10", 1e-3, 1e3, 1, PRIOR)}}, "n"),
        ("s * x", {"model": "x' = -k * x; x = s; k = 1; s = 1"}, "n"),
        ("s * x", {"conditions": {"conditionId": ["c"], "x": ["s"]}}, "n"),
        ("s * x", {"noise": "noiseParameter1_y", "rows": {"noiseParameters": ["n", "b"] * 4}}, "s"),
    ],
)
def test_only_parameters_with_one_plain_role_are_solved_for(reduced, formula, options, inner):
    found = reduced(formula, **options)

    assert "".join(found.objective.space.ids[column] for column in found.inner) == inner
    x, evaluation = found.solve(np.full(len(found.outer), -0.5))
    assert evaluation.value == pytest.approx(found.objective(x).value)
    np.testing.assert_allclose(found.objective(x).gradient[found.inner], 0, atol=1e-6)


@pytest.fixture(scope="module")
def with_relative_noise(reduced):
    return reduced("s * x + b", noise="n * (0.2 + x)", changes={"b": ("lin", 0, 0.7, 0)})


@given(st.floats(-2, 0.5))
def test_the_reduced_gradient_is_that_of_the_reduced_value(with_relative_noise, x):
    above, below = (with_relative_noise(np.array([x + step]))[0] for step in (1e-5, -1e-5))

    gradient = with_relative_noise(np.array([x]))[1]

    assert gradient[0] == pytest.approx((above - below) / 2e-5, rel=1e-3, abs=1e-3)


def test_only_regressions_are_limited_in_number(reduced, monkeypatch):
    monkeypatch.setattr(closed_form, "_MOST_REGRESSED", 1)

    assert not len(reduced("s * x + b").inner)
    assert len(reduced("s * x", observableTransformation="log").inner) == 2


def test_a_problem_with_nothing_else_to_search_for_is_solved(make):
    problem = make(DECAY, {"s": ("lin", -9, 9, 0)}, "s * x", TIMES, -2 * np.exp(-TIMES))

    assert sbmlkit.fit(problem, starts=1, workers=1).parameters["s"] == pytest.approx(-2)
