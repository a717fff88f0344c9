"""What is not used must not be all that tells two groups apart: they would be pooled as replicates."""

import re

import numpy as np
import pandas as pd

from sbmlkit.errors import InputError, first_few
from sbmlkit.tables.account import Account, counted
from sbmlkit.tables.cells import is_missing
from sbmlkit.tables.grids import simplify
from sbmlkit.tables.layout.blocks import Block
from sbmlkit.tables.layout.headers import names_a_control
from sbmlkit.tables.layout.pairing import Column
from sbmlkit.tables.layout.rows import Described
from sbmlkit.tables.plates import WELL
from sbmlkit.tables.sample_sheets import NeedsSheet
from sbmlkit.tables.schema import Schema, may_be_pooled
from sbmlkit.tables.table import Table

_OF_A_REPLICATE = ("replicate", "subject", "limit")
_MOST_REPLICATE_WELLS = 3


def refuse_pooled_rows(rows: Described, unused: list[int], schema: Schema, account: Account) -> None:
    """`unused` are the positions of the columns that have cells but no use."""
    says = rows.says
    if not schema.timed or (schema.key in says and says[schema.key].is_unique):
        return
    roles = [role for role in says if role not in _OF_A_REPLICATE]
    point = says.groupby(roles, sort=False).ngroup().to_numpy() if roles else np.zeros(len(says), int)
    if len(point) == 0 or point.max() + 1 == len(point):
        return
    if schema.key in says and not {"time", "replicate", "subject", "statistic"} & set(says):
        repeated = int((np.bincount(point) > 1).sum())
        account.note(f"Rows of the same name were read as replicates ({counted(repeated, 'name')}).")
    if not {"replicate", "subject", "statistic"} & set(says) and "time" in says:
        _refuse_unlabelled_runs(rows.table, point)
    for position in unused:
        title = rows.table.columns[position]
        levels = pd.Series(rows.table.text(position, optional=True))
        if schema.given(title) or not title or not 1 < levels.nunique() <= len(levels) / 2:
            continue
        words = [word for word in levels.unique() if not is_missing(word) or word.lower() in ("none", "-")]
        if not _makes_groups(levels, point, says, schema.key):
            continue
        is_plate = len(words) > _MOST_REPLICATE_WELLS and all(map(WELL.fullmatch, words))
        if is_plate and schema.role(title) == "sample" and set(says) <= {"time", schema.key}:
            why = f"{rows.table.name}: nothing says what the wells {first_few(words)} hold."
            raise NeedsSheet(why, {well: {} for well in words})
        if any(map(names_a_control, words)) or not _annotates_replicates(title, words, says):
            fix = schema.how_to_call(title, "condition", "subject", "ignore")
            raise InputError(
                f"{rows.table.name}: rows that differ only in {title!r} ({first_few(words)}) may be "
                f"replicates or conditions. {fix}{schema.how_to_set(title)}"
            )


def _refuse_unlabelled_runs(table: Table, point: np.ndarray) -> None:
    """Empty rows may part a table into whole time courses, which are blocks without a header."""
    starts = np.flatnonzero(np.diff(table.lines) > 1) + 1
    count = point.max() + 1
    if (
        len(starts)
        and count > 2
        and all(len(run) == count == len(set(run)) for run in np.split(point, starts))
    ):
        raise InputError(
            f"{table.where(table.lines[starts[0]])}: after an empty row the times start again, so this may "
            f"be a replicate or another condition. Label each part, or remove the empty rows between "
            f"replicates."
        )


def _makes_groups(levels: pd.Series, point: np.ndarray, says: pd.DataFrame, key: str) -> bool:
    """Do the levels differ within a point, and does each come at most of the times?"""
    times = next((says[role].to_numpy() for role in ("time", key) if role in says), np.zeros(len(says)))
    covered = pd.Series(times).groupby(levels).nunique()
    return bool(levels.groupby(point).nunique().max() > 1 and 2 * covered.min() > len(pd.unique(times)))


def _annotates_replicates(title: str, words: list[str], says: pd.DataFrame) -> bool:
    """As a cage does, the number of a sample, or a trait of each animal such as its weight."""
    is_numbered = simplify(title) != "sample" or all(len(w) < 2 or re.search(r"\d", w) for w in words)
    animals = next((says[role].nunique() for role in ("subject", "replicate") if role in says), 0)
    return (may_be_pooled(title) and is_numbered) or len(words) >= animals > 2


def refuse_pooled_columns(
    block: Block, key: int, unused: list[str], columns: list[Column], schema: Schema
) -> None:
    """`unused` are the names, in the column at `key`, of the rows that mean nothing to the model."""
    points = [str({r: text for r, text in c.says.items() if r not in _OF_A_REPLICATE}) for c in columns]
    cells = block.table.cells
    for name in unused if len(set(points)) < len(points) else ():
        row = cells[cells.iloc[:, key] == name].iloc[:1, [column.position for column in columns]]
        levels = pd.Series(row.to_numpy().ravel())
        if 1 < levels.nunique() <= len(levels) / 2 and levels.groupby(points).nunique().max() > 1:
            raise InputError(
                f"{block.table.name}: columns that differ only in {name!r} ({first_few(levels.unique())}) "
                f"may be replicates or conditions. Put that row right under the header as 'condition', or "
                f"remove it.{schema.how_to_set(name)}"
            )
