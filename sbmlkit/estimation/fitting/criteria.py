"""Information criteria: the fit, less a price for each parameter."""

import math


def information_criteria(llh: float, parameters: int, measurements: int) -> dict[str, float | None]:
    """Lower is better. AICc is None unless there are at least two more measurements than parameters."""
    aic, spare = 2 * parameters - 2 * llh, measurements - parameters - 1
    return {
        "aic": aic,
        "aicc": aic + 2 * parameters * (parameters + 1) / spare if spare > 0 else None,
        "bic": parameters * math.log(measurements) - 2 * llh,
    }
