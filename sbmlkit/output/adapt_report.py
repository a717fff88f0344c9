"""ADAPT's report: what drifts and how sure that is, then the paper's kinds of figure."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from sbmlkit.methods.adapt.quantities import KINDS
from sbmlkit.methods.adapt.series import LIMIT
from sbmlkit.methods.adapt.verdicts import LEAST_MEMBERS
from sbmlkit.output.report import Report, Section

Tables = Mapping[str, pd.DataFrame]

MOST_PANELS = 36
_BAND = "Lines are medians and bands hold 95% of the accepted members."


def adapt_report(summary: Mapping[str, Any], tables: Tables) -> Report:
    title = f"ADAPT: how the parameters of {summary['problem']} change over time"
    return Report(
        title,
        list(_conclusions(summary, tables)),
        list(_sections(summary, tables)),
        list(_warnings(summary, tables)),
    )


def _change(row: Any, unit: str) -> str:
    name = row.id if row.name == row.id else f"{row.id} ({row.name})"
    if row.direction not in ("rises", "falls") or not row.fold_change > 0:
        return name
    return (
        f"{name}, which {row.direction} to {row.fold_change:.2g} times its baseline at {row.at_time:g}{unit}"
    )


def _conclusions(summary: Mapping[str, Any], tables: Tables) -> Iterator[str]:
    unit = f" {summary['time_unit']}".rstrip()
    interval = "the 95% interval of every measurement"
    if summary["acceptance_sd"] > LIMIT:
        interval = f"the joint 95% interval of the measurements (up to {summary['acceptance_sd']:.2g} SD)"
    yield (
        f"{summary['accepted']} of {summary['samples']} members stay within {interval}; "
        f"{summary['rejected']} do not, and {summary['failed']} failed."
    )
    for condition, judged in tables["determinacy"].groupby("condition", sort=False):
        where = f"In {condition}, the" if len(summary["conditions"]) > 1 else "The"
        drift = tables["drift"][tables["drift"]["condition"] == condition].merge(judged, on="id")
        sure, unsure = (drift[drift["verdict"] == verdict] for verdict in ("drifts", "may drift"))
        changes = [_change(row, unit) for row in sure.itertuples()]
        if changes:
            yield f"{where} data point to drift in: {'; '.join(changes)}."
        if len(unsure):
            yield (
                f"{where} data need {'further ' * bool(changes)}drift, but cannot tell where among: "
                f"{', '.join(unsure['id'])}."
            )
        if not changes and not len(unsure):
            yield (
                f"{where} data give no evidence that any parameter drifts: constant parameters "
                "explain them as well."
            )
        echoes = judged[
            (judged["level"] == "echoes the prior") & judged["kind"].isin(["parameter", "formula"])
        ]
        if len(echoes):
            yield (
                f"{where} levels of these only echo the prior, so do not quote them: "
                f"{', '.join(echoes['id'])}."
            )
    if summary.get("correlation") is not None:
        without = summary["correlation_without_genes"]
        yield (
            f"Parameters and their genes have a median correlation of {summary['correlation']:.2f}"
            + (f", against {without:.2f} without the gene terms" if without is not None else "")
            + ". The fit asks for this correlation, so it is no evidence of regulation."
        )
    if summary["replay_difference"] is not None:
        yield (
            f"RoadRunner replayed {summary['replayed']} members; the largest relative difference is "
            f"{summary['replay_difference']:.1g}."
        )


def _warnings(summary: Mapping[str, Any], tables: Tables) -> Iterator[str]:
    for condition, accepted in summary["conditions"].items():
        if accepted < LEAST_MEMBERS:
            left_out = "it has no trajectories" if not accepted else "its bands are rough. Use more samples"
            yield f"Only {accepted} members of {condition} were accepted, so {left_out}."
    if len(undefined := tables["determinacy"].query("undefined_members > 0")["id"].unique()):
        yield f"Some members have no finite value of {', '.join(undefined)}. Those bands use the others."
    yield from summary["notes"]


def _sections(summary: Mapping[str, Any], tables: Tables) -> Iterator[Section]:
    def draw(figure: str, *arguments: Any, **options: Any) -> Any:
        from sbmlkit.output import adapt_figures

        return getattr(adapt_figures, figure)(*arguments, **options)

    def shown(table: pd.DataFrame) -> pd.DataFrame:
        table = table if len(summary["conditions"]) > 1 else table.drop(columns="condition")
        return table.rename(columns=lambda column: column.replace("_", " "))

    judged, curves, data, unit = (
        tables["determinacy"],
        tables["trajectories"],
        tables["data"],
        summary["time_unit"],
    )
    described = {row.id: row for row in judged.itertuples()}

    def labels(kind: str) -> dict[str, tuple[str, str]]:
        return {
            name: (name if row.name == name else f"{name}\n{row.name}", row.unit or "value")
            for name, row in described.items()
            if row.kind == kind
        }

    def panels(
        title: str,
        text: str,
        name: str,
        table: pd.DataFrame,
        chosen: Mapping[str, tuple[str, str]],
        **options: Any,
    ) -> Section:
        more = f" The first {MOST_PANELS} of {len(chosen)} are drawn." if len(chosen) > MOST_PANELS else ""
        return Section(
            title,
            text + more,
            partial(draw, "bands", table, dict(list(chosen.items())[:MOST_PANELS]), unit, **options),
            name=name,
        )

    if "changes" in tables:
        ranked = [name for name in tables["drift"]["id"].unique() if name in set(tables["changes"]["id"])]
        folds = {name: (labels("parameter")[name][0], "value / baseline") for name in ranked}
        yield panels(
            "How the parameters change",
            f"Strongest evidence first. {_BAND}",
            "parameters",
            tables["changes"],
            folds,
            fold=True,
        )
    yield Section(
        "Evidence for drift",
        "Parameters are added one at a time until their drift explains the measured means; the gain "
        "is the fall in "
        "chi-square. 'drifts': the explanation needs it, and no replacement was found (where it has "
        "three or more "
        "parameters, not even all the others together). 'may drift': it is in one explanation, but "
        "others do as well. "
        "'no evidence' does not mean constant. Genes play no part here.",
        table=shown(tables["drift"].merge(judged[["condition", "id", "name"]])),
    )
    columns = [
        "condition",
        "id",
        "name",
        "level",
        "direction",
        "fold_change",
        "at_time",
        "agreement",
        "peak_time",
        "peak_time_mad",
    ]
    yield Section(
        "What the data determine",
        "A level is 'determined' if the data narrow its baseline to within a factor of 4, and "
        "'echoes the prior' if it mostly "
        "follows the members' random starts. A direction is 'rises' or 'falls' if 95% of the members "
        "agree and the smallest "
        "explanation of the data moves the same way; if only the members agree, it 'follows the penalty'.",
        table=shown(judged[judged["kind"].isin(["parameter", "formula"])][columns]),
    )
    outputs = {name: (described[name].name, label[1]) for name, label in labels("output").items()}
    yield panels(
        "The fit to the data",
        f"Points are means with one SD. {_BAND}",
        "outputs",
        curves,
        outputs,
        points=data[data["kind"] == "output"],
    )
    if labels("formula"):
        yield panels("Formulas", _BAND, "formulas", curves, labels("formula"))
    if labels("state"):
        yield panels("States", f"{_BAND} Fluxes are in trajectories.tsv.", "states", curves, labels("state"))
    if "gene_curves" in tables:
        genes = {name: (name, "expression") for name in tables["gene_curves"]["id"].unique()}
        yield panels(
            "Gene expression",
            "Means with one SD, and 95% of the curves drawn through them.",
            "genes",
            tables["gene_curves"],
            genes,
            points=data[data["kind"] == "gene"],
        )
        yield Section("Correlation of parameters with their genes", table=shown(tables["correlations"]))
        first = tables["groups"]["condition"].iloc[0]
        groups = pd.concat([curves.assign(group=1.0), tables["groups"]]).query("condition == @first")
        groups["group"] = [
            f"best {100 * fraction:g}%" if fraction < 1 else "all" for fraction in groups["group"]
        ]
        chosen = dict(list((labels("formula") or labels("state")).items())[:4])
        text = (
            f"The members of {first} whose parameters follow their genes best (the groups G_f). Small "
            "groups have narrow bands by chance too."
        )
        yield panels("Members that follow the genes best", text, "groups", groups, chosen, by="group")
    if "variance_reduction" in tables:
        first = tables["variance_reduction"]["condition"].iloc[0]
        kinds = {KINDS[kind]: list(labels(kind)) for kind in ("state", "parameter", "flux") if labels(kind)}
        reduction = tables["variance_reduction"].query("condition == @first")
        yield Section(
            "Variance reduction by the genes",
            f"The best 5% of {first}, against members fitted without genes. Darker is narrower; * "
            "marks a coupled parameter.",
            partial(draw, "variance_map", reduction, kinds, list(tables["correlations"]["parameter"]), unit),
            name="variance",
        )
    if "weight_scan" in tables:
        yield Section(
            "The scan of the gene weights",
            "Medians over members. Good weights lower Eq. 8 and leave the data error alone.",
            partial(draw, "weight_scan", tables["weight_scan"]),
            name="scan",
        )
    if len(tables["rejections"]):
        yield Section(
            "Why members were rejected or failed",
            "The first measurement that a member missed, or why it could not go on.",
            table=shown(tables["rejections"].head(30)),
        )
