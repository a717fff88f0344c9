"""Synthetic studies through `init`: subjects, inputs over time, limits, baselines and log scales."""

import io
import math
import tarfile

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import sbmlkit
from sbmlkit import InputError

DECAY = "A -> ; k * A; A = 10; k = 0.5"
FEEDING = "-> fat; food; fat = 0; food = 3; fat -> ; 0 * k; k = 1"


def init(model, text, **options):
    return sbmlkit.init(model, io.StringIO(text.replace("|", "\n")), **options)


def simulated(setup):
    return list(sbmlkit.simulate(setup, engine="roadrunner")["simulation"])


def test_a_column_that_numbers_animals_sets_no_volume():
    setup = init("compartment Mouse = 1; species A in Mouse\n" + DECAY, "mouse,time,A|1,2,4|2,2,3|3,2,5")

    assert (setup.summary["conditions"], setup.summary["subjects"]) == (1, 3)
    assert list(setup.problem.tables["measurements"]["replicateId"]) == ["1", "2", "3"]
    assert simulated(setup) == pytest.approx([10 / np.e] * 3, rel=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "group,mouse,day,food,fat|a,1,0,1,|a,1,2,2,4|a,2,0,1,|a,2,2,4,4|b,3,0,5,|b,3,2,9,14",
        "group,species,day,value|a,food,0,1|a,food,2,3|b,food,0,5|b,food,2,9|a,fat,2,4|a,fat,2,4|b,fat,2,14",
        ",a,,,b,|day,food,fat,fat,food,fat|0,1,,,5,|2,3,4,4,9,14",
    ],
)
def test_a_constant_that_changes_within_a_group_is_an_input_over_time(text):
    setup = init(FEEDING, text)

    assert simulated(setup) == pytest.approx([4, 4, 14], rel=1e-6)  # the areas under the mean intakes
    assert setup.summary["inputs"] == ["food"]
    assert "food" not in setup.problem.estimated
    assert "alike" not in setup.report().to_text()


def test_a_protocol_runs_in_steps_unless_the_user_says_lines():
    text = "time,food,fat|0,0,|1,0,|2,4,|3,4,4"

    assert simulated(init(FEEDING, text)) == pytest.approx([4], rel=1e-6)
    assert simulated(init(FEEDING, text, columns={"food": "lines"})) == pytest.approx([6], rel=1e-6)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("time,A,SD|2,4,0.5|6,<0.4,", 0.4),
        ("time,A,SD,LOD|2,4,0.5,0.3|6,<LOD,,0.3", 0.3),
        ("time,A,SD|2,4,0.5|6,BLQ,", 4),
    ],
)
def test_a_value_below_a_limit_counts_by_its_probability(text, limit):
    result = sbmlkit.simulate(init(DECAY, text), engine="roadrunner")

    expected = norm.logpdf(4, 10 / np.e, 0.5) + norm.logcdf(limit, 10 / np.e**3, 0.5)
    assert result.summary["llh"] == pytest.approx(expected, rel=1e-5)


def test_a_baseline_is_the_state_before_the_dose():
    setup = init(DECAY.replace("10", "1"), "A(0),time,A|10,-5,1|10,2,4")

    assert simulated(setup) == pytest.approx([1, 10 / np.e], rel=1e-6)
    assert "--time-zero" in setup.report().to_text()


def test_logarithms_are_fitted_on_their_own_scale():
    problem = init(DECAY, "time,A (log2),SD|2,3,0.5").problem

    assert problem.measurements["value"].item() == 8
    assert problem.measurements["noise_overrides"].item() == pytest.approx((0.5 * math.log(2),))
    assert problem.observables["obs_A"].transformation == "log"


@pytest.mark.parametrize(("label", "dose"), [("dose=0,5", 0.5), ("wt, dose = 2 mM", 2000), ("k=1,dose=3", 3)])
def test_a_label_sets_its_value_however_it_is_written(label, dose):
    model = "A -> ; k * dose * A; A = 10; k = 1; dose = 1; unit uM = 1e-6 mole / litre; dose has uM"

    [periods] = init(model, f"condition;time;A|{label};1;5").problem.experiments.values()

    assert periods[0].changes["dose"].value == dose


def test_ids_that_look_like_statistics_or_missing_values_are_the_models():
    model = "-> n; r; -> Na; r; -> S_; r; r = 1"

    setup = init(model, "time,n,n_sd,Na,na SD,S_,S__sd|1,135,9,1.2,0.2,7.4,0.3")

    rows = setup.problem.measurements
    assert list(zip(rows["value"], rows["noise_overrides"], strict=True)) == [
        (135, (9,)),
        (1.2, (0.2,)),
        (7.4, (0.3,)),
    ]
    assert init(model, "species,time,value|Na,1,2").problem.observables["obs_Na"].formula.name == "Na"


@pytest.mark.parametrize(
    "names",
    [
        "Drug,Control",
        "SD,Mean",
        "protein,group",
        "Min,Day",
        "mouse,rat",
        "A_sd,A",
        "log2A,LOD",
        "M,g",
        "A1,B1",
    ],
)
def test_a_species_is_measured_whatever_else_its_id_could_mean(names):
    first, second = names.split(",")

    setup = init(f"{first} -> {second}; k * {first}; k = 1", f"time,{names}|1,5,2|2,3,4|3,3,4")

    rows = setup.problem.measurements
    assert list(rows["observable"].unique()) == [f"obs_{first}", f"obs_{second}"]
    assert list(rows["value"]) == [5, 3, 3, 2, 4, 4]


def test_the_command_prints_how_it_read_the_table(tmp_path, command):
    (tmp_path / "m.ant").write_text(DECAY)
    (tmp_path / "plate.csv").write_text("Time,A1,A2,B1\n0:00:00,9,8,0\n0:10:00,2,1,0\n")
    (tmp_path / "wells.csv").write_text("well,condition,observable\nA1,wt,A\nA2,ko,A\n")

    status, printed = command(
        "init",
        tmp_path / "m.ant",
        tmp_path / "plate.csv",
        "--sample-sheet",
        tmp_path / "wells.csv",
        "--out",
        tmp_path / "p",
    )

    assert status == 0, printed
    for text in (printed, (tmp_path / "p/report.html").read_text()):
        assert "4 values of A; 2 times (0, 10 min); the conditions wt, ko" in text
        assert "Not used: columns B1" in text


@pytest.mark.parametrize(
    ("name", "conditions", "last"),
    [
        ("two-row.csv", 2, (15, 2.6)),
        ("stacked.csv", 2, (15, 0.01)),
        ("units-above.csv", 1, (15, 0.033)),
        ("time-unit-column.csv", 1, (30, 0.5)),
        ("grouped-sd.csv", 1, (10, 4.7, 0.7)),
        ("summary-rows.csv", 1, (15, 0.3)),
        ("label-decimal-comma.csv", 2, (5, 0.5)),
        ("control-and-drug.xlsx", 2, (15, 0.01, 0.1)),
        ("hidden-raw.xlsx", 1, (15, 0.2)),
        ("mouse.csv", 1, (5, 5.9)),
        ("awkward-ids.csv", 1, (4, 3, 0.1)),
        ("intake.csv", 2, (20, 3.2)),
        ("prism_2row.csv", 1, (5, 5.7, 0.3 / 3**0.5)),
        ("prism_AN.csv", 1, (5, 5.7, 0.15)),
        ("transposed.csv", 1, (120, 0.3)),
        ("wide_h_paren.csv", 1, (120, 2.1)),
        ("tecan_T.csv", 1, (20, 0.3)),
    ],
)
def test_the_reference_tables(reference, name, conditions, last):
    table = reference / "tables" / name
    model = table.with_suffix(".ant") if table.with_suffix(".ant").exists() else table.with_name("model.ant")

    setup = sbmlkit.init(model, table)

    row = setup.problem.measurements.iloc[-1]
    assert (row["time"], row["value"], *row["noise_overrides"])[: len(last)] == pytest.approx(last)
    assert (setup.summary["conditions"], setup.summary["unmatched"]) == (conditions, [])


@pytest.mark.parametrize("name", ["dose-suffix.csv", "biotek.csv"])
def test_the_reference_tables_that_need_a_sample_sheet(reference, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    with pytest.raises(InputError, match="Complete the draft"):
        sbmlkit.init(reference / "tables/model.ant", reference / "tables" / name)


def test_curated_models_with_faulty_annotations_or_a_species_called_n(reference):
    with tarfile.open(reference / "biomodels/models.tar.xz") as archive:
        wanted = (m for m in archive if any(f"000{n}" in m.name for n in ("0192", "0226", "0616", "0682")))
        models = [archive.extractfile(member).read().decode() for member in wanted if member.isfile()]

    assert len(models) == 4
    for model in models:
        course = sbmlkit.timecourse(model, [0, 0.1, 1], "roadrunner")
        setup = sbmlkit.init(model, course)
        assert setup.summary["unmatched"] == []
        assert ("obs_n" in setup.problem.observables) == ("n" in course)


def test_a_column_that_was_calculated_from_another_is_warned_of():
    table = pd.DataFrame({"time": [0, 1, 2], "A": [10, 8, 6], "A (norm)": [1, 0.8, 0.6]})

    warnings = " ".join(sbmlkit.init("A -> ; k * A; A = 10; k = 0.1", table).summary["warnings"])

    assert "--relative 'A (norm)'" in warnings
    assert "A, A (norm) all measure A" in warnings
