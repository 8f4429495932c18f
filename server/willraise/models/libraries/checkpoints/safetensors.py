"""`safetensors.safe_open`, which here reads a file's header and nothing after it."""

from __future__ import annotations

import json
import logging
from typing import Any

from willraise.models.declaring import first_argument, member_of, nothing, undecided
from willraise.models.stdlib.machine import disk
from willraise.models.toolkit import (
    MAX_SIZE,
    NONE,
    Arguments,
    Builtin,
    Instance,
    Run,
    Value,
    handlers,
    host,
    model_class,
    model_table,
    string_of,
)

log = logging.getLogger("willraise")

MAX_HEADER = 32 << 20
_LENGTH_BYTES = 8
_FILE = model_class("safetensors.safe_open")
_SLICE = model_class("safetensors.PySafeSlice")


@model_table.function("safetensors.safe_open", "safetensors.torch.safe_open")
def _safe_open(run: Run, arguments: Arguments) -> Value:
    place = disk.locate(run, arguments.get(0, "filename"))
    header = header_of(run, place) if place is not None and place.kind == "file" else None
    if place is None or header is None:
        return undecided(run, arguments)
    metadata = header.pop("__metadata__", None)

    def giving(value: Any) -> Builtin:
        return Builtin("safe_open", lambda run, _: host.from_host(run, value, place.deps))

    def get_slice(run: Run, given: Arguments) -> Value:
        tensor = header.get(string_of(given.get(0, "name")) or "")
        if not isinstance(tensor, dict) or not {"shape", "dtype"} <= tensor.keys():
            return undecided(run, given)
        part = Instance(run.state, _SLICE)
        part.slots.update(get_shape=giving(tensor["shape"]), get_dtype=giving(tensor["dtype"]))
        return part

    file = Instance(run.state, _FILE)
    file.slots.update(keys=giving(sorted(header)), metadata=giving(metadata))
    file.slots.update({"get_slice": Builtin("get_slice", get_slice), handlers.CATCHES: NONE})
    return file


def header_of(run: Run, place: disk.KnownPath, limit: int = MAX_SIZE) -> dict[str, Any] | None:
    """The description of each tensor in a file."""
    files = run.program.sources.files
    length = int.from_bytes(files.read_bytes(place.path, _LENGTH_BYTES, head=True) or b"", "little")
    data = (
        files.read_bytes(place.path, _LENGTH_BYTES + length, head=True) if length <= limit else None
    )
    try:
        header = json.loads((data or b"")[_LENGTH_BYTES:])
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict):
        log.info("%s is taken as unknown, since its header is malformed or too large", place.path)
        return None
    return header


member_of(_FILE, "__enter__")(first_argument)
member_of(_FILE, "__exit__")(nothing)
