"""The attributes of arrays and scalars, and their conversions to Python's types."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from willraise.models.libraries.numpy import calling, objects
from willraise.models.libraries.numpy.calling import Made, Result, getter, method
from willraise.models.libraries.numpy.creation import filled, own
from willraise.models.libraries.numpy.facts import Array, DType, Refused, Unsure, known, transposed
from willraise.models.libraries.numpy.objects import GENERIC, NDARRAY, SCALARS
from willraise.models.toolkit import (
    MAX_ITEMS,
    NONE,
    Arguments,
    Builtin,
    Const,
    Many,
    Maybe,
    Run,
    Unknown,
    Value,
    containers,
    host,
    iteration,
    module_files,
    unknown_of,
)

BOTH = (NDARRAY, GENERIC)

_METHODS = (
    "all any argmax argmin argpartition argsort astype byteswap choose clip compress conj"
    " conjugate copy cumprod cumsum diagonal dump dumps fill flatten getfield item max mean min"
    " nonzero prod put ravel repeat reshape resize round searchsorted setfield setflags sort"
    " squeeze std sum swapaxes take to_device tobytes tofile tolist trace transpose var view"
    " __array__ __array_wrap__ __getitem__ __setstate__ __reduce__ __reduce_ex__ __divmod__"
    " __rdivmod__ __format__ __repr__ __str__"
)
_ARRAY_METHODS = (
    "dot partition __array_finalize__ __array_function__ __array_ufunc__ __contains__"
    " __delitem__ __dlpack__ __dlpack_device__ __imatmul__"
)
_BY_VERSION = "itemset newbyteorder ptp tostring __buffer__ __class_getitem__"
"""The members that only some releases have."""
_OF_SOME_SCALARS = (
    "__hash__ __round__ __trunc__ __floor__ __ceil__ is_integer as_integer_ratio bit_count"
    " numerator denominator"
)


def length_value(length: int | None, source: Value) -> Value:
    """A dimension or a size."""
    return unknown_of(int, source.deps) if length is None else Const(length, source.deps)


@getter("shape", BOTH)
def _shape(run: Run, a: Value) -> Value:
    shape = (objects.held(run, a) or Array()).shape
    if shape is None:
        return containers.make_tuple(run, [Many(unknown_of(int, a.deps))], a.deps)
    return containers.make_tuple(run, (length_value(length, a) for length in shape), a.deps)


@getter("ndim", BOTH)
def _ndim(run: Run, a: Value) -> Value:
    shape = own(run, a).shape
    return length_value(None if shape is None else len(shape), a)


@getter("size", BOTH)
def _size(run: Run, a: Value) -> Value:
    return length_value(own(run, a).size, a)


@getter("dtype", BOTH)
def _dtype(run: Run, a: Value) -> Value:
    return objects.dtype_value(own(run, a).dtype)


@getter("itemsize", BOTH)
def _itemsize(run: Run, a: Value) -> Value:
    dtype = own(run, a).dtype
    return length_value(dtype.size if dtype else None, a)


@getter("T", BOTH)
def _transpose(run: Run, a: Value) -> Result:
    array = own(run, a)
    if not objects.is_array(a):
        return a
    if array.shape is not None:
        array = transposed(array, range(len(array.shape))[::-1])
    return Made(array, a)


def _part(name: str) -> None:
    @getter(name, BOTH)
    def read(run: Run, a: Value) -> Result:
        array = objects.held(run, a) or Array()
        if array.dtype is None or not array.dtype.numeric:
            objects.overwrite(run, a, None)
            raise Unsure
        if array.kind == "c":
            elements = array.elements and tuple(getattr(z, name) for z in array.elements)
            array = Array(array.shape, DType("f", (array.dtype.size or 0) // 2), elements)
        elif name == "real":
            return a
        else:
            array = filled(array.shape, array.dtype, 0)
        return Made(array, a) if objects.is_array(a) else array


@method("__len__")
def _length(run: Run, a: Value, /) -> Value:
    shape = own(run, a).shape
    if shape == ():
        raise Refused(TypeError, "len() of unsized object")
    return length_value(shape[0] if shape else None, a)


@method("__iter__")
def _iterate(run: Run, a: Value, /) -> Value:
    array = own(run, a)
    if not array.axes:
        raise Refused(TypeError, "iteration over a 0-d array")
    count, inner = array.axes[0], Array(array.axes[1:], array.dtype)

    def row(part: Array) -> Value:
        if part.shape:
            return objects.new_array(run, part, a.deps, a)
        return objects.new_result(run, part, a.deps)

    if count is None or count > MAX_ITEMS // 200:
        return iteration.iterator(run, [Many(row(inner))])
    size = inner.size or 0
    spans = (range(index * size, (index + 1) * size) for index in range(count))
    return iteration.iterator(run, [row(array.taken(inner.shape, span)) for span in spans])


@method("__bool__", of=BOTH)
def _truth(run: Run, a: Value, /) -> Value:
    array = own(run, a)
    if (array.size or 0) > 1:
        raise Refused(
            ValueError,
            "The truth value of an array with more than one element is ambiguous. "
            "Use a.any() or a.all()",
        )
    return Const(bool(array.elements[0])) if array.elements else unknown_of(bool, a.deps)


def _conversion(kind: type) -> None:
    @method(f"__{kind.__name__}__", of=BOTH)
    def convert(run: Run, a: Value, /) -> Value:
        array = own(run, a)
        if array.size not in (None, 1):
            raise Refused(TypeError, "only 0-dimensional arrays can be converted to Python scalars")
        if not array.elements or array.shape or array.kind not in "biuf":
            return unknown_of(kind, a.deps)
        element = array.elements[0]
        return host.compute(run, lambda: kind(element), a.deps)


@method("__index__", of=(NDARRAY, SCALARS["integer"]))
def _index(run: Run, a: Value, /) -> Value:
    array = own(run, a)
    if array.shape or array.kind not in "iu?":
        raise Refused(TypeError, "only integer scalar arrays can be converted to a scalar index")
    return Const(array.elements[0]) if array.elements else unknown_of(int, a.deps)


@method("item", of=BOTH)
def _item(run: Run, a: Value, /) -> Value:
    array = own(run, a)
    if array.size not in (None, 1):
        raise Refused(ValueError, "can only convert an array of size 1 to a Python scalar")
    return Const(array.elements[0]) if array.elements else _some_element(array, a)


@method("tolist", of=BOTH)
def _to_list(run: Run, a: Value, /) -> Value:
    array = own(run, a)
    if array.elements is None:
        if len(array.axes) > 1:
            return unknown_of(list, a.deps)
        element = _some_element(array, a)
        return containers.make_list(run, [Many(element)], a.deps) if array.axes else element
    elements = iter(array.elements)

    def nested(shape: tuple[int, ...]) -> Any:
        return [nested(shape[1:]) for _ in range(shape[0])] if shape else next(elements)

    return host.from_host(run, nested(known(array.shape)), a.deps)


@method("__array_namespace__", of=BOTH)
def _namespace(run: Run, a: Value, /, *, api_version: Value = NONE) -> Value:
    if api_version is not NONE and getattr(api_version, "value", 0) is not None:
        raise Unsure
    return module_files.load(run, "numpy")


@method("__str__", "__repr__", of=BOTH)
def _text(run: Run, a: Value, /) -> Value:
    return unknown_of(str, a.deps)


def _some_element(array: Array, source: Value) -> Value:
    kind = {"b": bool, "i": int, "u": int, "f": float, "U": str}.get(array.kind)
    return unknown_of(kind, source.deps) if kind else Unknown(source.deps, why="an element")


def _unmodelled(name: str) -> Callable[[Run, Arguments], Value]:
    def call(run: Run, arguments: Arguments) -> Value:
        if name in ("resize", "__setstate__") and arguments.args:
            objects.reform(run, arguments.args[0], Array())
        return calling.give_up(run, arguments, name)

    return call


def _opaque(name: str, exposes_memory: bool) -> None:
    @getter(name, BOTH)
    def read(run: Run, a: Value) -> Value:
        if exposes_memory:
            objects.overwrite(run, a, None)
        raise Unsure


_part("real")
_part("imag")
for _kind in (int, float, complex):
    _conversion(_kind)
for _name in ("flags", "strides", "nbytes", "__array_priority__"):
    _opaque(_name, exposes_memory=False)
for _name in ("base", "data", "flat", "ctypes", "mT", "__array_interface__", "__array_struct__"):
    _opaque(_name, exposes_memory=True)
for _cls, _names in ((NDARRAY, f"{_METHODS} {_ARRAY_METHODS}"), (GENERIC, _METHODS)):
    for _name in _names.split():
        _cls.slots.setdefault(_name, Builtin(_name, _unmodelled(_name), method=True))
    _cls.slots.update(dict.fromkeys(_BY_VERSION.split(), Maybe(Unknown())), device=Const("cpu"))
for _name in ("ctypes", "mT"):
    del GENERIC.slots[_name]
GENERIC.slots.update(dict.fromkeys(_OF_SOME_SCALARS.split(), Maybe(Unknown())))
GENERIC.slots["__getitem__"] = Maybe(Unknown())
for _name in ("void", "datetime64", "timedelta64"):
    SCALARS[_name].foreign = True
NDARRAY.slots["__hash__"] = NONE
