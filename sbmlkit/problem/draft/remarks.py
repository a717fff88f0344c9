"""What `init` tells the user about the problem that it wrote."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Remarks:
    assumed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # what probably needs the user's hand before a fit


def first_few(names: Iterable[object]) -> str:
    listed = list(map(str, names))
    return ", ".join(listed[:12]) + (f" and {len(listed) - 12} more" if len(listed) > 12 else "")
