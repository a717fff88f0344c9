"""Read lipid concentrations in serum and in lipoprotein fractions, and the tables that go with them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults, InputError, did_you_mean, first_few, require
from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.layout.joining import spelled_alike
from sbmlkit.tables.samples import SERUM
from sbmlkit.tables.schema import Schema
from sbmlkit.tables.series import Tidy, read_tidy
from sbmlkit.tables.table import TableSource, read_table
from sbmlkit.tables.units import conversion_factor, is_unit

_ALIASES = {
    "lipid": ("lipid name", "lipid species", "lipids", "metabolite name"),
    "value": ("concentration",),
}
_STANDARD = re.compile(
    r"(?i)(?<![a-z])d[5-9](?![\w:])|(?<![a-z])(?-i:IS|ISTD)(?![a-z])"
)  # deuterated, or so named
_TRAIT = re.compile(r"(?i)(?:age|bmi|(?:body )?weight|height|sex|batch|(?:injection|run) order)\b")
_NAME_FRACTIONS = "Remove the column, or name the real fractions with --fraction."
_NEGATIVE = "Give concentrations, not logarithms; 0 means not detected."


@dataclass(frozen=True, eq=False)
class LipidTable:
    """Both frames have a row for each (lipid, subject), and the columns serum and then the fractions."""

    name: str
    values: pd.DataFrame  # NaN where a cell is empty or below a limit
    limits: pd.DataFrame  # the limit that a cell lies below; inf if it gives none, NaN for all other cells
    groups: dict[str, str]  # of each subject
    reading: list[str]  # how the table was read


def in_natural_order(names: Iterable[str]) -> list[str]:
    """The distinct names, with S2 before S10. Results then do not depend on the order of rows."""
    return sorted(
        set(names), key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(12), name), name)
    )


def read_lipidomics(
    source: TableSource, fractions: Sequence[str] | None = None, sample_sheet: TableSource | None = None
) -> LipidTable:
    """Read a table that gives each value a lipid, a subject and a fraction, of which serum is one."""
    schema = Schema(
        "lipid", (), _ALIASES, "the lipid table", "", sample_sheet, censoring=True, fractions=fractions or ()
    )
    tidy, faults = read_tidy(source, schema), Faults()
    name, rows = tidy.source, _plain_rows(tidy)
    found = list(rows["fraction"].unique())
    spellings = {fraction.casefold(): fraction for fraction in fractions or ()}
    rows["fraction"] = rows["fraction"].map({own: spellings.get(own.casefold(), own) for own in found})
    wanted = list(dict.fromkeys(["serum", *(fractions or found)]))
    faults += [
        f"{name} has no column {fraction!r}, nor rows of that fraction.{did_you_mean(fraction, found)}"
        for fraction in wanted
        if fraction.casefold() not in map(str.casefold, found)
    ]
    if len(wanted) == 1:
        faults.append(f"{name} has no fractions. Add a column for each, such as VLDL, LDL and HDL.")
    tidy.account.skip("fractions", (own for own in rows["fraction"].unique() if own not in wanted))
    rows = rows[rows["fraction"].isin(wanted)]
    _check_rows(rows, name, faults)
    groups = dict(rows[["subject", "condition"]].drop_duplicates().to_numpy())
    if len(groups) < 2 and not faults:
        faults.append(f"{name} has only one subject, {next(iter(groups), '')!r}. The model needs two.")
    faults.raise_any()
    wide = rows.set_index(["lipid", "subject", "fraction"])[["value", "limit"]].unstack("fraction")
    wide = wide.reindex(pd.MultiIndex.from_frame(rows[["lipid", "subject"]].drop_duplicates()))
    values, limits = (wide[part][wanted].rename_axis(columns=None) for part in ("value", "limit"))
    if not fractions:
        _refuse_annotations(name, values.drop(columns="serum").mask(limits.notna(), 0), faults)
    faults.raise_any()
    return LipidTable(name, values, limits, groups, tidy.reading())


def _plain_rows(tidy: Tidy) -> pd.DataFrame:
    """A row for each value of a lipid, in one unit. `limit` is as in `LipidTable`."""
    points = tidy.linear()
    rows = points[["value", "line"]].assign(
        limit=points["limit"].where(points["limit"] > 0, np.inf).where(points["side"] < 0),
        above=points["side"] > 0,
        **{part: _respelled(points[part]) for part in ("lipid", "subject", "condition")},
    )
    rows["fraction"], factors = _fractions_in_one_unit(points, tidy.source)
    rows[["value", "limit"]] = rows[["value", "limit"]].mul(factors, axis=0)
    others = _not_lipids(list(rows["lipid"].unique()))
    tidy.account.skip("totals, internal standards and traits", others)
    return rows[~rows["lipid"].isin(others)].copy()


def _not_lipids(names: list[str]) -> list[str]:
    """Beside PC 34:1, "Total PC" would count it twice. Alone, it is a measurement."""
    classes = {re.split(r"[ (]", name)[0].casefold() for name in names if ":" in name}
    totals = {f"{word} {name}" for name in classes for word in ("total", "sum")} | {
        f"{name} total" for name in classes
    }
    return [
        name for name in names if name.casefold() in totals or _STANDARD.search(name) or _TRAIT.match(name)
    ]


def _respelled(names: pd.Series) -> np.ndarray:
    """Pasted lipid names often hold doubled or non-breaking spaces."""
    return np.array([" ".join(name.split()) for name in names.cat.categories], dtype=object)[names.cat.codes]


def _fractions_in_one_unit(points: pd.DataFrame, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Each value's fraction without its unit, and the factor to the first unit that its lipid has."""
    headers = points["fraction"].cat
    parts = [split_unit(text) if is_unit(split_unit(text)[1]) else (text, "") for text in headers.categories]
    names, units = (np.array(part, dtype=object)[headers.codes] for part in zip(*parts, strict=True))
    own = pd.Series(np.where(units != "", units, points["unit"].astype(object)), dtype=object)
    first = own.mask(own == "").groupby(points["lipid"].cat.codes.to_numpy()).transform("first")
    factors = np.ones(len(points))
    for (unit, target), rows in own[own != ""].groupby([own, first]):
        if (factor := conversion_factor(unit, target)) is None:
            raise InputError(f"{name}: values in {unit} and in {target} are not in one unit. Convert them.")
        factors[rows.index] = float(factor)
    return np.where(pd.Series(names).isin(list(filter(SERUM.fullmatch, set(names)))), "serum", names), factors


def _check_rows(rows: pd.DataFrame, name: str, faults: Faults) -> None:
    cells = rows.groupby(["lipid", "subject", "fraction"], sort=False)["line"]
    rows = rows.assign(
        first=cells.transform("first"), group=rows.groupby("subject")["condition"].transform("first")
    )
    messages = {
        "{fraction} is negative ({value:g}). " + _NEGATIVE: rows["value"] < 0,
        "{fraction} is above a limit, which cannot be used. Give a number, or leave it empty.": rows["above"],
        "lipid {lipid!r}, subject {subject!r} is a duplicate of line {first}. Keep one, or average "
        "them.": cells.cumcount() > 0,
        "subject {subject!r} is in group {condition!r}, but earlier in {group!r}.": rows["condition"]
        != rows["group"],
    }
    for message, wrong in messages.items():
        faults += [
            f"{name}, line {row['line']}: {message.format(**row)}" for row in rows[wrong].to_dict("records")
        ]


def _refuse_annotations(source: str, values: pd.DataFrame, faults: Faults) -> None:
    """A total, an age or an m/z beside the fractions would otherwise be fitted as one of them."""
    if values.shape[1] > 2:
        halves = (2 * values.div(values.sum(axis=1), axis=0) - 1).abs() < 0.01
        faults.extend(
            f"{source}: the column {name!r} is the sum of the other fractions. {_NAME_FRACTIONS}"
            for name in values.columns[halves.mean() > 0.9]
        )
    positive = values.loc[:, (values > 0).mean() > 0.5]
    for level in ("lipid", "subject"):
        by_level = positive.groupby(level=level)
        if 1 < by_level.ngroups <= len(values) / 2:
            faults.extend(
                f"{source}: the column {name!r} has one value for each {level}, so it is not a "
                f"fraction. {_NAME_FRACTIONS}"
                for name in positive.columns[by_level.nunique().max() == 1]
            )


def read_clusters(source: TableSource | Mapping[str, object], lipids: Sequence[str]) -> pd.Series:
    """Each lipid's cluster, from a `lipid, cluster` table or a mapping; with `attrs["reading"]`."""
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(list(source.items()), columns=["lipid", "cluster"])
    aliases = {"lipid": _ALIASES["lipid"], "cluster": ("class", "lipid class")}
    table = read_table(source, ["lipid", "cluster"], aliases=aliases, name="the cluster table")
    table.require("lipid", "cluster")
    names, labels = (
        _respelled(pd.Series(table.text(part), dtype="category")) for part in ("lipid", "cluster")
    )
    labels = spelled_alike(pd.Categorical(labels, pd.Index(pd.unique(labels), dtype=object)), table.account)
    known: dict[str, str] = {}
    for line, lipid, label in zip(table.lines, names, labels, strict=True):
        if known.setdefault(lipid, label) != label and lipid:
            table.fault(line, f"{lipid!r} is already in the cluster {known[lipid]!r}. Keep one row.")
    if absent := [lipid for lipid in lipids if lipid not in known]:
        hint = did_you_mean(absent[0], set(known) - set(lipids))
        table.faults.append(f"{table.name} gives no cluster for {first_few(absent)}.{hint}")
    table.faults.raise_any()
    table.account.skip("lipids", in_natural_order(known.keys() - set(lipids)))
    clusters = pd.Series([known[lipid] for lipid in lipids], dtype=object)
    clusters.attrs["reading"] = table.reading()
    return clusters


def read_serum(source: TableSource, lipids: Sequence[str]) -> pd.DataFrame:
    """Read new subjects' serum in any layout. Unnamed fractions are serum, and a value below a limit is 0.

    Returns a row for each subject and a column for each lipid in the table. Some must be among `lipids`.
    """
    schema = Schema(
        "lipid", (), _ALIASES, "the serum table", censoring=True, fractions=["serum"], only_fraction="serum"
    )
    tidy, faults = read_tidy(source, schema), Faults()
    rows = _plain_rows(tidy)
    tidy.account.skip("fractions", (own for own in rows["fraction"].unique() if own != "serum"))
    rows = rows[rows["fraction"] == "serum"]
    _check_rows(rows, tidy.source, faults)
    faults.raise_any()
    values = rows["value"].mask(rows["limit"].notna(), 0.0)
    serum = values.set_axis(pd.MultiIndex.from_frame(rows[["subject", "lipid"]])).unstack("lipid")
    require(
        bool((serum.reindex(columns=lipids) > 0).any(axis=None)),
        f"{tidy.source} has no positive value in serum for any fitted lipid, such as "
        f"{first_few(lipids[:3])}. It names {first_few(serum.columns[:3]) or 'none'}.",
    )
    serum.attrs["reading"] = tidy.reading()
    return serum.loc[in_natural_order(serum.index)]
