"""Read everything that `expand` was given, so that all faults are reported at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.core import Core, core_of_curves
from sbmlkit.analyses.expansion.readers.core_inputs import read_inputs
from sbmlkit.analyses.expansion.readers.interactions import read_prior
from sbmlkit.analyses.expansion.readers.phosphosites import Phosphosites, read_perturbations, read_sites
from sbmlkit.errors import Faults, did_you_mean, require
from sbmlkit.tables.time_units import common_time_unit
from sbmlkit.tables.units import SECONDS

_OF_A_MODEL = ("core", "map", "start", "predict", "changes")


@dataclass(frozen=True, eq=False)
class Sources:
    """The arguments of `expand` that name its inputs, and what a named data set adds."""

    sites: Any
    prior: Any
    core: Any
    condition: str | None
    map: Any
    start: float | str | None
    inputs: Any
    predict: Sequence[str] | None
    changes: Mapping[str, Mapping[str, float | str]] | None
    perturbations: Any
    time_unit: str | None
    sample_sheet: Any
    title: str | None = None
    truth: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class Inputs:
    sites: Phosphosites
    edges: pd.DataFrame
    core: Core
    perturbations: pd.DataFrame | None
    time_unit: str
    title: str
    truth: pd.DataFrame | None


def read_sources(
    dataset: str | None, given: Sources, *, log2: bool, engine: str, submodel: Sequence[str]
) -> Inputs:
    given = given if dataset is None else _filled(given, dataset)
    _check_choice(given)
    faults, measured, sites = Faults(), None, None
    with faults.gather():
        sites = read_sites(given.sites, log2=log2, sample_sheet=given.sample_sheet)
        known = {*sites.sites["site"], *sites.sites["gene"]}
        folded = {name.casefold() for name in known}
        faults += [
            f"There is no site or gene {name!r} for the sub-model.{did_you_mean(name, known)}"
            for name in submodel
            if name.casefold() not in folded
        ]
    with faults.gather():
        edges = read_prior(given.prior)
    with faults.gather():
        measured = None if given.perturbations is None else read_perturbations(given.perturbations, log2=log2)
    units = {
        "--time-unit": given.time_unit or "",
        "the sites": sites.time_unit if sites else "",
        "the perturbations": "" if measured is None else measured.attrs["time_unit"],
    }
    with faults.gather():
        if given.inputs is not None:
            points = read_inputs(given.inputs, sites.samples["time"].max() if sites else -np.inf)
            time_unit = common_time_unit(units | {"the inputs": points.attrs["time_unit"]})
            core = core_of_curves(points, given.condition, time_unit)
        else:
            from sbmlkit.analyses.expansion.core import core_of_problem

            scored = [] if measured is None else list(measured["condition"].unique())
            core, own_unit = core_of_problem(given, scored, engine)
            time_unit = (
                common_time_unit(units | {"the core": own_unit if own_unit in SECONDS else ""}) or own_unit
            )
    faults.raise_any()
    assert sites is not None
    return Inputs(sites, edges, core, measured, time_unit, given.title or "", given.truth)


def _filled(given: Sources, dataset: str) -> Sources:
    """The data set's arguments where the user gave none. Its core gives way, whole, to the user's."""
    from sbmlkit.analyses.expansion.datasets import dataset_arguments

    arguments = dataset_arguments(dataset)
    if given.inputs is not None or given.core is not None:
        arguments = {
            key: value for key, value in arguments.items() if key not in (*_OF_A_MODEL, "inputs", "condition")
        }
    filled = replace(given, **{key: value for key, value in arguments.items() if getattr(given, key) is None})
    # Changes and conditions add to the data set's, which its perturbations need.
    changes = {**arguments.get("changes", {}), **(given.changes or {})}
    return replace(
        filled,
        changes=changes or None,
        predict=[*arguments.get("predict", ()), *(given.predict or ())] or None,
    )


def _check_choice(given: Sources) -> None:
    faults = Faults(
        f"--{name} is missing. Give it, or name a data set such as demo."
        for name in ("sites", "prior")
        if getattr(given, name) is None
    )
    with faults.gather():
        require(
            (given.core is None) != (given.inputs is None),
            "Give either a core model (--core) or its curves (--inputs), and not both.",
        )
    if given.inputs is not None and given.core is None:
        faults += [
            f"{name} needs a core model. With --inputs, give each condition's curves in a column 'condition'."
            for name in _OF_A_MODEL
            if getattr(given, name) is not None
        ]
    faults.raise_any()
