"""Add the exported models to an expansion, and check a sample of its sites in RoadRunner."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

import sbmlkit
from sbmlkit.analyses.expansion.exports import expanded_model, graphml, with_ancestors
from sbmlkit.analyses.expansion.result import Expansion
from sbmlkit.errors import InputError
from sbmlkit.exchange.petab import petab_files
from sbmlkit.problem.petab.writing import petab_texts

_REPLAYED_SITES = 12
# In units of a point's error.
_LARGEST_REPLAY_DIFFERENCE = 0.05


def with_models(result: Expansion, *, whole: bool, submodel: Sequence[str]) -> Expansion:
    """Return `result` with the files of the `whole` model and of a `submodel`."""
    summary = result.overview
    files, warnings = dict(result.files), list(summary.warnings)
    if whole and summary.sites:
        sbml, ids, tables = expanded_model(result, result.sites)
        sites = result.sites.copy()
        sites.insert(1, "sbml_id", ids)
        result = replace(result, tables={**result.tables, "sites": sites})
        files |= {"model.xml": sbml, "network.graphml": graphml(result.tables)}
        files |= petab_texts(sbml, tables, folder="petab")
        sample = sites["site"].iloc[np.linspace(0, len(sites) - 1, _REPLAYED_SITES).astype(int)]
        points = replay(result, with_ancestors(sites, sample))
        difference = float(((points["replayed"] - points["fit"]) / points["error"]).abs().max())
        summary = replace(summary, replay_difference=difference)
        # The published procedure fits to cubics through the parents, which the coupled model does not follow.
        if not (difference <= _LARGEST_REPLAY_DIFFERENCE or summary.paper):
            warnings.append(
                f"In RoadRunner, model.xml differs from a fit by {difference:.2g} standard errors."
            )
    if submodel:
        try:
            files |= petab_files(result.submodel(submodel), folder="submodel")
        except InputError as error:
            # Only now is it known which sites the model has, and the run is worth keeping.
            warnings.append(f"No sub-model was written. {' '.join(error.faults)}")
    return replace(result, files=files, summary=replace(summary, warnings=warnings).stored())


def replay(result: Expansion, sites: pd.DataFrame) -> pd.DataFrame:
    """Return the time courses of `sites`, with the fold change that RoadRunner gives for the coupled SBML."""
    sbml, ids, _ = expanded_model(result, sites)
    points = result.tables["time_courses"][lambda table: table["site"].isin(sites["site"])]
    if "condition" in points:
        points = points[points["condition"] == result.overview.fitted_conditions[0]]
    times = np.union1d(0.0, points["time"])
    values = sbmlkit.timecourse(sbml, times, engine="roadrunner")[list(ids)].to_numpy()
    row, column = np.searchsorted(times, points["time"]), pd.Index(sites["site"]).get_indexer(points["site"])
    start = points["site"].map(points[points["time"] == 0].set_index("site")["fit"]).fillna(1.0)
    return points.assign(replayed=start * values[row, column] / values[0, column])
