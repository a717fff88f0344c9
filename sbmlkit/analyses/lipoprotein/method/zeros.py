"""From readings to the cells that the model fits. Serum tells whether a zero hides an amount."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.imputation import complete
from sbmlkit.analyses.lipoprotein.method.mode import find_mode
from sbmlkit.analyses.lipoprotein.method.model import Cells
from sbmlkit.analyses.lipoprotein.method.readings import MEASURED, MISSING, ZERO, LipidReadings

# A zero means "not detected", unless the log evidence is higher by this much with nothing behind it.
_EVIDENCE_FOR_ABSENCE = 3.0


class Interpretation(NamedTuple):
    """Readings, and the cells that the model fits for them."""

    readings: LipidReadings
    cells: Cells
    zeros_absent: bool  # whether a zero stands for nothing, and not for an amount below the limit


def interpret(
    readings: LipidReadings,
    rng: np.random.Generator,
    *,
    paper: bool = False,
    zeros_absent: bool | None = None,
) -> Interpretation:
    """Impute what was not measured, which the `paper` does not. By default serum decides on the zeros."""
    plain = Cells(readings.values[..., 0].copy(), readings.values[..., 1:].copy(), lipid_terms=not paper)
    status = readings.status[plain.amounts.any(axis=-1) & (readings.status[..., 0] != MISSING)]
    only_zeros = np.isin(status, (MEASURED, ZERO)).all()
    if paper or (only_zeros and (zeros_absent or not (status == ZERO).any())):
        return Interpretation(readings, plain, paper or bool(zeros_absent))
    censored, absent = complete(readings, rng)
    if zeros_absent is None:
        zeros_absent = bool((status[:, 1:] == ZERO).any()) and (
            _log_evidence(absent, plain.serum) - _log_evidence(censored, plain.serum) > _EVIDENCE_FOR_ABSENCE
        )
    return Interpretation(
        readings, (plain if only_zeros else absent) if zeros_absent else censored, zeros_absent
    )


def _log_evidence(cells: Cells, measured_serum: np.ndarray) -> float:
    """That of the measured serum, by Laplace's method, with all lipids in one cluster."""
    return find_mode(replace(cells, serum=measured_serum), np.zeros(cells.serum.shape[1], int)).log_density
