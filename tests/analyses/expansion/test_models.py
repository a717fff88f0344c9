"""A model as the core, and the exported files in other tools."""

import io

import libsbml
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import roadrunner

import sbmlkit
from sbmlkit.problem.petab.assemble import make_problem

# With drive 0.2 the kinase rests at 1; with drive 1 it rises to 5 at rate 0.2, as in `small`.
STEPPED = "model m()\n species K = 1; drive = 0.2; gain = 1; -> K; gain * drive - 0.2 * K\n {}\nend"
MAP = pd.DataFrame({"site": ["Kin_T9"], "formula": "K"})


def coupled_errors(result):
    """How far plain RoadRunner is from each fitted point, in units of its error."""
    points = result.tables["time_courses"].merge(result.sites[["site", "sbml_id"]])
    times, ids = np.unique(points["time"]), list(result.sites["sbml_id"])
    runner = roadrunner.RoadRunner(result.files["model.xml"])
    runner.integrator.relative_tolerance = 1e-8
    values = pd.DataFrame(np.array(runner.simulate(times=times, selections=ids)), times, ids)
    folds = (values / values.iloc[0]).stack()[list(zip(points["time"], points["sbml_id"], strict=True))]
    start = points.groupby("site")["fit"].transform("first")
    return np.abs(start * folds.to_numpy() - points["fit"]) / points["error"]


def weighted_squares(points):
    return (
        points["weight"] * (np.log(points["fit"] / points["mean"]) * points["mean"] / points["error"]) ** 2
    ).sum()


def with_core(small, **options):
    return sbmlkit.expand(**small | {"inputs": None, "exports": True, "map": MAP} | options)


def halved_effect(result, condition):
    return result.predictions.set_index(["condition", "site", "time"])["log2_ratio"][condition, "Down_T2", 40]


def test_every_site_of_the_demo_passes_in_roadrunner(demo):
    assert coupled_errors(demo).max() < 0.01
    assert (demo.sites["cost"] < demo.sites["limit"]).all()


def test_a_core_that_rests_first_is_exported_from_its_stimulus(small):
    core = STEPPED.format("onset = 300; K = 9; at time >= onset: drive = 1")

    result = with_core(small, core=core, start="onset", changes={"drug": {"gain": "gain / 2"}})

    assert coupled_errors(result).max() < 0.01
    assert halved_effect(result, "drug") == pytest.approx(np.log2(6 / 3.5), abs=0.03)
    starts = result.tables["core_conditions"].set_index("conditionId")
    np.testing.assert_allclose(starts.loc["drug", ["K", "gain"]], 0.5, rtol=1e-6)


def test_a_petab_core_with_preequilibration_predicts_an_unmeasured_condition(small):
    problem = make_problem(
        STEPPED.format("K = 0"),
        parameters=pd.DataFrame(
            {"parameterId": ["gain"], "parameterScale": "lin", "nominalValue": 1, "estimate": 0}
        ),
        observables=pd.DataFrame({"observableId": ["y"], "observableFormula": "K", "noiseFormula": 1}),
        conditions=pd.DataFrame({"conditionId": ["rest", "high", "mid"], "drive": [0.2, 1, 0.5]}),
        measurements=pd.DataFrame(
            [["y", "rest", "high", 1, 1]],
            columns=[
                "observableId",
                "preequilibrationConditionId",
                "simulationConditionId",
                "time",
                "measurement",
            ],
        ),
    )

    result = with_core(
        small, core=problem, condition="high", predict=["mid"], changes={"drug": {"gain": 0.5}}
    )

    assert coupled_errors(result).max() < 0.01
    for condition in ("mid", "drug"):
        assert halved_effect(result, condition) == pytest.approx(np.log2(6 / 3.5), abs=0.03)
    later = result.predict({"again": {"gain": 0.5}})
    assert halved_effect(later, "again") == pytest.approx(np.log2(6 / 3.5), abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": None}, "Give --map"),
        ({"map": MAP.assign(formula="k")}, "line 2.*Did you mean 'K'"),
        ({"map": MAP.assign(formula="-K")}, "negative"),
        ({"changes": {"drug": {"gian": 0}}}, "Did you mean 'gain'"),
        ({"start": "soon"}, "time of the stimulus"),
    ],
)
def test_a_wrong_core_names_its_cause(small, options, message):
    with pytest.raises(sbmlkit.InputError, match=message):
        with_core(small, core=STEPPED.format("drive = 1"), **options)


def test_a_submodel_holds_the_ancestors_and_their_costs(demo):
    graph = nx.read_graphml(io.StringIO(demo.files["network.graphml"]))
    last = demo.sites["site"].iloc[-1]
    expected = demo.sites[demo.sites["site"].isin({last, *nx.ancestors(graph, last)})]

    problem = demo.submodel(last)

    assert {observable.name for observable in problem.observables.values()} == set(expected["site"])
    points = demo.tables["time_courses"].merge(expected["site"])
    assert sbmlkit.simulate(problem).summary["chi2"] == pytest.approx(weighted_squares(points), abs=0.02)
    assert len(graph.edges) == len(demo.sites) + (demo.sites["input2"] != "").sum()


def test_the_exported_problem_holds_each_fitted_condition(partial):
    result = sbmlkit.expand(**partial | {"exports": True})

    simulated = sbmlkit.simulate(result.submodel())

    assert "bypass" in set(result.edges.query("in_model")["relation"])
    assert simulated.summary["chi2"] == pytest.approx(
        weighted_squares(result.tables["time_courses"]), abs=0.05
    )


def test_a_saved_model_predicts_a_new_inhibitor_as_a_fresh_run_does(small, tmp_path):
    core, drug = (
        STEPPED.format("onset = 300; K = 9; at time >= onset: drive = 1"),
        {"drug": {"gain": "gain / 2"}},
    )
    with_core(small, core=core, start="onset", out=tmp_path)

    later = sbmlkit.open(tmp_path).predict(drug)

    fresh = with_core(small, core=core, start="onset", changes=drug)
    assert halved_effect(later, "drug") == pytest.approx(np.log2(6 / 3.5), abs=0.03)
    assert halved_effect(later, "drug") == pytest.approx(halved_effect(fresh, "drug"), abs=0.01)


def test_the_exports_are_valid_sbml_and_petab(demo, tmp_path):
    import petab.v1 as petab

    demo.save(tmp_path)
    document = libsbml.readSBMLFromString(demo.files["model.xml"])
    document.setConsistencyChecks(libsbml.LIBSBML_CAT_UNITS_CONSISTENCY, False)
    document.checkConsistency()

    assert document.getNumErrors(libsbml.LIBSBML_SEV_ERROR) == 0
    assert not petab.lint_problem(petab.Problem.from_yaml(tmp_path / "submodel" / "problem.yaml"))


def test_awkward_names_stay_text(small, tmp_path):
    names = {"Up_S1": "<b>4-x</b>_S1", "Down_T2": "=SUM($x$)"}
    sites = small["sites"].assign(gene=lambda t: t["site"].str.split("_").str[0]).replace({"site": names})

    sbmlkit.expand(**small | {"sites": sites, "exports": True}, out=tmp_path)

    result = sbmlkit.open(tmp_path)
    assert set(result.sites["site"]) == set(names.values())
    assert coupled_errors(result).max() < 0.01
    assert len(result.predict({"less": {"<b>4-x</b>_S1": "0.5 * <b>4-x</b>_S1"}}).predictions) > 0
    assert "<b>4" not in (tmp_path / "report.html").read_text()
    assert "\n=SUM" not in (tmp_path / "sites.tsv").read_text()


def test_the_command_runs_a_model_with_a_change(small, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "core.ant").write_text(STEPPED.format("drive = 1"))
    for name, table in (("sites", small["sites"]), ("prior", small["prior"]), ("map", MAP)):
        table.to_csv(f"{name}.tsv", sep="\t", index=False)
    tables = [f"--{name}={name}.tsv" for name in ("sites", "prior", "map")]

    status, printed = command("expand", *tables, "--core=core.ant", "--change=drug:gain=gain/2", "--out=out")

    assert status == 0 and "explains 2 of the 2 responding sites" in printed
    assert halved_effect(sbmlkit.open("out"), "drug") == pytest.approx(np.log2(6 / 3.5), abs=0.03)
