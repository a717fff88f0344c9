"""The whole-course estimator's parts, against dense algebra, enumeration and the engine."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from drifting_pathways import branched_problem
from drifting_truths import chain_truth, diet_truth
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import gammaln, softmax

import sbmlkit
from sbmlkit.analyses.adapt.inputs import merge_settings, prepare
from sbmlkit.analyses.adapt.method.whole_course import priors
from sbmlkit.analyses.adapt.method.whole_course.drift import judge_drift
from sbmlkit.analyses.adapt.method.whole_course.gene_evidence import judge_genes
from sbmlkit.analyses.adapt.method.whole_course.kernels.correlation import decorrelate
from sbmlkit.analyses.adapt.method.whole_course.kernels.sweeps import Chosen, Marginal, sweep
from sbmlkit.analyses.adapt.method.whole_course.linear import Block, Linear, causal_bands
from sbmlkit.analyses.adapt.method.whole_course.members import PosteriorMembers
from sbmlkit.analyses.adapt.method.whole_course.posterior import Posterior
from sbmlkit.analyses.adapt.method.whole_course.simulation import EngineSearch, KernelSearch
from sbmlkit.analyses.adapt.validation import _without
from sbmlkit.jit.lanes import aligned_zeros


def posterior_of(problem, knots=2, **options):
    prepared = prepare(problem, merge_settings(problem, **options), paper=False)
    return Posterior(prepared.studies, prepared.genes, prepared.limits, knots)


def dosed():
    """No steady state, a dose by an event, a rate that switches, and an estimated initial value."""
    return sbmlkit.make_problem(
        "A => B; k * A^2; B => ; d * B * piecewise(2, time > 3.3, 1); A = a0; B = 0; k = 1; d = 0.3; a0 = 2\n"
        "at time >= 2.5: A = A + k",
        parameters=pd.DataFrame(
            {
                "parameterId": ["k", "d", "a0"],
                "parameterScale": "lin",
                "lowerBound": [0, -1, 0.1],
                "upperBound": 9,
            }
            | {"nominalValue": [1, 0.3, 2], "estimate": 1}
        ),
        observables=pd.DataFrame([{"observableId": "y", "observableFormula": "B * k", "noiseFormula": 0.1}]),
        conditions=pd.DataFrame({"conditionId": ["c"]}),
        measurements=pd.DataFrame(
            {"observableId": "y", "simulationConditionId": "c", "time": [1, 2, 4, 6], "measurement": 1}
        ),
    )


@pytest.mark.parametrize(
    "make", [lambda: sbmlkit.load("toy"), dosed, lambda: diet_truth(0, "none", ["a"]).problem]
)
def test_the_kernels_give_the_engines_points_and_derivatives(make):
    group = posterior_of(make()).groups[0]
    readings, table = group.readings, group.readings.table[None]
    changes = 0.1 * np.random.default_rng(0).normal(size=(1, *group.shape)).cumsum(axis=2)
    levels, by_changes, by_baselines = group.prior.levels(
        table[:, readings.by[group.baselines]], changes - changes[..., :1]
    )

    found = []
    for search in (KernelSearch(readings, 1e-6), EngineSearch(readings, group.prior, 1e-9)):
        by_table, by_levels = next(search.jacobians(table, levels))
        by_table[group.baselines] += (by_changes * by_baselines[..., None])[0, :, :1] * by_levels[:, 0]
        found.append([search(table, levels), by_table, by_levels[:, 1:].copy()])

    for own, true in zip(*found, strict=True):
        np.testing.assert_allclose(own, true, atol=2e-4 * np.abs(true).max())


@settings(max_examples=20)
@given(st.lists(st.integers(1, 30), min_size=1, max_size=3), st.integers(0, 1000))
def test_the_linear_model_agrees_with_dense_algebra(points, seed):
    random, blocks, dense = np.random.default_rng(seed), [], []
    for which, count in enumerate(points):
        shared, own, factors = (
            random.normal(size=(2, count)),
            random.normal(size=(2, 3, count)),
            random.normal(size=(2, 3, 3)),
        )
        blocks.append(Block(shared, own).factorise(factors))
        columns = np.zeros((len(points), 6, count))
        columns[which] = np.einsum("jab,jam->jbm", factors, own).reshape(6, count)
        dense.append(np.vstack([shared, *columns]).T)
    matrix, linear, target = np.vstack(dense), Linear(blocks), random.normal(size=sum(points))
    covariance = np.eye(len(target)) + matrix @ matrix.T

    np.testing.assert_allclose(
        linear.solve(target)[0], matrix.T @ np.linalg.solve(covariance, target), atol=1e-6
    )
    np.testing.assert_allclose(linear.solve(target)[1], linear(linear.solve(target)[0]), atol=1e-6)
    assert linear.log_evidence(target) - len(target) * np.log(2 * np.pi) / 2 == pytest.approx(
        stats.multivariate_normal(cov=covariance).logpdf(target), abs=1e-5
    )


def test_sweeps_visit_kinds_and_couplings_as_often_as_enumeration_says():
    prior, random = posterior_of(sbmlkit.load("toy"), knots=1).groups[0].prior, np.random.default_rng(1)
    columns = random.normal(size=(3, 5, 7)) + 3 * random.normal(
        size=(5, 7)
    )  # so they can stand in for each other
    columns[1:, 0] = 0  # only the first has genes
    data = columns[0].T @ [0.8, 0.3, 0.5, 0.9, 1.0] + random.normal(size=7)

    def moments(kinds, coupling):
        own = [c[1:].T @ prior.covariances[kind] @ c[1:] for c, kind in zip(columns, kinds, strict=True)]
        gene = columns[0, 0]
        return priors.COUPLING_MEANS[coupling] * gene, np.eye(7) + sum(own) + np.outer(
            gene, gene
        ) * priors.COUPLING_SDS[coupling] ** 2

    states, scores = list(product(range(8), range(8), range(8), range(3))), []
    for *kinds, coupling in states:
        counts = priors.SIZE_COUNTS + np.bincount(priors.KIND_SIZES[kinds], minlength=5)
        shares = gammaln(counts).sum() + np.log(
            priors.KIND_SHARES[kinds].prod() * priors.COUPLING_COUNTS[coupling]
        )
        scores.append(shares + stats.multivariate_normal.logpdf(data, *moments(kinds, coupling)))
    precision = np.linalg.inv(moments([0, 0, 0], 0)[1])
    marginal, choices = Marginal(columns, precision, precision @ data), prior.choices()
    counts = priors.SIZE_COUNTS + 3 * np.eye(5)[0], priors.COUPLING_COUNTS + np.eye(3)[0]
    chosen = Chosen(np.zeros(3, int), np.zeros(3, int), np.array([True, False, False]), *counts, np.zeros(3))
    spare, visited = aligned_zeros(1, 2 * choices.precisions.size)[0], []
    for _ in range(8000):
        sweep(marginal, choices, chosen, random.permutation(3)[None], random.random((1, 5)), spare)
        visited.append([*chosen.kinds, chosen.couplings[0]])

    for own, every in zip(np.transpose(visited), np.transpose(states), strict=True):
        np.testing.assert_allclose(
            np.bincount(own, minlength=8) / 8000, np.bincount(every, softmax(scores), 8), atol=0.025
        )


@settings(max_examples=20)
@given(st.integers(1, 200), st.integers(0, 1000))
def test_bands_leave_out_only_what_a_point_cannot_feel(count, seed):
    random, knots = np.random.default_rng(seed), np.arange(5.0)
    times = np.sort(random.integers(0, 9, count))[::-1] / 2
    own = random.normal(size=(40, 5, count)) * (knots[:, None] - 1 < times)
    factors = np.tril(random.normal(size=(40, 5, 5)))
    columns = np.einsum("jab,jam->jbm", factors, own).reshape(-1, count)

    root = Block(np.ones((1, count)), own, causal_bands(times, knots)).factorise(factors).root

    np.testing.assert_allclose(root @ root.T, np.eye(count) + columns.T @ columns, atol=1e-9)


def test_many_sweeps_at_once_leave_the_precision_of_the_kinds_that_they_chose():
    prior, random = posterior_of(sbmlkit.load("toy"), knots=1).groups[0].prior, np.random.default_rng(2)
    columns, data = 0.3 * random.normal(size=(8, 5, 60)), random.normal(size=60)
    columns[:, 0] = 0

    def precision_of(kinds):
        own = [c[1:].T @ prior.covariances[kind] @ c[1:] for c, kind in zip(columns, kinds, strict=True)]
        return np.linalg.inv(np.eye(60) + sum(own))

    precision, choices = precision_of([0] * 8), prior.choices()
    counts = priors.SIZE_COUNTS + 8 * np.eye(5)[0], priors.COUPLING_COUNTS.copy()
    chosen = Chosen(np.zeros(8, int), np.zeros(8, int), np.zeros(8, bool), *counts, np.zeros(8))
    marginal = Marginal(columns, precision, precision @ (data + columns[:3, 1:].sum(axis=(0, 1))))
    orders, spare = random.random((50, 8)).argsort(axis=1), aligned_zeros(1, 2 * choices.precisions.size)[0]

    sweep(marginal, choices, chosen, orders, random.random((50, 10)), spare)

    assert chosen.kinds.any()
    np.testing.assert_allclose(precision, precision_of(chosen.kinds), atol=1e-8)


def test_every_hidden_capacity_ends_between_the_flux_and_its_true_value():
    truth = chain_truth(0, "many")
    posterior = posterior_of(truth.problem)

    lower = PosteriorMembers(posterior, 0, 1e-6).scout()["runnable"][0]

    ends = dict(
        zip(posterior.baseline.space.ids, posterior.baseline(lower.clip(-6)[None])[0][0], strict=True)
    )
    true = truth.courses["treated"].iloc[0]
    assert [k for k in range(2, 32, 2) if not true["v32"] < ends[f"V{k}"] < true[f"V{k}"]] == []


def test_leaving_out_a_time_keeps_the_prior():
    group = posterior_of(sbmlkit.load("hepalip2")).groups[0]

    reduced = _without(group.study, np.array([48.0]))

    assert 48 not in reduced.sampling_times
    np.testing.assert_array_equal(priors.knot_places(reduced, 2), priors.knot_places(group.study, 2))


def test_genes_help_only_if_they_beat_both_no_genes_and_the_shuffles():
    def verdict(stated, others, parameters=10):
        return judge_genes(np.array([[stated, *others]]), parameters).verdict

    assert verdict(1.0, np.linspace(-5, 0, 99)) == "help"
    assert verdict(5.0, np.linspace(-5, 9, 99)) == "not shown"
    assert verdict(-1.0, np.linspace(-9, -2, 99)) == "not shown"
    assert verdict(1.0, np.linspace(-5, 0, 99), parameters=3) == "not shown"


def test_coordinates_give_the_prior_and_drift_stays_within_the_bounds():
    posterior = posterior_of(sbmlkit.load("toy"))
    coordinates = np.tile(np.linspace(-3, 3, 7)[:, None], len(posterior.columns))

    values = dict(zip(posterior.baseline.space.ids, posterior.baseline(coordinates)[0].T, strict=True))
    changes = np.linspace(0, 1, 9) * np.array([-50, 0.5, 50])[:, None, None]
    ends = np.exp(posterior.groups[0].prior.levels(np.full((3, 1), 4.0), changes)[0][:, 0, -1])

    np.testing.assert_allclose(np.log10(values["k3"]), -1 + 0.05 * coordinates[:, 0], atol=1e-5)
    np.testing.assert_allclose(np.log10(values["k1"]), -3 + 6 * stats.norm.cdf(coordinates[:, 0]), atol=1e-5)
    assert 1e-3 < ends[0] < 1.01e-3 < 990 < ends[2] < 1000
    assert ends[1] == pytest.approx(4 * np.exp(0.5))


def test_decorrelation_whitens_equal_correlations():
    matrix, correlations = np.eye(4), np.eye(4)
    correlations[np.ix_([0, 1, 3], [0, 1, 3])] = 0.9 + 0.1 * np.eye(3)

    decorrelate(matrix, np.array([[0, 1, 3]]), 0.9, -0.5)

    np.testing.assert_allclose(matrix @ correlations @ matrix.T, np.eye(4), atol=1e-12)


def test_a_set_is_named_only_if_its_parameters_stand_in_for_each_other():
    random = np.random.default_rng(0)
    either = random.random(1000) < 0.6
    drifted = np.column_stack([np.ones(1000), either, ~either, random.random((1000, 12)) < 0.3])

    table, sets = judge_drift([f"p{k}" for k in range(15)], drifted[:, :, None] * 1.0, drifted * 1.0, 1.2)

    assert list(sets["ids"]) == ["p1, p2"]
    assert list(table["verdict"][:4]) == ["drifts", "may drift", "may drift", "no evidence"]


def test_a_gene_that_only_scatters_is_flat_and_one_measured_at_the_end_reaches_its_value():
    genes = pd.DataFrame(
        {
            "gene": ["flat"] * 4 + ["late"],
            "time": [0, 20, 60, 100, 100],
            "mean": [5, 5.4, 4.7, 5.2, 3],
            "sd": [0.5] * 4 + [0.15],
        }
    )
    couples = pd.DataFrame({"parameter": ["V1", "V2"], "gene": ["flat", "late"]})
    curves = posterior_of(branched_problem(seed=0), genes=genes, couples=couples).groups[0].gene_curves
    random = np.random.default_rng(0)

    flat, late = np.median([curves.draw(random)[1] for _ in range(300)], axis=0)

    assert np.abs(flat).max() < 0.02
    assert late[-1] == pytest.approx(np.log(3), abs=0.02)
