"""The bundled problems, the command, and what happens with bad input."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from drifting_pathways import TIMES, problem_of

import sbmlkit
from sbmlkit.analyses.adapt import running
from sbmlkit.analyses.adapt import store as adapt_store
from sbmlkit.analyses.adapt.inputs import refusals
from sbmlkit.analyses.adapt.method.whole_course.members import PosteriorMembers
from sbmlkit.problem.loading import bundled

SMALL = {"samples": 12, "segments": 20, "seed": 3, "workers": 1}


@pytest.mark.parametrize("engine", ["compiled", "roadrunner"])
def test_hepalip2_matches_two_other_integrators(reference, engine):
    expected = pd.read_csv(reference / "hepalip2" / "expected.tsv", sep="\t", index_col="id")
    problem = sbmlkit.load("hepalip2")
    changed = expected["after_24_h"][["p7", "p12", "p14", "p16"]]
    read = [name for name in expected.index if name[0] in "xy"]
    rows = [("rest", 0, name) for name in read] + [
        ("changed", time, name) for time in (2.52, 24) for name in read
    ]
    stepped = sbmlkit.make_problem(
        problem.model,
        parameters=problem.tables["parameters"].query("parameterId not in @changed.index"),
        observables=pd.DataFrame(
            {"observableId": [f"o{n}" for n in read], "observableFormula": read, "noiseFormula": 1}
        ),
        conditions=pd.DataFrame(
            [{"conditionId": "rest", "x4": 1}, {"conditionId": "same"}, {"conditionId": "changed", **changed}]
        ),
        measurements=pd.DataFrame(
            {
                "observableId": f"o{name}",
                "preequilibrationConditionId": "rest",
                "simulationConditionId": condition.replace("rest", "same"),
                "time": time,
                "measurement": 0,
            }
            for condition, time, name in rows
        ),
    )

    simulated = sbmlkit.simulate(stepped, engine=engine)["simulation"]

    np.testing.assert_allclose(simulated, expected.loc[read].to_numpy().T.ravel(), rtol=1e-5)


def test_the_papers_method_on_hepalip2_with_its_genes(command, tmp_path):
    status, printed = command(
        "adapt", "hepalip2", "--paper", "--samples", 60, "--seed", 0, "--workers", 1, "--out", tmp_path
    )

    assert status == 0, printed
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["engine"] == "compiled"
    assert summary["accepted"] >= 0.4 * 60
    assert summary["failed"] == 0
    assert summary["correlation"] >= 0.6 > summary["correlation_without_genes"]
    assert summary["replay_difference"] < 1e-4
    result = sbmlkit.open(tmp_path)
    assert list(result.trajectories.columns[:5]) == ["id", "time", "median", "lower", "upper"]
    assert dict(result.data["parameters"].sizes) == {
        "condition": 1,
        "sample": 60,
        "time": 201,
        "parameter": 22,
    }
    assert result.determinacy.set_index("id").loc["FFA_share", "level"] == "echoes the prior"
    data = sbmlkit.load("hepalip2").tables["measurements"].query("observableId == 'vldl_tg_production'")
    time, mean, sd = (
        data[column].astype(float).to_numpy() for column in ("time", "measurement", "noiseParameters")
    )
    assert (np.abs(result.accepted("y10").sel(time=time) - mean) <= 1.9601 * sd).all()
    member = int(result.accepted("x4")["sample"][0])
    replayed = sbmlkit.timecourse(result.member_sbml(member), result.data["time"], "roadrunner")
    for name in ("x4", "x8", "y9", "y11"):
        np.testing.assert_allclose(replayed[name], result.accepted(name).sel(sample=member), rtol=1e-4)


def test_roadrunner_with_pypesto_agrees_with_the_batched_solver():
    options = SMALL | {"samples": 2}

    default, reference = (
        sbmlkit.adapt("toy", paper=True, **options),
        sbmlkit.adapt("toy", engine="roadrunner", optimizer="pypesto", **options),
    )

    assert reference.summary["engine"] == "roadrunner"
    for name in ("parameters", "states"):
        np.testing.assert_allclose(reference.data[name], default.data[name], rtol=2e-3)


@pytest.mark.parametrize(("paper", "workers"), [(False, 2), (True, 1)])
def test_a_member_depends_on_neither_the_workers_nor_the_batch(monkeypatch, paper, workers):
    together = sbmlkit.adapt("toy", paper=paper, **SMALL)
    monkeypatch.setattr(running, "CHUNK", 10)

    apart = sbmlkit.adapt("toy", paper=paper, **SMALL | {"workers": workers})

    xr.testing.assert_identical(apart.data, together.data)


def test_a_large_ensemble_is_streamed_to_the_same_file(monkeypatch, tmp_path):
    in_memory = sbmlkit.adapt("toy", **SMALL)
    monkeypatch.setattr(adapt_store, "_KEPT_IN_MEMORY", 0)

    monkeypatch.setattr(adapt_store.tempfile, "tempdir", str(tmp_path))

    streamed = sbmlkit.adapt("toy", out=tmp_path / "out", **SMALL)

    assert [path.name for path in tmp_path.iterdir()] == ["out"]  # so no signal can leave a file behind
    xr.testing.assert_equal(streamed.data, in_memory.data)
    xr.testing.assert_equal(sbmlkit.open(tmp_path / "out").data, in_memory.data)


def test_scatter_search_finds_the_same_steady_state():
    usual, scattered = (
        sbmlkit.adapt("toy", paper=True, baseline=start, **SMALL | {"samples": 60})
        for start in ("prior", "scatter")
    )

    assert np.median(scattered.accepted("s1")[:, 0]) == pytest.approx(
        0.7816, abs=0.09
    )  # the measured mean and SD
    assert not np.array_equal(usual.data["initial"], scattered.data["initial"])


def test_a_scan_shows_that_the_correlation_weight_lowers_its_term():
    genes = pd.DataFrame({"gene": "G", "time": [0, 2, 6, 10], "mean": [1, 2, 1, 3], "sd": 0.05})
    couples = pd.DataFrame({"parameter": ["k3"], "gene": ["g"]})

    result = sbmlkit.adapt(
        "toy",
        vary=["k1", "k2", "k3", "k4", "k5"],
        genes=genes,
        couples=couples,
        scan=True,
        **SMALL | {"samples": 150, "segments": 100},
    )

    weights = result.members["correlation_weight"] / result.members["fluctuation_weight"]
    assert result.members["correlation_error"].corr(weights, method="spearman") < -0.3
    assert "so that method was used" in result.report().to_text()
    assert result.tables["weight_scan"]["members"].sum() == 150
    assert len(result.plot("scan").axes) >= 4


def test_a_run_whose_engines_disagree_fails(monkeypatch):
    fit = PosteriorMembers.fit

    def spoilt(*arguments):
        done = fit(*arguments)
        return done | {"0 changing": done["0 changing"] * 1.01}

    monkeypatch.setattr(PosteriorMembers, "fit", spoilt)

    with pytest.raises(sbmlkit.RunError, match="engines disagree"):
        sbmlkit.adapt("toy", **SMALL)


@pytest.fixture
def edited(tmp_path):
    def copy_with(name, file="", old="", new=""):
        folder = shutil.copytree(bundled("petab_problems") / name, tmp_path / name)
        if file:
            text = (folder / file).read_text()
            assert old in text
            (folder / file).write_text(text.replace(old, new, 1))
        return folder / "problem.yaml"

    return copy_with


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (("hepalip2", "couples.tsv", "Cd36", "Cd63"), [], "the gene 'Cd63' is not in the gene table"),
        (("hepalip2", "couples.tsv", "p22", "p99"), [], "'p99' is not a parameter"),
        (("hepalip2", "genes.tsv", "0.168", "-1"), [], "line 2: sd -1 is negative"),
        (("hepalip2", "sbmlkit.yaml", "[plasma_total_c", "[total_c"), [], "'total_c' of the ADAPT settings"),
        (("toy", "measurements.tsv", "0.089666", "-1"), [], "line 2: measured_s1 at time 0 has an SD of -1"),
        (("toy", "sbmlkit.yaml", "vary", "varry"), [], "no key 'varry'. Did you mean 'vary'?"),
        (("toy",), ["--vary", "K1"], "'K1' cannot drift"),
        (("toy",), ["--vary", "carrier_total"], "not a constant that the model's rates or outputs use"),
        (("toy",), ["--formula", "share=v1/v9"], "'v9' is not defined"),
        (("toy",), ["--formula", "x=__import__('os')"], "no function '__import__'"),
        (("toy",), ["--condition", "adaptin"], "Did you mean 'adapting'?"),
        (("toy",), ["--smoothness", "high"], "got 'high'"),
        (("toy",), ["--limit", "v1 = 3"], "it must be one inequality"),
        (("toy",), ["--limit", "v9 < 3"], "'v9' is not defined"),
        (("toy",), ["--limit", "v1 < 3 +- -1"], "must be a positive number"),
        (("toy",), ["--limit", "v1 < 3", "--paper"], "takes no limits"),
        (
            ("toy", "measurements.tsv", "0.25949", "<0.3"),
            ["--paper"],
            "line 21: the paper's method cannot use a censored",
        ),
    ],
)
def test_bad_input_is_named_before_the_run(command, edited, tmp_path, edit, options, message):
    problem = edited(*edit)

    status, printed = command("adapt", problem, *options, "--out", tmp_path / "out")

    assert options or message in " ".join(refusals(sbmlkit.load(problem)))
    assert status == 2
    assert message in printed
    assert not (tmp_path / "out").exists()


def test_too_few_time_points_and_no_steady_state_are_named():
    growing = "gain: => A; k; A = 1; k = 1"

    with pytest.raises(sbmlkit.InputError, match="too few time points"):
        sbmlkit.adapt(problem_of(growing, {"k": 1.0}, {"c": {"A": [1.0]}}, seed=0, times=[0]))
    with pytest.raises(sbmlkit.InputError, match="no steady state was reached: 'A' keeps changing"):
        sbmlkit.adapt(problem_of(growing, {"k": 1.0}, {"c": {"A": 1 + TIMES}}, seed=0))


def test_if_no_member_is_accepted_the_command_says_why(command, edited, tmp_path):
    impossible = edited("toy", "measurements.tsv", "0.25949", "5")

    status, printed = command(
        "adapt",
        impossible,
        "--paper",
        "--samples",
        10,
        "--segments",
        20,
        "--workers",
        1,
        "--out",
        tmp_path / "out",
    )

    assert status == 1
    assert "None of the 10 members was accepted" in printed
    assert "Let more parameters vary" in printed
