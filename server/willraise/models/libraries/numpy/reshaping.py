"""The same elements in another shape or order."""

from __future__ import annotations

import math

from willraise.models.libraries.numpy import objects, reading
from willraise.models.libraries.numpy.attributes import BOTH, length_value
from willraise.models.libraries.numpy.calling import Made, Result, method, shortcut
from willraise.models.libraries.numpy.creation import own
from willraise.models.libraries.numpy.facts import (
    Array,
    Refused,
    Shape,
    Unsure,
    axis_index,
    broadcast,
    fits,
    from_lanes,
    is_small,
    known,
    lanes,
    shown,
    transposed,
)
from willraise.models.toolkit import NONE, Const, Run, Seq, Value, containers, is_none

_STRIDES = "numpy.lib._stride_tricks_impl"


@method("reshape", of=BOTH)
def _reshape(
    run: Run, a: Value, shape: Value, /, *more: Value, order: Value | None = None
) -> Result:
    array = own(run, a)
    if is_none(shape) or reading.order_of(order) == "K":
        raise Unsure
    wanted = reading.integers_of(run, containers.make_tuple(run, (shape, *more)) if more else shape)
    elements = array.elements if reading.order_of(order) == "C" else None
    result = Array(_resolved(wanted, array.size), array.dtype, elements)
    return Made(result, a) if objects.is_array(a) else result


@method("ravel", of=BOTH)
def _ravel(run: Run, a: Value, /, order: Value | None = None) -> Result:
    return Made(_flat(own(run, a), order), a if objects.is_array(a) else None)


@method("flatten", of=BOTH)
def _flatten(run: Run, a: Value, /, order: Value | None = None) -> Result:
    return Made(_flat(own(run, a), order))


@method("transpose")
def _transpose(run: Run, a: Value, axes: Value = NONE, /, *more: Value) -> Result:
    array = own(run, a)
    count = len(array.axes)
    if not reading.is_given(axes):
        return Made(transposed(array, range(count)[::-1]), a)
    given = known(
        reading.integers_of(run, containers.make_tuple(run, (axes, *more)) if more else axes)
    )
    if len(given) != count:
        raise Refused(ValueError, "axes don't match array")
    order: list[int] = []
    for axis in given:
        if axis_index(axis, count) in order:
            raise Refused(ValueError, "repeated axis in transpose")
        order.append(axis % count)
    return Made(transposed(array, order), a)


@method("swapaxes")
def _swap_axes(run: Run, a: Value, first: Value, second: Value, /) -> Result:
    array = own(run, a)
    order = list(range(len(array.axes)))
    i, j = (axis_index(reading.known_integer(run, axis), len(order)) for axis in (first, second))
    order[i], order[j] = j, i
    return Made(transposed(array, order), a)


@method("squeeze")
def _squeeze(run: Run, a: Value, /, axis: Value = NONE) -> Result:
    array = own(run, a)
    shape = known(array.shape)
    dropped = [index for index, length in enumerate(shape) if length == 1]
    if reading.is_given(axis):
        if not shape or type(axis) is Seq:
            raise Unsure
        dropped = [axis_index(reading.known_integer(run, axis), len(shape))]
        if shape[dropped[0]] != 1:
            message = "cannot select an axis to squeeze out which has size not equal to one"
            raise Refused(ValueError, message)
    kept = tuple(length for index, length in enumerate(shape) if index not in dropped)
    return Made(Array(kept, array.dtype, array.elements), a) if dropped else a


@method("repeat")
def _repeat(run: Run, a: Value, /, repeats: Value, axis: Value = NONE) -> Result:
    array, counts = own(run, a), reading.array_of(run, repeats)
    if not reading.is_given(axis):
        array, axis = _flat(array, None), Const(0)
    if counts.kind != "i" or len(counts.axes) > 1 or not array.axes:
        raise Unsure
    place = axis_index(reading.known_integer(run, axis), len(array.axes))
    before, length, after = array.axes[:place], array.axes[place], array.axes[place + 1 :]
    if not fits(counts.axes, (length,)):
        raise Refused(ValueError, "operands could not be broadcast together")
    if counts.elements is None or not length:
        return Array((*before, None, *after), array.dtype)
    if any(count < 0 for count in counts.elements):
        raise Refused(ValueError, "repeats may not contain negative values.")
    total = counts.elements[0] * length if counts.size == 1 else sum(counts.elements)
    shape = (*before, total, *after)
    groups = lanes(array, [place]) if is_small(shape) else None
    if groups is None:
        return Array(shape, array.dtype)
    each = counts.stretched((length,)) or ()
    rows = (tuple(x for x, n in zip(row, each, strict=True) for _ in range(n)) for row in groups)
    return from_lanes(shape, array.dtype, place, rows)


@method("diagonal")
def _diagonal(run: Run, a: Value, /) -> Result:
    array = own(run, a)
    if len(array.axes) < 2:
        raise Refused(ValueError, "diag requires an array of at least two dimensions")
    if len(array.axes) > 2:
        raise Unsure
    rows, columns = known(array.shape)
    count = min(rows, columns)
    return Made(array.taken((count,), (i * (columns + 1) for i in range(count))), a)


@method("conj", "conjugate", of=BOTH)
def _conjugate(run: Run, a: Value, /) -> Result:
    array = own(run, a)
    if array.kind == "c":
        return Array(array.shape, array.dtype)
    if array.kind not in "iuf":
        raise Unsure
    return a


@shortcut(f"{_STRIDES}.broadcast_to")
def _broadcast_to(run: Run, array: Value, shape: Value, subok: Value | None = None) -> Result:
    source, wanted = reading.array_of(run, array), reading.shape_of(run, shape)
    if wanted is None:
        raise Unsure
    if not fits(source.axes, wanted):
        raise Refused(
            ValueError, f"could not broadcast shape {shown(source.axes)} to {shown(wanted)}"
        )
    return Made(Array(wanted, source.dtype, source.stretched(wanted)), _base(array))


@shortcut(f"{_STRIDES}.broadcast_shapes")
def _broadcast_shapes(run: Run, *args: Value) -> Value:
    shape = broadcast([reading.shape_of(run, value) for value in args])
    if shape is None or not args:
        raise Unsure
    source = containers.make_tuple(
        run, args, containers.deep_deps(containers.make_tuple(run, args))
    )
    return containers.make_tuple(run, (length_value(n, source) for n in shape), source.deps)


@shortcut(f"{_STRIDES}.broadcast_arrays")
def _broadcast_arrays(run: Run, *args: Value, subok: Value | None = None) -> Value:
    arrays = [reading.array_of(run, value) for value in args]
    shape = broadcast([array.axes for array in arrays])
    results = [
        objects.new_array(
            run,
            Array(shape, array.dtype, array.stretched(shape)),
            containers.deep_deps(value, 2),
            _base(value),
        )
        for array, value in zip(arrays, args, strict=True)
    ]
    return containers.make_tuple(run, results)


def _base(value: Value) -> Value | None:
    if len(containers.options_of(value)) > 1:
        raise Unsure
    return value if objects.is_array(value) else None


def _flat(array: Array, order: Value | None) -> Array:
    in_order = reading.order_of(order) == "C" or (array.shape is not None and len(array.shape) < 2)
    return Array((array.size,), array.dtype, array.elements if in_order else None)


def _resolved(wanted: Shape, size: int | None) -> Shape:
    free = [length for length in wanted if length is not None and length < 0]
    if len(free) > 1:
        raise Refused(ValueError, "can only specify one unknown dimension")
    if free not in ([], [-1]) or len(wanted) > 32:
        raise Unsure
    if size is None or None in wanted:
        return tuple(None if length == -1 else length for length in wanted)
    fixed = math.prod(length for length in known(wanted) if length != -1)
    if (fixed == 0 or size % fixed) if free else fixed != size:
        message = f"cannot reshape array of size {size} into shape {shown(wanted)}"
        raise Refused(ValueError, message)
    return tuple(size // fixed if length == -1 else length for length in wanted)
