"""The tables of one condition's members, and the contrasts between conditions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method import verdicts
from sbmlkit.analyses.adapt.method.outcomes import Estimator
from sbmlkit.analyses.adapt.method.quantities import Trajectories
from sbmlkit.analyses.adapt.method.study import ConditionStudy, no_seeds
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.contrasts import contrast
from sbmlkit.estimation.quantities import Quantity
from sbmlkit.estimation.stacking import stacked
from sbmlkit.runs.runner import Arrays

_PRIOR_DRAWS = 200
_MOST_PAIRED = 5  # conditions; more are each compared with the first only
_CONTRAST = ["id", "time", "a", "b", "median", "lower", "upper", "probability"]


@dataclass(frozen=True)
class Fitted:
    """A condition's members. Their trajectories may be too large for memory, so they are read one at a time.

    `control` are the accepted members that were fitted without genes. `evidence` are those of the posterior,
    beside members of the paper's method. Both have their quantities as `courses` (member, time, quantity).
    """

    study: ConditionStudy
    members: Arrays
    trajectory: Callable[[str], np.ndarray]  # member, time
    control: Arrays | None
    evidence: Arrays | None
    replay_differences: np.ndarray  # of the members that RoadRunner ran again

    @property
    def accepted(self) -> np.ndarray:
        return self.members["outcome"] == "accepted"


def summarise(fitted: Fitted, quantities: Mapping[str, Quantity]) -> dict[str, pd.DataFrame]:
    study, accepted, control = fitted.study, fitted.accepted, fitted.control
    table = fitted.members["start"][:_PRIOR_DRAWS]
    at_start = study.begin(table, no_seeds(table), Accuracy(1e-4, max_steps=2000)).values
    prior = Trajectories(study, quantities).at(at_start, table, study.grid[0])
    starts = fitted.members["start"][accepted][:, study.table_columns]
    steps = np.searchsorted(study.grid, study.sampling_times)
    errors = fitted.members["correlation_error"][accepted]
    groups = {
        f: verdicts.best_fraction(errors, f) for f in verdicts.GROUPS if fitted.members["correlations"].size
    }
    parts: dict[str, list[dict[str, Any]]] = {
        n: [] for n in ("trajectories", "changes", "groups", "variance_reduction")
    }
    judged = []
    for column, (name, quantity) in enumerate(quantities.items()):
        values = fitted.trajectory(name)[accepted]
        head = {"id": name, "time": study.grid}
        parts["trajectories"].append({**head, **verdicts.band(values), "kind": quantity.kind})
        if name in study.drifting and values[:, 0].all():
            parts["changes"].append({**head, **verdicts.band(values / values[:, :1])})
        for share, rows in groups.items():
            parts["groups"].append(
                {**head, "group": np.full(len(study.grid), share), **verdicts.band(values[rows])}
            )
        if groups and control is not None and min(len(control["courses"]), len(values)) >= 2:
            # The paper selects the members that follow their genes. The posterior has weighed them already.
            compared = values if fitted.evidence is None else values[groups[min(groups)]]
            reduction = verdicts.variance_reduction(compared, control["courses"][:, :, column])
            parts["variance_reduction"].append({**head, "reduction": reduction})
        peaks = study.grid[np.nan_to_num(values, nan=-np.inf).argmax(axis=1)]
        posterior = None if fitted.evidence is None else fitted.evidence["courses"][:, steps, column]
        parameter = study.problem.parameters.get(study.drifting.get(name, name))
        is_fitted = parameter is not None and parameter.estimate and quantity.kind == "parameter"
        judged.append(
            {"id": name, "kind": quantity.kind, "name": quantity.name, "unit": quantity.unit}
            | verdicts.judge_level(values, prior[:, column], starts)
            | verdicts.judge_direction(values[:, steps], study.sampling_times, posterior)
            | {"peak_time": np.median(peaks), "peak_time_mad": np.median(np.abs(peaks - np.median(peaks)))}
            | {"undefined_members": int((~np.isfinite(values)).any(axis=1).sum())}
            | {
                "on_bound": verdicts.resting_bound(values[:, steps], parameter)
                if parameter and is_fitted
                else ""
            }
        )
    tables = {name: stacked(blocks, list(blocks[0])) for name, blocks in parts.items() if blocks}
    return tables | {"determinacy": pd.DataFrame(judged)}


def gene_tables(estimator: Estimator, which: int, fitted: Fitted) -> dict[str, pd.DataFrame]:
    """The genes' points and curves, and how the couples correlate."""
    genes = estimator.genes[which]
    if not genes.couples:
        return {}
    times, curves = estimator.gene_curves(which, range(_PRIOR_DRAWS))
    bands = [
        {"id": series.name, "time": times, **verdicts.band(curves[:, k])}
        for k, series in enumerate(genes.series)
    ]
    points = [
        {
            "id": s.name,
            "kind": "gene",
            "time": s.times,
            "mean": s.mean,
            "lower": s.mean - s.sd,
            "upper": s.mean + s.sd,
        }
        for s in genes.series
    ]
    couples = pd.DataFrame(list(genes.couples), columns=["parameter", "gene"])
    return {
        "data": stacked(points, list(points[0])),
        "gene_curves": stacked(bands, list(bands[0])).dropna(subset="median"),
        "correlations": couples.assign(**verdicts.band(fitted.members["correlations"][fitted.accepted])),
    }


def contrast_table(fits: Sequence[Fitted], quantities: Mapping[str, Quantity]) -> pd.DataFrame:
    """The ratio a / b and P(a > b), paired by member, wherever either of two conditions was sampled."""
    pairs = (
        list(combinations(range(len(fits)), 2))
        if len(fits) <= _MOST_PAIRED
        else [(0, k) for k in range(1, len(fits))]
    )
    blocks = []
    for name in quantities:
        values = [fit.trajectory(name)[fit.accepted] for fit in fits]
        for second, first in pairs:
            a, b = fits[first].study, fits[second].study
            times = np.intersect1d(
                np.union1d(a.sampling_times, b.sampling_times), np.intersect1d(a.grid, b.grid)
            )
            found = contrast(
                *(
                    values[k][:, fits[k].study.grid.searchsorted(times)].T.astype(float)
                    for k in (first, second)
                )
            )
            head = {"id": name, "time": times, "a": a.experiment, "b": b.experiment}
            blocks.append({**head, **found.ratio._asdict(), "probability": found.probability})
    return stacked(blocks, _CONTRAST)


def scan_weights(members: pd.DataFrame) -> pd.DataFrame:
    """Acceptance and the median of each error, for each decade of the two gene weights."""
    weights = ["correlation_weight", "fluctuation_weight"]
    decades = members.assign(accepted=members["outcome"] == "accepted")
    decades[weights] = 10.0 ** np.floor(np.log10(members[weights].clip(lower=1e-300)) + 1e-9)
    errors = {name: (name, "median") for name in ("data_error", "correlation_error", "fluctuation_error")}
    return decades.groupby(["condition", *weights], as_index=False).agg(
        members=("accepted", "size"), accepted=("accepted", "mean"), **errors
    )
