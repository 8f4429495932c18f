"""Making arrays, and converting other things to them."""

from __future__ import annotations

import math
from typing import Any

from willraise.models.libraries.numpy import calling, casting, objects, reading
from willraise.models.libraries.numpy.calling import Made, Result, function, method, shortcut
from willraise.models.libraries.numpy.facts import (
    Array,
    DType,
    Refused,
    Shape,
    Unsure,
    is_small,
    size_of,
)
from willraise.models.libraries.numpy.objects import GENERIC, NDARRAY
from willraise.models.toolkit import (
    NONE,
    Arguments,
    Builtin,
    Const,
    Function,
    Instance,
    Run,
    Union,
    Unknown,
    Value,
    attributes,
    calls,
    class_of,
    is_none,
    skipping,
    string_of,
)


@function("array")
def _array(
    run: Run,
    object: Value,
    dtype: Value | None = None,
    *surplus: Value,
    copy: Value | None = None,
    order: Value | None = None,
    subok: Value | None = None,
    ndmin: Value | None = None,
) -> Result:
    if surplus:
        raise Refused(TypeError, "array() takes from 1 to 2 positional arguments")
    if reading.flag_of(run, subok) and _may_be_subclass(object):
        raise Unsure
    least = reading.known_integer(run, ndmin) if ndmin else 0
    return _converted(run, object, dtype, order, copy or Const(True), least)


@function("asarray")
def _asarray(
    run: Run,
    a: Value,
    dtype: Value | None = None,
    order: Value | None = None,
    *,
    copy: Value = NONE,
    device: Value | None = None,
) -> Result:
    _check_device(device)
    return _converted(run, a, dtype, order, copy)


@function("asanyarray")
def _asanyarray(
    run: Run, a: Value, dtype: Value | None = None, order: Value | None = None
) -> Result:
    if _may_be_subclass(a):
        raise Unsure
    return _converted(run, a, dtype, order, NONE)


@function("ascontiguousarray", "asfortranarray")
def _contiguous(run: Run, a: Value, dtype: Value | None = None) -> Result:
    return _converted(run, a, dtype, Const("C"), NONE, 1)


@method("astype", of=(NDARRAY, GENERIC))
def _astype(
    run: Run,
    a: Value,
    /,
    dtype: Value,
    order: Value | None = None,
    casting: Value | None = None,
    subok: Value | None = None,
    copy: Value | None = None,
) -> Result:
    reading.order_of(order)
    result = _cast(own(run, a), dtype, reading.casting_of(casting, "unsafe"))
    if not objects.is_array(a):
        return result
    if reading.flag_of(run, copy, True) or _differ(result.dtype, own(run, a).dtype):
        return Made(result)
    return (
        a
        if result.dtype and order is None and _same(result, own(run, a))
        else _alias(run, a, result)
    )


@method("copy", "__copy__", of=(NDARRAY, GENERIC))
def _copy(run: Run, a: Value, /, order: Value | None = None) -> Result:
    reading.order_of(order)
    return Made(own(run, a)) if objects.is_array(a) else own(run, a)


@method("__deepcopy__", of=(NDARRAY, GENERIC))
def _deep_copy(run: Run, a: Value, memo: Value, /) -> Result:
    return _copy(run, a)


@method("view")
def _view(run: Run, a: Value, /, dtype: Value | None = None) -> Result:
    if dtype is None or dtype is NDARRAY:
        return Made(own(run, a), a)
    source, target = own(run, a), reading.dtype_of(dtype)
    if not source.dtype or not target or source.dtype.size != target.size or not target.size:
        raise Unsure
    if "O" in (source.kind, target.kind) and target != source.dtype:
        raise Refused(TypeError, "Cannot change data-type for array of references.")
    array = source if target == source.dtype else Array(source.shape, target)
    view = objects.new_array(run, array, a.deps, a)
    if type(view) is Instance and type(dtype) is Instance and "metadata" in dtype.slots:
        view.slots["dtype"] = dtype
    return view


def _maker(name: str, fill: Any) -> None:
    @function(name)
    def make(
        run: Run,
        shape: Value,
        dtype: Value | None = None,
        order: Value | None = None,
        *,
        device: Value | None = None,
    ) -> Result:
        _check_device(device)
        lengths, kind = reading.shape_of(run, shape), reading.dtype_of(dtype, casting.FLOAT)
        if reading.order_of(order) in "AK":
            raise Refused(ValueError, "only 'C' or 'F' order is permitted")
        if kind is None and not _is_plain_type(dtype):
            return Made(Array())
        return Made(filled(lengths, kind, fill))


@function("empty_like")
def _empty_like(
    run: Run,
    prototype: Value,
    dtype: Value | None = None,
    order: Value | None = None,
    subok: Value | None = None,
    shape: Value | None = None,
    *,
    device: Value | None = None,
) -> Result:
    _check_device(device)
    reading.order_of(order)
    array = reading.array_of(run, prototype)
    kind = reading.dtype_of(dtype, array.dtype)
    if kind is None and not _is_plain_type(dtype):
        raise Unsure
    lengths = reading.shape_of(run, shape) if shape and reading.is_given(shape) else array.shape
    return Made(filled(lengths, kind, None))


@shortcut("numpy._core.numeric.zeros_like")
def _zeros_like(run: Run, a: Value, dtype: Value | None = None) -> Result:
    array = reading.array_of(run, a)
    kind = reading.dtype_of(dtype, array.dtype)
    if kind is None:
        raise Unsure
    return Made(filled(array.shape, kind, 0))


@function("arange")
def _arange(
    run: Run,
    start: Value,
    stop: Value = NONE,
    step: Value = NONE,
    dtype: Value | None = None,
    *,
    device: Value | None = None,
) -> Result:
    _check_device(device)
    given = [start, stop] if reading.is_given(stop) else [Const(0), start]
    given.append(step if reading.is_given(step) else Const(1))
    try:
        parts = [reading.array_of(run, value) for value in given]
    except Unsure:
        return Made(Array((None,), reading.dtype_of(dtype)))
    if any(part.shape != () or part.kind not in "if" for part in parts):
        raise Unsure
    natural = casting.FLOAT if any(part.kind == "f" for part in parts) else casting.INT
    kind = reading.dtype_of(dtype, natural)
    numbers = [part.elements[0] for part in parts if part.elements]
    if numbers[2:] == [0] and all(type(value) is Const for value in given):
        raise Refused(ZeroDivisionError, "division by zero")
    if len(numbers) == 3 and math.isfinite(numbers[0]) and numbers[1:] == [math.inf, 1]:
        raise Refused(ValueError, "Maximum allowed size exceeded")
    exact = all(part.dtype in (casting.INT, casting.FLOAT) for part in parts)
    if len(numbers) < 3 or not exact or not all(abs(number) < 2**50 for number in numbers):
        return Made(Array((None,), kind))
    first, last, stride = numbers
    if abs(stride) < 1e-200 or kind is None or kind.kind not in "iufcO":
        raise Unsure
    shape = (max(math.ceil((last - first) / stride), 0),)
    if not is_small(shape) or any(number != int(number) for number in (first, stride)):
        return Made(Array(shape, kind))
    elements = tuple(first + index * stride for index in range(shape[0]))
    if kind.kind in "iu" and not all(0 <= number < 128 for number in elements) and kind != natural:
        return Made(Array(shape, kind))
    array = casting.converted(Array(shape, casting.OBJECT, elements), kind)
    return Made(array if kind.kind != "O" or natural == casting.INT else Array(shape, kind))


@shortcut("numpy._core.function_base.linspace")
def _linspace(
    run: Run,
    start: Value,
    stop: Value,
    num: Value | None = None,
    endpoint: Value | None = None,
    *,
    dtype: Value | None = None,
    device: Value = NONE,
) -> Result:
    kind = reading.dtype_of(dtype, casting.FLOAT)
    if kind is None or kind.kind != "f" or not is_none(device):
        raise Unsure
    ends = [reading.array_of(run, value) for value in (start, stop)]
    count = num.value if type(num) is Const else None if num else 50
    plain = all(end.shape == () and end.dtype in (casting.INT, casting.FLOAT) for end in ends)
    if type(count) is not int or count < 2 or not plain:
        raise Unsure
    closed = reading.flag_of(run, endpoint, True)
    numbers = [float(end.elements[0]) for end in ends if end.elements]
    if len(numbers) < 2 or not is_small((count,)):
        return Array((count,), kind)
    step = (numbers[1] - numbers[0]) / (count - closed)
    elements = [index * step + numbers[0] for index in range(count - closed)]
    elements += numbers[1 : 1 + closed]
    return casting.converted(Array((count,), casting.FLOAT, tuple(elements)), kind)


@shortcut("numpy.lib._twodim_base_impl.eye")
def _eye(run: Run, N: Value, M: Value = NONE, *, dtype: Value | None = None) -> Result:
    rows = reading.known_integer(run, N)
    columns = rows if is_none(M) else reading.known_integer(run, M)
    kind = reading.dtype_of(dtype, casting.FLOAT)
    if min(rows, columns) < 0 or kind is None or not kind.numeric:
        raise Unsure
    if not is_small((rows, columns)):
        return Array((rows, columns), kind)
    elements = tuple(row == column for row in range(rows) for column in range(columns))
    return casting.converted(Array((rows, columns), casting.BOOL, elements), kind)


def own(run: Run, receiver: Value) -> Array:
    """The array that a method is called on. An instance of a subclass is not understood."""
    array = objects.held(run, receiver)
    if array is None:
        raise Unsure
    return array


def filled(shape: Shape | None, dtype: DType | None, fill: Any) -> Array:
    """An array of one number, or with None of arbitrary content."""
    if dtype is not None and dtype.size is None:
        dtype = DType("U", 4)
    if size_of(shape) == 0 and is_small(shape):
        return Array(shape, dtype, ())
    if fill is None or dtype is None or not dtype.numeric or not is_small(shape):
        return Array(shape, dtype)
    one = casting.converted(Array((), casting.INT, (fill,)), dtype)
    return Array(shape, dtype, one.stretched(shape))


def _converted(
    run: Run, source: Value, dtype: Value | None, order: Value | None, copy: Value, ndmin: int = 0
) -> Result:
    layout = reading.order_of(order, "K")
    if type(copy) is Instance and copy.cls.name == "_CopyMode":
        modes = {"ALWAYS": Const(True), "NEVER": Const(False), "IF_NEEDED": NONE}
        copy = modes.get(string_of(attributes.get(run, copy, "name")) or "", copy)
    kind = reading.dtype_of(dtype)
    if kind is None and dtype is not None and not is_none(dtype):
        if objects.held(run, source) is None or not _is_plain_type(dtype):
            return _blank(run, source, None)
        return _alias(run, source, Array(own(run, source).shape if not ndmin else None))
    source = _through_protocol(run, source, dtype, copy)
    try:
        array = reading.array_of(run, source, kind)
    except Unsure:
        return _blank(run, source, kind)
    if type(source) is Union:
        calling.give_up(run, Arguments([source]), "asarray")
        return Made(array, source)
    if type(copy) is not Const or type(copy.value) not in (bool, type(None)):
        return _alias(run, source, Array(None if ndmin else array.shape, array.dtype))
    if array.kind == "O" and array.elements is None:
        skipping.store_in_unknown(run, Unknown(), None, source)
    if array.shape is not None and len(array.shape) < ndmin <= 32:
        array = Array((1,) * (ndmin - len(array.shape)) + array.shape, array.dtype, array.elements)
    held = objects.held(run, source) if objects.is_array(source) else None
    if held is None or copy.value or _differ(held.dtype, array.dtype):
        if copy.value is False and (held or type(source) is not Instance):
            raise Refused(ValueError, "Unable to avoid copy while creating an array as requested.")
        return Made(array)
    unchanged = kind is None or _same(held, array)
    if unchanged and layout in "KA" and (not ndmin or (held.shape and held.shape == array.shape)):
        return source
    return _alias(run, source, array)


def _through_protocol(run: Run, source: Value, dtype: Value | None, copy: Value) -> Value:
    """What an object's own `__array__` gives, if it has one with source."""
    if type(source) is not Instance or source.cls.scope is None or source.payload is not None:
        return source
    names = ("__array__", "__array_interface__", "__array_struct__")
    hook, *others = (attributes.member(run, source.cls, name) for name in names)
    if type(hook) is not Function or any(others) or not is_none(copy) or reading.is_given(dtype):
        return source
    result = calls.invoke(run, hook, source)
    return result if objects.is_array(result) else source


def _alias(run: Run, source: Value, array: Array) -> Result:
    """An array that may be `source` itself, a view of it or a copy."""
    if objects.held(run, source) is None:
        return _blank(run, source, array.dtype)
    return Made(array, source)


def _blank(run: Run, source: Value, dtype: DType | None) -> Result:
    calling.give_up(run, Arguments([source]), "asarray")
    return Made(Array(None, dtype), source)


def _cast(array: Array, dtype: Value, rule: str) -> Array:
    kind = reading.dtype_of(dtype, casting.FLOAT)
    if kind is None and not _is_plain_type(dtype):
        return Array()
    if casting.can_cast(array.dtype, kind, rule) is False and array.dtype and kind:
        names = casting.name_of(array.dtype), casting.name_of(kind)
        raise Refused(
            TypeError,
            f"Cannot cast array data from {names[0]} to {names[1]} according to the rule {rule!r}",
        )
    return casting.converted(array, kind)


def _same(first: Array, second: Array) -> bool:
    return first.dtype is not None and first.dtype == second.dtype and bool(first.dtype.size)


def _differ(first: DType | None, second: DType | None) -> bool:
    return bool(first and second and first.size and second.size and first != second)


def _is_plain_type(dtype: Value | None) -> bool:
    """Whether an unknown data type adds no dimensions, as one like "(2,)i4" does."""
    cls = class_of(dtype) if dtype else None
    return cls is not None and cls.host is type


def _may_be_subclass(value: Value) -> bool:
    cls = class_of(value)
    if cls is None or (type(value) is Unknown and not value.exact):
        return True
    return cls is not NDARRAY and any(b is NDARRAY or b.foreign for b in cls.mro)


def _check_device(device: Value | None) -> None:
    text = string_of(device)
    if text is not None and text != "cpu":
        raise Refused(
            ValueError, f'Device not understood. Only "cpu" is allowed, but received: {text}'
        )


_maker("zeros", 0)
_maker("empty", None)
calling.export("ndarray", NDARRAY)
NDARRAY.slots["__new__"] = Builtin("ndarray.__new__", lambda run, a: calling.give_up(run, a, "new"))
