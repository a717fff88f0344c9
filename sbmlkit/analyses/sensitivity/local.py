"""Relative sensitivities: their bands over the members, and their ranking."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sbmlkit.estimation.batches import Spool
from sbmlkit.estimation.contrasts import Band, band
from sbmlkit.estimation.stacking import stacked

COLUMNS = ["output", "parameter", "condition", "time", "median", "lower", "upper"]
RANKING = ["output", "condition", "rank", "parameter", "strength", "peak_time", "median", "lower", "upper"]


def tables(
    spool: Spool, outputs: Mapping[str, Sequence[str]], times: Mapping[str, np.ndarray], by: Sequence[str]
) -> dict[str, pd.DataFrame]:
    blocks, ranks = [], []
    for condition, names in outputs.items():
        for position, name in enumerate(names):
            values = spool.read((condition,), position)
            with np.errstate(all="ignore"):
                relative = spool.read((condition,), position, "sensitivities") / values
            found = band(np.where(np.isfinite(relative), relative, np.nan))
            for parameter, *ends in zip(by, *found, strict=True):
                labels = {
                    "output": name,
                    "parameter": parameter,
                    "condition": condition,
                    "time": times[condition],
                }
                blocks.append(labels | dict(zip(Band._fields, ends, strict=True)))
            ranked = _ranked(found, np.abs(band(values).median), times[condition], by)
            ranks += [(name, condition, *row) for row in ranked]
    return {"sensitivities": stacked(blocks, COLUMNS), "ranking": pd.DataFrame(ranks, columns=RANKING)}


def _ranked(found: Band, sizes: np.ndarray, times: np.ndarray, by: Sequence[str]) -> list[tuple[object, ...]]:
    """Times count by the output's size, as a relative change of nearly nothing says little."""
    weights = np.nan_to_num(sizes, posinf=0)
    effects = np.nan_to_num(np.abs(found.median)) * weights / (weights.sum() or 1)
    strengths, peaks = effects.sum(axis=1), effects.argmax(axis=1)
    return [
        (rank, by[k], strengths[k], times[peaks[k]], *(part[k, peaks[k]] for part in found))
        for rank, k in enumerate(np.argsort(-strengths, kind="stable"), start=1)
    ]
