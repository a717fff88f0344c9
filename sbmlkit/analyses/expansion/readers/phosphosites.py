"""Users' tables of phosphosites: time courses after a stimulus, and ratios under perturbations."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults, require
from sbmlkit.tables.instruments import ALIASES, phosphosite_block
from sbmlkit.tables.limits import without_undetected
from sbmlkit.tables.scale import like_log_intensities, refuse_unstated_logs
from sbmlkit.tables.schema import Schema
from sbmlkit.tables.series import Tidy, read_tidy
from sbmlkit.tables.spread import standard_error
from sbmlkit.tables.table import TableSource

MAX_SITES, MAX_TIMES, MAX_VALUES = 200_000, 200, 100_000_000
_LABELS = ("gene", "responder", "residue", "position")
_LEAST_INTENSITY = 1000.0  # no table of fold changes has so large a median
_RESIDUE = re.compile(r"(?<![A-Za-z0-9])p?([STYH])_?(\d+)\)?$")
_TRUE, _FALSE = {"1", "1.0", "1,0", "true", "yes", "+"}, {"0", "0.0", "0,0", "false", "no", ""}


@dataclass(frozen=True, eq=False)
class Phosphosites:
    """Values on linear scale as the table has them, with a row for each site and a column for each sample.

    `sites` has `site, gene, residue, responder`, sorted by site. `samples` has `condition, time`, sorted,
    with the replicates of a point side by side; `condition` is "" where the table names none. `values` is NaN
    where nothing was measured. A table of means has one sample for each point, with `sem` and `n` (NaN where
    not given); for a table of replicates those two are None. `reading` says how the table was read.
    """

    sites: pd.DataFrame
    samples: pd.DataFrame
    values: np.ndarray
    sem: np.ndarray | None
    n: np.ndarray | None
    time_unit: str
    source: str
    reading: list[str]


def read_sites(
    source: TableSource,
    *,
    log2: bool | None = None,
    sample_sheet: TableSource | None = None,
    time_unit: str = "",
) -> Phosphosites:
    """Read time courses, in one condition or several. Samples from before time 0 count as time 0."""
    schema = Schema(
        "site",
        _LABELS,
        ALIASES,
        "the sites table",
        sample_sheet=sample_sheet,
        time_unit=time_unit,
        censoring=True,
    )
    tidy, faults = read_tidy(source, schema, phosphosite_block), Faults()
    name, points = tidy.source, tidy.points
    require(len(points) > 0, f"{name} has no sites.")
    if tidy.times[0] < 0:
        tidy.account.note("Samples from before time 0 count as time 0.")
    firsts = np.flatnonzero(_changes(points["line"]) | _changes(points["site"]))
    sites = _describe(points[["site", *_LABELS, "line"]].take(firsts), name, faults)
    require(len(sites) <= MAX_SITES, f"{name} has {len(sites):,} sites; the limit is {MAX_SITES:,}.")
    linear = _linear(tidy, log2, faults)
    rank = pd.Index(sites["site"]).get_indexer(points["site"].cat.categories)
    samples, site, sample = _samples(linear, rank, len(sites), name)
    matrices = {}
    for column in ("value", "sem", "n") if tidy.has_errors else ("value",):
        matrices[column] = np.full((len(sites), len(samples)), np.nan)
        matrices[column][site, sample] = linear[column].to_numpy().reshape(np.broadcast(site, sample).shape)
    measured = pd.Series(~np.isnan(matrices["value"]).all(axis=0), samples.index)
    measured = measured.groupby([samples["condition"], samples["time"]]).transform("any").to_numpy()
    if not measured.all():
        samples, matrices = (
            samples[measured],
            {part: matrix[:, measured] for part, matrix in matrices.items()},
        )
    count = samples["time"].nunique()
    require(count <= MAX_TIMES, f"{name} has {count:,} different times; the limit is {MAX_TIMES}.")
    return Phosphosites(
        sites,
        samples.reset_index(drop=True),
        matrices["value"],
        matrices.get("sem"),
        matrices.get("n"),
        tidy.time_unit,
        name,
        tidy.reading(),
    )


def _samples(
    points: pd.DataFrame, rank: np.ndarray, sites: int, name: str
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The condition and time of each sample, and the site and sample of each point, which broadcast."""
    parts = ["condition", "time", "subject", "replicate", "column"]
    width = int(points["column"].max()) + 1
    is_matrix = len(points) == sites * width and all(
        ((codes := _codes(points[part]).reshape(sites, width)) == codes[0]).all() for part in parts
    )
    if is_matrix and (_codes(points["site"]).reshape(sites, width) == np.arange(sites)[:, None]).all():
        keys, site, sample = points[parts][:width], rank[:, None], np.arange(width)
    else:
        site = rank[_codes(points["site"])]
        if sites > 1 and points.groupby("column")["site"].nunique().max() == 1:  # a column is then no sample
            points = points.assign(
                column=points.groupby("site", observed=True)["column"].rank(method="dense")
            )
        repeat = points.groupby(["site", *parts], observed=True, sort=False).cumcount()  # more replicates
        keys = points[parts].assign(repeat=repeat)
        sample = keys.groupby(list(keys), observed=True, sort=False).ngroup().to_numpy()
        keys = keys[~pd.Series(sample).duplicated().to_numpy()]
    keys = keys.astype(dict.fromkeys(("condition", "subject", "replicate"), str)).reset_index(drop=True)
    keys = _with_absent_replicates(keys)
    require(
        sites * len(keys) <= MAX_VALUES,
        f"{name} has {sites:,} sites in {len(keys):,} samples; the limit is {MAX_VALUES:,} values.",
    )
    keys = keys.sort_values(list(keys))
    return keys[["condition", "time"]], site, np.argsort(keys.index.to_numpy())[sample]


def _with_absent_replicates(samples: pd.DataFrame) -> pd.DataFrame:
    """Where replicates have labels, each time gets them all, so that a label has one place at every time."""
    parts, label = [samples], ["subject", "replicate"]
    for _, own in samples.groupby("condition"):
        grid = own[["condition", "time"]].drop_duplicates().merge(own[label].drop_duplicates(), "cross")
        if len(grid) < 2 * len(own):  # or else each time has animals of its own
            absent = grid.merge(own[list(grid)].drop_duplicates(), "left", indicator=True)
            parts.append(grid[(absent["_merge"] == "left_only").to_numpy()])
    return pd.concat([part for part in parts if len(part)], ignore_index=True)


def _changes(column: pd.Series) -> np.ndarray:
    codes = _codes(column)
    return np.append(True, codes[1:] != codes[:-1])


def _codes(column: pd.Series) -> np.ndarray:
    return (column.cat.codes if column.dtype == "category" else column).to_numpy()


def read_perturbations(source: TableSource, *, log2: bool | None = None, time_unit: str = "") -> pd.DataFrame:
    """Return `site, condition, time, mean, sem, n` of the ratio to control, and `log_mean, log_sem` of its
    natural logarithm. One replicate has no `sem`, and `n` is NaN where a table of means lacks it."""
    aliases = {**ALIASES, "condition": ["inhibitor", "perturbation", "treatment"], "value": ["ratio"]}
    tidy = read_tidy(
        source,
        Schema("site", (), aliases, "the perturbations table", time_unit=time_unit, censoring=True),
        phosphosite_block,
    )
    rows, faults = tidy.points, Faults()
    require((rows["condition"] != "").any(), f"{tidy.source} has no column 'condition'.")
    note_rows(
        faults, rows, rows["condition"] == "", "condition", "is empty. Name the perturbation", tidy.source
    )
    point = ["site", "condition", "time"]
    linear = _linear(tidy, log2, faults, ratios=True)[[*point, "value", *("sem", "n") * tidy.has_errors]]
    linear = linear.astype({"site": str, "condition": str}).dropna(subset="value").reset_index(drop=True)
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
    ratios.attrs = {"time_unit": tidy.time_unit, "reading": tidy.reading()}
    return ratios


def genes_of(sites: pd.Series, genes: pd.Series) -> pd.Series:
    """Return the first symbol in `genes`, or where that is empty the site's id up to its first underscore."""
    pairs = zip(sites.tolist(), genes.tolist(), strict=True)
    symbols = [(gene or site.partition("_")[0]).partition(";")[0].strip('" ') for site, gene in pairs]
    return pd.Series(symbols, sites.index, dtype=str)


def note_rows(
    faults: Faults, rows: pd.DataFrame, bad: pd.Series, column: str, message: str, source: str = ""
) -> None:
    """Add a fault for each `bad` row. The source of what `read_series` gave is known."""
    for line, value in rows.loc[bad, ["line", column]].itertuples(index=False) if bad.any() else ():
        faults.append(f"{source or rows.attrs['source']}, line {line}: {column} {value!r} {message}.")


def _linear(tidy: Tidy, log2: bool | None, faults: Faults, *, ratios: bool = False) -> pd.DataFrame:
    """The points on linear scale, with `sem` filled in if they are means."""
    name = tidy.source
    rows = without_undetected(tidy.linear(log2), "site", name, tidy.account)
    if log2 is None and not tidy.states_logs and not ratios:
        refuse_unstated_logs(rows, "site", name, like_log_intensities)
    if not ratios and tidy.times[0] < 0:
        rows = rows.assign(time=rows["time"].clip(lower=0))
    values = rows["value"]
    if (zero := values == 0).any() and values[~zero][
        :: 1 + len(values) // 10_000
    ].median() > _LEAST_INTENSITY:
        tidy.account.note(f"Intensities of 0 were read as not measured ({zero.sum():,}).")
        rows = rows.assign(value=values.mask(zero))
    advice = "is not positive. Pass --log2 for log2 values, or leave a missing one empty"
    note_rows(faults, rows, rows["value"] <= 0, "value", advice, name)
    if tidy.has_errors:
        rows = rows.assign(sem=standard_error(rows).mask(rows["n"] == 1))
        lacks_n = rows["sem"].isna() & (rows["sd"] > 0) & rows["n"].isna()
        note_rows(
            faults, rows, lacks_n, "sd", "needs the number of replicates. Add a column n, or give sem", name
        )
        repeated = rows.duplicated(["site", "condition", "time"])
        note_rows(faults, rows, repeated, "site", "has an earlier row for this point. Keep one", name)
    faults.raise_any()
    return rows


def _describe(rows: pd.DataFrame, name: str, faults: Faults) -> pd.DataFrame:
    """A row for each site, sorted so that the order of the table does not matter."""
    repeats = rows["site"].duplicated().any()
    rows = rows.drop_duplicates(["site", *_LABELS]) if repeats else rows
    rows = rows.astype(dict.fromkeys(("site", *_LABELS), str))
    for column in ("site", "gene"):
        note_rows(
            faults, rows, rows[column].str.contains(r"[\x00-\x1f]"), column, "has a control character", name
        )
    is_flag = rows["responder"].str.casefold().isin(_TRUE | _FALSE)
    note_rows(faults, rows, ~is_flag, "responder", "is neither 1 nor 0", name)
    if repeats:
        gene = rows["gene"].str.casefold().where(rows["gene"] != "")
        disagrees = gene.notna() & (gene != gene.groupby(rows["site"]).transform("first"))
        note_rows(faults, rows, disagrees, "gene", "is not this site's earlier gene", name)
    sites = rows.drop(columns="line").sort_values("site", ignore_index=True, kind="stable")
    if repeats:
        sites = sites.mask(sites == "").groupby("site", as_index=False).first().fillna("").astype(str)
    stated = sites["residue"].str.upper() + sites["position"].str.removesuffix(".0")
    found = (
        _RESIDUE.search(own.removeprefix("P")) or _RESIDUE.search(site)
        for own, site in zip(stated.tolist(), sites["site"].tolist(), strict=True)
    )
    return pd.DataFrame(
        {
            "site": sites["site"],
            "gene": genes_of(sites["site"], sites["gene"]),
            "residue": pd.Series([match[1] + match[2] if match else "" for match in found], dtype=str),
            "responder": sites["responder"].str.casefold().isin(_TRUE),
        }
    )
