"""The paper's cost. Expected values are the paper's, or come from an independent RoadRunner script."""

import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit.papers import adipocyte_variants as variants
from sbmlkit.papers.adipocyte import error_verdict, refit
from sbmlkit.papers.adipocyte_cost import PaperCost, read_side_table

engines = pytest.mark.parametrize("engine", ["compiled", "roadrunner"])


@pytest.fixture(scope="module")
def paper():
    return PaperCost()


@pytest.fixture(scope="module")
def estimation():
    return PaperCost(["estimation"])


@pytest.fixture(scope="module")
def published(paper):
    return read_side_table(paper.problem, "published_vectors").set_index("parameterId")


def points(cost, values=None, engine="compiled"):
    return cost.table(cost.predictor(engine)(values, slopes=False))


@engines
def test_the_published_costs(paper, estimation, published, engine):
    parts = points(paper, None, engine).groupby("module")["cost"].sum()
    fitted = points(estimation, published["published_estimation"], engine).query("split == 'estimation'")
    tested = points(estimation, published["published_test"], engine).groupby("dataset")["cost"].sum()

    assert parts.sum() == pytest.approx(654.81, abs=0.02)
    assert dict(parts) == pytest.approx(
        {"glucose": 410.93, "lipolysis": 178.60, "adiponectin": 65.28}, abs=0.02
    )
    assert fitted["cost"].sum() == pytest.approx(616.50, abs=0.02)
    assert list(tested[["vitro_HSL", "adi_CL_ATP"]]) == pytest.approx([20.65, 10.54], abs=0.02)


def test_every_point_matches_the_reference(paper, estimation, published, reference):
    expected = pd.read_csv(reference / "adipocyte-core/expected.tsv", sep="\t")
    vectors = {
        "full": None,
        "estimation": published["published_estimation"],
        "test": published["published_test"],
    }

    for name, values in vectors.items():
        simulated = points(paper if values is None else estimation, values)["simulated"]
        np.testing.assert_allclose(simulated, expected[f"simulated_{name}"], rtol=1e-5, atol=1e-8)


@engines
def test_figure_6_matches_the_reference(paper, engine, reference):
    expected = pd.read_csv(reference / "adipocyte-core/fig6_prediction.tsv", sep="\t")

    uptake = variants.uptake_with_isoprenaline(paper.problem, engine=engine)

    np.testing.assert_allclose(uptake["uptake"], expected["percent"], atol=0.001)


def test_the_costs_with_the_papers_errors_corrected(paper):
    assert variants.cost_read_on_time(paper) == pytest.approx(652.24, abs=0.02)
    assert variants.cost_from_steady_state(paper) == pytest.approx(693.5, abs=0.1)


@pytest.mark.parametrize(
    ("as_described", "with_error", "verdict"),
    [(10.01, 12, "reproduced"), (12, 10.01, "error: a slip"), (12, 11, "differs")],
)
def test_an_error_is_named_only_if_it_explains_the_printed_number(as_described, with_error, verdict):
    assert error_verdict(10, as_described, with_error, "a slip") == verdict


def test_the_checks_find_the_published_vector_on_their_edge(paper):
    made = paper(paper.predictor()(slopes=False))
    slack = {name.split()[-1]: value for name, value in made.slack.items()}

    assert 1.1 + slack["adi_EPI_ATP"] == pytest.approx(1.0917, abs=0.001)
    assert 2.0 - slack["adi_CL_Ca"] == pytest.approx(2.0085, abs=0.001)
    assert 0.1 * np.exp(slack["vivo_iso_clamp"]) == pytest.approx(0.1004, abs=1e-4)
    assert len(made.broken) == 2


def test_slopes_agree_with_differences_on_roadrunner(paper):
    predictor, reference = paper.predictor("compiled"), paper.predictor("roadrunner", 1e-11)
    values = pd.Series(paper.problem.nominal, list(paper.problem.parameters))[predictor.ids]
    direction = values * np.random.default_rng(0).normal(size=len(values))
    up, down = (paper(reference(values + step * direction, slopes=False)) for step in (1e-5, -1e-5))

    slopes = paper(predictor()).residuals.slopes @ direction.to_numpy()

    differences = (up.residuals.value - down.residuals.value) / 2e-5
    np.testing.assert_allclose(slopes, differences, rtol=1e-3, atol=1e-3)


def test_the_bundled_refit_costs_under_630_with_every_check_met(paper):
    values = refit(paper, None, "refit", iterations=0)
    predicted = paper.predictor("roadrunner", 1e-10)(values, slopes=False)
    made, doses = paper(predicted), paper.table(predicted).query("transform == 'ec50'")["cost"].sum()

    assert made.cost <= 630
    assert not made.broken
    assert all(p.lower <= values[p.id] <= p.upper for p in paper.problem.parameters.values())
    # Its scales suit the PEtab form too.
    assert sbmlkit.simulate(paper.problem, parameters=values).chi2 + doses == pytest.approx(
        made.cost, abs=0.02
    )


def test_a_few_iterations_from_the_published_vector_pass_the_honest_limit(paper):
    made = paper(paper.predictor("roadrunner")(refit(paper, None, "refit", iterations=4), slopes=False))

    assert made.cost < 647.62
    assert not made.broken


def test_reproduce_reports_each_finding(tmp_path):
    sbmlkit.reproduce("adipocyte", iterations=0, bound_iterations=4, points=["m420"], workers=1, out=tmp_path)

    result = sbmlkit.open(tmp_path)
    verdicts, (bound,) = result.findings["verdict"], result.tables["bounds"].itertuples()
    assert (verdicts == "reproduced").sum() == 8
    assert verdicts.str.startswith("error").sum() == 4
    assert (verdicts == "improved").sum() == 2
    assert bound.lower_reached < 750.919 < 803.586 < bound.upper_reached
    assert (bound.lower, bound.upper) == (-np.inf, np.inf)
    assert max(bound.cost_at_lower, bound.cost_at_upper) <= 656
