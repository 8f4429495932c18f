"""Naming data types, promoting them, and converting elements between them."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Sequence
from typing import Any

from willraise.models.libraries.numpy.facts import Array, DType, Refused, Unsure

BOOL, INT, FLOAT = DType("b", 1), DType("i", 8), DType("f", 8)
COMPLEX, OBJECT = DType("c", 16), DType("O", 8)

NAMED: dict[str, DType] = {
    "bool": BOOL,
    **{f"int{8 * size}": DType("i", size) for size in (1, 2, 4, 8)},
    **{f"uint{8 * size}": DType("u", size) for size in (1, 2, 4, 8)},
    **{f"float{8 * size}": DType("f", size) for size in (2, 4, 8)},
    **{f"complex{8 * size}": DType("c", size) for size in (8, 16)},
    "object": OBJECT,
}
NAMES = {dtype: name for name, dtype in NAMED.items()}
CODES = dict(zip("?bhilBHILefdFDO", NAMED.values(), strict=True))
ALIASES = {
    **{"bool_": "bool", "byte": "int8", "short": "int16", "intc": "int32", "int_": "int64"},
    **{"intp": "int64", "ubyte": "uint8", "ushort": "uint16", "uintc": "uint32"},
    **{"uint": "uint64", "uintp": "uint64", "half": "float16", "single": "float32"},
    **{"double": "float64", "csingle": "complex64", "cdouble": "complex128", "object_": "object"},
}
OF_HOST = {bool: BOOL, int: INT, float: FLOAT, complex: COMPLEX, object: OBJECT}
CASTINGS = ("no", "equiv", "safe", "same_kind", "unsafe")

_SIZED = re.compile(r"[<=|]?([biufcUS])([1-9]\d{0,5})")
_DATED = re.compile(r"[<=]?(M8|m8|datetime64|timedelta64)\[([YMWDhms]|[mun]s)\]")
_OTHER_NAMES = re.compile(
    r"u?long(long)?|c?longdouble|(str|bytes|void|unicode)_?|(float|complex|u?int)\d+|.\d*"
    r"|datetime64|timedelta64"
)
_RANKS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def parse(text: str) -> DType:
    """The data type that a string names."""
    name = ALIASES.get(text, text)
    simple = {"int": INT, "float": FLOAT, "complex": COMPLEX, **NAMED}.get(name)
    if simple is not None:
        return simple
    if text in CODES and text not in "lL":  # The size of a C long depends on the platform.
        return CODES[text]
    if match := _SIZED.fullmatch(text):
        dtype = DType(match[1], int(match[2]) * (4 if match[1] == "U" else 1))
        if dtype in NAMES or dtype.kind in "US":
            return dtype
    elif match := _DATED.fullmatch(text):
        return DType("M" if match[1][0] in "Md" else "m", 8, match[2])
    # Other packages register names of their own, such as bfloat16.
    elsewhere = _OTHER_NAMES.fullmatch(text) or re.search(r"float|int\d", text)
    if re.fullmatch(r"[A-Za-z][a-z_]+\d*", text) and not elsewhere:
        raise Refused(TypeError, f"data type {text!r} not understood")
    raise Unsure


def name_of(dtype: DType) -> str | None:
    """A data type's `name`."""
    if dtype.unit:
        return f"{'datetime64' if dtype.kind == 'M' else 'timedelta64'}[{dtype.unit}]"
    return NAMES.get(dtype)


def promote(first: DType | None, second: DType | None) -> DType | None:
    """The smallest type that holds both."""
    if first is None or second is None:
        return None
    if first == second:
        return first
    if OBJECT in (first, second):
        return OBJECT
    if first.numeric and second.numeric:
        return next(d for d in _BY_WIDTH if _is_safe(first, d) and _is_safe(second, d))
    if first.kind == second.kind == "U":
        return DType("U", first.size and second.size and max(first.size, second.size))
    if "U" in (first.kind, second.kind) and (first.numeric or second.numeric):
        return DType("U", None)
    return None


def result_type(arrays: Sequence[Array]) -> DType | None:
    """The type in which these operands meet. Python's numbers bring only their kind."""
    if any(array.dtype is None for array in arrays) or not arrays:
        return None
    strong = [array.dtype for array in arrays if array.dtype and not array.weak]
    weak = [array.dtype for array in arrays if array.dtype and array.weak]
    # Promotion is not associative, and NumPy starts from the highest kind.
    ordered = sorted(strong or weak, key=lambda dtype: -_RANKS.get(dtype.kind, 4))
    result: DType | None = ordered[0]
    for dtype in ordered[1:]:
        result = promote(result, dtype)
    for dtype in weak:
        if result is None or not result.numeric:
            return result if result == OBJECT else None
        if _RANKS[dtype.kind] > _RANKS[result.kind]:
            result = promote(result, DType("c", 8) if result.kind == "f" else dtype)
    return result


def can_cast(source: DType | None, target: DType | None, casting: str) -> bool | None:
    """`numpy.can_cast`."""
    if source is None or target is None or source.size is None:
        return None
    if source == target:
        return True
    if source not in NAMES or target not in NAMES:
        return None
    if casting in ("no", "equiv", "unsafe"):
        return casting == "unsafe"
    if casting == "same_kind" or OBJECT in (source, target):
        return "buifcO".index(source.kind) <= "buifcO".index(target.kind)
    return _is_safe(source, target)


def limits(dtype: DType) -> tuple[int, int]:
    """The least and the greatest value of an integer type."""
    bits = 8 * (dtype.size or 0)
    return (0, 2**bits - 1) if dtype.kind == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def converted(array: Array, dtype: DType | None, from_python: bool = False) -> Array:
    """The array in another type. Python's own numbers are checked where NumPy's would wrap."""
    if dtype is not None and dtype.size is None and array.kind == dtype.kind:
        dtype = array.dtype
    if dtype is None or array.elements is None:
        return Array(array.shape, dtype)
    if dtype == array.dtype:
        return Array(array.shape, dtype, array.elements)
    checked = from_python or array.weak or array.kind == "O"
    try:
        elements = tuple(convert(element, dtype, checked) for element in array.elements)
    except Unsure:
        return Array(array.shape, dtype)
    return Array(array.shape, dtype, elements)


def convert(element: Any, dtype: DType, checked: bool = False) -> Any:
    """One element in a type."""
    if dtype.kind == "O":
        return element
    if dtype.kind == "U" and type(element) is str and dtype.size:
        return element[: dtype.size // 4]
    if not dtype.numeric or type(element) is bytes:
        raise Unsure
    if dtype.kind == "b":
        if type(element) is str:
            raise Unsure
        return bool(element)
    if dtype.kind == "c":
        if element is None or type(element) is str or dtype != COMPLEX:
            raise Unsure
        return _by_python(complex, element)
    if type(element) is complex and not checked:
        raise Unsure
    if dtype.kind == "f":
        return _rounded(math.nan if element is None else _by_python(float, element), dtype)
    return _integer(element, dtype, checked or type(element) is str)


def _integer(element: Any, dtype: DType, checked: bool) -> int:
    least, most = limits(dtype)
    if type(element) is float and not checked and not least <= element <= most:
        raise Unsure
    number: int = _by_python(int, element)
    if checked and not least <= number <= most:
        raise Refused(OverflowError, f"Python integer out of bounds for {NAMES[dtype]}")
    return (number - least) % (most - least + 1) + least


def _by_python(kind: type, element: Any) -> Any:
    try:
        return kind(element)
    except (ValueError, TypeError, OverflowError) as problem:
        raise Refused(type(problem), str(problem)) from None


def _rounded(number: float, dtype: DType) -> float:
    if dtype == FLOAT:
        return number
    code = "f" if dtype.size == 4 else "e"
    try:
        rounded: float = struct.unpack(code, struct.pack(code, number))[0]
    except OverflowError:
        raise Unsure from None
    return rounded


def _is_safe(source: DType, target: DType) -> bool:
    size, room = source.size or 0, target.size or 0
    if source.kind == "b" or (source.kind == target.kind and size <= room):
        return True
    if source.kind == "u" and target.kind == "i":
        return size < room
    if target.kind not in "fc" or source.kind == "c":
        return False
    precision = room // 2 if target.kind == "c" else room
    return size <= precision if source.kind == "f" else size < precision or precision == 8


_BY_WIDTH = sorted(
    (dtype for dtype in NAMES if dtype.numeric),
    key=lambda dtype: (_RANKS[dtype.kind], dtype.size or 0),
)
