"""What `init` tells the user about the problem that it wrote."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Remarks:
    assumed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # what probably needs the user's hand before a fit
