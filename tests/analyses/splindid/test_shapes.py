"""The default estimate on rhythms, steps, noise, and data that it cannot fit."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from sbmlkit import InputError, deconvolve
from sbmlkit.analyses.splindid.method import evidence
from sbmlkit.analyses.splindid.method.misfit import OFF_THE_REPLICATES, SCATTERED, TOO_FAST

HOURS = np.arange(0, 48, 4.0)


def wide(values, times=HOURS):
    return pd.DataFrame(np.atleast_2d(values), columns=times).rename_axis("gene")


def rhythms(genes, height, noise, half_life=2.0, seed=0):
    """Synthetic mRNA under R / k = 1 + height cos(w t + phase), and that rate at the sampling times."""
    rng, w, k = np.random.default_rng(seed), 2 * np.pi / 24, np.log(2) / half_life
    wave = height * np.exp(1j * (w * HOURS + rng.uniform(0, 2 * np.pi, (genes, 1))))
    return wide((1 + (wave * k / (k + 1j * w)).real) * rng.lognormal(0, noise, wave.shape)), 1 + wave.real


def rms_error(result, truth):
    return np.sqrt(np.mean((result.rates["rate_over_km"].to_numpy() - truth.ravel()) ** 2))


@given(st.integers(0, 1000), st.integers(1, 12))
def test_the_evidence_is_that_of_a_dense_gaussian_model(seed, features):
    rng = np.random.default_rng(seed)
    rows, scales = rng.normal(size=(1 + features, 9)), evidence.Scales(-1.0, 0.8, -0.5, 1.0)

    found = evidence.weigh.py_func  # its helpers are compiled, and only kernels may call them
    with pytest.MonkeyPatch.context() as patch:
        for name in ("_student", "_tridiagonalise"):
            patch.setattr(evidence, name, getattr(evidence, name).py_func)
        score = found(rows @ rows.T, 9.0, scales).score

    terms = []
    for log_ratio in evidence._LOG_RATIOS:
        covariance = np.eye(9) + np.exp(2 * log_ratio) * rows[1:].T @ rows[1:]
        log_sd = 0.5 * np.log(rows[0] @ np.linalg.solve(covariance, rows[0]) / 9 + 1e-6)
        priors = stats.t.logpdf([log_sd, log_sd + log_ratio], 4, [-1.0, -0.5], [0.8, 1.0]).sum()
        terms.append(priors - 0.5 * np.linalg.slogdet(covariance)[1] - 9 * log_sd)
    assert score == pytest.approx(logsumexp(terms) + np.log(np.log(1.8)), abs=1e-3)


@pytest.mark.parametrize(("first", "target"), [(1, 10), (10, 1), (0.01, 5)])
def test_a_rate_that_was_switched_at_the_first_sample_is_constant(first, target):
    times = np.array([0, 15, 30, 45, 60, 90, 120, 180])
    values = (target + (first - target) * 2 ** (-times / 30)).round(2)

    result = deconvolve(wide(values, times), 30)

    np.testing.assert_allclose(result.rates["rate_over_km"], target, rtol=0.03)
    assert result.fits["weight_at_rest"].item() < 0.01


def test_a_step_in_the_middle_is_flat_on_both_sides():
    times = np.arange(0, 49, 3.0)
    values = (4 - 3 * 2 ** (-(times - 20).clip(0) / 4)) * np.random.default_rng(0).lognormal(0, 0.03, (9, 17))

    rates = deconvolve(wide(values, times), 4).rates.query("abs(time - 20) > 3")

    np.testing.assert_allclose(rates["rate_over_km"], np.where(rates["time"] < 20, 1, 4), rtol=0.15)


def test_rhythms_in_twelve_single_points_are_followed_and_a_period_helps():
    table, truth = rhythms(40, 0.7, 0.12)

    found, told = (deconvolve(table, 2, times=HOURS, period=period) for period in (None, 24))

    assert found.fits["r_squared"].min() > 0.7 and found.misfits.empty
    assert found.fits["period"].median() == pytest.approx(24, abs=1)
    mrna_as_the_answer = np.sqrt(np.mean((table.to_numpy() - truth) ** 2))
    assert rms_error(told, truth) < rms_error(found, truth) < 0.6 * mrna_as_the_answer


def test_sharing_finds_rhythms_that_one_gene_is_too_weak_to_show():
    table, truth = rhythms(150, 0.3, 0.2)

    alone, shared = (deconvolve(table, 2, times=HOURS, share=share) for share in (False, None))

    assert shared.overview.shared
    assert rms_error(shared, truth) < 0.85 * rms_error(alone, truth)


def test_sharing_does_not_depend_on_the_order_of_the_genes_nor_flatten_a_rare_one():
    table = pd.concat([rhythms(149, 0, 0.15)[0], rhythms(1, 0.8, 0.15, seed=1)[0].set_axis([149])])

    fits, turned = (deconvolve(rows.rename_axis("gene"), 2).fits for rows in (table, table[::-1]))

    np.testing.assert_allclose(turned["r_squared"][::-1], fits["r_squared"], atol=1e-6)
    assert fits["r_squared"].iloc[-1] > 0.8


@pytest.mark.parametrize("share", [False, True])
@pytest.mark.parametrize("half_life", [1, 12])
def test_flat_genes_with_noise_stay_flat_and_are_not_flagged(share, half_life):
    result = deconvolve(rhythms(200, 0, 0.2)[0], half_life, share=share)

    swing = np.log(result.rates["rate"]).groupby(result.rates["gene"]).std()
    assert swing.median() < 0.04 and swing.quantile(0.95) < 0.25
    assert result.overview.changing <= 4 and result.overview.misfits <= 2


def test_a_half_life_far_too_long_still_gives_a_curve_and_is_flagged():
    bursts = 0.01 + np.cos(np.pi * np.arange(51) / 12.5) ** 8
    table = wide(bursts * np.random.default_rng(0).lognormal(0, 0.1, (20, 51)), np.arange(51.0))

    result = deconvolve(table, 3, bands=False)

    assert result.fits["r_squared"].min() > 0
    assert list(result.misfits["misfit"]) == [TOO_FAST] * 20


def test_the_noise_of_low_counts_is_no_misfit():
    result = deconvolve(wide(np.random.default_rng(0).poisson(1.0, (90, 12))), 2)

    assert result.overview.misfits <= 3 and result.overview.changing <= 2


def test_genes_that_the_curve_does_not_fit_are_flagged_and_counted():
    rng = np.random.default_rng(0)
    series = {
        "fits": (rhythms(1, 0.7, 0.05)[0].to_numpy(), 2),
        "wrong half-life": (rhythms(1, 0.7, 0.05)[0].to_numpy(), 40),
        "zigzag": ([[1, 12] * 6], 0.5),
    }
    table = pd.concat([wide(values).set_axis([name]) for name, (values, _) in series.items()])

    result = deconvolve(table.rename_axis("gene"), {name: hours for name, (_, hours) in series.items()})

    reasons = result.misfits.set_index("gene")["misfit"].to_dict()
    assert reasons == {"wrong half-life": TOO_FAST, "zigzag": SCATTERED}
    assert result.summary["misfits"] == 2
    assert "does not fit 2 of 3 genes" in result.report().to_text()
    stiff = wide(rhythms(1, 0.7, 0)[0].to_numpy() * rng.lognormal(0, 0.05, (3, 12))).set_axis(["a"] * 3)
    assert deconvolve(stiff.rename_axis("gene"), 0.5, knots=4).misfits["misfit"].item() == OFF_THE_REPLICATES


@pytest.mark.parametrize("options", [{"period": 1440}, {"period": 1}, {"period": np.nan}])
def test_a_period_that_the_samples_cannot_show_is_refused(options):
    with pytest.raises(InputError, match="time unit of the data"):
        deconvolve(rhythms(1, 0.5, 0.1)[0], 2, **options)


def test_bands_cover_rates_of_other_forms():
    study = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/splindid_accuracy.py"))

    coverage = study["other_rates"](genes=20, seed=7)["coverage"]

    assert coverage.mean() > 92 and coverage.min() > 80


def test_clock_genes_of_mouse_liver_keep_their_rhythm(reference):
    result = deconvolve(reference / "omics/clock-genes.tsv", "2h", time_unit="h")

    assert result.fits["r_squared"].min() >= 0.7
    assert result.fits["period"].median() == pytest.approx(24, abs=1)
