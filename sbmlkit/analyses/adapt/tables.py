"""From finished ADAPT ensembles to the tables, the summary and the notes of a result."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method.quantities import Quantity
from sbmlkit.analyses.adapt.method.summary import Fitted, scan_weights, summarise
from sbmlkit.analyses.adapt.method.verdicts import acceptance_limits
from sbmlkit.errors import RunError, first_few
from sbmlkit.problem.problem import Problem


def adapt_tables(fits: Mapping[str, Fitted], quantities: Mapping[str, Quantity]) -> dict[str, pd.DataFrame]:
    """`fits` are by condition. Raises a `RunError` if no member of any was accepted."""
    outcomes = {name: fit.outcomes for name, fit in fits.items()}
    members = pd.concat(outcomes, names=["condition", "sample"]).reset_index()
    lost = members[members["outcome"] != "accepted"]
    rejections = lost.value_counts(["condition", "outcome", "cause", "time"]).rename("members").reset_index()
    if len(lost) == len(members):
        raise RunError(_why_none_was_accepted(rejections))
    tables = {"members": members, "rejections": rejections}
    parts = {name: summarise(fit, quantities) for name, fit in fits.items() if fit.accepted.any()}
    for table in dict.fromkeys(table for part in parts.values() for table in part):
        tables[table] = pd.concat(
            [part[table].assign(condition=name) for name, part in parts.items() if table in part],
            ignore_index=True,
        )
    if "groups" in tables and members[["correlation_weight", "fluctuation_weight"]].nunique().max() > 1:
        tables["weight_scan"] = scan_weights(members)
    return tables


def _why_none_was_accepted(rejections: pd.DataFrame) -> str:
    causes = [
        f"  {row.members} in {row.condition} "
        + (
            f"missed {row.cause} at time {row.time:g}"
            if row.outcome == "rejected"
            else f"failed at time {row.time:g}: {row.cause}"
        )
        for row in rejections.head(5).itertuples()
    ]
    advice = (
        "Let more parameters vary, above all those that act on these outputs; widen their bounds; lower "
        "the smoothness or the gene weights; or check that the SDs are not too small for the model."
    )
    return "\n".join(
        [f"None of the {rejections['members'].sum()} members was accepted. Most often:", *causes, advice]
    )


def adapt_summary(fits: Mapping[str, Fitted]) -> dict[str, Any]:
    def median(parts: list[np.ndarray]) -> float | None:
        values = np.concatenate([part.ravel() for part in parts])
        return float(np.median(values)) if len(values) else None

    study = next(iter(fits.values())).ensemble.study
    outcomes = np.concatenate([fit.outcomes["outcome"] for fit in fits.values()])
    differences = np.concatenate([fit.replay_differences for fit in fits.values()])
    costs = ("constant_cost", "sparse_cost", "threshold")
    return {
        "samples": len(outcomes),
        **{outcome: int((outcomes == outcome).sum()) for outcome in ("accepted", "rejected", "failed")},
        "engine": study.stepper.name,
        "engine_reason": study.stepper.reason,
        "problem": study.problem.name,
        "time_unit": study.problem.model.time_unit,
        "conditions": {name: int(fit.accepted.sum()) for name, fit in fits.items()},
        "acceptance_sd": max(acceptance_limits(fit.ensemble.study).max() for fit in fits.values()),
        "replayed": len(differences),
        "replay_difference": max(differences.tolist(), default=None),
        "correlation": median([fit.members["correlations"][fit.accepted] for fit in fits.values()]),
        "correlation_without_genes": median([fit.control_correlations for fit in fits.values()]),
        "evidence": {
            name: dict(zip(costs, fit.evidence["costs"].tolist(), strict=True)) for name, fit in fits.items()
        },
    }


def adapt_notes(
    problem: Problem, members: pd.DataFrame, noise_factors: Mapping[str, Mapping[str, float]]
) -> list[str]:
    """`noise_factors` are by condition and output, for the outputs whose noise is only assumed."""
    notes = []
    for condition, factors in noise_factors.items():
        if factors:
            notes.append(
                f"In {condition}, the noise of {first_few(factors)} is neither given nor replicated. "
                "The nominal values serve, raised where the points scatter more (here up to "
                f"{max(factors.values()):.1f} times). If you know the noise, fix it with estimate = 0."
            )
    if (moved := members["start_moved"].mean()) > 0.05:
        notes.append(
            f"{moved:.0%} of the random starts led to no baseline near the data, and were moved toward one "
            "that does. Bands are therefore narrower than the bounds allow. Give bounds or priors within "
            "which the model runs."
        )
    if missing := int(problem.measurements["value"].isna().sum()):
        notes.append(f"{missing} rows of the measurement table have no value.")
    return notes
