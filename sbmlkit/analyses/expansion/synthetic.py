"""A synthetic phosphoproteome with a known network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.kinetics import motifs
from sbmlkit.analyses.expansion.method.kinetics.grid import Grid
from sbmlkit.analyses.expansion.method.kinetics.network import respond, sampled, simulate_network

TIMES = np.array([0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 60.0])
PERTURBATION_TIME = 20.0
# Each core input: its basal level, its rise, the rates of rising and of adapting, and how far it adapts.
_CORE = {
    "FAST": (4.0, 60.0, 4.0, 0.25, 0.75),
    "MID": (5.0, 45.0, 0.8, 0.0, 0.0),
    "SLOW": (6.0, 55.0, 0.07, 0.0, 0.0),
    "PULSE": (8.0, 90.0, 0.35, 0.08, 1.0),
}
# The inputs that each inhibitor cuts to a fifth.
INHIBITORS: Mapping[str, Sequence[str]] = {"inhibit_MID": ("MID", "SLOW"), "inhibit_FAST": ("FAST",)}
THREE_INHIBITORS = {**INHIBITORS, "inhibit_PULSE": ("PULSE",)}
_MOTIF_SHARES = {"phos": 0.65, "dephos": 0.25, "saturating": 0.05, "pool": 0.05}
_FLAT_SHARE, _CORE_SHARE, _SITES_PER_GENE, _REPLICATES = 0.2, 0.3, 2, 3


@dataclass(frozen=True)
class SyntheticNetwork:
    """The input tables of an expansion, and the `truth`: each responding site's motif and parent."""

    sites: pd.DataFrame
    prior: pd.DataFrame
    inputs: pd.DataFrame
    perturbations: pd.DataFrame
    truth: pd.DataFrame


def synthetic_study(
    sites: int = 200,
    *,
    noise: float = 0.15,
    decoys: int = 5,
    known: float = 1.0,
    inhibitors: Mapping[str, Sequence[str]] = INHIBITORS,
    seed: int = 0,
) -> SyntheticNetwork:
    """Draw a network of single-parent sites, and noisy replicates of its response.

    `noise` is the standard deviation of a replicate's logarithm. The prior holds the share `known` of the
    true gene edges, and `decoys` false ones for each gene. Confidence does not tell them apart.
    """
    rng, grid = np.random.default_rng(seed), Grid.through(TIMES).fine
    genes = np.array([*_CORE, *(f"Syn{index // _SITES_PER_GENE + 1}" for index in range(sites))])
    names = np.array([f"{gene}_S{10 + index % _SITES_PER_GENE}" for index, gene in enumerate(genes)])
    fits = _draw_network(len(names), grid, rng)
    values, inhibited = {}, {"control": (), **inhibitors}
    for condition, targets in inhibited.items():
        curves = simulate_network(fits, _core_curves(grid.nodes, targets), grid, len(names))
        values[condition] = sampled(curves, grid)[len(_CORE) :]
        values[condition][values[condition] == 0] = 1.0
    labels = pd.DataFrame({"site": names, "gene": genes})
    measured, control = labels[len(_CORE) :], values.pop("control")

    def replicates(rows: pd.DataFrame, true: np.ndarray) -> pd.DataFrame:
        draws = [rows.assign(value=true * rng.lognormal(0, noise, len(true))) for _ in range(_REPLICATES)]
        return pd.concat(draws).sort_index(kind="stable")

    courses = measured.merge(pd.DataFrame({"time": TIMES}), how="cross")
    column = 1 + np.searchsorted(TIMES, PERTURBATION_TIME)
    ratios = [
        replicates(
            measured[["site"]].assign(condition=name, time=PERTURBATION_TIME), (changed / control)[:, column]
        )
        for name, changed in values.items()
    ]
    dense = np.append(0.0, np.geomspace(0.01, TIMES[-1], 40))
    inputs = labels[: len(_CORE)].merge(pd.DataFrame({"time": dense}), how="cross")
    return SyntheticNetwork(
        sites=replicates(courses, (control[:, 1:] / control[:, :1]).ravel()).reset_index(drop=True),
        prior=_draw_prior(genes, fits, decoys, known, rng),
        inputs=pd.concat(
            [
                inputs.assign(condition=name, value=_core_curves(dense, cut).ravel())
                for name, cut in inhibited.items()
            ],
            ignore_index=True,
        ),
        perturbations=pd.concat(ratios, ignore_index=True),
        truth=pd.DataFrame(
            {
                "site": names[fits["site"]],
                "motif": np.take(motifs.NAMES, fits["motif"]),
                "parent": names[fits["input1"]],
            }
        ),
    )


def _core_curves(times: np.ndarray, inhibited: Sequence[str]) -> np.ndarray:
    basal, rise, rising, adapting, share = np.array(list(_CORE.values())).T[:, :, None]
    curves = basal - rise * np.expm1(-rising * times) * (1 + share * np.expm1(-adapting * times))
    return np.asarray(curves * np.where(np.isin(list(_CORE), inhibited), 0.2, 1.0)[:, None])


def _draw_network(nodes: int, grid: Grid, rng: np.random.Generator) -> np.ndarray:
    """Each site takes a core input, or an earlier site that changes at least twofold."""
    curves = np.zeros((nodes, len(grid.nodes)))
    curves[: len(_CORE)] = _core_curves(grid.nodes, ())
    drivers, fits = list(range(len(_CORE))), []
    for site in range(len(_CORE), nodes):
        if rng.random() < _FLAT_SHARE:
            continue
        parent = drivers[rng.integers(len(_CORE) if rng.random() < _CORE_SHARE else len(drivers))]
        motif = rng.choice(list(_MOTIF_SHARES), p=list(_MOTIF_SHARES.values()))
        fit = motifs.new_fits(np.array([site]), motifs.NAMES.index(motif), np.array([parent]))
        speed, occupancy = np.exp(rng.uniform(np.log([0.1, 0.02]), np.log([10.0, 0.4])))
        on, off, basal = speed * occupancy, speed * (1 - occupancy), curves[parent, 0]
        fit["k"] = {
            "phos": (on / basal, off, 1, 1),
            "dephos": (on, off / basal, 1, 1),
            "saturating": (6 * on, off, 5 * basal, 1),
            "pool": (on / basal, off, 0.5 * off, 0.05 * off),
        }[motif]
        curves[site] = respond(fit, curves, grid)[0]
        fits.append(fit)
        if curves[site].max() > 2 * curves[site].min():
            drivers.append(site)
    return np.concatenate(fits)


def _draw_prior(
    genes: np.ndarray, fits: np.ndarray, decoys: int, known: float, rng: np.random.Generator
) -> pd.DataFrame:
    kept = fits[rng.random(len(fits)) < known]
    targets = np.repeat(pd.unique(genes[len(_CORE) :]), decoys)
    # Decoys come from the genes that drive something, so that being a source gives nothing away.
    sources = rng.choice(genes[fits["input1"]], len(targets))
    edges = pd.DataFrame(
        {
            "source": np.append(genes[kept["input1"]], sources),
            "target": np.append(genes[kept["site"]], targets),
        }
    )
    edges = edges.drop_duplicates().sort_values(["source", "target"], ignore_index=True)
    return edges.assign(confidence=rng.integers(1, 5, len(edges)))
