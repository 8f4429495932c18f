"""Generator functions and coroutines, whose bodies run when they are first used."""

from __future__ import annotations

import ast
import types

from willraise.base.facts import fact
from willraise.engine.effects import forgetting, skipping
from willraise.engine.interpreter import calls, statements
from willraise.engine.objects import iteration
from willraise.engine.syntax.nodes import FunctionNode, body_nodes, is_generator, nodes_in
from willraise.engine.values import containers
from willraise.engine.values.builtin_classes import host_class
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import (
    CONTENT,
    NONE,
    Failing,
    Items,
    Iterator,
    Many,
    Module,
    Seq,
    Unknown,
    Value,
)
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import BRANCH_CALL_STEPS, MAX_DEPTH, Run

_STOPPED = "<stopped>"
GENERATOR = host_class(types.GeneratorType)
COROUTINE = host_class(types.CoroutineType)


def suspended(run: Run, frame: Frame) -> Iterator:
    """What calling a generator function or an async function returns."""
    assert frame.function is not None
    node = frame.function.node
    cls = GENERATOR
    if isinstance(node, ast.AsyncFunctionDef):
        yields = is_generator(frame.module, node)
        cls = host_class(types.AsyncGeneratorType) if yields else COROUTINE
    iterator = Iterator(run.state, cls, lambda run: _collect(run, frame))
    iterator.frame, iterator.code = frame, (node, frame, None)
    return iterator


def awaited(run: Run, value: Value) -> Value:
    """`await value`."""
    if type(value) is Iterator and value.cls is COROUTINE and value.frame is not None:
        if _can_enter(run, value.frame):
            return calls.enter(run, _restarted(run, value.frame))
        forgetting.forget(run, value)
    run.doubts += 1
    skipping.after_unknown_code(run)
    return Unknown(value.deps, why="awaited")


def first_yield(run: Run, generator: Value) -> Value:
    """Runs a generator up to its first `yield`, as a context manager's is on entry."""
    if type(generator) is not Iterator or generator.frame is None:
        return Unknown(why="not a known generator")
    if not _can_enter(run, generator.frame):
        forgetting.forget(run, generator)
        return Unknown(why="recursion")
    frame = _restarted(run, generator.frame)
    frame.stops_at_yield = True
    run.state.write(generator, _STOPPED, frame)
    return calls.enter(run, frame)


def finish(run: Run, generator: Iterator) -> bool:
    """Runs what follows the `yield` that `first_yield` stopped at, if its place is plain."""
    frame = generator.slots.get(_STOPPED)
    if type(frame) is not Frame or frame.function is None:
        return False
    rest = _after_yield(frame.module, frame.function.node)
    if rest is None:
        return False
    caller, node, guard = run.frame, run.node, run.guard
    run.frame = frame
    try:
        statements.execute_block(run, rest, frame)
    finally:
        run.frame, run.node, run.guard = caller, node, guard
    return True


def do_yield(run: Run, frame: Frame, value: Value, each: bool) -> Value:
    """`yield value`, or with `each` `yield from value`."""
    scope: Frame | None = frame
    while scope is not None and scope.yielded is None and scope.function is frame.function:
        scope = scope.parent
    if scope is not None and scope.yielded is not None:
        items = iteration.stream(run, value) if each else (value,)
        last = items[-1] if items else None
        items = items[:-1] if type(last) is Failing else items
        run.state.write(scope.yielded, CONTENT, containers.bounded(scope.yielded.items + items))
        if type(last) is Failing:
            raise last.raised
        return Unknown(why="the result of a delegated generator") if each else NONE
    # Whoever receives the value may change it, or throw an exception in.
    forgetting.forget(run, value)
    skipping.after_unknown_code(run)
    run.doubts += 1
    return Unknown(why="sent to a generator")


@fact
def _after_yield(module: Module, function: FunctionNode) -> list[ast.stmt] | None:
    """The statements after a function's only `yield`, which stands alone or ends a `try` block."""
    body = [part for part in body_nodes(function) if isinstance(part, ast.stmt)]
    exits = [n for n in nodes_in(body) if isinstance(n, ast.Yield | ast.YieldFrom | ast.Return)]
    for index, statement in enumerate(body if len(exits) == 1 else ()):
        last, rest = statement, body[index + 1 :]
        if isinstance(statement, ast.Try):
            last, rest = statement.body[-1], [*statement.orelse, *statement.finalbody, *rest]
        if type(last) is ast.Expr and type(last.value) is ast.Yield:
            return rest
    return None


def _can_enter(run: Run, frame: Frame) -> bool:
    assert frame.function is not None
    return run.depth < MAX_DEPTH and run.active.get(frame.function.node, 0) < calls.MAX_RECURSION


def _restarted(run: Run, frame: Frame) -> Frame:
    fresh = Frame(run.state, frame.module, frame.parent, dict(frame.slots))
    fresh.function, fresh.cls = frame.function, frame.cls
    return fresh


def _collect(run: Run, bound: Frame) -> Items:
    """Everything that a generator yields. The whole body runs now."""
    frame = _restarted(run, bound)
    yielded = frame.yielded = Seq(run.state, list, ())
    enter = calls.enter_library if calls.enters_library(run, frame) else calls.enter
    try:
        if _can_enter(run, frame) and calls.within(
            run, BRANCH_CALL_STEPS, lambda: enter(run, frame)
        ):
            return yielded.items
    except Raised as raised:
        return (*yielded.items, Failing(raised))
    for value in bound.slots.values():
        forgetting.forget(run, value)
    return (Many(Unknown(why="a long generator")),)
