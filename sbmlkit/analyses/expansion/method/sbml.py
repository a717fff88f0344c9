"""A motif as SBML species and reactions."""

from collections.abc import Sequence

from sbmlkit.analyses.expansion.method.kinetics.motifs import FROM_POOL, OFF, ON, TO_POOL, TOTAL, Motif
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.expression import ZERO, Expr, symbol


def add_site(
    builder: SbmlBuilder,
    compartment: str,
    wish: str,
    name: str,
    motif: Motif,
    k: Sequence[float],
    inputs: Sequence[Expr],
) -> tuple[str, str, list[str]]:
    """Add a site that starts in steady state with its inputs, whatever they start at.

    Returns the ids of the phosphorylated species, of its value at the start, and of the constants. The rest
    of the total is not a species, which halves the size of the model.
    """
    constants = [builder.add_parameter(f"k{j + 1}_{wish}", k[j]) for j in range(len(motif.constants))]
    on, off, to_pool, from_pool = _rates(motif, list(map(symbol, constants)), inputs)
    steady, pooled = steady_state(motif, list(map(symbol, constants)), inputs)
    basal = builder.add_parameter(f"{wish}_basal", steady)
    site = builder.add_species(wish, compartment, symbol(basal), name=name)
    p, q = symbol(site), ZERO
    if motif.has_pool:
        pool = builder.add_species(f"{wish}_pool", compartment, symbol(basal) * pooled, name=f"{name} (pool)")
        q = symbol(pool)
        builder.add_reaction(f"{wish}_to_pool", {site: 1}, {pool: 1}, to_pool * p)
        builder.add_reaction(f"{wish}_from_pool", {pool: 1}, {}, from_pool * q)
    builder.add_reaction(f"{wish}_on", {}, {site: 1}, on * (TOTAL - p - q))
    builder.add_reaction(f"{wish}_off", {site: 1}, {}, off * p)
    return site, basal, constants


def steady_state(motif: Motif, constants: Sequence[Expr], inputs: Sequence[Expr]) -> tuple[Expr, Expr]:
    """Return p, and the ratio of q to p, where the inputs stand still."""
    on, off, to_pool, from_pool = _rates(motif, constants, inputs)
    pooled = to_pool / from_pool if motif.has_pool else ZERO
    return TOTAL * on / (on * (1 + pooled) + off + to_pool), pooled


def _rates(motif: Motif, constants: Sequence[Expr], inputs: Sequence[Expr]) -> list[Expr]:
    return [motif.rate(role, constants, inputs) for role in (ON, OFF, TO_POOL, FROM_POOL)]
