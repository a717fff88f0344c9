"""The one sampler, nutpie's NUTS, and the test of whether its chains have converged."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module

import numpy as np

from sbmlkit.errors import InputError

MAX_RHAT, MIN_ESS = 1.02, 400

LogDensity = Callable[[np.ndarray], tuple[float, np.ndarray]]  # with its gradient


@dataclass(frozen=True)
class Effort:
    """How long and how carefully to sample."""

    chains: int = 4
    draws: int = 1000
    warmup: int = 400
    target_accept: float = 0.85
    may_extend: bool = False  # whether a run that does not converge is replaced by a `raised` one

    def raised(self) -> "Effort":
        """Longer chains with smaller steps, for a posterior that the usual effort did not cover."""
        return replace(
            self, draws=3 * self.draws, warmup=2 * self.warmup, target_accept=max(self.target_accept, 0.93)
        )


@dataclass(frozen=True)
class Draws:
    """One chain, by draw."""

    positions: np.ndarray
    log_density: np.ndarray
    diverging: np.ndarray


def require_sampler(command: str) -> None:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=FutureWarning, module="arviz")
            for name in ("arviz", "nutpie"):
                import_module(name)
    except ImportError as error:
        raise InputError(
            f'{command} needs the bayes extra ({error}). In the clone, run: pip install ".[bayes]"'
        ) from None


def nuts(
    log_density: LogDensity,
    start: np.ndarray,
    effort: Effort,
    rng: np.random.Generator,
    *,
    correlated: bool = False,
) -> Draws:
    """Run one chain. If `correlated`, the warm-up learns the strongest correlations as well as the scales."""
    require_sampler("Sampling")
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    model = from_pyfunc(
        len(start),
        lambda: log_density,
        lambda *_: lambda position: {"position": position.copy()},
        [np.dtype("float64")],
        [start.shape],
        ["position"],
        make_initial_point_fn=lambda _: start.copy(),
    )
    with warnings.catch_warnings():
        # Later versions of nutpie have a new name for this option, which the earlier ones do not know.
        warnings.filterwarnings("ignore", ".*low_rank_modified_mass_matrix")
        running = nutpie.sample(
            model,
            draws=effort.draws,
            tune=effort.warmup,
            chains=1,
            cores=1,
            seed=int(rng.integers(2**63)),
            save_warmup=False,
            progress_bar=False,
            blocking=False,  # nutpie's own wait turns Ctrl-C into a short trace
            target_accept=effort.target_accept,
            low_rank_modified_mass_matrix=correlated,
        )
    trace = running.wait()
    stats = trace["sample_stats"]
    parts = trace["posterior"]["position"], stats["logp"], stats["diverging"]
    return Draws(*(part.to_numpy()[0] for part in parts))


def rhat(draws: np.ndarray) -> np.ndarray:
    """The rank-normalised split R-hat of draws by chain, draw and any further axes."""
    return _diagnose("rhat", draws)


def ess(draws: np.ndarray) -> np.ndarray:
    """The bulk effective sample size of draws by chain, draw and any further axes."""
    return _diagnose("ess", draws)


def _diagnose(statistic: str, draws: np.ndarray) -> np.ndarray:
    import arviz

    return getattr(arviz, statistic)(arviz.convert_to_dataset({"x": draws}))["x"].to_numpy()


def convergence_faults(worst_rhat: float, worst_ess: float, divergences: int) -> list[str]:
    """The reasons why chains have not converged; none if they have."""
    checks = (
        (worst_rhat <= MAX_RHAT, f"R-hat is {worst_rhat:.3f}, above {MAX_RHAT}"),
        (worst_ess >= MIN_ESS, f"ESS is {worst_ess:.0f}, below {MIN_ESS}"),
        (divergences == 0, f"{divergences} of the draws diverged"),
    )
    return [message for passed, message in checks if not passed]
