import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import sbmlkit
from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.residuals import PosteriorResiduals

DECAY = "x' = -k * x; x = 5; k = 1"
TIMES = np.arange(1.0, 7)
PARAMETERS = {"k": ("log10", 1e-3, 10, 0.5), "s": ("log10", 1e-2, 10, 0.3)}
PYPESTO = {
    "measurementType": ["right-censored", "", "interval-censored", "", "left-censored", "left-censored"],
    "censoringBounds": ["2.8", "", "1;1.5", "", "0.4", "0.4"],
}
VALUES = [99, 1.9, 99, 0.6, 99, ""]  # censored rows hold placeholders
LOWER, UPPER = np.array([2.8, 1, -np.inf, -np.inf]), np.array([np.inf, 1.5, 0.4, 0.4])


def exact(x, family=stats.norm, logarithmic=False):
    (k, s), scale = 10.0**x, (lambda v: np.log(np.maximum(v, 1e-300))) if logarithmic else np.asarray
    curve = scale(5 * np.exp(-k * TIMES))
    limited = family(curve[[0, 2, 4, 5]], s)
    low, high = scale(LOWER), scale(UPPER)
    mass = np.maximum(limited.cdf(high) - limited.cdf(low), limited.sf(low) - limited.sf(high))
    known = family(curve[[1, 3]], s).logpdf(scale([1.9, 0.6])).sum() - logarithmic * np.log(1.9 * 0.6)
    return -np.log(mass).sum() - known


@pytest.fixture(scope="module", params=[(d, t) for d in ("normal", "laplace") for t in ("lin", "log")])
def case(request, make):
    distribution, transformation = request.param
    options = {"noiseDistribution": distribution, "observableTransformation": transformation}
    problem = make(DECAY, PARAMETERS, "x", TIMES, VALUES, noise="s", rows=PYPESTO, **options)
    family = stats.norm if distribution == "normal" else stats.laplace
    return Objective(problem), lambda x: exact(x, family, transformation == "log")


@given(st.floats(-0.6, -0.1), st.floats(-0.4, 0.3))
def test_the_likelihood_is_the_probability_of_each_interval(case, k, s):
    (objective, expected), x = case, np.array([k, s])

    found = objective(x)

    gradient = [(expected(x + step) - expected(x - step)) / 2e-7 for step in 1e-7 * np.eye(2)]
    assert found.value == pytest.approx(expected(x), abs=1e-6)
    np.testing.assert_allclose(found.gradient, gradient, rtol=1e-4, atol=1e-4)


def test_both_kinds_of_residual_give_the_posterior(case):
    (objective, expected), points = case, np.array([[-0.4, -0.2], [-0.2, 0.1]])
    residuals, found = PosteriorResiduals(objective), [objective(x) for x in points]

    local, whole = residuals.local(found[0]), [residuals.exact(each) for each in found]

    for squares in (local, whole[0]):
        np.testing.assert_allclose(squares.value @ squares.slopes, found[0].gradient)
    np.testing.assert_allclose(local.slopes.T @ local.slopes, found[0].hessian)
    change = (whole[1].value @ whole[1].value - whole[0].value @ whole[0].value) / 2
    assert change == pytest.approx(expected(points[1]) - expected(points[0]), abs=1e-6)


def test_a_fit_finds_the_censored_maximum_likelihood(make):
    problem = make(DECAY, PARAMETERS, "x", TIMES, VALUES, noise="s", rows=PYPESTO)

    result = sbmlkit.fit(problem, seed=0, workers=1)

    best = optimize.minimize(exact, [-0.3, -0.7], method="Nelder-Mead", options={"xatol": 1e-7})
    np.testing.assert_allclose(result.parameters[["k", "s"]], 10**best.x, rtol=2e-3)
    assert result.llh == pytest.approx(-best.fun, abs=1e-5)


@pytest.mark.parametrize("text", ["<0.4", "< 0.4", "<=0.4", "≤0.4", "<0,4", "<4e-1"])
def test_a_limit_in_the_cell_is_a_censored_value(make, text):
    problem = make(DECAY, PARAMETERS, "x", [5, 1], [text, ">3"], noise=0.3)

    curve = stats.norm(5 * np.exp(-0.5 * np.array([5, 1])), 0.3)
    assert sbmlkit.simulate(problem).llh == pytest.approx(curve.logcdf(0.4)[0] + curve.logsf(3)[1])


def test_a_limit_without_a_number_is_refused(make):
    with pytest.raises(sbmlkit.InputError, match="'<LOD' does not say what the limit is"):
        make(DECAY, PARAMETERS, "x", [1, 2], [3, "<LOD"])


def test_a_model_far_outside_an_interval_keeps_its_gradient(make):
    objective = Objective(
        make("x' = 0; x = k; k = 1", {"k": ("lin", 0, 1e9, 1)}, "x", [1], ["<1"], noise=1e-3)
    )

    found = objective(np.array([1e6]))

    assert (found.gradient[0], found.hessian[0, 0]) == pytest.approx(((1e6 - 1) / 1e-6, 1e6))


def test_on_log_scale_nothing_at_all_is_below_the_limit(make):
    options = {"observableTransformation": "log", "noise": "s"}
    objective = Objective(make("x' = k; x = 0; k = 1", PARAMETERS, "x", [0], ["<0.1"], **options))

    found = objective(objective.nominal)

    assert (found.value, *found.gradient) == (0, 0, 0)


@pytest.mark.parametrize(
    ("kind", "bounds", "message"),
    [
        ("ordinal", "", "ordinal measurements are not modelled"),
        ("semiquantitative", "", "semiquantitative measurements are not modelled"),
        ("lft-censored", "1", "Did you mean 'left-censored'"),
        ("left-censored", "", "needs censoringBounds"),
        ("", "1", "need a measurementType"),
        ("interval-censored", "1", "two numbers"),
        ("interval-censored", "2;1", "the lower one first"),
        ("right-censored", "high", "is not a number"),
    ],
)
def test_what_is_not_modelled_is_refused_by_name(make, kind, bounds, message):
    with pytest.raises(sbmlkit.InputError, match=f"line .*{message}"):
        make(DECAY, PARAMETERS, "x", [1], [1], rows={"measurementType": kind, "censoringBounds": bounds})
