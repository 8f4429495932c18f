"""Running statements. Each returns a signal, or raises `Raised` if it certainly raises."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from willraise.engine.effects import forgetting
from willraise.engine.interpreter import (
    calls,
    conditions,
    contexts,
    definitions,
    expressions,
    handlers,
    imports,
    loops,
    names,
    patterns,
)
from willraise.engine.objects import attributes, iteration, operators, storing, subscripts
from willraise.engine.syntax.nodes import bound_names, can_jump, mangled
from willraise.engine.values import branching, containers
from willraise.engine.values.builtin_classes import host_class
from willraise.engine.values.frames import BREAK, CONTINUE, NORMAL, RESULT, RETURN, Frame, Guard
from willraise.engine.values.kinds import (
    NONE,
    Class,
    Const,
    Instance,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    with_deps,
)
from willraise.engine.values.origins import Written
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import Run


def execute_block(run: Run, body: list[ast.stmt], frame: Frame) -> int:
    """Runs statements until one gives a signal."""
    checker = run.checker if frame.checked else None
    for statement in body:
        run.step()
        if checker is not None:
            signal = checker.execute(statement, frame, statement is body[-1])
        else:
            signal = _EXECUTORS.get(type(statement), _unsupported)(run, statement, frame)
        if signal:
            return signal
    return NORMAL


def execute(run: Run, statement: ast.stmt, frame: Frame) -> int:
    """Runs one statement."""
    return _EXECUTORS.get(type(statement), _unsupported)(run, statement, frame)


def assign(run: Run, target: ast.expr, value: Value, frame: Frame) -> None:
    """Binds a value to a name, an attribute, an item or a pattern of those."""
    if type(target) is ast.Name:
        names.write(run, frame, target.id, value)
    elif type(target) is ast.Attribute:
        owner = expressions.evaluate(run, target.value, frame)
        expressions.perform(run, target, frame, _put, owner, _name_of(target, frame), value)
    elif type(target) is ast.Subscript:
        owner = expressions.evaluate(run, target.value, frame)
        index = expressions.evaluate(run, target.slice, frame)
        expressions.perform(run, target, frame, _set_item, owner, index, value)
    elif isinstance(target, ast.Tuple | ast.List):
        parts = expressions.perform(run, target, frame, _unpack, value, target.elts)
        for position, part in enumerate(target.elts):
            item = parts.items[position] if type(parts) is Seq else Unknown(value.deps)
            if frame.checked and run.checker is not None and type(value) is Unknown:
                run.checker.note_element(value, position, item)
            assign(run, part.value if type(part) is ast.Starred else part, item, frame)


def _name_of(target: ast.Attribute, frame: Frame) -> str:
    return mangled(target.attr, frame.class_name)


def _put(run: Run, owner: Value, name: str, value: Value) -> Value:
    storing.put(run, owner, name, value)
    return NONE


def _set_item(run: Run, owner: Value, index: Value, value: Value) -> Value:
    subscripts.set_item(run, owner, index, value)
    return NONE


def _delete_item(run: Run, owner: Value, index: Value) -> Value:
    subscripts.delete_item(run, owner, index)
    return NONE


def _unpack(run: Run, value: Value, targets: list[ast.expr]) -> Value:
    star = next((i for i, part in enumerate(targets) if type(part) is ast.Starred), None)

    def unpack(option: Value) -> Value:
        return Seq(None, tuple, tuple(iteration.unpack(run, option, len(targets), star)))

    return branching.any_of(run, containers.options_of(value), unpack)


def _decided(run: Run, value: Value, frame: Frame) -> Value:
    """A constant that a condition chose rests on what that condition did."""
    guard = run.guard
    if guard is not None and guard.frame is frame and guard.within and not value.deps:
        return with_deps(value, guard.within)
    return value


def _unsupported(run: Run, node: ast.stmt, frame: Frame) -> int:
    for name in bound_names([node]):
        names.write(run, frame, name, Unknown(why=f"{type(node).__name__} is not supported"))
    return NORMAL


def _pass(run: Run, node: ast.Pass, frame: Frame) -> int:
    parsed = frame.module.parsed
    if parsed is None or not any(first == node.lineno for first, _ in parsed.broken):
        return NORMAL
    # It stands for a statement that doesn't parse, which may change any name in it, or return.
    for name in (parsed.broken_names | parsed.broken_locals).intersection(frame.slots):
        if type(frame.slots[name]) in (Const, Union, Seq, Table, Instance):
            forgetting.forget(run, frame.slots[name])
            names.write(run, frame, name, Unknown(why="named in a statement that does not parse"))
    if frame.checked or frame.function is None:
        return NORMAL
    run.state.write(frame, RESULT, Unknown(why="a statement that does not parse"))
    return branching.fork(run, lambda: RETURN, lambda: NORMAL)


def _expression(run: Run, node: ast.Expr, frame: Frame) -> int:
    value = node.value
    if type(value) is ast.Yield and frame.stops_at_yield:
        result = NONE if value.value is None else expressions.evaluate(run, value.value, frame)
        run.state.write(frame, RESULT, result)
        return RETURN
    if type(value) is not ast.Constant:
        frame.unused = value
        expressions.evaluate(run, value, frame)
    return NORMAL


def _assign(run: Run, node: ast.Assign, frame: Frame) -> int:
    value = expressions.evaluate(run, node.value, frame)
    if type(node.value) is ast.Constant:
        value = _decided(run, value, frame)
    for target in node.targets:
        assign(run, target, value, frame)
    return NORMAL


def _annotated(run: Run, node: ast.AnnAssign, frame: Frame) -> int:
    if node.value is not None:
        assign(run, node.target, expressions.evaluate(run, node.value, frame), frame)
    return NORMAL


def _augmented(run: Run, node: ast.AugAssign, frame: Frame) -> int:
    target, perform = node.target, expressions.perform

    def combined(old: Value) -> Value:
        right = expressions.evaluate(run, node.value, frame)
        symbol = expressions.SYMBOLS[type(node.op)]
        return perform(run, node, frame, operators.in_place, symbol, old, right)

    if isinstance(target, ast.Name):
        names.write(run, frame, target.id, combined(names.read(run, frame, target.id)))
        return NORMAL
    owner = expressions.evaluate(run, target.value, frame)
    if isinstance(target, ast.Attribute):
        old = perform(run, target, frame, attributes.get, owner, _name_of(target, frame))
        perform(run, target, frame, _put, owner, _name_of(target, frame), combined(old))
    else:
        index = expressions.evaluate(run, target.slice, frame)
        old = perform(run, target, frame, subscripts.get_item, owner, index)
        perform(run, target, frame, _set_item, owner, index, combined(old))
    return NORMAL


def _return(run: Run, node: ast.Return, frame: Frame) -> int:
    value = NONE if node.value is None else expressions.evaluate(run, node.value, frame)
    if type(node.value) is ast.Constant:
        value = _decided(run, value, frame)
    if frame.checked and run.checker and run.checker.on_return and node.value:
        run.checker.on_return(run, node.value, value)
    run.state.write(frame, RESULT, value)
    return RETURN


def _if(run: Run, node: ast.If, frame: Frame) -> int:
    outer = run.guard
    outcome, deps = conditions.decide(run, node.test, frame)
    guard = Guard(outer, frame, node.test, outcome, deps)
    if outcome is None:
        run.guard = guard
        signal = conditions.both_ways(
            run,
            node.test,
            frame,
            lambda: execute_block(run, node.body, frame),
            lambda: execute_block(run, node.orelse, frame),
        )
        # In the user's code, an unknown check that raises or exits also decides what follows.
        kept = frame.checked and deps
    else:
        if deps and run.idle_forks and Written in map(type, deps):
            run.idle_forks = 0
        block = node.body if outcome else node.orelse
        run.guard = guard
        signal = execute_block(run, block, frame) if block else NORMAL
        kept = False
    if not signal and not kept and not can_jump(frame.module, node):
        run.guard = outer
    return signal


def _raise(run: Run, node: ast.Raise, frame: Frame) -> int:
    if node.exc is None:
        raise run.handling or Raised(run, Unknown(why="raised again"))
    value = expressions.evaluate(run, node.exc, frame)
    if run.handling is not None and value is run.handling.exception:
        raise run.handling

    def throw(exception: Value) -> Value:
        run.node = node
        if type(exception) is Class:
            exception = calls.invoke(run, exception)
        raised = Raised(run, exception)
        raised.explicit = True
        raise raised

    branching.any_of(run, containers.options_of(value), throw)
    return NORMAL


def _assert(run: Run, node: ast.Assert, frame: Frame) -> int:
    def fail() -> int:
        certain = run.guard is not None and run.guard.outcome is False
        message = [expressions.evaluate(run, node.msg, frame)] if node.msg and certain else []
        run.node = node
        raised = Raised(run, calls.invoke(run, host_class(AssertionError), *message))
        raised.explicit = True
        raise raised

    outer = run.guard
    conditions.branch(run, node.test, frame, lambda: NORMAL, fail)
    if not (frame.checked and run.guard is not None and run.guard.outcome is None):
        run.guard = outer
    return NORMAL


def _delete(run: Run, node: ast.Delete, frame: Frame) -> int:
    targets = list(node.targets)
    while targets:
        target = targets.pop(0)
        if isinstance(target, ast.Name):
            names.write(run, frame, target.id, None)
        elif isinstance(target, ast.Attribute):
            owner = expressions.evaluate(run, target.value, frame)
            storing.delete(run, owner, _name_of(target, frame))
        elif isinstance(target, ast.Subscript):
            owner = expressions.evaluate(run, target.value, frame)
            index = expressions.evaluate(run, target.slice, frame)
            expressions.perform(run, target, frame, _delete_item, owner, index)
        elif isinstance(target, ast.Tuple | ast.List):
            targets[:0] = target.elts
    return NORMAL


def _global(run: Run, node: ast.Global, frame: Frame) -> int:
    for name in node.names:
        names.declare_global(frame, name)
    return NORMAL


def _nonlocal(run: Run, node: ast.Nonlocal, frame: Frame) -> int:
    for name in node.names:
        names.declare_nonlocal(frame, name)
    return NORMAL


# The modules that these lambdas name import this one, so their functions are looked up late.
_EXECUTORS: dict[type, Callable[[Run, Any, Frame], int]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Return: _return,
    ast.If: _if,
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.Delete: _delete,
    ast.Global: _global,
    ast.Nonlocal: _nonlocal,
    ast.Pass: _pass,
    ast.Break: lambda *_: BREAK,
    ast.Continue: lambda *_: CONTINUE,
    ast.For: lambda run, node, frame: loops.execute_for(run, node, frame),
    ast.AsyncFor: lambda run, node, frame: loops.execute_for(run, node, frame),
    ast.While: lambda run, node, frame: loops.execute_while(run, node, frame),
    ast.Try: lambda run, node, frame: handlers.execute_try(run, node, frame),
    ast.TryStar: lambda run, node, frame: handlers.execute_try(run, node, frame),
    ast.With: lambda run, node, frame: contexts.execute_with(run, node, frame),
    ast.AsyncWith: lambda run, node, frame: contexts.execute_with(run, node, frame),
    ast.Match: lambda run, node, frame: patterns.execute_match(run, node, frame),
    ast.Import: lambda run, node, frame: imports.execute_import(run, node, frame),
    ast.ImportFrom: lambda run, node, frame: imports.execute_import_from(run, node, frame),
    ast.FunctionDef: lambda run, node, frame: definitions.execute_function(run, node, frame),
    ast.AsyncFunctionDef: lambda run, node, frame: definitions.execute_function(run, node, frame),
    ast.ClassDef: lambda run, node, frame: definitions.execute_class(run, node, frame),
}
