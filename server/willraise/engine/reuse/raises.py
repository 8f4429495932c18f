"""Copies a remembered raise, as it would be had it happened at the present call."""

from __future__ import annotations

import copy
from typing import NamedTuple

from willraise.engine.values.frames import Frame, Guard
from willraise.engine.values.kinds import Const, Instance, Seq, Unknown, Value
from willraise.engine.values.origins import Deps, Origin, Written
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import Comparison, Run


class Raise(NamedTuple):
    """A raise, with the caller's frame, guard and written places as they were."""

    raised: Raised
    comparisons: list[Comparison]
    written: list[Written]
    frame: Frame
    guard: Guard | None

    def again(self, run: Run, written: list[Written]) -> Raised:
        """The raise for a call whose arguments were written in other places."""
        return _Transfer(run, self, written).outcome()


class _Transfer:
    def __init__(self, run: Run, record: Raise, written: list[Written]) -> None:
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
        return self.raised(self.record.raised)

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
