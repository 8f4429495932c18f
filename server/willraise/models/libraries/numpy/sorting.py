"""Sorting, searching and counting."""

from __future__ import annotations

import bisect

from willraise.models.libraries.numpy import casting, objects, reading
from willraise.models.libraries.numpy.calling import Result, function, method, shortcut
from willraise.models.libraries.numpy.creation import own
from willraise.models.libraries.numpy.facts import (
    Array,
    Elements,
    Refused,
    Unsure,
    axis_index,
    from_lanes,
    is_small,
    lanes,
)
from willraise.models.toolkit import NONE, Const, Run, Value, containers, string_of

_SETS = "numpy.lib._arraysetops_impl"


@method("sort")
def _sort(
    run: Run,
    a: Value,
    /,
    axis: Value | None = None,
    kind: Value = NONE,
    order: Value = NONE,
    *,
    stable: Value = NONE,
) -> Value:
    array = own(run, a)
    place = _sorted_axis(run, array, axis, kind, order, stable)
    groups = lanes(array, [place]) if _ordered(array) is not None else None
    rows = [tuple(sorted(group)) for group in groups or ()]
    elements = from_lanes(array.axes, array.dtype, place, rows).elements if groups else None
    objects.overwrite(run, a, elements)
    return NONE


@method("argsort")
def _argsort(
    run: Run,
    a: Value,
    /,
    axis: Value | None = None,
    kind: Value = NONE,
    order: Value = NONE,
    *,
    stable: Value = NONE,
) -> Result:
    array = own(run, a)
    place = _sorted_axis(run, array, axis, kind, order, stable)
    groups = lanes(array, [place]) if _ordered(array) is not None else None
    keeps_ties = string_of(kind) in ("stable", "mergesort")
    if groups is None or not (keeps_ties or all(len(set(g)) == len(g) for g in groups)):
        return Array(array.shape, casting.INT)
    rows = (tuple(sorted(range(len(group)), key=group.__getitem__)) for group in groups)
    return from_lanes(array.axes, casting.INT, place, rows)


@method("searchsorted")
def _search_sorted(
    run: Run, a: Value, /, v: Value, side: Value | None = None, sorter: Value = NONE
) -> Result:
    array, wanted = own(run, a), reading.array_of(run, v)
    text = string_of(side or Const("left"))
    if text is not None and text not in ("left", "right"):
        raise Refused(ValueError, f"search side must be 'left' or 'right' (got {text!r})")
    if reading.is_given(sorter) or text is None or len(array.axes) != 1:
        raise Unsure
    dtype = casting.promote(array.dtype, wanted.dtype)
    plain = Array(wanted.shape, wanted.dtype, wanted.elements)
    among, keys = (_ordered(casting.converted(one, dtype)) for one in (array, plain))
    if among is None or keys is None or list(among) != sorted(among):
        return Array(wanted.shape, casting.INT)
    search = bisect.bisect_left if text == "left" else bisect.bisect_right
    return Array(wanted.shape, casting.INT, tuple(search(among, key) for key in keys))


@shortcut(f"{_SETS}.unique")
def _unique(
    run: Run,
    ar: Value,
    return_index: Value | None = None,
    return_inverse: Value | None = None,
    return_counts: Value | None = None,
) -> Result:
    array = reading.array_of(run, ar)
    wanted = [reading.flag_of(run, flag) for flag in (return_index, return_inverse, return_counts)]
    elements = _ordered(array)
    if wanted[1] and len(array.axes) != 1:
        raise Unsure
    if elements is None:
        some = Array((None,), casting.INT)
        parts = [Array((None,), array.dtype), some, Array(array.shape, casting.INT), some]
    else:
        found = tuple(sorted(set(elements)))
        shape = (len(found),)
        parts = [
            Array(shape, array.dtype, found),
            Array(shape, casting.INT, tuple(map(elements.index, found))),
            Array(array.shape, casting.INT, tuple(map(found.index, elements))),
            Array(shape, casting.INT, tuple(map(elements.count, found))),
        ]
    if not any(wanted):
        return parts[0]
    deps = containers.deep_deps(ar, 2)
    kept = [part for part, keep in zip(parts, (True, *wanted), strict=True) if keep]
    return containers.make_tuple(run, (objects.new_array(run, part, deps) for part in kept), deps)


@shortcut(f"{_SETS}._isin", f"{_SETS}._in1d")
def _is_in(
    run: Run,
    ar1: Value,
    ar2: Value,
    assume_unique: Value | None = None,
    invert: Value | None = None,
    *,
    kind: Value = NONE,
) -> Result:
    items, among = reading.array_of(run, ar1), reading.array_of(run, ar2)
    if reading.is_given(kind):
        raise Unsure
    inverted = reading.flag_of(run, invert)
    wanted, present = _ordered(items), _ordered(among)
    repeats = wanted is not None and len(set(wanted)) < len(wanted)
    if wanted is None or present is None or (repeats and reading.flag_of(run, assume_unique)):
        return Array((items.size,), casting.BOOL)
    if (items.kind == "U") != (among.kind == "U"):
        return Array((items.size,), casting.BOOL)
    return Array((items.size,), casting.BOOL, tuple((x in present) != inverted for x in wanted))


@function("bincount")
def _bin_count(run: Run, x: Value, /, *, minlength: Value | None = None) -> Result:
    array = reading.array_of(run, x)
    least = reading.known_integer(run, minlength) if minlength else 0
    if array.kind != "i" or len(array.axes) != 1 or least < 0:
        raise Unsure
    if not array.elements:
        return Array((None,), casting.INT)
    if min(array.elements) < 0:
        raise Refused(ValueError, "'list' argument must have no negative elements")
    length = max(max(array.elements) + 1, least)
    counts = tuple(map(array.elements.count, range(length))) if is_small((length,)) else None
    return Array((length,), casting.INT, counts)


def _ordered(array: Array) -> Elements | None:
    """The elements, if Python sorts them as NumPy does."""
    if array.elements is None or any(element != element for element in array.elements):
        return None
    if array.kind == "O":
        return array.elements if set(map(type, array.elements)) in ({str}, {int}) else None
    return array.elements if array.kind in "biufU" else None


def _sorted_axis(
    run: Run, array: Array, axis: Value | None, kind: Value, order: Value, stable: Value
) -> int:
    text = string_of(kind)
    if text is not None and text[:1].lower() not in ("q", "h", "m", "s"):
        message = f"sort kind must be one of 'quick', 'heap', or 'stable' (got {text!r})"
        raise Refused(ValueError, message)
    if reading.is_given(order) or (reading.is_given(stable) and reading.is_given(kind)):
        raise Unsure
    if not array.axes:
        raise Unsure
    return axis_index(reading.known_integer(run, axis or Const(-1)), len(array.axes))
