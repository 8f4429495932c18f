"""Evaluating expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from willraise.engine.effects import forgetting
from willraise.engine.interpreter import (
    calls,
    comprehensions,
    conditions,
    definitions,
    generators,
    names,
    spreading,
)
from willraise.engine.objects import attributes, comparisons, operators, strings, subscripts, tables
from willraise.engine.syntax.nodes import mangled
from willraise.engine.values import branching, containers, watches
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import boolean, unknown_of
from willraise.engine.values.frames import NORMAL, Frame, Guard
from willraise.engine.values.joins import join_all
from willraise.engine.values.kinds import (
    NONE,
    Const,
    Deferred,
    Entries,
    Maybe,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    deps_of,
    string_of,
    with_deps,
)
from willraise.engine.values.origins import NO_DEPS, assumptions
from willraise.engine.values.run import Run

SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.Pow: "**", ast.LShift: "<<", ast.RShift: ">>", ast.MatMult: "@"},
    **{ast.BitOr: "|", ast.BitXor: "^", ast.BitAnd: "&"},
    **{ast.USub: "-", ast.UAdd: "+", ast.Invert: "~"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"},
}
_LOGGING = frozenset({"debug", "info", "warning", "debug_once", "info_once", "warning_once"})


def evaluate(run: Run, node: ast.expr, frame: Frame) -> Value:
    """An expression's value. It raises `Raised` if the expression certainly raises."""
    # Most nodes are variables, and a further call for each of them would show.
    if type(node) is ast.Name:
        value: Value | None = frame.slots.get(node.id)
        if value is None or type(value) is Maybe or isinstance(value, Deferred):
            return names.read(run, frame, node.id)
        return value
    return _EVALUATORS.get(type(node), _unsupported)(run, node, frame)


def perform(
    run: Run, node: ast.AST, frame: Frame, action: Callable[..., Value], *operands: Any
) -> Value:
    """`action(run, *operands)` as the operation at `node`, which is checked if the frame is."""
    run.node = node
    if frame.checked and run.checker is not None:
        values = [operand for operand in operands if isinstance(operand, Value)]
        if not _is_opaque(values):
            return run.checker.perform(node, frame, lambda: action(run, *operands), values)
        run.checker.succeeded.add(node)
    return action(run, *operands)


def perform_call(
    run: Run, node: ast.expr, frame: Frame, callee: Value, arguments: Arguments
) -> Value:
    """A call as the operation at `node`."""
    run.node = node
    if frame.checked and run.checker is not None:
        return run.checker.call(node, frame, callee, arguments)
    return calls.call(run, callee, arguments)


def _is_opaque(operands: list[Value]) -> bool:
    """Whether an operation is on an object of no known class, and runs no code that we know."""
    if not operands or type(first := operands[0]) is not Unknown or first.cls is not None:
        return False
    for value in operands:
        if type(value) is Unknown:
            if (value.cls and not value.cls.host) or (value.name and not value.native):
                return False
        elif type(value) is not Const:
            return False
    return True


def _unsupported(run: Run, node: ast.expr, frame: Frame) -> Value:
    return Unknown(why=f"{type(node).__name__} is not supported")


def _constant(run: Run, node: ast.Constant, frame: Frame) -> Value:
    if frame.checked or frame.module.users:
        return Const(node.value, frame.origin(node, node.value))
    return Const(node.value)


def _attribute(run: Run, node: ast.Attribute, frame: Frame) -> Value:
    target = evaluate(run, node.value, frame)
    name = node.attr if node.attr[0] != "_" else mangled(node.attr, frame.class_name)
    if frame.checked and run.checker is not None:
        if type(target) is not Unknown or target.name or (target.cls and target.exact):
            return perform(run, node, frame, attributes.get, target, name)
        run.checker.succeeded.add(node)
    run.node = node
    return attributes.get(run, target, name)


def _call(run: Run, node: ast.Call, frame: Frame) -> Value:
    func = node.func
    if type(func) is ast.Attribute and func.attr in _LOGGING and type(func.value) is ast.Name:
        logger = evaluate(run, func.value, frame)
        if type(logger) is Unknown and logger.inert and not (frame.checked or frame.module.users):
            # Arguments that aren't evaluated might have raised.
            run.doubts += any(type(arg) not in (ast.Constant, ast.Name) for arg in node.args)
            return NONE
    callee = evaluate(run, func, frame)
    arguments = spreading.arguments_of(run, node.args, node.keywords, frame)
    if frame.checked:
        return perform_call(run, node, frame, callee, arguments)
    run.node = node
    if run.checker is not None and (frame.module.users or frame.module is run.checker.module):
        return run.checker.call_in_helper(node, frame, callee, arguments)
    if frame.module.users:
        return run.hook.call(run, callee, arguments)
    return calls.call(run, callee, arguments)


def _subscript(run: Run, node: ast.Subscript, frame: Frame) -> Value:
    target, index = evaluate(run, node.value, frame), evaluate(run, node.slice, frame)
    return perform(run, node, frame, subscripts.get_item, target, index)


def _slice(run: Run, node: ast.Slice, frame: Frame) -> Value:
    parts = (node.lower, node.upper, node.step)
    bounds = [NONE if part is None else evaluate(run, part, frame) for part in parts]
    known = [bound.value for bound in map(containers.unwrapped, bounds) if type(bound) is Const]
    if len(known) < len(bounds):
        return unknown_of(slice, deps_of(bounds))
    return Const(slice(*known), deps_of(bounds))


def _binary(run: Run, node: ast.BinOp, frame: Frame) -> Value:
    left, right = evaluate(run, node.left, frame), evaluate(run, node.right, frame)
    return perform(run, node, frame, operators.binary, SYMBOLS[type(node.op)], left, right)


def _unary(run: Run, node: ast.UnaryOp, frame: Frame) -> Value:
    if type(node.op) is ast.Not:
        return boolean(*conditions.decide(run, node, frame))
    number = node.operand.value if type(node.operand) is ast.Constant else None
    if type(node.op) is ast.USub and isinstance(number, int | float):
        return Const(-number, frame.origin(node, -number))
    operand = evaluate(run, node.operand, frame)
    return perform(run, node, frame, operators.unary, SYMBOLS[type(node.op)], operand)


def _compare(run: Run, node: ast.Compare, frame: Frame) -> Value:
    left = evaluate(run, node.left, frame)
    if type(node.left) is ast.Name and node.left.id == "__name__" and frame.checked:
        left = Const("__main__")
    return _chain(run, node, 0, left, frame)


def _chain(run: Run, node: ast.Compare, index: int, left: Value, frame: Frame) -> Value:
    right = evaluate(run, node.comparators[index], frame)
    symbol = SYMBOLS[type(node.ops[index])]
    if frame.checked:
        result = perform(run, node, frame, comparisons.compare, symbol, left, right)
    else:
        run.node = node
        result = comparisons.compare(run, symbol, left, right)
    if index + 1 == len(node.ops):
        return result
    outcome = conditions.truth(run, result)
    if outcome is None:
        rest = branching.either(
            run, lambda: _chain(run, node, index + 1, right, frame), lambda: Const(False)
        )
        return with_deps(rest, result.deps)
    return with_deps(_chain(run, node, index + 1, right, frame), result.deps) if outcome else result


def _boolean(run: Run, node: ast.BoolOp, frame: Frame, start: int = 0) -> Value:
    conjunction = type(node.op) is ast.And
    passed = NO_DEPS
    for index in range(start, len(node.values) - 1):
        part = node.values[index]
        value = evaluate(run, part, frame)
        outcome = conditions.truth_at(run, part, frame, value)
        if outcome is None:
            return _unknown_operand(run, node, index, value, frame)
        if outcome != conjunction:
            return value
        passed = passed | value.deps if value.deps else passed
    last = evaluate(run, node.values[-1], frame)
    return with_deps(last, passed) if conjunction or not last.deps else last


def _unknown_operand(run: Run, node: ast.BoolOp, index: int, value: Value, frame: Frame) -> Value:
    conjunction = type(node.op) is ast.And
    rest: list[Value] = []

    def go_on() -> Value:
        run.guard = Guard(run.guard, frame, node.values[index], None, value.deps)
        conditions.narrow(run, node.values[index], frame, conjunction)
        rest.append(_boolean(run, node, frame, index + 1))
        return rest[0]

    def stop() -> Value:
        if type(value) is Unknown and value.cls is not None and value.cls.host is bool:
            return Const(not conjunction, value.deps)
        options = containers.options_of(value)
        return join_all(
            o for o in options if type(o) is not Const or watches.holds(bool, o) != conjunction
        )

    result = branching.either(run, go_on, stop)
    if type(result) is Const or not rest or _switch(rest[0]) is not (not conjunction):
        return result
    # Whichever part ends it, its truth is the same.
    settled = Unknown(rest[0].deps, why="one of several conditions")
    settled.truth, settled.aliases = not conjunction, forgetting.mutable_boxes([result])
    return settled


def _switch(value: Value) -> bool | None:
    """The truth of a bool, or of an unknown value that has one."""
    if type(value) is Const and value.kind is bool:
        return None if assumptions(value.deps) else value.value
    return value.truth if type(value) is Unknown else None


def _conditional(run: Run, node: ast.IfExp, frame: Frame) -> Value:
    results: list[Value] = []

    def arm(part: ast.expr) -> int:
        value = evaluate(run, part, frame)
        assert run.guard is not None
        results.append(value if value.deps else with_deps(value, run.guard.deps))
        return NORMAL

    guard = run.guard
    conditions.branch(run, node.test, frame, lambda: arm(node.body), lambda: arm(node.orelse))
    run.guard = guard
    return join_all(results)


def _joined(run: Run, node: ast.JoinedStr, frame: Frame) -> Value:
    parts = [
        Const(part.value) if type(part) is ast.Constant else evaluate(run, part, frame)
        for part in node.values
    ]
    unions = [index for index, part in enumerate(parts) if type(part) is Union]
    if len(unions) == 1:
        index = unions[0]
        options = containers.options_of(parts[index])
        return join_all(
            strings.concatenate([*parts[:index], o, *parts[index + 1 :]]) for o in options
        )
    result = strings.concatenate(parts)
    return with_deps(result, frame.origin(node, string_of(result)))


def _formatted(run: Run, node: ast.FormattedValue, frame: Frame) -> Value:
    value = evaluate(run, node.value, frame)
    spec = Const("") if node.format_spec is None else evaluate(run, node.format_spec, frame)
    run.node = node
    if node.conversion != -1:
        value = (
            strings.to_str(run, value)
            if node.conversion == ord("s")
            else strings.to_repr(run, value)
        )
    return perform(run, node, frame, strings.format_value, value, spec)


def _list(run: Run, node: ast.List, frame: Frame) -> Value:
    return Seq(
        run.state, list, spreading.elements_of(run, node.elts, frame, []), frame.origin(node, None)
    )


def _tuple(run: Run, node: ast.Tuple, frame: Frame) -> Value:
    return Seq(
        run.state,
        tuple,
        spreading.elements_of(run, node.elts, frame, []),
        frame.origin(node, None),
    )


def _set(run: Run, node: ast.Set, frame: Frame) -> Value:
    items = spreading.elements_of(run, node.elts, frame, [])
    result = perform(run, node, frame, tables.make_set, items)
    result.deps = frame.origin(node, None)
    return result


def _dict(run: Run, node: ast.Dict, frame: Frame) -> Value:
    entries: Entries = {}
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        if key_node is None:
            tables.put_all(run, entries, spreading.as_table(run, evaluate(run, value_node, frame)))
            continue
        key = evaluate(run, key_node, frame)
        value = evaluate(run, value_node, frame)
        run.node = key_node
        tables.put(run, entries, key, value)
    run.step(len(entries) // 16)
    return Table(run.state, dict, entries, frame.origin(node, None))


def _lambda(run: Run, node: ast.Lambda, frame: Frame) -> Value:
    return definitions.make_function(run, node, frame)


def _named(run: Run, node: ast.NamedExpr, frame: Frame) -> Value:
    value = evaluate(run, node.value, frame)
    names.write(run, frame.host or frame, node.target.id, value)
    return value


def _await(run: Run, node: ast.Await, frame: Frame) -> Value:
    value = evaluate(run, node.value, frame)
    return perform(run, node.value, frame, generators.awaited, value)


def _yield(run: Run, node: ast.Yield | ast.YieldFrom, frame: Frame) -> Value:
    value = NONE if node.value is None else evaluate(run, node.value, frame)
    return generators.do_yield(run, frame, value, each=type(node) is ast.YieldFrom)


def _comprehension(run: Run, node: Any, frame: Frame) -> Value:
    return comprehensions.evaluate(run, node, frame)


_EVALUATORS: dict[type, Callable[[Run, Any, Frame], Value]] = {
    ast.Constant: _constant,
    ast.Attribute: _attribute,
    ast.Call: _call,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.Compare: _compare,
    ast.BoolOp: _boolean,
    ast.IfExp: _conditional,
    ast.JoinedStr: _joined,
    ast.FormattedValue: _formatted,
    ast.List: _list,
    ast.Tuple: _tuple,
    ast.Set: _set,
    ast.Dict: _dict,
    ast.Lambda: _lambda,
    ast.NamedExpr: _named,
    ast.Await: _await,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
    ast.ListComp: _comprehension,
    ast.SetComp: _comprehension,
    ast.DictComp: _comprehension,
    ast.GeneratorExp: _comprehension,
}
