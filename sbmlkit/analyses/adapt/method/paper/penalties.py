"""The regularisers: smoothness, and the paper's two gene terms (its Eq. 8-14).

Each term is a sum over parameters, as a function of u = p / p(0). A new one needs a field of `Weights`,
its coefficients in `prepare`, and its value and two derivatives in `_add_penalties`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sbmlkit.analyses.adapt.method.genes import Genes
from sbmlkit.analyses.adapt.method.paper.curves import draw_curves
from sbmlkit.jit import lean_kernel

# The paper's design. Weights mean here what they mean there, and are rescaled for any other.
PAPER_SEGMENTS, PAPER_DURATION = 200, 504.0

_LEAST_GENE_SLOPE = 1e-6 * PAPER_DURATION  # per experiment's duration
# Pearson's correlation ignores amplitude and is undefined for a constant, so while fitting, every
# trajectory counts as also having this much unrelated variation.
_UNRELATED_SD = 0.01

Weight = float | tuple[float, float]  # a range is drawn log-uniformly for each member


@dataclass(frozen=True)
class Weights:
    smoothness: Weight = 0.1  # Eq. 13, for parameters without a gene
    correlation: Weight = 0.1  # Eq. 8
    fluctuation: Weight = 1e-4  # Eq. 11, for parameters with a gene

    def draw(self, generators: Sequence[np.random.Generator]) -> np.ndarray:
        """Each member's weights, in the order of the fields."""
        low, high = np.array([np.broadcast_to(weight, 2) for weight in vars(self).values()], dtype=float).T
        quantiles = np.array([generator.random(len(low)) for generator in generators])
        return low * np.divide(high, low, out=np.ones(len(low)), where=low > 0) ** quantiles


class Penalties:
    """The regularisers of a batch of members. Running sums make a late segment as cheap as an early one."""

    def __init__(
        self,
        genes: Genes,
        parameters: Sequence[str],
        grid: np.ndarray,
        weights: np.ndarray,
        generators: Sequence[np.random.Generator],
        start: np.ndarray,
        follows_genes: bool,
    ) -> None:
        position: Mapping[str, int] = {series.name: k for k, series in enumerate(genes.series)}
        self._parameter = np.array([parameters.index(name) for name, _ in genes.couples], dtype=int)
        self._gene = np.array([position[name] for _, name in genes.couples], dtype=int)
        self._covered = np.array([series.covers(grid) for series in genes.series], bool).reshape(
            -1, len(grid)
        )
        self._follows_genes = follows_genes  # if not, correlations are only measured
        self._curves, self._slopes = draw_curves(genes.series, grid, generators)
        duration, refinement = grid[-1] - grid[0], (len(grid) - 1) / PAPER_SEGMENTS
        baselines = np.array([np.interp(grid[0], series.times, series.mean) for series in genes.series])
        self._slope_units = duration / baselines
        self._lengths = np.diff(grid, prepend=np.nan) / duration
        self._weights = weights * [1 / refinement, refinement, 1 / refinement]
        self._count, self._last, self._mean = 1, start.copy(), start.copy()
        self._gene_mean = self._curves[0][:, self._gene]
        self._cells = (np.arange(len(start))[:, None] * len(parameters) + self._parameter).ravel()
        self._squares = np.zeros_like(start)
        self._gene_squares, self._products = np.zeros((2, *self._gene_mean.shape))

    def prepare(self) -> None:
        """Reduce the couples of the coming segment to a few coefficients for each parameter."""
        step, size = self._count, self._last.shape[1]
        active = self._covered[self._gene, step] & self._follows_genes
        genes_of = np.bincount(self._parameter[active], minlength=size)
        share = active / np.maximum(genes_of, 1)[self._parameter]

        def mean_over_genes(values: np.ndarray) -> np.ndarray:
            return np.bincount(self._cells, (values * share).ravel(), self._last.size).reshape(
                self._last.shape
            )

        slopes = np.maximum(np.abs(self._slopes[step]) * self._slope_units, _LEAST_GENE_SLOPE)
        per_gene = mean_over_genes((1 / slopes**2)[:, self._gene]) / self._lengths[step] ** 2
        uncoupled = (genes_of == 0) / (self._lengths[step] * PAPER_DURATION) ** 2
        self._unweighted = uncoupled + per_gene
        self._fraction = step / (step + 1)
        self._gene_change = self._curves[step][:, self._gene] - self._gene_mean
        norm = np.sqrt(self._gene_squares + self._fraction * self._gene_change**2) + 1e-300
        # With d = u - mean, each correlation is (a + b d) / sqrt(squares + fraction d^2).
        a, b = self._products / norm, self._fraction * self._gene_change / norm
        smoothness, correlation, fluctuation = self._weights.T[:, :, None]
        coefficients = [mean_over_genes(values) for values in (np.ones_like(a), a, b, a * a, a * b, b * b)]
        coefficients += [self._squares + (step + 1) * _UNRELATED_SD**2, self._mean, self._last]
        coefficients += [smoothness * uncoupled + fluctuation * per_gene, correlation]
        self._coefficients = np.stack(np.broadcast_arrays(*coefficients), axis=2)

    def add_to(
        self, terms: Sequence[np.ndarray], x: np.ndarray, scale: np.ndarray, members: np.ndarray
    ) -> np.ndarray:
        """Add the weighted penalties at u = x * scale to a cost, gradient and Hessian by x. Return Eq. 8."""
        cost, gradient, hessian = terms
        unweighted = np.zeros(len(members))
        _add_penalties(
            self._coefficients, self._fraction, members, x, scale, cost, gradient, hessian, unweighted
        )
        return unweighted

    def commit(self, u: np.ndarray) -> np.ndarray:
        """End the segment at `u`. Return each member's unweighted Eq. 8 and Eq. 11."""
        change, step, (count, size) = u - self._mean, self._count, u.shape
        fluctuation = (self._unweighted * (u - self._last) ** 2).sum(axis=1)
        unused = np.zeros(count), np.zeros((count, size)), np.zeros((count, size, size))
        correlation = self.add_to(unused, u, np.ones_like(u), np.arange(count))
        self._squares += self._fraction * change**2
        self._gene_squares += self._fraction * self._gene_change**2
        self._products += self._fraction * change[:, self._parameter] * self._gene_change
        self._mean += change / (step + 1)
        self._gene_mean += self._gene_change / (step + 1)
        self._last, self._count = u.copy(), step + 1
        return np.column_stack([correlation, fluctuation])

    def correlations(self, trajectories: np.ndarray) -> np.ndarray:
        """Pearson's correlation of each couple (member, couple), given u by time, member and parameter."""
        found = np.empty(self._gene_mean.shape)
        for couple, (parameter, gene) in enumerate(zip(self._parameter, self._gene, strict=True)):
            pair = (
                np.ascontiguousarray(x[self._covered[gene]].T)
                for x in (trajectories[:, :, parameter], self._curves[:, :, gene])
            )
            own, other = (x - x.mean(axis=1, keepdims=True) for x in pair)
            found[:, couple] = (own * other).sum(axis=1) / (
                np.sqrt((own**2).sum(axis=1) * (other**2).sum(axis=1)) + 1e-300
            )
        return found


@lean_kernel
def _add_penalties(
    coefficients: np.ndarray,
    fraction: float,
    members: np.ndarray,
    x: np.ndarray,
    scale: np.ndarray,
    cost: np.ndarray,
    gradient: np.ndarray,
    hessian: np.ndarray,
    unweighted: np.ndarray,
) -> None:
    for row in range(len(members)):
        for i in range(x.shape[1]):
            coupled, a, b, aa, ab, bb, squares, mean, last, smoothing, weight = coefficients[members[row], i]
            u = x[row, i] * scale[row, i]
            # The mean of (1 - correlation)^2 over the parameter's genes, with its two derivatives.
            d = u - mean
            inverse = 1 / (squares + fraction * d * d)
            root = np.sqrt(inverse)
            k = fraction * d * inverse  # half the derivative of the variance's logarithm
            linear, square, square_rate = a + b * d, aa + (2 * ab + bb * d) * d, 2 * (ab + bb * d)
            value = coupled - 2 * linear * root + square * inverse
            first = -2 * root * (b - linear * k) + inverse * (square_rate - 2 * square * k)
            second = -2 * root * (linear * (3 * k * k - fraction * inverse) - 2 * b * k)
            second += inverse * (2 * bb - 4 * square_rate * k + square * (8 * k * k - 2 * fraction * inverse))
            unweighted[row] += value
            cost[row] += smoothing * (u - last) * (u - last) + weight * value
            gradient[row, i] += (2 * smoothing * (u - last) + weight * first) * scale[row, i]
            hessian[row, i, i] += (2 * smoothing + weight * max(second, 0.0)) * scale[row, i] * scale[row, i]
