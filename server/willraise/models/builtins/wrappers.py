"""Lets a model be written as a plain function of values."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from willraise.models.toolkit import (
    Arguments,
    Model,
    Run,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    branching,
    containers,
    forgetting,
    model_table,
)

Plain: TypeAlias = Callable[..., Value]


def builtin(*names: str, spread: bool = False) -> Callable[[Plain], Plain]:
    """Registers `function(run, ...)` as builtins. With `spread` it never gets a union first."""

    def register(function: Plain) -> Plain:
        model = as_model(function, spread)
        for name in names:
            model_table.function(f"builtins.{name}")(model)
        return function

    return register


def container_method(kinds: type | tuple[type, ...], *names: str) -> Callable[[Plain], Plain]:
    """Registers `function(run, container, ...)` as a method of a known list, tuple, dict or set."""

    def register(function: Plain) -> Plain:
        plain = as_model(function)

        def model(run: Run, arguments: Arguments) -> Value:
            receiver = containers.unwrapped(arguments.args[0]) if arguments.args else None
            if type(receiver) is not Seq and type(receiver) is not Table:
                return give_up(run, arguments)
            if receiver is not arguments.args[0]:
                arguments = arguments.with_args([receiver, *arguments.args[1:]])
            return plain(run, arguments)

        model_table.method(kinds, *names)(model)
        return function

    return register


def as_model(function: Plain, spread: bool = False) -> Model:
    """A model that calls `function` if the arguments fit its signature, and otherwise gives up."""
    code = function.__code__
    most = code.co_argcount - 1
    least = most - len(function.__defaults__ or ())
    variadic, any_keyword = code.co_flags & 4, code.co_flags & 8
    named = code.co_varnames[
        max(code.co_posonlyargcount, 1) : code.co_argcount + code.co_kwonlyargcount
    ]

    def model(run: Run, arguments: Arguments) -> Value:
        args, keywords = arguments.args, arguments.keywords
        if len(args) < least or (len(args) > most and not variadic) or not arguments.exact:
            return give_up(run, arguments)
        if keywords:
            taken = code.co_varnames[code.co_posonlyargcount : len(args) + 1]
            if any(name in taken or not (any_keyword or name in named) for name in keywords):
                return give_up(run, arguments)
        if spread and args and type(args[0]) is Union:
            return branching.each_option(
                run, args[0], lambda first: function(run, first, *args[1:], **keywords)
            )
        return function(run, *args, **keywords)

    return model


def give_up(run: Run, arguments: Arguments) -> Value:
    """The result of a builtin call that isn't understood."""
    run.doubts += 1
    for value in arguments.values():
        forgetting.expose(run, value)
        forgetting.forget_containers(run, value)
    return Unknown(arguments.deps, why="a builtin called in a way that has no model")
