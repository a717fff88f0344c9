"""Synthetic lipidomics with known answers."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sbmlkit.analyses.lipoprotein.method.synthetic import FRACTIONS, generate
from sbmlkit.analyses.lipoprotein.tables import grid
from sbmlkit.errors import require
from sbmlkit.runs.runner import choose_seed


class SyntheticLipids(NamedTuple):
    """A synthetic study, and the truth behind it."""

    table: pd.DataFrame  # lipid, subject, serum and a column for each fraction
    clusters: pd.DataFrame  # lipid, cluster
    coefficients: pd.DataFrame  # cluster, fraction, a


def synthetic_lipids(seed: int = 2007, *, lipids: int = 210, subjects: int = 17) -> SyntheticLipids:
    """Draw a synthetic study from the forward model of `lipoprotein`.

    It has five clusters, five fractions and 70% zeros. Only the shape follows the study by
    Sysi-Aho et al. (2007); every value is invented.

    Parameters
    ----------
    seed
        Seed of the random numbers. The default gives the data of `lipoprotein("demo")`.
    lipids, subjects
        The size of the study.

    Returns
    -------
    SyntheticLipids
        The `table` for `lipoprotein`, and the true `clusters` and `coefficients`.

    Examples
    --------
    >>> import sbmlkit
    >>> sbmlkit.synthetic_lipids(seed=1, lipids=20, subjects=4).table.shape
    (80, 8)
    """
    require(
        lipids >= 10 and subjects >= 2,
        f"A study needs 10 lipids and 2 subjects; got {lipids} and {subjects}.",
    )
    study = generate(choose_seed(seed), lipids, subjects)
    names = [f"L{i + 1:03}" for i in range(lipids)]
    table = grid(lipid=names, subject=[f"S{j + 1:02}" for j in range(subjects)])
    table["serum"] = study.cells.serum.T.ravel()
    table[list(FRACTIONS)] = study.cells.amounts.swapaxes(0, 1).reshape(len(table), -1)
    clusters = np.arange(1, len(study.a) + 1).astype(str)
    return SyntheticLipids(
        table,
        pd.DataFrame({"lipid": names, "cluster": clusters[study.labels]}),
        grid(cluster=clusters.tolist(), fraction=FRACTIONS).assign(a=study.a.ravel()),
    )
