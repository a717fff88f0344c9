"""What a table says of each concentration: a number, that it lies below a limit, or nothing."""

from dataclasses import dataclass

import numpy as np

# An EMPTY cell is one in a table that has no other way to say "not detected": it is CENSORED or MISSING.
MEASURED, ZERO, CENSORED, MISSING, EMPTY = range(5)


@dataclass(frozen=True, eq=False)
class LipidReadings:
    """Arrays by subject, lipid and column. Serum is the first column, and the fractions follow."""

    values: np.ndarray  # 0 unless measured
    status: np.ndarray
    limits: np.ndarray  # those that the table states; otherwise NaN

    def of_subjects(self, chosen: np.ndarray) -> "LipidReadings":
        """Return the readings of some subjects."""
        return LipidReadings(self.values[chosen], self.status[chosen], self.limits[chosen])
