"""New inhibitors and knock-downs, predicted from a stored expansion."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.core_model import Changes, stored_core_model
from sbmlkit.analyses.expansion.method.core import core_of_curves, with_bypasses
from sbmlkit.analyses.expansion.method.kinetics.grid import Grid
from sbmlkit.analyses.expansion.method.prediction import Networks
from sbmlkit.analyses.expansion.method.remainder import carried_over
from sbmlkit.analyses.expansion.method.setup import BYPASS
from sbmlkit.analyses.expansion.method.tables import fits_of
from sbmlkit.analyses.expansion.readers.core_inputs import read_inputs
from sbmlkit.analyses.expansion.summary import ExpansionSummary
from sbmlkit.errors import Faults, did_you_mean, first_few, require
from sbmlkit.problem.formula import parse_formula
from sbmlkit.runs.storage import Content
from sbmlkit.tables.table import TableSource

# What a knock-out leaves, so that ratios stay finite.
_LEAST_SHARE = 1e-9


@dataclass(frozen=True, eq=False)
class Scenarios:
    """By condition, the control first: the inputs on the grid, and the share of each node that is left."""

    cores: dict[str, np.ndarray]
    amounts: np.ndarray


def read_scenarios(result: Content, changes: Changes, inputs: TableSource | None) -> Scenarios:
    require(
        "core_nodes" in result.tables,
        "This result is from a version that did not store its core. Run `expand` again to predict from it.",
    )
    summary = ExpansionSummary(**result.summary)
    require(summary.sites > 0, "The model has no sites, so there is nothing to predict.")
    require(bool(changes) or inputs is not None, "Give a change to predict, such as less:Gsk3b=0.2.")
    (control, unchanged), *_ = _fitted_cores(result).items()
    grid, nodes = _grid(result), _nodes(result)
    cores = {control: unchanged} | (
        {} if inputs is None else _given_cores(inputs, grid, summary, result.tables["core_inputs"]["site"])
    )
    faults = Faults(
        f"The condition {name!r} is there already. Rename the change." for name in changes if name in cores
    )
    faults.raise_any()
    model = None
    if summary.stimulus_time is not None:
        model = stored_core_model(result.files, result.tables["core_map"], control, summary.stimulus_time)
    of_core = {
        name: own
        for name, values in changes.items()
        if (own := {key: value for key, value in values.items() if model and model.has_id(key)})
    }
    core = model.core((), of_core, "auto") if model and of_core else None
    cores |= {
        name: core.curves(name, grid.nodes) if core and name in of_core else unchanged for name in changes
    }
    amounts = np.ones((len(cores), len(nodes)))
    known = [*nodes["site"], *nodes["gene"], *(model.problem.model.index if model else ())]
    for (name, curves), shares in zip(cores.items(), amounts, strict=True):
        for target, value in changes.get(name, {}).items():
            if target in of_core.get(name, ()):
                continue
            with faults.gather(f"The change {name!r}"):
                hit = nodes.apply(lambda labels: labels.str.casefold()).eq(target.casefold()).any(axis=1)
                require(
                    hit.any(),
                    f"{target!r} is neither in the core nor a gene or site of the model; it may be flat or "
                    f"unexplained.{did_you_mean(target, known)}",
                )
                shares[hit.to_numpy()] *= max(_share(target, value), _LEAST_SHARE)
        # Inputs with one curve are one variable of the core.
        same = (unchanged[:, None] == unchanged).all(axis=2) & (shares[: len(curves)] != 1)
        cores[name] = curves * np.where(same.any(axis=1), shares[same.argmax(axis=1)], 1.0)[:, None]
    faults.raise_any()
    return Scenarios(cores, amounts)


def predict_scenarios(result: Content, scenarios: Scenarios) -> pd.DataFrame:
    tables, grid, names = result.tables, _grid(result), pd.Index(_nodes(result)["site"])
    networks = Networks(
        fits_of(tables["sites"], names),
        fits_of(tables["parents"], names),
        tables["parents"]["weight"].to_numpy(),
        names.to_numpy(),
        grid,
        ExpansionSummary(**result.summary).seed,
        stands_for=np.asarray(tables["parents"].get("stands_for", 1.0)),
    )
    cores, fitted = (
        dict(zip(own, with_bypasses(np.stack(list(own.values()))), strict=True))
        for own in (scenarios.cores, _fitted_cores(result))
    )
    times, added = np.append(0.0, grid.times), None
    if "remainders" in tables:
        added = carried_over(tables["remainders"], networks, fitted, cores, times)
    table = networks.predict(cores, times, amounts=scenarios.amounts, remainders=added)
    return table.assign(flat=table["site"].isin(tables["flat_sites"]["site"]), in_model=True)


def _grid(result: Content) -> Grid:
    nodes, times = (np.unique(result.tables[name]["time"]) for name in ("core_nodes", "core_curves"))
    return Grid(nodes[::2], times[1:])


def _nodes(result: Content) -> pd.DataFrame:
    """`site, gene` of the core's inputs, their bypasses and the model's sites."""
    inputs = result.tables["core_inputs"][["site", "gene"]]
    return pd.concat([inputs, inputs + BYPASS, result.tables["sites"][["site", "gene"]]], ignore_index=True)


def _fitted_cores(result: Content) -> Mapping[str, np.ndarray]:
    inputs = len(result.tables["core_inputs"])
    by_condition = result.tables["core_nodes"].groupby("condition", sort=False)
    return {str(name): np.array(rows["value"]).reshape(inputs, -1) for name, rows in by_condition}


def _given_cores(
    source: TableSource, grid: Grid, summary: ExpansionSummary, wanted: pd.Series
) -> dict[str, np.ndarray]:
    """The curves of the `wanted` inputs in each condition of a table but the control."""
    points, control = read_inputs(source, grid.times[-1], summary.time_unit), summary.fitted_conditions[0]
    core = core_of_curves(points, points["condition"].iloc[0], "")
    rows = pd.Index(core.inputs["site"]).get_indexer(wanted)
    require((rows >= 0).all(), f"The inputs lack the curves of {first_few(list(wanted[rows < 0]))}.")
    require(
        set(core.conditions) != {control},
        "The inputs have no new condition. Name it in a column 'condition'.",
    )
    return {name: core.curves(name, grid.nodes)[rows] for name in core.conditions if name != control}


def _share(target: str, value: float | str) -> float:
    """A number, or a formula in the name itself, which need not be an id that formulas allow."""
    share = parse_formula(
        re.sub(rf"(?<![\w.]){re.escape(target)}(?!\w)", "(1)", str(value), flags=re.I)
    ).value
    require(0 <= share < np.inf, f"{value!r} is no share of {target}. Give one such as 0.2, or 0.2*{target}.")
    return share
