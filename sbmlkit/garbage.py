"""Fewer searches for garbage while many lasting objects are made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_PER_COLLECTION = 100_000


@contextmanager
def rare_collections() -> Iterator[None]:
    """At Python's own pace they take up to a third of importing, compiling, or reading a large model."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < OBJECTS_PER_COLLECTION:  # the user, a caller or another thread has seen to it
        yield
        return
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
