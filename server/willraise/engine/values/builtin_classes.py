"""The classes that have no source, and the class of any value."""

from __future__ import annotations

import types
from collections.abc import Mapping

from willraise.engine.values.kinds import (
    Bound,
    Builtin,
    Class,
    ClassMethod,
    Const,
    Function,
    Instance,
    Iterator,
    Module,
    Property,
    Seq,
    StaticMethod,
    Table,
    TypeForm,
    Unknown,
    Value,
)
from willraise.engine.values.origins import NO_DEPS, Deps

_HOST_CLASSES: dict[type, Class] = {}
_FOREIGN_CLASSES: dict[str, Class] = {}
_FIXED_TYPES: dict[type, type] = {
    Function: types.FunctionType,
    Bound: types.MethodType,
    Module: types.ModuleType,
    Property: property,
    StaticMethod: staticmethod,
    ClassMethod: classmethod,
}


def host_class(host: type) -> Class:
    """The one class that stands for a type of the host interpreter."""
    cls = _HOST_CLASSES.get(host)
    if cls is None:
        bases = tuple(map(host_class, host.__bases__))
        cls = Class(None, host.__qualname__, host.__module__, bases)
        cls.host = host
        cls.mro = (cls, *map(host_class, host.__mro__[1:]))
        _HOST_CLASSES[host] = cls
    return cls


def model_class(
    name: str, members: Mapping[str, Value] | None = None, *bases: Class, complete: bool = False
) -> Class:
    """A class for a model, by dotted name. Unless `complete`, its other attributes are unknown."""
    module, _, qualname = name.rpartition(".")
    cls = Class(None, qualname, module, bases or (host_class(object),))
    cls.slots.update(members or {})
    cls.foreign = not complete
    return cls


def foreign_class(base: Value) -> Class:
    """A class that stands for a base class of which nothing is known."""
    name = base.name if type(base) is Unknown else None
    cls = _FOREIGN_CLASSES.get(name) if name else None
    if cls is None:
        cls = model_class(name or "unknown")
        cls.is_stand_in = True
        if name:
            _FOREIGN_CLASSES[name] = cls
    return cls


def class_of(value: Value) -> Class | None:
    """The value's class, if that is known."""
    if type(value) is Const:
        return host_class(value.kind)
    if type(value) is Instance or type(value) is Unknown or type(value) is Iterator:
        return value.cls
    if type(value) is Seq or type(value) is Table:
        return host_class(value.kind)
    if type(value) is Class:
        return value.metaclass or (None if has_unknown_bases(value) else host_class(type))
    if type(value) is TypeForm:
        return host_class(types.UnionType) if value.origin is UNION_TYPE else TYPE_FORM
    if type(value) is Builtin:
        return CALLABLE
    if type(value) is Bound and type(value.function) is Unknown:
        return None  # It stands for any attribute that we don't know, not only for a method.
    host = _FIXED_TYPES.get(type(value))
    return host_class(host) if host else None


def has_unknown_bases(cls: Class) -> bool:
    """Whether the class inherits from one that we couldn't read."""
    return any(base.is_stand_in for base in cls.mro)


def unknown_of(host: type, deps: Deps = NO_DEPS, why: str = "") -> Unknown:
    """An unknown value of a builtin type."""
    return Unknown(deps, host_class(host), why)


def boolean(outcome: bool | None, deps: Deps = NO_DEPS) -> Value:
    """True, False or an unknown one of the two."""
    return unknown_of(bool, deps) if outcome is None else Const(outcome, deps)


OBJECT = host_class(object)
TYPE = host_class(type)
UNION_TYPE = host_class(types.UnionType)
TYPE_FORM = model_class("typing._GenericAlias")
CALLABLE = model_class("builtins.builtin_function_or_method")
"""The class of modelled functions. The real ones may be written in Python or in C."""
