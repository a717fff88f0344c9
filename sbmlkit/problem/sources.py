"""Other libraries' objects that are taken as a model or a problem, by what they can do."""

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from sbmlkit.problem.problem import Problem


class Runner(Protocol):
    """A RoadRunner or tellurium model."""

    def getCurrentSBML(self) -> str: ...


class SbmlObject(Protocol):
    """A libSBML document or model."""

    def getSBMLDocument(self) -> Any: ...


class PetabProblem(Protocol):
    """A `petab.v1.Problem` or `petab.v2.Problem`."""

    @property
    def measurement_df(self) -> Any: ...


class HoldsProblem(Protocol):
    """A result that keeps its problem, such as that of `init` or `fit`."""

    @property
    def problem(self) -> "Problem": ...
