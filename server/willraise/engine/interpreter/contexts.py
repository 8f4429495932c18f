"""`with` statements."""

from __future__ import annotations

import ast

from willraise.engine.effects import forgetting
from willraise.engine.interpreter import calls, expressions, handlers, statements
from willraise.engine.objects import attributes
from willraise.engine.syntax.nodes import body_nodes, last_name, nodes_in
from willraise.engine.values import branching
from willraise.engine.values.builtin_classes import class_of
from willraise.engine.values.frames import NORMAL, Frame
from willraise.engine.values.kinds import NONE, Const, Function, Instance, Unknown, Value
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import Run


def execute_with(run: Run, node: ast.With | ast.AsyncWith, frame: Frame, index: int = 0) -> int:
    """Runs a `with` statement from its item at `index` on."""
    if index == len(node.items):
        return statements.execute_block(run, node.body, frame)
    item = node.items[index]
    manager = expressions.evaluate(run, item.context_expr, frame)
    known = type(manager) is Instance and type(node) is ast.With
    entered: Value = Unknown(manager.deps, why="entered an unknown context")
    if known:
        entered = expressions.perform(run, item.context_expr, frame, _enter, manager)
    else:
        run.doubts += 1
    if item.optional_vars is not None:
        statements.assign(run, item.optional_vars, entered, frame)
    swallowed, doubts = _swallowed(run, item.context_expr, manager, frame), run.doubts

    def body() -> int:
        return execute_with(run, node, frame, index + 1)

    try:
        if swallowed is None:
            signal = body()
        else:
            clauses: list[handlers.Clause] = [
                handlers.Clause(lambda: swallowed, True, lambda _: NORMAL)
            ]
            signal = handlers.guarded(run, frame, body, clauses, lambda: NORMAL)
    except Raised:
        if known and run.catches:
            run.frame = frame
            branching.perhaps(run, lambda: _leave(run, manager, Unknown()))
        raise
    if known and not frame.stops_at_yield:
        if frame.checked and run.doubts != doubts and type(manager) is Instance:
            # It may have hooked itself into whatever the body has run.
            forgetting.forget_writes_of_methods(run, manager, of_any_class=True)
        given = NONE if swallowed is None else Unknown()
        expressions.perform(run, item.context_expr, frame, _leave, manager, given)
        if swallowed is not None and signal == NORMAL and _ends_in_jump(node):
            # Only a swallowed error leads here, and its handler may have left a result.
            forgetting.forget(run, entered)
    return signal


def _ends_in_jump(node: ast.With | ast.AsyncWith) -> bool:
    return isinstance(node.body[-1], ast.Return | ast.Raise)


def _enter(run: Run, manager: Value) -> Value:
    return calls.invoke_method(run, manager, "__enter__")


def _leave(run: Run, manager: Value, given: Value) -> Value:
    return calls.invoke_method(run, manager, "__exit__", given, given, given)


def _swallowed(run: Run, node: ast.expr, manager: Value, frame: Frame) -> Value | None:
    """The exception classes that a context manager may swallow, if any."""
    anything = Unknown(why="any exception")
    if type(manager) is Instance and handlers.CATCHES in manager.slots:
        wanted: Value = manager.slots[handlers.CATCHES]
        return None if type(wanted) is Const else wanted
    cls = class_of(manager)
    leave = attributes.member(run, cls, "__exit__") if cls is not None else None
    if type(leave) is Function:
        returns = (n for n in nodes_in(body_nodes(leave.node)) if isinstance(n, ast.Return))
        results = [r.value for r in returns if r.value is not None]
        quiet = all(isinstance(r, ast.Constant) and not r.value for r in results)
        return None if quiet else anything
    if not isinstance(node, ast.Call):
        # It was made elsewhere, perhaps as a test's expectation.
        suspect = frame.checked and "lock" not in last_name(node).lower() and cls is None
        return anything if suspect or handlers.EXPECTS_ERRORS.search(last_name(node)) else None
    mentioned = any(last_name(arg).endswith(("Error", "Exception")) for arg in node.args)
    return anything if mentioned or handlers.EXPECTS_ERRORS.search(last_name(node)) else None
