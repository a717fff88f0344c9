"""A way off a plateau: a rate so slow, or so fast, that no nearby value of it changes anything.

Such a variable has almost no gradient on log scale, so a descent leaves it be. But its effect grows by the
same factor as it does, which tells how far it must jump to matter, and whether that would help.
"""

from contextlib import suppress

import numpy as np

from sbmlkit.errors import RunError
from sbmlkit.estimation.box import Box
from sbmlkit.estimation.constrained.point import Evaluate, Point
from sbmlkit.estimation.constrained.step import Penalties


def off_plateau(evaluate: Evaluate, box: Box, penalties: Penalties, here: Point, gain: float) -> Point:
    """Make each jump of one variable that lowers the merit by `gain`. If none does, return `here`."""
    units = box.units(here.x)
    residuals = np.append(here.residuals.value, penalties.miss(here.value))
    jacobian = np.vstack([here.residuals.slopes, penalties.target_weight * here.quantity.slopes]) * units
    downhill, curvatures = -residuals @ jacobian, np.sum(jacobian**2, axis=0) + 1e-300
    jumps = np.sign(downhill) * np.log10(1 + np.log(10) * np.abs(downhill) / curvatures)
    landings = box.clip(here.x + jumps * units)
    best = here
    for column in np.flatnonzero((downhill**2 > gain * curvatures) & (np.abs(landings - here.x) > units)):
        x = np.where(np.arange(len(units)) == column, landings, best.x)
        with suppress(RunError):
            if penalties.merit(evaluate(x, derivatives=False)) < penalties.merit(best) - gain:
                best = evaluate(x, derivatives=True)
    return best
