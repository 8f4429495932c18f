"""The compiled predicates with which pandas sorts its arguments before it checks them."""

from __future__ import annotations

from collections.abc import Callable

from willraise.models.libraries.numpy import calling, objects
from willraise.models.libraries.numpy.facts import Array
from willraise.models.toolkit import (
    Arguments,
    Class,
    Const,
    Instance,
    Maybe,
    Run,
    Unknown,
    Value,
    attributes,
    boolean,
    branching,
    class_of,
    containers,
    has_unknown_bases,
    is_none,
    model_table,
    string_of,
)

_LIB = "pandas._libs.lib"
_SCALARS = (type(None), bool, int, float, complex, str, bytes)
_NOT_SCALARS = (list, tuple, dict, set, frozenset, range, slice, type)

Test = Callable[[Run, Value, Class, Arguments], bool | None]


def _predicate(name: str) -> Callable[[Test], Test]:
    """Registers a test that is put only to values whose class and its ancestors are known."""

    def register(test: Test) -> Test:
        @model_table.function(f"{_LIB}.{name}")
        def model(run: Run, arguments: Arguments) -> Value:
            def answer(value: Value) -> Value:
                cls = class_of(value)
                if cls is None or has_unknown_bases(cls) or not getattr(value, "exact", True):
                    return boolean(None, value.deps)
                return boolean(test(run, value, cls, arguments), value.deps)

            first = arguments.get(0) if arguments.exact else None
            return branching.any_of(run, containers.options_of(first or Unknown()), answer)

        return test

    return register


def _inherits(cls: Class, host: type, scalar: str) -> bool:
    return objects.SCALARS[scalar] in cls.mro or any(base.host is host for base in cls.mro)


@_predicate("is_bool")
def _is_bool(run: Run, value: Value, cls: Class, arguments: Arguments) -> bool:
    return _inherits(cls, bool, "bool")


@_predicate("is_integer")
def _is_integer(run: Run, value: Value, cls: Class, arguments: Arguments) -> bool:
    return _inherits(cls, int, "integer") and not _inherits(cls, bool, "timedelta64")


@_predicate("is_int_or_none")
def _is_int_or_none(run: Run, value: Value, cls: Class, arguments: Arguments) -> bool:
    return is_none(value) or (_inherits(cls, int, "integer") and cls.host is not bool)


@_predicate("is_float")
def _is_float(run: Run, value: Value, cls: Class, arguments: Arguments) -> bool:
    return _inherits(cls, float, "floating")


@_predicate("is_complex")
def _is_complex(run: Run, value: Value, cls: Class, arguments: Arguments) -> bool:
    return _inherits(cls, complex, "complexfloating")


@_predicate("is_scalar")
def _is_scalar(run: Run, value: Value, cls: Class, arguments: Arguments) -> bool | None:
    if cls.host in _SCALARS or objects.GENERIC in cls.mro:
        return True
    if cls.host in _NOT_SCALARS or cls is objects.NDARRAY:
        return False
    is_sequence = cls.scope is not None and _has(run, cls, "__getitem__")
    return False if is_sequence and all(b.host in (None, object) for b in cls.mro) else None


@_predicate("is_iterator")
def _is_iterator(run: Run, value: Value, cls: Class, arguments: Arguments) -> bool | None:
    return None if getattr(value, "view", False) else _has(run, cls, "__next__")


@_predicate("is_list_like")
def _is_list_like(run: Run, value: Value, cls: Class, arguments: Arguments) -> bool | None:
    if cls is objects.NDARRAY:
        shape = (objects.held(run, value) or Array()).shape
        return None if shape is None else bool(shape)
    if type(value) is Class or any(base.host in (str, bytes) for base in cls.mro):
        return False
    if objects.GENERIC in cls.mro or (iterable := _has(run, cls, "__iter__")) is False:
        return False
    if cls.host is None:
        ndim = attributes.probe(run, value, "ndim") if type(value) is Instance else Unknown()
        if ndim is not None and not (type(ndim) is Const and ndim.value):
            return None
    allow_sets = arguments.get(1, "allow_sets") or Const(True)
    if (type(allow_sets) is Const and allow_sets.value) or cls.host in (list, tuple, dict, range):
        return iterable
    return False if type(allow_sets) is Const and cls.host in (set, frozenset) else None


@_predicate("is_np_dtype")
def _is_np_dtype(run: Run, value: Value, cls: Class, arguments: Arguments) -> bool | None:
    kinds, dtype = arguments.get(1, "kinds"), objects.dtype_held(value)
    if objects.DTYPE not in cls.mro or kinds is None or is_none(kinds):
        return objects.DTYPE in cls.mro
    letters = string_of(kinds)
    return None if dtype is None or letters is None else dtype.kind in letters


@model_table.function(f"{_LIB}.item_from_zerodim")
def _item_from_zerodim(run: Run, arguments: Arguments) -> Value:
    value = arguments.get(0) or Unknown()
    cls, array = class_of(value), objects.held(run, value)
    sure = cls is not None and not has_unknown_bases(cls) and getattr(value, "exact", True)
    if cls and sure and (objects.NDARRAY not in cls.mro or (array is not None and array.shape)):
        return value
    return calling.give_up(run, arguments, "item_from_zerodim")


def _has(run: Run, cls: Class, name: str) -> bool | None:
    member = attributes.member(run, cls, name)
    return None if type(member) is Maybe else member is not None and not is_none(member)
