"""Reading and writing large tables, beside pandas. The tables are synthetic."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, cpu_seconds

from sbmlkit.analyses.expansion.readers.phosphosites import read_sites
from sbmlkit.tables.tsv import write_tsv

SITES, TIMES, REPLICATES = 50_000, 20, 5


def sites_table() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    values = rng.lognormal(15, 2, (SITES, TIMES * REPLICATES)).round(2)
    values[rng.random(values.shape) < 0.1] = np.nan
    samples = [f"Ins_{time}min_rep{k + 1}" for time in range(TIMES) for k in range(REPLICATES)]
    genes = [f"G{k // 5}" for k in range(SITES)]
    names = pd.DataFrame({"site": [f"{gene}_S{k}" for k, gene in enumerate(genes)], "gene": genes})
    return pd.concat([names, pd.DataFrame(values, columns=samples)], axis=1)


def as_maxquant(table: pd.DataFrame) -> pd.DataFrame:
    names = {
        "Protein": table["gene"],
        "Gene names": table["gene"],
        "Position": table.index,
        "Amino acid": "S",
    }
    flags = {"Localization prob": 0.9, "Reverse": "", "Potential contaminant": ""}
    return pd.concat(
        [pd.DataFrame(names | flags), table.iloc[:, 2:].fillna(0).add_prefix("Intensity ")], axis=1
    )


def run() -> list[Row]:
    rows, table = [], sites_table()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.tsv")
        for kind, frame in (("named samples", table), ("MaxQuant", as_maxquant(table))):
            write_tsv(frame, path)
            ours, theirs = (
                cpu_seconds(lambda: read_sites(path)),
                cpu_seconds(lambda: pd.read_csv(path, sep="\t")),
            )
            job = f"Read {SITES:,} sites by {TIMES * REPLICATES} samples, {kind}"
            rows.append(Row(job, ours, "pandas.read_csv", theirs, theirs / (2 * theirs + 1)))
        rates = pd.DataFrame(np.random.default_rng(1).lognormal(size=(600_000, 5))).assign(
            gene=np.repeat(table["site"].to_numpy(), 12)
        )
        ours = cpu_seconds(lambda: write_tsv(rates, path))
        theirs = cpu_seconds(lambda: rates.to_csv(path, sep="\t", index=False))
        rows.append(Row("Write 600,000 rows of five numbers", ours, "DataFrame.to_csv", theirs, 2))
    return rows
