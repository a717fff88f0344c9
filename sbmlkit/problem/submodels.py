"""How large a model of submodels becomes, found before any library builds it."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from sbmlkit.errors import InputError, require

MAX_SUBMODELS = 10_000
MAX_FLAT_PARTS = 500_000  # species, reactions, parameters and the like, with each copy counted


def require_flattenable(
    includes: Mapping[str, Sequence[str]], parts: Mapping[str, int], most: int = MAX_SUBMODELS
) -> None:
    """For each model: the models that it includes, once for each copy, and the number of its own parts."""
    copies: dict[str, int] = {}
    copied: dict[str, int] = {}
    total_copies = total_parts = 0
    try:
        order = list(TopologicalSorter(includes).static_order())
    except CycleError as error:
        raise InputError(f"its submodels include each other: {' -> '.join(error.args[1])}.") from None
    for name in order:
        inner = includes.get(name, ())
        copies[name] = sum(1 + copies[other] for other in inner)
        copied[name] = sum(parts.get(other, 0) + copied[other] for other in inner)
        total_copies, total_parts = total_copies + copies[name], total_parts + copied[name]
        require(
            total_copies <= most and total_parts <= MAX_FLAT_PARTS,
            f"its submodels multiply beyond the limit of {most:,} copies with {MAX_FLAT_PARTS:,} parts in "
            f"all, at {name!r}. Nest fewer levels.",
        )
