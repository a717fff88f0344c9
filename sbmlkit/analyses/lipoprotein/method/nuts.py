"""The forward model with fixed labels, sampled by nutpie's NUTS."""

import numpy as np

from sbmlkit.analyses.lipoprotein.method.density import log_density, parameters_at
from sbmlkit.analyses.lipoprotein.method.mode import climb
from sbmlkit.analyses.lipoprotein.method.model import Cells, Chain, redraw_unobserved, rough_parameters, stack
from sbmlkit.analyses.lipoprotein.method.whitening import linearise


def nuts_chain(
    cells: Cells, labels: np.ndarray, draws: int, warmup: int, target_accept: float, rng: np.random.Generator
) -> Chain:
    """Run one chain, started at a random point around the mode."""
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    reference = rough_parameters(cells, labels.max() + 1)
    for _ in range(4):
        mode = climb(cells, labels, linearise(cells, reference), reference, steps=25)
        reference = mode.parameters
    target, size = mode.target, len(mode.position)
    start = mode.position + rng.uniform(-1, 1, size)
    model = from_pyfunc(
        size,
        lambda: lambda position: log_density(position, target),
        lambda *_: lambda position: {"position": position.copy()},
        [np.dtype("float64")],
        [(size,)],
        ["position"],
        make_initial_point_fn=lambda _: start.copy(),
    )
    # Not blocking: nutpie's own wait turns Ctrl-C into a short trace.
    trace = nutpie.sample(
        model,
        draws=draws,
        tune=warmup,
        chains=1,
        cores=1,
        seed=int(rng.integers(2**63)),
        save_warmup=False,
        progress_bar=False,
        blocking=False,
        target_accept=target_accept,
    ).wait()
    observed = target.h_frame.observed.reshape(reference.h.shape)
    states = [
        redraw_unobserved(parameters_at(position, target), observed, rng)
        for position in trace["posterior"]["position"].to_numpy()[0]
    ]
    divergences = int(trace["sample_stats"]["diverging"].sum())
    return Chain(stack(states), np.broadcast_to(labels, (draws, len(labels))), divergences)
