"""Arrays, scalars and data types as the engine's values.

An array keeps its own elements, and shares a memory object with its views. Its elements count
only while that memory is intact: a write through any view ends that, and so does unfollowed code.
"""

from __future__ import annotations

import numbers
from functools import cache

from willraise.models.libraries.numpy import casting
from willraise.models.libraries.numpy.facts import Array, DType, Elements, is_small
from willraise.models.toolkit import (
    VOLATILE,
    Class,
    Const,
    Deps,
    Instance,
    Run,
    Unknown,
    Value,
    classes,
    host_class,
    model_class,
)
from willraise.models.typing.abstract_classes import REGISTERED_AS

_FORM, _ELEMENTS, _MEMORY, _DTYPE = "<form>", "<elements>", "<memory>", "<dtype>"
_ALONE, _SHARED = Const("alone"), Const("shared")
_LOST = Unknown(why="the elements of an array")

_NUMBERS = {
    "number": numbers.Number,
    "integer": numbers.Integral,
    "inexact": numbers.Complex,
    "floating": numbers.Real,
}


def _class(name: str, *bases: Class) -> Class:
    cls = classes.create_permanent(f"numpy.{name}", list(bases))
    cls.operates_first, cls.settable, cls.hides_identity = True, ("shape",), True
    cls.facts.put(REGISTERED_AS, _NUMBERS.get(name, object))
    return cls


NDARRAY = _class("ndarray")
DTYPE = _class("dtype")
SCALARS: dict[str, Class] = {"generic": _class("generic")}
"""The scalar types, abstract ones included."""
for _parent, _children in {
    "generic": "number flexible bool object_ datetime64",
    "number": "integer inexact",
    "integer": "signedinteger unsignedinteger",
    "inexact": "floating complexfloating",
    "signedinteger": "int8 int16 int32 int64 longlong timedelta64",
    "unsignedinteger": "uint8 uint16 uint32 uint64 ulonglong",
    "floating": "float16 float32 float64 longdouble",
    "complexfloating": "complex64 complex128 clongdouble",
    "flexible": "character void",
    "character": "str_ bytes_",
}.items():
    for _name in _children.split():
        _host = {"float64": float, "complex128": complex, "str_": str, "bytes_": bytes}.get(_name)
        SCALARS[_name] = _class(_name, SCALARS[_parent], *([host_class(_host)] if _host else []))
GENERIC = SCALARS["generic"]

_MEMORY_CLASS = model_class("numpy.memory", complete=True)
_MEMORY_CLASS.settable = ()
_SOME_DTYPE = _class("dtypes.DType", DTYPE)
_SOME_DTYPE.is_one_of_many = True
_BY_KIND = {"O": "object_", "U": "str_", "S": "bytes_", "M": "datetime64", "m": "timedelta64"}


def held(run: Run, value: Value) -> Array | None:
    """What is known of a value that is exactly an array or a NumPy scalar; else None."""
    if type(value) is Unknown and value.exact and value.cls is not None:
        if value.cls is NDARRAY:
            return Array()
        return Array((), dtype_of_class(value.cls)) if GENERIC in value.cls.mro else None
    if type(value) is not Instance or _FORM not in value.slots:
        return None
    form, elements = value.slots[_FORM], value.slots[_ELEMENTS]
    if type(form) is not Const or "shape" in value.slots:
        return Array()
    shape, dtype = form.value
    memory = value.slots.get(_MEMORY)
    # A shared array may have been written to since its module ran.
    intact = memory is None or (run.state.owns(memory) and type(memory.slots[VOLATILE]) is Const)
    return Array(shape, dtype, elements.value if intact and type(elements) is Const else None)


def is_array(value: Value) -> bool:
    """Whether a value is exactly an `ndarray`."""
    if type(value) is Unknown:
        return value.cls is NDARRAY and value.exact
    return type(value) is Instance and value.cls is NDARRAY


def new_array(run: Run, array: Array, deps: Deps, base: Value | None = None) -> Value:
    """An `ndarray`. With `base`, it may be a view of that array."""
    memory = base.slots.get(_MEMORY) if type(base) is Instance else None
    if array.shape is None and array.dtype is None:
        if base is not None:
            overwrite(run, base, None)
        return Unknown(deps, NDARRAY, "an array of unknown shape")
    if memory is None:
        memory = Instance(run.state, _MEMORY_CLASS)
        memory.slots[VOLATILE] = _ALONE if base is None else _LOST
        run.has_volatile = True
    elif memory.slots[VOLATILE] is _ALONE:
        run.state.write(memory, VOLATILE, _SHARED)
    instance = _instance(run, NDARRAY, array, deps)
    instance.slots[_MEMORY] = memory
    return instance


def new_result(run: Run, array: Array, deps: Deps) -> Value:
    """An array, or a scalar if it has no dimensions, as most operations return."""
    if array.shape:
        return new_array(run, array, deps)
    if array.shape is not None and array.kind == "O" and array.elements:
        return Const(array.elements[0], deps)
    if array.shape is None or array.dtype is None or array.kind not in "biufcU":
        result = Unknown(deps, why="an array or a scalar of unknown type")
        result.native = True
        return result
    cls = scalar_class(array.dtype)
    if array.elements is None:
        return Unknown(deps, cls, "an element of an array")
    if array.kind == "U":
        array = Array((), DType("U", 4 * len(array.elements[0]) or None), array.elements)
    instance = _instance(run, cls, array, deps)
    if array.elements and array.kind != "b":
        instance.payload = Const(array.elements[0], deps)
    return instance


def overwrite(run: Run, target: Value, elements: Elements | None, deps: Deps = frozenset()) -> None:
    """Replaces an array's elements, with None by unknown ones."""
    if type(target) is not Instance or _MEMORY not in target.slots:
        return
    memory = target.slots[_MEMORY]
    if elements is not None and memory.slots[VOLATILE] is _ALONE:
        run.state.write(target, _ELEMENTS, Const(elements, deps))
    elif type(memory.slots[VOLATILE]) is not Unknown:
        run.state.write(memory, VOLATILE, _LOST)


def reform(run: Run, target: Value, array: Array) -> None:
    """Changes an array's shape or type in place."""
    if type(target) is Instance and _MEMORY in target.slots:
        run.state.write(target, _FORM, Const((array.shape, array.dtype)))
        if array.elements is None:
            overwrite(run, target, None)


def dtype_value(dtype: DType | None) -> Value:
    """A `numpy.dtype`."""
    return Unknown(cls=_SOME_DTYPE, why="an unknown dtype") if dtype is None else _interned(dtype)


def dtype_held(value: Value) -> DType | None:
    """The data type that a `numpy.dtype` stands for."""
    slot = value.slots.get(_DTYPE) if type(value) is Instance else None
    return slot.value if slot else None


def scalar_class(dtype: DType) -> Class:
    """A data type's `type`."""
    return SCALARS[_BY_KIND.get(dtype.kind) or casting.NAMES[dtype]]


def dtype_of_class(cls: Class) -> DType | None:
    """The data type of a scalar type, or of one of Python's."""
    if cls.host is str or cls is SCALARS["str_"]:
        return DType("U", None)
    if cls.host is not None:
        return casting.OF_HOST.get(cls.host)
    return casting.NAMED.get(cls.name.rstrip("_")) if SCALARS.get(cls.name) is cls else None


def _instance(run: Run, cls: Class, array: Array, deps: Deps) -> Instance:
    instance = Instance(run.state, cls, deps)
    kept = array.elements is not None and array.dtype is not None and is_small(array.shape)
    run.step(len(array.elements or ()) // 16)
    instance.slots[_FORM] = Const((array.shape, array.dtype))
    instance.slots[_ELEMENTS] = Const(array.elements) if kept else _LOST
    return instance


@cache
def _interned(dtype: DType) -> Instance:
    instance = Instance(None, _dtype_class(scalar_class(dtype).name))
    instance.published = True
    instance.slots[_DTYPE] = Const(dtype)
    return instance


@cache
def _dtype_class(scalar: str) -> Class:
    return _class(f"dtypes.{scalar.rstrip('_').title()}DType", DTYPE)
