"""Do the genes help? Their evidence against no genes, and that of the same genes on other parameters.

Each member that was fitted without genes tells how much likelier the data become once the gene terms are
added to its linearised model. The mean of that is the Bayes factor, but a few poor linearisations would
decide it, so the median is taken, which errs against the genes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sbmlkit.analyses.adapt.method.whole_course.draws import Draws, Rows
from sbmlkit.analyses.adapt.method.whole_course.gene_curves import GeneCurves
from sbmlkit.analyses.adapt.method.whole_course.updates import linearised

SHUFFLES = 99
_COUPLING_MEAN, _COUPLING_SD = 0.5, 0.5
_CLEAR, _RARE = np.log(10), 0.05  # a log Bayes factor, and a share of the shuffles
_LEAST_TO_SHUFFLE = 5  # parameters; fewer have too few arrangements for a test


@dataclass(frozen=True)
class GeneVerdict:
    """`shuffled` is the share of arrangements of the couples that do at least as well, or None if too few."""

    log_bayes_factor: float
    shuffled: float | None
    verdict: str


def gene_evidence(draws: Draws, rows: Rows, genes: Sequence[GeneCurves]) -> np.ndarray:
    """Log likelihood ratios by member and arrangement. The first arrangement is the stated one."""
    found, groups = np.zeros((len(rows), SHUFFLES + 1)), draws.posterior.groups
    for k, row in enumerate(rows):
        if row not in draws.jacobians:
            continue
        linear, target = linearised(draws, row)
        [weights] = draws.residuals(draws.predicted[[row]], np.array([row]), drawn=False)[1]
        for which, (group, curves) in enumerate(zip(groups, genes, strict=True)):
            if not curves.coupled.any():
                continue
            coupled, count = np.flatnonzero(curves.coupled), group.shape[0]
            shuffled = np.random.default_rng(0).permuted(np.tile(np.arange(count), (SHUFFLES, 1)), axis=1)
            takers = np.vstack([np.arange(count), shuffled])[:, coupled]
            effects = curves.mean()[coupled] @ draws.by_blocks(which, row, weights)[:, 1:]
            columns, precision, weighted = linear.marginal(
                which, target, effects.reshape(-1, effects.shape[2])
            )
            columns = columns.reshape(count, len(coupled), -1)[takers, range(len(coupled))]
            gram = columns @ precision @ columns.transpose(0, 2, 1) + np.eye(len(coupled)) / _COUPLING_SD**2
            pull = (columns @ weighted + _COUPLING_MEAN / _COUPLING_SD**2)[..., None]
            explained = (pull * np.linalg.solve(gram, pull)).sum(axis=(1, 2))
            constant = len(coupled) * ((_COUPLING_MEAN / _COUPLING_SD) ** 2 + np.log(_COUPLING_SD**2))
            found[k] += (explained - np.linalg.slogdet(gram)[1] - constant) / 2
    return found


def judge_genes(ratios: np.ndarray, parameters: int) -> GeneVerdict:
    """From `gene_evidence` of the usable members."""
    factors = np.median(ratios, axis=0)
    shuffled = float((factors >= factors[0] - 1e-9).mean()) if parameters >= _LEAST_TO_SHUFFLE else None
    # The factor errs against the genes. The shuffles share that bias, so where they exist they decide.
    factor = float(factors[0])
    helps = factor > _CLEAR if shuffled is None else factor > 0 and shuffled <= _RARE
    contradict = factor < -_CLEAR and (shuffled is None or shuffled >= 1 - _RARE)
    return GeneVerdict(factor, shuffled, "help" if helps else "contradict" if contradict else "not shown")
