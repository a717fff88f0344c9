"""Running one condition's ensemble: members to the file, then the checks and the control."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from sbmlkit.estimation.runner import Arrays, Runner, chunks
from sbmlkit.estimation.solver import minimize_batch
from sbmlkit.methods.adapt.evidence import weigh_evidence
from sbmlkit.methods.adapt.members import Ensemble
from sbmlkit.methods.adapt.quantities import Trajectories
from sbmlkit.methods.adapt.replay import replay_difference
from sbmlkit.methods.adapt.summary import Fitted
from sbmlkit.methods.adapt.verdicts import judge_members
from sbmlkit.output.adapt_store import TrajectoryFile

CHUNK = 250  # members fitted together: enough to hide NumPy's overhead
CONTROL_MEMBERS = 125
REPLAYED = 3


@dataclass(frozen=True)
class Finished:
    fitted: Fitted
    replayed: int
    replay_difference: float | None
    control_correlations: np.ndarray


def run_ensemble(
    ensemble: Ensemble,
    samples: int,
    evaluate: Trajectories,
    file: TrajectoryFile,
    row: int,
    steps: slice,
    runner: Runner,
) -> Finished:
    """Fit `samples` members into `row` of the file, whose times `steps` are this condition's."""
    study, spans = ensemble.study, chunks(samples, CHUNK)
    # The control and the evidence are tasks too, so that they run beside the members and are kept with them.
    extras = {"evidence": ("evidence", range(4))}
    if ensemble.genes.couples:
        extras[f"control {min(samples, CONTROL_MEMBERS)}"] = "control", range(min(samples, CONTROL_MEMBERS))
    tasks = extras | {key: ("members", span) for key, span in spans.items()}
    kept: list[Arrays] = []
    evidence, control, correlations, checked, difference = {}, None, np.zeros(0), np.zeros(0, int), None
    results = runner.map(partial(_work, ensemble), tasks, label=f"ADAPT {study.experiment}")
    for (job, span), arrays in zip(tasks.values(), results, strict=True):
        if job == "evidence":
            evidence = arrays
            continue
        accepted = np.flatnonzero(judge_members(study, arrays)["outcome"] == "accepted")
        if job == "control":
            control, correlations = evaluate.of(arrays)[accepted], arrays["correlations"][accepted]
            continue
        if not len(checked) and len(checked := accepted[:REPLAYED]) and study.stepper.name == "compiled":
            difference = replay_difference(
                study, {key: part[checked] for key, part in arrays.items()}, ensemble.tolerance
            )
        file.write(row, span, steps, evaluate.of(arrays))
        kept.append({key: part for key, part in arrays.items() if key != "changing"})
    members = {key: np.concatenate([arrays[key] for arrays in kept]) for key in kept[0]}
    outcomes: pd.DataFrame = judge_members(study, members)
    fitted = Fitted(ensemble, members, outcomes, partial(file.read, row, steps), control, evidence)
    return Finished(fitted, len(checked) if difference is not None else 0, difference, correlations)


def _work(ensemble: Ensemble, task: tuple[str, range]) -> Arrays:
    job, members = task
    if job == "evidence":
        # The evidence is a property of the data, so no setting of the ensemble may move it.
        fixed = replace(ensemble, seed=0, tolerance=1e-6, scatter=False, minimize=minimize_batch)
        return weigh_evidence(ensemble.study, fixed.baselines(members)[2])
    return replace(ensemble, follows_genes=job != "control").fit(members)
