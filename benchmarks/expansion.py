"""Layered expansion: one motif's fit beside RoadRunner with pyPESTO, and whole runs on synthetic data."""

import os
import time
from pathlib import Path

import numpy as np
from harness import Case, Row, cpu_seconds

import sbmlkit
from sbmlkit.analyses.expansion.method.core import core_of_curves
from sbmlkit.analyses.expansion.method.kinetics import network
from sbmlkit.analyses.expansion.method.kinetics.motifs import NAMES, new_fits
from sbmlkit.analyses.expansion.method.paper.fitting import LinearFitter
from sbmlkit.analyses.expansion.method.reference import STARTS, ReferenceLinearFitter
from sbmlkit.analyses.expansion.method.setup import set_up_paper
from sbmlkit.analyses.expansion.readers.core_inputs import read_inputs
from sbmlkit.analyses.expansion.readers.phosphosites import read_sites
from sbmlkit.analyses.expansion.synthetic import synthetic_study

COMPARED = 12


def run() -> list[Row]:
    data = synthetic_study(300, seed=1)
    core = core_of_curves(read_inputs(data.inputs, 60), None, "min")
    linear = set_up_paper(core, read_sites(data.sites), moderated=False, relative_error=None).data
    # Both sides get the published problem: cubics through nine points, and the published bounds.
    curves = network.rejoined(network.sampled(linear.core, linear.grid.fine), linear.grid.fine)
    sites = np.flatnonzero(~linear.is_core)
    fits = new_fits(sites, NAMES.index("phos"), sites % len(curves))
    compiled, reference = LinearFitter(linear), ReferenceLinearFitter(linear, seed=0)
    ours = compiled(fits, curves)["cost"][:COMPARED]
    reference(fits[:1], curves)  # so that neither side's compilation is timed
    start = time.process_time()
    theirs = reference(fits[:COMPARED], curves)["cost"]
    slow = (time.process_time() - start) / COMPARED
    fast = cpu_seconds(lambda: compiled(fits, curves)) / len(fits)
    limit = linear.threshold[sites[:COMPARED]]
    agreed = ((ours < limit) == (theirs < limit)).sum()
    note = f"in a batch of {len(fits)}; the verdicts agree on {agreed} of {COMPARED}"
    return [Row("Expansion: fit one motif", fast, f"RoadRunner + pyPESTO, {STARTS} starts", slow, 1000, note)]


def _case(sites: int, fitted: str = "") -> Case:
    def prepare(folder):
        data, names = synthetic_study(sites, seed=2), ("sites", "prior", "inputs", "perturbations")
        for name in names:
            getattr(data, name).to_csv(folder / f"{name}.tsv", sep="\t", index=False, float_format="%.6g")
        arguments = [
            "expand",
            *(f"--{name}={name}.tsv" for name in names),
            "--seed=0",
            "--rewirings=0",
            "--no-exports",
            *[f"--fit-perturbation={fitted}"] * bool(fitted),
        ]
        keywords = ", ".join(f"{name}='{name}.tsv'" for name in names)
        keywords += f", fit_perturbation='{fitted}'" * bool(fitted)
        return arguments, f"sbmlkit.expand({keywords}, seed=0, rewirings=0, exports=False)"

    return Case("expand", f"{sites:,} sites" + ", one inhibitor fitted" * bool(fitted), prepare)


def _adipocyte(folder):
    sbmlkit.data(
        "humphrey2013", source=Path(os.environ["SBMLKIT_REFERENCE_DATA"], "phosphoproteome", "upstream")
    )
    arguments = ["expand", "humphrey2013", "--no-exports", "--seed=0"]
    return arguments, "sbmlkit.expand('humphrey2013', exports=False, seed=0)"


CASES = [
    Case("expand", "humphrey2013: 5,861 sites, with all controls", _adipocyte),
    *(_case(sites) for sites in (1_500, 15_000)),
    *(_case(sites, "inhibit_MID") for sites in (600, 6_000)),
]
