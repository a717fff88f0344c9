"""The tables of one experiment's ensemble."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method import verdicts
from sbmlkit.analyses.adapt.method.members import Ensemble
from sbmlkit.analyses.adapt.method.quantities import Quantity, Trajectories, output_id
from sbmlkit.analyses.adapt.method.study import no_seeds
from sbmlkit.problem.problem import LOG_FACTORS
from sbmlkit.runs.runner import Arrays

_PRIOR_DRAWS = 200


@dataclass(frozen=True)
class Fitted:
    """A finished ensemble. Its trajectories may be too large for memory, so they are read one at a time."""

    ensemble: Ensemble
    members: Arrays  # without their trajectories
    outcomes: pd.DataFrame
    trajectory: Callable[[str], np.ndarray]  # member, time
    control: np.ndarray | None  # accepted members fitted without genes: member, time, quantity
    control_correlations: np.ndarray
    evidence: Arrays
    replay_differences: np.ndarray  # of the members that RoadRunner ran again

    @property
    def accepted(self) -> np.ndarray:
        return (self.outcomes["outcome"] == "accepted").to_numpy()


def summarise(fitted: Fitted, quantities: Mapping[str, Quantity]) -> dict[str, pd.DataFrame]:
    study, evidence, accepted = fitted.ensemble.study, fitted.evidence, fitted.accepted
    drift = verdicts.rank_drift(list(study.drifting), evidence)
    unsure = set(drift["id"][drift["verdict"] != "drifts"])
    evaluate, starts = Trajectories(study, quantities), fitted.members["start"][:_PRIOR_DRAWS]
    table = study.table_at(starts)
    prior = evaluate.at(
        study.begin(table, no_seeds(table), fitted.ensemble.accuracy).values, starts, study.grid[0]
    )
    sparse = evaluate.at(
        evidence["values"], np.repeat(evidence["baseline"], len(evidence["times"]), axis=0), evidence["times"]
    )
    measured = np.unique([study.grid[0], *(time for series in study.series for time in series.times)])
    errors = fitted.outcomes["correlation_error"].to_numpy()[accepted]
    groups = {f: verdicts.best_fraction(errors, f) for f in verdicts.GROUPS if fitted.ensemble.genes.couples}
    parts: dict[str, list[pd.DataFrame]] = {
        name: [] for name in ("trajectories", "changes", "groups", "variance_reduction")
    }
    judged = []
    for column, (name, quantity) in enumerate(quantities.items()):
        values = fitted.trajectory(name)[accepted]
        head = {"id": name, "time": study.grid}
        parts["trajectories"].append(pd.DataFrame({**head, **verdicts.band(values), "kind": quantity.kind}))
        if name in study.drifting and values[:, 0].all():
            parts["changes"].append(pd.DataFrame({**head, **verdicts.band(values / values[:, :1])}))
        parts["groups"] += [
            pd.DataFrame({**head, "group": f, **verdicts.band(values[rows])}) for f, rows in groups.items()
        ]
        if fitted.control is not None and min(len(fitted.control), len(values)) >= 2:
            reduction = verdicts.variance_reduction(values[groups[min(groups)]], fitted.control[:, :, column])
            parts["variance_reduction"].append(pd.DataFrame({**head, "reduction": reduction}))
        peaks = study.grid[np.nan_to_num(values, nan=-np.inf).argmax(axis=1)]
        judged.append(
            {"id": name, "kind": quantity.kind, "name": quantity.name, "unit": quantity.unit}
            | verdicts.judge_level(values, prior[:, column], fitted.members["start"][accepted])
            | verdicts.judge_direction(
                values[:, np.searchsorted(study.grid, measured)],
                sparse[np.searchsorted(evidence["times"], measured), column],
                measured,
                doubtful=name in unsure,
            )
            | {"peak_time": np.median(peaks), "peak_time_mad": np.median(np.abs(peaks - np.median(peaks)))}
            | {"undefined_members": int((~np.isfinite(values)).any(axis=1).sum())}
        )
    tables = {name: pd.concat(frames, ignore_index=True) for name, frames in parts.items() if frames}
    return tables | {"drift": drift, "determinacy": pd.DataFrame(judged), **_inputs(fitted, accepted)}


def _inputs(fitted: Fitted, accepted: np.ndarray) -> dict[str, pd.DataFrame]:
    """The data as they were used, and how the couples correlate."""
    ensemble, points = fitted.ensemble, []
    for output in ensemble.study.outputs:
        series, factor = output.series, LOG_FACTORS[output.observable.transformation]
        levels = np.array([series.mean, series.mean - series.sd, series.mean + series.sd])
        columns = dict(
            zip(("mean", "lower", "upper"), np.exp(factor * levels) if factor else levels, strict=True)
        )
        name = output_id(series.name, ensemble.study.problem.model.quantities)
        points.append(pd.DataFrame({"id": name, "kind": "output", "time": series.times, **columns}))
    genes = ensemble.genes.series
    points += [
        pd.DataFrame(
            {
                "id": s.name,
                "kind": "gene",
                "time": s.times,
                "mean": s.mean,
                "lower": s.mean - s.sd,
                "upper": s.mean + s.sd,
            }
        )
        for s in genes
    ]
    tables = {"data": pd.concat(points, ignore_index=True)}
    if genes:
        grid, curves = ensemble.study.grid, ensemble.gene_curves(range(min(len(accepted), _PRIOR_DRAWS)))
        bands = [
            pd.DataFrame({"id": s.name, "time": grid, **verdicts.band(curves[:, :, k].T)})[s.covers(grid)]
            for k, s in enumerate(genes)
        ]
        tables["gene_curves"] = pd.concat(bands, ignore_index=True)
        couples = pd.DataFrame(list(ensemble.genes.couples), columns=["parameter", "gene"])
        tables["correlations"] = couples.assign(**verdicts.band(fitted.members["correlations"][accepted]))
    return tables


def scan_weights(members: pd.DataFrame) -> pd.DataFrame:
    """Acceptance and the median of each error, for each decade of the two gene weights."""
    weights = ["correlation_weight", "fluctuation_weight"]
    decades = members.assign(accepted=members["outcome"] == "accepted")
    decades[weights] = 10.0 ** np.floor(np.log10(members[weights].clip(lower=1e-300)) + 1e-9)
    errors = {name: (name, "median") for name in ("data_error", "correlation_error", "fluctuation_error")}
    return decades.groupby(["condition", *weights], as_index=False).agg(
        members=("accepted", "size"), accepted=("accepted", "mean"), **errors
    )
