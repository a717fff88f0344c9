"""What a problem's tables hold and no analysis uses is named."""

import pandas as pd
import pytest

import sbmlkit
from sbmlkit.exchange.petab import petab_files


@pytest.fixture
def toy(tmp_path):
    for name, text in petab_files(sbmlkit.load("toy")).items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_clean_tables_need_no_word(toy):
    assert sbmlkit.load(toy).reading == ()


@pytest.mark.parametrize("analysis", [sbmlkit.check, sbmlkit.simulate])
def test_a_title_and_a_misspelt_column_of_a_petab_table_are_named(toy, analysis):
    header, *rows = (toy / "observables.tsv").read_text().splitlines()
    lines = ["Draft", f"{header}\tobservableTransfromation", *(f"{row}\tlog" for row in rows)]
    (toy / "observables.tsv").write_text("\n".join(lines))

    analysis(sbmlkit.load(toy).with_priors({"k1": None}), out=toy / "result")

    assert sbmlkit.open(toy / "result").report().reading == [
        "Read observables.tsv. Not used: columns observableTransfromation; lines 1 ('Draft')."
    ]


def test_side_tables_say_how_they_were_read(tmp_path):
    (tmp_path / "pulse.csv").write_text("input,time,value,pump\nu2,1,3,left\nu2,2,1,left\n")
    (tmp_path / "values.csv").write_text("id,value,source\nk1,2,blot\n")
    (tmp_path / "wanted.csv").write_text("observable,time,drug\ns1,1,none\n")
    problem = sbmlkit.load("toy").with_inputs(tmp_path / "pulse.csv")

    simulated = sbmlkit.simulate(problem, parameters=tmp_path / "values.csv")
    bounded = sbmlkit.bounds("toy", parameters=[], predictions=tmp_path / "wanted.csv", starts=0, workers=1)

    assert simulated.report().reading == [
        "Read pulse.csv: 2 rows of input, time, value.",
        "Not used: columns pump.",
        "Read values.csv: 1 row of id, value.",
        "Not used: columns source.",
    ]
    assert bounded.report().reading[-1] == "Not used: columns drug."


@pytest.mark.parametrize(
    ("condition", "column", "message"),
    [
        (("k", 2), "condition", "no column 'conditionId'"),
        (("", 2), "conditionId", "only one of targetId and targetValue"),
        (("k", ""), "conditionId", "only one of targetId and targetValue"),
    ],
)
def test_no_condition_of_petab_v2_is_lost_in_silence(condition, column, message):
    tables = {
        "parameters": {"parameterId": "sd", "lowerBound": 0.1, "upperBound": 9, "estimate": "true"},
        "observables": {"observableId": "y", "observableFormula": "A", "noiseFormula": "sd"},
        "conditions": {"conditionId": "fast", "targetId": condition[0], "targetValue": condition[1]},
        "experiments": {"experimentId": "e", "time": 0, column: "fast"},
        "measurements": {"observableId": "y", "experimentId": "e", "time": 1, "measurement": 1},
    }

    with pytest.raises(sbmlkit.InputError, match=message):
        sbmlkit.make_problem(
            "A -> ; k * A; A = 1; k = 1", **{kind: pd.DataFrame([row]) for kind, row in tables.items()}
        )
