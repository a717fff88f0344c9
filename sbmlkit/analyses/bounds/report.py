"""The report of profile-likelihood intervals."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from sbmlkit.errors import first_few
from sbmlkit.estimation.constrained.walk import SIDES
from sbmlkit.reporting import best_fit
from sbmlkit.reporting.members import names_of
from sbmlkit.reporting.report import Report, Section

_ARROWS = (
    "An arrow is drawn as far as a search went. It is filled at an open end, and hollow if not finished."
)
_MOST_PRINTED = 12
_TERMS = {
    **best_fit.TERMS,
    "interval": "All values that a quantity takes in parameter sets that fit nearly as well as the best one.",
    "open": "The data set no end on this side. Only the bounds of the parameters stopped the search.",
    "profile": "The cost when one quantity is held at a value and all else is fitted again.",
}


def bounds_report(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Report:
    from sbmlkit.reporting.bounds_figures import interval_figure, prediction_figure, profile_figure

    table, level = tables["bounds"], f"{100 * summary['level']:g}%"
    table = table.assign(id=table["id"].map(names_of(table)) if "name" in table else table["id"])
    profiles = tables["profiles"].replace({"id": dict(zip(tables["bounds"]["id"], table["id"], strict=True))})
    parameters, predictions = (table[table["kind"] == kind] for kind in ("parameter", "prediction"))
    sections = []
    if len(predictions):
        figure = partial(prediction_figure, predictions, summary["time_unit"])
        text = f"The best fit with its {level} interval at each time. {_ARROWS}"
        sections.append(Section("Predictions", text, figure, _shown(predictions), "predictions"))
    if len(parameters):
        figure = partial(interval_figure, parameters)
        text = f"The best fit with its {level} interval. {_ARROWS}"
        sections.append(
            Section("Parameters", text, figure, _shown(parameters), "parameters", len(parameters) > 20)
        )
    sections.append(
        Section(
            "Profiles",
            "How much twice the cost rises when a quantity is held and all else is fitted "
            f"again. The interval ends where that passes the dashed line, at {summary['threshold']:.3g}.",
            partial(profile_figure, table, profiles, summary["threshold"]),
            name="profiles",
            detail=True,
        )
    )
    conclusions = _conclusions(summary, parameters, predictions, level)
    fit = [*best_fit.fit_verdict(summary), *best_fit.reference_note(summary)]
    return Report(
        f"Bounds for {summary['problem']}",
        conclusions,
        sections,
        _warnings(summary, table),
        fit,
        _advice(summary),
        _TERMS,
        reading=summary.get("reading", ()),
    )


def _advice(summary: Mapping[str, Any]) -> list[str]:
    advice = {
        "Improve the model first: intervals assume that it is right.": summary.get("fits_data") is False,
        "An open end needs other measurements, or outside knowledge. Give the fit to `sbmlkit design` to "
        "rank measurements.": summary["open"] > 0,
        "For ends that were not finished, try a larger `--max-iterations` or a smaller `--tolerance`.": (
            summary.get("unfinished_ends", 0) > 0  # 0.1.0 did not count them
        ),
    }
    usual = "Report these intervals with the estimates. `--predict` bounds the model's predictions."
    return [text for text, applies in advice.items() if applies] or [usual]


def _conclusions(
    summary: Mapping[str, Any], parameters: pd.DataFrame, predictions: pd.DataFrame, level: str
) -> list[str]:
    conclusions = []
    given = "data and priors" if summary["has_priors"] else "data"
    for kind, rows in (("parameters", parameters), ("predictions", predictions)):
        if len(rows):
            stops = rows[["lower_stopped_by", "upper_stopped_by"]]
            below, above = (rows[f"{side}_stopped_by"] == "bounds" for side in SIDES)
            sides = {
                "Open on both sides": below & above,
                "Open below": below & ~above,
                "Open above": ~below & above,
                "Not finished": (stops == "failure").any(axis=1),
                "Ended by the model's own range": (stops == "model").any(axis=1),
            }
            closed = (stops == "data").all(axis=1).sum()
            conclusions.append(
                f"The {given} bound {closed} of {len(rows)} {kind} on both sides, at the {level} level."
                + "".join(
                    f" {text}: {first_few(rows['id'][own])}." for text, own in sides.items() if own.any()
                )
            )
    if len(predictions) <= _MOST_PRINTED:
        conclusions += [
            f"{row['id']} is {row['best']:.4g}, from {_end(row, 'lower')} to {_end(row, 'upper')}."
            for row in predictions.to_dict("records")
        ]
    if summary["threshold"] > (usual := summary.get("asymptotic_threshold", summary["threshold"])):
        conclusions.append(
            f"As noise was estimated, twice the cost may rise by {summary['threshold']:.3g} (F test). "
            f"With `--asymptotic` it may rise by {usual:.3g}, as in most other tools."
        )
    gain = summary["gain_over_nominal"] or 0
    return [
        *conclusions,
        f"The intervals are around the best fit that was found, with log-likelihood {summary['llh']:.6f}."
        + (f" It is better than the nominal values by {gain:.4g}." if gain > 0.01 else ""),
    ]


def _warnings(summary: Mapping[str, Any], table: pd.DataFrame) -> list[str]:
    warnings = best_fit.numerical_warnings(summary)
    if len(failed := table["id"][(table[["lower_stopped_by", "upper_stopped_by"]] == "failure").any(axis=1)]):
        warnings.append(
            "A search was not finished, so that end is not known. It is given as infinite, and its note "
            f"says why: {first_few(failed)}."
        )
    if not summary["settled"]:
        warnings.append(
            "The profiles were still improving on the best fit, so the intervals may be too wide."
        )
    if not summary["at_best"]:
        warnings.append("A profile found a better fit than any start, so more may exist. Run more starts.")
    elif summary.get("confirmed") is False:
        warnings.append("The search did not confirm the best fit. Run `fit` with a larger `--budget` first.")
    elif not summary.get("confirmed") and summary["at_best"] == 1 < summary["starts"]:
        warnings.append("Only one start reached the best fit, so a better one may exist. Run more starts.")
    return warnings


def _end(row: Mapping[Any, Any], side: str) -> str:
    reached = f"{row[f'{side}_reached']:.4g}"
    word = "not finished" if row[f"{side}_stopped_by"] == "failure" else "open"
    return f"{word} (searched to {reached})" if row[f"{side}_open"] else reached


def _shown(rows: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "id": row["id"],
            "lower": _end(row, "lower"),
            "best": row["best"],
            "upper": _end(row, "upper"),
            "unit": row["unit"],
            "note": "; ".join(f"{side} end: {row[f'{side}_note']}" for side in SIDES if row[f"{side}_note"]),
        }
        for row in rows.to_dict("records")
    )
    return best_fit.without_blank_columns(table)
