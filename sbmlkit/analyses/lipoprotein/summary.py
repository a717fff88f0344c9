"""The summary of a lipoprotein fit, and the set of tables that goes with it."""

from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.lipoprotein import tables as tabulate
from sbmlkit.analyses.lipoprotein.lipidomics import Lipidomics
from sbmlkit.analyses.lipoprotein.method.forward import lipid_effect, predict_serum
from sbmlkit.analyses.lipoprotein.method.posterior import Posterior
from sbmlkit.analyses.lipoprotein.method.procedure import Fitted
from sbmlkit.analyses.lipoprotein.method.sampling import PREDICTIONS
from sbmlkit.analyses.lipoprotein.plan import Plan
from sbmlkit.errors import first_few
from sbmlkit.runs.runner import member_generator


def describe_fit(
    data: Lipidomics, plan: Plan, fitted: Fitted, seed: int
) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    cells, posterior, probability, _, held_out = fitted
    rng, draws = member_generator(seed, PREDICTIONS), posterior.thinned()
    names, labels = plan.names[: posterior.clusters], posterior.membership.argmax(axis=1)
    clusters = [names[label] for label in labels]
    coefficients = tabulate.coefficient_table(data, names, posterior, rng)
    predicted = predict_serum(cells, draws, rng, new_subjects=False)
    before_lipid_terms = np.log(data.serum / predicted[..., 1]) + np.median(draws.parameters.b, axis=0)
    lipid_share, lipid_p = lipid_effect(before_lipid_terms)
    serum = tabulate.serum_table(data, clusters, predicted, held_out)
    tables = {
        "coefficients": coefficients,
        "clusters": pd.DataFrame({"lipid": data.lipids, "cluster": clusters, "probability": probability}),
        "shares": tabulate.share_table(data, labels, coefficients),
        "scales": tabulate.scale_table(names, posterior),
        "serum": serum,
        "errors": tabulate.error_table(serum, names),
        "dropped": data.incomplete,
    }
    if cells.lipid_terms:
        tables["lipid_terms"] = tabulate.lipid_term_table(data, posterior)
    summary = {
        **_diagnostics(posterior, joint=plan.source == "joint"),
        "lipids": len(data.lipids),
        "subjects": len(data.subjects),
        "clusters": len(names),
        "cluster_source": plan.source,
        "cells": len(serum),
        "dropped": len(data.incomplete),
        "coefficients_on_prior": int(coefficients["rests_on_prior"].sum()),
        **tables["errors"].drop(columns=["cluster", "lipids"]).iloc[0].dropna().to_dict(),
        "lipid_effect_share": lipid_share,
        "lipid_effect_p": lipid_p,
        "folds": 0 if held_out is None else held_out.folds,
        "seed": seed,
        "notes": [*data.notes, *plan.notes, *_notes(data, fitted)],
    }
    if held_out is not None:
        tables["held_out_fractions"] = tabulate.held_out_fraction_table(data, held_out)
        summary |= tabulate.reverse_scores(tables["held_out_fractions"])
        summary["held_out_divergences"] = held_out.divergences
    return summary, tables


def _diagnostics(posterior: Posterior, joint: bool) -> dict[str, Any]:
    """The verdict comes first, so that summary.json and the result's repr begin with it."""
    return {
        "converged": not posterior.faults(),
        "not_converged_because": posterior.faults(),
        "rhat": posterior.worst_rhat,
        "ess": posterior.worst_ess,
        "divergences": posterior.divergences,
        "chains": posterior.labels.shape[0],
        "draws": posterior.labels.shape[1],
        **({"chain_agreement": posterior.chain_agreement()} if joint else {}),
    }


def _notes(data: Lipidomics, fitted: Fitted) -> list[str]:
    notes = []
    if faults := "; ".join(fitted.first_faults):
        notes.append(f"A first run did not converge ({faults}), so a longer one replaced it.")
    if disputed := [data.lipids[i] for i in fitted.posterior.disputed()]:
        notes.append(f"The chains disagree on the cluster of {first_few(disputed)}.")
    return notes
