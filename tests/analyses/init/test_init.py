"""`init` on a chain A -> B -> nothing, whose solution is known in closed form."""

import io

import libsbml
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sbmlkit
from sbmlkit import InputError
from sbmlkit.problem.document import antimony_to_sbml, restore_libsbml

MODEL = """
A -> B; k1 * dose * A
B -> ; k2 * B
A = 10; B = 0; k1 = 0.3; k2 = 0.1; dose = 1; unused = 3
B is "Product"
"""
MICROMOLAR = (
    MODEL + "compartment c = 1; species A in c, B in c\nunit substance = 1e-6 mole\nunit volume = litre"
)
TIMES = np.array([0.0, 1, 2, 4, 8, 16])


def chain(times, k1=0.3, k2=0.1):
    a = 10 * np.exp(-k1 * times)
    return a, 10 * k1 / (k1 - k2) * (np.exp(-k2 * times) - np.exp(-k1 * times))


def init(text, model=MODEL, **options):
    return sbmlkit.init(model, io.StringIO(text), **options)


def points(setup):
    problem = setup.problem
    return sorted(
        (problem.observables[row.observable].formula.name, row.time, row.value, row.noise_overrides[0])
        for row in problem.measurements.itertuples()
    )


def said(setup):
    return setup.report().to_text()


@pytest.mark.parametrize(
    "text",
    [
        "species,time,mean,sd\nA,0,10,0.5\nA,5,2,0.25\nB,0,0,0.1\nB,5,6,1\n",
        "what,time,value,sem\nA,0,10,0.5\nA,5,2,0.25\nProduct,0,0,0.1\nProduct,5,6,1\n",
        "name,time,mean,sd,n\nA,0,10,1,4\nA,5,2,0.5,4\nB,0,0,0.3,9\nB,5,6,2,4\n",
        "time,A,A_sd,B,B_sd\n0,10,0.5,0,0.1\n5,2,0.25,6,1\n",
        "time,[A],SD,[B],SD\n0,10,0.5,0,0.1\n5,2,0.25,6,1\n",
        "time,A,A_sd,B,B_sd,n\n0,10,1,0,0.2,4\n5,2,0.5,6,2,4\n",
        "Study 1\n\n TIME ;a (mM);a SEM;PRODUCT;PRODUCT SEM;Notes\n0;10;0,5;0;0,1;ok\n\n5;2;0,25;6;1;\n"
        "9;NA;NA;NA;NA;lost\n",
        "species,0,0_sd,5,5_sd\nA,10,0.5,2,0.25\nB,0,0.1,6,1\n",
    ],
)
def test_means_with_errors_in_any_layout_become_the_same_measurements(text):
    expected = [("A", 0, 10, 0.5), ("A", 5, 2, 0.25), ("B", 0, 0, 0.1), ("B", 5, 6, 1)]

    for found, point in zip(points(init(text)), expected, strict=True):
        assert found[0] == point[0]
        assert found[1:] == pytest.approx(point[1:])


@pytest.mark.parametrize(
    "text",
    [
        "time,A\n0,9\n0,11\n5,1\n5,3\n",
        "time,A,A\n0,9,11\n5,1,3\n",
        "time,A_1,A_2\n0,9,11\n5,1,3\n",
        "time,A rep1,A rep2\n0,9,11\n5,1,3\n",
        "mouse,time,A\nm1,0,9\nm2,0,11\nm1,5,1\nm2,5,3\n",
        "species,time,rep1,rep2\nA,0,9,11\nA,5,1,3\n",
        "mouse,analyte,time,value\nm1,A,0,9\nm2,A,0,11\nm1,A,5,1\nm2,A,5,3\n",
    ],
)
def test_replicates_stay_rows_and_their_noise_is_estimated_from_their_pooled_sd(text):
    setup = init(text)

    assert points(setup) == [
        ("A", 0, 9, "sd_A"),
        ("A", 0, 11, "sd_A"),
        ("A", 5, 1, "sd_A"),
        ("A", 5, 3, "sd_A"),
    ]
    assert setup.problem.parameters["sd_A"].nominal == pytest.approx(np.sqrt(2))
    assert setup.problem.parameters["sd_A"].estimate
    assert not setup.summary["unmatched"]


def test_an_excel_table_goes_through_init_and_fit_on_the_command_line(tmp_path, command):
    a, b = chain(TIMES, k1=0.7, k2=0.05)
    table = pd.DataFrame({"Time": TIMES, "A": a, "A SD": 0.1, "Product": b, "Product SD": 0.1})
    table.to_excel(tmp_path / "data.xlsx", index=False, startrow=1)
    (tmp_path / "chain.ant").write_text(MODEL)

    made = command(
        "init", tmp_path / "chain.ant", tmp_path / "data.xlsx", "--fix", "dose", "--out", tmp_path / "p"
    )
    fitted = command(
        "fit",
        tmp_path / "p/problem.yaml",
        "--starts",
        3,
        "--workers",
        1,
        "--seed",
        0,
        "--out",
        tmp_path / "f",
    )

    assert (made[0], fitted[0]) == (0, 0), made[1] + fitted[1]
    estimates = pd.read_csv(tmp_path / "f/parameters.tsv", sep="\t", index_col="parameterId")["nominalValue"]
    assert estimates[["k1", "k2"]].tolist() == pytest.approx([0.7, 0.05], rel=1e-4)


@pytest.mark.parametrize("layout", ["replicates", "errors"])
def test_adapt_runs_on_a_new_problem_and_finds_the_drift(layout):
    times = np.array([0.0, 10, 20, 30, 40])
    level = 1 + times / 20  # X follows v / k closely, so v triples
    wide = pd.DataFrame({"time": times, "X rep1": 0.97 * level, "X rep2": level, "X rep3": 1.03 * level})
    table = wide if layout == "replicates" else pd.DataFrame({"time": times, "X": level, "SD": 0.03 * level})
    setup = sbmlkit.init("-> X; v\nX -> ; k * X\nv = 20; k = 10", table, estimate=["v"], preequilibrate=True)

    curves = sbmlkit.adapt(setup, samples=20, segments=20, seed=0, workers=1).tables["trajectories"]

    assert curves.query("id == 'v'")["median"].iloc[[0, -1]].tolist() == pytest.approx([10, 30], rel=0.1)


def test_only_what_the_data_can_see_is_estimated():
    model = MODEL + "at time > start: A = A + bolus\nstart = 2; bolus = 5; leak = 0\nA -> ; leak * A"

    assert init("time,A\n1,7\n", model).problem.estimated == ["k1", "dose", "sd_A"]
    assert init("time,B\n1,2\n", model, fix=["dose"]).problem.estimated == ["k1", "k2", "sd_B"]
    assert init("time,B\n1,2\n", model, estimate=["bolus", "A"]).problem.estimated == [
        "bolus",
        "init_A",
        "sd_B",
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("dose,time,A\n1,2,5\n3,2,2\n", {}),
        ("dose (nM),species,time,value\n1,A,2,5\n3,A,2,2\n", {}),
        ("condition,time,A\ndose=1,2,5\ndose=3,2,2\n", {}),
        ("Insulin,time,A\n1,2,5\n3,2,2\n", {"match": {"Insulin": "dose"}}),
        ("treatment,time,A\nlow dose,2,5\n<b>high</b>,2,2\n", {"conditions": {"<b>high</b>": {"dose": 3}}}),
    ],
)
def test_each_condition_gets_its_own_dose(text, options):
    setup = init(text, **options)

    np.testing.assert_allclose(sbmlkit.simulate(setup)["simulation"], 10 * np.exp([-0.6, -1.8]), rtol=1e-7)
    assert "dose" not in setup.problem.parameters


def test_conditions_that_nothing_tells_apart_are_named_unless_a_parameter_is_separate():
    text = "genotype,time,A\nwt,2,5\nko,2,2\n"

    assert "wt, ko are simulated alike" in said(init(text))
    separate = init(text, separate=["k1"], fix=["dose"])
    assert "alike" not in said(separate)
    simulated = sbmlkit.simulate(separate, parameters={"k1_ko": 1.0})["simulation"]
    np.testing.assert_allclose(simulated, 10 * np.exp([-0.6, -2]), rtol=1e-7)


def test_preequilibration_starts_from_the_steady_state_of_the_rest_condition():
    model = "-> X; u\nX -> ; k * X\nX = 0; u = 3; k = 0.5"

    setup = init("time,X\n0,2\n2,4\n", model, preequilibrate=True, conditions={"rest": {"u": 1}})

    np.testing.assert_allclose(sbmlkit.simulate(setup)["simulation"], [2, 6 - 4 / np.e], rtol=1e-6)


def test_formulas_and_arbitrary_units():
    a, b = chain(TIMES)
    table = pd.DataFrame({"time": TIMES, "A/(A+B)": a / (a + b), "blot": 2500 * (a + b)})

    setup = sbmlkit.init(MODEL, table, match={"blot": "A + B"}, relative=["blot"])

    assert setup.problem.parameters["scale_blot"].nominal == 2500
    np.testing.assert_allclose(sbmlkit.simulate(setup)["simulation"], table.iloc[:, 1:].melt()["value"], 1e-7)


def test_ids_that_look_like_time_or_statistics_are_the_models():
    model = "T -> N; k*T\nN -> N_n; k*N\nN_n -> X_r1; k*N_n\nX_r1 -> X; k*X_r1\nT = 1; k = 1"

    setup = init("t,T,N,N_n,X_r1,X\n1,1,2,3,4,5\n", model)

    assert [(name, value) for name, _, value, _ in points(setup)] == [
        ("N", 2),
        ("N_n", 3),
        ("T", 1),
        ("X", 5),
        ("X_r1", 4),
    ]


def test_a_hyphen_is_part_of_a_name():
    model = "Ras + GTP -> RasGTP; k*Ras*GTP\nRas = 1; GTP = 1; k = 1"

    assert points(init("time,Ras-GTP\n1,0.5\n", model))[0][0] == "RasGTP"


def test_what_is_left_out_or_doubtful_is_said():
    text = said(init("time,A,Prodcut,A_sd\n0,4,1,0\n5,2,3,0.2\n9,1,1,0.4\n"))

    assert "'Prodcut' matches nothing and was left out. Did you mean 'Product'?" in text
    assert "A starts at 4 in the data but 10 in the model" in text
    assert "median of its others, 0.3" in text
    assert "Not used: columns batch" in said(init("batch,species,time,value\n1,A,1,7\n2,A,1,8\n"))


def test_times_are_converted_to_the_unit_that_the_model_states():
    model = MODEL + "unit time_unit = 3600 second"

    converted = init("time (min),A\n30,8\n", model)

    assert converted.problem.measurements["time"].tolist() == [0.5]
    assert init("time (min),A\n30,8\n", model, keep_times=True).problem.measurements["time"].tolist() == [30]
    assert init("time (ms),A\n900000,8\n", model).problem.measurements["time"].tolist() == [0.25]
    with pytest.raises(InputError, match="times in months cannot be converted to the model's h"):
        init("time (months),A\n3,8\n", model)


@pytest.mark.parametrize(
    ("header", "options", "factor"),
    [
        ("A (mM)", {}, 1000),
        ("A (nmol/ml)", {}, 1),
        ("A（μM）", {}, 1),
        ("A (pmol L-1)", {}, 1e-6),
        ("A + B (nM)", {}, 1e-3),
        ("A (mM)", {"keep_units": True}, 1),
        ("A (mM)", {"match": {"A": "A / 1000"}}, 1),
        ("A (a.u.)", {"relative": ["A"]}, 1),
    ],
)
def test_values_and_errors_are_converted_to_the_unit_that_the_model_states(header, options, factor):
    setup = init(f"time,{header},SD\n1,8,0.5\n", MICROMOLAR, **options)

    assert points(setup)[0][2:] == pytest.approx((8 * factor, 0.5 * factor))
    assert ("Values were converted" in said(setup)) == (factor != 1)


@pytest.mark.parametrize(
    "text",
    [
        "species,time,value (mM)\nA,1,8\nA,1,9\n",
        "species,time,value,unit\nA,1,8,mM\nA,1,9000000,nM\n",
        "species,time,rep1 (mM),rep2 (mM)\nA,1,8,9\n",
        "time,A_1 (mM),A_2 (mM)\n1,8,9\n",
        "species,unit,0 h,1 h\nA,mM,8,9\n",
    ],
)
def test_a_unit_counts_wherever_the_table_states_it(text):
    assert sorted(init(text, MICROMOLAR).problem.measurements["value"]) == pytest.approx([8000, 9000])


@pytest.mark.parametrize(
    "text",
    [
        "time,A (mM),SD (uM)\n1,8,20\n",
        "time,A (mM),A_sd (uM)\n1,8,20\n",
        "time,A,SD (%)\n1,8,5\n",
        "species,time,mean (mM),sd (uM)\nA,1,8,20\n",
    ],
)
def test_errors_in_another_unit_than_their_values_are_refused(text):
    with pytest.raises(InputError, match="are not in the unit of their values"):
        init(text, MICROMOLAR)


def test_a_start_may_have_a_unit():
    setup = init("A(0) (mM),time,B\n2,1,5\n4,1,3\n", MICROMOLAR)

    assert [periods[0].changes["A"].value for periods in setup.problem.experiments.values()] == [2000, 4000]


def test_microseconds_are_not_seconds():
    setup = init("time (µs),A\n2000000,8\n", MODEL + "unit time_unit = 1 second")

    assert list(setup.problem.measurements["time"]) == [2]


def test_a_dose_is_converted_too():
    setup = init("dose (mg),time,A\n2,1,5\n4,1,3\n", MICROMOLAR + "\nunit ug = 1e-6 gram\ndose has ug")

    doses = [periods[0].changes["dose"].value for periods in setup.problem.experiments.values()]
    assert doses == [2000, 4000]


@pytest.mark.parametrize("unit", ["mg/dL", "a.u.", "µmol"])
def test_a_unit_that_cannot_be_converted_is_refused(unit):
    with pytest.raises(InputError, match=f"A is in {unit}, which cannot be converted to the model's µmol/L"):
        init(f"time,A ({unit})\n1,8\n", MICROMOLAR)


def test_a_level_2_model_gets_its_local_parameters_estimated_and_no_assumed_units():
    restore_libsbml()
    document = libsbml.readSBMLFromString(antimony_to_sbml("J: A -> ; 1 * A\nA = 10"))
    assert document.setLevelAndVersion(2, 4, False)
    law = document.getModel().getReaction(0).getKineticLaw()
    law.setMath(libsbml.parseL3Formula("k * A"))
    local = law.createParameter()
    local.setId("k")
    local.setValue(0.2)

    setup = init("time (min),A (nM)\n5,4\n", libsbml.writeSBMLToString(document))

    assert setup.problem.measurements["value"].tolist() == [4]
    assert setup.problem.estimated == ["J_k", "sd_A"]
    assert sbmlkit.simulate(setup)["simulation"][0] == pytest.approx(10 / np.e)


def test_a_roadrunner_model_keeps_what_was_set_but_not_where_it_was_simulated_to():
    import roadrunner

    runner = roadrunner.RoadRunner(antimony_to_sbml("A -> ; rate * A\nA = 10; k = 0.1; rate = 2 * k"))
    runner.k = 0.5
    runner.simulate(0, 3, 4)

    setup = init("time,A\n1,4\n", runner)

    assert sbmlkit.simulate(setup)["simulation"][0] == pytest.approx(10 / np.e)
    assert sbmlkit.simulate(setup, parameters={"k": 1})["simulation"][0] == pytest.approx(10 / np.e**2)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("time,Aa,Z\n1,2,3\n", {}, "(?s)Nothing in the table matches.*Did you mean 'A'"),
        ("time,A,A_sd,n\n1,2,1,0.5\n1,2,-1,3\n", {}, "(?s)2 problems.*line 3: sd -1.*line 2: n 0.5"),
        ("time,A\n1,<LOD\n", {}, "only values beyond a limit that is not stated"),
        ("time,A\n1,7\n", {"columns": {"tme": "time"}}, "has no column 'tme'. Did you mean 'time'"),
        ("condition,time,A\nwt,1,7\n,2,5\n", {}, "line 3: condition is empty"),
        ("time,A,\n1,7,8\n", {}, "has values but no header"),
        ("time,A\n1,0\n", {"noise": "proportional"}, "must be positive"),
        ("time,A\n1,7\n", {"estimate": ["k11"], "relative": ["Q"]}, "(?s)2 problems.*Did you mean 'k1'"),
        ("time,A\n1,7\n", {"match": {"A": "__import__('os')"}}, "--match A"),
        ("time,A\n1,7\n", {"conditions": {"basline": {"dose": 2}}}, "Did you mean 'baseline'"),
        ("time,A\n1,7\n", {"conditions": {"baseline": {"dose": np.nan}}}, "finite"),
    ],
)
def test_bad_input_is_refused_with_its_cause(text, options, message):
    with pytest.raises(InputError, match=message):
        init(text, **options)


def test_a_second_init_never_undoes_the_users_edits(tmp_path):
    init("time,A\n1,7\n", out=tmp_path)
    edited = (tmp_path / "parameters.tsv").read_text().replace("300.0", "3.0")
    (tmp_path / "parameters.tsv").write_text(edited)

    with pytest.raises(InputError, match="was edited"):
        init("time,A\n1,7\n", out=tmp_path)
    assert sbmlkit.load(tmp_path).parameters["k1"].upper == 3


HEADERS = [
    "time",
    "A",
    "B",
    "A_sd",
    "sd",
    "n",
    "value",
    "mean",
    "species",
    "condition",
    "dose",
    "",
    "rep1",
    "5",
    "A(0)",
]


@settings(max_examples=120)
@given(st.data())
def test_any_table_gives_a_problem_or_an_input_error(data):
    header = data.draw(st.lists(st.sampled_from(HEADERS), min_size=1, max_size=4)) + data.draw(
        st.sampled_from([["time"], ["time", "A"], []])
    )
    cell = st.sampled_from(["1", "2", "0", "0.5", "3", "1", "2", "A", "B", "", "-1", "NA"])
    rows = data.draw(
        st.lists(st.lists(cell, min_size=len(header), max_size=len(header)), min_size=1, max_size=3)
    )
    try:
        problem = init("\n".join(map(",".join, [header, *rows]))).problem
    except InputError as error:
        assert str(error)
    else:
        assert np.isfinite(problem.measurements[["time", "value"]]).all(axis=None)
