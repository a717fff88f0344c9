"""The same fits on RoadRunner and pyPESTO: thousands of times slower, and a check on the compiled ones."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pypesto
import pypesto.optimize
import roadrunner
from scipy.interpolate import PchipInterpolator

from sbmlkit.analyses.expansion.method.data import LogData
from sbmlkit.analyses.expansion.method.fitting import FARTHEST, LogFitter
from sbmlkit.analyses.expansion.method.kinetics.motifs import MOTIFS, SIZES, Motif
from sbmlkit.analyses.expansion.method.paper.data import LinearData
from sbmlkit.analyses.expansion.method.paper.fitting import LOG_BOUND
from sbmlkit.analyses.expansion.method.sbml import add_site, steady_state
from sbmlkit.engines.reference import quiet
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.expression import number, symbol
from sbmlkit.problem.splines import cubic_pieces
from sbmlkit.runs.runner import member_generator

STARTS = 20
_FAILED = 1e12


class ReferenceLinearFitter:
    """Runs L-BFGS-B from random starts on the SBML of each motif, with its parents as cubics."""

    def __init__(self, data: LinearData, seed: int) -> None:
        self.data, self.seed, self.times = data, seed, np.append(0.0, data.grid.times)
        self._model = cache(lambda motif: _SiteModel(MOTIFS[motif], self.times))

    def __call__(self, fits: np.ndarray, curves: np.ndarray) -> np.ndarray:
        """Return `fits` with `k` and `cost` filled in."""
        done = fits.copy()
        for fit in done:
            log_k, fit["cost"] = self._fit(fit, curves[[fit["input1"], fit["input2"]]])
            fit["k"][: len(log_k)] = np.exp(log_k)
        return done

    def _fit(self, fit: np.void, parents: np.ndarray) -> tuple[np.ndarray, float]:
        model, site = self._model(fit["motif"]), np.array([fit["site"]])
        model.drive(self.data.grid.fine.at(parents, self.times))
        rng = member_generator(self.seed, fit["site"], fit["motif"], fit["input1"], fit["input2"] + 1)
        return _minimize(
            lambda log_k: self.data.cost(site, model.simulate(np.exp(log_k), self.times)[None])[0],
            rng.uniform(-LOG_BOUND, LOG_BOUND, (STARTS, SIZES[fit["motif"]])),
            LOG_BOUND,
        )


class ReferenceLogFitter(LogFitter):
    """Finishes each fit by L-BFGS-B on the SBML of its motif."""

    def __init__(self, data: LogData) -> None:
        super().__init__(data)
        self._site_model = cache(lambda motif: _SiteModel(MOTIFS[motif], data.grid.edges))

    def polish(self, candidates: np.ndarray) -> np.ndarray:
        return np.array([self._best_z(own) for own in np.split(candidates.copy(), len(candidates))])

    def _best_z(self, candidate: np.ndarray) -> np.ndarray:
        data, (_, motif, *parents) = self.data, candidate[["site", "motif", "input1", "input2"]].item()
        model, size, columns = self._site_model(motif), SIZES[motif], data.columns

        def cost(z: np.ndarray) -> float:
            candidate["z"][0, :size] = z
            k, logs = self.constants(candidate)["k"][0, :size], []
            for curves in self.curves:
                model.drive(curves[parents, ::2])
                logs.append(np.log(model.simulate(k, data.grid.edges))[columns["edge"]])
            own = (
                np.array(logs)[columns["condition"], np.arange(len(columns))] - data.points.is_ratio * logs[0]
            )
            return float(data.cost(candidate["site"], data.levelled(candidate["site"], own[None]))[0] + z @ z)

        best, _ = _minimize(cost, candidate["z"][:, :size].copy(), FARTHEST)
        return np.append(best, candidate["z"][0, size:])


def _minimize(
    cost: Callable[[np.ndarray], float], starts: np.ndarray, bound: float
) -> tuple[np.ndarray, float]:
    def finite(x: np.ndarray) -> float:
        with np.errstate(all="ignore"), quiet():
            value = cost(x)
        return float(value) if value < _FAILED else _FAILED

    upper = np.full(starts.shape[1], bound)
    problem = pypesto.Problem(pypesto.Objective(fun=finite), -upper, upper, x_guesses=starts)
    optimizer = pypesto.optimize.ScipyOptimizer("L-BFGS-B", options={"eps": 1e-5})
    best = pypesto.optimize.minimize(problem, optimizer, len(starts), progress_bar=False).optimize_result[0]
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
