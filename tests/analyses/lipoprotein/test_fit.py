import json
import sys

import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit.analyses.lipoprotein.method import sampling
from sbmlkit.analyses.lipoprotein.method.nuts import nuts_chain
from sbmlkit.analyses.lipoprotein.method.synthetic import generate
from sbmlkit.estimation.sampler import Effort
from sbmlkit.papers.lipoprotein import agreement, recovery
from sbmlkit.runs.runner import Runner

QUICK = {"chains": 2, "draws": 50, "folds": 0, "seed": 1, "workers": 1}


@pytest.fixture(scope="module")
def study():
    return sbmlkit.synthetic_lipids(8, lipids=30, subjects=5)


def test_the_generator_gives_the_reference_files(reference):
    expected = pd.read_csv(reference / "lipoprotein/synthetic_lipids.tsv", sep="\t")

    pd.testing.assert_frame_equal(sbmlkit.synthetic_lipids().table, expected, rtol=1e-5)


def test_the_reference_files_converge_and_give_back_their_coefficients(reference):
    folder = reference / "lipoprotein"
    truth = pd.read_csv(folder / "synthetic_true_effects.tsv", sep="\t", dtype={"cluster": str})
    files = folder / "synthetic_lipids.tsv", folder / "synthetic_true_clusters.tsv"

    fit = sbmlkit.lipoprotein(*files, hold_out=["S14", "S15", "S16", "S17"], draws=1000, seed=1)

    s, errors = fit.summary, fit.tables["errors"]
    covered, rmse = recovery(fit.coefficients, truth.drop_duplicates(["cluster", "fraction"]))
    assert fit.converged and s["rhat"] <= 1.02 and s["ess"] >= 400 and s["divergences"] == 0
    assert not fit.report().warnings
    assert covered >= 22 and rmse <= 0.10
    assert (errors["fitted_error"] <= 0.5 * errors["sum_error"]).all()
    assert s["held_out_error"] <= 0.28 and 0.85 <= s["held_out_coverage"] <= 0.95
    assert s["held_out_sum_error"] == pytest.approx(0.537, abs=1e-3)
    assert s["zeros"] == "absent" and s["fits_data"]
    assert s["reverse_error"] < s["reverse_naive_error"] and 0.85 <= s["reverse_coverage"] <= 0.95
    values, flagged = fit.coefficients["nonzero_values"], fit.coefficients["rests_on_prior"]
    assert flagged[values < 15].all() and not flagged[values >= 100].any()
    np.testing.assert_allclose(fit.tables["shares"].groupby("cluster")["share"].sum(), 1)


def test_the_command_says_first_that_a_fit_has_not_converged(study, tmp_path, command):
    names = {"L001": "<b>x</b>", "L002": "=SUM(A1)", "S01": "$\\frac$", "1": "_$x$"}
    table = (
        study.table.rename(columns={"IDL": "$\\I$"})
        .assign(group=lambda t: t["subject"] < "S03")
        .replace(names)
    )
    table.loc[7, "serum"] = 0
    table.to_csv(tmp_path / "lipids.csv", index=False)
    study.clusters.replace(names).to_csv(tmp_path / "clusters.csv", index=False)
    new = table.query("subject == 'S02'").assign(subject="new").replace({"L030": "unknown"})
    new.to_csv(tmp_path / "new.csv", index=False)
    out = tmp_path / "out"

    status, printed = command(
        *("lipoprotein", tmp_path / "lipids.csv", "--clusters", tmp_path / "clusters.csv"),
        *("--serum", tmp_path / "new.csv", "--draws", 30, "--folds", 2, "--out", out),
    )

    summary, page = json.loads((out / "summary.json").read_text()), (out / "report.html").read_text()
    assert status == 0
    assert printed.startswith("\n".join([*summary["reading"], "Warning: The fit has not converged"]))
    assert next(iter(summary.items())) == ("converged", False)
    assert page.index("has not converged") < page.index("median absolute error")
    assert "1 of 150 rows were dropped: 1 where serum is zero" in printed
    assert "<b>x" not in page and "\n=SUM" not in (out / "clusters.tsv").read_text()
    fit = sbmlkit.open(out)
    assert list(fit.coefficients)[:5] == ["cluster", "fraction", "median", "lower", "upper"]
    assert "=SUM(A1)" in set(fit.clusters["lipid"])
    predicted = fit.predict_fractions(new)
    pd.testing.assert_frame_equal(predicted, fit.tables["fractions"], check_dtype=False)
    assert set(predicted.query("lipid == 'unknown'")["note"]) == {"the lipid was not fitted"}
    assert (predicted["median"].isna() == (predicted["note"] != "")).all()


def test_classes_in_the_names_are_the_default_clusters(study):
    patterns = {"1": "TG({}:2)", "2": "PC {}:1", "3": "ChoE({}:2)", "4": "SM d{}:1", "5": "PC O-{}:1"}
    names = {row.lipid: patterns[row.cluster].format(20 + row.Index) for row in study.clusters.itertuples()}

    fit = sbmlkit.lipoprotein(study.table.replace(names), **QUICK)

    assert set(fit.clusters["cluster"]) == {"TG", "PC", "ChoE", "SM", "PC O"}
    assert agreement(fit.clusters, study.clusters.replace(names)) == 1


def test_names_without_a_class_get_estimated_clusters(study):
    fit = sbmlkit.lipoprotein(study.table, n_clusters=3, **QUICK)

    assert fit.summary["cluster_source"] == "estimate"
    assert "take them as certain" in fit.report().to_text()


def test_one_fraction_one_cluster_and_two_subjects_recover_a_known_factor():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"lipid": np.repeat(range(40), 2), "subject": [1, 2] * 40, "LDL": rng.lognormal(size=80)}
    )
    table["serum"] = 2 * table["LDL"] * rng.lognormal(0, 0.05, 80)

    fit = sbmlkit.lipoprotein(table, dict.fromkeys(range(40), "all"), **QUICK | {"draws": 300, "folds": 4})

    assert fit.coefficients["median"].item() == pytest.approx(np.log(2), abs=0.05)
    assert fit.summary["folds"] == 2


def test_lipids_with_their_own_recovery_get_a_term_each_or_else_draw_a_warning(study):
    b = np.random.default_rng(0).normal(0, 0.6, 30)
    table = study.table.assign(serum=study.table["serum"] * np.exp(b).repeat(5))

    fit, without = (sbmlkit.lipoprotein(table, study.clusters, paper=on, **QUICK) for on in (False, True))

    scale = fit.tables["scales"].set_index("term").loc["b"]
    assert scale["lower"] < b.std() < scale["upper"]
    assert np.corrcoef(fit.tables["lipid_terms"]["median"], b)[0, 1] > 0.7
    assert "Lipids of one cluster differ" not in fit.report().to_text()
    assert "Lipids of one cluster differ" in without.report().to_text()
    assert without.predict_fractions(table.query("subject == 'S01'"))["detection"].notna().all()


def test_serum_in_another_unit_draws_a_warning(study):
    new = study.table.query("subject == 'S01'").eval("serum = 1000 * serum")

    assert (
        "Check the unit"
        in sbmlkit.lipoprotein(study.table, study.clusters, serum=new, **QUICK).report().to_text()
    )


@pytest.mark.parametrize(("divergences", "lengths"), [(0, [50, 50, 50]), (1, [50, 150])])
def test_short_chains_are_lengthened_and_divergent_ones_replaced(monkeypatch, divergences, lengths):
    study, efforts = generate(1, lipids=10, subjects=2), []

    def chain(cells, labels, effort, rng):
        efforts.append(effort.draws)
        return nuts_chain(cells, labels, effort, rng)._replace(divergences=divergences)

    monkeypatch.setattr(sampling, "nuts_chain", chain)

    effort = Effort(chains=2, draws=50, warmup=50, may_extend=True)
    posterior, faults = sampling.sample(study.cells, np.zeros(10, int), effort, 1, Runner())

    assert efforts[::2] == lengths and faults
    assert len(np.unique(posterior.parameters.scale[..., 0])) > 250 and posterior.labels.shape[:2] == (2, 150)


def test_the_result_does_not_depend_on_the_workers(study):
    one, two = (sbmlkit.lipoprotein(study.table, study.clusters, **QUICK | {"workers": n}) for n in (1, 2))

    pd.testing.assert_frame_equal(one.coefficients, two.coefficients, check_exact=True)


def test_without_the_extra_the_command_says_how_to_install_it(monkeypatch, command, tmp_path):
    monkeypatch.setitem(sys.modules, "nutpie", None)

    status, printed = command("lipoprotein", "demo", "--out", tmp_path / "out")

    assert status == 2 and 'pip install ".[bayes]"' in printed


def test_reproduce_calls_its_data_synthetic_and_judges_each_finding():
    study = sbmlkit.reproduce("lipoprotein", draws=40, folds=2, workers=1)

    verdicts = study.findings.set_index("finding")["verdict"]
    assert "synthetic" in study.report().title
    assert verdicts["The clusters follow the real grouping (Table 1)"].startswith("holds")
    # 160 draws cannot reach an effective sample size of 400.
    assert verdicts["The joint model converges, and most lipids settle in one cluster"].startswith("fails")
