"""What `fit` and `bounds` say about the best point that they found."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import InputError, RunError
from sbmlkit.estimation.box import Box
from sbmlkit.estimation.estimates import Estimates, limit_columns, linear_values
from sbmlkit.estimation.fitting.goodness import LEVEL, goodness_of_fit, observable_table
from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.quantities import figure_labels, plain_label
from sbmlkit.exchange.petab import petab_files, problem_from_files, settings_files
from sbmlkit.problem.problem import Problem

_AT_BOUND = 1e-3  # as a share of the range on log scale
_LEAST_P = 1e-4  # that is printed
_TIGHT = 1e-10
_MOST_REPLAYED_STATES = 1000
_SAME_LLH, _SAME_LLH_RELATIVE = 0.02, 1e-6

TERMS: dict[str, str] = {
    "log-likelihood": "How probable the data are under the model. Higher is better; only differences matter.",
    "cost": "The negative log-likelihood, plus the priors' terms if there are any. Lower is better.",
    "residual": "A measurement less the model's value, in units of the noise.",
    "chi-square": "The sum of the squared residuals. A right model gives about its degrees of freedom.",
}


class PetabEstimates(Estimates):
    """A result that holds the best fit of a PEtab problem."""

    @property
    def llh(self) -> float:
        """The log-likelihood of the best fit, without priors."""
        return self.summary["llh"]

    @property
    def chi2(self) -> float:
        """The sum of the squared residuals, in units of the noise."""
        return self.summary["chi2"]

    @cached_property
    def problem(self) -> Problem:
        """The problem, with the best fit as its nominal values."""
        return problem_from_files(self.files, folder="petab", name=self.summary["problem"])


class BestFit:
    """A point, scored again at a tight tolerance and replayed on the reference engine.

    `objective` is exact, and as accurate as the point allows.
    """

    def __init__(self, searched: Objective, x: np.ndarray) -> None:
        stepper, loose = searched.simulator.stepper, searched.simulator.accuracy
        self.problem, self.x = searched.problem.with_nominal(linear_values(searched.space, x)), x
        self._stepper, exact = stepper, Objective(searched.problem, stepper.name, loose)
        self.objective, self._unconfirmed = exact.with_accuracy(Accuracy(min(loose.relative, _TIGHT))), ""
        try:
            self._found = self.objective(x, derivatives=False)
            if differs := self._difference(exact, "the search's looser tolerance"):
                self._unconfirmed = f"{differs} Run again with a smaller tolerance."
        except RunError as error:
            self.objective, self._found = exact, exact(x, derivatives=False)
            self._unconfirmed = f"At a tighter tolerance the best fit fails. {error}"
        if stepper.name == "roadrunner" and not self._unconfirmed:
            self._unconfirmed = self._on_compiled_engine()

    @property
    def summary(self) -> dict[str, Any]:
        problem, score = self.problem, self._found.score
        return {
            "llh": score.llh,
            "chi2": score.chi2,
            "engine": self._stepper.name,
            "cost": self._found.value,
            "problem": problem.name,
            "engine_reason": self._stepper.reason,
            "measurements": len(score.terms),
            "censored": int(score.likelihood.censored.sum()),
            "missing": len(problem.measurements) - len(score.terms),
            "estimated": len(problem.estimated),
            "has_priors": any(parameter.prior for parameter in self.objective.space.parameters),
            **goodness_of_fit(self.objective, self.x, score),
            "at_bounds": self._at_bounds(),
            "unconfirmed": self._unconfirmed,
            "reference_differs": self._on_reference(),
            **figure_labels(problem),
        }

    @property
    def simulations(self) -> pd.DataFrame:
        residuals = np.full(len(self.problem.measurements), np.nan)
        residuals[self.objective.likelihood.rows] = -self._found.score.residuals
        prediction = self._found.prediction
        table = self.problem.simulation_table(prediction.simulation)
        return table.assign(sigma=prediction.sigma, residual=residuals, **limit_columns(self.problem))

    @property
    def observables(self) -> pd.DataFrame:
        return observable_table(self.problem, self._found.score)

    @property
    def files(self) -> dict[str, str]:
        """The fitted problem."""
        return petab_files(self.problem, folder="petab") | settings_files(self.problem, folder="petab")

    def _on_reference(self) -> str:
        if self._stepper.name == "roadrunner":
            return ""
        if (states := len(self.problem.model.rates)) > _MOST_REPLAYED_STATES:
            return f"The best fit was not replayed on RoadRunner, which takes long to load {states:,} states."
        try:
            reference = Objective(self.objective.problem, "roadrunner", self.objective.simulator.accuracy)
        except InputError as error:
            return f"The best fit could not be checked with RoadRunner. {error}"
        return self._difference(reference, "RoadRunner")

    def _on_compiled_engine(self) -> str:
        """RoadRunner can step over a brief switch, so here a difference is a warning."""
        try:
            compiled = Objective(self.objective.problem, "compiled", self.objective.simulator.accuracy)
        except InputError:  # which is why RoadRunner ran
            return ""
        return self._difference(compiled, "the compiled engine")

    def _difference(self, other: Objective, name: str) -> str:
        """An optimiser exploits integration error, so its best point is where to look for any."""
        try:
            llh, own = other(self.x, derivatives=False).score.llh, self._found.score.llh
        except (RunError, InputError) as error:
            return f"The best fit could not be checked with {name}. {error}"
        if abs(llh - own) <= _SAME_LLH + _SAME_LLH_RELATIVE * abs(llh):
            return ""
        return f"With {name} the best fit's log-likelihood is {llh:.6g}, not {own:.6g}."

    def _at_bounds(self) -> dict[str, str]:
        space, x = self.objective.space, self.x
        width = Box.of(space).widths
        sides = {}
        for side, bound in (("lower", space.lower), ("upper", space.upper)):
            # A linear range may be far wider than any sensible value, so there the bound's own size counts.
            near = np.where(space.logarithmic, width, np.minimum(width, np.abs(bound) + 1e-5 * width))
            for column in np.flatnonzero((np.abs(x - bound) <= _AT_BOUND * near) & (width > 0)):
                sides[space.ids[column]] = side
        return sides


def parameter_labels(problem: Problem, ids: list[str]) -> pd.DataFrame:
    """Each parameter's id, name and unit."""
    rows = []
    for name in ids:
        own = problem.model.quantities.get(name)
        plain = plain_label(problem.parameters[name].name, name)
        rows.append(
            (name, plain_label(own.name, name) if own and plain == name else plain, own.unit if own else "")
        )
    return pd.DataFrame(rows, columns=["id", "name", "unit"])


def without_blank_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table.notna() & (table != "")).any()]


def fit_verdict(summary: Mapping[str, Any]) -> list[str]:
    """Does the model fit? Results of earlier releases lack some of the tests."""
    lines = []
    chi2, p_value, trend = summary["chi2"], summary.get("p_value"), summary.get("trend_p_value")
    if p_value is not None:
        verdict = "rejects" if p_value < LEVEL else "does not reject"
        lines.append(
            f"Chi-square is {chi2:.5g} on {summary['degrees_of_freedom']} degrees of freedom "
            f"({_p(p_value)}): the test {verdict} the model with its stated noise "
            f"at the {LEVEL:.0%} level."
        )
    if (lack := summary.get("lack_of_fit_p_value")) is not None:
        amount = "larger" if summary["lack_of_fit"] else "no larger"
        lines.append(f"The misses are {amount} than the replicates' scatter explains ({_p(lack)}).")
    if trend is not None:
        found = "What is left over shows no clear trend"
        if summary["trend"]:
            found = "The model runs above or below the data for stretches of time"
        lines.append(f"{found} ({_p(trend)}).")
    if summary.get("no_better_than_constant"):
        lines.append("A constant for each observable describes the data about as well as the model does.")
    elif summary.get("explained") is not None:
        lines.append(f"The model accounts for {summary['explained']:.1%} of the variation in the data.")
    if p_value is None and "no_test_because" in summary:
        lines.append(f"Chi-square does not test the model, as {summary['no_test_because']}.")
    answers = {
        True: "The model fits, as far as these data can tell.",
        False: "The model does not fit the data.",
        None: "These data cannot tell whether the model fits.",
    }
    if "fits_data" in summary:
        lines.insert(0, answers[summary["fits_data"]])
    return [" ".join(lines)] if lines else []


def _p(value: float) -> str:
    return f"p = {value:.2g}" if value >= _LEAST_P else f"p < {_LEAST_P:g}"


def numerical_warnings(summary: Mapping[str, Any]) -> list[str]:
    return [summary["unconfirmed"]] if summary["unconfirmed"] else []


def reference_note(summary: Mapping[str, Any]) -> list[str]:
    if not summary.get("reference_differs"):
        return []
    stable = " The figures here are the compiled engine's, which gives the same at two tolerances."
    return [summary["reference_differs"] + ("" if summary["unconfirmed"] else stable)]
