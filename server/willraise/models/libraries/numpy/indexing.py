"""Reading and assigning items of arrays."""

from __future__ import annotations

from typing import NamedTuple

from willraise.models.libraries.numpy import casting, objects, reading
from willraise.models.libraries.numpy.calling import Made, Result, function, method
from willraise.models.libraries.numpy.creation import own
from willraise.models.libraries.numpy.facts import (
    Array,
    Elements,
    Refused,
    Shape,
    Unsure,
    axis_index,
    broadcast,
    fits,
    is_small,
    known,
    shown,
    strides,
)
from willraise.models.toolkit import (
    NONE,
    Const,
    Run,
    Seq,
    Unknown,
    Value,
    boolean,
    containers,
    is_exact,
    skipping,
    string_of,
)

_INVALID = (
    "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and integer or "
    "boolean arrays are valid indices"
)


class Picked(NamedTuple):
    """What an index picks."""

    shape: Shape
    positions: list[int] | None
    is_view: bool
    is_element: bool


class _Axis(NamedTuple):
    """An axis of the result, and how far each of its positions is into the array."""

    length: int | None
    offsets: list[int] | None


_Part = Array | slice | str | None
"""An index array, a slice, "..." or ":" for an unknown slice, or None for a new axis."""


@method("__getitem__")
def _get_item(run: Run, a: Value, index: Value, /) -> Result:
    array = own(run, a)
    selection = select(array, _parts(run, array, index))
    if selection.positions is None:
        result = Array(selection.shape, array.dtype)
    else:
        result = array.taken(selection.shape, selection.positions)
    if not selection.is_element:
        return Made(result, a if selection.is_view else None)
    if array.dtype is None:
        raise Unsure
    return result


@method("__setitem__")
def _set_item(run: Run, a: Value, index: Value, value: Value, /) -> Value:
    array = own(run, a)
    selection = select(array, _parts(run, array, index))
    if array.dtype is None or (array.kind == "O" and type(value) is not Const):
        skipping.store_in_unknown(run, Unknown(), None, value)
        raise Unsure
    source = reading.array_of(run, value, array.dtype, depth=1)
    if selection.is_element and source.shape != ():
        raise Unsure
    elements = spread(source, selection.shape)
    content = array.elements
    if selection.positions is not None and len(set(selection.positions)) == array.size:
        content = content or (None,) * len(selection.positions)
    if elements is None or content is None or selection.positions is None:
        objects.overwrite(run, a, None)
        return NONE
    changed = list(content)
    for position, element in zip(selection.positions, elements, strict=True):
        changed[position] = element
    objects.overwrite(run, a, tuple(changed), containers.deep_deps(value, 2))
    return NONE


@function("copyto")
def _copy_to(run: Run, dst: Value, src: Value, casting: Value | None = None) -> Value:
    rule = reading.casting_of(casting, "same_kind")
    if type(dst) in (Const, Seq):
        raise Refused(TypeError, "copyto() argument 1 must be a numpy.ndarray")
    if not objects.is_array(dst):
        raise Unsure
    return _fill_from(run, dst, src, rule)


@method("fill")
def _fill(run: Run, a: Value, value: Value, /) -> Value:
    if type(value) is not Const or type(value.value) is range:
        raise Unsure
    return _fill_from(run, a, value, "unsafe")


@method("take")
def _take(
    run: Run,
    a: Value,
    /,
    indices: Value,
    axis: Value = NONE,
    out: Value = NONE,
    mode: Value | None = None,
) -> Result:
    array, picks = own(run, a), reading.array_of(run, indices)
    if reading.is_given(out) or (mode and string_of(mode) != "raise") or picks.kind not in "iu":
        raise Unsure
    if not array.size or not array.axes:
        raise Unsure
    if not reading.is_given(axis):
        array, axis = Array((array.size,), array.dtype, array.elements), Const(0)
    place = axis_index(reading.known_integer(run, axis), len(array.axes))
    selection = select(array, [*[slice(None)] * place, picks])
    if selection.positions is None:
        return Array(selection.shape, array.dtype)
    return array.taken(selection.shape, selection.positions)


@method("__contains__")
def _contains(run: Run, a: Value, item: Value, /) -> Value:
    array, wanted = own(run, a), reading.array_of(run, item)
    comparable = array.dtype in (casting.INT, casting.FLOAT) and wanted.kind in "bif"
    if wanted.shape != () or not (comparable or array.kind == wanted.kind == "U"):
        raise Unsure
    if array.elements is None or not wanted.elements:
        return boolean(None)
    return Const(any(element == wanted.elements[0] for element in array.elements))


def select(array: Array, parts: list[_Part]) -> Picked:
    """Applies an index."""
    shape = array.axes
    used = sum(_width(part) for part in parts)
    if parts.count("...") > 1:
        raise Refused(IndexError, "an index can only have a single ellipsis ('...')")
    if used > len(shape):
        raise Refused(
            IndexError,
            f"too many indices for array: array is {len(shape)}-dimensional, "
            f"but {used} were indexed",
        )
    steps = strides(known(shape)) if is_small(shape) else None
    axes: list[_Axis] = []
    picks: list[tuple[Array, int]] = []
    places: list[int] = []
    axis = place = 0
    for number, part in enumerate(parts if "..." in parts else [*parts, "..."]):
        if isinstance(part, Array):
            place = place if places else len(axes)
            places.append(number)
            picks += _picks(part, shape, axis)
            axis += _width(part)
        elif part is None:
            axes.append(_Axis(1, [0]))
        else:
            for _ in range(len(shape) - used if part == "..." else 1):
                axes.append(_sliced(part, shape[axis], steps[axis] if steps else None))
                axis += 1
    try:
        picked = broadcast([pick.axes for pick, _ in picks]) or ()
    except Refused:
        message = "shape mismatch: indexing arrays could not be broadcast together"
        raise Refused(IndexError, message) from None
    if places and places[-1] - places[0] >= len(places):
        place = 0
    lengths = [one.length for one in axes]
    result = (*lengths[:place], *picked, *lengths[place:])
    axes.insert(place, _Axis(None, _offsets(picks, picked, shape, steps, result)))
    positions: list[int] | None = [0] if steps is not None and is_small(result) else None
    for _, offsets in axes:
        if positions is None or offsets is None:
            positions = None
            break
        positions = [start + offset for start in positions for offset in offsets]
    return Picked(result, positions, not picked, not result and "..." not in parts)


def spread(source: Array, shape: Shape) -> Elements | None:
    """The elements that assigning `source` gives a region of this shape."""
    lengths = source.axes
    while len(lengths) > len(shape) and lengths[0] in (1, None):
        lengths = lengths[1:]
    if not fits(lengths, shape):
        if 0 in shape or None in shape:
            raise Unsure
        raise Refused(
            ValueError,
            f"could not broadcast input array from shape {shown(source.axes)} "
            f"into shape {shown(shape)}",
        )
    return Array(lengths, source.dtype, source.elements).stretched(shape)


def _fill_from(run: Run, target: Value, value: Value, rule: str) -> Value:
    array, source = own(run, target), reading.array_of(run, value)
    if array.dtype is None or (source.kind == "O" and source.elements is None):
        raise Unsure
    if rule != "unsafe" and not casting.can_cast(source.dtype, array.dtype, rule):
        raise Unsure
    if (
        source.weak
        and array.kind in "iu"
        and not (source.elements and source.elements[0] in (0, 1))
    ):
        source = Array((), source.dtype, source.elements if array.dtype == source.dtype else None)
    source = casting.converted(Array(source.shape, source.dtype, source.elements), array.dtype)
    objects.overwrite(run, target, spread(source, array.axes), value.deps)
    return NONE


def _parts(run: Run, array: Array, index: Value) -> list[_Part]:
    items = index.items if type(index) is Seq and index.kind is tuple else (index,)
    if not is_exact(items):
        raise Unsure
    return [_part(run, array, item) for item in items]


def _part(run: Run, array: Array, item: Value) -> _Part:
    if type(item) is Const and (item.value is None or item.value is ...):
        return item.value and "..."
    if type(item) is Const and type(item.value) is slice:
        bounds = item.value
        if any(type(end) in (float, str) for end in (bounds.start, bounds.stop, bounds.step)):
            message = "slice indices must be integers or None or have an __index__ method"
            raise Refused(TypeError, message)
        if bounds.step == 0:
            raise Refused(ValueError, "slice step cannot be zero")
        if any(
            type(end) not in (int, type(None)) for end in (bounds.start, bounds.stop, bounds.step)
        ):
            raise Unsure
        return bounds
    if type(item) is Unknown and item.cls is not None and item.cls.host is slice:
        return ":"
    part = reading.array_of(run, item)
    if part.size == 0 and not objects.is_array(item):
        return Array(part.shape, casting.INT, ())
    if part.kind in "fc" or (part.kind == "U" and array.dtype is not None):
        raise Refused(IndexError, _INVALID)
    if part.kind not in "biu" or (part.kind == "b" and not part.axes):
        raise Unsure
    if not part.axes and objects.is_array(item):
        raise Unsure  # It picks as an integer does, but makes a copy.
    return part


def _width(part: _Part) -> int:
    if isinstance(part, Array):
        return len(part.axes) if part.kind == "b" else 1
    return 0 if part is None or part == "..." else 1


def _sliced(part: slice | str, length: int | None, step: int | None) -> _Axis:
    if length is None or part == ":":
        return _Axis(None, None)
    indices = range(length)[part] if isinstance(part, slice) else range(length)
    return _Axis(len(indices), None if step is None else [index * step for index in indices])


def _picks(part: Array, shape: Shape, axis: int) -> list[tuple[Array, int]]:
    """The integer arrays that an index array stands for, each with its axis."""
    if part.kind != "b":
        return [(part, axis)]
    for offset, length in enumerate(part.axes):
        expected = shape[axis + offset]
        if length is not None and expected is not None and length != expected:
            if not part.size:
                raise Unsure
            raise Refused(
                IndexError,
                f"boolean index did not match indexed array along axis {axis + offset}; size of "
                f"axis is {expected} but size of corresponding boolean axis is {length}",
            )
    return [(indices, axis + offset) for offset, indices in enumerate(nonzero(part))]


def nonzero(array: Array) -> list[Array]:
    """For each axis, the indices of the elements that are true."""
    if array.elements is None:
        return [Array((None,), casting.INT) for _ in array.axes]
    shape = known(array.shape)
    hits = [position for position, element in enumerate(array.elements) if element]
    return [
        Array((len(hits),), casting.INT, tuple(hit // step % length for hit in hits))
        for length, step in zip(shape, strides(shape), strict=True)
    ]


def _offsets(
    picks: list[tuple[Array, int]],
    picked: Shape,
    shape: Shape,
    steps: list[int] | None,
    result: Shape,
) -> list[int] | None:
    offsets = [0] * (Array(picked).size or 0) if steps is not None and is_small(picked) else None
    for pick, axis in picks:
        length = shape[axis]
        for index in pick.elements or ():
            if length is not None and not -length <= index < length:
                if pick.axes and (0 in result or None in result):
                    raise Unsure
                message = f"index {index} is out of bounds for axis {axis} with size {length}"
                raise Refused(IndexError, message)
        indices = pick.stretched(picked)
        if offsets is None or indices is None or steps is None or not length:
            offsets = None
            continue
        offsets = [o + i % length * steps[axis] for o, i in zip(offsets, indices, strict=True)]
    return offsets
