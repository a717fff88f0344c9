"""The two ways in which a call fails: bad input, or a run that could not finish."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

MOST_FAULTS_SHOWN = 25
MOST_NAMES_SHOWN = 12


class InputError(ValueError):
    """Input that cannot be used. Each fault says where it is, what was found and what to do."""

    def __init__(self, *faults: str) -> None:
        super().__init__(*dict.fromkeys(faults))

    @property
    def faults(self) -> tuple[str, ...]:
        return self.args

    def __str__(self) -> str:
        if len(self.faults) == 1:
            return self.faults[0]
        shown = list(self.faults[:MOST_FAULTS_SHOWN])
        if len(self.faults) > len(shown):
            shown.append(f"and {len(self.faults) - len(shown)} more")
        return "\n  ".join([f"{len(self.faults)} problems", *shown])


class AbsentError(InputError, AttributeError):
    """A result lacks the attribute that was asked for, so that `hasattr` is false. It says how to get it."""


class RunError(RuntimeError):
    """The input was valid, but the computation gave no usable result."""


class Faults(list[str]):
    """Gathers faults, so that the user hears of all of them at once."""

    @contextmanager
    def gather(self, where: str = "") -> Iterator[None]:
        """Keep the faults of an `InputError` raised in the block, and go on after it."""
        try:
            yield
        except InputError as error:
            self.extend(f"{where}: {fault}" if where else fault for fault in error.faults)

    def raise_any(self) -> None:
        if self:
            raise InputError(*self)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the nearest known name, or "" if none is near."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(name.lower()[:100], by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""


def first_few(names: Iterable[object], most: int = MOST_NAMES_SHOWN) -> str:
    """Names for a message: "a, b, c and 40 more"."""
    listed = list(map(str, names))
    more = len(listed) - most
    return ", ".join(listed[:most]) + (f" and {more} more" if more > 0 else "")


def require(condition: bool, fault: str) -> None:
    """Raise an `InputError` unless `condition` holds."""
    if not condition:
        raise InputError(fault)
