"""`json`. A value that is read from a file remembers its place in it."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from willraise.base.text import Text
from willraise.models.declaring import on_host, undecided, unfollowed
from willraise.models.toolkit import (
    MAX_ITEMS,
    NONE,
    Arguments,
    Const,
    Deps,
    Entries,
    Entry,
    Run,
    Seq,
    Table,
    Unknown,
    Value,
    Written,
    calls,
    containers,
    error,
    host,
    host_class,
    model_table,
    unknown_of,
)

log = logging.getLogger("willraise")

_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[\[{]|[^\s"{}\[\],:]+')
_HOOKS = {"cls", "default", "object_hook", "object_pairs_hook", "parse_float", "parse_int"}
_MAX_INDENT = 16


class _Pairs(list[tuple[str, Any]]):
    """An object's members as they are written, repeated keys included."""


def file_value(run: Run, path: Path, text: str, deps: Deps) -> Value:
    """The JSON in a file. If it is malformed, it may be half written, and so is unknown."""
    try:
        parsed = json.loads(text, object_pairs_hook=_Pairs)
        return _located(run, parsed, _TOKEN.finditer(text), Text(path, text), deps)
    except (ValueError, RecursionError) as problem:
        log.info("%s is taken as unknown, since it is not valid JSON: %s", path, problem)
        run.doubts += 1
        return Unknown(why=f"{path.name} is not valid JSON")


@model_table.function("json.loads")
def _loads(run: Run, arguments: Arguments) -> Value:
    text = containers.unwrapped(arguments.get(0, "s") or Unknown())
    if _HOOKS.intersection(arguments.keywords) or not arguments.exact:
        return unfollowed(run, arguments)
    if type(text) is Seq or type(text) is Table:
        message = f"the JSON object must be str, bytes or bytearray, not {text.kind.__name__}"
        raise error(run, TypeError, message, text.deps)
    if type(text) is Const and isinstance(text.value, str | bytes):
        run.step(len(text.value) // 64)
        files = [dep for dep in text.deps if type(dep) is Written and dep.data]
        if len(files) == 1 and files[0].value is text.value:
            content = text.value
            if isinstance(content, bytes):
                content = content.decode("utf-8", "replace")
            return file_value(run, files[0].span.path, content, text.deps - {files[0]})
        if files:
            return undecided(run, arguments)
    return on_host(run, json.loads, arguments)


@model_table.function("json.load")
def _load(run: Run, arguments: Arguments) -> Value:
    file = arguments.get(0, "fp")
    if file is None or "fp" in arguments.keywords:
        return unfollowed(run, arguments)
    return _loads(run, arguments.with_args([calls.invoke_method(run, file, "read")]))


@model_table.function("json.dumps")
def _dumps(run: Run, arguments: Arguments) -> Value:
    if _HOOKS.intersection(arguments.keywords) or not arguments.exact:
        hooks = [arguments.keywords[name] for name in _HOOKS if name in arguments.keywords]
        return unknown_of(str, unfollowed(run, Arguments(hooks)).deps | arguments.deps)
    indent = arguments.keywords.get("indent", NONE)
    if type(indent) is Const and indent.value not in (None, "\t", *range(_MAX_INDENT)):
        return undecided(run, arguments, str)
    return on_host(run, json.dumps, arguments, str)


@model_table.function("json.dump")
def _dump(run: Run, arguments: Arguments) -> Value:
    if len(arguments.args) != 2:
        return unfollowed(run, arguments)
    text = _dumps(run, arguments.with_args(arguments.args[:1]))
    calls.invoke_method(run, arguments.args[1], "write", unknown_of(str, text.deps))
    return NONE


def _located(
    run: Run, value: Any, tokens: Iterator[re.Match[str]], text: Text, rest: Deps
) -> Value:
    """The engine's value. The tokens come in the order in which the values were written."""
    nested = isinstance(value, list)
    deps = rest | {Written(text.span(*next(tokens).span()), None if nested else value, data=True)}
    if not nested:
        return host.from_host(run, value, deps)
    run.step(1 + len(value) // 16)
    if not isinstance(value, _Pairs):
        items = [_located(run, item, tokens, text, rest) for item in value]
        return containers.make_list(run, items, deps)
    entries: Entries = {}
    for key, item in value:
        name = _located(run, key, tokens, text, rest)
        entries[key] = Entry(name, _located(run, item, tokens, text, rest))
    if len(entries) > MAX_ITEMS:
        return unknown_of(dict, deps, "too long")
    return Table(run.state, dict, entries, deps)


model_table.attribute(
    host_class(json.JSONDecodeError), "json.JSONDecodeError", "json.decoder.JSONDecodeError"
)
