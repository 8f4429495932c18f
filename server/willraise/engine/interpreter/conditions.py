"""Truth, and branching on it."""

from __future__ import annotations

import ast
from collections.abc import Callable

from willraise.engine.interpreter import calls, expressions
from willraise.engine.objects import attributes, iteration
from willraise.engine.syntax.nodes import nodes_in
from willraise.engine.values import branching, containers, watches
from willraise.engine.values.builtin_classes import boolean
from willraise.engine.values.frames import Frame, Guard
from willraise.engine.values.joins import join_all
from willraise.engine.values.kinds import (
    Bound,
    Box,
    Class,
    Const,
    Instance,
    Iterator,
    Maybe,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    is_none,
)
from willraise.engine.values.origins import NO_DEPS, Assumption, Deps
from willraise.engine.values.run import Run
from willraise.engine.values.state import Slot


def truth(run: Run, value: Value) -> bool | None:
    """`bool(value)`, or None if it isn't known."""
    if type(value) is Const:
        if run.strict and any(type(dep) is Assumption for dep in value.deps):
            return None
        if value.term is not None:
            return watches.holds(bool, value)
        return value.value is NotImplemented or bool(value.value)
    if type(value) is Unknown:
        if value.cls is None or value.cls.host is not bool:
            run.doubts += 1
        return value.truth
    if type(value) is Seq or type(value) is Table or (type(value) is Iterator and value.view):
        if type(value) is Table and len(value.entries) > 8:
            return True if any(entry.certain for entry in value.entries.values()) else None
        items = iteration.stream(run, value)
        return bool(items) and (True if containers.size_range(items[:8])[0] else None)
    if type(value) is Union:
        outcome = branching.each_option(run, value, lambda option: boolean(truth(run, option)))
        return outcome.value if type(outcome) is Const else None
    if type(value) is Instance or (type(value) is Class and value.metaclass is not None):
        return _by_protocol(run, value)
    return None if type(value) is Bound and type(value.function) is Unknown else True


def decide(run: Run, test: ast.expr, frame: Frame) -> tuple[bool | None, Deps]:
    """A condition's truth, and the deps of the parts that settle it."""
    if type(test) is ast.BoolOp:
        return _decide_all(run, test.values, type(test.op) is ast.And, frame)
    if type(test) is ast.UnaryOp and type(test.op) is ast.Not:
        outcome, deps = decide(run, test.operand, frame)
        return (None if outcome is None else not outcome), deps
    value = expressions.evaluate(run, test, frame)
    return truth_at(run, test, frame, value), value.deps


def truth_at(run: Run, node: ast.expr, frame: Frame, value: Value) -> bool | None:
    """The truth of an expression's value, as an operation that an object may refuse."""
    run.node = node
    if not frame.checked or type(value) is not Instance:
        return truth(run, value)
    outcome = expressions.perform(run, node, frame, lambda r, v: boolean(truth(r, v)), value)
    return outcome.value if type(outcome) is Const else None


def branch(
    run: Run, test: ast.expr, frame: Frame, yes: Callable[[], int], no: Callable[[], int]
) -> int:
    """Runs `yes` or `no` as the condition says, or both. It leaves its guard in `run.guard`."""
    outcome, deps = decide(run, test, frame)
    run.guard = Guard(run.guard, frame, test, outcome, deps)
    if outcome is None:
        return both_ways(run, test, frame, yes, no)
    return yes() if outcome else no()


def both_ways(
    run: Run, test: ast.expr, frame: Frame, yes: Callable[[], int], no: Callable[[], int]
) -> int:
    """Runs both arms of an unknown condition, each knowing what the condition then implies."""

    def arm(outcome: bool, action: Callable[[], int]) -> int:
        narrow(run, test, frame, outcome)
        return action()

    return branching.fork(run, lambda: arm(True, yes), lambda: arm(False, no))


def narrow(run: Run, test: ast.expr, frame: Frame, outcome: bool) -> None:
    """Drops the options of a variable that would have given the condition another outcome."""
    if type(test) is ast.UnaryOp and type(test.op) is ast.Not:
        narrow(run, test.operand, frame, not outcome)
        return
    if type(test) is ast.BoolOp:
        if (type(test.op) is ast.And) == outcome:
            for part in test.values:
                narrow(run, part, frame, outcome)
        return
    slot = _tested_slot(test, frame)
    if slot is None:
        return
    box, name = slot
    union, kept = box.slots[name], []
    checked, frame.checked = frame.checked, False
    try:
        for option in union.options:
            box.slots[name] = option
            if _may_give(run, test, frame, outcome):
                kept.append(option)
    finally:
        box.slots[name], frame.checked = union, checked
    if kept and len(kept) < len(union.options):
        run.state.write(box, name, join_all(kept))


def _may_give(run: Run, test: ast.expr, frame: Frame, outcome: bool) -> bool:
    results: list[bool | None] = []
    branching.perhaps(run, lambda: results.append(decide(run, test, frame)[0]))
    return bool(results) and results[0] in (None, outcome)


def _tested_slot(test: ast.expr, frame: Frame) -> Slot | None:
    """The variable or attribute with several options that a condition is about, if it is pure."""
    others: list[ast.expr] = []
    match test:
        case ast.Compare(subject, _, others) | ast.Call(ast.Name("isinstance"), [subject, *others]):
            pass
        case _:
            subject = test
    box: Box = frame
    match subject:
        case ast.Name(name):
            pass
        case ast.Attribute(ast.Name(owner), name) if type(frame.slots.get(owner)) is Instance:
            box = frame.slots[owner]
        case _:
            return None
    if type(box.slots.get(name)) is not Union or ast.Call in map(type, nodes_in(others, ())):
        return None
    return box, name


def _decide_all(
    run: Run, tests: list[ast.expr], conjunction: bool, frame: Frame
) -> tuple[bool | None, Deps]:
    gathered = NO_DEPS
    for index, test in enumerate(tests):
        outcome, deps = decide(run, test, frame)
        if outcome is None:
            return _decide_rest(run, test, tests[index + 1 :], conjunction, frame, gathered | deps)
        if outcome != conjunction:
            return outcome, deps
        if deps:
            gathered |= deps
    return conjunction, gathered


def _decide_rest(
    run: Run, first: ast.expr, rest: list[ast.expr], conjunction: bool, frame: Frame, deps: Deps
) -> tuple[bool | None, Deps]:
    """The outcome of `first and rest` or `first or rest`, when that of `first` isn't known."""
    results: list[tuple[bool | None, Deps]] = []

    def go_on() -> None:
        run.guard = Guard(run.guard, frame, first, None, deps)
        narrow(run, first, frame, conjunction)
        results.append(_decide_all(run, rest, conjunction, frame))

    if not rest:
        return None, deps
    branching.perhaps(run, go_on)
    if not results:
        return not conjunction, deps
    outcome, more = results[0]
    return (outcome, more) if outcome == (not conjunction) else (None, deps | more)


def _by_protocol(run: Run, value: Value) -> bool | None:
    for name in ("__bool__", "__len__"):
        method = attributes.special(run, value, name)
        if type(method) is Maybe:
            run.doubts += 1
            return None
        if method is not None and not is_none(method):
            result = calls.invoke(run, method)
            return truth(run, result) if type(result) is not Instance else None
    return True
