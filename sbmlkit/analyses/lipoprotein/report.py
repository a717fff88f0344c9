"""The report of a lipoprotein fit, drawn from its summary and tables alone."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sbmlkit.analyses.lipoprotein import verdicts
from sbmlkit.analyses.lipoprotein.summary import LipoproteinSummary
from sbmlkit.reporting.report import Report, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Tables = Mapping[str, pd.DataFrame]

_TERMS = {
    "cluster": "Lipids that share their coefficients, such as a lipid class.",
    "coefficient": "The factor by which an amount measured in a fraction counts towards serum. Above 1, the "
    "fraction lost some of the lipid on its way to the instrument. a is its natural logarithm.",
    "rests on the prior": "The data have not halved the coefficient's uncertainty.",
    "held out": "Predicted by a fit that did not see this subject.",
    "median absolute error": "Half of the predictions are nearer than this to the measurement.",
    "R-hat": "How well independent runs of the sampler agree; 1 is perfect.",
    "effective sample size": "How many independent draws the sampler's output is worth.",
}
_ERRORS = {
    "held_out_error": "model, held out",
    "fitted_error": "model, fitted",
    "sum_error": "plain sum of fractions",
    "mean_error": "the lipid's mean",
}


def build_report(summary: LipoproteinSummary, tables: Tables) -> Report:
    return Report(
        "Serum lipids and lipoprotein fractions" + " (synthetic data)" * summary.synthetic,
        verdicts.conclusions(summary, tables),
        build_sections(tables),
        verdicts.warnings(summary, tables),
        fit=verdicts.fit_lines(summary),
        advice=verdicts.advice(summary, tables),
        terms=_TERMS,
        reading=summary.reading,
    )


def build_sections(tables: Tables) -> list[Section]:
    def drawn(name: str, title: str, text: str, detail: bool = False) -> Section:
        def figure() -> "Figure":
            from sbmlkit.analyses.lipoprotein.figures import FIGURES

            return FIGURES[name](tables)

        return Section(title, text, figure, name=name, detail=detail)

    sections = [
        drawn(
            "serum",
            "Predicted and measured serum",
            "A point is a lipid in a subject, coloured by subject. The last panel shows how far the error "
            "falls below that of the plain sum of fractions.",
        ),
        drawn(
            "shares",
            "Where the serum lipids come from",
            "Each fraction's share of a cluster's measured amount, and of its serum once the coefficients "
            "are applied. The last panel divides each fraction among the clusters, by mean amount per lipid.",
        ),
        drawn(
            "coefficients",
            "Coefficients",
            "Medians and 95% intervals. At 1 a fraction counts towards serum as it was measured, and at 2 "
            "twice. An open grey point rests on the prior.",
        ),
    ]
    if "held_out_fractions" in tables:
        text = "The detected amounts of held-out subjects, predicted from their serum alone."
        sections.append(drawn("reverse", "Fractions predicted from serum", text))
    coefficients = tables["coefficients"]
    factors = coefficients[["cluster", "fraction"]].join(
        np.exp(coefficients[["median", "lower", "upper"]]).round(2)
    )
    factors = factors.assign(
        **{
            "measured values": coefficients["nonzero_values"],
            "rests on the prior": np.where(coefficients["rests_on_prior"], "yes", ""),
        }
    )
    errors = tables["errors"].dropna(axis=1, how="all")
    misses = (100 * np.expm1(errors.filter(list(_ERRORS)))).round().rename(columns=_ERRORS)
    return [
        *sections,
        Section("Every coefficient", "With 95% intervals.", table=factors, searchable=True, detail=True),
        Section(
            "Errors by cluster",
            "The median absolute error of serum, in %.",
            table=errors[["cluster", "lipids"]].join(misses),
            detail=True,
        ),
        drawn("lipids", "Single lipids", "Evenly spaced lipids of each cluster. A point is a subject.", True),
        drawn(
            "residuals",
            "Residuals by subject",
            "Look for a subject, or a lipid, that is always fitted badly. A cross marks a value beyond its "
            "strip.",
            True,
        ),
        Section("Clusters", table=tables["clusters"], searchable=True, detail=True),
        Section(
            "Scales and degrees of freedom",
            "Of the errors, of the coefficients (a), and of the terms of single subjects (h) and lipids (b). "
            "Medians and 95% intervals.",
            table=tables["scales"].round({"median": 2, "lower": 2, "upper": 2, "rhat": 3, "ess": 0}),
            detail=True,
        ),
        Section(
            "Method",
            "Hierarchical regression after Sysi-Aho et al. (2007), Bioinformatics 23(13):i519. The "
            "equations are reconstructed from the paper's prose, and the method is validated on synthetic "
            "data only.",
            detail=True,
        ),
    ]
