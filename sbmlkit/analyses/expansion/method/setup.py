"""Join the core, the measured sites and the prior into a study, and say what did not match."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.core import Core
from sbmlkit.analyses.expansion.method.folds import MIN_TIMES, fold_changes
from sbmlkit.analyses.expansion.method.grid import Grid
from sbmlkit.analyses.expansion.method.study import Study, is_regulated, moderate, typical_error
from sbmlkit.analyses.expansion.readers.interactions import symbols_turned_to_dates
from sbmlkit.analyses.expansion.readers.phosphosites import Phosphosites
from sbmlkit.errors import Faults, first_few, require


@dataclass(frozen=True, eq=False)
class Setup:
    """`nodes` has `site, gene, residue, is_core` by node number; `excluded` has `site, gene, reason`."""

    study: Study
    nodes: pd.DataFrame
    excluded: pd.DataFrame
    typical_error: float
    notes: list[str]


def set_up(
    core: Core,
    measured: Phosphosites,
    *,
    moderated: bool,
    relative_error: float | None,
    given_responders: bool,
) -> Setup:
    """Choose the errors, the first phase's sites and the time steps."""
    conditions = measured.samples["condition"].unique()
    require(len(conditions) == 1, f"The sites have several conditions: {', '.join(conditions)}. Keep one.")
    folds, notes = fold_changes(measured, conditions[0]), list(measured.notes)
    usable = folds.reason == ""
    mean, sem, sites = folds.mean[usable], folds.sem[usable], measured.sites[usable]
    unusable = measured.sites[["site", "gene"]].assign(reason=folds.reason)[~usable]
    require(
        bool((sem > 0).any()) or (moderated and relative_error is not None),
        "The sites have neither replicates nor errors. Add them, or give the relative error of a value "
        "with --relative-error (such as 0.15) and moderated errors.",
    )
    typical = typical_error(mean, sem) if relative_error is None else relative_error
    error = moderate(mean, sem, typical) if moderated else sem
    used = error > 0
    if unused := int((~used & ~np.isnan(mean)).sum()):
        notes.append(
            f"{unused:,} points have no error of their own and were left out. Moderated errors keep them."
        )
    reason = np.select(
        [sites["site"].isin(core.inputs["site"]), used.sum(axis=1) < MIN_TIMES],
        ["it is an input of the core", f"it has an error at fewer than {MIN_TIMES} times"],
        "",
    )
    kept = reason == ""
    require(kept.any(), f"No site can be fitted. For the first, {reason[0]}.")
    first_phase = np.asarray(is_regulated(mean).any(axis=1))
    if given_responders and sites["responder"].any():
        first_phase = sites["responder"].to_numpy()

    def by_node(values: np.ndarray) -> np.ndarray:
        # One memory layout, as Numba compiles again for each.
        of_core = np.zeros((len(core.inputs), *values.shape[1:]), values.dtype)
        return np.ascontiguousarray(np.concatenate([of_core, values[kept]]))

    control = partial(core.curves, core.conditions[0])
    grid = Grid.resolving(folds.times, control)
    curves = np.ascontiguousarray(control(grid.fine.nodes))
    Faults(
        f"The input {site!r} is 0 throughout condition {core.conditions[0]!r}, so it can drive nothing. "
        "Remove it."
        for site in core.inputs["site"][curves.max(axis=1) <= 0]
    ).raise_any()
    require(
        (np.ptp(curves, axis=1) > 1e-6 * curves.max(axis=1)).any(),
        f"No input of the core changes in condition {core.conditions[0]!r} over the measured times. "
        "Check the condition, and --start if the stimulus comes after a rest.",
    )
    weight = np.divide(1.0, error, out=np.zeros_like(error), where=used)
    nodes = pd.concat(
        [
            core.inputs[["site", "gene"]].assign(residue="", is_core=True),
            sites[["site", "gene", "residue"]][kept].assign(is_core=False),
        ],
        ignore_index=True,
    )
    excluded = pd.concat([unusable, sites[["site", "gene"]].assign(reason=reason)[~kept]])
    study = Study(grid, curves, by_node(np.where(used, mean, 0.0)), by_node(weight), by_node(first_phase))
    return Setup(study, nodes, excluded, typical, notes)


def unmatched(nodes: pd.DataFrame, edges: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return `name, table, reason` for the genes and residues that found no partner, and warnings."""
    in_prior = pd.Series(pd.unique(pd.concat([edges["source"], edges["target"]])), dtype=str)
    genes = nodes.drop_duplicates("gene")
    known = genes["gene"].str.casefold()
    absent = genes[~known.isin(in_prior.str.casefold())]
    require(
        len(absent) < len(genes),
        f"No gene of the sites (such as {', '.join(genes['gene'][-3:])}) is in the prior (such as "
        f"{', '.join(in_prior[:3])}). Both need gene symbols; from OmniPath, ask for genesymbols=1.",
    )
    residues = edges[(edges["residue"] != "") & edges["target"].str.casefold().isin(known)]
    named = (residues["target"] + "_" + residues["residue"]).drop_duplicates()
    unmeasured = named[~named.str.casefold().isin((nodes["gene"] + "_" + nodes["residue"]).str.casefold())]
    dates = {
        "sites": symbols_turned_to_dates(list(genes["gene"])),
        "prior": symbols_turned_to_dates(list(in_prior)),
    }
    rows = [(name, table, "a spreadsheet turned it into a date") for table in dates for name in dates[table]]
    rows += [
        (gene, "core" if is_core else "sites", "the prior does not have this gene")
        for gene, is_core in zip(absent["gene"], absent["is_core"], strict=True)
        if gene not in dates["sites"]
    ]
    rows += [(name, "prior", "the gene was measured, but not this residue") for name in unmeasured]
    warnings = [
        f"A spreadsheet has turned gene symbols of the {table} into dates: {first_few(names)}. "
        "Restore them (2-Sep was SEPT2, 1-Mar was MARCH1 or MARC1)."
        for table, names in dates.items()
        if names
    ]
    if not edges["source"].str.casefold().isin(nodes["gene"][nodes["is_core"]].str.casefold()).any():
        warnings.append(
            "No gene of the core is a source in the prior, so the prior could not start the expansion."
        )
    if len(named) and len(unmeasured) == len(named):
        warnings.append(
            "No residue of the prior is a measured site. Check the numbering and the site ids (such as "
            "Akt1_S473), or pass --no-residues."
        )
    return pd.DataFrame(rows, columns=["name", "table", "reason"], dtype=str), warnings
