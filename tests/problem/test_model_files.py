"""Models as they are really published and written."""

import subprocess
import sys
import tarfile

import antimony
import libsbml
import pytest

import sbmlkit
from sbmlkit import InputError
from sbmlkit.problem.antimony_text import antimony_to_sbml
from sbmlkit.problem.document import read_document
from sbmlkit.problem.sbml import read_model
from sbmlkit.tables.files import recording_reads

DECAY = antimony_to_sbml("A -> ; k * A; A = 2; k = 1")
PART = "model part()\n  x' = {}; x = 0\nend\n"
WHOLE = 'import "parts/middle.ant"\n// import "gone.ant"\nmodel whole()\n  a: part()\nend\n'


def doubled(levels):
    nested = (f"model m{k + 1}()\n  a: m{k}(); b: m{k}()\nend\n" for k in range(levels))
    return "model m0()\n  x' = 1; x = 0\nend\n" + "".join(nested)


@pytest.mark.parametrize(
    "markup",
    [
        "<annotation><a/><a/></annotation>",
        "<annotation><!-- </annotation> --><annotation/><b xmlns='urn:b'/><b xmlns='urn:b'/></annotation>",
        "<notes><p>no XHTML</p></notes><notes/>",
        "<annotation>" + "<a>" * 2000 + "</a>" * 2000 + "</annotation>",
    ],
    ids=lambda markup: markup[:24],
)
def test_faults_outside_the_mathematics_do_not_stop_a_model(markup):
    text = DECAY.replace("<listOfCompartments>", f"{markup}<listOfCompartments>")

    assert read_model(text).states == ("A",)
    assert read_document(text).getModel().getNumReactions() == 1


def test_a_fault_in_the_mathematics_keeps_its_line_beside_an_annotation():
    text = DECAY.replace("<listOfCompartments>", "<annotation>\n\n<a/></annotation><listOfCompartments>")
    line = text.count("\n", 0, text.index("<times/>")) + 1

    with pytest.raises(InputError, match=f"line {line}"):
        read_model(text.replace("<times/>", "<tims/>"))


def test_curated_models_are_read_whatever_their_layout_and_flux_balance_is_named(reference):
    wanted = {f"BIOMD000000{n}.xml": n for n in ("0192", "0226", "0546", "0596", "0966", "1046")}
    with tarfile.open(reference / "biomodels" / "models.tar.xz") as archive:
        found = ((wanted.get(member.name.rpartition("/")[2]), member) for member in archive)
        texts = {number: archive.extractfile(member).read().decode() for number, member in found if number}

    with pytest.raises(InputError, match="flux-balance"):
        read_model(texts.pop("1046"))
    assert len(texts) == 5
    for text in texts.values():
        assert read_model(read_document(text)).states == read_model(text).states


def test_an_import_is_found_beside_the_file_that_names_it(tmp_path, monkeypatch):
    files = {
        "study/whole.ant": WHOLE,
        "study/parts/middle.ant": 'import "part.ant"\n',
        "study/parts/part.ant": PART.format(1),
        "study/part.ant": PART.format(20),
        "part.ant": PART.format(300),
        "parts/middle.ant": PART.format(4000),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)

    with recording_reads() as read:
        assert sbmlkit.timecourse("study/whole.ant", [1])["a_x"].item() == pytest.approx(1)
    assert read == {(tmp_path / name).resolve() for name in list(files)[:3]}

    (tmp_path / "study/parts/part.ant").write_text('import "middle.ant"\n')
    with pytest.raises(InputError, match="in a circle"):
        read_model("study/whole.ant")
    (tmp_path / "study/parts/part.ant").unlink()
    with pytest.raises(InputError, match="there is no file"):
        read_model("study/whole.ant")


def test_antimony_imports_sbml(tmp_path):
    (tmp_path / "part.xml").write_text(antimony_to_sbml(PART.format(3)))
    (tmp_path / "whole.ant").write_text(WHOLE.replace("parts/middle.ant", "part.xml"))

    assert sbmlkit.timecourse(tmp_path / "whole.ant", [1])["a_x"].item() == pytest.approx(3)


IN_THREADS = """
from concurrent.futures import ThreadPoolExecutor
from sbmlkit.problem.sbml import read_model
with ThreadPoolExecutor(8) as pool:
    models = pool.map(lambda k: read_model(f"x{k}' = 1; x{k} = 0"), range(100))
    assert [model.states for model in models] == [(f"x{k}",) for k in range(100)]
"""


def test_antimony_is_read_from_many_threads():
    assert subprocess.run([sys.executable, "-c", IN_THREADS]).returncode == 0


def test_submodels_that_multiply_are_refused_before_they_are_built():
    assert len(read_model(doubled(4)).states) == 16
    with pytest.raises(InputError, match="multiply beyond the limit"):
        read_model(doubled(14))

    antimony.loadAntimonyString(doubled(2))
    document = libsbml.readSBMLFromString(antimony.getCompSBMLString("m2"))
    composition = document.getPlugin("comp")
    for level in range(1, 40):
        model = composition.getModelDefinition("m1").clone()
        model.setId(f"n{level}")
        model.unsetMetaId()
        for inner in model.getPlugin("comp").getListOfSubmodels():
            inner.setModelRef(f"n{level - 1}" if level > 1 else "m0")
        composition.addModelDefinition(model)
    document.getModel().getPlugin("comp").getSubmodel(0).setModelRef("n39")
    with pytest.raises(InputError, match="multiply beyond the limit"):
        read_model(document)
