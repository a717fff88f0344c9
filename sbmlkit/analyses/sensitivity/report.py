"""The report of `sensitivity`."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from sbmlkit.errors import first_few
from sbmlkit.reporting import members
from sbmlkit.reporting.members import moment, names_of, with_band
from sbmlkit.reporting.report import Report, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NEGLIGIBLE = 0.01  # a strength, or a total index
ROUGH_INDEX = 0.05  # a standard error
_MOST_MAPS, _MOST_TOLD, _MOST_NAMED = 8, 5, 3
_TERMS = {
    "sensitivity": "The % by which an output changes when a parameter is raised by 1% over the whole course.",
    "strength": "The mean absolute sensitivity over time, where times count by the output's size.",
}
_SOBOL_TERMS = {
    "first index": "The share of an output's variance that one parameter causes alone.",
    "total index": "The share in which it has any part, also together with others.",
}

Tables = Mapping[str, pd.DataFrame]
_PANEL = ["output", "condition"]


def sensitivity_report(summary: Mapping[str, Any], tables: Tables) -> Report:
    tables = members.with_condition_names(summary, tables)
    outputs, names, unit = names_of(tables["outputs"]), names_of(tables["parameters"]), summary["time_unit"]
    several, ranking = len(summary["conditions"]) > 1, tables["ranking"]

    def title(output: str, condition: str) -> str:
        return outputs[output] + f" in {condition}" * several

    def maps(heading: str, text: str, name: str, ranked: pd.DataFrame) -> Section:
        orders = ranked.groupby(_PANEL, sort=False)["parameter"].agg(list)
        drawn = [(title(*key), key, order) for key, order in orders.head(_MOST_MAPS).items()]
        if len(orders) > len(drawn):
            text += (
                f" The first {len(drawn)} of {len(orders)} are drawn; --output and --condition choose others."
            )
        return Section(heading, text, partial(_draw, tables[name], drawn, names, unit), name=name)

    def named(table: pd.DataFrame) -> pd.DataFrame:
        renamed = table.assign(output=table["output"].map(outputs), parameter=table["parameter"].map(names))
        return renamed.dropna(axis=1, how="all")

    conclusions = [
        _local_line(title(*key), rows, names, unit)
        for key, rows in list(ranking.groupby(_PANEL, sort=False))[:_MOST_TOLD]
    ]
    acting = ranking[(ranking["strength"] > 0) | (ranking["rank"] == 1)]
    text = "Red: raising the parameter raises the output. Blue: it lowers it. Grey: the output is zero."
    text += " A dot: the members disagree on the sign." * (summary["members"] > 1)
    sections = [maps("Which parameter matters when", text, "sensitivities", acting)]
    text = "Parameters without any effect on an output are left out." * (len(acting) < len(ranking))
    sections.append(Section("Ranking", text, table=named(acting), searchable=True))
    strongest = ranking.groupby("parameter", sort=False)["strength"].max()
    if len(idle := strongest.index[strongest < NEGLIGIBLE]):
        conclusions.append(f"No output here responds to {first_few(idle.map(names))}.")
    if summary["global"]:
        means = (
            tables["sobol"].groupby([*_PANEL, "parameter"], sort=False)[["first", "total", "error"]].mean()
        )
        groups = [
            (key, rows.sort_values("total", ascending=False))
            for key, rows in means.groupby(_PANEL, sort=False)
        ]
        ranked = pd.concat([rows for _, rows in groups]).reset_index()
        conclusions = [
            _global_line(title(*key), rows.reset_index(), names) for key, rows in groups[:_MOST_TOLD]
        ]
        text = "Total Sobol indices, with all parameters varied over their priors or bounds."
        overall = Section("Sobol indices, averaged over time", table=named(ranked), searchable=True)
        sections = [maps("Which parameter causes the spread", text, "sobol", ranked), overall, *sections]
    return Report(
        f"Sensitivities of {summary['problem']}",
        conclusions,
        sections + members.failure_sections(tables["failures"]),
        warnings=_warnings(summary, tables, outputs),
        fit=members.fit_lines(summary),
        advice=[_advice(summary)],
        terms=members.TERMS | _TERMS | (_SOBOL_TERMS if summary["global"] else {}),
    )


def _advice(summary: Mapping[str, Any]) -> str:
    if summary["global"]:
        return "A parameter whose total index is near 0 for every output can be fixed at any plausible value."
    if summary["members"] > 1:
        return "These hold for small changes. For a large or a late one, use predict --change."
    return (
        "Sensitivities at one set of values may not hold at others that fit as well. Give the result of "
        "sample or adapt for their spread."
    )


def _draw(
    table: pd.DataFrame, drawn: Sequence[tuple[str, Any, list[str]]], names: Mapping[str, str], unit: str
) -> "Figure":
    from sbmlkit.analyses.sensitivity.figures import heat_maps

    groups = table.groupby(_PANEL, sort=False)
    return heat_maps([(title, groups.get_group(key), order) for title, key, order in drawn], names, unit)


def _local_line(title: str, rows: pd.DataFrame, names: Mapping[str, str], unit: str) -> str:
    told = [
        f"{names[row.parameter]}, by {with_band(row, 2)} {moment(row.peak_time, unit)}"
        for row in rows[rows["strength"] >= NEGLIGIBLE].head(_MOST_NAMED).itertuples()
    ]
    return f"{title} depends most on: {'; '.join(told)}." if told else f"{title} depends on none of these."


def _global_line(title: str, rows: pd.DataFrame, names: Mapping[str, str]) -> str:
    told = [
        f"{names[row.parameter]} ({row.total:.0%})"
        for row in rows[rows["total"] >= NEGLIGIBLE].head(_MOST_NAMED).itertuples()
    ]
    if not told:
        return f"{title} does not vary with these parameters."
    return f"Over the priors or bounds, {title} varies most with {', '.join(told)}."


def _warnings(summary: Mapping[str, Any], tables: Tables, outputs: Mapping[str, str]) -> list[str]:
    warnings = [*summary["fit_warnings"], *members.failure_warnings(tables["failures"])]
    warnings += members.beyond_warnings(summary, summary["until"])
    known = tables["sensitivities"].groupby("output", sort=False)["median"].count()
    if len(zero := known.index[known == 0]):
        warnings.append(
            "These are always zero or undefined, so they have no relative sensitivity: "
            f"{first_few(outputs[name] for name in zero)}."
        )
    if summary["global"]:
        warnings += members.failure_warnings(tables["sobol_failures"], "samples", "sobol_failures")
        sobol = tables["sobol"]
        if "ranked" in sobol and len(ranked := sobol["output"][sobol["ranked"]].unique()):
            warnings.append(
                f"A few extreme samples would make the variance of {first_few(map(outputs.get, ranked))}. "
                "Where they would, the Sobol indices are of the output's ranks: see the column 'ranked'."
            )
        errors = sobol.groupby("output", sort=False)["error"].quantile(0.95)
        if len(rough := errors.index[~(errors <= ROUGH_INDEX)]):
            warnings.append(
                f"The Sobol indices of {first_few(rough.map(outputs))} are rough: see the column 'error'. "
                "Ask for --output 'log(ID)', narrow the bounds, or raise --samples."
            )
    return warnings
