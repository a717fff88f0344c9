"""The curated BioModels in SBMLKIT_REFERENCE_DATA, beside RoadRunner and, where that differs, COPASI.

python benchmarks/biomodels.py FOLDER [NUMBER...] keeps the models and the other tools' results in FOLDER.
"""

import os
import pickle
import sys
import tarfile
from collections import Counter
from pathlib import Path

import numpy as np
from other_simulators import isolated, with_copasi, with_roadrunner

import sbmlkit

TIMES = np.linspace(0, 100, 101)
AGREES_WITHIN = 1e-4  # of a species' largest value
TOOLS = {"roadrunner": with_roadrunner, "copasi": with_copasi}


def model_files(folder):
    if not (models := folder / "models").is_dir():
        with tarfile.open(
            Path(os.environ["SBMLKIT_REFERENCE_DATA"], "biomodels", "models.tar.xz")
        ) as archive:
            archive.extractall(models, filter="data")
    return sorted(models.glob("*.xml"))


def reference(file, tool):
    """The tool's time courses by id, or the reason why it has none."""

    def simulate():
        try:
            return TOOLS[tool](file, TIMES, 1e-11, 1e-18)()
        except Exception:  # each tool has errors of its own
            return TOOLS[tool](file, TIMES, 1e-10, 1e-12)()

    stored = file.parents[1] / f"{file.stem}.{tool}.pickle"
    if not stored.exists():
        stored.write_bytes(pickle.dumps(isolated(simulate, 20)))
    return pickle.loads(stored.read_bytes())


def difference(course, expected):
    """The largest, as a share of that species' peak, and whose it is."""
    found = [(0.0, "")]
    for name, values in expected.items():
        if name in course and (known := np.isfinite(values)).any():
            error = np.abs(np.asarray(course[name]) - values)[known].max() / (
                np.abs(values[known]).max() + 1e-12
            )
            found.append((np.nan_to_num(error, nan=np.inf), name))
    return max(found)


def verdict(file):
    try:
        course = sbmlkit.timecourse(file, TIMES, "compiled")
    except (sbmlkit.InputError, sbmlkit.RunError) as error:
        runs = [tool for tool in TOOLS if not isinstance(reference(file, tool), str)]
        return (
            f"{'refused' if isinstance(error, sbmlkit.InputError) else 'failed'}, run by {len(runs)}",
            error,
        )
    notes = []
    for tool in TOOLS:
        if not isinstance(expected := reference(file, tool), str):
            error, name = difference(course, expected)
            if error < AGREES_WITHIN:
                return f"agrees with {tool}", ""
            notes.append(f"{name} by {error:.1e} from {tool}")
    if len(notes) < 2:
        return f"unconfirmed, run by {len(notes)}", ", ".join(notes)
    between = difference(*(reference(file, tool) for tool in TOOLS))[0]
    return (
        "wrong" if between < AGREES_WITHIN else "all three differ",
        f"{', '.join(notes)}; they by {between:.1e}",
    )


if __name__ == "__main__":
    counts = Counter()
    for file in model_files(Path(sys.argv[1])):
        if file.stem[-4:] in sys.argv[2:] or len(sys.argv) == 2:
            outcome, note = verdict(file)
            counts[outcome] += 1
            if note:
                print(file.stem, outcome, str(note).replace(str(file), "")[:200], flush=True)
    print(dict(counts))
