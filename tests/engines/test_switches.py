"""The compiled engine at switches, events, pulses and extreme scales, against closed forms."""

import networkx
import numpy as np
import pandas as pd
import pytest
from generated_models import KINDS, run_case
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import sbmlkit
from sbmlkit.engines.choice import stepper_for
from sbmlkit.engines.compiled import routines, system
from sbmlkit.engines.compiled.depths import _cycles
from sbmlkit.engines.compiled.engine import CompiledEngine
from sbmlkit.engines.program import Program
from sbmlkit.engines.protocol import Accuracy, Batch, Probes
from sbmlkit.engines.stepper import Stepper
from sbmlkit.estimation.objective import Objective
from sbmlkit.jit.lanes import aligned_zeros
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.sbml import read_model

HARD_CASES = [
    *("daily-smooth-pulse", "equal-time-with-delay", "guard-against-negative", "hill-after-washout"),
    *("infusion-on-a-clock-state", "picomolar-beside-fraction", "refill-at-threshold"),
    *("steep-logistic-switch", "tiny-initial-value", "zero-order-until-empty"),
]
TWO_POOLS_THAT_EMPTY = """
a' = 0.1 - f; b' = f - g; x' = g; a = 1; b = 1; x = 0
f := piecewise(1, a > 0, 0); g := piecewise(2, b > 0, 0)
"""
EVERYTHING = """
compartment V = 1; species A in V = 5, P in V = 0
-> A; v * (1 + sin(time)); A -> P; piecewise(k, A > 0, 0); v = 0.2; k = 1.2; n = 0
at 2.5 after floor(time) > n: n = n + 1, V = 1.1 * V
at P > 3, priority = 1: v = v / 2
"""


def fresh_stepper(text):
    return Stepper(CompiledEngine(read_model(text)), "", stepper_for)


def started(stepper, *moving):
    model = stepper.model
    tangents = np.eye(len(model.variables))[None, :, [model.index[name] for name in moving]]
    return stepper.start(model.initial_values[None], np.ascontiguousarray(tangents))


@pytest.mark.parametrize("seed", [*range(8 * len(KINDS)), 1656, 1836])  # these two begin in rounding noise
def test_generated_models_follow_their_closed_forms(seed):
    text, of_values, of_sensitivities = run_case(seed)

    assert of_values < 1e-6 and of_sensitivities < 1e-4, text


@pytest.mark.parametrize("engine", ["auto", "roadrunner"])
@pytest.mark.parametrize("case", HARD_CASES)
def test_values_and_gradient_of_a_hard_case(reference, case, engine):
    folder = reference / "petab-cases" / "hard-to-integrate" / case
    values = pd.read_csv(folder / "expected.tsv", sep="\t")["simulation"]
    expected = pd.read_csv(folder / "expected_objective.tsv", sep="\t", index_col="id")
    objective = Objective(sbmlkit.load(folder), engine)

    try:
        simulated = sbmlkit.simulate(folder, engine=engine)["simulation"]
        gradient = objective(objective.nominal).gradient
    except sbmlkit.RunError:
        assert engine == "roadrunner" and case in ("hill-after-washout", "zero-order-until-empty")
        return

    np.testing.assert_allclose(simulated, values, rtol=1e-6, atol=1e-9 * values.abs().max())
    np.testing.assert_allclose(gradient, expected["gradient"][objective.space.ids], rtol=1e-4)


@pytest.mark.parametrize(
    "name", ["Beer_MolBioSystems2014", "Borghans_BiophysChem1997", "Smith_BMCSystBiol2013"]
)
def test_the_likelihood_of_a_larger_benchmark(reference, name):
    folder = reference / "petab-cases" / "larger"
    expected = pd.read_csv(folder / "reference_llh.tsv", sep="\t", index_col="problem")["llh_amici_tests"][
        name
    ]

    assert sbmlkit.simulate(folder / name).llh == pytest.approx(expected, abs=1e-2)


@pytest.mark.parametrize(
    ("model", "time", "expected"),
    [
        ("x' = piecewise(2, 60 < clock && clock < 120, 0); clock' = 1; clock = 0; x = 0", 1000, 120),
        ("x' = -sqrt(x); x = 1", 5, 0),
        ("y' = -sqrt(y); y = 1; x' = sqrt(y); x = 0", 5, 1),
        ("x' = 1 / sqrt(time); x = 0", 4, 4),
        ("x' = piecewise(sqrt(1 - time), time < 1, 0); x = 0", 4, 2 / 3),
        ("y' = 50 * (1 - y); y = 0; x' = (1 - y)^2.5; x = 0", 100, 1 / 125),
        ("x' = max(0, 1 - abs(time - 500) / 1e-3); x = 0", 1000, 1e-3),
        ("x' = cos(pi * time)^2000; x = 0", 10, 10 * np.prod(1 - 0.5 / np.arange(1, 1001))),
        ("x' = 1 - 1 / (1 + exp(50 * (time - 5))); x = 0", 10, 5),
        ("a' = 1; b' = 2; a = 0; b = 0; x' = piecewise(1, a / b > 0.4, 0); x = 0", 3, 3),
        ("a' = -a; b' = -b; a = 1; b = 1; x' = max(a, b); x = 0", 50, 1),
        ("y' = 1; y = 0; x = 0; at y == 2.5: x = x + 1", 9, 1),
        ("x = 0; at cos(time) > 1: x = x + 1", 20, 0),
        ("y' = 1e6 * (time - y); y = 0; x = 0; at y > 1: x = x + 1", 2, 1),
        (TWO_POOLS_THAT_EMPTY, 10, 3),
        ("x' = p * v - x; v' = p * x - v; x = 1; v = 1; p = 0.5; at time > 200: p = 1.5", 400, 1),
        ("y' = 5 - y^1.2; x' = 5 * y^2.5 - x^1.2; y = 0; x = 0", 100, 5 ** ((1 + 2.5 / 1.2) / 1.2)),
        ("y' = 1 - sqrt(y); x' = y^0.7 - sqrt(x); y = 0; x = 0", 100, 1),
        ("y' = -y; y = 1; x' = x; x = 0; at time > 40: x = y", 80, 1),
    ],
)  # fmt: skip
def test_awkward_mathematics(model, time, expected):
    assert sbmlkit.timecourse(model, [time])["x"].iloc[0] == pytest.approx(expected, rel=1e-6, abs=1e-12)


@pytest.mark.parametrize("explicit", [False, True])
@pytest.mark.parametrize(
    "rate",
    ["{u}", "{u} - 0.1 * {x}", *(f"{{u}} * (1 - {{x}}) / ({k} - {{x}}) - 0.1 * {{x}}" for k in (1.5, 1.01))],
)
def test_a_long_cascade_that_amplifies_from_zero(rate, explicit):
    stages, times = range(1, 41), np.linspace(0, 50, 11)
    stepper = stepper_for(
        read_model(
            "x0 = 1;" + ";".join(f"x{k} = 0; x{k}' = {rate.format(u=f'x{k - 1}', x=f'x{k}')}" for k in stages)
        )
    )
    formula = Program([parse_formula(rate.format(u="u", x="x"))], ["u", "x"])
    expected = solve_ivp(
        lambda _, x: formula(np.column_stack([np.append(1, x[:-1]), x]))[:, 0],
        times[[0, -1]], np.zeros(len(stages)), "LSODA", times, rtol=1e-9, atol=1e-20, lband=1, uband=0,
    ).y.T  # fmt: skip

    read = stepper.advance(
        started(stepper), 0, 50, Accuracy(1e-8, explicit=explicit), Probes(np.zeros(11, int), times)
    )

    found = read.values[:, [stepper.model.index[f"x{k}"] for k in stages]]
    np.testing.assert_allclose(found / expected.max(axis=0), expected / expected.max(axis=0), atol=1e-5)


@given(st.lists(st.lists(st.integers(0, 7), max_size=3), min_size=8, max_size=8))
def test_cycles_are_the_strong_components_of_the_graph(feeders):
    graph = networkx.DiGraph((state, other) for state, own in enumerate(feeders) for other in own)

    expected = [sorted(group) for group in networkx.strongly_connected_components(graph) if len(group) > 1]

    assert sorted(map(sorted, _cycles(feeders))) == sorted(expected)


def test_a_cascade_of_hill_terms_is_not_followed_up_from_underflow():
    stages = [f"x{k} = 0; x{k}' = 3 * x{k - 1}^4 / (0.1 + x{k - 1}^4) - x{k}" for k in range(1, 6)]
    stepper = fresh_stepper(";".join(["x0 = 1", *stages]))

    stepper.advance(batch := started(stepper, "x0"), 0, 20, Accuracy(1e-6))

    assert batch.alive[0] and stepper.engine.steps < 1000


@pytest.mark.parametrize(
    "rate", ["x^2", "1 / (1 - time)", "-1 / (1 - time)", "(1 - time)^2.5", "exp(x)", "1 / (x - 1)"]
)
def test_nothing_is_integrated_through_a_pole_or_out_of_its_domain(rate):
    with pytest.raises(sbmlkit.RunError, match=r"failed: .*'x'"):
        sbmlkit.timecourse(f"a = 1; x = 1; z = 1; a' = -a; x' = {rate}; z' = a", [2])


def test_a_reading_at_an_event_is_the_same_on_a_clock_state():
    events = "x' = -x; x = 1; n = 1; late = 0; at t >= n: n = n + 1, x = x + 1; at 1 after t > 2: late = 1"
    times = np.arange(1.0, 50)

    for clock in ("t := time", "t' = 1; t = 0"):
        course = sbmlkit.timecourse(f"{events}; {clock}", times)

        np.testing.assert_array_equal(course[["n", "late"]].T, [times + 1, times > 3])


def test_a_run_in_segments_carries_delayed_events_and_their_sensitivities():
    stepper = stepper_for(
        read_model("x' = on; x = 0; on = 0; k = 2; a = 1; d = 3; at d after time >= a: on = k")
    )
    batch = started(stepper, "k", "a", "d")

    for start in range(10):
        batch = batch[np.array([0])]
        stepper.advance(batch, start, start + 1, Accuracy())

    np.testing.assert_allclose([batch.values[0, 0], *batch.tangents[0, 0]], [12, 6, -2, -2], rtol=1e-9)


def test_switches_that_coincide_each_keep_their_own_sensitivity():
    stepper = stepper_for(read_model("x' = (time > a) + 3 * (time > b); x = 0; a = 1; b = 1"))
    batch = started(stepper, "a", "b")

    stepper.advance(batch, 0, 2, Accuracy())

    np.testing.assert_allclose(batch.tangents[0, 0], [-1, -3])


def test_a_steady_state_waits_for_a_delayed_event():
    stepper = stepper_for(read_model("x' = u - x; x = 0; u = 1; at 1e5 after x > 0.5: u = 3"))
    batch = started(stepper)

    stepper.settle(batch, Accuracy())

    assert batch.values[0, 0] == pytest.approx(3)


def test_a_wave_that_is_switched_off_costs_no_steps():
    stepper = fresh_stepper("x' = sin(1e4 * time) * (time > 5) * (time < 5 + pi / 1e4) - x; x = 0")

    stepper.advance(batch := started(stepper), 0, 1e4, Accuracy())

    assert batch.alive[0] and stepper.engine.steps < 5000


def test_a_member_is_the_same_bit_for_bit_in_machine_code_and_in_any_company(monkeypatch):
    results = []
    for runs, companions in ((10**9, 0), (100, 2)):
        monkeypatch.setattr(system, "RUNS_BEFORE_COMPILING", runs)
        stepper = fresh_stepper(EVERYTHING)
        batch = started(stepper, "k", "v")[np.zeros(companions + 1, dtype=int)]
        batch.values[:-1] *= 1.5
        stepper.advance(batch, 0, 12, Accuracy())
        results.append(np.append(batch.values[-1], batch.tangents[-1]))

    np.testing.assert_array_equal(*results)
    assert np.isfinite(results[0]).all()


class Guards:
    """Copies of arrays between margins. A kernel that reads a margin gets NaN or an impossible index."""

    MARGIN = 16

    def __init__(self):
        self.wholes = []

    def zeros(self, rows, length):
        whole = aligned_zeros(rows, length + 2 * self.MARGIN)
        whole[:, : self.MARGIN] = whole[:, -self.MARGIN :] = np.nan
        self.wholes.append(whole)
        return whole[:, self.MARGIN : -self.MARGIN]

    def around(self, record):
        copies = {}
        for name, field in record._asdict().items():
            if isinstance(field, np.ndarray):
                copies[name] = self.zeros(1, field.size)[0]
                copies[name][field.size :] = np.nan
                self.wholes.append(copies[name][None, field.size :])
                copies[name] = copies[name][: field.size].view(field.dtype).reshape(field.shape)
                copies[name][...] = field
            elif hasattr(field, "_fields"):
                copies[name] = self.around(field)
        return record._replace(**copies)

    def intact(self):
        return all(
            np.isnan(w[:, : self.MARGIN]).all() and np.isnan(w[:, -self.MARGIN :]).all() for w in self.wholes
        )


def test_the_kernels_read_and_write_nothing_beyond_their_arrays(monkeypatch):
    def results():
        for text in (EVERYTHING, "A -> P; k * v * A; A = 1; P = 0; k = 1; v = 1"):
            stepper = fresh_stepper(text)
            for moving, end_only in (((), False), (["k", "v", "A"] * 5, False), (["k"] * 7, True)):
                times = np.array([0.0, 5, 12])[3 * end_only :]
                probes = Probes(np.zeros(len(times), dtype=int), times, np.array([0, 1]))
                batch = started(stepper, *moving)
                read = stepper.advance(batch, 0, 12, Accuracy(end_only=end_only, explicit=True), probes)
                yield from (batch.values, batch.tangents, read.values, read.tangents, read.floors)

    def guarded_call(engine, compiled, job, *rest, call=CompiledEngine._call):
        compiled.record, copy = guards.around(compiled.record), guards.around(job)
        call(engine, compiled, copy, *rest)
        for field, copied in zip(job, copy, strict=True):
            if isinstance(field, np.ndarray):
                field[...] = copied

    plain, guards = list(results()), Guards()
    monkeypatch.setattr(CompiledEngine, "_call", guarded_call)
    for module in (system, routines):
        monkeypatch.setattr(module, "aligned_zeros", guards.zeros)

    for expected, found in zip(plain, results(), strict=True):
        np.testing.assert_array_equal(found, expected)
        assert np.isfinite(found).all()
    assert len(guards.wholes) > 100 and guards.intact()


def test_arrays_of_the_wrong_size_are_refused_before_a_kernel_sees_them():
    stepper = stepper_for(read_model(EVERYTHING))
    good = started(stepper, "k")
    narrow = Batch(good.values[:, :-1], good.tangents, good.triggers, good.failures)
    stray = Probes(np.array([0]), np.array([1.0]), np.array([99]))

    for batch, probes in ((narrow, Probes()), (good, stray), (good, Probes(np.array([3]), np.array([1.0])))):
        with pytest.raises(ValueError, match="do not fit the model"):
            stepper.advance(batch, 0, 1, Accuracy(), probes)
