"""The functions that convert or check positions in an array."""

from __future__ import annotations

import math

from willraise.models.libraries.numpy import casting, objects, reading
from willraise.models.libraries.numpy.calling import Result, function, method
from willraise.models.libraries.numpy.creation import own
from willraise.models.libraries.numpy.facts import (
    Array,
    Refused,
    Unsure,
    axis_index,
    broadcast,
    known,
)
from willraise.models.toolkit import NONE, Const, Run, Seq, Value, containers, is_exact


@function("unravel_index")
def _unravel_index(run: Run, indices: Value, shape: Value) -> Value:
    flat, lengths = reading.array_of(run, indices), known(reading.integers_of(run, shape))
    if flat.kind != "i" or (flat.axes and not lengths):
        raise Unsure
    size = math.prod(lengths)
    for index in flat.elements or ():
        if not 0 <= index < size:
            raise Refused(ValueError, f"index {index} is out of bounds for array with size {size}")
    parts = (objects.new_result(run, Array(flat.shape, casting.INT), shape.deps) for _ in lengths)
    return containers.make_tuple(run, parts)


@function("ravel_multi_index")
def _ravel_multi_index(run: Run, multi_index: Value, dims: Value) -> Result:
    if type(multi_index) is not Seq or not is_exact(multi_index.items):
        raise Unsure
    lengths = known(reading.integers_of(run, dims))
    parts = [reading.array_of(run, item) for item in multi_index.items]
    if len(parts) != len(lengths):
        raise Refused(ValueError, f"multi_index must be a sequence of length {len(lengths)}")
    result = Array(broadcast([part.shape for part in parts]), casting.INT)
    if not result.size or any(part.kind != "i" for part in parts):
        raise Unsure
    for part, length in zip(parts, lengths, strict=True):
        if any(not 0 <= index < length for index in part.elements or ()):
            raise Refused(ValueError, "invalid entry in coordinates array")
    return result


@method("argpartition")
def _arg_partition(
    run: Run,
    a: Value,
    /,
    kth: Value,
    axis: Value | None = None,
    kind: Value = NONE,
    order: Value = NONE,
) -> Result:
    array, wanted = own(run, a), reading.array_of(run, kth)
    if wanted.kind == "f" and wanted.size:
        raise Refused(TypeError, "Partition index must be integer")
    if wanted.kind != "i" or not array.size or not array.axes:
        raise Unsure
    place = axis_index(reading.known_integer(run, axis or Const(-1)), len(array.axes))
    length = known(array.shape)[place]
    for index in wanted.elements or ():
        if not -length <= index < length:
            raise Refused(ValueError, f"kth(={index}) out of bounds ({length})")
    return Array(array.shape, casting.INT)
