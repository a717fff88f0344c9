"""A user's model, made ready for estimation."""

import libsbml

from sbmlkit.analyses.init.draft.remarks import Remarks
from sbmlkit.errors import require
from sbmlkit.problem.document import promote_local_parameters, read_document
from sbmlkit.problem.loading import ModelSource, load_model
from sbmlkit.problem.model import Model
from sbmlkit.problem.sbml import read_model


def estimable_model(source: ModelSource, remarks: Remarks) -> Model:
    """PEtab sees only global parameters, and many published models keep theirs inside the reactions."""
    model = load_model(source)
    require(bool(model.quantities), "The model is empty.")
    document = read_document(model.sbml)
    sbml = document.getModel()
    if local := promote_local_parameters(document):
        remarks.assumed.append("Local parameters were made global, as REACTION_PARAMETER.")
    original = libsbml.readSBMLFromString(model.sbml)
    if original.getLevel() < 3:
        _unset_implied_units(sbml, original.getModel())
    return read_model(document) if local or original.getLevel() < 3 else model


def _unset_implied_units(sbml: libsbml.Model, original: libsbml.Model) -> None:
    """Before Level 3, a model that names no units is in seconds and moles. Few mean that."""
    if original.getUnitDefinition("time") is None:
        sbml.unsetTimeUnits()
    if original.getUnitDefinition("substance") is None:
        sbml.unsetSubstanceUnits()
        for species in original.getListOfSpecies():
            if species.getSubstanceUnits() in ("", "substance"):
                sbml.getSpecies(species.getId()).unsetSubstanceUnits()
