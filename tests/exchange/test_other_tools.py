"""Every bundled model and problem, and each kind of export, in the real COPASI, tellurium and petab."""

import json
import re
import subprocess
import sys
import zipfile

import libsbml
import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit import InputError
from sbmlkit.problem.document import restore_libsbml
from sbmlkit.problem.loading import bundled
from sbmlkit.problem.sbml import read_model

MODELS = sorted(bundled("models").glob("*.xml"))
PROBLEMS = {file.parent.name: file for file in sorted(bundled("petab_problems").glob("*/problem.yaml"))}
RESULTS = {
    "init": {},
    "fit": {},
    "adapt": {},
    "expand": {"sites": ["=SUM(A1)"]},
    "deconvolve": {"gene": "$x^$"},
}
TOO_MANY_EXPERIMENTS = {"adipocyte-core"}  # RoadRunner would compile each
EXPORTS = [*PROBLEMS, *RESULTS]


@pytest.fixture(scope="module")
def exported(saved, tmp_path_factory):
    """`exported(name)` is the archive of a bundled problem or a saved result, unzipped beside itself."""
    folder = tmp_path_factory.mktemp("exports")

    def make(name):
        path = folder / name / f"{name}.omex"
        if not path.exists():
            sbmlkit.export(name if name in PROBLEMS else saved(name)[1], path, **RESULTS.get(name, {}))
            zipfile.ZipFile(path).extractall(path.parent)
        return path

    return make


@pytest.fixture
def copasi():
    """Run a file in COPASI, and return the values of all that changes, by SBML id."""
    import basico
    import COPASI

    def run(path, **course):
        COPASI.CCopasiMessage.clearDeque()
        model = basico.create_datamodel()
        assert (model.openCombineArchive if path.suffix == ".omex" else model.importSBML)(str(path))
        messages = COPASI.CCopasiMessage.getAllMessageText()
        assert not re.search(r">(ERROR|EXCEPTION)", messages), messages
        values = basico.run_time_course(model=model, use_sbml_id=True, r_tol=1e-10, a_tol=1e-14, **course)
        basico.remove_datamodel(model)
        return values

    return run


def assert_close(found, expected):
    """Within 1e-4 of each curve's largest value."""
    assert len(expected.columns) and np.isfinite(expected).all(axis=None)
    error = np.abs(found[expected.columns].to_numpy() - expected.to_numpy())
    assert (error <= 1e-4 * expected.abs().max().to_numpy() + 1e-12).all()


def roadrunner_course(path, times, ids):
    import roadrunner

    runner = roadrunner.RoadRunner(str(path))
    runner.integrator.relative_tolerance, runner.integrator.absolute_tolerance = 1e-10, 1e-14
    runner.integrator.maximum_num_steps = 10**6
    species = {*runner.model.getFloatingSpeciesIds(), *runner.model.getBoundarySpeciesIds()}
    selections = [f"[{name}]" if name in species else name for name in ids]
    return pd.DataFrame(np.array(runner.simulate(times=list(times), selections=selections)), columns=ids)


def changing(values, path):
    model = read_model(path)
    return [name for name in model.ids("species", "parameter") if name in values]


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_copasi_simulates_a_bundled_model_as_roadrunner_does(copasi, path):
    values = copasi(path, duration=50, intervals=100, automatic=False)

    assert_close(values, roadrunner_course(path, values.index, changing(values, path)))


@pytest.mark.parametrize("name", EXPORTS)
def test_copasi_runs_an_archive_as_roadrunner_does(copasi, exported, name):
    first = next(exported(name).parent.glob("experiment_1_*.xml"))

    values = copasi(exported(name))

    assert len(values) == 1001
    assert_close(values, roadrunner_course(first, values.index, changing(values, first)))


def assert_experiments_replay(problem, folder):
    """Each experiment's own SBML, run plainly, gives what the PEtab problem predicts."""
    rows = problem.measurements.assign(simulation=sbmlkit.simulate(problem)["simulation"])
    size = rows["simulation"].abs().groupby(rows["observable"]).max()
    for count, (name, part) in enumerate(rows.groupby("experiment", sort=False), start=1):
        start = next(period.start for period in problem.experiments[name] if period.start > -np.inf)
        part = part[
            np.isfinite(part["time"])
            & (part["overrides"] == part.groupby("observable")["overrides"].transform("first"))
        ]
        times = np.unique([start, start + 1e-3, *part["time"]])
        path = next(folder.glob(f"experiment_{count}_*.xml"))
        course = roadrunner_course(
            path, times, list(rows["observable"][rows["experiment"] == name].unique())
        ).set_axis(times)
        for row in part.itertuples():
            assert course.at[row.time, row.observable] == pytest.approx(
                row.simulation, abs=1e-4 * size[row.observable] + 1e-9
            )


@pytest.mark.parametrize("name", [name for name in EXPORTS if name not in TOO_MANY_EXPERIMENTS])
def test_the_sbml_of_each_experiment_gives_the_problems_predictions(exported, name):
    assert_experiments_replay(sbmlkit.load(exported(name)), exported(name).parent)


@pytest.mark.parametrize("case", ["v1.0.0/0010", "v1.0.0/0018", "v2.0.0/0022", "v2.0.0/0023", "v2.0.0/0029"])
def test_the_sbml_of_each_experiment_holds_for_the_test_suites_periods_and_events(reference, tmp_path, case):
    problem = sbmlkit.load(reference / "petab-cases" / "test-suite" / case / f"_{case[-4:]}.yaml")
    zipfile.ZipFile(sbmlkit.export(problem, tmp_path / "a.omex")).extractall(tmp_path)

    assert_experiments_replay(problem, tmp_path)


@pytest.mark.parametrize(
    ("case", "expected"),
    [("export-negative-start", 20), ("export-period-and-event", 8), ("v2-size-by-rule", 4)],
)
def test_both_tools_agree_on_an_early_start_a_period_with_an_event_and_a_size_by_rule(
    reference, copasi, tmp_path, case, expected
):
    problem = sbmlkit.load(reference / "petab-cases" / "standard" / case)
    zipfile.ZipFile(path := sbmlkit.export(problem, tmp_path / "a.omex")).extractall(tmp_path)

    assert_experiments_replay(problem, tmp_path)
    assert copasi(path)["y"].iloc[-1] == pytest.approx(expected)


@pytest.mark.parametrize("name", PROBLEMS)
def test_an_archive_loads_as_the_problem_that_it_was_made_from(exported, name):
    problem, loaded = sbmlkit.load(name), sbmlkit.load(exported(name))

    assert loaded.tables["parameters"].equals(problem.tables["parameters"])
    assert loaded.experiments == problem.experiments
    assert sbmlkit.simulate(loaded).llh == pytest.approx(sbmlkit.simulate(problem).llh, rel=1e-7)
    assert loaded.tables["measurements"].equals(problem.tables["measurements"])
    assert loaded.settings.keys() == problem.settings.keys()


def test_an_exported_fit_carries_its_estimates_in_the_sbml(saved, exported):
    estimates = saved("fit")[0].parameters

    values = sbmlkit.timecourse(exported("fit"), [0], "roadrunner")

    assert values[["k", "v"]].iloc[0].tolist() == pytest.approx(estimates[["k", "v"]].tolist())
    assert estimates["k"] == pytest.approx(0.5, rel=0.1)


def test_export_names_what_it_cannot_do(saved, exported, command, tmp_path):
    assert command("export", "toy", "--out", exported("toy"))[0] == 2
    assert command("export", "toy", "--out", exported("toy"), "--overwrite")[0] == 0
    for source, options, message in [
        (saved("simulate")[1], {}, "holds no model"),
        (saved("deconvolve")[1], {}, "Name one of the 3"),
        ("toy", {"member": 1}, "only to a result of adapt"),
    ]:
        with pytest.raises(InputError, match=message):
            sbmlkit.export(source, tmp_path / "a.omex", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore::pandas.errors.Pandas4Warning")
@pytest.mark.parametrize("name", [*(f"bundled {name}" for name in PROBLEMS), *EXPORTS])
def test_petabs_linter_finds_nothing(exported, name, caplog):
    import petab.v1

    is_bundled = name.startswith("bundled ")
    path = PROBLEMS[name.split()[1]] if is_bundled else exported(name).with_name("problem.yaml")
    restore_libsbml()

    assert not petab.v1.lint_problem(petab.v1.Problem.from_yaml(path)), caplog.text


@pytest.mark.parametrize("name", EXPORTS)
def test_an_exported_experiment_is_valid_sbml(exported, name):
    restore_libsbml()
    document = libsbml.readSBMLFromFile(str(next(exported(name).parent.glob("experiment_1_*.xml"))))
    document.setConsistencyChecks(libsbml.LIBSBML_CAT_UNITS_CONSISTENCY, False)
    document.checkConsistency()

    assert document.getNumErrors(libsbml.LIBSBML_SEV_ERROR) == 0, document.getErrorLog().toString()


IN_TELLURIUM = """
import json, sys
order, out, *archives = sys.argv[1:]
if order == "tellurium first":
    import tellurium
import sbmlkit
sbmlkit.load("toy")
import tellurium
found = {}
for archive in archives:
    runs = tellurium.sedml.tesedml.executeCombineArchive(archive, createOutputs=False)
    first = next(run for name, run in runs.items() if "experiment_1_" in name)["dataGenerators"]
    found[archive] = {name.removeprefix("data_"): values.ravel().tolist() for name, values in first.items()}
model = tellurium.loada("A -> ; k * A; A = 1; k = 1")
model.k = 2
sbmlkit.export("toy", out + ".omex")
found["decay"] = sbmlkit.timecourse(model, [1], "roadrunner")["A"].item(), model.simulate(0, 1, 2)[-1, 1]
json.dump(found, open(out, "w"))
"""


@pytest.mark.parametrize(("order", "names"), [("tellurium first", ["init"]), ("sbmlkit first", EXPORTS)])
def test_tellurium_runs_the_archives_whichever_is_imported_first(exported, tmp_path, order, names):
    archives, out = [exported(name) for name in names], tmp_path / "found.json"

    subprocess.run([sys.executable, "-c", IN_TELLURIUM, order, out, *archives], check=True)

    found = json.loads(out.read_text())
    assert found["decay"] == pytest.approx([np.exp(-2)] * 2, rel=1e-4)
    for path in archives:
        values = pd.DataFrame(found[str(path)]).set_index("time")
        first = next(path.parent.glob("experiment_1_*.xml"))
        assert_close(values, roadrunner_course(first, values.index, list(values.columns)))
