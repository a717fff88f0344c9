"""The report of `design`."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sbmlkit.errors import first_few
from sbmlkit.reporting import members
from sbmlkit.reporting.members import moment, names_of, with_band
from sbmlkit.reporting.report import Report, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEAVY_TAIL = 0.5  # the share of a variance that the outermost 1% of the members make
_MOST_LISTED, _MOST_CURVES, _MOST_PANELS = 200, 6, 8
_SHARES = "added", "variance_reduction"
_TERMS = {
    "target": "What should become known.",
    "variance reduction": "The share of the target's variance that a measurement is expected to remove. "
    "At 75%, the target's SD halves. One measurement may turn out to do more or less.",
    "sd": "The error that the measurement is taken to have, in its own unit. For a mean, its standard error.",
}

Tables = Mapping[str, pd.DataFrame]


def design_report(summary: Mapping[str, Any], tables: Tables) -> Report:
    tables = members.with_condition_names(summary, tables)
    names, quantities = names_of(tables["quantities"]), tables["quantities"].fillna("")
    units = dict(zip(quantities["id"], quantities["unit"], strict=True))
    several, time_unit, ranking = len(summary["conditions"]) > 1, summary["time_unit"], tables["design"]

    def place(name: str, row: Any) -> str:
        return (
            name
            if pd.isna(row.time)
            else f"{name}{f' in {row.condition}' * several} {moment(row.time, time_unit)}"
        )

    def measurement(row: Any) -> str:
        return f"{place(names[row.observable], row)} (SD {row.sd:.2g} {units[row.observable]}".rstrip() + ")"

    titles = {row.target: place(row.name, row) for row in tables["targets"].itertuples()}
    conclusions, advice = [], []
    for target in tables["targets"].fillna({"unit": ""}).itertuples():
        plan = list(tables["plan"][tables["plan"]["target"] == target.target].itertuples())
        value = f"{target.median:.3g} ± {target.sd:.2g}" if pd.isna(target.lower) else with_band(target)
        now = f"{titles[target.target]} is now {value} {target.unit}".rstrip()
        if target.certain:
            conclusions.append(f"{now}. It has no uncertainty, so nothing needs measuring.")
        elif not plan:
            best = ranking["variance_reduction"][ranking["target"] == target.target].max()
            by_chance = ", which chance alone can give with this many members" * bool(
                0 < best <= target.chance
            )
            conclusions.append(
                f"{now}. Nothing on the list helps: the best removes {best:.0%} of its variance{by_chance}."
            )
        else:
            together = f" With {len(plan) - 1} more, {plan[-1].variance_reduction:.0%}." * (len(plan) > 1)
            conclusions.append(
                f"{now}. Measuring {measurement(plan[0])} would remove {plan[0].added:.0%} of its "
                f"variance.{together}"
            )
            advice.append(f"For {titles[target.target]}, measure {'; '.join(map(measurement, plan))}.")
    if not all(summary["helps"][name] for name in tables["targets"]["target"][~tables["targets"]["certain"]]):
        advice.append("Where nothing helps, list more precise measurements, other quantities or later times.")
    if not summary["listed"]:
        advice.append(
            "If some of these cannot be measured, list what can, and how precisely, with --candidates."
        )

    def named(table: pd.DataFrame) -> pd.DataFrame:
        shares = {f"{key.replace('_', ' ')} (%)": 100 * table[key] for key in _SHARES if key in table}
        columns = {
            "target": table["target"].map(titles),
            "rank": table["rank"],
            "measure": table["observable"].map(names),
            "condition": table["condition"],
            f"time ({time_unit})" if time_unit else "time": table["time"],
            "sd": table["sd"],
            "unit": table["observable"].map(units).replace("", None),
        }
        return pd.DataFrame(columns | shares).round(dict.fromkeys(shares, 1)).dropna(axis=1, how="all")

    text = (
        "Each was chosen for what it adds to those before it. The variance reduction is that of all up to it."
    )
    sections = [Section("What to measure", text, table=named(tables["plan"]))] * bool(len(tables["plan"]))
    sections += [
        Section(
            "When to measure",
            "The best quantities for each target, each taken alone.",
            partial(_figure, ranking, titles, names, several, time_unit),
            name="design",
        ),
        Section(
            "The best candidates",
            table=named(ranking[ranking["rank"] <= _MOST_LISTED]),
            searchable=True,
            detail=True,
        ),
        *members.failure_sections(tables["failures"]),
    ]
    return Report(
        f"What to measure next in {summary['problem']}",
        conclusions,
        sections,
        warnings=_warnings(summary, tables, titles, names),
        fit=members.fit_lines(summary),
        advice=advice,
        terms=members.TERMS | _TERMS,
        reading=summary.get("reading", []),
    )


def _warnings(
    summary: Mapping[str, Any], tables: Tables, titles: Mapping[str, str], names: Mapping[str, str]
) -> list[str]:
    warnings = [*summary["fit_warnings"], *members.failure_warnings(tables["failures"])]
    warnings += members.beyond_warnings(summary, summary["until"])
    targets, ranking = tables["targets"], tables["design"]
    if (optima := summary.get("optima", 0)) > 1:
        warnings.append(
            f"The fit has {optima} separate optima that are about as good, and a target's variance includes "
            "the choice between them. The model is taken to be linear around each. Give the result of sample "
            "to do without that."
        )
    elif summary["linear"]:
        warnings.append(
            "With one set of parameters, the model is taken to be linear around it. That misleads where the "
            "data leave parameters open. Give the result of sample or adapt to do without it."
        )
    elif len(heavy := targets["target"][(targets["tail_share"] > HEAVY_TAIL) & ~targets["certain"]]):
        warnings.append(
            f"A few members make most of the variance of {first_few(heavy.map(titles))}, so its ranking is "
            "unreliable. Ask for the target's logarithm, as in 'log(k)'."
        )
    if summary["left_out"]:
        warnings.append(f"{summary['left_out']} members have no finite value for a target, and are left out.")
    if len(undefined := ranking[ranking["variance_reduction"].isna()]):
        warnings.append(
            f"{len(undefined) // len(targets)} candidates lie beyond a detection limit or have no value in "
            f"some members, and are ranked last: {first_few(undefined['observable'].map(names).unique())}."
        )
    return warnings


def _figure(
    ranking: pd.DataFrame, titles: Mapping[str, str], names: Mapping[str, str], several: bool, unit: str
) -> "Figure":
    from sbmlkit.reporting.figures import new_figure, with_unit

    shown = list(titles.items())[:_MOST_PANELS]
    figure, panels = new_figure(len(shown), columns=2, size=(5.6, 3.2), fit_labels=True)
    for axes, (target, title) in zip(panels, shown, strict=True):
        rows = ranking[(ranking["target"] == target) & np.isfinite(ranking["time"])]
        lines, labels = [], []
        for (name, condition), own in list(rows.groupby(["observable", "condition"], sort=False))[
            :_MOST_CURVES
        ]:
            best = own.groupby("time")["variance_reduction"].max()
            lines += axes.plot(best.index, 100 * best, "o-", markersize=3, linewidth=1)
            labels.append(names[name] + f", {condition}" * several)
        axes.legend(lines, labels, fontsize=7, loc="upper left", bbox_to_anchor=(1, 1))
        axes.set(title=title, xlabel=with_unit("time", unit), ylabel="variance reduction (%)", ylim=(-2, 102))
    return figure
