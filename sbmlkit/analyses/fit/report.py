"""The report of a fit."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.fit.tables import COMBINED, DETERMINED, NO_EFFECT, POORLY
from sbmlkit.errors import first_few
from sbmlkit.estimation.fitting.goodness import LEVEL
from sbmlkit.reporting import best_fit
from sbmlkit.reporting.members import names_of
from sbmlkit.reporting.report import Report, Section

_MOST_PRINTED, _MOST_ROWS = 6, 200
_TERMS = {
    **best_fit.TERMS,
    "standard error": "How much an estimate would vary between repeats of the experiment, judged from the "
    "curvature at the best fit. It is a local approximation.",
    "determined": "The 95% interval lies within a factor of three of the estimate. On linear scale, it spans "
    "less than a quarter of the allowed range.",
    "AIC, BIC": "The fit, with a price for each parameter. Among models of the same data, lower is better.",
    "start": "One local search, from one guess of the parameters.",
}


def fit_report(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Report:
    return Report(
        f"Fit of {summary['problem']}",
        [*_determination(summary, tables), *_search(summary)],
        _sections(summary, tables),
        _warnings(summary, tables["starts"]),
        [*best_fit.fit_verdict(summary), *_worst_fitted(summary, tables), *best_fit.reference_note(summary)],
        _advice(summary, tables),
        _TERMS,
        reading=summary.get("reading", ()),
    )


def _sections(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    from sbmlkit.reporting.fit_figures import residual_figure, waterfall_figure
    from sbmlkit.reporting.measurements import measurement_figure

    starts, simulations, names = tables["starts"], tables["simulations"], summary.get("names", {})
    unfinished = starts[starts["status"] != "converged"]
    limits = " A triangle is a limit, and points to where the value lies." * bool(summary.get("censored"))
    listed = "The best ends of each exploration" if "explorations" in summary else "The starts"
    sections = [
        Section(
            "The fit and the data",
            f"Points are measurements, and lines the fitted model.{limits}",
            partial(
                measurement_figure, simulations, summary["time_unit"], summary["units"],
                names=names, conditions=summary.get("condition_names"), curves=tables.get("curves"),
            ),
            name="fit",
        ),
        Section(
            "Parameters",
            "Standard errors and intervals come from the curvature at the best fit.",
            table=_parameters(summary, tables),
            searchable=summary["estimated"] > 20,
        ),
        Section(
            "Combinations that the data determine",
            "Their parameters can stand in for each other. If not exact, it holds only near the best fit.",
            table=_shown(tables, "combinations"),
        ),
        Section(
            "Residuals",
            "Measurement minus model, in units of the noise. A good fit leaves no trend, and a straight line "
            "against normal quantiles.",
            partial(residual_figure, simulations, summary["time_unit"], names),
            name="residuals",
            detail=True,
        ),
        Section(
            "Each observable",
            "Chi-square should be near the number of measurements, and far below that of a constant.",
            table=_shown(tables, "observables"),
            detail=True,
        ),
        Section(
            "The search",
            f"{listed}, from best to worst. A flat step is one optimum that was found several times. The "
            f"{summary['engine']} engine ran, because {summary['engine_reason']}.",
            partial(waterfall_figure, starts),
            name="waterfall",
            detail=True,
        ),
        Section(
            "Starts that failed or stopped early",
            table=unfinished[["start", "status", "cost", "message"]].head(_MOST_ROWS),
            detail=True,
        ),
    ]  # fmt: skip
    return [section for section in sections if section.figure or len(section.table)]  # type: ignore[arg-type]


def _shown(tables: Mapping[str, pd.DataFrame], name: str) -> pd.DataFrame:
    return tables.get(name, pd.DataFrame()).rename(columns=lambda column: column.replace("_", " "))


def _worst_fitted(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> list[str]:
    table = tables.get("observables", pd.DataFrame())
    if summary["p_value"] is None or summary["p_value"] >= LEVEL or len(table) < 2:
        return []
    worst = table.iloc[(table["chi2"] - table["measurements"]).argmax()]
    return [
        f"It misses {worst['name']} most: chi-square {worst['chi2']:.4g} on {worst['measurements']} points."
    ]


def _determination(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> list[str]:
    lines, names = [], {}
    if "estimates" in tables and not summary["no_errors_because"]:
        table, combinations = tables["estimates"], tables["combinations"]
        names, known = names_of(table), table[table["status"] == DETERMINED]
        values = [f"{names[row.id]} is {_with_error(row, row.unit)}" for row in known.itertuples()]
        shown = f": {'; '.join(values)}" if 0 < len(values) <= _MOST_PRINTED else ""
        given = "data and priors" if summary["has_priors"] else "data"
        lines.append(f"The {given} determine {len(known)} of {summary['parameters']} parameters{shown}.")
        if len(known) and summary["fits_data"] is False:
            lines[-1] += " As the model does not fit, the standard errors are probably too small."
        if len(exact := combinations[combinations["exact"].astype(bool)]):
            found = [f"{row.combination} = {_with_error(row)}" for row in exact.itertuples()]
            lines.append(f"Of the rest they determine only {first_few(found)}.")
        kinds = {COMBINED: "Not separable", POORLY: "Poorly determined", NO_EFFECT: "Without any effect"}
        lines += [
            f"{text}: {first_few(map(names.__getitem__, ids))}."
            for status, text in kinds.items()
            if len(ids := table["id"][table["status"] == status])
        ]
    if rivals := [f"{names[key]} = {value:.4g}" for key, value in summary.get("rival_values", {}).items()]:
        lines.append(f"Another optimum fits as well, with other values: {first_few(rivals)}.")
    if at_bounds := [f"{names.get(name, name)} ({side})" for name, side in summary["at_bounds"].items()]:
        lines.append(f"At a bound, which may be what sets the value: {first_few(at_bounds)}.")
    return lines


def _with_error(row: Any, unit: str = "") -> str:
    return f"{row.value:.4g} ± {row.standard_error:.2g} {unit}".rstrip()


def _search(summary: Mapping[str, Any]) -> list[str]:
    censored = f" ({summary['censored']} censored)" if summary.get("censored") else ""
    reached = f"{summary['at_best']} of {summary['starts']} starts reached it"
    if "explorations" in summary:
        reached = (
            f"{summary['explorations_at_best']} of {summary['explorations']} independent explorations "
            f"reached it, from {summary['starts']:,} starts in all"
        )
    if summary["starts"] == 1:
        reached = "It comes from a single start"
    lines = [
        f"The best fit has log-likelihood {summary['llh']:.6f} (AIC {summary['aic']:.6g}, BIC "
        f"{summary['bic']:.6g}), with {summary['parameters']} parameters and {summary['measurements']} "
        f"measurements{censored}. {reached}."
    ]
    if summary["failed"]:
        reasons = "" if "explorations" in summary else " The table `starts` has each one's reason."
        lines.append(f"{summary['failed']} starts failed, as the model cannot be evaluated there.{reasons}")
    if summary["missing"]:
        lines.append(f"{summary['missing']} rows have no measured value, and were not fitted.")
    return lines


def _warnings(summary: Mapping[str, Any], starts: pd.DataFrame) -> list[str]:
    warnings = best_fit.numerical_warnings(summary)
    if not summary["converged"]:
        warnings.append(f"The best start did not converge. {starts['message'].iloc[0]}")
    if summary.get("confirmed") is False:
        warnings.append("The budget ended before the best fit was confirmed, so a better one may exist.")
    elif "confirmed" not in summary and summary["at_best"] == 1 < summary["starts"]:
        which = "the start at the nominal values" if starts["origin"].iloc[0] == "nominal" else "one start"
        warnings.append(f"Only {which} reached the best fit, so a better one may exist. Run more starts.")
    if summary.get("no_errors_because"):
        warnings.append(f"There are no standard errors. {summary['no_errors_because']}")
    return warnings


def _advice(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> list[str]:
    statuses = set(tables["estimates"]["status"]) if "estimates" in tables else set()
    misfit = summary.get("fits_data") is False
    large = bool(summary.get("no_errors_because"))
    advice = {
        "To go on from these estimates, give this folder to `sbmlkit fit`.": not summary["converged"],
        f"Search longer: run the same command with `--budget {5 * summary.get('budget', 0):g}`.": (
            summary.get("confirmed") is False and summary["converged"]
        ),
        "Look at where the curves miss the data before you use the estimates. `sbmlkit adapt` finds "
        "parameters that change over time, and `sbmlkit compare` ranks fits of other models.": misfit,
        "To test the model, measure replicates or more times, or state the size of the noise.": (
            summary.get("fits_data", True) is None
        ),
        "Widen the bounds that were reached, unless they are physical limits.": bool(summary["at_bounds"]),
        "Fix parameters that the data leave open at known values, or let `sbmlkit design` name the "
        "measurements that would settle them.": bool(statuses & {COMBINED, POORLY, NO_EFFECT}),
        "For intervals that do not rest on a local approximation, give this folder to `sbmlkit bounds` or "
        "`sbmlkit sample`.": not (misfit or large),
    }
    return [text for text, applies in advice.items() if applies]


def _parameters(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    rows = tables["parameters"][tables["parameters"]["estimate"].astype(bool)].reset_index()
    shown = pd.DataFrame({"parameter": rows["parameterId"], "estimate": rows["nominalValue"]})
    if (table := tables.get("estimates")) is not None:
        closed = np.isfinite(table["lower"])
        intervals = table["lower"].map("{:.4g} to ".format) + table["upper"].map("{:.4g}".format)
        more = {
            "name": table["name"].where(table["name"] != table["id"], ""),
            "unit": table["unit"],
            "standard error": table["standard_error"].replace(np.inf, np.nan),
            "95% interval": intervals.where(closed, ""),
            "status": table["status"],
        }
        shown = shown.assign(**more)
    notes = dict.fromkeys(summary["closed_form"], "in closed form")
    notes |= {name: f"at its {side} bound" for name, side in summary["at_bounds"].items()}
    shown["bounds"] = rows["lowerBound"].map("{:g} to ".format) + rows["upperBound"].map("{:g}".format)
    shown["note"] = [notes.get(name, "") for name in rows["parameterId"]]
    return best_fit.without_blank_columns(shown)
