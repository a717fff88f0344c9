"""What each row of a block is about: its name, time, condition, subject and statistic."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sbmlkit.errors import first_few, require
from sbmlkit.tables.account import Account
from sbmlkit.tables.cells import is_marked
from sbmlkit.tables.layout.blocks import Block
from sbmlkit.tables.layout.headers import count_from_one, numbered, split_header
from sbmlkit.tables.layout.roles import Roles
from sbmlkit.tables.sample_sheets import NeedsSheet, SampleSheet
from sbmlkit.tables.samples import Says, describe_names, read_time
from sbmlkit.tables.schema import CONDITIONS, Schema, is_aside
from sbmlkit.tables.table import Table
from sbmlkit.tables.times import are_ordinals, stated_unit, time_text

_MOST_FAULTS = 1000
_IDENTIFIER = re.compile(r"(?i)(?<![a-z])id|id$|ensembl|entrez|probe|accession|transcript|refseq")
_NO_GENE = re.compile(r"__\w+|N_(?:unmapped|multimapping|noFeature|ambiguous)")  # of HTSeq and STAR


@dataclass(frozen=True)
class Described:
    """The rows of a block that hold data. `says` has a column of text for each role, and the same index."""

    table: Table
    says: pd.DataFrame
    unmatched: list[str]


def describe_rows(
    block: Block, roles: Roles, titles: list[str], schema: Schema, sheet: SampleSheet | None, account: Account
) -> Described:
    table, key = block.table, schema.key
    cells: dict[str, np.ndarray] = {}
    for p, role in roles.items():
        if role == "ignore" or (role in CONDITIONS and not block.words(p) and role not in schema.labels):
            continue
        texts = table.text(p, optional=True)
        if role in (key, "time", "subject", "sample", *CONDITIONS) and _is_merged(texts, role):
            texts = pd.Series(texts).mask(texts == "").ffill().to_numpy(dtype=object)
            account.note(f"Empty cells under {titles[p] or role!r} were read as the one above.")
        if role in ("subject", "replicate"):
            texts = _mapped(texts, {text: text.removesuffix(".0") for text in pd.unique(texts)})
        cells[role] = cells[role] + ", " + texts if role in cells else texts
    rows = Described(table, pd.DataFrame(cells, index=table.cells.index, dtype=object), [])
    if "exclude" in rows.says:
        excluded = rows.says.pop("exclude").map(is_marked).to_numpy(bool)
        require(not excluded.all(), f"{table.name}: every row is marked as excluded.")
        account.skip("excluded lines", map(str, table.lines[excluded]))
        rows = _kept(rows, ~excluded)
    rows = _with_statistics(rows, schema, account)
    if "sample" in rows.says:
        rows = _with_samples(rows, schema, sheet, account)
    if key in rows.says:
        rows = _with_known_names(rows, schema, account)
    if key == "gene" and key in rows.says:
        ids = (
            p
            for p, title in enumerate(titles)
            if roles.get(p, "ignore") == "ignore" and _IDENTIFIER.search(title)
        )
        _tell_namesakes_apart(rows, next(ids, None), account)
    names = {role: titles[p] or role for p, role in roles.items()}
    if "time" in names:
        _read_times(rows, names["time"], schema)
    for position, role in roles.items():
        if role[0] == "=" or role == "limit":
            rows.says[role] = [repr(float(number)) for number in rows.table.numbers(position, optional=True)]
    for role in {key, *(() if schema.timed else ("subject", "fraction"))} & set(rows.says):
        for line in rows.table.lines[rows.says[role] == ""]:
            table.fault(line, f"{names.get(role, role)} is empty. Fill it in, or remove the row.")
    return rows


def _mapped(texts: np.ndarray, changes: dict[str, str]) -> np.ndarray:
    codes, distinct = pd.factorize(texts)
    return np.array([changes.get(text, text) for text in distinct], dtype=object)[codes]


def _kept(rows: Described, keep: np.ndarray) -> Described:
    if keep.all():
        return rows
    return replace(rows, table=replace(rows.table, cells=rows.table.cells[keep]), says=rows.says[keep].copy())


def _is_merged(texts: np.ndarray, role: str) -> bool:
    """Saved as text, cells that were merged downwards leave each label followed by empty cells."""
    filled = texts != ""
    if not filled[0] or filled[-1] or filled.sum() < 2 or (filled[1:] & filled[:-1]).any():
        return False
    return bool((texts[filled][1:] != texts[filled][:-1]).all()) or role == "time"


def _with_statistics(rows: Described, schema: Schema, account: Account) -> Described:
    """Find rows such as "mean" and "SD". Beside the replicates that they summarise, they are not used."""
    says, key = rows.says, schema.key
    kinds = np.full(len(says), "", dtype=object)
    for role in {"statistic", "replicate", "subject", "sample"} & set(says):
        found = {word: schema.statistic(word) for word in says[role].unique()}
        if role != "statistic" and not {"mean", "sd", "sem"} & set(found.values()):
            continue
        own = _mapped(says[role].to_numpy(), found)
        if role == "statistic" and (unknown := [word for word, kind in found.items() if word and not kind]):
            require(
                all(word.isdigit() or split_header(word, schema).replicate for word in unknown),
                f"{rows.table.name}: {first_few(unknown)} is no statistic. Use value, mean, SD, SEM or n.",
            )
        kinds = np.where(own != "", own, kinds)
        says[role] = says[role].mask(own != "", "")
    if key in says and schema.recognises is not None:  # rows "A", "A SD", or just "SD"
        names = says[key].to_numpy().copy()
        headers = {name: split_header(name, schema) for name in set(names) if not schema.knows(name)}
        for row, name in enumerate(names):
            if (header := headers.get(name)) and header.statistic and row + bool(header.text):
                names[row], kinds[row] = header.text or names[row - 1], header.statistic
        says[key] = names
    kinds[kinds == "value"] = ""
    if "statistic" in says:
        del says["statistic"]
    if not (kinds != "").any():
        return rows
    series = says[key] if key in says else pd.Series("", says.index)
    labelled = set(series[kinds == "mean"]) & set(series[kinds == ""])
    points = [role for role in says if role not in ("replicate", "subject", "sample")]
    repeats = says[kinds == ""].duplicated(points) if points else pd.Series(True, says.index[kinds == ""])
    summarised = {*labelled, *series[kinds == ""][repeats], *[""] * (key in says)}
    unused = (kinds == "other") | (kinds == "cv") | ((kinds != "") & series.isin(summarised).to_numpy())
    account.skip("rows of summaries, lines", map(str, rows.table.lines[unused]))
    if (kinds[~unused] != "").any():
        says["statistic"] = np.where(kinds == "", "mean", kinds)
    return _kept(rows, ~unused)


def _with_known_names(rows: Described, schema: Schema, account: Account) -> Described:
    names = rows.says[schema.key]
    distinct = list(names.unique())
    if schema.recognises is None:
        unknown = [name for name in distinct if name[:1] in "_N" and _NO_GENE.fullmatch(name)]
        unknown += [name for name in distinct[-2:] if name in ("Mean", "Average", "mean", "average")]
    else:
        stems: dict[str, str] = {}
        for stem, group in numbered(distinct, schema).items():
            require(
                count_from_one(group.values()),
                f"{rows.table.name}: the rows {first_few(map(repr, group))} are not numbered 1 to "
                f"{len(group)}, so they may be replicates or doses. Name them all {stem!r}, and add a "
                f"column that tells them apart.",
            )
            stems |= dict.fromkeys(group, stem)
        headers = {name: split_header(name, schema) for name in distinct if name and not schema.knows(name)}
        stems |= {name: h.text for name, h in headers.items() if schema.knows(h.text)}
        if any(header.scale for header in headers.values()):
            rows.says["scale"] = [headers[name].scale if name in headers else "" for name in names]
        unknown = [name for name in headers if name not in stems]
        rows.says[schema.key] = _mapped(names.to_numpy(), stems)
        rows.unmatched.extend(name for name in unknown if not is_aside(name))
    account.skip("rows", unknown)
    return _kept(rows, ~names.isin(unknown).to_numpy())


def _tell_namesakes_apart(rows: Described, ids: int | None, account: Account) -> None:
    """In a matrix, two probes or Ensembl genes of one symbol are no replicates."""
    names = rows.says["gene"]
    if ids is None or {"time", "replicate", "subject", "statistic"} & set(rows.says):
        return
    repeated = rows.says.duplicated(keep=False) & (names != "")
    if repeated.any() and (own := pd.Series(rows.table.text(ids, optional=True), names.index)).is_unique:
        rows.says["gene"] = names.mask(repeated, names + " (" + own + ")")
        account.note(
            f"Rows of one name but different ids were kept apart, as {rows.says['gene'][repeated].iloc[0]}."
        )


def _read_times(rows: Described, title: str, schema: Schema) -> None:
    says, table = rows.says, rows.table
    require(
        not are_ordinals(says["time"].unique())
        or bool(stated_unit(title) or schema.time_unit or "time unit" in says),
        f"{table.name}: {first_few(says['time'].unique())} may only number the time points. Give the times; "
        f"if these are they, put their unit in the header.",
    )
    texts = says["time"] + "\n" + says.pop("time unit") if "time unit" in says else says["time"]
    codes, distinct = pd.factorize(texts)
    times = []
    for code, text in enumerate(distinct):
        cell, _, unit = text.partition("\n")
        time = read_time(table, cell, stated_unit(f"time ({unit})" if unit else title))
        if isinstance(time, str):
            for line in table.lines[codes == code]:
                is_apart = bool(line > table.lines[0]) and line - 1 not in table.cells.index
                hint = " If another table starts here, move it to a sheet of its own." * is_apart
                table.fault(line, f"time {cell[:60]!r} {time}{hint}")
            if len(table.faults) > _MOST_FAULTS:
                table.faults.raise_any()
        times.append("nan " if isinstance(time, str) else time_text(time))
    says["time"] = np.array(times, dtype=object)[codes]


def _with_samples(rows: Described, schema: Schema, sheet: SampleSheet | None, account: Account) -> Described:
    """Add what each row's sample is."""
    samples = rows.says.pop("sample")
    names = list(samples.unique())
    described: dict[str, Says]
    if sheet is not None:
        described = {name: says for name in names if sheet.knows(name) and (says := sheet.says(name))}
        for role in {"time", "subject", "fraction", schema.key} & {
            r for says in described.values() for r in says
        }:
            lacking = [name for name, says in described.items() if role not in says]
            require(
                not lacking or (role == "subject" and schema.timed),
                f"{sheet.name} gives no {role} for {first_few(lacking)}.",
            )
    else:
        described, settled = describe_names(names, schema)
        unread = [
            name for name in names if name not in described and not re.search(r"(?i)blank|qc|^temp", name)
        ]
        if unread or not settled:
            raise NeedsSheet(
                f"{rows.table.name}: names such as {(unread or names)[0]!r} do not say what each sample is.",
                {name: described.get(name, {}) for name in names if name in described or name in unread},
            )
    account.skip("samples", (name for name in names if name not in described))
    for role in dict.fromkeys(role for says in described.values() for role in says):
        if role not in rows.says or (sheet is not None and role != "time"):
            own = {name: described.get(name, {}).get(role, "") for name in names}
            rows.says[role] = _mapped(samples.to_numpy(), own)
    return _kept(rows, samples.isin(described).to_numpy())
