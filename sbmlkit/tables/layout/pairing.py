"""Which column of errors belongs to which column of values."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby

from sbmlkit.errors import InputError, first_few, require
from sbmlkit.tables.account import Account
from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.layout.blocks import Block
from sbmlkit.tables.samples import Says
from sbmlkit.tables.schema import Schema
from sbmlkit.tables.units import conversion_factor, is_amount

SPREADS = ("sd", "sem", "cv")


@dataclass(eq=False)
class Column:
    """`errors` has the positions of its sd, sem, cv and n. `described`: by its name or a sheet."""

    position: int
    title: str
    says: Says = field(default_factory=dict)
    statistic: str = ""
    errors: dict[str, int] = field(default_factory=dict)
    described: bool = False

    @property
    def holds_values(self) -> bool:
        return self.statistic in ("", "value", "mean")

    @property
    def is_replicate(self) -> bool:
        return self.statistic in ("", "value")


def paired(block: Block, columns: list[Column], schema: Schema, account: Account) -> list[Column]:
    """The columns of values, each with its errors. Beside replicates, their summaries are not used."""
    name = block.table.name
    points: dict[object, list[Column]] = defaultdict(list)
    stated = {role for column in columns if column.is_replicate for role in column.says} & {
        schema.key,
        "time",
    }
    for column in columns:
        # A column "Mean" after replicates that have a name or a time is their summary.
        if column.is_replicate or (column.holds_values and stated <= column.says.keys()):
            points[_point(column, schema)].append(column)
    owned = {column for group in points.values() for column in group}
    strays = [column for column in columns if column not in owned and _point(column, schema) not in points]
    counts = [column for column in strays if column.statistic == "n"]
    for_all = counts[0] if len(counts) == 1 and len(points) > 1 else None
    owners = _owners_by_order(name, columns, [c for c in strays if c is not for_all], owned, account)
    for column in columns:
        if column not in owned and column is not for_all:
            points[_point(owners.get(column, column), schema)].append(column)
    kept = [column for group in points.values() for column in _values_of(block, group, schema, account)]
    if for_all is not None:
        for column in (erring := [column for column in kept if column.errors]):
            column.errors.setdefault("n", for_all.position)
        account.skip("columns", [for_all.title] * (not erring))
    return sorted(kept, key=lambda column: column.position)


def _point(column: Column, schema: Schema) -> object:
    """What a column is about. "A (mM)" and "A_sd" are about the same."""
    says = {
        role: text
        for role, text in column.says.items()
        if role not in ("replicate", "subject", "unit", "scale", "count")
    }
    if schema.key in says:
        says[schema.key] = split_unit(says[schema.key])[0]
    return frozenset(says.items())


def _owners_by_order(
    name: str, columns: list[Column], strays: list[Column], owned: set[Column], account: Account
) -> dict[Column, Column]:
    """An SD without a name belongs to the column before it; in "A, B, SD, SD", each to one in turn."""
    owners: dict[Column, Column] = {}
    before: list[Column] = []
    loose = set(strays)
    for is_value, run in groupby(columns, owned.__contains__):
        if is_value:
            before = list(run)
            continue
        by_kind = defaultdict(list)
        for column in filter(loose.__contains__, run):
            by_kind[column.statistic].append(column)
        for alike in by_kind.values():
            require(
                len(before) >= len(alike) == 1 or len(before) == len(alike),
                f"{name}: it is not clear which values the column{'s' * (len(alike) > 1)} "
                f"{first_few(repr(column.title) for column in alike)} belong{'s' * (len(alike) == 1)} to. "
                "Put each right after its values, or name it after them, as in 'A SD'.",
            )
            owners |= zip(alike, before[-len(alike) :], strict=True)
            if len(alike) > 1:
                account.note(
                    f"The columns {alike[0].title!r} belong to {first_few(c.title for c in before)}, in turn."
                )
    return owners


def _values_of(block: Block, group: list[Column], schema: Schema, account: Account) -> list[Column]:
    """Of the columns about one point, the replicates, or else the mean with its errors."""
    name = block.table.name
    replicates = [column for column in group if column.is_replicate]
    means = [column for column in group if column.statistic == "mean"]
    errors = [column for column in group if column.statistic in (*SPREADS, "n")]
    values = replicates or means
    if (replicates and means) or not any(column.statistic in SPREADS for column in errors):
        errors = []
    errors = [column for column in errors if column.statistic != "cv" or "%" in column.says.get("unit", "")]
    account.skip(
        "columns", (column.title for column in group if column not in values and column not in errors)
    )
    if len(values) == 3 and len({column.title for column in values}) == 1:
        _refuse_unheaded_summary(block, values)
    if errors:
        kinds = [column.statistic for column in errors]
        require(
            len(values) == 1 and len(set(kinds)) == len(kinds),
            f"{name} has both replicate columns and errors: {first_few(column.title for column in group)}. "
            "Give one or the other, or say in a row above them which condition each is.",
        )
        own = _unit(values[0], schema)
        for column in errors:
            unit = _unit(column, schema)
            if column.statistic in ("sd", "sem") and ("%" in unit or is_amount(unit)):
                require(
                    conversion_factor(unit, own) == 1 if own else "%" not in unit,
                    f"{name}: the errors in {column.title!r} are not in the unit of their "
                    f"values{f', {own}' if own else ''}. Convert them to that unit.",
                )
        values[0].errors = {column.statistic: column.position for column in errors}
    return values


def _unit(column: Column, schema: Schema) -> str:
    return split_unit(column.says.get(schema.key, ""))[1] or column.says.get("unit", "")


def _refuse_unheaded_summary(block: Block, triple: list[Column]) -> None:
    """Prism may head a mean, its SD and its n alike."""
    means, counts = block.words(triple[0].position), block.words(triple[2].position)
    if len(means) > 2 and len(counts) == 1 and counts[0].isdigit() and int(counts[0]) > 1:
        raise InputError(
            f"{block.table.name}: the three columns {triple[0].title!r} may be replicates, or a mean, its "
            f"error and n. Head them rep1, rep2, rep3, or Mean, SD, N, in a second row."
        )
