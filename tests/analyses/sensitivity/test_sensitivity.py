"""`sensitivity` against closed forms."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import sbmlkit

sensitivity = partial(sbmlkit.sensitivity, seed=1, workers=1)


@pytest.fixture(scope="module")
def chain(make):
    parameters = {name: ("log10", 1e-2, 1e2, value) for name, value in (("a", 1), ("b", 0.3), ("idle", 1))}
    return make(
        "first: A -> B; a * A\nB -> ; b * B\nA = 1; B = 0; a = 1; b = 1; idle = 1", parameters, "B", [5], [1]
    )


def of_chain(a, b, time):
    """d ln B / d ln a, for B = a (exp(-a t) - exp(-b t)) / (b - a)."""
    return 1 + a / (b - a) - a * time * np.exp(-a * time) / (np.exp(-a * time) - np.exp(-b * time))


def test_a_chain_has_its_closed_form_and_its_spread(chain, tmp_path):
    draws = np.exp(np.random.default_rng(0).normal(np.log([1, 0.3, 1]), 0.1, (200, 3)))

    result = sensitivity(sbmlkit.Ensemble.constant(chain, draws), out=tmp_path / "out")

    rows = result.sensitivities.query("parameter == 'a' and time > 0")
    expected = of_chain(*draws.T[:2], rows["time"].to_numpy()[:, None])
    np.testing.assert_allclose(
        rows[["median", "lower", "upper"]], np.quantile(expected, [0.5, 0.025, 0.975], axis=1).T, atol=1e-4
    )
    assert result.ranking["parameter"].iloc[-1] == "idle"
    text = sbmlkit.open(tmp_path / "out").report().to_text()
    assert "responds to idle" in text and "Warning" not in text


def test_a_reaction_gives_its_control_coefficient(chain):
    rows = sensitivity(chain, outputs=["A", "B^2"], parameters="first", times=[2]).sensitivities

    np.testing.assert_allclose(rows["median"], [-2, 2 * of_chain(1, 0.3, 2)], atol=1e-5)
    assert rows["lower"].isna().all()


def test_sobol_indices_of_the_ishigami_function(make, written, command, tmp_path):
    parameters = dict.fromkeys("abc", ("lin", -np.pi, np.pi, 1))
    problem = make(
        "x' = sin(a) + 7 * sin(b)^2 + 0.1 * c^4 * sin(a); x = 0; a=0; b=0; c=0", parameters, "x", [1], [1]
    )

    status, _ = command(
        "sensitivity", written(problem), "--global", "--time", 1, "--seed", 1, "--out", tmp_path / "o"
    )

    found = pd.read_csv(tmp_path / "o/sobol.tsv", sep="\t")
    assert status == 0
    np.testing.assert_allclose(found["first"], [0.3139, 0.4424, 0], atol=0.015)
    np.testing.assert_allclose(found["total"], [0.5576, 0.4424, 0.2437], atol=0.015)


def test_sobol_indices_follow_priors_and_count_failures(make):
    prior = {"objectivePriorType": "normal", "objectivePriorParameters": "0;2"}
    parameters = {"a": ("lin", -50, 50, 1, prior), "b": ("lin", -6, 6, 1), "c": ("lin", -1, 9, 1)}
    problem = make("x' = a + b + 1e-9 * sqrt(c); x = 0; a = 0; b = 0; c = 0", parameters, "x", [1], [1])

    result = sensitivity(problem, global_=True, samples=2048, times=[0, 1])

    np.testing.assert_allclose(result.sobol["total"], [0, 4 / 16, 0, 12 / 16, 0, 0], atol=0.03)
    assert len(result.tables["sobol_failures"]) == pytest.approx(2048 * 5 / 10, rel=0.02)
    assert "samples could not be simulated" in result.report().to_text()


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"parameters": "aa"}, "no parameter 'aa'"),
        ({"parameters": "A"}, "is a state"),
        ({"outputs": "C"}, "'C' is not defined"),
        ({"global_": True, "parameters": "first"}, "not estimated"),
        ({"global_": True, "samples": 1000}, "power of 2"),
        ({"global_": True, "samples": 2**40}, "limit"),
        ({"times": [-1]}, "before the start"),
    ],
)
def test_bad_input_is_named(chain, options, fault):
    with pytest.raises(sbmlkit.InputError, match=fault):
        sensitivity(chain, **options)


def test_an_output_that_spans_decades_gets_the_indices_of_its_ranks(make):
    """The ranks of a * b are those of a sum of two equal uniform variables, so each has half the variance."""
    parameters = dict.fromkeys("abc", ("log10", 1e-9, 1e9, 1))
    problem = make("x' = 0; x = a * b; a = 1; b = 1; c = 1", parameters, "x", [1], [1])

    result = sensitivity(problem, global_=True, samples=1024, times=[1])

    assert result.sobol["ranked"].all() and "ranks" in result.report().warnings[0]
    np.testing.assert_allclose(result.sobol[["first", "total"]], [[0.5, 0.5], [0.5, 0.5], [0, 0]], atol=0.03)
