"""The reports of a fit and of intervals under a user's own cost."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from sbmlkit.estimation.constrained.walk import SIDES
from sbmlkit.reporting.report import Report, Section

HOLLOW = "A hollow arrow is where a search was when it stopped: the end may lie further out."


def residual_fit_report(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Report:
    from sbmlkit.reporting.fit_figures import own_residual_figure

    constraints = len(tables["constraints"])
    conclusion = (
        f"The cost is {summary['cost']:.6g} over {summary['residuals']} residuals, with "
        f"{summary['parameters']} parameters fitted."
        + (f" All {constraints} constraints hold." if constraints else "")
    )
    sections = [
        Section("Residuals", figure=partial(own_residual_figure, tables["residuals"])),
        *(
            Section(
                name.capitalize(),
                table=tables[name],
                searchable=len(tables[name]) > 30,
                detail=name == "starts",
            )
            for name in ("constraints", "parameters", "outputs", "starts")
            if len(tables[name])
        ),
    ]
    warning = f"The best start did not converge. {tables['starts']['message'].iloc[0]}"
    title = f"Fit of {summary['problem']} to a cost of your own"
    freedom = summary["residuals"] - summary["parameters"]
    fit = f"With residuals in standard errors, a right model costs about {max(freedom, 0)} or a little more."
    advice = "Give the parameters to `bound_residuals` for the intervals of your outputs."
    warnings = [] if summary["converged"] else [warning]
    return Report(
        title,
        [conclusion, _replay(summary)],
        sections,
        warnings,
        [f"The cost is {summary['cost']:.6g}. {fit}"],
        [advice],
    )


def _replay(summary: Mapping[str, Any]) -> str:
    if summary.get("roadrunner_confirms", True):
        return "RoadRunner confirms these numbers."
    return f"RoadRunner could not confirm these numbers. They are the {summary['engine']} engine's."


def residual_bounds_report(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Report:
    from sbmlkit.reporting.bounds_figures import relative_figure

    table = tables["bounds"]
    statuses = table[[f"status_at_{side}" for side in SIDES]].stack()
    notes = {
        "stopped": "were not finished, and may lie further out than was reached. Their notes say why.",
        "below the limit": "are set by bounds, a constraint or their own range, not by the cost.",
    }
    counts = {note: int((statuses == status).sum()) for status, note in notes.items()}
    warnings = [f"{count} of {len(statuses)} ends {note}" for note, count in counts.items() if count]
    if not summary["limit_is_firm"]:
        warnings.append("The fit that sets the limit did not converge, so the limit may be too high.")
    conclusion = (
        f"{len(table)} outputs were bounded with the cost rising from {summary['cost']:.6g} to at most "
        f"{summary['limit']:.6g}."
    )
    fit = (
        f"The searches began at a cost of {summary['cost']:.6g}. Whether that is a fit depends on your cost."
    )
    advice = (
        "`result.vector(output, end)` gives the parameter values behind an end, to simulate or to go on from."
    )
    figure = partial(relative_figure, as_profiled(table))
    title = f"Bounds for {summary['problem']} under a cost of your own"
    return Report(
        title,
        [conclusion, _replay(summary)],
        [Section("Intervals", HOLLOW, figure, table)],
        warnings,
        [fit],
        [advice],
    )


def as_profiled(table: pd.DataFrame) -> pd.DataFrame:
    """With the columns by which the intervals of `bounds` are drawn."""
    stops = {"converged": "data", "below the limit": "model", "stopped": "failure"}
    return table.assign(
        **{f"{side}_stopped_by": table[f"status_at_{side}"].map(stops) for side in SIDES},
        # Results of release 0.1.0 have what was reached in place of the end.
        **{f"{side}_reached": table.get(f"{side}_reached", table[side]) for side in SIDES},
    )
