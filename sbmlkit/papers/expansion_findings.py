"""The claims of Lövfors et al. 2023 about the expanded model, each beside what we measure."""

from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method import scoring
from sbmlkit.analyses.expansion.method.folds import is_regulated
from sbmlkit.analyses.expansion.method.pairs import PHASES
from sbmlkit.analyses.expansion.result import Expansion
from sbmlkit.papers.findings import Finding

INHIBITORS, CONFIDENT_LAYERS = ("MK", "LY"), 30
CONFIDENT, HELD_OUT, REGULATED, WHOLE = (
    "layers 1-30",
    "layers 1-30, held-out genes",
    "regulated",
    "layers 1-56",
)
LABELS = {
    "published": "published model, rightly scored",
    "paper": "our --paper run",
    "defaults": "our defaults",
    "rewired": "our defaults, rewired prior",
    scoring.REVERSE_OWN: "reverse own response",
    scoring.ALWAYS_DOWN: "always down",
}


def _column(scores: pd.DataFrame, sites: str, predictor: str, column: str = "accuracy") -> pd.Series:
    return scores.set_index(["sites", "predictor", "condition"])[column].sort_index()[sites, predictor][
        list(INHIBITORS)
    ]


def accuracies(scores: pd.DataFrame, sites: str, predictor: str) -> str:
    return _both(_column(scores, sites, predictor))


def _both(values: Any) -> str:
    return " / ".join(f"{value:.2f}" for value in values)


def size_findings(published: pd.DataFrame, paper: Expansion, defaults: Expansion) -> list[Finding]:
    totals = np.cumsum([paper.summary["sites_by_phase"].get(phase, 0) for phase in PHASES])
    shared = published["site"].isin(paper.sites["site"]).mean()
    both = published.merge(paper.sites, on="site")
    flat = published["site"].isin(paper.tables["flat_sites"]["site"])
    (true, *rewired), (own_true, *own_rewired) = (
        run.tables["prior_control"]["explained"] for run in (paper, defaults)
    )
    return [
        Finding(
            "Sites after each phase",
            "254, 2,211 and 3,059, in 57 layers",
            f"{totals[0]:,}, {totals[1]:,} and {totals[2]:,}, in {paper.summary['layers']} layers, "
            f"with {shared:.1%} of the published sites",
            "reproduced"
            if np.allclose(totals, [254, 2211, 3059], rtol=0.15) and shared >= 0.95
            else "not reproduced",
        ),
        Finding(
            "The model explains each of its sites",
            "all pass a chi-square test",
            f"a flat line passes it for {flat.sum():,} ({flat.mean():.0%}) of the published sites",
            "overstated" if flat.mean() > 0.1 else "reproduced",
        ),
        Finding(
            "The data pick each site's parent",
            "one or two parents for each site",
            "our --paper run picks the published parent for "
            f"{(both['input1_x'] == both['input1_y']).mean():.0%}; by default the median site has "
            f"{defaults.sites['likely_parents'].median():g} likely parents",
            "overstated" if defaults.sites["likely_parents"].median() > 2 else "reproduced",
        ),
        Finding(
            "The prior guides the expansion",
            "no control",
            f"responding sites reached with the true and a rewired prior: {true:,} and "
            f"{np.mean(rewired):,.0f} with --paper, {own_true:,} and {np.mean(own_rewired):,.0f} by default",
            "a rewired prior reaches "
            + ("as many" if np.mean(rewired) >= 0.9 * true else "fewer")
            + " with --paper",
        ),
    ]


def accuracy_findings(scores: pd.DataFrame, stored: pd.DataFrame, swapped: list[float]) -> list[Finding]:
    def as_published(layer: int) -> str:
        return _both(stored[stored["layer"] == layer].set_index("condition")["accuracy"][list(INHIBITORS)])

    def side_by_side(sites: str) -> str:
        names = ("published", "paper", "defaults", scoring.REVERSE_OWN, scoring.ALWAYS_DOWN)
        return "; ".join(f"{LABELS[name]} {accuracies(scores, sites, name)}" for name in names)

    def against_baseline(sites: str, predictor: str) -> str:
        lower, upper = (_column(scores, sites, predictor, f"gain_{end}") for end in ("lower", "upper"))
        verdict = "above" if (lower > 0).all() else "below" if (upper < 0).any() else "level with"
        return f"{LABELS[predictor]}: {verdict} reverse own response"

    beats_chance = _column(scores, WHOLE, "published", "accuracy_lower") > 0.5
    return [
        Finding(
            "Inhibitor directions in layers 1-30 (MK / LY)",
            f"70-90%; stored as {as_published(CONFIDENT_LAYERS)}",
            f"with the inhibitors swapped {_both(swapped)}; {side_by_side(CONFIDENT)}",
            against_baseline(CONFIDENT, "published"),
        ),
        Finding(
            "The same, on held-out genes",
            "not reported",
            side_by_side(HELD_OUT),
            against_baseline(HELD_OUT, "defaults"),
        ),
        Finding(
            "Predictive ability is kept in all layers",
            f"a majority; stored as {as_published(int(stored['layer'].max()))}",
            side_by_side(WHOLE),
            "reproduced" if beats_chance.all() else "not reproduced: no better than chance",
        ),
        Finding(
            "Directions for all regulated sites",
            "not reported",
            f"{side_by_side(REGULATED)}; {LABELS['rewired']} {accuracies(scores, REGULATED, 'rewired')}",
            against_baseline(REGULATED, "defaults"),
        ),
    ]


def coverage_findings(published: pd.DataFrame, paper: Expansion, defaults: Expansion) -> list[Finding]:
    at_20 = paper.tables["time_courses"].query("time == 20")
    regulated = set(at_20["site"][is_regulated(at_20["mean"])])
    ours, theirs = (len(regulated & set(sites["site"])) for sites in (defaults.sites, published))
    return [
        Finding(
            "Regulated sites explained",
            f"{theirs:,} of the {len(regulated):,} are in the published model",
            f"{ours:,} by default",
            "more" if ours > theirs else "no more",
        )
    ]


def inhibitor_findings(errors: pd.DataFrame) -> list[Finding]:
    findings = []
    for genes, rows in errors.groupby("genes"):
        rms = rows.pivot(index="condition", columns="predictor", values="rms_error").loc[list(INHIBITORS)]
        better = list(rms.index[rms["model"] < rms["copy"]])
        findings.append(
            Finding(
                f"One inhibitor predicts the other (MK / LY), {genes} genes",
                "no inhibitor was fitted",
                f"RMS error in log2 on {rows['sites'].iloc[0]:,} regulated sites: {_both(rms['model'])} with "
                f"the other fitted, {_both(rms['untaught'])} with neither, {_both(rms['copy'])} for a copy "
                f"of the other, {_both(rms[scoring.NO_EFFECT])} for no effect",
                f"better than a copy for {' and '.join(better) or 'neither'}",
            )
        )
    return findings


def prediction_findings(replayed: pd.DataFrame, defaults: Expansion) -> list[Finding]:
    (diabetes,) = replayed.columns.drop(list(INHIBITORS))
    ours = defaults.predictions.query("time == 20 and condition == @diabetes and not flat").set_index("site")
    both = pd.concat([replayed[diabetes], ours["log2_ratio"]], axis=1, join="inner")
    return [
        Finding(
            "Type 2 diabetes changes the phosphoproteome",
            "a fold change for each site at 20 min",
            f"rank correlation of ours with the published model's: {both.corr('spearman').iloc[0, 1]:.2f} "
            f"on {len(both):,} sites",
            "untested: there are no data",
        ),
        Finding(
            "The order of genes is enriched for insulin signalling",
            "p = 3.9e-28 (KEGG, in g:Profiler)",
            "genes.tsv has our order",
            "not recomputed",
        ),
    ]
