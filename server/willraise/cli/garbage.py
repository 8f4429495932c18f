"""Spares a short-lived process most of its garbage collections."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


@contextmanager
def rare_collections() -> Iterator[None]:
    """Importing and parsing make many objects and little garbage, so collecting often is wasted."""
    thresholds = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS, *thresholds[1:])
    try:
        yield
    finally:
        # Freezing empties the young generation, which would otherwise be collected at once.
        gc.freeze()
        gc.set_threshold(*thresholds)
        gc.unfreeze()
