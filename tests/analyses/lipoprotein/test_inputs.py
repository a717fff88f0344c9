import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sbmlkit
from sbmlkit.analyses.lipoprotein.lipid_classes import clusters_by_class, lipid_class
from sbmlkit.analyses.lipoprotein.lipidomics import arrange
from sbmlkit.analyses.lipoprotein.lipids import read_clusters, read_lipidomics, read_serum
from sbmlkit.analyses.lipoprotein.method.readings import CENSORED, EMPTY, MEASURED, MISSING, ZERO


def read(table, fractions=None, paper=False):
    return arrange(read_lipidomics(table, fractions), paper=paper)


def small():
    return pd.DataFrame(
        {
            "lipid": ["A", "A", "B", "B", "C", "C"],
            "subject": ["S2", "S10"] * 3,
            "serum": [3.0, 2.5, 7, 1, 4, 6],
            "LDL": [1.0, 2, 0, 0.5, 1.5, 3],
            "HDL": [1.5, 0, 6, 0.2, 2, 2],
        }
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "TG(52:2)": "TG",
        "PC 34:1": "PC",
        "ChoE(18:2)": "ChoE",
        "PC34:1": "PC",
        "TG 16:0_18:1_18:1": "TG",
        "TAG52:2-FA16:0": "TAG",
        "Cer(d18:1/16:0)": "Cer",
        "SM 34:1;O2": "SM",
        "Hex2Cer 34:1": "Hex2Cer",
        "GM3 d18:1/16:0": "GM3",
        "PC(O-34:1)": "PC O",
        "PC-O 34:1": "PC O",
        "PE P-18:0/20:4": "PE O",
        "PC(34:1e)": "PC O",
        "GPEtn(O-40:7)": "GPEtn O",
        "GPCho(16:0/0:0)": "LysoPC",
        "PC aa C34:1": "PC",
        "PC ae C34:1": "PC O",
        "lysoPC a C16:0": "lysoPC",
        "SM (OH) C14:1": "SM",
        "TG.52.2.": "TG",
        "TG_52_2": "TG",
        "L001": None,
        "M12.3": None,
        "Cholesterol": None,
    }.items(),
)
def test_the_class_in_a_name(name, expected):
    assert lipid_class(name) == expected


def test_synonyms_join_and_tiny_classes_are_pooled():
    names = ["TG 50:1", "TAG 52:2", "TG(54:3)", "PE 36:2", "PE 38:4", "Cholesterol"]

    assert clusters_by_class(names) == ["TG"] * 3 + ["other"] * 3


@given(
    st.lists(
        st.text(max_size=20) | st.from_regex(r"(PC|TG|SM) \d\d:\d", fullmatch=True), min_size=3, max_size=15
    )
)
def test_no_class_is_left_with_fewer_than_three_lipids(names):
    assert pd.Series(clusters_by_class(names)).value_counts().min() >= 3


@given(st.permutations(range(6)), st.booleans())
def test_row_order_and_layout_do_not_matter(order, stacked):
    table = small().iloc[list(order)]

    data = read(table.melt(["lipid", "subject"], var_name="fraction") if stacked else table)

    assert (data.lipids, data.subjects, data.fractions) == (["A", "B", "C"], ["S2", "S10"], ["LDL", "HDL"])
    np.testing.assert_array_equal(data.serum, [[3, 7, 4], [2.5, 1, 6]])
    np.testing.assert_array_equal(data.amounts[1], [[2, 0], [0.5, 0.2], [3, 2]])


def test_the_paper_drops_and_lists_unusable_rows():
    table = small()
    table.loc[0, "serum"], table.loc[1, "LDL"], table.loc[4, "HDL"] = 0, 0, np.nan

    data = read(table, paper=True)

    assert data.incomplete.to_numpy().tolist() == [
        ["A", "S2", "serum is zero"],
        ["A", "S10", "all fractions are zero"],
        ["C", "S2", "a fraction is missing"],
    ]
    assert data.notes == ["No usable row is left for lipid A."]
    np.testing.assert_array_equal(data.serum, [[7, 0], [1, 6]])


def test_the_paper_takes_empty_for_not_detected_in_a_table_without_zeros():
    data = read(small().replace(0, np.nan), paper=True)

    np.testing.assert_array_equal(data.amounts, read(small()).amounts)
    assert "2 empty cells" in data.notes[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (small().replace(0.5, -0.5), "line 5: LDL is negative (-0.5)"),
        (small().drop(columns="serum"), "has no column 'serum'"),
        (small().query("subject == 'S2'"), "only one subject, 'S2'"),
        (small().iloc[[0, 1, 2, 3, 0]], "line 6: lipid 'A', subject 'S2' is a duplicate of line 2"),
        (small().iloc[:0], "has no rows"),
        (small()[["lipid", "subject", "serum"]], "has no fractions"),
        (small().assign(age=[50, 61] * 3), "'age' has one value for each subject"),
        (small().assign(mz=[700, 700, 750, 750, 800, 800]), "'mz' has one value for each lipid"),
        (small().eval("serum = 1000 * serum"), "times the sum of the fractions"),
        (small().eval("serum = LDL + HDL"), "serum equals the sum"),
        (small().eval("total = LDL + HDL"), "'total' is the sum of the other fractions"),
        (small().assign(serum=0), "serum is zero"),
        (small().assign(group=list("xyxyxx")), "line 7: subject 'S10' is in group 'x'"),
    ],
)
def test_a_bad_table_is_refused_by_name(table, message, tmp_path, command):
    table.to_csv(tmp_path / "lipids.tsv", sep="\t", index=False)

    status, printed = command("lipoprotein", tmp_path / "lipids.tsv", "--out", tmp_path / "out")

    assert status == 2
    assert message in printed
    assert not (tmp_path / "out").exists()


def test_named_fractions_leave_other_columns_alone():
    assert read(small().assign(age=50, batch="first"), ["HDL", "LDL"]).fractions == ["HDL", "LDL"]


def test_columns_of_remarks_are_ignored_with_a_note():
    data = read(small().assign(batch="2nd", remarks=""))

    assert data.fractions == ["LDL", "HDL"]
    assert "Not used: columns batch, remarks" in data.reading[-1]


def test_all_faults_come_at_once():
    with pytest.raises(sbmlkit.InputError) as raised:
        sbmlkit.lipoprotein(
            small(), {"A": 1, "B": 1}, hold_out=["S3"], serum=small().assign(lipid=list("uvwxyz"))
        )

    for fault, part in zip(
        raised.value.faults, ("no cluster for C", "no subject 'S3'", "any fitted lipid"), strict=True
    ):
        assert part in fault


def test_clusters_are_matched_by_name():
    assert read_clusters(
        {"B": 2, "unused": 3, "PC\N{NO-BREAK SPACE}34:1": "x"}, ["PC 34:1", "B"]
    ).tolist() == [
        "x",
        "2",
    ]


def test_new_serum_may_be_long_or_wide():
    wide = small().pivot(index="lipid", columns="subject", values="serum")

    for table in (small(), wide):
        np.testing.assert_array_equal(read_serum(table, ["A"]), [[3, 7, 4], [2.5, 1, 6]])


@pytest.mark.parametrize("stacked", [False, True])
@pytest.mark.parametrize(
    ("cell", "limit"),
    [(cell, np.nan) for cell in ("<LOD", "< lloq", "BLQ", "Not detected", "below LOD")]
    + [(cell, 0.4) for cell in ("<0.4", "≤ 4e-1", "<0,4", "<LOD (0.4)")],
)
def test_censored_missing_and_zero_cells_are_told_apart(cell, limit, stacked):
    table = small().astype(object)
    table.loc[0, "LDL"], table.loc[4, "HDL"] = cell, ""

    found = read(table.melt(["lipid", "subject"], var_name="fraction") if stacked else table).readings

    expected = [[MEASURED, CENSORED, MEASURED], [MEASURED, ZERO, MEASURED], [MEASURED, MEASURED, MISSING]]
    np.testing.assert_array_equal(found.status[0], expected)
    np.testing.assert_array_equal(found.limits[0, 0], [np.nan, limit, np.nan])


def test_where_nothing_else_says_not_detected_an_empty_cell_may():
    assert read(small().replace(0, np.nan)).readings.status[0, 1, 1] == EMPTY
