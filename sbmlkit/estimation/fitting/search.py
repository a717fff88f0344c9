"""The default search: explorations until the best value has been found again, and pyPESTO to finish it."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import Faults, require
from sbmlkit.estimation.fitting.closed_form import Reduced
from sbmlkit.estimation.fitting.descent import Descent
from sbmlkit.estimation.fitting.exploration import CLOSE, Exploration, Explored
from sbmlkit.estimation.fitting.multistart import Search, nominal_guess, raise_if_all_failed
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.problem import Problem
from sbmlkit.runs.outcomes import as_arrays, from_arrays
from sbmlkit.runs.run import fingerprint
from sbmlkit.runs.runner import Arrays, Runner

BUDGET = 90  # CPU seconds
_NEEDED = 2.5  # explorations that end at the best value. One that had to learn its way there counts half.
_FIRST_INHERITING = 4  # from here on, every other exploration goes on from the optima of earlier ones
_INHERITED, _FINISHED = 5, 2
_MOST_EXPLORATIONS = 256
_SECONDS_BEFORE_WORKERS = 2.0  # about what they take to start
_LEAST_SHARE_LEFT = 0.02  # of the budget, to begin another exploration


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

    search: Search

    def __call__(self, task: _Task) -> Arrays:
        search, began = self.search, time.process_time()
        if search.optimizer != "lbfgs" and (search.reduced.lower < search.reduced.upper).any():
            exploration = Exploration(
                search.reduced, search.seed, task.index, task.seconds, search.max_iterations
            )
            return as_arrays(exploration.run(task.guesses, task.known))
        found = from_arrays(Descent, search((task.index, [*task.guesses, search.start_point(task.index)][0])))
        found = replace(found, origin="nominal" if task.guesses else "random")
        return as_arrays(
            Explored.of([found], 1, int(np.isinf(found.value)), True, time.process_time() - began)
        )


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
    """A search that is confirmed within its budget gives the same result on any number of workers.

    Raises
    ------
    RunError
        If every start fails, with some of the reasons.
    """
    search = Search(reduced, seed, reduced.optimizer, max_iterations)
    guesses, quiet = nominal_guess(search) if nominal else [], replace(runner, progress=False)
    done: list[Explored] = []
    spent, ended = 0.0, False
    while not ended:
        parallel = runner.scheduler is not None or spent > _SECONDS_BEFORE_WORKERS
        indices = _wave(
            len(done), 1 if not parallel else _MOST_EXPLORATIONS if runner.scheduler else runner.local_cores
        )
        tasks = {
            str(k): _Task(k, (budget - spent) / len(indices), guesses * (k == 0), _inherited(done, k))
            for k in indices
        }
        for stored in list(quiet.map(_Explorer(search), tasks, label="Exploring")):
            done.append(from_arrays(Explored, stored))
            spent += done[-1].seconds
            hopeless = len(done) > _NEEDED and np.isinf(_least(done))
            if ended := hopeless or _is_confirmed(done) or len(done) == _MOST_EXPLORATIONS:
                break
        ended = ended or spent > (1 - _LEAST_SHARE_LEFT) * budget
        if runner.progress and spent > _SECONDS_BEFORE_WORKERS:
            state = f"least cost {_least(done):.6g}, {spent:.0f} of {budget:g} CPU seconds"
            print(
                f"Fitting: {sum(found.starts for found in done)} starts, {state}", file=sys.stderr, flush=True
            )
    starts, descents = sum(found.starts for found in done), _sorted(done)
    raise_if_all_failed(descents, starts)
    if search.optimizer == "fides":
        descents = _finished(descents, search, replace(quiet, workers=1))
    independent = [found for k, found in enumerate(done) if not _inherits(k)]
    at_best = sum(found.values.min() < _least(done) + CLOSE for found in independent)
    failed = sum(found.failed for found in done)
    return Searched(descents, starts, failed, len(independent), at_best, _is_confirmed(done))


def _epoch(index: int) -> int:
    """The number of explorations that this one may learn from. It is the same however they are run."""
    return 0 if index < _FIRST_INHERITING else 1 << (index.bit_length() - 1)


def _wave(first: int, most: int) -> range:
    return range(first, min(first + most, max(2 * _epoch(first), _FIRST_INHERITING)))


def _inherits(index: int) -> bool:
    return index >= _FIRST_INHERITING and index % 2 == 0


def _inherited(done: Sequence[Explored], index: int) -> list[np.ndarray]:
    earlier = _sorted(done[: _epoch(index)]) if _inherits(index) else []
    return [earlier[k].x for k in _distinct(earlier)[:_INHERITED]]


def _least(done: Sequence[Explored]) -> float:
    return float(min(found.values.min() for found in done))


def _is_confirmed(done: Sequence[Explored]) -> bool:
    """A value that only learning reaches lies in a rugged landscape, where a better one may still hide."""
    limit = _least(done) + CLOSE
    reached = [found for k, found in enumerate(done) if found.values.min() < limit and not _inherits(k)]
    return sum(1 if found.direct else 0.5 for found in reached) >= _NEEDED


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


def _finished(descents: list[Descent], search: Search, runner: Runner) -> list[Descent]:
    """The best point goes on to convergence, and so does a runner-up that may still overtake it."""
    chosen = [k for k in _distinct(descents)[:_FINISHED] if not (k and descents[k].converged)]
    chosen = [k for k in chosen if descents[k].value < descents[0].value + 10 * CLOSE]
    tasks = {fingerprint(descents[k].x): (0, descents[k].x) for k in chosen}
    for k, stored in zip(chosen, list(runner.map(search, tasks, label="Finishing")), strict=True):
        found, before = from_arrays(Descent, stored), descents[k]
        descents[k] = replace(found, evaluations=found.evaluations + before.evaluations, origin=before.origin)
    return sorted(descents, key=lambda descent: descent.value)
