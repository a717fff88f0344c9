"""The report of an expansion: how far it reached, and how far to trust it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.scoring import ALWAYS_DOWN, REVERSE_OWN
from sbmlkit.analyses.expansion.method.validation import MODEL
from sbmlkit.reporting.report import Report, Section

Tables = Mapping[str, pd.DataFrame]
BASELINE_LABELS = {REVERSE_OWN: "reverse own response", ALWAYS_DOWN: "always down"}
_MOST_LISTED = 20_000
_AT_TIME_0 = (("mean", 1.0), ("error", 0.0), ("fit", 1.0))


def expansion_report(summary: Mapping[str, Any], tables: Tables) -> Report:
    title = "Layered expansion" + (f" of {summary['title']}" if summary["title"] else "")
    conclusions = [*_reach(summary, tables), *_validation(tables)]
    return Report(title, conclusions, _sections(summary, tables), summary["warnings"])


def _reach(summary: Mapping[str, Any], tables: Tables) -> list[str]:
    true, *rewired = tables["prior_control"]["explained"]
    flat = "the model holds them but does not explain them" if summary["paper"] else "they are listed apart"
    lines = [
        f"The model explains {summary['explained']:,} of the {summary['responding']:,} responding sites, in "
        f"{summary['layers']} layers: {true:,} through the prior and {summary['explained'] - true:,} from "
        f"the data alone. A flat line fits {summary['flat']:,} more; {flat}."
    ]
    if not summary["paper"]:
        likely = tables["sites"]["likely_parents"]
        lines.append(
            f"Read an edge as one possibility. The median site needs {likely.median():g} parents to hold 90% "
            f"of its weight, and {(likely == 1).mean():.0%} of the sites need one. The weights compare "
            "only the parents that were tried: where the prior lacks the true one, it is usually not listed."
        )
    if rewired:
        span = f"{min(rewired):,}" + (f" to {max(rewired):,}" if min(rewired) < max(rewired) else "")
        verdict = " So the reach of the model is no evidence for the prior's edges." * (
            max(rewired) >= 0.9 * true
        )
        lines.append(
            f"A randomly rewired prior explains {span} sites, against the true prior's {true:,}.{verdict}"
        )
    return lines


def _headline_scores(tables: Tables) -> pd.DataFrame:
    """The scores on the first set of sites that has any."""
    scores = tables.get("validation", pd.DataFrame())
    return scores[scores["sites"] == scores["sites"].iloc[0]] if len(scores) else scores


def _validation(tables: Tables) -> list[str]:
    scores = _headline_scores(tables)
    if scores.empty:
        return ["No perturbation data tested the predictions."] if "predictions" in tables else []
    lines = []
    for condition, rows in scores.groupby("condition", sort=False):
        model, own, down = (
            rows.set_index("predictor").loc[name] for name in (MODEL, REVERSE_OWN, ALWAYS_DOWN)
        )
        verdict = "is worse than" if model["gain_upper"] < 0 else "is level with"
        verdict = "beats" if model["gain_lower"] > 0 else verdict
        text = (
            f"{condition}, {model['sites']} sites: {model['accuracy']:.0%} of {model['scored']:,} directions "
            f"are right (95% interval {model['accuracy_lower']:.0%} to {model['accuracy_upper']:.0%}). "
            f"That {verdict} reversing each site's own response ({own['accuracy']:.0%}); always predicting "
            f"a fall gets {down['accuracy']:.0%}."
        )
        if model["coverage"] < 0.995:
            text += f" For {1 - model['coverage']:.0%} the model predicts no effect, which counts as wrong."
        if np.isfinite(model["spearman"] + own["spearman"]):
            text += (
                f" The rank correlation with the measured ratios is {model['spearman']:.2f}, "
                f"against {own['spearman']:.2f} for reversing."
            )
        lines.append(text)
    if untested := sorted(set(tables["predictions"]["condition"].unique()) - set(scores["condition"])):
        lines.append(f"No data tested the predictions for {', '.join(untested)}.")
    return lines


def _sections(summary: Mapping[str, Any], tables: Tables) -> list[Section]:
    def figures() -> Any:
        from sbmlkit.analyses.expansion import figures as expansion_figures

        return expansion_figures

    sections = [
        Section(
            "The network by layer",
            "Each dot is a site, joined to the parents that drive it in the exported model.",
            lambda: figures().network_figure(tables["sites"], tables["core_inputs"]),
            name="network",
        )
    ]
    if len(scores := _headline_scores(tables)):
        columns = ["sites", "condition", "predictor", "scored", "coverage", "accuracy", "spearman"]
        sections.append(
            Section(
                "Predictions against perturbation data",
                "No fit saw these data. Regulated sites change at least twofold with the stimulus at the "
                "time of the measurement; responding sites are all that a flat line does not fit. The "
                f"figure shows {scores['sites'].iloc[0]} sites, with 95% bootstrap intervals over genes.",
                lambda: figures().validation_figure(scores),
                tables["validation"][columns].round(2),
                "validation",
            )
        )
    if len(tables.get("accuracy_by_layer", ())):
        lines = {MODEL: "model", **BASELINE_LABELS}
        sections.append(
            Section(
                "Accuracy by layer",
                "Each point scores all the sites added up to that layer.",
                lambda: figures().layer_accuracy_figure(tables["accuracy_by_layer"], lines),
                name="accuracy",
            )
        )
    if "predictions" in tables and summary["explained"]:
        sections.append(
            Section(
                "Predicted effects",
                "The median, the middle half and the middle 90% of the explained sites. predictions.tsv has "
                "each.",
                lambda: figures().prediction_figure(tables["predictions"], summary["time_unit"]),
                name="predictions",
            )
        )
    sections.append(_site_section(tables))
    text = "\n\n".join([*summary["notes"], f"{len(tables['unmatched']):,} names found no match."])
    unmatched = tables["unmatched"] if len(tables["unmatched"]) else None
    return [*sections, Section("What was left out", text, table=unmatched, searchable=True)]


def _site_section(tables: Tables) -> Section:
    sites = tables["sites"]
    parents = (sites["input1"] + " " + sites["input2"]).str.strip()
    listed = pd.concat(
        [
            sites[["gene", "site", "layer", "motif", "cost", "likely_parents"]].assign(
                parents=parents, status="model"
            ),
            tables["unexplained_sites"][["gene", "site"]].assign(status="unexplained"),
            tables["flat_sites"][["gene", "site", "cost"]].assign(status="flat"),
        ]
    )
    listed = listed.drop_duplicates("site")[:_MOST_LISTED]
    values = tables["time_courses"].pivot(index="site", columns="time").reindex(listed["site"])
    times = list(values["mean"].columns)
    mean, error, fit = (np.insert(values[name].to_numpy(), 0, start, axis=1) for name, start in _AT_TIME_0)
    fit[np.isnan(fit[:, 1:]).all(axis=1)] = np.nan
    steps = list(range(len(times) + 1))
    return Section(
        "Each site's fit",
        "Search by gene, site, parent or status. Points are fold changes with the errors used, and the line "
        f"is the fit. The times 0, {', '.join(f'{time:g}' for time in times)} are drawn evenly spaced."
        + f" Only the first {_MOST_LISTED:,} sites are listed; time_courses.tsv has all."
        * (len(listed) == _MOST_LISTED),
        table=listed[["gene", "site", "status", "layer", "motif", "parents", "likely_parents", "cost"]],
        searchable=True,
        curves=[
            {"x": steps, "line": line, "points": points, "errors": errors}
            for line, points, errors in zip(fit.tolist(), mean.tolist(), error.tolist(), strict=True)
        ],
    )
