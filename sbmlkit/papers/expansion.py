"""Lövfors et al. 2023: the adipocyte core grown across the insulin phosphoproteome."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import sbmlkit
from sbmlkit.api.expansion_result import Expansion
from sbmlkit.datasets.download import stored_folder
from sbmlkit.methods.expansion import scoring
from sbmlkit.methods.expansion.growth import PHASES
from sbmlkit.methods.expansion.study import is_regulated
from sbmlkit.output.report import Section
from sbmlkit.papers.expansion_replay import replay_published
from sbmlkit.papers.findings import Finding, Study
from sbmlkit.problem.phosphosites import read_perturbations

DATASET, INHIBITORS, CONFIDENT_LAYERS = "humphrey2013", ("MK", "LY"), 30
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
    "majority": "our defaults, majority of networks",
    "rewired": "our defaults, rewired prior",
    scoring.REVERSE_OWN: "reverse own response",
    scoring.ALWAYS_DOWN: "always down",
}


def reproduce(seed: int, workers: int | None, progress: bool, **options: Any) -> Study:
    """Run the published procedure and our defaults, and score both beside the published model.

    `options` go to `sbmlkit.expand`. The data come from `sbmlkit data humphrey2013`.
    """
    shared = {"seed": seed, "workers": workers, "progress": progress, "exports": False, **options}
    paper = sbmlkit.expand(DATASET, paper=True, **shared)
    defaults = sbmlkit.expand(DATASET, **shared)
    strict = sbmlkit.expand(DATASET, errors="measured", **{**shared, "rewirings": 0})
    published, stored = (
        pd.read_csv(stored_folder(DATASET) / f"published_{name}.tsv", sep="\t")
        for name in ("model", "accuracy")
    )
    replayed = replay_published(published, paper.tables["core_curves"])
    effects = _effects(published, replayed, paper, defaults)
    scores = _scores(effects, np.random.default_rng(seed))
    by_layer = scoring.accuracy_by_layer(effects, list(LABELS)).merge(
        stored.rename(columns={"accuracy": "stored"})
    )
    findings = [
        *_size_findings(published, paper, defaults),
        *_accuracy_findings(scores, stored, _swapped_accuracy(published, replayed)),
        *_coverage_findings(published, paper, defaults, strict),
        *_prediction_findings(replayed, defaults),
    ]
    conclusions = [
        f"The published procedure gives a model of the published size ({len(paper.sites):,} sites against "
        "3,059).",
        "On the paper's 311 most confident sites, the published model gets "
        f"{_pair(scores, CONFIDENT, 'published')} of the directions right (MK2206 / LY294002) once each "
        f"inhibitor is scored against its own data. Our defaults get {_pair(scores, CONFIDENT, 'defaults')}. "
        "Reversing each site's own insulin response, which needs no model, gets "
        f"{_pair(scores, CONFIDENT, scoring.REVERSE_OWN)}.",
    ]
    genes = pd.concat(
        [paper.tables["genes"].assign(run="paper"), defaults.tables["genes"].assign(run="defaults")]
    )
    return Study(
        "Layered expansion of the adipocyte model (Lövfors et al. 2023)",
        conclusions,
        findings,
        {"scores": scores, "accuracy_by_layer": by_layer, "genes": genes},
    )


def sections(tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    def by_layer() -> Any:
        from sbmlkit.output.expansion_figures import layer_accuracy_figure

        lines = {name: LABELS[name] for name in ("defaults", scoring.REVERSE_OWN, "published")}
        return layer_accuracy_figure(tables["accuracy_by_layer"], {**lines, "stored": "as published"})

    scores = tables["scores"].assign(predictor=tables["scores"]["predictor"].map(LABELS))
    shown = [
        "sites",
        "condition",
        "predictor",
        "scored",
        "accuracy",
        "accuracy_lower",
        "accuracy_upper",
        "spearman",
    ]
    return [
        Section(
            "Accuracy by layer",
            "Sites and layers are those of the published model.",
            by_layer,
            name="accuracy",
        ),
        Section(
            "Every score",
            "At 94% inhibition, on values with two or more replicates. A site with no prediction counts as "
            "wrong. Intervals are 95% bootstrap intervals over genes.",
            table=scores[shown].round(3),
        ),
        Section(
            "Genes in order of addition",
            "genes.tsv lists them for an ordered query in an enrichment tool such as g:Profiler.",
            table=tables["genes"],
            searchable=True,
        ),
    ]


def is_held_out(gene: str) -> bool:
    """The defaults were chosen on the inhibitor data of the other genes alone."""
    return zlib.crc32(gene.encode()) % 2 == 1


def _effects(
    published: pd.DataFrame, replayed: pd.DataFrame, paper: Expansion, defaults: Expansion
) -> pd.DataFrame:
    """Each inhibitor measurement, beside every model's prediction and the site's published layer."""
    effects = defaults.tables["effects"].rename(columns={"model": "defaults", "rewired_prior_1": "rewired"})
    point = pd.MultiIndex.from_frame(effects[["site", "condition"]])
    at_20 = defaults.predictions.query("time == 20").set_index(["site", "condition"])
    others = {
        "published": replayed.stack(),
        "paper": paper.tables["effects"].set_index(["site", "condition"])["model"],
        "majority": 0.5 - at_20["share_down"],
    }
    return effects.assign(
        layer=effects["site"].map(published.set_index("site")["layer"]),
        **{name: values.reindex(point).to_numpy() for name, values in others.items()},
    )


def _scores(effects: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    confident = effects["layer"] <= CONFIDENT_LAYERS
    sets = {
        CONFIDENT: confident,
        HELD_OUT: confident & effects["gene"].map(is_held_out),
        WHOLE: effects["layer"].notna(),
        REGULATED: is_regulated(effects["own_fold"]),
    }
    scores = [
        scoring.score(effects[chosen], list(LABELS), rng).assign(sites=name) for name, chosen in sets.items()
    ]
    return pd.concat(scores, ignore_index=True)


def _swapped_accuracy(published: pd.DataFrame, replayed: pd.DataFrame) -> list[float]:
    """Each inhibitor's simulation against the other's data, single replicates included."""
    data = read_perturbations(stored_folder(DATASET) / "perturbations.tsv")
    data = data.assign(direction=scoring.directions(data["mean"], data["sem"].fillna(0.0)))
    data = data[
        data["site"].isin(published["site"][published["layer"] <= CONFIDENT_LAYERS])
        & (data["direction"] != 0)
    ]
    others = [data[data["condition"] != name] for name in INHIBITORS]
    return [
        float((np.sign(replayed.loc[other["site"], name]) == other["direction"].to_numpy()).mean())
        for name, other in zip(INHIBITORS, others, strict=True)
    ]


def _column(scores: pd.DataFrame, sites: str, predictor: str, column: str = "accuracy") -> pd.Series:
    return scores.set_index(["sites", "predictor", "condition"])[column].sort_index()[sites, predictor][
        list(INHIBITORS)
    ]


def _pair(scores: pd.DataFrame, sites: str, predictor: str) -> str:
    return _both(_column(scores, sites, predictor))


def _both(values: Any) -> str:
    return " / ".join(f"{value:.2f}" for value in values)


def _size_findings(published: pd.DataFrame, paper: Expansion, defaults: Expansion) -> list[Finding]:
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


def _accuracy_findings(scores: pd.DataFrame, stored: pd.DataFrame, swapped: list[float]) -> list[Finding]:
    def as_published(layer: int) -> str:
        return _both(stored[stored["layer"] == layer].set_index("condition")["accuracy"][list(INHIBITORS)])

    def side_by_side(sites: str) -> str:
        names = ("published", "paper", "defaults", scoring.REVERSE_OWN, scoring.ALWAYS_DOWN)
        return "; ".join(f"{LABELS[name]} {_pair(scores, sites, name)}" for name in names)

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
            f"{side_by_side(HELD_OUT)}; {LABELS['majority']} {_pair(scores, HELD_OUT, 'majority')}",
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
            f"{side_by_side(REGULATED)}; {LABELS['rewired']} {_pair(scores, REGULATED, 'rewired')}",
            against_baseline(REGULATED, "defaults"),
        ),
    ]


def _coverage_findings(
    published: pd.DataFrame, paper: Expansion, defaults: Expansion, strict: Expansion
) -> list[Finding]:
    at_20 = paper.tables["time_courses"].query("time == 20")
    regulated = set(at_20["site"][is_regulated(at_20["mean"])])
    findings = []
    for errors, run in (("moderated", defaults), ("measured", strict)):
        wanted = regulated - set(run.tables["flat_sites"]["site"])
        ours, theirs = (len(wanted & set(sites["site"])) for sites in (run.sites, published))
        findings.append(
            Finding(
                f"Regulated sites explained, {errors} errors",
                f"{theirs:,} of the {len(wanted):,} that are not flat are in the published model",
                f"{ours:,}",
                "more" if ours > theirs else "no more",
            )
        )
    return findings


def _prediction_findings(replayed: pd.DataFrame, defaults: Expansion) -> list[Finding]:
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
