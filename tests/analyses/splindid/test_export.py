import numpy as np
import pandas as pd
import pytest
import roadrunner
from scipy.stats import norm

import sbmlkit
from sbmlkit import InputError, deconvolve


def replay(problem, times):
    runner = roadrunner.RoadRunner(problem.model.sbml)
    runner.integrator.relative_tolerance = 1e-9
    wanted = np.union1d(0, times)
    return np.array(runner.simulate(times=list(wanted), selections=["[M]", "R"]))[-len(times) :].T


@pytest.mark.parametrize("gene", ["CDC5", "SLT2"])
@pytest.mark.parametrize("paper", [False, True])
def test_roadrunner_reproduces_the_fit(gene, paper):
    result = deconvolve("cdc5-slt2", None if paper else "cdc5-slt2", genes=[gene], paper=paper)

    mrna, rate = replay(result.problem(), result.rates["time"])

    np.testing.assert_allclose(mrna, result.rates["mrna"], rtol=1e-5)
    np.testing.assert_allclose(rate, result.rates["rate"], rtol=1e-5)


@pytest.mark.parametrize("first", [-4, 30])
def test_a_series_need_not_start_at_time_zero(rising, first):
    table = rising()
    result = deconvolve(table.assign(time=table["time"] + first), 1.4)

    mrna, _ = replay(result.problem("a"), result.rates["time"] - min(first, 0))

    np.testing.assert_allclose(mrna, result.rates["mrna"], rtol=1e-5)


def test_the_petab_problem_is_valid_and_has_the_likelihood_of_the_fit(rising, tmp_path):
    import petab.v1 as petab

    table = rising(["../a <b>"])
    deconvolve(table, 1.4, export=["../a <b>"], out=tmp_path)
    result, path = sbmlkit.open(tmp_path), tmp_path / "genes/_a_b_/problem.yaml"
    fit = result.fits.iloc[0]
    mrna = np.interp(table["time"], result.rates["time"], result.rates["mrna"])
    expected = norm.logpdf(table["value"], mrna, np.hypot(fit["sd_intercept"], fit["sd_slope"] * mrna)).sum()

    assert not petab.lint_problem(petab.Problem.from_yaml(path))
    assert sbmlkit.simulate(path).summary["llh"] == pytest.approx(expected, abs=1e-3)
    assert "kM" not in result.problem().estimated


def test_a_gene_without_a_half_life_or_a_fit_is_not_exported_by_guess(rising):
    result = deconvolve(pd.concat([rising("a"), rising("b", times=[0])]), assume=[1, 2], bands=False)

    with pytest.raises(InputError, match="fitted with: 1, 2"):
        result.problem("a")
    with pytest.raises(InputError, match="too few points"):
        result.problem("b")
    assert result.problem("a", half_life=2).model.initial["kM"].value == pytest.approx(np.log(2) / 2)
