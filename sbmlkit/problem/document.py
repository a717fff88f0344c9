"""A user's model, in any form that is accepted, as a libSBML document."""

import importlib
import math
import re
from itertools import accumulate
from os import PathLike
from pathlib import Path
from typing import Any
from xml.parsers import expat

import libsbml

from sbmlkit.errors import InputError, require
from sbmlkit.problem.archive import is_archive, main_model, unpacked
from sbmlkit.tables.files import read_text

# libSBML and Antimony recurse into formulas, and a long sum is a deep tree to them.
MAX_XML_DEPTH = 1000
MAX_OPERANDS = 5000


def model_text(source: Any) -> tuple[str, str]:
    """The SBML and a name for messages, from a path, SBML or Antimony text, or a model object."""
    if hasattr(source, "getCurrentSBML"):  # RoadRunner and tellurium
        return _with_values_set(source), "the model"
    if hasattr(source, "getSBMLDocument"):
        restore_libsbml()
        return libsbml.writeSBMLToString(source.getSBMLDocument()), "the model"
    require(
        isinstance(source, str | PathLike),
        f"A model is an SBML or Antimony file or text, or a model object; got {type(source).__name__}.",
    )
    if isinstance(source, str) and re.search(r"[\n<;]|[-=]>", source):
        return _as_sbml(source, "the model"), "the model"
    if is_archive(source):
        with unpacked(source) as folder:
            return read_text(main_model(folder)).lstrip(), str(source)
    text, is_xml = read_text(source), Path(source).suffix.lower() in (".xml", ".sbml")
    return (text.lstrip() if is_xml else _as_sbml(text, str(source))), str(source)


def _as_sbml(text: str, name: str) -> str:
    return text.lstrip() if text.lstrip().startswith("<") else antimony_to_sbml(text, name)


def _with_values_set(runner: Any) -> str:
    """A RoadRunner's model with the values that the user has set, but not those that a simulation left.

    Its own getCurrentSBML would keep those, and drop the initial assignments.
    """
    document = read_document(runner.getSBML())
    sbml = document.getModel()
    moved = {rule.getVariable() for rule in sbml.getListOfRules() if rule.isAssignment()}
    if runner.model.getTime() != 0:
        moved |= {rule.getVariable() for rule in sbml.getListOfRules()}
        moved |= {a.getVariable() for e in sbml.getListOfEvents() for a in e.getListOfEventAssignments()}
        moved |= set(runner.model.getFloatingSpeciesIds())
    setters = {item.getId(): item.setValue for item in sbml.getListOfParameters()}
    setters |= {item.getId(): item.setSize for item in sbml.getListOfCompartments()}
    setters |= {item.getId(): item.setInitialAmount for item in sbml.getListOfSpecies()}
    untouched = type(runner)(runner.getSBML())
    for name, set_value in setters.items():
        if name not in moved and runner[name] != untouched[name] and not math.isnan(runner[name]):
            sbml.removeInitialAssignment(name)
            set_value(runner[name])
    return libsbml.writeSBMLToString(document)


def antimony_to_sbml(text: str, name: str = "the model") -> str:
    import antimony

    _check_antimony(text, name)
    antimony.clearPreviousLoads()
    if antimony.loadAntimonyString(text) < 0:
        try:
            reason = antimony.getLastError()
        except UnicodeDecodeError as error:  # it quotes half of the character that it stopped at
            reason = error.object.decode(errors="replace")
        raise InputError(f"{name} is neither SBML nor valid Antimony: {reason}")
    return antimony.getSBMLString(antimony.getMainModuleName())


def _check_antimony(text: str, name: str) -> None:
    require("\0" not in text, f"{name} is not text. Save it as UTF-8.")
    for statement in re.split(r"(?<!\\)[\n;]", re.sub(r"(?:#|//).*", "", text)):
        depth = max(accumulate(1 if mark == "(" else -1 for mark in re.findall("[()]", statement)), default=0)
        depth += len(re.findall(r"[-/^!%]", statement))  # each of these nests what comes before it
        operators = len(re.findall(r"[+*&|<>=,]" if "(" in statement else r"[+*&|<>=]", statement))
        require(
            depth <= MAX_XML_DEPTH and operators <= MAX_OPERANDS,
            f"{name}: {statement.strip()[:40]!r}... is beyond the limits of a formula, "
            f"{MAX_XML_DEPTH} levels and {MAX_OPERANDS} operators. Split it with assignment rules.",
        )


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
    open_elements: list[list[int]] = [[0, 0]]  # the children of each so far, and the tallest of them

    def descend(*_: Any) -> None:
        open_elements.append([0, 0])
        if len(open_elements) > MAX_XML_DEPTH:
            raise InputError(
                f"line {parser.CurrentLineNumber} nests deeper than the limit of {MAX_XML_DEPTH}."
            )

    def ascend(tag: str) -> None:
        children, height = open_elements.pop()
        height += children if tag.endswith("apply") else 0
        if height > MAX_OPERANDS:
            raise InputError(
                f"the formula that ends on line {parser.CurrentLineNumber} has more than the limit of "
                f"{MAX_OPERANDS} terms in a row. Split it with assignment rules."
            )
        parent = open_elements[-1]
        parent[:] = parent[0] + 1, max(parent[1], height)

    def refuse_entity(*_: Any) -> None:
        raise InputError(f"line {parser.CurrentLineNumber} declares an XML entity, which SBML does not use.")

    parser.StartElementHandler, parser.EndElementHandler = descend, ascend
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(f"it is not well-formed XML: {error}.") from None
