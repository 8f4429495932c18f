"""Reports as JSON. Not pickle, because loading a cache must never run anything."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from willraise.base.findings import (
    Coverage,
    Edit,
    Finding,
    Fix,
    Kind,
    MissingSource,
    Related,
    Report,
    Severity,
    Span,
    Status,
)

_BUILDERS: dict[str, Callable[..., Any]] = {
    cls.__name__: cls
    for cls in (
        Report,
        MissingSource,
        Finding,
        Fix,
        Edit,
        Related,
        Span,
        Coverage,
        *(Kind, Severity, Status, Path),
    )
}
_EMPTY = Report()


def encode(report: Report) -> str:
    """The report as text, which for most files is empty."""
    return "" if report == _EMPTY else json.dumps(_plain(report), separators=(",", ":"))


def decode(text: str) -> Report:
    """The report that `encode` was given."""
    return json.loads(text, object_hook=_built) if text else _EMPTY


def _plain(value: Any) -> object:
    if isinstance(value, Path):
        return {"Path": [str(value)]}
    if isinstance(value, Kind | Severity | Status):
        return {type(value).__name__: [value.value]}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if type(value).__name__ in _BUILDERS:
        return {type(value).__name__: [_plain(getattr(value, f.name)) for f in fields(value)]}
    return value


def _built(tagged: dict[str, list[Any]]) -> Any:
    [(name, values)] = tagged.items()
    return _BUILDERS[name](*(tuple(v) if isinstance(v, list) else v for v in values))
