"""`sample`: the posterior distribution of a problem's parameters."""

import numpy as np

from sbmlkit.analyses.sampling import tables
from sbmlkit.analyses.sampling.method.density import Density
from sbmlkit.analyses.sampling.method.procedure import accurate_density, sample_posterior
from sbmlkit.analyses.sampling.result import Posterior
from sbmlkit.errors import Faults, require
from sbmlkit.estimation.fitting.search import find_optima, search_objective
from sbmlkit.estimation.optima import distinct_optima, fitted_optima
from sbmlkit.estimation.origin import opened
from sbmlkit.estimation.sampler import Effort, require_sampler
from sbmlkit.estimation.space import Space
from sbmlkit.problem.loading import ProblemSource, load
from sbmlkit.reporting.best_fit import BestFit
from sbmlkit.runs.run import Run, analysis
from sbmlkit.runs.runner import Scheduler
from sbmlkit.tables.files import FilePath

MOST_CHAINS, MOST_NUMBERS = 256, 200_000_000
_USUAL = Effort(chains=4, draws=1000, warmup=400, target_accept=0.85)
_MOST_USUAL_CHAINS = 8


@analysis
def sample(
    problem: ProblemSource,
    *,
    draws: int | None = None,
    chains: int | None = None,
    warmup: int = _USUAL.warmup,
    target_accept: float = _USUAL.target_accept,
    engine: str = "auto",
    tolerance: float = 1e-6,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Posterior:
    """Draw parameter values from the posterior, by nutpie's No-U-Turn sampler.

    A parameter without a prior is uniform between its bounds: on its scale in PEtab v1, and on linear scale
    in v2. Chains start from the distinct optima of a fit.

    Parameters
    ----------
    problem
        Anything that `load` takes, which is then fitted first; or the result of `fit`, or its folder.
    draws
        For each chain. By default 1000, and three times as many if that may be enough to converge.
    chains
        By default 4, or two for each distinct optimum, up to 8. More extend the run in `out`.
    warmup
        The steps in which each chain learns the posterior's shape. They are not kept.
    target_accept
        Nearer to 1 takes smaller steps, which cost more and diverge less.
    engine
        "auto", "compiled" or "roadrunner".
    tolerance
        The relative error allowed in one integration step. It is lowered if the data are precise enough to
        feel it.
    seed
        Of the fit and the chains. If omitted, one is drawn and kept in the result.
    workers, scheduler
        The number of processes (by default all cores), or a Dask client or its scheduler's address.
    progress
        Show how many chains have ended.
    out, overwrite
        A folder for the result, and whether another run there may be replaced. Each chain is saved as it
        ends, and the same call resumes the run.

    Returns
    -------
    Posterior
        With `converged`, the table `posterior`, every draw in `data`, and an `ensemble` for `predict`.

    Raises
    ------
    InputError
        If a parameter has neither a prior nor finite bounds.

    Examples
    --------
    >>> import sbmlkit
    >>> posterior = sbmlkit.sample("toy", draws=100, chains=2, warmup=100, seed=1, workers=1)
    >>> posterior.draws.shape[0], list(posterior.posterior.columns[:6])
    (200, ['id', 'median', 'lower', 'upper', 'rhat', 'ess'])
    """
    source = opened(problem)
    problem = load(source)  # type: ignore[arg-type]
    searched = search_objective(problem, engine, tolerance)
    _check(Density(problem, engine, tolerance).space, draws, chains, warmup, target_accept)
    settings = {"warmup": warmup, "target_accept": target_accept, "engine": engine, "tolerance": tolerance}
    fitted = fitted_optima(source, searched.space)
    run = Run(
        "sample", inputs={"problem": problem, "optima": fitted}, settings=settings, seed=seed, out=out,
        extent={"draws": draws or _USUAL.draws, "chains": chains or _USUAL.chains}, overwrite=overwrite,
        workers=workers, scheduler=scheduler, progress=progress,
    )  # fmt: skip
    require_sampler("sample")
    if fitted is None:
        found = find_optima(problem, run.seed, run.runner, engine)
        fitted = np.array([descent.x for descent in found]), np.array([descent.value for descent in found])
    optima = distinct_optima(searched, *fitted)
    count = chains or int(np.clip(2 * len(optima), _USUAL.chains, _MOST_USUAL_CHAINS))
    effort = Effort(count, draws or _USUAL.draws, warmup, target_accept, may_extend=draws is None)
    density = accurate_density(problem, engine, tolerance, optima[0])
    sampled = sample_posterior(density, optima, effort, run.seed, run.runner)
    best = BestFit(searched, optima[0])
    rhat, ess, divergences = sampled.worst
    summary = {
        "converged": not sampled.faults,
        "rhat": rhat,
        "ess": ess,
        "divergences": divergences,
        "modes": len(sampled.modes),
        "faults": sampled.faults,
        "chains": count,
        "draws": sampled.effort.draws,
        "optima": len(optima),
        "negligible_modes": sampled.dropped,
        "evaluations": sum(chain.evaluations for chain in sampled.chains),
        "failed_evaluations": sum(chain.failures for chain in sampled.chains),
        "failure": next((chain.failure for chain in sampled.chains if chain.failures), ""),
        "problem": problem.name,
        "best_fit": best.summary,
    }
    values = density.linear(sampled.positions)
    made = {
        "posterior": tables.posterior_table(sampled, density, values),
        "modes": tables.mode_table(sampled),
        "correlations": tables.correlation_table(sampled, density.space, values),
        "predictive": tables.predictive_table(sampled, density, values, run.seed),
    }
    return run.finish(Posterior(summary, made, tables.dataset(sampled, density.space, values), best.files))


def _check(space: Space, draws: int | None, chains: int | None, warmup: int, target_accept: float) -> None:
    faults = Faults(
        f"{row.id} has neither finite bounds nor a prior, so its posterior may not exist. Give it one."
        for row, width in zip(space.parameters, space.upper - space.lower, strict=True)
        if row.prior is None and not np.isfinite(width)
    )
    faults.raise_any()
    require(
        chains is None or 1 <= chains <= MOST_CHAINS, f"chains must be from 1 to {MOST_CHAINS}; got {chains}."
    )
    require(draws is None or draws >= 20, f"draws must be at least 20; got {draws}.")
    require(warmup >= 20, f"warmup must be at least 20; got {warmup}.")
    require(0 < target_accept < 1, f"target_accept must be between 0 and 1; got {target_accept}.")
    require(
        ((draws or _USUAL.draws) + warmup) * (chains or _USUAL.chains) * len(space) <= MOST_NUMBERS,
        f"These chains would hold more than the limit of {MOST_NUMBERS:,} numbers.",
    )
