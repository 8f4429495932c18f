"""`numpy.dtype`, the scalar types, and the functions that ask about types."""

from __future__ import annotations

import math
from collections.abc import Callable

from willraise.models.libraries.numpy import calling, casting, objects, reading
from willraise.models.libraries.numpy.calling import Result, export, function, getter, method
from willraise.models.libraries.numpy.facts import Array, DType, Refused, Unsure
from willraise.models.libraries.numpy.objects import DTYPE, GENERIC, SCALARS
from willraise.models.toolkit import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Const,
    Instance,
    Maybe,
    Run,
    Unknown,
    Value,
    boolean,
    class_of,
    containers,
    inheritance,
    is_none,
    model_class,
    modules,
    string_of,
    unknown_of,
)

_FLOATS = {2: (10, 15), 4: (23, 127), 8: (52, 1023)}
"""For each size of float, the bits of its fraction and its greatest exponent."""
_PLATFORM_KINDS = {
    **{"longlong": "i", "ulonglong": "u", "longdouble": "f", "clongdouble": "c"},
    **{"datetime64": "M", "timedelta64": "m", "bytes_": "S", "void": "V"},
}
"""The kinds of the scalar types that don't settle a size."""
_LIMITS = model_class("numpy.finfo")


def _new_dtype(
    run: Run, cls: Value, dtype: Value, align: Value | None = None, *, metadata: Value | None = None
) -> Result:
    found = reading.dtype_of(dtype, casting.FLOAT)
    plain = objects.dtype_value(found if found and found.size else None)
    if metadata is not None and type(plain) is Instance:
        described = Instance(run.state, plain.cls)
        described.slots.update(plain.slots, metadata=metadata)
        return described
    return plain


def _new_scalar(run: Run, cls: Value, value: Value | None = None, /) -> Result:
    dtype = objects.dtype_of_class(cls) if type(cls) is Class else None
    if dtype is None or not dtype.numeric:
        raise Unsure
    return reading.array_of(run, value or Const(0), dtype)


def _constructor(cls: Class, plain: calling.Plain) -> None:
    model = calling.as_model(plain, cls.name)

    def construct(run: Run, called: Class, arguments: Arguments) -> Value:
        if called.scope is not None or DTYPE in called.bases:
            return calling.give_up(run, arguments, called.name)
        return model(run, arguments.after(called))

    cls.construct = construct


@method("__eq__", of=(DTYPE,))
def _equal(run: Run, dtype: Value, other: Value, /) -> Value:
    own = objects.dtype_held(dtype)
    if own is None or own.size is None:
        return unknown_of(bool)
    try:
        theirs = reading.dtype_of(other, casting.FLOAT)
    except Refused:
        return Const(False)
    if theirs is None and type(other) is Class and other.name in _PLATFORM_KINDS:
        return unknown_of(bool) if own.kind == _PLATFORM_KINDS[other.name] else Const(False)
    if theirs is None or (theirs.size is None and theirs.kind == own.kind):
        cls = class_of(other)
        return unknown_of(bool) if cls is None or cls.scope is None else Unknown()
    return Const(own == theirs)


@method("__ne__", of=(DTYPE,))
def _unequal(run: Run, dtype: Value, other: Value, /) -> Value:
    same = _equal(run, dtype, other)
    assert isinstance(same, Value)
    return Const(not same.value) if type(same) is Const else same


@method("__bool__", of=(DTYPE,))
def _truth(run: Run, dtype: Value, /) -> Value:
    return Const(True)


@method("__str__", of=(DTYPE,))
def _text(run: Run, dtype: Value, /) -> Value:
    held = objects.dtype_held(dtype)
    name = casting.name_of(held) if held else None
    return Const(name) if name else unknown_of(str)


def _describe(name: str, fact: Callable[[DType], object]) -> None:
    @getter(name, (DTYPE,))
    def read(run: Run, dtype: Value) -> Value:
        held = objects.dtype_held(dtype)
        found = None if held is None else fact(held)
        if found is None:
            raise Unsure
        return found if isinstance(found, Value) else Const(found)


@function("result_type")
def _result_type(run: Run, *operands: Value) -> Value:
    return objects.dtype_value(casting.result_type([_typed(run, one) for one in operands]))


@function("promote_types")
def _promote_types(run: Run, first: Value, second: Value, /) -> Value:
    return objects.dtype_value(casting.promote(reading.dtype_of(first), reading.dtype_of(second)))


@function("can_cast")
def _can_cast(run: Run, from_: Value, to: Value, casting: Value | None = None) -> Value:
    return _castable(_typed(run, from_), to, reading.casting_of(casting, "safe"))


def _castable(source: Array, target: Value, rule: str) -> Value:
    if source.weak:
        raise Refused(TypeError, "can_cast() does not support Python ints, floats, and complex")
    return boolean(casting.can_cast(source.dtype, reading.dtype_of(target), rule))


def _typed(run: Run, operand: Value) -> Array:
    if type(operand) is Const and type(operand.value) in (bool, int, float, complex):
        return reading.constant_array(operand.value)
    return objects.held(run, operand) or Array(None, reading.dtype_of(operand))


@function("finfo", places=("numpy", "numpy._core", "numpy._core.getlimits"))
def _finfo(run: Run, dtype: Value) -> Value:
    held = reading.dtype_of(dtype) if type(dtype) is not Const or string_of(dtype) else None
    if held is None:
        raise Unsure
    if held.kind not in "fc":
        raise Refused(ValueError, f"data type {casting.name_of(held)} not inexact")
    real = DType("f", (held.size or 0) // (2 if held.kind == "c" else 1))
    fraction, exponent = _FLOATS[real.size or 0]
    most, tiny = (2 - 2.0**-fraction) * 2.0**exponent, 2.0 ** (1 - exponent)
    numbers = {"eps": 2.0**-fraction, "max": most, "min": -most, "tiny": tiny}
    limits = Instance(run.state, _LIMITS)
    for name, number in {**numbers, "smallest_normal": tiny}.items():
        limits.slots[name] = objects.new_result(run, Array((), real, (number,)), dtype.deps)
    limits.slots.update(bits=Const(8 * (real.size or 0)), dtype=objects.dtype_value(real))
    return limits


@calling.shortcut("numpy._core.numeric.isscalar")
def _isscalar(run: Run, element: Value) -> Value:
    cls = class_of(element)
    if cls is None or not getattr(element, "exact", True):
        return unknown_of(bool)
    if cls.host in (bool, int, float, complex, str, bytes) or GENERIC in cls.mro:
        return Const(True)
    if cls.host in (list, tuple, dict, set, range, type(None)) or cls is objects.NDARRAY:
        return Const(False)
    if cls.scope is None:
        raise Unsure
    return boolean(inheritance.is_instance(run, element, modules.resolve(run, "numbers.Number")))


@calling.shortcut("numpy._core.numerictypes.issubdtype")
def _issubdtype(run: Run, arg1: Value, arg2: Value) -> Value:
    return Const(_scalar_type(arg2) in _scalar_type(arg1).mro)


@calling.shortcut("numpy._core.numerictypes.isdtype")
def _isdtype(run: Run, dtype: Value, kind: Value) -> Value:
    held = objects.dtype_held(dtype) or (type(dtype) is Class and objects.dtype_of_class(dtype))
    if not held or getattr(dtype, "host", None):
        raise Unsure
    kinds = {
        **{"bool": "b", "signed integer": "i", "unsigned integer": "u", "integral": "iu"},
        **{"real floating": "f", "complex floating": "c", "numeric": "iufc"},
    }
    found = False
    for one in containers.children_of(kind) if class_of(kind) is _TUPLE else [kind]:
        if type(one) is Const and one.value in kinds:
            found |= held.kind in kinds[one.value]
        elif objects.dtype_held(one) or (type(one) is Class and GENERIC in one.mro):
            found |= _scalar_type(one) is objects.scalar_class(held)
        else:
            raise Unsure
    return Const(found)


def _scalar_type(value: Value) -> Class:
    if type(value) is Class and GENERIC in value.mro:
        return value
    dtype = None if is_none(value) else reading.dtype_of(value)
    if dtype is None:
        raise Unsure
    return objects.scalar_class(dtype)


_TUPLE = unknown_of(tuple).cls
_LETTERS = {dtype: code for code, dtype in casting.CODES.items() if code not in "lL"}
_describe("kind", lambda dtype: dtype.kind)
_describe("itemsize", lambda dtype: dtype.size)
_describe("type", objects.scalar_class)
_describe("name", casting.name_of)
_describe("char", lambda dtype: _LETTERS.get(dtype, None if dtype.numeric else dtype.kind))
_describe("hasobject", lambda dtype: dtype.kind == "O")
_describe("isnative", lambda dtype: True)
_describe("byteorder", lambda dtype: "|" if dtype.size == 1 or dtype.kind in "OS" else "=")
_describe("base", objects.dtype_value)
_describe("ndim", lambda dtype: 0)
for _name in ("names", "fields", "subdtype", "metadata"):
    _describe(_name, lambda dtype: NONE)
_OTHER_MEMBERS = (
    "alignment descr flags isalignedstruct isbuiltin newbyteorder num shape str __getitem__"
    " __len__ __mul__ __rmul__ __lt__ __le__ __gt__ __ge__ __repr__ __hash__ __reduce__"
    " __setstate__ __class_getitem__ _abstract _parametric _is_numeric _legacy"
)
for _name in _OTHER_MEMBERS.split():
    DTYPE.slots[_name] = Maybe(Unknown())

_constructor(DTYPE, _new_dtype)
_constructor(GENERIC, _new_scalar)
export("dtype", DTYPE)
for _name, _cls in SCALARS.items():
    export(_name, _cls, ("numpy", "numpy._core", "numpy._core.numerictypes"))
for _alias, _name in casting.ALIASES.items():
    _cls = SCALARS.get(_alias) or SCALARS[_name]
    export(_alias, _cls, ("numpy", "numpy._core", "numpy._core.numerictypes"))
    export(_alias, _cls, ("numpy._core.numeric",))
for _name, _cls in SCALARS.items():
    if _name != "bool":  # The module's own code means the builtin by that name.
        export(_name, _cls, ("numpy._core.numeric",))
for _name, _number in {"pi": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan}.items():
    export(_name, Const(_number))
export("newaxis", NONE)
GENERIC.slots["__new__"] = Builtin("generic.__new__", lambda run, a: calling.give_up(run, a, "new"))
