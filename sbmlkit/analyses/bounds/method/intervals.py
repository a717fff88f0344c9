"""Profile-likelihood intervals around the best fit, begun again whenever a profile finds a better one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sbmlkit.estimation.constrained.all_ends import Ends, Quantities, search_ends
from sbmlkit.estimation.fitting.descent import Descent
from sbmlkit.estimation.fitting.multistart import SAME_OPTIMUM, LocalSearch
from sbmlkit.runs.outcomes import from_arrays
from sbmlkit.runs.run import fingerprint
from sbmlkit.runs.runner import Runner

_SHARING = 7  # rounds, for one best fit
_GROWTH = 1.5  # along an endless valley each profile gains a little, so ever more is needed to begin again


@dataclass(frozen=True)
class Intervals:
    best: Descent
    threshold: float  # how far twice the negative log posterior may rise above the best fit's
    ends: Ends


def find_intervals(
    quantities: Quantities,
    refit: LocalSearch,
    optima: Sequence[Descent],
    threshold_at: Callable[[np.ndarray], float],
    runner: Runner,
) -> Intervals:
    """The intervals of all quantities around the best of `optima`, or of a better fit if one turns up."""
    best = min(optima, key=lambda descent: descent.value)
    known, worthwhile = [(descent.x, 2 * descent.value) for descent in optima], 2 * SAME_OPTIMUM
    while True:
        least, threshold = 2 * best.value, threshold_at(best.x)
        found = search_ends(
            quantities, best.x, least, least + threshold, runner, known=known, sharing=_SHARING,
            restart_below=least - worthwhile,
        )  # fmt: skip
        if isinstance(found, Ends):
            return Intervals(best, threshold, found)
        task = {fingerprint(found): (0, found)}
        (stored,) = replace(runner, progress=False).map(refit, task, label="Refitting")
        best = min(best, from_arrays(Descent, stored), key=lambda descent: descent.value)
        worthwhile *= _GROWTH
