"""Users' tables of phosphosites: time courses after a stimulus, and ratios under perturbations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults, require
from sbmlkit.tables.series import read_series
from sbmlkit.tables.table import TableSource

MAX_SITES, MAX_TIMES, MAX_VALUES = 200_000, 200, 100_000_000
ALIASES = {
    "site": ["phosphosite", "site id", "psite"],
    "gene": ["gene symbol", "gene name", "gene names", "symbol"],
}
_RESIDUE = r"(?<![A-Za-z0-9])p?([STYH])_?(\d+)\)?$"
_TRUE, _FALSE = {"1", "1.0", "1,0", "true", "yes", "+"}, {"0", "0.0", "0,0", "false", "no", ""}


@dataclass(frozen=True, eq=False)
class Phosphosites:
    """Values on linear scale as the table has them, with a row for each site and a column for each sample.

    `sites` has `site, gene, residue, responder`, sorted by site. `samples` has `condition, time`, sorted,
    with the replicates of a point side by side; `condition` is "" where the table names none. `values` is NaN
    where nothing was measured. A table of means has one sample for each point, with `sem` and `n` (NaN where
    not given); for a table of replicates those two are None. `notes` say how the table was read.
    """

    sites: pd.DataFrame
    samples: pd.DataFrame
    values: np.ndarray
    sem: np.ndarray | None
    n: np.ndarray | None
    time_unit: str
    source: str
    notes: list[str]


def read_sites(
    source: TableSource, *, log2: bool = False, sample_sheet: TableSource | None = None
) -> Phosphosites:
    """Read time courses, in one condition or several."""
    require(sample_sheet is None, "Sample sheets cannot be read yet. Give a column for each time.")
    labels = ("gene", "responder", "residue", "position", "condition", "replicate")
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
    point = ["site", "condition", "time"]
    sites, linear = _describe(rows), _linear(rows, point, log2, faults)
    count = linear.dropna(subset="value")["time"].nunique()
    require(len(sites) <= MAX_SITES, f"{name} has {len(sites):,} sites; the limit is {MAX_SITES:,}.")
    require(count <= MAX_TIMES, f"{name} has {count:,} different times; the limit is {MAX_TIMES}.")
    linear = linear.loc[rows["replicate"].sort_values(kind="stable").index]
    linear = linear.assign(replicate=linear.groupby(point).cumcount()).dropna(subset="value")
    by_sample = linear.groupby(["condition", "time", "replicate"])
    shape = len(sites), by_sample.ngroups
    require(
        shape[0] * shape[1] <= MAX_VALUES,
        f"{name} has {shape[0]:,} sites in {shape[1]:,} samples; the limit is {MAX_VALUES:,} values.",
    )
    cells = pd.Index(sites["site"]).get_indexer(linear["site"]), by_sample.ngroup().to_numpy()
    matrices = {column: np.full(shape, np.nan) for column in ("value", "sem", "n") if column in linear}
    for column, matrix in matrices.items():
        matrix[cells] = linear[column]
    ignored = rows.attrs["ignored"]
    return Phosphosites(
        sites,
        by_sample.size().reset_index()[["condition", "time"]],
        matrices["value"],
        matrices.get("sem"),
        matrices.get("n"),
        rows.attrs["time_unit"],
        name,
        [f"These columns of the sites were not used: {', '.join(ignored)}."] if ignored else [],
    )


def read_perturbations(source: TableSource, *, log2: bool = False) -> pd.DataFrame:
    """Return `site, condition, time, mean, sem, n` of the ratio to control, and `log_mean, log_sem` of its
    natural logarithm. One replicate has no `sem`, and `n` is NaN where a table of means lacks it."""
    aliases = {
        **ALIASES,
        "condition": ["inhibitor", "perturbation", "treatment"],
        "value": ["ratio", "values"],
    }
    rows = read_series(source, "site", labels=("condition",), aliases=aliases, name="the perturbations table")
    require((rows["condition"] != "").any(), f"{rows.attrs['source']} has no column 'condition'.")
    faults = Faults()
    note_rows(faults, rows, rows["condition"] == "", "condition", "is empty. Name the perturbation")
    point = ["site", "condition", "time"]
    linear = _linear(rows, point, log2, faults).dropna(subset="value").reset_index(drop=True)
    linear["log_mean"] = np.log(linear["value"])
    if "sem" in linear:
        ratios = linear.assign(log_sem=linear["sem"] / linear["value"]).rename(columns={"value": "mean"})
    else:
        ratios = linear.groupby(point, as_index=False).agg(
            mean=("value", "mean"),
            sem=("value", "sem"),
            n=("value", "size"),
            log_mean=("log_mean", "mean"),
            log_sem=("log_mean", "sem"),
        )
    ratios.attrs = {"time_unit": rows.attrs["time_unit"]}
    return ratios


def genes_of(sites: pd.Series, genes: pd.Series) -> pd.Series:
    """Return the first symbol in `genes`, or where that is empty the site's id up to its first underscore."""
    return genes.where(genes != "", sites.str.split("_").str[0]).str.split(";").str[0].str.strip('" ')


def note_rows(faults: Faults, rows: pd.DataFrame, bad: pd.Series, column: str, message: str) -> None:
    """Add a fault for each `bad` row of what `read_series` gave."""
    for line, value in rows.loc[bad, ["line", column]].itertuples(index=False):
        faults.append(f"{rows.attrs['source']}, line {line}: {column} {value!r} {message}.")


def _linear(rows: pd.DataFrame, point: list[str], log2: bool, faults: Faults) -> pd.DataFrame:
    """The `point` and linear `value` of each row, with `sem` and `n` if the rows are means."""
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
    linear = rows[point].assign(value=np.exp2(rows[column]) if log2 else rows[column])
    if column == "value":
        return linear
    sem = rows["sem"].fillna(rows["sd"] / np.sqrt(rows["n"])).mask(rows["n"] == 1)
    return linear.assign(sem=sem * np.log(2) * linear["value"] if log2 else sem, n=rows["n"])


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
