"""The user's functions that were passed or stored, and that any unknown code may then call."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from willraise.engine.effects import forgetting
from willraise.engine.effects.places import frames_seen_from, has_variables, is_within_reach
from willraise.engine.syntax.nodes import body_nodes, nodes_in
from willraise.engine.values import containers
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import (
    CONTENT,
    Bound,
    Box,
    Class,
    Function,
    Instance,
    Iterator,
    Seq,
    Table,
    Unknown,
    Value,
    plain,
)
from willraise.engine.values.run import Run

MAX_STEPS = 2_000
"""Once a unit has spent this much on its callbacks, they are taken to change all in their reach."""

_BY_NAME = frozenset({"globals", "locals", "vars", "exec", "eval"})
"""The builtins that get at variables which the code doesn't name."""


class Callbacks:
    """What has been lent. Its effects are worked out again only when something in reach changes."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._steps = 0
        self._lent: dict[Value, None] = {}
        self._fresh: list[Value] = []
        self._searched: dict[Box, object] = {}
        self._variables: dict[Box, dict[str, object]] = {}
        self._boxes: dict[Box, dict[str, object]] = {}

    def lend(self, values: Iterable[Value]) -> None:
        """Notes the code that the holder of some values can run."""
        for value in values:
            if isinstance(value, Seq | Table):
                if self._searched.get(value) is not value.slots[CONTENT] and not value.published:
                    self._searched[value] = value.slots[CONTENT]
                    self.lend(containers.children_of(value))
                continue
            is_method = type(value) is Bound and forgetting.mutable_boxes([value])
            code = value if is_method else forgetting.code_of(self._run, value)
            if code is not None and code not in self._lent:
                self._lent[code] = None
                self._fresh.append(code)

    def call(self) -> None:
        """Forgets what they may change, now that unknown code has run."""
        fresh, self._fresh = self._fresh, []
        if fresh and not any(self._changes()):
            self._forget(fresh)
        boxes, variables = self._changes()
        if not (boxes or variables):
            self._run.state.touched.clear()
        elif self._steps < MAX_STEPS:
            self._variables, self._boxes, before = {}, {}, self._run.steps
            self._forget(list(self._lent))
            self._steps += self._run.steps - before + len(self._lent)
        else:
            self._forget_whole(boxes, variables)
            self._forget(fresh)

    def _forget(self, lent: list[Value]) -> None:
        forgetting.call_back(self._run, [each for each in lent if type(each) is Bound])
        forgetting.forget_all(self._run, [each for each in lent if type(each) is not Bound])
        self._watch_all(lent)

    def _forget_whole(self, boxes: list[Box], variables: list[tuple[Box, str]]) -> None:
        forgetting.forget_all(self._run, boxes)
        for holder, name in variables:
            forgetting.forget_variables(self._run, holder, [name])
            self._variables[holder][name] = holder.slots.get(name)
        for box in boxes:
            del self._boxes[box]
        self._watch_all([*boxes, *filter(None, (box.slots.get(name) for box, name in variables))])

    def _changes(self) -> tuple[list[Box], list[tuple[Box, str]]]:
        """The objects and the variables in reach that aren't as they were left."""
        touched = sorted(self._run.state.touched, key=lambda box: box.born)
        boxes = [box for box in touched if self._boxes.get(box, box.slots) != box.slots]
        return boxes, [
            (holder, name)
            for holder in touched
            for name, was in self._variables.get(holder, {}).items()
            if holder.slots.get(name) is not was
        ]

    def _watch_all(self, values: list[Value]) -> None:
        waiting = list(values)
        while waiting:
            waiting += self._watch(plain(waiting.pop()))

    def _watch(self, value: Value) -> list[Value]:
        """Notes the state of an object, and returns what else can be reached through it."""
        if type(value) is Unknown:
            return list(value.aliases)
        if not isinstance(value, Box):
            parts = (getattr(value, name, None) for name in ("function", "receiver", "getter"))
            return [*filter(None, parts), *containers.children_of(value)]
        is_own = self._run.state.owns(value) or is_within_reach(self._run, value)
        if value in self._boxes or not is_own:
            return []
        self._boxes[value] = dict(value.slots)
        self._run.state.watched.add(value)
        if type(value) is Function:
            return self._watch_variables(value)
        if type(value) is Iterator:
            return [value.frame] if value.frame is not None else []
        if type(value) is Class or type(value) is Frame:
            members = [each for each in value.slots.values() if isinstance(each, Value)]
            return [*members, *getattr(value, "mro", ())]
        return [*containers.children_of(value), *([value.cls] if type(value) is Instance else [])]

    def _watch_variables(self, function: Function) -> list[Value]:
        if not has_variables(self._run, function):
            return []
        nodes = nodes_in(body_nodes(function.node), closed=())
        names = {node.id for node in nodes if type(node) is ast.Name}
        frames = frames_seen_from(function.scope)
        found: list[Value] = [*function.defaults.values(), *(frames if names & _BY_NAME else ())]
        for holder in (*frames, function.scope.module):
            self._run.state.watched.add(holder)
            known = self._variables.setdefault(holder, {})
            for name in sorted(names.difference(known)):
                held = known[name] = holder.slots.get(name)
                found += [held] if held is not None else []
        return found
