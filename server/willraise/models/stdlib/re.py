"""`re`, and the `regex` package where a pattern means the same in both."""

from __future__ import annotations

import re
from typing import Any

from willraise.models.declaring import (
    on_host,
    opaque,
    optional,
    pure,
    undecided,
    unfollowed,
    words,
)
from willraise.models.stdlib import backtracking
from willraise.models.toolkit import (
    MAX_SIZE,
    Arguments,
    Bound,
    Builtin,
    Const,
    Function,
    Model,
    Run,
    Seq,
    Table,
    Unknown,
    Value,
    calls,
    containers,
    deps_of,
    error,
    forgetting,
    host,
    host_class,
    iteration,
    model_table,
    pythons,
    strings,
    unknown_of,
)

MAX_PATTERN = 4_000

_PARAMETERS = {
    **dict.fromkeys(("match", "fullmatch", "search", "findall", "finditer"), ("string",)),
    **dict.fromkeys(("sub", "subn"), ("repl", "string", "count")),
    "split": ("string", "maxsplit"),
}
_FLAGS = words("A ASCII I IGNORECASE M MULTILINE S DOTALL U UNICODE X VERBOSE NOFLAG")
_PORTABLE_FLAGS = re.A | re.I | re.M | re.S | re.U | re.X
_CALLABLES = (Function, Builtin, Bound)
_ALWAYS_WRONG = re.compile("unterminated|unbalanced|nothing to repeat|bad character range")
"""Matches the complaints that every version of Python makes."""
_EXTENDED = re.compile(r"\[\[|\[:|\{(?!\d*,?\d*\})|\(\?(?!:|<?[=!]|P<)|\\[^\WdDsSwWbBAZnrt]")
"""Matches what may mean something else to the `regex` package."""


def _compiled(run: Run, package: str, pattern: Value, flags: Value) -> Value:
    deps = pattern.deps | flags.deps
    pattern = containers.unwrapped(pattern)
    if type(pattern) is Const and type(flags) is Const and isinstance(flags.value, int):
        source, bits = pattern.value, int(flags.value)
        if isinstance(source, re.Pattern) and not bits:
            return pattern
        usable = isinstance(source, str | bytes) and len(source) <= MAX_PATTERN
        if package == "regex":
            usable = usable and isinstance(source, str) and not _EXTENDED.search(source)
        if usable and not bits & ~int(_PORTABLE_FLAGS):
            run.step(len(source) // 8)
            try:
                return Const(host.quietly(lambda: re.compile(source, bits)), deps)
            except re.error as problem:
                if package == "re" and (pythons.is_hosts(run) or _ALWAYS_WRONG.search(problem.msg)):
                    raise host.translated(run, problem, deps) from None
            except (ValueError, OverflowError, RecursionError):
                pass
    run.doubts += 1
    return Unknown(deps, host_class(re.Pattern) if package == "re" else None, "an unknown pattern")


def _use(run: Run, name: str, pattern: Value, arguments: Arguments) -> Value:
    """`pattern.name(...)`."""
    parameters = _PARAMETERS[name]
    given = dict(zip(parameters, arguments.args, strict=False)) | arguments.keywords
    text = containers.unwrapped(given.get("string") or Unknown())
    replacement = given.get("repl")
    fits = (
        arguments.exact and len(given) == len(arguments.values()) and given.keys() <= {*parameters}
    )
    if fits and (type(text) in (Seq, Table, Function) or _is_no_text(text)):
        raise error(run, TypeError, "expected string or bytes-like object", text.deps)
    if not fits or type(pattern) is not Const or type(text) is not Const:
        return _unknown_result(run, name, arguments.after(pattern))
    if type(text.value) is not type(pattern.value.pattern):
        return _unknown_result(run, name, arguments.after(pattern))
    anchored = name in ("match", "fullmatch")
    effort = host.quietly(lambda: backtracking.effort(pattern.value, text.value, anchored))
    run.step((backtracking.MAX_EFFORT if effort is None else effort) // 100)
    template = getattr(replacement, "value", "")
    growth = len(template) if isinstance(template, str | bytes) else 1
    if effort is None or max(growth, pattern.value.groups) * len(text.value) > MAX_SIZE:
        return _unknown_result(run, name, arguments.after(pattern))
    if replacement is not None and type(containers.unwrapped(replacement)) is not Const:
        count = given.get("count", Const(0))
        if name != "sub" or type(replacement) not in _CALLABLES or type(count) is not Const:
            return _unknown_result(run, name, arguments.after(pattern))
        return _substituted(run, pattern, replacement, text, count)

    def compute(compiled: re.Pattern[Any], *args: Any, **keywords: Any) -> Any:
        result = getattr(compiled, name)(*args, **keywords)
        return list(result) if name == "finditer" else result

    result = on_host(run, compute, arguments.after(pattern))
    if name == "finditer" and type(result) is Seq:
        return iteration.iterator(run, result.items)
    return result


def _substituted(run: Run, pattern: Const, function: Value, text: Const, count: Const) -> Value:
    """`pattern.sub(function, text, count)`."""
    if type(count.value) is not int or count.value < 0 or type(text.value) is not str:
        return unfollowed(run, Arguments([function]))
    deps = pattern.deps | text.deps
    parts: list[Value] = []
    end = 0
    for match in list(pattern.value.finditer(text.value))[: count.value or None]:
        result = calls.invoke(run, function, Const(match, deps))
        parts += [Const(text.value[end : match.start()]), result]
        end = match.end()
    return strings.concatenate([*parts, Const(text.value[end:], deps)])


def _is_no_text(value: Value) -> bool:
    return type(value) is Const and not isinstance(value.value, str | bytes)


def _unknown_result(run: Run, name: str, arguments: Arguments) -> Value:
    for value in arguments.values():
        if type(value) in _CALLABLES:
            forgetting.forget(run, value)
    if name in ("findall", "split"):
        run.doubts += 1
        return unknown_of(list, deps_of(arguments.values()))
    return undecided(run, arguments)


def _function(package: str, name: str) -> Model:
    def model(run: Run, arguments: Arguments) -> Value:
        count = 1 + len(_PARAMETERS.get(name, ()))
        source = arguments.get(0, "pattern") or Unknown()
        flags = optional(arguments, count, "flags", Const(0))
        if len(arguments.args) > count + 1:
            flags = Unknown()
        pattern = _compiled(run, package, source, flags)
        if name == "compile":
            return pattern
        rest = arguments.with_args(arguments.args[1:count])
        rest.keywords = {k: v for k, v in rest.keywords.items() if k not in ("pattern", "flags")}
        return _use(run, name, pattern, rest)

    return model


def _method(name: str) -> Model:
    def model(run: Run, arguments: Arguments) -> Value:
        return _use(
            run, name, arguments.get(0) or Unknown(), arguments.with_args(arguments.args[1:])
        )

    return model


host.IMMUTABLE.update((re.Pattern, re.Match, re.RegexFlag))
for _kind in (re.Pattern, re.Match):
    # Those of the `regex` package have more attributes.
    host_class(_kind).foreign = True
    model_table.attribute(host_class(_kind), f"re.{_kind.__name__}")
model_table.attribute(host_class(re.error), "re.error", "re.PatternError")
model_table.function("re.escape")(pure(re.escape))
model_table.method(re.Match, "expand")(undecided)
model_table.method(re.Pattern, "scanner")(undecided)
for _name in _PARAMETERS:
    model_table.method(re.Pattern, _name)(_method(_name))
for _package in ("re", "regex"):
    for _name in ("compile", *_PARAMETERS):
        model_table.function(f"{_package}.{_name}")(_function(_package, _name))
    for _name in _FLAGS:
        # The two packages give this flag different numbers.
        if _package == "re" or _name not in ("A", "ASCII"):
            model_table.attribute(Const(re.RegexFlag[_name]), f"{_package}.{_name}")
    opaque(_package, "A ASCII L LOCALE DEBUG RegexFlag purge escape error Pattern Match V0 V1")
