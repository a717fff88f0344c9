"""Read everything that `expand` was given, so that all faults are reported at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.core_model import Changes, CoreModel, read_core_model
from sbmlkit.analyses.expansion.method.core import Core, core_of_curves
from sbmlkit.analyses.expansion.method.setup import at_equal_loading
from sbmlkit.analyses.expansion.readers.core_inputs import read_inputs
from sbmlkit.analyses.expansion.readers.interactions import read_prior
from sbmlkit.analyses.expansion.readers.phosphosites import Phosphosites, read_perturbations, read_sites
from sbmlkit.errors import Faults, did_you_mean, require
from sbmlkit.problem.loading import ModelSource, ProblemSource
from sbmlkit.tables.table import TableSource
from sbmlkit.tables.time_units import common_time_unit, time_unit_in
from sbmlkit.tables.units import SECONDS

_OF_A_MODEL = ("core", "map", "start", "predict", "changes")


@dataclass(frozen=True, eq=False)
class ExpansionSources:
    """The arguments of `expand` that name its inputs, and what a named data set adds."""

    sites: TableSource | None
    sample_sheet: TableSource | None
    prior: TableSource | Sequence[TableSource] | None
    core: ProblemSource | ModelSource | None
    condition: str | None
    map: TableSource | None
    start: float | str | None
    inputs: TableSource | None
    predict: Sequence[str] | None
    changes: Changes | None
    perturbations: TableSource | None
    time_unit: str | None
    title: str | None = None
    truth: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class ExpansionInputs:
    sites: Phosphosites
    edges: pd.DataFrame
    core: Core
    core_model: CoreModel | None
    perturbations: pd.DataFrame | None
    time_unit: str
    reading: list[str]
    title: str
    truth: pd.DataFrame | None


def read_sources(
    dataset: str | None,
    given: ExpansionSources,
    *,
    log2: bool | None,
    normalise: bool,
    engine: str,
    submodel: Sequence[str],
    fitted: Sequence[str],
) -> ExpansionInputs:
    """Times are converted to the core model's unit, or else to the first one that is stated."""
    own = given  # a data set's tables need no account
    given = given if dataset is None else _filled(given, dataset)
    _check_choice(given)
    assert given.sites is not None and given.prior is not None
    faults, measured, sites, model, reading = Faults(), None, None, None, []
    unit = time_unit_in(given.time_unit or "")
    with faults.gather():
        if given.core is not None:
            model = read_core_model(given.core, given.map, given.condition, given.start)
            if (of_core := model.problem.model.time_unit) in SECONDS:
                unit = time_unit_in(
                    common_time_unit({"--time-unit": given.time_unit or "", "the core": of_core})
                )
    with faults.gather():
        sites = read_sites(given.sites, log2=log2, sample_sheet=given.sample_sheet, time_unit=unit)
        sites = at_equal_loading(sites) if normalise else sites
        unit, known = unit or sites.time_unit, {*sites.sites["site"], *sites.sites["gene"]}
        folded = {name.casefold() for name in known}
        reading += sites.reading * (own.sites is not None)
        faults += [
            f"There is no site or gene {name!r} for the sub-model.{did_you_mean(name, known)}"
            for name in submodel
            if name.casefold() not in folded
        ]
    with faults.gather():
        edges = read_prior(given.prior)
        reading += edges.attrs["reading"] * (own.prior is not None)
    with faults.gather():
        scored = []
        if given.perturbations is not None:
            measured = read_perturbations(given.perturbations, log2=log2, time_unit=unit)
            unit, scored = unit or measured.attrs["time_unit"], list(measured["condition"].unique())
            reading += measured.attrs["reading"] * (own.perturbations is not None)
        faults += [
            f"--fit-perturbation names {name!r}, which --perturbations lacks.{did_you_mean(name, scored)}"
            for name in fitted
            if name not in scored
        ]
    labels = list(sites.samples["condition"].unique()) if sites else []
    # The only condition of the sites is the measured one, whatever it is called.
    labels = labels if len(labels) > 1 else []
    with faults.gather():
        if given.inputs is not None:
            points = read_inputs(given.inputs, sites.samples["time"].max() if sites else -np.inf, unit)
            unit = given.time_unit or unit or points.attrs["time_unit"]
            core = core_of_curves(points, given.condition, unit, [*labels, *fitted])
            reading += points.attrs["reading"] * (own.inputs is not None)
        elif model:
            reading += model.site_map.attrs["reading"] * (own.map is not None)
            predict = [*(given.predict or ()), *filter(model.has_condition, [*scored, *labels])]
            core = model.core(predict, given.changes or {}, engine)
            unit = given.time_unit or unit or model.problem.model.time_unit
    faults.raise_any()
    assert sites is not None
    return ExpansionInputs(sites, edges, core, model, measured, unit, reading, given.title or "", given.truth)


def _filled(given: ExpansionSources, dataset: str) -> ExpansionSources:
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


def _check_choice(given: ExpansionSources) -> None:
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
