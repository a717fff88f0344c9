"""The report of a fit."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from sbmlkit.errors import first_few
from sbmlkit.reporting.report import Report, Section


def fit_report(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Report:
    from sbmlkit.reporting.fit_figures import residual_figure, waterfall_figure
    from sbmlkit.reporting.measurements import measurement_figure

    starts, simulations = tables["starts"], tables["simulations"]
    unfinished = starts[starts["status"] != "converged"]
    sections = [
        Section(
            "The fit and the data",
            "Points are measurements, and lines join the model's values at the same times.",
            partial(measurement_figure, simulations, summary["time_unit"], summary["units"]),
            name="fit",
        ),
        Section(
            "Residuals",
            "Measurement minus model, in units of the noise. A good fit leaves no trend, and a straight line "
            "against normal quantiles.",
            partial(residual_figure, simulations, summary["time_unit"]),
            name="residuals",
        ),
        Section(
            "Waterfall",
            "The starts from best to worst. A flat step is one optimum that was found several times.",
            partial(waterfall_figure, starts),
            name="waterfall",
        ),
        Section(
            "Parameters",
            "A best fit does not say how well the data determine a parameter: `sbmlkit bounds` does.",
            table=_estimates(summary, tables["parameters"]),
            searchable=summary["estimated"] > 20,
        ),
    ]
    if len(unfinished):
        columns = ["start", "status", "cost", "message"]
        sections.append(Section("Starts that failed or stopped early", table=unfinished[columns].head(200)))
    return Report(f"Fit of {summary['problem']}", _conclusions(summary), sections, _warnings(summary, starts))


def _conclusions(summary: Mapping[str, Any]) -> list[str]:
    chi2 = f"Chi-square is {summary['chi2']:.5g}"
    if summary["p_value"] is None:
        test = f"{chi2}. It does not test the model, as {summary['no_test_because']}."
    else:
        verdict = "rejects" if summary["p_value"] < 0.05 else "does not reject"
        test = (
            f"{chi2} on {summary['degrees_of_freedom']} degrees of freedom (p = {summary['p_value']:.3g}): "
            f"the test {verdict} the model with its stated noise at the 5% level."
        )
    conclusions = [
        f"The best fit has log-likelihood {summary['llh']:.6f}, with {summary['estimated']} parameters and "
        f"{summary['measurements']} measurements. "
        f"{summary['at_best']} of {summary['starts']} starts reached it.",
        test,
    ]
    if at_bounds := [f"{name} ({side})" for name, side in summary["at_bounds"].items()]:
        conclusions.append(f"At a bound, which may be what sets the value: {first_few(at_bounds)}.")
    if summary["failed"]:
        conclusions.append(f"{summary['failed']} starts failed. The table `starts` has each one's reason.")
    if summary["missing"]:
        conclusions.append(f"{summary['missing']} rows have no measured value, and were not fitted.")
    return [*conclusions, f"The {summary['engine']} engine ran, because {summary['engine_reason']}."]


def _warnings(summary: Mapping[str, Any], starts: pd.DataFrame) -> list[str]:
    warnings = [summary["unconfirmed"]] if summary["unconfirmed"] else []
    if not summary["converged"]:
        warnings.append(f"The best start did not converge. {starts['message'].iloc[0]}")
    if summary["at_best"] == 1 and summary["starts"] > 1:
        which = "the start at the nominal values" if starts["origin"].iloc[0] == "nominal" else "one start"
        warnings.append(f"Only {which} reached the best fit, so a better one may exist. Run more starts.")
    return warnings


def _estimates(summary: Mapping[str, Any], parameters: pd.DataFrame) -> pd.DataFrame:
    rows = parameters[parameters["estimate"].astype(bool)]
    names = rows["parameterId"]
    return pd.DataFrame(
        {
            "parameter": names,
            "estimate": rows["nominalValue"],
            "lower bound": rows["lowerBound"],
            "upper bound": rows["upperBound"],
            "at a bound": [summary["at_bounds"].get(name, "") for name in names],
            "found": ["in closed form" if name in summary["closed_form"] else "by search" for name in names],
        }
    )
