"""What the parsers of one run have read, and how one refuses a command line."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NoReturn

from willraise.base.findings import Kind
from willraise.models.parsers.argparse.arguments import ParserView
from willraise.models.toolkit import (
    NO_DEPS,
    Assumption,
    Const,
    Deps,
    Instance,
    Note,
    Raised,
    Run,
    Stop,
    Unknown,
    Value,
    calls,
)


@dataclass
class Fault:
    """What a parser refuses. It reaches the `SystemExit` as `Raised.detail`."""

    message: str
    kind: Kind
    deps: Deps = NO_DEPS
    subject: str | None = None
    """The word, or for a missing argument its name."""
    names: tuple[str, ...] = ()
    choices: tuple[object, ...] = ()
    cause: Raised | None = None


@dataclass
class Parses:
    """What the parsers of one run have seen."""

    views: list[ParserView] = field(default_factory=list)
    given: dict[str, Value] = field(default_factory=dict)
    """The last value of each destination that the words set."""
    stand_ins: dict[str, tuple[str, Assumption]] = field(default_factory=dict)
    """For a destination, the text to assume in place of an unknown word."""
    finished: bool = False
    open: bool = False
    """Whether unknown words may hold further flags."""
    command: Deps = NO_DEPS
    """Stands for the command, if the run is one's. It ends when its words are unknown."""
    depth: int = 0
    pending: Fault | None = None


_PARSES: Note[Parses | None] = Note(None)


def parses_of(run: Run) -> Parses:
    parses = run.notes.get(_PARSES) or Parses()
    run.notes.set(_PARSES, parses)
    return parses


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
