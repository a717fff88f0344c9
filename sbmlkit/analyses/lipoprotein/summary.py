"""The summary of a lipoprotein fit, and the set of tables that goes with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from sbmlkit.analyses.lipoprotein import tables as tabulate
from sbmlkit.analyses.lipoprotein.lipidomics import Lipidomics
from sbmlkit.analyses.lipoprotein.method.forward import lipid_effect, predict_serum
from sbmlkit.analyses.lipoprotein.method.procedure import FittedStudy
from sbmlkit.analyses.lipoprotein.method.readings import ZERO
from sbmlkit.analyses.lipoprotein.method.sampling import PREDICTIONS
from sbmlkit.analyses.lipoprotein.plan import ClusterPlan
from sbmlkit.errors import first_few
from sbmlkit.runs.runner import member_generator


@dataclass(frozen=True, kw_only=True)
class LipoproteinSummary:
    """The keys of summary.json; None where one does not apply. An error is a median of |ln ratio|."""

    converged: bool
    not_converged_because: Sequence[str]
    rhat: float
    ess: float
    divergences: int
    chains: int
    draws: int
    chain_agreement: float | None = None
    fits_data: bool | None = None  # whether the model predicts serum better than each lipid's mean
    lipids: int
    subjects: int
    clusters: int
    cluster_source: str
    cells: int
    dropped: int
    censored: int = 0
    missing: int = 0
    zeros: Literal["censored", "absent"] | None = None
    coefficients_on_prior: int
    fitted_error: float
    sum_error: float
    mean_error: float | None = None
    held_out_error: float | None = None
    held_out_sum_error: float | None = None
    held_out_coverage: float | None = None
    held_out_divergences: int | None = None
    reverse_error: float | None = None
    reverse_share_error: float | None = None
    reverse_naive_error: float | None = None
    reverse_coverage: float | None = None
    reverse_values: int | None = None
    reverse_values_never_seen: int | None = None
    lipid_effect_share: float
    lipid_effect_p: float
    folds: int
    seed: int
    paper: bool = False
    synthetic: bool
    notes: Sequence[str]
    reading: Sequence[str] = ()


def describe_fit(
    data: Lipidomics, plan: ClusterPlan, fitted: FittedStudy, seed: int, synthetic: bool
) -> tuple[LipoproteinSummary, dict[str, pd.DataFrame]]:
    (_, cells, zeros_absent), posterior, probability, _, held_out = fitted
    rng, draws = member_generator(seed, PREDICTIONS), posterior.thinned()
    names, labels = plan.names[: posterior.clusters], posterior.membership.argmax(axis=1)
    clusters = [names[label] for label in labels]
    coefficients = tabulate.coefficient_table(data, cells, names, posterior, rng)
    predicted = predict_serum(cells, draws, rng, new_subjects=False)
    measured_serum = np.where(data.serum > 0, data.serum, np.nan)
    before_lipid_terms = np.log(measured_serum / predicted[..., 1]) + np.median(draws.parameters.b, axis=0)
    lipid_share, lipid_p = lipid_effect(before_lipid_terms)
    serum = tabulate.serum_table(data, clusters, predicted, held_out)
    tables = {
        "coefficients": coefficients,
        "clusters": pd.DataFrame({"lipid": data.lipids, "cluster": clusters, "probability": probability}),
        "shares": tabulate.share_table(cells, labels, coefficients),
        "scales": tabulate.scale_table(names, posterior),
        "serum": serum,
        "errors": tabulate.error_table(serum, names),
        "dropped": tabulate.dropped_table(data, cells),
    }
    if cells.lipid_terms:
        tables["lipid_terms"] = tabulate.lipid_term_table(data, posterior)
    unknown = pd.Series([], dtype=object)
    if cells.status is not None:
        tables["imputed"] = tabulate.imputed_table(data, cells, cells.status)
        unknown = tables["imputed"]["status"]
    scores = tables["errors"].drop(columns=["cluster", "lipids"]).iloc[0].dropna().to_dict()
    if held_out is not None:
        tables["held_out_fractions"] = tabulate.held_out_fraction_table(data, cells, held_out)
        scores |= tabulate.reverse_scores(tables["held_out_fractions"])
    has_zeros = (data.readings.status[..., 1:] == ZERO).any()
    summary = LipoproteinSummary(
        converged=not posterior.faults(),
        not_converged_because=posterior.faults(),
        rhat=posterior.worst_rhat,
        ess=posterior.worst_ess,
        divergences=posterior.divergences,
        chains=posterior.labels.shape[0],
        draws=posterior.labels.shape[1],
        chain_agreement=posterior.chain_agreement() if plan.source == "joint" else None,
        fits_data=not scores.get("held_out_error", scores["fitted_error"])
        >= scores.get("mean_error", np.inf),
        lipids=len(data.lipids),
        subjects=len(data.subjects),
        clusters=len(names),
        cluster_source=plan.source,
        cells=int(cells.kept.sum()),
        dropped=len(tables["dropped"]),
        censored=int((unknown == tabulate.BELOW_THE_LIMIT).sum()),
        missing=int((unknown != tabulate.BELOW_THE_LIMIT).sum()),
        zeros=None if not has_zeros else "absent" if zeros_absent else "censored",
        coefficients_on_prior=int(coefficients["rests_on_prior"].sum()),
        held_out_divergences=None if held_out is None else held_out.divergences,
        lipid_effect_share=lipid_share,
        lipid_effect_p=lipid_p,
        folds=0 if held_out is None else held_out.folds,
        seed=seed,
        paper=not cells.lipid_terms,
        synthetic=synthetic,
        notes=[*data.notes, *plan.notes, *_notes(data, fitted)],
        reading=[*data.reading, *plan.reading],
        **scores,
    )
    return summary, tables


def _notes(data: Lipidomics, fitted: FittedStudy) -> list[str]:
    notes = []
    if faults := "; ".join(fitted.first_faults):
        notes.append(f"A first run did not converge ({faults}), so the chains were run longer.")
    if disputed := [data.lipids[i] for i in fitted.posterior.disputed()]:
        notes.append(f"The chains disagree on the cluster of {first_few(disputed)}.")
    return notes
