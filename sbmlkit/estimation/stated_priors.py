"""The distribution of each estimated parameter before any data, as PEtab defines it."""

import math
from dataclasses import replace

from sbmlkit.problem.priors import Prior
from sbmlkit.problem.problem import Parameter, Problem


def with_stated_priors(problem: Problem) -> list[Parameter]:
    """The estimated parameters, without the priors that only say where optimisers start.

    One with no prior is uniform between its bounds, on its scale. PEtab v2 has no scales, and the one that
    is chosen here for searching must not change the distribution.
    """
    has_scales = problem.version == 1 or "parameterScale" in problem.tables["parameters"]
    rows = []
    for row in (problem.parameters[name] for name in problem.estimated):
        linear = not has_scales and row.scale != "lin" and math.isfinite(row.upper)
        default = Prior("uniform", (row.lower, row.upper)) if linear else None
        rows.append(replace(row, prior=row.prior or default, start_prior=None))
    return rows


def is_stated_linearly(row: Parameter) -> bool:
    """Is the prior a density of the linear value, though the parameter is searched on log scale?"""
    return row.scale != "lin" and row.prior is not None and not row.prior.on_scale
