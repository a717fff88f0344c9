"""The default search and each of its controls, as tasks for the runner."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.data import LogData
from sbmlkit.analyses.expansion.method.fitting import LogFitter
from sbmlkit.analyses.expansion.method.folds import is_regulated
from sbmlkit.analyses.expansion.method.layers import layers_of
from sbmlkit.analyses.expansion.method.pairs import rewire, site_pairs
from sbmlkit.analyses.expansion.method.points import Points
from sbmlkit.analyses.expansion.method.response import find_response
from sbmlkit.analyses.expansion.method.search import Prior, Search
from sbmlkit.analyses.expansion.method.stability import resampled_weights
from sbmlkit.analyses.expansion.method.weights import normalised, parent_sets
from sbmlkit.runs.runner import Arrays, member_generator

SHUFFLED, HELD_OUT = "shuffled_times", "held_out_replicates"
# Parents of less weight are dropped.
_LEAST_WEIGHT = 2e-3
_CONTROL_STREAM = 3


@dataclass(frozen=True)
class SearchSettings:
    """`scores_controls` says that perturbation data will score the rewired priors' predictions."""

    data_driven: bool
    compiled: bool
    scores_controls: bool
    fdr: float
    seed: int
    threads: int


def prior_of(edges: pd.DataFrame, nodes: pd.DataFrame, pairs: np.ndarray) -> Prior:
    genes, sources = nodes["gene"].str.casefold(), edges["source"].str.casefold()
    enzyme, source = (genes.isin(known).to_numpy() for known in (sources[edges["enzyme"]], sources))
    return Prior(pairs, pd.factorize(genes)[0], enzyme, source)


def run_search(
    task: int | str, *, data: LogData, edges: pd.DataFrame, nodes: pd.DataFrame, settings: SearchSettings
) -> Arrays:
    """Run a control by its name, or the search on a prior: 0 is the true one, and other numbers are rewired.

    A search returns the arrays of `run_growth`, in which `fits` has every likely set of parents, and more on
    those and on the model for its tables.
    """
    rewiring = task if isinstance(task, int) else 0
    rng = member_generator(settings.seed, rewiring)
    prior = prior_of(edges, nodes, site_pairs(rewire(edges, nodes, rng) if rewiring else edges, nodes))

    def searched(points: Points = data.points) -> Search:
        own = data
        if points is not data.points:
            own = replace(data, points=points, response=find_response(points, settings.fdr))
        search = Search(_fitter(own, settings), prior, data_driven=settings.data_driven)
        search.run(rng)
        return search

    if task == SHUFFLED:
        return _counts(searched(data.points.shuffled(member_generator(settings.seed, 0, _CONTROL_STREAM))))
    if task == HELD_OUT:
        kept, left = data.points.held_out()
        search = searched(kept)
        return _counts(search) | _held_out_errors(search, left)
    search = searched()
    return _counts(search) | _arrays(
        search, rng, predicts=not rewiring or settings.scores_controls, own=not rewiring
    )


def _fitter(data: LogData, settings: SearchSettings) -> LogFitter:
    if settings.compiled:
        return LogFitter(data, settings.threads)
    from sbmlkit.analyses.expansion.method.reference import ReferenceLogFitter

    return ReferenceLogFitter(data)


def _counts(search: Search) -> Arrays:
    return {
        "responding": np.array(search.data.response.responds.sum()),
        "explained": np.array(len(search.model)),
    }


def _held_out_errors(search: Search, left: np.ndarray) -> Arrays:
    """The RMS errors in log2 on the replicates that were `left` out. Each has a level of its own."""
    data, sites = search.data, search.model["site"]
    left, points = left[sites], data.points
    # A fold change is 1 at time 0 in every replicate.
    implied = (points.columns["time"] == 0) & ~points.columns.index.isin(points.column_of) & ~points.is_ratio
    left[:, implied.to_numpy()] = 0.0
    counted = ~np.isnan(left)
    counts = counted @ data.groups
    degrees = np.maximum(counts - 1, 0).sum()

    def rms(predicted: np.ndarray | float) -> np.ndarray:
        errors = np.where(counted, left - predicted, 0.0)
        squares = (errors**2).sum() - ((errors @ data.groups) ** 2 / np.maximum(counts, 1)).sum()
        return np.array(np.sqrt(squares / degrees) / np.log(2) if degrees else np.nan)

    model = data.logs_of(search.curves[:, sites])
    return {"rms_model": rms(model), "rms_no_change": rms(0.0), "rms_other_replicates": rms(data.mean[sites])}


def _arrays(search: Search, rng: np.random.Generator, *, predicts: bool, own: bool) -> Arrays:
    data, fitter, model = search.data, search.fitter, search.model
    if not len(model):
        return {
            "model": fitter.constants(model),
            "fits": fitter.constants(model),
            "through_prior": np.empty(0, bool),
            "pairs": search.prior.pairs,
        }
    # The sites outside the model are weighed too, so that they have a prediction.
    candidates, weights = search.weighed(np.flatnonzero(~data.is_core) if predicts else model["site"])
    best, group = parent_sets(candidates, weights.weight)
    totals = np.bincount(group, weights.weight)
    row = np.full(len(data.mean), -1)
    row[model["site"]] = np.arange(len(model))
    fields = ["site", "motif", "input1", "input2"]
    chosen = np.flatnonzero(
        (row[candidates["site"]] >= 0) & (candidates[fields] == model[fields][row[candidates["site"]]])
    )
    chosen = chosen[np.argsort(row[candidates["site"][chosen]])]
    kept = totals >= _LEAST_WEIGHT
    kept[group[chosen]] = True
    best[group[chosen]] = chosen
    fits = best[kept]
    stability = np.zeros(len(candidates))
    if own:
        likely = kept[group] & (row[candidates["site"]] >= 0) & (weights.weight > _LEAST_WEIGHT / 10)
        stability[likely] = resampled_weights(candidates[likely], weights.prior[likely], fitter, rng)

    named = weights.named[chosen]
    # A bypass is no edge, so it needs no support.
    bypass = data.is_core[model["input2"]] & (model["input2"] >= data.inputs)
    unbypassed = model.copy()
    unbypassed["input2"][bypass] = -1
    control = data.points.courses[0]
    regulated = is_regulated(np.exp(data.points.mean[:, control] - data.points.mean[:, control[:1]])).any(
        axis=1
    )
    layer, phase, level = layers_of(unbypassed, named, search.prior.pairs, regulated)
    order = np.lexsort((model["site"], layer))
    sites = model["site"][order]
    curves = search.curves[:, sites]
    at = 2 * np.searchsorted(data.grid.fine.edges, data.points.columns["time"])
    return {
        "model": fitter.constants(model[order]),
        "layer": layer[order],
        "phase": phase[order],
        "level": level[order],
        "through_prior": named.any(axis=1),
        "values": curves[data.columns["condition"], :, at].T,
        "control": curves[0][:, at],
        "fitted": data.levelled(sites, data.logs_of(curves)),
        "fits": fitter.constants(candidates[fits]),
        "weights": normalised(totals[kept], candidates["site"][fits]),
        "stability": np.bincount(group, stability / weights.stands_for)[kept],
        "stands_for": weights.stands_for[fits],
        "named": weights.named[fits],
        "enzyme": search.prior.enzyme,
        "pairs": search.prior.pairs,
        "tried": search.tried,
    }
