"""Accuracy of the lipoprotein regression on synthetic data: the figures in docs/lipoprotein.md.

    python benchmarks/lipoprotein_accuracy.py STUDY [SEED...]

STUDY is fixed, own-recovery, censored, reverse, reverse-many, labels, joint, joint-serum or numpyro.
Seed 2007 is the demo's data; by default seeds 1-10 follow it.
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from lipoprotein import numpyro_fit, our_fit

import sbmlkit
from sbmlkit.analyses.lipoprotein.method.clustering import Grouping, adjusted_rand_index, estimate_labels
from sbmlkit.analyses.lipoprotein.method.model import Cells
from sbmlkit.analyses.lipoprotein.method.synthetic import generate
from sbmlkit.estimation.sampler import Effort
from sbmlkit.papers.lipoprotein import agreement, recovery

SEEDS = (2007, *range(1, 11))
DIAGNOSTICS = ("rhat", "ess", "divergences")


def fixed(seed):
    """True labels: convergence, recovery, and prediction of held-out subjects."""
    study = sbmlkit.synthetic_lipids(seed)
    fit = sbmlkit.lipoprotein(study.table, study.clusters, draws=1000, seed=seed, workers=1)
    covered, rmse = recovery(fit.coefficients, study.coefficients)
    errors = ("held_out_error", "held_out_sum_error", "held_out_coverage")
    reverse = ("reverse_error", "reverse_share_error", "reverse_coverage")
    return {"covered": covered, "rmse": rmse} | {
        key: fit.summary[key] for key in DIAGNOSTICS + errors + reverse
    }


def own_recovery(seed):
    """A small study in which each lipid has its own recovery, fitted with and without a term for it."""
    table, clusters, truth = sbmlkit.synthetic_lipids(seed, lipids=60)
    table["serum"] *= np.random.default_rng([seed, 1]).lognormal(0, 0.5, 60).repeat(17)
    found = {}
    for name, paper in (("", False), (" without", True)):
        fit = sbmlkit.lipoprotein(table, clusters, paper=paper, folds=2, chains=2, draws=500, seed=seed)
        both = fit.coefficients.merge(truth).query("nonzero_values >= 17")
        found[f"share covered{name}"] = both["a"].between(both["lower"], both["upper"]).mean()
        found[f"held_out_error{name}"] = fit.summary["held_out_error"]
    return found


def physiological_study(seed, lipids_per_class=(14, 12, 8, 6), subjects=12):
    """Synthetic lipids that the model did not generate, and each class's true log recovery of each fraction.

    A subject has a level of each lipoprotein, of each class and of each lipid. Serum is the exact sum of the
    true amounts. A fraction is measured after a loss, with its own noise; shares are Dirichlet, noise gamma.
    """
    rng = np.random.default_rng([seed, 19])
    usual = {"TG": [12, 2, 4, 2], "PC": [3, 1, 7, 9], "CE": [2, 1.5, 12, 5], "SM": [2, 1, 9, 7]}
    fractions, label = ["VLDL", "IDL", "LDL", "HDL"], np.repeat(range(4), lipids_per_class)
    shares = np.array([rng.dirichlet(3 * np.array(list(usual.values())[g])) for g in label])

    def gamma(cv, *shape):
        return rng.gamma(cv**-2, cv**2, shape)

    level = rng.lognormal(0, 1.2, len(label)) * gamma(0.3, subjects, len(label))
    level *= gamma(0.25, subjects, 4)[:, label]
    true = level[..., None] * shares * gamma(0.45, subjects, 1, 4) * gamma(0.2, subjects, len(label), 4)
    a = rng.uniform(-0.3, 0.7, (4, 4))
    measured = true * np.exp(-a[label]) * gamma(0.08, subjects, 1, 4) * gamma(0.06, *true.shape)
    names = [f"{list(usual)[g]} {30 + i % 60}:{1 + i // 60}" for i, g in enumerate(label)]
    rows = pd.MultiIndex.from_product([range(subjects), names], names=["subject", "lipid"])
    table = pd.DataFrame(measured.reshape(-1, 4), rows, fractions)
    table.insert(0, "serum", (true.sum(axis=-1) * gamma(0.1, subjects, len(label))).ravel())
    truth = pd.DataFrame(a, pd.Index(usual, name="cluster"), pd.Index(fractions, name="fraction"))
    return table, truth.stack().rename("a").reset_index()


def with_gaps(table, seed, mark="<LOD", limits="table", censored=0.15, missing=0.05):
    """Write the lowest values as `mark`, with one limit for the table or for each lipid or column."""
    if limits == "lipid":
        limit = table.stack().groupby("lipid").quantile(censored)
        below = table.lt(limit[table.index.get_level_values("lipid")].to_numpy(), axis=0)
    else:
        below = table < (table.stack() if limits == "table" else table).quantile(censored)
    lost = np.random.default_rng([seed, 5]).random(table.shape) < missing
    return table.astype(object).mask(below, mark).mask(lost, "").reset_index()


def censored(seed):
    """Coverage of the true a by 95% intervals, with 15% censored and 5% missing, however they are written."""
    table, truth = physiological_study(seed)
    tables = {"complete": table.reset_index()} | {
        f"{mark or 'empty'} by {limits}": with_gaps(table, seed, mark, limits)
        for mark, limits in (
            ("<LOD", "table"),
            ("0", "table"),
            ("", "table"),
            ("<LOD", "column"),
            ("0", "lipid"),
        )
    }
    found = {}
    for name, data in tables.items():
        fit = sbmlkit.lipoprotein(data, folds=0, chains=2, draws=300, seed=seed, workers=1)
        found[name] = recovery(fit.coefficients, truth)[0] / len(truth)
    return found


def reverse(seed, times=1):
    """Held-out subjects of that study, with its gaps. The folds have chains of their own."""
    table = with_gaps(physiological_study(seed, times * np.array([14, 12, 8, 6]))[0], seed)
    summary = sbmlkit.lipoprotein(table, chains=2, draws=20, seed=seed, workers=1).summary
    keys = "held_out_coverage", "reverse_error", "reverse_share_error", "reverse_coverage"
    return {key: summary[key] for key in keys}


def labels(seed):
    """Estimated labels. The lipids are shuffled, as the generator lists them by cluster."""
    study, rng = generate(seed), np.random.default_rng(seed)
    order = rng.permutation(len(study.labels))
    cells = Cells(study.cells.serum[:, order], study.cells.amounts[:, order])
    return {
        name: adjusted_rand_index(estimate_labels(cells, Grouping(5, 10, used), rng)[0], study.labels[order])
        for name, used in (("ari", True), ("ari_from_serum_alone", False))
    }


def joint(seed, composition=True):
    study = sbmlkit.synthetic_lipids(seed)
    start = time.process_time()
    fit = sbmlkit.lipoprotein(
        study.table, "joint", composition=composition, folds=0, draws=1000, seed=seed, workers=1
    )
    found = {key: float(fit.summary[key]) for key in ("converged", *DIAGNOSTICS, "chain_agreement")}
    return found | {"ari": agreement(fit.clusters, study.clusters), "cpu": time.process_time() - start}


def against_numpyro():
    """Two full chains each: effective samples per CPU second, and agreement of the posteriors."""
    study, effort = generate(2007), Effort(chains=2)
    fits = {"sbmlkit": our_fit(study, effort), "NumPyro": numpyro_fit(study, effort)}
    for name, (fit, seconds) in fits.items():
        print(f"{name}: {seconds:.1f} s, ESS {fit.worst_ess:.0f}, R-hat {fit.worst_rhat:.3f}")
    ours, theirs = (fit.parameters for fit, _ in fits.values())
    for name, mine, other in zip(ours._fields, ours, theirs, strict=True):
        lower, median, upper = np.quantile(mine, [0.16, 0.5, 0.84], axis=(0, 1))
        gap = np.abs(median - np.median(other, axis=(0, 1))) / ((upper - lower) / 2)
        print(f"The medians of {name} differ by at most {gap.max():.2f} posterior SD")


def tabulate(study, seeds):
    table = pd.DataFrame([study(seed) for seed in seeds], index=seeds)
    further = table.drop(SEEDS[0], errors="ignore").agg(["min", "median", "mean", "max"])
    print(pd.concat([table, further]).round(3).to_string(), flush=True)


STUDIES = {
    "fixed": fixed,
    "own-recovery": own_recovery,
    "censored": censored,
    "reverse": reverse,
    "reverse-many": partial(reverse, times=5),
    "labels": labels,
    "joint": joint,
    "joint-serum": partial(joint, composition=False),
}

if __name__ == "__main__":
    if sys.argv[1] == "numpyro":
        against_numpyro()
    else:
        tabulate(STUDIES[sys.argv[1]], list(map(int, sys.argv[2:])) or SEEDS)
