"""The operator methods of builtin types, which instances of their subclasses inherit."""

from __future__ import annotations

from collections.abc import Callable

from willraise.models.builtins import functions, iterators
from willraise.models.builtins.wrappers import Plain, as_model
from willraise.models.toolkit import (
    NONE,
    NOT_IMPLEMENTED,
    Const,
    Instance,
    Maybe,
    Run,
    Seq,
    Table,
    Unknown,
    Value,
    attributes,
    boolean,
    branching,
    calls,
    comparisons,
    conditions,
    containers,
    has_unknown_bases,
    join,
    model_table,
    operators,
    strings,
    subscripts,
    tables,
)

_TYPES = (int, float, str, bytes, tuple, list, dict, set, frozenset)


def _inherit(name: str, function: Plain, unwrap: bool = True) -> None:
    """Registers `function(run, payload, ...)` for each builtin type that has this method."""

    def on_payload(run: Run, receiver: Value, /, *args: Value) -> Value:
        payload = containers.unwrapped(receiver)
        fits = len(args) == function.__code__.co_argcount - 2
        if type(payload) is Instance or _is_of_subclass(payload) or not fits:
            run.doubts += 1
            return Unknown(receiver.deps)
        return function(run, payload if unwrap else receiver, *args)

    model_table.method(tuple(kind for kind in _TYPES if name in vars(kind)), name)(
        as_model(on_payload)
    )


def _is_of_subclass(value: Value) -> bool:
    """Whether it is unknown but for a class of its own, whose methods would lead back here."""
    return type(value) is Unknown and value.cls is not None and value.cls.host is None


def _get_item(run: Run, receiver: Value, key: Value) -> Value:
    payload = containers.unwrapped(receiver)
    hook = attributes.special(run, receiver, "__missing__") if type(payload) is Table else None
    if hook is None or type(payload) is not Table:
        return subscripts.get_item(run, payload, key)
    found = tables.find(run, payload, key)
    if found is None:
        return calls.invoke(run, hook, key)
    if type(found) is not Maybe:
        return found
    made: list[Value] = []
    branching.perhaps(run, lambda: made.append(calls.invoke(run, hook, key)))
    return join(found.value, made[0]) if made else found.value


def _set_item(run: Run, payload: Value, key: Value, value: Value) -> Value:
    subscripts.set_item(run, payload, key, value)
    return NONE


def _delete_item(run: Run, payload: Value, key: Value) -> Value:
    subscripts.delete_item(run, payload, key)
    return NONE


def _with_other(operation: Callable[[Run, Value, Value], Value | None]) -> Plain:
    def method(run: Run, payload: Value, other: Value) -> Value:
        other = containers.unwrapped(other)
        if _is_of_subclass(other):
            return Unknown(other.deps)
        if type(other) is Instance:
            return Unknown(other.deps) if has_unknown_bases(other.cls) else NOT_IMPLEMENTED
        return operation(run, payload, other) or NOT_IMPLEMENTED

    return method


def _comparison(symbol: str) -> Plain:
    return _with_other(lambda run, left, right: comparisons.compare(run, symbol, left, right))


def _arithmetic(symbol: str, reflected: bool) -> Plain:
    if reflected:
        return _with_other(lambda run, right, left: operators.binary(run, symbol, left, right))

    def compute(run: Run, left: Value, right: Value) -> Value | None:
        # A number leaves it to a container to say what the two make.
        is_number = isinstance(getattr(left, "value", None), int | float)
        if is_number and isinstance(right, Seq | Table):
            return None
        if type(left) is Table and type(right) in (Const, Seq):
            return None
        return operators.binary(run, symbol, left, right)

    return _with_other(compute)


_inherit("__getitem__", _get_item, unwrap=False)
_inherit("__setitem__", _set_item)
_inherit("__delitem__", _delete_item)
_inherit("__len__", functions.length)
_inherit("__iter__", iterators.iterate)
_inherit("__repr__", lambda run, payload: strings.to_repr(run, payload))
_inherit("__str__", strings.to_str)
_inherit("__bool__", lambda run, payload: boolean(conditions.truth(run, payload), payload.deps))
_inherit(
    "__contains__",
    lambda run, payload, item: comparisons.compare(run, "in", item, payload),
)
for _symbol, (_, _name, _swapped) in comparisons.ORDERINGS.items():
    _inherit(_name, _comparison(_symbol))
for _symbol, (_, _name) in operators.BINARY.items():
    _inherit(f"__{_name}__", _arithmetic(_symbol, reflected=False))
    _inherit(f"__r{_name}__", _arithmetic(_symbol, reflected=True))
