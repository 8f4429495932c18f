"""What the programs for workers ask about a checkpoint."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from willraise.base.findings import Span
from willraise.engine.values import containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import Const, Value, string_of
from willraise.engine.values.origins import Written
from willraise.engine.values.run import MAX_SIZE, Run
from willraise.models.libraries.checkpoints.safetensors import MAX_HEADER, header_of
from willraise.models.stdlib.machine import disk

_MOST_NAMES = 200
_QUANTIZATION_FILES = ("config.json", "hf_quant_config.json", "quantize_config.json")
_BITS = ("bits", "num_bits", "w_bit", "weight_bits", "nbits")
_FORMAT = re.compile(r"(?:fp|int|nf|\bw)([1-8])(?![0-9])")
_QUANTIZED_CACHE = ("kv_cache_scheme", "kv_cache_quant_algo", "kv_cache_quant_config")


def tensor_names(run: Run, arguments: Arguments) -> Value:
    """`tensor_names(folder, stem, start, stop)`: a stored name of each kind, if any is known.

    That slice of a name's dotted parts is its kind.
    """
    folder, stem, start, stop = arguments.args
    place = disk.locate(run, folder)
    kinds: dict[tuple[str, ...], tuple[disk.KnownPath, str]] = {}
    bounds = slice(*(each.value if type(each) is Const else None for each in (start, stop)))
    for file, name in _stored(run, place, string_of(stem) or "") if place else ():
        kinds.setdefault(tuple(name.split(".")[bounds]), (file, name))
    names = (
        Const(name, file.deps | {Written(Span(file.path, 1, 1, 1, 1), None, data=True)})
        for file, name in sorted(kinds.values(), key=lambda each: each[1])[:_MOST_NAMES]
    )
    return containers.make_list(run, names)


def stored_bits(run: Run, arguments: Arguments) -> Value:
    """`stored_bits(folder)`: the fewest bits that a quantized weight and a cached number can have.

    The first is 0 if the checkpoint doesn't say.
    """
    place, files = disk.locate(run, arguments.get(0)), run.program.sources.files
    weights, cache = [], 16
    for name in _QUANTIZATION_FILES if place else ():
        with suppress(ValueError, RecursionError):
            data = files.read_bytes(place.path / name, MAX_SIZE) if place else None
            for key, value in _leaves("", json.loads(data or b"")):
                weights += [value] if key in _BITS and type(value) is int else []
                weights += map(int, _FORMAT.findall(value.lower())) if type(value) is str else ()
                cache = 4 if key in _QUANTIZED_CACHE and value else cache
    return containers.make_tuple(run, (Const(min(weights, default=0)), Const(cache)))


def _leaves(key: str, value: object) -> Iterator[tuple[str, object]]:
    yield key, value
    for name, inner in value.items() if isinstance(value, dict) else ():
        yield from _leaves(name, inner)
    for inner in value if isinstance(value, list) else ():
        yield from _leaves(key, inner)


def _stored(run: Run, folder: disk.KnownPath, stem: str) -> Iterator[tuple[disk.KnownPath, str]]:
    index, single = (
        disk.at(run, folder.path / f"{stem}.safetensors{ending}", folder.deps)
        for ending in (".index.json", "")
    )
    if index and index.kind == "file":
        try:
            data = run.program.sources.files.read_bytes(index.path, MAX_HEADER)
            yield from ((index, name) for name in {**json.loads(data or b"")["weight_map"]})
        except (ValueError, TypeError, KeyError, RecursionError):
            return
    elif single and single.kind == "file":
        header = header_of(run, single, MAX_HEADER) or {}
        yield from ((single, name) for name in header if name != "__metadata__")
