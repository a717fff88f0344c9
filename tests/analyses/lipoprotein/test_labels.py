import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbmlkit.analyses.lipoprotein.method.clustering import Grouping, adjusted_rand_index, estimate_labels
from sbmlkit.analyses.lipoprotein.method.composition import Membership
from sbmlkit.analyses.lipoprotein.method.joint import joint_chain
from sbmlkit.analyses.lipoprotein.method.label_moves import Observations, exact_sweep
from sbmlkit.analyses.lipoprotein.method.model import Cells, LipidChain, Parameters
from sbmlkit.analyses.lipoprotein.method.nuts import nuts_chain
from sbmlkit.analyses.lipoprotein.method.posterior import LipidPosterior, aligned
from sbmlkit.analyses.lipoprotein.method.synthetic import generate
from sbmlkit.analyses.lipoprotein.method.whitening import linearise
from sbmlkit.estimation.sampler import Effort


def test_label_moves_leave_the_posterior_unchanged():
    """Labels, h and b drawn from the prior are a posterior draw for the data that they generate."""
    rng = np.random.default_rng(0)
    a, scale, dof = (
        np.array([[0.3, -0.3], [-0.2, 0.2]]),
        np.array([0.1, 0.35, 1, 0.5]),
        np.array([3.0, 8, 4, 4]),
    )
    amounts = np.array([[[1, 0], [1, 2], [0, 1], [3, 1.0]], [[1, 1], [0, 2], [0, 1], [1, 0]]])
    reference = Parameters(a, np.zeros((2, 2, 2)), scale, dof, np.zeros(4), 0.3)

    def fitted(labels, h, b):
        return (np.exp(a[:, None] + h)[labels].swapaxes(0, 1) * amounts).sum(axis=-1) * np.exp(b)

    def statistics(labels, h, b, serum, profiles):
        errors = np.log(serum / fitted(labels, h, b)) / scale[labels]
        apart = ((labels == labels[:, None]) * np.log1p((profiles - profiles.T) ** 2)).mean()
        return labels.mean(), labels.var(), np.log1p(errors**2).mean(), np.log1p(h**2).mean(), b @ b, apart

    changes, moved = [], 0
    for _ in range(4000):
        labels, h = rng.integers(2, size=4), scale[-1] * rng.standard_t(dof[-1], (2, 2, 2))
        b, sd = rng.normal(0, reference.b_scale, 4), np.sqrt(4 / rng.chisquare(4, 2))
        profiles = rng.normal(rng.normal(0, sd)[labels], sd[labels])[:, None]
        serum = fitted(labels, h, b) * np.exp(scale[labels] * rng.standard_t(dof[labels], (2, 4)))
        cells, members = Cells(serum, amounts), Membership.of(labels, 2, 0, profiles)
        before, linear = statistics(labels, h, b, serum, profiles), linearise(cells, reference)
        for _ in range(4):
            random = rng.gumbel(size=(4, 2)), -rng.exponential(size=4)
            exact_sweep(Observations.of(cells), linear, reference._replace(h=h, b=b), members, *random)
        changes.append(np.subtract(statistics(members.labels, h, b, serum, profiles), before))
        moved += (members.labels != labels).sum()

    assert moved > 1600  # a tenth of the labels: standing still would pass too
    assert (np.abs(np.mean(changes, axis=0)) < 3.5 * np.std(changes, axis=0) / np.sqrt(len(changes))).all()


def test_with_one_cluster_the_joint_sampler_agrees_with_nutpie():
    cells, rng = generate(5, lipids=12, subjects=4).cells, np.random.default_rng(1)

    joint = joint_chain(cells, Grouping(1, 3), 1500, 200, rng).parameters
    nuts = nuts_chain(cells, np.zeros(12, dtype=int), Effort(1, 1500, 200), rng).parameters

    for ours, theirs in zip(joint, nuts, strict=True):
        quartiles = np.quantile(theirs, [0.25, 0.5, 0.75], axis=0)
        shares_below = (ours[:, None] < quartiles).mean(axis=0).reshape(3, -1)
        assert np.abs(shares_below - [[0.25], [0.5], [0.75]]).max() < 0.11


def test_estimated_labels_find_the_generators_clusters_in_any_order():
    study, rng = generate(21), np.random.default_rng(0)
    order = rng.permutation(210)
    cells = Cells(study.cells.serum[:, order], study.cells.amounts[:, order])

    labels, _ = estimate_labels(cells, Grouping(5, 10), rng)

    assert adjusted_rand_index(labels, study.labels[order]) >= 0.8


def test_no_draw_has_a_cluster_below_the_least_size():
    cells = generate(3, lipids=24, subjects=4).cells

    labels = joint_chain(cells, Grouping(4, 5), 60, 10, np.random.default_rng(0)).labels

    assert min(np.bincount(draw, minlength=4).min() for draw in labels) >= 5
    assert (labels != labels[0]).any()


def test_the_adjusted_rand_index_of_a_worked_example():
    # 2 pairs share a cluster in both, 6 and 3 in either, of 15: (2 - 1.2) / (4.5 - 1.2).
    assert adjusted_rand_index(np.array([0, 0, 0, 1, 1, 1]), np.array([0, 0, 1, 1, 2, 2])) == pytest.approx(
        8 / 33
    )


@given(st.permutations(range(3)))
def test_chains_that_number_their_clusters_differently_are_matched(order):
    rng, order = np.random.default_rng(0), np.array(order)
    labels = np.array([[0, 0, 0, 1, 1, 2]] * 2)
    a, h, scale, dof = (rng.random(shape) for shape in ((2, 3, 4), (2, 3, 5, 4), (2, 5), (2, 5)))
    terms, of_lipids = [*order, 3, 4], (rng.random((2, 6)), rng.random(2))
    renamed = LipidChain(
        Parameters(a[:, order], h[:, order], scale[:, terms], dof[:, terms], *of_lipids),
        np.argsort(order)[labels],
        0,
    )

    for chain in aligned([renamed, LipidChain(Parameters(a, h, scale, dof, *of_lipids), labels, 0)]):
        np.testing.assert_array_equal(chain.labels, labels)
        for found, expected in zip(chain.parameters, (a, h, scale, dof, *of_lipids), strict=True):
            np.testing.assert_array_equal(found, expected)


def test_a_lipid_stuck_in_different_clusters_is_disputed_and_one_that_switches_is_not():
    labels = np.array([[[0, 0, 0], [0, 0, 1]], [[0, 1, 1], [0, 1, 0]]])  # chain, draw, lipid
    parameters = Parameters(np.zeros((2, 2, 2, 1)), *[None] * 5)

    assert LipidPosterior(parameters, labels, 0).disputed().tolist() == [1]
