"""Write this problem's synthetic measurements: the model at its nominal values, plus Gaussian noise."""

from pathlib import Path

import numpy as np
import pandas as pd

import sbmlkit

FOLDER = Path(__file__).parent
TIMES = np.arange(51)  # two cycles: each further one adds local optima that are a cycle out of step


def measurements() -> pd.DataFrame:
    truth = sbmlkit.timecourse(FOLDER / "model.xml", TIMES, engine="roadrunner")
    random = np.random.default_rng(0)
    observables = pd.read_csv(FOLDER / "observables.tsv", sep="\t")
    return pd.concat(
        pd.DataFrame(
            {
                "observableId": row.observableId,
                "simulationConditionId": "free_running",
                "time": TIMES,
                "measurement": random.normal(truth[row.observableFormula], row.noiseFormula).round(4),
                "datasetId": f"synthetic_{row.observableFormula}",
            }
        )
        for row in observables.itertuples()
    )


if __name__ == "__main__":
    measurements().to_csv(FOLDER / "measurements.tsv", sep="\t", index=False)
