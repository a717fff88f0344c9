"""Users' tables of phosphosites: time courses after a stimulus, and ratios under perturbations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults, require
from sbmlkit.tables.series import read_series
from sbmlkit.tables.table import TableSource

MIN_TIMES = 3
MAX_SITES, MAX_TIMES = 200_000, 200
ALIASES = {
    "site": ["phosphosite", "site id", "psite"],
    "gene": ["gene symbol", "gene name", "gene names", "symbol"],
}
_RESIDUE = r"(?<![A-Za-z0-9])p?([STYH])_?(\d+)\)?$"
_TRUE, _FALSE = {"1", "1.0", "1,0", "true", "yes", "+"}, {"0", "0.0", "0,0", "false", "no", ""}
# A table whose typical value lies beyond this holds intensities, not fold changes.
_LARGEST_TYPICAL_FOLD = 50.0


@dataclass(frozen=True, eq=False)
class Phosphosites:
    """Fold changes over time 0, with a row for each site and a column for each of `times`.

    `sites` has `site, gene, residue, responder`. `mean` is NaN where nothing was measured, and `sem` also
    where there is one replicate. `excluded` has `site, gene, reason` for the sites that cannot be fitted.
    """

    sites: pd.DataFrame
    times: np.ndarray
    mean: np.ndarray
    sem: np.ndarray
    excluded: pd.DataFrame
    time_unit: str
    ignored_columns: list[str]


def read_sites(source: TableSource, *, log2: bool = False) -> Phosphosites:
    """Read time courses. Where a site has values at time 0, the others are divided by their mean."""
    labels = ("gene", "responder", "residue", "position")
    rows = read_series(source, "site", labels=labels, aliases=ALIASES, name="the sites table")
    name, faults = rows.attrs["source"], Faults()
    note_rows(faults, rows, rows["time"] < 0, "time", "is negative. Count time from the stimulus")
    for column in ("site", "gene"):
        note_rows(faults, rows, rows[column].str.contains(r"[\x00-\x1f]"), column, "has a control character")
    is_flag = rows["responder"].str.casefold().isin(_TRUE | _FALSE)
    note_rows(faults, rows, ~is_flag, "responder", "is neither 1 nor 0")
    named = rows[rows["gene"] != ""]
    disagrees = (
        named["gene"].str.casefold() != named.groupby("site")["gene"].transform("first").str.casefold()
    )
    note_rows(
        faults,
        rows,
        disagrees.reindex(rows.index, fill_value=False),
        "gene",
        "is not this site's earlier gene",
    )
    points = _summarise(rows, ["site", "time"], log2, faults)
    sites = _describe(rows)
    count = points["time"].nunique()
    require(len(sites) <= MAX_SITES, f"{name} has {len(sites):,} sites; the limit is {MAX_SITES:,}.")
    require(count <= MAX_TIMES, f"{name} has {count:,} different times; the limit is {MAX_TIMES}.")
    mean, sem = (
        points.pivot(index="site", columns="time", values=column).reindex(sites["site"])
        for column in ("mean", "sem")
    )
    reason = np.full(len(sites), "", dtype=object)
    if 0 in mean.columns:
        basal, basal_sem = mean.pop(0), sem.pop(0).fillna(0.0)
        if np.allclose(basal.dropna(), 1):
            basal = basal.fillna(1.0)
        reason[basal.isna()] = "no value at time 0 to divide by"
        mean = mean.div(basal, axis=0)
        sem = np.hypot(sem.div(basal, axis=0), mean.mul(basal_sem.fillna(0.0) / basal, axis=0))
    reason[(reason == "") & (mean.count(axis=1) < MIN_TIMES)] = f"measured at fewer than {MIN_TIMES} times"
    usable = reason == ""
    require(usable.any(), f"{name} has no site with values at {MIN_TIMES} or more times after 0.")
    typical = np.nanmedian(mean)
    require(
        1 / _LARGEST_TYPICAL_FOLD < typical < _LARGEST_TYPICAL_FOLD,
        f"{name}: the median value, {typical:.3g}, is no fold change. Add the values at time 0, or divide by "
        "them.",
    )
    return Phosphosites(
        sites[usable].reset_index(drop=True),
        mean.columns.to_numpy(float),
        mean.to_numpy()[usable],
        sem.to_numpy()[usable],
        sites[["site", "gene"]].assign(reason=reason)[~usable],
        rows.attrs["time_unit"],
        rows.attrs["ignored"],
    )


def read_perturbations(source: TableSource, *, log2: bool = False) -> pd.DataFrame:
    """Return `site, condition, time, mean, sem` of the ratio to control. One replicate has no `sem`."""
    aliases = {
        **ALIASES,
        "condition": ["inhibitor", "perturbation", "treatment"],
        "value": ["ratio", "values"],
    }
    rows = read_series(source, "site", labels=("condition",), aliases=aliases, name="the perturbations table")
    require((rows["condition"] != "").any(), f"{rows.attrs['source']} has no column 'condition'.")
    faults = Faults()
    note_rows(faults, rows, rows["condition"] == "", "condition", "is empty. Name the perturbation")
    ratios = _summarise(rows, ["site", "condition", "time"], log2, faults)
    ratios.attrs = {"time_unit": rows.attrs["time_unit"]}
    return ratios


def genes_of(sites: pd.Series, genes: pd.Series) -> pd.Series:
    """Return the first symbol in `genes`, or where that is empty the site's id up to its first underscore."""
    return genes.where(genes != "", sites.str.split("_").str[0]).str.split(";").str[0].str.strip('" ')


def note_rows(faults: Faults, rows: pd.DataFrame, bad: pd.Series, column: str, message: str) -> None:
    """Add a fault for each `bad` row of what `read_series` gave."""
    for line, value in rows.loc[bad, ["line", column]].itertuples(index=False):
        faults.append(f"{rows.attrs['source']}, line {line}: {column} {value!r} {message}.")


def _summarise(rows: pd.DataFrame, point: list[str], log2: bool, faults: Faults) -> pd.DataFrame:
    """The mean and standard error of the linear values at each point."""
    column = "value" if "value" in rows else "mean"
    if log2:
        note_rows(
            faults, rows, rows[column].abs() > 100, column, "is too large for a log2 value. Leave out --log2"
        )
    else:
        advice = "is not positive. Pass --log2 for log2 values, or leave a missing one empty"
        note_rows(faults, rows, rows[column] <= 0, column, advice)
    if column == "mean":
        for error in ("sd", "sem"):
            note_rows(faults, rows, rows[error] < 0, error, "is negative")
        lacks_n = rows["sem"].isna() & (rows["sd"] > 0) & ~(rows["n"] >= 1)
        note_rows(faults, rows, lacks_n, "sd", "needs the number of replicates. Add a column n, or give sem")
        note_rows(faults, rows, rows.duplicated(point), "site", "has an earlier row for this point. Keep one")
    faults.raise_any()
    rows = rows[rows[column].notna()]
    linear = np.exp2(rows[column]) if log2 else rows[column]
    if column == "value":
        return linear.groupby([rows[key] for key in point]).agg(["mean", "sem"]).reset_index()
    sem = rows["sem"].fillna(rows["sd"] / np.sqrt(rows["n"])).mask(rows["n"] == 1)
    return (
        rows[point].assign(mean=linear, sem=sem * np.log(2) * linear if log2 else sem).reset_index(drop=True)
    )


def _describe(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each site, sorted so that the order of the table does not matter."""
    labels = rows[["site", "gene", "responder", "residue", "position"]].drop_duplicates()
    sites = labels.mask(labels == "").groupby("site", as_index=False).first().fillna("").astype(str)
    stated = (sites["residue"] + sites["position"].str.removesuffix(".0")).str.extract(f"(?i){_RESIDUE}")
    residue = stated.fillna(sites["site"].str.extract(_RESIDUE)).fillna("")
    return pd.DataFrame(
        {
            "site": sites["site"],
            "gene": genes_of(sites["site"], sites["gene"]),
            "residue": residue[0].str.upper() + residue[1],
            "responder": sites["responder"].str.casefold().isin(_TRUE),
        }
    )
