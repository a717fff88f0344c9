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

# Fixed labels, numbered from 0, or what kind of labels to look for.
Labelling = np.ndarray | Grouping


def sample(cells: Cells, labelling: Labelling, effort: Effort, seed: int, runner: Runner) -> LipidPosterior:
    """Sample the forward model with fixed labels, or the joint model if given a `Grouping`."""
    tasks = {str(chain): chain for chain in range(effort.chains)}
    work = partial(_run_chain, cells, labelling, effort, seed)
    chains = [
        LipidChain(
            Parameters(*(run[name] for name in Parameters._fields)), run["labels"], int(run["divergences"])
        )
        for run in runner.map(work, tasks, label=f"Chains of {effort.draws} draws")
    ]
    return LipidPosterior.of(aligned(chains) if isinstance(labelling, Grouping) else chains)


def _run_chain(cells: Cells, labelling: Labelling, effort: Effort, seed: int, index: int) -> Arrays:
    rng = member_generator(seed, CHAINS, index)
    if isinstance(labelling, Grouping):
        chain = joint_chain(cells, labelling, effort.draws, effort.warmup, rng)
    else:
        chain = nuts_chain(cells, labelling, effort, rng)
    return {
        **chain.parameters._asdict(),
        "labels": chain.labels.astype(np.int16),
        "divergences": np.array(chain.divergences),
    }
