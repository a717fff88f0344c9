"""What an expansion says in words: whether it fits, what it found, and what to do next."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.procedure import HELD_OUT, SHUFFLED, SURE
from sbmlkit.analyses.expansion.method.scoring import COPY, NO_EFFECT, REVERSE_OWN
from sbmlkit.analyses.expansion.method.tables import BYPASSED, FOLLOWS, INTERACTION, SUBSTRATE
from sbmlkit.analyses.expansion.method.validation import MODEL
from sbmlkit.analyses.expansion.summary import ExpansionSummary
from sbmlkit.errors import first_few

Tables = Mapping[str, pd.DataFrame]
_CHANGED_FOLD, _MOST_CONDITIONS = 1.5, 4
# A control that reaches this share of what the data reach leaves little to believe.
_SHUFFLED_SHARE, _REWIRED_SHARE = 0.5, 0.9
_FULL_COVERAGE = 0.995
_RELATIONS = {
    SUBSTRATE: "a kinase or phosphatase that the prior names",
    INTERACTION: "a protein that the prior names, but not as a kinase or phosphatase",
    FOLLOWS: "a curve that only the data propose",
}


def fit_lines(summary: ExpansionSummary, tables: Tables) -> tuple[list[str], list[str]]:
    """How well the model fits, and warnings where a control fails."""
    explained, responding = summary.explained, summary.responding
    if not responding and not summary.sites:
        rate = "" if summary.fdr is None else f" at a false discovery rate of {summary.fdr:g}"
        return [f"A flat line fits all {summary.flat:,} sites."], [f"No site responds{rate}."]
    if not summary.sites:
        line = f"{responding:,} sites respond, and a flat line fits {summary.flat:,} more."
        return [line], ["No parent fits any site that responds."]
    warnings: list[str] = []
    others = f"A flat line fits {summary.flat:,} more; " + (
        "the model holds them but does not explain them." if summary.paper else "they are listed apart."
    )
    if summary.fdr is not None:
        others = f"{summary.flat:,} more show no response at a false discovery rate of {summary.fdr:g}."
    lines = [
        f"The model explains {explained:,} of the {responding:,} responding sites, in {summary.layers} "
        f"layers. {others}"
    ]
    if "controls" not in tables:
        return lines, warnings
    if explained < responding / 2:
        warnings.append("Most responding sites fit no parent. The core may lack the routes that drive them.")
    if summary.scatter_log2:
        lines.append(
            f"The sites scatter from time to time by {summary.scatter_log2:.2g} log2 more than their "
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


def conclusions(summary: ExpansionSummary, tables: Tables) -> list[str]:
    if not summary.sites:
        return ["There is no network, and so no exported model and no prediction."]
    return [*_edges(summary, tables), *_validation(tables), *_effects(summary, tables)]


def _edges(summary: ExpansionSummary, tables: Tables) -> list[str]:
    sites, true = tables["sites"], tables["prior_control"]["explained"].iloc[0]
    lines = [
        f"{true:,} sites are explained through the prior, and {summary.explained - true:,} from the data "
        "alone."
    ]
    if "stability" in sites:
        counts, stable = sites["relation"].value_counts(), stable_edges(tables)
        lines = [
            "In the exported model, the sites' parents are: "
            + "; ".join(f"for {counts[kind]:,} {text}" for kind, text in _RELATIONS.items() if kind in counts)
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
        if summary.remainder_log2:
            lines.append(
                f"Much of the fitted perturbations' effect (an SD of {summary.remainder_log2:.2g} log2) "
                "passes through no parent. Each site keeps that as its remainder, which says nothing of its "
                "edges."
            )
    if not summary.paper:
        lines.append(
            f"Parents needed to hold 90% of a site's weight: {sites['likely_parents'].median():g} for the "
            "median site."
        )
    return [*lines, *_rewired(tables["prior_control"])]


def _rewired(counts: pd.DataFrame) -> list[str]:
    if len(counts) < 2:
        return []
    true, rewired = counts.iloc[0], counts.iloc[1:].mean(numeric_only=True)
    line = f"A randomly rewired prior explains {rewired['explained']:,.0f} sites, against the true prior's "
    line += f"{true['explained']:,}."
    if rewired["explained"] >= _REWIRED_SHARE * true["explained"]:
        line += " So the reach of the model is no evidence for the prior's edges."
    if true.get("sure"):
        line += (
            f" It gives {rewired['sure']:,.0f} edges a weight of {SURE:.0%} or more, against "
            f"{true['sure']:,}, so up to {min(rewired['sure'] / true['sure'], 1):.0%} of such edges "
            "may be chance."
        )
    if "named_share" not in true:
        return [line]
    return [
        line,
        f"Of the sites for which the prior names parents, an estimated {true['named_share']:.0%} have one of "
        f"those as their parent; with the rewired prior, {rewired['named_share']:.0%}.",
    ]


def stable_edges(tables: Tables) -> pd.DataFrame:
    edges = tables["edges"]
    stable = edges[(edges["stability"] >= SURE) & edges["relation"].isin([SUBSTRATE, INTERACTION])]
    return stable.sort_values("stability", ascending=False)


def headline_scores(tables: Tables) -> pd.DataFrame:
    """The scores on the first set of sites that has any."""
    scores = tables.get("validation", pd.DataFrame())
    return scores[scores["sites"] == scores["sites"].iloc[0]] if len(scores) else scores


def _validation(tables: Tables) -> list[str]:
    scores, lines = headline_scores(tables), []
    by_condition = list(scores.groupby("condition", sort=False)) if len(scores) else []
    for condition, rows in by_condition[:_MOST_CONDITIONS]:
        by_predictor = rows.set_index("predictor")
        opening = f"{condition} was not fitted. On the {rows['sites'].iloc[0]} sites, "
        lines.append(opening + _sizes(by_predictor) + _directions(by_predictor))
    if rest := [str(condition) for condition, _ in by_condition[_MOST_CONDITIONS:]]:
        lines.append(f'The scores of {first_few(rest)} are under "Every score".')
    return lines


def _sizes(scores: pd.DataFrame) -> str:
    if "rms_error" not in scores:
        return ""
    errors = scores["rms_error"]
    copies = errors[errors.index.str.startswith(COPY)].nsmallest(1)
    copy = "".join(f" and {rms:.2f} for a copy of {name[len(COPY) :]}" for name, rms in copies.items())
    return f"the RMS error is {errors[MODEL]:.2f}, against {errors[NO_EFFECT]:.2f} for no effect{copy}. "


def _directions(scores: pd.DataFrame) -> str:
    model, own = scores.loc[MODEL], scores.loc[REVERSE_OWN, "accuracy"]
    text = f"{model['accuracy']:.0%} of {model['scored']:,} predicted directions are right"
    # Noise gives a direction to sites that nothing moves, so "no effect" may well be true of them.
    if model["coverage"] < _FULL_COVERAGE:
        return (
            f"{text}, and for {1 - model['coverage']:.0%} the model predicts no effect. Reversing each "
            f"site's own response gets {own:.0%} right."
        )
    verdict = (
        "beats"
        if model["gain_lower"] > 0
        else "is worse than"
        if model["gain_upper"] < 0
        else "is level with"
    )
    return (
        f"{text} (95% interval {model['accuracy_lower']:.0%} to {model['accuracy_upper']:.0%}), which "
        f"{verdict} reversing each site's own response ({own:.0%})."
    )


def _effects(summary: ExpansionSummary, tables: Tables) -> list[str]:
    """What is predicted for the conditions that no data tested."""
    if "predictions" not in tables:
        return []
    known = {*summary.fitted_conditions, *headline_scores(tables).get("condition", ())}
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


def advice(summary: ExpansionSummary, tables: Tables) -> list[str]:
    if not summary.responding:
        return [
            "Check that the samples' times are right, and that the stimulus worked. A weak response needs "
            "more replicates."
        ]
    if not summary.sites:
        return ["Check that the core and the sites count time in one unit, from the stimulus."]
    if summary.fdr is None:
        return ["Run the default search, without --paper, for edges with stabilities and for its controls."]
    lines = []
    if len(summary.fitted_conditions) == 1:
        lines.append(
            "One stimulus rarely identifies an edge. Fit inhibitors or doses too: --fit-perturbation NAME, "
            "or a column 'condition' in the sites."
        )
    if not summary.enzymes_known:
        lines.append(
            "The prior does not say which genes are kinases or phosphatases. Add OmniPath's enzsub table as "
            "a second --prior, so that those are preferred."
        )
    if len(stable := stable_edges(tables)):
        gene = (
            pd.concat([tables["core_inputs"], tables["sites"]])
            .set_index("site")["gene"][stable["parent"]]
            .mode()[0]
        )
        lines.append(
            f"Test the stable edges by a knock-down. `sbmlkit predict FOLDER --change 'less:{gene}=0.1'` "
            f"predicts that of {gene}, which has the most."
        )
    return lines
