"""The report of a lipoprotein fit, drawn from its summary and tables alone."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sbmlkit.errors import first_few
from sbmlkit.reporting.report import Report, Section

Summary = Mapping[str, Any]
Tables = Mapping[str, pd.DataFrame]

_CLUSTERS = {
    "table": "The clusters were given.",
    "class": "The clusters are the lipid classes in the names.",
    "estimate": "The clusters were estimated and then fixed, so the intervals ignore doubt about the labels.",
    "joint": "The clusters were sampled with the other parameters.",
}
_MOST_LIPID_EFFECT = 0.1
_MOST_UNUSUAL = 0.1  # one in a hundred is expected


def build_report(summary: Summary, tables: Tables) -> Report:
    title = "Serum lipids and lipoprotein fractions" + (" (synthetic data)" if summary["synthetic"] else "")
    return Report(title, _conclusions(summary, tables), build_sections(tables), _warnings(summary, tables))


def _warnings(summary: Summary, tables: Tables) -> list[str]:
    warnings = []
    if not summary["converged"]:
        advice = "Raise --draws, merge very small clusters, or try --clusters estimate."
        if summary["cluster_source"] == "joint":
            advice = "Raise --draws, lower --n-clusters, or fix the labels with --clusters estimate."
        reasons = "; ".join(summary["not_converged_because"])
        warnings.append(f"The fit has not converged: {reasons}. Do not rely on its numbers. {advice}")
    lipids_differ = summary["lipid_effect_share"] > _MOST_LIPID_EFFECT and summary["lipid_effect_p"] < 0.001
    if lipids_differ and "lipid_terms" not in tables:
        warnings.append(
            f"Lipids of one cluster differ: {summary['lipid_effect_share']:.0%} of the residual variance "
            "belongs to the lipid, and this fit has no term for that. The coefficients and shares may be "
            "less certain than they look. Fit again, without --paper."
        )
    if "fractions" in tables:
        unusual = tables["fractions"].dropna(subset="detection").groupby("subject")["unusual_serum"].mean()
        if odd := list(unusual.index[unusual > _MOST_UNUSUAL]):
            warnings.append(
                f"The serum of {first_few(odd)} is unlike that of the fitted subjects in over "
                f"{_MOST_UNUSUAL:.0%} of the lipids, so the predicted fractions are doubtful. Check the unit."
            )
    return warnings


def _conclusions(summary: Summary, tables: Tables) -> list[str]:
    s = summary
    lines = [
        f"{'Converged' if s['converged'] else 'Not converged'}: R-hat at most {s['rhat']:.3f}, effective "
        f"sample size at least {s['ess']:.0f}, {s['divergences']} divergences ({s['chains']} chains of "
        f"{s['draws']} draws)."
    ]
    fitted = f"{s['fitted_error']:.3f} in the fitted subjects (plain sum of fractions: {s['sum_error']:.3f})"
    if s["folds"]:
        lines += [
            f"The median absolute error of ln serum is {s['held_out_error']:.3f} in held-out subjects "
            f"(plain sum of fractions: {s['held_out_sum_error']:.3f}), and 90% intervals cover "
            f"{s['held_out_coverage']:.1%}. It is {s['fitted_error']:.3f} in the fitted subjects, whose own "
            "terms flatter it.",
            _reverse_conclusion(s),
        ]
        if s["held_out_divergences"]:
            lines.append(f"{s['held_out_divergences']} draws diverged in the held-out refits.")
    else:
        lines.append(f"The median absolute error of ln serum is {fitted}. No subject was held out.")
    lines += [
        f"{s['coefficients_on_prior']} of the {len(tables['coefficients'])} coefficients rest mostly on the "
        "prior.",
        f"{s['lipids']} {'synthetic ' * s['synthetic']}lipids in {s['clusters']} clusters, and "
        f"{s['subjects']} subjects. {_CLUSTERS[s['cluster_source']]}",
    ]
    if "chain_agreement" in s:
        lines[-1] += (
            f" Chains agree on them with an adjusted Rand index of at least {s['chain_agreement']:.2f}."
        )
    if "lipid_terms" in tables:
        sd = tables["scales"].set_index("term").loc["b"]
        lines.append(
            f"The lipids of a cluster differ in ln recovery with an SD of {sd['median']:.2f} (95% interval "
            f"{sd['lower']:.2f} to {sd['upper']:.2f}). See lipid_terms.tsv."
        )
    if s["dropped"]:
        reasons = ", ".join(
            f"{n} where {why}" for why, n in tables["dropped"]["reason"].value_counts().items()
        )
        lines.append(
            f"{s['dropped']} of {s['cells'] + s['dropped']} rows were dropped: {reasons}. See dropped.tsv."
        )
    if "fractions" in tables:
        new = tables["fractions"]
        gaps = ", ".join(f"{n} ({why})" for why, n in new["note"].value_counts().items() if why)
        lines.append(
            f"fractions.tsv has predictions for {new['subject'].nunique()} new subjects."
            + (f" Rows without an amount: {gaps}." if gaps else "")
        )
    return [*lines, *s["notes"]]


def _reverse_conclusion(s: Summary) -> str:
    if not s["reverse_values"]:
        return "The reverse model could not be tested: no held-out value was detected in the other subjects."
    verdict = "beats" if s["reverse_error"] < s["reverse_naive_error"] else "does not beat"
    return (
        f"From serum alone, the reverse model {verdict} the naive mean: its error on {s['reverse_values']} "
        f"held-out non-zero values is {s['reverse_error']:.3f} against {s['reverse_naive_error']:.3f}, and "
        f"90% intervals cover {s['reverse_coverage']:.1%}. Neither predicts the "
        f"{s['reverse_values_never_seen']} values found in a fraction where the refit never saw that lipid."
    )


def build_sections(tables: Tables) -> list[Section]:
    def drawn(name: str, title: str, text: str, table: pd.DataFrame | None = None) -> Section:
        def figure() -> Any:
            from sbmlkit.analyses.lipoprotein.figures import FIGURES

            return FIGURES[name](tables)

        return Section(title, text, figure, table, name)

    sections = [
        drawn(
            "shares",
            "Where the serum lipids come from",
            "Each fraction's share of a cluster's measured amount, and of its serum once the coefficients "
            "are applied. The last panel divides each fraction among the clusters, by mean amount per "
            "lipid.",
        ),
        drawn(
            "coefficients",
            "Coefficients",
            "Medians and 95% intervals of a, the log of the factor on a fraction; at 0 the fraction counts "
            "towards serum as measured. An open grey point rests on the prior: the data have not halved "
            "its uncertainty.",
            tables["coefficients"],
        ),
        drawn(
            "serum",
            "Predicted and measured serum",
            "Posterior predictive medians, coloured by subject. The last panel shows how far the median "
            "absolute error of ln serum falls below that of the plain sum of fractions.",
            tables["errors"].dropna(axis=1, how="all"),
        ),
        drawn("lipids", "Single lipids", "Evenly spaced lipids of each cluster. A point is a subject."),
        drawn(
            "residuals",
            "Residuals by subject",
            "Look for a subject, or a lipid, that is always fitted badly. A cross marks a value beyond its "
            "strip.",
        ),
    ]
    if "held_out_fractions" in tables:
        text = "Non-zero values of held-out subjects, predicted from their serum alone."
        sections.append(drawn("reverse", "Fractions predicted from serum", text))
    sections += [
        Section("Clusters", table=tables["clusters"], searchable=True),
        Section("Scales and degrees of freedom", "Medians and 95% intervals.", table=tables["scales"]),
        Section(
            "Method",
            "Hierarchical regression after Sysi-Aho et al. (2007), Bioinformatics 23(13):i519. The "
            "equations are reconstructed from the paper's prose, and the method is validated on synthetic "
            "data only.",
        ),
    ]
    return sections
