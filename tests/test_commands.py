"""Each command is its function, under the same names and defaults."""

from inspect import signature

import pytest

import sbmlkit
from sbmlkit.cli import COMMANDS

SHARED = ["engine", "tolerance", "seed", "workers", "scheduler", "progress", "out", "overwrite"]
ONLY_IN_COMMANDS = {"no_genes", "no_parameters", "predict", "organism", "license"}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_the_names_and_defaults_of_its_function(name):
    command = signature(COMMANDS[name]).parameters
    function = signature(getattr(sbmlkit, name)).parameters

    assert command.keys() - function.keys() <= ONLY_IN_COMMANDS
    for option in command.keys() & function.keys():
        assert command[option].default in (None, function[option].default), option
    for options in (command, function):
        shared = [option for option in options if option in SHARED]
        assert shared == sorted(shared, key=SHARED.index)
    assert (function.keys() & SHARED) - command.keys() <= {"progress"}


def test_the_version_is_printed(command):
    assert command("--version") == (0, f"sbmlkit {sbmlkit.__version__}\n")


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (["adapt", "toy", "--formula", "x=k1", "--formula", "x=k2"], "gives 'x' two values"),
        (["adapt", "toy", "--genes", "genes.tsv", "--no-genes"], "not both"),
    ],
)
def test_options_that_contradict_each_other_are_refused(command, arguments, fault):
    status, printed = command(*arguments)

    assert (status, fault in printed) == (2, True)


def test_a_study_refuses_an_option_that_it_lacks():
    with pytest.raises(sbmlkit.InputError, match="unexpected keyword argument 'sample'"):
        sbmlkit.reproduce("adapt", sample=10)
