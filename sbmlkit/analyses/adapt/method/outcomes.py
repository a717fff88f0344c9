"""What both estimators give: members of all conditions, as the flat arrays that a task returns."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from sbmlkit.analyses.adapt.method.genes import Genes
from sbmlkit.analyses.adapt.method.study import ConditionStudy
from sbmlkit.estimation.ensemble import Members
from sbmlkit.runs.runner import Arrays


class Estimator(Protocol):
    @property
    def studies(self) -> Sequence[ConditionStudy]: ...

    @property
    def genes(self) -> Sequence[Genes]: ...

    def fit(self, members: range) -> Arrays:
        """`by_condition`, with at least these for each member:

        outcome, cause, time and chi2; the parameter `table`, and that at its random `start`; the variables'
        `initial` values, and those that are `changing` by time; and the `correlations` of the couples.
        """
        ...

    def runnable(self, which: int, members: Arrays) -> Members:
        """Fitted members of one condition, as the engines run them."""
        ...

    def gene_curves(self, which: int, members: range) -> tuple[np.ndarray, np.ndarray]:
        """Times, and draws of the genes' expression by member, gene and time."""
        ...


def by_condition(parts: Sequence[Arrays]) -> Arrays:
    return {f"{which} {key}": array for which, part in enumerate(parts) for key, array in part.items()}


def of_condition(arrays: Arrays, which: int) -> Arrays:
    return {key.partition(" ")[2]: array for key, array in arrays.items() if key.startswith(f"{which} ")}


def accepted(members: Arrays) -> Arrays:
    return {key: array[members["outcome"] == "accepted"] for key, array in members.items()}


def joined(parts: Sequence[Arrays]) -> Arrays:
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
