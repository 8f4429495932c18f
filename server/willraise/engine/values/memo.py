"""The one store of remembered calls and units, bounded by the memory that it holds."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Generic, NamedTuple, TypeVar, cast

from cachetools import LRUCache

V = TypeVar("V")

MOST_BYTES = 96 * 1024 * 1024


class Topic(Generic[V]):
    """A kind of entry, whose values are of one type."""


class _Entry(NamedTuple):
    value: object
    size: int


class Memo:
    """Drops the entries that were used longest ago. With no room, nothing is ever reused."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self.is_on = most_bytes > 0
        self._entries: LRUCache[Hashable, _Entry] = LRUCache(most_bytes, lambda entry: entry.size)

    def get(self, topic: Topic[V], key: Hashable) -> V | None:
        """What was put under a key, if it is still there."""
        entry = self._entries.get((topic, key))
        return None if entry is None else cast(V, entry.value)

    def put(self, topic: Topic[V], key: Hashable, value: V, size: int) -> None:
        """Keeps a value. `size` estimates the bytes that it and its key keep alive."""
        self.drop(topic, key)
        if self.is_on and size <= self._entries.maxsize:
            self._entries[topic, key] = _Entry(value, size)

    def drop(self, topic: Topic[V], key: Hashable) -> None:
        """Forgets what was put under a key."""
        self._entries.pop((topic, key), None)

    def forget(self) -> None:
        """Drops everything."""
        self._entries = LRUCache(self._entries.maxsize, lambda entry: entry.size)
