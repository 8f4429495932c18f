"""Arithmetic and the other unary and binary operators."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from willraise.engine.effects import forgetting
from willraise.engine.interpreter import calls
from willraise.engine.objects import attributes, iteration, strings, tables
from willraise.engine.values import branching, containers, host, watches
from willraise.engine.values.builtin_classes import UNION_TYPE, class_of, host_class, unknown_of
from willraise.engine.values.kinds import (
    Class,
    Const,
    Function,
    Instance,
    Iterator,
    Many,
    Maybe,
    Seq,
    Table,
    TypeForm,
    Union,
    Unknown,
    Value,
    is_exact,
    is_none,
)
from willraise.engine.values.raising import error
from willraise.engine.values.run import MAX_ITEMS, MAX_SIZE, Run

BINARY: dict[str, tuple[Callable[[Any, Any], Any], str]] = {
    "+": (operator.add, "add"),
    "-": (operator.sub, "sub"),
    "*": (operator.mul, "mul"),
    "/": (operator.truediv, "truediv"),
    "//": (operator.floordiv, "floordiv"),
    "%": (operator.mod, "mod"),
    "**": (operator.pow, "pow"),
    "<<": (operator.lshift, "lshift"),
    ">>": (operator.rshift, "rshift"),
    "|": (operator.or_, "or"),
    "^": (operator.xor, "xor"),
    "&": (operator.and_, "and"),
    "@": (operator.matmul, "matmul"),
}
UNARY: dict[str, tuple[Callable[[Any], Any], str]] = {
    "-": (operator.neg, "__neg__"),
    "+": (operator.pos, "__pos__"),
    "~": (operator.invert, "__invert__"),
}
_QUICK = frozenset({"+", "-", "*", "/", "//", "%"})
SET_METHODS = {"|": "union", "&": "intersection", "-": "difference", "^": "symmetric_difference"}


def binary(run: Run, symbol: str, left: Value, right: Value) -> Value:
    """`left <symbol> right`."""
    if type(left) is Const and type(right) is Const:
        if symbol == "|" and left.value is None is right.value:
            return Unknown()
        return _of_constants(run, symbol, left, right)
    if type(left) is Union:
        return branching.each_option(run, left, lambda one: binary(run, symbol, one, right))
    if type(right) is Union:
        return branching.each_option(run, right, lambda one: binary(run, symbol, left, one))
    if symbol == "%" and type(left) is Const and type(left.value) is str:
        return strings.percent_format(run, left, right)
    if symbol == "|" and _is_type_union(left, right):
        if any(_overrides_or(each) for each in (left, right)):
            return by_methods(run, left, right, "__or__", "__ror__") or Unknown()
        return union_of_types(run, UNION_TYPE, [left, right])
    name = BINARY[symbol][1]
    if type(left) is Seq and type(right) is Instance and right.payload is not None:
        # A sequence is asked only after the other operand's reflected method.
        reflected = attributes.member(run, right.cls, f"__r{name}__")
        if type(reflected) is Function:
            answer = calls.invoke(run, reflected, right, left)
            if getattr(answer, "value", None) is not NotImplemented:
                return answer
    if has_methods(left) or has_methods(right):
        result = by_methods(run, left, right, f"__{name}__", f"__r{name}__")
    else:
        result = of_builtins(run, symbol, left, right)
    if result is not None:
        return result
    first, second = class_of(left), class_of(right)
    if first is None or second is None or has_metaclass(left, right):
        return Unknown(left.deps | right.deps)
    if symbol == "*" and any(type(v) is Instance and _is_index(run, v) for v in (left, right)):
        return Unknown(left.deps | right.deps)
    message = f"unsupported operand type(s) for {symbol}: {first.name!r} and {second.name!r}"
    if symbol == "+" and first.host in (str, list, tuple):
        message = f'can only concatenate {first.name} (not "{second.name}") to {first.name}'
    raise error(run, TypeError, message, left.deps | right.deps)


def in_place(run: Run, symbol: str, left: Value, right: Value) -> Value:
    """`left <symbol>= right`."""
    if type(left) is Union:
        return branching.each_option(run, left, lambda one: in_place(run, symbol, one, right))
    if type(left) is Seq and _operates_first(left, class_of(right)):
        forgetting.forget(run, left)
        return Unknown(left.deps | right.deps, why="a list changed by an array")
    is_object = type(left) is Unknown and left.cls is not None and left.cls.host is None
    if is_object or type(left) in (Seq, Table, Instance):
        method = attributes.special(run, left, f"__i{BINARY[symbol][1]}__")
        if method is not None:
            result = calls.invoke(run, method, right)
            if type(left) is Instance and result is left.payload:
                return left
            if type(result) is not Const or result.value is not NotImplemented:
                return result
    elif type(left) is Unknown and left.aliases:
        calls.invoke_method(run, left, "extend", right)
    return binary(run, symbol, left, right)


def unary(run: Run, symbol: str, operand: Value) -> Value:
    """`-operand`, `+operand` or `~operand`."""
    function, name = UNARY[symbol]
    if type(operand) is Const:
        if symbol == "~" and type(operand.value) is bool:
            return Const(-1 - operand.value, operand.deps)
        return host.compute(run, lambda: function(operand.value), operand.deps)
    if type(operand) is Union:
        return branching.each_option(run, operand, lambda one: unary(run, symbol, one))
    method = (
        attributes.special(run, operand, name) if type(operand) is not Unknown else Maybe(operand)
    )
    if type(method) is Maybe:
        run.doubts += 1
        return Unknown(operand.deps)
    if method is None:
        cls = class_of(operand)
        message = f"bad operand type for unary {symbol}: {cls and cls.name!r}"
        raise error(run, TypeError, message, operand.deps)
    return calls.invoke(run, method)


def by_methods(run: Run, left: Value, right: Value, name: str, reflected: str) -> Value | None:
    """An operator through its two methods; None if both give `NotImplemented`."""
    attempts = [(left, name, right), (right, reflected, left)]
    first, second = class_of(left), class_of(right)
    if (
        first is not None and second is not None and first is not second and first in second.mro
    ) or (type(left) is not Instance and not has_methods(left) and _operates_first(left, second)):
        attempts.reverse()
    elif first is second and reflected.startswith("__r") and reflected != "__rshift__":
        attempts.pop()
    for receiver, method_name, other in attempts:
        is_foreign = type(containers.unwrapped(other)) is not Const and not _may_be_builtin(other)
        if type(receiver) is Const and is_foreign:
            continue
        method = attributes.special(run, receiver, method_name)
        if type(method) is Maybe or (type(receiver) is Unknown and not has_methods(receiver)):
            run.doubts += 1
            return Unknown(left.deps | right.deps, why="an operator on an unknown value")
        if method is None or is_none(method):
            continue
        result = calls.invoke(run, method, other)
        declined = [_declines(option) for option in containers.options_of(result)]
        if not any(declined):
            return result
        if not all(declined):
            run.doubts += 1
            return Unknown(left.deps | right.deps, why="an operator that may decline")
    return None


def of_builtins(run: Run, symbol: str, left: Value, right: Value) -> Value | None:
    """An operator on builtin values and unknowns; None if they don't support it."""
    deps = left.deps | right.deps
    if type(left) is Const and type(right) is Const:
        return _of_constants(run, symbol, left, right)
    if symbol == "+" and type(left) is Seq and type(right) is Seq:
        if left.kind is not right.kind:
            return None
        joined = Seq(run.state, left.kind, containers.bounded(left.items + right.items), deps)
        joined.shuffled = left.shuffled or right.shuffled
        return joined
    if symbol == "*" and (type(left) is Seq or type(right) is Seq):
        sequence, count = (left, right) if type(left) is Seq else (right, left)
        assert type(sequence) is Seq
        return _repeated(run, sequence, count)
    if symbol in SET_METHODS and _is_set_like(left) and _is_set_like(right):
        if type(left) is not Table:
            left = tables.make_set(run, iteration.elements(run, left))
        return calls.invoke_method(run, left, SET_METHODS[symbol], right)
    if symbol == "|" and type(left) is Table and type(right) is Table and left.kind is right.kind:
        entries = dict(left.entries)
        tables.put_all(run, entries, right.entries)
        return Table(run.state, dict, entries, deps)
    if type(left) in (Const, Seq, Table) and type(right) in (Const, Seq, Table):
        return None if symbol != "%" else Unknown(deps)
    return _with_unknown(run, symbol, left, right)


def union_of_types(run: Run, origin: Value, members: list[Value]) -> Value:
    """A union type, flattened and with no member twice."""
    flat: dict[object, Value] = {}
    for member in members:
        nested = type(member) is TypeForm and member.origin in (origin, UNION_TYPE, *TYPING_UNION)
        if nested and type(member) is TypeForm and member.origin in TYPING_UNION:
            origin = member.origin
        for part in member.args if nested and type(member) is TypeForm else (member,):
            part = host_class(type(None)) if is_none(part) else part
            key = part if type(part) in (Seq, Table, Union) else tables.key_of(run, part)
            flat.setdefault(part if key is tables.Inexact.KEY else key, part)
    parts = tuple(flat.values())
    if any(_is_from_typing(part) for part in parts):
        origin = TYPING_UNION[0] if TYPING_UNION else origin
    return parts[0] if len(parts) == 1 else TypeForm(origin, parts)


TYPING_UNION: list[Value] = []
"""Holds `typing.Union` once its model has registered it."""


def _is_from_typing(part: Value) -> bool:
    if type(part) is TypeForm:
        return part.from_typing or type(part.origin) is not Class or part.origin.scope is not None
    return type(part) is Instance


def _overrides_or(value: Value) -> bool:
    hooks = ("__or__", "__ror__")
    return type(value) is Class and any(attributes.metaclass_defines(value, h) for h in hooks)


def _is_type_union(left: Value, right: Value) -> bool:
    def is_type(value: Value) -> bool:
        return type(value) is Class or type(value) is TypeForm

    def may_be_type(value: Value) -> bool:
        return is_type(value) or is_none(value) or type(value) in (Unknown, Instance)

    if type(left) is Unknown and left.name and is_none(right):
        return True
    return (is_type(left) and may_be_type(right)) or (is_type(right) and may_be_type(left))


def has_methods(value: Value) -> bool:
    """Whether operators on a value go through the methods of a class that isn't builtin."""
    if type(value) is Unknown:
        return value.cls is not None and value.exact and value.cls.host is None
    return type(value) is Instance


def has_metaclass(*values: Value) -> bool:
    """Whether one of the values is a class whose metaclass may give it operators."""
    return any(type(value) is Class and value.metaclass is not None for value in values)


def _operates_first(left: Value, cls: Class | None) -> bool:
    """Whether a compiled class takes the operators over from the builtin value on its left."""
    return cls is not None and cls.operates_first and type(left) is not Unknown


def _may_be_builtin(value: Value) -> bool:
    """Whether a value may be an instance of a subclass of a builtin type."""
    cls = class_of(value)
    return cls is None or any(
        base.is_stand_in or base.host not in (None, object) for base in cls.mro
    )


def _declines(value: Value) -> bool:
    return type(value) is Const and value.value is NotImplemented


def _is_set_like(value: Value) -> bool:
    return (
        value.kind is not dict if type(value) is Table else type(value) is Iterator and value.view
    )


def _of_constants(run: Run, symbol: str, left: Const, right: Const) -> Value:
    deps = left.deps | right.deps if right.deps else left.deps
    is_watched = (left.term or right.term) and {left.kind, right.kind} <= {int, float}
    function = BINARY[symbol][0]
    if (
        is_watched
        and symbol in _QUICK
        and (result := watches.applied(function, (left, right), deps))
    ):
        return result
    a, b = left.value, right.value
    if symbol == "%" and type(a) is str:
        return strings.percent_format(run, left, right)
    if _is_too_large(symbol, a, b):
        return Unknown(deps, why="too large to compute")
    return host.compute(run, lambda: function(a, b), deps)


def _is_too_large(symbol: str, a: Any, b: Any) -> bool:
    if symbol == "%" and isinstance(a, bytes):
        return True
    if isinstance(a, int) and isinstance(b, int):
        if symbol == "**":
            return abs(a) > 1 and b > 0 and a.bit_length() * b > MAX_SIZE // 10
        if symbol == "<<":
            return a.bit_length() + b > MAX_SIZE // 10
        return a.bit_length() + b.bit_length() > MAX_SIZE // 10
    if symbol == "*":
        text, count = (a, b) if isinstance(b, int) else (b, a)
        if isinstance(text, str | bytes) and isinstance(count, int):
            return max(len(text), 1) * count > MAX_SIZE
    return symbol == "**" and not isinstance(a, int | float | complex | str | type(None))


def _repeated(run: Run, sequence: Seq, count: Value) -> Value | None:
    deps = sequence.deps | count.deps
    if type(count) is Unknown:
        if count.cls is not host_class(int):
            return _with_unknown(run, "*", sequence, count)
    elif type(count) is not Const or not isinstance(count.value, int):
        return None
    elif is_exact(sequence.items) and max(len(sequence.items), 1) * count.value <= MAX_ITEMS:
        return Seq(run.state, sequence.kind, sequence.items * max(count.value, 0), deps)
    return Seq(run.state, sequence.kind, (Many(Unknown(deps)),), deps)


def _with_unknown(run: Run, symbol: str, left: Value, right: Value) -> Value:
    deps = left.deps | right.deps
    classes = [
        class_of(value) if getattr(value, "exact", True) else None for value in (left, right)
    ]
    first, second = (cls.host if cls else None for cls in classes)
    if symbol == "+" and first is second and first in (list, tuple):
        assert first is not None
        items = iteration.elements(run, left) + iteration.elements(run, right)
        return Seq(run.state, first, containers.bounded(items), deps)
    if symbol == "+" and first is str is second:
        return strings.concatenate([left, right])
    run.doubts += 1
    if first in (int, bool) and second in (int, bool) and symbol in ("+", "-", "*", "//", "%"):
        return unknown_of(int, deps)
    if {first, second} <= {int, float} and symbol in ("+", "-", "*", "/"):
        return unknown_of(float, deps)
    result = Unknown(deps, why=getattr(left, "why", "") or getattr(right, "why", ""))
    result.native = getattr(left, "native", False) or getattr(right, "native", False)
    if symbol == "+" and str in (first, second):
        result.text = strings.shown(left) + strings.shown(right)
    return result


def _is_index(run: Run, value: Instance) -> bool:
    return attributes.member(run, value.cls, "__index__") is not None
