"""Describes a call by what it is given, so that another call can be known to be the same."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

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
from willraise.engine.values.watches import is_watchable

MAX_PARTS = 3_000


class TooRich(Exception):
    """The arguments hold code of the user's, or too much to compare."""


class _Key:
    """A description whose hash is worked out once."""

    __slots__ = ("_hash", "_parts")

    def __init__(self, *parts: object) -> None:
        self._parts, self._hash = parts, hash(parts)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return type(other) is _Key and self._parts == other._parts


class CallShape:
    """Describes values by their content, with written places numbered in order of appearance.

    Of the numbers and strings that the user wrote, it describes only the types.
    """

    def __init__(self, run: Run, callee: Value, arguments: Arguments) -> None:
        self.run = run
        self.written: dict[Written, int] = {}
        self.seen: dict[int, int] = {}
        self.objects: list[object] = []
        """Those that have an identity, in order of appearance."""
        self.inputs: list[Const] = []
        """The numbers and strings, likewise."""
        self.parts = 0
        try:
            self.key: Hashable = _Key(*self._of_call(callee, arguments))
        except TypeError:
            raise TooRich from None
        self.places: list[Written] = [*self.written]
        """Where the arguments were written, and the call itself, which a new object rests on."""
        self._values = [each.value for each in self.inputs]

    def with_inputs(self, positions: Iterable[int]) -> Hashable:
        """The key for calls that agree in some of the inputs too."""
        return _Key(self.key, *((index, repr(self._values[index])) for index in positions))

    def _of_call(self, callee: Value, arguments: Arguments) -> tuple[object, ...]:
        run, frame = self.run, self.run.frame
        patches = tuple((box, key, self.of(box.slots.get(key))) for box, key in run.state.originals)
        keywords = arguments.keywords.items()
        return (
            self.of(callee),
            tuple(map(self.of, (*arguments.args, *arguments.more))),
            tuple((k, self.of(v), self.of_deps(arguments.name_deps(k))) for k, v in keywords),
            (len(arguments.args), arguments.more_keywords, self.of(run.environ), patches),
            self.of_deps(frame.origin(run.node, None)) if run.node else None,
            (run.strict, run.hook, run.checker is None, run.has_volatile, bool(run.catches)),
            (run.fork_steps, run.branch_steps, min(run.speculation, 2)),
            (frame.checked, frame.module.users, run.program.policy_of(frame.module)),
        )

    def of(self, value: object) -> object:
        self.parts += 1
        if self.parts > MAX_PARTS:
            raise TooRich
        if type(value) is Const and not (value.deps and _is_input(value)):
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
        if type(value) is Const:
            self.inputs.append(value)
            return (type(value.value), self.of_deps(value.deps))
        self.objects.append(value)
        if type(value) is Unknown and not (value.own and value.own.slots):
            facts = (value.name, value.label, value.native, value.exact, value.text, value.truth)
            more = (value.why, value.inert, value.distinct, *map(self.of, value.aliases))
            return (Unknown, self.of(value.cls), self.of_deps(value.deps), *facts, *more)
        if not isinstance(value, Box):
            raise TooRich
        state, registry = self.run.state, getattr(value, "registry", None)
        escapes = (value in state.escaped, value in state.exposed, value in state.refreshed)
        # A library's own object is told by its identity. The project's are made anew for each edit.
        is_lasting = value.published and not any(type(dep) is Written for dep in value.deps)
        identity = value if is_lasting else value.published
        return (self._of_box(value), state.owns(value), identity, registry is None, *escapes)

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


def _is_input(constant: Const) -> bool:
    return is_watchable(constant.value) and Written in map(type, constant.deps)
