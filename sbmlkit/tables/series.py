"""Any table of measurements as one tidy frame. Each cell that is not empty is used, or named as not used."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults, first_few, require
from sbmlkit.tables.account import Account, counted
from sbmlkit.tables.grids import TableSource, split_unit
from sbmlkit.tables.layout.blocks import Block
from sbmlkit.tables.layout.joining import joined
from sbmlkit.tables.layout.points import read_block
from sbmlkit.tables.layout.sheets import read_blocks
from sbmlkit.tables.limits import halved_limits
from sbmlkit.tables.sample_sheets import NeedsSheet, read_sample_sheet, with_draft
from sbmlkit.tables.scale import to_linear
from sbmlkit.tables.schema import CONDITIONS, Schema
from sbmlkit.tables.spread import ERRORS, check_errors
from sbmlkit.tables.times import in_one_unit, time_of

Instrument = Callable[[Block, Account], Block]

_NAMES_SPELLED_OUT, _TIMES_SPELLED_OUT = 6, 9
_MARKS_OF_MISSING = (-999, -9999)


@dataclass(frozen=True, eq=False)
class Tidy:
    """A table's values, with a row of `points` for each cell; a missing one stays in as NaN.

    `points` has these columns. All of text are categorical, with "" where the table says nothing.

    - The schema's key and labels; condition, subject, replicate, unit and scale; time, or else fraction.
    - `value`, and `sd`, `sem` and `n` if the table has any errors.
    - If the schema allows censored cells, `side` and `limit` as in `Measured`.
    - Each value of the model that the table sets, as "=" and its header.
    - `line`, and a number for each `column` of values.
    """

    points: pd.DataFrame
    source: str
    times: np.ndarray  # the distinct ones, sorted
    time_unit: str
    unmatched: list[str]  # the names that mean nothing to the model
    layout: str
    account: Account
    key: str
    titles: set[str]  # every header, with and without its unit

    @property
    def has_errors(self) -> bool:
        return "sd" in self.points

    @property
    def states_logs(self) -> bool:
        return any(self.points["scale"].cat.categories)

    def linear(self, log2: bool | None = None) -> pd.DataFrame:
        """The points on linear scale. `log2` says what the values are; by default their headers do."""
        points, sentence = to_linear(self.points, self.source, log2)
        if sentence:
            self.account.note(sentence)
        return points

    def reading(self) -> list[str]:
        """How the table was read, in a few sentences."""
        points = self.points
        names, subjects, *groups = (
            [name for name in points[role].cat.categories if name]
            for role in (self.key, "subject", *CONDITIONS)
            if role in points
        )
        given = int(points["value"].count())
        censored = int(np.count_nonzero(points["side"])) if "side" in points else 0
        errors = [error for error in ERRORS if error in points and points[error].count()]
        what = first_few(names) if len(names) <= _NAMES_SPELLED_OUT else counted(len(names), self.key)
        parts = [f"{counted(given + censored, 'value')} of {what}"]
        if errors:
            parts[0] += f", with {' and '.join(e if e == 'n' else e.upper() for e in errors)}"
        if "time" in points and len(times := self.times):
            shown = (
                ", ".join(map("{:g}".format, times))
                if len(times) <= _TIMES_SPELLED_OUT
                else f"{times[0]:g} to {times[-1]:g}"
            )
            parts.append(f"{counted(len(times), 'time')} ({f'{shown} {self.time_unit}'.strip()})")
        if "fraction" in points:
            parts.append(f"the fractions {first_few(points['fraction'].cat.categories)}")
        parts += [f"the condition{'s' * (len(own) > 1)} {_listed(own)}" for own in groups if own]
        if settings := [column[1:] for column in points if column[0] == "="]:
            parts.append(f"values for the model's {first_few(settings)}")
        parts += [counted(len(subjects), "subject")] * bool(subjects)
        parts += [f"{censored:,} beyond a limit"] * bool(censored)
        if empty := len(points) - given - censored:
            parts.append(counted(empty, "empty cell"))
        return [
            f"Read {Path(self.source).name}, with {self.layout}: {'; '.join(parts)}.",
            *self.account.sentences(),
        ]


def _listed(labels: list[str]) -> str:
    return first_few(map(repr, labels) if any("," in label for label in labels) else labels)


def read_tidy(source: TableSource, schema: Schema, instrument: Instrument | None = None) -> Tidy:
    """Read a table in any layout. `instrument` may first rewrite a block that a known program wrote."""
    account = Account()
    name, blocks = read_blocks(source, schema, account)
    blocks = [instrument(block, account) for block in blocks] if instrument else blocks
    sheet, parts, faults = None, [], Faults()
    if schema.sample_sheet is not None:
        sheet = read_sample_sheet(schema.sample_sheet, _names_in(blocks), schema, account)
    try:
        for block in blocks:
            with faults.gather():
                parts.append(read_block(block, schema, sheet, account, len(blocks) == 1))
    except NeedsSheet as needs:
        raise with_draft(needs, source, schema) from None
    if faults and sheet is not None and not sheet.found and not any(map(sheet.knows, _names_in(blocks))):
        sheet.require_all_found(name, _names_in(blocks))
    faults.raise_any()
    headers = {cell for part in parts for row in part.block.header for cell in row}
    if sheet is not None:
        sheet.require_all_found(name, headers)
    points = joined(name, parts, schema, account)
    times, time_unit = np.zeros(0), ""
    if schema.timed:
        stated = points["time"].cat
        times, time_unit = in_one_unit(
            list(map(time_of, stated.categories)), schema.time_unit, schema.time_zero, name, account
        )
        points["time"] = pd.Series(times[stated.codes.to_numpy()], copy=False)
    if "sd" in points:
        check_errors(points, name, faults)
    if (least := np.fmin.reduce(points["value"].to_numpy(), initial=0)) in _MARKS_OF_MISSING:
        faults += [
            f"{name}, line {line}: {least:g} may mark a missing value. Leave the cell empty."
            for line in points["line"][points["value"] == least]
        ]
    if schema.timed and len(points["subject"].cat.categories) > 1:
        _note_repeated_measures(points, account)
    faults.raise_any()
    layout = parts[0].layout + f" in {len(parts)} blocks" * (len(parts) > 1)
    unmatched = list(dict.fromkeys(name for part in parts for name in part.unmatched))
    titles = headers | {split_unit(cell)[0] for cell in headers}
    return Tidy(points, name, np.unique(times), time_unit, unmatched, layout, account, schema.key, titles)


def _names_in(blocks: list[Block]) -> set[str]:
    """All that may name a sample: a header, whole or in part, or a cell of text or of the first column."""
    names = set[str]()
    for block in blocks:
        for position, stack in enumerate(zip(*block.header, strict=True)):
            names |= {*stack, " ".join(filter(None, stack))}
            if position == block.lead or not block.is_numeric(position):
                names.update(block.words(position))
    return names - {""}


def _note_repeated_measures(points: pd.DataFrame, account: Account) -> None:
    measured = points[points["value"].notna() & (points["subject"] != "")]
    if measured.groupby(["subject", "condition"], observed=True)["time"].nunique().max() > 1:
        account.note(
            "Subjects were measured at several times. Their values count as independent, so intervals will "
            "be too narrow if some subjects lie above the others throughout."
        )


def read_series(
    source: TableSource,
    key: str,
    *,
    labels: Sequence[str] = (),
    aliases: Mapping[str, Iterable[str]] | None = None,
    name: str = "table",
    time_unit: str = "",
) -> pd.DataFrame:
    """`read_tidy` for a small table on linear scale, as a plain data frame. See `halved_limits` too.

    Returns
    -------
    Columns `key`, `labels`, time, line, and either value (a row per replicate) or mean with sd, sem and n.
    `attrs` has the table's name as "source", its "time_unit", and how it was read as "reading".
    """
    tidy = read_tidy(source, Schema(key, labels, aliases or {}, name, time_unit=time_unit, censoring=True))
    points = halved_limits(tidy.linear(), key, tidy.source, tidy.account)
    conditions = points["condition"].cat.categories
    require(
        "condition" in labels or len(conditions) < 2,
        f"{tidy.source} has several conditions: {first_few(conditions)}. Give one.",
    )
    series = points[[key, *labels, "time", "value", *ERRORS * tidy.has_errors, "line"]]
    series = series.astype(dict.fromkeys([key, *labels], str))
    series = series.rename(columns={"value": "mean"}) if tidy.has_errors else series
    series.attrs = {
        "source": tidy.source,
        "time_unit": tidy.time_unit,
        "reading": tidy.reading(),
    }
    return series
