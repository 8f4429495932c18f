"""Loops: unrolled over what is known, and otherwise run until nothing more can change."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from willraise.base.facts import fact
from willraise.engine.effects import forgetting
from willraise.engine.interpreter import conditions, expressions, loop_shortcuts, statements
from willraise.engine.loading import registries
from willraise.engine.objects import iteration
from willraise.engine.syntax.nodes import bound_names, can_jump, nodes_in
from willraise.engine.values import branching, stale_iterators
from willraise.engine.values.frames import BREAK, CONTINUE, NORMAL, Frame, Guard
from willraise.engine.values.joins import common_start, is_vague, join
from willraise.engine.values.kinds import (
    CONTENT,
    Entries,
    Entry,
    Failing,
    Instance,
    Items,
    Iterator,
    Many,
    Maybe,
    Module,
    Seq,
    Table,
    Unknown,
    Value,
    plain,
)
from willraise.engine.values.origins import NO_DEPS
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import Run
from willraise.engine.values.state import Mark

MAX_PASSES = 2000
MAX_CHECKED_PASSES = 64
MAX_CHECKED_STEPS = 300_000
"""A loop of the user's that has cost this much, with the loops in it, is unrolled no further."""
MAX_OWN_STEPS = 4_000
"""Likewise if it has cost this much in the project's own code."""
MAX_EXITS = 24
"""A loop that may have ended on this many passes, with as many to go, is unrolled no further."""
MAX_STEPS_AFTER_EXIT = 2_000
"""Likewise a library's loop that may have ended once, and has cost this much."""
MAX_WIDENINGS = 4
_JOINS_IN_A_STEP = 16
_LEFT = -1
"""The signal of a path that has left the current loop by `break`."""


def execute_for(run: Run, node: ast.For | ast.AsyncFor, frame: Frame) -> int:
    """Runs a `for` statement."""
    if Iterator in map(type, frame.slots.values()):
        for name in _used_in_both(frame.module, node):
            _forget_iterator(run, frame.slots.get(name))
    iterable = expressions.evaluate(run, node.iter, frame)
    if type(node.iter) is ast.Attribute:
        _forget_iterator(run, iterable)
    if type(node) is ast.AsyncFor:
        forgetting.forget(run, iterable)
        iterable = Unknown(iterable.deps, why="an asynchronous iterable")

    def one_pass(item: Value) -> int:
        statements.assign(run, node.target, item, frame)
        return _body(run, node, frame)

    def passes() -> int:
        is_used_up = type(iterable) is Iterator and not iterable.view
        try:
            signal = for_each(run, node.iter, frame, iterable, one_pass, node)
        except Raised:
            _forget_iterator(run, iterable if is_used_up and run.catches else None)
            raise
        _forget_iterator(run, iterable if is_used_up and can_jump(frame.module, node) else None)
        return signal

    return _with_else(run, node, frame, passes)


def execute_while(run: Run, node: ast.While, frame: Frame) -> int:
    """Runs a `while` statement."""

    def one_pass() -> int:
        return conditions.branch(
            run, node.test, frame, lambda: _body(run, node, frame), lambda: NORMAL
        )

    def passes() -> int:
        base = len(run.state.pending)
        for _ in range(MAX_CHECKED_PASSES if frame.checked else MAX_PASSES // 4):
            outcome, deps = conditions.decide(run, node.test, frame)
            if outcome is False:
                return NORMAL
            if outcome is None:
                break
            run.guard = Guard(run.guard, frame, node.test, True, deps)
            doubts = run.doubts
            if signal := _body(run, node, frame):
                return signal
            # An event loop does on its later passes what it did on the first.
            serves = frame.checked and type(node.test) is ast.Constant and run.doubts != doubts
            if serves or len(run.state.pending) > base + 1:
                break
        _repeat(run, frame, node, one_pass)
        if type(node.test) is ast.Constant and node.test.value:
            raise Raised(run, Unknown(why="a loop that ends only by a jump"))
        return NORMAL

    return _with_else(run, node, frame, passes)


def for_each(
    run: Run,
    source: ast.expr,
    frame: Frame,
    iterable: Value,
    one_pass: Callable[[Value], int],
    node: ast.For | ast.AsyncFor | None,
) -> int:
    """Runs `one_pass` on each element until it gives a signal. A comprehension has no `node`."""
    if type(iterable) is Seq and iterable.registry is not None:
        iterable = registries.completed(run, iterable) or iterable
    items = _items(run, source, frame, iterable)
    watched = iterable if type(iterable) is Seq and iterable.kind is list else None
    if node is not None and not frame.checked:
        short = loop_shortcuts.shortened(run, node, frame, items)
        items, watched = short, watched if short is items else None
    limit = MAX_CHECKED_PASSES if frame.checked else MAX_PASSES
    unordered = iteration.is_unordered(iterable) and node and can_jump(frame.module, node)
    index, pending, steps = 0, len(run.state.pending), run.steps
    own_steps = run.steps - run.steps_in_libraries
    while index < len(items):
        item = items[index]
        index += 1
        run.step()
        if type(item) is Failing:
            raise item.raised
        exits = len(run.state.pending) - pending
        has_many_exits = exits > MAX_EXITS < len(items) - index
        if frame.checked:
            own = run.steps - run.steps_in_libraries - own_steps if frame.module.users else 0
            is_costly = run.steps - steps > MAX_CHECKED_STEPS or own > MAX_OWN_STEPS
        else:
            is_costly = exits > 0 and run.steps - steps > MAX_STEPS_AFTER_EXIT
        if index > limit or has_many_exits or is_costly:
            item, items = Many(_any_of(items[index - 1 :], iterable)), ()
        if type(item) is Maybe or type(item) is Many or unordered:
            _uncertain_pass(run, source, frame, item, one_pass, node)
        elif signal := one_pass(item):
            return signal
        if watched is not None and items and watched.items is not items:
            items = watched.items
        elif type(iterable) is Iterator and items and stale_iterators.is_stale(iterable, index):
            forgetting.forget(run, iterable)
            items, index = (Many(_any_of(items[index:], iterable)),), 0
            iterable = Unknown(iterable.deps, why="an iterator whose input has changed")
    return NORMAL


@fact
def _used_in_both(module: Module, node: ast.For | ast.AsyncFor) -> set[str]:
    """The variables that a loop takes its elements from, and that its body uses too."""
    source, body = (
        {part.id for part in nodes_in(roots, ()) if type(part) is ast.Name}
        for roots in ([node.iter], node.body)
    )
    return source & body


@fact
def _assigned_in(module: Module, node: ast.stmt) -> list[str]:
    return sorted(set(bound_names([node])))


def _forget_iterator(run: Run, value: Value | None) -> None:
    """A loop takes all of an iterator's elements at once, which is wrong if its body takes some."""
    if type(value) is Iterator:
        forgetting.forget(run, value)


def _items(run: Run, source: ast.expr, frame: Frame, iterable: Value) -> Items:
    def stream(run: Run, value: Value) -> Value:
        return Seq(None, tuple, iteration.stream(run, value))

    if type(iterable) is Seq:
        return iterable.items
    found = expressions.perform(run, source, frame, stream, iterable)
    return found.items if type(found) is Seq else (Many(found),)


def _any_of(items: Items, iterable: Value) -> Value:
    element = Unknown(iterable.deps, why="a long loop")
    element.aliases = forgetting.mutable_boxes(map(plain, items[:MAX_PASSES]))
    return element


def _uncertain_pass(
    run: Run,
    source: ast.expr,
    frame: Frame,
    item: Value,
    one_pass: Callable[[Value], int],
    node: ast.stmt | None,
) -> None:
    def guarded() -> int:
        run.guard = Guard(run.guard, frame, source, None, NO_DEPS)
        return one_pass(plain(item))

    if type(item) is Many:
        _repeat(run, frame, node, guarded)
    else:
        branching.fork(run, guarded, lambda: NORMAL)


def _body(run: Run, node: ast.For | ast.AsyncFor | ast.While, frame: Frame) -> int:
    base, guard = len(run.state.pending), run.guard
    joined = run.state.joined
    checker = run.checker if frame.checked else None
    if checker is not None:
        checker.loops += 1
    ended: int | Raised
    try:
        ended = statements.execute_block(run, node.body, frame)
    except Raised as raised:
        if len(run.state.pending) == base:
            raise
        ended = raised
    finally:
        if checker is not None:
            checker.loops -= 1
    if len(run.state.pending) > base:
        ended = branching.settle(run, base, CONTINUE, ended)
        run.frame = frame
    if run.state.joined != joined and (run.nesting or not frame.module.users):
        # A loop can make the state grow, and with it the cost of every statement that branches.
        work, run.state.joined = run.state.joined - joined, joined
        run.step(work // _JOINS_IN_A_STEP)
    if isinstance(ended, Raised):
        raise ended
    if frame.checked and len(run.state.pending) > base:
        run.guard = Guard(guard, frame, node, None, run.guard.within if run.guard else NO_DEPS)
    elif not can_jump(frame.module, node):
        run.guard = guard
    return NORMAL if ended == CONTINUE else ended


def _with_else(
    run: Run, node: ast.For | ast.AsyncFor | ast.While, frame: Frame, passes: Callable[[], int]
) -> int:
    state = run.state
    base, speculation = len(state.pending), run.speculation
    ended: int | Raised
    try:
        ended = passes()
    except Raised as raised:
        ended = raised
    left = [path for path in state.pending[base:] if path.signal == BREAK]
    for path in left:
        path.signal = _LEFT
    if ended == BREAK:
        ended = NORMAL
    elif ended == NORMAL and node.orelse:
        try:
            ended = statements.execute_block(run, node.orelse, frame)
        except Raised as raised:
            ended = raised
    if left:
        ended = branching.settle(run, base, _LEFT, ended)
        run.frame, run.speculation = frame, speculation
    if isinstance(ended, Raised):
        raise ended
    return ended


def _repeat(run: Run, frame: Frame, node: ast.stmt | None, one_pass: Callable[[], int]) -> None:
    """Runs any number of passes: once, and again for as long as that makes more unknown."""
    state = run.state
    if node is not None:
        for name in _assigned_in(frame.module, node):
            if name in frame.slots:
                state.write(frame, name, _vague(plain(frame.slots[name])))
    for _ in range(MAX_WIDENINGS):
        mark = state.mark()
        found = len(run.checker.failures) if run.checker else 0
        branching.fork(run, one_pass, lambda: NORMAL)
        if not _widen(run, mark) or node is None:
            return
        if run.checker is not None:
            del run.checker.failures[found:]


def _widen(run: Run, mark: Mark) -> bool:
    """Makes what a pass changed stand for any number of passes. True if that says less."""
    state = run.state
    changed = False
    for (box, key), old in state.written_since(mark).items():
        new = box.slots.get(key)
        if new is old or not state.existed_at(box, mark):
            continue
        if key == CONTENT:
            items = partial(_widened_items, partial(_one_of_many, run, mark))
            widen: Any = _widened_entries if type(box) is Table else items
            new, more = widen(() if old is None else old, () if new is None else new)
        elif old is None and type(box) is Frame:
            continue
        else:
            more = not _holds_vague(old) or (type(new) is Maybe and type(old) is not Maybe)
            vague = _vague(plain(new)) if new is not None else Unknown()
            new = Maybe(vague) if type(new) is Maybe or new is None else vague
        state.write(box, key, new)
        changed |= more
    return changed


def _one_of_many(run: Run, mark: Mark, value: Value) -> Value:
    """An element of any pass. Each pass makes its own objects, so a write to one isn't to all."""
    if not isinstance(value, Seq | Table | Instance) or run.state.existed_at(value, mark):
        return value
    if type(value) is Seq and value.kind is tuple:
        items = (_one_of_many(run, mark, item) for item in value.items)
        return Seq(run.state, tuple, tuple(items), value.deps)
    vague = forgetting.perhaps(value, why="made in a loop")
    vague.cls = value.cls if type(value) is Instance else None
    return vague


def _widened_items(summed: Callable[[Value], Value], old: Items, new: Items) -> tuple[Items, bool]:
    shared = common_start(old, new)
    if shared == len(new) == len(old):
        return new, False
    if shared == len(old):
        added = tuple(Many(summed(plain(item))) for item in new[shared:])
        was_open = bool(old) and type(old[-1]) is Many
        if (
            was_open
            and _holds_vague(plain(old[-1]))
            and not forgetting.mutable_boxes(map(plain, added))
        ):
            return old, False
        return old + added, not was_open
    anything = Unknown(why="changed in a loop")
    anything.aliases = forgetting.mutable_boxes(map(plain, new))
    return (Many(anything),), not (len(old) == 1 and type(old[0]) is Many)


def _widened_entries(old: Entries, new: Entries) -> tuple[Entries, bool]:
    widened, changed = dict(new), False
    for key, entry in new.items():
        before = old.get(key)
        if before is None or before.value is not entry.value:
            if entry.value is not entry.key:
                widened[key] = Entry(entry.key, _vague(entry.value), entry.certain)
                changed |= before is None or not _holds_vague(before.value)
            changed |= before is None
        changed |= before is not None and before.certain != entry.certain
    return widened, changed


def _vague(value: Value) -> Value:
    return join(value, Unknown(why="changed in a loop"))


def _holds_vague(item: Value | None) -> bool:
    return item is not None and is_vague(plain(item))
