"""Synthetic tables as laboratories deliver them, for a model of A and B in µM and minutes."""

import numpy as np
import pandas as pd
import pytest
from messy_tables import write_study
from reading import read, tidy, values, workbook

from sbmlkit import InputError


@pytest.mark.parametrize("seed", range(80))
def test_a_study_in_any_layout_reads_back_as_the_same_data(seed, tmp_path):
    written = write_study(seed, tmp_path)

    expected = [(*point[:2], *np.round(point[2:], 9)) for point in written.points]
    assert tidy(read(written.path)) == expected, written.layout


TWO_GROUPS = [("A", "Control", 2, 5), ("A", "Control", 5, 6), ("A", "Drug", 2, 7), ("A", "Drug", 5, 8)]


@pytest.mark.parametrize(
    "text",
    [
        ",Control,Drug|time,A,A|2,5,7|5,6,8",
        "Cell batch,Control,Drug|time,A,A|2,5,7|5,6,8",
        "time,A,A|,Control,Drug|2,5,7|5,6,8",
        "time,A,|,Control,Drug|2,5,7|5,6,8",
        "time,Control,Drug|,A,A|2,5,7|5,6,8",
        "A|time,Control,Drug|2,5,7|5,6,8",
        "time,A_Control,A_Drug|2,5,7|5,6,8",
        "time,Control A,Drug A|2,5,7|5,6,8",
        "time,A (Control),A (Drug)|2,5,7|5,6,8",
        "species,time,Control,Drug|A,2,5,7|A,5,6,8",
        "species,Control_2min,Control_5min,Drug_2min,Drug_5min|A,5,6,7,8",
        "Control|time,A|2,5|5,6|Drug|time,A|2,7|5,8",
        "Study 7||Condition:,Control|time,A|2,5|5,6||Condition:,Drug|A,time|7,2|8,5",
        "time,A|Control|2,5|5,6|Drug|2,7|5,8",
        "time,A|# Control|2,5|5,6|# Drug|2,7|5,8",
        "Control|time,A|2,5|5,6|Mean,5.5||Drug|time,A|2,7|5,8|Mean,7.5||Measured on Monday",
        "species,2,5|Control|A,5,6|Drug|A,7,8",
        "Control,2,5|A,5,6||Drug,2,5|A,7,8",
        "Drug,Control,|A,A,time|7,5,2|8,6,5",
        ",Control,,Drug,|time,dose,A,dose,A|2,1,5,3,7|5,1,6,3,8",
        "Control,,,Drug,|time,A,,time,A|2,5,,2,7|5,6,,5,8",
        "condition,time,A|Control,2,5|,5,6|Drug,2,7|,5,8",
        "condition,time,A|Control,2,5|control,5,6|Drug,2,7|Drug,5,8",
        "drug,time,A|Control,2,5|Control,5,6|Drug,2,7|Drug,5,8",
        "condition,Control,Control,Drug,Drug|time,2,5,2,5|A,5,6,7,8",
        "time,2,5,2,5|condition,Control,Control,Drug,Drug|A,5,6,7,8",
        "time,2,5,2,5|Cells,Control,Control,Drug,Drug|A,5,6,7,8",
        "condition,species,Time (min),|,,2,5|Control,A,5,6|Drug,A,7,8",
        "A|,,Time (s),|mouse,group,120,300|1,Control,5,6|2,Drug,7,8",
        "ID,group,A 2 min,A 5 min,AUC|1,Control,5,6,17|2,Drug,7,8,22",
        "group,Time after dose (min),A|Control,2,5|Control,5,6|Drug,2,7|Drug,5,8",
        "group,time,A|Control,2,5 uM|Control,5,6000 nM|Drug,2,7 uM|Drug,5,8 uM",
        "group,time,A,exclude|Control,2,5,|Control,2,50,yes|Control,5,6,no|Drug,2,7,|Drug,5,0.8 x 10^1,",
    ],
)
def test_conditions_are_never_pooled(text):
    assert values(read(text)) == TWO_GROUPS


@pytest.mark.parametrize(
    "text",
    [
        "time,A,B,SD,SD|2,5,4,.3,.9|5,2,6,.2,.8",
        "Time,A,,B,|,Mean,SD,Mean,SD|2,5,.3,4,.9|5,2,.2,6,.8",
        "Time,Mean,,SD,|,A,B,A,B|2,5,4,.3,.9|5,2,6,.2,.8",
        "Time,A Mean,A SD,B Mean,B SD|2,5,.3,4,.9|5,2,.2,6,.8",
        "Time,A,,B,|,Mean,%CV,Mean,%CV|2,5,6,4,22.5|5,2,10,6,13.33333333333",
        "time,A (mean ± SD),B ± SD|2,5 ± 0.3,4±0.9|5,2 +/- 0.2,6 ± 0.8",
        "Time,2,5|A,5,2|A SD,.3,.2|B,4,6|SD,.9,.8",
        "species,statistic,2,5|A,mean,5,2|A,SD,.3,.2|B,mean,4,6|B,SD,.9,.8",
        "time,A mean (SD),B mean (SD)|2,5 (0.3),4 (.9)|5,2 (0.2),6 (0.8)",
        "Time,A,,B,|Blots of March|,Mean,SD,Mean,SD|2,5,.3,4,.9|5,2,.2,6,.8",
        "time,A,SD,weight,SD,B,SD|2,5,.3,30,2,4,.9|5,2,.2,31,3,6,.8",
    ],
)
def test_each_error_finds_its_values(text):
    expected = [("A", 2, 5, 0.3), ("A", 5, 2, 0.2), ("B", 2, 4, 0.9), ("B", 5, 6, 0.8)]

    assert [(name, *numbers[:3]) for name, _, *numbers in tidy(read(text))] == expected


@pytest.mark.parametrize(
    "text",
    [
        "time,A,,|2,5,6,7|5,1,2,3",
        "time,A,A,A,A|exclude,,yes,,|2,5,50,6,7|5,1,10,2,3",
        "time,A:Y1,A:Y2,A:Y3|2,5,6,7|5,1,2,3",
        "time,A,,|,1,2,3|2,5,6,7|5,1,2,3",
        "time,A,A,A|mouse,101,102,107|2,5,6,7|5,1,2,3",
        "time,A_1,A_2,A_3,Mean,SD|2,5,6,7,6,1|5,1,2,3,2,1",
        "time,A rep1,A rep2,A rep3,A mean|2,5,6,7,6|5,1,2,3,2",
        "A|time,Mouse 1,Mouse 2,Mouse 3,Average|2,5,6,7,6|5,1,2,3,2",
        "Rep 1|time,A|2,5|5,1|Rep 2|time,A|2,6|5,2|Rep 3|time,A|2,7|5,3",
        "mouse,time,A|1,2,5|2,2,6|3,2,7|mean,2,6|SEM,,.6|1,5,1|2,5,2|3,5,3|mean,5,2",
        "min,uM,uM,uM|time,A,A,A|2,5,6,7|5,1,2,3",
        "rep,time,A|1,2,5|2,2,6|3,2,7|Mean of 3,2,6|Std. Error,2,.6|1,5,1|2,5,2|3,5,3",
        "time,A|2,5|,6|,7|Mean,6|5,1|,2|,3|Mean,2",
        ",A,|time,2,5|Mouse 1,5,1|Mouse 2,6,2|Mouse 3,7,3|Mean,6,2",
        "time,2,5|A 1,5,1|A 2,6,2|A 3,7,3|Mean,6,2",
        "species,time,Conc (uM)|A,2,5|A,2,6|A,2,7|A,5,1|A,5,2|A,5,3",
    ],
)
def test_replicates_stay_single_and_their_summaries_are_not_data(text):
    assert [point[2:] for point in values(read(text))] == [(2, 5), (2, 6), (2, 7), (5, 1), (5, 2), (5, 3)]


@pytest.mark.parametrize(
    ("header", "cells", "minutes"),
    [
        ("time", "30s|2 min|1.5 h", [0.5, 2, 90]),
        ("time (h)", "0.5|45 min|1 h 30 min", [30, 45, 90]),
        ("time", "0:00:30|1:30:00|26:00:00", [0.5, 90, 1560]),
        ("time", "0 days 00:10:00|1.00:00:00|1900-01-01 02:00:00", [10, 1440, 1560]),
        ("time (h:mm)", "0:30|1:30", [30, 90]),
        ("time (min)", "0:30|1:30", [0.5, 1.5]),
        ("time", "baseline|Day 3|D7|week 2", [0, 4320, 10080, 20160]),
        ("time", "0 (baseline)|1 hr.", [0, 60]),
        ("time", "ZT2|ZT14", [120, 840]),
        ("ZT", "2|14", [120, 840]),
        ("Time/min", "-15|0|5", [-15, 0, 5]),
        ("time", "Day -1|Day 1", [-1440, 1440]),
    ],
)
def test_times_as_people_write_them(header, cells, minutes):
    down = read(f"{header},A|" + "|".join(f"{cell},1" for cell in cells.split("|")))
    along = read(f"{header},{cells.replace('|', ',')}|A" + ",1" * len(minutes))

    assert list(down.rows["time"]) == list(along.rows["time"]) == pytest.approx(minutes)


@pytest.mark.parametrize(
    ("cells", "zero"),
    [
        ("09:00:00|09:30:00", "09:00"),
        ("2026-03-01 23:45|2026-03-02 00:15", "2026-03-01 23:45"),
        ("-30|0", "-30"),
    ],
)
def test_times_count_from_the_start_that_the_user_names(cells, zero):
    table = "time,A|" + "|".join(f"{cell},1" for cell in cells.split("|"))

    assert list(read(table, time_zero=zero).rows["time"]) == [0, 30]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,A 1,A 10|2,5,1|5,2,1", "not numbered 1 to 2.*--sample-sheet"),
        ("time,A_0,A_10nM|2,5,1|5,2,1", "not numbered 1 to 2"),
        ("time,A,A|,1,10|2,5,1|5,2,1", "replicates, doses or animals"),
        ("time,A|2,5|5,2||time,A|2,1|5,1", "line 6: this block repeats.*label"),
        ("time,A|2,5|5,2|# Drug|2,1|5,1", "line 5: this block repeats"),
        ("time,A,,,B,,|2,5.6,.3,3,4.1,.3,3|5,2.1,.2,3,5.7,.3,3", "a replicate or an error"),
        ("time,A,A,A|2,5.6,.3,3|5,2.1,.2,3|9,1.1,.2,3", "replicates, or a mean"),
        ("time,SD,A|2,.3,5", "which values the column 'SD' belongs to"),
        (",nM,|time,A,B|2,5,4", "'A' alone, or for 'B' too"),
        (",,Control,,Drug|time,A,B,A,B|2,5,4,3,2", "under none of the headings"),
        ("sex,time,A|m,2,5|m,5,2|f,2,7|f,5,3", "differ only in 'sex'.*--column 'sex=condition"),
        ("sample,time,A|WT_1,2,5|WT_1,5,2|KO_1,2,7|KO_1,5,3", "differ only in 'sample'"),
        ("time,Control,Drug|2,5,7|5,6,8", "name samples, and not just what was measured"),
        ("time,A_low,A_high|2,5,7", "name samples.*--sample-sheet"),
        ("time,A (10 nM),A (100 nM)|2,5,7", "may be conditions, or ways to measure A"),
        ("X,A|2,5", "neither a column 'time'.*--column 'X=time'"),
        ("time,A|1:30,5", "hours and minutes, or minutes and seconds"),
        ("time,A|09:00:00,5|09:30:00,4", "times of day.*--time-zero"),
        ("time,A|2026-03-01,5", "dates.*--time-zero"),
        ("time,A|15,5|1 h,4", "the time 15 has no unit"),
        ("time,A|2,5.6*", "asterisk"),
        ("time,A|2,5.6 ± 0.3", "an SD or an SEM"),
        ("time,A|2,5|soon,4", "line 3: time 'soon' is not a time"),
        ("species,0,0.1,15,15.1|A,1,2,3,4", "R or pandas renamed"),
        ("condition;time;A|dose=1,000;2;5", "sets dose to '1,000'"),
        ("time,dose,A|0,3.0,1|0,3.2,1|9,4.1,2|9,4.4,2", "'dose=input'"),
        ("time,2,5,2,5|A,5,6,7,8|Drug (nM) added,0,0,9,9", "columns that differ only in 'Drug"),
        ("time,temperature,A|2,30,5|5,30,6|2,37,7|5,37,8", "differ only in 'temperature'"),
        ("time,A|0,5|2,6|5,7||0,1|2,2|5,3", "line 6: after an empty row"),
        ("Raw|time,A|2,50|5,20||Normalised|time,A|2,5|5,2", "stages of the same data"),
        ("time,Saline,B|2,5,7|5,6,8", "Saline, B name samples.*--match value="),
        ("time,A|T1,5|T2,6|T3,7", "only number the time points"),
        ("time (hh:mm:ss),A|30:00,5|1:00:00,6", "hours and minutes, or minutes and seconds"),
        ("time,A|2,5|5,-999", "line 3: -999 may mark a missing value"),
        ("time,A|2,5|5,#DIV/0!", "the error of a formula"),
        ("time,A|2,5 nM|5,6 mg", "A is in nM, but also given as '6 mg'"),
        ("0,5.1|15,7.2|30,8", "no header"),
        ("Time,A,,B,,|SD,Mean,SD,Mean,,|.3,5,.9,4,,2", "do not line up"),
        ("well,time,A|A1,0,1|A2,0,2|B1,0,3|B2,0,4|A1,9,5|A2,9,6|B1,9,7|B2,9,8", "what the wells A1, A2"),
    ],
)
def test_what_has_two_readings_is_refused_with_what_settles_it(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text", ["time,Control,Drug|2,5,7|5,6,8", "time,Control-1,Control-2,Drug-1,Drug-2|2,5,,,7|5,6,,8,"]
)
def test_groups_of_one_quantity_need_only_its_formula(text):
    assert [point[1:] for point in values(read(text, match={"value": "A"}))] == [p[1:] for p in TWO_GROUPS]


@pytest.mark.parametrize(
    "text",
    [
        "A|,dose (nM),|time,1,1000|2,5,7",
        ",dose 1 nM,dose 1000 nM|time,A,A|2,5,7",
        "time,A,A|dose,1 nM,1 uM|2,5,7",
        "time,dose,A|2,1 nM,5|2,1 uM,7",
    ],
)
def test_doses_with_their_units_set_the_model(text):
    found = read(text)

    doses = [[*found.settings.values[name].items()] for name in found.rows["condition"]]
    assert [(match.formula, match.unit, dose) for [(match, dose)] in doses] == [
        ("dose", "nM", 1),
        ("dose", "nM", 1000),
    ]


def test_signs_above_the_lanes_of_a_blot_are_conditions():
    found = read("time,2,5,2,5|U0126,-,-,+,+|A,5,6,7,8")

    assert list(found.rows["condition"]) == ["U0126 -", "U0126 -", "U0126 +", "U0126 +"]


def test_the_column_that_the_user_calls_the_value_is_the_only_one():
    assert values(read("target,time,CT,RQ|A,2,25.1,5", roles={"RQ": "value"})) == [("A", "", 2, 5)]


def test_repeated_measurements_of_a_subject_are_said_to_count_as_independent():
    assert "count as independent" in read("mouse,time,A|1,2,5|1,5,6|2,2,7").reading[1]
    assert len(read("mouse,time,A|1,2,5|2,5,6").reading) == 1


def test_a_workbook_may_have_notes_and_another_table_beside_the_data():
    found = read(
        workbook({"A": [["time", "rep1", None, "standard"], [2, 5, None, 1, "check"], [None] * 3 + [2]]})
    )

    assert values(found) == [("A", "", 2, 5)]
    assert "standard" in found.reading[-1]


def test_a_formula_that_was_never_calculated_is_no_empty_cell():
    with pytest.raises(InputError, match=r"line 3: .* no saved value"):
        read(workbook({"Data": [["time", "A"], [2, 5], [5, "=B2/2"]]}))


def test_a_header_may_state_n():
    assert tidy(read("time,A (n=3),SD|2,5,0.3")) == [("A", "", 2, 5, 0.3, 3)]


def test_the_option_that_a_refusal_names_settles_it():
    text = "sex,time,A|m,2,5|m,5,2|f,2,7|f,5,3"

    assert set(read(text, roles={"sex": "condition"}).rows["condition"]) == {"m", "f"}
    assert set(read(text, roles={"sex": "ignore"}).rows["condition"]) == {"baseline"}
    [course] = read(
        "time,dose,A|0,3.0,1|0,3.2,1|9,4.1,2|9,4.3,2", roles={"dose": "input"}
    ).settings.inputs.values()
    assert list(course["value"]) == pytest.approx([3.1, 4.2])


def test_all_that_is_not_used_is_named():
    text = "My study||time,A,weight,notes|2,5,30,ok|# pipette changed|5,2,31,|Mean,3.5,30.5||End of file"

    unused = read(text).reading[-1]

    for name in ("My study", "weight", "notes", "pipette changed", "Mean", "End of file"):
        assert name in unused


def test_merged_cells_and_excels_times():
    rows = [["group", "time", "A", "B"], [None, None, "nM"], ["wt", pd.Timedelta("90min"), 5, 6]]
    rows += [[None, pd.Timedelta("26h"), 7, 8], ["ko", pd.Timestamp("00:30").time(), 9, 10]]

    found = values(read(workbook({"Data": rows}, ["A1:A2", "B1:B2", "C2:D2", "A3:A4"])))

    assert found[:3] == [("A", "ko", 30, 0.009), ("A", "wt", 90, 0.005), ("A", "wt", 1560, 0.007)]
    assert found[3] == ("B", "ko", 30, 0.01)


def test_sheets_that_may_be_stages_of_the_same_data_are_refused_until_one_is_named():
    path = workbook(
        {"Notes": [["By Ann"]], "Raw": [["time", "A"], [2, 50]], "Normalised": [["time", "A"], [2, 5]]}
    )

    with pytest.raises(InputError, match=r"'Raw', 'Normalised' could each be the table.*book.xlsx#Raw"):
        read(path)
    assert values(read(path.with_name("book.xlsx#Normalised"))) == [("A", "", 2, 5)]


def test_copasis_time_course_is_read_by_the_names_in_its_brackets():
    found = read("# Time\t[A]\tValues[B]\tValues[dose]\t|2\t5\t7\t3\t|5\t6\t8\t3\t")

    assert [point[2:] for point in values(found)] == [(2, 7), (5, 8), (2, 5), (5, 6)]
    assert "values for the model's Values[dose]" in found.reading[0]
