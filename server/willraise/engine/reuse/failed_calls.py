"""Remembers how costly calls from the user's code into a library ended.

A call that raises or is given up leaves nothing behind but that fact, so it need not be
evaluated again for the same values: not for another unit, a fix, or the next keystroke.
"""

from __future__ import annotations

import copy
from collections.abc import Hashable, MutableMapping
from dataclasses import dataclass

from cachetools import LRUCache

from willraise.engine.effects import forgetting
from willraise.engine.interpreter import budgets, calls
from willraise.engine.reuse import returned_calls
from willraise.engine.reuse.call_shapes import CallShape, TooRich
from willraise.engine.syntax.file_text import FileText
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame, Guard
from willraise.engine.values.kinds import (
    Bound,
    Class,
    Const,
    Function,
    Instance,
    Seq,
    Unknown,
    Value,
)
from willraise.engine.values.origins import Assumption, Deps, Origin, Written
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import Comparison, OutOfSteps, Run, Stop

COSTLY_STEPS = 2_500
MAX_KEPT = 256
RAISE_WEIGHT = 5
"""A raise holds on to every frame on its way, which a call that was given up doesn't."""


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


def call(run: Run, callee: Value, arguments: Arguments) -> Value:
    """`calls.call`, for a call written by the user."""
    if not _is_library_code(callee) or run.nesting:
        return calls.call(run, callee, arguments)
    if run.library_steps <= 0:
        return _call_library(run, callee, arguments)
    with budgets.library_call(run):
        return _call_library(run, callee, arguments)


def _call_library(run: Run, callee: Value, arguments: Arguments) -> Value:
    shape = CallShape(run)
    try:
        key = shape.of_call(callee, arguments)
    except (TooRich, TypeError):
        return calls.call(run, callee, arguments)
    if run.program.failed_calls is None:
        run.program.failed_calls = LRUCache(MAX_KEPT, _weight)
    records: MutableMapping[Hashable, _Record] = run.program.failed_calls
    record = records.pop(key, None)
    if record is None or not _applies(run, record):
        result = _record(run, callee, arguments, shape, key)
        if isinstance(result, Value):
            return result
        record = result
    else:
        run.assumed |= record.assumed
        run.steps += record.steps
    records[key] = record
    if run.steps > run.limit or not isinstance(record.ending, Raised):
        raise Stop(*record.ending.args) if run.steps <= run.limit else OutOfSteps
    # The call may have changed its arguments on the way. However much is lost, the raise stands.
    depth, run.depth = run.depth, 0
    forgetting.forget_all(run, (*arguments.values(), getattr(callee, "receiver", Unknown())))
    run.depth = depth
    raise _Transfer(run, record, list(shape.written)).outcome()


def _weight(record: _Record) -> int:
    return 1 if record.frame is None else RAISE_WEIGHT


def _applies(run: Run, record: _Record) -> bool:
    if type(record.ending) is OutOfSteps and record.steps < run.limit - run.steps:
        return False
    text = run.checker.text if run.checker else ""
    return all((word in text) == answer for word, answer in record.words.items())


def _record(
    run: Run, callee: Value, arguments: Arguments, shape: CallShape, key: Hashable
) -> Value | _Record:
    state, frame, node, guard, before = run.state, run.frame, run.node, run.guard, run.steps
    mark, pending, compared = state.mark(), len(state.pending), len(run.comparisons)
    speculation, catches = run.speculation, len(run.catches)
    earlier, run.assumed = run.assumed, set()
    shared, noted = set(state.originals), set(run.notes)
    escapes = dict(state.escaped), dict(state.exposed), dict(state.refreshed)
    text = run.checker.text if run.checker else FileText(frame.module)
    asked, text.asked = text.asked, set()
    try:
        return returned_calls.call(run, lambda: calls.call(run, callee, arguments), shape, key)
    except (Raised, Stop, OutOfSteps) as ending:
        if run.steps - before < COSTLY_STEPS:
            raise
        del state.pending[pending:], run.catches[catches:]
        state.suspend(mark)
        # What follows must not be able to tell this call from a replay of it.
        state.restore_shared(keep=shared)
        run.notes = {k: v for k, v in run.notes.items() if k in noted or v is not calls.TOO_COSTLY}
        state.escaped, state.exposed, state.refreshed = escapes
        run.frame, run.node, run.guard, run.speculation = frame, node, guard, speculation
        comparisons = run.comparisons[compared:]
        del run.comparisons[compared:]
        ending.__traceback__ = ending.__context__ = None
        steps, assumed = run.steps - before, frozenset(run.assumed)
        words = {word: word in text for word in tuple(text.asked)}
        if not isinstance(ending, Raised):
            return _Record(ending, steps, [], assumed, [], None, None, words)
        return _Record(ending, steps, [*shape.written], assumed, comparisons, frame, guard, words)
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
