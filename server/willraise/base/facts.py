"""What has been worked out about a thing, kept with it for as long as it lasts."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, cast

V = TypeVar("V")
P = ParamSpec("P")

_UNSET: Any = object()


class Fact(Generic[V]):
    """A kind of fact, whose values are of one type."""


class Facts:
    """The facts about one thing. `about` tells those of one kind apart."""

    __slots__ = ("_known",)

    def __init__(self) -> None:
        self._known: dict[tuple[object, Hashable], Any] = {}

    def get(self, kind: Fact[V], about: Hashable = None) -> V | None:
        """A fact, if it is known."""
        known: V | None = self._known.get((kind, about))
        return known

    def put(self, kind: Fact[V], value: V, about: Hashable = None) -> V:
        """States a fact, and returns it."""
        self._known[kind, about] = value
        return value

    def keep(
        self, kind: Fact[V], compute: Callable[[], V], about: Hashable = None, meanwhile: V = _UNSET
    ) -> V:
        """A fact, computed the first time. If computing it asks for it, that gets `meanwhile`."""
        key = (kind, about)
        value: V = self._known.get(key, _UNSET)
        if value is _UNSET:
            if meanwhile is not _UNSET:
                self._known[key] = meanwhile
            try:
                value = self._known[key] = compute()
            except BaseException:
                self._known.pop(key, None)
                raise
        return value

    def drop(self, is_stale: Callable[[Hashable], bool]) -> None:
        """Forgets facts by what they are about."""
        self._known = {key: value for key, value in self._known.items() if not is_stale(key[1])}


class _Owner(Protocol):
    @property
    def facts(self) -> Facts: ...


Owner = TypeVar("Owner", bound=_Owner)


def fact(compute: Callable[Concatenate[Owner, P], V]) -> Callable[Concatenate[Owner, P], V]:
    """Keeps a function's results among the `facts` of its first argument. It takes no keywords."""
    function: Callable[..., V] = compute

    @wraps(compute)
    def kept(owner: _Owner, *about: Hashable) -> V:
        value: V = owner.facts._known.get((compute, about), _UNSET)
        if value is _UNSET:
            value = owner.facts._known[compute, about] = function(owner, *about)
        return value

    return cast("Callable[Concatenate[Owner, P], V]", kept)
