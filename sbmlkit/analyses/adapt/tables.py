"""From finished members to the tables, the summary and the notes of a result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method import verdicts
from sbmlkit.analyses.adapt.method.outcomes import Estimator, accepted
from sbmlkit.analyses.adapt.method.outputs import measured_rows
from sbmlkit.analyses.adapt.method.paper.acceptance import acceptance_limits
from sbmlkit.analyses.adapt.method.quantities import output_id
from sbmlkit.analyses.adapt.method.study import ConditionStudy, condition_names
from sbmlkit.analyses.adapt.method.summary import Fitted, contrast_table, gene_tables, scan_weights, summarise
from sbmlkit.analyses.adapt.method.whole_course import misfit
from sbmlkit.analyses.adapt.method.whole_course.drift import have_drifted, judge_drift
from sbmlkit.analyses.adapt.method.whole_course.gene_evidence import judge_genes
from sbmlkit.analyses.adapt.method.whole_course.points import identical_replicates
from sbmlkit.analyses.adapt.method.whole_course.posterior import Posterior
from sbmlkit.errors import RunError, first_few
from sbmlkit.estimation.quantities import Quantity
from sbmlkit.problem.problem import LOG_FACTORS

_MEMBER_COLUMNS = (
    *("outcome", "cause", "time", "start_moved", "chi2"),
    *("data_error", "correlation_error", "fluctuation_error"),
    *("smoothness_weight", "correlation_weight", "fluctuation_weight"),
)
_MANY_MOVED = 0.05


class Findings:
    """The `tables` and the `summary`. Raises a `RunError` if no member was accepted."""

    def __init__(
        self,
        estimator: Estimator,
        posterior: Posterior,
        fits: Sequence[Fitted],
        quantities: Mapping[str, Quantity],
        least_change: float,
    ) -> None:
        self._fits, self._posterior, self._least_change = fits, posterior, least_change
        self._paper = fits[0].evidence is not None
        self.tables = _member_tables(fits, self._paper)
        self._draws = [accepted(fit.members) if fit.evidence is None else fit.evidence for fit in fits]
        if not len(self._draws[0]["table"]):
            raise RunError("No member of the whole-course fit was usable, so nothing can be said of drift.")
        self.points = misfit.fitted_points(posterior, self._draws)
        self.tables["fit"], self._probability = misfit.judge_fit(self.points, self._draws)
        self._fits_data = self._probability >= misfit.FITS and not misfit.broken_limits(self.points)
        parts: dict[str, list[pd.DataFrame]] = {}
        for which, fit in enumerate(fits):
            for name, table in self._of_condition(which, estimator, quantities) if fit.accepted.any() else ():
                parts.setdefault(name, []).append(table.assign(condition=fit.study.experiment))
        self.tables |= {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}
        if not self._fits_data:  # drift may then only make up for what the model lacks
            self.tables["drift"] = self.tables["drift"].replace({"verdict": {"drifts": "may drift"}})
        if len(usable := [fit for fit in fits if fit.accepted.any()]) > 1:
            self.tables["contrasts"] = contrast_table(usable, quantities)
        if len(names := posterior.noise.space.ids):
            bands = verdicts.band(self._draws[0]["table"][:, posterior.noise.columns])
            self.tables["noise"] = pd.DataFrame({"id": names, **bands})
        members = self.tables["members"]
        if (
            "groups" in self.tables
            and members.filter(regex="(correlation|fluctuation)_weight").nunique().max() > 1
        ):
            self.tables["weight_scan"] = scan_weights(members)

    def summary(self) -> dict[str, Any]:
        def median(parts: list[np.ndarray]) -> float | None:
            values = np.concatenate([np.zeros(0), *(part.ravel() for part in parts)])
            return float(np.median(values)) if len(values) else None

        fits, study, fit_table = self._fits, self._fits[0].study, self.tables["fit"]
        outcomes, judged = self.tables["members"]["outcome"], self.tables["determinacy"]
        differences = np.concatenate([fit.replay_differences for fit in fits])
        confirmed, broken = differences[~np.isnan(differences)], misfit.broken_limits(self.points)
        weighed = (fits[0].control or {}).get("gene_evidence", np.zeros(0))
        most = max(len(fit.study.drifting) for fit in fits)
        return {
            "fits_data": self._fits_data,
            "samples": len(outcomes),
            **{outcome: int((outcomes == outcome).sum()) for outcome in ("accepted", "rejected", "failed")},
            "method": "paper" if self._paper else "whole course",
            "chi2": float(np.median(sum(draws["chi2"] for draws in self._draws))),
            "points": int(fit_table["points"].sum()),
            "fit_probability": self._probability,
            "noise_from_misfit": list(self.points["id"][self.points["noise_from_misfit"]].unique()),
            "broken_limits": broken,
            "misses_at_start": not self._fits_data and misfit.misses_at_start(self.points),
            "on_bounds": list(judged["id"][judged["on_bound"] != ""].unique()),
            "least_change": self._least_change,
            "engine": study.stepper.name,
            "engine_reason": study.stepper.reason,
            "problem": study.problem.name,
            "time_unit": study.problem.model.time_unit,
            "conditions": {fit.study.experiment: int(fit.accepted.sum()) for fit in fits},
            "condition_names": condition_names(study.problem),
            "acceptance_sd": max(acceptance_limits(fit.study).max() for fit in fits) if self._paper else None,
            "replayed": len(confirmed),
            "replay_difference": max(confirmed.tolist(), default=None),
            "correlation": median([fit.members["correlations"][fit.accepted] for fit in fits]),
            "correlation_without_genes": median([fit.control["correlations"] for fit in fits if fit.control]),
            "genes": asdict(judge_genes(weighed, most)) if len(weighed) else None,
            "shared_error": median([self._draws[0]["shared_error"]] * any(self._posterior.points.clusters)),
            "evidence": {
                fit.study.experiment: {
                    "any_drift": have_drifted(draws["changes"], self._least_change).any(axis=1).mean()
                }
                for fit, draws in zip(fits, self._draws, strict=True)
            },
        }

    def notes(self) -> Iterator[str]:
        problem, members = self._posterior.problem, self.tables["members"]
        outputs = [output for fit in self._fits for output in fit.study.outputs]
        if self._paper and (assumed := dict.fromkeys(o.series.name for o in outputs if o.assumed_noise)):
            yield (
                f"The noise of {first_few(assumed)} is neither given nor replicated. The nominal values "
                "serve, raised where the points scatter more. If you know it, fix it with estimate = 0."
            )
        if borrowed := [f"{o.series.name} at {time:g}" for o in outputs for time in o.borrowed]:
            yield (
                "These points have an SD of 0, and take that of the point nearest in size: "
                f"{first_few(borrowed)}."
            )
        if repeats := dict.fromkeys(o.series.name for o in outputs if identical_replicates(o, problem).any()):
            yield (
                "Identical replicates say nothing of the noise, and count as one measurement: "
                f"{first_few(repeats)}."
            )
        if self._paper and (moved := members["start_moved"].mean()) > _MANY_MOVED:
            yield (
                f"{moved:.0%} of the random starts led to no baseline near the data, and were moved toward "
                "one that does. Bands are therefore narrower than the bounds allow. Give bounds or priors "
                "within which the model runs."
            )
        if any(np.isnan(fit.replay_differences).any() for fit in self._fits):
            yield (
                "RoadRunner could not confirm the simulations. A far tighter run of the compiled engine does."
            )
        if missing := len(problem.measurements) - len(measured_rows(problem)):
            yield f"{missing} rows of the measurement table have no value."

    def _data(self, study: ConditionStudy) -> pd.DataFrame:
        """The means with one standard error or, for the paper's method, with the SD that it draws from."""
        points = self.points[self.points["condition"] == study.experiment].dropna(subset="mean")[::-1]
        if self._paper:
            points = pd.concat(
                pd.DataFrame({"time": o.series.times, "mean": o.series.mean, "error": o.series.sd}).assign(
                    id=output_id(o, study.problem), log_factor=LOG_FACTORS[o.observable.transformation]
                )
                for o in study.outputs
            )
        mean, error, factor = (points[column].to_numpy() for column in ("mean", "error", "log_factor"))
        scaled = {"mean": mean, "lower": mean - error, "upper": mean + error}
        levels = {key: np.where(factor > 0, np.exp(factor * x), x) for key, x in scaled.items()}
        return pd.DataFrame(
            {"id": points["id"].to_numpy(), "kind": "output", "time": points["time"].to_numpy(), **levels}
        )

    def _of_condition(
        self, which: int, estimator: Estimator, quantities: Mapping[str, Quantity]
    ) -> Iterator[tuple[str, pd.DataFrame]]:
        fit, draws = self._fits[which], self._draws[which]
        names, coupled = list(fit.study.drifting), self._posterior.groups[which].gene_curves.coupled
        yield from summarise(fit, quantities).items()
        yield "data", self._data(fit.study)
        drift, sets = judge_drift(names, draws["changes"], draws["gains"], self._least_change)
        yield from (("drift", drift), ("drift_sets", sets), *gene_tables(estimator, which, fit).items())
        if coupled.any():
            bands = verdicts.band(draws["couplings"][:, coupled])
            yield "couplings", pd.DataFrame({"id": np.array(names)[coupled], **bands})


def _member_tables(fits: Sequence[Fitted], paper: bool) -> dict[str, pd.DataFrame]:
    outcomes = {
        fit.study.experiment: pd.DataFrame(
            {key: fit.members[key] for key in _MEMBER_COLUMNS if key in fit.members}
        )
        for fit in fits
    }
    members = pd.concat(outcomes, names=["condition", "sample"]).reset_index()
    lost = members[members["outcome"] != "accepted"]
    keys = ["condition", "outcome", "cause", "time"]
    rejections = lost.value_counts(keys, dropna=False).rename("members").reset_index()
    if len(lost) == len(members):
        raise RunError(_why_none_was_accepted(rejections, paper))
    return {"members": members, "rejections": rejections}


def _why_none_was_accepted(rejections: pd.DataFrame, paper: bool) -> str:
    causes = [
        f"  {row.members} in {row.condition} "
        + (
            f"missed {row.cause} at time {row.time:g}"
            if row.outcome == "rejected" and not np.isnan(row.time)
            else "failed" + f" at time {row.time:g}" * (not np.isnan(row.time)) + f": {row.cause}"
        )
        for row in rejections.head(5).itertuples()
    ]
    advice = (
        "Let more parameters vary, above all those that act on these outputs; widen their bounds; "
        + "lower the smoothness or the gene weights; " * paper
        + "or check that the SDs are not too small for the model."
    )
    return "\n".join(
        [f"None of the {rejections['members'].sum()} members was accepted. Most often:", *causes, advice]
    )
