"""One step of Tsitouras's explicit method of order 5, for as long as a model is not stiff.

It needs no Jacobian and takes a third of the steps. Its interpolant is left as the divided differences that
the implicit method uses, so readings and switches are found alike, and that method can take over at any step.
"""

import numpy as np

from sbmlkit.engines.compiled.kernels import bdf
from sbmlkit.engines.compiled.kernels.records import STAGES, Workspace
from sbmlkit.jit import lean_inner_kernel
from sbmlkit.jit.lanes import LANES, all_lanes, in_lanes, larger, largest
from sbmlkit.jit.pointers import run

# Tsitouras (2011), Computers & Mathematics with Applications 62: 770
_TIMES = np.array([0, 0.161, 0.327, 0.9, 0.9800255409045097, 1, 1])
_WEIGHTS = np.array(
    [
        *(0.161, -0.008480655492356989, 0.335480655492357),
        *(2.8971530571054935, -6.359448489975075, 4.3622954328695815),
        *(5.325864828439257, -11.748883564062828, 7.4955393428898365, -0.09249506636175525),
        *(5.86145544294642, -12.92096931784711, 8.159367898576159, -0.071584973281401, -0.028269050394068383),
        *(0.09646076681806523, 0.01, 0.4798896504144996),
        *(1.379008574103742, -3.290069515436081, 2.324710524099774),
    ]
)
_ERROR = np.array(
    [
        *(-0.00178001105222577714, -0.0008164344596567469, 0.007880878010261995, -0.1447110071732629),
        *(0.5823571654525552, -0.45808210592918697, 1 / 66),
    ]
)
_QUARTIC = np.array(
    [
        *(-1.0530884977290216, 0.1017, 2.490627285651253, -16.548102889244902),
        *(47.37952196281928, -34.87065786149661, 2.5),
    ]
)
_STIFF_FROM = 1.0  # the step times the fastest rate of decay
_FEW_STEPS = 100  # to finish in, which is quicker than changing the method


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
