"""Options that take one name or several."""

from collections.abc import Iterable


def listed(names: str | Iterable[object] | None) -> list[str]:
    """A bare string is one name, and not a list of letters."""
    return [] if names is None else [names] if isinstance(names, str) else list(map(str, names))
