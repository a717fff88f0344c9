"""The adipocyte core as SBML and PEtab."""

import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit.papers.adipocyte_cost import read_side_table

# From an independent RoadRunner script: the paper's 654.813, less 1.537 from half-maximal doses.
CHI2 = 653.275
RESTS = {
    "rest_glu_normal": "ins_10_normal",
    "rest_glu_t2d": "ins_10_t2d",
    "rest_vivo": "vivo_epi",
    "rest_vitro_normal": "vitro_iso_0_normal",
    "rest_vitro_t2d": "vitro_iso_0_t2d",
    "rest_adi": "adi_CL_Ca",
}


@pytest.fixture(scope="module")
def problem():
    return sbmlkit.load("adipocyte-core")


@pytest.fixture(scope="module")
def rest(problem):
    return read_side_table(problem, "conditions").set_index("conditionId")["rest"]


@pytest.mark.parametrize("engine", ["compiled", "roadrunner"])
def test_the_published_vector_gives_the_known_chi_square(problem, engine):
    assert sbmlkit.simulate(problem, engine=engine).chi2 == pytest.approx(CHI2, abs=0.002)


def test_each_rest_ends_in_the_reference_state(problem, rest, reference):
    expected = pd.read_csv(reference / "adipocyte-core/expected_rest_states.tsv", sep="\t").melt("species_id")
    readings = pd.DataFrame(
        {"formula": expected["species_id"], "experiment": expected["variable"].map(RESTS)}
    )

    states = sbmlkit.Predictor(problem, readings.assign(time=readings["experiment"].map(rest) - 1e-6))(
        slopes=False
    )

    np.testing.assert_allclose(states.value, expected["value"], rtol=1e-5, atol=1e-10)


@pytest.mark.parametrize("slopes", [False, True])
def test_each_distinct_rest_is_integrated_once(problem, rest, slopes):
    def steps_and_states(experiments):
        readings = pd.DataFrame(
            {"formula": "ERK", "experiment": experiments, "time": rest[experiments].values}
        )
        predictor = sbmlkit.Predictor(problem, readings, engine="compiled", tolerance=1e-6)
        engine = predictor.objective.simulator.stepper.engine
        before, states = engine.steps, predictor(slopes=slopes)
        return engine.steps - before, pd.Series(states.value, experiments)

    together, states = steps_and_states(list(rest.index))
    alone = {name: steps_and_states([name]) for name in RESTS.values()}

    # The diabetic rest begins with the normal one.
    assert together == sum(steps for name, (steps, _) in alone.items() if name != "ins_10_normal")
    assert [states[name] for name in alone] == [state.item() for _, state in alone.values()]


def test_the_bare_model_runs_an_insulin_stimulation():
    course = sbmlkit.timecourse("adipocyte-core", [0, 9, 70])

    assert list(course["ins"]) == [0, 0, 10]
    assert course["PKB_S308P_T473P"].iloc[2] > 5 * course["PKB_S308P_T473P"].iloc[1]
    assert course["GLUCOSE"].iloc[2] > course["GLUCOSE"].iloc[1] == 0


def test_petab_accepts_the_problem_and_pypesto_pairs_its_conditions_rightly(problem):
    import petab.v1 as petab
    from pypesto.petab import PetabImporter

    theirs = petab.Problem.from_yaml(problem.folder / "problem.yaml")
    objective = PetabImporter(theirs, simulator_type="roadrunner").create_problem().objective  # this lints

    normalising = np.log(2 * np.pi * theirs.measurement_df["noiseParameters"].astype(float) ** 2).sum()
    assert 2 * objective(np.array(theirs.x_nominal_free_scaled)) - normalising == pytest.approx(
        CHI2, abs=0.02
    )
