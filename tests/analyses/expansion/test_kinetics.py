"""The compiled motifs against SciPy, written out again from the paper's equations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from sbmlkit.analyses.expansion.method.kinetics import linear_cost, network
from sbmlkit.analyses.expansion.method.kinetics.grid import Grid
from sbmlkit.analyses.expansion.method.kinetics.motifs import (
    FIRST,
    HALF,
    INPUTS,
    NAMES,
    NOTHING,
    OFF,
    ON,
    ROLES,
    SIZES,
    Motif,
    new_fits,
)
from sbmlkit.analyses.expansion.method.paper.data import LinearData
from sbmlkit.analyses.expansion.method.paper.fitting import LinearFitter

GRID = Grid.through(np.array([0.25, 0.5, 1, 2, 5, 10, 20, 60]))
K = np.array([0.02, 0.7, 0.3, 0.05])
RATES = {
    "phos": lambda k, u, w: (k[0] * u, k[1]),
    "dephos": lambda k, u, w: (k[0], k[1] * u),
    "saturating": lambda k, u, w: (k[0] * u / (k[2] + u), k[1]),
    "double_phos": lambda k, u, w: (k[0] * u + k[2] * w, k[1]),
    "double_dephos": lambda k, u, w: (k[0], k[1] * u + k[2] * w),
    "phos_dephos": lambda k, u, w: (k[0] * u, k[1] * w),
    "pool": lambda k, u, w: (k[0] * u, k[1]),
    "basal_phos": lambda k, u, w: (k[0] * u + k[2], k[1]),
    "basal_dephos": lambda k, u, w: (k[0], k[1] * u + k[2]),
    "cooperative_phos": lambda k, u, w: (k[0] * u**2 + k[2], k[1]),
    "cooperative_dephos": lambda k, u, w: (k[0], k[1] * u**2 + k[2]),
}


def inputs(time):
    return np.array([0.5 + 20 * (1 - np.exp(-time)), 1 + 3 * time * np.exp(-time / 6)])


def one_fit(name, k=K):
    fit = new_fits(np.array([2]), NAMES.index(name), np.array([0]), np.array([1]))
    fit["k"] = k
    return fit


def exact(name, k=K):
    into, back = k[2:] if name == "pool" else (0, 1)

    def rates_of_change(time, state):
        (p, q), (a, b) = state, RATES[name](k, *inputs(max(time, 0.0)))
        return a * (100 - p - q) - (b + into) * p, into * p - back * q

    rest = solve_ivp(rates_of_change, (-1e4, 0), [50, 0], "LSODA", rtol=1e-10, atol=1e-12).y[:, -1]
    return solve_ivp(
        rates_of_change, (0, 60), rest, "LSODA", np.append(0, GRID.times), rtol=1e-10, atol=1e-12
    ).y[0]


def study_of(folds):
    mean = np.vstack([np.zeros((2, len(folds))), folds])
    weight = np.vstack([np.zeros((2, len(folds))), 1 / (0.05 * folds)])
    return LinearData(GRID, inputs(GRID.fine.nodes), mean, weight, np.ones(3, bool))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("speed", [1, 1e5])
def test_each_motif_follows_its_equation(name, speed):
    k = K * np.where((name == "saturating") & (np.arange(4) == 2), 1, speed)

    curve = network.respond(one_fit(name, k), inputs(GRID.fine.nodes), GRID.fine)

    np.testing.assert_allclose(network.sampled(curve, GRID.fine)[0], exact(name, k), rtol=1e-4)


@given(st.sampled_from(NAMES), st.lists(st.floats(-5, 3), min_size=4, max_size=4))
def test_the_gradient_is_the_derivative_of_the_cost(name, log_k):
    study = study_of(np.linspace(1.2, 3, 8))
    points = np.array(log_k) + 1e-5 * np.vstack([np.zeros(4), np.eye(4), -np.eye(4)])

    cost, gradient, _ = linear_cost.evaluate(
        ROLES, INPUTS, SIZES, one_fit(name), np.zeros(9, int), points,
        inputs(GRID.nodes), GRID.steps, GRID.observed, study.mean, study.weight,
    )  # fmt: skip

    np.testing.assert_allclose(gradient[0], (cost[1:5] - cost[5:]) / 2e-5, rtol=1e-4, atol=1e-6 * cost[0])


@pytest.mark.parametrize("name", NAMES)
def test_a_motif_fits_its_own_exact_curve(name):
    truth = exact(name)
    study = study_of(truth[1:] / truth[0])

    fitted = LinearFitter(study)(one_fit(name, 1.0), study.core)

    assert fitted["cost"][0] < 1


def test_threads_do_not_change_a_fit():
    rng = np.random.default_rng(0)
    mean = rng.lognormal(0, 0.2, (200, 8)).cumprod(axis=1)
    study = LinearData(GRID, inputs(GRID.fine.nodes), mean, 5 / mean, np.ones(200, bool))
    fits = new_fits(np.repeat(np.arange(200), 3), np.tile([0, 1, 2], 200), np.zeros(600, int))

    one, three = (LinearFitter(study, threads=n)(fits, study.core) for n in (1, 3))

    assert one.tobytes() == three.tobytes()


def test_a_motif_that_the_fitter_would_misread_is_refused():
    with pytest.raises(ValueError, match="HALF is k3, with the input of k1"):
        Motif("saturating_dephos", ((ON, NOTHING), (OFF, FIRST), (HALF, FIRST)))


def test_steps_are_halved_for_a_brief_late_pulse():
    def pulse(time):
        return np.atleast_2d(1 + 50 * np.exp(-(((time - 45) / 0.7) ** 2)))

    grid = Grid.resolving(GRID.times, pulse)
    slow = one_fit("phos", [1e-9, 1e-4, 1, 1])
    slow["input2"] = -1

    start, end = network.respond(slow, pulse(grid.nodes), grid)[0, [0, -1]]

    assert end - start == pytest.approx(100 * 1e-9 * 50 * 0.7 * np.sqrt(np.pi), rel=0.01)
