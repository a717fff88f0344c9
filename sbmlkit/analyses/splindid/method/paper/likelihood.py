"""The Gaussian likelihood of a gene's samples, with variance FLOOR + PROPORTIONAL * M**2."""

from __future__ import annotations

import math

import numpy as np

from sbmlkit.analyses.splindid.method.kinetics import integrate
from sbmlkit.analyses.splindid.method.samples import Floats, Integers
from sbmlkit.jit import kernel


@kernel
def score(
    x: Floats,
    genes: Integers,
    free: Integers,
    knots: Floats,
    offset: Floats,
    at_rest: bool,
    length: Integers,
    time: Floats,
    count: Floats,
    mean: Floats,
    scatter: Floats,
) -> tuple[Floats, Floats, Floats]:
    """Return -log L, and its gradient and Fisher matrix in the `free` parameters.

    Row i of `x` is a whole parameter vector of gene `genes[i]`. `free` rises.
    """
    members, width = x.shape
    unknowns = len(free)
    shaping = np.sum(free < width - 2)  # the free parameters that move M, not only its variance
    cost = np.zeros(members)
    gradient = np.zeros((members, unknowns))
    fisher = np.zeros((members, unknowns, unknowns))
    mrna = np.empty(time.shape[1])
    jacobian = np.empty((time.shape[1], width - 2))
    by_mean, by_variance = np.zeros(unknowns), np.zeros(unknowns)

    for i in range(members):
        gene = genes[i]
        integrate(time[gene, : length[gene]], knots[gene], x[i], offset[gene], at_rest, mrna, jacobian)
        floor, proportional = x[i, width - 2], x[i, width - 1]
        for j in range(length[gene]):
            level, replicates = mrna[j], count[gene, j]
            precision = 1 / (floor + proportional * level * level)
            residual = mean[gene, j] - level
            misfit = (scatter[gene, j] + replicates * residual * residual) * precision
            cost[i] += 0.5 * (misfit - replicates * math.log(precision / (2 * math.pi)))

            for a in range(shaping):
                by_mean[a] = jacobian[j, free[a]]
                by_variance[a] = 2 * proportional * level * precision * by_mean[a]
            for a in range(shaping, unknowns):
                by_variance[a] = precision if free[a] == width - 2 else precision * level * level
            for a in range(unknowns):
                if by_mean[a] == 0 and by_variance[a] == 0:  # a B-spline that begins after this time
                    continue
                along_mean = replicates * precision * by_mean[a]
                along_variance = 0.5 * replicates * by_variance[a]
                gradient[i, a] += 0.5 * (replicates - misfit) * by_variance[a] - residual * along_mean
                for b in range(np.uint64(a + 1)):  # unsigned indices skip the wrap-around test
                    fisher[i, a, b] += along_mean * by_mean[b] + along_variance * by_variance[b]
        for a in range(unknowns):
            for c in range(a):
                fisher[i, c, a] = fisher[i, a, c]
    return cost, gradient, fisher
