"""The tables of estimated curves, and how they travel from a worker."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd
from pandas.api.types import is_numeric_dtype

from sbmlkit.runs.runner import Arrays


class CurveTables(NamedTuple):
    """Tables that each have a `curve` column. A curve that no spline fits is in none of them."""

    fits: pd.DataFrame  # one row for each curve
    rates: pd.DataFrame  # ... each reporting time within its samples
    splines: pd.DataFrame  # ... each spline that has weight

    @classmethod
    def join(cls, parts: Iterable[CurveTables]) -> CurveTables:
        """Put several sets of tables together, in the order of the curves."""
        return cls(
            *(
                pd.concat(tables).sort_values("curve", kind="stable", ignore_index=True)
                for tables in zip(*parts, strict=True)
            )
        )

    def to_arrays(self) -> Arrays:
        """Flatten the tables, for a checkpoint."""
        return {
            f"{name}.{column}": values.to_numpy()
            if is_numeric_dtype(values)
            else values.to_numpy(object).astype("S")
            for name, table in self._asdict().items()
            for column, values in table.items()
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> CurveTables:
        """Undo `to_arrays`."""
        tables: dict[str, Arrays] = {name: {} for name in cls._fields}
        for key, values in arrays.items():
            name, column = key.split(".")
            tables[name][column] = values.astype(str) if values.dtype.kind == "S" else values
        return cls(*map(pd.DataFrame, tables.values()))
