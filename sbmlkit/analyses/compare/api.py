"""`compare`: fits of the same data, ranked by information criteria."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from sbmlkit.analyses.compare.result import Comparison
from sbmlkit.errors import Faults, InputError, require
from sbmlkit.estimation.estimates import LIMITS
from sbmlkit.estimation.fitting.goodness import LEVEL
from sbmlkit.runs.result import Result
from sbmlkit.runs.result import open as open_result
from sbmlkit.runs.run import Run, analysis
from sbmlkit.tables.files import FilePath

FitSource: TypeAlias = Result | FilePath

_CRITERIA = {"aic": "weight", "aicc": "weight_aicc", "bic": "weight_bic"}
_DIGITS = 12  # to which two tables must agree, as a spreadsheet may have saved one of them


@analysis
def compare(
    results: FitSource | Sequence[FitSource] | Mapping[str, FitSource],
    *more: FitSource,
    seed: int | None = None,
    workers: int | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Comparison:
    """Rank fits of the same data by AIC, and weigh the support for each.

    Parameters
    ----------
    results, more
        Two or more results of `fit`, or their folders: one after another, in a list, or in a dict by the
        names that they should have. By default a fit is named after its folder or its problem.
    seed, workers
        Without effect, as nothing is drawn or simulated.
    out
        A folder for the result.
    overwrite
        Replace another run in `out`.

    Returns
    -------
    Comparison
        The fits from best to worst, with their criteria and Akaike weights.

    Raises
    ------
    InputError
        If the fits are of different measurements. Their order and their ids do not matter.

    Examples
    --------
    >>> import sbmlkit
    >>> free = sbmlkit.load("toy")
    >>> fixed = free.with_parameters({"k1": {"estimate": False}})
    >>> fits = [sbmlkit.fit(problem, starts=1, optimizer="lm") for problem in (free, fixed)]
    >>> round(float(sbmlkit.compare(fits).table["weight"].sum()), 6)
    1.0
    """
    fits = _named_fits(results, more)
    _require_same_data(fits)
    table = pd.DataFrame(
        {
            "result": name,
            **{key: fit.summary[key] for key in ("llh", "parameters", *_CRITERIA)},
            "fits_data": {True: "yes", False: "no", None: "not tested"}[_fits_data(fit)],
            "confirmed": bool(
                fit.summary["converged"] and fit.summary.get("confirmed", fit.summary["at_best"] > 1)
            ),
        }
        for name, fit in fits.items()
    ).astype({"aicc": float})
    for position, (criterion, column) in enumerate(_CRITERIA.items(), start=6):
        support = np.exp((table[criterion].min() - table[criterion]) / 2)
        table.insert(position, column, support / support.sum(skipna=False))
    table = table.sort_values("aic", kind="stable", ignore_index=True)
    table.insert(9, "delta_aic", table["aic"] - table["aic"].min())
    summary = {
        "best": table["result"][0],
        "weight": float(table["weight"][0]),
        "fits": len(table),
        "measurements": next(iter(fits.values())).summary["measurements"],
        "with_priors": [name for name, f in fits.items() if abs(f.summary["cost"] + f.summary["llh"]) > 1e-9],
    }
    run = Run("compare", inputs={"fits": table}, settings={}, out=out, overwrite=overwrite)
    return run.finish(Comparison(summary, {"models": table}))


def _named_fits(
    results: FitSource | Sequence[FitSource] | Mapping[str, FitSource], more: Sequence[FitSource]
) -> dict[str, Result]:
    given: list[tuple[str, FitSource]]
    if isinstance(results, Mapping):
        given = [(str(name), source) for name, source in results.items()]
    elif isinstance(results, Sequence) and not isinstance(results, str):
        given = [("", source) for source in results]
    else:
        given = [("", results)]
    given += [("", source) for source in more]
    require(len(given) >= 2, f"compare needs at least two fits; got {len(given)}.")
    fits: dict[str, Result] = {}
    faults = Faults()
    for number, (name, fit) in enumerate(given, start=1):
        with faults.gather():
            if isinstance(fit, str | os.PathLike):
                name, fit = name or str(Path(fit)), open_result(fit)
            if not (isinstance(fit, Result) and fit.kind == "fit"):
                kind = f"result of {fit.kind}" if isinstance(fit, Result) else type(fit).__name__
                raise InputError(f"{name or f'Argument {number}'} is a {kind}. Give a result of fit.")
            name = name or fit.summary["problem"]
            fits[f"{name} ({number})" if name in fits else name] = fit
    faults.raise_any()
    return fits


def _fits_data(fit: Result) -> bool | None:
    p_value = fit.summary["p_value"]
    return fit.summary.get("fits_data", None if p_value is None else p_value >= LEVEL)


def _data(fit: Result) -> Counter[str]:
    """Each fitted measurement as text. Models may call observables and conditions what they like."""
    table = fit.tables["simulations"]
    rows = table[table["residual"].notna()].reindex(columns=["time", "measurement", *LIMITS]).astype(float)
    return Counter(
        (f"{lower:.{_DIGITS}g} to {upper:.{_DIGITS}g}" if np.isnan(value) else f"{value + 0:.{_DIGITS}g}")
        + f" at time {time + 0:.{_DIGITS}g}"
        for time, value, lower, upper in rows.to_numpy().tolist()
    )


def _require_same_data(fits: Mapping[str, Result]) -> None:
    (first, own), *others = ((name, _data(fit)) for name, fit in fits.items())
    faults = Faults()
    for name, data in others:
        if data != own:
            holder, extra = (name, data - own) if data - own else (first, own - data)
            faults.append(
                f"{first} and {name} are fits of different data ({own.total()} and {data.total()} "
                f"measurements): only {holder} has {next(iter(extra))}. Their likelihoods cannot be "
                "compared. Fit each model to the same measurements, in the same units."
            )
    faults.raise_any()
