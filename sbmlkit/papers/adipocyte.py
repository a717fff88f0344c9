"""The adipocyte core model of Lövfors et al. 2023 (npj Syst Biol Appl 9:24): costs, refits, predictions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

import sbmlkit
from sbmlkit.papers import adipocyte_variants as variants
from sbmlkit.papers.adipocyte_cost import PaperCost, read_side_table
from sbmlkit.papers.findings import Finding, Study
from sbmlkit.reporting.report import Section

PAPER_LIMIT = 656.00  # for the 598 degrees of freedom that the paper counts
SEARCH_TOLERANCE = 1e-6
_PRINTED_WITHIN = 0.025  # the paper's rounding and its integrator's tolerance
_MODULES = {"glucose": (410.95, 441.28), "lipolysis": (178.60, 181.77), "adiponectin": (65.3, 69.8)}
_SIMULATION_COLUMNS = [
    *("vector", "id", "dataset", "module", "group", "experiment", "minute", "insulin"),
    *("mean", "sem", "split", "transform", "unit", "simulated", "cost"),
]


def reproduce(
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    *,
    iterations: int = 100,
    bound_iterations: int = 10,
    points: Sequence[str] | None = None,
) -> Study:
    """Nothing here is random.

    Parameters
    ----------
    iterations
        Of each refit. With 0, the refits that come with the problem are scored instead.
    bound_iterations
        Of the search for each end of a prediction's interval. The default shows only how wide it is at least.
    points
        The ids of the points to bound, among the 24 of published_bounds.tsv. By default, all.
    """
    paper, estimation = PaperCost(), PaperCost(["estimation"])
    published = read_side_table(paper.problem, "published_vectors").set_index("parameterId")
    # The fit without the test data begins at a vector that never saw them.
    better = refit(paper, None, "refit", iterations, progress)
    blind = refit(estimation, published["published_estimation"], "refit_estimation", iterations, progress)
    bounds = prediction_bounds(
        paper, better, points, iterations=bound_iterations, workers=workers, progress=progress
    )
    vectors = {"published": None, "refit": better}
    courses = pd.concat(
        variants.time_courses(paper, values).assign(vector=name) for name, values in vectors.items()
    )
    uptake = pd.concat(
        variants.uptake_with_isoprenaline(paper.problem, values).assign(vector=name)
        for name, values in vectors.items()
    )
    scored = {name: _scored(paper, values) for name, values in vectors.items()}
    (old, _), (new, made) = scored.values()
    theirs = _scored(estimation, published["published_estimation"])[0].query("split == 'test'")["cost"].sum()
    findings = [
        *_published_costs(paper, estimation, published, old),
        *_errors(paper, estimation, published, *scored["published"]),
        _figure_6(uptake.query("vector == 'published'")),
        *_refits(new, made, *_scored(estimation, blind), theirs),
        _bounds_finding(bounds),
    ]
    conclusions = [
        f"The published vector costs {old['cost'].sum():.2f}; the paper prints 654.81. Its limit of "
        f"656.00 counts 26 points twice: for the 590 terms of the cost the limit is {_limit(590):.2f}, "
        f"which that vector {_test(old['cost'].sum(), 590)}.",
        f"A refit costs {made.cost:.2f}, {_checks(made)}. With the 104 fitted parameters subtracted the "
        f"limit is {_limit(590 - 104):.1f}, which it {_test(made.cost, 590 - 104)}.",
    ]
    tables = {
        "simulations": courses[_SIMULATION_COLUMNS].reset_index(drop=True),
        "uptake": uptake.reset_index(drop=True),
        "bounds": bounds,
        "checks": pd.DataFrame({name: m.slack for name, (_, m) in scored.items()})
        .rename_axis("check")
        .reset_index(),
        "refit": _parameter_table(paper, better),
        "refit_estimation": _parameter_table(estimation, blind),
    }
    return Study("The adipocyte core model (Lövfors et al. 2023)", conclusions, findings, tables)


def sections(tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    from sbmlkit.papers.adipocyte_report import adipocyte_sections

    return adipocyte_sections(tables)


def refit(
    paper: PaperCost, start: pd.Series | None, name: str, iterations: int, progress: bool = False
) -> pd.Series:
    if not iterations:
        return read_side_table(paper.problem, name).set_index("parameterId")["nominalValue"]
    predictor = paper.predictor(tolerance=SEARCH_TOLERANCE)
    return sbmlkit.fit_residuals(
        predictor, paper, parameters=start, iterations=iterations, progress=progress
    ).parameters


def prediction_bounds(
    paper: PaperCost, start: pd.Series, points: Sequence[str] | None, **options: Any
) -> pd.DataFrame:
    """Beside the published ones. To contain one, what was reached may miss by 1% of its width."""
    published = read_side_table(paper.problem, "published_bounds")
    found = sbmlkit.bound_residuals(
        paper.predictor(tolerance=SEARCH_TOLERANCE), paper, parameters=start, limit=PAPER_LIMIT,
        outputs=list(published["id"] if points is None else points), **options,
    )  # fmt: skip
    table = (
        paper.rows[["id", "dataset", "experiment", "minute"]].merge(published).merge(found.tables["bounds"])
    )
    width = table["published_upper"] - table["published_lower"]
    lower, upper = table["lower_reached"], table["upper_reached"]
    missed = np.maximum(lower - table["published_lower"], table["published_upper"] - upper)
    return table.assign(contains_published=missed <= 0.01 * width, widening=(upper - lower) / width)


def _scored(
    paper: PaperCost, values: pd.Series | None, engine: str = "roadrunner"
) -> tuple[pd.DataFrame, sbmlkit.Residuals]:
    predicted = paper.predictor(engine, 1e-10)(values, slopes=False)
    return paper.table(predicted), paper(predicted)


def _published_costs(
    paper: PaperCost, estimation: PaperCost, vectors: pd.DataFrame, points: pd.DataFrame
) -> list[Finding]:
    def compare(claim: str, printed: float, limit: float, measured: float, note: str = "") -> Finding:
        verdict = "reproduced" if abs(measured - printed) <= _PRINTED_WITHIN else "differs"
        return Finding(claim, f"{printed:g} < {limit:.2f}", f"{measured:.2f}{note}", verdict)

    compiled = _scored(paper, None, "compiled")[1].cost
    parts = points.groupby("module")["cost"].sum()
    tested = _scored(estimation, vectors["published_test"])[0].query("dataset == 'vitro_HSL'")["cost"].sum()
    return [
        compare("Cost of all data", 654.81, PAPER_LIMIT, parts.sum(), f" (compiled engine: {compiled:.2f})"),
        *(compare(f"Cost of the {name} data", *printed, parts[name]) for name, printed in _MODULES.items()),
        compare(
            "Cost of the estimation data",
            616.5,
            639.23,
            _scored(estimation, vectors["published_estimation"])[1].cost,
        ),
        compare("Cost of the test data, HSL alone", 20.65, 26.30, tested),
    ]


def error_verdict(printed: float, as_described: float, with_error: float, error: str) -> str:
    """An error is named only if the paper's own description misses its number, and the error gives it."""
    if abs(as_described - printed) <= _PRINTED_WITHIN:
        return "reproduced"
    return f"error: {error}" if abs(with_error - printed) <= _PRINTED_WITHIN else "differs"


def _errors(
    paper: PaperCost,
    estimation: PaperCost,
    vectors: pd.DataFrame,
    points: pd.DataFrame,
    made: sbmlkit.Residuals,
) -> list[Finding]:
    test_costs = _scored(estimation, vectors["published_test"])[0].query("split == 'test'")
    tested, left_out = test_costs["cost"].sum(), test_costs.query("dataset != 'vitro_HSL'")["cost"]
    on_time, settled = variants.cost_read_on_time(paper), variants.cost_from_steady_state(paper)
    doses = points.query("transform == 'ec50'")["cost"].sum()
    petab, terms = sbmlkit.simulate(paper.problem).chi2, int(paper.scored.sum())
    return [
        Finding(
            "The model passes on 16 test points", "20.65 < 26.30", f"{tested:.2f} with both test sets",
            error_verdict(
                20.65, tested, tested - left_out.sum(),
                f"the printed cost leaves out the {len(left_out)} adiponectin points; "
                f"with them it {_test(tested, len(test_costs))}",
            ),
        ),
        Finding(
            "The double insulin step is read when it was sampled", "654.81", f"{on_time:.2f} if it is",
            error_verdict(
                654.81, on_time, made.cost,
                "after the second step the published cost reads one output point too early",
            ),
        ),
        Finding(
            "The rest settles the model", "654.81 after 500 min", f"{settled:.1f} from a true steady state",
            error_verdict(
                654.81, settled, made.cost,
                f"500 min of rest is no steady state; from one the model {_test(settled, 598)}",
            ),
        ),
        Finding(
            "The model passes the chi-square test", "654.81 < 656.00 (598 degrees of freedom)",
            _tests(made.cost, terms),
            error_verdict(
                PAPER_LIMIT, _limit(terms), _limit(598),
                f"the limit is that of 598 terms, but the cost has {terms}; "
                f"against their own limit the vector {_test(made.cost, terms)}",
            ),
        ),
        Finding(
            "The published vector meets the checks", "no penalty",
            f"{_checks(made)}; the worst by {max(-min(made.slack.values()), 0):.3f}",
            "on the edge: the paper rounds peak times to 1/60 min" if made.broken else "reproduced",
        ),
        Finding(
            "The PEtab form gives the same cost", "654.81",
            f"{petab:.3f}, and {doses:.3f} from half-maximal doses",
            "reproduced" if abs(petab + doses - 654.81) < 0.02 else "differs",
        ),
    ]  # fmt: skip


def _figure_6(uptake: pd.DataFrame) -> Finding:
    curves = uptake.pivot(index="insulin", columns=["group", "isoprenaline"], values="uptake")
    gains = {group: curves[group, 0.01] - curves[group, 0] for group in ("normal", "diabetic")}
    holds = all(gain.iloc[0] > 1 and gain[gain.index >= 10].abs().max() < 0.1 for gain in gains.values())
    return Finding(
        "Isoprenaline raises glucose uptake at low insulin only (Figure 6)",
        "a rise without insulin, none from 10 nM",
        "; ".join(
            f"{group}: {gain.iloc[0]:+.2f} percentage points at 0.001 nM, "
            f"{gain[gain.index >= 10].iloc[0]:+.2f} at 10 nM"
            for group, gain in gains.items()
        ),
        "reproduced" if holds else "differs",
    )


def _bounds_finding(bounds: pd.DataFrame) -> Finding:
    contained = int(bounds["contains_published"].sum())
    unfinished = int((bounds[["status_at_lower", "status_at_upper"]] == "stopped").sum(axis=None))
    return Finding(
        "Prediction bounds at a cost of at most 656.00",
        "the range of all acceptable predictions",
        f"{contained} of {len(bounds)} contain the published one; the median is "
        f"{'at least ' if unfinished else ''}{bounds['widening'].median():.1f} times as wide; "
        f"{unfinished} of {2 * len(bounds)} searches were not finished",
        "the published bounds are too narrow" if contained == len(bounds) else "not all are contained",
    )


def _refits(
    points: pd.DataFrame,
    made: sbmlkit.Residuals,
    blind_points: pd.DataFrame,
    blind: sbmlkit.Residuals,
    theirs: float,
) -> list[Finding]:
    parts = ", ".join(f"{name} {points.groupby('module')['cost'].sum()[name]:.2f}" for name in _MODULES)
    tested = blind_points.query("split == 'test'").groupby("dataset")["cost"].sum()
    return [
        Finding(
            "The best fit to all data", "654.81", f"{_tests(made.cost, 590)}; {parts}; {_checks(made)}",
            "improved" if made.cost < 654.81 and not made.broken else "not improved",
        ),
        Finding(
            "The best fit without the test data", "616.50", f"{_tests(blind.cost, 574)}; {_checks(blind)}",
            "improved" if blind.cost < 616.5 and not blind.broken else "not improved",
        ),
        Finding(
            "That fit predicts the test data", "20.65 < 26.30, by the vector that suits them best",
            f"{tested.sum():.2f} (HSL {tested['vitro_HSL']:.2f}, adiponectin {tested['adi_CL_ATP']:.2f})",
            f"the prediction {_test(tested.sum(), 16)}; "
            f"the paper's own fit without them costs {theirs:.2f} and {_test(theirs, 16)}",
        ),
    ]  # fmt: skip


def _parameter_table(paper: PaperCost, values: pd.Series) -> pd.DataFrame:
    return variants.with_petab_scales(paper, values).rename("nominalValue").reset_index()


def _limit(freedom: int) -> float:
    return float(chdtri(freedom, 0.05))


def _test(cost: float, freedom: int) -> str:
    return "passes" if cost <= _limit(freedom) else "fails"


def _tests(cost: float, terms: int) -> str:
    return (
        f"{cost:.2f} {_test(cost, terms)} {_limit(terms):.2f} ({terms} terms) and {_test(cost, terms - 104)} "
        f"{_limit(terms - 104):.1f} (less 104 parameters)"
    )


def _checks(made: sbmlkit.Residuals) -> str:
    count = len(made.constraints)
    return (
        f"with {len(made.broken)} of {count} checks missed" if made.broken else f"with all {count} checks met"
    )
