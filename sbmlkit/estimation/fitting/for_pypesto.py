"""A problem in pyPESTO's terms. Importing this module imports pyPESTO, which takes seconds."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pypesto
from pypesto.C import FVAL, GRAD, HESS, MODE_FUN, RES, SRES

from sbmlkit.errors import RunError
from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.residuals import PosteriorResiduals
from sbmlkit.estimation.space import Space
from sbmlkit.estimation.stated_priors import is_stated_linearly, with_stated_priors


class PosteriorObjective(pypesto.ObjectiveBase):
    """The negative log posterior. Where it cannot be evaluated it is infinite, and `failure` says why.

    Half the sum of the squared residuals is the same function, apart from a constant. So the measurements'
    weighted residuals are followed by one for each noise level that is estimated and one for each prior.
    """

    def __init__(self, objective: Objective) -> None:
        super().__init__(objective.space.ids)
        self.objective, self.failure = objective, ""
        self._residuals = PosteriorResiduals(objective)

    def check_mode(self, mode: str) -> bool:
        return True

    def check_sensi_orders(self, sensi_orders: tuple[int, ...], mode: str) -> bool:
        return max(sensi_orders, default=0) <= (2 if mode == MODE_FUN else 1)

    def call_unprocessed(
        self, x: np.ndarray, sensi_orders: tuple[int, ...], mode: str, return_dict: bool = False, **_: Any
    ) -> dict[str, Any]:
        highest, size, count = max(sensi_orders, default=0), len(x), len(self._residuals)
        parts: tuple[Any, ...]
        try:
            found, self.failure = self.objective(x.astype(float), derivatives=highest > 0), ""
            if mode == MODE_FUN:
                parts = tuple(
                    getattr(found, part) for part in ("value", "gradient", "hessian")[: highest + 1]
                )
            else:
                residuals = self._residuals.exact(found)
                parts = residuals.value, residuals.slopes
        except RunError as error:
            self.failure = str(error)
            logging.getLogger("sbmlkit").warning("The objective is infinite here. %s", error)
            if mode == MODE_FUN:
                parts = np.inf, np.full(size, np.nan), np.full((size, size), np.nan)
            else:
                parts = np.full(count, np.inf), np.full((count, size), np.nan)
        names = (FVAL, GRAD, HESS) if mode == MODE_FUN else (RES, SRES)
        return {names[order]: parts[order] for order in {0, *sensi_orders}}


class _Priors(pypesto.ObjectiveBase):
    """The priors' part of the posterior, which tempering must leave as it is."""

    def __init__(self, space: Space) -> None:
        super().__init__(space.ids)
        self._space = space

    def check_mode(self, mode: str) -> bool:
        return mode == MODE_FUN

    def check_sensi_orders(self, sensi_orders: tuple[int, ...], mode: str) -> bool:
        return max(sensi_orders, default=0) <= 2

    def call_unprocessed(
        self, x: np.ndarray, sensi_orders: tuple[int, ...], mode: str, return_dict: bool = False, **_: Any
    ) -> dict[str, Any]:
        terms, gradient, curvature = self._space.prior_terms(x.astype(float))
        return {FVAL: float(terms.sum()), GRAD: gradient, HESS: np.diag(curvature)}


class _Startpoints(pypesto.startpoint.CheckedStartpoints):
    """From the start priors, else the priors, else the bounds. pyPESTO seeds NumPy's global generator."""

    def __init__(self, searched: Space, variables: Space) -> None:
        super().__init__()
        self._searched, self._variables, self._free = searched, variables, list(range(len(searched)))

    def __call__(self, n_starts: int, problem: Any) -> np.ndarray:
        self._free = problem.x_free_indices  # `sample` is not told which parameters the user has fixed
        return super().__call__(n_starts, problem)

    def sample(self, n_starts: int, lb: np.ndarray, ub: np.ndarray, **_: Any) -> np.ndarray:
        starts = self._searched.starts_at(np.random.random((n_starts, len(self._searched))))  # noqa: NPY002
        return np.clip(self._variables.to_scale(self._searched.to_linear(starts))[:, self._free], lb, ub)


def pypesto_problem(objective: Objective, search_scales: bool = False) -> Any:
    """Each variable is on the scale on which its prior is a density, unless `search_scales` are kept.

    pyPESTO has one objective for optimisers and samplers. On any other scale, a sampler would need a
    Jacobian in it that would move the optimum.
    """
    problem, searched = objective.problem, objective.space
    stated = [] if search_scales else with_stated_priors(problem)
    if linear := [row.id for row in stated if is_stated_linearly(row)]:
        rows = {name: replace(problem.parameters[name], scale="lin", start_prior=None) for name in linear}
        simulator = objective.simulator
        objective = Objective(
            replace(problem, parameters={**problem.parameters, **rows}),
            simulator.stepper.name,
            simulator.accuracy,
        )
    space = objective.space
    return pypesto.Problem(
        PosteriorObjective(objective),
        space.lower,
        space.upper,
        x_names=space.ids,
        x_scales=[parameter.scale for parameter in space.parameters],
        x_priors_defs=_Priors(space),
        copy_objective=False,
        startpoint_method=_Startpoints(searched, space),
    )
