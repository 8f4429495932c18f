"""The builtin functions that look at, test or convert values."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from typing import Any

from willraise.models.builtins.wrappers import builtin
from willraise.models.declaring import exit_with
from willraise.models.toolkit import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Const,
    Function,
    Instance,
    Iterator,
    Maybe,
    Raised,
    Run,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    attributes,
    boolean,
    branching,
    calls,
    class_of,
    containers,
    error,
    forgetting,
    host,
    inheritance,
    iteration,
    join,
    model_table,
    operators,
    storing,
    string_of,
    strings,
    tables,
    unknown_of,
    with_deps,
)


@builtin("len", spread=True)
def length(run: Run, value: Value, /) -> Value:
    """`len(value)`."""
    if type(value) is Const:
        return host.compute(run, lambda: len(value.value), value.deps)
    if type(value) is Seq or type(value) is Table or (type(value) is Iterator and value.view):
        least, most = containers.size_range(iteration.stream(run, value))
        if least == most:
            return Const(least, value.deps)
        if most is not None and most - least < 4:
            return Union(tuple(Const(size, value.deps) for size in range(least, most + 1)))
        return unknown_of(int, value.deps)
    method = _method(run, value, "__len__")
    if method is None:
        raise error(
            run, TypeError, f"object of type {_type_name(value)!r} has no len()", value.deps
        )
    result = calls.invoke(run, method) if type(method) is not Maybe else Unknown()
    return (
        with_deps(result, value.deps)
        if type(result) is not Unknown
        else unknown_of(int, value.deps)
    )


@builtin("isinstance")
def _isinstance(run: Run, value: Value, kinds: Value, /) -> Value:
    if type(kinds) is Const or (type(kinds) is Seq and kinds.kind is list):
        message = "isinstance() arg 2 must be a type, a tuple of types, or a union"
        raise error(run, TypeError, message, kinds.deps)
    return boolean(inheritance.is_instance(run, value, kinds), value.deps)


@builtin("issubclass", spread=True)
def _issubclass(run: Run, cls: Value, kinds: Value, /) -> Value:
    if type(cls) is Class:
        return boolean(inheritance.is_subclass(run, cls, kinds))
    if type(cls) in (Const, Seq, Table, Function):
        raise error(run, TypeError, "issubclass() arg 1 must be a class", cls.deps)
    run.doubts += 1
    return unknown_of(bool, cls.deps)


@builtin("callable", spread=True)
def _callable(run: Run, value: Value, /) -> Value:
    if type(value) in (Function, Builtin, Class):
        return Const(True)
    if type(value) is Bound:
        return boolean(type(value.function) is not Unknown or None)
    method = _method(run, value, "__call__")
    return boolean(None if type(method) is Maybe else method is not None, value.deps)


@builtin("getattr")
def _getattr(run: Run, target: Value, name: Value, default: Value | None = None, /) -> Value:
    if type(name) is Union:
        rest = () if default is None else (default,)
        return branching.each_option(run, name, lambda one: _getattr(run, target, one, *rest))
    text = string_of(name)
    if text is None:
        run.doubts += 1
        result = Unknown(target.deps | name.deps, why="an attribute of unknown name")
        result.native = getattr(target, "native", False)
        result.aliases = forgetting.mutable_boxes([target])
        return result
    if default is None:
        try:
            return attributes.get(run, target, text)
        except Raised as raised:
            if raised.subject == text:
                raised.deps |= name.deps
            raise
    found = attributes.probe(run, target, text)
    if found is None:
        return with_deps(default, name.deps)
    return join(found.value, default) if type(found) is Maybe else found


@builtin("hasattr")
def _hasattr(run: Run, target: Value, name: Value, /) -> Value:
    text = string_of(name)
    found = attributes.probe(run, target, text) if text is not None else Maybe(name)
    return boolean(None if type(found) is Maybe else found is not None, target.deps | name.deps)


@builtin("setattr")
def _setattr(run: Run, target: Value, name: Value, value: Value, /) -> Value:
    if type(name) is Union:
        return branching.each_option(run, name, lambda one: _setattr(run, target, one, value))
    text = string_of(name)
    if text is None:
        run.doubts += 1
        run.explain("setattr with an unknown name")
        forgetting.expose(run, value)
        if type(target) is not Class:
            forgetting.forget(run, target)
        elif target.scope is not None:
            pattern = (getattr(name, "text", None) or strings.GAP).replace(strings.GAP, "*")
            forgetting.rewrite(run, target, [pattern], is_sure=False)
    else:
        storing.put(run, target, text, value)
    return NONE


@builtin("delattr")
def _delattr(run: Run, target: Value, name: Value, /) -> Value:
    text = string_of(name)
    if text is None:
        return _setattr(run, target, Unknown(), Unknown())
    storing.delete(run, target, text)
    return NONE


@builtin("repr", spread=True)
def _repr(run: Run, value: Value, /) -> Value:
    return strings.to_repr(run, value)


@builtin("format", spread=True)
def _format(run: Run, value: Value, spec: Value | None = None, /) -> Value:
    return strings.format_value(run, value, spec or Const(""))


@builtin("hash", spread=True)
def _hash(run: Run, value: Value, /) -> Value:
    tables.key_of(run, value)
    if type(value) is not Const:
        run.doubts += 1
    return unknown_of(int, value.deps)


@builtin("id")
def _id(run: Run, value: Value, /) -> Value:
    return unknown_of(int)


@builtin("pow")
def _pow(run: Run, base: Value, exponent: Value, /) -> Value:
    return operators.binary(run, "**", base, exponent)


@builtin("exit", "quit")
def _exit(run: Run, *status: Value) -> Value:
    exit_with(run, status[0] if status else NONE)


@model_table.function("builtins.print", "builtins.breakpoint", "builtins.help")
def _print(run: Run, arguments: Arguments) -> Value:
    forgetting.forget(run, arguments.keywords.get("file", NONE))
    return NONE


@model_table.function("builtins.input")
def _input(run: Run, arguments: Arguments) -> Value:
    run.doubts += 1
    return unknown_of(str, why="typed by the user")


@model_table.function("builtins.exec", "builtins.eval", "builtins.locals", "builtins.globals")
def _dynamic_scope(run: Run, arguments: Arguments) -> Value:
    """Code that we don't see gets at the variables. In the user's code, all of them are lost."""
    run.doubts += 1
    for value in arguments.values():
        forgetting.forget(run, value)
    if run.frame.module.users or run.frame.checked:
        forgetting.forget_scopes(run, run.frame)
    return Unknown(why="made by exec, eval, locals or globals")


def _numeric(function: Callable[..., Any], method_name: str | None, result: type | None) -> None:
    def model(run: Run, arguments: Arguments) -> Value:
        first = arguments.get(0)
        if type(first) is Union:
            rest = arguments.args[1:]
            return branching.each_option(
                run, first, lambda one: model(run, arguments.with_args([one, *rest]))
            )
        if type(first) is Instance and method_name is not None:
            method = attributes.special(run, first, method_name)
            if method is not None:
                return calls.call(run, method, arguments.with_args(arguments.args[1:]))
        digits = arguments.get(1, "ndigits")
        places = digits.value if function is round and type(digits) is Const else None
        if isinstance(places, int) and abs(places) > 1000:
            return Unknown(arguments.deps)
        return host.apply(run, function, arguments, result)

    model_table.function(f"builtins.{function.__name__}")(model)


def _method(run: Run, value: Value, name: str) -> Value | None:
    if type(value) is Unknown and (
        value.cls is None or not value.exact or (value.cls.host and name in dir(value.cls.host))
    ):
        run.doubts += 1
        return Maybe(value)
    return attributes.special(run, value, name)


def _type_name(value: Value) -> str:
    cls = class_of(value)
    return cls.name if cls else "object"


_numeric(abs, "__abs__", None)
_numeric(round, "__round__", None)
_numeric(divmod, "__divmod__", None)
for _name in ("chr", "bin", "hex", "oct", "ascii"):
    _numeric(getattr(builtins, _name), None, str)
_numeric(ord, None, int)
