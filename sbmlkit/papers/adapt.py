"""van Riel et al. 2021: what the public HepaLip2 data support of its findings."""

from collections.abc import Mapping
from dataclasses import replace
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


def reproduce(seed: int, workers: int | None, progress: bool, samples: int = 1000) -> Study:
    problem = sbmlkit.load("hepalip2")
    run = partial(sbmlkit.adapt, samples=samples, seed=seed, workers=workers, progress=progress)
    genes, plain, assumed = run(problem), run(problem, genes=False), run(_with_ffa_turnover(problem))
    findings = [
        _correlation(genes),
        _apob(genes),
        _particle_secretion(genes, plain),
        _order_of_peaks(genes, plain),
        _storage(genes, plain),
        _loading(genes, plain),
        _ffa_share("FFA is about 80% of the hepatic TG influx (day 1)", genes, assumed=False),
        _ffa_share("The same, assuming a plasma FFA half-life of 0.5 to 2 min", assumed, assumed=True),
    ]
    runs = {"genes": genes, "no genes": plain, "genes, FFA turnover assumed": assumed}
    shares = pd.concat([result.trajectories.assign(condition=name) for name, result in runs.items()])
    conclusions = [
        f"With the gene terms, {genes.summary['accepted']} of {samples} members were accepted.",
        f"The FFA share of the influx is {findings[-2].measured}: {findings[-2].verdict}.",
        f"With an assumed FFA turnover it is {findings[-1].measured}: {findings[-1].verdict}.",
        "Two of the paper's outputs (y14 and y15) have no public values, so they are missing from "
        "these fits.",
    ]
    tables = {"shares": shares[shares["id"].str.endswith("_share")].reset_index(drop=True)}
    return Study("ADAPT and HepaLip2 (van Riel et al. 2021), recomputed", conclusions, findings, tables)


def sections(tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    labels = {name: (name, "fraction") for name in tables["shares"]["id"].unique()}
    text = (
        "The cytosol's share of hepatic TG, and each source's share of its influx. Bands hold 95% of "
        "accepted members."
    )
    return [bands_section("Shares", text, "shares", tables["shares"], labels, "h")]


def _with_ffa_turnover(problem: Problem) -> Problem:
    table = problem.tables["parameters"]
    is_uptake = table["parameterId"] == "p12"
    limits = ";".join(f"{np.log10(rate):.6f}" for rate in FFA_TURNOVER)
    table = table.assign(
        objectivePriorType=np.where(is_uptake, "parameterScaleUniform", ""),
        objectivePriorParameters=np.where(is_uptake, limits, ""),
    )
    changed = sbmlkit.make_problem(
        problem.model, name=problem.name, **{**problem.tables, "parameters": table}
    )
    return replace(changed, settings=problem.settings, folder=problem.folder)


def _at(result: AdaptResult, name: str, time: float, group: float = 1.0) -> np.ndarray:
    return result.accepted(name, group=group).sel(time=time).to_numpy()


def _fold(result: AdaptResult, name: str, group: float = 1.0) -> np.ndarray:
    return _at(result, name, 21 * DAY, group) / _at(result, name, 0, group)


def _spread(values: np.ndarray) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(*np.quantile(values, [0.5, 0.05, 0.95]))


def _verdict(agreeing: np.ndarray, holds: str = "holds") -> str:
    share = agreeing.mean()
    word = (
        holds
        if share >= 0.9
        else "weakly"
        if share >= 0.6
        else "not determined"
        if share > 0.1
        else "does not hold"
    )
    return f"{word} ({share:.0%} of members agree)"


def _correlation(genes: AdaptResult) -> Finding:
    with_genes, without = genes.summary["correlation"], genes.summary["correlation_without_genes"]
    measured = f"median {with_genes:.2f}; {without:.2f} without genes"
    return Finding(
        "Genes raise the couples' correlation",
        "raised",
        measured,
        "holds" if with_genes > without else "does not hold",
    )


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
        "Apob is anticorrelated with particle secretion (p22)", "mostly negative", measured, verdict
    )


def _particle_secretion(genes: AdaptResult, plain: AdaptResult) -> Finding:
    measured = f"{_spread(_fold(genes, 'p22'))}; {_spread(_fold(plain, 'p22'))} without genes"
    return Finding(
        "VLDL particle secretion falls (p22 at day 21 over baseline)",
        "falls",
        measured,
        _verdict(_fold(genes, "p22") < 1),
    )


def _order_of_peaks(genes: AdaptResult, plain: AdaptResult) -> Finding:
    (ffa, lipogenesis), without = (
        [result.accepted(name).idxmax("time").to_numpy() for name in ("FFA_share", "lipogenesis_share")]
        for result in (genes, plain)
    )
    measured = "medians {:.0f} h and {:.0f} h; {:.0f} h and {:.0f} h without genes".format(
        *map(np.median, (ffa, lipogenesis, *without))
    )
    return Finding(
        "The FFA share peaks before that of lipogenesis",
        "about 24 h and 168 h",
        measured,
        _verdict(ffa < lipogenesis),
    )


def _storage(genes: AdaptResult, plain: AdaptResult) -> Finding:
    best, without = _at(genes, "cytosol_share", 14 * DAY, group=0.1), _at(plain, "cytosol_share", 14 * DAY)
    measured = f"{_spread(best)} in G_0.1; {_spread(without)} without genes"
    return Finding(
        "TG is stored in the cytosol (its share at day 14)",
        "nearly all",
        measured,
        _verdict(best > 0.5, "holds with genes"),
    )


def _loading(genes: AdaptResult, plain: AdaptResult) -> Finding:
    best = _fold(genes, "p14", group=0.1)
    measured = f"{_spread(best)} in G_0.1; {_spread(_fold(plain, 'p14'))} without genes"
    return Finding(
        "Loading capacity rises (p14 at day 21 over baseline)",
        "rises",
        measured,
        _verdict(best > 1, "holds with genes"),
    )


def _ffa_share(finding: str, result: AdaptResult, assumed: bool) -> Finding:
    share = _at(result, "FFA_share", DAY)
    if result.determinacy.set_index("id").loc["FFA_share", "level"] == "determined":
        verdict = _verdict(np.abs(share - 0.8) < 0.15, "holds under the assumption" if assumed else "holds")
    else:
        verdict = "follows the assumption" if assumed else "not determined by the data"
    return Finding(finding, "about 0.8", _spread(share), verdict)
