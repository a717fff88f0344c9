"""Time courses beside RoadRunner and COPASI at one tolerance, and the cost of a gradient through switches.

biomodels_speed.py does the same over the curated BioModels, at equal accuracy.
"""

import os
import tarfile
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import Row, cpu_seconds
from other_simulators import with_copasi, with_roadrunner

import sbmlkit
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.loading import load_model

TOLERANCE, ABSOLUTE, POINTS = 1e-8, 1e-12, 501
DOSING = """
absorb: gut -> blood; ka * gut
spread: blood -> tissue; 0.3 * blood - 0.1 * tissue
clear: blood -> ; 2 * blood / (5 + blood)
gut = 0; blood = 0; tissue = 0; due = 1; ka = 1.2
dose: at time >= due: gut = gut + 10, due = due + 24
"""


def ring(states):
    """Saturating steps in a circle, with a pulse of material that spreads along it."""
    steps = (
        f"S{k} -> S{(k + 1) % states}; {2 + np.sin(k):.3f} * S{k} / (1 + S{k}); S{k} = {10 if k < 3 else 0.1}"
        for k in range(states)
    )
    return "\n".join(steps)


def models():
    """Each with its end and the ratio that is aimed at."""
    with tarfile.open(Path(os.environ["SBMLKIT_REFERENCE_DATA"], "biomodels", "models.tar.xz")) as archive:
        heart = archive.extractfile(next(item for item in archive if item.name.endswith("0408.xml"))).read()
    return {
        "": (ring(2), 1, 0),  # these two only load the tools
        " ": (DOSING + "unused = 1", 1, 0),
        "HepaLip2": ("hepalip2", 500, 2),
        "a ring of 1,000 states": (ring(1000), 500, 2),
        "a year of daily doses": (DOSING, 24 * 365, 1),
        "BioModel 408, with an event every millisecond": (heart.decode(), 20, 1),
    }


def ours(file, times, relative, absolute):
    return partial(sbmlkit.timecourse, file, times, tolerance=relative)


def first_and_later(prepare, file, end):
    start = time.process_time()
    job = prepare(file, np.linspace(0, end, POINTS), TOLERANCE, ABSOLUTE)
    job()
    return time.process_time() - start, cpu_seconds(job)


def gradient_row():
    problem = sbmlkit.load(
        Path(os.environ["SBMLKIT_REFERENCE_DATA"], "petab-cases/larger/Smith_BMCSystBiol2013")
    )
    objective = Objective(problem, "compiled", Accuracy(TOLERANCE))
    value, gradient = (
        cpu_seconds(partial(objective, objective.nominal, derivatives=s), at_least=1) for s in (False, True)
    )
    return Row("Smith's gradient, through state switches", gradient, "its value alone", value, 1 / 4)


def run():
    tools, rows = {"sbmlkit": ours, "RoadRunner": with_roadrunner, "COPASI": with_copasi}, []
    with tempfile.TemporaryDirectory() as folder:
        files = {Path(folder, f"{k}.xml"): case for k, case in enumerate(models().items())}
        for file, (_, (model, *_)) in files.items():
            file.write_text(load_model(model).sbml + "\n", encoding="utf-8")  # a text that we have not seen
        for file, (name, (_, end, target)) in files.items():
            times = {tool: first_and_later(prepare, str(file), end) for tool, prepare in tools.items()}
            own = times.pop("sbmlkit")
            for k, job in enumerate(("from its file", "again") if target else ()):
                best = min(times, key=lambda tool: times[tool][k])
                note = ", ".join(f"{tool} {seconds[k]:.3g} s" for tool, seconds in times.items())
                rows.append(Row(f"Time course of {name}, {job}", own[k], best, times[best][k], target, note))
    return [*rows, gradient_row()]


if __name__ == "__main__":
    for row in run():
        print(f"{row.job}: {row.ours:.3g} s, {row.theirs / row.ours:.2f} times {row.alternative}. {row.note}")
