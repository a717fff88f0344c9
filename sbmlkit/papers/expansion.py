"""Lövfors et al. 2023: the adipocyte core grown across the insulin phosphoproteome."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import sbmlkit
from sbmlkit.analyses.expansion.datasets import dataset_arguments
from sbmlkit.analyses.expansion.method import scoring
from sbmlkit.analyses.expansion.method.folds import is_regulated
from sbmlkit.analyses.expansion.readers.phosphosites import read_perturbations
from sbmlkit.analyses.expansion.result import Expansion
from sbmlkit.datasets.download import stored_folder
from sbmlkit.papers.expansion_findings import (
    CONFIDENT,
    CONFIDENT_LAYERS,
    HELD_OUT,
    INHIBITORS,
    LABELS,
    REGULATED,
    WHOLE,
    accuracies,
    accuracy_findings,
    coverage_findings,
    inhibitor_findings,
    prediction_findings,
    size_findings,
)
from sbmlkit.papers.expansion_replay import replay_published
from sbmlkit.papers.findings import Study
from sbmlkit.reporting.report import Section

DATASET = "humphrey2013"


def reproduce(
    seed: int, workers: int | None, progress: bool, genes: int | None = None, **options: Any
) -> Study:
    """Run the published procedure and our defaults, and score both beside the published model.

    The data come from `sbmlkit data humphrey2013`. `genes` keeps only the published model's first so many,
    for a quick run whose counts are not the paper's. `options` go to `sbmlkit.expand`.
    """
    shared = {"seed": seed, "workers": workers, "progress": progress, "exports": False, **options}
    folder = dataset_arguments(DATASET)["sites"].parent
    published, stored = (
        pd.read_csv(folder / f"published_{name}.tsv", sep="\t") for name in ("model", "accuracy")
    )
    if genes is not None:
        sites = pd.read_csv(folder / "sites.tsv", sep="\t")
        shared["sites"] = sites[sites["gene"].isin(published["site"].str.split("_").str[0].unique()[:genes])]
    paper = sbmlkit.expand(DATASET, paper=True, **shared)
    defaults = sbmlkit.expand(DATASET, **shared)
    alone = {**shared, "rewirings": 0, "controls": False}
    taught = {name: sbmlkit.expand(DATASET, fit_perturbation=name, **alone) for name in INHIBITORS}
    replayed = replay_published(published, paper.tables["core_curves"])
    effects = _effects(published, replayed, paper, defaults)
    scores = _scores(effects, np.random.default_rng(seed))
    by_layer = scoring.accuracy_by_layer(effects, list(LABELS)).merge(
        stored.rename(columns={"accuracy": "stored"})
    )
    errors = _inhibitor_errors(defaults, taught)
    findings = [
        *size_findings(published, paper, defaults),
        *accuracy_findings(scores, stored, _swapped_accuracy(published, replayed)),
        *coverage_findings(published, paper, defaults),
        *inhibitor_findings(errors),
        *prediction_findings(replayed, defaults),
    ]
    conclusions = [
        f"The published procedure gives a model of the published size ({len(paper.sites):,} sites against "
        "3,059).",
        "On the paper's 311 most confident sites, the published model gets "
        f"{accuracies(scores, CONFIDENT, 'published')} of the directions right (MK2206 / LY294002) once each "
        "inhibitor is scored against its own data. Our defaults get "
        f"{accuracies(scores, CONFIDENT, 'defaults')}. Reversing each site's own insulin response, which "
        f"needs no model, gets {accuracies(scores, CONFIDENT, scoring.REVERSE_OWN)}.",
    ]
    order = pd.concat(
        [paper.tables["genes"].assign(run="paper"), defaults.tables["genes"].assign(run="defaults")]
    )
    return Study(
        "Layered expansion of the adipocyte model (Lövfors et al. 2023)",
        conclusions,
        findings,
        {"scores": scores, "accuracy_by_layer": by_layer, "genes": order, "inhibitor_errors": errors},
    )


def sections(tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    def by_layer() -> Any:
        from sbmlkit.analyses.expansion.figures import layer_accuracy_figure

        lines = {name: LABELS[name] for name in ("defaults", scoring.REVERSE_OWN, "published")}
        return layer_accuracy_figure(tables["accuracy_by_layer"], {**lines, "stored": "as published"})

    scores = tables["scores"].assign(predictor=tables["scores"]["predictor"].replace(LABELS))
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
    others = {
        "published": replayed.stack(),
        "paper": paper.tables["effects"].set_index(["site", "condition"])["model"],
    }
    return effects.assign(
        layer=effects["site"].map(published.set_index("site")["layer"]),
        **{name: values.reindex(point).to_numpy() for name, values in others.items()},
    )


def _inhibitor_errors(defaults: Expansion, taught: Mapping[str, Expansion]) -> pd.DataFrame:
    """The RMS error for each inhibitor when the other is fitted, on regulated sites that have both."""
    parts = []
    for fitted, result in taught.items():
        effects = result.tables["effects"].assign(untaught=defaults.tables["effects"]["model"])
        effects = effects.rename(columns={scoring.COPY + fitted: "copy"}).dropna(subset="copy")
        effects = effects[~effects["fitted"] & is_regulated(effects["own_fold"])]
        for genes, rows in (("all", effects), ("held out", effects[effects["gene"].map(is_held_out)])):
            errors = scoring.rms_errors(rows, ["model", "untaught", "copy", scoring.NO_EFFECT])
            parts.append(errors.assign(genes=genes, sites=len(rows)))
    return pd.concat(parts, ignore_index=True)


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
