"""Inputs over time. With x' = u, the state is the input's integral."""

import zipfile

import libsbml
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sbmlkit
from sbmlkit import InputError
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.inputs import with_inputs
from sbmlkit.problem.sbml import read_model
from sbmlkit.problem.schedule import schedules

INTEGRAL = "x' = k * u; x = 0; u = 7; k = 1; w := 2 * k; d = 1; at time > 1e9: d = 2"
GAIN = {"k": ("lin", 0, 9, 1)}


def table(times, values, **columns):
    return pd.DataFrame({"input": "u", "time": times, "value": values, **columns})


@settings(max_examples=15)
@given(
    st.dictionaries(st.integers(-10, 60), st.floats(-5, 5), min_size=1, max_size=12),
    st.sampled_from(["steps", "lines"]),
)
def test_an_input_has_its_values_and_its_integral(points, interpolation):
    times, values = np.array(sorted(points.items())).T
    grid = np.arange(71.0)
    model = with_inputs(
        read_model(INTEGRAL), table([*points], [*points.values()], interpolation=interpolation)
    )

    found = sbmlkit.timecourse(model, grid)

    if interpolation == "steps":
        expected = np.append(7, values)[times.searchsorted(grid, "right")]
        areas = expected[:-1]
    else:
        expected = np.interp(grid, times, values)
        areas = (expected[:-1] + expected[1:]) / 2
    np.testing.assert_allclose(found["u"], expected, atol=1e-9)
    np.testing.assert_allclose(found["x"], np.append(0, areas.cumsum()), atol=1e-5)


def test_ten_thousand_points_have_their_integral_and_gradient(make):
    times, values = np.arange(10_000) / 7, np.random.default_rng(0).uniform(0, 2, 10_000)
    problem = make(INTEGRAL, GAIN, "x", [times[-1]], [0]).with_inputs(
        table(times, values, interpolation="lines")
    )

    prediction = Objective(problem).predict(np.array([2.0]))

    assert prediction.simulation_sensitivities.item() == pytest.approx(np.trapezoid(values, times), rel=1e-7)
    assert prediction.simulation.item() == pytest.approx(2 * np.trapezoid(values, times), rel=1e-7)


@pytest.fixture
def dosed(make):
    """x relaxes to u. One condition has steps, one has lines, and one has no input. All start from rest."""
    names = ["c", "ramp", "none"]
    rows = {"simulationConditionId": names, "preequilibrationConditionId": "c"}
    problem = make(
        "x' = k * (u - x); x = 0; u = 7; k = 1",
        GAIN,
        "x + u",
        3,
        0,
        rows=rows,
        conditions={"conditionId": names},
    )
    inputs = [table([1], [2], condition="c"), table([0, 4], [7, 11], condition="ramp", interpolation="lines")]
    return problem.with_inputs(pd.concat(inputs)), [2 + 5 * np.exp(-2) + 2, 9 + np.exp(-3) + 10, 14]


@pytest.mark.parametrize("engine", ["compiled", "roadrunner"])
def test_each_condition_follows_its_own_course_and_rests_before_it(dosed, engine):
    problem, expected = dosed

    np.testing.assert_allclose(sbmlkit.simulate(problem, engine=engine)["simulation"], expected, rtol=1e-6)


@pytest.mark.filterwarnings("ignore")
def test_inputs_export_as_plain_sbml_and_petab(dosed, tmp_path):
    import petab.v1
    import roadrunner

    problem, expected = dosed
    archive = zipfile.ZipFile(sbmlkit.export(problem, tmp_path / "a.omex"))

    for name, value in zip(["1_c", "2_ramp", "3_none"], expected, strict=True):
        runner = roadrunner.RoadRunner(archive.read(f"experiment_{name}.xml").decode())
        assert runner.simulate(0, 3, 31, ["y"])[-1, 0] == pytest.approx(value, rel=1e-4)
    assert not petab.v1.lint_problem(problem.to_petab())
    for again in (tmp_path / "a.omex", problem.to_petab()):
        assert len(schedules(sbmlkit.load(again).model.sbml)) == 1
        np.testing.assert_allclose(sbmlkit.simulate(again)["simulation"], expected, rtol=1e-6)


def test_a_rule_that_was_edited_elsewhere_is_read_as_it_now_stands():
    model = with_inputs(read_model(INTEGRAL), table([1, 2], [3, 0]))
    saved = libsbml.writeSBMLToString(libsbml.readSBMLFromString(model.sbml))

    assert sbmlkit.timecourse(saved.replace("<cn> 3 </cn>", "<cn> 4 </cn>"), [5])[
        "x"
    ].item() == pytest.approx(11)
    assert sbmlkit.timecourse(saved.replace("<cn> 3 </cn>", "<pi/>"), [5])["x"].item() == pytest.approx(
        7 + np.pi
    )


def test_an_experiment_of_petab_v2_follows_its_course_from_its_own_start():
    problem = sbmlkit.make_problem(
        "x' = k * u; x = u; u = 7; k = 1",
        parameters=pd.DataFrame({"parameterId": ["k"], "nominalValue": 1, "estimate": "false"}),
        observables=pd.DataFrame({"observableId": ["y"], "observableFormula": "x", "noiseFormula": 1}),
        experiments=pd.DataFrame({"experimentId": ["late", "other"], "time": [2, 0], "conditionId": ""}),
        measurements=pd.DataFrame(
            {"observableId": "y", "experimentId": ["late", "other", ""], "time": 4, "measurement": 0}
        ),
        inputs=table([1, 3, 0], [2, 5, 1], condition=["late", "late", ""]),
    )

    np.testing.assert_allclose(sbmlkit.simulate(problem)["simulation"], [2 + 2 + 5, 5, 5], rtol=1e-7)


def test_a_table_in_another_unit_of_time_is_refused():
    builder = SbmlBuilder(time_unit="h")
    builder.add_parameter("u")
    model, inputs = read_model(builder.to_sbml()), table([1], [2])

    assert schedules(with_inputs(model, inputs.rename(columns={"time": "Time (hours)"})).sbml)
    with pytest.raises(InputError, match="in min where the model is in h"):
        with_inputs(model, inputs.rename(columns={"time": "Time (min)"}))


def test_a_species_can_be_clamped_to_a_course():
    model = read_model("compartment c = 2; species u in c, B in c; u -> B; c * u; u = 9; B = 0")

    found = sbmlkit.timecourse(with_inputs(model, table([0, 2], [0, 2], interpolation="lines")), [2])

    assert found[["u", "B"]].iloc[0].tolist() == pytest.approx([2, 2])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (table([0], [1], input="uu"), "Did you mean 'u'"),
        (table([0], [1], input="k"), "parameter table"),
        (table([0], [1], input="d"), "set by the event"),
        (table([0], [1], input="w", condition="other"), "no rows for 'c'"),
        (table([0], [1], condition="cc"), "no condition 'cc'"),
        (table([0, 0], [1, 2]), "line 3: this input has another value"),
        (table([0, 1], [1, None]), "line 3: value '' is missing"),
        (table([0, 1], 1, interpolation=["steps", "lines"]), "both in steps and in lines"),
        (table([0], [1], interpol="lines"), "Did you mean 'interpolation'"),
        (table([0], [1], interpolation="spline"), "none of steps, lines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_input_is_named(make, inputs, message):
    problem = make(INTEGRAL, GAIN, "x", [1], [0], conditions={"conditionId": ["c", "other"]})

    with pytest.raises(InputError, match=message):
        problem.with_inputs(inputs)
