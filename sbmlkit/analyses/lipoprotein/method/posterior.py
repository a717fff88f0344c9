"""Chains joined into one posterior, with convergence diagnostics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from sbmlkit.analyses.lipoprotein.method.clustering import (
    adjusted_rand_index,
    match,
    membership,
    numbered_by_size,
)
from sbmlkit.analyses.lipoprotein.method.model import (
    CLUSTER_TERM,
    SUBJECT_TERM,
    LipidChain,
    Parameters,
    stack,
)
from sbmlkit.estimation import sampler

# A coefficient rests on the prior if its posterior is more than this share of the prior's width.
MAX_PRIOR_SHARE = 0.5
_PREDICTIVE_DRAWS = 1000


@dataclass(frozen=True, eq=False)
class LipidPosterior:
    """Draws with leading axes for chain and draw."""

    parameters: Parameters
    labels: np.ndarray
    divergences: int

    @classmethod
    def of(cls, chains: Sequence[LipidChain]) -> "LipidPosterior":
        """Join chains whose clusters are numbered alike."""
        return cls(
            stack([chain.parameters for chain in chains]),
            np.stack([chain.labels for chain in chains], dtype=np.int16),
            sum(chain.divergences for chain in chains),
        )

    @property
    def clusters(self) -> int:
        """The number of clusters."""
        return self.parameters.a.shape[2]

    @property
    def sampled(self) -> dict[str, np.ndarray]:
        """The draws by name, without b and its scale if the model has no lipid terms."""
        absent = () if self.parameters.b_scale.any() else ("b", "b_scale")
        return {name: draws for name, draws in self.parameters._asdict().items() if name not in absent}

    @cached_property
    def membership(self) -> np.ndarray:
        """The probability of each lipid (row) lying in each cluster."""
        return membership(self.labels.reshape(-1, self.labels.shape[-1]), self.clusters)

    @cached_property
    def rhat(self) -> dict[str, np.ndarray]:
        """The rank-normalised split R-hat of every parameter."""
        return {name: sampler.rhat(draws) for name, draws in self.sampled.items()}

    @cached_property
    def ess(self) -> dict[str, np.ndarray]:
        """The bulk effective sample size of every parameter."""
        return {name: sampler.ess(draws) for name, draws in self.sampled.items()}

    @property
    def worst_rhat(self) -> float:
        """The largest R-hat."""
        return float(np.max([values.max() for values in self.rhat.values()]))

    @property
    def worst_ess(self) -> float:
        """The smallest effective sample size."""
        return float(np.min([values.min() for values in self.ess.values()]))

    def faults(self) -> list[str]:
        """Return the reasons why the chains have not converged; none if they have."""
        return sampler.convergence_faults(self.worst_rhat, self.worst_ess, self.divergences)

    def chain_agreement(self) -> float:
        """Return the lowest adjusted Rand index between two chains' most frequent labels."""
        modal = [membership(labels, self.clusters).argmax(axis=1) for labels in self.labels]
        return min(adjusted_rand_index(*pair) for pair in combinations(modal, 2))

    def disputed(self) -> np.ndarray:
        """Return the lipids whose probability of some cluster differs by over a half between chains."""
        by_chain = [membership(labels, self.clusters) for labels in self.labels]
        return np.flatnonzero(np.ptp(by_chain, axis=0).max(axis=1) > 0.5)

    def prior_share(self, rng: np.random.Generator) -> np.ndarray:
        """Return the interquartile range of each a over that of a coefficient with no data."""
        a, _, scale, dof, *_ = self.parameters
        prior = scale[..., CLUSTER_TERM] * rng.standard_t(dof[..., CLUSTER_TERM])
        lower, upper = np.quantile(a, [0.25, 0.75], axis=(0, 1))
        return np.minimum((upper - lower) / (2 * np.median(np.abs(prior))), 1.0)

    def thinned(self) -> LipidChain:
        """Return enough evenly spaced draws from all chains for predictions."""
        shape = self.labels.shape[:2]
        total = shape[0] * shape[1]
        chosen = np.unravel_index(np.arange(_PREDICTIVE_DRAWS) * total // _PREDICTIVE_DRAWS, shape)
        parameters = Parameters(*(values[chosen] for values in self.parameters))
        return LipidChain(parameters, self.labels[chosen], self.divergences)


def aligned(chains: Sequence[LipidChain]) -> list[LipidChain]:
    """Renumber the clusters of every draw to match the first chain's last draw, largest first."""
    clusters, reference = chains[0].parameters.a.shape[1], numbered_by_size(chains[0].labels[-1])
    renumbered = []
    for (a, h, scale, dof, *of_lipids), labels, divergences in chains:
        order = np.array([match(reference, drawn, clusters) for drawn in labels])
        families = np.hstack([order, np.tile([CLUSTER_TERM, SUBJECT_TERM], (len(order), 1))])
        draw = np.arange(len(order))[:, None]
        moved = Parameters(
            a[draw, order], h[draw, order], scale[draw, families], dof[draw, families], *of_lipids
        )
        renumbered.append(LipidChain(moved, np.argsort(order)[draw, labels], divergences))
    return renumbered
