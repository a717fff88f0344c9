import numpy as np
import pandas as pd
import pytest

from sbmlkit import InputError, deconvolve
from sbmlkit.datasets import spellman1998


def test_every_layout_of_the_same_data_gives_the_same_rates(rising):
    long = rising("ab")
    wide = long.assign(replicate=long.groupby(["gene", "time"]).cumcount())
    wide = wide.pivot(index=["gene", "replicate"], columns="time", values="value").droplevel(1).reset_index()
    means = long.groupby(["gene", "time"], as_index=False)["value"].agg(["mean", "sem", "size"])
    ratios = long.assign(log2_ratio=np.log2(long["value"])).drop(columns="value")
    expected = deconvolve(long, 1.4).rates

    for table, log2 in ((wide, False), (means.rename(columns={"size": "n"}), False), (ratios, True)):
        pd.testing.assert_frame_equal(deconvolve(table, 1.4, log2=log2).rates, expected, rtol=1e-6)


def test_means_without_n_count_once_and_the_result_says_so(rising):
    means = rising().groupby(["gene", "time"], as_index=False)["value"].agg(["mean", "std"])

    result = deconvolve(means, 1.4)

    assert result.fits["values"].item() == 11
    assert "11 means count as single measurements" in result.report().to_text()


def test_conditions_are_not_pooled_as_replicates(rising):
    control = rising(cv=0).assign(condition="control", dose=0)
    treated = control.assign(condition="drug", dose=5, value=3 * control["value"])

    rates = deconvolve(pd.concat([control, treated]), {"a": 1.4}, times=[5]).rates

    assert list(rates["gene"]) == ["a (control, 0)", "a (drug, 5)"]
    assert rates["rate"][1] == pytest.approx(3 * rates["rate"][0])


def test_a_column_that_is_no_time_is_named(rising):
    wide = rising(replicates=1).pivot(index="gene", columns="time", values="value")
    wide.insert(0, "baseline", 1.0)

    assert "Not used: columns baseline" in deconvolve(wide, 1.4).report().to_text()


def test_log_ratios_are_not_taken_for_levels_nor_levels_for_logs(rising):
    with pytest.raises(InputError, match="pass --log2"):
        deconvolve(spellman1998.two_genes(), 4)
    with pytest.raises(InputError, match="line 2: 500 cannot be a log2 value"):
        deconvolve(rising().assign(value=500), 4, log2=True)


def test_all_faults_of_a_half_life_table_are_named_at_once(rising, tmp_path):
    (tmp_path / "half.tsv").write_text("gene\thalf_life\na\t-1\nb\tlong\nc\t2\nc\t3\n")

    with pytest.raises(InputError) as raised:
        deconvolve(rising("abc"), tmp_path / "half.tsv")

    assert sorted(fault.split("line ")[1][0] for fault in raised.value.faults) == ["2", "3", "5"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--half-life", "0"], "positive number"),
        (["--half-life", "nan"], "positive number"),
        (["--half-life", "absent.tsv"], "absent.tsv"),
        (["--knots", "3"], "from 4 to 64"),
        (["--knots", "30"], "too few points"),
        (["--initial", "steady"], "auto, free, rest, zero"),
        (["--gene", "CDC6"], "Did you mean 'CDC5'"),
        (["--export", "slt2"], "Did you mean 'SLT2'"),
        (["--half-life", "4", "--assume", "2"], "has no effect"),
        (["--half-life-cv", "0.3"], "has no effect"),
    ],
)
def test_bad_options_are_refused_before_any_work(command, tmp_path, options, message):
    status, printed = command("deconvolve", "cdc5-slt2", *options, "--out", tmp_path / "out")

    assert status == 2
    assert message in printed
    assert not (tmp_path / "out").exists()


def test_a_half_life_table_with_other_names_is_refused(rising):
    with pytest.raises(InputError, match="none of the genes"):
        deconvolve(rising(), {"YAL001C": 3})


@pytest.mark.parametrize("corner", ["", "row.names\t"])
def test_the_spellman_matrix_splits_into_its_four_series(tmp_path, corner):
    header = "cln3.1\tclb2.1\talpha0\talpha7\tcdc15_10\tcdc28_0\telu0\telu30"
    (tmp_path / "spellman.txt").write_text(f"{corner}{header}\nYXX001C\t9\t9\t1\tNA\t3\t4\t5\t6\n")

    tables = spellman1998.convert({"spellman.txt": tmp_path / "spellman.txt"})

    assert {name: table.dropna(axis=1).to_dict("records")[0] for name, table in tables.items()} == {
        "alpha": {"gene": "YXX001C", "0": 1},
        "cdc15": {"gene": "YXX001C", "10": 3},
        "cdc28": {"gene": "YXX001C", "0": 4},
        "elu": {"gene": "YXX001C", "0": 5, "30": 6},
    }


def test_the_built_in_genes_are_the_published_values(reference):
    published = pd.read_csv(reference / "splindid/spellman1998_cdc5_slt2.tsv", sep="\t")
    alpha = published.query("experiment == 'alpha'").pivot(
        index="gene", columns="time_min", values="log2_ratio"
    )
    half_lives = pd.read_csv(reference / "splindid/presnyak2015_half_lives.tsv", sep="\t").set_index("gene")

    pd.testing.assert_frame_equal(spellman1998.two_genes(), alpha, check_names=False)
    assert half_lives["half_life_min"][["CDC5", "SLT2"]].round(2).to_dict() == spellman1998.HALF_LIVES
