import numpy as np
from scipy import stats

from sbmlkit.analyses.lipoprotein.method.clustering import Grouping
from sbmlkit.analyses.lipoprotein.method.forward import lipid_effect, predict_serum
from sbmlkit.analyses.lipoprotein.method.model import Cells, LipidChain, Parameters
from sbmlkit.analyses.lipoprotein.method.readings import MEASURED, ZERO, LipidReadings
from sbmlkit.analyses.lipoprotein.method.reverse import predict_fractions
from sbmlkit.analyses.lipoprotein.method.synthetic import generate
from sbmlkit.analyses.lipoprotein.method.validation import validate
from sbmlkit.analyses.lipoprotein.method.zeros import interpret
from sbmlkit.runs.runner import Runner

NORMAL_QUANTILES = stats.norm.ppf([0.05, 0.5, 0.95])


def known_model(a, error_sd, subject_sd, b=0.0, draws=4000):
    """One lipid, with terms that are practically normal."""
    scales = np.array([error_sd, 1, subject_sd])
    one = Parameters(
        np.array([a]), np.zeros((1, 1, len(a))), scales, np.full(3, 1e6), np.array([b]), np.array(1.0)
    )
    many = Parameters(*(np.repeat(values[None], draws, axis=0) for values in one))
    return LipidChain(many, np.zeros((draws, 1), dtype=int), 0)


def test_a_new_subject_gets_the_noise_of_both_levels():
    cells, draws = Cells(np.ones((1, 1)), np.full((1, 1, 1), 2.0)), known_model([0.8], 0.3, 0.4, b=-0.3)

    for new, sd in ((False, 0.3), (True, 0.5)):
        predicted = predict_serum(cells, draws, np.random.default_rng(0), new_subjects=new)
        np.testing.assert_allclose(
            np.log(predicted[0, 0]), np.log(2) + 0.5 + sd * NORMAL_QUANTILES, atol=0.04
        )


def test_the_reverse_model_gives_the_conjugate_posterior():
    logs = stats.norm.ppf((np.arange(2000) + 0.5) / 2000, 1.0, 0.5)
    fitted = Cells(np.ones((2000, 1)), np.exp(logs).reshape(-1, 1, 1))

    found = predict_fractions(
        fitted, known_model([0.7], 0.3, 0.4, b=-0.5), np.exp([[1.8], [9.0]]), np.random.default_rng(0)
    )

    # A prior of N(1, 0.5^2) meets a measurement of 1.8 - 0.2 with SD 0.5.
    np.testing.assert_allclose(
        np.log(found.quantiles[0, 0, 0]), 1.3 + 0.125**0.5 * NORMAL_QUANTILES, atol=0.05
    )
    np.testing.assert_allclose(found.naive, np.e)
    # The fitted subjects had a serum of 1, so their mean share is e.
    np.testing.assert_allclose(found.by_share[:, 0, 0], np.exp([2.8, 10.0]))
    assert found.unusual[:, 0].tolist() == [False, True]


def test_the_other_lipids_serum_tells_a_subjects_level_of_each_fraction():
    rng = np.random.default_rng(0)
    share = rng.uniform(0.05, 0.95, (80, 1)) * [1, -1] + [0, 1]
    # Each lipid has a level of its own too, so its serum alone says nothing of how it is split.
    amounts = share * rng.lognormal(0, 0.5, (50, 1, 2)) * rng.lognormal(0, 0.2, (50, 80, 1))
    amounts *= rng.lognormal(0, 0.1, amounts.shape)
    serum = amounts.sum(axis=2) * rng.lognormal(0, 0.05, (50, 80))
    one = known_model([0, 0], 0.05, 0.01, draws=500)
    draws = LipidChain(one.parameters._replace(b=np.zeros((500, 80))), np.zeros((500, 80), int), 0)

    found = predict_fractions(Cells(serum[:30], amounts[:30]), draws, serum[30:], rng)

    lower, median, upper = np.moveaxis(found.quantiles, -1, 0)
    model, by_share = (np.median(np.abs(np.log(own / amounts[30:]))) for own in (median, found.by_share))
    assert model < 0.6 * by_share
    assert 0.85 < ((lower < amounts[30:]) & (amounts[30:] < upper)).mean() < 0.96


def test_serum_tells_which_fraction_holds_the_lipid():
    amounts = np.array([[1.0, 0, 0], [0, 20, 0]] * 20)[:, None] * np.linspace(0.9, 1.1, 40)[:, None, None]
    draws = known_model([0, 0, 0], 0.1, 0.1)

    found = predict_fractions(
        Cells(np.ones((40, 1)), amounts), draws, np.array([[1.0], [20]]), np.random.default_rng(0)
    )

    np.testing.assert_allclose(found.detection[:, 0], [[1, 0, 0], [0, 1, 0]], atol=0.01)
    assert np.isnan(found.quantiles[:, 0, 2]).all()


def test_the_lipid_effect_is_its_share_of_the_variance():
    rng = np.random.default_rng(0)
    noise = np.where(rng.random((10, 2000)) < 0.1, np.nan, rng.normal(size=(10, 2000)))

    assert abs(lipid_effect(noise + rng.normal(0, 0.5, 2000))[0] - 0.25 / 1.25) < 0.03
    assert lipid_effect(noise)[1] > 0.01


def test_a_held_out_subject_cannot_reach_its_own_prediction():
    cells, fold = generate(4, lipids=20, subjects=4).cells, [np.array([1])]
    factor = np.array([1, 3.0, 1, 1])[:, None]

    def held_out(serum, amounts, zeros_absent):
        values = np.dstack([serum, amounts])
        readings = LipidReadings(values, np.where(values > 0, MEASURED, ZERO), np.full(values.shape, np.nan))
        study = interpret(readings, np.random.default_rng(0), zeros_absent=zeros_absent)
        return validate(study, Grouping(2, 3), fold, 0, Runner())

    original, changed = (held_out(cells.serum * f, cells.amounts, True) for f in (1, factor))
    np.testing.assert_array_equal(changed.serum, original.serum)
    original, changed = (held_out(cells.serum, cells.amounts * f, False) for f in (1, factor[..., None]))
    np.testing.assert_array_equal(changed.fractions.quantiles, original.fractions.quantiles)
