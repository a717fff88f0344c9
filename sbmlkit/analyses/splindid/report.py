"""The report of a deconvolution."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.splindid.method.plan import ASSUMED, DEFAULT, FITTED, KNOWN
from sbmlkit.reporting.report import Report, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_GENES_DRAWN = 8
_EXAMPLES_OF_MANY = 4
_PLAUSIBLE_HALF_LIVES = (1 / 30, 100)  # relative to the time between samples


def build_report(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Report:
    fits, unit = tables["fits"], summary["time_unit"]
    leading = _one_curve_each(fits)
    many = len(leading) > MOST_GENES_DRAWN
    drawn = list((leading.nlargest(_EXAMPLES_OF_MANY, "r_squared") if many else leading)["gene"])

    def draw_heat_map() -> "Figure":
        from sbmlkit.analyses.splindid.figures import heat_map

        return heat_map(leading, tables["rates"], unit)

    ranged = ASSUMED in summary["genes_by_half_life_source"]
    middle = " A gene without a half-life is shown at the middle one that its data allow." * ranged
    sections = [
        Section(
            f"The {len(drawn)} best-fitted genes" if many else "Rate and mRNA",
            "Points are measurements. R / kM is the level that the mRNA is heading for."
            + " Shaded bands are pointwise 95% intervals, cut off at twice the curve's peak."
            * ("rate_lower" in tables["rates"] and not (fits["half_life_source"] == ASSUMED).all())
            + " Dotted curves assume a half-life longer than the data allow." * ranged,
            lambda: draw_genes(drawn, tables, unit),
            name="genes",
        ),
        Section(
            "Every gene",
            "longest_half_life is a one-sided 95% bound; inf means that the mRNA never clearly falls."
            + " Each chart has the measured mRNA as points and R / kM as a line." * many
            + middle,
            table=leading[
                ["gene", "half_life", "half_life_source", "longest_half_life", "r_squared", "rate_peak_time"]
            ],
            searchable=many,
            curves=_charts(leading, tables) if many else None,
        ),
    ]
    if many:
        text = "Grey marks times outside a gene's samples." + middle
        sections.insert(0, Section("All genes, by peak time", text, draw_heat_map, name="heat map"))
    if len(failures := tables["failures"]):
        sections.append(Section("Not fitted", table=failures, searchable=len(failures) > 20))
    return Report(
        "Transcription rates", _conclusions(summary, tables, leading), sections, _warnings(summary, fits)
    )


def draw_genes(genes: Sequence[str], tables: Mapping[str, pd.DataFrame], time_unit: str) -> "Figure":
    from sbmlkit.analyses.splindid.figures import gene_figure

    return gene_figure(genes, tables["rates"], tables["fits"], tables["measurements"], time_unit)


def _one_curve_each(fits: pd.DataFrame) -> pd.DataFrame:
    """Of a gene's assumed half-lives, the middle one among those that its data allow."""
    shortest = ~fits["gene"].duplicated()
    allowed = fits[shortest | (fits["half_life"] <= fits["longest_half_life"])]
    by_gene = allowed.groupby("gene", sort=False)["gene"]
    return allowed[by_gene.cumcount() == (by_gene.transform("size") - 1) // 2]


def _charts(fits: pd.DataFrame, tables: Mapping[str, pd.DataFrame]) -> list[dict[str, list[float]]]:
    """The small chart of each gene: its mean mRNA and R / kM at its sampling times."""
    rates = tables["rates"]
    means = tables["measurements"].groupby(["gene", "time"], as_index=False)["value"].mean()
    point_rows = means.groupby("gene").indices
    curve_rows = rates.groupby(["gene", "half_life"], sort=False).indices
    sampled, level = means["time"].to_numpy(), means["value"].to_numpy()
    time, target = rates["time"].to_numpy(), rates["rate_over_km"].to_numpy()
    charts = []
    for gene, half_life in zip(fits["gene"], fits["half_life"], strict=True):
        points, curve = point_rows[gene], curve_rows.get((gene, half_life))
        line = [] if curve is None else np.interp(sampled[points], time[curve], target[curve]).tolist()
        charts.append({"x": sampled[points].tolist(), "points": level[points].tolist(), "line": line})
    return charts


def _conclusions(
    summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame], leading: pd.DataFrame
) -> list[str]:
    unit, sources = f" {summary['time_unit']}".rstrip(), summary["genes_by_half_life_source"]
    quality = summary["median_r_squared"]
    lines = [
        f"Fitted the transcription rate of {_genes(summary['genes'])}"
        + ("." if pd.isna(quality) else f"; the median R-squared of the fit to the mRNA is {quality:.2f}.")
    ]
    if len(leading) <= 3:
        for fit in leading.itertuples():
            if fit.half_life_source in (KNOWN, DEFAULT):
                lines.append(
                    f"{fit.gene}: the rate is highest at {fit.rate_peak_time:.3g}{unit}, "
                    f"the mRNA at {fit.mrna_peak_time:.3g}{unit}."
                )
            elif np.isfinite(fit.longest_half_life):
                lines.append(f"{fit.gene}: the half-life is at most {fit.longest_half_life:.3g}{unit} (95%).")
            else:
                lines.append(
                    f"{fit.gene}: the mRNA never clearly falls, so it sets no limit on the half-life."
                )
    if KNOWN in sources:
        lines.append(f"Half-lives: {summary['half_life_source']}. Each is taken as constant over the series.")
    if DEFAULT in sources:
        lines.append(f"The default half-life was used for {_genes(sources[DEFAULT])}.")
    if summary["failed"]:
        first = tables["failures"].iloc[0]
        lines.append(
            f"{_genes(summary['failed'])} could not be fitted; see failures.tsv "
            f"({first['gene']}: {first['reason']})."
        )
    if summary["missing_values"]:
        lines.append(f"Missing values left out: {summary['missing_values']:,}.")
    return [*lines, *summary["notes"]]


def _warnings(summary: Mapping[str, Any], fits: pd.DataFrame) -> list[str]:
    sources, unit = summary["genes_by_half_life_source"], f" {summary['time_unit']}".rstrip()
    warnings = []
    if ASSUMED in sources:
        tried = ", ".join(
            f"{value:g}" for value in sorted(set(fits["half_life"][fits["half_life_source"] == ASSUMED]))
        )
        warnings.append(
            f"No half-life was given for {_genes(sources[ASSUMED])}, and kM is not identifiable from "
            f"mRNA alone. The curves assume half-lives of {tried}{unit}; the data give only an upper bound "
            "(longest_half_life)."
        )
    if FITTED in sources:
        warnings.append(
            "kM was fitted, as in the paper, but is not identifiable: the fitted half-life is not a "
            "measurement, and R and R / kM change with it."
        )
    if summary["paper"]:
        warnings.append("The paper's rate, exp(S) - 1, can be negative and depends on the unit of the data.")
    known = fits[fits["half_life_source"].isin([KNOWN, DEFAULT])]
    if too_long := int((known["half_life"] > known["longest_half_life"]).sum()):
        warnings.append(
            f"The mRNA of {_genes(too_long)} falls faster than its half-life allows, even with no "
            "transcription. Compare half_life with longest_half_life in fits.tsv."
        )
    usual, step = known["half_life"].median(), summary["sampling_step"]
    if len(known) and not _PLAUSIBLE_HALF_LIVES[0] <= usual / step <= _PLAUSIBLE_HALF_LIVES[1]:
        warnings.append(
            f"The median half-life is {usual:.3g}, while samples are {step:.3g}{unit} apart. "
            "Are both in one unit? A half-life can state its own, such as 1.5h."
        )
    return warnings


def _genes(count: int) -> str:
    return f"{count:,} gene{'s' * (count != 1)}"
