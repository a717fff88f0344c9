"""What a lipoprotein fit says in words: whether it fits, what it found, and what to do next."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sbmlkit.analyses.lipoprotein.summary import LipoproteinSummary
from sbmlkit.errors import first_few

Tables = Mapping[str, pd.DataFrame]

_CLUSTERS = {
    "table": "The clusters were given.",
    "class": "The clusters are the lipid classes in the names.",
    "estimate": "The clusters were estimated and then fixed, so the intervals take them as certain.",
    "joint": "The clusters were sampled with the other parameters.",
}
_MOST_LIPID_EFFECT, _LIPID_EFFECT_P = 0.1, 0.001
_MOST_UNUSUAL = 0.1  # one in a hundred is expected
_MOST_CLUSTERS_NAMED = 6
_CLEAR_GAIN = 0.05  # a smaller fall in error is a tie


def warnings(summary: LipoproteinSummary, tables: Tables) -> list[str]:
    found = []
    if not summary.converged:
        found.append(
            f"The fit has not converged: {'; '.join(summary.not_converged_because)}. "
            "Do not rely on its numbers."
        )
    if summary.fits_data is False:
        found.append(
            "The fractions do not explain how serum differs between subjects: each lipid's mean over the "
            "other subjects predicts it as well."
        )
    if (
        summary.lipid_effect_share > _MOST_LIPID_EFFECT
        and summary.lipid_effect_p < _LIPID_EFFECT_P
        and "lipid_terms" not in tables
    ):
        found.append(
            f"Lipids of one cluster differ: {summary.lipid_effect_share:.0%} of the residual variance "
            "belongs to the lipid, and this fit has no term for that. The coefficients and shares may be "
            "less certain than they look. Fit again, without --paper."
        )
    if "fractions" in tables:
        unusual = tables["fractions"].dropna(subset="detection").groupby("subject")["unusual_serum"].mean()
        if odd := list(unusual.index[unusual > _MOST_UNUSUAL]):
            found.append(
                f"The serum of {first_few(odd)} is unlike that of the fitted subjects in over "
                f"{_MOST_UNUSUAL:.0%} of the lipids, so the predicted fractions are doubtful. Check the unit."
            )
    return found


def _miss(log_error: float | None) -> str:
    return f"{np.expm1(np.nan if log_error is None else log_error):.0%}"


def fit_lines(summary: LipoproteinSummary) -> list[str]:
    mean = f", and each lipid's mean by {_miss(summary.mean_error)}" * (summary.mean_error is not None)
    if summary.folds:
        quality = (
            f"In held-out subjects the model misses serum by {_miss(summary.held_out_error)} (the median "
            f"absolute error), the plain sum of fractions by {_miss(summary.held_out_sum_error)}{mean}. "
            f"Its 90% intervals hold {summary.held_out_coverage:.0%} of those values."
        )
    else:
        quality = (
            f"The model misses serum by {_miss(summary.fitted_error)} (the median absolute error), the plain "
            f"sum of fractions by {_miss(summary.sum_error)}{mean}. No subject was held out, which flatters "
            "the model."
        )
    sampler = (
        f"The sampler has {'' if summary.converged else 'not '}converged: R-hat at most {summary.rhat:.3f}, "
        f"effective sample size at least {summary.ess:.0f}, {summary.divergences} divergences "
        f"({summary.chains} chains of {summary.draws} draws)."
    )
    if summary.held_out_divergences:
        sampler += f" {summary.held_out_divergences} draws diverged in the held-out refits."
    return [quality, sampler]


def conclusions(summary: LipoproteinSummary, tables: Tables) -> list[str]:
    study = (
        f"{summary.lipids} {'synthetic ' * summary.synthetic}lipids in {summary.clusters} clusters, and "
        f"{summary.subjects} subjects. {_CLUSTERS[summary.cluster_source]}"
    )
    if summary.chain_agreement is not None:
        study += (
            f" Chains agree on them with an adjusted Rand index of at least {summary.chain_agreement:.2f}."
        )
    lines = [study, _main_carriers(tables), _coefficients(summary, tables["coefficients"])]
    if summary.folds:
        lines.append(_reverse(summary))
    if "fractions" in tables:
        new = tables["fractions"]
        gaps = ", ".join(f"{n} ({why})" for why, n in new["note"].value_counts().items() if why)
        lines.append(
            f"fractions.tsv has predictions for {new['subject'].nunique()} new subjects."
            + (f" Rows without an amount: {gaps}." if gaps else "")
        )
    return [*lines, *_gaps(summary, tables["dropped"]), *summary.notes]


def _main_carriers(tables: Tables) -> str:
    largest = tables["errors"].iloc[1:].nlargest(_MOST_CLUSTERS_NAMED, "lipids")["cluster"]
    shares = tables["shares"][tables["shares"]["cluster"].isin(largest)].dropna(subset="share")
    main = shares.loc[shares.groupby("cluster", sort=False)["share"].idxmax()]
    named = ", ".join(f"{row.fraction} for {row.cluster} ({row.share:.0%})" for row in main.itertuples())
    others = "; the figure has the smaller clusters" * (len(tables["errors"]) - 1 > len(largest))
    return f"The fraction that carries most of a cluster's serum lipid is {named}{others}."


def _coefficients(summary: LipoproteinSummary, coefficients: pd.DataFrame) -> str:
    informed = coefficients[~coefficients["rests_on_prior"]]
    more, less = int((informed["lower"] > 0).sum()), int((informed["upper"] < 0).sum())
    return (
        f"Of the {len(coefficients)} pairs of cluster and fraction, {more} count for more in serum than was "
        f"measured and {less} for less (95% intervals). "
        f"{summary.coefficients_on_prior} rest mostly on the prior."
    )


def _reverse(summary: LipoproteinSummary) -> str:
    if not summary.reverse_values or summary.reverse_error is None:
        return "The reverse model could not be tested: no held-out value was detected in the other subjects."
    baseline, name = summary.reverse_share_error, "serum times the lipid's mean share"
    if baseline is None:
        baseline, name = summary.reverse_naive_error or np.nan, "the lipid's mean, which ignores serum"
    verdict = "about as well as"
    if abs(gain := 1 - summary.reverse_error / baseline) > _CLEAR_GAIN:
        verdict = "better than" if gain > 0 else "worse than"
    line = (
        f"From serum alone, the model predicts the fractions {verdict} {name}: it misses "
        f"{summary.reverse_values:,} held-out amounts by {_miss(summary.reverse_error)} against "
        f"{_miss(baseline)}, and its 90% intervals hold {summary.reverse_coverage:.0%}."
    )
    if unseen := summary.reverse_values_never_seen:
        line += f" Neither predicts {unseen:,} more, in fractions where no other subject had the lipid."
    return line


def _gaps(summary: LipoproteinSummary, dropped: pd.DataFrame) -> list[str]:
    lines = []
    if summary.censored or summary.missing:
        zeros = ", the zeros among them" * (summary.zeros == "censored")
        lines.append(
            f"{summary.censored:,} values are below a detection limit{zeros}, "
            f"and {summary.missing:,} are missing. The fit allows for what they may hold; "
            "see imputed.tsv."
        )
    if summary.zeros == "absent" and not summary.paper:
        lines.append("Serum shows that nothing lies behind the zeros, so they were taken as true zeros.")
    if summary.dropped:
        reasons = ", ".join(f"{n} where {why}" for why, n in dropped["reason"].value_counts().items())
        lines.append(
            f"{summary.dropped} of {summary.cells + summary.dropped} rows were dropped: {reasons}. "
            "See dropped.tsv."
        )
    return lines


def advice(summary: LipoproteinSummary, tables: Tables) -> list[str]:
    lines = []
    if not summary.converged and summary.cluster_source == "joint":
        lines.append("Raise --draws, lower --n-clusters, or fix the labels with --clusters estimate.")
    elif not summary.converged:
        lines.append("Raise --draws, merge very small clusters, or try --clusters estimate.")
    if summary.fits_data is False:
        lines.append("Check that serum and fractions are matched to the right subjects.")
    if summary.coefficients_on_prior:
        lines.append(
            "Do not interpret the coefficients that rest on the prior: they need more detected lipids or "
            "more subjects."
        )
    if (summary.reverse_error or 0) > (1 - _CLEAR_GAIN) * (summary.reverse_share_error or np.inf):
        lines.append(
            "For new subjects, serum times the mean share (by_share) guesses the fractions as well as the "
            "model does. The model adds only intervals."
        )
    if "fractions" not in tables and summary.converged and summary.fits_data is not False:
        lines.append("Give the serum of new subjects with --serum to predict their fractions.")
    return lines or ["Measure the fractions of a few of the new subjects, to check the predictions."]
