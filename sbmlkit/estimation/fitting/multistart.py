"""Many independent searches for the best fit. Each depends on the seed and its own number alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sbmlkit.errors import RunError, require
from sbmlkit.estimation.fitting.closed_form import Reduced
from sbmlkit.estimation.fitting.descent import Descent, descend
from sbmlkit.runs.outcomes import as_arrays, from_arrays
from sbmlkit.runs.runner import Arrays, Runner, member_generator

OPTIMIZERS = ("fides", "scatter", "lm", "lbfgs")
MOST_STARTS = 100_000
SAME_OPTIMUM = 0.01  # costs that differ by less are one optimum


@dataclass(frozen=True)
class LocalSearch:
    """How each start is run."""

    reduced: Reduced
    seed: int
    optimizer: str = "fides"
    max_iterations: int = 1000

    def __post_init__(self) -> None:
        check_optimizer(self.optimizer)
        require(self.max_iterations >= 1, f"max_iterations must be at least 1; got {self.max_iterations}.")

    def start_point(self, index: int) -> np.ndarray:
        """The random start of that number, with all estimated parameters."""
        space = self.reduced.objective.space
        return space.starts_at(member_generator(self.seed, index).random((1, len(space))))[0]

    def __call__(self, task: tuple[int, np.ndarray]) -> Arrays:
        (index, start), reduced = task, self.reduced
        if self.optimizer == "scatter":
            found = self._scatter(index, start[reduced.outer])
        else:
            found = descend(
                reduced.without_hessian if self.optimizer == "lbfgs" else reduced,
                start[reduced.outer],
                reduced.lower,
                reduced.upper,
                optimizer=self.optimizer,
                max_iterations=self.max_iterations,
            )
        x = (
            reduced.solve(found.x, derivatives=not reduced.objective.by_adjoints)[0]
            if np.isfinite(found.value)
            else start
        )
        return as_arrays(replace(found, x=x))

    def _scatter(self, index: int, start: np.ndarray) -> Descent:
        from sbmlkit.estimation.fitting.scatter import scatter_search

        reduced, random = self.reduced, member_generator(self.seed, index, 1)
        space = reduced.objective.space
        return scatter_search(
            lambda x: reduced.solve(x, derivatives=False)[1].value,
            reduced,
            lambda count: space.starts_at(random.random((count, len(space))))[:, reduced.outer],
            start,
            reduced.lower,
            reduced.upper,
            int(random.integers(2**32)),
            self.max_iterations,
        )


def multistart(
    search: LocalSearch, count: int, guesses: Sequence[np.ndarray], runner: Runner
) -> list[Descent]:
    """Run `count` starts: first the guesses, then random points.

    Raises
    ------
    RunError
        If every start fails, with some of the reasons.
    """
    check_starts(count)
    tasks = {str(k): (k, guesses[k] if k < len(guesses) else search.start_point(k)) for k in range(count)}
    descents = [from_arrays(Descent, stored) for stored in runner.map(search, tasks, label="Fitting")]
    raise_if_all_failed(descents, count)
    return [replace(d, origin="nominal" if k < len(guesses) else "random") for k, d in enumerate(descents)]


def check_optimizer(name: str, *also: str) -> None:
    known = (*also, *OPTIMIZERS)
    require(name in known, f"There is no optimizer {name!r}, only {', '.join(known)}.")


def check_starts(count: int, least: int = 1) -> None:
    require(
        least <= count <= MOST_STARTS,
        f"starts must be at least {least} and at most {MOST_STARTS:,}; got {count}.",
    )


def raise_if_all_failed(descents: Sequence[Descent], count: int) -> None:
    if all(np.isinf(descent.value) for descent in descents):
        reasons = list(dict.fromkeys(descent.message for descent in descents))[:3]
        raise RunError("\n  ".join([f"All {count} starts failed. Among the reasons:", *reasons]))


def nominal_guess(search: LocalSearch) -> list[np.ndarray]:
    """The nominal values, if there are any, with a random value for each that is missing."""
    nominal = search.reduced.objective.nominal
    if not (missing := np.isnan(nominal)).any():
        return [nominal]
    return [] if missing.all() else [np.where(missing, search.start_point(0), nominal)]
