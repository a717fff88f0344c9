"""Running cases of the SBML Test Suite. The tests and the benchmarks both use this."""

import io
import tarfile
from collections import defaultdict
from pathlib import Path

import libsbml
import numpy as np
import pandas as pd

import sbmlkit


def read_cases(reference):
    """Each case's files by kind, and whether it is plain: without events, delays, algebra or fast
    reactions."""
    cases = defaultdict(dict)
    with tarfile.open(reference / "sbml-cases" / "cases.tar.gz") as archive:
        for item in archive:
            if item.isfile():
                path = Path(item.name)
                cases[path.parent.name][path.suffix] = archive.extractfile(item).read().decode()
    index = pd.read_csv(reference / "sbml-cases" / "index.tsv", sep="\t", dtype=str).fillna("")
    special = (index["component_tags"] + index["test_tags"]).str.contains(
        "Event|Delay|Algebraic|FastReaction"
    )
    return {name: (cases[name], not flag) for name, flag in zip(index["case"], special, strict=True)}


def run_case(files, engine):
    """Return "right", "declined: why" or "wrong: where"."""
    settings = {k: v.strip() for k, _, v in (line.partition(":") for line in files[".txt"].splitlines())}
    names, amounts, concentrations = (
        [name.strip() for name in settings[key].split(",")]
        for key in ("variables", "amount", "concentration")
    )
    expected = pd.read_csv(io.StringIO(files[".csv"]), skipinitialspace=True).to_numpy(dtype=float)
    times = float(settings["start"]) + float(settings["duration"]) * np.arange(len(expected)) / int(
        settings["steps"]
    )
    try:
        course = sbmlkit.timecourse(files[".xml"], times, engine)
    except (sbmlkit.InputError, sbmlkit.RunError) as error:
        return f"declined: {error}"
    document = libsbml.readSBMLFromString(files[".xml"])
    model = document.getModel()
    for column, name in enumerate(names, start=1):
        got, species = course[name].to_numpy(), model.getSpecies(name)
        if species is not None:
            size = course[species.getCompartment()].to_numpy()
            point = model.getCompartment(species.getCompartment()).getSpatialDimensionsAsDouble() == 0
            is_amount = species.getHasOnlySubstanceUnits() or point
            got = got * size if name in amounts and not is_amount else got
            got = got / size if name in concentrations and is_amount and not point else got
        close = np.isclose(
            got, expected[:, column], float(settings["relative"]), float(settings["absolute"]), True
        )
        if not close.all():
            row = np.argmin(close)
            return f"wrong: {name} at time {times[row]:g} is {got[row]}, not {expected[row, column]}"
    return "right"
