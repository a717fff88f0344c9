from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.interpolate import BSpline
from scipy.stats import norm

from sbmlkit.analyses.splindid.method.curves import rate_and_mrna
from sbmlkit.analyses.splindid.method.half_life import longest_half_life
from sbmlkit.analyses.splindid.method.kinetics import FLOOR, LOG_DECAY, PROPORTIONAL, START
from sbmlkit.analyses.splindid.method.paper.fit import Form, Splines
from sbmlkit.analyses.splindid.method.paper.knots import optimal_knots, published_knots
from sbmlkit.analyses.splindid.method.samples import Samples

TIMES = np.array([2.0, 3, 5, 8, 12, 13, 20, 30])


def one_gene(times, values):
    return Samples.gather(np.zeros(len(times), int), np.asarray(times, float), np.asarray(values, float), 1)


def curves(splines, times):
    return rate_and_mrna(times, splines.knots, splines.x, splines.offset, splines.form.initial == "rest")


def some_spline(form, seed, decay=0.35, size=6):
    random = np.random.default_rng(seed)
    times = np.repeat(TIMES, 2)
    values = random.uniform(1, 3, len(times))
    samples = one_gene(times, values)
    x = np.append(random.normal(0, 1.5, size), [0.7, np.log(decay), 0.02, 0.05])
    return Splines(samples, form, published_knots(samples, size), x[None]), times, values


@given(seed=st.integers(0, 1000), log_decay=st.floats(-8, 6), size=st.integers(4, 8))
def test_mrna_is_the_convolution_of_the_rate(seed, log_decay, size):
    decay = np.exp(log_decay)
    splines, _, _ = some_spline(Form(), seed, decay, size)
    exponent = BSpline(splines.knots[0], splines.x[0, :size], 3)
    times = np.union1d(TIMES, np.linspace(2, 30, 57))

    rate, mrna = curves(splines, times[None])

    def expected(end):
        def made(time):
            return np.exp(exponent(time) - decay * (end - time))

        begin = max(2, end - 40 / decay)
        inflow = quad(made, begin, end, points=splines.knots[0], epsabs=0, epsrel=1e-10)[0]
        kept = np.exp(-decay * (end - 2))
        return 0.7 * kept + inflow, splines.offset[0] * (1 - kept) / decay

    np.testing.assert_allclose(rate[0] + splines.offset, np.exp(exponent(times)), rtol=1e-12)
    gained, removed = np.transpose([expected(end) for end in times[1::8]])
    np.testing.assert_allclose(mrna[0, 1::8] + removed, gained, rtol=1e-6)


@pytest.mark.parametrize("initial", ["free", "rest"])
def test_gradient_equals_finite_differences(initial):
    form = Form(initial, fit_decay=True)
    splines, _, _ = some_spline(form, seed=1)
    free = form.free(splines.size)

    def cost(position, step):
        x = splines.x.copy()
        x[0, position] += step
        return Splines(splines.samples, form, splines.knots, x).cost()[0]

    differences = [(cost(position, 1e-6) - cost(position, -1e-6)) / 2e-6 for position in free]
    np.testing.assert_allclose(splines.score(free)[1][0], differences, rtol=1e-5, atol=1e-6)


def test_cost_is_the_gaussian_likelihood_of_every_replicate():
    splines, times, values = some_spline(Form(), seed=2)
    mrna = curves(splines, times[None])[1][0]
    sd = np.sqrt(splines.x[0, FLOOR] + splines.x[0, PROPORTIONAL] * mrna**2)

    expected = -norm.logpdf(values / splines.samples.scale, mrna, sd).sum()

    assert splines.cost()[0] == pytest.approx(expected, rel=1e-9)


def test_a_constant_rate_at_rest_holds_the_level():
    splines, _, _ = some_spline(Form("rest"), seed=0)
    splines.x[0, :START], splines.x[0, LOG_DECAY] = np.log(6 + splines.offset[0]), np.log(2)

    np.testing.assert_allclose(curves(splines, TIMES[None])[1], 3, rtol=1e-6)


@pytest.mark.parametrize("size", [5, 8, 40])
def test_optimal_knots_make_the_step_function_orthogonal_to_each_b_spline(size):
    sites = np.linspace(0, 1, size)
    edges = np.concatenate([[0], optimal_knots(size), [1]])
    assert (np.diff(edges) > 0).all()
    for first in range(size - 4):
        spline = BSpline.basis_element(sites[first : first + 5], extrapolate=False)
        areas = [spline.integrate(low, high) for low, high in pairwise(edges)]
        assert np.dot(areas, (-1.0) ** np.arange(len(areas))) == pytest.approx(0, abs=1e-9)


def test_without_noise_the_bound_is_the_fastest_fall():
    falling, rising = one_gene([0, 1, 3, 6], [8, 8, 2, 1]), one_gene([0, 1, 3, 6], [1, 2, 3, 4])
    variance, freedom = np.full((1, 4), 1e-18), np.array([10.0])

    assert longest_half_life(falling, variance, freedom)[0] == pytest.approx(1)
    assert longest_half_life(rising, variance, freedom)[0] == np.inf
