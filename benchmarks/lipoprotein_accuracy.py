"""Accuracy of the lipoprotein regression on synthetic data: the figures in docs/lipoprotein.md.

    python benchmarks/lipoprotein_accuracy.py fixed|wrong-model|labels|joint|joint-serum|numpyro

Seed 2007 is the demo's data; seeds 1-10 played no part in developing the method.
"""

import sys
import time

import numpy as np
import pandas as pd
from lipoprotein import numpyro_fit, our_fit

import sbmlkit
from sbmlkit.methods.lipoprotein.clustering import Grouping, adjusted_rand_index, estimate_labels
from sbmlkit.methods.lipoprotein.model import Cells
from sbmlkit.methods.lipoprotein.sampling import Effort
from sbmlkit.methods.lipoprotein.synthetic import generate
from sbmlkit.papers.lipoprotein import agreement, recovery

SEEDS = (2007, *range(1, 11))
DIAGNOSTICS = ("rhat", "ess", "divergences")


def fixed(seed):
    """True labels: convergence, recovery, and prediction with each subject left out in turn."""
    study = sbmlkit.synthetic_lipids(seed)
    fit = sbmlkit.lipoprotein(study.table, study.clusters, folds=17, draws=1000, seed=seed, workers=1)
    covered, rmse = recovery(fit.coefficients, study.coefficients)
    errors = ("held_out_error", "held_out_sum_error", "held_out_coverage")
    reverse = ("reverse_error", "reverse_naive_error", "reverse_coverage")
    return {"covered": covered, "rmse": rmse} | {
        key: fit.summary[key] for key in DIAGNOSTICS + errors + reverse
    }


def wrong_model(seed):
    """Each lipid gets its own recovery (SD 0.2 on the log scale), for which the model has no term."""
    table, clusters, truth = sbmlkit.synthetic_lipids(seed)
    table["serum"] *= np.random.default_rng([seed, 1]).lognormal(0, 0.2, 210).repeat(17)
    fit = sbmlkit.lipoprotein(table, clusters, draws=1000, seed=seed, workers=1)
    covered, rmse = recovery(fit.coefficients, truth)
    keys = (*DIAGNOSTICS, "lipid_effect_share", "held_out_error", "held_out_sum_error", "held_out_coverage")
    return {"covered": covered, "rmse": rmse} | {key: fit.summary[key] for key in keys}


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


def tabulate(study, seeds=SEEDS):
    table = pd.DataFrame([study(seed) for seed in seeds], index=seeds)
    print(pd.concat([table, table.iloc[1:].agg(["min", "median", "max"])]).round(3).to_string(), flush=True)


if __name__ == "__main__":
    {
        "fixed": lambda: tabulate(fixed),
        "wrong-model": lambda: tabulate(wrong_model, SEEDS[:4]),
        "labels": lambda: tabulate(labels),
        "joint": lambda: tabulate(joint),
        "joint-serum": lambda: tabulate(lambda seed: joint(seed, composition=False), SEEDS[:2]),
        "numpyro": against_numpyro,
    }[sys.argv[1]]()
