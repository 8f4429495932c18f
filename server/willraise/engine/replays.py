"""Remembers how costly calls from the user's code into a library ended.

A call that raises or is given up leaves nothing behind but that fact, so it need not be
evaluated again for the same values: not for another unit, a fix, or the next keystroke.
"""

from __future__ import annotations

import copy
from collections.abc import Hashable
from dataclasses import dataclass

from willraise.engine import calls, effects
from willraise.engine.arguments import Arguments
from willraise.engine.file_text import FileText
from willraise.engine.frames import Frame, Guard
from willraise.engine.origins import Assumption, Deps, Origin, Written
from willraise.engine.raising import Raised
from willraise.engine.run import Comparison, OutOfSteps, Run, Stop
from willraise.engine.values import (
    Bound,
    Box,
    Class,
    Const,
    Function,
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

COSTLY_STEPS = 2_500
MAX_KEPT = 256
MAX_RAISES = 48
"""A raise holds on to every frame on its way, which a call that was given up doesn't."""
MAX_PARTS = 3_000


@dataclass
class _Record:
    ending: Raised | Stop | OutOfSteps
    steps: int
    written: list[Written]
    assumed: frozenset[Assumption]
    comparisons: list[Comparison]
    frame: Frame | None
    guard: Guard | None
    words: dict[str, bool]
    """What the user's text was searched for, with the answers."""


class _TooRich(Exception):
    """The arguments hold code of the user's, or too much to compare."""


def call(run: Run, callee: Value, arguments: Arguments) -> Value:
    """`calls.call`, for a call written by the user."""
    if not _is_library_code(callee) or run.nesting:
        return calls.call(run, callee, arguments)
    if run.library_steps <= 0:
        return _call_library(run, callee, arguments)
    steps, limit, fork_steps = run.steps, run.limit, run.fork_steps
    run.limit, run.fork_steps = steps + run.library_steps, 0
    try:
        return _call_library(run, callee, arguments)
    finally:
        run.library_steps -= run.steps - steps
        run.steps, run.limit, run.fork_steps = steps, limit, fork_steps


def _call_library(run: Run, callee: Value, arguments: Arguments) -> Value:
    shape = _Shape(run)
    try:
        key = shape.of_call(callee, arguments)
    except (_TooRich, TypeError):
        return calls.call(run, callee, arguments)
    records: dict[Hashable, _Record] = run.program.replays
    record = records.pop(key, None)
    if record is None or not _applies(run, record):
        result = _record(run, callee, arguments, list(shape.written))
        if isinstance(result, Value):
            return result
        record = result
    else:
        run.assumed |= record.assumed
        run.steps += record.steps
    records[key] = record
    raises = [each for each, kept in records.items() if kept.frame is not None]
    if len(raises) > MAX_RAISES or len(records) > MAX_KEPT:
        del records[raises[0] if len(raises) > MAX_RAISES else next(iter(records))]
    if run.steps > run.limit or not isinstance(record.ending, Raised):
        raise Stop(*record.ending.args) if run.steps <= run.limit else OutOfSteps
    for value in (*arguments.values(), getattr(callee, "receiver", Unknown())):
        effects.forget(run, value)
    raise _Transfer(run, record, list(shape.written)).outcome()


def _applies(run: Run, record: _Record) -> bool:
    if type(record.ending) is OutOfSteps and record.steps < run.limit - run.steps:
        return False
    text = run.checker.text if run.checker else ""
    return all((word in text) == answer for word, answer in record.words.items())


def _record(
    run: Run, callee: Value, arguments: Arguments, written: list[Written]
) -> Value | _Record:
    state, frame, node, guard, before = run.state, run.frame, run.node, run.guard, run.steps
    mark, pending, compared = state.mark(), len(state.pending), len(run.comparisons)
    speculation, catches = run.speculation, len(run.catches)
    earlier, run.assumed = run.assumed, set()
    text = run.checker.text if run.checker else FileText(frame.module)
    asked, text.asked = text.asked, set()
    try:
        return calls.call(run, callee, arguments)
    except (Raised, Stop, OutOfSteps) as ending:
        if run.steps - before < COSTLY_STEPS:
            raise
        del state.pending[pending:], run.catches[catches:]
        state.suspend(mark)
        run.frame, run.node, run.guard, run.speculation = frame, node, guard, speculation
        comparisons = run.comparisons[compared:]
        del run.comparisons[compared:]
        ending.__traceback__ = ending.__context__ = None
        steps, assumed = run.steps - before, frozenset(run.assumed)
        words = {word: word in text for word in tuple(text.asked)}
        if not isinstance(ending, Raised):
            return _Record(ending, steps, [], assumed, [], None, None, words)
        return _Record(ending, steps, written, assumed, comparisons, frame, guard, words)
    finally:
        text.asked |= asked
        run.assumed |= earlier


def _is_library_code(callee: Value) -> bool:
    if type(callee) is Bound:
        callee = callee.function
    if type(callee) is Instance:
        callee = callee.cls
    scope = callee.scope if type(callee) is Function or type(callee) is Class else None
    return scope is not None and not scope.module.users and not scope.checked


class _Shape:
    """Describes values by their content, with written places numbered in order of appearance."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.written: dict[Written, int] = {}
        self.seen: dict[int, int] = {}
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
            (run.strict, run.folders, bool(run.speculation), bool(run.catches), bool(run.handling)),
            run.checker is None,
        )
        hash(key)
        return key

    def of(self, value: object) -> object:
        self.parts += 1
        if self.parts > MAX_PARTS:
            raise _TooRich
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
        if type(value) is Unknown and not value.aliases:
            facts = (value.name, value.label, value.native, value.exact, value.text)
            return (Unknown, self.of(value.cls), *facts, self.of_deps(value.deps))
        if not isinstance(value, Box):
            raise _TooRich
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
            raise _TooRich
        return box


class _Transfer:
    """Copies a recorded raise, as it would be had it happened at the present call."""

    def __init__(self, run: Run, record: _Record, written: list[Written]) -> None:
        self.run = run
        self.record = record
        self.now: dict[Origin, Origin] = dict(zip(record.written, written, strict=True))
        self.frames: dict[Frame | None, Frame] = {record.frame: run.frame}
        self.guards: dict[Guard | None, Guard | None] = {record.guard: run.guard}

    def outcome(self) -> Raised:
        self.run.comparisons += (
            c._replace(
                subject=self.value(c.subject),
                other=self.value(c.other, 0),
                frame=c.frame and self.frame(c.frame),
            )
            for c in self.record.comparisons
        )
        assert isinstance(self.record.ending, Raised)
        return self.raised(self.record.ending)

    def raised(self, old: Raised) -> Raised:
        new = Raised(self.run, self.value(old.exception))
        new.__dict__.update({**old.__dict__, "exception": new.exception})
        new.deps, new.frame, new.guard = (
            self.deps(old.deps),
            self.frame(old.frame),
            self.guard(old.guard),
        )
        if old.frame is self.record.frame:
            new.node = self.run.node
        new.cause = old.cause and self.raised(old.cause)
        new.others = tuple(map(self.raised, old.others))
        return new

    def deps(self, deps: Deps) -> Deps:
        return frozenset(self.now.get(dep, dep) for dep in deps) if deps else deps

    def frame(self, old: Frame) -> Frame:
        if old not in self.frames:
            new = self.frames[old] = copy.copy(old)
            if old.caller is self.record.frame:
                new.call_node = self.run.node
            new.caller = old.caller and self.frame(old.caller)
            new.host = old.host and self.frame(old.host)
        return self.frames[old]

    def guard(self, old: Guard | None) -> Guard | None:
        if old is not None and old not in self.guards:
            parent, frame = self.guard(old.parent), self.frame(old.frame)
            self.guards[old] = Guard(parent, frame, old.node, old.outcome, self.deps(old.deps))
        return self.guards.get(old)

    def value(self, old: Value, depth: int = 3) -> Value:
        if type(old) is Const:
            return Const(old.value, self.deps(old.deps))
        if type(old) not in (Unknown, Seq, Instance) or getattr(old, "published", False):
            return old
        new = copy.copy(old)
        new.deps = self.deps(old.deps)
        if depth and type(new) is Seq:
            new.slots = {
                name: tuple(self.value(i, depth - 1) for i in new.items) for name in new.slots
            }
        elif depth and type(new) is Instance:
            new.slots = {
                name: self.value(part, depth - 1) if isinstance(part, Value) else part
                for name, part in new.slots.items()
            }
        return new
