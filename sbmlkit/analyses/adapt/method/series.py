"""A measured time course."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Series:
    """One quantity's means and SDs, on the scale on which it is compared."""

    name: str
    times: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    positive: bool
    drawn: np.ndarray  # False at points that are fixed by definition
    sample: str  # series with the same one share their random numbers

    def covers(self, grid: np.ndarray) -> np.ndarray:
        """There are no data before the first measurement or after the last."""
        return (grid >= self.times[0]) & (grid <= self.times[-1])

    def weights(self, grid: np.ndarray) -> np.ndarray:
        """1 / SD, with the variance interpolated linearly."""
        return self.covers(grid) / np.sqrt(np.interp(grid, self.times, self.sd**2))
