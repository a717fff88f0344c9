"""Synthetic plate readers' exports, and the sample sheets that say what their wells hold."""

import pandas as pd
import pytest
from messy_samples import write_plate
from reading import read, values, workbook

from sbmlkit import InputError


@pytest.mark.parametrize("seed", range(40))
def test_any_export_with_any_sheet_reads_back_as_the_same_data(seed, tmp_path):
    written = write_plate(seed, tmp_path)

    found = read(written.path, written.sheet, match={"OD": "A", "value": "A"})

    assert [point[1:] for point in values(found)] == written.points, written.layout


BIOTEK = "Date,1/2/2026|Time,10:32:11 AM|Reader,Synergy||600||"
BIOTEK += "Time,T° 600,A1,A2,B1|0:00:00,37,1,2,3|0:10:00,37,4,5,6"
TECAN = (
    "Mode,Absorbance||OD|Cycle Nr.,1,2|Time [s],0,600|Temp. [°C],37,37|A1,1,4|A2,2,5|B1,3,6||End Time:,9:14"
)


@pytest.mark.parametrize("text", [BIOTEK, BIOTEK + "|0:00:00||Results|,1,2|A,0.5,0.6,Max V", TECAN])
def test_a_sample_sheet_says_what_the_wells_of_a_plate_hold(text):
    found = read(text, "sample,condition,observable|A1,wt,A|A02,ko,A")

    assert values(found) == [("A", "ko", 0, 2), ("A", "ko", 10, 5), ("A", "wt", 0, 1), ("A", "wt", 10, 4)]
    assert "B1" in found.reading[-1]


def test_each_read_of_a_plate_is_an_observable():
    text = BIOTEK + "||GFP||Time,T° GFP,A1,A2,B1|0:00:00,37,7,8,9"

    found = read(text, "sample,dose|B1,3", match={"600": "A", "GFP": "B"})

    assert values(found) == [("600", "dose=3", 0, 3), ("600", "dose=3", 10, 6), ("GFP", "dose=3", 0, 9)]


def test_a_draft_sheet_can_be_completed_and_never_replaces_a_file(tmp_path):
    (tmp_path / "doses.csv").write_text("time,A 1,A 10\n2,5,1\n")
    (tmp_path / "doses-samples.tsv").write_text("mine")

    for _ in range(2):
        with pytest.raises(InputError, match=r"--sample-sheet doses-samples-2\.tsv"):
            read(tmp_path / "doses.csv")

    assert (tmp_path / "doses-samples.tsv").read_text() == "mine"
    draft = pd.read_csv("doses-samples-2.tsv", sep="\t")
    with pytest.raises(InputError, match="says nothing about its samples"):
        read(tmp_path / "doses.csv", draft)
    found = read(tmp_path / "doses.csv", draft.assign(condition=["low", "high"]))
    assert values(found) == [("A", "high", 2, 1), ("A", "low", 2, 5)]


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("sample,time|s1,0|s2,5|s33,9", "lists samples that the table lacks: s33"),
        ("sample,time,condition|s1,0,a|s2,,a", "no time for s2"),
        ("sample,time|s1,0|s1,5", "line 3: the sample 's1' is there twice"),
        ("sample,time,sex|s1,0,m|s2,0,f|s3,5,m|s4,5,f", "differ in 'sex'"),
    ],
)
def test_a_faulty_sample_sheet_is_refused(sheet, message):
    with pytest.raises(InputError, match=message):
        read("species,s1,s2,s3,s4|A,1,2,3,4", sheet)


def test_the_settings_above_a_plate_may_be_long():
    text = "Time:,9:11 AM|" + "Settle time,,50,ms|" * 150 + TECAN

    assert values(read(text, "sample,observable|B1,A")) == [("A", "", 0, 3), ("A", "", 10, 6)]


def test_a_map_may_have_merged_cells_and_set_a_dose():
    rows = [["strain", 1, 2], ["A", "wt"], [], ["dose", 1, 2], ["A", 1, 3]]

    found = read("A|time,A1,A2|0,5,7", workbook({"Map": rows}, ["B2:C2"]))

    assert values(found) == [("A", "wt, dose=1", 0, 5), ("A", "wt, dose=3", 0, 7)]


def test_wells_that_differ_in_an_unused_dose_are_not_pooled():
    with pytest.raises(InputError, match=r"differ in 'conc'.*--match 'conc=ID'"):
        read(BIOTEK, "well,observable,conc|A1,A,1|A2,A,2|B1,A,3")


def test_rows_of_species_that_look_like_a_plate_are_species():
    found = read("0 min|,1,2|A,5,6|B,1,2||9 min|,1,2|A,7,8|B,3,4")

    assert [point[3] for point in values(found) if point[0] == "B"] == [1, 2, 3, 4]
