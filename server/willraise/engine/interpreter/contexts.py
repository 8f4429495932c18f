"""`with` statements."""

from __future__ import annotations

import ast

from willraise.engine.effects import forgetting
from willraise.engine.interpreter import calls, expressions, handlers, names, statements
from willraise.engine.objects import attributes
from willraise.engine.syntax import identities
from willraise.engine.syntax.nodes import body_nodes, last_name, nodes_in
from willraise.engine.values import branching
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import class_of, host_class
from willraise.engine.values.frames import NORMAL, Frame
from willraise.engine.values.kinds import (
    NONE,
    Builtin,
    Class,
    Const,
    Function,
    Instance,
    Module,
    Union,
    Unknown,
    Value,
)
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
        _call_unseen(run, manager)
    if item.optional_vars is not None:
        statements.assign(run, item.optional_vars, entered, frame)
    swallowed = _swallowed(run, node, item.context_expr, manager, frame)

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
        given = NONE if swallowed is None else Unknown()
        expressions.perform(run, item.context_expr, frame, _leave, manager, given)
        if swallowed is not None and signal == NORMAL and _ends_in_jump(node):
            # Only a swallowed error leads here, and its handler may have left a result.
            forgetting.forget(run, entered)
    elif not known:
        _call_unseen(run, manager)
    return signal


def _call_unseen(run: Run, manager: Value) -> None:
    """The methods of an asynchronous manager, or of one of several, aren't followed."""
    if type(manager) is not Unknown:
        calls.call(run, Unknown(why="a context manager's method"), Arguments([manager]))


def _ends_in_jump(node: ast.With | ast.AsyncWith) -> bool:
    return isinstance(node.body[-1], ast.Return | ast.Raise)


def _enter(run: Run, manager: Value) -> Value:
    return calls.invoke_method(run, manager, "__enter__")


def _leave(run: Run, manager: Value, given: Value) -> Value:
    return calls.invoke_method(run, manager, "__exit__", given, given, given)


def _swallowed(
    run: Run, statement: ast.stmt, node: ast.expr, manager: Value, frame: Frame
) -> Value | None:
    """The exception classes that a context manager may swallow, if any."""
    anything = Unknown(why="any exception")
    if type(manager) is Instance and handlers.CATCHES in manager.slots:
        wanted: Value = manager.slots[handlers.CATCHES]
        return None if type(wanted) is Const else wanted
    if type(manager) is Union:
        options = (_swallowed(run, statement, node, each, frame) for each in manager.options)
        return anything if any(options) else None
    cls = class_of(manager)
    name = "__exit__" if type(statement) is ast.With else "__aexit__"
    leave = attributes.member(run, cls, name) if cls is not None else None
    if type(leave) is Function:
        returns = (n for n in nodes_in(body_nodes(leave.node)) if isinstance(n, ast.Return))
        results = [r.value for r in returns if r.value is not None]
        quiet = all(isinstance(r, ast.Constant) and not r.value for r in results)
        return None if quiet else anything
    return None if type(leave) is Builtin or not _may_swallow(run, node, frame) else anything


def _may_swallow(run: Run, node: ast.expr, frame: Frame) -> bool:
    """Whether a manager that isn't known may be there to catch errors.

    Outside tests, one whose source can't be found is taken to swallow only what it is told to.
    """
    if identities.is_plain_manager(frame.module, node) and isinstance(node, ast.Call):
        return False
    if identities.is_test(frame.module) or isinstance(node, ast.Name):
        return frame.checked or frame.module.users or isinstance(node, ast.Call)
    if not isinstance(node, ast.Call):
        return False
    if isinstance(node.func, ast.Attribute) and getattr(node.func.value, "id", "") == "self":
        return True
    values = [_named(run, each, frame) for each in (node.func, *node.args)]
    is_exception = (type(v) is Class and host_class(BaseException) in v.mro for v in values)
    return type(values[0]) in (Function, Class) or any(is_exception)


def _named(run: Run, node: ast.expr, frame: Frame) -> Value | None:
    """What a variable, or an attribute of a module, is."""
    if isinstance(node, ast.Name):
        return names.read(run, frame, node.id)
    owner = _named(run, node.value, frame) if isinstance(node, ast.Attribute) else None
    return attributes.find(run, owner, last_name(node)) if type(owner) is Module else None
