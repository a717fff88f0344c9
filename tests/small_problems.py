"""Fixtures that make small synthetic problems."""

import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit.exchange.petab import petab_files


def _make(model, parameters, formula, times, values, *, noise=1, conditions=None, rows=None, **observable):
    """A synthetic problem with one observable, y. A parameter is (scale, lower, upper, nominal[, more])."""
    columns = ["parameterScale", "lowerBound", "upperBound", "nominalValue"]
    table = [
        {"parameterId": name, "estimate": 1, **dict(zip(columns, row, strict=False)), **dict(*row[4:])}
        for name, row in parameters.items()
    ]
    measured = {"observableId": "y", "simulationConditionId": "c", "time": times, "measurement": values}
    return sbmlkit.make_problem(
        f"model synthetic\n{model}\nend",
        parameters=pd.DataFrame(table),
        observables=pd.DataFrame(
            [{"observableId": "y", "observableFormula": formula, "noiseFormula": noise, **observable}]
        ),
        conditions=pd.DataFrame(conditions or {"conditionId": ["c"]}),
        measurements=pd.DataFrame({**measured, **(rows or {})}),
    )


@pytest.fixture(scope="session")
def make():
    return _make


@pytest.fixture(scope="session")
def line():
    """x = a + b t with synthetic data, so that linear regression gives every answer."""

    def problem(noise=0.5, **more):
        parameters = {"a": ("lin", -50, 50, 30), "b": ("lin", -50, 50, -20), **more}
        return _make("x' = b; x = a; a = 0; b = 0", parameters, "x", times, values, noise=noise)

    times = problem.times = np.arange(8.0)
    values = problem.values = 1 + 2 * times + np.random.default_rng(0).normal(0, 0.5, 8)
    problem.design = np.column_stack([np.ones(8), times])
    problem.estimates, (problem.squares,), *_ = np.linalg.lstsq(problem.design, values)
    problem.inverse = np.linalg.inv(problem.design.T @ problem.design)
    return problem


@pytest.fixture
def written(tmp_path):
    """Write a problem's files, and return its YAML file."""

    def save(problem):
        (tmp_path / "problem").mkdir(exist_ok=True)
        for name, text in petab_files(problem, folder="problem").items():
            (tmp_path / name).write_text(text)
        return tmp_path / "problem" / "problem.yaml"

    return save
