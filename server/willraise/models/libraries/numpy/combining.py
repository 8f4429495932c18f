"""The functions that make one array out of several."""

from __future__ import annotations

from willraise.models.libraries.numpy import casting, objects, reading
from willraise.models.libraries.numpy.calling import Made, Result, function, method
from willraise.models.libraries.numpy.facts import (
    Array,
    DType,
    Refused,
    Unsure,
    axis_index,
    broadcast,
    from_lanes,
    is_small,
    lanes,
    shown,
)
from willraise.models.libraries.numpy.indexing import nonzero
from willraise.models.toolkit import NONE, Const, Run, Seq, Value, containers, is_exact


@function("concatenate")
def _concatenate(
    run: Run,
    arrays: Value,
    /,
    axis: Value | None = None,
    out: Value = NONE,
    *,
    dtype: Value = NONE,
    casting: Value | None = None,
) -> Result:
    if type(arrays) is not Seq or not is_exact(arrays.items) or arrays.shuffled:
        raise Unsure
    if reading.is_given(out) or reading.is_given(dtype):
        raise Unsure
    if reading.casting_of(casting, "same_kind") != "same_kind":
        raise Unsure
    parts = [reading.array_of(run, item) for item in arrays.items]
    if not parts:
        raise Refused(ValueError, "need at least one array to concatenate")
    if axis is not None and not reading.is_given(axis):
        raise Unsure
    if not parts[0].axes:
        raise Refused(ValueError, "zero-dimensional arrays cannot be concatenated")
    return _joined(parts, reading.known_integer(run, axis or Const(0)))


@function("where")
def _where(run: Run, condition: Value, /, *choices: Value) -> Result:
    if not choices:
        return _nonzero(run, condition)
    if len(choices) == 1:
        raise Refused(ValueError, "either both or neither of x and y should be given")
    test, *options = (reading.array_of(run, value) for value in (condition, *choices))
    if len(options) > 2:
        raise Unsure
    shape, dtype = broadcast([one.shape for one in (test, *options)]), casting.result_type(options)
    if dtype is not None and dtype.kind in "iu" and dtype != casting.INT:
        return Made(Array(shape, dtype))
    picks = test.stretched(shape)
    first, second = (casting.converted(one, dtype).stretched(shape) for one in options)
    if picks is None or first is None or second is None:
        return Made(Array(shape, dtype))
    elements = tuple(a if pick else b for pick, a, b in zip(picks, first, second, strict=True))
    return Made(Array(shape, dtype, elements))


@method("nonzero")
def _nonzero(run: Run, a: Value, /) -> Value:
    array = reading.array_of(run, a)
    if not array.axes:
        raise Unsure
    return containers.make_tuple(run, (objects.new_array(run, i, a.deps) for i in nonzero(array)))


@method("dot")
@function("dot")
def _dot(run: Run, a: Value, b: Value, out: Value = NONE) -> Result:
    left, right = reading.array_of(run, a), reading.array_of(run, b)
    if reading.is_given(out):
        raise Unsure
    if not left.axes or not right.axes:
        return Array(left.axes or right.axes, _product_type(left, right))
    _check_aligned(left, right)
    others = (*right.axes[:-2], right.axes[-1]) if len(right.axes) > 1 else ()
    return Array((*left.axes[:-1], *others), _product_type(left, right))


@method("__matmul__")
@function("matmul", places=("numpy", "numpy._core", "numpy._core.numeric"))
def _matmul(run: Run, a: Value, b: Value, /) -> Result:
    left, right = reading.array_of(run, a), reading.array_of(run, b)
    dtype = _product_type(left, right)
    if not left.axes or not right.axes:
        raise Refused(ValueError, "matmul: Input operand does not have enough dimensions")
    _check_aligned(left, right)
    stack = broadcast([left.axes[:-2], right.axes[:-2]]) or ()
    columns = right.axes[-1:] if len(right.axes) > 1 else ()
    return Array((*stack, *left.axes[-2:-1], *columns), dtype)


@method("__rmatmul__")
def _reflected_matmul(run: Run, b: Value, a: Value, /) -> Result:
    return _matmul(run, a, b)


def _joined(parts: list[Array], axis: int) -> Array:
    count = len(parts[0].axes)
    place = axis_index(axis, count)
    if any(len(part.axes) != count for part in parts):
        raise Refused(ValueError, "all the input arrays must have same number of dimensions")
    shape: list[int | None] = []
    for index, lengths in enumerate(zip(*(part.axes for part in parts), strict=True)):
        sure = [length for length in lengths if length is not None]
        if index == place:
            shape.append(sum(sure) if len(sure) == len(lengths) else None)
        elif len(set(sure)) > 1:
            raise Refused(
                ValueError,
                "all the input array dimensions except for the concatenation axis must match "
                f"exactly, but along dimension {index} they are {sorted(set(sure))}",
            )
        else:
            shape.append(sure[0] if sure else None)
    dtype = casting.result_type(parts)
    if not is_small(tuple(shape)):
        return Array(tuple(shape), dtype)
    groups = [lanes(casting.converted(part, dtype), [place]) for part in parts]
    present = [group for group in groups if group is not None]
    if len(present) < len(groups):
        return Array(tuple(shape), dtype)
    rows = (tuple(x for piece in pieces for x in piece) for pieces in zip(*present, strict=True))
    return from_lanes(tuple(shape), dtype, place, rows)


def _check_aligned(left: Array, right: Array) -> None:
    inner = {left.axes[-1], right.axes[-2 if len(right.axes) > 1 else 0]}
    if len(inner - {None}) > 1:
        raise Refused(ValueError, f"shapes {shown(left.axes)} and {shown(right.axes)} not aligned")


def _product_type(left: Array, right: Array) -> DType | None:
    if left.kind not in "biufc?" or right.kind not in "biufc?":
        raise Unsure
    return casting.promote(left.dtype, right.dtype)
