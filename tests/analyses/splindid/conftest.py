import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def rising():
    """Make synthetic genes with R = 2 exp(t / 10), kM = 0.5 and M(0) = 1, for which M has a closed form."""

    def make(genes=("a",), times=range(11), replicates=3, cv=0.05, seed=0):
        rows = [(gene, float(time)) for gene in genes for time in times for _ in range(replicates)]
        table = pd.DataFrame(rows, columns=["gene", "time"])
        noise = np.random.default_rng(seed).standard_normal(len(table))
        return table.assign(value=make.mrna(table["time"]) * (1 + cv * noise))

    make.half_life = np.log(2) / 0.5
    make.rate = lambda time: 2 * np.exp(time / 10)
    make.mrna = lambda time: make.rate(time) / 0.6 + (1 - 2 / 0.6) * np.exp(-0.5 * time)
    return make
