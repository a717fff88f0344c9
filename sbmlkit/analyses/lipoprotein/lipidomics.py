"""The rows of a lipid table that the model can use, as arrays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.analyses.lipoprotein.lipids import LipidTable, in_natural_order
from sbmlkit.analyses.lipoprotein.method.readings import (
    CENSORED,
    EMPTY,
    MEASURED,
    MISSING,
    ZERO,
    LipidReadings,
)
from sbmlkit.errors import first_few, require

MOST_VALUES = 20_000_000  # lipids x subjects x fractions
_MOST_IMBALANCE = 10.0


@dataclass(frozen=True, eq=False)
class Lipidomics:
    """A study. A lipid that has no row for a subject is missing there."""

    lipids: list[str]
    subjects: list[str]
    fractions: list[str]
    groups: list[str]  # of each subject; only plots use them
    readings: LipidReadings
    incomplete: pd.DataFrame  # lipid, subject, reason: rows that lack serum, or any fraction to explain it
    notes: list[str]
    reading: list[str]  # how the table was read

    @property
    def serum(self) -> np.ndarray:
        """By subject and lipid; 0 unless measured."""
        return np.ascontiguousarray(self.readings.values[..., 0])

    @property
    def amounts(self) -> np.ndarray:
        """By subject, lipid and fraction; 0 unless measured."""
        return np.ascontiguousarray(self.readings.values[..., 1:])


def arrange(table: LipidTable, *, paper: bool = False) -> Lipidomics:
    """Keep the lipids and subjects that have a usable row. The `paper` takes what was not detected as 0."""
    notes: list[str] = []
    values = _as_in_the_paper(table, notes) if paper else table.values
    limits = table.limits.where(np.full(values.shape, not paper))
    serum, amounts = values["serum"], values.drop(columns="serum")
    tests = {
        "serum is below the detection limit": limits["serum"].notna(),
        "serum is missing": serum.isna(),
        "serum is zero": serum == 0,
        "a fraction is missing": amounts.isna().any(axis=1) & paper,
        "all fractions are zero": (amounts == 0).all(axis=1),
        "no fraction was detected": ~(amounts > 0).any(axis=1),
    }
    reasons = pd.Series(np.select(list(tests.values()), list(tests), ""), serum.index, name="reason")
    incomplete, usable = reasons[reasons != ""].reset_index(), reasons == ""
    lipids, subjects = (in_natural_order(serum.index[usable].unique(level)) for level in ("lipid", "subject"))
    require(
        len(subjects) >= 2,
        f"{table.name} has usable rows for fewer than two subjects. In the others, "
        f"{' or '.join(incomplete['reason'].unique())}.",
    )
    for kind, left in (("lipid", lipids), ("subject", subjects)):
        if lost := in_natural_order(set(incomplete[kind]) - set(left)):
            notes.append(f"No usable row is left for {kind} {first_few(lost)}.")
    _check_balance(table.name, serum[usable], amounts[usable])
    size = len(subjects), len(lipids), amounts.shape[1]
    require(
        np.prod(size) <= MOST_VALUES,
        f"{table.name}: {size} subjects, lipids and fractions exceed the limit of {MOST_VALUES:,} values.",
    )

    def as_array(frame: pd.DataFrame, absent: float) -> np.ndarray:
        rows = (frame[usable] if paper else frame).swaplevel()
        grid = pd.MultiIndex.from_product([subjects, lipids])
        return rows.reindex(grid, fill_value=absent).to_numpy().reshape(*size[:2], -1)

    readings = LipidReadings(
        as_array(values.fillna(0.0), 0.0),
        as_array(_status(values, limits), MISSING).astype(np.int8),
        as_array(limits.where(limits < np.inf), np.nan),
    )
    groups = [table.groups[subject] for subject in subjects]
    return Lipidomics(
        lipids,
        subjects,
        list(amounts.columns),
        groups,
        readings,
        incomplete,
        notes,
        table.reading,
    )


def _as_in_the_paper(table: LipidTable, notes: list[str]) -> pd.DataFrame:
    censored = table.limits.notna()
    values = table.values.mask(censored, 0.0)
    if censored.any(axis=None):
        notes.append(f"As in the paper, the {censored.sum().sum()} values below a limit were read as zero.")
    amounts = values.drop(columns="serum")
    if amounts.isna().any(axis=None) and not (amounts == 0).any(axis=None):
        count = amounts.isna().sum().sum()
        notes.append(f"The fractions have no zeros, so their {count} empty cells were read as not detected.")
        values = values.fillna(dict.fromkeys(amounts.columns, 0.0))
    return values


def _status(values: pd.DataFrame, limits: pd.DataFrame) -> pd.DataFrame:
    zero, censored = values == 0, limits.notna()
    marks_non_detects = (zero | censored).drop(columns="serum").any(axis=None)
    empty = MISSING if marks_non_detects else EMPTY
    status = np.select([values > 0, zero, censored], [MEASURED, ZERO, CENSORED], empty)
    return pd.DataFrame(status, values.index)


def _check_balance(name: str, serum: pd.Series, values: pd.DataFrame) -> None:
    """The priors centre on serum = sum of fractions, and the errors need some scatter to measure."""
    excess = np.log(serum / values.sum(axis=1))
    ratio = np.exp(excess.median())
    require(
        1 / _MOST_IMBALANCE < ratio < _MOST_IMBALANCE,
        f"{name}: serum is typically {ratio:.3g} times the sum of the fractions. Give all of them in "
        "one unit, corrected for dilution.",
    )
    require(
        (excess - excess.median()).abs().median() > 1e-4,
        f"{name}: serum equals the sum of the fractions, or a fixed multiple of it, in most rows. "
        "The model needs serum that was measured on its own.",
    )
