"""`sample` against posteriors that are known exactly."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import sbmlkit
from sbmlkit.analyses.sampling.method import chains, procedure
from sbmlkit.analyses.sampling.method.density import Density
from sbmlkit.analyses.sampling.method.modes import find_modes

sample = partial(sbmlkit.sample, seed=1, workers=1, chains=2, warmup=200)
LEVELS = [0.5, 0.025, 0.975]


def prior(kind, arguments):
    return {"objectivePriorType": kind, "objectivePriorParameters": arguments}


def version_2(**columns):
    """The data say nothing of g."""
    return sbmlkit.make_problem(
        "A' = 0; A = 1",
        parameters=pd.DataFrame(
            [
                {
                    "parameterId": "g",
                    "lowerBound": 0.01,
                    "upperBound": 100,
                    "nominalValue": 1,
                    "estimate": "true",
                    **columns,
                }
            ]
        ),
        observables=pd.DataFrame(
            [{"observableId": "y", "observableFormula": "A + 0 * g", "noiseFormula": 1}]
        ),
        measurements=pd.DataFrame([{"observableId": "y", "time": 1, "measurement": 1}]),
    )


@pytest.fixture(scope="module")
def regression(line):
    return sample(line(), draws=1500)


def test_a_straight_line_has_the_posterior_of_linear_regression(line, regression):
    sd = 0.5 * np.sqrt(np.diag(line.inverse))

    found = regression.posterior[["median", "lower", "upper"]].to_numpy()

    assert regression.converged and regression.report().to_text().startswith("Converged")
    np.testing.assert_allclose(
        (found - line.estimates[:, None]) / sd[:, None], [[0, -1.96, 1.96]] * 2, atol=0.2
    )
    assert regression.draws.corr().iloc[0, 1] == pytest.approx(
        0.25 * line.inverse[0, 1] / sd.prod(), abs=0.03
    )


def test_a_saved_posterior_opens_and_predicts(line, regression, tmp_path):
    again = sbmlkit.open(regression.save(tmp_path / "out"))

    (row,) = sbmlkit.predict(tmp_path / "out", times=[10], outputs="y").predictions.itertuples()

    pd.testing.assert_frame_equal(again.draws, regression.draws)
    assert again.report().to_text() == regression.report().to_text()
    sd = 0.5 * np.sqrt([1, 10] @ line.inverse @ [1, 10])
    assert [row.lower, row.upper] == pytest.approx(
        line.estimates @ [1, 10] + 1.96 * sd * np.array([-1, 1]), abs=0.2 * sd
    )


PRIORS = {
    "none_on_log": (("log10", 0.01, 100, 1), stats.loguniform(0.01, 100)),
    "uniform_on_log": (("log10", 0.01, 100, 1, prior("uniform", "0.01;100")), stats.uniform(0.01, 99.99)),
    "normal_on_ln": (("log", 0.01, 100, 1, prior("normal", "1;2")), stats.truncnorm(-0.495, 49.5, 1, 2)),
    "lognormal": (("log10", 1e-9, 1e9, 1, prior("logNormal", "1;0.7")), stats.lognorm(0.7, 0, np.e)),
    "on_scale": (("log10", 1e-9, 1e9, 1, prior("parameterScaleNormal", "0;1")), stats.lognorm(np.log(10))),
    "unbounded": (("lin", -np.inf, np.inf, 1, prior("laplace", "3;2")), stats.laplace(3, 2)),
    "from_above": (("lin", -np.inf, 0, -1, prior("normal", "0;1")), stats.truncnorm(-np.inf, 0)),
    "from_below": (("lin", 0, np.inf, 1, prior("normal", "0;1")), stats.halfnorm()),
}


@pytest.fixture(scope="module")
def uninformed(make):
    parameters = {name: row for name, (row, _) in PRIORS.items()}
    return make("x' = 0; x = 1", parameters, "x", [1], [1])


def test_without_information_every_scale_and_prior_gives_the_prior(uninformed):
    result = sample(uninformed, draws=1500)

    for name, (_, distribution) in PRIORS.items():
        assert stats.kstest(result.draws[name], distribution.cdf).statistic < 0.05, name
    assert (result.posterior["narrowing"] > 0.8).all()


@given(st.integers(0, 2**32))
def test_the_gradient_is_that_of_the_density(uninformed, seed):
    density, u = Density(uninformed, "auto", 1e-8), np.random.default_rng(seed).normal(0, 0.5, len(PRIORS))

    np.testing.assert_allclose(
        density(u)[1], optimize.approx_fprime(u, lambda u: density(u)[0]), rtol=1e-4, atol=1e-4
    )
    np.testing.assert_allclose(density.unbounded.inverse(density.unbounded(u)[0]), u, atol=1e-7)


@pytest.mark.parametrize("columns", [{}, {"priorDistribution": "uniform", "priorParameters": "0.01;100"}])
def test_a_uniform_prior_of_version_2_is_uniform_here_and_in_pypesto(columns):
    import pypesto.sample

    problem = version_2(**columns)
    theirs = sbmlkit.to_pypesto(problem)
    np.random.seed(0)  # noqa: NPY002
    sampler = pypesto.sample.AdaptiveMetropolisSampler({"show_progress": False})

    trace = pypesto.sample.sample(theirs, 3000, sampler, x0=np.array([30.0])).sample_result.trace_x

    assert theirs.x_scales == ["lin"]
    assert np.median(trace) == pytest.approx(50, abs=8)
    assert sample(problem, draws=1000).posterior["median"][0] == pytest.approx(50, abs=5)


def test_pypesto_can_tell_the_priors_from_the_likelihood(line):
    theirs = sbmlkit.to_pypesto(line(b=("lin", -50, 50, 1, prior("normal", "0;2"))))
    theirs.fix_parameters([0], [1.0])

    assert theirs.x_priors([3.0]) == pytest.approx(-stats.norm(0, 2).logpdf(3))
    likelihood = stats.norm(1 + 3 * line.times, 0.5).logpdf(line.values).sum()
    assert theirs.objective([3.0]) - theirs.x_priors([3.0]) == pytest.approx(-likelihood)


def two_peaks(make, centre):
    parameters = {"k": ("lin", -5, 5, 1, prior("normal", f"{centre};1"))}
    problem = make("x' = k^2; x = 0; k = 1", parameters, "x", [1], [4], noise=0.1)
    return sbmlkit.fit(problem, starts=20, optimizer="lm", seed=1, workers=1)


def test_separate_modes_are_reported_with_their_weights(make):
    result = sample(two_peaks(make, 0.25), chains=None)

    assert not result.converged and "2 separate modes" in result.report().warnings[0]
    np.testing.assert_allclose(result.posterior["median"], [2, -2], atol=0.01)
    share = 1 / (1 + np.exp(-1))
    assert result.modes["weight"][0] == pytest.approx(share, abs=0.02)
    assert np.mean(result.ensemble.conditions["c"].parameters > 0) == pytest.approx(share, abs=0.02)


def test_a_mode_without_weight_is_left_behind(make):
    result = sample(two_peaks(make, 2), chains=None)

    assert result.converged and result.summary["negligible_modes"] == 1
    assert (result.draws["k"] > 0).all()


def test_chains_that_only_crawl_are_not_taken_for_modes():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(2, 500, 3)) + 100 * np.arange(2)[:, None, None]
    crawling = noise + rng.normal(size=(2, 500, 3)).cumsum(axis=1)

    mixed, slow = (
        find_modes([chains.Chain(own, np.zeros(500), np.zeros(500), 0, 0, "") for own in draws])
        for draws in (noise, crawling)
    )

    assert (len(mixed), len(slow)) == (2, 1)


@pytest.mark.parametrize(
    ("worst", "expected"),
    [
        ((1.0, 900, 0), None),
        ((1.0, 900, 2), (1000, 0.95)),
        ((1.03, 200, 2), (3000, 0.93)),
        ((1.5, 9, 0), None),
    ],
)
def test_a_second_run_mends_what_fell_short_if_it_can(monkeypatch, worst, expected):
    monkeypatch.setattr(procedure.Sampled, "worst", procedure.Worst(*worst))

    raised = procedure._raised(procedure.Sampled([], [None], 0, procedure.Effort()))

    assert (raised and (raised.draws, raised.target_accept)) == expected


def test_data_that_the_model_cannot_fit_are_named(make):
    problem = make("x' = k; x = 0; k = 1", {"k": ("lin", -9, 9, 1)}, "x", [1, 2, 3], [1, 5, 1], noise=0.1)

    text = sample(problem, draws=50).report().to_text()

    assert text.startswith("Warning: Not converged") and "does not fit" in text


def test_a_run_resumes_and_does_not_depend_on_workers(line, written, command, tmp_path, monkeypatch):
    options = written(line()), "--draws", 50, "--warmup", 50, "--seed", 1
    assert command("sample", *options, "--chains", 2, "--workers", 1, "--out", tmp_path / "a")[0] == 0
    assert command("sample", *options, "--chains", 3, "--workers", 2, "--out", tmp_path / "b")[0] == 0
    ran, nuts = [], chains.nuts
    monkeypatch.setattr(chains, "nuts", lambda *a, **k: ran.append(1) or nuts(*a, **k))

    assert command("sample", *options, "--chains", 3, "--workers", 1, "--out", tmp_path / "a")[0] == 0

    assert len(ran) == 1
    pd.testing.assert_frame_equal(sbmlkit.open(tmp_path / "a").draws, sbmlkit.open(tmp_path / "b").draws)


@pytest.mark.parametrize(
    ("options", "fault"),
    [({"draws": 10**9}, "limit"), ({"chains": 0}, "chains must"), ({"target_accept": 1}, "between")],
)
def test_bad_options_are_refused(line, options, fault):
    with pytest.raises(sbmlkit.InputError, match=fault):
        sample(line(), **options)


def test_a_parameter_needs_bounds_or_a_prior(line):
    with pytest.raises(sbmlkit.InputError, match="b has neither finite bounds nor a prior"):
        sample(line(b=("lin", 0, np.inf, 1)))
