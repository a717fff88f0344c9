"""What `fit` and `bounds` say about the best point that they found."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import Faults, InputError, RunError
from sbmlkit.estimation.constrained.point import Box
from sbmlkit.estimation.estimates import Estimates, linear_values
from sbmlkit.estimation.fitting.freedom import leverages
from sbmlkit.estimation.fitting.parameter_roles import noise_parameters
from sbmlkit.estimation.objective import Evaluation, Objective
from sbmlkit.exchange.petab import petab_files, problem_from_files, settings_files
from sbmlkit.problem.problem import Problem

_AT_BOUND = 1e-3  # as a share of the range on log scale


class PetabEstimates(Estimates):
    """A result that holds the best fit of a PEtab problem."""

    @property
    def llh(self) -> float:
        """The log-likelihood of the best fit, without priors."""
        return self.summary["llh"]

    @property
    def chi2(self) -> float:
        return self.summary["chi2"]

    @cached_property
    def problem(self) -> Problem:
        """The problem, with the best fit as its nominal values."""
        return problem_from_files(self.files, folder="petab", name=self.summary["problem"])


def search_objective(problem: Problem, engine: str, tolerance: float) -> Objective:
    """An objective to search on. Slopes only choose the steps, so they may be less accurate than values."""
    faults = Faults()
    if not problem.estimated:
        faults.append(f"{problem.name} has no parameter to estimate. Set 'estimate' to 1 for some.")
    if problem.measurements["value"].isna().all():
        faults.append(f"{problem.name} has no measured value to fit.")
    faults.raise_any()
    return Objective(problem, engine, Accuracy(tolerance, sensitivity_factor=100), rounding=1e-3)


class BestFit:
    """A point, scored again at a tight tolerance and checked on the reference engine."""

    def __init__(self, searched: Objective, x: np.ndarray) -> None:
        space, simulator = searched.space, searched.simulator
        self.problem = searched.problem.with_nominal(linear_values(space, x))
        self._searched, self._x = searched, x
        self._tight = Accuracy(min(simulator.accuracy.relative, 1e-10))
        try:
            self._found = self._scored(simulator.stepper.name, self._tight)
            self._unconfirmed = self._disagreement()
        except RunError as error:
            self._found = self._scored(simulator.stepper.name, simulator.accuracy)
            self._unconfirmed = f"At a tighter tolerance the best fit fails. {error}"

    @property
    def summary(self) -> dict[str, Any]:
        problem, score, stepper = self.problem, self._found.score, self._searched.simulator.stepper
        return {
            "llh": score.llh,
            "chi2": score.chi2,
            "engine": stepper.name,
            "cost": self._found.value,
            "problem": problem.name,
            "engine_reason": stepper.reason,
            "measurements": len(score.terms),
            "missing": len(problem.measurements) - len(score.terms),
            "estimated": len(problem.estimated),
            "at_bounds": self._at_bounds(),
            "unconfirmed": self._unconfirmed,
            "time_unit": problem.model.time_unit,
            "units": {name: observable.unit for name, observable in problem.observables.items()},
        }

    def chi_square_test(self) -> dict[str, Any]:
        """It needs normal noise of known size: an estimated noise level makes any chi-square look right."""
        from scipy.special import chdtrc

        score = self._found.score
        for_noise = noise_parameters(self.problem, self._searched.likelihood.rows)
        freedom = len(score.terms) - round(leverages(self._searched, self._x).sum())
        obstacles = {
            "the noise levels were estimated from the same residuals": bool(for_noise),
            "the noise is not normal": score.likelihood.laplace.any(),
            "the parameters can fit every measurement": freedom < 1,
        }
        obstacle = next((text for text, holds in obstacles.items() if holds), "")
        p_value = None if obstacle else float(chdtrc(freedom, score.chi2))
        return {"degrees_of_freedom": freedom, "p_value": p_value, "no_test_because": obstacle}

    @property
    def simulations(self) -> pd.DataFrame:
        residuals = np.full(len(self.problem.measurements), np.nan)
        residuals[self._searched.likelihood.rows] = -self._found.score.residuals
        prediction = self._found.prediction
        table = self.problem.simulation_table(prediction.simulation)
        return table.assign(sigma=prediction.sigma, residual=residuals)

    @property
    def files(self) -> dict[str, str]:
        """The fitted problem."""
        return petab_files(self.problem, folder="petab") | settings_files(self.problem, folder="petab")

    def _scored(self, engine: str, accuracy: Accuracy) -> Evaluation:
        return Objective(self._searched.problem, engine, accuracy)(self._x, slopes=False)

    def _disagreement(self) -> str:
        """An optimiser exploits integration error, so its best point is where to look for any."""
        simulator = self._searched.simulator
        checks = {"the search's looser tolerance": (simulator.stepper.name, simulator.accuracy)}
        if simulator.stepper.name != "roadrunner":
            checks["RoadRunner"] = "roadrunner", self._tight
        for name, settings in checks.items():
            try:
                llh = self._scored(*settings).score.llh
            except (RunError, InputError) as error:
                return f"The best fit could not be checked with {name}. {error}"
            if abs(llh - self._found.score.llh) > 0.02 + 1e-6 * abs(llh):
                return (
                    f"With {name} the best fit's log-likelihood is {llh:.6g}, not "
                    f"{self._found.score.llh:.6g}. Run again with a smaller tolerance."
                )
        return ""

    def _at_bounds(self) -> dict[str, str]:
        space, x = self._searched.space, self._x
        width = Box.of(space).widths
        sides = {}
        for side, bound in (("lower", space.lower), ("upper", space.upper)):
            # A linear range may be far wider than any sensible value, so there the bound's own size counts.
            near = np.where(space.logarithmic, width, np.minimum(width, np.abs(bound) + 1e-5 * width))
            for column in np.flatnonzero((np.abs(x - bound) <= _AT_BOUND * near) & (width > 0)):
                sides[space.ids[column]] = side
        return sides
