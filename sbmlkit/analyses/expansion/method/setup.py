"""Join the core and the measured sites into what a search works on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.core import Core, with_bypasses
from sbmlkit.analyses.expansion.method.data import LogData
from sbmlkit.analyses.expansion.method.folds import MIN_TIMES, FoldChanges, fold_changes, is_regulated
from sbmlkit.analyses.expansion.method.kinetics.grid import Grid
from sbmlkit.analyses.expansion.method.loading import log_loadings
from sbmlkit.analyses.expansion.method.paper.data import LinearData, moderate, typical_error
from sbmlkit.analyses.expansion.method.points import log_points, with_ratios
from sbmlkit.analyses.expansion.method.response import find_response
from sbmlkit.analyses.expansion.readers.core_inputs import CONTROL
from sbmlkit.analyses.expansion.readers.phosphosites import Phosphosites
from sbmlkit.errors import Faults, did_you_mean, require

BYPASS = " (bypass)"
Data = TypeVar("Data", LinearData, LogData)


@dataclass(frozen=True, eq=False)
class ExpansionSetup(Generic[Data]):
    """The `data` of a search, with their labels.

    Attributes
    ----------
    nodes
        `site, gene, residue, is_core`, by node number.
    excluded
        `site, gene, reason` for the sites that cannot be fitted.
    conditions
        The fitted conditions by number, the control first.
    times, folds
        The control's times after 0, and each node's measured fold change at each; NaN where none is used.
    """

    data: Data
    nodes: pd.DataFrame
    excluded: pd.DataFrame
    conditions: tuple[str, ...]
    times: np.ndarray
    folds: np.ndarray
    typical_error: float
    notes: list[str]


def set_up_paper(
    core: Core, measured: Phosphosites, *, moderated: bool, relative_error: float | None
) -> ExpansionSetup[LinearData]:
    """Choose the errors, the first phase's sites and the time steps of the published procedure."""
    control, *others = _conditions(core, measured)
    require(
        not others,
        f"The published procedure fits one condition, but the sites also have {', '.join(others)}. "
        "Remove those, or leave out --paper.",
    )
    folds = _folds(measured, control, moderated, relative_error)
    usable = folds.reason == ""
    typical = relative_error or typical_error(folds.mean[usable], folds.sem[usable])
    error = moderate(folds.mean, folds.sem, typical) if moderated else folds.sem
    used = error > 0
    kept, nodes, excluded, notes = _choose(core.inputs, measured, folds, used)
    first_phase = np.asarray(is_regulated(folds.mean).any(axis=1))
    if measured.sites["responder"][usable].any():
        first_phase = measured.sites["responder"].to_numpy()
    grid, curves = _core_on_grid(core, core.conditions[:1], folds.times)
    weight = np.divide(1.0, error, out=np.zeros_like(error), where=used)
    by_node = partial(_by_node, kept=kept, nodes=len(nodes))
    data = LinearData(grid, curves[0], *map(by_node, (np.where(used, folds.mean, 0.0), weight, first_phase)))
    means = np.where(data.weight > 0, data.mean, np.nan)
    return ExpansionSetup(data, nodes, excluded, core.conditions[:1], folds.times, means, typical, notes)


def set_up(
    core: Core,
    measured: Phosphosites,
    ratios: pd.DataFrame | None,
    *,
    moderated: bool,
    relative_error: float | None,
    fdr: float,
) -> ExpansionSetup[LogData]:
    """Put the sites, and the perturbations' `ratios` that are to be fitted, on the log scale."""
    control, *others = _conditions(core, measured)
    conditions = tuple(
        dict.fromkeys(
            [core.conditions[0], *others, *(() if ratios is None else ratios["condition"].unique())]
        )
    )
    numbers = {name: number for number, name in enumerate(conditions)}
    folds = _folds(measured, control, moderated, relative_error)
    inputs = core.inputs
    if len(conditions) > 1:
        inputs = pd.concat([inputs, inputs.assign(site=inputs["site"] + BYPASS, gene=BYPASS)])
    used = ~np.isnan(folds.mean) if moderated else folds.sem > 0
    kept, nodes, excluded, notes = _choose(inputs, measured, folds, used)
    rows = np.append(np.full(len(inputs), -1), np.flatnonzero(kept))
    points = log_points(
        measured, rows, numbers | {control: 0}, moderated=moderated, relative_error=relative_error
    )
    if ratios is not None:
        node = pd.Index(nodes["site"]).get_indexer(ratios["site"])
        ratios = ratios.assign(node=node, condition=ratios["condition"].map(numbers))[node >= len(inputs)]
        points = with_ratios(points, ratios)
    times = np.setdiff1d(points.columns["time"], 0.0)
    grid, curves = _core_on_grid(core, conditions, times)
    # Inputs are one curve only if no condition tells them apart.
    apart = [*curves, *(core.curves(name, times) for name in core.conditions if name not in conditions)]
    _, first, group = np.unique(np.hstack(apart), axis=0, return_index=True, return_inverse=True)
    twin = np.append(first[group], np.arange(len(core.inputs), len(nodes)))
    curves = with_bypasses(curves) if len(conditions) > 1 else curves
    data = LogData(grid, curves, twin, len(core.inputs), points, find_response(points, fdr))
    means = _by_node(np.where(used, folds.mean, 0.0), kept, len(nodes))
    typical = float(np.sqrt(np.nanmedian(points.variance[:, ~points.is_ratio])))
    return ExpansionSetup(
        data, nodes, excluded, conditions, folds.times, np.where(means > 0, means, np.nan), typical, notes
    )


def at_equal_loading(measured: Phosphosites) -> Phosphosites:
    """Scale samples of intensities that differ in their loading, and add that to the account of the table."""
    basal = measured.values[:, measured.samples["time"] == 0]
    # Fold changes have no time 0, or have 1 there.
    are_intensities = measured.sem is None and 2 * np.isclose(basal, 1).sum() < (basal > 0).sum()
    loadings = log_loadings(measured.values, measured.samples) if are_intensities else None
    if loadings is None:
        return measured
    note = (
        f"The samples differ in their loading by up to {np.exp(np.ptp(loadings)):.2g}-fold, so they were "
        "scaled to agree on the sites that do not respond. --no-normalise keeps them as they are."
    )
    return replace(measured, values=measured.values / np.exp(loadings), reading=[*measured.reading, note])


def _conditions(core: Core, measured: Phosphosites) -> list[str]:
    """The sites' conditions, the control first."""
    labels, predicted = list(measured.samples["condition"].unique()), core.conditions[1:]
    controls = [label for label in labels if label.casefold() in ("", CONTROL, core.conditions[0].casefold())]
    controls = controls or [label for label in labels if len(labels) == 1 and label not in predicted]
    require(
        len(controls) == 1,
        f"Of the sites' conditions ({', '.join(map(repr, labels))}), exactly one must be the control, "
        f"{core.conditions[0]!r}. Rename it, or name it with --condition.",
    )
    others = [label for label in labels if label not in controls]
    Faults(
        f"The sites have the condition {label!r}, which the core lacks. Describe it with --change, or give "
        f"its curves in --inputs.{did_you_mean(label, predicted)}"
        for label in others
        if label not in predicted
    ).raise_any()
    return controls + others


def _folds(
    measured: Phosphosites, control: str, moderated: bool, relative_error: float | None
) -> FoldChanges:
    folds = fold_changes(measured, control)
    require(
        bool((folds.sem[folds.reason == ""] > 0).any()) or (moderated and relative_error is not None),
        "The sites have neither replicates nor errors. Add them, or give the relative error of a value "
        "with --relative-error (such as 0.15) and moderated errors.",
    )
    return folds


def _choose(
    inputs: pd.DataFrame, measured: Phosphosites, folds: FoldChanges, used: np.ndarray
) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame, list[str]]:
    """Which sites can be fitted, the nodes, the other sites with their reasons, and notes."""
    usable, sites, notes = folds.reason == "", measured.sites, []
    if unused := int((~used & ~np.isnan(folds.mean))[usable].sum()):
        notes.append(
            f"{unused:,} points have no error of their own and were left out. Moderated errors keep them."
        )
    reason = np.select(
        [~usable, sites["site"].isin(inputs["site"]), used.sum(axis=1) < MIN_TIMES],
        [folds.reason, "it is an input of the core", f"it has an error at fewer than {MIN_TIMES} times"],
        "",
    ).astype(str)
    kept = reason == ""
    require(kept.any(), f"No site can be fitted. For the first, {reason[0]}.")
    nodes = pd.concat(
        [
            inputs[["site", "gene"]].assign(residue="", is_core=True),
            sites[["site", "gene", "residue"]][kept].assign(is_core=False),
        ],
        ignore_index=True,
    )
    labels = sites[["site", "gene"]].assign(reason=reason)
    return kept, nodes, pd.concat([labels[~usable], labels[usable & ~kept]]), notes


def _by_node(values: np.ndarray, kept: np.ndarray, nodes: int) -> np.ndarray:
    # One memory layout, as Numba compiles again for each.
    of_core = np.zeros((nodes - kept.sum(), *values.shape[1:]), values.dtype)
    return np.ascontiguousarray(np.concatenate([of_core, values[kept]]))


def _core_on_grid(core: Core, conditions: Sequence[str], times: np.ndarray) -> tuple[Grid, np.ndarray]:
    """Steps that resolve the inputs, and those (condition, input, time) on the fine grid."""

    def stacked(at: np.ndarray) -> np.ndarray:
        return np.vstack([core.curves(name, at) for name in conditions])

    grid = Grid.resolving(times, stacked)
    curves = np.ascontiguousarray(stacked(grid.fine.nodes)).reshape(len(conditions), len(core.inputs), -1)
    Faults(
        f"The input {site!r} is 0 throughout condition {conditions[0]!r}, so it can drive nothing. Remove it."
        for site in core.inputs["site"][curves[0].max(axis=1) <= 0]
    ).raise_any()
    require(
        (np.ptp(curves[0], axis=1) > 1e-6 * curves[0].max(axis=1)).any(),
        f"No input of the core changes in condition {conditions[0]!r} over the measured times. "
        "Check the condition, and --start if the stimulus comes after a rest.",
    )
    return grid, curves
