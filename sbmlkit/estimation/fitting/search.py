"""The default search: explorations until the best value has been found again, and pyPESTO to finish it."""

import math
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import Faults, RunError, require
from sbmlkit.estimation.fitting.closed_form import Reduced
from sbmlkit.estimation.fitting.descent import Descent
from sbmlkit.estimation.fitting.effort import Effort
from sbmlkit.estimation.fitting.exploration import CLOSE, Exploration, Explored
from sbmlkit.estimation.fitting.multistart import LocalSearch, nominal_guess, raise_if_all_failed
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.problem import Problem
from sbmlkit.runs.outcomes import as_arrays, from_arrays
from sbmlkit.runs.run import fingerprint
from sbmlkit.runs.runner import Arrays, Runner

BUDGET = 120  # seconds of `Effort`
_NEEDED = 2.5  # explorations that end at the best value. One that had to learn its way there counts half.
_FIRST_INHERITING = 4  # from here on, every other exploration goes on from the optima of earlier ones
_INHERITED, _FINISHED = 5, 2
_MOST_EXPLORATIONS = 256
_SECONDS_BEFORE_WORKERS = 2.0  # about what they take to start
_SHARE_OF_REST = 0.25  # of the budget, for one exploration
_FINISHING_SHARE = 0.3  # of the budget: so much more may go into running a best point to convergence
_SPENT = 0.9  # after this share of it none begins


@dataclass(frozen=True)
class Searched:
    """`descents` are the best ends of all explorations, best first."""

    descents: list[Descent]
    starts: int
    failed: int
    explorations: int  # the independent ones
    explorations_at_best: int
    confirmed: bool  # if not, the budget ended the search

    @property
    def summary(self) -> dict[str, int | bool]:
        return {name: value for name, value in vars(self).items() if name != "descents"}


@dataclass(frozen=True)
class _Task:
    index: int
    seconds: float
    guesses: Sequence[np.ndarray]
    known: Sequence[np.ndarray]


@dataclass(frozen=True)
class _Explorer:
    """The runner's work. A problem that has no Hessian to offer gets one descent in place of many."""

    search: LocalSearch

    def __call__(self, task: _Task) -> Arrays:
        search, objective = self.search, self.search.reduced.objective
        if search.optimizer != "lbfgs" and (search.reduced.lower < search.reduced.upper).any():
            exploration = Exploration(
                search.reduced, search.seed, task.index, task.seconds, search.max_iterations
            )
            return as_arrays(exploration.run(task.guesses, task.known))
        effort, start = Effort(objective), [*task.guesses, search.start_point(task.index)][0]
        # One descent that comes near its end is worth more than several that do not, so the first gets all.
        search = _limited(search, start, task.seconds / (_SHARE_OF_REST if task.index == 0 else 1), effort)
        with effort.counting(1, differentiated=True):
            found = from_arrays(Descent, search((task.index, start)))
        found = replace(found, origin="nominal" if task.guesses else "random")
        return as_arrays(Explored.of(objective, [found], 1, int(np.isinf(found.value)), True, effort.seconds))


def _limited(search: LocalSearch, start: np.ndarray, seconds: float, effort: Effort) -> LocalSearch:
    """With no more steps than fit in `seconds`, judged by one at `start`, which a fresh `effort` counts."""
    with effort.counting(1, differentiated=True), suppress(RunError):
        search.reduced.without_hessian(start[search.reduced.outer])
    return replace(search, max_iterations=min(search.max_iterations, math.ceil(seconds / effort.seconds)))


def search_objective(problem: Problem, engine: str, tolerance: float) -> Objective:
    """An objective to search on. Derivatives only choose the steps, so they may be less accurate."""
    faults = Faults()
    if not problem.estimated:
        faults.append(f"{problem.name} has no parameter to estimate. Set 'estimate' to 1 for some.")
    if problem.measurements.filter(["value", "lower"]).isna().all(axis=None):
        faults.append(f"{problem.name} has no measured value to fit.")
    faults.raise_any()
    return Objective(problem, engine, Accuracy(tolerance, sensitivity_factor=100), rounding=1e-3)


def find_optima(problem: Problem, seed: int, runner: Runner, engine: str = "auto") -> list[Descent]:
    """The optima that `fit` finds by default, best first."""
    return default_search(Reduced(search_objective(problem, engine, 1e-8)), seed, runner).descents


def check_budget(budget: float) -> None:
    require(1 <= budget < 1e9, f"budget must be at least 1 second, and finite; got {budget}.")


def default_search(
    reduced: Reduced,
    seed: int,
    runner: Runner,
    *,
    nominal: bool = True,
    budget: float = BUDGET,
    max_iterations: int = 1000,
) -> Searched:
    """Explorations in the order of their numbers, so the result does not depend on the workers.

    Raises
    ------
    RunError
        If every start fails, with some of the reasons.
    """
    search = LocalSearch(reduced, seed, reduced.optimizer, max_iterations)
    guesses, quiet = nominal_guess(search) if nominal else [], replace(runner, progress=False)
    done: list[Explored] = []
    while not _has_ended(done, budget):
        first, learnt = len(done), done[: _epoch(len(done))]
        parallel = runner.local_cores if _spent(done) > _SECONDS_BEFORE_WORKERS else 1
        last = min(first + (parallel if runner.scheduler is None else _MOST_EXPLORATIONS), _next_epoch(first))
        seconds = _SHARE_OF_REST * (budget - _spent(learnt))
        tasks = {
            f"{k} of {budget:g}": _Task(
                k, seconds, guesses * (k == 0), _best_points(learnt) if _inherits(k) else []
            )
            for k in range(first, last)
        }
        for stored in list(quiet.map(_Explorer(search), tasks, label="Exploring")):
            if not _has_ended(done, budget):  # one worker would not have run the others
                done.append(from_arrays(Explored, stored))
        if runner.progress and _spent(done) > _SECONDS_BEFORE_WORKERS:
            state = f"least cost {_least(done):.6g}, {min(_spent(done) / budget, 1):.0%} of the budget"
            print(
                f"Fitting: {sum(found.starts for found in done)} starts, {state}", file=sys.stderr, flush=True
            )
    starts, descents = sum(found.starts for found in done), _sorted(done)
    raise_if_all_failed(descents, starts)
    if search.optimizer == "fides":
        finish = _limited(search, descents[0].x, _FINISHING_SHARE * budget, Effort(reduced.objective))
        descents = _finished(descents, finish, replace(quiet, workers=1))
    independent = sum(not _inherits(k) for k in range(len(done)))
    failed = sum(found.failed for found in done)
    return Searched(descents, starts, failed, independent, len(_at_best(done)), _is_confirmed(done))


def _epoch(index: int) -> int:
    """The number of explorations that this one may learn from. It is the same however they are run."""
    return 0 if index < _FIRST_INHERITING else 1 << (index.bit_length() - 1)


def _next_epoch(index: int) -> int:
    return max(2 * _epoch(index), _FIRST_INHERITING)


def _inherits(index: int) -> bool:
    return index >= _FIRST_INHERITING and index % 2 == 0


def _best_points(done: Sequence[Explored]) -> list[np.ndarray]:
    """One from each exploration, as the optima of a single one are much alike."""
    descents = sorted((min(found.descents, key=lambda d: d.value) for found in done), key=lambda d: d.value)
    return [descents[k].x for k in _distinct(descents)[:_INHERITED]]


def _has_ended(done: Sequence[Explored], budget: float) -> bool:
    if not done:
        return False
    hopeless = len(done) > _NEEDED and np.isinf(_least(done))
    return (
        hopeless or _is_confirmed(done) or _spent(done) > _SPENT * budget or len(done) == _MOST_EXPLORATIONS
    )


def _spent(done: Sequence[Explored]) -> float:
    return sum(found.seconds for found in done)


def _least(done: Sequence[Explored]) -> float:
    return float(min(found.values.min() for found in done))


def _at_best(done: Sequence[Explored]) -> list[Explored]:
    """Those of the independent explorations."""
    best = min(done, key=lambda found: found.values.min())
    return [found for k, found in enumerate(done) if not _inherits(k) and found.agrees_with(best)]


def _is_confirmed(done: Sequence[Explored]) -> bool:
    """A value that only learning reaches lies in a rugged landscape, where a better one may still hide."""
    return sum(1 if found.direct else 0.5 for found in _at_best(done)) >= _NEEDED


def _sorted(done: Sequence[Explored]) -> list[Descent]:
    return sorted((descent for found in done for descent in found.descents), key=lambda d: d.value)


def _distinct(descents: Sequence[Descent]) -> list[int]:
    """The first of each value, among sorted descents that did not fail."""
    positions: list[int] = []
    for position, descent in enumerate(descents):
        if descent.value < np.inf and (
            not positions or descent.value > descents[positions[-1]].value + CLOSE
        ):
            positions.append(position)
    return positions


def _finished(descents: list[Descent], search: LocalSearch, runner: Runner) -> list[Descent]:
    """The best point goes on to convergence, and so does a runner-up that may still overtake it."""
    chosen = [k for k in _distinct(descents)[:_FINISHED] if not (k and descents[k].converged)]
    chosen = [k for k in chosen if descents[k].value < descents[0].value + 10 * CLOSE]
    tasks = {fingerprint([descents[k].x, search.max_iterations]): (0, descents[k].x) for k in chosen}
    for k, stored in zip(chosen, list(runner.map(search, tasks, label="Finishing")), strict=True):
        found, before = from_arrays(Descent, stored), descents[k]
        descents[k] = replace(found, evaluations=found.evaluations + before.evaluations, origin=before.origin)
    return sorted(descents, key=lambda descent: descent.value)
