"""The report of `sample`: convergence first."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

import pandas as pd

from sbmlkit.errors import first_few
from sbmlkit.estimation.sampler import MAX_RHAT, MIN_ESS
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
    "narrowing": "The posterior's width over the prior's. Near 1, the data say little about the parameter.",
}

Tables = Mapping[str, pd.DataFrame]


def posterior_report(summary: Mapping[str, Any], tables: Tables, data: "xr.Dataset") -> Report:
    posterior, pairs, predictive = tables["posterior"], tables["correlations"], tables["predictive"]
    main, best = posterior[posterior["mode"] == 1], summary["best_fit"]
    names = dict(zip(main["id"], main["name"], strict=True))

    def figure(name: str, *arguments: Any) -> Any:
        return lambda: getattr(import_module("sbmlkit.analyses.sampling.figures"), name)(*arguments)

    drawn = predictive[predictive["observable"].isin(predictive["observable"].unique()[:_MOST_PANELS])]
    worst = main.sort_values("ess").head(_MOST_PANELS).sort_index()
    text = "Each chain has its own line. They should lie on each other."
    text += f" These are the {len(worst)} parameters with the fewest independent draws." * (
        len(worst) < len(main)
    )
    shown = posterior.drop(columns=["id", "scale", *["mode"] * (summary["modes"] == 1)])
    shown = shown[["name", "unit", *shown.columns.drop(["name", "unit"])]]
    sections = [
        Section("Modes", table=tables["modes"]),
        Section(
            "The fit to the data", "Measurements, and the central 95% of the model's values without noise.",
            figure("predictive_figure", drawn, best), name="fit",
        ),
        Section("Parameters", table=shown, searchable=len(shown) > 40),
        Section("Distributions", text, figure("marginal_figure", worst, data), name="posterior"),
        Section(
            "Parameters that move together", "",
            figure("pair_figure", pairs.head(_MOST_PAIRS), posterior, data),
            table=pairs.assign(a=pairs["a"].map(names), b=pairs["b"].map(names)), name="pairs", detail=True,
        ),
    ]  # fmt: skip
    wanted = [summary["modes"] > 1, len(drawn), True, True, len(pairs)]
    return Report(
        f"Posterior of {summary['problem']}",
        _conclusions(summary, tables, names),
        [section for section, is_wanted in zip(sections, wanted, strict=True) if is_wanted],
        warnings=_warnings(summary),
        fit=_fit(summary, predictive),
        advice=_advice(summary, main),
        terms=_TERMS,
    )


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
            told = "; ".join(f"{row.name} {with_band(row)}" for row in rows.head(_MOST_TOLD).itertuples())
            lines.append(f"Mode {mode.mode} holds about {mode.weight:.0%} of the posterior: {told}.")
    main = posterior[posterior["mode"] == 1]
    uninformed, bounded = _open_rows(main)
    known = main.drop([*uninformed.index, *bounded.index]).sort_values("narrowing")
    if len(known) and summary["modes"] == 1:
        told = "; ".join(f"{row.name} {with_band(row)}" for row in known.head(_MOST_TOLD).itertuples())
        lines.append(
            f"The data narrow {len(known)} of {len(main)} parameters on both sides: {told}"
            + ("; and more." if len(known) > _MOST_TOLD else ".")
        )
    if len(bounded):
        told = first_few(f"{row.name} ({row.at_bound})" for row in bounded.itertuples())
        lines.append(
            f"These reach a bound, so that end of the band is the bound's and not the data's: {told}."
        )
    if len(uninformed):
        lines.append(
            f"The data say little about {first_few(uninformed['name'])}: the band is nearly the prior's."
        )
    if len(pairs):
        told = first_few(f"{names[row.a]} with {names[row.b]}" for row in pairs.head(_MOST_TOLD).itertuples())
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
        advice.append(
            f"To learn what would determine {unknown['id'].iloc[0]}, give it to design as --target."
        )
    return advice or ["Give this result to predict, sensitivity or design."]
