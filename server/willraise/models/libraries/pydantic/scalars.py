"""Numbers, strings, literals and enums, with pydantic's lax conversions."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from willraise.models.libraries.pydantic.context import Context, Fit
from willraise.models.libraries.pydantic.errors import invalid, unsure
from willraise.models.libraries.pydantic.schemas import BASE_MODEL
from willraise.models.records import enums
from willraise.models.toolkit import (
    NONE,
    Class,
    Const,
    Function,
    Instance,
    Items,
    Run,
    Seq,
    Table,
    Unknown,
    Value,
    attributes,
    calls,
    class_of,
    comparisons,
    containers,
    handlers,
    host_class,
    is_none,
    strings,
    watches,
    with_deps,
)

_REFUSED, _UNSURE = object(), object()
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}(\.0+)?")
_NO_INTEGER = re.compile(r"[^0-9]*|.*[A-Za-z,].*|[+-]?[0-9]*\.[0-9]*[1-9][0-9]*", re.DOTALL)
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_WORDS = {
    **dict.fromkeys(("0", "off", "f", "false", "n", "no"), False),
    **dict.fromkeys(("1", "on", "t", "true", "y", "yes"), True),
}
_PROTOCOLS = ("__int__", "__float__", "__index__", "__iter__", "__getitem__", "__getattr__")
_LARGEST_EXACT = 2**53


def validate_scalar(run: Run, kind: type, value: Value, context: Context) -> Value:
    """Validates against a builtin type among `SCALARS`."""
    convert, expected = SCALARS[kind]
    if type(value) is Const and value.kind is kind:
        return value
    if type(value) is Unknown and value.exact and value.cls is host_class(kind):
        return value
    inner = containers.unwrapped(value)
    result = _REFUSED if is_inert(run, value) or type(value) in (Seq, Table) else _UNSURE
    if type(inner) is Const and inner.kind in SCALARS and inner is value:
        is_wider = kind is float and inner.kind is int
        wider = watches.applied(float, (inner,), value.deps) if is_wider else None
        if wider is not None and context.allow(Fit.STRICT):
            return wider
        result = convert(inner.value)
    elif type(inner) is Const and type(inner.value) is kind and not context.strict:
        result = inner.value
    if result is _UNSURE:
        unknown = unsure(run, value)
        unknown.cls, unknown.aliases = host_class(kind), ()
        return NONE if kind is type(None) else unknown
    widened = kind is float and type(inner) is Const and type(inner.value) is int
    if context.json and kind is bytes:
        widened = True
    if result is _REFUSED or not context.allow(Fit.STRICT if widened else Fit.LAX):
        raise invalid(run, value, f"be {expected}")
    return Const(result, value.deps)


def validate_literal(run: Run, choices: Items, value: Value) -> Value:
    """Validates against `Literal[choices]`."""
    if value.deps:
        run.compared(value, "in", Seq(None, tuple, choices))
    if type(value) is Const:
        for choice in choices:
            if type(choice) is Const and type(choice.value) is type(value.value):  # noqa: SIM102
                if choice.value == value.value:
                    return value
    if value in choices:
        return value
    noted = len(run.comparisons)
    differs = type(value) in (Const, Seq, Table) or is_inert(run, value)
    differs = differs and all(comparisons.equal(run, value, c) is False for c in choices)
    del run.comparisons[noted:]
    if differs:
        raise invalid(run, value, f"be {_listed(run, choices)}")
    result = unsure(run, value)
    kinds = {class_of(choice) for choice in choices}
    result.cls = kinds.pop() if kinds == {host_class(str)} else None
    return result


def validate_enum(run: Run, cls: Class, value: Value, context: Context) -> Value:
    """Validates against an enum, by member or by value."""
    members = enums.distinct_members(cls)
    member: Value | None = value if class_of(value) is cls else None
    if member is None:
        mixed = next((base.host for base in cls.mro if base.host in SCALARS), None)
        is_number = mixed in (int, float) or (type(value) is Const and type(value.value) is bool)
        is_plain = type(value) is Const and type(value.value) in (str, int, type(None))
        if not members or not is_plain or context.strict or enums.FLAG in cls.mro:
            return unsure(run, value)
        context.allow(Fit.LAX)
        assert type(value) is Const
        key = SCALARS[mixed][0](value.value) if is_number and mixed else value.value
        if key is _UNSURE:
            return unsure(run, value)
        member = enums.find_by_value(run, cls, value if key is _REFUSED else Const(key, value.deps))
    if (
        member is None
        and type(getattr(attributes.member(run, cls, "_missing_"), "function", None)) is Function
    ):
        member = handlers.attempt(
            run,
            lambda: calls.invoke_method(run, cls, "_missing_", value),
            (Exception,),
            lambda: NONE,
        )
        if not is_none(member) and type(member) is not Instance:
            return unsure(run, value)
    if member is None or is_none(member):
        values = tuple(enums.value_of(run, each) for each in members)
        raise invalid(run, value, f"be {_listed(run, values)}")
    if "use_enum_values" in context.config.switches:
        return with_deps(attributes.get(run, member, "value"), value.deps)
    return member


def is_inert(run: Run, value: Value) -> bool:
    """Whether a value is an object that no builtin type's validation would convert."""
    if type(value) is Function or (type(value) is Instance and value.cls.is_compiled):
        return True
    if type(value) is Const:
        return issubclass(value.kind, PurePath | re.Pattern)
    if type(value) is Class:
        is_plain = value.metaclass is None or value.metaclass is BASE_MODEL.metaclass
        return is_plain and class_of(value) is not None
    if type(value) is not Instance or value.payload is not None or value.cls.scope is None:
        return False
    if enums.ENUM in value.cls.mro or any(base.host for base in value.cls.mro[:-1]):
        return False
    return all(attributes.member(run, value.cls, name) is None for name in _PROTOCOLS)


def _listed(run: Run, values: Items) -> str:
    *rest, last = (strings.shown(strings.to_repr(run, value)) for value in values)
    return f"{', '.join(rest)} or {last}" if rest else last


def _to_int(value: Any) -> object:
    if isinstance(value, str):
        if _INTEGER.fullmatch(value):
            return int(value.partition(".")[0])
        return _REFUSED if _NO_INTEGER.fullmatch(value) else _UNSURE
    if isinstance(value, float):
        if not math.isfinite(value) or not value.is_integer():
            return _REFUSED
        return int(value) if abs(value) < _LARGEST_EXACT else _UNSURE
    return int(value) if isinstance(value, int) else _REFUSED if value is None else _UNSURE


def _to_float(value: Any) -> object:
    if isinstance(value, str):
        if _DECIMAL.fullmatch(value):
            return float(value)
        try:
            float(value.replace("_", ""))
        except ValueError:
            return _REFUSED
        return _UNSURE
    if isinstance(value, int | float):
        return float(value) if abs(value) < _LARGEST_EXACT else _UNSURE
    return _REFUSED if value is None else _UNSURE


def _to_bool(value: Any) -> object:
    if isinstance(value, str):
        return _WORDS.get(value.lower(), _REFUSED)
    if isinstance(value, int | float):
        return bool(value) if value in (0, 1) else _REFUSED
    return _REFUSED if value is None else _UNSURE


def _to_str(value: Any) -> object:
    if not isinstance(value, bytes):
        return _REFUSED
    return value.decode() if value.isascii() else _UNSURE


def _to_bytes(value: Any) -> object:
    if not isinstance(value, str):
        return _REFUSED
    return value.encode() if value.isascii() else _UNSURE


SCALARS: dict[type | None, tuple[Callable[[Any], object], str]] = {
    int: (_to_int, "a valid integer"),
    float: (_to_float, "a valid number"),
    bool: (_to_bool, "a valid boolean"),
    str: (_to_str, "a valid string"),
    bytes: (_to_bytes, "valid bytes"),
    type(None): (lambda _: _REFUSED, "None"),
}
"""For each type, how it converts a constant of another type, and what it is called."""
