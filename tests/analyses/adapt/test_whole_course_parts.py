"""The whole-course estimator's parts, against dense algebra, enumeration and the engine."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from drifting_pathways import branched_problem, chain_problem
from drifting_truths import chain_truth, diet_truth
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import gammaln, logsumexp, softmax

import sbmlkit
from sbmlkit.analyses.adapt.inputs import merge_settings, prepare
from sbmlkit.analyses.adapt.method.whole_course import priors
from sbmlkit.analyses.adapt.method.whole_course.draws import Draws
from sbmlkit.analyses.adapt.method.whole_course.drift import judge_drift
from sbmlkit.analyses.adapt.method.whole_course.gene_evidence import judge_genes
from sbmlkit.analyses.adapt.method.whole_course.kernels.sweeps import Chosen, Marginal, sweep
from sbmlkit.analyses.adapt.method.whole_course.kernels.whitening import decorrelate
from sbmlkit.analyses.adapt.method.whole_course.linear import Block, Linear, causal_bands
from sbmlkit.analyses.adapt.method.whole_course.members import PosteriorMembers
from sbmlkit.analyses.adapt.method.whole_course.posterior import Posterior
from sbmlkit.analyses.adapt.method.whole_course.scouts import searches_of
from sbmlkit.analyses.adapt.method.whole_course.simulation import EngineSearch, KernelSearch
from sbmlkit.analyses.adapt.validation import _without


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
    for search in (KernelSearch(readings, 1e-7), EngineSearch(readings, group.prior, 1e-9)):
        by_table, by_levels = next(search.jacobians(table, levels))
        by_table[group.baselines] += (by_changes * by_baselines[..., None])[0, :, :1] * by_levels[:, 0]
        found.append([search(table, levels), by_table, by_levels[:, 1:].copy()])

    for own, true in zip(*found, strict=True):
        np.testing.assert_allclose(own, true, atol=2e-4 * np.abs(true).max())


@settings(max_examples=20)
@given(st.lists(st.integers(1, 12), min_size=1, max_size=3), st.integers(0, 1000))
def test_the_linear_model_agrees_with_dense_algebra(points, seed):
    random, blocks, dense = np.random.default_rng(seed), [], []
    for which, count in enumerate(points):
        shared, own = random.normal(size=(2, count)), np.zeros((len(points), 6, count))
        own[which] = random.normal(size=(6, count))
        blocks.append(Block(shared, own[which]))
        dense.append(np.vstack([shared, *own]).T)
    matrix, linear, target = np.vstack(dense), Linear(blocks), random.normal(size=sum(points))
    covariance, further = np.eye(len(target)) + matrix @ matrix.T, random.normal(size=(4, points[0]))

    unknowns, effect = linear.solve(target)
    columns, precision, weighted = linear.marginal(0, target, further)

    inverse, first = np.linalg.inv(covariance), slice(points[0])
    np.testing.assert_allclose(unknowns, matrix.T @ inverse @ target, atol=1e-8)
    np.testing.assert_allclose(effect, matrix @ unknowns, atol=1e-8)
    np.testing.assert_allclose(columns @ weighted, further @ (inverse @ target)[first], atol=1e-8)
    np.testing.assert_allclose(
        columns @ precision @ columns.T, further @ inverse[first, first] @ further.T, atol=1e-8
    )
    assert linear.log_evidence(target) - len(target) * np.log(2 * np.pi) / 2 == pytest.approx(
        stats.multivariate_normal(cov=covariance).logpdf(target), abs=1e-6
    )


def test_a_members_linear_model_has_the_derivatives_of_its_residuals():
    """With genes, correlated errors, and constant parameters, which are cut down to one unknown."""
    posterior, random = posterior_of(sbmlkit.load("hepalip2")), np.random.default_rng(0)
    draws = Draws(posterior, searches_of(posterior, 1e-7, 1e-6), [random], drifts=True)
    draws.means[:], draws.errors[:] = posterior.noise.means(draws.tables, posterior.points.typical[None])
    draws.kinds[0][0], draws.correlation[0] = np.arange(22) % 8, 0.9
    draws.place(0, draws.all, np.zeros((1, *posterior.groups[0].shape)))
    draws.x[0] = 0.3 * draws.centre[0]
    draws.begin(draws.all)
    draws.differentiate(draws.all)
    free, move = draws.free(0), np.zeros(posterior.size)
    move[free] = random.normal(size=len(free))

    [weights] = draws.residuals(draws.predicted, draws.all)[1]
    [block] = draws.linearise(0, weights).blocks

    up, down = (
        draws.residuals(draws.predict(draws.x + h * move, draws.all), draws.all)[0][0] for h in (1e-4, -1e-4)
    )
    for found in (move[free] @ np.vstack([block.shared, block.own]), draws.effect(0, weights, move)):
        np.testing.assert_allclose(found, (up - down) / 2e-4, atol=2e-3 * np.abs(found).max())


def log_prior_of_sizes(kinds):
    counts, alpha = np.bincount(priors.KIND_SIZES[kinds], minlength=5), priors.SIZE_COUNTS

    def log_beta(x):
        return gammaln(x).sum(axis=1) - gammaln(x.sum(axis=1))

    return logsumexp(log_beta(alpha + counts) - log_beta(alpha), b=priors.REGIME_SHARES)


def all_constant(count, has_genes):
    sizes, couplings = np.zeros((2, 5)), priors.COUPLING_COUNTS + np.eye(3)[0] * sum(has_genes)
    sizes[0, 0] = count
    return Chosen(
        np.zeros(count, int), np.zeros(count, int), np.array(has_genes), sizes, couplings, np.zeros(count)
    )


def test_sweeps_visit_kinds_and_couplings_as_often_as_enumeration_says():
    prior, random = posterior_of(sbmlkit.load("toy"), knots=1).groups[0].prior, np.random.default_rng(1)
    # The columns are alike, so they can stand in for each other. Only the first has genes.
    columns = random.normal(size=(3, 5, 7)) + 3 * random.normal(size=(5, 7))
    columns[1:, 0] = 0
    gene, data = columns[0, 0], columns[0].T @ [0.8, 0.3, 0.5, 0.9, 1.0] + random.normal(size=7)

    def moments(kinds, coupling):
        own = [c[1:].T @ prior.covariances[kind] @ c[1:] for c, kind in zip(columns, kinds, strict=True)]
        through_gene = np.outer(gene, gene) * priors.COUPLING_SDS[coupling] ** 2
        return priors.COUPLING_MEANS[coupling] * gene, np.eye(7) + sum(own) + through_gene

    states, scores = list(product(range(8), range(8), range(8), range(3))), []
    for *kinds, coupling in states:
        classes = [kinds[:1], kinds[1:]] if coupling else [kinds]
        shares = np.log(priors.KIND_SHARES[kinds].prod() * priors.COUPLING_COUNTS[coupling])
        likelihood = stats.multivariate_normal.logpdf(data, *moments(kinds, coupling))
        scores.append(sum(map(log_prior_of_sizes, classes)) + shares + likelihood)
    precision = np.linalg.inv(moments([0, 0, 0], 0)[1])
    marginal, choices = Marginal(columns, precision, precision @ data, columns[:, 1]), prior.choices()
    chosen, visited = all_constant(3, [True, False, False]), []
    for _ in range(8000):
        sweep(marginal, choices, chosen, 1, random)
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
    own = (random.normal(size=(5, 40, count)) * (knots[:, None, None] - 1 < times)).reshape(-1, count)
    bands = [(band, 40 * felt) for band, felt in causal_bands(times, knots)]

    root = Block(np.ones((1, count)), own, bands).root

    np.testing.assert_allclose(root @ root.T, np.eye(count) + own.T @ own, atol=1e-9)


def test_many_sweeps_at_once_leave_the_precision_of_the_kinds_that_they_chose():
    prior, random = posterior_of(sbmlkit.load("toy"), knots=1).groups[0].prior, np.random.default_rng(2)
    columns, data = 0.3 * random.normal(size=(30, 5, 60)), random.normal(size=60)
    columns[:, 0] = 0

    def precision_of(kinds):
        own = [c[1:].T @ prior.covariances[kind] @ c[1:] for c, kind in zip(columns, kinds, strict=True)]
        return np.linalg.inv(np.eye(60) + sum(own))

    precision, chosen = precision_of([0] * 30), all_constant(30, [False] * 30)
    marginal = Marginal(
        columns, precision, precision @ (data + columns[:3, 1:].sum(axis=(0, 1))), columns[:, 1]
    )

    sweep(marginal, prior.choices(), chosen, 20, random)

    assert chosen.kinds.any()
    np.testing.assert_allclose(precision, precision_of(chosen.kinds), atol=1e-8)


def test_a_parameter_that_others_make_up_for_has_no_wall():
    """The last capacity trades against the supply. Raised alone, it floods a hidden step."""
    posterior = posterior_of(chain_problem(8).with_parameters({"V2": {"nominal": 7.0}}))

    upper = PosteriorMembers(posterior, 0, 1e-6).scout()["runnable"][1]

    assert np.isinf(upper[posterior.baseline.space.ids.index("V8")])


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
    assert verdict(-3.0, np.linspace(-9, 0, 99)) == "not shown"
    assert verdict(-9.0, np.linspace(-8, 0, 99)) == "contradict"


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


def test_about_even_odds_are_no_evidence():
    drifted = np.random.default_rng(0).random((1000, 2)) < [0.85, 0.6]

    table = judge_drift(["likely", "open"], drifted[:, :, None] * 1.0, drifted * 1.0, 1.2)[0]

    assert list(table["verdict"]) == ["may drift", "no evidence"]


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
