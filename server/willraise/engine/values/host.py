"""Letting the host interpreter compute on known values, within bounds."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from difflib import get_close_matches
from encodings.aliases import aliases
from typing import Any

from willraise.engine.values import containers, pythons, watches
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import host_class
from willraise.engine.values.kinds import (
    OPEN,
    TRUE,
    Class,
    Const,
    Entries,
    Entry,
    Instance,
    Seq,
    Table,
    Unknown,
    Value,
    is_exact,
)
from willraise.engine.values.origins import NO_DEPS, Deps
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import MAX_ITEMS, MAX_SIZE, Run

IMMUTABLE: set[type] = {
    *(type(None), bool, int, float, complex, str, bytes, range, slice),
    *(type(...), type(NotImplemented)),
}
"""The host types that a `Const` may hold. A model adds a type whose methods are all pure."""

_MAX_DEPTH = 40
_OF_NUMBERS = (int, float, bool, abs, round, math.ceil, math.floor, math.isfinite, math.isnan)


class NotKnown(Exception):
    """A value has no host equivalent, because part of it isn't known."""


def to_host(value: Value, depth: int = _MAX_DEPTH) -> Any:
    """A host copy of a fully known builtin value. Raises `NotKnown` otherwise."""
    if type(value) is Const:
        return value.value
    if depth == _MAX_DEPTH and not containers.is_small(value):
        raise NotKnown
    if depth and type(value) is Seq and is_exact(value.items) and not value.shuffled:
        return value.kind(to_host(item, depth - 1) for item in value.items)
    if depth and type(value) is Table and all(entry.certain for entry in value.entries.values()):
        entries = value.entries.values()
        if value.kind is dict:
            return {to_host(e.key, depth - 1): to_host(e.value, depth - 1) for e in entries}
        return value.kind(to_host(entry.key, depth - 1) for entry in entries)
    if type(value) is Class and value.host is not None and value.host in IMMUTABLE:
        return value.host
    raise NotKnown


def from_host(run: Run, value: Any, deps: Deps = NO_DEPS) -> Value:
    """The engine's value for a host value; unknown if it is of another type or too large."""
    kind = type(value)
    if kind in IMMUTABLE:
        if kind in (str, bytes) and len(value) > MAX_SIZE:
            return Unknown(deps, host_class(kind), "too long")
        return Const(value, deps)
    if kind in (list, tuple, dict, set, frozenset):
        if len(value) > MAX_ITEMS:
            return Unknown(deps, host_class(kind), "too long")
        run.step(len(value) // 8)
        if kind is list or kind is tuple:
            return Seq(run.state, kind, tuple(from_host(run, item, deps) for item in value), deps)
        if not all(map(_is_own_key, value)):
            return Unknown(deps, host_class(kind), "a key that can't be told from others")
        entries: Entries = {}
        for key in value if kind is dict else sorted(value, key=repr):
            known = from_host(run, key, deps)
            entries[key] = Entry(known, from_host(run, value[key], deps) if kind is dict else known)
        return Table(run.state, kind, entries, deps)
    if isinstance(value, type):
        return host_class(value)
    return Unknown(deps, why=f"a {kind.__name__} of the host")


def apply(
    run: Run, function: Callable[..., Any], arguments: Arguments, result: type | None = None
) -> Value:
    """Calls a pure host function if every argument is known.

    Otherwise the result is unknown, of type `result` if one is given. What the function raises,
    the analysed code raises. The caller sees to it that the work is bounded.
    """
    deps = NO_DEPS
    for value in arguments.values():
        deps |= value.deps if type(value) is Const else containers.deep_deps(value)
    if answer := _of_watched(function, arguments):
        return answer
    try:
        if not arguments.exact:
            raise NotKnown
        args = [to_host(value) for value in arguments.args]
        keywords = {name: to_host(value) for name, value in arguments.keywords.items()}
    except (NotKnown, TypeError):
        run.doubts += 1
        return Unknown(deps, host_class(result) if result else None, "an argument is not known")
    try:
        return compute(run, lambda: function(*args, **keywords), deps)
    except Raised as raised:
        is_mistyped = getattr(raised.exception, "cls", None) is host_class(TypeError)
        if not (is_mistyped and pythons.may_accept(run, function)):
            raise
    run.doubts += 1
    return Unknown(deps, host_class(result) if result else None, "depends on the Python")


def _of_watched(function: Callable[..., Any], arguments: Arguments) -> Const | None:
    match arguments.values():
        case [Const() as number] if number.term and number.kind in watches.NUMBERS:
            if function in _OF_NUMBERS and arguments.exact and arguments.args:
                return watches.applied(function, (number,), number.deps)
    return None


def compute(run: Run, action: Callable[[], Any], deps: Deps = NO_DEPS) -> Value:
    """Runs a pure, bounded action on host values, and converts its result or its exception."""
    try:
        value = action()
    except (MemoryError, RecursionError, Warning):
        run.doubts += 1
        return Unknown(deps, why="beyond the host's limits")
    except Exception as problem:
        if _is_configurable(run, problem):
            run.doubts += 1
            return Unknown(deps, why="depends on a setting of the interpreter")
        raise translated(run, problem, deps) from None
    return from_host(run, value, deps)


def quietly(action: Callable[[], Any]) -> Any:
    """Runs a host action that might warn, such as compiling a pattern."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return action()


def translated(run: Run, problem: BaseException, deps: Deps = NO_DEPS) -> Raised:
    """The analysed code's version of an exception that the host raised on its behalf."""
    exception = Instance(run.state, host_class(type(problem)))
    message = problem.args[0] if type(problem) is KeyError and problem.args else str(problem)
    exception.slots["args"] = Seq(run.state, tuple, (from_host(run, message, deps),))
    if vars(problem) or isinstance(problem, UnicodeError):
        exception.slots[OPEN] = TRUE
    return Raised(run, exception, deps)


def _is_configurable(run: Run, problem: Exception) -> bool:
    """Whether the program may have registered the missing codec, or lifted the limit."""
    text = run.checker.text if run.checker is not None else ""
    if type(problem) is LookupError:
        name = str(problem).rpartition(": ")[2].lower().replace("-", "_")
        is_misspelt = get_close_matches(name, [*aliases, *aliases.values()], 1, 0.7)
        return "codecs" in text or not is_misspelt
    is_limit = type(problem) is ValueError and "int_max_str_digits" in str(problem)
    return is_limit and "set_int_max_str_digits" in text


def _is_own_key(key: Any) -> bool:
    """Whether a host value stands for itself in a table's entries."""
    if type(key) in (tuple, frozenset):
        return all(map(_is_own_key, key))
    return type(key) in IMMUTABLE and type(key) is not slice and bool(key == key)
