"""The points of all blocks in one frame, with each label spelled one way."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from sbmlkit.errors import first_few, require
from sbmlkit.tables.account import Account
from sbmlkit.tables.cells import is_missing
from sbmlkit.tables.grids import plain_spelling
from sbmlkit.tables.layout.points import NUMBERS, Part, categorical, joint_label
from sbmlkit.tables.layout.quantities import without_units
from sbmlkit.tables.schema import CONDITIONS, Schema

_STAGE = re.compile(r"(?i)\b(?:raw(?! ?264)|normali[sz]ed|subtracted|fold change|relative to)\b")


def _refuse_blocks_that_repeat(name: str, parts: list[pd.DataFrame]) -> None:
    """Blocks of the same times that nothing tells apart may be conditions as well as replicates."""
    seen: set[frozenset[tuple[str, str]]] = set()
    for part in parts if len(parts) > 1 else ():
        about = part.loc[
            part["value"].notna(), [role for role in part if role not in NUMBERS]
        ].drop_duplicates()
        own = {frozenset(zip(about, row, strict=True)) for row in about.itertuples(index=False)}
        times = {text for point in own & seen for role, text in point if role == "time"}
        require(
            len(times) < 2 or 2 * len(own & seen) <= len(own),
            f"{name}, line {part['line'].min()}: this block repeats the times of an earlier one, so it may "
            f"be a replicate, another condition or a summary. Put a label above each block, such as Control "
            f"or Replicate 1, and remove a summary.",
        )
        seen |= own


def _refuse_stages(name: str, labels: Sequence[str]) -> None:
    require(
        len(labels) < 2 or not any(map(_STAGE.search, labels)),
        f"{name}: {first_few(map(repr, labels))} may be conditions, or stages of the same data. Keep one "
        f"stage, or name each after its condition.",
    )


def joined(name: str, parts: list[Part], schema: Schema, account: Account) -> pd.DataFrame:
    """All blocks in one frame, with the columns that `Tidy` promises. Times are still text."""
    frames, firsts, width = [], dict[object, int](), 0
    for block, points, *_ in parts:
        first = firsts.setdefault((block.labels, *block.header), width)  # a block may only continue another
        width += len(block.table.columns) * (first == width)
        frames.append(points.assign(column=points["column"] + first) if first else points)
    _refuse_blocks_that_repeat(name, frames)
    promised = [schema.key, *schema.labels, "condition", "subject", "replicate", "unit", "scale"]
    roles = [*promised, "time" if schema.timed else "fraction", *(role for frame in frames for role in frame)]
    columns: dict[str, Any] = {role: _stacked(frames, role) for role in dict.fromkeys(roles)}
    for role in ("label", *CONDITIONS, "subject", "fraction"):
        if role in columns:
            columns[role] = spelled_alike(columns[role], account)
    if "label" in columns:
        _refuse_stages(name, columns["label"].categories)
    if schema.recognises is None:  # a model knows its own spellings
        columns[schema.key] = spelled_alike(columns[schema.key], account, only_rare=True)
    others = {
        r: columns.pop(r) for r in ("label", *CONDITIONS[1:]) if r in columns and r not in schema.labels
    }
    if varying := {role: labels for role, labels in others.items() if len(labels.categories) > 1}:
        above = {"label": varying.pop("label")} if "label" in varying else {}
        columns["condition"] = _combined(above | {"condition": columns["condition"]} | varying)
    for role in [role for role in columns if role[0] == "="]:
        title, plain = without_units(parts[0].block.table, role[1:], columns[role].categories)
        columns[f"={title}"] = _as_numbers(f"{name}: {title}", columns.pop(role), plain)
    if "limit" in columns:
        columns["limit"] = _as_numbers(f"{name}: the limit", columns["limit"], {})
    if schema.censoring and "side" not in columns:  # as views, since a table may have millions of values
        columns["side"] = np.broadcast_to(np.int8(0), len(columns["value"]))
        columns["limit"] = np.broadcast_to(np.nan, len(columns["value"]))
    elif schema.censoring:
        stated, general = columns.pop("stated limit"), columns.get("limit", np.nan)
        columns["limit"] = np.where(np.isnan(stated) & (columns["side"] < 0), general, stated)
    return pd.DataFrame(columns, copy=False)


def _stacked(frames: list[pd.DataFrame], role: str) -> np.ndarray | pd.Categorical:
    if role in NUMBERS:
        numbers = [
            frame[role].to_numpy() if role in frame else np.full(len(frame), 0 if role == "side" else np.nan)
            for frame in frames
        ]
        return np.concatenate(numbers) if len(frames) > 1 else numbers[0]
    texts = [frame[role].array if role in frame else _blank(len(frame)) for frame in frames]
    return (
        texts[0]
        if len(frames) == 1 and len(frames[0])
        else union_categoricals(texts).remove_unused_categories()
    )


def _combined(labels: dict[str, pd.Categorical]) -> pd.Categorical:
    groups = pd.DataFrame(labels).groupby(list(labels), observed=True, sort=False)
    codes, texts = pd.factorize(
        np.array([joint_label(*parts) for parts in groups.size().index], dtype=object)
    )
    return categorical(codes[groups.ngroup().to_numpy()], texts)


def _as_numbers(what: str, texts: pd.Categorical, plain: Mapping[str, str]) -> np.ndarray:
    numbers = pd.to_numeric(
        pd.Series([plain.get(text, text) for text in texts.categories]), errors="coerce"
    ).to_numpy(float)
    for text in texts.categories[~np.isfinite(numbers)]:
        require(is_missing(text), f"{what} is given as {text!r}, which is not a number.")
    return numbers[texts.codes]


def spelled_alike(labels: pd.Categorical, account: Account, *, only_rare: bool = False) -> pd.Categorical:
    """Control and control are one condition, but the genotypes AA and Aa are two.

    Genes too may differ in letter case alone, so of names `only_rare` spellings are taken for slips.
    """
    names = labels.categories.to_numpy(copy=True)
    if len(set(spellings := list(map(plain_spelling, names)))) == len(names):
        return labels
    plain = pd.Series(spellings)
    counts = np.bincount(labels.codes, minlength=len(names))
    for spelling, alike in plain[plain.duplicated(keep=False)].groupby(plain, sort=False):
        usual, *others = sorted(alike.index, key=lambda code: -counts[code])
        for code in others:
            is_word = spelling == "wt" or re.search(r"\w{3}", spelling)
            if is_word and not (only_rare and 2 * counts[code] > counts[usual]):
                account.note(f"{names[code]!r} was read as {names[usual]!r}.")
                names[code] = names[usual]
            else:
                account.note(f"{names[code]!r} and {names[usual]!r} were kept apart.")
    codes, texts = pd.factorize(names)
    return categorical(codes[labels.codes], texts)


def _blank(length: int) -> pd.Categorical:
    return categorical(np.zeros(length, np.int8), [""])
