"""ADAPT against known truths and held-out data: the figures of docs/adapt.md.

python benchmarks/adapt_accuracy.py [STUDY]...    # by default all of STUDIES
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

import sbmlkit
from sbmlkit.analyses.adapt.inputs import merge_settings, prepare
from sbmlkit.analyses.adapt.method.whole_course import priors
from sbmlkit.analyses.adapt.method.whole_course.draws import Draws
from sbmlkit.analyses.adapt.method.whole_course.posterior import Posterior
from sbmlkit.analyses.adapt.method.whole_course.scouts import searches_of
from sbmlkit.estimation.sampler import Effort, nuts

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from drifting_pathways import TRUTH, branched_problem, fold_at
from drifting_truths import chain_truth, diet_truth, hepalip2_truth, scores

OPTIONS = {"samples": 200, "segments": 42, "seed": 0, "workers": 1}
FIRST_SEED = 200  # lower ones served to choose the priors
CASES = {  # the generator, how much drifts, data sets, members
    "HepaLip2, few drift": (hepalip2_truth, "few", 20, 300),
    "HepaLip2, many": (hepalip2_truth, "many", 6, 300),
    "HepaLip2, mixed": (hepalip2_truth, "mixed", 5, 200),
    "HepaLip2, none": (hepalip2_truth, "none", 3, 200),
    "diet, few": (diet_truth, "few", 3, 200),
    "diet, none": (diet_truth, "none", 3, 100),
    "chain, few": (chain_truth, "few", 2, 150),
    "chain, many": (chain_truth, "many", 3, 150),
}


def pooled(rows):
    means = pd.DataFrame(rows).mean()
    return {
        "data sets": len(rows),
        "error": means["squared_error"] ** 0.5,
        "nothing changes": means["nothing_changes"] ** 0.5,
        **means.filter(regex="^(parameters|hidden|outputs)_covered|interval_score|usable"),
        "moved_covered": means["moved_covered"] / means["moved"] if means["moved"] else np.nan,
        "named": means["named"] * len(rows),
        "wrongly_named": means["wrongly_named"] * len(rows),
        "suspected": means["suspected"] * len(rows),
        "fits": means["fits"],
    }


def show(label, row):
    print(label, "|", ", ".join(f"{key} {value:.3g}" for key, value in row.items()), flush=True)


def truths(cases=CASES):
    for label in cases:
        make, how, count, samples = CASES[label]
        made, options = (make(FIRST_SEED + k, how) for k in range(count)), OPTIONS | {"samples": samples}
        show(label, pooled([scores(truth, sbmlkit.adapt(truth.problem, **options)) for truth in made]))


def genes(count=6):
    """The error of the parameters that have genes, where all drift."""
    rows = {"no genes": [], "true genes": [], "wrong genes": []}
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        truth = hepalip2_truth(seed, "many")
        tables = {}, truth.genes(seed), truth.genes(seed, wrong=True)
        for (label, own), given in zip(rows.items(), tables, strict=True):
            result = sbmlkit.adapt(truth.problem, **given, **OPTIONS | {"samples": 48})
            own.append(scores(truth, result, list(tables[1]["couples"]["parameter"])))
            if given:
                print(seed, label, result.summary["genes"], flush=True)
    for label, own in rows.items():
        show(label, pooled(own))


def named(count=2):
    """With `vary` naming the one parameter of five that drifts."""
    for name, fold in [*((name, 2.5) for name in TRUTH), ("V2", 0.6)]:
        rows = []
        for seed in range(count):
            result = sbmlkit.adapt(
                branched_problem(name, fold, seed=seed), vary=[name], **OPTIONS | {"segments": 50}
            )
            change = result.changes.iloc[1:]
            true = fold_at(change["time"], fold)
            covered = (change["lower"] <= true) & (true <= change["upper"])
            widths = (change["upper"] - change["lower"]) / true
            rows.append([(change["median"] / true - 1).abs().max(), covered.mean(), widths.median()])
        means = dict(zip(("largest error", "covered", "width"), np.mean(rows, axis=0), strict=True))
        show(f"{name} x{fold}", means | {"worst": np.max(rows, axis=0)[0]})


def left_out():
    print(sbmlkit.adapt("hepalip2", validate=True, **OPTIONS).summary["validation"], flush=True)


def stability():
    """Do finer numerics move HepaLip2's conclusions further than another seed does?"""
    changes = {
        "": {},
        "another seed": {"seed": 1},
        "twice the knots": {"knots": 4},
        "tolerance 1e-7": {"tolerance": 1e-7},
    }
    for label, options in changes.items():
        result = sbmlkit.adapt("hepalip2", **OPTIONS | {"samples": 400} | options)
        drift = result.drift.set_index("id").join(result.determinacy.set_index("id")[["level", "direction"]])
        first = drift if not label else first  # noqa: F821
        columns, drift = ["verdict", "level", "direction"], drift.loc[first.index]
        print(
            label or "default",
            result.summary["accepted"],
            result.summary["genes"],
            list(drift.query("verdict == 'drifts'").index),
        )
        print(
            "largest change of a probability:",
            (drift["probability"] - first["probability"]).abs().max().round(2),
        )
        print(first[columns].compare(drift[columns]).to_string(), flush=True)


def against_nuts(draws=600):
    """The bands' ends beside those of NUTS on the same posterior, with the kinds of drift summed out."""
    problem = branched_problem(seed=0, noise=0.1)
    result = sbmlkit.adapt(problem, vary=["V2"], **OPTIONS | {"samples": draws})
    prepared = prepare(problem, merge_settings(problem, vary=["V2"]), paper=False)
    posterior = Posterior(prepared.studies, prepared.genes, [], 2)
    prior, size = posterior.groups[0].prior, len(posterior.columns)
    one = Draws(posterior, searches_of(posterior, 1e-3, 1e-6), [np.random.default_rng(0)], drifts=True)
    one.means[:], one.errors[:] = posterior.noise.means(one.tables, posterior.points.typical[None])
    members = result.ensemble.conditions["treated"]
    baselines = [posterior.baseline.coordinates_of(row) for row in members.parameters]
    fitted = np.hstack([baselines, np.log(members.drift.values[:, 1:, 0] / members.drift.values[:, :1, 0])])
    mean, root = fitted.mean(axis=0), np.linalg.cholesky(np.cov(fitted.T))  # only to speed up the sampler
    precisions = np.linalg.inv(prior.covariances)
    shares = np.log(priors.KIND_ODDS) + np.linalg.slogdet(precisions)[1] / 2

    def log_density(position):
        baseline, drift = np.split(mean + root @ position, [size])
        one.x[0, :size] = baseline
        one.place(0, one.all, np.append(0, drift)[None, None])
        residuals = (one.predict(one.x, one.all)[0] - one.means[0]) / one.errors[0]
        one.differentiate(one.all)
        [(by_baseline, by_drift)], kinds = one.jacobians[0], shares - precisions @ drift @ drift / 2
        gradient = np.vstack([by_baseline, by_drift[0, 1:]]) @ (residuals / one.errors[0])
        gradient += np.append(baseline, softmax(kinds) @ (precisions @ drift))
        return logsumexp(kinds) - (residuals @ residuals + baseline @ baseline) / 2, -gradient @ root

    chain = nuts(
        log_density, np.zeros(len(mean)), Effort(draws=2 * draws, warmup=300), np.random.default_rng(0)
    )
    ours, theirs = (np.quantile(x, [0.025, 0.975], axis=0) for x in (fitted, mean + chain.positions @ root.T))
    gaps = np.abs(ours - theirs).max(axis=0) / np.ptp(theirs, axis=0)
    print(
        "differences of the ends, over the width: baselines",
        gaps[:size].round(2),
        "drift",
        gaps[size:].round(2),
    )


STUDIES = {study.__name__: study for study in (truths, genes, named, left_out, stability, against_nuts)}

if __name__ == "__main__":
    for name in sys.argv[1:] or STUDIES:
        STUDIES[name]()
