import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sbmlkit.analyses.lipoprotein.method.density import log_density, make_target, parameters_at, position_of
from sbmlkit.analyses.lipoprotein.method.model import Cells, rough_parameters
from sbmlkit.analyses.lipoprotein.method.readings import CENSORED, MEASURED
from sbmlkit.analyses.lipoprotein.method.whitening import linearise

problems = st.tuples(
    st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 3), st.integers(1, 3), st.booleans()
)


def problem(seed, clusters, subjects, fractions, lipid_terms):
    """A small study with cells of every kind and perhaps an empty cluster, and a random position."""
    rng = np.random.default_rng(seed)
    amounts = rng.lognormal(size=(subjects, 6, fractions)) * (rng.random((subjects, 6, fractions)) < 0.6)
    amounts[0, :2, 0] = 1
    serum = rng.lognormal(size=(subjects, 6))
    serum[0, 5] = 0
    status = np.where(rng.random((subjects, 6, 1 + fractions)) < 0.3, CENSORED, MEASURED)
    variance = rng.uniform(0.01, 0.5, serum.shape) * (rng.random(serum.shape) < 0.3)
    cells, labels = Cells(serum, amounts, lipid_terms, status, variance), rng.integers(clusters, size=6)
    reference = rough_parameters(cells, clusters)
    reference = reference._replace(b=lipid_terms * rng.normal(0, 0.3, 6), b_scale=0.5 * lipid_terms)
    target = make_target(cells, labels, linearise(cells, reference), reference)
    position = position_of(reference, target)
    return cells, labels, target, position + rng.normal(0, 0.5, position.shape)


def derivative(function, position):
    return np.array(
        [
            (function(position + step) - function(position - step)) / 2e-6
            for step in 1e-6 * np.eye(len(position))
        ]
    )


def model_by_scipy(cells, labels, parameters):
    a, h, scale, dof, b, b_scale = parameters
    total = stats.halfcauchy.logpdf(scale).sum() + stats.pareto.logpdf(dof, 1, scale=2).sum()
    j, i = np.nonzero((cells.serum > 0) & (cells.amounts.sum(axis=-1) > 0))
    g = labels[i]
    fitted = (np.exp(a[g] + h[g, j]) * cells.amounts[j, i]).sum(axis=1)
    width, v = np.sqrt(scale[g] ** 2 + cells.variance[j, i]), dof[g]
    t = (np.log(cells.serum[j, i] / fitted) - b[i]) / width
    wallace = np.sign(t) * (8 * v + 1) / (8 * v + 3) * np.sqrt(v * np.log1p(t**2 / v))
    np.testing.assert_allclose(stats.norm.cdf(wallace), stats.t.cdf(t, v), atol=0.01)
    censored = cells.status[j, i, 0] == CENSORED
    total += np.where(censored, stats.norm.logcdf(wallace), stats.t.logpdf(t, v) - np.log(width)).sum()
    if cells.lipid_terms:
        total += stats.norm.logpdf(b, 0, b_scale).sum() + stats.halfcauchy.logpdf(b_scale)
    seen = np.zeros(h.shape, dtype=bool)
    np.logical_or.at(seen, (g, j), cells.amounts[j, i] > 0)
    for values, observed, n in ((a, seen.any(axis=1), -2), (h, seen, -1)):
        total += stats.t.logpdf(values[observed], dof[n], 0, scale[n]).sum()
        total += stats.norm.logpdf(values[~observed], 0, scale[n]).sum()
    return total


@given(problems)
def test_the_density_is_the_model_times_the_jacobian(sizes):
    cells, labels, target, position = problem(*sizes)

    jacobian = derivative(lambda x: np.concatenate(parameters_at(x, target), axis=None)[: len(x)], position)

    expected = model_by_scipy(cells, labels, parameters_at(position, target)) + np.linalg.slogdet(jacobian)[1]
    constant = (sizes[1] + 2) * np.log(4 / np.pi) + cells.lipid_terms * np.log(2 / np.pi)  # of the priors
    assert log_density(position, target)[0] + constant == pytest.approx(expected, abs=1e-5)


@given(problems)
def test_the_gradient_matches_finite_differences(sizes):
    *_, target, position = problem(*sizes)

    expected = derivative(lambda x: log_density(x, target)[0], position)

    np.testing.assert_allclose(log_density(position, target)[1], expected, atol=1e-5, rtol=1e-5)


@given(problems)
def test_whitening_can_be_undone(sizes):
    *_, target, position = problem(*sizes)

    np.testing.assert_allclose(position_of(parameters_at(position, target), target), position, atol=1e-9)


@pytest.mark.parametrize("wild", [-1e4, 1e4])
def test_a_wild_position_is_improbable_and_raises_nothing(wild):
    *_, target, position = problem(0, 2, 2, 2, True)

    for step in wild * np.eye(len(position)):
        assert not log_density(position + step, target)[0] > log_density(position, target)[0] + 100
