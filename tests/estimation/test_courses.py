"""Members that drift and are changed, against closed forms and RoadRunner."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import sbmlkit
from sbmlkit.estimation.courses import Courses
from sbmlkit.estimation.ensemble import Drift, Ensemble, Members
from sbmlkit.exchange.members import member_sbml
from sbmlkit.problem.changes import read_scenarios
from sbmlkit.problem.expression import symbol

KNOTS, TIMES = np.array([0.0, 1.0, 2.5, 4.0]), np.linspace(0, 5, 11)
MODEL = "inflow: -> x; k\noutflow: x -> ; d * x\nk = 1; d = 1; x = 3"


@pytest.fixture(scope="module")
def pool(make):
    parameters = {"k": ("log10", 1e-3, 1e3, 2), "d": ("log10", 1e-3, 1e3, 0.5)}
    return make(MODEL, parameters, "x", [0, 4], [4, 4], rows={"preequilibrationConditionId": "c"})


def drifting(pool, **shape):
    values = 2 * np.exp(np.random.default_rng(1).normal(0, 0.5, (3, len(KNOTS), 1)) * (KNOTS > 0)[:, None])
    members = Members(np.tile(pool.nominal, (3, 1)), np.arange(3), Drift({"k": "k"}, KNOTS, values, **shape))
    return Ensemble(pool, {"c": members})


def inflow(drift, row, time):
    values = drift.values[row, :, 0]
    if drift.stepwise:
        return values[min(np.searchsorted(KNOTS, time), len(KNOTS) - 1)]
    return np.interp(time, KNOTS, values) if drift.signed else np.exp(np.interp(time, KNOTS, np.log(values)))


def solved(rate):
    return solve_ivp(rate, (0, 5), [4.0], t_eval=TIMES, rtol=1e-10, atol=1e-12, max_step=0.05).y[0]


SHAPES = [{}, {"signed": frozenset("k")}, {"stepwise": True}]


@pytest.mark.parametrize("engine", ["compiled", "roadrunner"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_change_acts_on_top_of_the_drift(pool, shape, engine):
    members = drifting(pool, **shape).conditions["c"]
    changes = read_scenarios(["a:k=1.5*k@2", "a:outflow=outflow+0.1*x@3"], pool)["a"]

    x, k = Courses(pool, "c", TIMES, [symbol("x"), symbol("k")], changes, engine=engine)(members)["values"]

    def changed(time):
        return inflow(members.drift, 1, time) * (1.5 if time >= 2 else 1)

    np.testing.assert_allclose(k[:, 1], [changed(time) for time in TIMES], rtol=1e-9)
    np.testing.assert_allclose(
        x[:, 1], solved(lambda t, x: changed(t) - (0.5 + 0.1 * (t >= 3)) * x), rtol=1e-6
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_a_parameter_is_scaled_over_its_whole_drift(pool, shape):
    members = drifting(pool, **shape).conditions["c"]

    found = Courses(pool, "c", TIMES, [symbol("x")], by=("k", "inflow", "d", "outflow"))(members)

    by_k, by_inflow, by_d, by_outflow = found["sensitivities"][0] / found["values"]
    np.testing.assert_allclose([by_k, by_inflow], 1, rtol=1e-6)  # x is proportional to its inflow
    np.testing.assert_allclose(by_d, by_outflow, rtol=1e-6)
    np.testing.assert_allclose(by_d[0], -1, rtol=1e-6)


@pytest.mark.parametrize("shape", [{}, {"signed": frozenset("k")}])
def test_derivatives_by_a_knot_match_differences(pool, shape):
    members = drifting(pool, **shape).conditions["c"]
    courses, direction = Courses(pool, "c", TIMES, [symbol("x")]), np.zeros((3, len(KNOTS), 1, 1))
    direction[:, 2] = 1

    found = courses.push(members, np.zeros((3, 2, 1)), direction)["sensitivities"][0, 0]

    def moved(step):
        values = members.drift.values.copy()
        values[:, 2] += step if shape else values[:, 2] * np.expm1(step)
        return courses(
            Members(members.parameters, members.numbers, Drift({"k": "k"}, KNOTS, values, **shape))
        )

    np.testing.assert_allclose(found, (moved(1e-3)["values"] - moved(-1e-3)["values"])[0] / 2e-3, atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
def test_roadrunner_replays_an_exported_member(pool, shape):
    import roadrunner

    ensemble = drifting(pool, **shape)
    changes = read_scenarios(["a:k=1.5*k@2", "a:x=x+1@2", "a:outflow=2*outflow", "a:d=d/3@3.2"], pool)["a"]
    runner = roadrunner.RoadRunner(member_sbml(ensemble, "c", 2, changes))
    runner.integrator.relative_tolerance = 1e-9

    replayed = runner.simulate(0, 5, len(TIMES), ["x"])[:, 0]

    ours = Courses(pool, "c", TIMES, [symbol("x")], changes)(ensemble.conditions["c"])["values"][0, :, 2]
    np.testing.assert_allclose(replayed[TIMES != 2], ours[TIMES != 2], rtol=1e-5)


def test_a_drift_that_cannot_be_interpolated_is_refused():
    with pytest.raises(sbmlkit.InputError, match="drift of k reaches -1"):
        Drift({"k": "k"}, KNOTS, -np.ones((1, len(KNOTS), 1)))
