"""One exploration: generations of descents, each begun from what the earlier ones found, until none gains.

It depends on the seed and its own number alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sbmlkit.errors import RunError
from sbmlkit.estimation.fitting.closed_form import Reduced
from sbmlkit.estimation.fitting.coordinates import Coordinates
from sbmlkit.estimation.fitting.descent import Descent
from sbmlkit.estimation.fitting.effort import Effort
from sbmlkit.estimation.fitting.evolution import Evolution
from sbmlkit.estimation.fitting.new_starts import NewStarts, Optimum
from sbmlkit.estimation.fitting.race import Pace, Racer
from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.solver import Solution
from sbmlkit.runs.runner import member_generator

CLOSE = 0.1  # costs that differ by less are one value to a search
_COARSE = ((1e-4, 1000), (1e-4, 1000), (1e-5, 10_000))  # tolerance and most steps, by turns
_MEDIUM = 1e-6, 20_000
_FIRST, _REFINING = Pace(6, 10, 100), Pace(10, 30, 300, damping=1e-8)
_WARMING, _FINISHING = replace(_FIRST, most_steps=40), Pace(4, 100, 15, damping=1e-8)
_GENERATION = 8, 32  # the least and the most descents
_PARAMETERS_PER_IDLE_TURN = 6  # so many buy one more generation without a gain
_FAILING_SHARE = 0.75
_SAME_CURVE = 1e-4  # relative
_STEPS_AFFORDED = 200  # for each descent of a generation: enough to leave time for those that learn from it
_FEWEST = 4  # descents of a generation, however costly
_BY_OBSERVABLE = 0.7  # the share of warm-ups that begin with some observables, and not with early times
_CHOICES = 3  # a start is the best of so many points
_OPTIMA, _REFINED = 5, 3  # how many are remembered, and how many of a generation may join them
_EMPHASES = (1e-6, 1e-3, 3e-2)  # the weights of the other observables, stage by stage
_AGREEING_SHARE = 0.25  # if so many starts from anywhere end at the best value, there is little to learn
_STALLED = 0.02  # a descent that ends though a cautious step promises so much has not reached an optimum
_NEW_GROUND = 1.0  # the gain after which another evolution is worth its time
_EVOLVING_SHARE = 0.3  # of an exploration's time, at most, for one evolution
_CATCHING_UP = 12.0  # how far behind the best an evolution may begin
_REPORTED, _NEAR_BEST, _DISTINCT = 8, 3.0, 0.05  # how many ends, within what cost, how many units apart


@dataclass(frozen=True)
class Explored:
    """The arrays have a row for each of the best points that descents ended at, and each failure reported."""

    x: np.ndarray  # all estimated parameters
    values: np.ndarray
    converged: np.ndarray
    messages: np.ndarray
    evaluations: np.ndarray
    origins: np.ndarray
    starts: int
    failed: int  # starts that could not be evaluated
    direct: bool  # did the first generation reach the best value?
    seconds: float
    simulation: np.ndarray  # at the best point

    @staticmethod
    def of(
        objective: Objective,
        descents: Sequence[Descent],
        starts: int,
        failed: int,
        direct: bool,
        seconds: float,
    ) -> "Explored":
        columns = map(np.array, zip(*(vars(descent).values() for descent in descents), strict=True))
        best = min(descents, key=lambda descent: descent.value)
        prediction = objective.many(best.x[None], derivatives=False).prediction
        simulation = prediction.simulation[0, objective.likelihood.rows]
        return Explored(*columns, starts, failed, direct, seconds, simulation)  # type: ignore[call-arg, arg-type]

    def agrees_with(self, best: "Explored") -> bool:
        """Where the noise is tiny, integration error alone parts the costs of one optimum."""
        if self.values.min() < best.values.min() + CLOSE:
            return True
        sizes = np.abs(best.simulation)
        errors = np.abs(self.simulation - best.simulation) / (sizes + _SAME_CURVE * sizes.max() + 1e-300)
        return bool(self.values.min() < np.inf and errors.max() < _SAME_CURVE)

    @property
    def descents(self) -> list[Descent]:
        columns = self.values, self.converged, self.messages, self.evaluations, self.origins
        return [Descent(*row) for row in zip(self.x, *(column.tolist() for column in columns), strict=True)]


class _End(NamedTuple):
    cost: float
    x: np.ndarray
    origin: str
    evaluations: int


class Exploration:
    """It ends after an `Effort` of `seconds` at the latest. No descent takes more than `max_iterations`."""

    def __init__(self, reduced: Reduced, seed: int, index: int, seconds: float, max_iterations: int) -> None:
        self._random = member_generator(seed, index, 2)
        self._fine, self._coordinates = reduced, Coordinates(reduced)
        self._racer = Racer(self._coordinates, Effort(reduced.objective), seconds, max_iterations)
        self._coarse = self._at(*_COARSE[index % len(_COARSE)])
        self._medium = self._at(*_MEDIUM)
        self._starts = NewStarts(self._coordinates, self._random)
        self._size = int(np.clip(4 * len(reduced.outer), *_GENERATION))
        self._optima: list[Optimum] = []
        self._ends: list[_End] = []
        self._tried = self._failed = 0
        self._evolved = np.inf  # the best value after the last evolution

    def run(self, guesses: Sequence[np.ndarray], known: Sequence[np.ndarray]) -> Explored:
        """Both have all estimated parameters. `guesses` are starts, and `known` the optima to go on from."""
        with np.errstate(all="ignore"):
            descents = [self._from_guess(guess) for guess in guesses]
            if len(known):
                self._refine(self._coordinates.of(np.array(known)[:, self._fine.outer]), "learnt", np.inf)
            first = self._best if self._racer.out_of_time else self._explore()
            descents += self._finished()
        direct, seconds = first < self._best + CLOSE, self._racer.effort.seconds
        return Explored.of(self._fine.objective, descents, self._tried, self._failed, direct, seconds)

    def _from_guess(self, guess: np.ndarray) -> Descent:
        """The user's own start is never dropped for lagging, and never integrated coarsely."""
        start = self._coordinates.of(guess[None, self._fine.outer])
        found = self._racer.race(self._fine, start, _REFINING, np.inf)
        self._remember(found)
        self._tried, self._failed = self._tried + 1, self._failed + int(np.isinf(found.cost[0]))
        return self._descent(found.x[0], found.converged[0], found.evaluations[0], "nominal")

    def _explore(self) -> float:
        """Returns the best value after the first generation."""
        racer, before = self._racer, self._racer.effort.seconds
        racer.terms(self._coarse, self._starts.anywhere(1))
        affordable = (racer.seconds - before) / (racer.effort.seconds - before) / _STEPS_AFFORDED
        self._size = int(np.clip(affordable, _FEWEST, self._size))
        costs = self._generation(learnt=False, warm=False)
        if np.isinf(costs).mean() > _FAILING_SHARE:  # the model may need more steps or accuracy than most
            self._coarse = self._medium = self._fine
            costs = self._generation(learnt=False, warm=False)
        first, idle, turn = self._best, 0, 0
        if np.mean(costs < first + CLOSE) < _AGREEING_SHARE:
            patience = 2 + len(self._fine.outer) // _PARAMETERS_PER_IDLE_TURN
            while idle < patience and not self._racer.out_of_time:
                before, turn = self._best, turn + 1
                # By turns: warmed up from anywhere; near the optima; the same warmed up; near them again.
                self._generation(learnt=turn % 4 != 1 and bool(self._optima), warm=turn % 2 == 1)
                if turn % 2 == 0:
                    self._evolve()
                idle = 0 if self._best < before - CLOSE else idle + 1
        return first

    def _evolve(self) -> None:
        """Go on without derivatives from a good descent that stalled where its gradient still leads on."""
        racer, bounds = self._racer, (self._coordinates.lower, self._coordinates.upper)
        if racer.out_of_time or not self._best < self._evolved - _NEW_GROUND:
            return
        near = (optimum for optimum in self._optima if optimum.cost < self._best + _CATCHING_UP)
        if stalled := [optimum for optimum in near if optimum.promised(*bounds) > _STALLED]:
            start = stalled[self._random.integers(len(stalled))]
            cloud = Evolution(start.x, start.hessian, *bounds, self._random)
            end = min(racer.effort.seconds + _EVOLVING_SHARE * racer.seconds, racer.seconds)
            found = cloud.run(partial(racer.values, self._coarse), lambda: racer.effort.seconds > end)
            self._refine(found, "learnt", self._best)
            self._evolved = self._best

    @property
    def _best(self) -> float:
        return self._optima[0].cost if self._optima else np.inf

    def _generation(self, *, learnt: bool, warm: bool) -> np.ndarray:
        racer, count = self._racer, self._size
        if learnt:
            choices = self._starts.near(self._optima, count, _CHOICES)
        else:
            choices = self._starts.anywhere(count * _CHOICES).reshape(count, _CHOICES, -1)
        values = racer.values(self._coarse, choices.reshape(count * _CHOICES, -1)).reshape(count, -1)
        starts = choices[np.arange(count), values.argmin(axis=1)]
        self._tried += count
        self._failed += int(np.isinf(values).all(axis=1).sum())
        for weights in self._emphases() if warm else ():
            found = racer.race(self._coarse, starts, _WARMING, weights=weights)
            starts = found.x[np.argsort(found.cost, kind="stable")[: max(len(starts) * 2 // 3, 1)]]
        target = self._optima[:_REFINED][-1].cost if self._optima and learnt else None
        found, origin = racer.race(self._coarse, starts, _FIRST, target), "learnt" if learnt else "random"
        known = [optimum.cost for optimum in self._optima]
        chosen: list[int] = []
        worst = known[-1] + 1 if len(known) == _OPTIMA else np.inf
        for k in np.argsort(found.cost, kind="stable")[: np.isfinite(found.cost).sum()]:
            is_new = all(abs(found.cost[k] - cost) > CLOSE / 3 for cost in known)
            if is_new and found.cost[k] < worst and len(chosen) < _REFINED:
                chosen.append(k)
                known.append(found.cost[k])
            elif not is_new:
                self._ends.append(_End(found.cost[k], found.x[k], origin, found.evaluations[k]))
        if chosen:
            target = min(self._best, found.cost.min() + 1)
            self._refine(found.x[chosen], origin, target, found.evaluations[chosen])
        return found.cost

    def _emphases(self) -> list[np.ndarray]:
        """Weights that begin with one observable, or with the early times, and take in the rest by stages.

        A part of a pathway, or one period of an oscillation, has far fewer optima than the whole.
        """
        likelihood = self._fine.objective.likelihood
        table = likelihood.measurements.iloc[likelihood.rows]
        codes, names = table["observable"].factorize()
        if len(names) > 1 and self._random.random() < _BY_OBSERVABLE:
            order = self._random.permutation(len(names))
            first = order <= self._random.integers(len(names) // 2)
            return [np.where(first[codes], 1, weight) for weight in _EMPHASES]
        ranks = table["time"].rank(method="min", pct=True).to_numpy()
        shares = np.geomspace(self._random.uniform(0.2, 0.5), 1, len(_EMPHASES) + 1)[:-1]
        return [np.where(ranks <= share, 1, _EMPHASES[0]) for share in shares]

    def _refine(self, points: np.ndarray, origin: str, target: float, spent: np.ndarray | int = 0) -> None:
        found = self._racer.race(self._medium, points, _REFINING, target)
        self._remember(found)
        rows = zip(found.cost, found.x, found.evaluations + spent, strict=True)
        self._ends += [_End(cost, x, origin, count) for cost, x, count in rows if cost < np.inf]

    def _remember(self, found: Solution) -> None:
        (_, gradients, hessians), optima = self._racer.terms(self._medium, found.x), self._optima
        usable = np.flatnonzero(np.isfinite(found.cost + hessians.sum(axis=(1, 2))))
        optima += [Optimum(found.x[k], found.cost[k], gradients[k], hessians[k]) for k in usable]
        self._optima = []
        for optimum in sorted(optima, key=lambda optimum: optimum.cost):
            if len(self._optima) < _OPTIMA and all(optimum.cost > o.cost + CLOSE for o in self._optima):
                self._optima.append(optimum)

    def _finished(self) -> list[Descent]:
        """The remembered optima, and ends near the best that lie furthest from them, as mirror images do."""
        if not self._ends:  # then this start tells why, if a reason is needed
            return [self._descent(self._starts.anywhere(1)[0], False, 1, "random")]
        ends = sorted(self._ends, key=lambda end: end.cost)
        remembered = {optimum.cost for optimum in self._optima}
        chosen = [end for end in ends if end.cost in remembered][:_OPTIMA] or ends[:1]
        near = [end for end in ends if end.cost < self._best + _NEAR_BEST]
        while near and len(chosen) < _REPORTED:
            gaps = [min(np.abs(end.x - other.x).max() for other in chosen) for end in near]
            if max(gaps) < _DISTINCT:
                break
            chosen.append(near[int(np.argmax(gaps))])
        found = self._racer.race(self._fine, np.array([end.x for end in chosen]), _FINISHING, np.inf)
        rows = zip(found.x, found.converged, found.evaluations, chosen, strict=True)
        return [self._descent(x, done, count + end.evaluations, end.origin) for x, done, count, end in rows]

    def _descent(self, point: np.ndarray, converged: bool, evaluations: int, origin: str) -> Descent:
        try:
            x, evaluation = self._fine.solve(self._coordinates.to_outer(point))
        except RunError as error:
            return Descent(self._fine.objective.space.middle, np.inf, False, str(error), evaluations, origin)
        message = "Converged." if converged else "Dropped, as it gained too slowly."
        return Descent(x, evaluation.value, converged, message, evaluations, origin)

    def _at(self, tolerance: float, max_steps: int) -> Reduced:
        asked = self._fine.objective.simulator.accuracy
        return self._fine.with_accuracy(
            replace(asked, relative=max(tolerance, asked.relative), max_steps=max_steps)
        )
