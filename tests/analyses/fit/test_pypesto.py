import copy
import pickle

import numpy as np
import pytest
from scipy import optimize, stats

import sbmlkit

PRIOR = {"objectivePriorType": "parameterScaleNormal", "objectivePriorParameters": "0;0.2"}


@pytest.fixture(scope="module")
def noisy_line(line):
    return sbmlkit.to_pypesto(line(noise="s", s=("log10", 1e-3, 1e3, 1, PRIOR)))


def posterior(line, x):
    likelihood = stats.norm(line.design @ x[:2], 10 ** x[2]).logpdf(line.values).sum()
    return -likelihood - stats.norm(0, 0.2).logpdf(x[2])


def test_the_objective_is_the_negative_log_posterior(line, noisy_line):
    x = np.array([0.5, 2.2, -0.1])

    value, gradient = noisy_line.objective(x, sensi_orders=(0, 1))

    assert (noisy_line.x_names, noisy_line.x_scales) == (["a", "b", "s"], ["lin", "lin", "log10"])
    assert value == pytest.approx(posterior(line, x))
    np.testing.assert_allclose(gradient, optimize.approx_fprime(x, lambda x: posterior(line, x)), rtol=1e-5)
    for twin in (copy.deepcopy(noisy_line), pickle.loads(pickle.dumps(noisy_line))):
        assert twin.objective(x) == pytest.approx(value)


def test_with_known_normal_noise_the_residuals_are_the_weighted_ones(line):
    residuals, jacobian = sbmlkit.to_pypesto(line()).objective([1, 2], (0, 1), mode="mode_res")

    np.testing.assert_allclose(residuals, (line.design @ [1, 2] - line.values) / 0.5, atol=1e-8)
    np.testing.assert_allclose(jacobian, line.design / 0.5, atol=1e-8)


def test_squared_residuals_follow_the_objective_under_laplace_noise(make):
    parameters = {"k": ("lin", 0, 9, 1), "n": ("log10", 0.01, 9, 1)}
    problem = make(
        "x' = k; x = 0; k = 1", parameters, "x", [1, 2], [1, 3], noise="n * x", noiseDistribution="laplace"
    )
    objective, points = sbmlkit.to_pypesto(problem).objective, np.array([[0.7, 0.1], [2.0, -0.5]])

    gaps = [np.sum(objective.get_res(x) ** 2) / 2 - objective(x) for x in points]

    assert gaps[0] == pytest.approx(gaps[1])
    x = points[0]
    np.testing.assert_allclose(objective.get_res(x) @ objective.get_sres(x), objective.get_grad(x))


@pytest.mark.parametrize("method", ["L-BFGS-B", "ls_trf"])
def test_pypestos_optimisers_find_the_posterior_mode(line, noisy_line, method):
    import pypesto.optimize

    optimizer = pypesto.optimize.ScipyOptimizer(method, tol=1e-13)

    found = optimizer.minimize(noisy_line, np.zeros(3), "0")

    expected = optimize.minimize(lambda x: posterior(line, x), [1, 2, 0])
    np.testing.assert_allclose(found.x, expected.x, atol=1e-3)


def test_starts_are_drawn_for_the_free_parameters_from_their_priors(noisy_line):
    problem = copy.deepcopy(noisy_line)
    problem.fix_parameters([0], [1.0])

    starts = problem.startpoint_method(200, problem)

    assert starts.shape == (200, 2)
    assert np.ptp(starts[:, 0]) > 50 and np.abs(starts[:, 1]).max() < 1.5


def test_a_failed_integration_is_infinite_and_says_why(make, caplog):
    problem = sbmlkit.to_pypesto(make("x' = k * x^2; x = 1; k = 1", {"k": ("lin", 0, 9, 1)}, "x", [2], [1]))

    assert problem.objective([1.0]) == np.inf
    assert "cannot be simulated" in problem.objective.failure
    assert problem.objective.failure in caplog.text
