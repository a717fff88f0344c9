"""Limits and fuzzing: whatever the bytes, a reader gives a result or an InputError."""

import contextlib
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sbmlkit
from sbmlkit import InputError
from sbmlkit.analyses.adapt.gene_tables import read_genes
from sbmlkit.exchange.petab import petab_files, problem_from_files, settings_files
from sbmlkit.problem import archive
from sbmlkit.problem.document import antimony_to_sbml
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.sbml import read_model
from sbmlkit.tables import grids
from sbmlkit.tables.files import MAX_FILE_BYTES
from sbmlkit.tables.series import read_series

FILES = {
    "problem.yaml": "format_version: 1\nparameter_file: parameters.tsv\nproblems:\n"
    "- sbml_files: [model.xml]\n  condition_files: [conditions.tsv]\n"
    "  measurement_files: [measurements.tsv]\n  observable_files: [observables.tsv]\n",
    "model.xml": antimony_to_sbml(
        "function f(a, b) a * b end\n"
        "J: A -> ; f(k * dose, A)\nA = 2; k = 1; dose = 1; twice := 2 * A\nat time > 9: A = 1"
    ),
    "parameters.tsv": "parameterId\tparameterScale\tlowerBound\tupperBound\tnominalValue\testimate\t"
    "objectivePriorType\tobjectivePriorParameters\nk\tlog10\t0.01\t10\t0.5\t1\tnormal\t1;2\n",
    "observables.tsv": "observableId\tobservableFormula\tnoiseFormula\n"
    "a\tobservableParameter1_a * A\tnoiseParameter1_a\n",
    "conditions.tsv": "conditionId\tdose\nlow\t0.5\nhigh\t2\n",
    "measurements.tsv": "observableId\tsimulationConditionId\ttime\tmeasurement\tobservableParameters\t"
    "noiseParameters\na\tlow\t4\t0.7\t1.5\t0.1\na\thigh\t2\t0.3\t1\t0.2\n",
}
EXPECTED = [3 / np.e, 2 / np.e**2]


def written(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder / "problem.yaml"


def zipped(path, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as package:
        for name, text in files.items():
            package.writestr(name, text)
    return path


def test_petab_tables_as_a_spreadsheet_saves_them(tmp_path):
    files = FILES | {
        "conditions.tsv": "\ufeffDoses\r\n\r\n CONDITIONID ;DOSE;Notes\r\nlow;0,5;old\r\n;;\r\nhigh;2;\r\n",
        "measurements.tsv": FILES["measurements.tsv"].replace(".", ","),
    }

    np.testing.assert_allclose(sbmlkit.simulate(written(tmp_path, files))["simulation"], EXPECTED, rtol=1e-7)


def test_a_petab_object_is_a_problem(tmp_path):
    import petab.v1

    problem = petab.v1.Problem.from_yaml(written(tmp_path, FILES))

    np.testing.assert_allclose(sbmlkit.simulate(problem)["simulation"], EXPECTED, rtol=1e-7)


def test_a_zipped_folder_is_a_problem_and_its_faults_name_the_archive(tmp_path):
    files = {f"study/{name}": text for name, text in FILES.items()} | {"__MACOSX/study/._problem.yaml": "\0"}
    np.testing.assert_allclose(
        sbmlkit.simulate(zipped(tmp_path / "a.zip", files))["simulation"], EXPECTED, 1e-7
    )

    files["study/conditions.tsv"] = "conditionId\tdoze\nlow\t1\nhigh\t2\n"
    with pytest.raises(InputError, match=r"b\.omex.study.conditions\.tsv, line 2"):
        sbmlkit.load(zipped(tmp_path / "b.omex", files))


def test_an_archive_with_only_a_model_serves_as_a_model(tmp_path):
    manifest = (
        '<omexManifest xmlns="http://identifiers.org/combine.specifications/omex-manifest"><content '
        'location="./m.xml" format="http://identifiers.org/combine.specifications/sbml.level-3"/></omexManifest>'
    )
    path = zipped(tmp_path / "m.omex", {"manifest.xml": manifest, "m.xml": FILES["model.xml"]})

    assert sbmlkit.timecourse(path, [1], "roadrunner")["A"].item() == pytest.approx(2 / np.e)
    with pytest.raises(InputError, match="sbmlkit init"):
        sbmlkit.load(path)


@pytest.mark.parametrize(
    "name", ["../escaped.txt", "a/../../escaped.txt", "..\\escaped.txt", "{tmp}/escaped.txt"]
)
def test_an_archive_never_writes_outside_its_folder(tmp_path, monkeypatch, name):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    path = zipped(tmp_path / "a.omex", FILES | {name.format(tmp=tmp_path): "x"})

    with pytest.raises(InputError, match="outside its folder"):
        sbmlkit.load(path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("listed_in", ["problem.yaml", "sbmlkit.yaml"])
def test_an_archive_never_reads_outside_itself(tmp_path, listed_in):
    outside = written(tmp_path, FILES).with_name("conditions.tsv")
    texts = {
        "problem.yaml": FILES["problem.yaml"].replace("conditions.tsv", str(outside)),
        "sbmlkit.yaml": f"adapt: {{genes: {outside}}}",
    }

    with pytest.raises(InputError, match="outside the archive"):
        sbmlkit.load(zipped(tmp_path / "a.omex", FILES | {listed_in: texts[listed_in]}))


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_ARCHIVE_FILES"])
def test_an_archive_beyond_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(archive, limit, 5)

    with pytest.raises(InputError, match="more than the limit"):
        sbmlkit.load(zipped(tmp_path / "a.omex", FILES))


def test_a_file_beyond_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.tsv").open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)

    with pytest.raises(InputError, match="limit of 256 MB"):
        read_series(tmp_path / "big.tsv", "gene")


def test_a_stray_cell_in_a_sheets_far_corner_costs_little(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["time", "A"])
    book.active.append([0, 1])
    book.active["XFD100000"] = "x"
    book.save(tmp_path / "a.xlsx")

    assert "100000" in read_series(tmp_path / "a.xlsx", "gene").attrs["reading"][-1]


def test_a_table_beyond_the_limit_of_cells_is_refused(monkeypatch):
    monkeypatch.setattr(grids, "MAX_CELLS", 100)

    with pytest.raises(InputError, match="limit of 100 cells"):
        read_series(io.StringIO("time,A\n" + "0,1\n" * 60), "gene")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: " + "[" * 100_000, "nests deeper"),
        ("a: &a [x, x]\nb: [*a, *a]", "alias"),
        ("a: !!python/object/apply:print [x]", "not valid YAML"),
        ("format_version: 1\nformat_version: 2", "line 2 repeats the key"),
        ("format_version: 1\nextensions: [1]", "does not list its files"),
        ("#" * 2**20 + "\n", "limit of 1 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_unreasonable_yaml_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        sbmlkit.load(written(tmp_path, {"problem.yaml": text}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A -> ; " + "(" * 50_000 + "A" + ")" * 50_000, "limits of a formula"),
        ("A -> ; A" + "-A" * 50_000, "limits of a formula"),
        ("A -> ; max(A" + ",A" * 50_000 + ")", "limits of a formula"),
        (FILES["model.xml"].replace("<times/>", "<times/>" + "<cn>1</cn>" * 50_000), "limit of 5000"),
        ("<a>" * 50_000 + "</a>" * 50_000, "nests deeper"),
        ('<!DOCTYPE a [<!ENTITY b "x">]><a>&b;</a>', "XML entity"),
    ],
    ids=lambda value: value[:20],
)
def test_a_model_that_would_crash_its_library_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_model(text)


@pytest.mark.parametrize(
    "text",
    ["(" * 1000 + "1" + ")" * 1000, "1+" * 500_001, "open('x', 'w')", "a.b", "[1]"],
    ids=lambda t: t[:9],
)
def test_a_formula_is_only_mathematics_within_limits(text):
    with pytest.raises(InputError):
        parse_formula(text)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"()+-*/^,<!.0 x", "1e999", "2", "&&", "log", "piecewise", "factorial", "rem"]))
)
def test_any_formula_is_parsed_or_refused(tokens):
    with contextlib.suppress(InputError):
        assert parse_formula("".join(tokens)).op


PIECES = [
    *"\t\n;,:\"'[]{}<>/-0\0é ",
    "",
    "nan",
    "inf",
    "-1",
    "1e999",
    "null",
    "A",
    "k",
    "time",
    "true",
    "twice",
]


@st.composite
def damaged(draw, text):
    """The text with a few of its words replaced, or lines dropped or doubled."""
    for _ in range(draw(st.integers(1, 3))):
        parts = re.findall(r".*\n?" if draw(st.booleans()) else r"[\w.]+|\W", text)
        at = draw(st.integers(0, max(len(parts) - 1, 0)))
        parts[at : at + 1] = [draw(st.sampled_from(["", "".join(parts[at : at + 1]) * 2, *parts, *PIECES]))]
        text = "".join(parts)
    return text


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=60)
@given(data=st.data())
def test_any_damage_to_a_problem_is_survived_or_named(tmp_path_factory, name, data):
    path = written(tmp_path_factory.mktemp("fuzz"), FILES | {name: data.draw(damaged(FILES[name]))})

    with contextlib.suppress(InputError):
        assert not sbmlkit.load(path).measurements["time"].isna().any()


@pytest.mark.parametrize("suffix", [".omex", ".xlsx"])
@settings(max_examples=100)
@given(st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), min_size=1, max_size=3))
def test_any_damage_to_a_zipped_file_is_survived_or_named(tmp_path_factory, suffix, changes):
    path = tmp_path_factory.mktemp("fuzz") / f"a{suffix}"
    zipped(path, FILES) if suffix == ".omex" else pd.DataFrame({"time": [0], "A": [1.5]}).to_excel(path)
    content = bytearray(path.read_bytes())
    for at, value in changes:
        content[-at % len(content)] = value
    path.write_bytes(content)

    with contextlib.suppress(InputError):
        if suffix == ".omex":
            assert sbmlkit.load(path).measurements["value"].tolist() == [0.7, 0.3]
        else:
            assert read_series(path, "gene")["value"].tolist() == [1.5]


@pytest.mark.parametrize("name", ["genes.csv", "genes.xlsx", "genes.xlsx#Sheet1"])
def test_the_tables_of_the_settings_travel_with_a_problem(tmp_path, name):
    genes = pd.DataFrame({"gene": "Abc1", "time": [0, 1], "mean": [1.5, 2.5], "sd": 0.1})
    settings = f"adapt: {{genes: {name}, vary: [model.xml]}}"
    problem = sbmlkit.load(written(tmp_path, FILES | {"sbmlkit.yaml": settings}))
    file = problem.folder / name.partition("#")[0]
    (genes.to_excel if "xlsx" in name else genes.to_csv)(file, index=False)
    files = petab_files(problem, folder="petab") | settings_files(problem, folder="petab")
    exported = sbmlkit.export(problem, tmp_path / "a.omex")
    file.unlink()

    for moved in (problem_from_files(files, folder="petab"), sbmlkit.load(exported)):
        assert moved.settings["adapt"]["vary"] == ["model.xml"]
        assert read_genes(moved.folder / moved.settings["adapt"]["genes"])["mean"].tolist() == [1.5, 2.5]
