"""The report of an expansion: how well it fits, what it found, and how far to trust that."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.explorer import explorer_html
from sbmlkit.analyses.expansion.method.procedure import HELD_OUT, SHUFFLED, SURE
from sbmlkit.analyses.expansion.method.scoring import ALWAYS_DOWN, COPY, NO_EFFECT, REVERSE_OWN
from sbmlkit.analyses.expansion.method.tables import BYPASSED, FOLLOWS, INTERACTION, SUBSTRATE
from sbmlkit.analyses.expansion.method.validation import MODEL
from sbmlkit.errors import first_few
from sbmlkit.reporting.report import Report, Section

Tables = Mapping[str, pd.DataFrame]
Summary = Mapping[str, Any]
BASELINE_LABELS = {REVERSE_OWN: "reverse own response", ALWAYS_DOWN: "always down"}
_CHANGED_FOLD, _MOST_CONDITIONS = 1.5, 4
# A control that reaches this share of what the data reach leaves little to believe.
_SHUFFLED_SHARE, _REWIRED_SHARE = 0.5, 0.9
_RELATIONS = {
    SUBSTRATE: "substrates of a kinase or phosphatase that the prior names",
    INTERACTION: "with a parent that the prior names, but not as a kinase or phosphatase",
    FOLLOWS: "that only follow a curve",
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


def expansion_report(summary: Summary, tables: Tables) -> Report:
    fit, warnings = _fit(summary, tables)
    return Report(
        "Layered expansion" + (f" of {summary['title']}" if summary["title"] else ""),
        [*_edges(summary, tables), *_validation(tables), *_effects(summary, tables)],
        _sections(summary, tables),
        [*summary["warnings"], *warnings],
        fit=fit,
        advice=_advice(summary, tables),
        terms=_TERMS | (_DEFAULT_TERMS if "fdr" in summary else {}),
        reading=summary.get("reading", []),
    )


def _fit(summary: Summary, tables: Tables) -> tuple[list[str], list[str]]:
    """How well the model fits, and warnings where a control fails."""
    explained, responding = summary["explained"], summary["responding"]
    warnings: list[str] = []
    others = f"A flat line fits {summary['flat']:,} more; " + (
        "the model holds them but does not explain them." if summary["paper"] else "they are listed apart."
    )
    if "fdr" in summary:
        others = f"{summary['flat']:,} more show no response at a false discovery rate of {summary['fdr']:g}."
    lines = [
        f"The model explains {explained:,} of the {responding:,} responding sites, in {summary['layers']} "
        f"layers. {others}"
    ]
    if "controls" not in tables:
        return lines, warnings
    if explained < responding / 2:
        warnings.append("Most responding sites fit no parent. The core may lack the routes that drive them.")
    if summary["scatter_log2"]:
        lines.append(
            f"The sites scatter from time to time by {summary['scatter_log2']:.2g} log2 more than their "
            "replicates do. The errors allow for that."
        )
    controls = tables["controls"].set_index("run")
    if HELD_OUT in controls.index and np.isfinite((held := controls.loc[HELD_OUT])["rms_model"]):
        lines.append(
            "Fitted without one replicate, it predicts that replicate with an RMS error of "
            f"{held['rms_model']:.2f} in log2. No change at all has {held['rms_no_change']:.2f}, and the "
            f"mean of the other replicates {held['rms_other_replicates']:.2f}."
        )
        if held["rms_model"] >= held["rms_no_change"]:
            warnings.append(
                'The model predicts a held-out replicate no better than "no change". Do not rely on it.'
            )
    elif HELD_OUT in controls.index:
        warnings.append("Without one of the replicates no site is explained, so none could be predicted.")
    elif SHUFFLED in controls.index:
        lines.append("No replicate could be held out, as the table has no single replicates.")
    if SHUFFLED in controls.index:
        shuffled = int(controls["explained"][SHUFFLED])
        lines.append(f"With each site's times shuffled, the same search explains {shuffled:,} sites.")
        if shuffled >= max(_SHUFFLED_SHARE * explained, 2):
            warnings.append(
                f"Shuffled times give {shuffled:,} sites against {explained:,}, so the order of the times "
                "tells little. More times or replicates are needed."
            )
    return lines, warnings


def _edges(summary: Summary, tables: Tables) -> list[str]:
    sites, true = tables["sites"], tables["prior_control"]["explained"].iloc[0]
    lines = [
        f"{true:,} sites are explained through the prior, and {summary['explained'] - true:,} from the data "
        "alone."
    ]
    if "stability" in sites:
        counts, stable = sites["relation"].value_counts(), _stable_edges(tables)
        lines = [
            "Sites by their parent: "
            + "; ".join(f"{counts[kind]:,} {text}" for kind, text in _RELATIONS.items() if kind in counts)
            + ".",
            f"{len(stable):,} of the prior's edges have a stability of {SURE:.0%} or more"
            + (
                f", such as {', '.join((stable['parent'] + ' to ' + stable['site'])[:3])}"
                if len(stable)
                else ""
            )
            + ". Read any other as one possibility.",
        ]
        if partial_sites := int((tables["edges"].query("in_model")["relation"] == BYPASSED).sum()):
            lines.append(
                f"{partial_sites:,} sites respond to a perturbation only in part, and have a bypass."
            )
        if summary["remainder_log2"]:
            lines.append(
                f"Much of the fitted perturbations' effect (an SD of {summary['remainder_log2']:.2g} log2) "
                "passes through no parent. Each site keeps that as its remainder, which says nothing of its "
                "edges."
            )
    if not summary["paper"]:
        lines.append(
            f"Parents needed to hold 90% of a site's weight: {sites['likely_parents'].median():g} for the "
            "median site."
        )
    return [*lines, *_rewired(tables["prior_control"])]


def _rewired(counts: pd.DataFrame) -> list[str]:
    if len(counts) < 2:
        return []
    true, rewired = counts.iloc[0], counts.iloc[1:].mean(numeric_only=True)
    lines = [
        f"A randomly rewired prior explains {rewired['explained']:,.0f} sites, against the true prior's "
        f"{true['explained']:,}."
        + " So the reach of the model is no evidence for the prior's edges."
        * int(rewired["explained"] >= _REWIRED_SHARE * true["explained"])
    ]
    if true.get("sure"):
        lines.append(
            f"It gives {rewired['sure']:,.0f} edges a weight of {SURE:.0%} or more, against "
            f"{true['sure']:,}. So up to {min(rewired['sure'] / true['sure'], 1):.0%} of such edges may be "
            "chance."
        )
    return lines


def _stable_edges(tables: Tables) -> pd.DataFrame:
    edges = tables["edges"]
    stable = edges[(edges["stability"] >= SURE) & edges["relation"].isin([SUBSTRATE, INTERACTION])]
    return stable.sort_values("stability", ascending=False)


def _headline_scores(tables: Tables) -> pd.DataFrame:
    """The scores on the first set of sites that has any."""
    scores = tables.get("validation", pd.DataFrame())
    return scores[scores["sites"] == scores["sites"].iloc[0]] if len(scores) else scores


def _validation(tables: Tables) -> list[str]:
    scores, lines = _headline_scores(tables), []
    for condition, rows in scores.groupby("condition", sort=False) if len(scores) else ():
        by_predictor = rows.set_index("predictor")
        model, own = by_predictor.loc[MODEL], by_predictor.loc[REVERSE_OWN]
        verdict = "is worse than" if model["gain_upper"] < 0 else "is level with"
        verdict = "beats" if model["gain_lower"] > 0 else verdict
        text = (
            f"{condition} was not fitted. On the {model['sites']} sites, {model['accuracy']:.0%} of "
            f"{model['scored']:,} predicted directions are right (95% interval {model['accuracy_lower']:.0%} "
            f"to {model['accuracy_upper']:.0%}). That {verdict} reversing each site's own response "
            f"({own['accuracy']:.0%})."
        )
        if model["coverage"] < 0.995:
            text += f" For {1 - model['coverage']:.0%} the model predicts no effect, which counts as wrong."
        if "rms_error" in rows:
            errors = by_predictor["rms_error"]
            copies = errors[errors.index.str.startswith(COPY)].nsmallest(1)
            text += f" The RMS error is {errors[MODEL]:.2f}, against {errors[NO_EFFECT]:.2f} for no effect"
            text += (
                "".join(f" and {rms:.2f} for a copy of {name[len(COPY) :]}" for name, rms in copies.items())
                + "."
            )
        lines.append(text)
    return lines


def _effects(summary: Summary, tables: Tables) -> list[str]:
    """What is predicted for the conditions that no data tested."""
    if "predictions" not in tables:
        return []
    known = {*summary.get("fitted_conditions", ()), *_headline_scores(tables).get("condition", ())}
    effects = tables["predictions"]
    effects = effects[~effects["condition"].isin(known) & effects["site"].isin(tables["sites"]["site"])]
    largest = effects.sort_values("log2_ratio", key=abs, ascending=False).drop_duplicates(
        ["condition", "site"]
    )
    lines, conditions = [], list(effects["condition"].unique())
    for condition in conditions[:_MOST_CONDITIONS]:
        own = largest[
            (largest["condition"] == condition) & (largest["log2_ratio"].abs() >= np.log2(_CHANGED_FOLD))
        ]
        lines.append(
            f"{condition} is predicted to lower {(own['log2_ratio'] < 0).sum():,} sites and raise "
            f"{(own['log2_ratio'] > 0).sum():,} by {_CHANGED_FOLD:g}-fold or more"
            + (f", most of all {', '.join(own['site'][:3])}" if len(own) else "")
            + ". No data tested that."
        )
    if rest := conditions[_MOST_CONDITIONS:]:
        lines.append(f"No data tested the predictions for {first_few(rest)}.")
    return lines


def _advice(summary: Summary, tables: Tables) -> list[str]:
    if "fdr" not in summary:
        return ["Run the default search, without --paper, for edges with stabilities and for its controls."]
    advice = []
    if len(summary["fitted_conditions"]) == 1:
        advice.append(
            "One stimulus rarely identifies an edge. Fit inhibitors or doses too: --fit-perturbation NAME, "
            "or a column 'condition' in the sites."
        )
    if not summary["enzymes_known"]:
        advice.append(
            "The prior does not say which genes are kinases or phosphatases. Add OmniPath's enzsub table as "
            "a second --prior, so that those are preferred."
        )
    if len(stable := _stable_edges(tables)):
        gene = (
            pd.concat([tables["core_inputs"], tables["sites"]])
            .set_index("site")["gene"][stable["parent"]]
            .mode()[0]
        )
        advice.append(
            f"Test the stable edges by a knock-down. `sbmlkit predict FOLDER --change 'less:{gene}=0.1'` "
            f"predicts that of {gene}, which has the most."
        )
    return advice


def _sections(summary: Summary, tables: Tables) -> list[Section]:
    def figures() -> Any:
        from sbmlkit.analyses.expansion import figures  # Matplotlib is imported only to draw

        return figures

    def network() -> Any:
        return figures().network_figure(tables["sites"], tables["core_inputs"])

    sections = [
        Section(
            "Each site's fit and family",
            "Search a gene to see its sites with their ancestors and children. Points are measured fold "
            "changes with the errors used, and lines are the fit. Times are drawn evenly spaced. The "
            "parents in bold are those of the exported model.",
            network,
            name="network",
            html=lambda: explorer_html(tables, summary["time_unit"]),
        )
    ]
    if len(scores := _headline_scores(tables)):
        columns = [
            "sites",
            "condition",
            "predictor",
            "scored",
            "coverage",
            "accuracy",
            "spearman",
            "rms_error",
        ]
        sections += [
            Section(
                "Predictions against perturbation data",
                f"No fit saw these data. The figure shows the {scores['sites'].iloc[0]} sites, with 95% "
                "bootstrap intervals over genes. Regulated sites change at least twofold with the stimulus "
                "at the time of the measurement.",
                lambda: figures().validation_figure(scores[scores["predictor"] != NO_EFFECT]),
                name="validation",
            ),
            Section("Every score", table=tables["validation"].filter(columns).round(2), detail=True),
        ]
    if "predictions" in tables and summary["explained"]:
        sections.append(
            Section(
                "Predicted effects",
                "The median, the middle half and the middle 90% of the responding sites. predictions.tsv "
                "has each.",
                lambda: figures().prediction_figure(tables["predictions"], summary["time_unit"]),
                name="predictions",
            )
        )
    if "stability" in tables["edges"] and len(stable := _stable_edges(tables)):
        shown = stable[["parent", "site", "relation", "weight", "stability"]].round(2)
        sections.append(
            Section("The stable edges", "edges.tsv has all.", table=shown, searchable=True, detail=True)
        )
    sections.append(
        Section(
            "The network by layer",
            "Each dot is a site, joined to the parents that drive it in the exported model.",
            network,
            name="layers",
            detail=True,
        )
    )
    if len(tables.get("accuracy_by_layer", ())):
        sections.append(
            Section(
                "Accuracy by layer",
                "Each point scores all the sites added up to that layer.",
                lambda: figures().layer_accuracy_figure(
                    tables["accuracy_by_layer"], {MODEL: "model", **BASELINE_LABELS}
                ),
                name="accuracy",
                detail=True,
            )
        )
    text = "\n\n".join([*summary["notes"], f"{len(tables['unmatched']):,} names found no match."])
    unmatched = tables["unmatched"] if len(tables["unmatched"]) else None
    return [*sections, Section("What was left out", text, table=unmatched, searchable=True, detail=True)]
