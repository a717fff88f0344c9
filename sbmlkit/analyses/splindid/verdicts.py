"""What a deconvolution says in words: whether it fits, what it found, and what to do next."""

import numpy as np
import pandas as pd

from sbmlkit.analyses.splindid.method.misfit import SCATTERED, TOO_FAST
from sbmlkit.analyses.splindid.method.plan import ASSUMED, DEFAULT, FITTED, KNOWN
from sbmlkit.analyses.splindid.summary import LEAST_PROBABILITY, DeconvolutionSummary
from sbmlkit.errors import first_few

_PLAUSIBLE_HALF_LIVES = (1 / 30, 100)  # relative to the time between samples
_MOST_GENES_NAMED = 3
_MANY_MISFITS = 0.1  # of the genes
_MANY_RHYTHMS = 0.2  # of those that change
_SHAPES = {
    "switch": "switched to a new level at the first sample",
    "trend": "a steady rise or fall",
    "step": "a step",
    "early": "an early response",
    "smooth": "a smooth course",
    "rough": "an irregular course",
    "rhythm": "a rhythm",
}


def changing(leading: pd.DataFrame) -> pd.DataFrame:
    """The genes whose rate changes; all of them if that was not tested."""
    return leading[leading["probability_of_change"] >= LEAST_PROBABILITY] if "shape" in leading else leading


def not_fitted(leading: pd.DataFrame) -> pd.DataFrame:
    return leading[~leading["fits_data"]] if "fits_data" in leading else leading.iloc[:0]


def fit_lines(summary: DeconvolutionSummary, leading: pd.DataFrame, failures: pd.DataFrame) -> list[str]:
    lines = [f"Fitted the transcription rate of {count_genes(summary.genes)}."]
    if summary.misfits is not None:
        lines = [
            f"The curve fits the mRNA of {summary.genes - summary.misfits:,} of {count_genes(summary.genes)}."
        ]
    if not np.isnan(quality := changing(leading)["r_squared"].median()):
        among = " where the rate changes" * (summary.changing not in (None, summary.genes))
        lines[0] += f" The median R-squared is {quality:.2f}{among}."
    if summary.misfits:
        for reason, own in not_fitted(leading).groupby("misfit")["gene"]:
            lines.append(f"It does not fit {count_genes(len(own))}, since {reason}: {first_few(list(own))}.")
    if summary.failed:
        first = failures.iloc[0]
        lines.append(
            f"{count_genes(summary.failed)} could not be fitted; see failures.tsv "
            f"({first['gene']}: {first['reason']})."
        )
    return lines


def conclusions(summary: DeconvolutionSummary, leading: pd.DataFrame) -> list[str]:
    sources, moving = summary.genes_by_half_life_source, changing(leading)
    lines = []
    if len(leading) <= _MOST_GENES_NAMED:
        lines += [_of_one_gene(fit, index in moving.index, summary.unit) for index, fit in leading.iterrows()]
    elif summary.changing is not None:
        shapes = ", ".join(f"{_SHAPES[name]} in {n:,}" for name, n in moving["shape"].value_counts().items())
        lines.append(
            f"The rate changes in {summary.changing:,} of {count_genes(summary.genes)}, with a probability "
            f"of {LEAST_PROBABILITY:.0%} or more" + (f": {shapes}." if shapes else ".")
        )
    if "period" in moving and summary.period is None and moving["period"].notna().any():
        lines.append(f"The median period of the rhythms is {moving['period'].median():.3g}{summary.unit}.")
    if KNOWN in sources:
        lines.append(f"Half-lives: {summary.half_life_source}. Each is taken as constant over the series.")
    if DEFAULT in sources:
        lines.append(f"The default half-life was used for {count_genes(sources[DEFAULT])}.")
    if summary.shared:
        lines.append("How smooth and how noisy a gene is likely to be was learnt from all genes together.")
    if summary.missing_values:
        lines.append(f"Missing values left out: {summary.missing_values:,}.")
    return [*lines, *summary.notes] or ["See the curves below."]


def _of_one_gene(fit: pd.Series, changes: bool, unit: str) -> str:
    if not changes:
        return f"{fit['gene']}: no clear change of the rate (probability {fit['probability_of_change']:.0%})."
    if fit.get("shape") == "switch":
        return f"{fit['gene']}: the rate was {_SHAPES['switch']}, and is constant from there."
    if fit["half_life_source"] in (KNOWN, DEFAULT):
        return (
            f"{fit['gene']}: the rate is highest at {fit['rate_peak_time']:.3g}{unit}, "
            f"the mRNA at {fit['mrna_peak_time']:.3g}{unit}."
        )
    if np.isfinite(fit["longest_half_life"]):
        return f"{fit['gene']}: the half-life is at most {fit['longest_half_life']:.3g}{unit} (95%)."
    return f"{fit['gene']}: the mRNA never clearly falls, so it sets no limit on the half-life."


def advice(summary: DeconvolutionSummary, leading: pd.DataFrame) -> list[str]:
    reasons, moving = set(not_fitted(leading).get("misfit", ())), changing(leading)
    lines = []
    if {ASSUMED, FITTED} & set(summary.genes_by_half_life_source):
        lines.append("Measure or look up the half-lives, and give them with --half-life.")
    if TOO_FAST in reasons:
        lines.append("Where the mRNA falls too fast, look for one wild sample, and check the half-life.")
    if SCATTERED in reasons:
        lines.append("Leave out genes with very few counts, and check that the samples are normalised.")
    if summary.period is None and "period" in moving and moving["period"].notna().mean() > _MANY_RHYTHMS:
        lines.append("If you know the period, give it with --period: the rhythms then get narrower bands.")
    if summary.paper:
        lines.append("Run without --paper for rates that cannot be negative, with bands.")
    return lines or [
        "See how much the rates depend on the half-life with --half-life-cv 0.3, and confirm a rate that "
        "matters by measuring nascent RNA."
    ]


def warnings(summary: DeconvolutionSummary, fits: pd.DataFrame) -> list[str]:
    sources, unit = summary.genes_by_half_life_source, summary.unit
    known = fits[fits["half_life_source"].isin([KNOWN, DEFAULT])]
    found = []
    if summary.misfits and summary.misfits > _MANY_MISFITS * summary.genes:
        found.append(
            f"The curve does not fit {summary.misfits:,} of {count_genes(summary.genes)}. Do not rely on "
            "their rates; fits.tsv gives the reason for each."
        )
    if summary.misfits is None and (too_long := int((known["half_life"] > known["longest_half_life"]).sum())):
        found.append(f"In {count_genes(too_long)}, {TOO_FAST}. Compare half_life with longest_half_life.")
    if ASSUMED in sources:
        tried = ", ".join(
            f"{value:g}" for value in sorted(set(fits["half_life"][fits["half_life_source"] == ASSUMED]))
        )
        found.append(
            f"No half-life was given for {count_genes(sources[ASSUMED])}, and kM is not identifiable from "
            f"mRNA alone. The curves assume half-lives of {tried}{unit}; the data give only an upper bound "
            "(longest_half_life)."
        )
    if FITTED in sources:
        found.append(
            "kM was fitted, as in the paper, but is not identifiable: the fitted half-life is not a "
            "measurement, and R and R / kM change with it."
        )
    if summary.paper:
        found.append("The paper's rate, exp(S) - 1, can be negative and depends on the unit of the data.")
    usual, step = known["half_life"].median(), summary.sampling_step
    if len(known) and not _PLAUSIBLE_HALF_LIVES[0] <= usual / step <= _PLAUSIBLE_HALF_LIVES[1]:
        found.append(
            f"The median half-life is {usual:.3g}, while samples are {step:.3g}{unit} apart. "
            "Are both in one unit? A half-life can state its own, such as 1.5h."
        )
    return found


def count_genes(count: int) -> str:
    return f"{count:,} gene{'s' * (count != 1)}"
