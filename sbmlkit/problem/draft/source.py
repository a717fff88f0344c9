"""A user's model, made ready for estimation."""

from dataclasses import replace
from typing import Any

import libsbml
import pandas as pd

from sbmlkit.errors import require
from sbmlkit.problem.document import read_document
from sbmlkit.problem.draft.points import Points
from sbmlkit.problem.draft.remarks import Remarks
from sbmlkit.problem.loading import load_model
from sbmlkit.problem.model import Model
from sbmlkit.problem.sbml import read_model

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400, "weeks": 604800}


def estimable_model(source: Any, remarks: Remarks) -> Model:
    """PEtab sees only global parameters, and many published models keep theirs inside the reactions."""
    model = load_model(source)
    require(bool(model.quantities), "The model is empty.")
    document = read_document(model.sbml)
    sbml = document.getModel()
    laws = [reaction.getKineticLaw() for reaction in sbml.getListOfReactions() if reaction.isSetKineticLaw()]
    local = sum(law.getNumLocalParameters() for law in laws)
    if local:
        promote = libsbml.ConversionProperties()
        promote.addOption("promoteLocalParameters", True)
        document.convert(promote)
        remarks.assumed.append("Local parameters were made global, as REACTION_PARAMETER.")
    # Before Level 3, a model that says nothing of time is in seconds. Few mean that.
    original = libsbml.readSBMLFromString(model.sbml)
    unstated = original.getLevel() < 3 and original.getModel().getUnitDefinition("time") is None
    if unstated:
        sbml.unsetTimeUnits()
    return read_model(document) if local or unstated else model


def in_model_time(points: Points, model: Model, convert: bool, remarks: Remarks) -> Points:
    theirs, ours = points.time_unit, model.time_unit
    if not (convert and theirs and ours in _SECONDS):
        unit = f" ({ours})" if ours else ""
        remarks.assumed.append(f"The table's times are in the model's unit{unit}.")
        return points
    if theirs == ours:
        return points
    remarks.warnings.append(
        f"Times were converted from {theirs} to {ours}, the model's unit. If it really runs in {theirs}, "
        "add --keep-times."
    )
    times: pd.Series = points.rows["time"] * _SECONDS[theirs] / _SECONDS[ours]
    return replace(points, rows=points.rows.assign(time=times))
