"""The report of a comparison."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from sbmlkit.errors import first_few
from sbmlkit.reporting import best_fit
from sbmlkit.reporting.report import Report, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RIVAL = 4.0  # a fit whose AIC is within this of the best is not ruled out
_CRITERIA = {"aic": "AIC", "aicc": "AICc", "bic": "BIC"}
_TERMS = {
    "log-likelihood": best_fit.TERMS["log-likelihood"],
    "AIC": "Twice the number of parameters, less twice the log-likelihood. The lowest should predict best.",
    "AICc": "AIC corrected for few measurements. Prefer it below about 40 measurements for each parameter.",
    "BIC": "As AIC, with a higher price for each parameter. It looks for the simplest adequate model.",
    "weight": "A fit's share of the support among those compared, by AIC. It says nothing of other models.",
}


def comparison_report(summary: Mapping[str, Any], table: pd.DataFrame) -> Report:
    best, others = table.iloc[0], table.iloc[1:]
    rivals = others[others["delta_aic"] < _RIVAL]
    conclusions = [
        f"{best['result']} has the least AIC, and {best['weight']:.0%} of the weight. "
        + (
            f"The data do not rule out {first_few(rivals['result'])}."
            if len(rivals)
            else f"The next, {others['result'].iloc[0]}, is worse by {others['delta_aic'].iloc[0]:.3g}."
        )
    ]
    for criterion, label in _CRITERIA.items():
        if table[criterion].notna().all() and (leader := table[criterion].idxmin()) != 0:
            conclusions.append(f"{label} prefers {table['result'][leader]} instead.")
    verdicts = {
        "yes": f"{best['result']} fits the data, as far as they can tell.",
        "no": f"{best['result']} ranks first, but the data reject it too.",
        "not tested": f"The data cannot test {best['result']}. A ranking shows no model to be right.",
    }
    warnings = []
    if len(unsure := table["result"][~table["confirmed"]]):
        warnings.append(f"A better fit may exist, which would change the ranking, for: {first_few(unsure)}.")
    if summary["with_priors"]:
        warnings.append(
            "The criteria count every parameter as free, but priors hold some of those of "
            f"{first_few(summary['with_priors'])}. Such a fit is ranked lower than it should be."
        )
    advice = (
        "Keep these models side by side. Where `sbmlkit predict` gives them different predictions, a "
        "measurement can tell them apart."
        if len(rivals)
        else f"Go on with {best['result']}: `sbmlkit bounds` or `sbmlkit sample` gives its intervals."
    )
    if best["fits_data"] == "no":
        advice = f"Look at the report of {best['result']} for where it misses the data, and extend the model."
    shown = table.drop(columns=["weight_aicc", "weight_bic", "confirmed"]).rename(
        columns={**_CRITERIA, "llh": "log-likelihood", "delta_aic": "AIC above the best", "fits_data": "fits"}
    )
    for column in ("log-likelihood", *_CRITERIA.values()):  # their differences matter, however large they are
        shown[column] = shown[column].map("{:.2f}".format, na_action="ignore")
    text = f"{summary['fits']} fits of the same {summary['measurements']} measurements."
    section = Section("The ranking", text, partial(_weight_figure, table), shown, "weights")
    fit = [verdicts[best["fits_data"]]]
    return Report("Comparison of fits", conclusions, [section], warnings, fit, [advice], _TERMS)


def _weight_figure(table: pd.DataFrame) -> "Figure":
    from sbmlkit.reporting.figures import new_figure

    figure, (axes,) = new_figure(size=(7, 1.2 + 0.4 * len(table)))
    columns = {"weight": "AIC", "weight_aicc": "AICc", "weight_bic": "BIC"}
    for shift, (column, label) in enumerate(columns.items(), start=-1):
        if table[column].notna().all():
            axes.barh(table.index + 0.27 * shift, table[column], 0.25, label=label)
    axes.set_yticks(table.index, [name[-40:] for name in table["result"]])
    axes.set(xlabel="share of the support", xlim=(0, 1), ylim=(len(table) - 0.5, -0.5))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
