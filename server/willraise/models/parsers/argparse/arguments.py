"""What is known of the arguments that a parser has been given."""

from __future__ import annotations

import argparse
from dataclasses import dataclass

from willraise.models.parsers.argparse.matching import Arity
from willraise.models.toolkit import (
    NONE,
    Const,
    Instance,
    Maybe,
    Run,
    Seq,
    Table,
    Unknown,
    Value,
    attributes,
    is_exact,
    string_of,
)

_NARGS = (None, "?", "*", "+", argparse.REMAINDER, argparse.PARSER)


class Unclear(Exception):
    """Too little is known of a parser, or of its words, to say how it reads them."""


@dataclass(frozen=True, slots=True)
class Argument:
    action: Instance
    option_strings: tuple[str, ...]
    certain: bool
    """False if it is added on some paths only."""

    def get(self, name: str) -> Value:
        value: Value = self.action.slots.get(name, NONE)
        return Unknown() if type(value) is Maybe else value

    @property
    def dest(self) -> str | None:
        return string_of(self.get("dest"))

    @property
    def name(self) -> str:
        """What argparse calls it in a message."""
        return "/".join(self.option_strings) or string_of(self.get("metavar")) or self.dest or ""

    @property
    def shape(self) -> Arity | None:
        nargs = self.get("nargs")
        if type(nargs) is Const and (nargs.value in _NARGS or nargs.value in range(100)):
            return Arity(self.option_strings, nargs.value)
        return None

    @property
    def choices(self) -> tuple[object, ...]:
        """The choices that are known."""
        choices = self.get("choices")
        if type(choices) is Table:
            items = tuple(entry.key for entry in choices.entries.values())
        else:
            items = choices.items if type(choices) is Seq else ()
        if type(choices) is Const and type(choices.value) is range:
            return tuple(choices.value[:50])
        return tuple(item.value for item in items if type(item) is Const)


@dataclass(frozen=True, slots=True)
class ParserView:
    arguments: tuple[Argument, ...]
    complete: bool
    """False if the parser may have other arguments."""

    @property
    def flags(self) -> tuple[str, ...]:
        return tuple(flag for argument in self.arguments for flag in argument.option_strings)


def view_of(run: Run, parser: Value) -> ParserView:
    """Raises `Unclear` if nothing is known."""
    actions = attributes.get(run, parser, "_actions")
    table = attributes.get(run, parser, "_option_string_actions")
    if type(actions) is not Seq or type(table) is not Table:
        raise Unclear
    flags: dict[Instance, list[str]] = {}
    doubtful: set[Instance] = set()
    # Code that was not followed may have added arguments to a parser or group that it was given.
    complete = not any(value in run.state.escaped for value in (parser, *actions.items[:1]))
    for entry in table.entries.values():
        flag = string_of(entry.key)
        if flag is None or type(entry.value) is not Instance:
            complete = False
            continue
        flags.setdefault(entry.value, []).append(flag)
        if not entry.certain:
            doubtful.add(entry.value)
    arguments = [Argument(a, tuple(names), a not in doubtful) for a, names in flags.items()]
    for item in actions.items:
        action = item.value if type(item) is Maybe else item
        if type(action) is Instance and action not in flags:
            names = action.slots.get("option_strings")
            if type(item) is Maybe or type(names) is not Seq or names.items:
                raise Unclear
            arguments.append(Argument(action, (), True))
    run.step(len(arguments) // 8)
    return ParserView(tuple(arguments), complete and (is_exact(actions.items) or bool(doubtful)))
