"""ADAPT's report: how groups differ, the fit, and what drifts. The rest folds away."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method.quantities import KINDS
from sbmlkit.analyses.adapt.wording import Tables, Wording
from sbmlkit.reporting import members
from sbmlkit.reporting.bands import Labels, bands
from sbmlkit.reporting.report import Report, Section

MOST_PANELS, _LEADING_PANELS, _CONTRAST_PANELS, _MOST_ROWS = 60, 12, 8, 30
_BAND = "Lines are medians, and bands hold 95% of the members."
_TERMS = {
    "member": (
        "One baseline and one course of the parameters that fit the data. Their spread is the uncertainty."
    ),
    "baseline": "A parameter's value at the start of the experiment.",
    "drift": (
        "A change of a parameter over time, which stands for regulation that the model does not describe."
    ),
    "prior": (
        "What was assumed before the data: the bounds and priors of the parameter table, and smooth drift."
    ),
    "chi-square": (
        "The sum of the squared misfits, in standard errors. A good fit has about one for each point."
    ),
    "drifts": "The parameter changes with a probability of 0.95 or more, in a known direction.",
    "may drift": "It probably changes, or is one of a few that can stand in for each other.",
    "no evidence": "The data are explained without it. It may change all the same.",
    "determined": "The data narrow the level at the start to within a factor of 4.",
    "echoes the prior": "The data say little about the level, so its band repeats what was assumed.",
}
_GENE_TERMS = {
    "coupling": "How far a parameter follows its genes: 0 is not at all, and 1 is in proportion.",
    "log Bayes factor": (
        "How much likelier the data are with the genes: above 2.3 is tenfold, and 0 says nothing."
    ),
}
_PAPER_TERMS = {"follows the penalty": "The members agree on a change, but the measurements do not need it."}
_DETERMINACY = {
    "condition": "condition",
    "name": "quantity",
    "id": "id",
    "level": "level at the start",
    "direction": "direction",
    "fold_change": "times its baseline",
    "at_time": "at time",
    "agreement": "share of members that agree",
}


def adapt_report(summary: Mapping[str, Any], tables: Tables) -> Report:
    words = Wording(summary, tables)
    terms = (
        members.TERMS | _TERMS | (_PAPER_TERMS if words.paper else _GENE_TERMS if summary["genes"] else {})
    )
    return Report(
        f"ADAPT: how the parameters of {summary['problem']} change over time",
        list(words.conclusions()),
        [*_contrast_sections(words), *_main_sections(words), *_details(words), *_gene_sections(words)],
        warnings=list(words.warnings()),
        fit=list(words.fit()),
        advice=list(words.advice()),
        terms=terms,
        reading=summary["reading"],
    )


def bands_section(
    title: str,
    text: str,
    name: str,
    curves: pd.DataFrame,
    labels: Labels,
    time_unit: str,
    *,
    most: int = MOST_PANELS,
    detail: bool = False,
    **options: Any,
) -> Section:
    """`options` are those of `bands`."""
    drawn = dict(islice(labels.items(), most))
    text += f" The first {len(drawn)} of {len(labels)} are drawn." if len(drawn) < len(labels) else ""
    return Section(
        title, text, name=name, bands=partial(bands, curves, drawn, time_unit, **options), detail=detail
    )


def _labels(words: Wording, kind: str) -> Labels:
    judged = words.judged.fillna({"unit": ""})
    is_drawn_as_output = judged["name"].isin(judged["name"][judged["kind"] == "output"]) & (kind != "output")
    rows = judged[(judged["kind"] == kind) & ~is_drawn_as_output]
    return {row.id: (words.names[row.id], row.unit or "in the model's unit") for row in rows.itertuples()}


def _trajectories(
    words: Wording, title: str, kind: str, text: str = _BAND, **options: Any
) -> Iterator[Section]:
    """If not all can be drawn, those that tell most come first."""
    labels = _labels(words, kind)
    if len(labels) > MOST_PANELS:
        if kind == "output" and "fit" in words.tables:
            rows, text = words.tables["fit"], f"{text} Those that fit worst come first."
            interest = -rows["probability"]
        else:
            rows, text = words.judged, f"{text} Those that change most come first."
            interest = np.log(rows["fold_change"]).abs().fillna(0)
        largest = interest.groupby(rows["id"]).max()
        labels = dict(sorted(labels.items(), key=lambda item: -largest.get(item[0], -np.inf)))
    if labels:
        yield bands_section(
            title, text, KINDS[kind], words.tables["trajectories"], labels, words.unit, **options
        )


def _shown(words: Wording, table: pd.DataFrame) -> pd.DataFrame:
    table = table if words.several else table.drop(columns="condition", errors="ignore")
    return table.dropna(axis=1, how="all").rename(columns=lambda column: column.replace("_", " "))


def _contrast_sections(words: Wording) -> Iterator[Section]:
    if "contrasts" not in words.tables:
        return
    last, curves = words.last_contrasts, words.tables["contrasts"].dropna(subset="median")
    drawn = set(curves["id"])
    labels = {name: (words.names[name], "ratio") for name in last["id"] if name in drawn}
    if curves["b"].nunique() == 1 < curves["a"].nunique():  # so that each group keeps its colour
        reference = curves[curves["a"] == curves["a"].iloc[0]]
        curves = pd.concat([reference.assign(a=reference["b"], median=1.0, lower=1.0, upper=1.0), curves])
    text = "Ratios are within a member, so what the groups share cancels. The largest sure ones come first."
    curves = curves.assign(pair=curves["a"] + " / " + curves["b"])
    panels = partial(bands_section, by="pair", fold=True, most=_CONTRAST_PANELS)
    yield panels("How the groups differ", text, "contrasts", curves, labels, words.unit)
    table = last.assign(quantity=last["id"].map(words.names)).rename(columns={"median": "ratio a / b"})
    columns = ["quantity", "a", "b", "time", "ratio a / b", "lower", "upper", "probability"]
    text = "The probability is that a exceeds b. contrasts.tsv has every quantity and sampling time."
    yield Section("Contrasts at the end", text, table=table[columns], searchable=True, detail=True)


def _main_sections(words: Wording) -> Iterator[Section]:
    tables = words.tables
    text = f"Points are means with one {'SD' if words.paper else 'standard error'}. {_BAND}"
    points = tables["data"][tables["data"]["kind"] == "output"]
    yield from _trajectories(words, "The fit to the data", "output", text, points=points)
    yield from _drift_sections(words)
    yield from _trajectories(words, "Formulas", "formula")
    if "validation" in tables:
        errors = tables["validation"].set_index("id").filter(like="_error").pow(2).groupby("id").mean() ** 0.5
        errors = errors.set_axis(["with drift", "straight lines", "without drift"], axis=1)
        text = "Root mean square errors, in standard errors. Noise alone gives 1."
        table = errors.rename(index=words.names).reset_index(names="output")
        yield Section("Predicting left-out times", text, table=table)


def _drift_sections(words: Wording) -> Iterator[Section]:
    order = {"drifts": 0, "may drift": 1}
    drift = words.drift.assign(
        order=words.drift["verdict"].map(order), parameter=words.drift["id"].map(words.names)
    )
    drift = drift.sort_values(["order", "probability", "rank"], ascending=[True, False, True])
    if "changes" in words.tables:
        changes, changed = words.tables["changes"], set(words.tables["changes"]["id"])
        folds = {name: (words.names[name], "times its baseline") for name in drift["id"] if name in changed}
        panels = partial(bands_section, curves=changes, time_unit=words.unit, fold=True)
        text = f"Those most likely to drift come first. {_BAND}"
        yield panels("How the parameters change", text, "parameters", labels=folds, most=_LEADING_PANELS)
        if others := dict(islice(folds.items(), _LEADING_PANELS, None)):
            yield panels("The other parameters", _BAND, "other parameters", labels=others, detail=True)
    if len(drift) > _MOST_ROWS and words.several and len(found := drift.dropna(subset="order")):
        sure = found["median"].map("{:.2g}".format).where(found["median"] > 0, "drifts")
        cells = found.assign(cell=sure.where(found["verdict"] == "drifts", "may drift"))
        table = cells.pivot(index="parameter", columns="condition", values="cell")
        table = table.reindex(index=found["parameter"].unique(), columns=words.drift["condition"].unique())
        text = "A number is the fold change of a parameter that drifts. An empty cell means no evidence."
        table = table.reset_index(allow_duplicates=True)
        yield Section("Drift by group", text, table=table, searchable=len(table) > _MOST_ROWS)
    table = drift.assign(
        times_its_baseline=[
            None if np.isnan(row.median) else members.with_band(row, 2) for row in drift.itertuples()
        ]
    )[["condition", "parameter", "id", "verdict", "probability", "times_its_baseline", "at_time"]]
    text = "The fold change is the largest that the members agree on, or else the largest median."
    if fold := words.summary["least_change"]:
        text = f"The probability is that of more than a {fold:g}-fold change at some time. {text}"
    long = len(table) > _MOST_ROWS
    yield Section("Which parameters drift", text, table=_shown(words, table), searchable=long, detail=long)
    if len(sets := words.sets):
        table = sets.assign(parameters=sets["ids"].map(words.listed))[
            ["condition", "parameters", "probability"]
        ]
        text = (
            "The data cannot tell the parameters of a row apart. The probability is that at least one drifts."
        )
        long = len(table) > _MOST_ROWS
        yield Section(
            "Parameters that stand in for each other", text, table=_shown(words, table), detail=long
        )


def _details(words: Wording) -> Iterator[Section]:
    tables, summary = words.tables, words.summary
    yield from _trajectories(words, "States", "state", detail=True)
    yield from _trajectories(words, "Fluxes", "flux", detail=True)
    judged = words.judged[words.judged["kind"].isin(["parameter", "formula"])][list(_DETERMINACY)]
    yield Section(
        "What the data determine",
        table=_shown(words, judged.rename(columns=_DETERMINACY)),
        searchable=True,
        detail=True,
    )
    if "fit" in tables:
        text = "The probability is that of so large a chi-square by chance."
        if summary["shared_error"] is not None:
            text += (
                " The errors of outputs from one sample are found to correlate by "
                f"{summary['shared_error']:.2g}."
            )
        table = tables["fit"].assign(id=tables["fit"]["id"].map(words.names))
        table = table.rename(columns={"id": "output", "chi2": "chi-square"})
        yield Section("The fit of each output", text, table=_shown(words, table), detail=True)
    if "noise" in tables:
        yield Section(
            "The estimated noise", "Medians, with 95% of the members.", table=tables["noise"], detail=True
        )
    lost = _shown(words, tables["rejections"].head(_MOST_ROWS)) if len(tables["rejections"]) else None
    text = "No member was left out." if lost is None else "The point that a member missed, or why it failed."
    if summary["replay_difference"] is not None:
        text += (
            f" RoadRunner ran {summary['replayed']} members again; the largest relative difference is "
            f"{summary['replay_difference']:.1g}."
        )
    yield Section("Checks of the members", text, table=lost, detail=True)


def _gene_sections(words: Wording) -> Iterator[Section]:
    tables, panels = words.tables, partial(bands_section, time_unit=words.unit, detail=True)
    if "gene_curves" not in tables:
        return
    genes = {name: (name, "expression") for name in tables["gene_curves"]["id"].unique()}
    text = "Means with one SD, and 95% of the curves that they allow."
    points = tables["data"][tables["data"]["kind"] == "gene"]
    yield panels("Gene expression", text, "genes", tables["gene_curves"], genes, points=points)
    for name, column, title in (
        ("couplings", "id", "Couplings"),
        ("correlations", "parameter", "Correlations"),
    ):
        if name in tables:
            table = (
                tables[name]
                .assign(**{column: tables[name][column].map(words.names)})
                .rename(columns={"id": "parameter"})
            )
            yield Section(f"{title} of parameters with their genes", table=_shown(words, table), detail=True)
    first = tables["groups"]["condition"].iloc[0]
    if words.paper:
        labels = dict(islice((_labels(words, "formula") or _labels(words, "state")).items(), 4))
        groups = pd.concat([tables["trajectories"].assign(group=1.0), tables["groups"]])
        groups = groups[(groups["condition"] == first) & groups["id"].isin(labels)]
        groups["group"] = [f"best {100 * share:g}%" if share < 1 else "all" for share in groups["group"]]
        text = (
            f"The members of {first} whose parameters follow their genes best. Small groups have narrow "
            "bands by chance too."
        )
        yield panels("Members that follow the genes best", text, "groups", groups, labels, by="group")
    if "variance_reduction" in tables:
        reduction = tables["variance_reduction"].query("condition == @first")
        coupled = list(tables["correlations"]["parameter"])
        kinds = {
            KINDS[kind]: names
            for kind in ("state", "parameter", "flux")
            if (names := list(_labels(words, kind)))
        }
        text = (
            f"{'The best 5%' if words.paper else 'The members'} of {first}, against members fitted "
            "without genes. "
            "Darker is narrower; * marks a parameter that has genes."
        )
        yield Section(
            "How far the genes narrow the bands",
            text,
            lambda: _figures().variance_map(reduction, kinds, coupled, words.unit),
            name="variance",
            detail=True,
        )
    if "weight_scan" in tables:
        text = (
            "Medians over members. Good weights lower the disagreement with the genes and leave the "
            "misfit alone."
        )
        yield Section(
            "The scan of the gene weights",
            text,
            lambda: _figures().weight_scan(tables["weight_scan"]),
            name="scan",
        )


def _figures() -> ModuleType:
    """Matplotlib is imported only when something is drawn."""
    from sbmlkit.analyses.adapt import figures

    return figures
