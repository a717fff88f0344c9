"""The measurements of many genes, reduced to what the likelihood needs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Initial = Literal["free", "rest", "zero"]  # the first mRNA level
Noise = Literal["mixed", "proportional", "constant"]

# Relative to a gene's level. Without a floor on the variance, exact data would make the likelihood unbounded.
LEAST_SD, GREATEST_SD = 1e-3, 2.0


@dataclass(frozen=True)
class Samples:
    """One row for each gene, one column for each of that gene's own sampling times.

    Rows are padded with their last time and a count of zero. Values are divided by `scale`,
    so that no fit depends on the unit of the data.
    """

    length: Integers  # distinct times of each gene
    scale: Floats  # its largest mean, in the unit of the data
    resolution: Floats  # what a value of zero may hide; 0 for a gene with no zeros after its first time
    time: Floats
    count: Floats  # replicates
    mean: Floats
    scatter: Floats  # sum of squares of the replicates around their mean

    @classmethod
    def gather(
        cls,
        gene: Integers,
        time: Floats,
        value: Floats,
        genes: int,
        replicates: Floats | float = 1.0,
        sd: Floats | float = 0.0,
    ) -> Samples:
        """Group values by gene (from 0 to `genes` - 1) and time. Each may be a mean of `replicates`."""
        order = np.lexsort((value, time, gene))
        gene, time, value = gene[order], time[order], value[order]
        replicates, sd = (np.broadcast_to(column, order.shape)[order] for column in (replicates, sd))
        opens = np.ones(len(gene), bool)
        opens[1:] = (gene[1:] != gene[:-1]) | (time[1:] != time[:-1])
        point = np.cumsum(opens) - 1
        count = np.bincount(point, replicates)
        mean = np.bincount(point, replicates * value) / count

        row = gene[opens]
        length = np.bincount(row, minlength=genes)
        column = np.arange(len(row)) - (np.cumsum(length) - length)[row]

        def spread(values: np.ndarray, padding: float) -> Floats:
            table = np.full((genes, max(length.max(), 1)), padding)
            table[row, column] = values
            return table

        means = spread(mean, 0.0)
        scale = means.max(axis=1)
        divisor = np.where(scale > 0, scale, 1.0)
        squares = replicates * ((value - mean[point]) / divisor[gene]) ** 2
        squares += (replicates - 1) * (sd / divisor[gene]) ** 2
        smallest = np.full(genes, np.inf)
        np.minimum.at(smallest, gene[value > 0], value[value > 0])
        has_zeros = np.bincount(gene[(value == 0) & (column[point] > 0)], minlength=genes) > 0
        return cls(
            length=length,
            scale=scale,
            resolution=np.where(has_zeros & (scale > 0), 0.5 * smallest / divisor, 0.0),
            time=np.maximum.accumulate(spread(time[opens], -np.inf), axis=1),
            count=spread(count, 0.0),
            mean=means / divisor[:, None],
            scatter=spread(np.bincount(point, squares), 0.0),
        )

    def __len__(self) -> int:
        return len(self.length)

    def __getitem__(self, rows: Integers) -> Samples:
        width = self.length[rows].max(initial=1)
        tables = (table[rows, :width] for table in (self.time, self.count, self.mean, self.scatter))
        length, scale, resolution = self.length[rows], self.scale[rows], self.resolution[rows]
        return Samples(length, scale, resolution, *map(np.ascontiguousarray, tables))

    @property
    def size(self) -> Floats:
        """Number of measurements of each gene."""
        return self.count.sum(axis=1)

    @property
    def usual_level(self) -> Floats:
        """The average of each gene's means, with negative ones as zero."""
        return np.maximum(self.mean, 0).sum(axis=1) / self.length

    @property
    def starts_at_zero(self) -> NDArray[np.bool_]:
        """Whether all values at each gene's first time are exactly 0."""
        return (self.mean[:, 0] == 0) & (self.scatter[:, 0] == 0)

    @property
    def span(self) -> Floats:
        """Time from each gene's first sample to its last."""
        return self.time[:, -1] - self.time[:, 0]

    @property
    def step(self) -> Floats:
        """Mean time between the samples of each gene."""
        return self.span / (self.length - 1)

    def typical_step(self) -> float:
        """Return the median `step` of the genes that have one, or else 1."""
        several = self[np.flatnonzero(self.length > 1)]
        return float(np.median(several.step)) if len(several) else 1.0
