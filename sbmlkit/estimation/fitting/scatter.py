"""One scatter search (Egea, Marti and Banga 2010) by PyScat, where pyPESTO's implementation is now kept."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pypesto.optimize
from pyscat import ESSOptimizer

from sbmlkit.errors import RunError
from sbmlkit.estimation.fitting.descent import Cost, Descent, descend

_GENERATIONS = 20
_MOST_FAILURES_IN_A_ROW = 500


def scatter_search(
    value: Callable[[np.ndarray], float],
    cost: Cost,
    draw: Callable[[int], np.ndarray],
    start: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    seed: int,
    max_iterations: int,
) -> Descent:
    """Search among the points that `draw(count)` gives, and try `start`. `value` is the value of `cost`."""
    descend_from = partial(descend, cost, lower=lower, upper=upper, max_iterations=max_iterations)
    descents, evaluations, failures = [descend_from(start)], 0, 0

    def value_or_infinity(x: np.ndarray) -> float:
        nonlocal evaluations, failures
        evaluations, failures = evaluations + 1, failures + 1
        try:
            found, failures = value(x), 0
        except RunError:
            if failures > _MOST_FAILURES_IN_A_ROW:  # the search would draw new points for ever
                raise
            return np.inf
        return found

    class LocalSearch(pypesto.optimize.Optimizer):
        def minimize(self, problem: Any, x0: np.ndarray, *_: Any, **__: Any) -> Any:
            descents.append(found := descend_from(x0))
            result = pypesto.OptimizerResult(x=found.x, fval=found.value, n_fval=found.evaluations, time=0)
            result.update_to_full(problem)
            return result

        def is_least_squares(self) -> bool:
            return False

    problem = pypesto.Problem(
        pypesto.Objective(value_or_infinity),
        lower,
        upper,
        copy_objective=False,
        startpoint_method=lambda n_starts, **_: draw(n_starts),
    )
    # Egea's rule: a generation has about ten children for each variable.
    size = max(6, round((1 + np.sqrt(1 + 40 * len(start))) / 2))
    search = ESSOptimizer(max_iter=_GENERATIONS, dim_refset=size, local_n2=2, local_optimizer=LocalSearch())
    if (lower < upper).any():
        with _global_seed(seed), warnings.catch_warnings(action="ignore"), suppress(RunError):
            found = search.minimize(problem).optimize_result.list[0]
            descents.append(descend_from(found.x))
    best = min(descents, key=lambda descent: descent.value - 1e-6 * descent.converged)
    return replace(best, evaluations=evaluations + sum(descent.evaluations for descent in descents))


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """PyScat draws from NumPy's global generator, which the user gets back as it was."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002
