"""ADAPT's report: what drifts and how sure that is, then the paper's kinds of figure."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from types import ModuleType
from typing import Any

import pandas as pd

from sbmlkit.analyses.adapt.method.quantities import KINDS
from sbmlkit.analyses.adapt.method.series import LIMIT
from sbmlkit.analyses.adapt.method.verdicts import LEAST_MEMBERS
from sbmlkit.reporting.bands import Labels, bands
from sbmlkit.reporting.report import Report, Section

Tables = Mapping[str, pd.DataFrame]

MOST_PANELS = 36
_BAND = "Lines are medians and bands hold 95% of the accepted members."
_DRIFT = (
    "Parameters are added one at a time until their drift explains the measured means; the gain is the fall "
    "in chi-square. 'drifts': the explanation needs it, and no replacement was found (where it has three or "
    "more parameters, not even all the others together). 'may drift': it is in one explanation, but others "
    "do as well. 'no evidence' does not mean constant. Genes play no part here."
)
_DETERMINACY = (
    "A level is 'determined' if the data narrow its baseline to within a factor of 4, and 'echoes the prior' "
    "if it mostly follows the members' random starts. A direction is 'rises' or 'falls' if 95% of the "
    "members agree and the smallest explanation of the data moves the same way; if only the members agree, "
    "it 'follows the penalty'."
)
_DETERMINACY_COLUMNS = [
    *("condition", "id", "name", "level", "direction", "fold_change", "at_time", "agreement"),
    *("peak_time", "peak_time_mad"),
]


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
    judged, curves, data = tables["determinacy"], tables["trajectories"], tables["data"]
    panels = partial(bands_section, time_unit=summary["time_unit"])
    shown = partial(_shown, with_condition=len(summary["conditions"]) > 1)
    if "changes" in tables:
        labels, changed = _labels(judged, "parameter"), set(tables["changes"]["id"])
        folds = {
            name: (labels[name][0], "value / baseline") for name in tables["drift"]["id"] if name in changed
        }
        text = f"Strongest evidence first. {_BAND}"
        yield panels("How the parameters change", text, "parameters", tables["changes"], folds, fold=True)
    drift = tables["drift"].merge(judged[["condition", "id", "name"]])
    yield Section("Evidence for drift", _DRIFT, table=shown(drift))
    determined = judged[judged["kind"].isin(["parameter", "formula"])][_DETERMINACY_COLUMNS]
    yield Section("What the data determine", _DETERMINACY, table=shown(determined))
    outputs = {row.id: (row.name, row.unit or "value") for row in judged.itertuples() if row.kind == "output"}
    text, points = f"Points are means with one SD. {_BAND}", data[data["kind"] == "output"]
    yield panels("The fit to the data", text, "outputs", curves, outputs, points=points)
    if formulas := _labels(judged, "formula"):
        yield panels("Formulas", _BAND, "formulas", curves, formulas)
    if states := _labels(judged, "state"):
        yield panels("States", f"{_BAND} Fluxes are in trajectories.tsv.", "states", curves, states)
    if "gene_curves" in tables:
        genes = {name: (name, "expression") for name in tables["gene_curves"]["id"].unique()}
        text = "Means with one SD, and 95% of the curves drawn through them."
        points = data[data["kind"] == "gene"]
        yield panels("Gene expression", text, "genes", tables["gene_curves"], genes, points=points)
        yield Section("Correlation of parameters with their genes", table=shown(tables["correlations"]))
        yield _groups_section(tables, dict(islice((formulas or states).items(), 4)), summary["time_unit"])
    if "variance_reduction" in tables:
        yield _variance_section(tables, summary["time_unit"])
    if "weight_scan" in tables:
        text = "Medians over members. Good weights lower Eq. 8 and leave the data error alone."
        yield Section(
            "The scan of the gene weights",
            text,
            lambda: _figures().weight_scan(tables["weight_scan"]),
            name="scan",
        )
    if len(tables["rejections"]):
        text = "The first measurement that a member missed, or why it could not go on."
        yield Section("Why members were rejected or failed", text, table=shown(tables["rejections"].head(30)))


def _figures() -> ModuleType:
    """Matplotlib is imported only when something is drawn."""
    from sbmlkit.analyses.adapt import figures as adapt_figures

    return adapt_figures


def _shown(table: pd.DataFrame, with_condition: bool) -> pd.DataFrame:
    table = table if with_condition else table.drop(columns="condition")
    return table.rename(columns=lambda column: column.replace("_", " "))


def _labels(judged: pd.DataFrame, kind: str) -> Labels:
    return {
        row.id: (row.id if row.name == row.id else f"{row.id}\n{row.name}", row.unit or "value")
        for row in judged.itertuples()
        if row.kind == kind
    }


def bands_section(
    title: str, text: str, name: str, curves: pd.DataFrame, labels: Labels, time_unit: str, **options: Any
) -> Section:
    drawn = dict(islice(labels.items(), MOST_PANELS))
    text += f" The first {MOST_PANELS} of {len(labels)} are drawn." if len(drawn) < len(labels) else ""
    content = partial(bands, curves, drawn, time_unit, **options)
    return Section(title, text, lambda: _figures().band_figure(content()), name=name, bands=content)


def _groups_section(tables: Tables, labels: Labels, time_unit: str) -> Section:
    first = tables["groups"]["condition"].iloc[0]
    groups = pd.concat([tables["trajectories"].assign(group=1.0), tables["groups"]])
    groups = groups[(groups["condition"] == first) & groups["id"].isin(labels)]
    groups["group"] = [f"best {100 * share:g}%" if share < 1 else "all" for share in groups["group"]]
    text = (
        f"The members of {first} whose parameters follow their genes best (the groups G_f). "
        "Small groups have narrow bands by chance too."
    )
    title = "Members that follow the genes best"
    return bands_section(title, text, "groups", groups, labels, time_unit, by="group")


def _variance_section(tables: Tables, time_unit: str) -> Section:
    reduction, coupled = tables["variance_reduction"], list(tables["correlations"]["parameter"])
    first = reduction["condition"].iloc[0]
    kinds = {
        KINDS[kind]: names
        for kind in ("state", "parameter", "flux")
        if (names := list(_labels(tables["determinacy"], kind)))
    }
    return Section(
        "Variance reduction by the genes",
        f"The best 5% of {first}, against members fitted without genes. "
        "Darker is narrower; * marks a coupled parameter.",
        lambda: _figures().variance_map(
            reduction[reduction["condition"] == first], kinds, coupled, time_unit
        ),
        name="variance",
    )
