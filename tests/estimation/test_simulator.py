import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sbmlkit
from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.simulator import Simulator, Steps
from sbmlkit.estimation.sparse.jacobian import Jacobian, Pattern

TIMES = np.arange(1.0, 5)
RATE = {"k": ("log10", 1e-3, 10, 1)}


@pytest.mark.parametrize("engine", ["compiled", "roadrunner"])
def test_each_parameter_set_fails_on_its_own(make, engine):
    problem = make("x' = k * x^2; x = 1; k = 1", RATE, "x", TIMES, TIMES)
    k = np.array([[0.1], [5.0], [0.2]])

    found = Simulator(problem, engine).predict_many(k, [0])

    exact = 1 / (1 - k[[0, 2]] * TIMES)
    assert [bool(reason) for reason in found.failures] == [False, True, False]
    assert np.isnan(found.simulation[1]).all()
    np.testing.assert_allclose(found.simulation[[0, 2]], exact, rtol=1e-6)
    np.testing.assert_allclose(found.simulation_sensitivities[[0, 2], :, 0], TIMES * exact**2, rtol=1e-4)


def test_steps_act_after_the_preequilibration_and_up_to_the_last_steady_state(make):
    times = np.array([0, 1, 2, 3, np.inf])
    problem = make(
        "x' = k - x; x = 0; k = 1", RATE, "x + 100 * k", times, 1.0, rows={"preequilibrationConditionId": "c"}
    )
    steps = Steps(["k"], np.array([-1, 1.5, 2, 9]), np.array([[2, np.nan, 3, 4], [1, 1, 1, 1.0]])[:, :, None])

    found = Simulator(problem).predict_many(np.ones((2, 1)), steps=steps).simulation

    at_two = 2 - np.exp(-2)
    expected = [201, 202 - np.exp(-1), 300 + at_two, 303 + (at_two - 3) * np.exp(-1), 404]
    np.testing.assert_allclose(found, [expected, [101] * 5], rtol=1e-7)


def test_steps_act_in_each_experiment_and_carry_tangents(make):
    rows, conditions = {"simulationConditionId": list("aabb")}, {"conditionId": ["a", "b"]}
    problem = make("x' = k; x = 0; k = 1", RATE, "x", [1, 3, 1, 3], 1.0, rows=rows, conditions=conditions)
    values = np.full((1, 1, 1), 5.0)
    steps = Steps(["k"], np.array([2.0]), values, np.ones((*values.shape, 1)))

    course = Simulator(problem).read_many(np.ones((1, 1)), np.zeros((1, 1, 1)), steps)

    np.testing.assert_allclose(course.values[0, :, 0], [1, 7, 1, 7], rtol=1e-8)
    np.testing.assert_allclose(course.tangents[0, :, 0, 0], [0, 1, 0, 1], atol=1e-8)


def test_parameters_of_single_conditions_share_a_direction():
    names = [f"c{k}" for k in range(6)]
    rates, scales, times = np.linspace(0.1, 0.6, 6), np.linspace(1, 2, 6), np.tile([1.0, 2.0], 6)
    ids = ["x0", *(f"{kind}_{name}" for kind in "ks" for name in names)]
    problem = sbmlkit.make_problem(
        "model m\nx' = -k * x; x = x0; k = 1; x0 = 1\nend",
        parameters=pd.DataFrame({"parameterId": ids, "nominalValue": [3, *rates, *scales]}).assign(
            parameterScale="lin", lowerBound=0, upperBound=9, estimate=1
        ),
        observables=pd.DataFrame(
            [{"observableId": "y", "observableFormula": "observableParameter1_y * x", "noiseFormula": 1}]
        ),
        conditions=pd.DataFrame({"conditionId": names, "k": ids[1:7]}),
        measurements=pd.DataFrame(
            {"simulationConditionId": np.repeat(names, 2), "observableParameters": np.repeat(ids[7:], 2)}
        ).assign(observableId="y", time=times, measurement=1.0),
    )
    objective = Objective(problem)

    found = objective(objective.nominal)

    own, exact = np.eye(6).repeat(2, axis=0), 3 * np.repeat(scales, 2) * np.exp(-np.repeat(rates, 2) * times)
    jacobian = exact[:, None] * np.column_stack([np.full(12, 1 / 3), -times[:, None] * own, own / scales])
    assert found.prediction.simulation_jacobian.pattern.width == 3
    np.testing.assert_allclose(found.prediction.simulation_sensitivities, jacobian, rtol=1e-6)
    np.testing.assert_allclose(found.gradient, (exact - 1) @ jacobian, rtol=1e-6)
    np.testing.assert_allclose(found.hessian, jacobian.T @ jacobian, rtol=1e-6)


@given(st.integers(0, 10**6))
def test_a_compressed_jacobian_multiplies_as_the_dense_one(seed):
    random = np.random.default_rng(seed)
    incidence, kind_of_row = random.random((4, 7)) < 0.4, random.integers(4, size=9)
    pattern, dense = Pattern(incidence, kind_of_row), random.normal(size=(2, 9, 7)) * incidence[kind_of_row]
    factors, weights = random.uniform(1, 2, (2, 7)), random.normal(size=(2, 9))

    jacobian = Jacobian(dense @ np.eye(pattern.width)[pattern.slots], factors, pattern)

    weighted = dense * factors[:, None] * weights[:, :, None]
    np.testing.assert_allclose(jacobian.dense, dense * factors[:, None])
    np.testing.assert_allclose(jacobian.weighted_sum(weights), weighted.sum(axis=1), atol=1e-12)
    np.testing.assert_allclose(jacobian.gram(weights), weighted.mT @ weighted, atol=1e-12)


def test_a_point_has_the_same_objective_in_any_batch(line):
    objective = Objective(line(noise="s", s=("log10", 1e-3, 1e3, 1)))
    x = np.random.default_rng(0).normal(size=(5, 3))

    for together, alone in zip(objective.many(x).terms, objective(x[3]).terms, strict=True):
        np.testing.assert_array_equal(together[3], alone)
