"""The report's network browser: search a gene, and see its sites with their ancestors and children."""

from collections.abc import Mapping
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from sbmlkit.reporting.style import distinct_colours

MOST_SITES, MOST_PARENTS = 20_000, 6
_DECIMALS = 2


def explorer_html(tables: Mapping[str, pd.DataFrame], time_unit: str) -> Markup:
    from sbmlkit.reporting.figures import with_unit

    templates = jinja2.Environment(loader=jinja2.PackageLoader("sbmlkit.analyses.expansion"), autoescape=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    network = _network(tables)
    network |= {
        "timeLabel": with_unit("Time", time_unit),
        "colours": distinct_colours(len(network["conditions"])),
    }
    return Markup(templates.get_template("explorer.html").render(network=network))


def _network(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """Nodes, points and edges as rows of plain values. Nodes, conditions and times are named by position."""
    sites = tables["sites"]
    listed = pd.concat(
        [
            tables["core_inputs"][["site", "gene"]].assign(status="input of the core"),
            sites[["site", "gene"]].assign(
                status="layer " + sites["layer"].astype(str) + ", " + sites["motif"]
            ),
            tables["unexplained_sites"][["site", "gene"]].assign(status="unexplained"),
            tables["flat_sites"][["site", "gene"]].assign(status="no response"),
        ]
    ).drop_duplicates("site")[:MOST_SITES]
    edges = tables["edges"].reindex(
        columns=["site", "parent", "sign", "weight", "stability", "in_model", "relation"]
    )
    edges = edges[(edges.groupby("site").cumcount() < MOST_PARENTS) | edges["in_model"]]
    edges = edges[edges["site"].isin(listed["site"])]
    unlisted = edges["parent"][~edges["parent"].isin(listed["site"])].drop_duplicates()
    listed = pd.concat([listed, pd.DataFrame({"site": unlisted, "gene": "", "status": ""})])
    names = pd.Index(listed["site"])

    points = _points(tables)
    points = points[points["site"].isin(names)]
    condition, conditions = pd.factorize(points["condition"])
    times = np.unique(points["time"])
    columns = {
        "site": names.get_indexer(points["site"]),
        "condition": condition,
        "time": np.searchsorted(times, points["time"]),
        "mean": np.log2(points["mean"]),
        "error": points["error"] / points["mean"] / np.log(2),
        "fit": np.log2(points["fit"]),
    }
    edges = edges.assign(site=names.get_indexer(edges["site"]), parent=names.get_indexer(edges["parent"]))
    return {
        "nodes": listed.to_numpy().tolist(),
        "conditions": list(conditions),
        "times": times.tolist(),
        "points": _rows(pd.DataFrame(columns)),
        "edges": _rows(edges),
    }


def _points(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The sites' points from time 0, and the inputs as fold changes over their first value above 0."""
    courses, core = tables["time_courses"], tables["core_curves"]
    control = core["condition"].iloc[0]
    if "condition" not in courses:
        starts = courses.groupby("site", as_index=False)["fit"].first().assign(time=0.0, mean=1.0, error=0.0)
        starts["fit"] = starts["fit"].where(starts["fit"].isna(), 1.0)
        courses = pd.concat([starts, courses]).assign(condition=control)
    core = core[core["condition"].isin(courses["condition"]) & (core["value"] > 0)]
    basal = core["site"].map(core[core["condition"] == control].groupby("site")["value"].first())
    return pd.concat([courses, core.assign(fit=core["value"] / basal)], ignore_index=True)


def _rows(table: pd.DataFrame) -> list[list[Any]]:
    table = table.round(_DECIMALS).astype(object)
    return list(table.where(table.notna(), None).to_numpy().tolist())
