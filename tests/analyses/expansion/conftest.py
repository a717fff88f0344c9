import numpy as np
import pandas as pd
import pytest

import sbmlkit

TIMES = np.array([1.0, 2.0, 5.0, 10.0, 20.0, 40.0])


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The synthetic demo, saved and read back."""
    folder = tmp_path_factory.mktemp("demo")
    sbmlkit.expand("demo", seed=0, submodel=["syn40"], out=folder)
    return sbmlkit.open(folder)


@pytest.fixture
def small():
    """One kinase that rises from 1 to 5 at rate 0.2, and sites that are at once in equilibrium with it.

    `up` has the odds 0.1 u, and `down` the odds 1 / u.
    """
    dense = np.linspace(0, 40, 161)

    def kinase(time):
        return 5 - 4 * np.exp(-0.2 * time)

    u = kinase(TIMES)
    folds = {"Up_S1": 11 * u / (10 + u), "Down_T2": 2 / (1 + u), "Flat_S3": np.ones(len(u))}
    sites = [pd.DataFrame({"site": s, "time": TIMES, "mean": y, "sem": 0.03 * y}) for s, y in folds.items()]
    inputs = pd.DataFrame({"site": "Kin_T9", "time": dense, "value": kinase(dense)})
    return {
        "sites": pd.concat(sites, ignore_index=True),
        "prior": pd.DataFrame({"source": "Kin", "target": ["Up", "Down", "Flat"]}),
        "inputs": pd.concat(
            [inputs.assign(condition="control"), inputs.assign(condition="half", value=inputs["value"] / 2)],
            ignore_index=True,
        ),
        "seed": 0,
        "rewirings": 0,
        "exports": False,
    }


@pytest.fixture
def partial():
    """Two sites that rise threefold with one kinase, which a drug keeps from rising at all.

    `Whole_S1` has all its rise from the kinase, and `Half_S1` half of it from a route that the drug spares.
    """
    dense, times = np.linspace(0, 40, 161), np.append(0, TIMES)
    inputs = pd.DataFrame({"site": "Kin_T9", "time": dense, "value": 3 - 2 * np.exp(-0.2 * dense)})
    rise = 2 - 2 * np.exp(-0.2 * times)
    courses = {
        ("Whole_S1", "control"): 1,
        ("Whole_S1", "drug"): 0,
        ("Half_S1", "control"): 1,
        ("Half_S1", "drug"): 0.5,
    }
    sites = pd.concat(
        pd.DataFrame({"site": site, "condition": condition, "time": times, "mean": 1e6 * (1 + share * rise)})
        for (site, condition), share in courses.items()
    )
    return {
        "sites": sites.assign(sem=0.03 * sites["mean"]),
        "prior": pd.DataFrame({"source": "Kin", "target": ["Whole", "Half"]}),
        "inputs": pd.concat([inputs.assign(condition="control"), inputs.assign(condition="drug", value=1.0)]),
        "seed": 0,
        "rewirings": 0,
        "exports": False,
    }
