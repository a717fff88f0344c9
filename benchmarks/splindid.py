"""SPLINDID beside the usual way to fit it: a RoadRunner model inside SciPy's least squares."""

import numpy as np
import pandas as pd
from harness import Case, Row, cpu_seconds

import sbmlkit
from sbmlkit.datasets.spellman1998 import HALF_LIVES, two_genes

SIZES = range(4, 11)
SHIFT = 30  # SciPy's finite differences are relative, and would drown in solver noise near zero


def synthetic_genome(genes):
    """Synthetic log2 ratios shaped like the alpha series: 18 times, a fifth periodic, 2% missing."""
    random = np.random.default_rng(0)
    times = np.arange(0, 120, 7)
    amplitude = np.where(random.random((genes, 1)) < 0.2, 0.8, 0.1)
    values = amplitude * np.sin(2 * np.pi * (times / 66 + random.random((genes, 1))))
    values += random.normal(0, 0.2, values.shape)
    values[random.random(values.shape) < 0.02] = np.nan
    names = pd.Index([f"synthetic_{index}" for index in range(genes)], name="gene")
    return pd.DataFrame(values.round(2), index=names, columns=times)


def roadrunner_fits():
    """Return a job that fits CDC5 and SLT2 with 4 to 10 knots. Its models are compiled beforehand.

    It does less than `deconvolve`: one initial condition, and relative least squares with no variance model.
    """
    import roadrunner
    from scipy.optimize import least_squares

    runners = {}
    for size in SIZES:
        one = sbmlkit.deconvolve("cdc5-slt2", 4.0, genes=["CDC5"], knots=size, initial="free", bands=False)
        runner = runners[size] = roadrunner.RoadRunner(one.problem().model.sbml)
        runner.integrator.relative_tolerance = 1e-8
        runner.timeCourseSelections = ["[M]"]

    def fit(runner, size, levels, decay):
        model, names = runner.model, runner.model.getGlobalParameterIds()
        positions = np.array(
            [names.index(f"c_1_{i + 1}") for i in range(size)] + [names.index("kM")], np.int32
        )

        def residuals(shifted):
            x = shifted - SHIFT
            model.setTime(0)
            model.setGlobalParameterValues(positions, np.append(x[:-1], decay))
            model.setFloatingSpeciesAmounts(x[-1:])
            return np.asarray(runner.simulate(0, 119, 18))[:, 0] / levels - 1

        start = np.log(decay * np.interp(np.linspace(0, 17, size), np.arange(18), levels))
        return least_squares(residuals, np.append(start, levels[0]) + SHIFT, diff_step=1e-6, ftol=1e-5)

    return lambda: [
        fit(runners[size], size, 2 ** ratios.to_numpy(), np.log(2) / HALF_LIVES[gene])
        for gene, ratios in two_genes().iterrows()
        for size in SIZES
    ]


def run():
    copies = 1000
    table = pd.concat([two_genes().rename(index=lambda gene, n=n: f"{gene}_{n}") for n in range(copies)])
    half_lives = {name: HALF_LIVES[name.split("_")[0]] for name in table.index}
    theirs = cpu_seconds(roadrunner_fits(), at_least=3) / 2
    ours = cpu_seconds(
        lambda: sbmlkit.deconvolve(table, half_lives, log2=True, bands=False, workers=1), at_least=3
    )
    note = "CDC5 and SLT2: theirs with 4 to 10 knots, ours in a table of 2,000 genes, from input to result"
    return [Row("SPLINDID, one gene", ours / len(table), "RoadRunner with SciPy", theirs, 100, note)]


def own_times(genes):
    """Synthetic rhythms, each gene at 14 random times of its own."""
    random = np.random.default_rng(0)
    times = np.sort(random.uniform(0, 120, (genes, 14)))
    values = np.sin(2 * np.pi * (times / 66 + random.random((genes, 1)))) + random.normal(0, 0.2, times.shape)
    names = pd.Index(np.repeat([f"synthetic_{index}" for index in range(genes)], 14), name="gene")
    return pd.DataFrame({"time": times.ravel(), "value": values.ravel()}, index=names).round(2)


def _case(generator, genes, size="", period=None):
    def prepare(folder):
        generator(genes).to_csv(folder / "genes.tsv", sep="\t")
        command = [
            "deconvolve",
            "genes.tsv",
            "--log2",
            "--half-life=7",
            *[f"--period={period}"] * bool(period),
        ]
        return command, f"sbmlkit.deconvolve('genes.tsv', 7, log2=True, period={period})"

    return Case("deconvolve", f"{genes:,} genes{size}", prepare)


def _two_genes(folder):
    return [
        "deconvolve",
        "cdc5-slt2",
        "--half-life",
        "cdc5-slt2",
    ], "sbmlkit.deconvolve('cdc5-slt2', 'cdc5-slt2')"


CASES = [
    Case("deconvolve", "2 genes", _two_genes),
    *(_case(synthetic_genome, genes) for genes in (3_000, 30_000)),
    _case(synthetic_genome, 3_000, ", a given period", period=66),
    *(_case(own_times, genes, ", each with its own times") for genes in (200, 2_000)),
]
