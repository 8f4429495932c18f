"""A request as plain data, whose parts know where they were written."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from willraise.base.findings import Span
from willraise.engine.values import containers
from willraise.engine.values.kinds import OTHER_KEYS, Const, Entry, Seq, Table, Unknown, Value
from willraise.engine.values.origins import NO_DEPS, Written, written
from willraise.engine.values.run import Run
from willraise.launch.mapped import UNKNOWN

JSON_TYPE = "application/json"
MAX_PARTS = 2_000

_LOCAL = ("localhost", "127.0.0.1", "0.0.0.0", "::1")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[^\s"{}\[\],:]+|[{\[]')
_SCALARS = (str, int, float, bool, type(None))


@dataclass(frozen=True)
class Datum:
    """A JSON value. `value` is `...` if it isn't known, and `dict` or `list` for a container."""

    value: object = ...
    span: Span | None = None
    parts: tuple[Datum, ...] = ()
    key: Datum | None = None
    is_open: bool = False
    """Whether an object may have more keys."""

    @property
    def keys(self) -> set[object]:
        return {part.key.value for part in self.parts if part.key}

    def walk(self) -> Iterator[Datum]:
        yield self
        for part in (*filter(None, [self.key]), *self.parts):
            yield from part.walk()

    def moved(self, place: Callable[[Span], Span]) -> Datum:
        parts, key = (
            tuple(part.moved(place) for part in self.parts),
            self.key and self.key.moved(place),
        )
        return replace(self, span=self.span and place(self.span), parts=parts, key=key)

    def with_value(self, span: Span, value: object) -> Datum:
        """The same with another key or scalar at a place."""
        own = value if self.span == span and self.value not in (dict, list) else self.value
        parts = tuple(part.with_value(span, value) for part in self.parts)
        return replace(
            self, value=own, parts=parts, key=self.key and self.key.with_value(span, value)
        )


@dataclass(frozen=True)
class Request:
    span: Span
    """The program or the callee."""
    url: str | None
    """It may have unknown parts."""
    body: Datum
    content_type: Datum = field(default_factory=lambda: Datum(JSON_TYPE))

    @property
    def address(self) -> tuple[int | None, str]:
        """The port, if it is surely one of this machine, and the path."""
        url = self.url or ""
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            is_local = parts.hostname in _LOCAL and parts.scheme == "http"
            return (parts.port or 80) if is_local else None, parts.path
        except ValueError:
            return None, ""

    @property
    def is_remote(self) -> bool:
        """Whether it is known to go to another host."""
        host = (self.url or UNKNOWN).rpartition("://")[2].partition("/")[0]
        return UNKNOWN not in host and self.address[0] is None


def of_json(text: str, locate: Callable[[int, int], Span]) -> Datum | None:
    """None unless it is an object. An unknown part may stand only inside a string."""
    try:
        parsed = json.loads(text, object_pairs_hook=tuple, strict=False)
    except (ValueError, RecursionError):
        return None
    tokens = _TOKEN.finditer(text)

    def read(value: object, key: Datum | None = None) -> Datum:
        span = locate(*next(tokens).span())
        if isinstance(value, tuple):
            parts = {name: read(each, read(name)) for name, each in value}
            known = tuple(each for name, each in parts.items() if UNKNOWN not in name)
            return Datum(dict, span, known, key, len(known) < len(parts))
        if isinstance(value, list):
            return Datum(list, span, tuple(map(read, value)), key)
        return Datum(... if isinstance(value, str) and UNKNOWN in value else value, span, (), key)

    is_small = len(_TOKEN.findall(text)) <= MAX_PARTS and text.count("[") + text.count("{") < 200
    return read(parsed) if isinstance(parsed, tuple) and is_small else None


def of_value(value: Value, key: Datum | None = None, depth: int = 12) -> Datum:
    """What a Python value is sent as."""
    places = [each for each in written(value.deps) if each.node and not each.data]
    span = places[-1].span if places else None
    if type(value) is Const and type(value.value) in _SCALARS:
        own = [each for each in places if each.value == value.value]
        return Datum(value.value, own[-1].span if own else span, (), key)
    if not depth or not containers.is_small(value):
        return Datum(..., span, (), key)
    if type(value) is Seq and containers.size_range(value.items) == (len(value.items),) * 2:
        return Datum(
            list, span, tuple(of_value(each, None, depth - 1) for each in value.items), key
        )
    if type(value) is not Table or value.kind is not dict:
        return Datum(..., span, (), key)
    sure = [e for name, e in value.entries.items() if e.certain and isinstance(name, str)]
    parts = tuple(of_value(each.value, of_value(each.key), depth - 1) for each in sure)
    return Datum(dict, span, parts, key, len(sure) < len(value.entries))


def as_value(run: Run, datum: Datum) -> Value:
    """What the server gets."""
    shown = None if datum.value in (..., dict, list) else datum.value
    deps = frozenset({Written(datum.span, shown)}) if datum.span else NO_DEPS
    if datum.value is list:
        return containers.make_list(run, (as_value(run, each) for each in datum.parts), deps)
    if datum.value is not dict:
        return Unknown(deps) if datum.value is ... else Const(datum.value, deps)
    pairs = ((each.key, as_value(run, each)) for each in datum.parts if each.key)
    table = Table(run.state, dict, {k.value: Entry(as_value(run, k), v) for k, v in pairs}, deps)
    if datum.is_open:
        table.entries[OTHER_KEYS] = Entry(Unknown(), Unknown(), False)
    return table
