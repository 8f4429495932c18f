"""Internal failures, which cost a statement and not the check, and so must be counted."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_places: ContextVar[list[str] | None] = ContextVar("faults", default=None)


def note(place: str) -> None:
    """Logs the exception that is being handled, and counts it."""
    logging.getLogger("willraise").exception("internal failure at %s", place)
    if (places := _places.get()) is not None:
        places.append(place)


@contextmanager
def counting() -> Iterator[list[str]]:
    """The places of the failures that are noted meanwhile."""
    places: list[str] = []
    token = _places.set(places)
    try:
        yield places
    finally:
        _places.reset(token)
