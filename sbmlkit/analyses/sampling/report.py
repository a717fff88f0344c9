"""The report of `sample`: convergence first."""

import math
from collections.abc import Mapping
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import pandas as pd

from sbmlkit.errors import first_few
from sbmlkit.estimation.sampler import MAX_RHAT, MIN_ESS
from sbmlkit.reporting.bands import bands
from sbmlkit.reporting.best_fit import fit_verdict, numerical_warnings, reference_note
from sbmlkit.reporting.members import with_band
from sbmlkit.reporting.report import Report, Section

if TYPE_CHECKING:
    import xarray as xr

UNINFORMED = 0.7  # the posterior's width over the prior's, from which the data count as saying little
_LITTLE_ESS = 0.02  # of the draws
_MOST_PANELS, _MOST_PAIRS, _MOST_TOLD = 24, 8, 4
_TERMS = {
    "posterior": "How plausible each set of parameter values is, given the data and the priors.",
    "prior": "What is assumed before the data. Without one: uniform between the bounds, on the parameter's "
    "scale in PEtab v1 and on linear scale in v2.",
    "R-hat": f"1 if all chains cover the same region. Above {MAX_RHAT} they do not.",
    "ESS": f"The number of independent draws that the chains are worth. Bands need about {MIN_ESS}.",
    "divergence": "A step that the sampler could not follow. The region that it led to may be missed.",
    "mode": "A region of good fits that no chain left. Its weight is its estimated share of the posterior.",
    "at_bound": "A bound that the posterior reaches. That end of the band is the bound's, not the data's.",
    "narrowing": "The posterior's width over the prior's. Near 1, the data say little about the parameter.",
}

Tables = Mapping[str, pd.DataFrame]


def posterior_report(summary: Mapping[str, Any], tables: Tables, data: "xr.Dataset") -> Report:
    posterior, pairs, predictive = tables["posterior"], tables["correlations"], tables["predictive"]
    main = posterior[posterior["mode"] == 1]
    names = dict(zip(main["id"], main["name"], strict=True))

    worst = main.sort_values("ess").head(_MOST_PANELS).sort_index()
    text = "Each chain has its own line. They should lie on each other."
    text += f" These are the {len(worst)} parameters with the fewest independent draws." * (
        len(worst) < len(main)
    )
    shown = posterior.drop(columns=["id", "scale", *["mode"] * (summary["modes"] == 1)]).replace("", None)
    shown = shown[["name", "unit", *shown.columns.drop(["name", "unit"])]].dropna(axis=1, how="all")
    moving = Section(
        "Parameters that move together", "", _figure("pair_figure", pairs.head(_MOST_PAIRS), posterior, data),
        table=pairs.assign(a=pairs["a"].map(names), b=pairs["b"].map(names)), name="pairs", detail=True,
    )  # fmt: skip
    sections = [
        *[Section("Modes", table=tables["modes"])] * (summary["modes"] > 1),
        *_fit_sections(predictive, summary["best_fit"]),
        Section("Distributions", text, _figure("marginal_figure", worst, data), name="posterior"),
        Section("Parameters", table=shown, searchable=len(shown) > _MOST_PANELS),
        *[moving] * bool(len(pairs)),
    ]
    return Report(
        f"Posterior of {summary['problem']}",
        _conclusions(summary, tables, names),
        sections,
        warnings=_warnings(summary),
        fit=_fit(summary, predictive),
        advice=_advice(summary, main),
        terms=_TERMS,
        reading=summary.get("reading", ()),
    )


def _figure(name: str, *arguments: Any) -> Any:
    """Matplotlib is only imported when the figure is drawn."""
    return lambda: getattr(import_module("sbmlkit.analyses.sampling.figures"), name)(*arguments)


def _fit_sections(predictive: pd.DataFrame, best: Mapping[str, Any]) -> list[Section]:
    """By time where an observable has several times, and else by condition."""
    rows = predictive.rename(columns={"observable": "id"}).replace({"condition": best["condition_names"]})
    ids, sections = rows["id"].unique(), list[Section]()
    text = "Measurements, and the central 95% of the model's values without noise."
    text += f" These are the first {_MOST_PANELS} of {len(ids)} observables." * (len(ids) > _MOST_PANELS)
    labels = {
        name: (best["names"].get(name, name), best["units"].get(name, "")) for name in ids[:_MOST_PANELS]
    }
    times = rows.groupby("id")["time"].agg(["min", "max"])
    timed = {name: own for name, own in labels.items() if times["min"][name] < times["max"][name] < math.inf}
    if timed:
        curves = rows[rows["id"].isin(list(timed))].sort_values("time", kind="stable")
        points = curves.assign(mean=curves["value"], lower=curves["value"], upper=curves["value"])
        grid = partial(bands, curves, timed, best["time_unit"], points=points)
        sections.append(Section("The fit to the data", text, bands=grid, name="fit"))
    if others := {name: own for name, own in labels.items() if name not in timed}:
        figure, name = _figure("condition_figure", rows, others), "conditions" if timed else "fit"
        sections.append(Section("The fit to the data, by condition", text, figure, name=name))
    return sections


def _told(rows: pd.DataFrame) -> str:
    shown = rows.head(_MOST_TOLD).fillna({"unit": ""}).itertuples()
    return "; ".join(f"{row.name} is {with_band(row)} {row.unit}".rstrip() for row in shown)


def _chains(summary: Mapping[str, Any]) -> str:
    return f"{summary['chains']} chains of {summary['draws']} draws"


def _fit(summary: Mapping[str, Any], predictive: pd.DataFrame) -> list[str]:
    converged = (
        f"Converged: R-hat at most {summary['rhat']:.3f}, ESS at least {summary['ess']:.0f}, no divergences "
        f"({_chains(summary)})."
    )
    return [
        *[converged] * summary["converged"],
        *fit_verdict(summary["best_fit"]),
        f"{predictive['covered'].sum()} of {len(predictive)} measurements lie in their 95% bands with noise.",
        *reference_note(summary["best_fit"]),
    ]


def _warnings(summary: Mapping[str, Any]) -> list[str]:
    warnings, best = [], summary["best_fit"]
    if summary["modes"] > 1:
        warnings.append(
            f"Not converged: {summary['faults'][0]}. Each is reported on its own, and their weights are only "
            "estimates. Predictions mix them by those weights."
        )
    elif not summary["converged"]:
        warnings.append(
            f"Not converged ({_chains(summary)}): {'; '.join(summary['faults'])}. The bands may be wrong."
        )
    if best["fits_data"] is False:
        warnings.append("The model does not fit the data, so the bands may be far too narrow.")
    if summary["optima"] > summary["chains"]:
        warnings.append(
            f"The fit has {summary['optima']} distinct good optima, and chains started from the best "
            f"{summary['chains']}. Raise --chains to visit all."
        )
    if summary["failed_evaluations"] and summary["divergences"]:
        warnings.append(
            f"{summary['failed_evaluations']} of {summary['evaluations']} simulations failed, and count as "
            f"impossible values. {summary['failure']}"
        )
    return warnings + numerical_warnings(best)


def _open_rows(main: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The parameters of which the data say little, and the others that reach a bound."""
    uninformed = main["narrowing"] >= UNINFORMED
    return main[uninformed], main[~uninformed & (main["at_bound"].fillna("") != "")]


def _conclusions(summary: Mapping[str, Any], tables: Tables, names: Mapping[str, str]) -> list[str]:
    posterior, pairs = tables["posterior"], tables["correlations"]
    lines = []
    if summary["modes"] > 1:
        ends = posterior.groupby("id", sort=False).agg(lower=("lower", "max"), upper=("upper", "min"))
        apart = ends.index[ends["lower"] > ends["upper"]]
        for mode in tables["modes"].itertuples():
            rows = posterior[
                (posterior["mode"] == mode.mode) & posterior["id"].isin(apart if len(apart) else ends.index)
            ]
            lines.append(f"Mode {mode.mode} holds about {mode.weight:.0%} of the posterior: {_told(rows)}.")
    main = posterior[posterior["mode"] == 1]
    uninformed, bounded = _open_rows(main)
    known = main.drop([*uninformed.index, *bounded.index]).sort_values("narrowing")
    if len(known) and summary["modes"] == 1:
        lines.append(
            f"The data narrow {len(known)} of {len(main)} parameters on both sides: {_told(known)}"
            + ("; and more." if len(known) > _MOST_TOLD else ".")
        )
    if len(bounded):
        told = first_few((f"{row.name} ({row.at_bound})" for row in bounded.itertuples()), _MOST_TOLD)
        lines.append(
            f"These reach a bound, so that end of the band is the bound's and not the data's: {told}."
        )
    if len(uninformed):
        told = first_few(uninformed["name"], _MOST_TOLD)
        lines.append(f"The data say little about {told}: the band is nearly the prior's.")
    if len(pairs):
        told = first_few((f"{names[row.a]} with {names[row.b]}" for row in pairs.itertuples()), _MOST_TOLD)
        lines.append(f"The data fix a combination better than its parts: {told}.")
    return lines


def _advice(summary: Mapping[str, Any], main: pd.DataFrame) -> list[str]:
    if summary["modes"] > 1:
        return [
            "Rule a mode out by bounds or priors, or let design name a measurement that tells them apart."
        ]
    advice = []
    if summary["best_fit"]["fits_data"] is False:
        advice.append("Check the model and the noise. If parameters may change over time, run adapt.")
    if not summary["converged"] and summary["ess"] < _LITTLE_ESS * summary["chains"] * summary["draws"]:
        advice.append(
            "The chains hardly move, as on a ridge that bends, and more draws would take long. Fix or give "
            "priors to the parameters that fit calls undetermined, or run bounds instead."
        )
    elif summary["divergences"]:
        advice.append(
            "Raise --target-accept to 0.99, and give priors to the parameters that the data leave open."
        )
    elif not summary["converged"]:
        advice.append("Raise --draws, or give priors to the parameters that the data leave open.")
    if len(unknown := pd.concat(_open_rows(main))):
        row = unknown.iloc[0]
        target = row["id"] if row["scale"] == "lin" else f"log({row['id']})"
        advice.append(f"To learn what would determine {row['name']}, run design with --target '{target}'.")
    return advice or ["Give this result to predict, sensitivity or design."]
