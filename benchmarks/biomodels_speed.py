"""Time courses of the curated BioModels beside RoadRunner, at equal accuracy, in CPU time on one core.

python benchmarks/biomodels_speed.py FOLDER [EVERY] takes every so many models. FOLDER is as for biomodels.py.
Each tool runs at the loosest tolerance of a ladder at which every species is right to ERROR of its peak.
"""

import gc
import os
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from biomodels import TIMES, difference, model_files, reference
from other_simulators import with_roadrunner

import sbmlkit
from sbmlkit.analyses.simulation import timecourse
from sbmlkit.engines.choice import stepper_for
from sbmlkit.problem.expression import symbols
from sbmlkit.problem.sbml import parse_model, read_model

ERROR, TOLERANCES = 1e-5, 10 ** np.arange(-3, -10.1, -0.5)
ABSOLUTE = 1e-6  # RoadRunner's absolute tolerance beside its relative one, as in its defaults
SETS, LOOPED_SETS = 1000, 20  # RoadRunner's loop is timed on the first few sets
LONGEST_SCAN = 3.0  # seconds; a slower model is scanned with fewer sets
JOBS = ("from the file", "again", "scan")


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def loosest(simulate, expected):
    return next((each for each in TOLERANCES if difference(simulate(each), expected)[0] < ERROR), None)


def time_model(file):
    """Our seconds and RoadRunner's for each job, or None if one of them cannot reach the accuracy."""
    expected, theirs = reference(file, "roadrunner"), with_roadrunner(file, TIMES, 1e-6, 1e-12)

    def at_tolerance(tolerance):
        integrator = theirs.runner.integrator
        integrator.relative_tolerance, integrator.absolute_tolerance = tolerance, ABSOLUTE * tolerance
        return theirs()

    own = loosest(lambda tolerance: sbmlkit.timecourse(file, TIMES, tolerance=tolerance), expected)
    other = loosest(at_tolerance, expected)
    if own is None or other is None:
        return None
    for cache in (parse_model, stepper_for, timecourse._course, timecourse._unchanged_model):
        cache.cache_clear()
    gc.collect()

    def ours(values=None):
        return sbmlkit.timecourse(file, TIMES, tolerance=own, values=values)

    first = seconds(ours), seconds(lambda: with_roadrunner(file, TIMES, other, ABSOLUTE * other)())
    runner = theirs.runner

    def run(values=()):
        runner.resetAll()
        for name, value in values:
            runner[name] = value
        runner.simulate(TIMES[0], TIMES[-1], len(TIMES))

    again = tuple(min(seconds(job) for _ in range(5)) for job in (ours, run))
    model = read_model(file)
    used = set(symbols(model.rates)) - set(model.states)
    names = [n for n in model.ids("parameter") if n in used and model.initial[n].op == "number"][:3]
    factors = np.random.default_rng(0).uniform(
        0.8, 1.25, (min(SETS, int(LONGEST_SCAN / again[0]) + 1), len(names))
    )
    sets = pd.DataFrame(factors * [model.initial[name].value for name in names], columns=names)
    looped = [list(zip(names, row, strict=True)) for row in sets.to_numpy()[:LOOPED_SETS].tolist()]
    scan = (
        seconds(lambda: ours(sets)) / len(sets),
        seconds(lambda: [run(row) for row in looped]) / len(looped),
    )
    return first, again, tuple(SETS * each for each in scan)


def measure(folder, every):
    """Model, job, tool."""
    files, times = model_files(folder), []
    warnings.simplefilter("ignore", RuntimeWarning)
    for model in ("x' = -x; x = 1", "x' = -x; x = 1; at x < 0.5: x = 1"):  # these only load the tools
        sbmlkit.timecourse(model, TIMES)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SBMLKIT_CACHE"], cache = (
            scratch,
            os.environ.get("SBMLKIT_CACHE", ""),
        )  # no machine code yet
        gc.freeze()
        for file in files[::every]:
            try:
                found = not isinstance(reference(file, "roadrunner"), str) and time_model(file)
            except (sbmlkit.InputError, RuntimeError):
                continue
            if found:
                times.append(found)
                print(file.stem, *(f"{1e3 * a:9.3f} {1e3 * b:9.3f} ms |" for a, b in found), flush=True)
        os.environ["SBMLKIT_CACHE"] = cache
    return np.array(times)


if __name__ == "__main__":
    times = measure(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1)
    for job, (own, other) in zip(JOBS, np.exp(np.log(times).mean(axis=0)), strict=True):
        print(f"{job}: {1e3 * own:.3g} ms, RoadRunner {1e3 * other:.3g} ms, ratio {other / own:.2f}")
    print(len(times), "models")
