"""The lipoprotein regression beside the same model written plainly in NumPyro."""

import time
from functools import partial

import numpy as np
from harness import Case, Row

from sbmlkit.analyses.lipoprotein.method.model import Parameters
from sbmlkit.analyses.lipoprotein.method.posterior import LipidPosterior
from sbmlkit.analyses.lipoprotein.method.sampling import sample
from sbmlkit.analyses.lipoprotein.method.synthetic import generate
from sbmlkit.estimation.sampler import Effort
from sbmlkit.runs.runner import Runner


def plain_model(amounts, serum, labels):
    import jax.numpy as jnp
    import numpyro
    import numpyro.distributions as dist

    subjects, _, fractions = amounts.shape
    clusters = int(labels.max()) + 1
    scale = numpyro.sample("scale", dist.HalfCauchy(1.0).expand([clusters + 2]))
    dof = numpyro.sample("dof", dist.Pareto(2.0, 1.0).expand([clusters + 2]))
    a = numpyro.sample("a", dist.StudentT(dof[-2], 0, scale[-2]).expand([clusters, fractions]))
    shape = [clusters, subjects, fractions]
    h = numpyro.deterministic("h", scale[-1] * numpyro.sample("u", dist.StudentT(dof[-1]).expand(shape)))
    b_scale = numpyro.sample("b_scale", dist.HalfCauchy(1.0))
    b = numpyro.deterministic("b", b_scale * numpyro.sample("v", dist.Normal().expand([len(labels)])))
    fitted = (jnp.exp(a[:, None] + h)[labels] * amounts.swapaxes(0, 1)).sum(axis=-1)
    errors = dist.StudentT(dof[labels, None], jnp.log(fitted) + b[:, None], scale[labels, None])
    numpyro.sample("log_serum", errors, obs=np.log(serum.T))


def numpyro_fit(study, effort):
    """The posterior by NumPyro's defaults, and the CPU seconds that it took."""
    import jax
    from numpyro.infer import MCMC, NUTS

    # In single precision, its default, NumPyro does not converge on this model (R-hat 3.9).
    jax.config.update("jax_enable_x64", True)
    model = partial(plain_model, study.cells.amounts, study.cells.serum, study.labels)
    sampler = MCMC(
        NUTS(model),
        num_warmup=effort.warmup,
        num_samples=effort.draws,
        num_chains=effort.chains,
        chain_method="sequential",
        progress_bar=False,
    )
    start = time.process_time()
    sampler.run(jax.random.key(0))
    draws = sampler.get_samples(group_by_chain=True)
    parameters = Parameters(*(np.asarray(draws[name], dtype=float) for name in Parameters._fields))
    seconds = time.process_time() - start
    labels = np.broadcast_to(study.labels, (effort.chains, effort.draws, len(study.labels)))
    return LipidPosterior(parameters, labels, int(sampler.get_extra_fields()["diverging"].sum())), seconds


def our_fit(study, effort):
    sample(study.cells, study.labels, Effort(1, 20, 20), 0, Runner())  # imports, and the compiled code
    start = time.process_time()
    posterior, _ = sample(study.cells, study.labels, effort, 0, Runner())
    return posterior, time.process_time() - start


def run() -> list[Row]:
    study, effort = generate(2007), Effort(chains=1, draws=600)
    (ours, our_time), (theirs, their_time) = our_fit(study, effort), numpyro_fit(study, effort)
    return [
        Row(
            "Lipoprotein regression, 400 effective samples of the slowest parameter",
            400 * our_time / ours.worst_ess,
            "NumPyro, plain non-centred model",
            400 * their_time / theirs.worst_ess,
            target=2,
            note=f"From one chain of 600 draws: ESS {ours.worst_ess:.0f} in {our_time:.1f} s, against "
            f"{theirs.worst_ess:.0f} in {their_time:.1f} s with JAX's compilation.",
        )
    ]


def _demo(folder):
    return ["lipoprotein", "demo", "--seed", "1"], "sbmlkit.lipoprotein('demo', seed=1)"


def _with_gaps(times):
    def prepare(folder):
        from lipoprotein_accuracy import physiological_study, with_gaps

        table, _ = physiological_study(200, times * np.array([14, 12, 8, 6]))
        with_gaps(table, 200).to_csv(folder / "lipids.tsv", sep="\t", index=False)
        return ["lipoprotein", "lipids.tsv", "--seed", "1"], "sbmlkit.lipoprotein('lipids.tsv', seed=1)"

    return Case("lipoprotein", f"{40 * times} lipids, 15% censored and 5% missing", prepare)


CASES = [_with_gaps(1), _with_gaps(10), Case("lipoprotein", "demo: 210 lipids, 17 subjects", _demo)]
