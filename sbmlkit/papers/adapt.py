"""van Riel et al. 2021: what the public HepaLip2 data support of its findings."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

import sbmlkit
from sbmlkit.analyses.adapt.report import bands_section
from sbmlkit.analyses.adapt.result import AdaptResult
from sbmlkit.papers.findings import Finding, Study
from sbmlkit.problem.problem import Problem
from sbmlkit.reporting.report import Section

DAY = 24.0
FFA_TURNOVER = (20.0, 80.0)  # per hour: a plasma half-life of 0.5 to 2 minutes
FORWARD, WHOLE = "forward", "whole course"
_STEPS_SHOWN, _SENSITIVE_MEMBERS, _LEAST_FOR_DESIGN = 8, 200, 50


def reproduce(seed: int, workers: int | None, progress: bool, samples: int = 1000) -> Study:
    """By the paper's forward method, and by the whole-course estimator."""
    problem = sbmlkit.load("hepalip2")
    run = partial(sbmlkit.adapt, samples=samples, seed=seed, workers=workers, progress=progress)
    genes, plain = run(problem, paper=True), run(problem, paper=True, genes=False)
    whole, assumed = run(problem), run(_with_ffa_turnover(problem))
    share = "FFA is about 80% of the hepatic TG influx (day 1)"
    findings = [
        _correlation(genes),
        _genes_help(whole),
        _apob(genes),
        _particle_secretion(FORWARD, genes),
        _particle_secretion(WHOLE, whole),
        _order_of_peaks(FORWARD, genes),
        _order_of_peaks(WHOLE, whole),
        _storage(FORWARD, genes, plain),
        _storage(WHOLE, whole),
        _loading(FORWARD, genes, plain),
        _loading(WHOLE, whole),
        _ffa_share(f"{share}: {FORWARD}", genes, assumed=False),
        _ffa_share(f"{share}: {WHOLE}", whole, assumed=False),
        _ffa_share("The same, assuming a plasma FFA half-life of 0.5 to 2 min", assumed, assumed=True),
    ]
    runs = {FORWARD: genes, WHOLE: whole, f"{WHOLE}, FFA turnover assumed": assumed}
    shares = pd.concat([result.trajectories.assign(condition=name) for name, result in runs.items()])
    tables = {"shares": shares[shares["id"].str.endswith("_share")].reset_index(drop=True)}
    names = dict(zip(whole.determinacy["id"], whole.determinacy["name"], strict=True))
    tables["measurements"] = _measurements_for_share(problem, whole, seed, workers, names)
    tables["steps"] = steps = _steps_behind_triglyceride(whole, workers, names)
    leading = steps.loc[steps["median"].abs().groupby(steps["time"]).idxmax()].set_index("time")["name"]
    conclusions = [
        f"Of {samples} members, the forward method accepts {genes.summary['accepted']}, and "
        f"{whole.summary['accepted']} of the whole-course estimator's are usable.",
        f"The FFA share of the influx is {findings[-2].measured}: {findings[-2].verdict}.",
        f"With an assumed FFA turnover it is {findings[-1].measured}: {findings[-1].verdict}.",
        _what_would_settle(tables["measurements"]),
        f"Liver triglyceride depends most on {leading[1]} on day 1, on {leading[7]} on day 7, and on "
        f"{leading[21]} on day 21.",
        "Two of the paper's outputs (y14 and y15) have no public values, so they are missing from "
        "these fits.",
    ]
    return Study("ADAPT and HepaLip2 (van Riel et al. 2021), recomputed", conclusions, findings, tables)


def sections(tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    labels = {name: (name.replace("_", " "), "fraction") for name in tables["shares"]["id"].unique()}
    text = (
        "The cytosol's share of hepatic TG, and each source's share of its influx. Bands hold 95% of "
        "the members."
    )
    found = [bands_section("Shares", text, "shares", tables["shares"], labels, "h")]
    if "steps" not in tables:  # stored before 0.3.0
        return found
    steps = tables["steps"]
    labels = {row.id: (row.name, "% of liver TG for 1% of the step") for row in steps.itertuples()}
    text = (
        "How the liver's triglyceride on each day answers a step that is faster throughout. The strongest "
        "come first."
    )
    return [
        *found,
        Section("What would settle the share of fatty acids", table=tables["measurements"]),
        bands_section(
            "What liver triglyceride depends on", text, "steps", steps, labels, "day", most=_STEPS_SHOWN
        ),
    ]


def _with_ffa_turnover(problem: Problem) -> Problem:
    low, high = map(float, np.log10(FFA_TURNOVER))
    return problem.with_priors({"p12": ("parameterScaleUniform", low, high)})


def _steps_behind_triglyceride(
    result: AdaptResult, workers: int | None, names: Mapping[str, str]
) -> pd.DataFrame:
    days = np.arange(22)
    found = sbmlkit.sensitivity(
        result,
        outputs="hepatic_tg",
        times=(days * DAY).tolist(),
        members=_SENSITIVE_MEMBERS,
        seed=0,
        workers=workers,
    )
    table = found.sensitivities.set_index("parameter").loc[found.ranking["parameter"]].reset_index(names="id")
    table = table.assign(time=table["time"] / DAY, name=table["id"].map(names))
    return table[["id", "name", "condition", "time", "median", "lower", "upper"]]


def _measurements_for_share(
    problem: Problem, result: AdaptResult, seed: int, workers: int | None, names: Mapping[str, str]
) -> pd.DataFrame:
    if result.summary["accepted"] < _LEAST_FOR_DESIGN:
        return pd.DataFrame({"name": pd.Series(dtype=object)})
    # As a formula by name, the share would itself be a candidate.
    target = f"FFA_uptake / 3 / ({problem.settings['adapt']['formulas']['TG_influx']})@T0901317@{DAY:g}"
    plan = sbmlkit.design(result, target, seed=seed, workers=workers).plan.drop(columns="target")
    return plan.assign(name=plan["observable"].map(names))


def _what_would_settle(plan: pd.DataFrame) -> str:
    if plan.empty:
        return "With so few members, no measurement can be shown to settle that share."
    told = ", then ".join(f"{row.name} at {row.time:g} h" for row in plan.itertuples())
    return (
        f"To settle that share, measure {told}. That would remove "
        f"{plan['variance_reduction'].iloc[-1]:.0%} of its variance."
    )


def _at(result: AdaptResult, name: str, time: float, group: float = 1.0) -> np.ndarray:
    return result.accepted(name, group=group).sel(time=time).to_numpy()


def _fold(result: AdaptResult, name: str, group: float = 1.0) -> np.ndarray:
    return _at(result, name, 21 * DAY, group) / _at(result, name, 0, group)


def _spread(values: np.ndarray) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(*np.quantile(values, [0.5, 0.05, 0.95]))


def _verdict(agreeing: np.ndarray, holds: str = "holds") -> str:
    share = agreeing.mean()
    words = ((0.9, holds), (0.6, "weakly"), (0.1, "not determined"), (0.0, "does not hold"))
    return f"{next(word for least, word in words if share >= least)} ({share:.0%} of members agree)"


def _correlation(genes: AdaptResult) -> Finding:
    with_genes, without = genes.summary["correlation"], genes.summary["correlation_without_genes"]
    measured = f"median {with_genes:.2f}; {without:.2f} without genes"
    verdict = "holds" if with_genes > without else "does not hold"
    return Finding(f"Genes raise the couples' correlation: {FORWARD}", "raised", measured, verdict)


def _genes_help(whole: AdaptResult) -> Finding:
    genes = whole.summary["genes"]
    measured = (
        f"log Bayes factor {genes['log_bayes_factor']:.1f}; {genes['shuffled']:.0%} of shuffled couples "
        "do as well"
    )
    verdict = {"help": "holds", "not shown": "not shown by the data", "contradict": "does not hold"}[
        genes["verdict"]
    ]
    return Finding(f"The genes help to explain the metabolites: {WHOLE}", "assumed", measured, verdict)


def _apob(genes: AdaptResult) -> Finding:
    couple = genes.tables["correlations"].set_index("gene").loc["Apob"]
    measured = f"{couple['median']:.2f} (95%: {couple['lower']:.2f} to {couple['upper']:.2f})"
    verdict = (
        "holds"
        if couple["upper"] < 0
        else "holds for most members"
        if couple["median"] < 0
        else "does not hold"
    )
    return Finding(
        f"Apob is anticorrelated with particle secretion (p22): {FORWARD}",
        "mostly negative",
        measured,
        verdict,
    )


def _particle_secretion(method: str, result: AdaptResult) -> Finding:
    fold, finding = (
        _fold(result, "p22"),
        f"VLDL particle secretion falls (p22 at day 21 over baseline): {method}",
    )
    return Finding(finding, "falls", _spread(fold), _verdict(fold < 1))


def _order_of_peaks(method: str, result: AdaptResult) -> Finding:
    ffa, lipogenesis = (
        result.accepted(name).idxmax("time").to_numpy() for name in ("FFA_share", "lipogenesis_share")
    )
    return Finding(
        f"The FFA share peaks before that of lipogenesis: {method}",
        "about 24 h and 168 h",
        f"medians {np.median(ffa):.0f} h and {np.median(lipogenesis):.0f} h",
        _verdict(ffa < lipogenesis),
    )


def _storage(method: str, result: AdaptResult, plain: AdaptResult | None = None) -> Finding:
    """With `plain` members without genes, the finding is judged as the paper does: on the group G_0.1."""
    share = _at(result, "cytosol_share", 14 * DAY, 0.1 if plain else 1.0)
    beside = f" in G_0.1; {_spread(_at(plain, 'cytosol_share', 14 * DAY))} without genes" if plain else ""
    verdict = _verdict(share > 0.5, "holds with genes")
    return Finding(
        f"TG is stored in the cytosol (its share at day 14): {method}",
        "nearly all",
        _spread(share) + beside,
        verdict,
    )


def _loading(method: str, result: AdaptResult, plain: AdaptResult | None = None) -> Finding:
    fold = _fold(result, "p14", 0.1 if plain else 1.0)
    beside = f" in G_0.1; {_spread(_fold(plain, 'p14'))} without genes" if plain else ""
    verdict = _verdict(fold > 1, "holds with genes")
    return Finding(
        f"Loading capacity rises (p14 at day 21 over baseline): {method}",
        "rises",
        _spread(fold) + beside,
        verdict,
    )


def _ffa_share(finding: str, result: AdaptResult, assumed: bool) -> Finding:
    share = _at(result, "FFA_share", DAY)
    if result.determinacy.set_index("id").loc["FFA_share", "level"] == "determined":
        verdict = _verdict(np.abs(share - 0.8) < 0.15, "holds under the assumption" if assumed else "holds")
    else:
        verdict = "follows the assumption" if assumed else "not determined by the data"
    return Finding(finding, "about 0.8", _spread(share), verdict)
