"""Sums, extremes and the other functions that collapse axes."""

from __future__ import annotations

import functools
import itertools
import math
from typing import Any

from willraise.models.libraries.numpy import casting, objects, reading, ufuncs
from willraise.models.libraries.numpy.calling import Result, function, method, shortcut
from willraise.models.libraries.numpy.creation import own
from willraise.models.libraries.numpy.facts import (
    Array,
    DType,
    Elements,
    Refused,
    Shape,
    Unsure,
    axis_index,
    from_lanes,
    known,
    lanes,
)
from willraise.models.libraries.numpy.objects import GENERIC, NDARRAY
from willraise.models.toolkit import NONE, Const, Run, Seq, Value

_BOTH = (NDARRAY, GENERIC)
_IDENTITIES = {"add": 0, "multiply": 1, "logical_and": True, "logical_or": False}
_METHODS = {
    **{"sum": "add", "prod": "multiply", "max": "maximum", "min": "minimum"},
    **{"all": "logical_and", "any": "logical_or"},
}


@method("reduce", of=(ufuncs.UFUNC,))
def _reduce(
    run: Run,
    ufunc: Value,
    /,
    array: Value,
    axis: Value | None = None,
    dtype: Value = NONE,
    out: Value = NONE,
    keepdims: Value | None = None,
) -> Result:
    described = ufuncs.ufunc_of(ufunc)
    if described.inputs != 2:
        raise Refused(ValueError, "reduce only supported for binary functions")
    if described.name not in _METHODS.values() or reading.is_given(out):
        raise Unsure
    source = reading.array_of(run, array)
    return _reduced(run, described.name, source, axis or Const(0), dtype, keepdims)


def _reduction(name: str, ufunc: str) -> None:
    def reduce(
        run: Run,
        a: Value,
        /,
        axis: Value = NONE,
        *,
        dtype: Value = NONE,
        out: Value = NONE,
        keepdims: Value | None = None,
    ) -> Result:
        if reading.is_given(out) or (dtype is not NONE and name not in ("sum", "prod")):
            raise Unsure
        return _reduced(run, ufunc, reading.array_of(run, a), axis, dtype, keepdims)

    method(name, of=_BOTH)(reduce)
    shortcut(f"numpy._core.fromnumeric.{name}")(reduce)


def _statistic(name: str) -> None:
    def compute(
        run: Run,
        a: Value,
        /,
        axis: Value = NONE,
        *,
        keepdims: Value | None = None,
        ddof: Value | None = None,
    ) -> Result:
        array = reading.array_of(run, a)
        if array.kind not in "biuf" or not array.axes or (ddof and name == "mean"):
            raise Unsure
        dtype = array.dtype if array.kind == "f" else casting.FLOAT
        axes = _axes(run, array, axis)
        shape = _without(array.axes, axes, reading.flag_of(run, keepdims))
        groups = lanes(array, axes) if name == "mean" and dtype == casting.FLOAT else None
        if groups is None or not all(group and _adds_exactly(group, dtype) for group in groups):
            return Array(shape, dtype)
        return Array(shape, dtype, tuple(sum(group) / len(group) for group in groups))

    method(name)(compute)
    shortcut(f"numpy._core.fromnumeric.{name}")(compute)


def _position(name: str, choose: Any) -> None:
    @method(name)
    def find(run: Run, a: Value, /, axis: Value = NONE, out: Value = NONE) -> Result:
        array = own(run, a)
        if reading.is_given(out) or not array.axes or type(axis) is Seq:
            raise Unsure
        axes = _axes(run, array, axis)
        if any(array.axes[one] == 0 for one in axes):
            raise Refused(ValueError, f"attempt to get {name} of an empty sequence")
        shape = _without(array.axes, axes, keep=False)
        groups = lanes(array, axes) if array.kind in "biuf" else None
        if groups is None or any(element != element for element in array.elements or ()):
            return Array(shape, casting.INT)
        return Array(shape, casting.INT, tuple(group.index(choose(group)) for group in groups))


@method("cumsum")
def _cumulative_sum(
    run: Run, a: Value, /, axis: Value = NONE, dtype: Value = NONE, out: Value = NONE
) -> Result:
    array = own(run, a)
    if reading.is_given(out) or array.kind not in "biuf" or not array.axes:
        raise Unsure
    if not reading.is_given(axis):
        array, axis = Array((array.size,), array.dtype, array.elements), Const(0)
    place = axis_index(reading.known_integer(run, axis), len(array.axes))
    kind = reading.dtype_of(dtype, _accumulator(array.dtype))
    groups = lanes(casting.converted(array, kind), [place])
    if groups is None or kind is None or kind not in (casting.INT, casting.FLOAT):
        return Array(array.shape, kind)
    rows = (tuple(casting.convert(x, kind) for x in itertools.accumulate(g)) for g in groups)
    return from_lanes(array.axes, kind, place, rows)


@shortcut("numpy._core.numeric.count_nonzero")
def _count_nonzero(run: Run, a: Value) -> Result:
    array = reading.array_of(run, a)
    # The type of the count depends on the release, so only its truth and order are of use.
    if array.elements is None or not _counts_in_numpy(run):
        raise Unsure
    return Array((), casting.INT, (sum(map(bool, array.elements)),))


@function("normalize_axis_index", places=("numpy._core.multiarray", "numpy._core.numeric"))
def _normalize_axis_index(
    run: Run, axis: Value, ndim: Value, msg_prefix: Value | None = None
) -> Value:
    return Const(axis_index(reading.known_integer(run, axis), reading.known_integer(run, ndim)))


def _counts_in_numpy(run: Run) -> bool:
    return not (run.program.sources.version("numpy") or "").startswith(("2.0.", "2.1.", "2.2."))


def _reduced(
    run: Run, name: str, array: Array, axis: Value, dtype: Value, keepdims: Value | None
) -> Array:
    logical = name.startswith("logical")
    keep = reading.flag_of(run, keepdims)
    if array.kind not in "biufc":
        raise Unsure
    natural = _accumulator(array.dtype) if name in ("add", "multiply") else array.dtype
    kind = reading.dtype_of(dtype, casting.BOOL if logical else natural)
    if kind is None or not kind.numeric or (logical and kind != casting.BOOL):
        raise Unsure
    if array.shape is None and not keep and not reading.is_given(axis):
        return Array((), kind)
    axes = _axes(run, array, axis)
    shape = _without(array.axes, axes, keep)
    if name not in _IDENTITIES and any(array.axes[one] == 0 for one in axes):
        raise Refused(
            ValueError, f"zero-size array to reduction operation {name} which has no identity"
        )
    groups = lanes(casting.converted(Array(array.shape, array.dtype, array.elements), kind), axes)
    compute = ufuncs.UFUNCS[name].compute
    if groups is None or kind.kind == "c" or compute is None:
        return Array(shape, kind)
    rounds = kind.kind == "f" and name in ("add", "multiply")
    if rounds and not all(len(g) < 3 or (name == "add" and _adds_exactly(g, kind)) for g in groups):
        return Array(shape, kind)
    start = (_IDENTITIES[name],) if name in _IDENTITIES else ()
    totals = tuple(functools.reduce(compute, (*start, *group)) for group in groups)
    try:
        return Array(shape, kind, tuple(casting.convert(total, kind) for total in totals))
    except Unsure:
        return Array(shape, kind)


def _adds_exactly(group: Elements, dtype: DType | None) -> bool:
    """Whether a sum of floats is the same in any order."""
    if any(element != element for element in group):
        return True
    finite = [element for element in group if math.isfinite(element)]
    if len(finite) < len(group):
        return all(abs(element) < 100 for element in finite)
    bound = {2: 1, 4: 2**10, 8: 2**30}[dtype.size or 0] if dtype else 0
    return sum(map(abs, finite)) <= bound and all(element * 1024 % 1 == 0 for element in finite)


def _accumulator(dtype: DType | None) -> DType | None:
    if dtype is None or dtype.kind not in "biu":
        return dtype
    return DType("u", 8) if dtype.kind == "u" else casting.INT


def _axes(run: Run, array: Array, axis: Value) -> list[int]:
    count = len(array.axes)
    if not reading.is_given(axis):
        return list(range(count))
    if not count or objects.is_array(axis):
        raise Unsure
    if type(axis) is Seq and axis.kind is tuple:
        given = known(reading.integers_of(run, axis))
    else:
        given = (reading.known_integer(run, axis),)
    axes = [axis_index(one, count) for one in given]
    if len(set(axes)) < len(axes):
        raise Refused(ValueError, "duplicate value in 'axis'")
    return sorted(axes)


def _without(shape: Shape, axes: list[int], keep: bool) -> Shape:
    if keep:
        return tuple(1 if axis in axes else length for axis, length in enumerate(shape))
    return tuple(length for axis, length in enumerate(shape) if axis not in axes)


for _name, _ufunc in _METHODS.items():
    _reduction(_name, _ufunc)
for _name in ("mean", "std", "var"):
    _statistic(_name)
_position("argmax", max)
_position("argmin", min)
