"""Adjoint gradients, against closed forms and against forward sensitivities."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sbmlkit
from sbmlkit import RunError
from sbmlkit.engines.adjoint.graph import Graph
from sbmlkit.engines.program import Program
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.adjoint import Adjoint
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.formula import parse_formula

PARAMETERS = {"a": ("lin", 0, 9, 0.7), "b": ("lin", 0, 9, 1.3), "c": ("lin", 0, 9, 2.2)}
TIMES = [0, 0.5, 2, 3, 3, 7.5]
MODELS = {
    "stiff": "x' = -a * x + 1e4 * (z - x); z' = b * sin(time) - 1e4 * (z - x); x = c; z = c * b",
    "at rest": "x' = a - b * x + (c - 2.2) * z; z' = 0; x = 0.7 / 1.3; z = 1",
    "switch in time": "x' = piecewise(b, time > c, 0) - a * x; x = 1",
    "switch of a state": "x' = piecewise(-b * x, x < c, -a * x * x); x = 5",
    "doses": "x' = -a * x; x = 1; at time >= 2: x = x + b; at time > 3: x = x * c",
    "moving dose": "x' = -a * x * z; x = 1; z = 1; at time >= c: x = x + b * time, z = x",
    "resets": "x' = a * x; x = 1; at x > c: x = x / b",
    "periodic": "x' = b * (floor(time / c) + 1) - a * x; x = 1",
}
IRREVERSIBLE = {
    "delay": "x' = -a * x; x = 1; at c after time > 0.1: x = x + b",
    "sliding": "x' = piecewise(-b, x > a, 0.5); x = c",
    "resizing": "compartment v = 1; species x in v; x -> ; a * x; x = c; at time > 1: v = b",
}


def both_ways(problem, engine="auto"):
    objective = Objective(problem, engine)
    adjoint = Adjoint(problem, objective.simulator.stepper)
    value, gradient = adjoint(problem.nominal, Accuracy())
    forward = objective(objective.nominal)
    expected = forward.score.gradient / objective.space.derivatives(problem.nominal[objective.estimated])
    assert value == pytest.approx(-forward.score.llh, rel=1e-6)
    np.testing.assert_allclose(gradient, expected, rtol=1e-5, atol=1e-6 * abs(expected).max())
    return adjoint


def test_the_gradient_of_a_decay_is_its_closed_form(make):
    problem = make("x' = -a * x; x = b; a = 1; b = 1", PARAMETERS, "x", [2], [0], noise="c")
    adjoint = Adjoint(problem, Objective(problem).simulator.stepper)

    value, gradient = adjoint(problem.nominal, Accuracy())

    square = (1.3 * np.exp(-1.4) / 2.2) ** 2
    assert value == pytest.approx(square / 2 + np.log(2.2 * np.sqrt(2 * np.pi)))
    np.testing.assert_allclose(gradient, [-2 * square, square / 1.3, (1 - square) / 2.2], rtol=1e-7)
    assert adjoint.forward_gradients == 0


@pytest.mark.parametrize("name", [*MODELS, *IRREVERSIBLE])
def test_switches_and_events_are_reversed_or_else_left_to_forward_sensitivities(make, name):
    model = f"{(MODELS | IRREVERSIBLE)[name]}; a = 1; b = 1; c = 1"

    adjoint = both_ways(make(model, PARAMETERS, "x * b", TIMES, np.arange(6.0)))

    assert adjoint.forward_gradients == (name in IRREVERSIBLE)


@pytest.mark.parametrize("name", ["stiff", "doses"])
def test_every_other_step_serves_only_where_it_is_accurate(make, monkeypatch, name):
    monkeypatch.setattr("sbmlkit.estimation.adjoint._MANY_STEPS", 1)

    adjoint = both_ways(make(f"{MODELS[name]}; a = 1; b = 1; c = 1", PARAMETERS, "x", TIMES, np.arange(6.0)))

    assert adjoint.forward_gradients == 0


def test_conditions_rest_inputs_and_steady_states_are_reversed(make):
    rows = {
        "simulationConditionId": ["c", "c", "d", "d", "d"],
        "preequilibrationConditionId": "rest",
        "observableParameters": ["c", 2, "c", "c", 1],
    }
    conditions = {"conditionId": ["rest", "c", "d"], "s": [1, "b", 3], "z": [None, "c", None]}
    problem = make(
        "x' = s * u + z - a * x * x; z' = x - 2 * z; x = 1; z = 1; s = 1; a = 1; u = 1",
        PARAMETERS, "observableParameter1_y * x", [0, 1, 0.5, 4, np.inf], [1, 2, "<3", 4, 5],
        conditions=conditions, rows=rows,
    )  # fmt: skip
    inputs = pd.DataFrame({"input": "u", "time": [0.2, 0.5, 2], "value": [1, 4, 2], "interpolation": "lines"})

    assert both_ways(problem.with_inputs(inputs)).forward_gradients == 0


def test_roadrunner_gives_the_gradient_without_adjoints(make):
    problem = make(f"{MODELS['stiff']}; a = 1; b = 1; c = 1", PARAMETERS, "x", TIMES, np.arange(6.0))

    assert both_ways(problem, "roadrunner").forward_gradients == 1


@pytest.mark.parametrize("case", ["v1.0.0/0018", "v2.0.0/0022", "v2.0.0/0023", "v2.0.0/0029"])
def test_the_test_suites_periods_have_their_gradients(reference, case):
    both_ways(sbmlkit.load(reference / "petab-cases" / "test-suite" / case / f"_{case[-4:]}.yaml"))


def test_a_run_that_fails_names_its_experiment(make):
    problem = make("x' = a * x^2; x = 1; a = 1", {"a": PARAMETERS["a"]}, "x", [9], [0])

    with pytest.raises(RunError, match="Experiment 'c' cannot be simulated"):
        Adjoint(problem, Objective(problem).simulator.stepper)(problem.nominal, Accuracy())


FORMULAS = st.recursive(
    st.sampled_from(["a", "b", "time", "2"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            ["({}+{})", "({}*{})", "({}/(1+{}^2))", "sin({}-{})", "piecewise({},a>b,{})", "max({},{})"]
        ),
        inner,
        inner,
    ),
    max_leaves=8,
)


@settings(max_examples=25)
@given(st.lists(FORMULAS, min_size=1, max_size=3))
def test_a_graph_pushes_and_pulls_as_the_matrix_of_derivatives_does(texts):
    formulas, point = [parse_formula(f"a * b + {text}") for text in texts], np.array([0.3, 1.7])
    graph, weights = Graph(formulas, "ab"), np.arange(1.0, 1 + len(texts))
    (values,), (matrix,) = Program(formulas, "ab").push(point[None], np.eye(2)[None], 0.9)

    np.testing.assert_allclose(graph.push(point, np.eye(2), 0.9)[0], values)
    np.testing.assert_allclose(graph.push(point, np.eye(2), 0.9)[1], matrix, atol=1e-12)
    np.testing.assert_allclose(graph.pull(point, weights, 0.9)[0], weights @ matrix, atol=1e-12)
