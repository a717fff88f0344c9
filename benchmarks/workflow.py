"""From a modeller's files to other tools, and from one worker to two.

`python benchmarks/workflow.py [NAME...]` compares each bundled problem's likelihood with that of pyPESTO and
AMICI. AMICI takes minutes to compile the models the first time.
"""

import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from amici_models import model_folder
from harness import Case, Row, cpu_seconds

import sbmlkit
from sbmlkit.exchange.petab import petab_files
from sbmlkit.problem.loading import bundled
from sbmlkit.problem.sbml import parse_model

MEMBERS = 2000
LARGEST_DIFFERENCE = 1e-6  # of the log-likelihood, relative


def amici_llh(problem):
    """At the nominal values, without priors. A model without sensitivities is much quicker to build."""
    import petab.v1
    from pypesto.petab import PetabImporter

    with tempfile.TemporaryDirectory() as folder:
        for name, text in petab_files(problem).items():
            Path(folder, name).write_text(text, encoding="utf-8")
        theirs = petab.v1.Problem.from_yaml(Path(folder, "problem.yaml"))
    name = f"{problem.name.replace('-', '_')}_{problem.fingerprint[:8]}"  # builds are kept by name
    importer = PetabImporter(theirs, str(model_folder(Path(name))), name, validate_petab=False)
    creator = importer.create_objective_creator()
    model = creator.create_model(verbose=logging.ERROR, generate_sensitivity_code=False)
    objective = creator.create_objective(model)
    objective.amici_solver.set_relative_tolerance(1e-11)
    objective.amici_solver.set_absolute_tolerance(1e-14)
    objective.amici_solver.set_max_steps(10**6)
    return -objective(np.array(theirs.x_nominal_scaled))


def compare_with_amici(names):
    agreed = True
    for name in names:
        problem = sbmlkit.load(name)
        ours, theirs = sbmlkit.simulate(problem).llh, amici_llh(problem)
        difference = abs(ours / theirs - 1)
        print(
            f"{name}: {ours:.6f} here, {theirs:.6f} in AMICI; relative difference {difference:.1e}",
            flush=True,
        )
        agreed &= difference <= LARGEST_DIFFERENCE
    return agreed


def _wall_seconds(workers):
    start = time.perf_counter()
    sbmlkit.adapt("hepalip2", samples=MEMBERS, seed=0, workers=workers)
    return time.perf_counter() - start


def run():
    import petab.v1

    def load(path):
        parse_model.cache_clear()
        sbmlkit.load(path)

    path = bundled("petab_problems") / "adipocyte-core" / "problem.yaml"
    theirs = cpu_seconds(lambda: petab.v1.lint_problem(petab.v1.Problem.from_yaml(path)))
    reading = Row("Read and validate adipocyte-core", cpu_seconds(lambda: load(path)), "petab", theirs, 1)
    sbmlkit.adapt("hepalip2", samples=20, seed=0, workers=1)  # compile and import
    note = "wall time, with the start of the workers and the summary; needs two idle cores"
    return [
        reading,
        Row(
            f"ADAPT, {MEMBERS:,} members, two workers",
            _wall_seconds(2),
            "one worker",
            _wall_seconds(1),
            1.8,
            note,
        ),
    ]


def _write_chain(folder, species):
    """A chain of reactions, with synthetic data on each species: 4 doses, 12 times and 3 replicates."""
    steps = [f"S{k} -> S{k + 1}; k{k} * S{k}\nk{k} = 0.5; S{k} = 1" for k in range(species)]
    (folder / "chain.ant").write_text("\n".join(["-> S0; dose\ndose = 1", *steps]))
    index = pd.MultiIndex.from_product(
        [[1, 2, 4, 8], range(12), range(3)], names=["dose", "time", "replicate"]
    )
    values = np.random.default_rng(0).uniform(1, 2, (len(index), species))
    pd.DataFrame(values, index, [f"S{k}" for k in range(species)]).to_csv(folder / "data.csv")


def _init(species):
    def prepare(folder):
        _write_chain(folder, species)
        return ["init", "chain.ant", "data.csv"], "sbmlkit.init('chain.ant', 'data.csv')"

    return Case("init", f"{species} species, {144 * species:,} values", prepare)


def _simulate(species):
    def prepare(folder):
        _write_chain(folder, species)
        sbmlkit.init(folder / "chain.ant", folder / "data.csv", out=folder / "chain", overwrite=True)
        return ["simulate", "chain"], "sbmlkit.simulate('chain')"

    return Case("simulate", f"{species} species, {144 * species:,} values", prepare)


def _export(name):
    command = ["export", name, "--out", "a.omex", "--overwrite"]
    return Case("export", name, lambda _: (command, f"sbmlkit.export({name!r}, 'a.omex', overwrite=True)"))


CASES = [_init(5), _init(200), _simulate(5), _simulate(200), _export("toy"), _export("adipocyte-core")]

if __name__ == "__main__":
    every = sorted(file.parent.name for file in bundled("petab_problems").glob("*/problem.yaml"))
    sys.exit(not compare_with_amici(sys.argv[1:] or every))
