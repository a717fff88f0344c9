"""The wheel holds all that the commands need, and the command line starts without the heavy libraries."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import sbmlkit

RUN = """
import sbmlkit.cli
print(sbmlkit.__file__)
sbmlkit.cli.main("adapt hepalip2 --samples 10 --segments 30 --seed 0 --workers 1 --out study".split())
"""


def test_the_wheel_runs_adapt_outside_the_checkout_with_no_compiler(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[1], check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    bare = {**os.environ, "PATH": "", "PYTHONPATH": str(tmp_path / "site")}

    run = subprocess.run([sys.executable, "-c", RUN], cwd=tmp_path, env=bare, capture_output=True, text=True)

    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith(str(tmp_path / "site"))
    assert sbmlkit.open(tmp_path / "study").summary["samples"] == 10


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "sbmlkit", "--help"]

    run = subprocess.run(command, capture_output=True, text=True, check=True)

    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "libsbml", "numba", "matplotlib"}
