"""One step of Dormand and Prince's explicit method of order 5, for as long as a model is not stiff.

It needs no Jacobian and takes a third of the steps. Its interpolant is left as the divided differences that
the implicit method uses, so readings and switches are found alike, and that method can take over at any step.
"""

import numpy as np

from sbmlkit.engines.compiled.kernels import bdf
from sbmlkit.engines.compiled.kernels.records import STAGES, Workspace
from sbmlkit.jit import lean_inner_kernel
from sbmlkit.jit.lanes import LANES, all_lanes, in_lanes, larger, largest
from sbmlkit.jit.pointers import run

# Dormand and Prince (1980), with Shampine's interpolant (1986)
_TIMES = np.array([0, 1 / 5, 3 / 10, 4 / 5, 8 / 9, 1, 1])
_WEIGHTS = np.array(
    [
        *(1 / 5, 3 / 40, 9 / 40, 44 / 45, -56 / 15, 32 / 9),
        *(19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729),
        *(9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656),
        *(35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84),
    ]
)
_ERROR = np.array([71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40])
_QUARTIC = np.array(
    [
        *(-12715105075 / 11282082432, 0, 87487479700 / 32700410799, -10690763975 / 1880347072),
        *(701980252875 / 199316789632, -1453857185 / 822651844, 69997945 / 29380423),
    ]
)
_STIFF_FROM = 1.0  # the step times the fastest rate of decay
_FEW_STEPS = 20  # to finish in, which is quicker than changing the method


@lean_inner_kernel
def attempt(work: Workspace, step: float) -> float:
    """Fill the trial differences, and return the step's error in tolerances."""
    system, progress, blocks = work.system, work.progress, work.system.blocks
    stages, before, point = in_lanes(work.stages), in_lanes(work.differences[0]), in_lanes(work.point)
    for block in range(blocks if progress.elapsed == 0 else 0):
        stages[STAGES * block] = in_lanes(work.differences[1])[block]
    for stage in range(1, STAGES):
        for block in range(blocks):
            slope = all_lanes(0.0)
            for j in range(stage):
                slope += _WEIGHTS[stage * (stage - 1) // 2 + j] * stages[STAGES * block + j]
            point[block] = before[block] + step * slope
        work.time[0] = progress.start + (progress.elapsed + _TIMES[stage] * step)
        run(system.rates, work.point)
        for block in range(blocks):
            stages[STAGES * block + stage] = in_lanes(work.rates)[block]
    worst, new, inverse = all_lanes(0.0), work.trial_differences, 1 / step
    for block in range(blocks):
        error = quartic = all_lanes(0.0)
        for j in range(STAGES):
            error += _ERROR[j] * stages[STAGES * block + j]
            quartic += _QUARTIC[j] * stages[STAGES * block + j]
        worst = larger(worst, abs(error * in_lanes(work.weights)[block]))
        first, last = stages[STAGES * block], stages[STAGES * block + STAGES - 1]
        mean = all_lanes(0.0)  # from the stages, as the change itself may be lost in rounding
        for j in range(STAGES - 1):
            mean += _WEIGHTS[len(_WEIGHTS) - STAGES + 1 + j] * stages[STAGES * block + j]
        in_lanes(new[0])[block], in_lanes(new[1])[block] = point[block], mean
        in_lanes(new[2])[block] = (last - mean) * inverse
        in_lanes(new[3])[block] = (last + first - 2.0 * mean) * (inverse * inverse)
        in_lanes(new[4])[block] = quartic * (inverse * inverse * inverse)
    return step * largest(worst)


@lean_inner_kernel
def accept(work: Workspace, reached: float) -> None:
    """After `bdf.accept`. The interpolant meets each end of the step twice."""
    stages, times = in_lanes(work.stages), work.times
    times[2], times[3] = reached, times[1]
    for block in range(work.system.blocks):
        stages[STAGES * block] = stages[STAGES * block + STAGES - 1]


@lean_inner_kernel
def is_stiff(work: Workspace, step: float) -> bool:
    """At work.point."""
    system, fastest = work.system, 0.0
    bdf.evaluate(work)
    for i in range(system.states):
        fastest = max(fastest, -work.rates[system.blocks * LANES + system.plan.diagonal[i]])
    return step * fastest > _STIFF_FROM and work.progress.span - work.progress.elapsed > _FEW_STEPS * step
