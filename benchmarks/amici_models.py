"""AMICI's side of the comparisons. Its models take minutes to compile, so they are built once and kept.

`python benchmarks/amici_models.py` builds those of the benchmark collection. SBMLKIT_AMICI_MODELS names the
folder; by default it is in the user's cache folder.
"""

import json
import logging
import os
import shutil
import time
from importlib import metadata
from pathlib import Path

import platformdirs


def benchmark_problems(folders=("benchmarks", "larger")):
    """The YAML file of each published problem, by its first author."""
    root = Path(os.environ["SBMLKIT_REFERENCE_DATA"], "petab-cases")
    files = (file for folder in folders for file in sorted((root / folder).glob("*/*.yaml")))
    return {file.stem.split("_")[0]: file for file in files}


def cpu_clock():
    """CPU seconds of this process and of its finished children, such as the C++ compiler."""
    return sum(os.times()[:4])


def model_folder(yaml_file):
    root = os.environ.get("SBMLKIT_AMICI_MODELS") or platformdirs.user_cache_dir("sbmlkit-benchmarks")
    return Path(root, f"amici-{metadata.version('amici')}", yaml_file.stem)


def amici_problem(yaml_file):
    """pyPESTO's problem with AMICI's objective. The model is compiled if it has not been."""
    import petab.v1
    from pypesto.petab import PetabImporter

    folder = str(model_folder(yaml_file))
    importer = PetabImporter(
        petab.v1.Problem.from_yaml(yaml_file), folder, yaml_file.stem, validate_petab=False
    )
    objective = importer.create_objective_creator().create_objective(verbose=logging.ERROR)
    for name in logging.root.manager.loggerDict:
        if name.startswith("amici"):
            logging.getLogger(name).setLevel(logging.CRITICAL)  # printing would be timed
    return importer.create_problem(objective)


def cold_start(yaml_file):
    """CPU and wall seconds from the files to the first gradient, as recorded when the model was built."""
    record = model_folder(yaml_file).with_suffix(".json")
    if not record.is_file():
        import pypesto.petab  # noqa: F401  (imports are not timed)

        shutil.rmtree(model_folder(yaml_file), ignore_errors=True)
        cpu, wall = cpu_clock(), time.perf_counter()
        problem = amici_problem(yaml_file)
        problem.objective((problem.lb + problem.ub) / 2, sensi_orders=(0, 1))
        record.write_text(json.dumps({"cpu": cpu_clock() - cpu, "wall": time.perf_counter() - wall}))
    return json.loads(record.read_text())


if __name__ == "__main__":
    for name, file in benchmark_problems(["benchmarks"]).items():
        print(name, cold_start(file), flush=True)
