"""What an engine does: advance a batch of members through time, with its switches and events."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from sbmlkit.errors import require
from sbmlkit.problem.model import Model

if TYPE_CHECKING:
    from sbmlkit.engines.sharing import Sharing


@dataclass(frozen=True)
class Accuracy:
    """Error tolerances of one integration step."""

    relative: float = 1e-10
    floor: float = 1e-4  # errors count as absolute below this share of a state's own peak, at most
    sensitivity_factor: float = 10.0  # sensitivities may be this much less accurate than values
    max_steps: int = 100_000  # between two output times
    max_order: int = 5
    end_only: bool = False  # errors that have died away by the end of a stretch do not count
    explicit: bool = False  # without sensitivities, use an explicit method until the model turns stiff

    def __post_init__(self) -> None:
        require(
            1e-14 <= self.relative <= 0.1, f"The tolerance must be from 1e-14 to 0.1; got {self.relative}."
        )


@dataclass
class Batch:
    """The members of a simulation, at one moment each.

    `tangents` are derivatives of `values` along directions that the caller chooses. Each direction should
    change its parameter by about its own size, as a step in its logarithm does.
    """

    values: np.ndarray  # member, variable
    tangents: np.ndarray  # member, variable, direction
    triggers: np.ndarray  # member, event: was its trigger true when last looked at?
    failures: np.ndarray  # member: why it failed (its values are then NaN), or ""
    waiting: Any = None  # member: the delayed events that are still to come, in the engine's form, or None
    trace: Any = None  # where the compiled engine records its steps for an adjoint

    def __post_init__(self) -> None:
        if self.waiting is None:
            self.waiting = np.empty(len(self.values), dtype=object)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, members: np.ndarray) -> "Batch":
        parts = self.values[members], self.tangents[members], self.triggers[members], self.failures[members]
        return Batch(*parts, self.waiting[members], self.trace)

    def __setitem__(self, members: np.ndarray, other: "Batch") -> None:
        self.values[members], self.tangents[members] = other.values, other.tangents
        self.triggers[members], self.failures[members] = other.triggers, other.failures
        self.waiting[members] = other.waiting

    def check(self, model: Model, probes: "Probes") -> None:
        """Kernels see bare pointers, so a wrong size would read or write beyond an array."""
        count, watched = len(self.failures), probes.watched.tolist()
        if not (
            self.values.shape == self.tangents.shape[:2] == (count, len(model.variables))
            and self.triggers.shape == (count, len(model.events))
            and probes.members.shape == probes.times.shape == (len(probes),)
            and (not len(probes) or 0 <= probes.members[0] <= probes.members[-1] < count)
            and (not watched or 0 <= min(watched) <= max(watched) < len(model.variables))
        ):
            raise ValueError("The sizes of a batch or of its probes do not fit the model.")

    @property
    def alive(self) -> np.ndarray:
        return self.failures == ""

    def fail(self, members: np.ndarray | np.integer | int, reason: str) -> None:
        self.values[members], self.failures[members] = np.nan, reason


@dataclass(frozen=True)
class Probes:
    """Times at which to read members, sorted by member and then by time."""

    members: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    times: np.ndarray = field(default_factory=lambda: np.zeros(0))
    watched: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))  # whose tangents to read

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: np.ndarray) -> "Probes":
        return Probes(self.members[rows], self.times[rows], self.watched)


@dataclass(frozen=True)
class Readings:
    values: np.ndarray  # probe, variable; NaN after a failure
    tangents: np.ndarray  # probe, watched variable, direction
    floors: np.ndarray | None = None  # member, state: the size below which errors counted as absolute

    def __setitem__(self, rows: np.ndarray, other: "Readings") -> None:
        self.values[rows], self.tangents[rows] = other.values, other.tangents

    @staticmethod
    def blank(probes: Probes, batch: Batch) -> "Readings":
        _, variables, directions = batch.tangents.shape
        return Readings(
            np.full((len(probes), variables), np.nan),
            np.zeros((len(probes), len(probes.watched), directions)),
        )


class Engine(Protocol):
    name: str
    model: Model

    @property
    def sharing(self) -> "Sharing | None":
        """What members must agree in to go the same way for ever, if that is known."""
        ...

    def advance(
        self,
        batch: Batch,
        start: np.ndarray,
        end: np.ndarray,
        probes: Probes,
        accuracy: Accuracy,
        share: bool,
    ) -> Readings:
        """As `Stepper.advance`, with times for each member."""
        ...
