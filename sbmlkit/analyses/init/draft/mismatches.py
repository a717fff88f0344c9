"""Differences between a model and its data that no rate constant can mend."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

import pandas as pd

from sbmlkit.analyses.init.draft.matching import Match
from sbmlkit.errors import first_few
from sbmlkit.problem.problem import Observable, Problem

_MOST_SPELLED_OUT = 3
_RELATIVE_UNIT = re.compile(r"(?i)a\.? ?u\.?$|arb|norm|rel|fold|r[fl]u|% of")
_FAR_START = 0.2  # of the largest measured value
_FAR_SIZE = 100.0  # a factor between the model's values and the data's that suggests other units


def mismatches(problem: Problem, simulations: pd.DataFrame) -> Iterator[str]:
    """`simulations` is the measurement table with a column `simulation`."""
    points = len(simulations.drop_duplicates(["observableId", "simulationConditionId", "time"]))
    if len(problem.estimated) >= points:
        yield f"{points} points cannot determine {len(problem.estimated)} parameters. Choose with --estimate."
    values, keys = simulations[["measurement", "simulation"]], simulations["observableId"]
    sizes = values.abs().groupby(keys, sort=False).max()
    starts = values[simulations["time"] == 0].groupby([keys, simulations["simulationConditionId"]]).mean()
    misses = (starts["measurement"] - starts["simulation"]).abs().sort_values(ascending=False)
    worst = starts.loc[misses.index].droplevel(1).groupby(level=0).head(1)
    found = {}
    for key, size, reach in sizes.itertuples():
        observable = problem.observables[key]
        mismatch = _other_size(observable.name, size, reach)
        if not mismatch and key in worst.index:
            measured, simulated = worst.loc[key]
            mismatch = _other_start(problem, observable, measured, simulated, size)
        if mismatch:
            found[observable.name] = mismatch
    if len(found) <= _MOST_SPELLED_OUT:
        yield from found.values()
    else:
        (_, first), *others = found.items()
        yield f"{first} These differ from the model in their start or size too: {first_few(dict(others))}."


def doubtful_matches(matches: Collection[Match], relative: Collection[str]) -> Iterator[str]:
    """Names that fit the model by their spelling, but perhaps not by what they hold."""
    unscaled = [
        m.name
        for m in matches
        if _RELATIVE_UNIT.match(m.unit) and m.how != "given" and m.name not in relative
    ]
    if unscaled:
        yield (
            f"The values of {first_few(unscaled)} are in relative units, but are compared with the model as "
            f"they are. To estimate their scale, add --relative '{unscaled[0]}'."
        )
    names = defaultdict(set)
    for match in matches:
        names[match.formula].add(match.name)
    for formula, own in names.items():
        if len(own) > 1:
            yield (
                f"{first_few(sorted(own))} all measure {formula}. If one was calculated from another, leave "
                f"it out with --column NAME=ignore."
            )


def _other_size(name: str, size: float, reach: float) -> str:
    advice = f"To convert, add --match '{name}=FACTOR * ID'; for arbitrary units, --relative '{name}'."
    if size and reach and max(size / reach, reach / size) > _FAR_SIZE:
        return f"{name} reaches {size:.3g} in the data but {reach:.3g} in the model. {advice}"
    return ""


def _other_start(
    problem: Problem, observable: Observable, measured: float, simulated: float, size: float
) -> str:
    model, species = problem.model, observable.formula.name
    adjustable = any(
        len(periods) > 1 or species in periods[0].changes for periods in problem.experiments.values()
    )
    if adjustable or species not in model.states or model.initial[species].op != "number":
        return ""
    if not abs(measured - simulated) > _FAR_START * size:
        return ""
    return (
        f"{observable.name} starts at {measured:.3g} in the data but {simulated:.3g} in the model. "
        f"Correct the model, or add --initial {species}."
    )
