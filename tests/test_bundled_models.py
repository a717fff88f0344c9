import libsbml
import pytest

from sbmlkit.problem.document import antimony_to_sbml, restore_libsbml
from sbmlkit.problem.loading import bundled
from sbmlkit.problem.sbml import read_model

each_model = pytest.mark.parametrize(
    "source", sorted(bundled("models").glob("*.ant")), ids=lambda source: source.stem
)


@each_model
def test_the_sbml_is_what_its_antimony_source_says(source):
    stored, built = (
        read_model(source.with_suffix(".xml")),
        read_model(antimony_to_sbml(source.read_text("utf-8"))),
    )

    for part in ("quantities", "variables", "rates", "initial", "definitions", "events", "time_unit"):
        assert getattr(stored, part) == getattr(built, part), part
    copy = bundled("petab_problems") / source.stem / "model.xml"
    assert not copy.parent.exists() or copy.read_bytes() == source.with_suffix(".xml").read_bytes()


@each_model
def test_the_sbml_is_valid_and_has_units_and_annotations(source):
    restore_libsbml()
    document = libsbml.readSBMLFromFile(str(source.with_suffix(".xml")))

    document.checkConsistency()

    assert document.getNumErrors(libsbml.LIBSBML_SEV_ERROR) == 0
    assert document.getModel().isSetTimeUnits()
    assert document.getModel().getNumCVTerms() > 0
