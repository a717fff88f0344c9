"""The gradient of a large problem by the adjoint method, one experiment at a time."""

from sbmlkit.problem.problem import Problem

# Below this many states times parameters, forward sensitivities are worth their Gauss-Newton matrix.
_LEAST_SENSITIVITIES = 50_000
_LEAST_PARAMETERS = 100


def is_large(problem: Problem) -> bool:
    """Whether the sensitivities of all states cost far more time and memory than a gradient."""
    count = len(problem.estimated)
    return count >= _LEAST_PARAMETERS and count * len(problem.model.rates) >= _LEAST_SENSITIVITIES
