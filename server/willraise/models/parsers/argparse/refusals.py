"""How one parser hands words to another, and how it refuses a command line."""

from __future__ import annotations

from typing import NoReturn

from willraise.base.findings import Kind
from willraise.models.parsers.interface import Fault, parses_of
from willraise.models.toolkit import (
    Const,
    Instance,
    Run,
    Stop,
    Unknown,
    Value,
    calls,
)


def parse_within(run: Run, parser: Value, words: Value, namespace: Value) -> Value:
    """`parse_known_args` as a step of another parse."""
    parses = parses_of(run)
    parses.depth += 1
    try:
        return calls.invoke_method(run, parser, "parse_known_args", words, namespace)
    finally:
        parses.depth -= 1


def unknown_namespace() -> Value:
    return Unknown(why="parsed from unknown words")


def refuse(run: Run, parser: Value, fault: Fault) -> NoReturn:
    """Reports through the parser's own `error`, which a subclass may have replaced."""
    parses = parses_of(run)
    if fault.kind is not Kind.UNKNOWN_ARGUMENT and _is_false(parser, "exit_on_error"):
        raise Stop
    parses.pending = fault
    try:
        calls.invoke_method(run, parser, "error", Const(fault.message, fault.deps))
    finally:
        parses.pending = None
    raise Stop


def _is_false(target: Value, name: str) -> bool:
    value = target.slots.get(name) if type(target) is Instance else None
    return type(value) is Const and not value.value
