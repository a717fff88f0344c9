import runpy

import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit.papers.splindid_simulations import SCENARIOS
from sbmlkit.problem.loading import bundled

CELL_CYCLE = bundled("models") / "cell-cycle.xml"


@pytest.mark.parametrize("engine", ["compiled", "roadrunner"])
def test_the_oscillator_follows_biomodels_entry_3(engine):
    times = np.arange(40001) / 200
    course = sbmlkit.timecourse(CELL_CYCLE, times, engine=engine)
    states, kinase = course[["A", "X", "Y"]].to_numpy(), course["X"].to_numpy()

    rising = np.flatnonzero((kinase[:-1] < 0.4) & (kinase[1:] >= 0.4))
    crossings = [np.interp(0.4, kinase[i : i + 2], times[i : i + 2]) for i in rising]
    np.testing.assert_allclose(np.diff(crossings)[1:], 25.174, atol=5e-4)
    expected = [[0.553196, 0.322977, 0.0085446], [0.547062, 0.293697, 0.0067884]]
    np.testing.assert_allclose(states[[10000, 20000]], expected, rtol=1e-5)
    np.testing.assert_allclose(states[10000:].min(axis=0), [0.18951, 0.0060368, 6.342e-5], rtol=1e-4)
    np.testing.assert_allclose(states[10000:].max(axis=0), [0.58146, 0.70931, 0.64164], rtol=1e-4)


@pytest.mark.parametrize("name", SCENARIOS)
def test_each_scenario_equals_an_independent_simulation(reference, name):
    table = pd.read_csv(reference / "splindid/simulation_truth.tsv", sep="\t")
    expected = table[table["scenario"] == name]

    truth = SCENARIOS[name].truth()

    np.testing.assert_allclose(truth["mrna"], expected["mrna"], rtol=1e-4, atol=1e-8)
    np.testing.assert_allclose(
        truth["rate_over_km"], expected["rate"] / expected["k_m"], rtol=1e-4, atol=1e-8
    )


def test_the_cell_cycle_data_are_the_synthetic_ones_that_their_script_draws():
    folder = bundled("petab_problems") / "cell-cycle"
    drawn = runpy.run_path(str(folder / "synthesize.py"))["measurements"]().reset_index(drop=True)

    pd.testing.assert_frame_equal(pd.read_csv(folder / "measurements.tsv", sep="\t"), drawn, atol=2e-4)


def test_the_cell_cycle_fit_recovers_the_truth_within_its_bounds():
    truth = pd.Series({"RA": 0.025, "V2": 3, "V4": 1, "alpha": 10, "kM": 1.2})
    # The nominal values are the truth, so no search may begin there.
    fitted = sbmlkit.fit("cell-cycle", nominal=False, starts=25, max_iterations=40, seed=0, workers=1)

    found = sbmlkit.bounds(fitted, seed=0, workers=1).tables["bounds"].set_index("id").loc[truth.index]

    assert truth.between(found["lower"], found["upper"]).all()
    assert (found["upper"] < 2 * found["lower"]).all()
