"""How often the likely parents hold the true one, and whether the exported model passes in RoadRunner.

python benchmarks/expansion_accuracy.py parents
python benchmarks/expansion_accuracy.py coupled    # after `sbmlkit data humphrey2013`
"""

import sys

import numpy as np
import pandas as pd
import roadrunner

import sbmlkit
from sbmlkit.analyses.expansion.method.tables import credible_parents
from sbmlkit.analyses.expansion.synthetic import synthetic_study

# The weights were chosen on seed 100, which is not among these.
SEEDS, SITES = range(5), 600
SCENARIOS = {
    "noise 5%": {"noise": 0.05},
    "noise 15%": {},
    "noise 30%": {"noise": 0.3},
    "noise 15%, prior lacks 30% of the edges": {"known": 0.7},
}


def parents_of(seed, **scenario):
    """A row for each explained site that has a true parent."""
    data = synthetic_study(SITES, seed=seed, **scenario)
    result = sbmlkit.expand(
        sites=data.sites, prior=data.prior, inputs=data.inputs, seed=seed, rewirings=0, exports=False
    )
    sites = result.sites.merge(data.truth[["site", "parent"]]).set_index("site")
    likely = credible_parents(result.parents).groupby("site")["parent"].agg(set)[sites.index]
    # A random set is drawn from the site's candidates: the prior's parents in the model, and the core.
    core, inside = result.tables["core_inputs"], pd.concat([result.tables["core_inputs"], result.sites])
    named = data.prior.merge(inside, left_on="source", right_on="gene").groupby("target")["site"].agg(set)
    offered = [
        (named.get(row.gene, set()) | set(core["site"]) | likely[row.Index]) - {row.Index}
        for row in sites.itertuples()
    ]
    size = likely.map(len)
    return pd.DataFrame(
        {
            "holds the true parent": [
                parent in chosen for parent, chosen in zip(sites["parent"], likely, strict=True)
            ],
            "set size": size,
            "candidates": list(map(len, offered)),
            "random set": size
            * [(parent in pool) / len(pool) for parent, pool in zip(sites["parent"], offered, strict=True)],
            "model's own parent": sites["input1"] == sites["parent"],
        }
    )


def parents():
    rows = {
        name: pd.concat(parents_of(seed, **options) for seed in SEEDS).mean()
        for name, options in SCENARIOS.items()
    }
    print(pd.DataFrame(rows).T.round(3).to_string())


def coupled():
    for paper in (True, False):
        result = sbmlkit.expand("humphrey2013", paper=paper, seed=0, rewirings=0, workers=1)
        sites = result.sites.set_index("site")
        data = result.tables["time_courses"].pivot(index="site", columns="time").loc[sites.index]
        runner = roadrunner.RoadRunner(result.files["model.xml"])
        runner.integrator.relative_tolerance = 1e-8
        p = np.array(runner.simulate(times=[0, *data["mean"].columns], selections=list(sites["sbml_id"]))).T
        cost = (((p[:, 1:] / p[:, :1] - data["mean"]) / data["error"]) ** 2).sum(axis=1)
        passing = cost < sites["limit"]
        print(
            f"paper={paper}: {passing.sum()} of {len(sites)} sites pass ({passing.mean():.2%}); "
            f"the cost moves by at most {(cost - sites['cost']).abs().max():.3g}"
        )


if __name__ == "__main__":
    {"parents": parents, "coupled": coupled}[sys.argv[1]]()
