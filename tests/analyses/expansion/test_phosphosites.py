"""Tables of phosphosites as users have them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbmlkit.analyses.expansion.method.folds import fold_changes
from sbmlkit.analyses.expansion.readers.phosphosites import read_sites

REPLICATES = pd.DataFrame({"site": "Akt1_S473", "time": [1, 1, 2, 2, 5, 5], "value": [1.0, 3, 2, 6, 4, 8]})
LAYOUTS = {
    "replicates": (REPLICATES, False),
    "log2": (REPLICATES.assign(value=np.log2(REPLICATES["value"])), True),
    "sem": (
        pd.DataFrame({"site": "Akt1_S473", "time": [1, 2, 5], "mean": [2, 4, 6], "sem": [1, 2, 2]}),
        False,
    ),
    "sd": (
        pd.DataFrame({"site": "Akt1_S473", "time": [1, 2, 5], "mean": [2, 4, 6], "sd": [2, 4, 4], "n": 4}),
        False,
    ),
    "wide": (pd.DataFrame({"Site": "Akt1_S473", "1 min": [1, 3], "2 min": [2, 6], "5 min": [4, 8]}), False),
    "intensities": (
        pd.DataFrame(
            {
                "site": "Akt1_S473",
                "time": [0, *REPLICATES["time"]],
                "value": 1e7 * np.append(1, REPLICATES["value"]),
            }
        ),
        False,
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_fold_changes(layout):
    table, log2 = LAYOUTS[layout]

    read = read_sites(table, log2=log2)

    folds = fold_changes(read)
    np.testing.assert_allclose([folds.times, folds.mean[0], folds.sem[0]], [[1, 2, 5], [2, 4, 6], [1, 2, 2]])
    assert list(read.sites.iloc[0][["gene", "residue"]]) == ["Akt1", "S473"]


@given(st.permutations(range(6)))
def test_the_order_of_rows_does_not_matter(order):
    np.testing.assert_allclose(fold_changes(read_sites(REPLICATES.iloc[list(order)])).mean, [[2, 4, 6]])


def test_a_site_with_too_few_times_is_listed():
    read = read_sites(pd.concat([REPLICATES, REPLICATES[:4].assign(site="Short_S1")]))

    assert list(fold_changes(read).reason) == ["", "measured at fewer than 3 times"]


def test_conditions_and_replicates_stay_apart():
    drug = REPLICATES.assign(condition="drug", value=[2, np.nan, 3, 4, 5, 6], replicate=["b", "a"] * 3)

    read = read_sites(pd.concat([drug, REPLICATES.assign(condition="control")]))

    assert list(read.samples["condition"]) == ["control"] * 6 + ["drug"] * 6
    np.testing.assert_array_equal(read.values, [[1, 3, 2, 6, 4, 8, np.nan, 2, 4, 3, 6, 5]])
