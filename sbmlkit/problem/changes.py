"""What-if changes to a running model: how users write them, and which can be made."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sbmlkit.errors import Faults, InputError, did_you_mean, first_few, require
from sbmlkit.problem.expression import Expr, symbols
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.model import Model
from sbmlkit.problem.problem import Problem, start_of

UNCHANGED = "unchanged"
OUTSET = -math.inf  # the time of a change that any pre-equilibration and all initial values follow

_CHANGE = re.compile(r"([^:=@]+):([^:=@]+)=([^@]+)(?:@([^@]+))?")


@dataclass(frozen=True)
class Change:
    """From `time` on, `target` is `formula`, in which its own id stands for what it would have been."""

    target: str
    formula: Expr
    time: float


def split_change(text: str) -> tuple[str, str, str, str]:
    """The scenario, the id, the formula and the time, or "" for none, of NAME:ID=FORMULA[@TIME]."""
    if (parts := _CHANGE.fullmatch(text.strip())) is None:
        raise InputError("write it as NAME:ID=FORMULA or NAME:ID=FORMULA@TIME, as in 'more:k=1.2*k@56'.")
    name, target, formula, time = (part.strip() for part in parts.groups(""))
    require(name != UNCHANGED, f"{UNCHANGED!r} is the scenario without a change. Choose another name.")
    return name, target, formula, time


def read_scenarios(texts: Iterable[str], problem: Problem) -> dict[str, tuple[Change, ...]]:
    """Each scenario's changes, in order of time."""
    scenarios: dict[str, list[Change]] = {UNCHANGED: []}
    known, faults = [*problem.model.quantities, *problem.parameters], Faults()
    for text in texts:
        with faults.gather(f"The change {text[:100]!r}"):
            name, target, written, time = split_change(text)
            if target not in known:
                raise InputError(f"the model has no id {target!r}.{did_you_mean(target, known)}")
            formula = parse_formula(written)
            problem.model.expand(formula, problem.parameters)
            change = Change(target, formula, read_time(time or "0"))
            require(change.time < math.inf, "its time must be finite, or -inf for the outset.")
            require(
                change.time > OUTSET or not acts_once(problem.model, target),
                f"{target} is set once, so it needs a finite time.",
            )
            earlier = scenarios.setdefault(name, [])
            require(
                all((other.target, other.time) != (target, change.time) for other in earlier),
                f"{name} already changes {target} at time {change.time:g}. Keep one of the two.",
            )
            earlier.append(change)
    faults.raise_any()
    return {name: tuple(sorted(changes, key=lambda c: c.time)) for name, changes in scenarios.items()}


def read_time(text: str) -> float:
    time = parse_formula(text).value
    require(not math.isnan(time), f"the time {text.strip()!r} must be a number, in the model's unit.")
    return time


def acts_once(model: Model, target: str) -> bool:
    """A state or a compartment's size is set once. Anything else follows the formula from then on."""
    is_compartment = target in model.index and model.quantities[target].kind == "compartment"
    return is_compartment or target in model.states


def starting_changes(problem: Problem, changes: Sequence[Change]) -> list[Change]:
    """The changes that are in force as the initial values are set.

    They are those from the outset, and those to ids that only give others their initial values, as a dose
    may. A dose that events repeat counts too, if it is changed from the very start.
    """
    model = problem.model
    running = [*model.rates, *model.definitions.values(), *(event.trigger for event in model.events)]
    felt = set(symbols([*running, *(observable.formula for observable in problem.observables.values())]))
    repeated = set(symbols(value for event in model.events for value in event.assignments.values()))
    earliest = min(periods[0].start for periods in problem.experiments.values())
    return [
        change
        for change in changes
        if change.time == OUTSET
        or (
            change.target not in felt
            and (change.target not in repeated or change.time <= earliest)
            and not acts_once(model, change.target)
            and started_by(problem, change.target)
        )
    ]


def kept_at_start(problem: Problem, changes: Sequence[Change]) -> dict[str, list[str]]:
    """For each changed id that also acts on rates, the values that were set from it and do not follow."""
    following = starting_changes(problem, changes)
    running = (c.target for c in changes if c not in following and not acts_once(problem.model, c.target))
    return {name: kept for name in running if (kept := started_by(problem, name))}


def started_by(problem: Problem, name: str) -> list[str]:
    """The ids whose values the model or a condition sets from this one at the start."""
    own = [(key, value) for key, value in problem.model.initial.items() if key not in problem.parameters]
    for condition, periods in problem.experiments.items():
        begins = start_of(problem.experiments[condition])
        own += [item for period in periods if period.start <= begins for item in period.changes.items()]
    return list(dict.fromkeys(key for key, value in own if key != name and name in symbols([value])))


def check_starting_changes(problem: Problem, condition: str, changes: Sequence[Change], drifts: bool) -> None:
    """Such a change would do nothing, unless the model really starts from the values that it sets."""
    first = problem.experiments[condition][0]
    for change in starting_changes(problem, changes):
        targets = started_by(problem, change.target)
        constants = [name for name in targets if name not in problem.model.states]
        if drifts and constants:
            raise InputError(
                f"{change.target} gives {first_few(constants)} a value at the start, which a drift may "
                f"replace. Change {constants[0]} itself."
            )
        if change.time > first.start:
            raise InputError(
                f"{change.target} only gives {first_few(targets)} a value before time {change.time:g} in "
                f"{condition}, so changing it then would do nothing. Change {targets[0]} itself, or write "
                "@-inf for a change from the outset."
            )
