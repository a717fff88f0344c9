"""A user's model, in any form that is accepted, as a libSBML document."""

import importlib
import math
import re
from os import PathLike
from pathlib import Path
from typing import Any

import libsbml

from sbmlkit.errors import InputError, require
from sbmlkit.problem.antimony_text import antimony_to_sbml
from sbmlkit.problem.archive import is_archive, main_model, unpacked
from sbmlkit.problem.schedule import scheduled_sbml
from sbmlkit.problem.submodels import require_flattenable
from sbmlkit.problem.xml_text import require_well_formed, require_within_limits, undecorated
from sbmlkit.tables.files import read_text

# Before the package fbc, flux-balance models kept these in each reaction's rate law, or listed them as one.
_COBRA_PARAMETERS = ("LOWER_BOUND", "UPPER_BOUND", "FLUX_VALUE")
_COBRA_LAW = re.compile(r"<apply>\s*<ci>\s*LOWER_BOUND\s*</ci>")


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
    return (text.lstrip() if is_xml else _as_sbml(text, str(source), Path(source))), str(source)


def _as_sbml(text: str, name: str, file: Path | None = None) -> str:
    require(bool(text.strip()), f"{name} is empty.")
    return text.lstrip() if text.lstrip().startswith("<") else antimony_to_sbml(text, name, file)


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


def restore_libsbml() -> None:
    """Importing tellurium or libSEDML makes libSBML return their classes; reloading it undoes that."""
    if type(libsbml.parseL3Formula("1")) is not libsbml.ASTNode:
        importlib.reload(libsbml)


def read_document(text: str) -> libsbml.SBMLDocument:
    """A flat Level 3 document. It has its notes, annotations and layouts, unless they have faults."""
    require_well_formed(text)
    try:
        return _flat_document(text)
    except InputError:
        if (bare := undecorated(text)) == text:
            raise
    return _flat_document(bare)


def promote_local_parameters(document: libsbml.SBMLDocument) -> bool:
    """Make them global, as REACTION_PARAMETER. Return whether there were any."""
    laws = [reaction.getKineticLaw() for reaction in document.getModel().getListOfReactions()]
    if not any(law is not None and law.getNumLocalParameters() for law in laws):
        return False
    promote = libsbml.ConversionProperties()
    promote.addOption("promoteLocalParameters", True)
    document.convert(promote)
    return True


def simulated_document(text: str) -> libsbml.SBMLDocument:
    """All that an engine needs of a model, which is quicker to read. Inputs follow their `schedules`."""
    short = scheduled_sbml(text)
    require_well_formed(short)
    return _flat_document(undecorated(short))


def _flat_document(text: str) -> libsbml.SBMLDocument:
    require_within_limits(text)
    restore_libsbml()
    document = libsbml.readSBMLFromString(text)
    _raise_errors(document, "it is not valid SBML")
    if document.getModel() is None:
        raise InputError("it holds no SBML model.")
    require(
        not _is_flux_balance(document.getModel(), text),
        "it is a flux-balance model: it has bounds on its fluxes in place of rate laws, and so no time "
        "course. Use a tool such as COBRApy.",
    )
    if document.getLevel() < 3 and not document.setLevelAndVersion(3, 1, False):
        _raise_errors(document, "it cannot be converted to SBML Level 3")
    if document.getPlugin("comp") is not None:
        _flatten(document)
    for package in ("fbc", "qual", "multi", "spatial", "arrays"):
        if document.isPackageEnabled(package) and document.getPackageRequired(package):
            raise InputError(f"it needs the SBML package {package!r}, which neither engine supports.")
    return document


def _is_flux_balance(sbml: libsbml.Model, text: str) -> bool:
    if (balance := sbml.getPlugin("fbc")) is not None:
        has_laws = any(reaction.isSetKineticLaw() for reaction in sbml.getListOfReactions())
        if balance.getNumObjectives() or (sbml.getNumReactions() and not has_laws):
            return True
    named = [f'"{name}"' in text for name in _COBRA_PARAMETERS]
    return all(named) or (named[0] and bool(_COBRA_LAW.search(text)))


def _flatten(document: libsbml.SBMLDocument) -> None:
    composition = document.getPlugin("comp")
    if composition.getNumExternalModelDefinitions():
        raise InputError("it refers to models in other files. Flatten it into one file first.")
    models = [document.getModel(), *composition.getListOfModelDefinitions()]
    require_flattenable(
        {
            m.getId(): [inner.getModelRef() for inner in m.getPlugin("comp").getListOfSubmodels()]
            for m in models
        },
        {m.getId(): m.getNumSpecies() + m.getNumReactions() + m.getNumParameters() for m in models},
    )
    flatten = libsbml.ConversionProperties()
    flatten.addOption("flatten comp", True)
    flatten.addOption("performValidation", False)
    if document.convert(flatten) != libsbml.LIBSBML_OPERATION_SUCCESS:
        raise InputError("its submodels cannot be flattened into one model.")


def _raise_errors(document: libsbml.SBMLDocument, what: str) -> None:
    errors = (document.getError(index) for index in range(document.getNumErrors()))
    if serious := [error for error in errors if error.getSeverity() >= libsbml.LIBSBML_SEV_ERROR]:
        raise InputError(
            *(f"{what} (line {e.getLine()}): {' '.join(e.getMessage().split())}" for e in serious)
        )
