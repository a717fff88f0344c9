"""Run the chains of a fit."""

from functools import partial

import numpy as np

from sbmlkit.analyses.lipoprotein.method.clustering import Grouping
from sbmlkit.analyses.lipoprotein.method.joint import joint_chain
from sbmlkit.analyses.lipoprotein.method.model import Cells, LipidChain, Parameters
from sbmlkit.analyses.lipoprotein.method.nuts import nuts_chain
from sbmlkit.analyses.lipoprotein.method.posterior import LipidPosterior, aligned
from sbmlkit.estimation.sampler import Effort
from sbmlkit.runs.runner import Arrays, Runner, member_generator

# Each use of random numbers has its own stream, so that no option changes another's result.
CHAINS, LABELS, FOLDS, PREDICTIONS, REVERSE, IMPUTATION = range(6)

MOST_NUMBERS = 200_000_000  # in the draws, and in the data times the clusters
_MOST_PARTS = 3  # of a chain that is lengthened

# Fixed labels, numbered from 0, or what kind of labels to look for.
Labelling = np.ndarray | Grouping


def sample(
    cells: Cells, labelling: Labelling, effort: Effort, seed: int, runner: Runner
) -> tuple[LipidPosterior, list[str]]:
    """Sample the forward model with fixed labels, or the joint model if given a `Grouping`.

    If the effort `may_extend`, chains that are only too short are lengthened, and chains with divergences
    are replaced by careful ones. Returns the posterior, and the faults of a first run that did not suffice.
    """

    def run(effort: Effort, part: int) -> list[LipidChain]:
        tasks = {str(chain): (chain, part) if part else (chain,) for chain in range(effort.chains)}
        label = f"Chains of {effort.draws} draws" + f", part {part + 1}" * bool(part)
        return [
            LipidChain(
                Parameters(*(own[name] for name in Parameters._fields)),
                own["labels"],
                int(own["divergences"]),
            )
            for own in runner.map(partial(_run_chain, cells, labelling, effort, seed), tasks, label=label)
        ]

    def posterior_of(chains: list[LipidChain]) -> LipidPosterior:
        return LipidPosterior.of(aligned(chains) if isinstance(labelling, Grouping) else chains)

    chains = run(effort, 0)
    posterior = posterior_of(chains)
    may_extend = effort.may_extend and _MOST_PARTS * posterior.parameters.h.size <= MOST_NUMBERS
    # Chains that are stuck on different labels stay so, however long they run.
    if not may_extend or not (first_faults := posterior.faults()) or len(posterior.disputed()):
        return posterior, []
    for part in range(1, _MOST_PARTS):
        if posterior.faults() and not posterior.divergences:
            chains = [_joined(*parts) for parts in zip(chains, run(effort, part), strict=True)]
            posterior = posterior_of(chains)
    return posterior_of(run(effort.raised(), 0)) if posterior.divergences else posterior, first_faults


def _joined(first: LipidChain, second: LipidChain) -> LipidChain:
    parameters = Parameters(*map(np.concatenate, zip(first.parameters, second.parameters, strict=True)))
    return LipidChain(
        parameters, np.vstack([first.labels, second.labels]), first.divergences + second.divergences
    )


def _run_chain(
    cells: Cells, labelling: Labelling, effort: Effort, seed: int, index: tuple[int, ...]
) -> Arrays:
    rng = member_generator(seed, CHAINS, *index)
    if isinstance(labelling, Grouping):
        chain = joint_chain(cells, labelling, effort.draws, effort.warmup, rng)
    else:
        chain = nuts_chain(cells, labelling, effort, rng)
    return {
        **chain.parameters._asdict(),
        "labels": chain.labels.astype(np.int16),
        "divergences": np.array(chain.divergences),
    }
