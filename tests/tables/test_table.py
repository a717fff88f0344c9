import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbmlkit import InputError
from sbmlkit.tables.layout import blocks
from sbmlkit.tables.series import read_series
from sbmlkit.tables.tsv import column_types, read_tsv, write_tsv

POINTS = [("A", 0.0, 1.5), ("A", 10.0, 2.25), ("B", 0.0, 3.0), ("B", 10.0, 0.125)]


def points(series, column="value"):
    return sorted(zip(series["gene"], series["time"], series[column], strict=True))


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "data.csv").write_bytes(text.encode())
        return read_series(tmp_path / "data.csv", "gene")

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "gene\ttime\tvalue\nA\t0\t1.5\nA\t10\t2.25\nB\t0\t3\nB\t10\t0.125\n",
        "\ufeffMy study, 2024\r\n\r\n GENE ;Time (h);Value;\r\nA;0;1,5;\r\n;;;\r\n"
        "A;10;2,25\r\nB;0;3\r\nB;10;0,125",
        'gene,time,value\nA,0,"1,5"\nA,10,"2,25"\nB,0,3\nB,10,"0,125"\n',
        "gene  time value\nA 0   1.5\nA 10 2.25\nB 0 3\nB 10 0.125\n",
        "gene,0,10\nA,1.5,2.25\nB,3,0.125\n",
        "Title\n,0 min,10 min\nA,1.5,2.25\nB,3,0.125\n",
        "time,A,B\n0,1.5,3\n10,2.25,0.125\n",
        "gene,time,rep1\nA,0,1.5\nA,10,2.25\nB,0,3\nB,10,0.125\n",
    ],
)
def test_every_layout_and_spelling_gives_the_same_points(read, text):
    assert points(read(text)) == POINTS


def test_excel_sheets_and_data_frames_give_the_same_points(tmp_path):
    frame = pd.DataFrame(POINTS, columns=["Gene", "time", "value"])
    frame.to_excel(tmp_path / "data.xlsx", index=False, startrow=2)

    assert points(read_series(tmp_path / "data.xlsx", "gene")) == POINTS
    assert points(read_series(frame.set_index("Gene"), "gene")) == POINTS


def test_wide_means_are_paired_with_their_errors(read):
    series = read("time,A,A_sd,B mean,B (SD)\n0,1.5,0.1,3,0.3\n10,2.25,0.2,0.125,0.4\n")

    assert points(series, "mean") == POINTS
    assert [sd for _, _, sd in points(series, "sd")] == [0.1, 0.2, 0.3, 0.4]


@pytest.mark.parametrize(
    "cell", ["1,250.5", "1.250,5", "1\xa0250,5", "1'250.5", "１２５０．５", "1,2505E+03"]
)
def test_a_number_with_one_meaning_is_read_however_it_is_spelled(read, cell):
    assert read(f"gene\ttime\tvalue\nA\t0\t{cell}\n")["value"].tolist() == [1250.5]


def test_both_spellings_of_an_accent_are_one_name(read):
    assert read("gene,time,value\n\u00e9,0,1\ne\u0301,1,2\n")["gene"].nunique() == 1


def test_columns_that_were_not_used_are_listed(read):
    assert read("gene,baseline,0,10\nA,1,2,3\n").attrs["reading"][-1] == "Not used: columns baseline."


def test_missing_values_stay_in_as_nan(read):
    assert read("gene,0,10\nA,NA,2\n")["value"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene;time;value\nA;0;1,234\n", "line 2: value '1,234' is ambiguous"),
        ("gene;time;value\nA;0;1,5\nA;1;1.234\n", "line 3: value '1.234' is ambiguous"),
        ("gene,time,value\nA,0,high\nA,x,1\n", "2 problems"),
        ("gene,time,value\nA,0,1,5\n", "line 2: the row has more cells"),
        ("gene,30,1 h\nA,1,2\n", "the time 30 has no unit"),
        ('gene,time,value,note\nA,0,1,"5 in\nA,1,2,\nA,2,3,x', "line 2: a quotation mark"),
        ("", "is empty"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@given(
    st.lists(
        st.sampled_from([*'\t,;"\n .-1A', "gene", "time", "value", "sd", "mean", "0", "NA"]), max_size=40
    )
)
def test_any_text_is_read_or_refused_with_an_input_error(pieces):
    try:
        series = read_series(io.StringIO("".join(pieces)), "gene", name="data.csv")
    except InputError as error:
        assert "data.csv" in str(error)
    else:
        assert np.isfinite(series["time"]).all()


def test_formulas_stay_text_in_written_tables_and_come_back_unchanged(tmp_path):
    table = pd.DataFrame({"gene": ["=SUM(A1)", "'=x", "NA", "007"], "value": [-1.5, np.nan, np.inf, 0.1]})

    write_tsv(table, tmp_path / "out.tsv")

    assert (tmp_path / "out.tsv").read_text().splitlines()[1] == "'=SUM(A1)\t-1.5"
    pd.testing.assert_frame_equal(read_tsv(tmp_path / "out.tsv", column_types(table)), table)


def test_a_header_may_repeat_without_end_but_labelled_blocks_have_a_limit(read, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_BLOCKS", 3)

    assert len(read("".join(f"gene,0,5\ng{k},1,2\n" for k in range(9)))) == 18
    with pytest.raises(InputError, match="limit of 3 blocks"):
        read("".join(f"g{k}\ntime,value\n0,1\n5,2\n" for k in range(9)))


@given(st.lists(st.tuples(st.floats(), st.integers(-(2**62), 2**62), st.text(" a\"\t\n='é")), min_size=1))
def test_any_written_table_comes_back_exactly(tmp_path_factory, rows):
    path, table = tmp_path_factory.mktemp("tsv") / "out.tsv", pd.DataFrame(rows, columns=["x", "k", "text"])

    write_tsv(table, path)

    pd.testing.assert_frame_equal(read_tsv(path, column_types(table)), table, check_exact=True)


def test_a_rare_spelling_of_a_name_is_a_slip_but_a_common_one_is_another_gene(read):
    assert set(read("gene,time,value\nDBP,0,1\nDbp,1,2\nDbp,2,3\n")["gene"]) == {"Dbp"}
    assert set(read("gene,0,1\nDBP,1,2\nDbp,2,3\n")["gene"]) == {"Dbp", "DBP"}
