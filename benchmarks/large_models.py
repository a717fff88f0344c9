"""Large problems: adjoint gradients beside AMICI's, and `check`.

The cascade is synthetic, and has the form of the problem that `expand` writes.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, Row, cpu_seconds

import sbmlkit
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.adjoint import Adjoint
from sbmlkit.estimation.objective import Objective
from sbmlkit.exchange.petab import petab_files
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.expression import TIME, apply, symbol

TIMES = [0.25, 0.5, 1, 2, 5, 10, 20, 60]


def cascade(sites, conditions=1, seed=0, *, plain=False):
    """Each site starts at rest and is driven by an earlier one. It has three parameters and an observable.

    AMICI does not get through the formulas of 1,400 resting levels in a quarter of an hour. So in the `plain`
    form every site starts half phosphorylated, and only each tenth is measured.
    """
    random, builder = np.random.default_rng(seed), SbmlBuilder(name="cascade")
    cell, dose = builder.add_compartment("cell"), symbol(builder.add_parameter("dose", 1.0))
    drivers = [symbol(builder.add_parameter("stimulus", rule=10 + 40 * dose * (1 - apply("exp", -TIME))))]
    parameters, observables = {}, {}
    for site in range(sites):
        values = 10 ** random.uniform([-3, -1, -2], [-1, 1, 0])
        ids = [builder.add_parameter(f"k{j}_{site}", value) for j, value in enumerate(values)]
        parameters |= zip(ids, values, strict=True)
        gain, off, leak = map(symbol, ids)
        on = leak + gain * drivers[random.integers(len(drivers))]
        basal = 50 if plain else builder.add_parameter(f"basal_{site}", 100 * on / (on + off))
        name = builder.add_species(f"p{site}", cell, basal if plain else symbol(basal))
        builder.add_reaction(f"on_{site}", {}, {name: 1}, on * (100 - symbol(name)))
        builder.add_reaction(f"off_{site}", {name: 1}, {}, off * symbol(name))
        drivers.append(symbol(name))
        if not (plain and site % 10):
            observables[f"y{site}"] = f"{name} / {basal}"
    values, names = np.array([*parameters.values()]), [f"c{k}" for k in range(conditions)]
    rows = pd.MultiIndex.from_product(
        [names, observables, TIMES], names=["simulationConditionId", "observableId", "time"]
    ).to_frame(index=False)
    problem = sbmlkit.make_problem(
        builder.to_sbml(),
        name="cascade",
        parameters=pd.DataFrame(
            {"parameterId": [*parameters], "parameterScale": "log10", "nominalValue": values, "estimate": 1}
        ).assign(lowerBound=values / 1e3, upperBound=values * 1e3),
        observables=pd.DataFrame(
            {
                "observableId": [*observables],
                "observableFormula": [*observables.values()],
                "noiseFormula": 0.05,
            }
        ),
        conditions=pd.DataFrame({"conditionId": names, "dose": np.linspace(1, 2, conditions)}),
        measurements=rows.assign(measurement=1.0),
    )
    truth = problem.with_nominal(
        dict(zip(parameters, values * random.lognormal(0, 0.3, len(values)), strict=True))
    )
    measured = sbmlkit.simulate(truth, engine="compiled")["simulation"] + random.normal(0, 0.05, len(rows))
    return problem.with_measurements(rows.assign(measurement=measured))


def _written(problem, folder):
    for name, text in petab_files(problem).items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder / "problem.yaml"


def _beside_amici(name, file):
    """Both at AMICI's default relative tolerance, once their code is compiled."""
    from amici.sim.sundials import SensitivityMethod
    from amici_models import amici_problem

    objective, theirs = Objective(sbmlkit.load(file)), amici_problem(file).objective
    theirs.amici_solver.set_sensitivity_method(SensitivityMethod.adjoint)
    theirs.amici_solver.set_max_steps(100_000)
    adjoint, nominal = Adjoint(objective.problem, objective.simulator.stepper), objective.problem.nominal
    ours = adjoint(nominal, Accuracy(1e-8))[1] * objective.space.derivatives(nominal[objective.estimated])
    difference = np.linalg.norm(ours - theirs.get_grad(objective.nominal)) / np.linalg.norm(ours)
    return Row(
        f"Gradient of {name}",
        cpu_seconds(lambda: adjoint(nominal, Accuracy(1e-8)), at_least=10),
        "AMICI's adjoint",
        cpu_seconds(lambda: theirs.get_grad(objective.nominal)),
        2,
        f"The gradients differ by {difference:.0e} of their length",
    )


def _beside_forward(problem):
    objective = Objective(problem, accuracy=Accuracy(1e-8))
    adjoint = Adjoint(problem, objective.simulator.stepper)
    return Row(
        f"Gradient of a synthetic cascade of {len(problem.model.rates):,} states",
        cpu_seconds(lambda: adjoint(problem.nominal, Accuracy(1e-8)), at_least=2),
        "forward sensitivities",
        cpu_seconds(lambda: objective(objective.nominal).gradient),
        2,
    )


def run():
    chen = Path(os.environ["SBMLKIT_REFERENCE_DATA"], "petab-cases", "larger", "Chen_MSB2009")
    with tempfile.TemporaryDirectory() as folder:
        file = _written(cascade(1400, plain=True), Path(folder))
        plain = _beside_amici("a plain cascade of 1,400 states", file.rename(file.with_stem("cascade1400")))
    return [_beside_amici("Chen", chen / "Chen_MSB2009.yaml"), plain, _beside_forward(cascade(1400))]


def _check(sites):
    def prepare(folder):
        _written(cascade(sites), folder)
        return ["check", "problem.yaml"], "sbmlkit.check('problem.yaml')"

    return Case("check", f"{sites:,} species", prepare)


CASES = [_check(500), _check(5000)]
