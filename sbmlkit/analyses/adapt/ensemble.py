"""Running ADAPT's ensembles: members to the file, beside the evidence, the control and the check."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method.evidence import weigh_evidence
from sbmlkit.analyses.adapt.method.members import Ensemble
from sbmlkit.analyses.adapt.method.quantities import Quantity, Trajectories
from sbmlkit.analyses.adapt.method.replay import replay_differences
from sbmlkit.analyses.adapt.method.study import Study
from sbmlkit.analyses.adapt.method.summary import Fitted
from sbmlkit.analyses.adapt.method.verdicts import judge_members
from sbmlkit.analyses.adapt.store import TrajectoryFile
from sbmlkit.estimation.solver import minimize_batch
from sbmlkit.runs.runner import Arrays, Runner, chunks

CHUNK = 250  # the most members that are fitted together: enough to hide NumPy's overhead
CONTROL_MEMBERS = 125
REPLAYED = 3
_MOST_TANGENTS, _MOST_VALUES = 300_000, 10_000_000  # in a chunk: at one time, and along its trajectories

Task = tuple[str, range]  # members, control or evidence; and which members


def chunk_size(study: Study, quantities: int) -> int:
    """Fewer members go together in a large study, which bounds memory and lets workers share the work."""
    tangents = len(study.problem.model.variables) * len(study.drifting)
    most = min(_MOST_TANGENTS / tangents, _MOST_VALUES / (len(study.grid) * quantities))
    return min(CHUNK, next((size for size in (250, 125, 50) if size <= most), 25))


def run_ensembles(
    ensembles: Sequence[Ensemble], samples: int, quantities: Mapping[str, Quantity], runner: Runner
) -> tuple[dict[str, Fitted], TrajectoryFile]:
    """Fit `samples` members of each. Return the fits by condition, and the open file of trajectories."""
    studies = [ensemble.study for ensemble in ensembles]
    times = np.unique(np.concatenate([study.grid for study in studies]))
    size = min(chunk_size(study, len(quantities)) for study in studies)
    file = TrajectoryFile([study.experiment for study in studies], samples, times, quantities, size)
    fits = {}
    for row, (ensemble, study) in enumerate(zip(ensembles, studies, strict=True)):
        steps = slice(first := int(np.searchsorted(times, study.grid[0])), first + len(study.grid))
        tasks = _tasks(ensemble, samples, size)
        results = runner.map(partial(_work, ensemble), tasks, label=f"ADAPT {study.experiment}")
        fits[study.experiment] = _collect(
            ensemble, zip(tasks.values(), results, strict=True), quantities, file, row, steps
        )
    _add_members(file, list(fits.values()))
    return fits, file


def _tasks(ensemble: Ensemble, samples: int, size: int) -> dict[str, Task]:
    """The evidence and the control are tasks too, so that they run beside the members and are kept."""
    controls = chunks(min(samples, CONTROL_MEMBERS) if ensemble.genes.couples else 0, size)
    return {
        "evidence": ("evidence", range(4)),
        **{key: ("members", span) for key, span in chunks(samples, size).items()},
        **{f"control {key}": ("control", span) for key, span in controls.items()},
    }


def _work(ensemble: Ensemble, task: Task) -> Arrays:
    job, members = task
    if job == "evidence":
        # The evidence is a property of the data, so no setting of the ensemble may move it.
        fixed = replace(ensemble, seed=0, tolerance=1e-6, scatter=False, minimize=minimize_batch)
        return weigh_evidence(ensemble.study, fixed.baselines(members)[2])
    return replace(ensemble, follows_genes=job != "control").fit(members)


def _collect(
    ensemble: Ensemble,
    results: Iterable[tuple[Task, Arrays]],
    quantities: Mapping[str, Quantity],
    file: TrajectoryFile,
    row: int,
    steps: slice,
) -> Fitted:
    """Write the members into `row` of the file, whose times `steps` are this condition's."""
    study, evaluate = ensemble.study, Trajectories(ensemble.study, quantities)
    evidence, differences = {}, np.zeros(0)
    kept, outcomes, controls, correlations = [], [], [], [np.zeros(0)]
    for (job, span), arrays in results:
        if job == "evidence":
            evidence = arrays
            continue
        judged = judge_members(study, arrays)
        accepted = np.flatnonzero(judged["outcome"] == "accepted")
        if job == "control":
            controls.append(evaluate.of(arrays)[accepted])
            correlations.append(arrays["correlations"][accepted].ravel())
            continue
        if len(accepted) and not len(differences) and study.stepper.name == "compiled":
            checked = {key: part[accepted[:REPLAYED]] for key, part in arrays.items()}
            differences = replay_differences(study, checked, ensemble.tolerance)
        file.write(row, span, steps, evaluate.of(arrays))
        outcomes.append(judged)
        kept.append({key: part for key, part in arrays.items() if key != "changing"})
    return Fitted(
        ensemble,
        members={key: np.concatenate([arrays[key] for arrays in kept]) for key in kept[0]},
        outcomes=pd.concat(outcomes, ignore_index=True),
        trajectory=partial(file.read, row, steps),
        control=np.concatenate(controls) if controls else None,
        control_correlations=np.concatenate(correlations),
        evidence=evidence,
        replay_differences=differences,
    )


def _add_members(file: TrajectoryFile, fits: Sequence[Fitted]) -> None:
    """Who was accepted, and each member's values at the start at full precision."""
    problem = fits[0].ensemble.study.problem
    outside = {name: k for k, name in enumerate(problem.parameters) if name not in problem.model.index}
    tables = [fit.ensemble.study.table_at(fit.members["baseline"]) for fit in fits]
    initial = [
        np.hstack([fit.members["initial"], table[:, list(outside.values())]])
        for fit, table in zip(fits, tables, strict=True)
    ]
    file.add_dimension("variable", [*problem.model.variables, *outside])
    file.add("initial", ("condition", "sample", "variable"), np.array(initial))
    file.add("accepted", ("condition", "sample"), np.array([fit.accepted for fit in fits]))
