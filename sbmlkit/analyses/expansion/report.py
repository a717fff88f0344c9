"""The report of an expansion."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from sbmlkit.analyses.expansion import verdicts
from sbmlkit.analyses.expansion.explorer import explorer_html
from sbmlkit.analyses.expansion.method.scoring import ALWAYS_DOWN, NO_EFFECT, REVERSE_OWN
from sbmlkit.analyses.expansion.method.tables import BYPASSED, FOLLOWS, INTERACTION, SUBSTRATE
from sbmlkit.analyses.expansion.method.validation import MODEL
from sbmlkit.analyses.expansion.summary import ExpansionSummary
from sbmlkit.analyses.expansion.verdicts import Tables
from sbmlkit.reporting.report import Report, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PREDICTORS = {MODEL: "model", REVERSE_OWN: "reverse own response", ALWAYS_DOWN: "always down"}
_SCORE_COLUMNS = {
    "sites": "sites",
    "condition": "condition",
    "predictor": "predictor",
    "scored": "values with a clear direction",
    "coverage": "share with a prediction",
    "accuracy": "share of directions right",
    "spearman": "rank correlation",
    "rms_error": "RMS error",
}
_TERMS = {
    "core": "The model, or the curves, from which the network grows. Its inputs are the first parents.",
    "parent": "An input or a site whose curve drives a site's phosphorylation or dephosphorylation.",
    "layer": "The step at which a site is reached: by the most confident edges first, by the data last.",
    "motif": "The rate law that joins a site to its parents, such as phos (the parent phosphorylates it).",
    "weight": "The probability of a parent, given the site's data and the prior.",
    "rewired prior": "The prior with its targets dealt out at random, as a control.",
}
_DEFAULT_TERMS = {
    "stability": "The mean weight of a parent when the site's replicates are drawn again at random.",
    SUBSTRATE: "The prior names the edge, and knows the parent as a kinase or phosphatase.",
    INTERACTION: "The prior names the edge, but does not show the parent to be a kinase or phosphatase.",
    FOLLOWS: "The site follows the parent's curve. The prior has no such edge, so it is no known substrate.",
    BYPASSED: "A second route, with an input's time course, that no perturbation reaches.",
    "remainder": "The part of a fitted perturbation's effect on a site that its parents do not carry.",
    "RMS error": "The root of the mean squared error, in log2: 1 is a typical miss by a factor of 2.",
}


def expansion_report(summary: ExpansionSummary, tables: Tables) -> Report:
    fit, warnings = verdicts.fit_lines(summary, tables)
    return Report(
        "Layered expansion" + (f" of {summary.title}" if summary.title else ""),
        verdicts.conclusions(summary, tables),
        [*_main_sections(summary, tables), *_details(summary, tables)],
        [*summary.warnings, *warnings],
        fit=fit,
        advice=verdicts.advice(summary, tables),
        terms=_TERMS | ({} if summary.fdr is None else _DEFAULT_TERMS),
        reading=summary.reading,
    )


def _drawing(name: str, *arguments: object) -> Callable[[], "Figure"]:
    def draw() -> "Figure":
        from sbmlkit.analyses.expansion.figures import FIGURES  # Matplotlib is imported only to draw

        return FIGURES[name](*arguments)

    return draw


def _main_sections(summary: ExpansionSummary, tables: Tables) -> list[Section]:
    sections = [
        Section(
            "Each site's fit and family",
            "Search a gene to see its sites with their ancestors and children. Points are measured fold "
            "changes with the errors used, and lines are the fit. Times are drawn evenly spaced. The "
            "parents in bold are those of the exported model.",
            _drawing("layers", tables["sites"], tables["core_inputs"]) if summary.sites else None,
            name="network",
            html=lambda: explorer_html(tables, summary.time_unit),
        ),
        Section(
            "The measured responses",
            "The median, the middle half and the middle 90% of the sites. Those without a response should "
            "stay centred on 0; if they do not, the samples differ in their loading.",
            _drawing("responses", tables, summary.time_unit),
            name="responses",
            detail=summary.sites > 0,
        ),
    ]
    if len(scores := verdicts.headline_scores(tables)):
        sections.append(
            Section(
                "Predictions against perturbation data",
                f"No fit saw these data. The figure shows the {scores['sites'].iloc[0]} sites, with 95% "
                "bootstrap intervals over genes. Regulated sites change at least twofold with the stimulus "
                "at the time of the measurement. Predicting no effect counts as a wrong direction."
                + " The RMS error, in brackets, also heeds the size of an effect."
                * ("rms_error" in scores),
                _drawing("validation", scores[scores["predictor"] != NO_EFFECT]),
                name="validation",
            )
        )
    if "predictions" in tables and summary.explained:
        sections.append(
            Section(
                "Predicted effects",
                "The median, the middle half and the middle 90% of the responding sites. predictions.tsv "
                "has each.",
                _drawing("predictions", tables["predictions"], summary.time_unit),
                name="predictions",
            )
        )
    return sections


def _details(summary: ExpansionSummary, tables: Tables) -> list[Section]:
    sections = []
    if len(verdicts.headline_scores(tables)):
        scores = tables["validation"].filter(list(_SCORE_COLUMNS)).rename(columns=_SCORE_COLUMNS).round(2)
        scores["predictor"] = scores["predictor"].replace(_PREDICTORS).str.replace("_", " ")
        sections.append(Section("Every score", table=scores, detail=True))
    if "stability" in tables["edges"] and len(stable := verdicts.stable_edges(tables)):
        shown = stable[["parent", "site", "relation", "weight", "stability"]].round(2)
        sections.append(
            Section("The stable edges", "edges.tsv has all.", table=shown, searchable=True, detail=True)
        )
    if summary.sites:
        sections.append(
            Section(
                "The network by layer",
                "Each dot is a site, joined to the parents that drive it in the exported model.",
                _drawing("layers", tables["sites"], tables["core_inputs"]),
                name="layers",
                detail=True,
            )
        )
    if len(by_layer := tables.get("accuracy_by_layer", pd.DataFrame())):
        sections.append(
            Section(
                "Accuracy by layer",
                "Each point scores all the sites added up to that layer.",
                _drawing("accuracy", by_layer, _PREDICTORS),
                name="accuracy",
                detail=True,
            )
        )
    text = "\n\n".join([*summary.notes, f"{len(tables['unmatched']):,} names found no match."])
    unmatched = tables["unmatched"] if len(tables["unmatched"]) else None
    return [*sections, Section("What was left out", text, table=unmatched, searchable=True, detail=True)]
