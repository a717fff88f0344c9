"""Censored and missing values, on synthetic studies that the model did not generate."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import sbmlkit
from sbmlkit.analyses.lipoprotein.lipidomics import arrange
from sbmlkit.analyses.lipoprotein.lipids import read_lipidomics
from sbmlkit.analyses.lipoprotein.method.imputation import complete
from sbmlkit.analyses.lipoprotein.method.limits import log_limits
from sbmlkit.analyses.lipoprotein.method.readings import CENSORED, MEASURED, MISSING, LipidReadings
from sbmlkit.analyses.lipoprotein.method.zeros import interpret
from sbmlkit.papers.lipoprotein import recovery

QUICK = {"chains": 2, "draws": 200, "folds": 0, "seed": 1, "workers": 1}


@pytest.fixture
def studies(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    return importlib.import_module("lipoprotein_accuracy")


def readings(table):
    return arrange(read_lipidomics(table)).readings


def test_imputed_amounts_have_the_moments_of_the_conditional_normal():
    rng = np.random.default_rng(0)
    logs = rng.multivariate_normal([0, 0], [[0.25, 0.15], [0.15, 0.25]], (60, 40))
    status, limits = np.full((60, 40, 3), MEASURED), np.full((60, 40, 3), -0.5)
    status[..., 2] = np.select([rng.random((60, 40)) < 0.1, logs[..., 1] < -0.5], [MISSING, CENSORED])
    values = np.dstack([np.ones((60, 40)), np.exp(logs)]) * (status == MEASURED)

    found = complete(LipidReadings(values, status, np.exp(limits)), rng).zeros_censored.amounts[..., 1]

    mean, sd = 0.6 * logs[..., 0], 0.4
    below = mean + sd * stats.truncnorm.mean(-np.inf, (-0.5 - mean) / sd)
    for kind, expected in ((MISSING, mean), (CENSORED, below)):
        errors = (np.log(found) - expected)[status[..., 2] == kind]
        assert 0 < errors.mean() + 0.02 < 0.1  # the mean of the log of a sum lies a little higher
    assert (found[status[..., 2] == CENSORED] < np.exp(-0.5)).all()


def test_one_unstated_limit_for_the_table_is_found(studies):
    table, _ = studies.physiological_study(3)

    limits = np.exp(log_limits(readings(studies.with_gaps(table, 3))))

    np.testing.assert_allclose(limits, table.stack().quantile(0.15), rtol=0.02)


@pytest.mark.parametrize("limits", ["table", "column", "lipid"])
def test_zeros_that_hide_amounts_are_censored(studies, limits):
    table = studies.with_gaps(studies.physiological_study(4)[0], 4, "0", limits)

    assert not interpret(readings(table), np.random.default_rng(0)).zeros_absent


def test_empty_cells_are_sorted_into_censored_and_missing(studies):
    table, _ = studies.physiological_study(5)
    marked, empty = (readings(studies.with_gaps(table, 5, mark)) for mark in ("<LOD", ""))

    status = interpret(empty, np.random.default_rng(0)).cells.status

    unknown = marked.status != MEASURED
    assert (status == marked.status)[unknown].mean() > 0.85


def test_intervals_cover_with_15_percent_censored_and_5_percent_missing(studies):
    covered = 0
    for seed, mark in enumerate(["<LOD", "0", ""], start=100):
        table, truth = studies.physiological_study(seed)
        fit = sbmlkit.lipoprotein(studies.with_gaps(table, seed, mark), **QUICK)
        covered += recovery(fit.coefficients, truth)[0]
        assert fit.overview.fits_data and fit.overview.censored > fit.overview.missing > 0

    assert covered >= 0.9 * 48


def test_a_fit_with_gaps_is_saved_and_predicts(studies, tmp_path):
    table, _ = studies.physiological_study(6, (4, 4, 3, 3), 6)
    gaps = studies.with_gaps(table, 6, limits="column")

    sbmlkit.lipoprotein(gaps, "joint", n_clusters=2, out=tmp_path, **QUICK | {"draws": 30, "folds": 2})

    fit = sbmlkit.open(tmp_path)
    predicted = fit.predict_fractions(table.reset_index().query("subject == 0")).dropna(subset="median")
    assert "below a detection limit" in fit.report().to_text()
    assert "mean share" in fit.report().to_text()
    assert set(fit.tables["imputed"]["status"]) == {"below the limit", "missing"}
    measured = table.loc[0].stack()[list(zip(predicted["lipid"], predicted["fraction"], strict=True))]
    assert np.corrcoef(np.log(predicted["median"]), np.log(measured))[0, 1] > 0.9


def test_serum_of_other_subjects_is_said_not_to_fit(studies):
    table, _ = studies.physiological_study(7)
    table["serum"] = np.roll(table["serum"], 40)

    fit = sbmlkit.lipoprotein(table.reset_index(), **QUICK | {"draws": 50, "folds": 2})

    assert fit.overview.fits_data is False
    assert "do not explain" in fit.report().to_text()
