"""Each parameter's genes at the knots: their mean log fold change, with its noise."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from sbmlkit.analyses.adapt.method.genes import Genes
from sbmlkit.analyses.adapt.method.series import Series
from sbmlkit.analyses.adapt.method.whole_course.priors import KIND_ODDS, DriftPrior


class GeneCurves:
    """A gene has the prior of a parameter's drift, so one that only scatters comes out flat."""

    def __init__(self, genes: Genes, parameters: Sequence[str], prior: DriftPrior) -> None:
        names = [series.name for series in genes.series]
        self._couples = (
            np.array([(parameters.index(p), names.index(gene)) for p, gene in genes.couples], dtype=int)
            .reshape(-1, 2)
            .T
        )
        self._averaging = np.zeros((len(parameters), len(names)))
        self._averaging[*self._couples] = 1
        self.coupled = self._averaging.sum(axis=1) > 0
        self._averaging /= np.maximum(self._averaging.sum(axis=1, keepdims=True), 1)
        self._size = len(prior.knots)
        fits = [
            _smooth(series, errors, start, prior)
            for series, errors, start in zip(genes.series, genes.errors, genes.starts, strict=True)
        ]
        self._odds, self._means, self._factors = (np.array([fit[k] for fit in fits]) for k in range(3))

    def mean(self) -> np.ndarray:
        """By parameter, at each knot after the first."""
        means = [odds @ own for odds, own in zip(self._odds, self._means, strict=True)]
        return self._averaging @ np.reshape(means, (len(means), self._size - 1))

    def draw(self, generator: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """One member's curves at every knot: by parameter, and by gene."""
        curves = np.zeros((len(self._odds), self._size))
        if len(curves):
            passed = self._odds.cumsum(axis=1)[:, :-1] < generator.random((len(curves), 1))
            own = (range(len(curves)), passed.sum(axis=1))
            noise = generator.normal(size=curves[:, 1:, None].shape)
            curves[:, 1:] = self._means[own] + (self._factors[own] @ noise)[:, :, 0]
        return self._averaging @ curves, curves

    def correlations(self, levels: np.ndarray, curves: np.ndarray) -> np.ndarray:
        """Pearson's, by member and couple, from levels and from the genes' curves (member, id, knot)."""
        pair = levels.take(self._couples[0], axis=1), curves.take(self._couples[1], axis=1)
        own, other = (x - x.mean(axis=2, keepdims=True) for x in pair)
        return (own * other).sum(axis=2) / (np.sqrt((own**2).sum(axis=2) * (other**2).sum(axis=2)) + 1e-300)


def log_means(series: Series) -> np.ndarray:
    """A mean near zero only says that the gene is low."""
    return np.log(np.maximum(series.mean, series.sd / 2))


def _smooth(
    series: Series, errors: np.ndarray, start: tuple[float, float], prior: DriftPrior
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each kind of drift: its probability, and the curve's posterior mean and Cholesky factor."""
    basis = np.array([np.interp(series.times, prior.knots, row) for row in np.eye(len(prior.knots))[1:]])
    changes = log_means(series) - start[0]
    cross = prior.covariances @ basis
    total = basis.T @ cross + np.diag(errors**2) + start[1] ** 2
    precision = np.linalg.inv(total)
    evidence = -(precision @ changes @ changes + np.linalg.slogdet(total)[1]) / 2
    gain = cross @ precision
    left = prior.covariances - gain @ cross.transpose(0, 2, 1) + 1e-10 * np.eye(len(basis))
    odds = softmax(evidence + np.log(KIND_ODDS))
    return odds, gain @ changes, np.linalg.cholesky(left)
