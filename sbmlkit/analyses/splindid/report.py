"""The report of a deconvolution."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sbmlkit.analyses.splindid import verdicts
from sbmlkit.analyses.splindid.method.plan import ASSUMED
from sbmlkit.analyses.splindid.summary import DeconvolutionSummary
from sbmlkit.analyses.splindid.tables import one_curve_each
from sbmlkit.reporting.report import Report, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_GENES_DRAWN = 8
_EXAMPLES_OF_MANY, _MISFITS_OF_MANY = 4, 2
_TERMS = {
    "rate R": "How fast the gene is transcribed, in the unit of the data for each unit of time.",
    "kM": "The decay constant of the mRNA: ln 2 over its half-life.",
    "R / kM": "The level that the mRNA is heading for, in the unit of the data.",
    "band": "At each time it holds the true rate with a probability of 95%.",
    "R-squared": "The share of the data's variance that the curve explains. A flat gene has none to explain.",
    "probability of change": "That the rate is not constant from a steady start.",
    "longest half-life": "With a longer one the mRNA could not fall as it does (95%); inf if it never does.",
}
_COLUMNS = {
    "gene": "gene",
    "r_squared": "R-squared",
    "probability_of_change": "probability of change",
    "shape": "shape",
    "rate_peak_time": "highest rate at{unit}",
    "half_life": "half-life{unit}",
    "half_life_source": "its source",
    "longest_half_life": "longest half-life{unit}",
    "misfit": "why it does not fit",
}


def build_report(summary: DeconvolutionSummary, tables: Mapping[str, pd.DataFrame]) -> Report:
    fits, failures = tables["fits"], tables["failures"]
    leading = one_curve_each(fits)
    return Report(
        "Transcription rates",
        verdicts.conclusions(summary, leading),
        _sections(summary, tables, leading),
        verdicts.warnings(summary, fits),
        fit=verdicts.fit_lines(summary, leading, failures),
        advice=verdicts.advice(summary, leading),
        terms=_TERMS,
        reading=summary.reading,
    )


def _sections(
    summary: DeconvolutionSummary, tables: Mapping[str, pd.DataFrame], leading: pd.DataFrame
) -> list[Section]:
    unit, many = summary.time_unit, len(leading) > MOST_GENES_DRAWN
    examples = leading
    if many:
        worst = verdicts.not_fitted(leading).nsmallest(_MISFITS_OF_MANY, "r_squared")
        examples = pd.concat([leading.drop(worst.index).nlargest(_EXAMPLES_OF_MANY, "r_squared"), worst])
    moving = verdicts.changing(leading)
    mapped = moving if len(moving) > 1 else leading

    def draw_heat_map() -> "Figure":
        from sbmlkit.analyses.splindid.figures import heat_map

        return heat_map(mapped, tables["rates"], unit)

    ranged = ASSUMED in summary.genes_by_half_life_source
    middle = " A gene without a half-life is shown at the middle one that its data allow." * ranged
    sections = [
        Section(
            "The fit, and the rate behind it",
            f"The best-fitted genes{', then the worst' * bool(summary.misfits)}. " * many
            + "Points are measurements. R / kM is the level that the mRNA is heading for."
            + " Shaded bands are pointwise 95% intervals, cut off at twice the curve's peak."
            * ("rate_lower" in tables["rates"] and not (leading["half_life_source"] == ASSUMED).all())
            + " Dotted curves assume a half-life longer than the data allow." * ranged,
            lambda: draw_genes(list(examples["gene"]), tables, unit),
            name="genes",
        )
    ]
    if many:
        title = "All genes" if len(mapped) == len(leading) else f"The {len(mapped):,} genes that change"
        text = "Grey marks times outside a gene's samples." + middle
        sections.append(Section(f"{title}, by peak time", text, draw_heat_map, name="heat map"))
    listed = pd.concat([moving, leading.drop(moving.index)])
    # A constant rate has no peak.
    listed["rate_peak_time"] = moving["rate_peak_time"]
    if "shape" in listed:
        listed.loc[listed["shape"] == "switch", "rate_peak_time"] = np.nan
    names = {key: name.format(unit=f" ({unit})" * bool(unit)) for key, name in _COLUMNS.items()}
    shown = listed[[key for key in names if key in leading and (key != "misfit" or summary.misfits)]]
    shown = shown.round({"r_squared": 2, "probability_of_change": 2}).replace(-0.0, 0.0)
    sections.append(
        Section(
            "Every gene",
            "Those that change come first. Each chart has the measured mRNA as points and R / kM as a line."
            * many
            + middle,
            table=shown.rename(columns=names),
            searchable=many,
            curves=_charts(listed, tables) if many else None,
        )
    )
    if len(failures := tables["failures"]):
        sections.append(
            Section("Genes without a curve", table=failures, searchable=len(failures) > 20, detail=True)
        )
    return sections


def draw_genes(genes: Sequence[str], tables: Mapping[str, pd.DataFrame], time_unit: str) -> "Figure":
    from sbmlkit.analyses.splindid.figures import gene_figure

    return gene_figure(genes, tables["rates"], tables["fits"], tables["measurements"], time_unit)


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
