"""A search's outcome on its way through the runner, which carries and stores only arrays."""

from typing import Any, TypeVar

import numpy as np

from sbmlkit.runs.runner import Arrays

Outcome = TypeVar("Outcome")


def as_arrays(outcome: Any) -> Arrays:
    """The fields of a dataclass of numbers, text and arrays."""
    return {name: np.asarray(part) for name, part in vars(outcome).items()}


def from_arrays(kind: type[Outcome], arrays: Arrays) -> Outcome:
    return kind(**{name: array if array.ndim else array.item() for name, array in arrays.items()})
