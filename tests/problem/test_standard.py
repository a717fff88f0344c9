"""PEtab and SBML to the letter. Each expected value is worked out from the equations."""

import zipfile

import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.sbml import read_model

TURNOVER = "-> A; s; A -> ; d * A; A = 0; s = 1; d = 1; u = 1"
DECAY = {"d": ("log10", 0.01, 100, 1)}
CASES = {  # the simulations, and a word of what `check` says about other tools
    "export-negative-start": ([20], ""),
    "export-period-and-event": ([8], ""),
    "v1-derived-parameter-after-preequilibration": ([2, 2], "initial assignments"),
    "v1-nan-parameter-after-preequilibration": ([5, 1 + 4 / np.e, 1], ""),
    "v1-observable-Na": ([1], ""),
    "v1-uniform-start-prior": ([1], ""),
    "v1-value-is-other-column": ([7, 7], "also sets"),
    "v2-mapping-names-a-parameter": ([1], ""),
    "v2-size-by-rule": ([4], "through a rule"),
    "v2-target-Na": ([140], ""),
}


@pytest.mark.parametrize("case", CASES)
def test_a_standard_case_has_its_values_and_gradient_and_says_where_tools_differ(reference, case):
    problem, (values, remark) = sbmlkit.load(reference / "petab-cases" / "standard" / case), CASES[case]
    objective = Objective(problem)
    x = objective.nominal + 0.1

    np.testing.assert_allclose(sbmlkit.simulate(problem)["simulation"], values, rtol=1e-6)
    differences = [(objective(x + h).value - objective(x - h).value) / 2e-4 for h in 1e-4 * np.eye(len(x))]
    np.testing.assert_allclose(objective(x).gradient, differences, rtol=1e-4, atol=1e-5)
    remarks = [text for text in sbmlkit.check(problem).warnings if text.startswith("Other tools")]
    assert [remark in text for text in remarks] == [True] * bool(remark)


def after_rest(make, model, conditions, parameters=DECAY, formula="A"):
    return make(
        model, parameters, formula, [0, 30], [1, 1],
        conditions={"conditionId": ["rest", "c"], **conditions}, rows={"preequilibrationConditionId": "rest"},
    )  # fmt: skip


def test_an_empty_cell_gives_a_parameter_the_models_value_and_leaves_a_species_at_rest(make):
    problem = after_rest(make, TURNOVER, {"s": [5, None], "A": [2, None]})

    np.testing.assert_allclose(sbmlkit.simulate(problem)["simulation"], [5, 1], rtol=1e-6)


def test_an_empty_cell_gives_a_derived_parameter_its_formula_in_that_condition(make):
    problem = after_rest(make, f"{TURNOVER}; s = 2 * u * d", {"u": [1, 3], "s": ["2 * d", None]})
    objective = Objective(problem)

    prediction = objective.predict(np.array([0.3]))

    np.testing.assert_allclose(prediction.simulation, [2, 6], rtol=1e-6)  # s / d, whatever d is
    np.testing.assert_allclose(prediction.simulation_sensitivities, 0, atol=1e-5)


@pytest.mark.parametrize("name", ["Na", "NA", "na"])
def test_an_id_that_looks_like_a_missing_value_is_an_id(make, name):
    conditions = {"conditionId": ["c"], "s": [name]}
    problem = make(f"{TURNOVER}; {name} = 3", DECAY, name, [1], [1], conditions=conditions)

    assert sbmlkit.simulate(problem)["simulation"].item() == 3
    assert problem.experiments["c"][0].changes["s"].name == name


def test_a_uniform_start_prior_without_parameters_spans_the_bounds_on_the_scale_that_it_names(make):
    parameters = {
        "d": ("log10", 1e-3, 1e3, 1, {"initializationPriorType": "uniform"}),
        "s": ("log10", 1e-3, 1e3, 1, {"initializationPriorType": "parameterScaleUniform"}),
    }
    problem = make(TURNOVER, parameters, "A", [1], [1]).with_priors({"s": ("normal", 500, 1)})

    medians = Objective(problem).space.starts_at(np.full((1, 2), 0.5))

    np.testing.assert_allclose(10 ** medians[0], [500, 1], rtol=1e-5)


def test_a_row_of_the_mapping_table_may_only_give_a_name(make):
    mapping = pd.DataFrame({"petabEntityId": ["d"], "modelEntityId": "d", "name": "decay rate"})
    problem = make(TURNOVER, DECAY, "A", [30], [1]).with_tables(mapping=mapping)

    assert problem.parameters["d"].name == "decay rate"
    assert sbmlkit.simulate(problem)["simulation"].item() == pytest.approx(1)


@pytest.mark.parametrize("version", [1, 2])
def test_sedml_targets_use_the_namespace_of_their_model(make, tmp_path, version):
    problem = make("A' = -d * A; A = 1; d = 1", DECAY, "A", [1], [1])
    stated = f'version{version}/core" level="3" version="{version}"'
    sbml = problem.model.sbml.replace('version2/core" level="3" version="2"', stated)
    problem = sbmlkit.make_problem(sbml, **problem.tables)

    archive = zipfile.ZipFile(sbmlkit.export(problem, tmp_path / "a.omex"))

    for suffix in ("sedml", "xml"):
        assert f"level3/version{version}/core" in archive.read(f"experiment_1_c.{suffix}").decode()


def test_a_species_on_a_membrane_has_a_unit_of_area(reference):
    model = read_model(reference / "petab-cases" / "standard" / "membrane-units" / "model.xml")

    assert model.quantities["R"].unit == f"mol/{model.quantities['mem'].unit}"
    assert model.quantities["mem"].unit in ("um2", "µm²", "µm^2", "um^2")
