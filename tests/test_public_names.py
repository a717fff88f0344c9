"""Every public name is documented, has an example that runs, and is seen by type checkers."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

import sbmlkit

FUNCTIONS = [name for name in dir(sbmlkit) if name.islower()]
ANY = (Any, "Any", inspect.Parameter.empty)

SCRIPT = """\
import sbmlkit

problem = sbmlkit.load("toy")
result: sbmlkit.Fit = sbmlkit.fit(problem, starts=3)
print(result.parameters, result.llh + 1, sbmlkit.adapt("toy", vary=["k1"]).drift)
sbmlkit.fitt(problem)
sbmlkit.fit(problem, strats=3)
sbmlkit.fit(problem, starts="x")
sbmlkit.fit(3)
print(result.paramters)
"""


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstring_covers_every_option_and_what_is_returned(name):
    function = getattr(sbmlkit, name)
    text, parameters = inspect.getdoc(function), inspect.signature(function).parameters
    headings = re.findall(r"^(\*{0,2}\w+(?:, \w+)*)(?: : .*)?\n    \S", text, re.MULTILINE)

    assert (
        parameters.keys() - {option.strip("*") for line in headings for option in line.split(", ")} == set()
    )
    assert "\nReturns\n-------\n" in text
    assert [p.name for p in parameters.values() if p.kind != p.VAR_KEYWORD and p.annotation in ANY] == []


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstrings_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(getattr(sbmlkit, name)), {}, name, None, 0)

    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)

    assert (failed, attempted > 1) == (0, True)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_class_of_a_result_is_public(name):
    returned = inspect.signature(getattr(sbmlkit, name)).return_annotation

    if getattr(returned, "__module__", "").startswith("sbmlkit"):
        assert getattr(sbmlkit, returned.__name__) is returned


def test_a_type_checker_finds_each_slip_in_a_script_and_nothing_else(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "script.py"]
    found_at = {"MYPYPATH": str(Path(sbmlkit.__file__).parents[1])}

    run = subprocess.run(command, cwd=tmp_path, env=os.environ | found_at, capture_output=True, text=True)

    errors = re.findall(r"^script.py:(\d+): error: .*\[([\w-]+)\]$", run.stdout, re.MULTILINE)
    expected = ["attr-defined", "call-arg", "arg-type", "arg-type", "attr-defined"]
    assert errors == [(str(line), code) for line, code in enumerate(expected, start=6)], run.stdout
