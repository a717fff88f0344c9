"""A tidy table from many small blocks of rows, without a data frame for each."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd


def stacked(blocks: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> pd.DataFrame:
    """In each block `time` is an array, and any other column is one as long or a single text."""
    if not blocks:
        return pd.DataFrame(columns=list(columns))
    lengths = [len(block["time"]) for block in blocks]

    def column(name: str) -> np.ndarray:
        parts = [block[name] for block in blocks]
        return (
            np.repeat(np.array(parts, dtype=object), lengths)
            if isinstance(parts[0], str)
            else np.concatenate(parts)
        )

    return pd.DataFrame({name: column(name) for name in columns})
