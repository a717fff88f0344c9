import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

from sbmlkit.estimation.solver import least_squares_terms, minimize_batch


def rosenbrock(x, members):
    residuals = np.stack([10 * (x[:, 1] - x[:, 0] ** 2), 1 - x[:, 0]], axis=1)
    jacobian = np.zeros((len(x), 2, 2))
    jacobian[:, 0, 0], jacobian[:, 0, 1], jacobian[:, 1, 0] = -20 * x[:, 0], 10, -1
    return least_squares_terms(residuals, jacobian)


def test_finds_the_minimum_of_a_curved_valley():
    starts = np.random.default_rng(0).uniform(-3, 3, (50, 2))

    solution = minimize_batch(rosenbrock, starts, -5, 5, tolerance=1e-14)

    assert solution.converged.all()
    np.testing.assert_allclose(solution.x, 1, atol=1e-5)


def test_a_member_does_not_depend_on_its_batch():
    starts = np.random.default_rng(1).uniform(-3, 3, (20, 2))

    together, alone = (minimize_batch(rosenbrock, batch, -5, 5) for batch in (starts, starts[7:8]))

    np.testing.assert_array_equal(together.x[7], alone.x[0])


@given(st.integers(0, 10_000))
def test_bounded_linear_problems_agree_with_scipy(seed):
    random = np.random.default_rng(seed)
    matrix, target = random.normal(size=(9, 5)), 3 * random.normal(size=9)

    solution = minimize_batch(
        lambda x, members: least_squares_terms(x @ matrix.T - target, matrix[None]),
        np.zeros((1, 5)),
        -0.5,
        0.5,
        tolerance=1e-13,
    )

    expected = lsq_linear(matrix, target, bounds=(-0.5, 0.5), method="bvls")
    np.testing.assert_allclose(solution.x[0], expected.x, atol=1e-5)


def test_a_start_that_cannot_be_evaluated_has_infinite_cost_and_the_rest_go_on():
    solution = minimize_batch(rosenbrock, np.array([[np.nan, 0.0], [0.0, 0.0]]), -5, 5)

    assert solution.cost[0] == np.inf
    assert list(solution.converged) == [False, True]


@pytest.mark.parametrize("wrong", range(3))
@pytest.mark.parametrize("from_call", [1, 2])
def test_arrays_of_the_wrong_size_are_refused(wrong, from_call):
    calls = []

    def evaluate(x, _):
        calls.append(x)
        terms = list(least_squares_terms(x, np.tile(np.eye(2), (len(x), 1, 1))))
        terms[wrong] = terms[wrong][..., :1] if len(calls) >= from_call else terms[wrong]
        return terms

    with pytest.raises(ValueError, match="must have the shape"):
        minimize_batch(evaluate, np.ones((3, 2)), -2.0, 2.0)
    with pytest.raises(ValueError, match="must have the shape"):
        least_squares_terms(np.ones((3, 1)), np.ones((3, 2, 2)))
