"""`timecourse`: a bare model, simulated."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.engines.choice import stepper_for
from sbmlkit.engines.program import Program
from sbmlkit.engines.protocol import Accuracy, Probes
from sbmlkit.errors import InputError, RunError, did_you_mean, require
from sbmlkit.problem.expression import TIME, ZERO, number, resolve, symbols
from sbmlkit.problem.loading import load_model


def timecourse(
    model: Any,
    times: Sequence[float] | np.ndarray,
    engine: str = "auto",
    *,
    values: Mapping[str, float] | None = None,
    tolerance: float = 1e-10,
) -> pd.DataFrame:
    """Simulate a model from time 0.

    Parameters
    ----------
    model
        An SBML or Antimony file or text, a RoadRunner or tellurium model, a problem, or a bundled name.
    times
        When to read it, in any order.
    engine
        "auto", "compiled" or "roadrunner".
    values
        Initial values and parameters that replace the model's own.
    tolerance
        The relative error allowed in one integration step.

    Returns
    -------
    A row for each time, which is the index, and a column for each species, parameter, compartment and named
    stoichiometry. A species is a concentration unless it has only substance units, as in SBML's
    mathematics. `attrs["engine"]` names the engine that ran.

    Raises
    ------
    RunError
        If the integration fails, with the time and the reason.
    """
    parsed = load_model(model)
    at = np.atleast_1d(np.asarray(times, dtype=float))
    require(
        len(at) > 0 and bool(np.all((at >= 0) & (at < math.inf))),
        "Give one or more finite times, none below 0.",
    )
    if unknown := [name for name in values or {} if name not in parsed.index]:
        raise InputError(
            *(f"The model has no value {n!r} to set.{did_you_mean(n, parsed.index)}" for n in unknown)
        )
    resolved = resolve(
        {**parsed.initial, **{n: number(v) for n, v in (values or {}).items()}, TIME.name: ZERO}
    )
    if unset := [n for n in symbols(parsed.rates) if n != TIME.name and math.isnan(resolved[n].value)]:
        raise InputError(*(f"The model's {name!r} has no value. Give it one." for name in unset))
    stepper = stepper_for(parsed, engine)
    batch = stepper.start(np.array([[resolved[name].value for name in parsed.variables]]))
    distinct, row = np.unique(at, return_inverse=True)
    probes = Probes(np.zeros(len(distinct), dtype=int), distinct)
    readings = stepper.advance(batch, 0.0, distinct[-1], Accuracy(tolerance, max_steps=2_000_000), probes)
    if not batch.alive[0]:
        raise RunError(f"The simulation failed: {batch.failures[0]}.")
    ids = parsed.ids("species", "parameter", "compartment", "stoichiometry")
    columns = Program([parsed.value_of(name) for name in ids], parsed.variables)(readings.values, distinct)
    frame = pd.DataFrame(columns[row], index=pd.Index(at, name="time"), columns=ids)
    frame.attrs["engine"] = stepper.name
    return frame
