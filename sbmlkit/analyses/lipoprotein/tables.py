"""The tidy tables of a lipoprotein fit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sbmlkit.analyses.lipoprotein.lipidomics import Lipidomics
from sbmlkit.analyses.lipoprotein.method.model import Cells
from sbmlkit.analyses.lipoprotein.method.posterior import MAX_PRIOR_SHARE, LipidPosterior
from sbmlkit.analyses.lipoprotein.method.readings import CENSORED, EMPTY, MISSING
from sbmlkit.analyses.lipoprotein.method.reverse import Fractions
from sbmlkit.analyses.lipoprotein.method.validation import HeldOutSubjects

ALL_CLUSTERS = "(all)"
BELOW_THE_LIMIT = "below the limit"


def grid(**axes: Sequence[str]) -> pd.DataFrame:
    """A row for each combination of names, in the order of a flattened array with these axes."""
    return pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)


def _estimates(posterior: LipidPosterior, name: str) -> dict[str, np.ndarray]:
    """The median, 95% interval and diagnostics of each entry of a parameter."""
    ends = np.quantile(posterior.sampled[name], [0.5, 0.025, 0.975], axis=(0, 1))
    columns = *ends, posterior.rhat[name], posterior.ess[name]
    return dict(zip(("median", "lower", "upper", "rhat", "ess"), map(np.ravel, columns), strict=True))


def coefficient_table(
    data: Lipidomics, cells: Cells, names: Sequence[str], posterior: LipidPosterior, rng: np.random.Generator
) -> pd.DataFrame:
    labels = posterior.membership.argmax(axis=1)
    values = cells.counts(labels, len(names)).sum(axis=1).ravel()
    prior_share = posterior.prior_share(rng).ravel()
    estimates = _estimates(posterior, "a")
    diagnostics = {name: estimates.pop(name) for name in ("rhat", "ess")}
    return grid(cluster=names, fraction=data.fractions).assign(
        **estimates,
        nonzero_values=values,
        prior_share=prior_share,
        rests_on_prior=(prior_share > MAX_PRIOR_SHARE) | (values == 0),
        **diagnostics,
    )


def lipid_term_table(data: Lipidomics, posterior: LipidPosterior) -> pd.DataFrame:
    return pd.DataFrame({"lipid": data.lipids, **_estimates(posterior, "b")})


def scale_table(names: Sequence[str], posterior: LipidPosterior) -> pd.DataFrame:
    """The scale and degrees of freedom of each Student-t distribution, and the SD of b."""
    families = {"term": ["error"] * len(names) + ["a", "h"], "cluster": [*names, "", ""]}
    rows: dict[str, dict] = {
        "scale": {"parameter": "scale", **families},
        "b_scale": {"parameter": "scale", "term": "b", "cluster": ""},
        "dof": {"parameter": "dof", **families},
    }
    parts = [
        pd.DataFrame({**labels, **_estimates(posterior, name)})
        for name, labels in rows.items()
        if name in posterior.sampled
    ]
    return pd.concat(parts, ignore_index=True)


def share_table(cells: Cells, labels: np.ndarray, coefficients: pd.DataFrame) -> pd.DataFrame:
    """How much of each cluster's serum each fraction explains: mean abundance times exp(a)."""
    clusters = len(coefficients) // cells.amounts.shape[2]
    member = np.eye(clusters)[labels].T
    totals = (cells.amounts * cells.kept[..., None]).sum(axis=0)
    abundance = member @ totals / (member @ cells.kept.sum(axis=0)).clip(min=1)[:, None]
    table = coefficients[["cluster", "fraction"]].assign(
        abundance=abundance.ravel(), coefficient=np.exp(coefficients["median"])
    )
    explained = table["abundance"] * table["coefficient"]
    return table.assign(share=explained / explained.groupby(table["cluster"]).transform("sum"))


def serum_table(
    data: Lipidomics, clusters: Sequence[str], fitted: np.ndarray, held_out: HeldOutSubjects | None
) -> pd.DataFrame:
    """Each kept cell of measured serum, with its predictions: the plain sum, the fit, and held out."""
    unseen = np.full_like(fitted, np.nan)
    if held_out is not None:
        unseen[held_out.subjects] = held_out.serum
    table = grid(subject=data.subjects, lipid=data.lipids).assign(
        cluster=np.tile(clusters, len(data.subjects)),
        group=np.repeat(data.groups, len(data.lipids)),
        serum=data.serum.ravel(),
        sum_of_fractions=data.amounts.sum(axis=-1).ravel(),
    )
    for name, quantiles in (("fitted", fitted), ("held_out", unseen)):
        table[[name, f"{name}_lower", f"{name}_upper"]] = quantiles.reshape(-1, 3)[:, [1, 0, 2]]
    return table[(table["serum"] > 0) & table["fitted"].notna()].reset_index(drop=True)


def dropped_table(data: Lipidomics, cells: Cells) -> pd.DataFrame:
    """The incomplete rows that the fit could not use."""
    kept = pd.MultiIndex.from_frame(grid(subject=data.subjects, lipid=data.lipids)[cells.kept.ravel()])
    rows = data.incomplete
    return rows[~pd.MultiIndex.from_frame(rows[["subject", "lipid"]]).isin(kept)].reset_index(drop=True)


def imputed_table(data: Lipidomics, cells: Cells, status: np.ndarray) -> pd.DataFrame:
    """Each value of a kept row that was not measured: its expected amount, or for serum its limit."""
    values = np.concatenate([cells.serum[..., None], cells.amounts], axis=-1)
    table = grid(subject=data.subjects, lipid=data.lipids, fraction=["serum", *data.fractions]).assign(
        status=np.where(status == CENSORED, BELOW_THE_LIMIT, "missing").ravel(), value=values.ravel()
    )
    return table[(np.isin(status, (CENSORED, MISSING)) & cells.kept[..., None]).ravel()].reset_index(
        drop=True
    )


def _log_error(predicted: pd.Series, measured: pd.Series) -> float:
    return float(np.log(predicted / measured).abs().median())


def error_table(serum: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Median absolute errors of ln serum, overall and by cluster."""
    logs = np.log(serum["serum"])
    of_lipid = logs.groupby(serum["lipid"])
    others = (of_lipid.transform("size") - 1).replace(0, np.nan)
    serum = serum.assign(mean_of_others=np.exp((of_lipid.transform("sum") - logs) / others))
    rows = []
    for name, cells in [(ALL_CLUSTERS, serum), *((name, serum[serum["cluster"] == name]) for name in names)]:
        unseen = cells.dropna(subset="held_out")
        rows.append(
            {
                "cluster": name,
                "lipids": cells["lipid"].nunique(),
                "fitted_error": _log_error(cells["fitted"], cells["serum"]),
                "sum_error": _log_error(cells["sum_of_fractions"], cells["serum"]),
                "held_out_error": _log_error(unseen["held_out"], unseen["serum"]),
                "held_out_sum_error": _log_error(unseen["sum_of_fractions"], unseen["serum"]),
                "held_out_coverage": unseen["serum"]
                .between(unseen["held_out_lower"], unseen["held_out_upper"])
                .mean(),
                "mean_error": _log_error(cells["mean_of_others"], cells["serum"]),
            }
        )
    return pd.DataFrame(rows)


def fraction_table(
    subjects: Sequence[str], lipids: Sequence[str], fractions: Sequence[str], found: Fractions
) -> pd.DataFrame:
    """The reverse model's predictions, with a row for every subject, lipid and fraction."""
    table = grid(subject=subjects, lipid=lipids, fraction=fractions)
    table[["median", "lower", "upper"]] = found.quantiles.reshape(-1, 3)[:, [1, 0, 2]]
    return table.assign(
        naive=found.naive.ravel(),
        detection=found.detection.ravel(),
        unusual_serum=np.repeat(found.unusual.ravel(), len(fractions)),
        by_share=found.by_share.ravel(),
    )


def held_out_fraction_table(data: Lipidomics, cells: Cells, held_out: HeldOutSubjects) -> pd.DataFrame:
    subjects = [data.subjects[j] for j in held_out.subjects]
    table = fraction_table(subjects, data.lipids, data.fractions, held_out.fractions)
    unknown = np.isin(data.readings.status[held_out.subjects, :, 1:], (MISSING, EMPTY)) & cells.lipid_terms
    table.insert(3, "measured", np.where(unknown, np.nan, data.amounts[held_out.subjects]).ravel())
    return table[np.repeat(data.serum[held_out.subjects].ravel() > 0, len(data.fractions))].reset_index(
        drop=True
    )


def reverse_scores(held_out: pd.DataFrame) -> dict[str, float]:
    """Errors on the non-zero values. No predictor has a value where the fit saw only zeros."""
    nonzero = held_out[held_out["measured"] > 0]
    scored = nonzero.dropna(subset="median")
    return {
        "reverse_error": _log_error(scored["median"], scored["measured"]),
        "reverse_naive_error": _log_error(scored["naive"], scored["measured"]),
        "reverse_share_error": _log_error(scored["by_share"], scored["measured"]),
        "reverse_coverage": scored["measured"].between(scored["lower"], scored["upper"]).mean(),
        "reverse_values": len(scored),
        "reverse_values_never_seen": len(nonzero) - len(scored),
    }
