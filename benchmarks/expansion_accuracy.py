"""How far an expansion's sites, edges and exported model can be trusted.

python benchmarks/expansion_accuracy.py noise
python benchmarks/expansion_accuracy.py parents
python benchmarks/expansion_accuracy.py coupled    # after `sbmlkit data humphrey2013`
"""

import sys

import numpy as np
import pandas as pd
import roadrunner
from scipy.integrate import solve_ivp
from scipy.interpolate import PchipInterpolator

import sbmlkit
from sbmlkit.analyses.expansion.synthetic import THREE_INHIBITORS, TIMES, synthetic_study

# The method's constants were chosen on seeds 100 and 101, which are not among these.
SEEDS, SITES = range(3), 600
QUICK = {"controls": False, "rewirings": 0, "exports": False, "workers": 1}
SCENARIOS = {
    "15% noise, no inhibitor": {"fitted": False},
    "15% noise": {},
    "5% noise": {"noise": 0.05},
    "30% noise": {"noise": 0.3},
    "the prior lacks 30%": {"known": 0.7},
    "the prior lacks 30%, no inhibitor": {"known": 0.7, "fitted": False},
    "the prior lacks 70%": {"known": 0.3},
    "the prior lacks all, no inhibitor": {"known": 0.0, "fitted": False},
    "other kinetics": {"foreign": True},
    "other kinetics, the prior lacks 30%": {"foreign": True, "known": 0.7},
    "the same, no inhibitor": {"foreign": True, "known": 0.7, "fitted": False},
}


def foreign_tables(study, rng):
    """The same network with kinetics that no motif has, and heavy-tailed noise on intensities from time 0.

    Both enzymes saturate, and the parent acts through a power of 1 to 2, on top of a basal rate.
    """
    inputs = study.inputs.pivot(index="time", columns=["condition", "site"], values="value")
    names = pd.Index([*inputs["control"].columns, *study.truth["site"]])
    parent, lowers = names.get_indexer(study.truth["parent"]), (study.truth["motif"] == "dephos").to_numpy()
    speed, rest, half, power, basal = np.exp(
        rng.uniform(*np.log([[0.1, 0.03, 0.5, 1, 0.02], [5, 0.3, 3, 2, 0.4]]), (len(parent), 5))
    ).T
    start = np.append(inputs["control"].iloc[0], rest)

    def course(condition):
        curves = PchipInterpolator(inputs.index, inputs[condition])

        def rates(time, p):
            drive = (
                basal + (1 - basal) * (np.append(curves(max(time, 0)), p.clip(0)) / start)[parent] ** power
            )
            on, off = (
                (1 - p) / (half + 1 - p) * (half + 1 - rest) / (1 - rest),
                p / (half + p) * (half + rest) / rest,
            )
            return speed * rest * np.where(lowers, on - drive * off, drive * on - off)

        return solve_ivp(rates, (-300, TIMES[-1]), rest, "BDF", times, rtol=1e-5, atol=1e-8).y

    def noisy(rows, values):
        noise = 0.11 * rng.standard_t(4, (3, values.size))
        return pd.concat([rows.assign(value=values.ravel() * np.exp(draw)) for draw in noise])

    times, rows = np.append(0, TIMES), study.truth[["site"]]
    control, at_20 = course("control"), np.searchsorted(np.append(0, TIMES), 20)
    ratios = [
        noisy(rows.assign(condition=name, time=20), (course(name) / control)[:, at_20])
        for name in THREE_INHIBITORS
    ]
    sites = noisy(rows.merge(pd.DataFrame({"time": times}), "cross"), 1e7 * control)
    return {"sites": sites, "perturbations": pd.concat(ratios)}


def edges_of(seed, fitted=True, foreign=False, **scenario):
    study = synthetic_study(
        SITES // 2 if foreign else SITES, seed=seed, inhibitors=THREE_INHIBITORS, **scenario
    )
    tables = {name: getattr(study, name) for name in ("sites", "prior", "inputs", "perturbations")}
    tables |= foreign_tables(study, np.random.default_rng(seed)) if foreign else {}
    result = sbmlkit.expand(**tables, fit_perturbation=list(THREE_INHIBITORS) * fitted, seed=seed, **QUICK)
    truth = study.truth.set_index("site")["parent"]
    sure = result.edges.query("stability >= 0.8 and relation != 'bypass'")
    heavy = result.edges.query("weight >= 0.8 and relation in ('substrate', 'interaction')")
    return {
        "named": len(heavy),
        "named and true": (heavy["site"].map(truth) == heavy["parent"]).sum(),
        "true sites": len(truth),
        "explained": len(result.sites),
        "true parent": (result.sites["site"].map(truth) == result.sites["input1"]).sum(),
        "stable": len(sure),
        "stable and true": (sure["site"].map(truth) == sure["parent"]).sum(),
    }


def parents():
    for name, options in SCENARIOS.items():
        total = pd.DataFrame([edges_of(seed, **options) for seed in SEEDS]).sum()
        print(
            f"{name}: explained {total['explained'] / total['true sites']:.0%}, true parent "
            f"{total['true parent'] / total['explained']:.0%}, stable "
            f"{total['stable'] / total['explained']:.0%}, of those true "
            f"{total['stable and true'] / total['stable']:.0%}; of the prior's {total['named']} edges with a "
            f"weight of 80%, {total['named and true']} are true",
            flush=True,
        )


def noise():
    """800 sites in triplicate at 9 times: pure noise, and responding sites with their samples shuffled."""
    study, sizes = synthetic_study(800), {"pure noise": [], "shuffled samples": []}
    basal = study.sites.query("time == 1").assign(time=0.0)
    rows = pd.concat([basal, study.sites]).sort_values(["site", "time"], kind="stable")
    for seed in range(40):
        rng = np.random.default_rng(seed)
        real = np.log2(rows["value"].to_numpy()).reshape(800, -1)
        real[:, :3] = rng.normal(0, 0.15 / np.log(2), (800, 3))
        for name, values in zip(
            sizes, (rng.normal(0, 0.3, real.shape), rng.permutation(real, axis=1)), strict=True
        ):
            tables = {
                "sites": rows.assign(value=values.ravel()),
                "prior": study.prior,
                "inputs": study.inputs,
            }
            sizes[name].append(len(sbmlkit.expand(**tables, log2=True, seed=seed, **QUICK).sites))
    for name, found in sizes.items():
        print(f"{name}: no site in {found.count(0)} of {len(found)} runs; at most {max(found)}")


def coupled():
    result = sbmlkit.expand("humphrey2013", seed=0, **QUICK | {"exports": True})
    sites = result.sites.set_index("site")
    data = result.tables["time_courses"].pivot(index="site", columns="time").loc[sites.index]
    runner = roadrunner.RoadRunner(result.files["model.xml"])
    runner.integrator.relative_tolerance = 1e-8
    p = np.array(runner.simulate(times=list(data["fit"].columns), selections=list(sites["sbml_id"]))).T
    fit, error = (data[column].to_numpy(float) for column in ("fit", "error"))
    print(
        f"{len(sites)} sites differ from their fits by at most "
        f"{np.abs((p / p[:, :1] * fit[:, :1] - fit) / error).max():.2g} errors"
    )


if __name__ == "__main__":
    {"noise": noise, "parents": parents, "coupled": coupled}[sys.argv[1]]()
