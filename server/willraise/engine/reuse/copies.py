"""Copies the values that a call made, putting other arguments and places for the ones it had."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from willraise.engine.values.kinds import (
    OTHER_KEYS,
    Bound,
    Box,
    Const,
    Entry,
    Instance,
    Many,
    Maybe,
    Module,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    afresh,
)
from willraise.engine.values.origins import Deps, Origin, Written
from willraise.engine.values.state import State

MAX_OBJECTS = 2_000


class Uncopyable(Exception):
    """A value holds code or state that belongs to one run."""


class _Computed(Value):
    """Stands in a record for a constant that comes from the call's inputs."""

    def __init__(self, term: int, deps: Deps) -> None:
        self.term, self.deps = term, deps


class Copier:
    """Copies the objects that `source` made after the time `since`, as objects of `target`.

    What is shared stays itself, and so does an unknown that rests on nothing of the user's.
    """

    def __init__(
        self,
        source: int,
        since: int,
        target: State,
        objects: Iterable[tuple[object, object]],
        places: Iterable[tuple[Origin, Origin]],
        terms: Sequence[Any] = (),
    ) -> None:
        self.parts = 0
        self.has_kept_unknowns = False
        self._terms = terms
        self._source, self._since, self._target = source, since, target
        self._done: dict[int, Any] = {id(old): new for old, new in objects}
        self._places = dict(places)
        self._deps: dict[Deps, Deps | None] = {}

    def __call__(self, old: Any) -> Any:
        kind = type(old)
        self.parts += 1
        if kind is _Computed:
            if id(old) not in self._done:
                self._done[id(old)] = Const(self._terms[old.term], self._moved(old.deps))
            return self._done[id(old)]
        if kind is Const:
            deps = old.deps and self._moved(old.deps)
            if old.term is not None:
                return self._done.setdefault(id(old), _Computed(old.term.index, deps))
            return old if deps is old.deps else Const(old.value, deps)
        if old is None or kind in (bool, int, str):
            return old
        if id(old) in self._done:
            return self._done[id(old)]
        if isinstance(old, Box):
            return self._box(old)
        if kind is Unknown:
            return self._unknown(old)
        if kind is tuple:
            return tuple(map(self, old))
        if kind is dict:
            return {key: self._entry(key, entry) for key, entry in old.items()}
        if kind is Union:
            return Union(self(old.options))
        if kind is Maybe or kind is Many:
            return kind(self(old.value))
        if kind is Bound:
            return Bound(self(old.function), self(old.receiver))
        raise Uncopyable

    def _entry(self, key: object, entry: object) -> Entry:
        if type(entry) is not Entry:
            raise Uncopyable
        new = Entry(self(entry.key), self(entry.value), entry.certain)
        # Any other key is known by its identity.
        if key is OTHER_KEYS or type(new.key) in (Const, _Computed) or new.key is entry.key:
            return new
        raise Uncopyable

    def _moved(self, deps: Deps) -> Deps:
        if deps not in self._deps:
            if any(_is_in_python(dep) and dep not in self._places for dep in deps):
                raise Uncopyable
            stays = self._places.keys().isdisjoint(deps)
            self._deps[deps] = None if stays else frozenset(self._places.get(d, d) for d in deps)
        return self._deps[deps] or deps

    def _unknown(self, old: Unknown) -> Unknown:
        deps = old.deps and self._moved(old.deps)
        if self(old.cls) is not old.cls:
            raise Uncopyable
        if deps is old.deps and not old.aliases:
            self.has_kept_unknowns |= old.name is None
            return old
        new = self._done[id(old)] = afresh(old)
        new.deps = deps
        if old.aliases:
            new.aliases = self(old.aliases)
        return new

    def _box(self, old: Box) -> Box:
        if old.owner != self._source:
            module = old if type(old) is Module else getattr(getattr(old, "scope", 0), "module", 0)
            if type(module) is Module and module.users:
                raise Uncopyable
            return old
        is_data = type(old) in (Seq, Table, Instance)
        if not is_data or old.born <= self._since or len(self._done) > MAX_OBJECTS:
            raise Uncopyable
        new = self._done[id(old)] = object.__new__(type(old))
        vars(new).update(vars(old))
        Box.__init__(new, self._target, {})
        new.deps = old.deps and self._moved(old.deps)
        new.slots = {name: self(part) for name, part in old.slots.items()}
        if type(new) is Instance:
            new.cls, new.payload = self(new.cls), self(new.payload)
        return new


def _is_in_python(dep: Origin) -> bool:
    return type(dep) is Written and dep.node is not None
