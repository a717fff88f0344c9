"""Both engines against closed forms, above all where simulators are known to go wrong."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.special import lambertw

import sbmlkit
from sbmlkit.engines.choice import stepper_for
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.simulator import Simulator
from sbmlkit.problem.sbml import read_model

both_engines = pytest.mark.parametrize("engine", ["compiled", "roadrunner"])


def problem_of(model, parameters, formula, times, conditions=None, *, rests=False, **observable):
    """One observable, read at `times` in each of `conditions`, with every parameter estimated."""
    conditions = conditions or {"c": {}}
    return sbmlkit.make_problem(
        model,
        parameters=pd.DataFrame(
            {"parameterId": list(parameters), "nominalValue": list(parameters.values()), "estimate": 1}
            | {"parameterScale": "lin", "lowerBound": 0, "upperBound": 1e9}
        ),
        observables=pd.DataFrame(
            [{"observableId": "y", "observableFormula": formula, "noiseFormula": 1} | observable]
        ),
        conditions=pd.DataFrame([{"conditionId": name, **changes} for name, changes in conditions.items()]),
        measurements=pd.DataFrame(
            {"observableId": "y", "preequilibrationConditionId": name * rests, "simulationConditionId": name}
            | {"time": time, "measurement": 1.5}
            for name in conditions
            for time in times
        ),
    )


def predict(problem, engine):
    prediction = Simulator(problem, engine).predict(problem.nominal, range(len(problem.parameters)))
    return prediction.simulation, prediction.simulation_sensitivities


@both_engines
def test_sensitivities_of_a_saturating_rate_in_a_small_compartment(engine):
    model = (
        "compartment cell = 1e-12; species S in cell = S0; S => ; cell * V * S / (K + S); V = 1; K = "
        "1; S0 = 1"
    )
    speed, half, start, times = 2.0, 0.5, 3.0, np.array([0.5, 1, 2])

    values, slopes = predict(problem_of(model, {"V": speed, "K": half, "S0": start}, "S", times), engine)

    exact = half * lambertw(start / half * np.exp((start - speed * times) / half)).real
    exact_slopes = (
        np.column_stack([-times, np.log(start / exact), np.full(3, 1 + half / start)])
        / (1 + half / exact)[:, None]
    )
    np.testing.assert_allclose(values, exact, rtol=1e-7)
    np.testing.assert_allclose(slopes, exact_slopes, rtol=1e-5)


@both_engines
def test_steady_state_sensitivities_with_a_conserved_moiety_and_a_slow_mode(engine):
    model = (
        "A => B; f * A; B => A; r * B; => X; 1e-7 * (B - X); A = total; B = 0; X = 0; f = 1; r = 1; total = 1"
    )
    parameters = {"f": 3.0, "r": 1.0, "total": 8.0}

    values, slopes = predict(problem_of(model, parameters, "X", [0, np.inf], rests=True), engine)

    np.testing.assert_allclose(values, 6, rtol=1e-7)
    np.testing.assert_allclose(slopes, [[0.5, -1.5, 0.75]] * 2, rtol=1e-5)


@both_engines
@pytest.mark.parametrize(
    "model",
    [
        "x' = piecewise(k, time > tau, 0); x = 0; k = 1; tau = 1",
        "x' = on; at time >= tau: on = k; on = 0; x = 0; k = 1; tau = 1",
        "x' = piecewise(k, time^3 > tau^3, 0); x = 0; k = 1; tau = 1",
        "x' = k; at time >= tau: x = 0; x = 5; k = 1; tau = 1",
    ],
)
def test_sensitivity_to_the_time_of_a_switch(engine, model):
    values, slopes = predict(problem_of(model, {"k": 2.0, "tau": 1.5}, "x", [4]), engine)

    np.testing.assert_allclose(values, [5], rtol=1e-8)
    np.testing.assert_allclose(slopes, [[2.5, -2]], rtol=1e-5)


@both_engines
def test_sensitivity_through_a_switch_that_a_state_throws(engine):
    model = "x' = piecewise(k, x < 1, 3); x = 0; k = 1"  # x = 1 + 3 (t - 1 / k)

    values, slopes = predict(problem_of(model, {"k": 2.0}, "x", [2]), engine)

    np.testing.assert_allclose([values[0], slopes[0, 0]], [5.5, 0.75], rtol=1e-5)


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
def test_the_error_falls_with_the_number_of_steps_as_the_order_says(order):
    stepper = stepper_for(read_model("x' = y; y' = -x; x = 1; y = 0"), "compiled")
    steps, errors = [], []
    for tolerance in (1e-7, 1e-10):
        batch, before = stepper.start(stepper.model.initial_values[None]), stepper.engine.steps
        stepper.advance(batch, 0, 30, Accuracy(tolerance, floor=1, max_steps=10**8, max_order=order))
        steps.append(stepper.engine.steps - before)
        errors.append(np.linalg.norm(batch.values[0] - [np.cos(30), -np.sin(30)]))

    assert np.log(errors[0] / errors[1]) / np.log(steps[1] / steps[0]) == pytest.approx(order, abs=0.35)


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.booleans())
def test_stiff_random_networks_follow_the_matrix_exponential(seed, end_only):
    random = np.random.default_rng(seed)
    pairs = [pair for pair in itertools.permutations(range(5), 2) if random.random() < 0.4] or [(0, 1)]
    matrix, start, lines = np.zeros((5, 5)), random.uniform(0.5, 2, 5), []
    for (source, target), rate in zip(pairs, 10 ** random.uniform(-2, 5, len(pairs)), strict=True):
        matrix[[source, target], source] += -rate, rate
        lines.append(f"S{source} => S{target}; {rate} * S{source}")
    model = read_model("\n".join([*lines, *(f"species S{k} = {value}" for k, value in enumerate(start))]))
    stepper = stepper_for(model, "compiled")
    batch = stepper.start(model.initial_values[None])

    stepper.advance(batch, 0, 3, Accuracy(1e-9, end_only=end_only))

    found = [batch.values[0, model.index[f"S{k}"]] for k in range(5)]
    np.testing.assert_allclose(found, expm(3 * matrix) @ start, rtol=1e-6, atol=1e-9)


pulses = pytest.mark.parametrize(
    ("rate", "area"),
    [
        ("piecewise(1e6, time > 500 && time < 500.000001, 0)", 1),
        ("piecewise(1e6, abs(time - 500) <= 1e-6, 0)", 2),
        ("piecewise(1e6, (time - 500)^2 < 1e-12, 0)", 2),
        ("piecewise(1e4, time - 24 * floor(time / 24) < 1e-4, 0)", 42),
        ("piecewise(1, sin(time / 100) > 1 - 1e-8, 0)", 400 * np.arccos(1 - 1e-8)),
        ("exp(-((time - 500) / 0.001)^2) * 1000", np.sqrt(np.pi)),
    ],
)


@pulses
def test_no_pulse_is_stepped_over_beside_a_delayed_event(rate, area):
    model = f"x' = {rate}; x = 0; y = 0; late := time >= 10; at 600 after late, persistent=false: y = y + 5"

    course = sbmlkit.timecourse(model, [609, 611, 1000])

    assert course["x"].iloc[-1] == pytest.approx(area, rel=1e-5)
    assert list(course["y"]) == [0, 5, 5]


@given(st.floats(1e-3, 1e3), st.sampled_from([">", ">="]))
def test_a_delayed_event_fires_whenever_its_time_comes(time, comparison):
    model = f"y = 0; due = 1; at due after time {comparison} due: y = y + 1"

    course = sbmlkit.timecourse(model, [time, 1.9 * time, 2.1 * time], values={"due": time})

    assert list(course["y"]) == [0, 0, 1]


@both_engines
@pulses
def test_no_pulse_is_stepped_over_however_short(engine, rate, area):
    course = sbmlkit.timecourse(f"x' = {rate}; x = 0", [1000], engine)

    assert course["x"].iloc[0] == pytest.approx(area, rel=1e-5)


@both_engines
def test_a_reading_at_an_event_follows_its_inequality_and_nothing_carries_over(engine):
    model = "$L => P; L; L = 2; P = 0; late = 0; at time >= 30000: L = 0.5; at time > 30000: late = 1"

    for _ in range(2):
        course = sbmlkit.timecourse(model, [30002, 30000, 0], engine)

        np.testing.assert_allclose(course[["L", "P", "late"]], [[0.5, 60001, 1], [0.5, 60000, 0], [2, 0, 0]])


@both_engines
def test_values_far_below_one_are_as_accurate(engine):
    course = sbmlkit.timecourse("A => B; 1e15 * A^2; A = 1e-15; B = 0", [9], engine)

    np.testing.assert_allclose(course[["A", "B"]], [[1e-16, 9e-16]], rtol=1e-7)


def test_a_fractional_power_of_a_vanishing_species_does_not_stop_the_run():
    course = sbmlkit.timecourse("A => ; 50 * A; => B; A^2.5; A = 1; B = 0", [1000], "compiled")

    assert course["B"].iloc[0] == pytest.approx(1 / 125, rel=1e-7)


@both_engines
@pytest.mark.parametrize(
    "name", ["lambda", "import_", "exp_", "E", "gamma", "x0", "sbmlkit_start", "_", "v0"]
)
def test_any_valid_id_is_only_a_name(engine, name):
    sbml = read_model("A => ; rate_id * A * (time < 100); A = 2; rate_id = 1").sbml.replace("rate_id", name)

    result = sbmlkit.simulate(problem_of(sbml, {name: 0.5}, f"A * {name}", [2]), engine=engine)

    assert result["simulation"][0] == pytest.approx(np.exp(-1), rel=1e-7)


@both_engines
@given(st.permutations(["wt", "ko", "B", "a10", "a2"]), st.permutations([0, 1, 3]))
@settings(max_examples=5)
def test_conditions_are_matched_by_id_in_any_order(engine, names, times):
    rates = {name: len(name) + ord(name[0]) / 100 for name in names}
    conditions = {name: {"k": rate} for name, rate in rates.items()}

    result = sbmlkit.simulate(
        problem_of("A => ; k * A; A = A0; k = 1; A0 = 1", {"A0": 2}, "A", times, conditions), engine=engine
    )

    np.testing.assert_allclose(
        result["simulation"],
        2 * np.exp(-result["simulationConditionId"].map(rates) * result["time"]),
        rtol=1e-6,
    )


@both_engines
def test_an_initial_assignment_follows_the_parameter_table_unless_it_is_overridden(engine):
    model = "compartment c = 4; species A in c = 1; A => ; c * k * A; k = 2 * half; half = 1"

    followed = sbmlkit.simulate(problem_of(model, {"half": 0.25}, "log(A)", [2]), engine=engine)
    overridden = sbmlkit.simulate(problem_of(model, {"half": 0.25, "k": 3}, "log(A)", [2]), engine=engine)

    np.testing.assert_allclose([followed["simulation"][0], overridden["simulation"][0]], [-1, -6], rtol=1e-7)


@both_engines
@pytest.mark.parametrize("transformation", ["lin", "log", "log10"])
@pytest.mark.parametrize("distribution", ["normal", "laplace"])
def test_every_noise_model_with_noise_that_depends_on_a_state(engine, transformation, distribution):
    from scipy import stats

    problem = problem_of(
        "A => ; k * A; A = 3; k = 1",
        {"k": 0.4, "s": 0.2},
        "A",
        [1],
        noiseFormula="s * A",
        observableTransformation=transformation,
        noiseDistribution=distribution,
    )
    scale, stretch = {"lin": (float, 1), "log": (np.log, 1.5), "log10": (np.log10, 1.5 * np.log(10))}[
        transformation
    ]

    def exact(k, s):
        family = stats.norm if distribution == "normal" else stats.laplace
        return -family.logpdf(scale(1.5), scale(3 * np.exp(-k)), s * 3 * np.exp(-k)) + np.log(stretch)

    found = Objective(problem, engine)(np.array([0.4, 0.2]))

    assert found.value == pytest.approx(exact(0.4, 0.2), abs=1e-7)
    slopes = [
        exact(0.4 + 1e-6, 0.2) - exact(0.4 - 1e-6, 0.2),
        exact(0.4, 0.2 + 1e-6) - exact(0.4, 0.2 - 1e-6),
    ]
    np.testing.assert_allclose(found.gradient, np.array(slopes) / 2e-6, rtol=1e-5)


def test_experiments_that_begin_alike_share_that_beginning():
    model = (
        "x' = y + dose_now; y' = -x; x = 1; y = 0; dose_now = 0; dose = 0; w = 1; at time >= 200: "
        "dose_now = w * dose"
    )
    costs = []
    for count in (1, 10):
        problem = problem_of(model, {"w": 1}, "x", [201], {f"c{k}": {"dose": k} for k in range(count)})
        simulator = Simulator(problem, "compiled")
        before = simulator.stepper.engine.steps
        values = simulator.predict(problem.nominal).simulation
        costs.append(simulator.stepper.engine.steps - before)

    np.testing.assert_allclose(values, np.cos(201) + np.arange(10) * np.sin(1), atol=1e-5)
    assert costs[1] < 1.3 * costs[0]


def test_experiments_that_part_at_different_estimated_times_keep_their_exact_gradients():
    model = "x' = -k * x; x = 1; k = 1; onset = 1; wait = 0; dose = 0\n"
    model += "at time >= 0, t0 = false: x = 2\nat time >= onset + wait: x = x + dose"
    waits, doses = np.array([0, 0, 1, 1, 2.0]), np.array([1, 2, 1, 3, 1.0])
    conditions = {f"c{n}": {"wait": w, "dose": d} for n, (w, d) in enumerate(zip(waits, doses, strict=True))}
    problem = problem_of(model, {"k": 0.3, "onset": 1.5}, "x", [5], conditions)

    found = Simulator(problem, "compiled").predict(problem.nominal, [0, 1])

    first, since = 2 * np.exp(-0.3 * 5), 5 - 1.5 - waits
    dosed = doses * np.exp(-0.3 * since)
    np.testing.assert_allclose(found.simulation, first + dosed, rtol=1e-7)
    by_k_and_onset = np.column_stack([-5 * first - since * dosed, 0.3 * dosed])
    np.testing.assert_allclose(found.simulation_sensitivities, by_k_and_onset, rtol=1e-6)


@both_engines
def test_a_failure_says_when_and_why(engine):
    with pytest.raises(sbmlkit.RunError, match=r"failed: .*time (0\.9|1|0\b)"):
        sbmlkit.timecourse("x' = x^2; x = 1", [2], engine)
    with pytest.raises(sbmlkit.RunError, match="no steady state was reached"):
        sbmlkit.simulate(problem_of("x' = k; x = 0; k = 1", {"k": 1}, "x", [0], rests=True), engine=engine)


@both_engines
def test_a_condition_can_set_an_id_that_only_an_observable_uses(engine):
    conditions = {"a": {"gain": 2}, "b": {"gain": "k"}}

    result = sbmlkit.simulate(
        problem_of("x' = k; x = 0; k = 1", {"k": 3}, "gain * x", [1], conditions), engine=engine
    )

    np.testing.assert_allclose(result["simulation"], [6, 9])


def test_events_due_at_the_start_see_the_given_values_in_a_model_with_delays():
    model = "at 1 after time > 0.5: Q = Q + 1; at P > 1, t0 = false: R = R + 1; P = 3 / 2; Q = 0; R = 0"

    for level, fired in ((1.5, 1), (0.0, 0), (2.0, 1)):
        course = sbmlkit.timecourse(model, [0, 1, 2], values={"P": level})

        np.testing.assert_array_equal(course[["Q", "R"]].T, [[0, 0, 1], [fired] * 3])
    late = sbmlkit.timecourse("at 1 after P > 1, t0 = false: P = 0; P = 2", [0.9, 1.1])
    assert list(late["P"]) == [2, 0]
