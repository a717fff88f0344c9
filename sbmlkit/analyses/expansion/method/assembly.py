"""Join each site's likeliest parents into one network without loops, in which every fit holds."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sbmlkit.analyses.expansion.method.fitting import LogFitter
from sbmlkit.analyses.expansion.method.kinetics.network import respond, sampled


def assemble(options: np.ndarray, odds: np.ndarray, fitter: LogFitter) -> tuple[np.ndarray, np.ndarray]:
    """Return a fit for each site that can have one, parents first, and p at time 0 and the measured times:
    (condition, node, time).

    A site joins once the parents of its best option have, and is fitted again to their curves as they then
    are. It moves on to its next option if that fails, or if the parents never can join.
    """
    data = fitter.data
    order = np.lexsort((-odds, options["site"]))
    options, odds = options.take(order), odds[order]
    curves = np.zeros((len(data.core), len(data.mean), data.core.shape[2]))
    curves[:, : data.core.shape[1]] = data.core
    # The last entry stands for the missing second parent.
    inside, model = np.append(data.is_core, True), [options[:0]]
    while len(options):
        best = np.flatnonzero(np.diff(options["site"], prepend=-1))
        ready = best[inside[options["input1"][best]] & inside[options["input2"][best]]]
        keep = np.ones(len(options), bool)
        if len(ready):
            joined, own = _settled(options[ready], curves, fitter)
            curves[:, joined["site"]], inside[joined["site"]], keep[ready] = own, True, False
            fitter.set_curves(joined["site"], own)
            model.append(joined)
        else:
            keep[_loop_breakers(options, odds, best, len(inside))] = False
        keep &= ~inside[options["site"]]
        while True:
            possible = inside.copy()
            possible[options["site"][keep]] = True
            if not (lost := keep & ~(possible[options["input1"]] & possible[options["input2"]])).any():
                break
            keep &= ~lost
        options, odds = options.compress(keep), odds[keep]
    return np.concatenate(model), sampled(curves, data.grid.fine)


def _settled(options: np.ndarray, curves: np.ndarray, fitter: LogFitter) -> tuple[np.ndarray, np.ndarray]:
    """Those that still explain their sites when fitted again and run on the fine grid, and their curves."""
    data, options = fitter.data, fitter.refit(options)
    fits, sites = fitter.constants(options), options["site"]
    own = np.stack([respond(fits, parents, data.grid.fine) for parents in curves])
    cost = data.misfit(sites, data.levelled(sites, data.logs_of(sampled(own, data.grid.fine))))
    passes = np.isfinite(options["evidence"]) & data.explains(sites, cost)
    options["cost"] = cost
    return options[passes], own[:, passes]


def _loop_breakers(options: np.ndarray, odds: np.ndarray, best: np.ndarray, nodes: int) -> np.ndarray:
    """In each loop of best options, the one whose site loses least by taking its next."""
    sites = options["site"][best]
    parents = np.concatenate([options[field][best] % nodes for field in ("input1", "input2")])
    graph = coo_array((np.ones(len(parents)), (parents, np.tile(sites, 2))), shape=(nodes, nodes))
    loop = connected_components(graph, connection="strong")[1][sites]
    has_next = np.append(options["site"], -1)[best + 1] == sites
    kept_share = np.where(has_next, np.append(odds, 0.0)[best + 1] / odds[best], -1.0)
    order = np.argsort(-kept_share, kind="stable")
    _, first, sizes = np.unique(loop[order], return_index=True, return_counts=True)
    return np.asarray(best[order[first[sizes > 1]]])
