"""Running a plan's estimators: the members go to the file, and the first few are checked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from sbmlkit.analyses.adapt.method.outcomes import Estimator, accepted, joined, of_condition
from sbmlkit.analyses.adapt.method.quantities import Trajectories
from sbmlkit.analyses.adapt.method.replay import replay_differences
from sbmlkit.analyses.adapt.method.study import ConditionStudy
from sbmlkit.analyses.adapt.method.summary import Fitted
from sbmlkit.analyses.adapt.method.whole_course.members import PosteriorMembers
from sbmlkit.analyses.adapt.store import TrajectoryFile
from sbmlkit.estimation.quantities import Quantity
from sbmlkit.runs.runner import Arrays, Runner, chunks

CHUNK = 250  # the most members of one task: enough to hide NumPy's overhead
CONTROL_MEMBERS, EVIDENCE_MEMBERS = 125, 125
REPLAYED = 3
_MOST_TANGENTS, _MOST_VALUES = 300_000, 10_000_000  # in a chunk: at one time, and along its trajectories


def chunk_size(studies: Sequence[ConditionStudy], quantities: int) -> int:
    """Fewer members go together in a large study, which bounds memory and lets workers share the work."""
    tangents = sum(len(study.problem.model.variables) * len(study.drifting) for study in studies)
    most = min(
        _MOST_TANGENTS / tangents, _MOST_VALUES / (sum(len(study.grid) for study in studies) * quantities)
    )
    return min(CHUNK, next((size for size in (250, 125, 50) if size <= most), 25))


def run_estimators(
    estimators: Mapping[str, Estimator],
    samples: int,
    quantities: Mapping[str, Quantity],
    tolerance: float,
    runner: Runner,
) -> tuple[list[Fitted], TrajectoryFile]:
    """Return each condition's members, and the open file of their trajectories."""
    scouting = {role: own for role, own in estimators.items() if isinstance(own, PosteriorMembers)}
    found = list(runner.map(PosteriorMembers.scout, scouting, label="ADAPT first fits"))
    ready = {
        **estimators,
        **{r: replace(own, scouts=s) for (r, own), s in zip(scouting.items(), found, strict=True)},
    }
    main, studies = ready["members"], ready["members"].studies
    size = min(chunk_size(studies, len(quantities)), CHUNK // 2 if "members" in scouting else CHUNK)
    times = np.unique(np.concatenate([study.grid for study in studies]))
    file = TrajectoryFile([study.experiment for study in studies], samples, times, quantities, size)
    counts = {"members": samples, "control": min(samples, CONTROL_MEMBERS), "evidence": EVIDENCE_MEMBERS}
    tasks = {
        f"{role} {key}": (role, span) for role in ready for key, span in chunks(counts[role], size).items()
    }
    evaluators = [Trajectories(study, quantities) for study in studies]
    steps = [
        slice(first := int(times.searchsorted(study.grid[0])), first + len(study.grid)) for study in studies
    ]
    kept: list[dict[str, list[Arrays]]] = [{role: [] for role in ready} for _ in studies]
    differences = [np.zeros(0)] * len(studies)
    for (role, span), arrays in zip(
        tasks.values(), runner.map(partial(_fit, ready), tasks, label="ADAPT"), strict=True
    ):
        for which, study in enumerate(studies):
            members = of_condition(arrays, which)
            if role != "members":
                members = accepted(members)
                members["courses"] = evaluators[which].of(members)
            else:
                file.write(which, span, steps[which], evaluators[which].of(members))
                checked = {key: part[:REPLAYED] for key, part in accepted(members).items()}
                if len(checked["table"]) and not len(differences[which]) and study.stepper.name == "compiled":
                    runnable = main.runnable(which, checked)
                    differences[which] = replay_differences(study, runnable, checked["changing"], tolerance)
            kept[which][role].append({key: part for key, part in members.items() if key != "changing"})
    fits = []
    for which, study in enumerate(studies):
        own = {role: joined(parts) for role, parts in kept[which].items()}
        read = partial(file.read, which, steps[which])
        fits.append(
            Fitted(study, own["members"], read, own.get("control"), own.get("evidence"), differences[which])
        )
    _add_members(file, fits)
    if isinstance(main, PosteriorMembers):
        _add_knots(file, main, fits)
    return fits, file


def _fit(estimators: Mapping[str, Estimator], task: tuple[str, range]) -> Arrays:
    return estimators[task[0]].fit(task[1])


def _add_members(file: TrajectoryFile, fits: Sequence[Fitted]) -> None:
    """Who was accepted, and each member's parameter table and values at the start, at full precision."""
    problem = fits[0].study.problem
    outside = {name: k for k, name in enumerate(problem.parameters) if name not in problem.model.index}
    initial = [
        np.hstack([fit.members["initial"], fit.members["table"][:, list(outside.values())]]) for fit in fits
    ]
    file.add_dimension("variable", [*problem.model.variables, *outside])
    file.add_dimension("table_parameter", list(problem.parameters))
    file.add("initial", ("condition", "sample", "variable"), np.array(initial))
    file.add(
        "table", ("condition", "sample", "table_parameter"), np.array([fit.members["table"] for fit in fits])
    )
    file.add("accepted", ("condition", "sample"), np.array([fit.accepted for fit in fits]))


def _add_knots(file: TrajectoryFile, estimator: PosteriorMembers, fits: Sequence[Fitted]) -> None:
    """The drift as it was fitted, and its size, by which it goes on. NaN pads where conditions differ."""
    ids = list(dict.fromkeys(name for fit in fits for name in fit.study.drifting))
    most = max(group.shape[1] for group in estimator.posterior.groups)
    times = np.full((len(fits), most), np.nan)
    values = np.full((len(fits), len(fits[0].accepted), most, len(ids)), np.nan)
    sizes = values[:, :, 0].copy()
    for which, (fit, group) in enumerate(zip(fits, estimator.posterior.groups, strict=True)):
        columns, count = [ids.index(name) for name in fit.study.drifting], group.shape[1]
        times[which, :count], sizes[which][:, columns] = group.prior.knots, fit.members["sizes"]
        values[which][:, :count, columns] = group.prior.values_of(fit.members["levels"])
    file.add_dimension("drifting", ids)
    file.add_dimension("knot", np.arange(most))
    file.add("knot_times", ("condition", "knot"), times)
    file.add("knots", ("condition", "sample", "knot", "drifting"), values)
    file.add("drift_sizes", ("condition", "sample", "drifting"), sizes)
