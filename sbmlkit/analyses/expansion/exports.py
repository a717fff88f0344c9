"""An expanded model as SBML with PEtab tables, and as GraphML."""

import io
from collections.abc import Iterable, Mapping

import networkx as nx
import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from sbmlkit.analyses.expansion.method.kinetics.motifs import FIRST, MOTIFS, NAMES, SECOND
from sbmlkit.analyses.expansion.method.sbml import add_site
from sbmlkit.analyses.expansion.method.setup import BYPASS
from sbmlkit.analyses.expansion.method.tables import CONSTANTS
from sbmlkit.analyses.expansion.summary import ExpansionSummary
from sbmlkit.errors import Faults, did_you_mean
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.expression import symbol
from sbmlkit.problem.splines import cubic_pieces
from sbmlkit.runs.storage import Content

CORE_FILE = "core.xml"
# The exported bounds of a constant lie this factor either side of its fitted value.
_BOUND_FACTOR = 1e3


def with_ancestors(sites: pd.DataFrame, chosen: Iterable[str]) -> pd.DataFrame:
    """Return the rows of the `chosen` sites or genes, and of every site upstream of them."""
    needed: set[str] = set()
    faults, names, genes = Faults(), sites["site"].str.casefold(), sites["gene"].str.casefold()
    for name in chosen:
        found = sites["site"][(names == name.casefold()) | (genes == name.casefold())]
        if found.empty:
            hint = did_you_mean(name, [*sites["site"], *sites["gene"]])
            faults.append(f"The model has no site or gene {name!r}; it may be flat or unexplained.{hint}")
        needed.update(found)
    faults.raise_any()
    for site, first, second in sites[["site", "input1", "input2"]].to_numpy()[::-1]:
        if site in needed:
            needed |= {first, second}
    return sites[sites["site"].isin(needed)]


def expanded_model(result: Content, sites: pd.DataFrame) -> tuple[str, pd.Series, dict[str, pd.DataFrame]]:
    """Add `sites` to the SBML of the core. Return it, each site's id in it, and PEtab tables by kind."""
    builder, tables = SbmlBuilder(result.files[CORE_FILE]), result.tables
    builder.add_note(
        "Phosphosites added by layered expansion (Lövfors et al. 2023, npj Syst Biol Appl 9:24). Time "
        "counts from the stimulus. Each species is the phosphorylated percentage of a site, and starts in "
        "steady state."
    )
    compartment = builder.add_compartment("phosphoproteome")
    ids = dict(zip(tables["core_inputs"]["site"], tables["core_inputs"]["sbml_id"], strict=True))
    for name in sites["input2"][sites["input2"].str.endswith(BYPASS)].unique():
        ids[name] = _add_bypass(builder, name, tables["core_nodes"])
    observables = []
    parameters: list[tuple[str, str, float, float, float, int]] = []
    for row, k in zip(sites.itertuples(), sites[CONSTANTS].to_numpy(), strict=True):
        inputs = [symbol(ids[parent]) for parent in (row.input1, row.input2) if parent]
        wish, motif = getattr(row, "sbml_id", row.site), MOTIFS[NAMES.index(row.motif)]
        ids[row.site], basal, constants = add_site(builder, compartment, wish, row.site, motif, k, inputs)
        observable = builder.new_id(f"fold_{ids[row.site]}")
        observables.append(
            (observable, row.site, f"{ids[row.site]} / {basal}", f"noiseParameter1_{observable}")
        )
        parameters += map(_estimated, constants, k)
    observed = pd.DataFrame(
        observables, columns=["observableId", "observableName", "observableFormula", "noiseFormula"]
    )
    points = tables["time_courses"].merge(observed, left_on="site", right_on="observableName")
    points = points.assign(simulationConditionId=tables["core_conditions"]["conditionId"].iloc[0])
    points = points.rename(columns={"mean": "measurement", "error": "noiseParameters"})
    measured = ["observableId", "simulationConditionId", "time", "measurement", "noiseParameters"]
    if "scale" in points:
        points = _on_log_scale(points, ExpansionSummary(**result.summary).condition_ids or {}, builder)
        observed = observed.assign(
            observableFormula="observableParameter1_"
            + observed["observableId"]
            + " * "
            + observed["observableName"].map(ids),
            observableTransformation="log",
        )
        scales = points.drop_duplicates("observableParameters")
        parameters += [
            _estimated(name, value)
            for name, value in zip(scales["observableParameters"], scales["fit"] / scales["p"], strict=True)
        ]
        measured.append("observableParameters")
    petab = {
        "parameters": pd.DataFrame(
            parameters,
            columns=["parameterId", "parameterScale", "lowerBound", "upperBound", "nominalValue", "estimate"],
        ),
        "observables": observed,
        "conditions": tables["core_conditions"],
        "measurements": points[measured],
    }
    return builder.to_sbml(), sites["site"].map(ids), petab


def _estimated(name: str, value: float) -> tuple[str, str, float, float, float, int]:
    return name, "log10", value / _BOUND_FACTOR, value * _BOUND_FACTOR, value, 1


def _add_bypass(builder: SbmlBuilder, name: str, nodes: pd.DataFrame) -> str:
    """An input's curve in the control, which no condition changes."""
    curve = nodes[(nodes["condition"] == nodes["condition"].iloc[0]) & (nodes["site"] + BYPASS == name)]
    cubic = PchipInterpolator(curve["time"], curve["value"])
    return builder.add_parameter(name, name=name, rule=cubic_pieces(cubic.x, cubic.c))


def _on_log_scale(
    points: pd.DataFrame, condition_ids: Mapping[str, str], builder: SbmlBuilder
) -> pd.DataFrame:
    """Give each point its condition, its site's scale, and the SD of its logarithm.

    PEtab has no Student's t, so an outlier gets a wider error that gives the same optimum.
    """
    points = points[points["condition"].isin(condition_ids)]
    wishes = "scale_" + points["observableId"] + "_" + points["scale"]
    return points.assign(
        simulationConditionId=points["condition"].map(condition_ids),
        observableParameters=wishes.map({wish: builder.new_id(wish) for wish in wishes.unique()}),
        noiseParameters=points["noiseParameters"] / points["measurement"] / np.sqrt(points["weight"]),
    )


def graphml(tables: Mapping[str, pd.DataFrame]) -> str:
    """Return the network for Cytoscape, with each condition's effect at the last time on the nodes."""
    graph, sites = nx.DiGraph(), tables["sites"]
    for site, gene in tables["core_inputs"][["site", "gene"]].to_numpy():
        graph.add_node(site, name=site, gene=gene, layer=0, phase="core")
    weights = tables["parents"].set_index(["site", "input1", "input2"])["weight"].to_dict()
    for row in sites.itertuples():
        described = {
            key: getattr(row, key) for key in ("gene", "layer", "phase", "motif", "cost", "likely_parents")
        }
        graph.add_node(row.site, name=row.site, **described)
        weight = weights.get((row.site, row.input1, row.input2)) or weights[row.site, row.input2, row.input1]
        for which, parent in ((FIRST, row.input1), (SECOND, row.input2)):
            if parent:
                raises = MOTIFS[NAMES.index(row.motif)].sign(which) > 0
                graph.add_edge(parent, row.site, interaction="raises" if raises else "lowers", weight=weight)
        if not np.isnan(row.confidence):
            graph.edges[row.input1, row.site]["confidence"] = row.confidence
    if "edges" in tables:
        edges = tables["edges"].query("in_model").set_index(["parent", "site"])
        nx.set_edge_attributes(graph, edges[["relation", "weight", "stability"]].to_dict("index"))
    if "predictions" in tables:
        last = tables["predictions"][lambda table: table["time"] == table["time"].max()]
        for condition, effects in last.groupby("condition"):
            nx.set_node_attributes(
                graph, effects.set_index("site")["log2_ratio"].to_dict(), f"log2_ratio_{condition}"
            )
    buffer = io.BytesIO()
    nx.write_graphml(graph, buffer, named_key_ids=False)
    return buffer.getvalue().decode()
