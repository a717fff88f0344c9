"""The headline numbers of an expansion."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class ExpansionSummary:
    """The keys of summary.json; None where one does not apply, or an earlier version did not store it."""

    sites: int  # in the model
    layers: int
    explained: int  # the model's sites that a flat line does not fit
    responding: int
    flat: int
    sites_by_phase: Mapping[str, int]
    paper: bool
    errors: str
    relative_error: float
    engine: str
    seed: int = 0
    title: str
    time_unit: str
    warnings: Sequence[str]
    notes: Sequence[str]
    reading: Sequence[str] = ()
    fitted_conditions: Sequence[str] = ()  # the control first
    # Of the default search.
    fdr: float | None = None
    scatter_log2: float | None = None
    remainder_log2: float | None = None
    enzymes_known: bool | None = None
    condition_ids: Mapping[str, str] | None = None  # in the exported PEtab problem
    # Of a model as the core.
    stimulus_time: float | str | None = None
    # Of the exported model in RoadRunner from the fits, in units of the points' errors.
    replay_difference: float | None = None

    def stored(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}
