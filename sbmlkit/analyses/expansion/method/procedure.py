"""The default search and each of its controls, as tasks for the runner."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.candidates import candidate_keys
from sbmlkit.analyses.expansion.method.data import LogData
from sbmlkit.analyses.expansion.method.fitting import LogFitter
from sbmlkit.analyses.expansion.method.folds import is_regulated
from sbmlkit.analyses.expansion.method.layers import layers_of
from sbmlkit.analyses.expansion.method.pairs import rewire, site_pairs
from sbmlkit.analyses.expansion.method.points import LogPoints
from sbmlkit.analyses.expansion.method.response import find_response
from sbmlkit.analyses.expansion.method.search import EdgePrior, NetworkSearch
from sbmlkit.analyses.expansion.method.stability import resampled_weights
from sbmlkit.analyses.expansion.method.weights import normalised, parent_sets
from sbmlkit.runs.runner import Arrays, member_generator

SHUFFLED, HELD_OUT = "shuffled_times", "held_out_replicates"
# Parents of less weight are dropped.
_LEAST_WEIGHT = 2e-3
_CONTROL_STREAM = 3
# The weight, or stability, from which an edge counts as a finding.
SURE = 0.8


@dataclass(frozen=True)
class SearchSettings:
    """Whether the core `predicts` other conditions, and perturbation data will score the rewired priors."""

    data_driven: bool
    compiled: bool
    predicts: bool
    scores_controls: bool
    fdr: float
    seed: int
    threads: int


def prior_of(edges: pd.DataFrame, nodes: pd.DataFrame, pairs: np.ndarray) -> EdgePrior:
    genes, sources = nodes["gene"].str.casefold(), edges["source"].str.casefold()
    enzyme, source = (
        genes.isin(set(known.unique())).to_numpy() for known in (sources[edges["enzyme"]], sources)
    )
    return EdgePrior(pairs, pd.factorize(genes)[0], enzyme, source)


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

    def searched(points: LogPoints = data.points) -> NetworkSearch:
        own = data
        if points is not data.points:
            own = replace(data, points=points, response=find_response(points, settings.fdr))
        search = NetworkSearch(_fitter(own, settings), prior, data_driven=settings.data_driven)
        search.run(rng, thorough=isinstance(task, int))
        return search

    if task == SHUFFLED:
        return _counts(searched(data.points.shuffled(member_generator(settings.seed, 0, _CONTROL_STREAM))))
    if task == HELD_OUT:
        kept, left = data.points.held_out()
        search = searched(kept)
        return _counts(search) | _held_out_errors(search, left)
    search = searched()
    arrays = _counts(search) | {"pairs": prior.pairs, "enzyme": prior.enzyme, "tried": search.tried}
    # The sites outside the model are weighed too, so that they have a prediction.
    predicts = settings.scores_controls if rewiring else settings.predicts
    sites = np.flatnonzero(~data.is_core) if predicts and len(search.model) else search.model["site"]
    return arrays | _arrays(search, sites, None if rewiring else rng)


def _fitter(data: LogData, settings: SearchSettings) -> LogFitter:
    if settings.compiled:
        return LogFitter(data, settings.threads)
    from sbmlkit.analyses.expansion.method.reference import ReferenceLogFitter

    return ReferenceLogFitter(data)


def _counts(search: NetworkSearch) -> Arrays:
    return {
        "responding": np.array(search.data.response.responds.sum()),
        "explained": np.array(len(search.model)),
    }


def _held_out_errors(search: NetworkSearch, left: np.ndarray) -> Arrays:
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

    model = data.logs_of(search.values[:, sites])
    return {"rms_model": rms(model), "rms_no_change": rms(0.0), "rms_other_replicates": rms(data.mean[sites])}


def _arrays(search: NetworkSearch, sites: np.ndarray, rng: np.random.Generator | None) -> Arrays:
    """Weigh the parents of `sites` against the finished model. With `rng`, also over resampled replicates."""
    fitter, model = search.fitter, search.model
    candidates, weights = search.weighed(sites)
    best, group = parent_sets(candidates, weights.weight)
    chosen = pd.Index(candidate_keys(candidates)).get_indexer(candidate_keys(model))
    totals = np.bincount(group, weights.weight)
    kept = totals >= _LEAST_WEIGHT
    kept[group[chosen]], best[group[chosen]] = True, chosen
    stability = np.zeros(len(candidates))
    if rng is not None:
        likely = (
            kept[group] & np.isin(candidates["site"], model["site"]) & (weights.weight > _LEAST_WEIGHT / 10)
        )
        stability[likely] = resampled_weights(candidates[likely], weights.prior[likely], fitter, rng)
    fits, through_prior = best[kept], weights.named[chosen].any(axis=1)
    own = np.bincount(group, weights.weight * weights.own_part)
    return _model_arrays(search, weights.named[chosen]) | {
        "through_prior": np.array(through_prior.sum()),
        "sure": np.array((through_prior & (own[group[chosen]] >= SURE)).sum()),
        "named_share": np.array(weights.named_share),
        "fits": fitter.constants(candidates[fits]),
        "weights": normalised(totals[kept], candidates["site"][fits]),
        "stability": np.bincount(group, stability * weights.own_part)[kept],
        "stands_for": np.divide(totals, own, out=np.ones(len(own)), where=own > 0)[kept].round(6),
        "named": weights.named[fits],
    }


def _model_arrays(search: NetworkSearch, named: np.ndarray) -> Arrays:
    """The model in its layers, with p in each column (`values`) and in the `control` at that time."""
    data, model = search.data, search.model
    # A bypass is no edge, so it needs no support.
    unbypassed = model.copy()
    unbypassed["input2"][data.is_core[model["input2"]] & (model["input2"] >= data.inputs)] = -1
    logs = data.points.mean[:, data.points.courses[0]]
    regulated = np.asarray(is_regulated(np.exp(logs - logs[:, :1])).any(axis=1))
    layer, phase, level = layers_of(unbypassed, named, search.prior.pairs, regulated)
    order = np.lexsort((model["site"], layer))
    sites = model["site"][order]
    values = search.values[:, sites]
    return {
        "model": search.fitter.constants(model[order]),
        "layer": layer[order],
        "phase": phase[order],
        "level": level[order],
        "values": values[data.columns["condition"], :, data.time_index].T,
        "control": values[0][:, data.time_index],
        "fitted": data.levelled(sites, data.logs_of(values)),
    }
