"""The report of profile-likelihood intervals."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sbmlkit.output.fit_report import drawn, listed
from sbmlkit.output.report import Report, Section

_SIDES = ("lower", "upper")
_MOST_PRINTED = 12


def bounds_report(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Report:
    table, level = tables["bounds"], f"{100 * summary['level']:g}%"
    parameters, predictions = (table[table["kind"] == kind] for kind in ("parameter", "prediction"))
    legend = "An arrow is an open end, drawn as far as the search went."
    sections = []
    if len(predictions):
        figure = drawn("bounds_figures.prediction_figure", predictions, summary["time_unit"])
        text = f"The best fit with its {level} interval at each time. {legend}"
        sections.append(Section("Predictions", text, figure, _shown(predictions), "predictions"))
    if len(parameters):
        figure = drawn("bounds_figures.interval_figure", parameters)
        text = f"The best fit with its {level} interval. {legend}"
        sections.append(Section("Parameters", text, figure, _shown(parameters), "parameters"))
    sections.append(
        Section(
            "Profiles",
            "How much twice the negative log posterior rises when a quantity is held and all else is fitted "
            f"again. The interval ends where that passes the dashed line, at {summary['threshold']:.3g}.",
            drawn("bounds_figures.profile_figure", table, tables["profiles"], summary["threshold"]),
            name="profiles",
        )
    )
    conclusions = _conclusions(summary, parameters, predictions, level)
    return Report(f"Bounds for {summary['problem']}", conclusions, sections, _warnings(summary, table))


def _conclusions(
    summary: Mapping[str, Any], parameters: pd.DataFrame, predictions: pd.DataFrame, level: str
) -> list[str]:
    conclusions = []
    given = "data and priors" if summary["has_priors"] else "data"
    for kind, rows in (("parameters", parameters), ("predictions", predictions)):
        if len(rows):
            stops = rows[["lower_stopped_by", "upper_stopped_by"]]
            sides = {
                "Open on both sides": rows["lower_open"] & rows["upper_open"],
                "Open below": rows["lower_open"] & ~rows["upper_open"],
                "Open above": ~rows["lower_open"] & rows["upper_open"],
                "Ended by the model's own range": (stops == "model").any(axis=1),
            }
            closed = (stops == "data").all(axis=1).sum()
            conclusions.append(
                f"The {given} bound {closed} of {len(rows)} {kind} on both sides, at the {level} level."
                + "".join(f" {text}: {listed(rows['id'][own])}." for text, own in sides.items() if own.any())
            )
    if len(predictions) <= _MOST_PRINTED:
        conclusions += [
            f"{row['id']} is {row['best']:.4g}, from {_end(row, 'lower')} to {_end(row, 'upper')}."
            for row in predictions.to_dict("records")
        ]
    gain = summary["gain_over_nominal"] or 0
    return [
        *conclusions,
        f"The intervals are around the best fit that was found, with log-likelihood {summary['llh']:.6f}."
        + (f" It is better than the nominal values by {gain:.4g}." if gain > 0.01 else ""),
    ]


def _warnings(summary: Mapping[str, Any], table: pd.DataFrame) -> list[str]:
    warnings = [summary["unconfirmed"]] if summary["unconfirmed"] else []
    if len(failed := table["id"][(table[["lower_stopped_by", "upper_stopped_by"]] == "failure").any(axis=1)]):
        warnings.append(
            f"A search could not be finished, so that end is shown as open (see its note): {listed(failed)}."
        )
    if not summary["settled"]:
        warnings.append("The searches were still improving on each other, so the intervals are approximate.")
    if not summary["at_best"]:
        warnings.append("A profile found a better fit than any start, so more may exist. Run more starts.")
    return warnings


def _end(row: Mapping[Any, Any], side: str) -> str:
    reached = f"{row[f'{side}_reached']:.4g}"
    return f"open (searched to {reached})" if row[f"{side}_open"] else reached


def _shown(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "id": row["id"],
            "lower": _end(row, "lower"),
            "best": row["best"],
            "upper": _end(row, "upper"),
            "note": "; ".join(f"{side} end {row[f'{side}_note']}" for side in _SIDES if row[f"{side}_note"]),
        }
        for row in rows.to_dict("records")
    )
