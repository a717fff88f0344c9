"""The default finds nothing in noise, follows scattered data, and says when it does not fit."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import gmean

import sbmlkit
from sbmlkit.analyses.expansion.method.loading import log_loadings
from sbmlkit.analyses.expansion.method.noise import moderated_variances
from sbmlkit.analyses.expansion.method.points import log_points
from sbmlkit.analyses.expansion.method.response import find_response

TIMES = np.array([0, 1, 2, 3, 5, 8, 12, 20, 40.0])
RISE = 1 - np.exp(-0.4 * TIMES)[:, None]
NOISE = {
    "normal": lambda rng, shape: rng.normal(0, 0.3, shape),
    "heavy tails": lambda rng, shape: 0.3 * rng.standard_t(3, shape),
    "unequal": lambda rng, shape: rng.normal(0, 0.3, shape) * rng.lognormal(0, 0.5, (shape[0], 1, 1)),
    "over each replicate's time 0": lambda rng, shape: (v := rng.normal(0, 0.3, shape)) - v[:, :1],
    "shuffled samples": lambda rng, shape: rng.permutation(
        (2 * RISE + rng.normal(0, 0.3, shape)).reshape(shape[0], -1), axis=1
    ).reshape(shape),
}


def points_of(log2):
    """`log2` is (site, time, replicate)."""
    samples = pd.DataFrame({"condition": "", "time": np.repeat(TIMES, log2.shape[2])})
    values = np.exp2(log2).reshape(len(log2), -1)
    measured = SimpleNamespace(samples=samples, values=values, sem=None, n=None)
    return log_points(measured, np.arange(len(log2)), {"": 0}, moderated=True, relative_error=None)


def expand(log2, **options):
    sites = pd.MultiIndex.from_product(
        [[f"G{i}_S1" for i in range(len(log2))], TIMES, range(log2.shape[2])],
        names=["site", "time", "replicate"],
    ).to_frame(index=False)
    dense = np.linspace(0, 40, 81)
    return sbmlkit.expand(
        sites=sites.assign(value=log2.ravel()),
        prior=pd.DataFrame({"source": "Kin", "target": [f"G{i}" for i in range(len(log2))]}),
        inputs=pd.DataFrame({"site": "Kin_T1", "time": dense, "value": 20 - 19 * np.exp(-dense)}),
        **{"log2": True, "seed": 0, "rewirings": 0, "exports": False, **options},
    )


@pytest.mark.parametrize("kind", NOISE)
def test_noise_has_no_responding_site_in_nine_runs_of_ten(kind):
    rng = np.random.default_rng(0)

    found = [find_response(points_of(NOISE[kind](rng, (800, 9, 3))), 0.05).responds.any() for _ in range(20)]

    assert sum(found) <= 2


def test_noise_gives_a_report_that_says_that_nothing_responds(tmp_path):
    expand(NOISE["normal"](np.random.default_rng(0), (800, 9, 3)), exports=True, rewirings=1, out=tmp_path)

    result = sbmlkit.open(tmp_path)
    assert result.sites.empty and result.edges.empty and len(result.tables["flat_sites"]) == 800
    assert "No site responds at a false discovery rate" in (tmp_path / "report.html").read_text()
    with pytest.raises(sbmlkit.InputError, match="no sites"):
        result.predict({"less": {"Kin": 0.5}})


@pytest.mark.parametrize("responding", [0.0, 0.7])
def test_differences_in_loading_are_no_response(responding):
    rng = np.random.default_rng(0)
    truth = (np.arange(200) < 200 * responding)[:, None, None] * rng.uniform(1, 3, (200, 1, 1)) * RISE
    log2 = (
        rng.normal(20, 2, (200, 1, 1)) + truth + rng.normal(0, 0.2, (200, 9, 3)) + rng.normal(0, 0.5, (9, 3))
    )

    result = expand(np.where(rng.random(log2.shape) < 0.05, np.nan, log2), controls=False)

    assert result.overview.responding == pytest.approx(200 * responding, abs=10)
    means = np.log2(result.tables["time_courses"].groupby("time")["mean"].agg(gmean))
    np.testing.assert_allclose(means, truth.mean(axis=(0, 2)), atol=0.1)
    assert "differ in their loading" in result.report().to_text()


@pytest.mark.parametrize(("rise", "loading"), [(0, 0), (3, 0), (3, 0.2)])
def test_equal_samples_and_a_rise_of_all_sites_are_left_as_they_are(rise, loading):
    rng = np.random.default_rng(0)
    log2 = rise * RISE + rng.normal(0, 0.2, (200, 9, 3)) + rng.normal(0, loading, (9, 3))

    samples = pd.DataFrame({"condition": "", "time": np.repeat(TIMES, 3)})

    assert log_loadings(np.exp2(log2).reshape(200, -1), samples) is None


def test_false_discoveries_keep_to_their_rate():
    rng = np.random.default_rng(1)
    true = np.arange(4000) < 1000
    log2 = rng.normal(0, 0.3, (4000, 9, 3)) + true[:, None, None] * RISE

    responds = find_response(points_of(log2), 0.05).responds

    assert responds[true].mean() > 0.9
    assert (~true[responds]).mean() < 0.065


def test_moderated_variances_recover_the_prior_that_made_them():
    rng = np.random.default_rng(0)
    true = 0.04 * 6 / rng.chisquare(6, 20_000)
    squares = true * rng.chisquare(4, len(true))

    variances, degrees = moderated_variances(squares, np.full(len(true), 4.0))

    np.testing.assert_allclose(degrees, 6 + 4, rtol=0.05)
    np.testing.assert_allclose(variances, (6 * 0.04 + squares) / (6 + 4), rtol=0.05)


@given(st.integers(0, 100), st.integers(2, 5))
def test_resampled_means_vary_by_their_standard_error(seed, replicates):
    rng = np.random.default_rng(seed)
    log2 = rng.normal(0, 0.3, (1, 9, replicates))

    moves = points_of(log2).resampled(np.arange(1), 4000, rng)

    np.testing.assert_allclose(
        moves.std(axis=2), np.log(2) * log2.std(axis=2, ddof=1) / replicates**0.5, rtol=0.1
    )


def test_scattered_sites_are_fitted_without_bias(reference):
    files = {
        name: reference / "omics" / f"scattered-{name}.tsv"
        for name in ("sites", "prior", "input", "sites-truth")
    }

    result = sbmlkit.expand(
        sites=files["sites"], prior=files["prior"], inputs=files["input"], log2=True, seed=0, exports=False
    )

    both = result.tables["time_courses"].merge(pd.read_csv(files["sites-truth"], sep="\t")).query("time > 0")
    assert result.summary["explained"] >= 85
    assert abs((np.log2(both["fit"]) - both["truth"]).mean()) < 0.05


def test_one_wild_time_does_not_bend_the_curve():
    log2 = 2 * RISE + np.random.default_rng(0).normal(0, 0.15, (30, 9, 3))
    log2[0, 6] -= 1.2

    fitted = expand(log2, controls=False).tables["time_courses"].query("site == 'G0_S1' and time == 12")

    assert np.log2(fitted["fit"].item()) == pytest.approx(2, abs=0.25)
    assert fitted["weight"].item() < 0.2


def test_a_rise_is_never_explained_by_a_fall():
    jump_then_decay = np.append(0, np.linspace(3, 2, 8))[:, None]
    log2 = jump_then_decay + np.random.default_rng(0).normal(0, 0.6, (60, 9, 3))

    fitted = (
        expand(log2, controls=False)
        .tables["time_courses"]
        .pivot(index="site", columns="time")["fit"]
        .dropna()
    )

    assert len(fitted) > 40 and (fitted[40] > fitted[0]).all()


def test_the_controls_tell_a_model_that_fits():
    log2 = 2 * RISE + np.random.default_rng(0).normal(0, 0.3, (60, 9, 3))

    result = expand(log2)

    controls = result.controls.set_index("run")
    assert controls["explained"]["shuffled_times"] < 10 and controls["explained"]["data"] >= 57
    held = controls.loc["held_out_replicates"]
    assert held["rms_model"] == pytest.approx(0.3, rel=0.12)
    assert held["rms_no_change"] == pytest.approx(np.hypot(0.3, 2 * RISE.std(ddof=1)), rel=0.08)
    assert not result.report().warnings


def test_waves_that_no_motif_can_make_are_unexplained():
    wave = 1.5 * np.sin(np.linspace(0, 2.5 * np.pi, 9))[:, None]
    log2 = np.random.default_rng(0).normal(0, 0.2, (40, 9, 3)) + np.where(
        np.arange(40)[:, None, None] < 30, wave, 2 * RISE
    )

    result = expand(log2, controls=False)

    assert {f"G{i}_S1" for i in range(30)} <= set(result.tables["unexplained_sites"]["site"])
    assert "Most responding sites fit no parent" in result.report().warnings[0]
