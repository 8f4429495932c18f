"""`str`, `repr` and formatting. What isn't known shows as an ellipsis in messages."""

from __future__ import annotations

import re
from collections.abc import Iterable

from willraise.engine.interpreter import calls
from willraise.engine.objects import attributes, tables
from willraise.engine.values import containers, host, pythons, watches
from willraise.engine.values.builtin_classes import host_class
from willraise.engine.values.joins import join_all
from willraise.engine.values.kinds import (
    Builtin,
    Class,
    Const,
    Instance,
    Iterator,
    Many,
    Maybe,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    deps_of,
    is_exact,
    plain,
    string_of,
    with_deps,
)
from willraise.engine.values.run import BRANCH_CALL_STEPS, MAX_SIZE, Run

GAP = "…"
_MAX_SHOWN_ITEMS = 200
_NEWER = re.compile(r"z|\.\d*[,_]")
"""The parts of a format that only later Pythons know."""
_WIDE = re.compile(r"\d{6}")
_STAR = re.compile(r"%[-#0 +\d.]*\*")
_PERCENT = re.compile(r"%(?:\((\w*)\))?([-#0 +]*\d*(?:\.\d+)?)([a-zA-Z%])")


def shown(value: Value) -> str:
    """What can be shown of a string."""
    known = string_of(value)
    if known is not None:
        return known
    return (value.text if type(value) is Unknown else None) or GAP


def partly(text: str, *sources: Value) -> Unknown:
    """An unknown string that looks like `text`."""
    result = Unknown(deps_of(sources), host_class(str), "a string with unknown parts")
    result.text = text[:2000]
    return result


def _joined(*pieces: str) -> str:
    return "".join(pieces)


def concatenate(parts: Iterable[Value]) -> Value:
    """The strings joined."""
    parts = list(parts)
    texts = [part for part in parts if type(part) is Const and part.kind is str]
    if len(texts) == len(parts) and (whole := watches.applied(_joined, texts, deps_of(parts))):
        return whole
    pieces = [shown(part) for part in parts]
    if sum(map(len, pieces)) > MAX_SIZE:
        return partly(GAP, *parts)
    if all(string_of(part) is not None for part in parts):
        return Const("".join(pieces), deps_of(parts))
    return partly("".join(pieces), *parts)


def to_str(run: Run, value: Value) -> Value:
    """`str(value)`."""
    if type(value) is Const:
        return value if value.kind is str else _by_host(run, str, value)
    if type(value) is Unknown:
        return value if value.cls is host_class(str) else partly(shown(value), value)
    if type(value) is Instance:
        return _by_method(run, value, "__str__")
    if type(value) is Union and all(type(option) is Const for option in value.options):
        return join_all(to_str(run, option) for option in value.options)
    return to_repr(run, value)


def to_repr(run: Run, value: Value, depth: int = 4) -> Value:
    """`repr(value)`."""
    if type(value) is Const:
        return _by_host(run, repr, value)
    if type(value) is Instance:
        return _by_method(run, value, "__repr__")
    if type(value) is Class and not value.foreign and value.metaclass is None:
        prefix = "" if value.module == "builtins" else f"{value.module}."
        return Const(f"<class '{prefix}{value.qualname}'>", value.deps)
    if depth and type(value) is Seq:
        ends = "[]" if value.kind is list else ("(", ",)" if len(value.items) == 1 else ")")
        return _listed(run, value, value.items, ends[0], ends[1], depth)
    if depth and type(value) is Table:
        return _table(run, value, depth)
    if depth and type(value) is Iterator and value.view:
        return _listed(run, value, value.produce(run), f"{value.cls.name}([", "])", depth)
    return partly(GAP, value)


def format_value(run: Run, value: Value, spec: Value) -> Value:
    """`format(value, spec)`."""
    text = string_of(spec)
    if text == "" and type(value) is not Instance:
        return to_str(run, value)
    if text is None or _WIDE.search(text) or (_NEWER.search(text) and not pythons.is_hosts(run)):
        run.doubts += 1
        return partly(GAP, value, spec)
    if type(value) is Const:
        return host.compute(run, lambda: format(value.value, text), value.deps)
    if type(value) is Instance:
        hook = attributes.member(run, value.cls, "__format__")
        if type(hook) is not Builtin:
            return _by_method(run, value, "__format__", spec)
        if not text:
            return to_str(run, value)
    run.doubts += 1
    return partly(GAP, value)


def percent_format(run: Run, template: Const, values: Value) -> Value:
    """`template % values`."""
    text = template.value
    deps = template.deps | containers.deep_deps(values, 1)
    if _WIDE.search(text) or _STAR.search(text):
        return partly(GAP, template, values)
    try:
        known = host.to_host(values)
    except (host.NotKnown, TypeError):
        return _percent_parts(run, template, values)
    return host.compute(run, lambda: text % known, deps)


def _percent_parts(run: Run, template: Const, values: Value) -> Value:
    text = template.value
    is_tuple = type(values) is Seq and values.kind is tuple
    items = list(values.items) if type(values) is Seq and is_tuple else [values]
    fields = [match for match in _PERCENT.finditer(text) if match[3] != "%"]
    by_name = type(values) is Table and values.kind is dict and any(m[1] for m in fields)
    unsure = type(values) is Unknown or type(containers.unwrapped(values)) is not type(values)
    if not by_name and (len(fields) != len(items) or not is_exact(tuple(items)) or unsure):
        run.doubts += 1
        return partly(_PERCENT.sub(GAP, text), template, *map(plain, items))
    parts: list[Value] = []
    end = 0
    for match in _PERCENT.finditer(text):
        parts.append(Const(text[end : match.start()], template.deps))
        end = match.end()
        if match[3] == "%":
            parts.append(Const("%"))
            continue
        if type(values) is Table and by_name:
            item = plain(tables.find(run, values, Const(match[1])) or Unknown())
        else:
            item = items.pop(0)
        if type(item) is Const:
            parts.append(percent_format(run, Const(f"%{match[2]}{match[3]}"), item))
        elif match[3] in "sr" and not match[2]:
            parts.append(to_str(run, item) if match[3] == "s" else to_repr(run, item))
        else:
            run.doubts += 1
            parts.append(partly(GAP, item))
    return concatenate([*parts, Const(text[end:])])


def _by_host(run: Run, convert: object, value: Const) -> Value:
    assert callable(convert)
    if value.term is not None and (text := watches.applied(convert, (value,), value.deps)):
        return text
    if type(value.value) is int and value.value.bit_length() > 10_000:
        return partly(GAP, value)
    return host.compute(run, lambda: convert(value.value), value.deps)


def _by_method(run: Run, value: Instance, name: str, *args: Value) -> Value:
    method = attributes.special(run, value, name)
    if method is None or type(method) is Maybe:
        return partly(GAP, value)
    budget = BRANCH_CALL_STEPS // 30
    result = calls.within(run, budget, lambda: calls.invoke(run, method, *args))
    if result is None or string_of(result) is None:
        return partly(GAP if result is None else shown(result), value, result or value)
    return with_deps(containers.unwrapped(result), value.deps)


def _listed(
    run: Run, source: Value, items: Iterable[Value], start: str, end: str, depth: int
) -> Value:
    parts: list[Value] = []
    for item in list(items)[:_MAX_SHOWN_ITEMS]:
        if parts:
            parts.append(Const(", "))
        if type(item) is Maybe or type(item) is Many or len(parts) > 2 * _MAX_SHOWN_ITEMS - 3:
            parts.append(partly(GAP))
        else:
            parts.append(to_repr(run, item, depth - 1))
    run.step(len(parts) // 4)
    result = concatenate([Const(start, source.deps), *parts, Const(end)])
    return partly(shown(result), result) if getattr(source, "shuffled", False) else result


def _table(run: Run, table: Table, depth: int) -> Value:
    if table.kind is not dict:
        if not table.entries:
            return Const(f"{table.kind.__name__}()", table.deps)
        ends = "{}" if table.kind is set else ("frozenset({", "})")
        result = _listed(run, table, containers.entry_items(table, "key"), ends[0], ends[1], depth)
        return result if len(table.entries) == 1 else partly(shown(result), result)
    parts: list[Value] = []
    for entry in list(table.entries.values())[:_MAX_SHOWN_ITEMS]:
        if parts:
            parts.append(Const(", "))
        if entry.certain and len(table.entries) < _MAX_SHOWN_ITEMS:
            key, value = (to_repr(run, part, depth - 1) for part in (entry.key, entry.value))
            parts += [key, Const(": "), value]
        else:
            parts.append(partly(GAP))
    run.step(len(parts) // 4)
    return concatenate([Const("{", table.deps), *parts, Const("}")])
