"""Describes a call by what it is given, so that another call can be known to be the same."""

from __future__ import annotations

from collections.abc import Hashable

from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import (
    Bound,
    Box,
    Const,
    Instance,
    Many,
    Maybe,
    Module,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
)
from willraise.engine.values.origins import Deps, Written
from willraise.engine.values.run import Run

MAX_PARTS = 3_000


class TooRich(Exception):
    """The arguments hold code of the user's, or too much to compare."""


class CallShape:
    """Describes values by their content, with written places numbered in order of appearance."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.written: dict[Written, int] = {}
        self.seen: dict[int, int] = {}
        self.objects: list[object] = []
        """Those that have an identity, in order of appearance."""
        self.parts = 0

    def of_call(self, callee: Value, arguments: Arguments) -> tuple[object, ...]:
        run = self.run
        patches = tuple((box, key, self.of(box.slots.get(key))) for box, key in run.state.originals)
        key = (
            self.of(callee),
            tuple(map(self.of, (*arguments.args, *arguments.more))),
            tuple(
                (name, self.of(value), self.of_deps(arguments.name_deps(name)))
                for name, value in arguments.keywords.items()
            ),
            (len(arguments.args), arguments.more_keywords, self.of(run.environ), patches),
            (
                run.strict,
                run.hook,
                run.folders,
                bool(run.speculation),
                bool(run.catches),
                bool(run.handling),
            ),
            run.checker is None,
        )
        hash(key)
        return key

    def of(self, value: object) -> object:
        self.parts += 1
        if self.parts > MAX_PARTS:
            raise TooRich
        if type(value) is Const:
            return (type(value.value), value.value, self.of_deps(value.deps))
        if value is None or type(value) is Module:
            return value
        if type(value) is Maybe or type(value) is Many:
            return (type(value), self.of(value.value))
        if type(value) is Bound:
            return (Bound, self.of(value.function), self.of(value.receiver))
        if type(value) is Union:
            return tuple(map(self.of, value.options))
        if id(value) in self.seen:
            return self.seen[id(value)]
        self.seen[id(value)] = len(self.seen)
        self.objects.append(value)
        if type(value) is Unknown and not value.aliases and not (value.own and value.own.slots):
            facts = (value.name, value.label, value.native, value.exact, value.text, value.truth)
            return (Unknown, self.of(value.cls), *facts, self.of_deps(value.deps))
        if not isinstance(value, Box):
            raise TooRich
        return self._of_box(value)

    def of_deps(self, deps: Deps) -> Hashable:
        if not deps:
            return None
        new = [dep for dep in deps if type(dep) is Written and dep not in self.written]
        for dep in sorted(new, key=lambda dep: dep.span) if len(new) > 1 else new:
            self.written[dep] = len(self.written)
        return frozenset(self.written[dep] if type(dep) is Written else dep for dep in deps)

    def _of_box(self, box: Box) -> object:
        deps = self.of_deps(box.deps)
        if type(box) is Seq:
            return (box.kind, box.shuffled, deps, *map(self.of, box.items))
        if type(box) is Table:
            entries = ((self.of(e.key), self.of(e.value), e.certain) for e in box.entries.values())
            return (box.kind, deps, *entries)
        owned = self.run.state.owns(box)
        if type(box) is Instance and (owned or deps):
            slots = ((name, self.of(value)) for name, value in box.slots.items())
            return (self.of(box.cls), deps, self.of(box.payload), *slots)
        scope = getattr(box, "scope", None)
        if owned or (scope is not None and scope.module.users):
            raise TooRich
        return box
