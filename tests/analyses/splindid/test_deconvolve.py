import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sbmlkit
from sbmlkit import deconvolve

CURVES = ["rate", "rate_over_km", "mrna", "rate_lower", "rate_upper"]


@pytest.mark.parametrize("times", [range(11), [0, 0.5, 1, 2, 3.5, 6, 10], range(3, 12)])
def test_exact_data_give_the_exact_rate(rising, times):
    rates = deconvolve(rising(times=times, cv=0), rising.half_life).rates

    np.testing.assert_allclose(rates["rate"], rising.rate(rates["time"]), rtol=1e-3)
    np.testing.assert_allclose(rates["rate_over_km"], rates["rate"] / 0.5, rtol=1e-6)
    np.testing.assert_allclose(rates["mrna"], rising.mrna(rates["time"]), rtol=1e-3)


@pytest.mark.parametrize("factor", [1e3, 1e-9])
def test_the_unit_of_the_data_only_scales_the_result(rising, factor):
    table = rising("abcde", cv=0.2)

    scaled = deconvolve(table.assign(value=table["value"] * factor), 1.4)

    np.testing.assert_allclose(scaled.rates[CURVES], factor * deconvolve(table, 1.4).rates[CURVES], rtol=1e-6)


def test_the_unit_of_time_only_scales_the_result(rising):
    table = rising("abc", cv=0.2)

    seconds = deconvolve(table.assign(time=table["time"] * 3600), 1.4 * 3600)

    np.testing.assert_allclose(seconds.rates["rate"] * 3600, deconvolve(table, 1.4).rates["rate"], rtol=1e-4)


def test_a_gene_gets_the_same_curve_alone_as_in_a_shuffled_matrix(rising):
    table = rising("abc").query("gene != 'b' or 1 <= time <= 8")
    times = [1, 2.5, 8]

    together = deconvolve(table.sample(frac=1, random_state=0), 1.4, times=times).rates
    alone = deconvolve(table, 1.4, genes=["b"], times=times).rates

    np.testing.assert_allclose(together.query("gene == 'b'")[CURVES], alone[CURVES], rtol=1e-6)


def test_nothing_is_reported_outside_a_genes_samples(rising):
    table = rising("ab")
    table.loc[(table["gene"] == "b") & ~table["time"].between(2, 9), "value"] = np.nan

    result = deconvolve(table, 1.4)

    assert result.rates.groupby("gene")["time"].agg(["min", "max"]).to_numpy().tolist() == [[0, 10], [2, 9]]
    assert result.summary["missing_values"] == 9


def test_workers_change_nothing(rising):
    table = rising([f"g{i}" for i in range(3300)], replicates=1)

    one, two = (deconvolve(table, 1.4, knots=4, bands=False, workers=workers) for workers in (1, 2))

    pd.testing.assert_frame_equal(one.rates, two.rates, check_exact=True)


def test_genes_that_cannot_be_fitted_are_listed_and_the_rest_go_on(rising):
    parts = [rising(["good"]), rising(["short"], times=[0, 1]), rising(["zero"]).assign(value=0.0)]
    parts += [rising(["empty"]).assign(value=np.nan), rising(["flat"]).assign(value=2.0)]

    result = deconvolve(pd.concat(parts), 1.4)

    reasons = result.failures.set_index("gene")["reason"].str.split(":").str[0].to_dict()
    assert reasons == {"short": "too few points", "zero": "no signal", "empty": "too few points"}
    assert (result.summary["genes"], result.summary["failed"]) == (2, 3)
    np.testing.assert_allclose(result.rates.query("gene == 'flat'")["rate_over_km"], 2, rtol=1e-3)


@settings(max_examples=25)
@given(
    values=st.lists(st.sampled_from([0, 1e-6, 1, 2, 50, 1e6]), min_size=7, max_size=14).filter(any),
    half_life=st.sampled_from([1e-3, 1, 1e4]),
    paper=st.booleans(),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_wild_data_give_finite_curves_inside_their_bands(values, half_life, paper):
    table = pd.DataFrame({"gene": "a", "time": np.arange(len(values)) ** 1.5, "value": values})

    rates = deconvolve(table, half_life, paper=paper).rates

    assert np.isfinite(rates.drop(columns="gene")).all(axis=None)
    if not paper:
        assert (np.diff(rates[["rate_lower", "rate", "rate_upper"]], prepend=0) >= 0).all()


def test_zero_counts_do_not_drag_the_curve_down():
    counts = np.random.default_rng(0).poisson(1.5, (30, 18))
    table = pd.DataFrame(counts, columns=range(18)).rename_axis("gene")

    rates = deconvolve(table, 1.0).rates

    assert rates["mrna"].median() == pytest.approx(1.5, rel=0.15)
    assert ((rates["rate_over_km_lower"] <= 1.5) & (rates["rate_over_km_upper"] >= 1.5)).mean() > 0.9


def test_without_a_half_life_each_assumed_one_gives_its_own_rate(rising):
    result = deconvolve(rising(cv=0), assume=[0.5, 1], times=[4, 6, 8])

    # R = M' + k M for any k, and M' = R - 0.5 M for the true one.
    rates = result.rates
    expected = rising.rate(rates["time"]) + (np.log(2) / rates["half_life"] - 0.5) * rising.mrna(
        rates["time"]
    )
    np.testing.assert_allclose(rates["rate"], expected, rtol=5e-3)
    assert list(result.fits["half_life_source"]) == ["assumed", "assumed"]
    assert "not identifiable" in result.report().to_text()


def test_the_bound_on_the_half_life_holds_where_it_is_tightest():
    times = np.tile(np.repeat(np.arange(10.0), 3), 60)
    values = 2 ** (-times / 3) * (1 + 0.1 * np.random.default_rng(0).standard_normal(len(times)))
    table = pd.DataFrame({"gene": np.repeat(np.arange(60), 30), "time": times, "value": values})

    bounds = deconvolve(table, assume=[1], bands=False).fits["longest_half_life"]

    assert (bounds >= 3).mean() >= 0.95
    assert bounds.median() < 4


def test_half_lives_by_gene_with_a_default_or_a_range_for_the_rest(rising):
    table = rising("ab")

    ranged, filled = (
        deconvolve(table, {"a": 1.5}).fits,
        deconvolve(table, {"a": 1.5}, default_half_life=2).fits,
    )

    assert list(ranged["half_life"]) == [1.5, 0.25, 0.5, 1, 2, 4]
    assert filled[["half_life", "half_life_source"]].to_numpy().tolist() == [[1.5, "given"], [2, "default"]]


def test_an_uncertain_half_life_widens_the_band_as_the_algebra_says(rising):
    half_lives = pd.DataFrame({"gene": ["a"], "half_life": rising.half_life, "sd": 0.2 * rising.half_life})
    table, times = rising(cv=0), np.array([4.0, 6, 8])

    rates = deconvolve(table, half_lives, times=times).rates

    factor = np.exp(1.96 * np.sqrt(np.log(1 + 0.2**2)))
    for end, decay in (("lower", 0.5 / factor), ("upper", 0.5 * factor)):
        expected = rising.rate(times) + (decay - 0.5) * rising.mrna(times)
        np.testing.assert_allclose(rates[f"rate_{end}"], expected, rtol=5e-3)
    same = deconvolve(table, rising.half_life, half_life_cv=0.2, times=times).rates
    np.testing.assert_allclose(same[CURVES], rates[CURVES], rtol=1e-6)


def test_the_papers_recipe_starts_at_zero_and_never_passes_km_off_as_measured():
    times = np.arange(13.0)
    table = pd.DataFrame({"time": times, "value": times**2 * np.exp(-times / 2)})

    result = deconvolve(table, paper=True)

    assert result.rates["rate"].iloc[0] == pytest.approx(0, abs=1e-12)
    assert result.fits["half_life_source"].item() == "fitted, not identifiable"
    assert "not a measurement" in result.report().to_text()


@pytest.mark.parametrize("knots", ["best", 7])
def test_a_chosen_size_gives_one_spline(rising, knots):
    result = deconvolve(rising(), 1.4, knots=knots, initial="free")

    assert len(result.tables["splines"]) == 1
    assert result.tables["splines"]["coefficients"].item().count(";") + 1 == result.fits["knots"].item()


def test_a_half_life_in_the_wrong_unit_or_too_long_is_pointed_out():
    table = pd.DataFrame({"time": np.arange(12.0), "value": 2 ** -np.arange(12.0) + 0.01})

    assert "in one unit?" in deconvolve(table, 1 / 60).report().to_text()
    assert (
        "falls faster than its half-life allows" in deconvolve(pd.concat([table] * 6), 2).report().to_text()
    )


@pytest.mark.parametrize(
    "half_life",
    [
        "0.025 h",
        "90s",
        pd.DataFrame({"gene": ["a"], "half_life_h": [0.025]}),
        pd.DataFrame({"gene": ["a"], "t1/2 (seconds)": [90]}),
    ],
)
def test_a_half_life_that_states_its_unit_is_converted(rising, half_life):
    result = deconvolve(rising().rename(columns={"time": "time (min)"}), half_life, bands=False)

    assert result.fits["half_life"].item() == pytest.approx(1.5)
    assert "were converted" in result.report().to_text()


def test_times_without_a_unit_are_said_to_take_that_of_the_half_life(rising):
    assert "taken to be in h" in deconvolve(rising(), "1.5h", bands=False).report().to_text()


def test_times_are_converted_to_the_unit_that_is_asked_for(rising):
    result = deconvolve(rising().rename(columns={"time": "time (min)"}), "90s", time_unit="h")

    assert result.rates["time"].max() == pytest.approx(10 / 60)
    assert result.fits["half_life"].item() == pytest.approx(1.5 / 60)


def test_the_command_saves_a_result_that_reads_back(rising, command, tmp_path):
    names = ["<b>", "=SUM(A1)", "$x_$", *"abcdefg"]
    rising(names).to_csv(tmp_path / "genes.csv", index=False)
    arguments = ["deconvolve", tmp_path / "genes.csv", "--half-life", "1.4", "--out", tmp_path / "out"]

    status, printed = command(*arguments)

    assert status == 0, printed
    assert json.loads((tmp_path / "out/summary.json").read_text())["genes"] == 10
    text = (tmp_path / "out/rates.tsv").read_text()
    assert text.split()[:6] == ["gene", "time", "half_life", "rate", "rate_over_km", "mrna"]
    assert "\n=SUM" not in text
    assert "<b>" not in (tmp_path / "out/report.html").read_text()
    opened = sbmlkit.open(tmp_path / "out")
    assert list(opened.fits["gene"]) == names
    assert opened.plot().axes[0].get_title() == "Transcription rate"
    assert opened.plot("$x_$").axes[0].get_title() == "$x_$: mRNA"
    assert command(*arguments)[0] == 0  # resumed from its checkpoints
    assert (tmp_path / "out/rates.tsv").read_text() == text
