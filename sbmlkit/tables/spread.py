"""The one rule for errors: an SD and an SEM give each other only together with n."""

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults

ERRORS = ("sd", "sem", "n")


def check_errors(rows: pd.DataFrame, name: str, faults: Faults) -> None:
    for column, wrong, rule in (
        ("sd", rows["sd"] < 0, "is negative"),
        ("sem", rows["sem"] < 0, "is negative"),
        ("n", (rows["n"] < 1) | (rows["n"] % 1 > 0), "is not a whole number, 1 or more"),
    ):
        for line, value in rows.loc[wrong & rows["value"].notna(), ["line", column]].itertuples(index=False):
            faults.append(f"{name}, line {line}: {column} {value:g} {rule}.")


def standard_deviation(rows: pd.DataFrame) -> pd.Series:
    """Of single replicates; NaN where the table does not give it."""
    return rows["sd"].fillna(rows["sem"] * np.sqrt(rows["n"]))


def standard_error(rows: pd.DataFrame) -> pd.Series:
    """Of the mean; NaN where the table does not give it."""
    return rows["sem"].fillna(rows["sd"] / np.sqrt(rows["n"]))
