"""The entry for models without switches, events or narrow inputs. It compiles in half the time."""

import numpy as np

from sbmlkit.engines.compiled.kernels import stretch
from sbmlkit.engines.compiled.kernels.records import DONE, Job, Workspace
from sbmlkit.jit import lean_kernel
from sbmlkit.jit.pointers import offset
from sbmlkit.jit.records import viewer

workspace_at, job_at = viewer(Workspace), viewer(Job)


@lean_kernel
def advance(workspace: int, job_address: int, members: np.ndarray, budget: int) -> int:
    """Integrate these of the job's members in place, within a budget of steps. Return the steps taken."""
    work, job = workspace_at(workspace), job_at(job_address)
    system, progress = work.system, work.progress
    progress.steps, progress.budget = 0, budget
    for position in range(len(members)):
        member, status = members[position], DONE
        start, end = job.start[member], job.end[member]
        tangents = offset(job.tangents, member * system.variables * work.directions)
        stretch.load(work, job, member)
        stretch.read_until(work, job, tangents, start, start > end)
        progress.elapsed = 0.0
        if start < end:
            stretch.begin(work, job, tangents, start, end)
            stretch.trace(work, job, 0.0, 0.0, start, system.point_size)
            stretch.choose_first_step(work, job, end - start, job.end_only > 0)
            while status == DONE and progress.elapsed < progress.span:
                status = stretch.take_step(work, job)
                reached = start + progress.elapsed if progress.elapsed < progress.span else end
                if status == DONE and progress.probe < job.first_probe[member + 1]:
                    stretch.read_until(work, job, tangents, reached, start < end)
            if status == DONE:
                stretch.finish(work, job, tangents, progress.span)
        stretch.store(work, job, status, end if status == DONE else start + progress.elapsed)
    return progress.steps
