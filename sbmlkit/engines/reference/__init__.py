"""The reference engine. RoadRunner reads the user's SBML itself, and the stops and events between its runs
are found here in NumPy, so it shares no stepping with the compiled engine that it checks."""

from collections.abc import Iterator
from contextlib import contextmanager

import roadrunner


@contextmanager
def quiet() -> Iterator[None]:
    """Failures are reported with their member, so RoadRunner need not print them too."""
    level = roadrunner.Logger.getLevel()
    roadrunner.Logger.setLevel(roadrunner.Logger.LOG_FATAL)
    try:
        yield
    finally:
        roadrunner.Logger.setLevel(level)
