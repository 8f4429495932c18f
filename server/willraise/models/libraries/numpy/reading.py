"""Reading the arguments of NumPy's functions: arrays, data types, shapes and flags."""

from __future__ import annotations

from typing import Any

from willraise.models.libraries.numpy import casting, objects
from willraise.models.libraries.numpy.facts import (
    Array,
    DType,
    Refused,
    Shape,
    Unsure,
    common,
    is_small,
    shown,
)
from willraise.models.toolkit import (
    Bound,
    Class,
    Const,
    Function,
    Instance,
    Iterator,
    Run,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    attributes,
    class_of,
    conditions,
    containers,
    is_exact,
    is_none,
    string_of,
)

_MAX_NESTING = 12
_PROTOCOLS = ("__len__", "__getitem__", "__array__", "__array_interface__", "__array_struct__")


def array_of(run: Run, value: Value, dtype: DType | None = None, depth: int = 0) -> Array:
    """A value as `numpy.asarray` sees it, converted if `dtype` is given."""
    array = objects.held(run, value)
    if array is not None:
        if dtype is not None and depth and not objects.is_array(value) and dtype.kind in "iu":
            # A NumPy scalar in a list is checked for some targets, and wraps for others.
            exact = casting.can_cast(array.dtype, dtype, "safe")
            return casting.converted(array, dtype) if exact else Array((), dtype)
        if dtype == casting.OBJECT and depth and not objects.is_array(value):
            return Array((), dtype)
        return array if dtype is None else casting.converted(array, dtype)
    if type(value) is Union:
        try:
            return common([array_of(run, option, dtype, depth) for option in value.options])
        except Refused:
            raise Unsure from None
    if type(value) is Seq and is_exact(value.items) and depth < _MAX_NESTING:
        run.step(len(value.items) // 8)
        array = _stacked([array_of(run, item, dtype, depth + 1) for item in value.items], dtype)
        if value.shuffled:
            return Array(array.shape, array.dtype)
        if array.elements is not None and array.kind == "O" and dtype is None:
            return array_of(run, value, casting.OBJECT, depth)
        return array
    if type(value) is Const and type(value.value) is range:
        numbers = value.value
        if max(abs(numbers.start), abs(numbers.stop)) >= 2**62:
            raise Unsure
        elements = tuple(numbers) if is_small((len(numbers),)) else None
        array = Array((len(numbers),), casting.INT if numbers else casting.FLOAT, elements)
    else:
        array = _single(run, value)
    return array if dtype is None else casting.converted(array, dtype, from_python=True)


def dtype_of(value: Value | None, default: DType | None = None) -> DType | None:
    """The data type that an argument names, None if that isn't known, `default` if not given."""
    if value is None or is_none(value):
        return default
    if type(value) is Class:
        return objects.dtype_of_class(value)
    text = string_of(value)
    if text is not None:
        try:
            return DType("U", None) if text in ("U", "str") else casting.parse(text)
        except Unsure:
            return None
    if type(value) is Const and type(value.value) in (int, float, bool):
        raise Refused(TypeError, f"Cannot interpret '{value.value}' as a data type")
    return objects.dtype_held(value)


def is_given(value: Value | None) -> bool:
    """Whether an optional argument is passed and is not None, which must be known."""
    if value is None or is_none(value):
        return False
    if type(value) is Union or (type(value) is Unknown and value.cls is None):
        raise Unsure
    return True


def integer_of(run: Run, value: Value) -> int | None:
    """An argument that must be an integer; None if it isn't known which."""
    array = objects.held(run, value)
    if array is not None and array.shape == () and array.kind in "iu":
        return int(array.elements[0]) if array.elements else None
    if type(value) is Const and type(value.value) is int:
        if abs(value.value) >= 2**31:
            raise Unsure
        return value.value
    cls = class_of(value)
    if cls is not None and cls.host is int:
        return None
    if type(value) is Union and all(getattr(class_of(o), "host", 0) is int for o in value.options):
        return None
    plain = type(value) in (Const, Seq) and cls and cls.host in (float, str, complex, list, tuple)
    if cls is not None and (plain or (array and array.shape == () and array.kind == "f")):
        raise Refused(TypeError, f"{cls.name!r} object cannot be interpreted as an integer")
    raise Unsure


def known_integer(run: Run, value: Value) -> int:
    """An integer argument, whose value must be known."""
    number = integer_of(run, value)
    if number is None:
        raise Unsure
    return number


def integers_of(run: Run, value: Value) -> Shape:
    """An integer or a sequence of them, such as a shape."""
    if type(value) is Seq and is_exact(value.items) and not value.shuffled:
        return tuple(
            None if type(item) is Unknown else integer_of(run, item) for item in value.items
        )
    array = array_of(run, value)
    if array.elements is not None and len(array.axes) == 1 and array.kind in "iu":
        return array.elements
    if type(value) is Seq:
        raise Unsure
    return (integer_of(run, value),)


def shape_of(run: Run, value: Value) -> Shape | None:
    """The shape of an array that is to be made."""
    try:
        shape = integers_of(run, value)
    except Unsure:
        return None
    if any(length is not None and length < 0 for length in shape):
        raise Refused(ValueError, "negative dimensions are not allowed")
    return shape if len(shape) <= 32 else None


def flag_of(run: Run, value: Value | None, default: bool = False) -> bool:
    """A boolean argument, which must be known."""
    outcome = default if value is None else conditions.truth(run, value)
    if outcome is None:
        raise Unsure
    return outcome


def order_of(value: Value | None, default: str = "C") -> str:
    """An `order` argument, or "?"."""
    if value is None or is_none(value):
        return default
    text = string_of(value)
    if text is not None and text.upper() not in ("C", "F", "A", "K"):
        raise Refused(ValueError, f"order must be one of 'C', 'F', 'A', or 'K' (got {text!r})")
    return "?" if text is None else text.upper()


def casting_of(value: Value | None, default: str) -> str:
    """A `casting` argument."""
    text = default if value is None else string_of(value)
    if text is None or text == "same_value":
        raise Unsure
    if text not in casting.CASTINGS:
        listed = ", ".join(map(repr, casting.CASTINGS))
        raise Refused(ValueError, f"casting must be one of {listed} (got {text!r})")
    return text


def constant_array(constant: Any) -> Array:
    """A Python constant as an array of no dimensions."""
    kind = type(constant)
    if kind is int and not -(2**63) <= constant < 2**63:
        raise Unsure
    if kind in (bool, int, float, complex):
        return Array((), casting.OF_HOST[kind], (constant,), weak=kind is not bool)
    if kind is str and "\0" not in constant:
        return Array((), DType("U", 4 * max(len(constant), 1)), (constant,))
    if constant is None:
        return Array((), casting.OBJECT, (None,))
    raise Unsure


def _single(run: Run, value: Value) -> Array:
    if type(value) is Const:
        return constant_array(value.value)
    if type(value) is Unknown and value.cls is not None and value.exact:
        if value.cls.host in (bool, int, float, str):
            weak = value.cls.host in (int, float)
            return Array((), objects.dtype_of_class(value.cls), weak=weak)
    elif type(value) in (Table, Function, Iterator) or (
        type(value) is Bound and type(value.function) is Function
    ):
        return Array((), casting.OBJECT)
    elif type(value) is Instance and containers.unwrapped(value) is value:
        plain = all(base.scope is not None for base in value.cls.mro[:-1])
        hooks = (*_PROTOCOLS, "__getattr__", "__array_ufunc__", "__array_priority__", "__buffer__")
        if plain and not any(attributes.find_plainly(run, value, name) for name in hooks):
            return Array((), casting.OBJECT)
    raise Unsure


def _stacked(parts: list[Array], dtype: DType | None) -> Array:
    if not parts:
        return Array((0,), dtype or casting.FLOAT, ())
    shapes = {part.axes for part in parts}
    if len(shapes) > 1:
        if dtype == casting.OBJECT and () in shapes:
            return Array((len(parts),), dtype)
        if any(None in shape for shape in shapes) or (dtype and not dtype.numeric):
            raise Unsure
        listed = " and ".join(sorted(map(shown, shapes))[:2])
        raise Refused(
            ValueError,
            f"setting an array element with a sequence: the parts have shapes {listed}",
        )
    shape = (len(parts), *parts[0].axes)
    dtypes = dict.fromkeys(part.dtype for part in parts if part.size != 0)
    result = next(iter(dtypes), None if dtype is None and len(parts) > 1 else parts[0].dtype)
    for other in dtypes:
        result = casting.promote(result, other)
    if dtype == casting.OBJECT and None in shape:
        raise Unsure
    if not is_small(shape):
        return Array(shape, result)
    elements: list[Any] = []
    for part in parts:
        more = casting.converted(part, result).elements
        if more is None:
            return Array(shape, result)
        elements += more
    return Array(shape, result, tuple(elements))
