"""The cost of Lövfors et al. 2023 for the adipocyte core, written as a user would write their own.

PEtab cannot state it: curves are normalised across conditions, scales are fitted to the normal data alone,
and half-maximal doses are data too.
"""

from collections.abc import Collection
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

import sbmlkit
from sbmlkit import Residuals, Traced
from sbmlkit.papers.adipocyte_checks import REFERENCE, Checks

ZERO_DOSE = 0.001  # nM: where no insulin stands on a logarithmic axis
_SCALED = ("scale", "subtract_t0_scale", "scale_offset")


def read_side_table(problem: sbmlkit.Problem, name: str) -> pd.DataFrame:
    return pd.read_csv(Path(str(problem.folder), f"{name}.tsv"), sep="\t")


def paper_rows(problem: sbmlkit.Problem) -> pd.DataFrame:
    """The paper's 658 points, of which 590 are scored. `minute` counts from the end of the rest."""
    measured = read_side_table(problem, "measurements").query("split != 'anchor'")
    rows = pd.concat([measured, read_side_table(problem, "paper_rows")]).sort_values("id")
    names = {"datasetId": "dataset", "simulationConditionId": "experiment", "conditionId": "experiment"}
    conditions = read_side_table(problem, "conditions").rename(columns=names)
    rows = (
        rows.rename(columns=names | {"measurement": "mean", "noiseParameters": "sem"})
        .merge(read_side_table(problem, "datasets").rename(columns=names))
        .merge(conditions[["experiment", "rest", "ins_dose"]])
    )
    minute = (rows["time"] - rows["rest"]).round(4)
    return rows.assign(
        minute=minute,
        minute_sampled=(rows["sampledAt"] - rows["rest"]).fillna(minute),
        insulin=rows["ins_dose"].where(minute > 0, 0),
        group=np.where(rows["experiment"].str.endswith("t2d"), "diabetic", "normal"),
    ).drop(columns=["observableId", "observableParameters", "time", "sampledAt", "rest", "ins_dose"])


class PaperCost:
    """Turns the predictions of `predictor()` into residuals, the paper's checks, and every simulated point.

    Parameters
    ----------
    splits
        The data that are scored and that scales are fitted to: "estimation", "test" or both.
    problem, rows
        In place of the bundled problem and `paper_rows`, to try a change of protocol or data.
    """

    def __init__(
        self,
        splits: Collection[str] = ("estimation", "test"),
        *,
        problem: sbmlkit.Problem | None = None,
        rows: pd.DataFrame | None = None,
    ) -> None:
        self.problem = problem or sbmlkit.load("adipocyte-core")
        self.rows = rows = paper_rows(self.problem) if rows is None else rows
        self.scored = rows["split"].isin(splits).to_numpy()
        self._mean, self._sem, self._insulin = (rows[name].to_numpy() for name in ("mean", "sem", "insulin"))
        # One probe's control series adds no cost, but helps to fix its scale.
        fits_scale = (self.scored | (rows["dataset"] == "vivo_epi_clamp_b")) & (rows["group"] == "normal")
        self._weights = np.where(fits_scale, self._sem**-2.0, 0)
        self._curves = rows.groupby(["dataset", "group"], sort=False).indices
        # Points are transformed together if they share a scale, or else if they form one curve.
        together = rows["scale"].fillna(rows["dataset"] + rows["group"])
        self._blocks = [(rows.iloc[at[0]], at) for at in rows.groupby(together, sort=False).indices.values()]
        self._order = np.argsort(np.concatenate([at for _, at in self._blocks]))
        rest = self.problem.tables["conditions"].set_index("conditionId")["rest"].astype(float)
        self._checks = Checks()
        own = rows[["formula", "experiment", "minute"]].copy()
        own.loc[rows["transform"] == "ec50", ["formula", "minute"]] = "0", 0.0  # derived, not read
        reference = pd.DataFrame({"formula": ["FA / Gly"], "experiment": REFERENCE, "minute": 70.0})
        readings = pd.concat([own, reference, self._checks.readings], ignore_index=True)
        self.readings = readings.assign(time=readings["minute"] + readings["experiment"].map(rest))

    def predictor(self, engine: str = "auto", tolerance: float = 1e-8) -> sbmlkit.Predictor:
        """Over the model's own 104 parameters: the cost fits its scales itself."""
        own = [name for name in self.problem.estimated if name in self.problem.model.quantities]
        return sbmlkit.Predictor(self.problem, self.readings, vary=own, engine=engine, tolerance=tolerance)

    def __call__(self, predicted: Traced) -> Residuals:
        simulated = self.simulated(predicted)
        return Residuals(
            ((simulated - self._mean) / self._sem)[self.scored],
            constraints=self._checks(predicted[len(self.rows) + 1 :]),
            outputs=dict(zip(self.rows["id"], simulated, strict=True)),
        )

    def simulated(self, predicted: Traced) -> Traced:
        """Each point, on the scale of its data."""
        blocks = [self._transformed(first, at, predicted) for first, at in self._blocks]
        return cast(Traced, np.concatenate(blocks)[self._order])

    def table(self, predicted: Traced) -> pd.DataFrame:
        """The rows with their `simulated` values and the `cost` of each that has a standard error."""
        simulated = self.simulated(predicted).value
        cost = np.where(self.rows["split"] != "unused", ((simulated - self._mean) / self._sem) ** 2, 0)
        return self.rows.assign(simulated=simulated, cost=cost)

    def _transformed(self, first: pd.Series, at: np.ndarray, predicted: Traced) -> Traced:
        y, transform = predicted[at], first["transform"]
        if transform in _SCALED:
            return _scaled(y - y[0] if transform == "subtract_t0_scale" else y, self._mean[at],
                           self._weights[at], with_offset=transform == "scale_offset")  # fmt: skip
        match transform:
            case "percent_of_range":
                return _percent_of_range(y)
            case "percent_of_max":
                return 100 * y / y.max()
            case "percent_of_reference":
                return 100 * y / y[0]
            case "reesterification":
                return 100 - 100 / 3 * y / predicted[len(self.rows)]
            case "ec50":
                curve = self._curves[first["formula"], first["group"]]
                return _half_maximal_dose(self._insulin[curve], _percent_of_range(predicted[curve]))[None]
        return y


def _percent_of_range(y: Traced) -> Traced:
    return 100 * (y - y[0]) / (y - y[0]).max()


def _scaled(y: Traced, data: np.ndarray, weights: np.ndarray, *, with_offset: bool) -> Traced:
    """`y` with the scale, and perhaps the offset, of weighted least squares."""
    level = 0.0
    if with_offset:
        y, level = y - weights @ y / weights.sum(), weights @ data / weights.sum()
    return level + y * ((weights * (data - level)) @ y) / (weights @ y**2)


def _half_maximal_dose(doses: np.ndarray, percent: Traced) -> Traced:
    crossings = np.flatnonzero(np.diff(percent > 50))
    if len(crossings) != 1:
        raise sbmlkit.RunError("A dose response does not cross 50% exactly once.")
    (k,), logs = crossings, np.log10(np.maximum(doses, ZERO_DOSE))
    return 10 ** (logs[k] + (logs[k + 1] - logs[k]) * (50 - percent[k]) / (percent[k + 1] - percent[k]))
