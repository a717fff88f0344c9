"""The headline numbers of a deconvolution."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

LEAST_PROBABILITY = 0.95  # from which a gene counts as changing


@dataclass(frozen=True, kw_only=True)
class DeconvolutionSummary:
    """The keys of summary.json. Results of earlier versions lack those that have a default."""

    genes: int
    failed: int
    misfits: int | None = None  # genes that their curve does not fit
    changing: int | None = None  # None with the paper's recipe, which does not test for change
    median_r_squared: float | None
    half_life_source: str
    genes_by_half_life_source: Mapping[str, int]
    missing_values: int
    sampling_step: float
    time_unit: str
    paper: bool
    noise: str
    period: float | None = None
    shared: bool = False
    notes: Sequence[str]
    reading: Sequence[str] = ()

    @property
    def unit(self) -> str:
        """The unit of time, to follow a number."""
        return f" {self.time_unit}".rstrip()
