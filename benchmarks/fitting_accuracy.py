"""Are the intervals right? `python benchmarks/fitting_accuracy.py` prints the figures of docs/fitting.md."""

import numpy as np
import pandas as pd
from amici_models import amici_problem, benchmark_problems

import sbmlkit
from sbmlkit.estimation.fitting.descent import fides_optimizer

DATA_SETS = 200


def against_pypesto(file, problem):
    """Move each parameter to each closed end in steps, while pyPESTO fits the rest of its `problem`.

    The rise should be 3.84. Less would show an interval to be too narrow.
    """
    result = sbmlkit.bounds(file, asymptotic=True, starts=0, seed=0, workers=1)
    names = [problem.x_names[index] for index in problem.x_free_indices]
    best, rises = pd.Series(np.log10(result.parameters[names])), []
    for name in names:
        index = problem.x_names.index(name)
        for end in filter(np.isfinite, result.table.loc[name, ["lower", "upper"]]):
            x = best.drop(name).to_numpy()
            for held in np.linspace(best[name], np.log10(end), 5)[1:]:
                problem.fix_parameters([index], [held])
                found = fides_optimizer(1e-5, 200).minimize(problem, x, "0")
                x = problem.get_reduced_vector(found.x)
            problem.unfix_parameters([index])
            rises.append(2 * (found.fval + result.llh))
    print(f"{file.stem}: {result.summary['unfinished_ends']} unfinished ends. The closed ones rise by")
    print(np.sort(rises).round(3))


def coverage():
    """Synthetic data from A -> B -> nothing, with B measured through a scale and noise of unknown size."""
    truth, times = {"k1": 1.0, "k2": 0.2, "scale": 3.0}, np.linspace(0.5, 12, 12)

    def b_at(time):
        return (np.exp(-0.2 * time) - np.exp(-time)) / 0.8

    parameters = pd.DataFrame({"parameterId": list(truth), "lowerBound": [0.45, 1e-3, 1e-2]}).assign(
        upperBound=[100, 0.45, 100], parameterScale="log10", nominalValue=[5, 0.05, 1], estimate=1
    )  # the two rates could be swapped, so the bounds say which is the faster
    parameters.loc[3] = "sigma", 1e-3, 10, "log10", 1, 1
    random, covered, by_errors, rejected = np.random.default_rng(0), {False: [], True: []}, [], 0
    for _ in range(DATA_SETS):
        values = truth["scale"] * b_at(times) + random.normal(0, 0.1, len(times))
        problem = sbmlkit.make_problem(
            "model chain\n A -> B; k1 * A\n B -> ; k2 * B\n A = 1; B = 0; k1 = 1; k2 = 1\nend",
            parameters=parameters,
            observables=pd.DataFrame(
                {"observableId": ["y"], "observableFormula": "scale * B", "noiseFormula": "sigma"}
            ),
            conditions=pd.DataFrame({"conditionId": ["c"]}),
            measurements=pd.DataFrame({"time": times, "measurement": values}).assign(
                observableId="y", simulationConditionId="c"
            ),
        )
        true, fitted = [truth["k2"], b_at(20)], sbmlkit.fit(problem, starts=1, optimizer="lm", workers=1)
        estimates = fitted.estimates.loc[list(truth)]
        by_errors.append(pd.Series(truth).between(estimates["lower"], estimates["upper"]))
        rejected += fitted.summary["fits_data"] is False
        for asymptotic, held in covered.items():
            table = sbmlkit.bounds(
                problem, parameters="k2", predictions=[("B", "c", 20)], asymptotic=asymptotic,
                starts=0, seed=0, workers=1,
            ).table  # fmt: skip
            held.append((table["lower"] <= true) & (table["upper"] >= true))
    print(f"Share of {DATA_SETS} synthetic data sets whose 95% interval holds the truth:")
    print(pd.DataFrame({f"asymptotic={key}": pd.DataFrame(held).mean() for key, held in covered.items()}))
    print(f"By standard errors:\n{pd.DataFrame(by_errors).mean()}\nRejected {rejected} times.")


if __name__ == "__main__":
    files = benchmark_problems()
    against_pypesto(files["Boehm"], amici_problem(files["Boehm"]))
    against_pypesto(files["Sneyd"], sbmlkit.to_pypesto(files["Sneyd"], tolerance=1e-8))
    coverage()
