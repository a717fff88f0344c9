"""A user's model, in any form that is accepted, as a libSBML document."""

import importlib
from pathlib import Path
from typing import Any
from xml.parsers import expat

import libsbml

from sbmlkit.errors import InputError
from sbmlkit.problem.files import read_text

MAX_XML_DEPTH = 1000


def model_text(source: Any) -> tuple[str, str]:
    """The SBML and a name for messages, from a path, SBML or Antimony text, or a model object."""
    if hasattr(
        source, "getCurrentSBML"
    ):  # RoadRunner and tellurium; it holds the values that the user has set
        return source.getCurrentSBML(), "the model"
    if hasattr(source, "getSBMLDocument"):
        restore_libsbml()
        return libsbml.writeSBMLToString(source.getSBMLDocument()), "the model"
    is_text = isinstance(source, str) and any(mark in source for mark in ("\n", "<", ";", "->"))
    text, name = (source, "the model") if is_text else (read_text(source), str(source))
    is_xml = text.lstrip().startswith("<") or (
        not is_text and Path(source).suffix.lower() in (".xml", ".sbml")
    )
    return (text.lstrip() if is_xml else antimony_to_sbml(text, name)), name


def antimony_to_sbml(text: str, name: str = "the model") -> str:
    import antimony

    antimony.clearPreviousLoads()
    if antimony.loadAntimonyString(text) < 0:
        raise InputError(f"{name} is neither SBML nor valid Antimony: {antimony.getLastError()}")
    return antimony.getSBMLString(antimony.getMainModuleName())


def restore_libsbml() -> None:
    """Importing tellurium or libSEDML makes libSBML return their classes; reloading it undoes that."""
    if type(libsbml.parseL3Formula("1")) is not libsbml.ASTNode:
        importlib.reload(libsbml)


def read_document(text: str) -> libsbml.SBMLDocument:
    """A flat Level 3 document."""
    _check_xml(text)
    restore_libsbml()
    document = libsbml.readSBMLFromString(text)
    _raise_errors(document, "it is not valid SBML")
    if document.getModel() is None:
        raise InputError("it holds no SBML model.")
    if document.getLevel() < 3 and not document.setLevelAndVersion(3, 1, False):
        _raise_errors(document, "it cannot be converted to SBML Level 3")
    if (composition := document.getPlugin("comp")) is not None:
        if composition.getNumExternalModelDefinitions():
            raise InputError("it refers to models in other files. Flatten it into one file first.")
        flatten = libsbml.ConversionProperties()
        flatten.addOption("flatten comp", True)
        flatten.addOption("performValidation", False)
        if document.convert(flatten) != libsbml.LIBSBML_OPERATION_SUCCESS:
            raise InputError("its submodels cannot be flattened into one model.")
    for package in ("fbc", "qual", "multi", "spatial", "arrays"):
        if document.isPackageEnabled(package) and document.getPackageRequired(package):
            raise InputError(f"it needs the SBML package {package!r}, which neither engine supports.")
    return document


def _raise_errors(document: libsbml.SBMLDocument, what: str) -> None:
    errors = (document.getError(index) for index in range(document.getNumErrors()))
    if serious := [error for error in errors if error.getSeverity() >= libsbml.LIBSBML_SEV_ERROR]:
        raise InputError(
            *(f"{what} (line {e.getLine()}): {' '.join(e.getMessage().split())}" for e in serious)
        )


def _check_xml(text: str) -> None:
    """libSBML recurses and expands entities without limit, so look first."""
    parser = expat.ParserCreate()
    depth = 0

    def descend(*_: Any) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_XML_DEPTH:
            raise InputError(
                f"line {parser.CurrentLineNumber} nests deeper than the limit of {MAX_XML_DEPTH}."
            )

    def ascend(_: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse_entity(*_: Any) -> None:
        raise InputError(f"line {parser.CurrentLineNumber} declares an XML entity, which SBML does not use.")

    parser.StartElementHandler, parser.EndElementHandler = descend, ascend
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(f"it is not well-formed XML: {error}.") from None
