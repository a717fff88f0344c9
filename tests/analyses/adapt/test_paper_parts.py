"""Draws, grids and penalties against their definitions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

from sbmlkit.analyses.adapt.gene_tables import read_genes
from sbmlkit.analyses.adapt.method.genes import Genes
from sbmlkit.analyses.adapt.method.paper.curves import draw_curves
from sbmlkit.analyses.adapt.method.paper.penalties import Penalties
from sbmlkit.analyses.adapt.method.series import Series
from sbmlkit.analyses.adapt.method.study import make_grid
from sbmlkit.analyses.adapt.method.verdicts import variance_reduction
from sbmlkit.runs.runner import member_generator

TIMES = np.array([0.0, 24, 48, 168, 504])
GRID = make_grid(TIMES, 200)


def series(name, mean, sd, drawn=True, sample=None):
    return Series(
        name, TIMES, np.array(mean, float), np.full(5, sd), True, np.broadcast_to(drawn, 5), sample or name
    )


def generators(count, seed=0):
    return [member_generator(seed, member) for member in range(count)]


@given(st.lists(st.integers(0, 1000), min_size=2, max_size=12, unique=True), st.integers(1, 300))
def test_every_measurement_ends_a_segment(times, segments):
    grid = make_grid(np.sort(times) / 7, segments)

    assert set(np.sort(times) / 7) <= set(grid)
    assert len(grid) - 1 == max(segments, len(times) - 1)
    assert (np.diff(grid) > 0).all()


@given(st.lists(st.floats(0.01, 100), min_size=5, max_size=5), st.floats(0.01, 100), st.integers(0, 1000))
def test_curves_of_positive_data_stay_positive_and_draws_stay_in_the_interval(mean, sd, seed):
    curves = draw_curves([series("a", mean, sd)], GRID, generators(20, seed))[0][:, :, 0]

    assert (curves > 0).all()
    assert (np.abs(curves[np.searchsorted(GRID, TIMES)].T - mean) <= 1.96 * sd * (1 + 1e-9)).all()


def test_outputs_of_one_sample_share_their_draw_and_fixed_points_are_not_drawn():
    total, part = series("total", [1200] * 5, 140), series("part", [1100] * 5, 120, TIMES > 0, "total")

    at_points = draw_curves([total, part], TIMES, generators(50))[0]

    np.testing.assert_allclose(
        (at_points[1:, :, 0] - 1200) / 140, (at_points[1:, :, 1] - 1100) / 120, atol=1e-9
    )
    assert (at_points[0, :, 1] == 1100).all()


def test_penalties_are_the_papers_equations_with_exact_derivatives():
    grid, means = np.linspace(0, 504, 201), {"g": [1, 2, 4, 3, 6], "h": [2, 2.2, 3, 4, 5]}
    genes = Genes(
        [series(name, mean, 0.1, drawn=False) for name, mean in means.items()], [("p", "g"), ("p", "h")]
    )
    path = np.column_stack(
        [1 + grid / 20 + np.sin(grid / 9), 1 + np.sqrt(grid) / 10]
    )  # p, and q without genes
    penalties = Penalties(
        genes, ["p", "q"], grid, np.array([[3.0, 0.5, 0.01]]), generators(1), path[:1], True
    )
    for step in range(1, 60):
        penalties.prepare()
        penalties.commit(path[step : step + 1])
    penalties.prepare()

    def terms(u):
        found = np.zeros(1), np.zeros((1, 2)), np.zeros((1, 2, 2))
        penalties.add_to(found, u[None], np.ones((1, 2)), np.arange(1))
        return [part[0] for part in found]

    splines = [CubicSpline(TIMES, mean, bc_type="natural") for mean in means.values()]
    rate = (path[60] - path[59]) / 2.52
    eq8 = np.mean([(1 - np.corrcoef(path[:61, 0], spline(grid[:61]))[0, 1]) ** 2 for spline in splines])
    eq12 = np.mean([(rate[0] / (spline(grid[60], 1) / spline(0))) ** 2 for spline in splines])
    cost, gradient, hessian = terms(path[60])
    assert cost == pytest.approx(3 * rate[1] ** 2 + 0.5 * eq8 + 0.01 * eq12, rel=1e-4)
    for k, step in enumerate(1e-5 * np.eye(2)):
        up, down = terms(path[60] + step), terms(path[60] - step)
        assert gradient[k] == pytest.approx((up[0] - down[0]) / 2e-5, rel=1e-6)
        assert hessian[k, k] == pytest.approx((up[1] - down[1])[k] / 2e-5, rel=1e-4)


def test_variance_reduction_is_taken_on_logarithms():
    logs = np.random.default_rng(0).normal(size=(50, 3))

    np.testing.assert_allclose(variance_reduction(np.exp(logs), np.exp(2 * logs)), 0.75)


def test_a_gene_spelled_in_two_ways_is_one_gene_and_replicates_give_its_sd():
    table = pd.DataFrame({"gene": ["Fas", "FAS", "fas.", "Fas"], "time": [0, 0, 1, 1], "value": [1, 3, 4, 8]})

    points = read_genes(table)

    assert list(points["gene"]) == ["Fas", "Fas"]
    np.testing.assert_allclose(points[["mean", "sd"]], [[2, np.sqrt(2)], [6, np.sqrt(8)]])
