"""The core of an expansion, whether a model or plain curves, and the plain kind."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from sbmlkit.analyses.expansion.readers.core_inputs import CONTROL
from sbmlkit.errors import did_you_mean, require
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.expression import Expr, apply, symbol
from sbmlkit.problem.splines import cubic_pieces


@dataclass(frozen=True, eq=False)
class Core:
    """Inputs that sites can take as parents. Time counts from the stimulus.

    Attributes
    ----------
    inputs
        `site, gene`, and the `sbml_id` of each input in `sbml`.
    conditions
        The condition of the time courses, then those to predict.
    curves
        Gives the inputs (rows) in a condition at some times (columns).
    sbml
        A model that runs the first condition.
    starts
        A PEtab condition table for `sbml`, with each condition that initial values can express.
    start_ids
        The id in `starts` of each of those conditions.
    """

    inputs: pd.DataFrame
    conditions: tuple[str, ...]
    curves: Callable[[str, np.ndarray], np.ndarray]
    sbml: str
    starts: pd.DataFrame
    start_ids: dict[str, str]


def with_bypasses(curves: np.ndarray) -> np.ndarray:
    """Add to the inputs' `curves` (condition, input, time) their bypasses, which stay as in the control."""
    return np.concatenate([curves, np.broadcast_to(curves[0], curves.shape)], axis=1)


def core_of_curves(
    points: pd.DataFrame, control: str | None, time_unit: str, fitted: Collection[str] = ()
) -> Core:
    """Join what `read_inputs` gave by shape-preserving cubics. The SBML also runs the `fitted` conditions."""
    conditions = list(points["condition"].unique())
    control = control or (conditions[0] if len(conditions) == 1 else CONTROL)
    require(
        control in conditions,
        f"The inputs have no condition {control!r}, only {', '.join(conditions)}. "
        f"Name that of the time courses with --condition.{did_you_mean(control, conditions)}",
    )
    cubics = {
        key: PchipInterpolator(curve["time"], curve["value"])
        for key, curve in points.groupby(["condition", "site"])
    }
    inputs = points.drop_duplicates("site")[["site", "gene"]].reset_index(drop=True)

    def curves(condition: str, times: np.ndarray) -> np.ndarray:
        return np.maximum([cubics[condition, site](times) for site in inputs["site"]], 0.0)

    builder = SbmlBuilder(name="expansion", time_unit=time_unit)
    others = [condition for condition in conditions if condition != control]
    start_ids = {control: CONTROL} | {name: builder.new_id(f"in_{name}") for name in others if name in fitted}
    starts = pd.DataFrame({"conditionId": list(start_ids.values())})
    if len(start_ids) > 1:
        switch = builder.add_parameter("condition_number", name="which condition's inputs are used")
        starts[switch] = np.arange(len(starts), dtype=float)
    ids: list[str] = []
    written: dict[Expr, Expr] = {}
    for site in inputs["site"]:
        rule, *rules = (cubic_pieces(cubics[name, site].x, cubics[name, site].c) for name in start_ids)
        for number, later in enumerate(rules):
            rule = apply("select", apply("lt", symbol(switch), number + 0.5), rule, later)
        ids.append(builder.add_parameter(site, name=site, rule=written.get(rule, rule)))
        written.setdefault(rule, symbol(ids[-1]))
    return Core(inputs.assign(sbml_id=ids), (control, *others), curves, builder.to_sbml(), starts, start_ids)
