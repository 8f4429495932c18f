"""What is known of an array, and the arithmetic of shapes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

MAX_ELEMENTS = 400
"""The largest array whose elements are kept."""

Shape: TypeAlias = tuple[int | None, ...]
Elements: TypeAlias = tuple[Any, ...]


class Unsure(Exception):
    """The model can't tell what NumPy does."""


class Refused(Exception):
    """NumPy raises. `exception` is a builtin class, or the name of one in numpy.exceptions."""

    def __init__(self, exception: type[Exception] | str, message: str) -> None:
        self.exception = exception
        self.message = message


class DType(NamedTuple):
    """A data type in native byte order. The size of a string type is None if it isn't known."""

    kind: str
    size: int | None
    unit: str = ""

    @property
    def numeric(self) -> bool:
        """Whether it is a boolean or a number."""
        return self.kind in "biufc"


@dataclass(frozen=True)
class Array:
    """An array, or what can be turned into one. None stands for whatever isn't known."""

    shape: Shape | None = None
    dtype: DType | None = None
    elements: Elements | None = None
    """The content as host values, in C order."""
    weak: bool = False
    """Whether it is a Python number, which adopts the precision of the other operand."""

    @property
    def axes(self) -> Shape:
        """The shape, of which at least the length must be known."""
        if self.shape is None:
            raise Unsure
        return self.shape

    @property
    def size(self) -> int | None:
        """The number of elements."""
        return size_of(self.shape)

    @property
    def kind(self) -> str:
        """The letter of the data type's kind, or "?"."""
        return self.dtype.kind if self.dtype else "?"

    def taken(self, shape: Shape | None, positions: Iterable[int]) -> Array:
        """An array of the elements at these flat positions, which are read only if needed."""
        if self.elements is None or not is_small(shape):
            return Array(shape, self.dtype)
        return Array(shape, self.dtype, tuple(self.elements[index] for index in positions))

    def stretched(self, shape: Shape | None) -> Elements | None:
        """The elements after broadcasting to `shape`."""
        if self.elements is None or shape is None or not is_small(shape):
            return None
        if self.shape == shape:
            return self.elements
        own = known((1,) * (len(shape) - len(self.axes)) + self.axes)
        steps = [0 if n == 1 else step for n, step in zip(own, strides(own), strict=True)]
        return tuple(self.elements[index] for index in walk(known(shape), steps))


def known(shape: Shape | None) -> tuple[int, ...]:
    """The shape, all of which must be known."""
    if shape is None or None in shape:
        raise Unsure
    return tuple(length or 0 for length in shape)


def size_of(shape: Shape | None) -> int | None:
    """The number of elements in an array of this shape."""
    return None if shape is None or None in shape else math.prod(known(shape))


def is_small(shape: Shape | None) -> bool:
    """Whether the elements of an array of this shape are kept."""
    if shape is None or None in shape:
        return False
    return math.prod(length or 1 for length in shape) <= MAX_ELEMENTS


def strides(shape: Sequence[int]) -> list[int]:
    """The distance between neighbours along each axis, in elements."""
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def walk(shape: Sequence[int], steps: Sequence[int]) -> list[int]:
    """The flat positions that these steps visit, in C order."""
    positions = [0]
    for length, step in zip(shape, steps, strict=True):
        positions = [start + index * step for start in positions for index in range(length)]
    return positions


def transposed(array: Array, order: Sequence[int]) -> Array:
    """The array with its axes in this order."""
    shape = tuple(array.axes[axis] for axis in order)
    if array.elements is None:
        return Array(shape, array.dtype)
    steps = strides(known(array.shape))
    return array.taken(shape, walk(known(shape), [steps[axis] for axis in order]))


def lanes(array: Array, axes: Sequence[int]) -> list[Elements] | None:
    """The elements in groups that run along these axes."""
    if array.elements is None:
        return None
    shape = known(array.shape)
    others = [axis for axis in range(len(shape)) if axis not in axes]
    elements = transposed(array, [*others, *axes]).elements or ()
    length = math.prod(shape[axis] for axis in axes)
    count = math.prod(shape[axis] for axis in others)
    return [elements[index * length : (index + 1) * length] for index in range(count)]


def from_lanes(shape: Shape, dtype: DType | None, axis: int, rows: Iterable[Elements]) -> Array:
    """The array whose lanes along one axis are `rows`."""
    moved = (*shape[:axis], *shape[axis + 1 :], shape[axis])
    order = [*range(axis), len(shape) - 1, *range(axis, len(shape) - 1)]
    return transposed(Array(moved, dtype, tuple(item for row in rows for item in row)), order)


def broadcast(shapes: Sequence[Shape | None]) -> Shape | None:
    """The shape that these broadcast to."""
    present = [shape for shape in shapes if shape is not None]
    result: list[int | None] = []
    for axis in range(-max(map(len, present), default=0), 0):
        lengths = {shape[axis] for shape in present if len(shape) >= -axis} - {1}
        sure = lengths - {None}
        if len(sure) > 1:
            listed = " ".join(shown(shape).replace(" ", "") for shape in present)
            raise Refused(
                ValueError, f"operands could not be broadcast together with shapes {listed}"
            )
        result.append((sure or lengths or {1}).pop())
    return tuple(result) if len(present) == len(shapes) else None


def fits(shape: Shape, target: Shape) -> bool:
    """Whether `shape` may broadcast to exactly `target`."""
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(a in (1, b, None) or b is None for a, b in pairs)


def axis_index(axis: int, dimensions: int) -> int:
    """An axis counted from the front."""
    if not -dimensions <= axis < dimensions:
        message = f"axis {axis} is out of bounds for array of dimension {dimensions}"
        raise Refused("AxisError", message)
    return axis % dimensions


def common(arrays: Sequence[Array]) -> Array:
    """What is true of each of these."""
    first = arrays[0]
    if any(array.weak != first.weak for array in arrays):
        return Array(common([Array(array.shape) for array in arrays]).shape)
    shapes = [array.shape for array in arrays if array.shape is not None]
    shape = None
    if len(shapes) == len(arrays) and len(set(map(len, shapes))) == 1:
        shape = tuple(n[0] if len(set(n)) == 1 else None for n in zip(*shapes, strict=True))
    dtype = first.dtype if all(array.dtype == first.dtype for array in arrays) else None
    return Array(shape, dtype, None, first.weak)


def shown(shape: Shape) -> str:
    """A shape as messages show it."""
    return str(shape).replace("None", "…")
