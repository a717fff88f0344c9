"""The results of `fit_residuals` and `bound_residuals`."""

from typing import Any

import pandas as pd

from sbmlkit.api.result import Result
from sbmlkit.output.report import Report, Section

_MOST_INTERVALS_DRAWN = 60


class _AtBestFit(Result):
    @property
    def cost(self) -> float:
        """The sum of squared residuals at `parameters`."""
        return self.summary["cost"]

    @property
    def parameters(self) -> pd.Series:
        """The values of all parameters, by id, on linear scale."""
        return self.tables["parameters"].set_index("parameterId")["nominalValue"]


class ResidualFit(_AtBestFit):
    """The best fit of a user's own cost.

    Its tables are `parameters` (PEtab's, with the estimates as nominal values), `residuals`, `constraints`
    (the least value of each), `outputs` and `starts`.
    """

    kind = "fit_residuals"

    def report(self) -> Report:
        summary, tables = self.summary, self.tables
        conclusions = [
            f"The cost is {self.cost:.6g} over {summary['residuals']} residuals, with "
            f"{summary['parameters']} parameters fitted. RoadRunner confirms it"
            + (
                f", and that all {len(tables['constraints'])} constraints hold."
                if len(tables["constraints"])
                else "."
            )
        ]
        warnings = ["The search ended before it converged. More iterations may lower the cost."]
        sections = [
            Section(name.capitalize(), table=tables[name], searchable=len(tables[name]) > 30)
            for name in ("constraints", "parameters", "outputs", "starts")
            if len(tables[name])
        ]
        return Report(
            f"Fit of {summary['problem']} to a cost of your own",
            conclusions,
            [Section("Residuals", figure=self._figure), *sections],
            [] if summary["converged"] else warnings,
        )

    def _figure(self) -> Any:
        from sbmlkit.output.figures import new_figure

        figure, (axes,) = new_figure(size=(7, 2.8))
        axes.axhspan(-1.96, 1.96, color="0.92", label="95% of standard normal errors")
        axes.plot("position", "residual", ".", data=self.tables["residuals"], label="residual")
        axes.set(xlabel="position among the residuals", ylabel="residual (standard errors)")
        figure.legend(loc="outside upper center", ncols=2)
        return figure


class ResidualBounds(_AtBestFit):
    """Intervals of a user's own outputs.

    Its tables are `bounds`, `vectors` (the parameter values that reach each end) and `parameters` (where the
    searches began). The status of an end is "converged" (at the limit), "below the limit" (the parameters'
    bounds, a constraint or the output's own range stops it) or "stopped" (the search was cut short).
    """

    kind = "bound_residuals"

    @property
    def table(self) -> pd.DataFrame:
        """The intervals by id."""
        return self.tables["bounds"].set_index("id")

    def vector(self, output: str, end: str) -> pd.Series:
        """The values of all parameters at the "lower" or "upper" end of an output."""
        vectors = self.tables["vectors"].set_index(["id", "end"]).sort_index()
        varied = vectors.loc[[(output, end)]].set_index("parameterId")["value"]
        return varied.reindex(self.parameters.index).fillna(self.parameters)

    def report(self) -> Report:
        statuses = self.table[["status_at_lower", "status_at_upper"]].stack()
        notes = {
            "stopped": "did not converge. More iterations may widen them.",
            "below the limit": "are set by bounds, a constraint or their own range, not by the cost.",
        }
        counts = {note: int((statuses == status).sum()) for status, note in notes.items()}
        warnings = [f"{count} of {len(statuses)} ends {note}" for note, count in counts.items() if count]
        if not self.summary["limit_is_firm"]:
            warnings.append("The fit that sets the limit did not converge, so the limit may be too high.")
        return Report(
            f"Bounds for {self.summary['problem']} under a cost of your own",
            [
                f"{len(self.table)} outputs were bounded with the cost rising from {self.cost:.6g} to at "
                f"most {self.summary['limit']:.6g}. RoadRunner confirms the vector behind each end."
            ],
            [Section("Intervals", figure=self._figure, table=self.tables["bounds"])],
            warnings,
        )

    def _figure(self) -> Any:
        from sbmlkit.output.figures import new_figure

        rows = self.table[:_MOST_INTERVALS_DRAWN][::-1]
        size = rows["best"].abs().where(rows["best"] != 0, rows[["lower", "upper"]].abs().max(axis=1))
        figure, (axes,) = new_figure(size=(6, 1 + 0.2 * len(rows)))
        ends = (100 * (rows[end] - rows["best"]) / size for end in ("lower", "upper"))
        axes.hlines(range(len(rows)), *ends, linewidth=3)
        axes.axvline(0, color="0.5", linewidth=0.8)
        axes.set_yticks(range(len(rows)), rows.index)
        axes.set(xlabel="change from the best fit (%)", ylim=(-1, len(rows)))
        if len(rows) < len(self.table):
            axes.set_title(f"The first {len(rows)} of {len(self.table)} outputs")
        return figure
