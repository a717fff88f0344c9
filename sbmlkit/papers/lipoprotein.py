"""Sysi-Aho et al. (2007), on synthetic data: the paper's own are not public."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import sbmlkit
from sbmlkit.analyses.lipoprotein.method.clustering import adjusted_rand_index
from sbmlkit.analyses.lipoprotein.report import build_sections
from sbmlkit.papers.findings import Finding, Study
from sbmlkit.reporting.report import Section

_INFORMED = 100  # non-zero values
_BUILT_IN = "not testable: built into the synthetic data"


def recovery(coefficients: pd.DataFrame, truth: pd.DataFrame) -> tuple[int, float]:
    """How many 95% intervals hold the true a, and the RMSE of the well-informed coefficients."""
    both = coefficients.merge(truth, on=["cluster", "fraction"])
    errors = (both["median"] - both["a"])[both["nonzero_values"] >= _INFORMED]
    return int(both["a"].between(both["lower"], both["upper"]).sum()), float(np.sqrt((errors**2).mean()))


def agreement(clusters: pd.DataFrame, truth: pd.DataFrame) -> float:
    """The adjusted Rand index of two `lipid, cluster` tables."""
    both = clusters.merge(truth, on="lipid")
    return adjusted_rand_index(pd.factorize(both["cluster_x"])[0], pd.factorize(both["cluster_y"])[0])


def _verdict(holds: bool) -> str:
    return "holds on synthetic data" if holds else "fails on synthetic data"


def reproduce(
    seed: int, workers: int | None, progress: bool, draws: int | None = None, folds: int = 17
) -> Study:
    """Fit the demo's data with the true labels, and by the paper's model with free ones."""
    study = sbmlkit.synthetic_lipids()
    options: dict[str, Any] = {"draws": draws, "seed": seed, "workers": workers, "progress": progress}
    fit = sbmlkit.lipoprotein(study.table, study.clusters, folds=folds, **options)
    joint = sbmlkit.lipoprotein(study.table, paper=True, folds=0, **options)

    s = fit.summary
    errors = fit.tables["errors"].iloc[1:]
    drops = 1 - errors["fitted_error"] / errors["sum_error"]
    shares = fit.tables["shares"].set_index(["fraction", "cluster"])["share"]
    covered, rmse = recovery(fit.coefficients, study.coefficients)
    index = agreement(joint.clusters, study.clusters)
    settled = int((joint.clusters["probability"] >= 0.9).sum())
    findings = [
        Finding(
            "The model explains serum better than the plain sum of fractions (Fig. 4)",
            "a lower median absolute error; the percentages are only in the figure",
            f"the error falls by {', '.join(f'{drop:.0%}' for drop in drops)} in the five clusters",
            _verdict((drops > 0).all()),
        ),
        Finding(
            "It does so in subjects that it has not seen",
            "not tested",
            f"error {s['held_out_error']:.3f} against {s['held_out_sum_error']:.3f}; "
            f"90% intervals cover {s['held_out_coverage']:.1%}",
            _verdict(s["held_out_error"] < s["held_out_sum_error"]),
        ),
        Finding(
            "It recovers the coefficients",
            "not tested",
            f"{covered} of {len(study.coefficients)} within their 95% intervals; RMSE {rmse:.3f} where "
            "informed",
            _verdict(covered >= 22 and rmse <= 0.1),
        ),
        Finding(
            "The joint model converges, and most lipids settle in one cluster",
            "most lipids; the grouping was judged by eye",
            f"R-hat {joint.summary['rhat']:.3f}, ESS {joint.summary['ess']:.0f}; {settled} of "
            f"{len(joint.clusters)} lipids stay in one cluster in 90% of draws",
            _verdict(joint.converged and 2 * settled > len(joint.clusters)),
        ),
        Finding(
            "The clusters follow the real grouping (Table 1)",
            "lipid class, for most lipids",
            f"adjusted Rand index {index:.2f} with the generator's clusters",
            _verdict(index >= 0.6),
        ),
        Finding(
            "The reverse model beats the mean of earlier subjects",
            "could not be shown",
            f"error {s['reverse_error']:.3f} against {s['reverse_naive_error']:.3f}, with a prior for each "
            "lipid where the paper has one for each cluster",
            _verdict(s["reverse_error"] < s["reverse_naive_error"]),
        ),
        Finding(
            "It also beats serum times the lipid's mean share",
            "not tested",
            f"error {s['reverse_error']:.3f} against {s['reverse_share_error']:.3f}",
            _verdict(s["reverse_error"] < s["reverse_share_error"]),
        ),
        Finding("LDL explains most of cluster 2 (Fig. 7)", "most", f"{shares['LDL', '2']:.0%}", _BUILT_IN),
        Finding(
            "IDL is negligible everywhere (Fig. 7)",
            "almost negligible",
            f"at most {shares['IDL'].max():.1%}",
            _BUILT_IN,
        ),
        Finding(
            "Metabolic syndrome makes no visible difference (Fig. 5)",
            "no difference in 5 against 12 subjects",
            "the synthetic subjects have no groups",
            "not testable",
        ),
    ]
    conclusions = [
        "The paper's data are not public, and the model is reconstructed from its prose. Every number here "
        "comes from synthetic data for which that model is exactly right: it tests the method, not the "
        "biology.",
        *fit.report().warnings,
        *fit.report().fit,
    ]
    return Study(
        "Lipoprotein regression (Sysi-Aho et al. 2007), on synthetic data", conclusions, findings, fit.tables
    )


def sections(tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    return build_sections(tables)
