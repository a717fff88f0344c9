"""The report of `predict`: contrasts first, then the bands."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.errors import first_few
from sbmlkit.problem.changes import UNCHANGED
from sbmlkit.reporting import members
from sbmlkit.reporting.bands import Bands, bands
from sbmlkit.reporting.members import moment, names_of, with_band
from sbmlkit.reporting.report import Report, Section

SURE_AT_ANY_TIME = 0.995  # stricter, as the best of many times is taken
SURE = 0.975  # a contrast's band excludes 1 from this probability on
_FADED = 0.05  # of a quantity's largest difference
_MOST_PANELS, _MOST_CURVES, _MOST_CONTRASTS_TOLD, _MOST_NAMED = 32, 12, 6, 3
_TITLES = {"state": "States", "flux": "Fluxes", "rule": "Rules", "parameter": "Parameters"}
_TERMS = {
    "scenario": "The model with some changes. 'unchanged' is the model without any.",
    "ratio": "a divided by b, taken within each member, so that what the two share cancels.",
    "probability": "The share of the members in which a exceeds b. 0.5 says nothing; near 0 or 1 is sure.",
}

Tables = Mapping[str, pd.DataFrame]


def prediction_report(summary: Mapping[str, Any], tables: Tables) -> Report:
    tables = members.with_condition_names(summary, tables)
    quantities, unit = tables["quantities"], summary["time_unit"]
    main = (
        quantities["id"][quantities["kind"].isin(["output", "formula"])].tolist() or quantities["id"].tolist()
    )
    names, contrasts = names_of(quantities), _labelled(tables["contrasts"], summary)
    last = contrasts.drop_duplicates(["id", "curve"], keep="last")
    last = last[~last["id"].isin(quantities["id"][quantities["repeats"]])]
    states = quantities["id"][(quantities["kind"] == "state") & ~quantities["repeats"]]
    told = contrasts[contrasts["id"].isin([*main, *states])]
    conclusions = _contrast_lines(told, main, names, unit) or _level_lines(tables, main, names, unit)
    sections = [
        *_ratio_figure(contrasts, main, names, unit),
        *_band_sections(summary, tables, main, names),
        *_ratio_table(last, names),
    ]
    if "scores" in tables:
        conclusions.append(_score_line(tables))
        sections += _score_sections(tables, names)
    return Report(
        f"Predictions for {summary['problem']}",
        conclusions,
        sections + members.failure_sections(tables["failures"]),
        warnings=_warnings(summary, tables, names),
        fit=members.fit_lines(summary),
        advice=_advice(summary, last[last["id"].isin(main)]),
        terms=members.TERMS | _TERMS,
        reading=summary["reading"],
    )


def _labelled(contrasts: pd.DataFrame, summary: Mapping[str, Any]) -> pd.DataFrame:
    """With a column `curve`, such as "more / unchanged in wt"."""
    keys = ["a", "b", "condition", "scenario"]
    pairs = contrasts[keys].drop_duplicates()
    several = len(summary["conditions"]) > 1
    pairs["curve"] = [
        f"{a} / {b}" + (f" in {condition}" if condition and several else "")
        + (f" under {scenario}" if scenario not in ("", UNCHANGED) else "")
        for a, b, condition, scenario in pairs.fillna("").itertuples(index=False)
    ]  # fmt: skip
    return contrasts.merge(pairs, on=keys, how="left")


def _curves(contrasts: pd.DataFrame) -> list[str]:
    """Those against the unchanged course or the first condition lead. Each pair comes once at first."""
    rows = contrasts.drop_duplicates("curve")
    order = np.lexsort((rows.groupby(["a", "b"]).cumcount(), ~rows["b"].isin(_references(rows))))
    return rows["curve"].iloc[order].tolist()


def _references(contrasts: pd.DataFrame) -> np.ndarray:
    return contrasts.drop_duplicates(["id", "condition", "scenario"])["b"].unique()


def _is_sure(rows: pd.DataFrame, level: float = SURE) -> pd.Series:
    return (rows["probability"] - 0.5).abs() >= level - 0.5


def _contrast_lines(
    contrasts: pd.DataFrame, main: Sequence[str], names: Mapping[str, str], unit: str
) -> list[str]:
    curves = _curves(contrasts)
    told = curves[:_MOST_CONTRASTS_TOLD]
    lines = [
        _contrast_line(curve, contrasts[contrasts["curve"] == curve], main, names, unit) for curve in told
    ]
    left = len(curves) - len(lines)
    return lines + ([f"The table has {left} more comparisons."] if left else [])


def _contrast_line(
    curve: str, rows: pd.DataFrame, main: Sequence[str], names: Mapping[str, str], unit: str
) -> str:
    last, differing = rows[(rows["time"] == rows["time"].max()) & rows["id"].isin(main)], _differing(rows)

    def ratios(some: pd.DataFrame) -> str:
        shown = some.head(_MOST_NAMED).itertuples()
        return "; ".join(f"{with_band(row)} for {names[row.id]} {moment(row.time, unit)}" for row in shown)

    if len(outputs := differing[differing["id"].isin(main)]):
        count = "" if rows["probability"].isna().all() else f"{len(outputs)} of {len(last)} outputs differ. "
        return f"{curve}: {count}Largest ratios: {ratios(outputs)}."
    others = f" These states differ: {ratios(differing)}." * bool(len(differing))
    unequal = last[last["difference"].fillna(0) != 0].sort_values(
        "probability", key=lambda p: -(p - 0.5).abs()
    )
    for row in unequal.dropna(subset="probability").itertuples():
        return (
            f"{curve}, {moment(row.time, unit)}: the data show no difference. The nearest is "
            f"{names[row.id]}, with the ratio {with_band(row)} and a probability of {row.probability:.2f} "
            f"that it is higher.{others}"
        )
    return f"{curve}: no output differs.{others}"


def _differing(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each quantity that surely differs, from the largest ratio down.

    It is that of the end, unless the difference has faded or is unsure by then. Otherwise it is that of the
    largest sure difference. The ratio of two values that are both nearly gone says little.
    """
    gap, single = rows["difference"].abs(), rows["probability"].isna()
    rows = rows.assign(gap=gap, at_end=rows["time"] == rows["time"].max())
    lasting = (gap > 0) & (gap >= _FADED * gap.groupby(rows["id"]).transform("max"))
    sure = single | _is_sure(rows, SURE_AT_ANY_TIME) | (rows["at_end"] & _is_sure(rows))
    chosen = rows[lasting & sure].sort_values(["at_end", "gap"]).drop_duplicates("id", keep="last")
    with np.errstate(all="ignore"):
        return chosen.sort_values("median", key=lambda ratio: -np.abs(np.log(ratio.abs())), kind="stable")


def _level_lines(tables: Tables, main: Sequence[str], names: Mapping[str, str], unit: str) -> list[str]:
    units = dict(zip(tables["quantities"]["id"], tables["quantities"]["unit"].fillna(""), strict=True))
    last = (
        tables["predictions"].drop_duplicates("id", keep="last").set_index("id").loc[list(main[:_MOST_NAMED])]
    )
    return [
        f"{names[row.Index]} {moment(row.time, unit)}: {with_band(row)} {units[row.Index]}".rstrip() + "."
        for row in last.itertuples()
    ]


def _score_line(tables: Tables) -> str:
    points, scores = tables["held_out"], tables["scores"].dropna(subset=["baseline_error"])
    line = (
        f"{points['covered'].sum()} of {len(points)} new measurements lie in their 95% bands, noise included."
    )
    if scores.empty:
        return line
    with np.errstate(all="ignore"):
        ratio = (scores["error"] / scores["baseline_error"]).median()
    return (
        f"{line} The prediction's error is {ratio:.2g} times that of straight lines through the fitted data, "
        f"and smaller for {(scores['error'] < scores['baseline_error']).sum()} of {len(scores)} quantities."
    )


def _warnings(summary: Mapping[str, Any], tables: Tables, names: Mapping[str, str]) -> list[str]:
    warnings = [*summary["fit_warnings"], *members.failure_warnings(tables["failures"])]
    if summary["members"] == 1:
        warnings.append(
            "One set of parameters has no uncertainty to show, so there are no bands or probabilities. Other "
            "values may fit as well and predict otherwise."
        )
    warnings += members.beyond_warnings(summary, summary["until"])
    warnings += [
        f"{name} also sets the initial value of {first_few(kept)}, which its change leaves as it was. "
        "For a change from the outset, as in a mutant, end it with @-inf."
        for name, kept in summary["kept_at_start"].items()
    ]
    if summary["undefined"]:
        warnings.append(_undefined_warning(summary, names))
    if "held_out" in tables and (fitted := tables["held_out"]["fitted"].sum()):
        warnings.append(f"{fitted} of the scored measurements were in the fit, so they are no test of it.")
    return warnings


def _undefined_warning(summary: Mapping[str, Any], names: Mapping[str, str]) -> str:
    lines = [
        f"At some times there is no value for {first_few(names[name] for name in summary['undefined'])}."
    ]
    for name, place in summary.get("why_undefined", {}).items():
        condition = summary["condition_names"].get(place["condition"], place["condition"])
        where = f" in {condition}" * (len(summary["conditions"]) > 1)
        where += f" under {place['scenario']}" * (place["scenario"] != UNCHANGED)
        when = moment(float(place["time"]), summary["time_unit"])
        lines.append(f"{names[name]} has none {when}{where}, as {place['reason']}.")
    return " ".join(
        [*lines, *["The column 'members' counts those that have one."] * (summary["members"] > 1)]
    )


def _advice(summary: Mapping[str, Any], last: pd.DataFrame) -> list[str]:
    if summary["members"] == 1:
        return ["For bands and probabilities, run sample or adapt, and predict from its result."]
    if last.empty:
        return ["To ask what a change would do, add --change 'NAME:ID=FORMULA@TIME'."]
    if (~_is_sure(last) & (last["lower"] < last["upper"])).any():
        return ["Where a ratio's band includes 1, the data do not tell. design names what to measure."]
    return ["A scenario is only as good as the model. Test it with new measurements, by --data."]


def _grid(rows: pd.DataFrame, labels: Mapping[str, tuple[str, str]], unit: str, **options: Any) -> Bands:
    shown = rows[rows["id"].isin(list(labels)) & rows["curve"].isin(rows["curve"].unique()[:_MOST_CURVES])]
    shown = shown.assign(
        lower=shown["lower"].fillna(shown["median"]), upper=shown["upper"].fillna(shown["median"])
    )
    present = set(shown["id"])
    return bands(
        shown, {k: label for k, label in labels.items() if k in present}, unit, by="curve", **options
    )


def _figure_section(
    title: str,
    name: str,
    rows: pd.DataFrame,
    labels: Mapping[str, tuple[str, str]],
    unit: str,
    **options: Any,
) -> list[Section]:
    rows, detail = rows[np.isfinite(rows["time"].to_numpy(dtype=float))], options.pop("detail", False)
    if not rows["id"].isin(list(labels)).any():
        return []
    limits = [
        f"The first {most} of {count} {what} are drawn; the tables have all."
        for what, count, most in (
            ("quantities", len(labels), _MOST_PANELS),
            ("curves", rows["curve"].nunique(), _MOST_CURVES),
        )
        if count > most
    ]
    grid = partial(_grid, rows, dict(list(labels.items())[:_MOST_PANELS]), unit, **options)
    return [Section(title, " ".join(limits), name=name, bands=grid, detail=detail)]


def _ratio_figure(
    contrasts: pd.DataFrame, main: Sequence[str], names: Mapping[str, str], unit: str
) -> list[Section]:
    drawn = contrasts[contrasts["b"].isin(_references(contrasts)) & contrasts["id"].isin(main)]
    order = {curve: place for place, curve in enumerate(_curves(drawn))}
    drawn = drawn.sort_values("curve", key=lambda curves: curves.map(order), kind="stable")
    moving = set(drawn["id"][(drawn[["median", "lower", "upper"]].fillna(1) != 1).any(axis=1)])
    labels = {name: (names[name], "ratio") for name in main if name in moving}
    return _figure_section(
        "Ratios over time, of what differs at all", "contrasts", drawn, labels, unit, fold=True
    )


def _ratio_table(last: pd.DataFrame, names: Mapping[str, str]) -> list[Section]:
    shown = last.assign(quantity=last["id"].map(names)).rename(columns={"curve": "a / b", "median": "ratio"})
    shown = shown[(shown[["ratio", "lower", "upper"]].fillna(1) != 1).any(axis=1)]
    table = shown[["quantity", "a / b", "time", "ratio", "lower", "upper", "probability", "difference"]]
    text = "Those that are 1 in every member are left out." * (len(shown) < len(last))
    return [
        Section("Ratios at the end", text, table=table.dropna(axis=1, how="all"), searchable=True)
    ] * bool(len(table))


def _score_sections(tables: Tables, names: Mapping[str, str]) -> list[Section]:
    text = (
        "Errors are root mean squares, in each quantity's unit. The baseline joins the fitted measurements "
        "by straight lines, and holds the last one."
    )
    scores, points = (
        table.assign(id=table["id"].map(names)) for table in (tables["scores"], tables["held_out"])
    )
    return [
        Section("New measurements", text, table=scores.rename(columns={"id": "quantity"})),
        Section("Each new measurement", table=points, searchable=True, detail=True),
    ]


def _band_sections(
    summary: Mapping[str, Any], tables: Tables, main: Sequence[str], names: Mapping[str, str]
) -> list[Section]:
    def curves(rows: pd.DataFrame) -> pd.DataFrame:
        if len(summary["conditions"]) == 1:
            return rows.assign(curve=rows["scenario"])
        return rows.assign(
            curve=rows["condition"] + (", " + rows["scenario"]).where(rows["scenario"] != UNCHANGED, "")
        )

    points = tables["measured"].assign(scenario=UNCHANGED)
    if "held_out" in tables:
        new = tables["held_out"].rename(columns={"value": "mean"})
        points = pd.concat([points, (new[new["side"] == 0] if "side" in new else new)[points.columns]])
    points = curves(points.assign(lower=points["mean"], upper=points["mean"]))
    points = points[np.isfinite(points["time"].to_numpy(dtype=float))]
    rows, quantities, unit = (
        curves(tables["predictions"]),
        tables["quantities"].fillna(""),
        summary["time_unit"],
    )
    labels = {
        name: (names[name], own) for name, own in zip(quantities["id"], quantities["unit"], strict=True)
    }
    sections = _figure_section(
        "Predictions", "predictions", rows, {k: labels[k] for k in main}, unit, points=points
    )
    distinct = quantities[~quantities["repeats"]]
    for kind, title in _TITLES.items():
        own = {name: labels[name] for name in distinct["id"][distinct["kind"] == kind] if name not in main}
        sections += _figure_section(title, title.lower(), rows, own, unit, points=points, detail=True)
    if len(settled := rows[rows["time"] == np.inf]):
        table = settled.assign(id=settled["id"].map(names))[
            ["id", "condition", "scenario", "median", "lower", "upper"]
        ]
        sections.append(Section("At steady state", table=table, searchable=True))
    return sections
