"""The methods of strings that need more than a call of the host's own."""

from __future__ import annotations

import string

from willraise.models.builtins.wrappers import as_model
from willraise.models.toolkit import (
    MAX_SIZE,
    Arguments,
    Const,
    Instance,
    Many,
    Run,
    Seq,
    Union,
    Unknown,
    Value,
    branching,
    class_of,
    containers,
    error,
    host,
    is_exact,
    iteration,
    model_table,
    plain,
    string_of,
    strings,
    unknown_of,
)

_RESULTS: dict[type, str] = {
    str: "lower upper strip lstrip rstrip title capitalize casefold swapcase removeprefix"
    " removesuffix replace center ljust rjust zfill expandtabs",
    bool: "startswith endswith isdigit isalpha isalnum isdecimal isidentifier islower isupper"
    " isnumeric isspace isascii",
    int: "find rfind count index rindex",
    list: "split rsplit splitlines",
    tuple: "partition rpartition",
    bytes: "encode",
}
_GROWING = frozenset({"center", "ljust", "rjust", "zfill", "expandtabs", "to_bytes"})


def _pure(owner: type, name: str, result: type) -> None:
    def model(run: Run, arguments: Arguments) -> Value:
        values = [containers.unwrapped(value) for value in arguments.args]
        for index, value in enumerate(values):
            if type(value) is Union:
                return branching.each_option(
                    run,
                    value,
                    lambda one: model(run, _with(arguments, index, one)),  # noqa: B023
                )
        if _is_too_large(name, [*values, *arguments.keywords.values()]):
            return unknown_of(result, arguments.deps, "too large to compute")
        doubts = run.doubts
        value = host.apply(run, getattr(owner, name), arguments.with_args(values), result)
        if type(value) is not Unknown:
            return value
        if owner is str and result is not int and all(type(v) is Const for v in values[1:]):
            run.doubts = doubts
        if owner is not str or result not in (list, tuple):
            return value
        parts = [unknown_of(str, value.deps) for _ in range(3)]
        return Seq(run.state, result, (Many(parts[0]),) if result is list else tuple(parts))

    model_table.method(owner, name)(model)


def _with(arguments: Arguments, index: int, value: Value) -> Arguments:
    return arguments.with_args([*arguments.args[:index], value, *arguments.args[index + 1 :]])


def _is_too_large(name: str, values: list[Value]) -> bool:
    known = [value.value for value in values if type(value) is Const]
    if name in _GROWING:
        is_text = name == "expandtabs" and known and isinstance(known[0], str | bytes)
        size = len(known[0]) if is_text else 1
        return any(type(value) is int and value * size > MAX_SIZE for value in known[1:])
    if name == "replace" and len(known) > 2 and isinstance(known[2], str | bytes):
        return len(known[0]) * len(known[2]) > 10 * MAX_SIZE
    return False


@model_table.method(str, "join")
@as_model
def _join(run: Run, separator: Value, iterable: Value, /) -> Value:
    items = iteration.elements(run, iterable)
    parts: list[Value] = []
    for index, item in enumerate(items):
        value = containers.unwrapped(plain(item))
        cls = class_of(value)
        if (
            type(value) in (Const, Seq)
            and cls
            and cls.host is not str
            and is_exact(items[: index + 1])
        ):
            message = f"sequence item {index}: expected str instance, {cls.name} found"
            raise error(run, TypeError, message, value.deps)
        run.doubts += string_of(value) is None
        parts += [separator, value if is_exact((item,)) else strings.partly(strings.GAP, value)]
    result = strings.concatenate([Const("", iterable.deps), *parts[1:]])
    return (
        strings.partly(strings.shown(result), result)
        if iteration.is_unordered(iterable)
        else result
    )


@model_table.method(str, "format")
def _format(run: Run, arguments: Arguments) -> Value:
    template, *args = arguments.args
    text = string_of(template)
    if text is None or not arguments.exact:
        run.doubts += 1
        return strings.partly(strings.GAP, *arguments.values())
    try:
        fields = list(string.Formatter().parse(text))
    except ValueError as problem:
        raise host.translated(run, problem, template.deps) from None
    parts: list[Value] = []
    automatic = 0
    for literal, field, spec, conversion in fields:
        parts.append(Const(literal, template.deps))
        if field is None:
            continue
        if field == "":
            field, automatic = str(automatic), automatic + 1
        if (not field.isalnum() and not field.isidentifier()) or "{" in (spec or ""):
            run.doubts += 1
            return strings.partly(text, *arguments.values())
        value = _field(run, template, field, args, arguments)
        if conversion:
            value = strings.to_str(run, value) if conversion == "s" else strings.to_repr(run, value)
        parts.append(strings.format_value(run, value, Const(spec or "")))
    return strings.concatenate(parts)


def _field(run: Run, template: Value, field: str, args: list[Value], arguments: Arguments) -> Value:
    if not field.isdecimal():
        if field not in arguments.keywords:
            raise host.translated(run, KeyError(field), template.deps)
        return arguments.keywords[field]
    if len(field) > 9 or int(field) >= len(args):
        message = f"Replacement index {field} out of range for positional args tuple"
        raise error(run, IndexError, message, template.deps)
    return args[int(field)]


@model_table.method(str, "format_map", "translate")
@model_table.method(bytes, "join")
def _unbounded(run: Run, arguments: Arguments) -> Value:
    """These can be made to build a text of any size."""
    run.doubts += 1
    receiver = arguments.args[0]
    return Unknown(arguments.deps, None if type(receiver) is Instance else class_of(receiver))


for _result, _names in _RESULTS.items():
    for _name in _names.split():
        _pure(str, _name, _result)
for _name in ("replace", "center", "ljust", "rjust", "zfill", "expandtabs"):
    _pure(bytes, _name, bytes)
_pure(bytes, "decode", str)
_pure(int, "to_bytes", bytes)
