"""The same fits on RoadRunner and pyPESTO: thousands of times slower, and a check on the compiled ones."""

from typing import Any

import numpy as np
import pypesto
import pypesto.optimize
import roadrunner
from scipy.interpolate import PchipInterpolator

from sbmlkit.analyses.expansion.method.fitting import log_bounds
from sbmlkit.analyses.expansion.method.motifs import MOTIFS, SIZES, Motif
from sbmlkit.analyses.expansion.method.sbml import add_site, steady_state
from sbmlkit.analyses.expansion.method.study import Study
from sbmlkit.engines.reference import quiet
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.expression import number, symbol
from sbmlkit.problem.splines import cubic_pieces
from sbmlkit.runs.runner import member_generator

STARTS = 20
_FAILED = 1e12


class ReferenceFitter:
    """Runs L-BFGS-B from random starts on the SBML of each motif, with its parents as cubics."""

    def __init__(self, study: Study, *, published_bounds: bool, seed: int) -> None:
        self.study, self.published_bounds, self.seed = study, published_bounds, seed
        self.times = np.append(0.0, study.grid.times)
        self.knots = self.times if published_bounds else study.grid.edges
        self._models: dict[int, _SiteModel] = {}

    def __call__(self, fits: np.ndarray, curves: np.ndarray) -> np.ndarray:
        """Return `fits` with `k` and `cost` filled in."""
        done = fits.copy()
        second = np.where(fits["input2"] < 0, fits["input1"], fits["input2"])
        for index, fit in enumerate(done):
            parents = curves[[fit["input1"], second[index]]]
            local = fits[index : index + 1].copy()
            local["input1"], local["input2"] = 0, 1
            lower, upper = log_bounds(
                local, None if self.published_bounds else parents.max(axis=1), self.times[-1]
            )
            size = SIZES[fit["motif"]]
            log_k, fit["cost"] = self._fit(fit, parents, lower[0, :size], upper[0, :size])
            fit["k"][:size] = np.exp(log_k)
        return done

    def _fit(
        self, fit: np.void, parents: np.ndarray, lower: np.ndarray, upper: np.ndarray
    ) -> tuple[np.ndarray, float]:
        if fit["motif"] not in self._models:
            self._models[fit["motif"]] = _SiteModel(MOTIFS[fit["motif"]], self.knots)
        model, site = self._models[fit["motif"]], np.array([fit["site"]])
        model.drive(self.study.grid.fine.at(parents, self.knots))

        def cost(log_k: np.ndarray) -> float:
            with np.errstate(all="ignore"), quiet():
                value = self.study.cost(site, model.simulate(np.exp(log_k), self.times)[None])[0]
            return float(value) if value < _FAILED else _FAILED

        rng = member_generator(self.seed, fit["site"], fit["motif"], fit["input1"], fit["input2"] + 1)
        starts = rng.uniform(lower, upper, (STARTS, len(lower)))
        problem = pypesto.Problem(pypesto.Objective(fun=cost), lower, upper, x_guesses=starts)
        optimizer = pypesto.optimize.ScipyOptimizer("L-BFGS-B", options={"eps": 1e-5})
        best = pypesto.optimize.minimize(
            problem, optimizer, n_starts=STARTS, progress_bar=False
        ).optimize_result[0]
        return best.x, best.fval


class _SiteModel:
    """One motif in RoadRunner. Its inputs' coefficients are parameters, so it is compiled once."""

    def __init__(self, motif: Motif, knots: np.ndarray) -> None:
        self.motif, self.knots, self.count = motif, knots, 1 + motif.has_second_input
        builder = SbmlBuilder(name=motif.name)
        shape = (self.count, 4, len(knots) - 1)
        ids = [builder.add_parameter(f"c{index}") for index in range(int(np.prod(shape)))]
        pieces = np.array([symbol(name) for name in ids]).reshape(shape)
        inputs = [symbol(builder.add_parameter("u", rule=cubic_pieces(knots, part))) for part in pieces]
        site, _, constants = add_site(
            builder, builder.add_compartment("cell"), "p", "", motif, [1.0] * 4, inputs
        )
        runner: Any = roadrunner.RoadRunner(builder.to_sbml())
        self.runner = runner
        self.runner.timeCourseSelections = [site]
        self.runner.integrator.relative_tolerance = 1e-8
        known = self.runner.model.getGlobalParameterIds()
        self.coefficients, self.constants = (
            np.array([known.index(name) for name in names], np.int32) for names in (ids, constants)
        )

    def drive(self, values: np.ndarray) -> None:
        self.basal = [number(value) for value in values[:, 0]]
        cubics = PchipInterpolator(self.knots, values[: self.count], axis=1).c
        self.runner.model.setGlobalParameterValues(self.coefficients, cubics.transpose(2, 0, 1).ravel())

    def simulate(self, k: np.ndarray, times: np.ndarray) -> np.ndarray:
        p, pooled = (
            part.value for part in steady_state(self.motif, [number(value) for value in k], self.basal)
        )
        self.runner.model.setGlobalParameterValues(self.constants, k)
        self.runner.model.setFloatingSpeciesAmounts(np.array([p, p * pooled][: 1 + self.motif.has_pool]))
        try:
            return np.asarray(self.runner.simulate(times=times))[:, 0]
        except RuntimeError:  # constants at which CVODE gives up are a bad point, not a failed run
            return np.full(len(times), np.nan)
